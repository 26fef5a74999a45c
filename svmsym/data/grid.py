"""Cells of text in rows and columns, and finding the table among titles and blank rows."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from svmsym.data.limits import MAX_CELLS
from svmsym.data.numeric_names import signs_of_header
from svmsym.data.options import ReadOptions
from svmsym.data.spelling import NUMERIC_GAPS, counted, is_missing, is_numberlike, is_word, quoted
from svmsym.errors import InputError
from svmsym.wording import option

Row = list[str]
SAMPLE = 200
"""This many rows are enough to tell a file's layout by."""


@dataclass(frozen=True)
class Grid:
    """Rows of equal length, with the number that each has in its file."""

    rows: list[Row]
    numbers: list[int]
    names: list[str] | None
    declared: dict[int, tuple[str, ...] | None] = field(default_factory=dict)
    """What the file itself says of a column: its categories, or None for numbers."""
    separator: str | None = None
    """What stands between the values, if the file is CSV."""
    is_missing: Callable[[str], bool] = is_missing
    """How the format marks a value that is not known."""
    dates: frozenset[int] = frozenset()
    """The columns whose numbers the file declares to be dates."""
    weights: list[float] | None = None
    """Of the rows, if the format has a place for them."""

    def __post_init__(self) -> None:
        if not self.rows or not self.width:
            raise InputError("there are no rows of data")
        for number, row in zip(self.numbers, self.rows, strict=True):
            if len(row) != self.width:
                column = min(len(row), self.width) + 1
                raise InputError(
                    f"row {number}, column {column}: the row has {counted(len(row), 'value')}, "
                    f"but the table has {counted(self.width, 'column')}"
                )

    @property
    def width(self) -> int:
        return len(self.names or self.rows[0])

    def among(self, rows: Sequence[int]) -> "Grid":
        """With the rows at these positions alone."""
        return replace(
            self,
            rows=[self.rows[k] for k in rows],
            numbers=[self.numbers[k] for k in rows],
            weights=self.weights and [self.weights[k] for k in rows],
        )

    def title(self, column: int) -> str:
        """A column as messages name it."""
        name = self.names[column] if self.names else ""
        return f"column {column + 1}" + (f" ({quoted(name)})" if name else "")

    def fault(self, row: int, column: int, message: str) -> InputError:
        """An error that names the cell at these positions."""
        return InputError(f"row {self.numbers[row]}, {self.title(column)}: {message}")


def check_cells(count: int) -> None:
    """Refuse a table of more cells than the limit."""
    if count > MAX_CELLS:
        raise InputError(
            f"the table has more than the limit of {MAX_CELLS:,} cells; "
            "the LIBSVM format holds larger ones"
        )


def find_table(numbered: Mapping[int, Row], options: ReadOptions, notes: list[str]) -> Grid:
    """The table in the rows of a sheet or a text file, and its header if it has one.

    A blank line is a row of no cells.
    """
    numbers = [number for number, row in numbered.items() if any(row)]
    rows = [numbered[number] for number in numbers]
    if not rows:
        raise InputError("there are no rows of data")
    if blank := numbers[-1] - len(numbers):
        notes.append(f"Skipped {counted(blank, 'blank or comment line')}.")

    sample = rows[:SAMPLE]
    filled = Counter(sum(map(bool, row)) for row in reversed(sample)).most_common(1)[0][0]
    # A header may leave the corner cell empty.
    start = next(k for k, row in enumerate(sample) if sum(map(bool, row[1:])) + 1 >= filled)
    names = set(options.encoding.names or ()) if options.encoding else set()
    if any(map(is_word, names - options.categories_given())):
        start = next((k for k, row in enumerate(sample) if names <= set(row)), start)
    header = options.header
    if header is None:
        header = is_header(sample[start], sample[start + 1 :], options)
        if not header and _signs(sample[start], sample[start + 1 :], options):
            raise InputError(
                f"row {numbers[start]} may name the columns or be a point: it has numbers, but "
                f"{quoted(next(filter(is_word, sample[start][::-1])))} occurs nowhere below it; "
                f"say which with {option('header', True)} or {option('header', False)}"
            )
    if not all(_is_title(row, header, options) for row in rows[:start]):
        start = 0
        if options.header is None:
            # A header may leave more cells empty than the corner, as above an index of two levels.
            has_name = any(map(is_word, rows[0])) and is_header(rows[0], sample[1:], options)
            header = has_name or all(map(is_word, rows[0]))
    if start:
        notes.append(
            f"Skipped {counted(start, 'title row')}, from {quoted(next(filter(None, rows[0])))}."
        )
    notes.append(f"Row {numbers[start]} is the header." if header else "There is no header.")

    *others, last = (next(filter(None, row)) for row in rows[-SAMPLE:])
    if last.lower().rstrip(":") in ("total", "totals", "grand total") and last not in others:
        raise InputError(f"row {numbers[-1]} is a total and not a point; remove it")
    least = options.encoding.width if options.encoding and options.fills else 0
    rows = _without_trailing_blanks(rows[start:], least, notes)
    if header and _lacks_corner(rows):
        rows[0] = ["", *rows[0]]
    grid = Grid(rows[header:], numbers[start + header :], rows[0] if header else None)
    if options.is_for_prediction:
        return _with_empty_rows(
            numbered, numbers[start] if header or start else 0, grid, options, notes
        )
    return grid


