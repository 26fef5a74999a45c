"""How far a point of a `KernelQP` is from the optimum, and the answer that it makes.

With g = Qa − p, a feasible point is optimal when each group has a multiplier that is at least g_v
wherever a_v can fall and at most g_v wherever it can rise. Outside the groups the multiplier is 0.
"""

from dataclasses import replace

import numpy as np

from numeric.arrays import Floats, Ints
from numeric.blas import one_thread
from numeric.forms import KernelQP, KernelSolution, Status, Tolerance
from numeric.gram import Gram
from numeric.kernel import Kernel

ROUND_OFF = 16 * float(np.finfo(np.float64).eps)
"""The relative error that we allow a short sum of doubles."""

FLAT, FINEST = 0.9, 1e-12
"""A kernel is flat if its outputs pass the first share of their upper bound. They then differ so
little that they are resolved down to the second share of their size."""

COARSEST_NOISE = 1e-3
"""Values whose round-off may pass this share of the margin prove nothing, at any tolerance."""

NOISE_PER_TOLERANCE = 100
"""The bound on round-off may be this many times the tolerance, since it overstates the error."""

EXAMINED = 3000
"""The most variables for which an unknown kernel is tested for a negative eigenvalue."""

EXAMINED_AFTER_STEPS = 1000
"""The same after pair steps, which cost less than that test. Without a gap to meet, it is 0."""

TINY = 128
"""Up to this many variables, further digits cost almost no time."""

TINY_SHARE, USUAL_SHARE = 1e-4, 0.8
"""The share of the allowed violation that pair steps aim at, in a tiny problem and in any other.

Aiming below it keeps the drift of the updated gradient from failing the check that follows.
"""


def channels_of(qp: KernelQP) -> Ints:
    return np.zeros_like(qp.points) if qp.channels is None else qp.channels


def ridge_of(qp: KernelQP) -> Floats:
    return np.zeros(len(qp.p)) if qp.ridge is None else qp.ridge


def memberships(qp: KernelQP) -> Floats:
    """The equalities' matrix: a row for each group, with 1 at its variables."""
    return np.equal.outer(np.arange(len(qp.totals)), qp.groups).astype(np.float64)


def coefficients(qp: KernelQP, a: Floats) -> Floats:
    """The sum of a on each point and channel."""
    channels = channels_of(qp)
    width = int(channels.max(initial=0)) + 1
    sums = np.bincount(qp.points * width + channels, a, len(qp.gram) * width)
    return np.asarray(sums, dtype=np.float64).reshape(-1, width)


def values_of(qp: KernelQP, a: Floats) -> Floats:
    """`KernelSolution.values`, computed afresh."""
    return qp.gram.times(coefficients(qp, a))


def block(qp: KernelQP, chosen: Ints) -> Floats:
    """Q[chosen, chosen]."""
    points, channels = qp.points[chosen], channels_of(qp)[chosen]
    Q = qp.gram.block(points, points) + qp.shift
    if qp.channels is not None:
        Q *= channels[:, None] == channels
    Q[np.diag_indices_from(Q)] += ridge_of(qp)[chosen]
    return Q


def gradient(qp: KernelQP, a: Floats, values: Floats) -> Floats:
    """Qa − p."""
    channels = channels_of(qp)
    g: Floats = values[qp.points, channels] - qp.p
    if qp.shift:
        g += qp.shift * np.bincount(channels, a)[channels]
    return g if qp.ridge is None else g + qp.ridge * a


def objective(qp: KernelQP, a: Floats, g: Floats) -> float:
    return float(a @ (g - qp.p)) / 2 + qp.constant


def multiplier_limits(qp: KernelQP, a: Floats, g: Floats) -> tuple[Floats, Floats]:
    """The floor and ceiling that the point puts on each group's multiplier, and last on 0."""
    floor, ceiling = np.full((2, len(qp.totals) + 1), [[-np.inf], [np.inf]])
    np.maximum.at(floor, qp.groups, np.where(a > qp.lower, g, -np.inf))
    np.minimum.at(ceiling, qp.groups, np.where(a < qp.upper, g, np.inf))
    return floor, ceiling


def violation(qp: KernelQP, a: Floats, g: Floats) -> float:
    """LIBSVM's measure: the steepest slope along a feasible pair, or a lone variable."""
    floor, ceiling = multiplier_limits(qp, a, g)
    return float(max((floor - ceiling)[:-1].max(initial=0), floor[-1], -ceiling[-1]))


