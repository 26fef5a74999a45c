"""Reading the cells of one column as numbers or as categories, never as a mixture."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass

import numpy as np

from numeric.arrays import Floats, Ints, Numbers
from svmsym.data.encoding import Encoding
from svmsym.data.grid import Grid
from svmsym.data.labels import numbers_or_texts, places_among, same_number
from svmsym.data.limits import MAX_CATEGORIES
from svmsym.data.marks import decimal_mark, plain_decimal
from svmsym.data.slashes import false_fraction
from svmsym.data.spelling import exact, folded, is_number, is_numberlike, is_surd, listed, quoted
from svmsym.errors import InputError
from svmsym.wording import option

MOST_FAULTS = 20
"""A refusal names this many columns at most."""
_TRUTHS = {"false": "0", "true": "1"}
"""As an estimator takes them, whose model therefore expects numbers in such a column."""


@dataclass(frozen=True)
class NumericColumn:
    values: Floats
    spelled: Sequence[str]
    has_surds: bool = False


@dataclass(frozen=True)
class NominalColumn:
    positions: Ints
    """Among the categories, or −1 for a gap."""
    categories: tuple[str, ...]


class ColumnReader:
    """Reads the columns of one grid. `declared` has a column's categories, or None for numbers."""

    def __init__(
        self,
        grid: Grid,
        columns: list[int],
        declared: dict[int, tuple[str, ...] | None],
        known: Encoding | None,
        notes: list[str],
    ) -> None:
        self.grid, self.declared, self.known, self.notes = grid, declared, known, notes
        self.cells: dict[int, tuple[str, ...]] = dict(enumerate(zip(*grid.rows, strict=True)))
        undeclared = {k: self.cells[k] for k in columns if declared.get(k) is None}
        self.mark = decimal_mark(grid, undeclared, known)
        if self.mark == ",":
            notes.append("Numbers have a decimal comma.")

    def among(self, rows: Sequence[int], column: int) -> "ColumnReader":
        """A reader of one column in some of the rows."""
        part, cells = copy(self), self.cells[column]
        part.grid, part.cells = self.grid.among(rows), {column: tuple(cells[k] for k in rows)}
        return part

    def features(self, columns: list[int], with_gaps: bool) -> list[NumericColumn | NominalColumn]:
        """A refusal names the first fault of every column that has one."""
        read, faults = [], []
        for column in columns:
            try:
                read.append(self._with_gaps(column) if with_gaps else self._feature(column))
            except InputError as fault:
                faults.append(str(fault))
        if faults:
            more = [f"and {len(faults) - MOST_FAULTS:,} more"] * (len(faults) > MOST_FAULTS)
            count = [f"{len(faults):,} columns cannot be read:"] * (len(faults) > 1)
            raise InputError("\n  ".join([*count, *faults[:MOST_FAULTS], *more]))
        return read

    def weights(self, column: int) -> Floats:
        numeric = self._numeric(column)
        assert numeric is not None
        if numeric.values.min() < 0:
            raise self.grid.fault(int(numeric.values.argmin()), column, "a weight is negative")
        return numeric.values

    def _with_gaps(self, column: int) -> NumericColumn | NominalColumn:
        """To a model, a category that it never saw is a gap too."""
        cells, categories = self.cells[column], self.declared.get(column)
        if categories and self.known:
            return NominalColumn(self._places(column, categories), categories)
        if categories is None and self.mark != "," and (numeric := _plain_numbers(cells)):
            return numeric
        missing = set(filter(self.grid.is_missing, set(cells))) - set(categories or ())
        rows = [row for row, cell in enumerate(cells) if cell not in missing]
        values = np.full(len(cells), np.nan)
        if not rows:
            return NumericColumn(values, ())
        part = (self.among(rows, column) if missing else self)._feature(column)
        if isinstance(part, NumericColumn):
            values[rows] = part.values
            return NumericColumn(values, part.spelled, part.has_surds)
        positions = np.full(len(cells), -1)
        positions[rows] = part.positions
        return NominalColumn(positions, part.categories)

    def _places(self, column: int, categories: tuple[str, ...]) -> Ints:
        cells = dict.fromkeys(self.cells[column])
        places = places_among(cells, categories)
        if new := [c for c in cells if places[c] < 0 and not self.grid.is_missing(c)]:
            title = self.grid.title(column)
            self.notes.append(f"New categories of {title} count as missing: {listed(new)}.")
        return np.array([places[cell] for cell in self.cells[column]])

    def _feature(self, column: int) -> NumericColumn | NominalColumn:
        if self.declared.get(column) is None and (numeric := self._numeric(column)):
            return numeric
        cells = self._words(column)
        categories = self.declared.get(column) or self._categories(column)
        position = {category: k for k, category in enumerate(categories)}
        return NominalColumn(np.array([position[cell] for cell in cells]), categories)

    def labels(self, column: int) -> tuple[Numbers, tuple[str, ...]]:
        """Dates are texts, and so are declared categories that would merge as numbers."""
        categories, numeric = self.declared.get(column), None
        if categories is not None:
            cells = self._words(column)
            numeric = None if same_number(categories or cells) else _plain_numbers(cells)
        elif column in self.declared or not false_fraction(self.cells[column]):
            numeric = self._numeric(column)
        if numeric:
            spelled = tuple(map(str, numeric.spelled))
            return numbers_or_texts(numeric.values, spelled), spelled
        return np.array(self._words(column)), self.cells[column]

    def _numeric(self, column: int) -> NumericColumn | None:
        """The column as numbers, or None if it is mostly words and not declared numeric."""
        cells = self.cells[column]
        if self.mark != "," and (numeric := _plain_numbers(cells)):
            return numeric
        self._refuse_missing(column)
        if column in self.declared and all(cell.lower() in _TRUTHS for cell in cells):
            return _plain_numbers([_TRUTHS[cell.lower()] for cell in cells])
        numbers = sum(count for cell, count in Counter(cells).items() if is_numberlike(cell))
        if column not in self.declared and 2 * numbers < len(cells):
            if numbers:
                self.notes.append(f"Numbers among the words of {self.grid.title(column)} are text.")
            return None
        if found := false_fraction(cells):
            advice = (
                f"write it as a decimal or in two columns, or leave it out with {option('ignore')}"
            )
            raise self.grid.fault(found[0], column, f"{found[1]}; {advice}")
        spelled = [plain_decimal(cell, self.mark or ".") for cell in cells]
        if numeric := _plain_numbers(spelled):
            return numeric
        values = np.array([self._number(cell, row, column) for row, cell in enumerate(spelled)])
        return NumericColumn(values, spelled, any(map(is_surd, spelled)))

    def _number(self, cell: str, row: int, column: int) -> float:
        try:
            return float(exact(cell))
        except InputError as error:
            advice = ""
            if is_numberlike(cell) and not is_number(cell):
                advice = "; write a plain finite one, such as -1234.5"
            elif not is_number(cell) and column not in self.declared:
                advice = f"; correct it, or read the column as text with {option('categories')}"
            raise self.grid.fault(row, column, f"{error}{advice}") from error

    def _words(self, column: int) -> tuple[str, ...]:
        """The cells of a nominal column, none of them missing or outside the known categories."""
        self._refuse_missing(column)
        cells, categories = self.cells[column], self.declared.get(column)
        if categories and (unseen := set(cells) - set(categories)):
            row = next(row for row, cell in enumerate(cells) if cell in unseen)
            message = f"{quoted(cells[row])} is not a known category: {listed(categories)}"
            raise self.grid.fault(row, column, message)
        spellings: dict[str, str] = {}
        for word in () if column in self.declared else dict.fromkeys(cells):
            # A and a may well be two categories, but "Yes", "yes" and "yes." are one, mistyped.
            if len(word) > 2 and (first := spellings.setdefault(folded(word), word)) != word:
                message = f"{quoted(word)} is also spelled {quoted(first)}; use one spelling"
                raise self.grid.fault(cells.index(word), column, message)
        return cells

    def _categories(self, column: int) -> tuple[str, ...]:
        found = tuple(dict.fromkeys(self.cells[column]))
        too_many = len(found) > MAX_CATEGORIES or len(found) == len(self.grid.rows) >= 10
        if too_many and column not in self.declared:
            raise self.grid.fault(
                0,
                column,
                f"{quoted(found[0])} is one of {len(found):,} different texts, which look like "
                f"names and not categories; leave the column out with {option('ignore')}, or keep "
                f"it with {option('categories')}",
            )
        return in_order(found)

    def _refuse_missing(self, column: int) -> None:
        cells, categories = self.cells[column], self.declared.get(column) or ()
        for cell in dict.fromkeys(cells):
            if self.grid.is_missing(cell) and cell not in categories:
                mark = f" ({quoted(cell)})" if cell and cell.isprintable() else ""
                message = f"the value is missing{mark}; fill it in or remove the row"
                raise self.grid.fault(cells.index(cell), column, message)


def in_order(categories: tuple[str, ...]) -> tuple[str, ...]:
    """Categories keep the file's order, but two are sorted, so that yes and true become 1."""
    return tuple(sorted(categories)) if len(categories) == 2 else categories


def _plain_numbers(cells: Sequence[str]) -> NumericColumn | None:
    """The cells as floats if all are plain decimals. `float` also takes 1_000 and nan."""
    with suppress(ValueError):
        values = np.fromiter(map(float, cells), float, len(cells))
        joined = "".join(cells)
        if np.isfinite(values).all() and joined.isascii() and "_" not in joined:
            return NumericColumn(values, cells)
    return None
