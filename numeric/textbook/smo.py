"""The textbook's pair steps on a `KernelQP`, with its whole kernel matrix at hand."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from numeric import optimality
from numeric.arrays import Floats
from numeric.forms import KernelQP, KernelSolution, Progress, Tolerance
from numeric.kernel import Kernel
from numeric.monomials import monomial_count
from numeric.readiness import in_numpy
from numeric.standard import Box
from numeric.textbook.pairs import STEPS_A_VARIABLE, HessianRows, Pairs
from numeric.textbook.steps import confirm_ray

METHOD = "SMO"

PATIENCE, LOW_RANK_PATIENCE, LOW_RANK = 50_000, 4_000, 150
"""The steps that cost as much as a second-order solve: in general, and with this few features."""

STAY = 8
"""Among several equalities, the worst is looked for once in this many steps."""

KEPT_ROWS = 256
"""The rows of Q that are remembered, since the free variables come up again and again."""

TO_GAP, TO_VIOLATION = 0.1, 1e-3
"""The share of the violation that a round of steps leaves, for each kind of tolerance."""


def solve_uncompiled(
    qp: KernelQP,
    tolerance: Tolerance,
    start: Floats | None = None,
    max_steps: int | None = None,
    progress: Progress | None = None,
    K: Floats | None = None,
) -> KernelSolution:
    """What `solve_smo` gives, in NumPy alone. `K` is the kernel matrix, if it is known."""
    is_low = isinstance(qp.gram.kernel, Kernel) and monomial_count(qp.gram) <= LOW_RANK
    most = LOW_RANK_PATIENCE if is_low else PATIENCE
    with in_numpy(len(qp.gram)):
        most = most if max_steps is None else min(most, max_steps)
        found = solve_pairs(qp, tolerance, start, most, progress, K)
        if found.status != "unconverged" or found.steps == max_steps:
            return found
        from numeric.newton.fallback import second_order_fallback

        return second_order_fallback(qp, tolerance, found)


def solve_pairs(
    qp: KernelQP,
    tolerance: Tolerance,
    start: Floats | None = None,
    max_steps: float = np.inf,
    progress: Progress | None = None,
    K: Floats | None = None,
) -> KernelSolution:
    """Rounds of steps, each judged by a gradient computed afresh; "unconverged" if they crawl."""
    a = optimality.feasible_start(qp, start)
    if a is None:
        return optimality.infeasible(qp, METHOD)
    K = qp.gram.whole() if K is None else K
    Q, box, ones = _hessian(qp, K), Box.between(qp.lower, qp.upper), np.ones(len(a))
    steps, most, moved = 0, min(max_steps, STEPS_A_VARIABLE * len(a)), True
    while True:
        values = K @ optimality.coefficients(qp, a)
        g = optimality.gradient(qp, a, values)
        if not moved or steps == most or (slope := _next_slope(qp, a, g, tolerance)) is None:
            break
        if progress:
            progress(steps, optimality.violation(qp, a, g))
        pairs, before = Pairs(Q, box, qp.groups, ones, a, g), steps
        while steps < most and (
            moving := (steps % STAY and pairs.steepest(slope, stay=True)) or pairs.steepest(slope)
        ):
            steps += 1
            if pairs.move(moving) is None:
                return confirm_ray(qp, tolerance, pairs.x, steps, METHOD)
        a, moved = pairs.x, steps > before
    found = optimality.solution(qp, a, "unconverged", steps, METHOD, values)
    if optimality.is_met(qp, a, g, tolerance) and optimality.is_resolved(qp, found, tolerance):
        return replace(found, status=optimality.reached_by_steps(qp, tolerance))
    return found


def _next_slope(qp: KernelQP, a: Floats, g: Floats, tolerance: Tolerance) -> float | None:
    """The violation that the next round aims at, if one is needed."""
    violation = optimality.violation(qp, a, g)
    if tolerance.gap is not None or tolerance.violation is None:
        return None if optimality.is_met(qp, a, g, tolerance) else TO_GAP * violation
    is_tiny = len(a) <= optimality.TINY
    asked = tolerance.violation * (optimality.TINY_SHARE if is_tiny else 1)
    allowed = optimality.allowed_violation(qp, g, asked)
    if not violation > allowed:
        return None
    return max(TO_VIOLATION * violation, optimality.USUAL_SHARE * allowed)


def _hessian(qp: KernelQP, K: Floats) -> HessianRows:
    """Q, whose rows are made from those of K as they are needed."""

    @lru_cache(KEPT_ROWS)
    def row(v: int) -> Floats:
        values: Floats = K[qp.points[v]].take(qp.points)
        if qp.shift:
            values += qp.shift
        if qp.channels is not None:
            values *= qp.channels == qp.channels[v]
        if qp.ridge is not None:
            values[v] += qp.ridge[v]
        return values

    return HessianRows(K.diagonal()[qp.points] + qp.shift + optimality.ridge_of(qp), row)