def _lacks_corner(rows: list[Row]) -> bool:
    """R's write.table puts a name or a number before each row, and nothing above those."""
    header, *body = rows
    if len(body) < 3 or any(len(row) != len(header) + 1 for row in body):
        return False
    names = [row[0] for row in body]
    if len(set(names)) < len(names):
        return False
    if all(map(is_word, names)) or (names[0] in ("0", "1") and _counts_up(names)):
        return True
    # A sample of a table keeps its rows' numbers. So many small measurements would not all differ.
    return len(names) >= 20 and all(n.isdecimal() and float(n) <= 10 * len(names) for n in names)


def _with_empty_rows(
    numbered: Mapping[int, Row], top: int, grid: Grid, options: ReadOptions, notes: list[str]
) -> Grid:
    """In a table of one column, a blank line is how an empty cell is saved."""
    last = grid.numbers[-1]
    empty = [
        number
        for number, row in numbered.items()
        if number > top and not any(row) and (row or (grid.width == 1 and number < last))
    ]
    if not empty:
        return grid
    if not options.fills:
        raise InputError(
            f"row {empty[0]}: every value is missing, so the row can have no prediction; "
            "fill it in or remove it"
        )
    if empty[-1] > last and options.encoding and grid.width > options.encoding.width:
        # A point would have its identifier or its label, so these are a spreadsheet's padding.
        empty = [number for number in empty if number < last]
        notes.append(f"Skipped the rows of empty cells below row {last}.")
    rows = dict(zip(grid.numbers, grid.rows, strict=True)) | {n: [""] * grid.width for n in empty}
    return replace(grid, rows=[rows[number] for number in sorted(rows)], numbers=sorted(rows))


def plain_name(name: str) -> tuple[str, ...]:
    """A column's name without its case, its spacing and the # that NumPy puts before a header."""
    return tuple(name.casefold().lstrip("#").replace("_", " ").split())


def is_mostly_numbers(cells: Sequence[str]) -> bool:
    return 2 * sum(map(is_numberlike, cells)) > len(cells)


def _is_title(row: Row, above_header: bool, options: ReadOptions) -> bool:
    """Above the data, a lone category or mark for a missing value is a row with gaps."""
    first, *others = filter(None, row)
    if above_header:
        return not is_numberlike(first)
    return is_word(first) and not others and first not in options.categories_given()


def is_header(first: Row, below: Sequence[Row], options: ReadOptions) -> bool:
    """A header has words above columns of numbers, or else words that occur nowhere below."""
    known = options.encoding
    if known and known.names and set(known.names) <= set(first):
        return True
    columns = [[row[k] for row in below if k < len(row) and row[k]] for k in range(len(first))]
    above_numbers, above_words = [], []
    for cell, column in zip(first, columns, strict=True):
        if cell and is_mostly_numbers(column):
            above_numbers.append(cell)
        elif cell:
            above_words.append((cell, column))
    new_words = all(is_word(cell) and cell not in column for cell, column in above_words)
    numerals = [cell for cell in above_numbers if is_numberlike(cell)]
    if numerals:
        # Columns may be named 0, 1, 2 or by years, but a row of data could start so too. Such a row
        # is a header only with further evidence: a word that is no value of its column, an empty
        # corner cell, or decimals in every row below.
        named = any(map(is_word, first)) and all(len(set(c)) < len(c) for _, c in above_words)
        decimals = len(below) >= 10 and all("." in "".join(row) for row in below)
        counts = _counts_up(numerals) and new_words and (named or not first[0] or decimals)
        return counts or _signs(first, below, options) > 1
    has_category = not options.categories_given().isdisjoint(first)
    if known and not known.names:
        # No names confirm a header. A new category or a mistyped number must not pass for one.
        is_mistyped = any(cell[0].isdigit() for cell in above_numbers)
        if has_category or is_mistyped or (known.categories and not above_numbers):
            return False
    if above_numbers:
        return any(is_word(cell) and cell not in NUMERIC_GAPS for cell in above_numbers)
    return new_words and not has_category


def _signs(first: Row, below: Sequence[Row], options: ReadOptions) -> int:
    """A row with a known category is a point, and a file to predict must not lose one."""
    if options.is_for_prediction or not options.categories_given().isdisjoint(first):
        return 0
    return signs_of_header(first, below)


def _counts_up(cells: Row) -> bool:
    whole = len(cells) > 2 and all(cell.isdecimal() and len(cell) < 9 for cell in cells)
    return whole and all(int(b) == int(a) + 1 for a, b in pairwise(cells))


def _without_trailing_blanks(rows: list[Row], least: int, notes: list[str]) -> list[Row]:
    """Spreadsheets end some rows, or all, with separators that separate nothing."""
    if all(row[-1] for row in rows):
        return rows
    width = max(max(k for k, cell in enumerate(row, 1) if cell) for row in rows[:SAMPLE])
    width = max(width, least)
    if any(len(row) > width for row in rows):
        notes.append(f"Ignored the empty cells after column {width}.")
    return [row if any(row[width:]) else row[:width] for row in rows]
