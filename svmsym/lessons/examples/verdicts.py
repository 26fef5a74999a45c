"""Judging a printed figure against the computed one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct

from svmsym.errors import InputError
from svmsym.lessons.examples.figures import Figure, Figures, look_up

MATCH, OTHER_OPTIMUM, NO_SOLUTION, DIFFERS = "match", "another optimum", "no solution", "DIFFERS"
DECIMAL = re.compile(r"[-+]?[0-9]{1,40}(\.[0-9]{1,40})?([eE][-+]?0*[0-9]{1,2})?")
FRACTION = re.compile(r"[-+]?[0-9]{1,40}/[1-9][0-9]{0,40}")
ROUND_OFF = Fraction(1, 10**12)
"""How far a computed float may be, relative to its size, from the number that it stands for."""

Entry = str | int | bool
Printable = Entry | list[Entry | list[Entry]]


class Printed(Struct, forbid_unknown_fields=True, frozen=True):
    """A printed figure and, if it is known to differ, the cause.

    The cause covers the listed `entries`, or all. It must be borne out: the printed value has to
    be that of the figure `read_as`, to its digits or `within` a share of that figure's size.
    An erratum's `true` has the right value of each entry that it covers.
    """

    value: Printable
    says: str = ""
    cause: Literal["erratum", "convention", "unconverged"] | None = None
    why: str = ""
    entries: list[Annotated[int, Meta(ge=1)]] | None = None
    read_as: str | None = None
    within: Annotated[float, Meta(gt=0, lt=1)] | None = None
    true: Printable | None = None

    def __post_init__(self) -> None:
        if self.cause is None and (self.entries or self.read_as or self.within):
            raise ValueError("`entries`, `read_as` and `within` need a `cause`")
        if self.cause is not None and not self.why:
            raise ValueError("a `cause` needs a sentence in `why`")
        if self.cause == "convention" and self.read_as is None:
            raise ValueError("a convention needs `read_as`, the figure that was really printed")
        if self.cause == "unconverged" and self.within is None:
            raise ValueError("an unconverged figure needs `within`, such as 0.01")
        if not 0 < max(self.entries or [1]) <= len(self.flat):
            raise ValueError("the value is empty, or has fewer entries than `entries` names")
        if self.true is not None and self.cause != "erratum":
            raise ValueError("only an erratum has a `true` value")
        if self.true is not None and len(_flat(self.true)) != len(self.covered):
            raise ValueError("`true` needs one value for each entry that the erratum covers")

    @property
    def flat(self) -> list[Entry]:
        return _flat(self.value)

    @property
    def covered(self) -> list[int]:
        """The places of the entries that the cause covers, from 0."""
        return [k - 1 for k in self.entries or range(1, len(self.flat) + 1) if self.cause]

    @property
    def corrections(self) -> dict[int, Entry]:
        """The true entries by place, a whole number as a fraction, so that it is held exactly.

        A claim that is in error needs no `true`, as only its opposite is left.
        """
        if self.true is None:
            claims = {k: self.flat[k] for k in self.covered if self.cause == "erratum"}
            return {k: not claim for k, claim in claims.items() if isinstance(claim, bool)}
        true = (f"{entry}/1" if type(entry) is int else entry for entry in _flat(self.true))
        return dict(zip(self.covered, true, strict=True))

    @property
    def has_origin(self) -> bool:
        """Whether the file says how the printed value arose, in a way that can be computed."""
        return self.read_as is not None or self.within is not None


def _flat(value: Printable) -> list[Entry]:
    rows = value if isinstance(value, list) else [value]
    return [entry for row in rows for entry in (row if isinstance(row, list) else [row])]


@dataclass(frozen=True)
class Reading:
    """A printed entry. A number stands for all that round to it: `number` ± `half`."""

    entry: Entry
    number: Fraction | None = None
    half: Fraction = Fraction(0)

    def agrees(self, value: Any, slack: Fraction = Fraction(0)) -> bool:
        """Halves round away from zero, so that 5/16 is 0.313."""
        if self.number is None or not is_number(value):
            return bool(self.entry == value) and is_number(value) == (self.number is not None)
        exact = isinstance(value, Fraction | int)
        number = Fraction(value) if exact else Fraction(float(value))
        error = abs(number - self.number) - slack - (0 if exact else ROUND_OFF * (1 + abs(number)))
        return (
            error <= 0
            or error < self.half
            or (error == self.half and abs(number) < abs(self.number))
        )


def is_number(value: Any) -> bool:
    is_word = value is None or isinstance(value, str | bool | np.bool_)
    return not is_word and bool(np.isfinite(float(value)))


def readings(entries: list[Entry]) -> list[Reading]:
    """A whole number is held to the finest place in its list, so 0 beside 0.25 means 0.00."""
    texts = [str(entry).replace("−", "-") for entry in entries]
    places = {t: int(Decimal(t).as_tuple().exponent) for t in texts if DECIMAL.fullmatch(t)}

    def reading(entry: Entry, text: str) -> Reading:
        if text in places:
            place = places[text] or min(places.values())
            return Reading(entry, Fraction(text), Fraction(10) ** place / 2)
        return Reading(entry, Fraction(text) if FRACTION.fullmatch(text) else None)

    return list(map(reading, entries, texts))


@dataclass(frozen=True, eq=False)
class Finding:
    """The verdict on each entry of a figure. `reread` is the figure that `read_as` names."""

    name: str
    printed: Printed
    computed: list[Any]
    verdicts: list[str]
    reread: list[Any] | None = None


def judge(name: str, printed: Printed, known: Figures) -> Finding:
    try:
        figure = look_up(name, known)
        other = figure if printed.read_as is None else look_up(printed.read_as, known)
    except InputError as error:
        raise InputError(f"printed figure {name}: {error}") from None
    read = readings(printed.flat)
    reread = other.entries.tolist() if printed.read_as else None
    verdicts = list(_verdicts(printed, read, figure, other))
    return Finding(name, printed, figure.entries.tolist(), verdicts, reread)


def _verdicts(
    printed: Printed, read: list[Reading], figure: Figure, other: Figure
) -> Iterator[str]:
    covered, corrections = printed.covered, printed.corrections
    if figure.value is None:
        is_known = printed.true is None
        yield from (NO_SOLUTION if k in covered and is_known else DIFFERS for k in range(len(read)))
        return
    if not len(read) == len(figure.entries) == len(other.entries):
        yield from [DIFFERS] * len(read)
        return
    agreed = [entry.agrees(value) for entry, value in zip(read, figure.entries, strict=True)]
    is_optimum = not all(agreed) and _is_admitted(read, figure)
    size = max([1.0, *(abs(float(value)) for value in other.entries if is_number(value))])
    slack = Fraction((printed.within or 0) * size)
    true = dict(zip(corrections, readings(list(corrections.values())), strict=True))
    is_true = bool(true) and _is_admitted([true.get(*pair) for pair in enumerate(read)], figure)
    for k, entry in enumerate(read):
        # A cause excuses an entry only if it brings a test, and passes all that it brings.
        tests = [entry.agrees(other.entries[k], slack)] * (printed.has_origin and k in covered)
        tests += [is_true or true[k].agrees(figure.entries[k])] if k in true else []
        if agreed[k] or is_optimum:
            yield MATCH if agreed[k] else OTHER_OPTIMUM
        else:
            yield str(printed.cause) if tests and all(tests) else DIFFERS


def _is_admitted(read: list[Reading], figure: Figure) -> bool:
    """Whether one optimum rounds to all the printed entries at once."""
    if figure.admits is None or any(entry.number is None for entry in read):
        return False
    middle, half = np.array([(entry.number, entry.half) for entry in read], dtype=float).T
    return figure.admits(middle - half, middle + half)
