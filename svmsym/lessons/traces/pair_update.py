"""The pair update, derived from the dual for every N and compared with the steps that ran."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from numeric.arithmetic import rationals
from svmsym.algebra.building import divide
from svmsym.algebra.rewriting import derivative, expand
from svmsym.algebra.terms import Expr, fresh, ref
from svmsym.compile.compiled_dual import CompiledDual
from svmsym.compile.instance import Instance
from svmsym.compile.values import bind_values
from svmsym.explain.steps import Check, Formula
from svmsym.kernels.kernel import Kernel
from svmsym.language import syntax
from svmsym.language.syntax import Name, Node, relate
from svmsym.lessons.traces.running import Run

COMPARED_STEPS = 20
STEP_ERROR = 1e-6
"""The relative round-off allowed in η, which is a difference of kernel values that may cancel."""


@dataclass(frozen=True)
class PairUpdate:
    formulas: tuple[Formula, ...]
    check: Check


def pair_update(
    functions: CompiledDual, instance: Instance, kernel: Kernel, run: Run
) -> PairUpdate | None:
    """For a run of pair steps on a dual with one multiplier a point and one equality Σeα = t.

    When α_j gains s, α_i must lose s·e_j/e_i, and the dual changes by slope·s − η·s²/2.
    """
    dual, notation, rows = functions.duality.dual, functions.duality.notation, functions.dense.rows
    states = zip((run.start, *run.steps), run.steps, strict=False)
    taken = [(before, step.details) for before, step in states if step.kind == "pair"]
    if not taken or len(dual.unknowns) != 1 or len(rows) != 1 or rows[0].indices:
        return None
    (alpha,) = dual.unknowns
    if len(alpha.sets) != 1:
        return None
    i, j = notation.name_for([fresh(alpha.sets[0]), fresh(alpha.sets[0])]).values()

    def slope_of(expr: Expr) -> tuple[Expr, Expr]:
        new = fresh(i.set)
        slope = derivative(expr, alpha, (new,))
        return slope.renamed({new: i}), slope.renamed({new: j})

    e_i, e_j = slope_of(expand(rows[0].expr))
    ratio = divide(e_j, e_i)

    def along(expr: Expr) -> Expr:
        by_i, by_j = slope_of(expr)
        return expand(by_j - ratio * by_i)

    slope = along(expand(dual.objective))
    eta = -along(slope)

    def written(expr: Expr) -> Node:
        return functions.duality.under(kernel, notation.write(expr, (i, j)))

    taken_names = (notation.unused(name) for name in ("s", "g", "eta"))
    s, g, curvature = map(Name, taken_names)
    first, second = (written(ref(alpha, (index,))) for index in (i, j))
    loss = syntax.multiply([written(ratio), s])
    formulas = (
        Formula(syntax.add([second, s]), "one moves to"),
        Formula(syntax.subtract(first, loss), "the other to"),
        Formula(relate(g, "==", written(slope)), "slope"),
        Formula(relate(curvature, "==", written(eta)), "curvature"),
        Formula(relate(s, "==", syntax.apply("/", g, curvature)), "best step"),
    )

    exact = run.problem.is_exact
    values = bind_values(instance, kernel, exact)
    curvatures = functions.evaluate(eta, values, (i, j))
    errors = []
    for before, details in taken[:COMPARED_STEPS]:
        pair, point = tuple(details["moving"]), rationals(before.point) if exact else before.point
        errors.append(_error(curvatures[pair], details["eta"], np.abs(curvatures).max()))
        if details["unclipped"] is not None and curvatures[pair]:
            slopes = functions.evaluate(slope, values | {alpha.name: point}, (i, j))
            best = point[pair[1]] + slopes[pair] / curvatures[pair]
            errors.append(_error(best, details["unclipped"], abs(best) + np.abs(point).max()))
    count, worst = min(len(taken), COMPARED_STEPS), max(errors)
    detail = "exactly" if exact and not worst else f"to {worst:.0e} relative"
    which = "each pair step" if count == len(taken) else f"the first {count} pair steps"
    name = f"these formulas give η and the unclipped value of {which}"
    return PairUpdate(formulas, Check(name, worst <= (0 if exact else STEP_ERROR), detail))


def _error(derived: Any, ran: Any, size: Any) -> float:
    left, right, scale = rationals([derived, ran, size])
    return float(abs(left - right) / (scale or 1))
