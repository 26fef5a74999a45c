"""What a sheet asks a student to fill in, and how numbers and choices are marked."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from numeric.arrays import Floats, Numbers
from svmsym.data.answer_files import BLANK, is_blank, require_once
from svmsym.data.answers import cells_of, stated
from svmsym.data.spelling import is_number, quoted
from svmsym.errors import InputError
from svmsym.explain.steps import Prose, listed, prose
from svmsym.grading.answer import entry_names
from svmsym.language.syntax import Name
from svmsym.render.arrays import equations, number_json
from svmsym.render.document import Block, Paragraph, display, paragraph

SOLVED_TO = 1e-6
"""The error, as a share of the largest entry, of a key or a consequence that is held in floats."""
COARSEST = 0.05
"""Two significant digits are never further off than this share of the key's largest entry."""
LISTED_PLACES, LONGEST_CELL = 8, 24
Values = Mapping[str, Floats]


@dataclass(frozen=True)
class Mark:
    """`carried` is the part of `earned` that is wrong, but follows from an earlier slip.

    With `needs_review`, something could not be read or decided, and so earned nothing.
    """

    earned: Fraction = Fraction(0)
    remarks: tuple[Block, ...] = ()
    carried: Fraction = Fraction(0)
    needs_review: bool = False

    def __add__(self, other: Mark) -> Mark:
        return Mark(
            self.earned + other.earned,
            self.remarks + other.remarks,
            self.carried + other.carried,
            self.needs_review or other.needs_review,
        )


@dataclass(frozen=True, eq=False)
class Script:
    """One student's answer. `values` has what they gave in full, and the key for the rest."""

    entries: Mapping[str, Any]
    values: dict[str, Floats] = field(default_factory=dict)
    slips: set[str] = field(default_factory=set)
    """The names whose `values` differ from the key, and are more than zeros."""
    memory: dict[str, Any] = field(default_factory=dict)
    """What one blank has worked out, for the others."""

    @classmethod
    def of(cls, entries: Mapping[str, Any], blanks: Sequence[Blank]) -> Script:
        names = {blank.name for blank in blanks}
        loosely = {_folded(name): value for name, value in entries.items() if name not in names}
        script = cls({name: loosely.get(_folded(name)) for name in names} | loosely | dict(entries))
        for blank in (blank for blank in blanks if isinstance(blank, Valued)):
            script.values[blank.name] = blank.right
            with suppress(ValueError):
                if np.isfinite(own := blank.read(script)[0]).all() and own.any():
                    script.values[blank.name] = own
                    script.slips.update([blank.name] * (not _agree(own, blank.right, 0).all()))
        return script


def _folded(name: str) -> str:
    return str(name).replace("_", "").lower()


def _agree(own: Floats, right: Floats, radii: Floats | float) -> Numbers:
    size = np.abs(right).max(initial=0)
    room = np.minimum(radii, COARSEST * size) + SOLVED_TO * size
    return np.asarray(np.abs(own - right) <= np.maximum(room, np.finfo(float).eps ** 0.75))


@dataclass(frozen=True, eq=False)
class Blank(ABC):
    """`hint` says in the answer file what is wanted, where the name does not."""

    name: str
    marks: int
    hint: str = field(default="", kw_only=True)

    @property
    @abstractmethod
    def key(self) -> Any:
        """A right answer, as JSON holds it."""

    @property
    def template(self) -> Any:
        return BLANK

    @abstractmethod
    def mark(self, script: Script) -> Mark:
        """It raises `InputError` for what cannot be read."""


@dataclass(frozen=True)
class Question:
    """`working` gives its part of the solution, and `aids` stand below it on the sheet."""

    title: str
    text: Prose
    blanks: tuple[Blank, ...]
    working: Callable[[], Iterable[Block]]
    aids: tuple[Block, ...] = ()

    @property
    def marks(self) -> int:
        return sum(blank.marks for blank in self.blanks)


@dataclass(frozen=True, eq=False)
class Valued(Blank):
    """A blank from whose value later ones may follow."""

    exact: Numbers

    @property
    def right(self) -> Floats:
        return np.asarray(self.exact, dtype=np.float64)

    @abstractmethod
    def read(self, script: Script) -> tuple[Floats, Floats]:
        """The student's entries, with NaN where there is no number, and their rounding."""


@dataclass(frozen=True)
class Consequence:
    """How a blank's value follows from those of the blanks that it `needs`."""

    needs: tuple[str, ...]
    value: Callable[[Values], Any]


