"""How numbers and missing values are spelled, and how messages quote a file."""

import re
import unicodedata
from collections.abc import Sequence
from fractions import Fraction

from svmsym.data.limits import MAX_DIGITS
from svmsym.errors import InputError

DECIMAL = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE](?P<exponent>[-+]?[0-9]+))?"
_NUMBER = re.compile(rf"{DECIMAL}|[-+]?[0-9]+/0*[1-9][0-9]*")
_NUMBERLIKE = re.compile(
    r"[-+−(]?[$€£]?\s?-?[.,]?\d[\d.,'’\s]*(?:[eE][-+−]?\d+)?[%$€£)-]?|[-+]?inf(?:inity)?", re.I
)
_SURD = re.compile(r"(?=.*(?:sqrt\(|√|\^\())(?=.*[0-9])(?:sqrt|[-+−*/^().0-9√ ])+")
_MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "<na>"})
NUMERIC_GAPS = frozenset({"-", "--", "---", "–", "—", ".", "..", "None", "none", "NONE", r"\N"})
"""Marks for a missing number. Among words they may be categories."""


class TypedNumber(str):
    """A cell that its format stores as a number. Its point is a decimal point in any country."""

    __slots__ = ()


def is_number(text: str) -> bool:
    """Is this a decimal, a fraction such as 1/3, or a surd?"""
    return _NUMBER.fullmatch(text) is not None or is_surd(text)


def is_surd(text: str) -> bool:
    """Is this made of numbers and roots, as sqrt(3)/2, 1 + √5 and 2^(1/3) are?"""
    return _SURD.fullmatch(text) is not None


def is_numberlike(text: str) -> bool:
    """Was this meant as a number, as 1,5 and $1 200 are? Then it is no name or category."""
    return is_number(text) or _NUMBERLIKE.fullmatch(text) is not None


def is_missing(text: str) -> bool:
    """Is this one of the usual marks for a value that is not known?"""
    return text.lower() in _MISSING


def is_word(text: str) -> bool:
    """Could this be a name or a category?"""
    return not (is_missing(text) or is_numberlike(text))


def folded(word: str) -> str:
    """A word without its case, its spacing and a closing full stop."""
    return " ".join(unicodedata.normalize("NFKC", word).casefold().rstrip(".").split())


def exact(text: str) -> Fraction:
    """The number that `text` spells. Its size is checked before any power of ten is built."""
    match = _NUMBER.fullmatch(text)
    if match is None and is_surd(text):
        from svmsym.algebra.surds import parse_real  # Plain numbers need no algebra.

        return parse_real(text, "a value")
    if match is None:
        raise InputError(f"{quoted(text)} is not a number")
    if len(text) <= MAX_DIGITS and abs(int(match["exponent"] or 0)) <= MAX_DIGITS:
        value = Fraction(text)
        if abs(value) < 2**1023:
            return value
    raise InputError(
        f"{quoted(text)} is out of range: a number stays below 1e308, within {MAX_DIGITS} digits"
    )


def quoted(text: str) -> str:
    """A piece of a file, short and free of control characters."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


def listed(texts: Sequence[str]) -> str:
    """The first few of several pieces of a file."""
    rest = f" and {len(texts) - 8} more" if len(texts) > 8 else ""
    return ", ".join(map(quoted, texts[:8])) + rest


def counted(count: int, noun: str) -> str:
    """A count with its noun: 1 row, 2,000 rows."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
