"""Telling the columns that name or describe a row from those that measure it.

A column of numbers is an identifier only on strong evidence, since a year, a count or a sorted
measurement can be whole and distinct too. No rule looks at the labels.
"""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import median

from svmsym.data.grid import SAMPLE, Grid
from svmsym.data.limits import MAX_CATEGORIES
from svmsym.data.spelling import is_numberlike, is_word

_THING = (
    "row|record|serial|sample|code|case|account|customer|client|user|patient|passenger|student|"
    "employee|member|subject|order|invoice|ticket|phone|roll|loan|item|product|sl|sr|s"
)
_IDENTIFIER = re.compile(
    rf"(.* )?(id|identifier|uuid|guid)( (no|nr|num|number))?|id .*|unnamed \d+|row ?names?|"
    rf"(.* )?({_THING}) (no|nr|num|number)|({_THING})(?<!\bs)(id|no|number)"
)
_COUNTER = re.compile(r"index|idx|row|no|nr|num|number|obs|case|serial|key|")
"""Names that stand above measurements too, and so need a column that counts the rows."""
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"((1[6-9]|2[01])\d\d(-[01]\d|([-/.]\d\d?){{2}}|[01]\d[0-3]\d(?=T))|\d\d?/(19|20)\d\d|"
    rf"[0-3]?\d(?P<mark>[-/.])[0-3]?\d(?P=mark)(\d\d){{1,2}}|\d\d?[- ]{_MONTH}[- ,]+\d{{2,4}}|"
    rf"{_MONTH} \d\d?,? \d{{4}})([T ,]+\d[\d:.]*.{{0,9}})?",
    re.I,
)
_PACKED_DATE = re.compile(r"(19|20)\d\d[01]\d[0-3]\d|[2-5]\d{4}")
"""Under a name that says so: 20201105, or a spreadsheet's count of days."""

FEWEST_ROWS = 10
"""In fewer, values that all differ may do so by chance."""
MANY_TEXTS = 20
"""More texts than this are no categories if the average one occurs less than twice."""
FEW_CATEGORIES = 8
"""A column of more values than this, most of them numbers, is a measurement."""
FEWEST_OTHERS = 5
"""Without a header, only a table of so many further columns can spare its first."""


def is_named_identifier(grid: Grid, column: int) -> bool:
    """Does the header say so, and do the values agree?"""
    if not grid.names or grid.declared.get(column):
        return False
    name = _name(grid, column)
    if _IDENTIFIER.fullmatch(name):
        cells = _present(grid, column)
        distinct = list(set(cells))  # One patient or customer may have several rows.
        return could_identify(distinct if len(distinct) > MANY_TEXTS else cells)
    if column == 0 and not grid.names[0]:
        return could_identify(_present(grid, column))
    if not grid.names[column] and column < grid.width - 1 and len(grid.rows) >= FEWEST_ROWS:
        # The index of a data frame may stand beside another index, and in any order.
        cells = [row[column] for row in grid.rows]
        return set(cells) == set(map(str, range(len(cells)))) or counts_rows(grid, column)
    return bool(_COUNTER.fullmatch(name)) and counts_rows(grid, column)


def has_identifier_name(grid: Grid, column: int) -> bool:
    """Then a sample of the rows cannot show that the column is a feature."""
    name = _name(grid, column)
    return bool(grid.names and (_IDENTIFIER.fullmatch(name) or _COUNTER.fullmatch(name)))


def unfit_as_feature(grid: Grid, column: int) -> str | None:
    """What the column holds, if that is no feature."""
    if column in grid.dates:
        return "dates"
    if grid.declared.get(column):
        return None
    if is_named_identifier(grid, column) or (column == 0 and _is_unnamed_identifier(grid)):
        return "identifiers"
    sample = {row[column] for row in grid.rows[:SAMPLE] if not grid.is_missing(row[column])}
    if "date" in _name(grid, column).split() and all(map(_PACKED_DATE.fullmatch, sample)):
        return "dates"
    if sample and all(cell.replace(".", "", 1).lstrip("-").isdecimal() for cell in sample):
        return None
    cells = _present(grid, column)
    distinct = set(cells)
    if all(map(_DATE.fullmatch, distinct)):
        return "dates"
    return "names or free text" if _is_text(cells, distinct) else None


def has_mixed_categories(grid: Grid, column: int) -> bool:
    """Are these a few values such as 2, 3 and 4+? A word that seldom occurs may be a mistake."""
    if len({row[column] for row in grid.rows[:SAMPLE]}) > 2 * FEW_CATEGORIES:
        return False
    cells = Counter(row[column] for row in grid.rows)
    counts = {cell: count for cell, count in cells.items() if not grid.is_missing(cell)}
    words = [count for cell, count in counts.items() if is_word(cell)]
    is_mixed = 0 < len(words) < len(counts) <= FEW_CATEGORIES
    return is_mixed and min(words) >= max(3, len(grid.rows) / 50)


def could_identify(cells: Sequence[str]) -> bool:
    """Are these whole numbers or texts, of which few recur?"""
    distinct = set(cells)
    is_measured = any(is_numberlike(c) and not re.fullmatch(r"\d+(\.0)?", c) for c in distinct)
    return len(distinct) > 0.8 * len(cells) and not is_measured


def counts_rows(grid: Grid, column: int) -> bool:
    """Is this 1, 2, 3, … or 0, 1, 2, …?"""
    start = int(grid.rows[0][column] != "0")
    numbered = enumerate(grid.rows, start)
    return len(grid.rows) >= FEWEST_ROWS and all(row[column] == str(n) for n, row in numbered)


def _is_unnamed_identifier(grid: Grid) -> bool:
    """A first column that counts the rows, or has serial numbers that dwarf all other columns."""
    if grid.names or grid.width <= FEWEST_OTHERS or len(grid.rows) < FEWEST_ROWS:
        return False
    cells = _present(grid, 0)
    if not all(map(str.isdecimal, cells)) or not could_identify(cells):
        return False
    others = (re.match(r"-?(\d*)", cell) for row in grid.rows[:SAMPLE] for cell in row[1:])
    digits = max(len(whole[1]) for whole in others if whole)
    is_rounded = 3 * sum(cell.endswith("0") for cell in cells) > len(cells)
    is_serial = median(map(len, cells)) >= max(digits + 2, 6) and not is_rounded
    return is_serial or counts_rows(grid, 0)


def _is_text(cells: Sequence[str], distinct: set[str]) -> bool:
    """A few words among numbers are mistakes to correct, but codes such as tickets mix the two."""
    numbers = set(filter(is_numberlike, distinct))
    words = len(distinct) - len(numbers)
    if 2 * len(numbers) > len(distinct) and (
        words < max(3, len(distinct) / 10) or not all(map(str.isdecimal, numbers))
    ):
        return False
    is_scattered = len(distinct) > max(MANY_TEXTS, len(cells) / 2)
    all_differ = len(cells) >= FEWEST_ROWS and len(distinct) > 0.9 * len(cells)
    return is_scattered or all_differ or len(distinct) > MAX_CATEGORIES


def _name(grid: Grid, column: int) -> str:
    """In lower-case words: PassengerId and passenger_id are "passenger id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", grid.names[column] if grid.names else "")
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def _present(grid: Grid, column: int) -> list[str]:
    return [row[column] for row in grid.rows if not grid.is_missing(row[column])]