@dataclass(frozen=True, eq=False)
class NumberBlank(Valued):
    """Each entry has an equal share of the marks.

    If the key is not the only right value, `is_also_right` judges another.
    """

    consequences: tuple[Consequence, ...] = ()
    is_also_right: Callable[[Script], bool] | None = None

    @property
    def key(self) -> Any:
        return number_json(self.exact)

    @property
    def template(self) -> Any:
        return np.full(self.exact.shape, BLANK).tolist()

    def cells(self, script: Script) -> Numbers:
        """A list may also be given entry by entry, as w1 = 1/2."""
        if not is_blank(written := script.entries[self.name]):
            return cells_of(self.name, written, self.exact.shape)
        cells = np.full(self.exact.shape, BLANK, dtype=object)
        for name, place in entry_names(_folded(self.name), cells.shape).items():
            if not is_blank(entry := script.entries.get(name)):
                cells[place] = cells_of(name, entry, ()).item()
        return cells

    def read(self, script: Script) -> tuple[Floats, Floats]:
        cells = self.cells(script)
        has_number = np.vectorize(is_number, otypes=[bool])(cells)
        claim = stated(self.name, np.where(has_number, cells, "0"))
        return np.where(has_number, claim.values.astype(float), np.nan), claim.radii.astype(float)

    def _following(self, script: Script) -> Iterator[tuple[list[str], Floats]]:
        for consequence in self.consequences:
            if slips := [name for name in consequence.needs if name in script.slips]:
                # A slip may leave a system without a solution, and then nothing follows from it.
                with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
                    value = np.asarray(consequence.value(script.values), dtype=np.float64)
                    if np.isfinite(value).all():
                        yield slips, value.reshape(self.exact.shape)

    def mark(self, script: Script) -> Mark:
        cells, (own, radii) = self.cells(script), self.read(script)
        is_right, is_empty = _agree(own, self.right, radii), np.vectorize(is_blank)(cells)
        if is_right.all() or (self.is_also_right and self.is_also_right(script)):
            return Mark(Fraction(self.marks), (paragraph("{} is right.", self._shown),))
        is_carried, sources = np.zeros_like(is_right), []
        # Zeros alone are a guess that is often half right, so they earn all the marks or none.
        if is_guess := not np.nan_to_num(own).any() and not is_empty.any():
            is_right = np.zeros_like(is_right)
        for slips, value in self._following(script):
            fits = _agree(own, value, radii) & ~is_right
            if fits.sum() > is_carried.sum() and (fits.all() or not is_guess):
                is_carried, sources = fits, slips
        is_unread = np.isnan(own) & ~is_empty
        unread = quoted(next(iter(cells[is_unread]), ""))
        findings = {
            "is blank": is_empty,
            f"has {unread}, which is no number,".rstrip("," * bool(is_unread.all())): is_unread,
            "is wrong": ~(is_right | is_carried | np.isnan(own)),
        }
        text: Prose = ()
        for words, where in findings.items():
            text += prose("{} {}{}. ", self._shown, words, _at(where)) if where.any() else ()
        if sources:
            credit = "{} follows from your {}{}, and so earns its marks. "
            text += prose(credit, self._shown, listed(map(_shown, sources)), _at(is_carried))
        if cells.ndim < 2 and not is_empty.all():
            written = ", ".join(cell[:LONGEST_CELL] for cell in cells.flat)
            text += (f"You wrote {f'({written})' if cells.ndim else written}. ",)
        lines = equations({self.name: self.exact}, self.exact.dtype == object, by_rows=True)
        remarks: tuple[Block, ...] = (
            (Paragraph((*text, "The right rows are")), display(*lines))
            if cells.ndim == 2
            else (Paragraph((*text, "The right value is ", lines[0].sides[1], ".")),)
        )
        share = Fraction(self.marks, own.size)
        return Mark(
            share * int((is_right | is_carried).sum()),
            remarks,
            share * int(is_carried.sum()),
            bool(is_unread.any()),
        )

    @property
    def _shown(self) -> str | Name:
        return self.name if self.hint else Name(self.name)


def _shown(name: str) -> str | Name:
    return name if "_" in name else Name(name)


def _at(where: Numbers) -> str:
    if where.all():
        return ""
    places = [", ".join(str(k + 1) for k in place) for place in np.argwhere(where)]
    places = [f"({place})" if where.ndim > 1 else place for place in places]
    if more := len(places[LISTED_PLACES:]):
        places[LISTED_PLACES:] = [f"{more} more"]
    return f" at {'entries' if places[1:] else 'entry'} {''.join(map(str, listed(places)))}"


@dataclass(frozen=True, eq=False)
class ChoiceBlank(Valued):
    """Some of the points, cases or lines, by number: those at which `exact` is true.

    Each right choice earns its share, and each wrong one cancels a right one.
    """

    noun: str

    @property
    def key(self) -> Any:
        return (np.flatnonzero(self.exact) + 1).tolist() or "none"

    def read(self, script: Script) -> tuple[Floats, Floats]:
        written, count = script.entries[self.name], len(self.exact)
        require_once(self.name, written)
        if is_blank(written) and written != []:
            return np.full(count, np.nan), np.zeros(count)
        text = str(written).translate(str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")).lower()
        words = re.findall(r"[^\W_\d]+|-?\d{1,9}(?:\.\d+)?|/", text)
        words = [
            w.removesuffix(".0")
            for w in words
            if w not in ("x", "and", "none", self.noun, f"{self.noun}s")
        ]
        numbers = [str(place + 1) for place in range(count)]
        if strange := [word for word in words if word not in numbers]:
            raise InputError(
                f"{quoted(strange[0])} is not the number of a {self.noun}, from 1 to {count}"
            )
        return np.isin(numbers, words).astype(float), np.zeros(count)

    def mark(self, script: Script) -> Mark:
        own, wanted = self.read(script)[0], int(self.exact.sum())
        subject = f"Your answer for {self.name}"
        if (own == self.right).all():
            return Mark(Fraction(self.marks), (paragraph(f"{subject} is right."),))
        net = int(np.nan_to_num(own) @ (2 * self.right - 1))
        earned = Fraction(self.marks * max(net, 0), max(wanted, 1))
        verdict = "blank" if np.isnan(own).all() else "partly right" if earned else "wrong"
        right = listed(map(str, self.key)) if wanted else "none"
        return Mark(earned, (paragraph(f"{subject} is {verdict}. It should be {{}}.", right),))
