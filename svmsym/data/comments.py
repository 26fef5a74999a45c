"""Telling a comment from a header or a row that starts with "# ", as "# of rooms,age" does."""

import re
from collections import Counter
from collections.abc import Mapping

from svmsym.data.grid import SAMPLE, Row, is_header, is_mostly_numbers, plain_name
from svmsym.data.options import ReadOptions
from svmsym.data.spelling import is_word, quoted
from svmsym.errors import InputError

COMMENT = re.compile(r"#+( |$)")
"""How a line starts that may be a comment."""


def find_comments(
    rows: Mapping[int, Row], marked: list[int], separator: str, options: ReadOptions
) -> set[int]:
    """The comments among the `marked` lines: all that are neither the header nor a row of data."""
    others = sorted(rows.keys() - set(marked))
    sample = [number for number in others if any(rows[number])][:SAMPLE]
    widths = Counter(len(rows[number]) for number in reversed(sample or marked))
    width = widths.most_common(1)[0][0]
    sample = [number for number in sample if len(rows[number]) == width]
    fitting = [number for number in marked if len(rows[number]) == width]
    # Any sentence falls into cells at its spaces, so there its length says nothing.
    has_cells = width > 1 and separator != " "
    if not sample:
        return set(marked) - set(fitting if has_cells else ())

    table = [rows[number] for number in sample]
    below = table[1:] or [rows[number] for number in fitting if number > sample[0]]
    kept = set()
    if is_header(table[0], below, options):
        table, fitting = table[1:], [number for number in fitting if number > sample[0]]
    elif has_cells and options.header is not False:
        above = [n for n in fitting if n < sample[0] and _names_columns(rows[n], table, options)]
        kept = set(above[-1:])
    columns = [[row[k] for row in table if row[k]] for k in range(width)]
    categories = options.categories_given()
    for number in fitting:
        row = rows[number]
        if number not in kept and (
            row[0] in categories or (width > 1 and _is_data(number, row, columns, categories))
        ):
            kept.add(number)
    return set(marked) - kept


def _names_columns(row: Row, table: list[Row], options: ReadOptions) -> bool:
    """In a test file, a header has some name that the training file has."""
    known = options.encoding.names if options.encoding else None
    if known and set(map(plain_name, known)).isdisjoint(map(plain_name, row)):
        return False
    return is_header(row, table, options)


def _is_data(number: int, row: Row, columns: list[Row], categories: set[str]) -> bool:
    """A line that fits the columns is a row, unless it was one before someone commented it out."""
    first, *others = columns
    if not first:
        return True
    fits = all(
        not is_word(cell) if is_mostly_numbers(column) else cell in column or is_word(cell)
        for cell, column in zip(row[1:], others, strict=True)
    )
    # Where no column has numbers, only a value that other rows have too tells a row from prose.
    is_like_others = any(
        is_mostly_numbers(column) or cell in column
        for cell, column in zip(row[1:], others, strict=True)
    )
    uncommented = COMMENT.sub("", row[0], count=1).strip()
    if not (fits and is_like_others) or is_mostly_numbers(first):
        return False
    if uncommented in first or uncommented in categories:
        return False
    if is_word(uncommented):
        raise InputError(
            f"row {number} may be a comment, or a row that starts with {quoted(row[0])}; "
            "remove the line, or put that cell in quotation marks"
        )
    return True
