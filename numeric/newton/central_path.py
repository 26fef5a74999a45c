"""A whole `KernelQP` by interior-point steps, through its features or through its matrix."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Protocol

import numpy as np

from numeric import optimality
from numeric.arrays import Floats
from numeric.forms import KernelQP, KernelSolution, Tolerance
from numeric.kernel import Kernel
from numeric.monomials import monomials
from numeric.newton.barrier import Barrier, Model, Quadratic
from numeric.newton.features import LowRank

FLAT = 1e-13
"""A direction d is a ray when Qd is this small beside its terms."""

POLISHES = 8
"""How many iterates are polished before the method gives up."""

STALLED = 15
"""The method also gives up when this many steps have not halved the gap."""

NEAR, SLOPE_ERROR = 1e-7, 1e-10
"""The relative gap from which faces are tried, and how wrong in sign a face's slopes may be."""
ZERO, ZERO_WITHOUT_TARGETS = 1e-20, 1e-25
"""An optimum of 0 never reaches a relative gap. So a gap counts as 0 below the first share of the
objective's natural size or, if p is 0, below the second share of the first gap."""
DRIFT = 1e-9
"""The share of the objective that may rest on the difference between w and its sum over a."""
SMALLEST_FEATURE = 1e-2
"""In the test for a ray, no feature counts as smaller than this share of the largest."""
LEAST_FALL = 1e-9
"""The linear term must fall along a ray by this share of the largest target."""
HEADROOM = 1e10
"""How many times the gradient the multipliers start at, on a second try."""
CAP_OVER_BOUNDS = 1e3
"""A hard constraint's multiplier is capped no lower than this many times any finite bound."""


class Representation(Protocol):
    """How Q reaches the interior-point method, and how an answer is read from its iterates."""

    @property
    def model(self) -> Model: ...

    @property
    def multiplier_count(self) -> int: ...

    @property
    def curvature(self) -> float:
        """The mean of Q's diagonal."""

    @property
    def span(self) -> float:
        """How many times their natural size the multipliers can be, and still be resolved."""

    def answer(self, a: Floats, y: Floats, tolerance: Tolerance) -> KernelSolution:
        """The solution at a point with these multipliers; "unconverged" if they do not fit it."""

    def is_flat(self, direction: Floats) -> bool: ...


@dataclass(frozen=True)
class _Features:
    qp: KernelQP
    features: Floats
    explicit: bool
    model: LowRank
    span = 1e24

    @property
    def multiplier_count(self) -> int:
        return len(self.model.totals)

    @property
    def curvature(self) -> float:
        return float(np.sum(self.model.G[:, : len(self.model.axes)] ** 2) / len(self.qp.p))

    def answer(self, a: Floats, y: Floats, tolerance: Tolerance) -> KernelSolution:
        qp, model = self.qp, self.model
        rank = len(model.axes)
        drift, terms = model.residuals(a, y)[1][:rank], np.abs(a) @ np.abs(model.G[:, :rank])
        cancels = np.abs([drift / FLAT, y[:rank] / ZERO]).max() <= terms.max()
        if self.explicit and not qp.p.any() and cancels:
            # The optimum is w = 0, which no relative gap can approach.
            return optimality.solution(qp, a, "optimal", 0, "", *self._outputs(0 * y))
        found = optimality.solution(qp, a, "optimal", 0, "", *self._outputs(y))
        # The primal at this w is above the dual by a further ½‖w − Zᵀa‖²; the objective errs too.
        if not drift @ drift + abs(y[:rank] @ drift) <= DRIFT * abs(found.objective):
            return optimality.solution(qp, a, "unconverged", 0, "")
        return found if self.explicit else _read_from_kernel(qp, a, tolerance)

    def _outputs(self, y: Floats) -> tuple[Floats, Floats | None]:
        """The values, and under a polynomial kernel the weights."""
        kernel = self.qp.gram.kernel
        w, weights = self.model.weights(y, self.features.shape[1]), None
        if self.explicit and isinstance(kernel, Kernel):
            no_rows = np.empty((0, self.qp.gram.rows.shape[1]))
            weights = w * np.sqrt([c for c, _ in monomials(kernel, no_rows)])
        return self.features @ w.T, weights

    def is_flat(self, direction: Floats) -> bool:
        Z = self.model.G[:, : len(self.model.axes)]
        sizes = np.abs(Z).max(axis=0)
        return bool(
            (np.abs(direction @ Z) <= FLAT * (sizes + SMALLEST_FEATURE * sizes.max())).all()
        )


@dataclass(frozen=True)
class _Matrix:
    qp: KernelQP
    model: Quadratic
    span = 1e14

    @property
    def multiplier_count(self) -> int:
        return len(self.qp.totals)

    @property
    def curvature(self) -> float:
        return float(self.model.Q.diagonal().mean())

    def answer(self, a: Floats, y: Floats, tolerance: Tolerance) -> KernelSolution:
        return _read_from_kernel(self.qp, a, tolerance)

    def is_flat(self, direction: Floats) -> bool:
        Q = self.model.Q
        return bool(np.abs(Q @ direction).max() <= FLAT * Q.diagonal().max())


def is_definite(qp: KernelQP) -> bool:
    """Whether K is definite on distinct points, as the Gaussian is, though doubles may miss it."""
    kernel = qp.gram.kernel
    return isinstance(kernel, Kernel) and kernel.base == "distance" and kernel.is_semidefinite


