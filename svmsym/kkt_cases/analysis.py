"""What the cases prove about a plain problem as a whole."""

from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Literal

import numpy as np
import sympy
from flint import fmpq

from svmsym.algebra.scalars import Sympy
from svmsym.explain.steps import Check
from svmsym.kkt_cases.bound import DualBound, best_bound
from svmsym.kkt_cases.branches import cases_by_formulas
from svmsym.kkt_cases.cases import (
    Candidate,
    Case,
    Sensitivity,
    best_of,
    irregular_cases,
    is_better,
    kkt_cases,
    sensitivities,
    substituted_back,
    tight,
)
from svmsym.kkt_cases.gram import SumOfSquares, principal_minors
from svmsym.kkt_cases.infinity import Vector, escape, is_confined
from svmsym.kkt_cases.polynomials import (
    BeyondLimitsError,
    NotPolynomialError,
    Setting,
    System,
    system_of,
)

Ground = Literal[
    "convex", "saddle", "exhausted", "no-kkt-point", "infeasible", "unbounded", "open", "endless",
    "formulas",
]  # fmt: skip
"""Why `best` is the optimum: by convexity, as a saddle point of L, or as the best of all cases.
The others say why there is none, or none that is proved: the problem may be "open" to infinity,
a case may have an "endless" family of solutions, or the cases were solved by "formulas" that may
miss some."""


@dataclass(frozen=True, eq=False)
class Analysis:
    """`best` is set only if it is proved to be a global optimum."""

    system: Setting
    cases: list[Case]
    ground: Ground
    best: Candidate | None = None
    irregular: tuple[Case, ...] = ()
    ray: tuple[Vector, Vector] | None = None
    bound: DualBound | None = None

    @property
    def leader(self) -> Candidate | None:
        """The best of the candidates, whether or not it is proved to be an optimum."""
        return self.best or best_of(self.system, [*self.cases, *self.irregular])

    def _is_optimal(self, candidate: Candidate) -> bool:
        best = self.best
        return bool(
            best and candidate.accepted and not is_better(self.system, best.value, candidate.value)
        )

    @property
    def optima(self) -> list[dict[str, Fraction]]:
        """Each candidate that is as good as the best: its objective, unknowns and multipliers."""
        statement, found = self.system.statement, []
        candidates = (c for case in (*self.cases, *self.irregular) for c in case.candidates)
        for c in filter(self._is_optimal, candidates):
            symbols = (*statement.unknowns, *statement.multipliers * c.regular)
            pairs = zip(symbols, (*c.unknowns, *c.multipliers), strict=False)
            found.append({"objective": c.value.value} | {s.name: n.value for s, n in pairs})
        return found

    @property
    def lists_every_optimum(self) -> bool:
        families = (case for case in (*self.cases, *self.irregular) if not case.solutions.finite)
        return not any(self._is_optimal(c) for case in families for c in case.candidates)

    @cached_property
    def sensitivities(self) -> list[Sensitivity]:
        if self.best is None or not self.best.regular:
            return []
        assert isinstance(self.system, System)
        return sensitivities(self.system, self.cases, self.best, self.ground == "convex")

    @property
    def gap(self) -> float:
        """0 unless the dual's optimum falls short of the primal's."""
        if self.best is None or self.bound is None:
            return 0.0
        if self.bound.proved and self.bound.value == self.best.value.exact:
            return 0.0
        optimum = float(self.best.value.value)
        gap = (optimum - float(self.bound.value)) * self.system.statement.problem.sign
        return gap if self.bound.proved or abs(gap) > self.bound.error else 0.0

    @cached_property
    def case_check(self) -> Check:
        return substituted_back(self.system, self.cases)

    @property
    def slope_checks(self) -> list[Check]:
        """Without convexity, a multiplier only promises a slope where the optimum is smooth."""
        statement, checks = self.system.statement, []
        for slope in self.sensitivities:
            passed = slope.holds(statement.problem.sign)
            if not passed and self.ground == "exhausted":
                passed = None
            below, above = (
                "infinite" if side is None else f"{round(float(side), 6) + 0:g}"
                for side in (slope.below, slope.above)
            )
            sides = f"{below} when tightened and {above} when loosened"
            detail = f"solved again, the slope is {below if slope.is_smooth else sides}"
            name = f"sensitivity to constraint {slope.place + 1}"
            checks.append(Check(name, passed, detail.replace(" -", " −")))
        return checks

    @property
    def checks(self) -> list[Check]:
        weak = [Check("weak duality holds", self.gap >= 0)] * bool(self.bound)
        return [self.case_check, *self.slope_checks, *weak]


def analyse_convex(system: System) -> Analysis:
    cases = kkt_cases(system)
    if (best := best_of(system, cases)) is not None:
        return Analysis(system, cases, "convex", best)
    # Without Slater's condition, as under x² ≤ 0, the optimum may have no multipliers.
    exhausted = _exhaust(system, cases)
    return exhausted if exhausted.best else Analysis(system, cases, "no-kkt-point")


