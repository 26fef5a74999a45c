"""The exact solution as a function of one given, such as C.

Where the given enters only the dual's bounds, limits and linear term, the multipliers are
piecewise linear in it, and every other quantity is piecewise a polynomial of degree two at most.
Those polynomials are fitted through exact solutions, and then checked at each stretch's ends.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from numeric.arithmetic import from_flint, is_finite, rational, rationals, to_flint
from numeric.arrays import Numbers
from numeric.exact.path import NoOptimumError, Piece, solution_path
from numeric.forms import DenseQP, DenseSolution
from svmsym.compile.compiled_dual import CompiledDual
from svmsym.compile.instance import Instance, as_fractions
from svmsym.compile.values import bind_values
from svmsym.errors import InputError, UnsupportedError
from svmsym.explain.steps import Check
from svmsym.kernels.kernel import Kernel
from svmsym.kernels.matrices import is_rational
from svmsym.language.numbers import parse_number
from svmsym.language.problem import Problem, Symbol
from svmsym.language.source import suggestion
from svmsym.solving.attempt import is_indefinite
from svmsym.solving.diagnosis.farkas import FARTHEST, farkas_multipliers, limits_of
from svmsym.solving.diagnosis.no_optimum import visible_unknowns
from svmsym.solving.geometry import standing
from svmsym.solving.intervals import with_intervals
from svmsym.solving.solution import Interval, Named
from svmsym.solving.solvers.dense import DenseAttempt
from svmsym.verify.kkt import certify
from svmsym.wording import option

MOST_UNKNOWNS, MOST_ROUNDED_UNKNOWNS = 100, 30
"""The most multipliers: under a rational kernel, and under one whose values are rounded."""
OBJECTIVE = "·objective"


@dataclass(frozen=True, eq=False)
class Stretch:
    """The solution for start ≤ given ≤ end. A formula is an array of three coefficients c.

    It stands for c[0] + c[1]·s + c[2]·s², where s is the given to the path's `power`. The ends
    of `intervals` are such formulas too, or None where there is no end. `roles` hold strictly
    between `start` and `end`.
    """

    start: Any
    end: Any
    objective: Numbers | None
    primal: Named
    dual: Named
    intervals: tuple[Interval, ...]
    roles: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Path:
    """`stretches` are in order of the given `over`, and cover all of it that has an optimum."""

    instance: Instance
    kernel: Kernel
    over: str
    power: int
    stretches: tuple[Stretch, ...]
    checks: tuple[Check, ...]

    @property
    def is_exact(self) -> bool:
        return is_rational(self.kernel) and not self.instance.surds

    @property
    def succeeded(self) -> bool:
        return all(check.passed for check in self.checks)

    @property
    def breakpoints(self) -> list[Any]:
        return [stretch.start for stretch in self.stretches[1:]]

    def at(self, value: Fraction | float | str) -> dict[str, Numbers]:
        """Every unknown of the primal and of the dual, in fractions, at one value of the given."""
        given = parse_number(value, self.over)
        for stretch in self.stretches:
            if stretch.start <= given <= stretch.end and (given or self.power > 0):
                formulas = {**stretch.primal, **stretch.dual}
                return {name: _value(c, given**self.power) for name, c in formulas.items()}
        raise InputError(f"the path does not reach {self.over} = {value}")


def _value(formula: Numbers, s: Any) -> Numbers:
    return np.asarray(formula[0] + s * (formula[1] + s * formula[2]))


def follow(functions: CompiledDual, instance: Instance, kernel: Kernel, over: str) -> Path:
    if not functions.is_rational or is_indefinite(instance, kernel):
        raise UnsupportedError("a path needs a convex dual that is linear or quadratic")
    size = functions.layout(instance.sizes).size
    if size > (most := MOST_UNKNOWNS if is_rational(kernel) else MOST_ROUNDED_UNKNOWNS):
        raise UnsupportedError(
            f"this dual has {size:,} multipliers, and under this kernel a path is followed for "
            f"up to {most}. Try a part of the data."
        )
    family = _Family(functions, bind_values(instance, kernel, exact=True), over)
    try:
        pieces = solution_path(*family.ends, *family.span())
    except NoOptimumError:
        raise UnsupportedError(
            f"for some {over} the problem has no optimum; `svmsym solve` gives the reason"
        ) from None
    parts: list[_Part] = []
    for part in chain.from_iterable(map(family.parts, pieces)):
        if parts and not parts[-1].differences(part):
            part = replace(part, start=parts.pop().start)
        parts.append(part)
    name = "the KKT conditions and a zero gap, at both ends of each stretch and inside it"
    check = Check(
        name, all(map(family.holds, parts)), "exact" * (is_rational(kernel) and not instance.surds)
    )
    stretches = [family.stretch(part, kernel) for part in parts]
    return Path(instance, kernel, over, family.power, tuple(stretches[:: family.power]), (check,))


def varied_given(problem: Problem, over: str | None) -> str:
    """By default the first positive number."""
    scalars = [d.symbol for d in problem.givens if not d.symbol.axes]
    names = [s.name for s in sorted(scalars, key=lambda symbol: symbol.kind != "positive")]
    if not names:
        raise InputError("the problem has no given that is a single number, such as C, to vary")
    if over is not None and over not in names:
        hint = suggestion(over, names) or f"It can vary {', '.join(names)}."
        raise InputError(f"the problem has no given {over} that is a single number. {hint}")
    return over or names[0]


class _Sample(NamedTuple):
    """The solution at one s."""

    values: dict[str, Any]
    intervals: tuple[Interval, ...]


@dataclass(frozen=True, eq=False)
class _Part:
    """A stretch in terms of s. `ends` has the finite ends of intervals, by entry and side."""

    start: Any
    end: Any
    formulas: Mapping[str, Numbers]
    ends: Mapping[tuple[str, tuple[int, ...], int], Numbers]
    inner: _Sample

    def differences(self, other: _Part) -> list[Numbers]:
        """Between formulas that are not the same; those of the intervals come first."""
        pairs: list[Any] = [(self.ends, other.ends), (self.formulas, other.formulas)]
        changes = (a.get(key, 0) - b.get(key, 0) for a, b in pairs for key in {**a, **b})
        return [change for change in changes if np.any(change != 0)]


class _Family:
    """The dual for each s > 0, where s is the given or else its reciprocal."""

    def __init__(self, functions: CompiledDual, values: dict[str, Any], over: str) -> None:
        self.functions, self._values, self._over = functions, values, over
        for self.power in (1, -1):
            one, two, three = (functions.dense.bind(self.at(s)).quadratic() for s in (1, 2, 3))
            if np.array_equal(one.Q, two.Q) and _are_equal(_beyond(one, two), three):
                self.ends = _beyond(two, one), one
                return
        raise UnsupportedError(
            f"{over} changes the curvature of the dual or the slopes of its constraints, so the "
            f"solution is not piecewise linear in it. `svmsym solve` with "
            f"{option('given', {over: over})} gives its formulas."
        )

    def at(self, s: Any) -> dict[str, Any]:
        return {**self._values, self._over: np.array(rational(s) ** self.power)}

    def span(self) -> Iterator[Any]:
        """The least and the greatest s at which the dual is feasible."""
        for far, end in ((rational(1) / FARTHEST, rational(0)), (FARTHEST, np.inf)):
            multipliers = farkas_multipliers(self.functions, self.at(far))
            limits = limits_of(self.functions, self.at(far), multipliers) if multipliers else ()
            own = [limit.value for limit in limits if limit.name == self._over and limit.value]
            yield rational(own[0]) ** self.power if own else end

    def parts(self, piece: Piece) -> Iterator[_Part]:
        whole = self._inside(piece, piece.start, piece.end)
        if not whole.inner.intervals:
            yield whole
            return
        left, right = (
            self._beside(piece, s, way) for s, way in ((piece.start, 1), (piece.end, -1))
        )
        ends = [piece.start, *self._bends(piece, left, right), piece.end]
        yield from (self._inside(piece, *own) for own in pairwise(ends)) if ends[2:] else [whole]

    def _bends(self, piece: Piece, left: _Part, right: _Part) -> Iterator[Any]:
        """Where the ends of an unknown's interval bend, though the multipliers do not.

        Each is convex or concave, so if it has one formula on the left and on the right it has it
        throughout, and otherwise its two formulas meet in between.
        """
        meetings = (-c[0] / c[1] for c in left.differences(right) if c.ndim == 1 and c[1])
        if (cut := next((s for s in meetings if left.start < s < right.start), None)) is not None:
            yield from self._bends(piece, left, self._beside(piece, cut, -1))
            yield cut
            yield from self._bends(piece, self._beside(piece, cut, 1), right)

    def _inside(self, piece: Piece, start: Any, end: Any) -> _Part:
        return self._fitted(piece, start, 1 if end == np.inf else (end - start) / 4, start, end)

    def _beside(self, piece: Piece, s: Any, way: int) -> _Part:
        """The formulas that hold just above s, or just below it."""
        last = FARTHEST * (piece.start + 1) if piece.end == np.inf else piece.end
        tiny = (piece.start or min(last, 1)) * min(last - piece.start, 1) / rational(FARTHEST)
        s = last if s == np.inf else s
        return self._fitted(piece, s, way * tiny, s, s)

    def _fitted(self, piece: Piece, origin: Any, step: Any, start: Any, end: Any) -> _Part:
        """Through the solutions one, two and three steps from the origin."""
        places = [origin + k * step for k in (1, 2, 3)]
        points = [self._solved(piece, s) for s in places]
        inverse = to_flint(np.array([[s**0, s, s**2] for s in places])).inv()

        def through(samples: Sequence[Any]) -> Numbers:
            rows = rationals(np.stack(samples))
            return from_flint(inverse * to_flint(rows.reshape(3, -1))).reshape(rows.shape)

        duality = self.functions.duality
        multipliers = [r.multiplier for r in duality.program.constraints]
        names = [s.name for s in (*duality.program.unknowns, *multipliers, *duality.dual.unknowns)]
        formulas = {name: through([p.values[name] for p in points]) for name in names}
        formulas[OBJECTIVE] = through([p.values[OBJECTIVE] for p in points])
        ends = [
            {
                (interval.name, interval.index, side): value
                for interval in point.intervals
                for side, value in enumerate((interval.low, interval.high))
                if abs(value) != np.inf
            }
            for point in points
        ]
        shared = {
            key: through([e[key] for e in ends]) for key in ends[1] if all(key in e for e in ends)
        }
        return _Part(start, end, formulas, shared, points[1])

    def _solved(self, piece: Piece, s: Any) -> _Sample:
        values = self.at(s)
        problem = self.functions.dense.bind(values)
        x, multipliers = (line[0] + s * line[1] for line in (piece.x, piece.row_multipliers))
        at_bounds = -(problem.gradient(x) + multipliers @ problem.region.rows)
        solution = DenseSolution("optimal", x, multipliers, at_bounds, 0, "")
        attempt = DenseAttempt.of(values, "exact", problem, None, solution)
        centred, intervals = with_intervals(self.functions, attempt)
        objective = -problem.value(x) * self.functions.duality.program.sign
        return _Sample(centred.recover(self.functions) | {OBJECTIVE: objective}, intervals)

    def holds(self, part: _Part) -> bool:
        """A stretch that reaches 0 or infinity is checked very near to there."""
        ends = [
            part.start or rational(1) / FARTHEST**2,
            FARTHEST**2 if part.end == np.inf else part.end,
        ]
        points = (
            {**self.at(s), **{n: _value(c, s) for n, c in part.formulas.items()}} for s in ends
        )
        return all(certify(self.functions, own, 0).holds for own in (part.inner.values, *points))

    def stretch(self, part: _Part, kernel: Kernel) -> Stretch:
        duality = self.functions.duality

        def given(s: Any) -> Any:
            if s == np.inf or (s == 0 and self.power < 0):
                return np.inf if (s == np.inf) == (self.power > 0) else Fraction(0)
            return as_fractions(s**self.power).item()

        def end(interval: Interval, side: int) -> Numbers | None:
            formula = part.ends.get((interval.name, interval.index, side))
            return None if formula is None else as_fractions(formula)

        def shown(symbols: Iterable[Symbol]) -> Named:
            return {symbol.name: as_fractions(part.formulas[symbol.name]) for symbol in symbols}

        start, stop = sorted(map(given, (part.start, part.end)))
        return Stretch(
            start,
            stop,
            None if duality.squaring else as_fractions(part.formulas[OBJECTIVE]),
            shown(visible_unknowns(duality.primal, kernel)),
            shown(duality.dual.unknowns),
            tuple(replace(i, low=end(i, 0), high=end(i, 1)) for i in part.inner.intervals),
            standing(self.functions, part.inner.values),
        )


def _beyond(first: DenseQP, second: DenseQP) -> DenseQP:
    """One more step along the line through two duals that have the same Q and rows."""

    def further(here: Numbers, there: Numbers) -> Numbers:
        finite, result = is_finite(here), there.copy()
        result[finite] += there[finite] - here[finite]
        return result

    parts = ("lower", "upper", "limits")
    moved = {n: further(getattr(first.region, n), getattr(second.region, n)) for n in parts}
    return DenseQP(second.Q, further(first.c, second.c), replace(second.region, **moved))


def _are_equal(first: DenseQP, second: DenseQP) -> bool:
    parts = ((qp.Q, qp.c, *vars(qp.region).values()) for qp in (first, second))
    return all(map(np.array_equal, *parts))
