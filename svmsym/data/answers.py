"""The numbers of a solution that was worked out by hand. Their digits set their tolerance."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from math import prod
from typing import Any

import numpy as np

from numeric.arrays import Numbers
from svmsym.data.answer_files import is_blank, require_once
from svmsym.data.limits import MAX_DEPTH
from svmsym.data.spelling import counted, exact, is_number, is_surd, quoted
from svmsym.errors import InputError
from svmsym.grading.answer import StatedValue

FINEST = Fraction(1, 10**9)
"""No decimal is held to a smaller share of itself: further digits are a calculator's round-off."""
LEAST_DIGITS = 2
"""However few digits are written, an unknown is held to so many of its largest entry."""
LONGEST_VALUE = 100_000
"""In characters, of what is typed after one name."""
_SIGNS = str.maketrans("−–—‐‑{}⁄", "-----[]/", "\"'$")
_RESPELLINGS = (
    (r"\*\*", "^"),
    (r"(?<![\d.])[¼-¾⅐-⅞]", lambda found: unicodedata.normalize("NFKC", found[0])),
    (r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}", r"\1/\2"),
    (r"\\sqrt\{(\d+)\}", r"sqrt(\1)"),
)
_TRANSPOSE = re.compile(r"(?<=[)\]])\s*(?:[ᵀ⊤]|\^\s*\{?\s*(?:[Tt⊤]|\\top)\s*\}?)[\s,;.$]*$")
_NUMBERED = re.compile(r"_?\d+")
_JOINS = (
    (r"[^\S\n]+", " "),
    (r" ?([/*^]) ?| ?([-+]) ", r"\1\2"),
    (r"-\(([\d./]+)\)", r"-\1"),
    (r",\s*\n", ", "),
)


def claims_of(entries: Mapping[str, Any]) -> dict[str, StatedValue]:
    """Those of an answer's entries that are filled in."""
    cells = {name: cells_of(name, value) for name, value in entries.items() if not is_blank(value)}
    claims = {name: stated(name, own) for name, own in cells.items()}
    # w1 and w2 may be the entries of one list, and are then rounded as that list would be.
    lists: dict[str, list[str]] = {}
    for name in (n for n, own in cells.items() if not own.ndim and _NUMBERED.search(str(n))):
        lists.setdefault(_NUMBERED.sub("", str(name)), []).append(name)
    for stem, names in lists.items():
        whole = stated(stem, np.array([cells[name].item() for name in names], dtype=object))
        for name, radius in zip(names, whole.radii, strict=True):
            claims[name] = replace(claims[name], radius_as_entry=radius)
    if not claims:
        raise InputError("an answer gives unknowns by name, as in w = [1/2, 0.5] or b = -3/2")
    return claims


def cells_of(name: str, value: Any, shape: tuple[int, ...] | None = None) -> Numbers:
    """The text of each number. Where the `shape` is known, it tells a decimal comma from others."""
    require_once(name, value)
    if not isinstance(value, str):
        texts = np.frompyfunc(lambda cell: _respelt(str(cell)), 1, 1)
        cells = np.asarray(texts(np.array(value, dtype=object)), dtype=object)
    elif len(value) > LONGEST_VALUE:
        raise InputError(f"{name} is longer than the limit of {LONGEST_VALUE:,} characters")
    else:
        # Of "1 - 5/2 = -3/2 ≈ -1.5", the last exact form counts.
        text, transposes = _TRANSPOSE.subn("", value.split("≈")[0].split("=")[-1])
        text = _respelt(text)
        cells = np.array(_nested(name, text), dtype=object)
        if shape is not None and cells.size != prod(shape):
            decimals = np.array(_nested(name, re.sub(r"(?<=\d),(?=\d)", ".", text)), dtype=object)
            cells = decimals if decimals.size == prod(shape) else cells
        cells = cells.T if transposes else cells
    if shape is None:
        return cells
    if any(isinstance(cell, list) for cell in cells.flat):
        raise InputError(f"the rows of {name} are not of one length")
    own, wanted = ([n for n in each if n != 1] for each in (cells.shape, shape))
    if cells.size != prod(shape) or (own != wanted and own[1:]):
        needed = " × ".join(map(str, wanted)) + " numbers" if wanted else "one number"
        found = " × ".join(map(str, own)) if own[1:] else counted(cells.size, "number")
        raise InputError(f"{name} must be {needed}, but it has {found}")
    return cells.reshape(shape)


def _respelt(text: str) -> str:
    for pattern, replacement in _RESPELLINGS:
        text = re.sub(pattern, replacement, text)
    text = text.translate(_SIGNS)
    for pattern, replacement in _JOINS:
        text = re.sub(pattern, replacement, text)
    return text.strip()


def _nested(name: str, text: str, depth: int = 0) -> Any:
    """Lists in any brackets or none. Rows end at a semicolon or a line's end."""
    if depth > MAX_DEPTH:
        raise InputError(f"{name} is nested deeper than the limit of {MAX_DEPTH} levels")
    text = text.strip().rstrip(",; \n")
    levels = np.cumsum([(c in "([") - (c in ")]") for c in text], dtype=int)
    if text and levels[-1]:  # A bracket too few or too many at the end changes no number.
        ending = text + "]" * levels[-1] if levels[-1] > 0 else text[:-1]
        if levels[-1] < 0 and text[-1] not in ")]":
            return text
        return _nested(name, ending, depth + 1)
    for marks in (";\n", ",", " "):
        cuts = [at for at, c in enumerate(text) if c in marks and not levels[at]]
        parts = [text[a + 1 : b] for a, b in zip([-1, *cuts], [*cuts, None], strict=True)]
        if cuts:
            return [_nested(name, p, depth + 1) for p in parts if p.strip() or marks == ","]
    if text.startswith(("(", "[")) and levels[:-1].all():
        return _nested(name, text[1:-1], depth + 1)
    return text.removesuffix(".")


def stated(name: str, cells: Numbers) -> StatedValue:
    """A decimal stands for all that rounds to it, and a fraction or a surd for itself.

    A whole number is exact too, unless it stands among decimals and so may have lost its zeros.
    """
    texts = list(map(str, cells.flat))
    for text in texts:
        if not is_number(text):
            raise InputError(
                f"the answer's {name} must be numbers such as 0.25, 1/4 or sqrt(2), "
                f"in rows of one length, but it has {quoted(text)}"
            )
    values = list(map(exact, texts))
    halves = [_half_unit(text) for text in texts]
    finest = min(filter(None, halves), default=Fraction(0))
    coarsest = _half_significant_unit(max(map(abs, values), default=Fraction(0)))
    radii = [
        Fraction(0)
        if "/" in text or is_surd(text)
        else max(min(half or finest, coarsest), FINEST * abs(number) * bool(half))
        for text, number, half in zip(texts, values, halves, strict=True)
    ]
    parts = [np.array(part, dtype=object).reshape(cells.shape) for part in (values, radii)]
    return StatedValue(parts[0], parts[1])


def _half_significant_unit(size: Fraction) -> Fraction:
    """Of the last digit that is required of a number of this size. Only 0 itself rounds to 0."""
    first_place = (Decimal(size.numerator) / size.denominator).adjusted()
    return Fraction(10) ** (first_place + 1 - LEAST_DIGITS) / 2 if size else size


def _half_unit(text: str) -> Fraction:
    """Of a decimal's last digit; 0 for a fraction or a whole number."""
    if "/" in text or is_surd(text) or text.lstrip("+-").isdigit():
        return Fraction(0)
    return Fraction(10) ** int(Decimal(text).as_tuple().exponent) / 2
