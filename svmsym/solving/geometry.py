"""The margin and each point's role, read off the constraints that the points impose."""

import math
from dataclasses import replace

import numpy as np

from numeric.arrays import Floats
from svmsym.algebra.building import square
from svmsym.algebra.rewriting import without
from svmsym.algebra.terms import Expr, Index
from svmsym.compile.codegen import UNIT, Values
from svmsym.compile.compiled_dual import CompiledDual
from svmsym.explain.boundaries import normal_of
from svmsym.language.task import task_of
from svmsym.solving.rooms import NEGLIGIBLE, rooms_of
from svmsym.solving.solution import Geometry
from svmsym.verify.conditions import Residuals, kkt_conditions
from svmsym.verify.kkt import ROUND_OFF

# For a point with room to spare, with none, and with too little.
ROLES: dict[str | None, tuple[str, ...]] = {
    "two classes": ("outside the margin", "on the margin", "inside the margin"),
    "regression": ("inside the tube", "on the tube", "outside the tube"),
    "novelty": ("inside", "on the boundary", "outlier"),
}
MISCLASSIFIED = "misclassified"
NO_ROLE = "no role"
"""Of a point that the conditions leave out of every constraint, as an unlabelled one."""

RESIDUE = 1e-30
"""In an answer to 60 digits, less room than this is none."""
LEVEL = 1e-6
"""Values of f that differ by no more than this share are one value and the solver's error."""


def constant_of(functions: CompiledDual, values: Values, decision: Floats) -> float | None:
    """The one value that f has at every point of the space, if its slope w is 0.

    In floats, w = Σ αᵢyᵢxᵢ is then round-off. A slope that is truly small, as under a tiny C, is
    told from that by the terms of the sum, which do not cancel.
    """
    duality, noise = functions.duality, _noise(functions, values)
    if decision.ndim != 1 or np.ptp(decision) > noise or not duality.primal.new_points:
        return None
    if (normal := normal_of(duality.primal, duality.notation)) is None:
        return None
    weights = [symbol for symbol in normal[0].symbols if symbol.role == "unknown"]
    sums = [
        replace(condition, expr=without(condition.expr, *weights))
        for condition in kkt_conditions(duality).stationarity
        if condition.origin in weights and condition.origin in condition.expr.symbols
    ]
    residuals = Residuals(functions, values)
    if not isinstance(values[UNIT], float):
        is_flat, noise = _slope(functions, values, normal) <= RESIDUE, RESIDUE
    elif sums:
        terms = max(residuals.terms(own.expr, own.indices, apart=True) for own in sums)
        is_flat = residuals.worst(sums) <= NEGLIGIBLE * terms
    else:
        is_flat = _slope(functions, values, normal) <= noise
    value = float(decision.mean())
    return (value if abs(value) > noise else 0.0) if is_flat else None


def _noise(functions: CompiledDual, values: Values) -> float:
    """The solver's error in f, whose unit is that of the labels."""
    label = task_of(functions.duality.primal).label
    return LEVEL * (float(np.abs(values[label.name]).max()) if label else 1.0)


def _slope(
    functions: CompiledDual, values: Values, normal: tuple[Expr, tuple[Index, ...]]
) -> float:
    slope, indices = normal
    return math.sqrt(max(float(functions.evaluate(square(slope).summed(indices), values)), 0))


def geometry_of(
    functions: CompiledDual, values: Values, decision: Floats, is_constant: bool = False
) -> Geometry | None:
    primal = functions.duality.primal
    task = task_of(primal)
    label, kind = task.label, task.kind
    if kind not in ROLES or decision.ndim != 1:
        return None
    rooms = rooms_of(functions, values)
    if not rooms or np.isnan(room := np.fmin.reduce([own.size for own in rooms])).all():
        return None
    has_role = ~np.isnan(room)
    is_exact = not isinstance(values[UNIT], float)
    error = RESIDUE if is_exact else NEGLIGIBLE * np.abs(decision).max()
    error = max(error, *(np.abs(own.size[own.is_tight]).max(initial=0) for own in rooms))
    if is_constant and not is_exact:
        error = max(error, _noise(functions, values))
    roles = np.select([room > error, room >= -error], ROLES[kind][:2], ROLES[kind][2])
    level = width = None
    targets = np.asarray(values[label.name] if label else 1, dtype=np.float64)
    if kind == "regression":
        level = _shared((np.abs(targets - decision) + room)[has_role], decision)
    elif kind == "two classes":
        margins = targets * decision
        roles = np.where(margins < 0, MISCLASSIFIED, roles)
        # A margin has two sides, so each class must be held to it.
        if not is_constant and np.isin(targets, targets[has_role]).all():
            level = _shared((margins - room)[has_role], decision)
        normal = normal_of(primal, functions.duality.notation)
        if level and normal and (slope := _slope(functions, values, normal)):
            width = 2 * level / slope
    room = np.select([~has_role, abs(room) > error], [np.inf, room], 0.0)
    return Geometry(tuple(np.where(has_role, roles, NO_ROLE).tolist()), level, width, room)


def _shared(levels: Floats, decision: Floats) -> float | None:
    """What the constraints ask of each point's y·f or |y − f|, if that is one positive number."""
    noise = max(LEVEL * np.abs(levels).max(), ROUND_OFF * np.abs(decision).max())
    return float(np.median(levels)) if np.ptp(levels) <= noise < levels.mean() else None


def standing(functions: CompiledDual, values: Values) -> tuple[str, ...]:
    """The roles that the constraints alone give: a misclassified point is inside the margin."""
    decision = functions.predict(values)
    found = None if decision is None else geometry_of(functions, values, decision.astype(float))
    roles = found.roles if found else ()
    return tuple(ROLES["two classes"][2] if role == MISCLASSIFIED else role for role in roles)
