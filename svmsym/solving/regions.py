"""The solution as formulas in givens that are left as symbols, region by region.

Whatever finds the formulas hands over `Piece`s. Each is compared here with a solve at one value,
which also says why a piece without formulas has no optimum.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import count
from typing import Any

import numpy as np
import sympy

from svmsym.algebra.scalars import Sympy
from svmsym.errors import UnsupportedError
from svmsym.solving.solution import Interval, Named, Status

AGREEMENT = 1e-6
"""A formula and a solve may differ by this share of the optimum, or of 1."""
DIGITS = 50
WITHOUT_OPTIMUM = ("infeasible", "unbounded")


class NoFormulaError(UnsupportedError):
    """The message goes on from "as"."""


@dataclass(frozen=True, eq=False)
class Answer:
    """The optimum, the unknowns and the multipliers, as sympy's expressions or arrays of them.

    The ends of `intervals` are formulas too, or None where there is no end.
    """

    objective: Sympy = None
    primal: Named = field(default_factory=dict)
    dual: Named = field(default_factory=dict)
    intervals: tuple[Interval, ...] = ()

    @property
    def formulas(self) -> list[Sympy]:
        arrays = (*self.primal.values(), *self.dual.values())
        own = [self.objective] * (self.objective is not None)
        return [*own, *(entry for array in arrays for entry in array.flat)]

    def put(self, values: Mapping[Sympy, Sympy]) -> Answer:
        """With these in place of the symbols."""

        def filled(named: Named) -> Named:
            return {n: as_formulas(own, lambda f: f.xreplace(values)) for n, own in named.items()}

        return Answer(self.objective.xreplace(values), filled(self.primal), filled(self.dual))


@dataclass(frozen=True, eq=False)
class Piece:
    """An answer for start < symbol < end, or an empty one where none was found."""

    start: Sympy
    end: Sympy
    answer: Answer = field(default_factory=Answer)


@dataclass(frozen=True, eq=False, kw_only=True)
class Region(Answer):
    """Where all the `conditions` hold; with one symbol, that is the interval `span`.

    The formulas of an "unproved" one are those of the best candidate. `trials` are the values at
    which it was solved, and `agrees` says whether each solve gave the formula's optimum.
    """

    status: Status
    conditions: tuple[Sympy, ...] = ()
    span: Sympy = None
    trials: tuple[Mapping[Sympy, Sympy], ...]
    agrees: bool = True


SolveAt = Callable[[Mapping[Sympy, Sympy]], tuple[Status, Answer]]
"""The answer in numbers, for these values of the symbols."""


def value_at(formula: Sympy, point: Mapping[Sympy, Sympy]) -> Sympy | None:
    """None unless it is a real number."""
    try:
        number = sympy.sympify(formula).xreplace(point).evalf(DIGITS, chop=True)
    except ZeroDivisionError:
        return None
    return number if number.is_Number and number.is_finite else None


def between(start: Sympy, end: Sympy, share: Fraction = Fraction(1, 2)) -> Sympy:
    """A short fraction near that share of the way. An infinite end counts as one not far off."""
    low, high = (None if e.is_infinite else Fraction(str(e.evalf(DIGITS))) for e in (start, end))
    if low is None:
        low = Fraction(-1) if high is None else high - 2 * max(abs(high), Fraction(1))
    if high is None:
        high = low + 2 * max(abs(low), Fraction(1))
    aim, leeway = low + share * (high - low), min(share, 1 - share) * (high - low) / 4
    nearest = (aim.limit_denominator(2**bits) for bits in count())
    return sympy.Rational(next(near for near in nearest if abs(near - aim) <= leeway))


def tried(answer: Answer, point: Mapping[Sympy, Sympy], solve_at: SolveAt) -> Region:
    status, found = solve_at(point)
    if status in WITHOUT_OPTIMUM or (status == "unproved" and found.objective is None):
        # Without convexity, an unbounded problem may well have KKT points.
        agrees = answer.objective is None or status == "unbounded"
        return Region(status=status, trials=(point,), agrees=agrees)
    place = " and ".join(f"{symbol} = {value}" for symbol, value in point.items())
    if found.objective is None:
        raise NoFormulaError(f"a solve at {place} ends as {status}")
    if answer.objective is None:
        raise NoFormulaError(f"no formula in roots and logarithms was found near {place}")
    agrees = _agrees(answer, point, found)
    return Region(**vars(answer), status=status, trials=(point,), agrees=agrees)


def _agrees(answer: Answer, point: Mapping[Sympy, Sympy], found: Answer) -> bool:
    value = value_at(answer.objective, point)
    return value is not None and bool(abs(value - found.objective) <= AGREEMENT * (1 + abs(value)))


def joined(
    pieces: Sequence[Piece], symbol: Sympy, domain: Sympy, solve_at: SolveAt, is_convex: bool
) -> tuple[Region, ...]:
    """The pieces with their ends settled, and with neighbours that say the same made one."""
    regions = [
        replace(
            tried(piece.answer, {symbol: between(piece.start, piece.end)}, solve_at),
            span=sympy.Interval.open(piece.start, piece.end),
        )
        for piece in pieces
    ]
    merged: list[Region] = []
    for region in _with_ends(regions, symbol, domain, solve_at, is_convex):
        if merged and _go_together(last := merged[-1], region):
            low, high = merged.pop().span, region.span
            region = replace(
                last,
                span=sympy.Interval(low.start, high.end, low.left_open, high.right_open),
                trials=last.trials + region.trials,
                agrees=last.agrees and region.agrees,
            )
        merged.append(region)
    return tuple(replace(r, conditions=tuple(_conditions(r.span, symbol))) for r in merged)


def _with_ends(
    regions: list[Region], symbol: Sympy, domain: Sympy, solve_at: SolveAt, is_convex: bool
) -> Iterator[Region]:
    """Each end goes to the neighbours that hold there, or else is a region of its own."""
    left: Region | None = None
    for right in (*regions, None):
        end = right.span.start if right else domain.end
        point, alone = {symbol: end}, None
        if domain.contains(end) is sympy.true:
            holds = [r is not None and _reaches(r, point) for r in (left, right)]
            # A limit of KKT points is one, which under convexity settles the matter.
            if not (any(holds) and (is_convex or end.has(sympy.CRootOf))):
                status, found = solve_at(point)
                holds = [
                    r is not None
                    and r.status == status
                    and (has and _agrees(r, point, found) if found.formulas else not r.formulas)
                    for r, has in zip((left, right), holds, strict=True)
                ]
                if any(formula.has(sympy.Float) for formula in found.formulas):
                    status, found = _as_limit([r for r in (left, right) if r], point, found)
                alone = Region(**vars(found), status=status, span=sympy.FiniteSet(end), trials=())
            if left and holds[0]:
                left = replace(left, span=sympy.Interval(left.span.start, end, left.span.left_open))
            if right and holds[1]:
                right = replace(right, span=sympy.Interval.Ropen(end, right.span.end))
            alone = None if any(holds) else alone
        yield from filter(None, (left, alone))
        left = right


def _as_limit(
    neighbours: list[Region], point: Mapping[Sympy, Sympy], found: Answer
) -> tuple[Status, Answer]:
    """A solve in floats cannot tell an optimum from a value that is only approached."""
    for region in (region for region in neighbours if region.formulas):
        own = Answer(region.objective, region.primal)
        if _reaches(own, point) and _agrees(own, point, found):
            return "optimal", own.put(point)
    return "unproved", Answer()


def _reaches(region: Answer, point: Mapping[Sympy, Sympy]) -> bool:
    """Whether there are formulas, and all have a value at the point, as polynomials always do."""
    formulas = set(region.formulas)
    doubtful = (
        f for f in formulas if not (f.is_Rational or (f.free_symbols and f.is_polynomial()))
    )
    return bool(formulas) and all(value_at(formula, point) is not None for formula in doubtful)


def _go_together(first: Region, second: Region) -> bool:
    def said(region: Region) -> Any:
        return region.status, region.formulas, region.intervals

    return bool(first.span.is_Interval and second.span.is_Interval) and said(first) == said(second)


def _conditions(span: Sympy, symbol: Sympy) -> Iterator[Sympy]:
    if not span.is_Interval:
        yield sympy.Eq(symbol, span.inf)
        return
    if span.start.is_finite:
        yield (sympy.Gt if span.left_open else sympy.Ge)(symbol, span.start)
    if span.end.is_finite:
        yield (sympy.Lt if span.right_open else sympy.Le)(symbol, span.end)


def as_formulas(numbers: Any, convert: Callable[[Any], Sympy] = sympy.sympify) -> Any:
    return np.asarray(np.frompyfunc(convert, 1, 1)(numbers), dtype=object)
