"""Telling a header of numbers, such as 400,410,420,class, from a first row of data."""

from collections.abc import Sequence
from itertools import pairwise

from svmsym.data.spelling import NUMERIC_GAPS, is_numberlike, is_word

FEWEST_BELOW = 4
"""Fewer rows do not show what the values of a column are like."""
FEWEST_RISING = 5
"""Fewer measurements often rise or fall by chance."""


def signs_of_header(first: Sequence[str], below: Sequence[Sequence[str]]) -> int:
    """For a row of numbers and new words: 0 if nothing sets it apart, and 2 or more if much does.

    The signs are a word above numbers, numbers far from those below them, and numbers in a series.
    """
    below = [row for row in below if len(row) == len(first)]
    numeric = [k for k, cell in enumerate(first) if is_numberlike(cell)]
    words = {k: {row[k] for row in below} for k, cell in enumerate(first) if _is_name(cell)}
    if len(below) < FEWEST_BELOW or not numeric or not words:
        return 0
    above_numbers = [k for k in words if all(map(is_numberlike, words[k]))]
    for k, column in words.items():
        # Among texts that seldom recur, a new one is no surprise.
        if first[k] in column or (k not in above_numbers and 2 * len(column) > len(below)):
            return 0
    names = _floats(first, numeric)
    rows = [values for row in below if (values := _floats(row, numeric))]
    if not names or len(rows) < FEWEST_BELOW:
        return int(bool(above_numbers))
    are_far = all(map(_is_far, names, zip(*rows, strict=True)))
    is_series = _is_series(names) and 2 * sum(map(_is_series, rows)) < len(rows)
    return bool(above_numbers) + are_far + is_series


def _is_name(cell: str) -> bool:
    """Unlike a mistyped number, such as 2.O, or a mark for a gap."""
    return is_word(cell) and not cell[0].isdigit() and cell not in NUMERIC_GAPS


def _floats(row: Sequence[str], columns: list[int]) -> list[float]:
    try:
        return [float(row[k].replace(",", ".")) for k in columns]
    except ValueError:
        return []


def _is_far(value: float, column: Sequence[float]) -> bool:
    low, high = min(column), max(column)
    return max(low - value, value - high) > high - low


def _is_series(values: list[float]) -> bool:
    steps = [b - a for a, b in pairwise(values)]
    is_monotone = len(values) > 2 and (min(steps) > 0 or max(steps) < 0)
    return is_monotone and (len(values) >= FEWEST_RISING or len(set(steps)) == 1)
