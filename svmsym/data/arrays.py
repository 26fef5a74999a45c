"""A table of features and labels that are in memory already, as a JSON object's are."""

from collections.abc import Hashable
from numbers import Rational, Real
from typing import Any

import numpy as np

from numeric.arrays import Numbers
from svmsym.data.encoding import Encoding
from svmsym.data.labels import numbers_or_texts
from svmsym.data.matrices import Matrix
from svmsym.data.spelling import counted, exact
from svmsym.data.table import DataTable
from svmsym.errors import InputError


def table_of(
    features: Any, labels: Any = None, encoding: Encoding | None = None, outputs: bool = False
) -> DataTable:
    """A row of numbers for each point, and a label or a row of indicators if it has a class.

    With the `encoding` of a training file, the rows have its features and get its scaling. With
    `outputs`, each point has a row of numbers to estimate.
    """
    rows = _rows(features)
    count, width = rows.shape
    if encoding is not None and width != encoding.dimension:
        raise InputError(
            f"the points have {counted(width, 'feature')}, "
            f"but those of the training data had {encoding.dimension:,}"
        )
    values, texts = (
        (None, None) if labels is None else (_outputs if outputs else _labels)(labels, count)
    )
    note = f"The data have {counted(count, 'point')} of {counted(width, 'feature')}."

    def exactly() -> Numbers:
        numbers = rows if isinstance(rows, np.ndarray) else rows.toarray()
        return np.asarray(np.frompyfunc(lambda value: exact(repr(value)), 1, 1)(numbers))

    if encoding is None:
        names = _names(features)
        encoding = Encoding(width, names, label_position=width if names and texts else None)
    return DataTable(rows, values, texts, encoding, (note,), exactly)


def _names(features: Any) -> tuple[str, ...] | None:
    """Those of a data frame's columns, by which later tables are matched."""
    names = tuple(getattr(features, "columns", ()))
    are_names = all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
    return tuple(map(str, names)) if names and are_names else None


def _rows(features: Any) -> Matrix:
    rows: Matrix
    if hasattr(features, "tocsr"):
        from scipy.sparse import csr_array

        rows = csr_array(features, dtype=np.float64, copy=True)
    else:
        try:
            rows = np.array(features, np.float64, order="C", ndmin=1)
        except (TypeError, ValueError) as error:
            raise InputError("the points must be rows of numbers, all of one length") from error
        rows = rows[:, None] if rows.ndim == 1 else rows
    if rows.ndim != 2 or not all(rows.shape):
        raise InputError(f"the points must be one or more rows, not of the shape {rows.shape}")
    if not np.isfinite(rows if isinstance(rows, np.ndarray) else rows.data).all():
        raise InputError("the points must be finite numbers, and none may be missing")
    return rows


def _outputs(labels: Any, count: int) -> tuple[Numbers, tuple[str, ...]]:
    try:
        values = np.array(labels, dtype=np.float64)
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.ndim != 2 or len(values) != count or not np.isfinite(values).all():
        raise InputError(f"each of {counted(count, 'point')} needs a row of numbers as its label")
    return values, tuple(" ".join(map(spelled, row)) for row in values.tolist())


def _labels(labels: Any, count: int) -> tuple[Numbers, tuple[str, ...]]:
    """Rows of indicators stand for the classes 1, 2, …."""
    is_numeric = isinstance(labels, np.ndarray) and labels.dtype.kind in "iuf"
    cells = labels if is_numeric else np.array(labels, dtype=object)
    if cells.ndim == 2 and np.isin(cells, (0, 1)).all() and (cells.sum(axis=1) == 1).all():
        cells = cells.argmax(axis=1) + 1
    listed = cells.tolist()
    if cells.shape != (count,) or not (is_numeric or all(isinstance(c, Hashable) for c in listed)):
        raise InputError(
            f"each of {counted(count, 'point')} needs one label, or one indicator of 1"
        )
    if not is_numeric and any(isinstance(cell, str) for cell in listed):
        return cells.astype(str), tuple(map(str, listed))
    try:
        values = cells.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError("a label is a number or a text") from error
    if not np.isfinite(values).all():
        raise InputError(f"the label of point {np.isfinite(values).argmin() + 1} is missing")
    spellings = {label: spelled(label) for label in set(listed)}
    texts = tuple(map(spellings.__getitem__, listed))
    return numbers_or_texts(values, texts), texts


def spelled(label: Any) -> str:
    """A label in memory, as a file would have it."""
    if isinstance(label, int) or not isinstance(label, Real):
        return str(label)
    if isinstance(label, Rational) and label.denominator == 1:
        return str(label.numerator)
    return repr(float(label)).removesuffix(".0")
