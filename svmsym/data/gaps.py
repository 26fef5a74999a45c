"""Missing values: the rows that training leaves out, and what a report says of the others."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from numeric.arrays import Floats, Numbers
from svmsym.data.grid import Grid
from svmsym.data.options import ReadOptions
from svmsym.data.spelling import NUMERIC_GAPS, counted, is_numberlike, is_word, listed
from svmsym.errors import InputError
from svmsym.wording import option

MOST_NAMED = 8
"""Of more columns with gaps, a note gives only the number."""


def with_gaps_emptied(
    grid: Grid, texts: Collection[int], numeric: Collection[int], notes: list[str]
) -> Grid:
    """Without marks such as - and None in the columns whose other cells are all numbers.

    The columns `texts` are known to hold categories, and the columns `numeric` to hold numbers.
    """
    marked = (row for row in grid.rows if not NUMERIC_GAPS.isdisjoint(row))
    columns = {k for row in marked for k, cell in enumerate(row) if cell in NUMERIC_GAPS}
    emptied, marks = set(), set()
    for column in columns.difference(texts):
        cells = {row[column] for row in grid.rows}
        others = [cell for cell in cells - NUMERIC_GAPS if not grid.is_missing(cell)]
        # Beside a single number, as in a column of 1 and -, the mark is the second category.
        if column in numeric or (len(others) > 1 and all(map(is_numberlike, others))):
            emptied.add(column)
            marks |= cells & NUMERIC_GAPS
    if not emptied:
        return grid
    notes.append(f"Among numbers, these mark a missing value: {listed(sorted(marks))}.")
    rows = [row.copy() for row in grid.rows]
    for row in rows:
        for column in emptied:
            row[column] = "" if row[column] in marks else row[column]
    return replace(grid, rows=rows)


def rows_with(grid: Grid, columns: Sequence[int]) -> list[int]:
    """The rows that have a value in each of these columns."""
    rows: Sequence[int] = range(len(grid.rows))
    for column in columns:
        marks = set(filter(grid.is_missing, {row[column] for row in grid.rows}))
        marks -= set(grid.declared.get(column) or ())
        rows = [k for k in rows if grid.rows[k][column] not in marks] if marks else rows
    return list(rows)


def rows_to_learn_from(
    grid: Grid,
    features: list[int],
    label: int | None,
    weights: Floats | None,
    options: ReadOptions,
    notes: list[str],
) -> list[int]:
    wanted: dict[str, Sequence[int]] = {}
    if label is not None and options.fills:
        wanted["without a label"] = rows_with(grid, [label])
    if options.missing == "drop":
        wanted["with a missing value"] = rows_with(grid, features)
    if weights is not None:
        wanted["of weight 0"] = weights.nonzero()[0].tolist()
    rows = set(range(len(grid.rows)))
    for lack, own in wanted.items():
        if lost := rows.difference(own):
            if not (rows := rows - lost):
                raise InputError(f"no row is left once those {lack} are left out")
            first = grid.numbers[min(lost)]
            notes.append(f"Left out {counted(len(lost), 'row')} {lack}, from row {first}.")
    if label is not None and options.fills:
        cells = {row[label] for row in grid.rows} - set(grid.declared.get(label) or ())
        marks = sorted(cell for cell in cells if cell.isalpha() and grid.is_missing(cell))
        if marks and any(map(is_word, cells)):
            notes.append(f"If {listed(marks)} is a class, list all with {option('categories')}.")
    return sorted(rows)


def gap_notes(grid: Grid, gaps: Mapping[int, Numbers], options: ReadOptions) -> Iterator[str]:
    """`gaps` says for each feature column which rows have no value."""
    if counts := {column: int(own.sum()) for column, own in gaps.items() if own.any()}:
        places = ", ".join(f"{count:,} in {grid.title(k)}" for k, count in counts.items())
        if len(counts) > MOST_NAMED:
            places = f"{sum(counts.values()):,} in {len(counts):,} columns"
        advice = f" {option('missing', 'drop')} leaves such rows out." * options.for_training
        yield f"Filled missing values with the mean of the training rows: {places}.{advice}"
