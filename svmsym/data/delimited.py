"""CSV and its kin: values between commas, semicolons, tabs, bars or spaces."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from numeric.arrays import Numbers
from svmsym.data.columns import read_labels, tabulate
from svmsym.data.comments import COMMENT, find_comments
from svmsym.data.encoding import SEPARATORS, Encoding
from svmsym.data.grid import SAMPLE, Grid, Row, check_cells, find_table, plain_name
from svmsym.data.identifiers import has_identifier_name
from svmsym.data.marks import decimal_mark, is_written_with
from svmsym.data.options import ReadOptions
from svmsym.data.roles import find_roles
from svmsym.data.spelling import quoted
from svmsym.data.table import DataTable
from svmsym.errors import InputError

_ALIGNED = re.compile(r"(?:[-+.\d?]+ +)*?[-+.\d?]+ {2,}[-+.\d?]")
"""Numbers that are set in columns by spaces, in a line that may have a tab further on."""


def read_delimited(text: str, options: ReadOptions, notes: list[str]) -> DataTable:
    """The table in a text file."""
    lines = text.rstrip("\n").split("\n")
    separator = _separator(lines, options.encoding)
    notes.append(f"Read as a table with {SEPARATORS[separator]} between its values.")
    if len(lines) > 10 * SAMPLE and not options.categories:
        with suppress(InputError, ValueError):  # Reading cell by cell will cope, or name the fault.
            if table := _in_bulk(lines, separator, options, notes.copy()):
                return table
    return tabulate(_grid(lines, separator, options, notes), options, notes)


def _grid(lines: list[str], separator: str, options: ReadOptions, notes: list[str]) -> Grid:
    rows = dict(_rows(lines, separator))
    if marked := [number for number in rows if COMMENT.match(lines[number - 1])]:
        for number in find_comments(rows, marked, separator, options):
            del rows[number]
    return replace(find_table(rows, options, notes), separator=separator)


def _in_bulk(
    lines: list[str], separator: str, options: ReadOptions, notes: list[str]
) -> DataTable | None:
    """A long table of plain numbers: a sample shows the layout, and NumPy reads all the rows."""
    grid = _grid(lines[:SAMPLE] + lines[-1:], separator, options, notes)
    sample = tabulate(grid, options, notes)
    features, label = find_roles(grid, options, [])
    if sample.encoding.categories or len(features) + (label is not None) < grid.width:
        return None
    if options.for_training and any(has_identifier_name(grid, k) for k in features):
        return None
    body, known = lines[grid.numbers[0] - 1 :], options.encoding
    mark = decimal_mark(grid, dict(enumerate(zip(*grid.rows, strict=True))), known)
    # NumPy takes each point as a decimal point, and each line as a row.
    may_group = mark == "," or separator == ";" or (known and known.decimal_mark == ",")
    if any(line[:1] == "#" or (may_group and mark != "." and "." in line) for line in body):
        return None
    records = np.loadtxt(
        body,
        dtype=[(str(k), object if k == label else float) for k in range(grid.width)],
        delimiter=None if separator == " " else separator,
        comments=None,
        quotechar='"',
    )
    values = np.column_stack([records[str(k)] for k in features])
    if len(values) < len(body) or not np.isfinite(values).all():
        return None
    labels = spelled = None
    if label is not None:
        cells = [[cell.strip()] for cell in records[str(label)]]
        if any("," in cell or '"' in cell for [cell] in cells):
            return None
        labels, spelled = read_labels(Grid(cells, list(range(len(cells))), None))

    def exactly() -> Numbers:
        return tabulate(_grid(lines, separator, options, []), options, []).read_exactly()

    return replace(
        sample, unscaled=values, labels=labels, spelled_labels=spelled, read_exactly=exactly
    )


def _separator(lines: list[str], known: Encoding | None) -> str:
    """The separator that cuts most lines into equally many cells; spaces if none cuts half."""
    filled = (line.strip() for line in lines if line.strip() and not COMMENT.match(line))
    sample = list(islice(filled, SAMPLE)) or lines[:SAMPLE]
    unquoted = [re.sub(r'"[^"]*"', "_", line) for line in sample]

    def agreement(separator: str) -> int:
        counts = Counter(line.count(separator) for line in unquoted if separator in line)
        return max(counts.values()) if 2 * counts.total() >= len(sample) else 0

    # Of two that fit equally, the earlier wins: a comma between semicolons is a decimal comma.
    best = max(list(SEPARATORS)[:-1], key=agreement)
    is_aligned = best == "\t" and all(map(_ALIGNED.match, unquoted[-3:]))
    best = best if agreement(best) and not is_aligned else " "
    if known and known.width == 1 and _is_one_column(sample, best, known):
        uncut = (s for s in (known.separator, *SEPARATORS) if s and s not in "".join(unquoted))
        return next(uncut, best)
    return best


def _is_one_column(sample: list[str], separator: str, known: Encoding) -> bool:
    """A test file of one column has no separator, and 1,5 or New York in it is one value."""
    if known.names and plain_name(known.names[0]) in (plain_name(s.strip('"')) for s in sample):
        return True
    if separator == known.separator:
        return False
    cut = [line for line in sample if separator in line]
    is_undecided = known.separator and not known.decimal_mark and not known.categories
    if is_undecided and separator == "," and all(is_written_with(line, ",") for line in cut):
        raise InputError(
            f"{quoted(cut[0])} may be one number or two; "
            "add a header, or use the separator of the training file"
        )
    mark, categories = known.decimal_mark or ".", known.categories.get(0, ())
    return all(is_written_with(line, mark) or line in categories for line in cut)


def _rows(lines: list[str], separator: str) -> Iterator[tuple[int, Row]]:
    """Each row with the number of its first line. A quoted cell may span lines."""
    if separator == " ":
        lines = [" ".join(line.split()) for line in lines]
    number, cells = 1, 0

    def fed() -> Iterator[str]:
        for place, line in enumerate(lines, 1):
            # A quotation mark that a comment leaves open must not swallow the lines below.
            is_open = place == number and line.count('"') % 2 and COMMENT.match(line)
            yield (line.replace('"', "") if is_open else line) + "\n"

    reader = csv.reader(fed(), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if row and row[-1].endswith("\n") and reader.line_num == len(lines):
                raise csv.Error("a quotation mark is never closed")
            check_cells(cells := cells + len(row) + 1)
            is_blank = len(row) == 1 and not lines[number - 1].strip()
            yield number, [] if is_blank else list(map(str.strip, row))
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"row {number}: {error}") from error
