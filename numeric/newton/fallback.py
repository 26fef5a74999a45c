"""What to do when pair updates crawl: second-order methods, chosen by the problem's shape."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from numeric import optimality
from numeric.arithmetic import Doubles
from numeric.arrays import Floats, Ints
from numeric.blas import one_thread
from numeric.exact.active_set import minimise
from numeric.exact.precise import solve_small
from numeric.forms import DenseQP, KernelQP, KernelSolution, Polyhedron, Status, Tolerance
from numeric.gram import Gram
from numeric.kernel import Kernel, dense
from numeric.newton.central_path import is_definite, through_features, through_matrix
from numeric.newton.extended import sharpened
from numeric.newton.features import cholesky_features, explicit_features
from numeric.newton.pooling import solve_pooled
from numeric.standard import Standard

SMALL = 60
"""Up to this many variables, many digits cost no more time than doubles."""

FEWEST_MERGED = 200
"""Up to this many variables, merging repeated rows does not repay the loading of compiled code."""

PRECISE = 1000
"""Up to this many variables, and its square of data, many digits are the last resort."""

BLOCK = 2500
"""The most variables whose part of Q is held and factored."""

FEATURES = 60_000_000
"""The most entries in a matrix of features."""

ROUNDS = 60
"""The most working sets that are tried."""


def second_order_fallback(
    qp: KernelQP, tolerance: Tolerance, start: KernelSolution | None = None
) -> KernelSolution:
    """The answer by the first method that reaches it; if none does, the best point, unconverged."""
    a = optimality.feasible_start(qp, None if start is None else start.a)
    if a is None:
        return optimality.infeasible(qp, "bounds")
    steps = 0 if start is None else start.steps
    with np.errstate(all="ignore"), one_thread(len(a)):
        best = optimality.solution(qp, a, "unconverged", 0, "start")
        for found in _attempts(qp, tolerance, a):
            steps += found.steps
            if found.status != "unconverged":
                return replace(found, steps=steps)
            best = found if found.objective < best.objective else best
    return replace(best, steps=steps)


def _attempts(qp: KernelQP, tolerance: Tolerance, a: Floats) -> Iterator[KernelSolution]:
    size, kernel = len(qp.p), qp.gram.kernel
    if size <= SMALL:
        yield from _precisely(qp)
        return
    if is_definite(qp) and (ray := _contradiction(qp)) is not None:
        yield optimality.solution(qp, ray, "unbounded", 0, "repeated point")
    if _is_convex(qp) or not isinstance(kernel, Kernel):
        channels = int(optimality.channels_of(qp).max()) + 1
        most = min(BLOCK, FEATURES // size) // channels
        if (features := explicit_features(qp.gram, min(most, max(size // 2, 300)))) is not None:
            yield through_features(qp, tolerance, features, explicit=True)
        elif (features := cholesky_features(qp.gram, min(most, size // 3, 1200))) is not None:
            yield through_features(qp, tolerance, features, explicit=False)
    if size > FEWEST_MERGED and (merged := _on_distinct_rows(qp, tolerance, a)) is not None:
        yield merged
        return
    yield (rough := _by_working_sets(qp, tolerance, a))
    if _is_convex(qp) and (sharper := sharpened(qp, tolerance, rough.a)) is not None:
        yield sharper
    if (
        pooled := solve_pooled(qp, partial(second_order_fallback, tolerance=tolerance))
    ) is not None:
        yield pooled
    if size <= PRECISE and size * len(np.unique(qp.gram.rows.nonzero()[1])) <= PRECISE**2:
        yield from _precisely(qp, rough.a)


def _on_distinct_rows(qp: KernelQP, tolerance: Tolerance, a: Floats) -> KernelSolution | None:
    """If many rows repeat another. They make Q singular, and hide how small the problem is."""
    rows = qp.gram.rows
    if qp.gram.kernel is None or rows.dtype != np.float64 or np.prod(rows.shape) > FEATURES:
        return None
    _, firsts, kinds = np.unique(dense(rows), axis=0, return_index=True, return_inverse=True)
    if len(firsts) > 0.9 * len(kinds):
        return None
    from numeric.smo.repeats import Merged

    merged = Merged(qp, firsts[kinds])
    fewer = replace(merged.qp, gram=qp.gram.among(firsts), points=kinds[merged.qp.points])
    found = second_order_fallback(
        fewer, tolerance, optimality.solution(fewer, merged.merge(a), "unconverged", 0, "")
    )
    return merged.restore(replace(found, values=found.values[kinds]))


def _precisely(qp: KernelQP, near: Floats | None = None) -> Iterator[KernelSolution]:
    """Nothing, if sums of the kernel's values pass the range of doubles."""
    with suppress(OverflowError):
        yield solve_small(qp, near)


def _contradiction(qp: KernelQP) -> Floats | None:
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
            return ray
    return None


def _by_working_sets(qp: KernelQP, tolerance: Tolerance, a: Floats) -> KernelSolution:
    """Solve for the free variables and the worst violators, holding the rest, and repeat."""
    found = optimality.solution(qp, a, "unconverged", 0, "working sets")
    reached: Status = "optimal"
    if isinstance(qp.gram.kernel, Kernel) and not _is_convex(qp):
        reached = "stationary"
    steps = 0
    for turn in range(ROUNDS):
        g = optimality.gradient(qp, found.a, found.values)
        chosen = _working_set(qp, found.a, g, BLOCK // 4 << turn // 2)
        Q = optimality.block(qp, chosen)
        part = _restricted(qp, found.a, g, chosen, Q)
        if _is_convex(qp) or not optimality.is_indefinite(Q):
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


def _is_convex(qp: KernelQP) -> bool:
    return isinstance(qp.gram.kernel, Kernel) and qp.gram.kernel.is_semidefinite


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
    if free.sum() < 0.9 * BLOCK:
        turn[free] = -1
    count = min(int(free.sum()) + newcomers, BLOCK)
    return np.sort(np.argsort(turn, kind="stable")[:count])


def _restricted(qp: KernelQP, a: Floats, g: Floats, chosen: Ints, Q: Floats) -> KernelQP:
    """The problem in the chosen variables, with the others held at a."""
    points, local = np.unique(qp.points[chosen], return_inverse=True)
    rows, kernel = qp.gram.rows, qp.gram.kernel
    part = KernelQP(
        Gram(qp.gram.block(points, points) if kernel is None else rows[points], kernel),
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
