"""The slider of a given or of a kernel's parameter: its stops, and the field beside it."""

from dataclasses import dataclass
from fractions import Fraction

from svmsym.algebra.surds import parse_real
from svmsym.errors import InputError
from svmsym.language.problem import End, Symbol
from svmsym.language.syntax import Name
from svmsym.language.writer import decimal
from svmsym.render.dialects import Unicode

SHARES = ("nu",)
"""By custom these names are shares of the points, though a primal only calls them positive."""
PARTS = 20
"""A range with two ends is cut into so many."""


def _powers_of_two(least: int, most: int) -> list[Fraction]:
    return [Fraction(2) ** power for power in range(least, most + 1)]


def _evenly(low: Fraction, high: Fraction) -> list[Fraction]:
    return [low + (high - low) * part / PARTS for part in range(PARTS + 1)]


WEIGHTS = _powers_of_two(-10, 15)
LENGTHS = [Fraction(tenths, 10) for tenths in (*range(10), 10, 15, 20, 30, 50, 100)]
"""What may be 0, as the tube's ε, is mostly measured on the board."""
PARAMETERS = {
    "degree": ("2", [Fraction(degree) for degree in range(1, 9)]),
    "gamma": ("0.25", _powers_of_two(-15, 3)),
    "coef0": ("1", [Fraction(constant) for constant in range(-3, 4)]),
}
"""Where each starts, and its stops."""
OTHER_PARAMETER = "1", _powers_of_two(-5, 5)


@dataclass(frozen=True)
class Slider:
    """`text` is in the field, and the knob stands at `stops[place]`, the nearest to that value.

    `start` is the text until it is set, `default` is the primal's if it has one, and `fault` says
    why the text cannot be used.
    """

    name: str
    label: str
    text: str
    stops: list[str]
    place: int | None
    start: str
    default: str
    fault: str = ""


def given_slider(symbol: Symbol, default: str, text: str | None) -> Slider:
    """Without a default, as in pasted text, it starts at 1, or else in the middle of its range."""
    stops = _stops(symbol)
    start = Fraction(1) if 1 in stops[:-1] else stops[(len(stops) - 1) // 2]
    return _slider(symbol.name, text, default or _text(start), stops, default)


def parameter_slider(name: str, text: str | None) -> Slider:
    return _slider(name, text, *PARAMETERS.get(name, OTHER_PARAMETER))


def _slider(
    name: str, text: str | None, start: str, stops: list[Fraction], default: str = ""
) -> Slider:
    text = start if text is None else text
    try:
        value = parse_real(text, name)
        place = min(range(len(stops)), key=lambda place: abs(stops[place] - value))
    except InputError:
        place = None
    label = Unicode().write(Name(name))
    return Slider(name, label, text, list(map(_text, stops)), place, start, default)


def _stops(symbol: Symbol) -> list[Fraction]:
    ends = {end.side: end for end in symbol.ends if not end.terms}
    if symbol.kind in ("positive", "nonnegative"):
        ends.setdefault(1, End(1, symbol.kind == "positive"))
    if symbol.name in SHARES and 1 in ends and ends[1].constant < 1:
        ends.setdefault(-1, End(-1, False, Fraction(1)))
    match list(ends.values()):
        case []:
            return _evenly(Fraction(-5), Fraction(5))
        case [end]:
            distances = WEIGHTS if end.is_strict else LENGTHS
            return sorted(end.constant + end.side * distance for distance in distances)
    barred = {end.constant for end in ends.values() if end.is_strict}
    return [stop for stop in _evenly(ends[1].constant, ends[-1].constant) if stop not in barred]


def _text(value: Fraction) -> str:
    """As 0.25, but 1/8."""
    return decimal(value) if 100 % value.denominator == 0 else str(value)
