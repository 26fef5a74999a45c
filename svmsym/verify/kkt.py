"""The KKT residuals and the duality gap of a recovered solution.

A feasible primal point and a feasible dual point with the same value prove each other optimal.
Each residual is measured against the terms that make it up, so no unit matters. Terms grow with
an offset in the data, so the gap, and what a violation is worth at its multiplier, are also
measured against the objective, which does not.
"""

from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from svmsym.algebra.rewriting import degree
from svmsym.compile.codegen import Values
from svmsym.compile.compiled_dual import CompiledDual
from svmsym.compile.poles import poles_of
from svmsym.duality.dual import Dual
from svmsym.duality.program import is_unknown
from svmsym.explain.steps import Check
from svmsym.verify.conditions import TINY, Conditions, Residuals, kkt_conditions

GAP = "duality gap"
ROUND_OFF = 1e-13
"""The share of its terms to which a sum of doubles is known."""
COARSEST = 1e-6
"""Round-off excuses no larger gap than this, unless the optimum is 0."""
VANISHING = 1e-4
"""At an optimum of 0, this share of the terms stands in for the objective."""
LARGEST_UNIT = 1e3
"""An objective counts as 0 beside the conditions' size, which is capped at this.

A huge bound or an offset in the data would otherwise make any objective look like 0.
"""
FINEST = 100 * ROUND_OFF
"""No check asks for a smaller relative residual than this."""
GAP_ROUND_OFF = 1e-3
"""The share by which the gap here may differ from a solver's own account of it."""
LEEWAY = 10
"""A residual may be this many times what the gap allows, since solvers steer by the gap."""
APPROACH = 1e-3
"""How near a dual without an optimum must come. Its gap only falls as 1/λ, or slower."""


@dataclass(frozen=True)
class KKTCheck:
    """`holds_without_roundoff` says that every check holds with no allowance for round-off.

    `primal` and `dual` are the two objectives, as a minimum and a maximum. `violation` is the
    largest residual of feasibility or stationarity, in the units of its own condition.
    """

    primal: Any
    dual: Any
    violation: float
    checks: tuple[Check, ...]
    holds_without_roundoff: bool
    has_multipliers: bool = True

    @property
    def holds(self) -> bool:
        return all(check.passed is not False for check in self.checks)


def certify(
    functions: CompiledDual, values: Values, tolerance: float, dual: Dual | None = None
) -> KKTCheck:
    """A tolerance of 0 asks for proof, in rationals. `dual` may be an earlier form of the dual."""
    poles = poles_of(dual or functions.duality.dual)
    dual, values = poles.dual, poles.beside(values)
    conditions = replace(kkt_conditions(functions.duality), dual=list(dual.constraints))
    residuals = Residuals(functions, values)
    low, high = (
        functions.evaluate(side.objective, values).item()
        for side in (functions.duality.squared, dual)
    )
    errors = {name: residuals.worst(group) for name, group in conditions.named().items()}
    violation = max(error for name, error in errors.items() if name != "complementarity")
    errors[GAP] = float(abs(low - high)) + TINY * bool(low != high)
    if tolerance:
        return KKTCheck(
            low,
            high,
            violation,
            *_measured(residuals, conditions, errors, float(low), float(high), tolerance),
        )
    checks = tuple(
        Check(name, bool(error == 0), "exact" if error == 0 else f"off by {error:.1e}")
        for name, error in errors.items()
    )
    return KKTCheck(low, high, violation, checks, all(check.passed for check in checks))


def certify_without_multipliers(
    functions: CompiledDual, values: Values, tolerance: float
) -> KKTCheck:
    """For an optimum that has none. Those in `values` are large, and only approach the bound."""
    found = certify(functions, values, tolerance)
    residuals, primal = Residuals(functions, values), functions.duality.squared
    breach = residuals.worst(primal.constraints) / (residuals.size(primal.constraints) or 1)
    shortfall = abs(found.primal - found.dual) / max(residuals.terms(primal.objective), 1)
    is_near = bool(shortfall <= APPROACH)
    checks = (
        Check("primal feasibility", breach <= tolerance, f"{breach:.1e} relative"),
        Check("stationarity", None, "no multipliers exist"),
        Check("the dual's values approach the optimum", is_near or None, f"to {shortfall:.0e}"),
    )
    # A semidefinite program may have a gap, and nearly feasible multipliers then bound nothing.
    may_have_gap = any(c.is_semidefinite for c in functions.duality.program.constraints)
    bound = found.primal if is_near else np.nan if may_have_gap else found.dual
    return KKTCheck(found.primal, bound, 0.0, checks, bool(checks[0].passed), has_multipliers=False)


