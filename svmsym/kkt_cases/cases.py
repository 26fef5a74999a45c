"""The KKT conditions case by case: each inequality is active, or else its multiplier is 0."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

import sympy
from flint import fmpq

from svmsym.explain.steps import Check
from svmsym.kkt_cases.algebraic import Algebraic, AlgebraicPoint
from svmsym.kkt_cases.equations import Solutions, are_contradictory, solve_equations
from svmsym.kkt_cases.polynomials import System, in_ring

STEP = fmpq(1, 10**12)
"""How far a constraint is moved to measure the optimum's slope."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A solution of one case. `value` is the objective as the user wrote it.

    `broken` lists the constraints that it violates, and `negative` those whose multiplier is below
    0. One that is not `regular` has no multipliers: it is here because the gradients of the active
    constraints are dependent, so that the KKT conditions need not hold at an optimum.
    """

    point: AlgebraicPoint
    unknowns: list[Algebraic]
    multipliers: list[Algebraic]
    value: Algebraic
    broken: list[int]
    negative: list[int]
    regular: bool

    @property
    def accepted(self) -> bool:
        return not self.broken and not self.negative


@dataclass(frozen=True, eq=False)
class Case:
    """`active` lists inequalities. An equality is active in every case.

    In an `impossible` one, the active constraints alone have no point in common.
    """

    active: tuple[int, ...]
    solutions: Solutions
    candidates: list[Candidate]
    impossible: bool


def kkt_cases(system: System) -> list[Case]:
    return [_kkt_case(system, active) for active in _active_sets(system)]


def _active_sets(system: System) -> Iterator[tuple[int, ...]]:
    places = system.statement.inequalities
    return (active for count in range(len(places) + 1) for active in combinations(places, count))


def tight(system: System, active: tuple[int, ...]) -> list[int]:
    """The active inequalities and the equalities."""
    slack = set(system.statement.inequalities) - set(active)
    return [place for place in range(len(system.residuals)) if place not in slack]


def _kkt_case(system: System, active: tuple[int, ...]) -> Case:
    places, pairs = tight(system, active), zip(system.residuals, system.multipliers, strict=True)
    zeros = [g if place in places else m for place, (g, m) in enumerate(pairs)]
    return _case(system, active, solve_equations([*zeros, *system.stationarity]), True)


def irregular_cases(system: System) -> Iterator[Case]:
    """Where the active constraints' gradients are dependent. A few affine ones need no care."""
    statement = system.statement
    for active in _active_sets(system):
        places = tight(system, active)
        residuals = [system.residuals[place] for place in places]
        if len(places) <= system.size and all(g.total_degree() <= 1 for g in residuals):
            continue
        functions = sympy.Matrix([statement.residuals[p].xreplace(system.givens) for p in places])
        gradients = functions.jacobian(statement.unknowns)
        minors = (
            in_ring(statement, gradients[:, list(columns)].det(method="laplace"))
            for columns in combinations(range(system.size), len(places))
        )
        yield _case(
            system, active, solve_equations([*residuals, *minors, *system.multipliers]), False
        )


def _case(system: System, active: tuple[int, ...], solutions: Solutions, regular: bool) -> Case:
    statement, candidates = system.statement, []
    for point in solutions.points:
        unknowns, multipliers = point.numbers[: system.size], point.numbers[system.size :]
        value = point.at(system.objective * statement.problem.sign)
        broken = [k for k in statement.inequalities if point.at(system.residuals[k]).value > 0]
        negative = [k for k in active if multipliers[k].value < 0]
        candidates.append(Candidate(point, unknowns, multipliers, value, broken, negative, regular))
    candidates.sort(key=lambda candidate: [number.value for number in candidate.unknowns])
    residuals = [system.residuals[place] for place in tight(system, active)]
    impossible = solutions.contradictory and bool(residuals) and are_contradictory(residuals)
    return Case(active, solutions, candidates, impossible)


def is_better(system: System, first: Algebraic, second: Algebraic) -> bool:
    return first.is_below(second) if system.statement.problem.sign > 0 else second.is_below(first)


def best_of(system: System, cases: Iterable[Case]) -> Candidate | None:
    """Of equally good ones, the first."""
    best = None
    for candidate in (c for case in cases for c in case.candidates if c.accepted):
        if best is None or is_better(system, candidate.value, best.value):
            best = candidate
    return best


def substituted_back(system: System, cases: Iterable[Case]) -> Check:
    """The second road: sympy's derivatives of the Lagrangian, at each solution to 40 digits."""
    statement = system.statement
    variables = (*statement.unknowns, *statement.multipliers)
    slopes = [statement.lagrangian.diff(unknown) for unknown in statement.unknowns]
    products = [m * g for m, g in zip(statement.multipliers, statement.residuals, strict=True)]
    equations = [sympy.expand(zero.xreplace(system.givens)) for zero in (*slopes, *products)]
    passed = True
    for candidate in (c for case in cases for c in case.candidates):
        numbers = (sympy.Rational(number.value) for number in candidate.point.numbers)
        at = dict(zip(variables, numbers, strict=True))
        for equation in equations:
            terms = [term.xreplace(at) for term in sympy.Add.make_args(equation)]
            passed &= bool(abs(sum(terms)) * 10**40 <= sum(map(abs, terms)))
    return Check("put back in, each solution meets stationarity and complementarity", passed)


@dataclass(frozen=True)
class Sensitivity:
    """The optimum's slope as constraint `place` is loosened; None where no optimum is near.

    `predicted` is what the multiplier says. At a kink it lies between the two one-sided slopes.
    """

    place: int
    predicted: Fraction
    below: Fraction | None
    above: Fraction | None

    @property
    def is_smooth(self) -> bool:
        return self._fits(self.below) and self._fits(self.above)

    def _fits(self, slope: Fraction | None) -> bool:
        return slope is not None and abs(slope - self.predicted) * 1000 <= 1 + abs(self.predicted)

    def holds(self, sign: int) -> bool | None:
        """The multiplier is a subgradient of the minimum, wherever there is no duality gap."""
        sides = [(s, side) for s, side in ((self.below, -1), (self.above, 1)) if s is not None]
        fits = (self._fits(s) or (s - self.predicted) * side * sign > 0 for s, side in sides)
        return all(fits) if sides else None


def sensitivities(
    system: System, cases: list[Case], best: Candidate, convex: bool
) -> list[Sensitivity]:
    """Solves the problem again with each constraint moved a little, either way."""
    sign = system.statement.problem.sign
    likely = sorted(cases, key=lambda case: not any(c.accepted for c in case.candidates))

    def is_near(candidate: Candidate) -> bool:
        pairs = zip(candidate.unknowns, best.unknowns, strict=True)
        return all(abs(a.value - b.value) * 100 <= 1 + abs(b.value) for a, b in pairs)

    def slope(place: int, step: fmpq) -> Fraction | None:
        moved = system.relaxed(place, step)
        found = (c for case in likely for c in _kkt_case(moved, case.active).candidates)
        new = next((c for c in found if c.accepted and (convex or is_near(c))), None)
        return None if new is None else (new.value.value - best.value.value) / Fraction(str(step))

    return [
        Sensitivity(place, -sign * multiplier.value, slope(place, -STEP), slope(place, STEP))
        for place, multiplier in enumerate(best.multipliers)
    ]