def multiplier_intervals(qp: KernelQP, a: Floats, g: Floats) -> Floats:
    """`KernelSolution.multipliers`. Only free variables are averaged; others give inequalities."""
    intervals = np.column_stack(multiplier_limits(qp, a, g))[:-1]
    free = (a > qp.lower) & (a < qp.upper) & (qp.groups >= 0)
    counts = np.bincount(qp.groups[free], minlength=len(intervals))
    sums = np.bincount(qp.groups[free], g[free], len(intervals))
    crossed = intervals[:, 0] > intervals[:, 1]
    intervals[crossed] = intervals[crossed].mean(axis=1, keepdims=True)
    intervals[counts > 0] = (sums[counts > 0] / counts[counts > 0])[:, None]
    return intervals


def midpoints(intervals: Floats) -> Floats:
    """The middle of each interval, the end of a half-line, or 0 on the whole line."""
    finite = np.isfinite(intervals)
    middle: Floats = np.where(finite, intervals, 0).sum(axis=1) / np.maximum(finite.sum(axis=1), 1)
    return middle


def reduced_gradient(qp: KernelQP, a: Floats, g: Floats) -> Floats:
    """The gradient less each variable's multiplier."""
    multipliers: Floats = np.append(midpoints(multiplier_intervals(qp, a, g)), 0)
    return g - multipliers[qp.groups]


def duality_gap(qp: KernelQP, a: Floats, g: Floats) -> tuple[float, float]:
    """The primal's value less the dual's, and the primal's greatest infeasibility.

    Each variable adds what it would gain by moving alone if the kernel had no curvature. Where
    that has no end, a hard constraint of the primal is violated, and it adds |a_v| times as much.
    """
    reduced, ridge = reduced_gradient(qp, a, g), ridge_of(qp)
    slope = np.maximum(np.abs(reduced) - _round_off(qp, g), 0)
    room = np.where(reduced > 0, a - qp.lower, qp.upper - a)
    move = np.minimum(room, np.divide(slope, ridge, out=np.full(len(a), np.inf), where=ridge > 0))
    endless = np.isinf(move)
    move[endless] = np.abs(a[endless])
    return float(move @ (slope - ridge * move / 2)), float(slope[endless].max(initial=0))


def gradient_scale(qp: KernelQP, g: Floats) -> float:
    """The size of the targets p, less an offset that the multipliers absorb; else that of g."""
    return _target_scale(qp, g) or float(np.abs(g).max(initial=0))


def allowed_violation(qp: KernelQP, g: Floats, asked: float) -> float:
    """`asked` is meant for targets and outputs of size 1, and shrinks with smaller ones.

    With no targets, a flat kernel's outputs are all near the greatest possible. Their spread is
    then all that a model says, however small it is beside them.
    """
    scale, spread = gradient_scale(qp, g), float(np.ptp(g + qp.p)) if len(g) else 0.0
    is_flat = (
        spread < 1e-3 * scale
        and not _target_scale(qp, g)
        and scale > FLAT * np.abs(qp.totals).sum() * qp.gram.diagonal().max()
    )
    outputs = max(spread, scale * (FINEST / max(asked, 1e3 * FINEST) if is_flat else 1e-3))
    return max(asked * min(1.0, scale, outputs), 2 * _round_off(qp, g))


def is_met(qp: KernelQP, a: Floats, g: Floats, tolerance: Tolerance) -> bool:
    """Whether a feasible point with gradient g is as good as the tolerance asks."""
    if not np.isfinite(g).all():
        return False
    asked = tolerance.violation
    if asked is not None and violation(qp, a, g) > allowed_violation(qp, g, asked):
        return False
    if tolerance.gap is None:
        return True
    gap, infeasibility = duality_gap(qp, a, g)
    closed = gap <= tolerance.gap * abs(objective(qp, a, g))
    return closed and infeasibility <= tolerance.gap * gradient_scale(qp, g)


def is_resolved(
    qp: KernelQP,
    found: KernelSolution,
    tolerance: Tolerance,
    round_off: float = ROUND_OFF,
) -> bool:
    """Whether values summed from K are accurate enough to show that the tolerance is met.

    Small residuals do not show it. When large terms cancel, their sum falls on a coarse grid of
    doubles, and a margin can round to exactly 1 though it is wrong by the spacing of that grid.
    """
    asked = [NOISE_PER_TOLERANCE * t for t in (tolerance.gap, tolerance.violation) if t is not None]
    noise = round_off * np.linalg.norm(found.a) * np.abs(qp.gram.diagonal()).max()
    g = gradient(qp, found.a, found.values)
    return bool(noise <= min([COARSEST_NOISE, *asked]) * gradient_scale(qp, g))


