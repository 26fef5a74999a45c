"""Excel workbooks (xlsx)."""

import io
import re
import unicodedata
import warnings
import zipfile
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

import openpyxl
from openpyxl.utils import column_index_from_string, get_column_letter

from svmsym.data.grid import Grid, Row, check_cells, find_table, plain_name
from svmsym.data.options import ReadOptions
from svmsym.data.roles import find_column
from svmsym.data.source import check_size
from svmsym.data.spelling import TypedNumber, counted, listed, quoted
from svmsym.errors import InputError

MOST_COLUMNS = 2**14
"""Of any sheet."""
_ABOUT = re.compile(r"read ?_?me|about|info|notes?|description|codebook|(data )?dictionary", re.I)
"""The names of sheets that describe the data."""
# openpyxl shows neither of these when it streams a sheet's values, and is slow when it does not.
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d+):\1(\d+)"')
"""A range of merged cells within one column."""
_UNSAVED = re.compile(
    rb'<c r="([A-Z]{1,3})(\d+)"([^>]*)><f\b[^>]*?(?:/>|>[^<]*</f>)(<v ?/>|<v></v>)?</c>'
)
"""A formula with no value or an empty one."""


def read_workbook(
    content: bytes, chosen: str | None, options: ReadOptions, notes: list[str]
) -> Grid:
    """The cells of the chosen sheet, or of the first table. A formula gives its saved value."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_size(sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # They are about styles.
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            title, rows = _first_table(_sheets(book, chosen))
            with book[title]._get_source() as stream:  # type: ignore[attr-defined]
                xml = stream.read()
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise InputError(f"this is a zip archive, but no valid xlsx workbook: {error}") from error
    notes.append(f"Read sheet {quoted(title)} of the workbook.")
    if others := [name for name in book.sheetnames if name != title]:
        notes.append(f"Other sheets are ignored: {listed(others)}; FILE:NAME reads another.")
    width = max((len(row) for _, row in rows), default=0)
    check_cells(width * len(rows))
    numbered = {n: row + [""] * (width - len(row)) for n, row in rows}
    _fill_merged(numbered, xml, notes)
    unsaved = _unsaved(xml)
    try:
        grid = find_table(numbered, options, notes)
    except InputError as error:
        if unsaved:  # The cells that seem empty may be what spoils the table.
            raise InputError(f"{error}. Also, {_without_value(*unsaved[0])}") from error
        raise
    if unsaved:
        spare, points = _spare_columns(grid, options), set(grid.numbers)
        if cell := next(((n, k) for n, k in unsaved if n in points and k not in spare), None):
            raise InputError(_without_value(*cell))
        notes.append(f"Took {counted(len(unsaved), 'formula')} without a saved value as empty.")
    return grid


def _sheets(book: Any, chosen: str | None) -> list[Any]:
    """Those that may hold the table, the likeliest first."""
    if chosen is None:
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        return sorted(visible, key=lambda sheet: bool(_ABOUT.fullmatch(sheet.title)))
    if found := [sheet for sheet in book.worksheets if sheet.title.lower() == chosen.lower()]:
        return found
    raise InputError(f"there is no sheet {quoted(chosen)}, only {listed(book.sheetnames)}")


def _fill_merged(numbered: dict[int, Row], xml: bytes, notes: list[str]) -> None:
    """A workbook keeps the value of merged cells in the topmost alone."""
    numbers, count = [number for number, row in numbered.items() if any(row)], 0
    for letters, top, bottom in _MERGED.findall(xml):
        column, source = column_index_from_string(letters.decode()) - 1, numbered.get(int(top), [])
        if column < len(source):
            below = numbers[bisect_right(numbers, int(top)) : bisect_right(numbers, int(bottom))]
            check_cells(count := count + len(below))
            for number in below:
                numbered[number][column] = source[column]
    if count:
        notes.append("Cells that are merged down a column each have their range's value.")


def _unsaved(xml: bytes) -> list[tuple[int, int]]:
    """The row and column of each formula that was never worked out. An empty text is a value."""
    return [
        (int(number), column_index_from_string(letters.decode()) - 1)
        for letters, number, attributes, value in _UNSAVED.findall(xml)
        if not (value and b't="str"' in attributes)
    ]


def _spare_columns(grid: Grid, options: ReadOptions) -> set[int]:
    """The columns that are not read. Under a header, they include all to the right of it."""
    spare = {find_column(grid, key) for key in options.ignore}
    if grid.names:
        spare |= set(range(grid.width, MOST_COLUMNS))
        if options.encoding and options.encoding.names:
            wanted = set(map(plain_name, options.encoding.names))
            spare |= {k for k, name in enumerate(grid.names) if plain_name(name) not in wanted}
    return spare


def _without_value(number: int, column: int) -> str:
    return (
        f"cell {get_column_letter(column + 1)}{number} has a formula without a saved value; "
        "open the workbook in a spreadsheet program and save it, which works the formulas out"
    )


def _first_table(sheets: list[Any]) -> tuple[str, list[tuple[int, Row]]]:
    """A cover sheet has a single column, so such a sheet is taken only if there is no other."""
    narrow = []
    for sheet in sheets:
        if rows := list(_rows(sheet)):
            if any(sum(map(bool, row)) > 1 for _, row in rows):
                return sheet.title, rows
            narrow.append((sheet.title, rows))
    if not narrow:
        raise InputError("there are no rows of data")
    return narrow[0]


def _rows(sheet: Any) -> Iterator[tuple[int, Row]]:
    sheet.reset_dimensions()  # The size that a sheet states is often wrong.
    cells, previous = 0, 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        check_cells(cells := cells + len(values) + 1)
        row = ["" if value is None else _text(value) for value in values]
        if any(row):
            if number > previous + 1:
                yield previous + 1, []  # One empty row stands for a run of them.
            yield number, row
            previous = number


def _text(value: object) -> str:
    """A cell as the same sheet would have it when saved as CSV."""
    if isinstance(value, float):
        return TypedNumber(value)
    text = str(value).upper() if isinstance(value, bool) else str(value)
    return unicodedata.normalize("NFC", text).strip()