class _Measure(NamedTuple):
    """An error may be `allowed` times `scale`, plus the round-off that is `excused`."""

    error: float
    scale: float
    allowed: float
    excused: float

    @property
    def ratio(self) -> float:
        """Of the error to what is allowed."""
        is_finite = np.isfinite(self.error + self.scale)
        return self.error / (self.allowed * self.scale or 1) if is_finite else np.inf


def _measured(
    residuals: Residuals,
    conditions: Conditions,
    errors: dict[str, float],
    low: float,
    high: float,
    tolerance: float,
) -> tuple[tuple[Check, ...], bool]:
    """The checks, and whether they hold without round-off, given the two objectives."""
    worth = max(abs(low), abs(high))
    # Near an optimum the objective is flat, so a gap of ε leaves slopes of √ε.
    limit, slope_limit = LEEWAY * max(tolerance, FINEST), LEEWAY * tolerance**0.5
    sizes = [residuals.size(group) for group in (conditions.primal, conditions.dual)]
    sizes.append(residuals.size(conditions.stationarity))
    # A condition whose terms all vanish is measured against the others.
    unit = max(filter(np.isfinite, sizes), default=0.0)
    floor = unit * FINEST / limit
    terms = residuals.terms(residuals.functions.duality.squared.lagrangian)
    size = _size_of_optimum(worth, errors[GAP], max(terms, _at_origin(residuals)), unit, tolerance)
    noise = min(ROUND_OFF * terms, COARSEST * size)
    cancelled = max(
        [0.0, *(residuals.terms(r.expr, r.indices, apart=True) for r in conditions.stationarity)]
    )

    scales = [
        (max(sizes[0], floor), limit, 0.0),
        (max(sizes[1], floor), limit, 0.0),
        (max(sizes[2], floor), slope_limit, ROUND_OFF * cancelled),
        (size, slope_limit, noise),
        (size, tolerance * (1 + GAP_ROUND_OFF) + FINEST, noise),
    ]
    measures = {
        name: _Measure(error, *scale)
        for (name, error), scale in zip(errors.items(), scales, strict=True)
    }
    weighted = _Measure(_weighted_violation(residuals, conditions), size, limit, noise)
    measures["primal feasibility"] = max(
        measures["primal feasibility"], weighted, key=attrgetter("ratio")
    )

    lagrangian = residuals.functions.duality.program.lagrangian
    if degree(lagrangian, is_unknown) == np.inf and measures["stationarity"].ratio > 1:
        # Where a domain ends, as that of √u does, a minimum of the Lagrangian need have no slope
        # of 0. It is a minimum all the same if the Lagrangian there has the dual function's value.
        value = float(residuals.functions.evaluate(lagrangian, residuals.values))
        least = _Measure(abs(value - high), size, limit, noise)
        measures["stationarity"] = min(measures["stationarity"], least, key=attrgetter("ratio"))

    checks, holds_without_roundoff = [], size == worth or not worth
    for name, (error, scale, allowed, excused) in measures.items():
        is_within = bool(error <= allowed * scale < np.inf)
        passed = bool(error <= allowed * scale + excused < np.inf)
        detail = f"{error / (scale or 1):.1e} relative"
        checks.append(Check(name, passed, detail + ", which is round-off" * (passed > is_within)))
        holds_without_roundoff &= is_within
    return tuple(checks), bool(holds_without_roundoff)


def _at_origin(residuals: Residuals) -> float:
    """A size for the terms of a curved objective, which may all vanish, as |x − 1|³ does at 1."""
    functions, values = residuals.functions, residuals.values
    if functions.is_rational:
        return 0.0
    primal = functions.duality.squared
    origin = {**values, **{u.name: 0 * values[u.name] for u in primal.unknowns}}
    size = Residuals(functions, origin).terms(primal.objective)
    return ROUND_OFF * size if np.isfinite(size) else 0.0


def _size_of_optimum(
    worth: float, gap: float, terms: float, unit: float, tolerance: float
) -> float:
    """What the gap is measured against: `worth`, the objective's size, unless the optimum is 0.

    An optimum of 0 is measured against the Lagrangian's `terms`. If those vanish too, the two
    objectives share no digit, and the scale comes from `unit`, the size of the conditions.
    """
    scale = max(terms, (min(unit, LARGEST_UNIT) / 10) ** 2 * (gap >= worth / 10))
    is_zero = worth <= (VANISHING * tolerance + ROUND_OFF) * scale
    return VANISHING * scale if is_zero else worth


def _weighted_violation(residuals: Residuals, conditions: Conditions) -> float:
    """What the primal could gain if each constraint were broken as far as its worst entry is."""
    gain = 0.0
    for residual in conditions.primal:
        multipliers = np.abs(residuals.values[residual.multiplier.name])
        gain += residuals.worst([residual]) * float(np.sum(multipliers))
    return gain