def feasible_start(qp: KernelQP, near: Floats | None = None) -> Floats | None:
    """A feasible point that differs from `near` (or 0) in few variables; None if there is none."""
    if (qp.lower > qp.upper).any():
        return None
    a = np.clip(np.zeros(len(qp.p)) if near is None else near, qp.lower, qp.upper)
    order = np.argsort(qp.groups, kind="stable")
    edges = np.searchsorted(qp.groups[order], np.arange(len(qp.totals) + 1))
    for group, total in enumerate(qp.totals):
        members = order[edges[group] : edges[group + 1]]
        lack = total - a[members].sum()
        slack = ROUND_OFF * (abs(total) + np.abs(a[members]).sum())
        if abs(lack) <= slack:
            continue
        # Free variables go first, so that a small correction takes none off its bound.
        bound = (a == qp.lower) | (a == qp.upper)
        members = members[np.argsort(bound[members], kind="stable")]
        ends = (qp.upper if lack > 0 else qp.lower)[members]
        filled = int(np.searchsorted(np.cumsum(np.abs(ends - a[members])), abs(lack)))
        a[members[:filled]] = ends[:filled]
        lack = total - a[members].sum()
        if filled < len(members):
            last = members[filled]
            reaches = abs(ends[filled] - a[last] - lack) <= slack
            a[last] = ends[filled] if reaches else a[last] + lack * (abs(lack) > slack)
        elif abs(lack) > slack:
            return None
    return np.clip(a, qp.lower, qp.upper)


def solution(
    qp: KernelQP,
    a: Floats,
    status: Status,
    steps: int,
    method: str,
    values: Floats | None = None,
    weights: Floats | None = None,
) -> KernelSolution:
    """The answer that a point (or a ray) makes; `values` are computed unless given."""
    values = values_of(qp, a) if values is None else values
    if status in ("infeasible", "unbounded"):
        value = np.inf if status == "infeasible" else -np.inf
        multipliers = np.zeros((len(qp.totals), 2))
    else:
        g = gradient(qp, a, values)
        value, multipliers = objective(qp, a, g), multiplier_intervals(qp, a, g)
    return KernelSolution(status, a, value, values, multipliers, steps, method, weights)


def infeasible(qp: KernelQP, method: str) -> KernelSolution:
    """The answer when the bounds cannot meet the totals."""
    return solution(qp, np.zeros(len(qp.p)), "infeasible", 0, method)


def unbounded(qp: KernelQP, ray: Floats, steps: int, method: str) -> KernelSolution:
    """The answer that a ray makes, scaled so that its entries' sizes sum to 1."""
    return solution(qp, ray / np.abs(ray).sum(), "unbounded", steps, method)


def is_convex(qp: KernelQP) -> bool:
    """Whether the kernel's closed form shows that Q is semidefinite for any data."""
    return isinstance(qp.gram.kernel, Kernel) and qp.gram.kernel.is_semidefinite


def reached(qp: KernelQP) -> Status:
    """What a point that meets the tolerance is called. Only a small Q has its spectrum read."""
    if is_convex(qp):
        return "optimal"
    if len(qp.p) > EXAMINED or is_indefinite(block(qp, np.arange(len(qp.p)))):
        return "stationary"
    return "optimal"


def success(gram: Gram) -> Status:
    """What the KKT conditions prove: an optimum only if the kernel is known to be semidefinite."""
    return "optimal" if getattr(gram.kernel, "is_semidefinite", False) else "stationary"


def reached_by_steps(qp: KernelQP, tolerance: Tolerance) -> Status:
    is_examined = tolerance.gap is not None and len(qp.p) <= EXAMINED_AFTER_STEPS
    return reached(qp) if is_examined else success(qp.gram)


def concluded(
    qp: KernelQP, a: Floats, tolerance: Tolerance, steps: int, method: str
) -> KernelSolution:
    """The answer at a point that seems to meet the tolerance, by values summed from K."""
    found = solution(qp, a, "unconverged", steps, method)
    return replace(found, status=reached(qp)) if is_resolved(qp, found, tolerance) else found


def is_indefinite(Q: Floats) -> bool:
    """Whether doubles see a negative eigenvalue."""
    roots = np.sqrt(np.abs(Q.diagonal()))
    roots[roots == 0] = roots.max(initial=0) or 1
    with one_thread(len(Q)):
        least = np.linalg.eigvalsh(Q / roots / roots[:, None]).min(initial=0)
    return bool(least < -1e-14 * len(Q))


def _target_scale(qp: KernelQP, g: Floats) -> float:
    """0 if the targets differ by round-off at most."""
    if not len(g):
        return 0.0
    size = np.ptp(qp.p) / 2 if qp.groups.min() >= 0 else np.abs(qp.p).max()
    return float(size) if size > 1e3 * _round_off(qp, g) else 0.0


def _round_off(qp: KernelQP, g: Floats) -> float:
    """Differences of the gradient below this are not known."""
    return ROUND_OFF * float(np.abs(qp.p).max(initial=0) + np.abs(g).max(initial=0))
