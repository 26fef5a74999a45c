"""A data file as features and labels."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from numeric.arrays import Floats, Ints, Numbers
from svmsym.data.encoding import Encoding
from svmsym.data.labels import same_number
from svmsym.data.limits import MAX_EXACT_CELLS
from svmsym.data.matrices import Matrix
from svmsym.data.scaling import NUMERIC, Scaling
from svmsym.data.slashes import false_fraction
from svmsym.data.spelling import exact, is_number, quoted
from svmsym.errors import InputError
from svmsym.wording import option


@dataclass(frozen=True, eq=False)
class DataTable:
    """One row for each point."""

    unscaled: Matrix
    """The features with nominal columns encoded, before any scaling. A gap to be filled is NaN."""
    labels: Numbers | None
    """Floats if every label is a number, unless that would merge two; and else strings."""
    spelled_labels: tuple[str, ...] | None = field(repr=False)
    """Each row's label as the file has it: "+1", not 1.0."""
    encoding: Encoding
    notes: tuple[str, ...]
    """Sentences that say how the file was read."""
    read_exactly: Callable[[], Numbers] = field(repr=False)
    """Gives `unscaled` in fractions, which cost too much to build unasked."""
    surplus: Floats | None = field(default=None, repr=False)
    """Each row's sum of squares of the values that lie past the training file's width, if any."""
    has_surds: bool = False
    """Whether a feature is written as sqrt(2) is, so that no decimal stands for it."""
    weights: Floats | None = field(default=None, repr=False)
    """How many points each row counts for, if the file says."""
    labelled_rows: Ints | None = field(default=None, repr=False)
    """The rows that `labels` are of, if some rows to predict have none."""
    has_columns: bool = False
    """Whether the file is a table of cells, unlike a LIBSVM file, a large sparse one, or arrays."""

    @cached_property
    def filled(self) -> Matrix:
        """`unscaled`, without gaps."""
        rows, fills = self.unscaled, self.encoding.fills
        if fills is None or not isinstance(rows, np.ndarray) or not np.isnan(rows).any():
            return rows
        return np.where(np.isnan(rows), fills, rows)

    @cached_property
    def features(self) -> Matrix:
        """A float64 array, or a CSR array if the file is large and sparse."""
        scaling = self.encoding.scaling
        return self.filled if scaling is None else scaling.apply(self.filled)

    @property
    def names(self) -> tuple[str, ...] | None:
        """A name for each column of `features`, if the file has a header."""
        return self.encoding.feature_names

    def exact_features(self) -> Numbers:
        """`features` as an object array of Fraction, exact as written."""
        rows, columns = self.unscaled.shape
        if rows * columns > MAX_EXACT_CELLS:
            raise InputError(
                f"{rows:,} rows of {columns:,} features are too many for exact arithmetic: "
                f"the limit is {MAX_EXACT_CELLS:,} values"
            )
        if self.filled is not self.unscaled:
            raise InputError("a table whose gaps were filled has no exact values")
        features, scaling = self.read_exactly(), self.encoding.scaling
        return features if scaling is None else scaling.apply_exactly(features)

    def exact_labels(self) -> Numbers | None:
        """`labels` as an object array of Fraction. Text labels, or none, come back as they are."""
        if self.labels is None or self.spelled_labels is None or self.labels.dtype.kind != "f":
            return self.labels
        return np.array([exact(label) for label in self.spelled_labels], dtype=object)

    def real_labels(self) -> Floats:
        """The labels as the numbers that a regression estimates."""
        if self.labels is None or self.spelled_labels is None:
            raise InputError("the data have no labels, and a regression needs them")
        if self.labels.dtype.kind == "f":
            return self.labels
        needs = "a regression needs labels that are numbers"
        if word := next((text for text in self.spelled_labels if not is_number(text)), None):
            raise InputError(f"{needs}, not {quoted(word)}")
        if found := false_fraction(self.spelled_labels):
            raise InputError(f"{needs}, but {found[1]}")
        return np.array([float(exact(label)) for label in self.spelled_labels])

    def require_distinct_classes(self) -> None:
        """Refuse labels such as 007 and 7, which may be one class or two."""
        spelled = self.spelled_labels or ()
        is_numeric = self.labels is not None and self.labels.dtype.kind == "f"
        if is_numeric and (pair := same_number(spelled)):
            first, second = (f"{quoted(text)} of point {spelled.index(text) + 1}" for text in pair)
            raise InputError(
                f"the labels {first} and {second} are the same number; spell them alike if they "
                f"are one class, or else read their column as text with {option('categories')}"
            )

    def classes(self) -> dict[float | str, str]:
        """The distinct labels in rising order, each with its first spelling: two or more."""
        if self.labels is None or self.spelled_labels is None:
            raise InputError("the data have no labels, and a classifier needs them")
        values, rows = np.unique(self.labels, return_index=True)
        self.require_distinct_classes()
        if len(values) < 2:
            position = self.encoding.label_position
            place = "" if position is None else f" in column {position + 1}"
            raise InputError(
                f"every row has the label {quoted(self.spelled_labels[0])}{place}, "
                "and a classifier needs two classes"
            )
        return {v: self.spelled_labels[row] for v, row in zip(values.tolist(), rows, strict=True)}

    def scaled(self, method: str, rows: Ints | None = None) -> DataTable:
        """All rows, under a scaling that is fitted on `rows` alone, or by default on all."""
        try:
            fitted_on = self.filled if rows is None else self.filled[rows]
        except (IndexError, TypeError):
            fitted_on = self.filled[:0]
        if fitted_on.ndim != 2 or not fitted_on.shape[0]:
            raise InputError("rows must be the places of one or more of the table's rows")
        if method == NUMERIC:
            scaling = Scaling.fit("standard", fitted_on).only(self.encoding.is_numeric)
        else:
            scaling = Scaling.fit(method, fitted_on)
        return replace(self, encoding=replace(self.encoding, scaling=scaling))

    def with_fills(self, rows: Ints | None = None) -> DataTable:
        """A gap takes the mean of its feature over `rows`, or by default over all."""
        own = self.unscaled if rows is None else self.unscaled[rows]
        assert isinstance(own, np.ndarray)
        counts = (~np.isnan(own)).sum(axis=0)
        means = np.nansum(own / np.maximum(counts, 1), axis=0)
        # Rounding must not make a constant column vary, or scaling would magnify its gaps.
        means = np.nan_to_num(means.clip(np.fmin.reduce(own), np.fmax.reduce(own)))
        return replace(self, encoding=replace(self.encoding, fills=tuple(means.tolist())))

    def with_standard_labels(self, rows: Ints | None = None) -> DataTable:
        """With the mean and deviation of a regression's labels on `rows`, or by default on all."""
        labels = self.real_labels() if rows is None else self.real_labels()[rows]
        scaling = Scaling.fit("standard", labels[:, None])
        target = scaling.zero[0], float(scaling.spans[0])
        return replace(self, encoding=replace(self.encoding, target=target))

    def rescaled(self, rows: Ints) -> DataTable:
        """All rows, with any fills and scaling refitted on a fold's training rows."""
        known = self.encoding
        table = self if self.filled is self.unscaled else self.with_fills(rows)
        table = table if known.target is None else table.with_standard_labels(rows)
        return table if known.scaling is None else table.scaled(known.scaling.method, rows)