def analyse_nonconvex(setting: Setting, gram: SumOfSquares | None) -> Analysis:
    """Without `gram` there is no dual, and so no bound."""
    try:
        system = system_of(setting)
    except NotPolynomialError:
        return Analysis(setting, cases_by_formulas(setting), "formulas")
    cases = kkt_cases(system)
    if gram is None:
        return _exhaust(system, cases)
    if saddle := _saddle(system, gram, cases):
        exact = (multiplier.exact for multiplier in saddle.multipliers)
        point = dict(zip(system.statement.multipliers, exact, strict=True))
        bound = DualBound(saddle.value.exact, point | {gram.bound: saddle.value.exact}, True)
        return Analysis(system, cases, "saddle", saddle, bound=bound)
    analysis = _exhaust(system, cases)
    if (best := analysis.best) is None:
        return analysis
    notable = [best, *(c for case in cases for c in case.candidates if len(case.active) < 2)]
    radius = float(max(abs(number.value) for c in notable for number in c.unknowns)) or 1.0
    return replace(analysis, bound=best_bound(gram, system, radius))


def _exhaust(system: System, cases: list[Case]) -> Analysis:
    """If no candidate is found, the problem may be infeasible.

    A feasible set has a point nearest to (1, 2, …), so it is empty if that problem has none.
    """
    analysis = _compared(system, cases)
    if analysis.leader is None and analysis.ground in ("open", "endless"):
        unknowns = system.objective.context().gens()[: system.size]
        nearest = replace(system, objective=sum((x - k) ** 2 for k, x in enumerate(unknowns, 1)))
        with suppress(BeyondLimitsError):
            if _compared(nearest, kkt_cases(nearest)).ground == "infeasible":
                return replace(analysis, ground="infeasible")
    return analysis


def _compared(system: System, cases: list[Case]) -> Analysis:
    """The best of all cases, those without multipliers too, if an optimum must be among them."""
    irregular = tuple(irregular_cases(system))
    analysis = Analysis(system, cases, "open", irregular=irregular)
    if not (confined := is_confined(system)):
        found = (c.unknowns for case in (*cases, *irregular) for c in case.candidates)
        starts = [
            tuple(fmpq(*x.value.as_integer_ratio()) for x in own)
            for own in found
            if all(x.is_rational for x in own)
        ]
        if (ray := escape(system, starts[:8])) is not None:
            return replace(analysis, ground="unbounded", ray=ray)
    best = analysis.leader
    # With more active constraints than unknowns, the irregular case has all of a case's points.
    decisive = [case for case in cases if len(tight(system.statement, case.active)) <= system.size]
    if any(_may_hide_better(system, case, best) for case in (*decisive, *irregular)):
        return replace(analysis, ground="endless")
    if not confined:
        return analysis
    if best is None:
        return replace(analysis, ground="infeasible")
    return replace(analysis, ground="exhausted", best=best)


def _saddle(system: System, gram: SumOfSquares, cases: list[Case]) -> Candidate | None:
    """A KKT point at whose multipliers a quadratic L is convex minimises L, and so the primal."""
    if not gram.is_quadratic:
        return None
    minors = principal_minors(gram.hessian.xreplace(system.givens))
    curvature = [system.in_ring(minor) for minor in minors]
    flat = [system.in_ring(zero) for zero in gram.vanishing]
    for candidate in (c for case in cases for c in case.candidates if c.accepted):
        assert candidate.point is not None
        at = candidate.point.at
        if all(at(m).value >= 0 for m in curvature) and not any(at(zero).value for zero in flat):
            return candidate
    return None


def _may_hide_better(system: System, case: Case, best: Candidate | None) -> bool:
    """The objective is constant along a family of KKT points, so it has few values on them."""
    if case.solutions.finite:
        return False
    signs = [system.residuals[k] for k in system.statement.inequalities]
    for function in (*signs, *(-system.multipliers[k] for k in case.active)):
        if (own := case.solutions.levels(function)) is not None and all(v.value > 0 for v in own):
            return False
    levels = case.solutions.levels(system.objective * system.statement.problem.sign)
    return levels is None or any(best is None or is_better(system, v, best.value) for v in levels)


def has_closed_form(gram: SumOfSquares, analysis: Analysis) -> bool:
    """Whether the dual may be printed as its formula, which needs a positive definite Hessian.

    A dual function is closed and concave. So if the Hessian is definite for some multipliers, the
    formula also holds where it is only semidefinite, unless it divides by zero there.
    """
    statement, best, bound = gram.statement, analysis.best, analysis.bound
    if not gram.is_quadratic or statement.problem.givens or not statement.multipliers:
        return False
    if best is None or bound is None or not bound.point:
        return False
    at = {m: sympy.Float(float(v), 15) for m, v in dual_point(analysis).items()}
    steps: list[dict[Sympy, Sympy]] = [{}] + [
        {m: at[m] + side}
        for place, m in enumerate(statement.multipliers)
        for side in (1, -at[m] / 2 if place in statement.inequalities else -1)
        if not any(zero.has(m) for zero in gram.vanishing)
    ]
    hessians = (np.array(gram.hessian.xreplace(at | step), dtype=float) for step in steps)
    if gram.hessian.rows and not any(np.linalg.eigvalsh(h).min() > 1e-4 for h in hessians):
        return False
    divisors = (p.base for p in gram.closed_form.atoms(sympy.Pow) if p.exp < 0)
    return all(abs(divisor.xreplace(at)) > 1e-4 for divisor in divisors)


def dual_point(analysis: Analysis) -> dict[Sympy, float]:
    """The dual's optimum in floats."""
    assert analysis.best is not None
    assert analysis.bound is not None
    point, best = analysis.bound.point, analysis.best
    values = (
        point.values()
        if analysis.ground != "saddle"
        else (number.value for number in (*best.multipliers, best.value))
    )
    return dict(zip(point, map(float, values), strict=True))
