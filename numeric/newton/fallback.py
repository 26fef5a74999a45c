"""What to do when pair updates crawl: second-order methods, chosen by the problem's shape."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from numeric import optimality
from numeric.arithmetic import Doubles
from numeric.arrays import Floats, Ints
from numeric.blas import one_thread
from numeric.exact.active_set import minimise
from numeric.exact.precise import solve_small
from numeric.forms import DenseQP, KernelQP, KernelSolution, Polyhedron, Status, Tolerance
from numeric.kernel import Kernel, dense
from numeric.newton.central_path import is_definite, through_features, through_matrix
from numeric.newton.extended import refined
from numeric.newton.features import explicit_features, pivoted_cholesky
from numeric.newton.pooling import solve_pooled
from numeric.optimality import is_convex
from numeric.standard import Standard

SMALL = 60
"""Up to this many variables, high-precision arithmetic costs no more time than doubles."""

FEWEST_MERGED = 200
"""Up to this many variables, merging repeated rows does not repay the loading of compiled code."""

PRECISE = 1000
"""High precision is the last resort up to this many variables, and its square of data values."""

BLOCK = 2500
"""The most variables whose part of Q is held and factored."""

FEATURES = 60_000_000
"""The most entries in a matrix of features."""

CHEAP_RANK, HIGHEST_RANK = 300, 1200
"""Features up to the first are always worth their cost. No factor is sought past the second."""

DISTINCT = 0.9
"""Rows are merged if no more than this share of them are distinct."""

ROOMY = 0.9
"""The free variables all stay in a working set if they fill less than this share of it."""

ROUNDS = 60
"""The most working sets that are tried."""


def second_order_fallback(
    qp: KernelQP, tolerance: Tolerance, start: KernelSolution | None = None
) -> KernelSolution:
    """By the first of `METHODS` that reaches the answer; if none does, the best point so far."""
    a = optimality.feasible_start(qp, None if start is None else start.a)
    if a is None:
        return optimality.infeasible(qp, "bounds")
    steps = 0 if start is None else start.steps
    with np.errstate(all="ignore"), one_thread(len(a)):
        best = optimality.solution(qp, a, "unconverged", 0, "start")
        for method in METHODS:
            if not method.suits(qp) or (found := method.solve(qp, tolerance, a)) is None:
                continue
            steps += found.steps
            if found.status != "unconverged":
                return replace(found, steps=steps)
            best = found if found.objective < best.objective else best
            a = found.a if method.hands_on else a
            if method.is_last:
                break
    return replace(best, steps=steps)


def _through_features(qp: KernelQP, tolerance: Tolerance, a: Floats) -> KernelSolution | None:
    """If the kernel has few features, or its matrix a low rank."""
    size, channels = len(qp.p), int(optimality.channels_of(qp).max()) + 1
    most = min(BLOCK, FEATURES // size) // channels
    if (features := explicit_features(qp.gram, min(most, max(size // 2, CHEAP_RANK)))) is not None:
        return through_features(qp, tolerance, features, explicit=True)
    if (factor := pivoted_cholesky(qp.gram, min(most, size // 3, HIGHEST_RANK))) is not None:
        return through_features(qp, tolerance, factor.features, explicit=False)
    return None


def _pooled(qp: KernelQP, tolerance: Tolerance, a: Floats) -> KernelSolution | None:
    return solve_pooled(qp, partial(second_order_fallback, tolerance=tolerance))


def _on_distinct_rows(qp: KernelQP, tolerance: Tolerance, a: Floats) -> KernelSolution | None:
    """If many rows repeat another. They make Q singular, and hide how small the problem is."""
    rows = qp.gram.rows
    if qp.gram.kernel is None or rows.dtype != np.float64 or np.prod(rows.shape) > FEATURES:
        return None
    _, firsts, kinds = np.unique(dense(rows), axis=0, return_index=True, return_inverse=True)
    if len(firsts) > DISTINCT * len(kinds):
        return None
    from numeric.smo.repeats import Merged

    merged = Merged(qp, firsts[kinds])
    fewer = replace(merged.qp, gram=qp.gram.among(firsts), points=kinds[merged.qp.points])
    found = second_order_fallback(
        fewer, tolerance, optimality.solution(fewer, merged.merge(a), "unconverged", 0, "")
    )
    return merged.restore(replace(found, values=found.values[kinds]))


def _precisely(qp: KernelQP, tolerance: Tolerance, near: Floats | None) -> KernelSolution | None:
    """None if sums of the kernel's values pass the range of doubles."""
    with suppress(OverflowError):
        return solve_small(qp, near if len(qp.p) > SMALL else None)
    return None


def _fits_many_digits(qp: KernelQP) -> bool:
    size = len(qp.p)
    return size <= PRECISE and size * len(np.unique(qp.gram.rows.nonzero()[1])) <= PRECISE**2


def _repeated_point(qp: KernelQP, tolerance: Tolerance, a: Floats) -> KernelSolution | None:
    """A ray of two variables on copies of one point, which need no arithmetic to cancel."""
    hard = optimality.ridge_of(qp) == 0
    rising, falling = hard & np.isinf(qp.upper), hard & np.isinf(qp.lower)
    if not (rising.any() and falling.any()):
        return None
    rows, channels = qp.gram.rows, optimality.channels_of(qp)

    def place(v: int) -> tuple[bytes, int, int]:
        return (dense(rows[[qp.points[v]]]) + 0.0).tobytes(), qp.groups[v], channels[v]

    by_target = np.argsort(qp.p)
    highest = {hash(place(v)): v for v in by_target[rising[by_target]]}
    for v in np.flatnonzero(falling).tolist():
        u = highest.get(hash(place(v)))
        if u is not None and qp.p[u] > qp.p[v] and place(u) == place(v):
            ray = np.zeros(len(qp.p))
            ray[[u, v]] = 0.5, -0.5
            return optimality.solution(qp, ray, "unbounded", 0, "repeated point")
    return None


