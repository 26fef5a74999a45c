"""Checks of the evidence that a problem has no optimum. They read the primal alone.

`values` are floats or rationals. With a `tolerance` of 0 they must be rationals, and a check
that passes is a proof.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from svmsym.algebra.quadratic_forms import with_squares
from svmsym.algebra.rewriting import degree, expand, flatten
from svmsym.algebra.terms import Expr
from svmsym.compile.codegen import Values
from svmsym.compile.compiled_dual import CompiledDual
from svmsym.duality.constraint import Constraint
from svmsym.duality.program import Program, has_unknown, is_unknown
from svmsym.explain.steps import Check
from svmsym.verify.conditions import Residuals, slopes, subgradients
from svmsym.verify.kkt import ROUND_OFF

BLURS = 3
"""The number of random perturbations that estimate the round-off in a far point's objective."""
FAR = 2**30
"""How many steps out a direction is followed."""
STEADY = 10**4
"""From one doubling to the next, the fall may shrink by one part in this many."""


def contradiction_holds(
    functions: CompiledDual, values: Values, tolerance: float, program: Program | None = None
) -> tuple[Any, list[Check]]:
    """The least value of Σ multiplier·residual, which no feasible point can make positive.

    The sum is convex, so it is least where it is stationary: `values` must hold such a point.
    """
    program, residuals = program or functions.duality.program, Residuals(functions, values)
    combined = program.lagrangian - expand(program.objective)
    is_signed = all(
        np.all(r.cone.violation(values[r.multiplier.name]) <= tolerance * r.is_semidefinite)
        for r in program.signed
    )
    level = [*slopes(program, combined), *chain(*subgradients(program, combined))]
    # Where the sum curves, a slope of √ε hides a fall of only ε.
    is_curved = degree(combined, is_unknown) > 1
    flat = _holds(residuals, level, tolerance**0.5 if is_curved else tolerance)
    least = functions.evaluate(combined, values).item()
    if tolerance and is_curved and not flat[0]:
        # Where the least value is only approached, as by exp(x), a slope is all that its terms are.
        reach = 1 + max(np.abs(values[unknown.name]).max() for unknown in program.unknowns)
        share = residuals.worst(level) * reach / abs(least)
        flat = bool(share <= tolerance**0.5), f"{share:.1e} relative"
    margin = tolerance and 10 * tolerance * residuals.terms(combined)
    return least, [
        Check("the weights of the inequalities are nonnegative", is_signed),
        Check("the weighted sum has no slope in any unknown", *flat),
        Check("the weighted sum is a contradiction", bool(least > margin)),
    ]


def is_feasible(functions: CompiledDual, values: Values, tolerance: float) -> bool:
    return _holds(Residuals(functions, values), functions.duality.stated.constraints, tolerance)[0]


def descent_holds(
    functions: CompiledDual, start: Values, direction: Values, tolerance: float
) -> Iterator[Check]:
    """That start + t·direction stays feasible, and that the objective falls without end.

    The problem is convex, so what holds at both ends of a stretch holds all along it. The objective
    must lose no less each time that the distance is doubled, as −log t does and 1/t does not.
    """
    points = [along(start, direction, t) for t in (0, FAR // 2, FAR, 2 * FAR)]
    constraints, objective = (
        functions.duality.stated.constraints,
        functions.duality.squared.objective,
    )
    if tolerance:
        # Far along the null space of P, the terms of xᵀPx are huge, and those of ‖P^½x‖² are not.
        constraints = tuple(replace(c, expr=_in_squares(c.expr)) for c in constraints)
        objective = _in_squares(objective)
    ends = [_holds(Residuals(functions, points[end]), constraints, tolerance) for end in (0, -1)]
    yield Check("the starting point is feasible", *ends[0])
    yield Check(f"the line is still feasible {2 * FAR:.0e} steps out", *ends[1])
    first, second, third = (functions.evaluate(objective, point).item() for point in points[1:])
    # A solver's error in the direction makes a fall that doubles. One that stays is a logarithm's.
    is_logarithmic = abs(first - 2 * second + third) * STEADY <= second - third
    share = min(tolerance, ROUND_OFF) if is_logarithmic else tolerance
    noise = share and share * Residuals(functions, points[-1]).terms(objective)
    noise += tolerance and _blur(functions, objective, points[-1], direction)
    falls = third < second - noise and (second - third) * STEADY >= (first - second) * (STEADY - 1)
    yield Check("the objective falls steadily along it", bool(falls))


def _in_squares(expr: Expr) -> Expr:
    return with_squares(flatten(expr, has_unknown))


def _blur(functions: CompiledDual, objective: Expr, point: Values, names: Iterable[str]) -> float:
    """What round-off in the point does to the objective, as inside the brackets of ‖Ax − b‖²."""
    random, value = np.random.default_rng(0), functions.evaluate(objective, point).item()
    changes = []
    for _ in range(BLURS):
        moved = {n: point[n] * (1 + ROUND_OFF * random.normal(size=point[n].shape)) for n in names}
        changes.append(abs(functions.evaluate(objective, {**point, **moved}).item() - value))
    return float(np.nanmax([0.0, *changes]))


def along(start: Values, direction: Values, steps: int) -> dict[str, Any]:
    moved = {name: np.asarray(start[name] + steps * step) for name, step in direction.items()}
    return {**start, **moved}


def _holds(
    residuals: Residuals, constraints: Sequence[Constraint], tolerance: float
) -> tuple[bool, str]:
    if not tolerance:
        return (True, "exact") if residuals.worst(constraints) == 0 else (False, "it does not hold")
    shares = [
        float(residuals.worst([r])) / (residuals.terms(r.expr, r.indices, apart=True) or 1)
        for r in constraints
    ]
    worst = float(np.max(shares, initial=0))
    return worst <= tolerance, f"{worst:.1e} relative"
