"""Decimal marks and thousands separators. A file has one convention, which all its numbers show."""

import re
from collections.abc import Mapping, Sequence

from svmsym.data.encoding import Encoding
from svmsym.data.grid import Grid
from svmsym.data.spelling import TypedNumber, quoted

_SPELLINGS = {
    mark: re.compile(
        rf"[-+−]?(?:[1-9]\d{{0,2}}(?:[{group}'’\s]\d{{3}})+|\d*)(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, group in ((".", ","), (",", "."))
}
_NAMES = {".": "point", ",": "comma"}
# A comma between values leaves the point for decimals, and semicolons are chosen to free the comma.
_USUAL_MARKS: dict[str | None, str] = {",": ".", ";": ","}

_Cell = tuple[int, int, str]
"""A row, a column and the text there."""


def decimal_mark(
    grid: Grid, columns: Mapping[int, Sequence[str]], known: Encoding | None
) -> str | None:
    """The point or the comma, or None if no number has either.

    A number such as 1,5 settles it. Those that can be read either way, as 1,234 and 1.234 can,
    follow the training file or the separator, and are refused where these disagree.
    """
    first = _first_cells(columns)
    if "." in first and "," in first:
        row, column, cell = first[","]
        doubt = f"{quoted(cell)} has a decimal comma, but {quoted(first['.'][2])} a point"
        raise grid.fault(row, column, f"{doubt}; use one decimal mark and no thousands separators")
    if not first or "." in first or "," in first:
        return next((mark for mark in _NAMES if mark in first), None)
    row, column, cell = first.get("?,") or first["?."]
    written, usual = "," if "," in cell else ".", _USUAL_MARKS.get(grid.separator)
    if known and known.decimal_mark:
        is_contradicted = written == usual != known.decimal_mark
        if not is_contradicted or grid.separator == known.separator:
            return known.decimal_mark
    elif written == (usual or "."):
        return written
    raise grid.fault(
        row,
        column,
        f"the {_NAMES[written]} in {quoted(cell)} may mark decimals or thousands; "
        f"write {cell}0 for the one, or such numbers as {cell.replace(written, '')} for the other",
    )


def _first_cells(columns: Mapping[int, Sequence[str]]) -> dict[str, _Cell]:
    """The first number that fits only "." or only ",", and under "?." and "?," that fits both."""
    has_commas = any("," in "".join(cells) for cells in columns.values())
    first: dict[str, _Cell] = {}
    for column, cells in columns.items():
        for row, cell in enumerate(cells):
            if ("," in cell or "." in cell) and not isinstance(cell, TypedNumber):
                marks = [mark for mark in _NAMES if is_written_with(cell, mark)]
                if marks:
                    kind = marks[0] if len(marks) == 1 else "?," if "," in cell else "?."
                    first.setdefault(kind, (row, column, cell))
                if "." in first and not has_commas:
                    return first
    return first


def is_written_with(cell: str, mark: str) -> bool:
    """Is this a number if `mark` is the decimal mark?"""
    return _SPELLINGS[mark].fullmatch(cell) is not None and any(map(str.isdigit, cell))


def plain_decimal(cell: str, mark: str) -> str:
    """A number with a decimal point, a plain minus and no separators. Anything else is kept."""
    if isinstance(cell, TypedNumber) or not is_written_with(cell, mark):
        return cell
    return re.sub(rf"[^-+\deE{mark}]", "", cell.replace("−", "-")).replace(mark, ".")