def _by_working_sets(qp: KernelQP, tolerance: Tolerance, a: Floats) -> KernelSolution:
    """Solve for the free variables and the worst violators, holding the rest, and repeat."""
    found = optimality.solution(qp, a, "unconverged", 0, "working sets")
    reached: Status = "optimal"
    if isinstance(qp.gram.kernel, Kernel) and not is_convex(qp):
        reached = "stationary"
    steps = 0
    for turn in range(ROUNDS):
        g = optimality.gradient(qp, found.a, found.values)
        chosen = _working_set(qp, found.a, g, BLOCK // 16 << turn // 2)
        Q = optimality.block(qp, chosen)
        part = _restricted(qp, found.a, g, chosen, Q)
        if is_convex(qp) or not optimality.is_indefinite(Q):
            solved = through_matrix(part, tolerance, Q)
        else:
            solved, reached = _downhill(part, Q, found.a[chosen]), "stationary"
        steps += solved.steps
        a = np.zeros(len(a)) if solved.status == "unbounded" else found.a.copy()
        a[chosen] = solved.a
        if solved.status == "unbounded":
            return optimality.unbounded(qp, a, steps, solved.method)
        before, found = found, optimality.solution(qp, a, "unconverged", steps, solved.method)
        if optimality.is_met(qp, a, optimality.gradient(qp, a, found.values), tolerance):
            is_resolved = optimality.is_resolved(qp, found, tolerance)
            return replace(found, status=reached) if is_resolved else found
        if not found.objective < before.objective:
            return replace(before, steps=steps)
    return found


def _downhill(qp: KernelQP, Q: Floats, a: Floats) -> KernelSolution:
    """A stationary point below a, by the active-set method, which needs no convexity."""
    rows, equal = optimality.memberships(qp), np.ones(len(qp.totals), dtype=bool)
    moves = Polyhedron(qp.lower - a, qp.upper - a, rows, 0 * qp.totals, equal)
    outcome = minimise(Standard.of(DenseQP(Q, Q @ a - qp.p, moves)), Doubles())
    move = outcome.x[: len(a)]
    if outcome.status != "unbounded":
        move = np.select([move == moves.lower, move == moves.upper], [qp.lower, qp.upper], a + move)
    return optimality.solution(qp, move, outcome.status, outcome.steps, "active set")


def _working_set(qp: KernelQP, a: Floats, g: Floats, newcomers: int) -> Ints:
    """The free variables, then those that most want to rise and most want to fall, by turns."""
    reduced = optimality.reduced_gradient(qp, a, g)
    free = (a > qp.lower) & (a < qp.upper)
    turn = np.full(len(a), np.inf)
    for group in np.unique(qp.groups):
        for able, slope in ((a < qp.upper, reduced), (a > qp.lower, -reduced)):
            members = np.flatnonzero(able & (qp.groups == group))
            members = members[np.argsort(slope[members], kind="stable")]
            turn[members] = np.minimum(turn[members], np.arange(len(members)))
    if free.sum() < ROOMY * BLOCK:
        turn[free] = -1
    count = min(int(free.sum()) + newcomers, BLOCK)
    return np.sort(np.argsort(turn, kind="stable")[:count])


def _restricted(qp: KernelQP, a: Floats, g: Floats, chosen: Ints, Q: Floats) -> KernelQP:
    """The problem in the chosen variables, with the others held at a."""
    points, local = np.unique(qp.points[chosen], return_inverse=True)
    part = KernelQP(
        qp.gram.among(points),
        Q @ a[chosen] - g[chosen],
        qp.lower[chosen],
        qp.upper[chosen],
        local,
        qp.groups[chosen],
        optimality.memberships(qp)[:, chosen] @ a[chosen],
        optimality.ridge_of(qp)[chosen],
        qp.shift,
        optimality.channels_of(qp)[chosen],
    )
    inner = float(a[chosen] @ (g[chosen] - part.p)) / 2
    return replace(part, constant=optimality.objective(qp, a, g) - inner)


class Fallback(NamedTuple):
    """`solve` gives None if it finds that it does not apply.

    If it stops short, one that `hands_on` leaves its point as the next one's start, and after one
    that `is_last` no other could do better.
    """

    solve: Callable[[KernelQP, Tolerance, Floats], KernelSolution | None]
    suits: Callable[[KernelQP], bool] = lambda qp: True
    hands_on: bool = False
    is_last: bool = False


METHODS = (
    Fallback(_precisely, lambda qp: len(qp.p) <= SMALL, is_last=True),
    Fallback(_repeated_point, is_definite),
    Fallback(_through_features, lambda qp: is_convex(qp) or not isinstance(qp.gram.kernel, Kernel)),
    Fallback(_on_distinct_rows, lambda qp: len(qp.p) > FEWEST_MERGED, is_last=True),
    Fallback(_by_working_sets, hands_on=True),
    Fallback(refined, is_convex),
    Fallback(_pooled),
    Fallback(_precisely, _fits_many_digits),
)
