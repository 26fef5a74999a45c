"""The analysis of a plain problem, as the result of a solve."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from numeric.arrays import Floats, Numbers
from svmsym.algebra.concrete import Point
from svmsym.algebra.scalars import Sympy
from svmsym.explain.steps import Check, prose
from svmsym.kkt_cases.algebraic import Real
from svmsym.kkt_cases.analysis import Analysis, dual_point
from svmsym.language import syntax
from svmsym.language.problem import Problem
from svmsym.solving.solution import NO_MULTIPLIERS, Result, Status

AGREEMENT = 1e-6
"""The relative error that is allowed between a figure in floats and the exact optimum."""


def _floats(symbols: Sequence[Sympy], numbers: Sequence[Real]) -> dict[str, Floats]:
    return {s.name: np.array(float(n.value)) for s, n in zip(symbols, numbers, strict=True)}


def _exact(values: Mapping[str, Sympy]) -> dict[str, Numbers]:
    return {name: np.array(Fraction(v) if v.is_Rational else v) for name, v in values.items()}


def with_exact_optimum(
    result: Result, analysis: Analysis, dual: Problem | None, tol: float
) -> Result:
    """Puts the proved optimum in place of a solver's, which becomes a check on it.

    A problem that is not convex may have no `dual`.
    """
    statement, best = analysis.system.statement, analysis.best
    if best is None:
        return result
    optimum, checks = float(best.value.value), analysis.checks
    if dual is None:
        return _without_dual(result, analysis)
    if not best.regular and not analysis.gap:
        # With no gap, a dual optimum would be multipliers for this point, and the cases found none.
        return _without_multipliers(result, analysis, tol)
    if result.succeeded and result.primal_objective is not None and result.has_multipliers:
        checks = [*result.checks, _agreement(result, optimum, tol), *checks]

    multipliers = _floats(statement.multipliers, best.multipliers) if best.regular else {}
    symbols, numbers = [*statement.unknowns], [*best.unknowns]
    names = [declaration.symbol.name for declaration in dual.unknowns]
    exact: dict[str, Sympy] = {}
    status: Status = "gap" if analysis.gap else "optimal"
    point, reached = dict(result.dual), optimum
    if not analysis.gap and best.regular and set(names) <= set(multipliers):
        symbols += statement.multipliers
        numbers += best.multipliers
        point = {name: multipliers[name] for name in names}
    elif (bound := analysis.bound) is not None:
        point = {s.name: np.array(v) for s, v in dual_point(analysis).items() if s.name in names}
        reached = float(bound.value)
        if bound.proved and bound.point:
            exact |= {s.name: v for s, v in bound.point.items() if s.name in names}
            exact["dual_objective"] = bound.value
    elif not result.succeeded:
        return result
    elif result.exact is not None:
        return _judged(result, checks)
    exact |= {s.name: n.exact for s, n in zip(symbols, numbers, strict=True)}
    if np.isfinite(reached):
        checks.append(_printed_dual_reaches(dual, {**result.instance.floats, **point}, reached))
    solved = replace(
        result,
        status=status,
        message=(),
        primal_objective=optimum,
        dual_objective=reached,
        primal=_floats(statement.unknowns, best.unknowns),
        dual=point,
        multipliers=multipliers,
        exact=_exact(exact | {"objective": best.value.exact}),
        why_inexact="",
        has_multipliers=True,
    )
    return _judged(solved, checks)


def _without_dual(result: Result, analysis: Analysis) -> Result:
    statement, best = analysis.system.statement, analysis.best
    assert best is not None
    multipliers = statement.multipliers if best.regular else ()
    pairs = zip(
        (*statement.unknowns, *multipliers), (*best.unknowns, *best.multipliers), strict=False
    )
    solved = replace(
        result,
        message=(),
        primal_objective=float(best.value.value),
        has_multipliers=best.regular,
        primal=_floats(statement.unknowns, best.unknowns),
        multipliers=_floats(multipliers, best.multipliers[: len(multipliers)]),
        exact=_exact({s.name: n.exact for s, n in pairs} | {"objective": best.value.exact}),
    )
    return _judged(solved, analysis.checks)


def _without_multipliers(result: Result, analysis: Analysis, tol: float) -> Result:
    statement, best = analysis.system.statement, analysis.best
    assert best is not None
    optimum = float(best.value.value)
    checks = [Check("stationarity", None, "no multipliers exist"), *analysis.checks]
    if result.succeeded and not result.has_multipliers:
        checks = [*result.checks, _agreement(result, optimum, tol), *analysis.checks]
    exact = {s.name: n.exact for s, n in zip(statement.unknowns, best.unknowns, strict=True)}
    solved = Result(
        "optimal", result.instance, result.kernel, result.method, result.steps,
        prose(NO_MULTIPLIERS), optimum, optimum, has_multipliers=False,
        primal=_floats(statement.unknowns, best.unknowns),
        exact=_exact(exact | {"objective": best.value.exact}), values=result.values,
    )  # fmt: skip
    return _judged(solved, checks)


def _agreement(result: Result, optimum: float, tol: float) -> Check:
    assert result.primal_objective is not None
    error = abs(result.primal_objective - optimum) / max(1, abs(optimum))
    return Check(f"{result.method} finds the same optimum", error <= max(AGREEMENT, 10 * tol))


def _judged(result: Result, checks: list[Check]) -> Result:
    if failed := [check.name for check in checks if check.passed is False]:
        message = prose("Do not rely on these figures. Failed: {}.", ", ".join(failed))
        result = replace(result, status="check-failed", message=message, exact=None)
    return replace(result, checks=tuple(checks))


def _printed_dual_reaches(dual: Problem, values: dict[str, Numbers], optimum: float) -> Check:
    point = Point({}, dual.symbols, {}, values)
    passed = abs(point.evaluate(dual.objective) - optimum) <= AGREEMENT * max(1, abs(optimum))
    for link in dual.constraints:
        terms = np.array([point.evaluate(term) for term in syntax.addends(link.residual)])
        excess = link.cone.violation(-terms.sum())
        passed &= excess <= AGREEMENT * max(1, np.abs(terms).sum())
    return Check(
        "the printed dual allows its optimal point, and has that value there", bool(passed)
    )
