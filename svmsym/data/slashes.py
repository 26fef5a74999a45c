"""Telling fractions, such as 1/2, from dates and pairs of measurements, such as 11/2019."""

import re
from collections.abc import Sequence
from math import gcd

from svmsym.data.spelling import quoted

_PAIR = re.compile(r"([0-9]{1,9})/([0-9]{1,9})")
_YEARS = range(1900, 2100)
_MONTHS_AND_WEEKS = range(1, 54)
_SYSTOLIC, _DIASTOLIC = range(70, 261), range(30, 151)
_SMALL = 10
"""Up to here a fraction may well be left unreduced, as 2/4 is."""


def false_fraction(cells: Sequence[str]) -> tuple[int, str] | None:
    """The position of a cell whose slash does not seem to divide, and the reason, or None.

    One cell seldom shows it, so the column is judged as a whole.
    """
    if "/" not in "".join(cells):
        return None
    matches = {row: match for row, cell in enumerate(cells) if (match := _PAIR.fullmatch(cell))}
    pairs = {row: (int(match[1]), int(match[2])) for row, match in matches.items()}
    padded = [row for row in pairs if re.search(r"\b0[0-9]", cells[row])]
    dates = [row for row, (a, b) in pairs.items() if _is_date(a, b)]
    pressures = [row for row, (a, b) in pairs.items() if _is_blood_pressure(a, b)]
    unreduced = [row for row, (a, b) in pairs.items() if gcd(a, b) > 1 and max(a, b) > _SMALL]
    # Marks out of twenty, 12/20 and 15/20, are fractions with a common denominator.
    has_common_denominator = len({b for _, b in pairs.values()}) == 1
    if padded or 2 * len(dates) > len(cells):
        row, kind = (padded or dates)[0], "a date"
    elif 2 * len(pressures) > len(cells):
        row, kind = pressures[0], "a blood pressure"
    elif unreduced and len(pairs) == len(cells) and not has_common_denominator:
        row, kind = unreduced[0], "a date or a pair of numbers"
    else:
        return None
    return row, f"{quoted(cells[row])} looks like {kind} and not a fraction"


def _is_date(a: int, b: int) -> bool:
    """A month or a week with its year, in either order, or a season such as 2019/20."""
    is_season = b in (a + 1, (a + 1) % 100)
    if a in _YEARS:
        return b in _MONTHS_AND_WEEKS or is_season
    return a in _MONTHS_AND_WEEKS and b in _YEARS


def _is_blood_pressure(a: int, b: int) -> bool:
    return a in _SYSTOLIC and b in _DIASTOLIC and a > b
