"""Excel workbooks (xlsx)."""

import io
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

import openpyxl

from svmsym.data.grid import Grid, Row, check_cells, find_table
from svmsym.data.options import ReadOptions
from svmsym.data.source import check_size
from svmsym.data.spelling import TypedNumber, listed, quoted
from svmsym.errors import InputError


def read_workbook(content: bytes, options: ReadOptions, notes: list[str]) -> Grid:
    """The cells of the first visible sheet that has a table. A formula gives its saved value."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_size(sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # They are about styles.
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            title, rows = _first_table(book)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise InputError(f"this is a zip archive, but no valid xlsx workbook: {error}") from error
    notes.append(f"Read sheet {quoted(title)} of the workbook.")
    if others := [name for name in book.sheetnames if name != title]:
        notes.append(f"Other sheets are ignored: {listed(others)}.")
    width = max((len(row) for _, row in rows), default=0)
    check_cells(width * len(rows))
    return find_table({n: row + [""] * (width - len(row)) for n, row in rows}, options, notes)


def _first_table(book: Any) -> tuple[str, list[tuple[int, Row]]]:
    """A cover sheet has a single column, so such a sheet is taken only if there is no other."""
    narrow = []
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible" and (rows := list(_rows(sheet))):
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
