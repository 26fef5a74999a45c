"""From the cells of a grid to a table of features, labels and weights."""

from dataclasses import replace
from functools import partial

import numpy as np

from numeric.arrays import Floats, Numbers
from svmsym.data.column_reader import ColumnReader, NominalColumn, NumericColumn, in_order
from svmsym.data.encoding import Encoding
from svmsym.data.gaps import gap_notes, rows_to_learn_from, rows_with, with_gaps_emptied
from svmsym.data.grid import Grid, check_cells
from svmsym.data.identifiers import has_mixed_categories, unfit_as_feature
from svmsym.data.options import ReadOptions
from svmsym.data.roles import find_column, find_roles
from svmsym.data.spelling import NUMERIC_GAPS, exact, is_number, listed
from svmsym.data.table import DataTable
from svmsym.errors import InputError
from svmsym.wording import option


def tabulate(grid: Grid, options: ReadOptions, notes: list[str]) -> DataTable:
    """Fit an encoding to the grid, or take the one in the options, and apply it."""
    known = options.encoding
    declared = {column: c and in_order(c) for column, c in grid.declared.items()}
    if known is None:
        asked = {
            find_column(grid, k): tuple(dict.fromkeys(c)) for k, c in options.categories.items()
        }
        grid = replace(grid, declared=grid.declared | {k: c for k, c in asked.items() if c})
        texts = range(grid.width) if options.text else {*declared, *asked}
        grid = with_gaps_emptied(grid, texts, (), notes)
    features, label = find_roles(grid, options, notes)
    if known is not None:
        if label is not None and label not in declared:
            grid = _with_classes(grid, label, options.classes)
            declared |= {label: grid.declared[label]} if label in grid.declared else {}
        numeric = {column for k, column in enumerate(features) if k not in known.categories}
        texts = set(range(grid.width)) - numeric - ({label} - set(declared))
        grid = with_gaps_emptied(grid, texts, numeric, notes)
    weights = _weights(grid, label, options, notes)
    if options.for_training:
        rows = rows_to_learn_from(grid, features, label, weights, options, notes)
        if len(rows) < len(grid.rows):
            grid, weights = grid.among(rows), None if weights is None else weights[rows]
    if known is None:
        kept = (find_column(grid, key) for key in options.keep)
        declared |= {k: () for k in kept if k not in declared and _are_texts(grid, k)}
        unsettled = (k for k in features if options.for_training and k not in declared)
        declared |= {k: () for k in unsettled if has_mixed_categories(grid, k)}
        declared |= dict.fromkeys(features if options.text else (), ())
        declared |= asked
    else:
        declared |= {column: known.categories.get(k) for k, column in enumerate(features)}
    used = features if label is None else [*features, label]
    reader = ColumnReader(grid, used, declared, known, notes)
    columns = reader.features(features, options.fills)
    nominal = options.nominal or "one-hot"
    encoding = known or _fit(grid, features, label, columns, nominal, reader.mark)
    check_cells(len(grid.rows) * encoding.dimension)
    for k, categories in encoding.categories.items():
        how = "one-hot" if encoding.codes(k).shape[1] > 1 else "from 0 to 1"
        notes.append(f"Encoded {grid.title(features[k])} {how}: {listed(categories)}.")
    labels = spelled = labelled = None
    if label is not None:
        if options.is_for_prediction and options.fills:
            rows = rows_with(grid, [label])
            if len(rows) < len(grid.rows):
                reader, labelled = reader.among(rows, label), np.array(rows)
                notes.append(f"{len(rows):,} of the rows have a label.")
        labels, spelled = reader.labels(label)
        is_open = options.for_training and options.label is None
        advice = f"; {option('label')} chooses another" * is_open
        notes.append(f"The label is {grid.title(label)}{advice}.")
    gaps = [
        np.isnan(c.values) if isinstance(c, NumericColumn) else c.positions < 0 for c in columns
    ]
    notes.extend(gap_notes(grid, dict(zip(features, gaps, strict=True)), options))
    return DataTable(
        _matrix(columns, encoding),
        labels,
        spelled,
        encoding,
        tuple(notes),
        partial(_matrix, columns, encoding, exactly=True),
        has_surds=any(isinstance(column, NumericColumn) and column.has_surds for column in columns),
        weights=weights,
        labelled_rows=labelled,
        has_columns=True,
    )


def _with_classes(grid: Grid, label: int, classes: tuple[str, ...]) -> Grid:
    """A class of the model is a label, even if it is spelled as a gap is: NA for North America."""
    if not any(grid.is_missing(name) or name in NUMERIC_GAPS for name in classes):
        return grid
    cells = dict.fromkeys(row[label] for row in grid.rows)
    labels = tuple(cell for cell in cells if cell in classes or not grid.is_missing(cell))
    return replace(grid, declared=grid.declared | {label: labels})


def _weights(
    grid: Grid, label: int | None, options: ReadOptions, notes: list[str]
) -> Floats | None:
    if grid.weights:
        options.refuse("the file gives its rows weights already", "weight")
        notes.append("The rows have weights.")
        return np.array(grid.weights)
    if options.weight is None:
        return None
    if (column := find_column(grid, options.weight)) == label:
        raise InputError(f"{grid.title(column)} cannot be both the label and the weight")
    notes.append(f"The rows' weights are {grid.title(column)}.")
    return ColumnReader(grid, [column], {column: None}, None, notes).weights(column)


def _are_texts(grid: Grid, column: int) -> bool:
    return unfit_as_feature(grid, column) is not None and not all(
        grid.is_missing(row[column]) or is_number(row[column]) for row in grid.rows
    )


def read_labels(grid: Grid) -> tuple[Numbers, tuple[str, ...]]:
    """The labels in a grid of one column, and their spellings."""
    grid = with_gaps_emptied(grid, grid.declared, (), [])
    return ColumnReader(grid, [0], grid.declared, None, []).labels(0)


def _fit(
    grid: Grid,
    features: list[int],
    label: int | None,
    columns: list[NumericColumn | NominalColumn],
    nominal: str,
    mark: str | None,
) -> Encoding:
    names = tuple(grid.names[k] for k in features) if grid.names else None
    return Encoding(
        width=len(features),
        names=names if names and len(set(names)) == len(names) else None,
        categories={k: c.categories for k, c in enumerate(columns) if isinstance(c, NominalColumn)},
        nominal=nominal,
        label_name=grid.names[label] if grid.names and label is not None else None,
        label_position=label,
        ignored=tuple(sorted(set(range(grid.width)) - {*features, label})),
        separator=grid.separator,
        decimal_mark=mark,
    )


def _matrix(
    columns: list[NumericColumn | NominalColumn], encoding: Encoding, exactly: bool = False
) -> Numbers:
    blocks = []
    for k, column in enumerate(columns):
        if isinstance(column, NominalColumn):
            codes = encoding.codes(k).astype(object if exactly else float)
            blocks.append(np.vstack([codes, np.full(codes.shape[1], np.nan)])[column.positions])
        else:
            blocks.append(np.array([*map(exact, column.spelled)]) if exactly else column.values)
    return np.column_stack(blocks)