def through_features(
    qp: KernelQP, tolerance: Tolerance, features: Floats, explicit: bool
) -> KernelSolution:
    """For K = features·featuresᵀ. Unless they are `explicit`, K itself judges the answer."""
    route = _Features(qp, features, explicit, LowRank.of(qp, features))
    found = _follow(qp, tolerance, route, most_steps=50)
    if found.status == "unconverged":
        # Multipliers that start far below the final margins creep, as on a nearly inseparable set.
        found = _follow(qp, tolerance, route, headroom=HEADROOM)
    return replace(found, method="low-rank interior point")


def through_matrix(qp: KernelQP, tolerance: Tolerance, Q: Floats) -> KernelSolution:
    route = _Matrix(qp, Quadratic(Q, -qp.p, optimality.memberships(qp), qp.totals))
    return replace(_follow(qp, tolerance, route), method="interior point")


def _read_from_kernel(qp: KernelQP, a: Floats, tolerance: Tolerance) -> KernelSolution:
    found = optimality.solution(qp, a, "optimal", 0, "")
    return (
        found
        if optimality.is_resolved(qp, found, tolerance)
        else replace(found, status="unconverged")
    )


def _follow(
    qp: KernelQP,
    tolerance: Tolerance,
    route: Representation,
    headroom: float = 1.0,
    most_steps: int | None = None,
) -> KernelSolution:
    """Follow the central path until a face polishes to an answer, or the point lies on a ray.

    The bounds' multipliers start `headroom` times as large as the gradient.
    """
    targets = np.abs(qp.p).max()
    unit = targets / (route.curvature or 1.0) or 1.0
    barrier = Barrier(route.model, *_working_bounds(qp, unit * route.span))
    # A start far below the answer creeps, and a ridge allows multipliers of targets/ridge.
    ridge = optimality.ridge_of(qp)
    distances = np.maximum(unit, targets / np.where(ridge > 0, ridge, np.inf))
    x = barrier.inside(distances)
    start = barrier.start(
        x, np.zeros(route.multiplier_count), route.curvature * np.abs(x).max() or 1.0
    )
    least = ZERO * targets * min(unit, np.abs(start.x).max()) or ZERO_WITHOUT_TARGETS * start.gap
    path = islice(barrier.follow(replace(start, z=headroom * start.z)), most_steps)
    last, steps = (start.x, start.y), 0
    gaps: list[float] = []
    polished_at: list[float] = []
    for point, active in path:
        steps += 1
        ray = _ray(qp, point.x)
        if ray is not None and route.is_flat(ray):
            if is_definite(qp):
                break
            return optimality.unbounded(qp, ray, steps, "")
        last = np.select(list(active), list(barrier.bounds), point.x), point.y
        slope = targets or np.abs(point.y).max(initial=0)
        worth = abs(qp.p @ point.x) or slope * np.abs(point.x).sum()
        if point.gap <= (polished_at[-1] / 30 if polished_at else max(NEAR * worth, least)):
            polished_at.append(point.gap)
            face = barrier.polish(point, active, SLOPE_ERROR * slope)
            if face and (found := _judged(qp, tolerance, route, *face)).status == "optimal":
                return replace(found, steps=steps)
        gaps.append(point.gap)
        if len(polished_at) == POLISHES or (steps > STALLED and gaps[-1] > gaps[-STALLED] / 2):
            break
    return replace(_judged(qp, tolerance, route, *last), steps=steps)


def _working_bounds(qp: KernelQP, cap: float) -> tuple[Floats, Floats]:
    """Bounds within which there is a central path.

    A hard constraint's multiplier is capped, so that an endless fall ends far out on its ray.
    A group whose total leaves it no choice is fixed.
    """
    ends = np.abs([*qp.totals, *qp.lower, *qp.upper])
    cap = max(cap, CAP_OVER_BOUNDS * ends[np.isfinite(ends)].max(initial=0))
    hard = (optimality.ridge_of(qp) == 0) & qp.p.any()
    lower = np.where(hard & np.isinf(qp.lower) & np.isfinite(qp.upper), -cap, qp.lower)
    upper = np.where(hard & np.isinf(qp.upper) & np.isfinite(qp.lower), cap, qp.upper)
    for group, total in enumerate(qp.totals):
        members = qp.groups == group
        for end in (lower[members], upper[members]):
            if abs(end.sum() - total) <= optimality.ROUND_OFF * abs(total):
                lower[members] = upper[members] = end
    return lower, upper


def _judged(
    qp: KernelQP, tolerance: Tolerance, route: Representation, x: Floats, y: Floats
) -> KernelSolution:
    a = optimality.feasible_start(qp, x)
    assert a is not None
    found = route.answer(a, y, tolerance)
    met = optimality.is_met(qp, a, optimality.gradient(qp, a, found.values), tolerance)
    return found if met else replace(found, status="unconverged")


def _ray(qp: KernelQP, a: Floats) -> Floats | None:
    """The point's direction, if it could be followed for ever and the linear term falls on it."""
    ray = np.where(np.isinf(np.where(a > 0, qp.upper, qp.lower)), a, 0)
    ray[optimality.ridge_of(qp) > 0] = 0
    if not ray.any():
        return None
    ray /= np.abs(ray).sum()
    balanced = np.abs(optimality.memberships(qp) @ ray).max(initial=0) <= FLAT
    return ray if balanced and qp.p @ ray > LEAST_FALL * np.abs(qp.p).max() else None
