"""A convex program over a polyhedron, by interior-point steps on its full Hessian."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from numeric.arrays import Floats
from numeric.blas import one_thread
from numeric.forms import DenseQP, DenseSolution, SmoothProgram
from numeric.newton.barrier import (
    SIDES,
    Barrier,
    Iterate,
    Model,
    Quadratic,
    Solve,
    room,
    saddle_solver,
)
from numeric.standard import Standard

NEAR = 1e-7
"""From this relative gap on, the active bounds can be told from the others."""
ZERO_OPTIMUM = 1e-12
"""An objective this much smaller than the first gap is taken for 0."""
RUNAWAY = 1e12
"""A gap that grows this many times over belongs to a program without an optimum."""
MOST_STEPS, MOST_FACES = 60, 5
RESOLVED = 1e-4
"""Where round-off passes this share of the slopes, a point far out on a ray would seem optimal."""
FLAT = 1e-12
"""A direction is a ray if Q and the rows take it to at most this share of their terms."""
ROW_ROUND_OFF = 1e-13
"""The share of its terms by which an equality may be missed."""
SETTLED = 1e-14
"""The relative gap at which a smooth program's unknowns have all the digits that they will get."""
OFF_ZERO = 1e-3
"""Where a variable without bounds starts, since a power such as |x|^(4/3) has no Hessian at 0."""
MOST_HALVINGS = 30


def _within(model: Model, problem: Standard) -> Barrier:
    box = problem.box
    lower = np.where(box.has_lower, box.lower, -np.inf)
    return Barrier(model, lower, np.where(box.has_upper, box.upper, np.inf))


def solve_dense(qp: DenseQP, tolerance: float) -> DenseSolution | None:
    """The optimum, exactly on its bounds, or the ray along which the steps run off; or None."""
    if (qp.region.lower > qp.region.upper).any():
        return None
    problem, size, faces = Standard.of(qp), len(qp.c), 0
    Q = np.zeros((len(problem.c),) * 2) if problem.Q is None else problem.Q
    barrier = _within(Quadratic(Q, problem.c, problem.A, problem.b), problem)
    with np.errstate(all="ignore"), one_thread(size):
        start = barrier.start(barrier.inside(1.0), np.zeros(len(qp.region.limits)))
        for steps, (point, active) in enumerate(barrier.follow(start)):
            x = point.x[:size]
            worth = max(float(abs(x @ qp.Q @ x) + abs(qp.c @ x)), ZERO_OPTIMUM * start.gap)
            if point.gap <= NEAR * worth:
                if (found := _on_face(qp, barrier, point, active, tolerance)) is not None:
                    return replace(found, steps=steps)
                faces += 1
            if (ray := _ray(qp, x)) is not None:
                return DenseSolution("unbounded", ray, 0 * point.y, 0 * x, steps, "interior point")
            if faces == MOST_FACES or point.gap > RUNAWAY * start.gap or steps > MOST_STEPS:
                break
    return None


def _ray(qp: DenseQP, x: Floats) -> Floats | None:
    """The direction of x, if doubles see no curvature and no constraint that would end its fall."""
    region = qp.region
    ray = np.where(np.isinf(np.where(x > 0, region.upper, region.lower)), x, 0)
    if qp.c @ ray >= 0:
        return None
    rows = np.vstack([qp.Q, region.rows])
    is_flat = (np.abs(rows @ ray) <= FLAT * (np.abs(rows) @ np.abs(ray))).all()
    return np.asarray(ray / np.abs(ray).max()) if is_flat else None


def _on_face(
    qp: DenseQP, barrier: Barrier, point: Iterate, active: Any, tolerance: float
) -> DenseSolution | None:
    """The polished point, if it meets the KKT conditions."""
    size, region = len(qp.c), qp.region
    slope = max(np.abs(qp.c).max(initial=0), np.abs(qp.Q @ point.x[:size]).max(initial=0))
    noise = np.finfo(float).eps * np.max(np.abs(qp.Q) @ np.abs(point.x[:size]), initial=0)
    polished = barrier.polish(point, active, max(tolerance * slope, noise))
    if polished is None or noise > RESOLVED * slope:
        return None
    x, y = polished
    slopes, excess = barrier.model.residuals(x, y)
    sizes = np.abs(region.rows).sum(axis=1) * np.abs(x).max(initial=0) + np.abs(region.limits)
    if not (np.abs(excess) <= ROW_ROUND_OFF * sizes).all():
        return None
    on_bound = x == barrier.bounds
    multipliers = np.clip(
        -slopes, np.where(on_bound[0], -np.inf, 0), np.where(on_bound[1], np.inf, 0)
    )
    return DenseSolution(
        "optimal", x[:size], -multipliers[size:], multipliers[:size], 0, "interior point"
    )


@dataclass(frozen=True)
class _Smooth:
    """The model of a smooth program, with a slack for each row after its variables."""

    program: SmoothProgram
    problem: Standard
    size: int

    def residuals(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        gradient = np.pad(self.program.gradient(x[: self.size]), (0, len(y)))
        return gradient + y @ self.problem.A, self.problem.A @ x - self.problem.b

    def factor(self, x: Floats, y: Floats, D: Floats) -> Solve:
        hessian = np.pad(self.program.hessian(x[: self.size]), (0, len(y)))
        return saddle_solver(hessian, self.problem.A, D)


def solve_smooth(program: SmoothProgram) -> DenseSolution | None:
    """The optimum, just inside its bounds. None if the steps do not reach one."""
    size = len(program.region.lower)
    problem = Standard.linear(np.zeros(size), program.region)
    barrier = _within(_Smooth(program, problem, size), problem)
    x = np.where(np.isinf(barrier.bounds).all(axis=0), OFF_ZERO, barrier.inside(1.0))
    with np.errstate(all="ignore"), one_thread(size):
        point, is_settled = barrier.start(x, np.zeros(len(problem.b))), False
        for steps in range(MOST_STEPS):
            newton = barrier.newton(point)
            aim = newton(0.0)
            reached = point.plus(aim, room(point.s, aim.s), room(point.z, aim.z))
            mu = point.gap / barrier.count * (reached.gap / (point.gap or 1.0)) ** 2
            step, gain = newton(mu), abs(_slope(barrier, point, aim, 0.0, 0.0))
            # A step may pass the lowest point of its line, but not by far.
            lengths = room(point.s, step.s) / 2.0 ** np.arange(MOST_HALVINGS)
            x = point.x[:size]
            worth = abs(program.value(x)) + abs(program.gradient(x) @ x)
            steepest = abs(_slope(barrier, point, step, mu, 0.0)) / 2 + SETTLED * worth
            fitting = (t for t in lengths if _slope(barrier, point, step, mu, t) <= steepest)
            if (length := next(fitting, None)) is None:
                return None
            point = barrier.anchored(point.plus(step, length, room(point.z, step.z)))
            if is_settled:
                x, signed = point.x[:size], (point.z[1] - point.z[0])[:size]
                return DenseSolution("optimal", x, point.y, signed, steps + 1, "interior point")
            # The gain is of second order in the error, so one more step follows.
            is_settled = bool(max(gain, point.gap) <= SETTLED * worth)
    return None


def _slope(barrier: Barrier, point: Iterate, step: Iterate, mu: float, length: float) -> float:
    """Of the Lagrangian with its barrier, so far along a step."""
    slopes = barrier.model.residuals(point.x + length * step.x, point.y + step.y)[0]
    pull = SIDES * barrier.present * mu / (point.s + length * step.s)
    return float((slopes - pull.sum(axis=0)) @ step.x)
