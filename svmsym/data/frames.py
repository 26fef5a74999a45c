"""Data frames, which are read as the table of a file is. Their library is never imported."""

import unicodedata
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol, runtime_checkable

import numpy as np

from numeric.arrays import Numbers
from svmsym.data.arrays import spelled
from svmsym.data.columns import read_labels, tabulate
from svmsym.data.gaps import gap_notes
from svmsym.data.grid import Grid, check_cells
from svmsym.data.identifiers import has_identifier_name
from svmsym.data.options import ReadOptions
from svmsym.data.roles import find_roles
from svmsym.data.spelling import TypedNumber
from svmsym.data.table import DataTable
from svmsym.errors import InputError

SAMPLE = 50
"""Every cell of a frame has a type, so fewer rows than a file's show its layout."""
_NO_VALUES = frozenset({"None", "NaT", "<NA>", "nan", "NaN"})
"""How the objects are printed that stand for a gap."""


@runtime_checkable
class DataFrame(Protocol):
    """Columns by name, as pandas and Polars have them."""

    @property
    def columns(self) -> Any: ...

    def to_numpy(self) -> Any: ...


def read_frame(frame: DataFrame, options: ReadOptions) -> DataTable:
    """Messages count the rows from 1. The frame's index is not read."""
    options.refuse("a data frame always names its columns", "header")
    by_position: Any = getattr(frame, "iloc", frame)
    columns = [np.asarray(by_position[:, k]) for k in range(len(frame.columns))]
    names, notes = _names(list(frame.columns), options), ["Read as a data frame."]
    if columns and len(columns[0]) > SAMPLE and not (options.categories or options.weight):
        with suppress(InputError):  # Reading cell by cell will cope, or name the fault.
            if table := _in_bulk(columns, names, options, notes.copy()):
                return table
    return tabulate(_grid(columns, names), options, notes)


def _names(keys: list[Any], options: ReadOptions) -> list[str] | None:
    """A frame that was given no names has numbers, which match only a model that has them too."""
    names, known = list(map(str, keys)), options.encoding
    is_unnamed = not any(isinstance(key, str) for key in keys)
    return None if known and is_unnamed and not set(known.names or [None]) <= set(names) else names


def _grid(columns: list[Numbers], names: list[str] | None) -> Grid:
    check_cells(sum(map(len, columns)))
    rows = list(map(list, zip(*map(_cells, columns), strict=True)))
    return Grid(rows, list(range(1, len(rows) + 1)), names)


def _cells(column: Numbers) -> list[str]:
    """A float is spelled with the fewest digits that give it back exactly."""
    values = list(column) if column.dtype.kind in "mM" else column.tolist()
    return list(map(_cell, values))


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value).strip()
    text = spelled(value) if isinstance(value, float) else str(value)
    return "" if text in _NO_VALUES else TypedNumber(text) if "." in text else text


def _in_bulk(
    columns: list[Numbers], names: list[str] | None, options: ReadOptions, notes: list[str]
) -> DataTable | None:
    """A long frame of numeric features: a sample shows the layout, and NumPy takes the rest."""
    numeric = {k for k, column in enumerate(columns) if column.dtype.kind in "biuf"}
    # The gaps are counted in all rows, so the sample has none.
    heads = [
        np.nan_to_num(c[:SAMPLE]) if k in numeric else c[:SAMPLE] for k, c in enumerate(columns)
    ]
    grid = _grid(heads, names)
    features, label = find_roles(grid, options, [])
    sample, known = tabulate(grid, options, notes), options.encoding
    if sample.encoding.categories or not numeric.issuperset(features):
        return None
    # Texts that differ in the sample may recur below it, and then be categories.
    has_texts = not numeric.issuperset(set(range(grid.width)) - {label})
    if not known and (has_texts or any(has_identifier_name(grid, k) for k in features)):
        return None
    values = np.array([columns[k] for k in features], np.float64).T.copy()
    gaps = np.isnan(values)
    is_filled = options.fills and options.missing != "drop" and not gaps.all(axis=0).any()
    if np.isinf(values).any() or (gaps.any() and not is_filled):
        return None
    labels = texts = None
    if label is not None:
        labels, texts = read_labels(_grid([columns[label]], None))

    def exactly() -> Numbers:
        return tabulate(_grid(columns, names), options, []).read_exactly()

    notes.extend(gap_notes(grid, dict(zip(features, gaps.T, strict=True)), options))
    return replace(
        sample, unscaled=values, labels=labels, spelled_labels=texts, notes=tuple(notes),
        read_exactly=exactly,
    )  # fmt: skip
