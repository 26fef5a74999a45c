"""A primal-dual interior-point method for smooth convex programs.

Each inequality gets a slack. For a falling μ, Newton steps minimise the barrier function
f₀ − μ·Σ log s, with a line search on that function plus a penalty on the equalities' excess.
"""

from dataclasses import dataclass, replace

import numpy as np

from numeric.arrays import Floats
from numeric.blas import one_thread
from numeric.conic.quadratic import solve_dense, solve_sparse
from numeric.forms import DenseSolution, Polyhedron, SmoothProgram, Status
from numeric.newton.barrier import SIDES, Barrier, Iterate, Solve, room, saddle_solver
from numeric.newton.relative_interior import relative_interior

__all__ = ["solve_dense", "solve_smooth"]

METHOD = "interior point"
MOST_STEPS = 300

FAR = 1e13
"""A point this many times farther out than the start is taken to be on a ray."""


def solve_smooth(program: SmoothProgram, tolerance: float) -> DenseSolution:
    """The optimum to a relative gap of `tolerance`; or a ray, or the prices of a contradiction."""
    interior = relative_interior(program.region)
    if isinstance(interior, DenseSolution):
        return interior
    with np.errstate(all="ignore"), one_thread(len(interior.x)):
        tight = replace(program, region=interior.region)
        start = _tamed(tight, interior.x)
        found = _minimise(tight, start, tolerance)
        if found.status != "optimal" and (program.values(start)[1:] > 0).any():
            found = _contradiction(tight, start) or found
    return interior.with_signs_restored(found)


@dataclass(frozen=True)
class _Slacked:
    """The model in x, then a slack for each row, then one for each curved constraint."""

    program: SmoothProgram

    @property
    def size(self) -> int:
        return len(self.program.region.lower)

    def evaluate(self, x: Floats) -> tuple[float, Floats]:
        """The objective, and the equalities' excess."""
        region, inner = self.program.region, x[: self.size]
        values = self.program.values(inner)
        excess = np.concatenate([region.rows @ inner - region.limits, values[1:]])
        return float(values[0]), excess + x[self.size :]

    def derivatives(self, x: Floats) -> tuple[Floats, Floats]:
        """The objective's gradient, and the equalities' Jacobian."""
        jacobian, count = self.program.jacobian(x[: self.size]), len(x) - self.size
        A = np.hstack([np.vstack([self.program.region.rows, jacobian[1:]]), np.eye(count)])
        return np.append(jacobian[0], np.zeros(count)), A

    def residuals(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        gradient, A = self.derivatives(x)
        return gradient + y @ A, self.evaluate(x)[1]

    def factor(self, x: Floats, y: Floats, D: Floats) -> Solve:
        weights = np.append(1.0, np.maximum(y[len(self.program.region.limits) :], 0))
        H = np.pad(self.program.hessian(x[: self.size], weights), (0, len(y)))
        return saddle_solver(H, self.derivatives(x)[1], D)


def _tamed(program: SmoothProgram, x: Floats) -> Floats:
    """x, or if an exponential is huge there, a point on the way to the one nearest the origin."""

    def size(at: Floats) -> float:
        return float(np.nan_to_num(np.abs(program.values(at)), nan=np.inf).max())

    if size(x) < 1e8:
        return x
    region = program.region
    nearest = solve_sparse(np.eye(len(x)), 0 * x, region, 1e-14).x
    nearest = np.clip(nearest, region.lower, region.upper)
    nearer = (nearest + (x - nearest) / 10**k for k in range(1, 7))
    return next((point for point in nearer if size(point) < 1e4), x)


def _minimise(program: SmoothProgram, x: Floats, tolerance: float) -> DenseSolution:
    """Follow the central path from a point strictly inside the polyhedron's inequalities."""
    region, model, size = program.region, _Slacked(program), len(x)
    curves, height = program.values(x)[1:], len(region.limits)
    slacks = np.append(
        np.where(region.equal, 0, region.limits - region.rows @ x),
        np.where(curves < 0, -curves, 1 + curves),
    )
    equal = np.append(region.equal, np.zeros(len(curves), dtype=bool))
    lower = np.append(region.lower, np.zeros(len(slacks)))
    barrier = Barrier(model, lower, np.append(region.upper, np.where(equal, 0, np.inf)))
    start = barrier.start(np.append(x, slacks), np.zeros(len(slacks)))
    status, point, steps = _follow(barrier, model, replace(start, y=start.z[0, size:]), tolerance)
    x, bound_prices = point.x[:size], (point.z[1] - point.z[0])[:size]
    if status == "unbounded":
        x = x / np.abs(x).max()
    slopes = model.residuals(point.x, point.y)[0][:size]
    bound_prices = np.where(barrier.fixed[:size], -slopes, bound_prices)
    return DenseSolution(status, x, point.y[:height], bound_prices, steps, METHOD, point.y[height:])


def _follow(
    barrier: Barrier, model: _Slacked, start: Iterate, tolerance: float
) -> tuple[Status, Iterate, int]:
    point, mu, settled = start, start.gap / barrier.count, 0
    first = model.evaluate(start.x)[0]
    reach = FAR * (1 + np.abs(start.x).max(initial=0))
    # An optimum near 0 is measured against the sizes at the start.
    least = 1e-4 * min(1.0, max(abs(first), start.gap) or 1.0)
    # Alone, −μ log s would push a variable for ever along a half-line on which f₀ is level.
    tilt = 1e-4 * (SIDES * (barrier.present & ~barrier.present[::-1]) / start.s).sum(axis=0)
    for steps in range(MOST_STEPS):
        value, excess = model.evaluate(point.x)
        if np.abs(point.x[: model.size]).max(initial=0) > reach:
            return ("unbounded" if value < first - 1 else "unconverged"), point, steps
        gradient, A = model.derivatives(point.x)
        newton, allowed = barrier.newton(point, tilt), tolerance * max(abs(value), least)
        floor = allowed / barrier.count / 100
        while True:
            step = newton(mu)
            slope = float((gradient + mu * tilt) @ step.x - mu * np.sum(step.s / point.s))
            # Newton's decrement: twice what the step would gain. No scaling changes it.
            decrement = abs(slope - float((point.y + step.y) @ excess)) + abs(
                float(step.y @ excess)
            )
            if not (mu > floor and max(decrement, point.gap / 5) <= mu * barrier.count):
                break
            mu = max(mu / 10, floor)
        sizes = np.abs(A) @ (np.abs(point.x) + 1e-4 * np.abs(start.x))
        feasible = (np.abs(excess) <= tolerance * sizes + 1e-30).all()
        settled = settled + 1 if feasible and max(decrement, point.gap) <= allowed else 0
        # The decrement is of second order in the error; two more steps make the error as small.
        if settled == 3 or not np.isfinite(decrement):
            break
        moved = _line_search(barrier, model, point, step, mu, slope, tilt)
        if moved is None:
            break
        point = moved
    return ("optimal" if settled else "unconverged"), point, steps


def _line_search(
    barrier: Barrier,
    model: _Slacked,
    point: Iterate,
    step: Iterate,
    mu: float,
    slope: float,
    tilt: Floats,
) -> Iterate | None:
    """Halve the step until the penalised barrier function falls as Armijo's rule asks."""
    penalties = 2 * np.maximum(np.abs(point.y + step.y), np.abs(point.y))
    lower, upper = barrier.bounds
    # A slack may be smaller than the spacing of doubles at its bound; x must still stay inside.
    inner = np.nextafter(lower, upper), np.nextafter(upper, lower)

    def merit(at: Iterate) -> float:
        value, excess = model.evaluate(at.x)
        return float(value + mu * (tilt @ at.x - np.log(at.s).sum()) + penalties @ np.abs(excess))

    before = merit(point)
    gradient, A = model.derivatives(point.x)
    noise = 1e-13 * (abs(before) + (np.abs(gradient) + penalties @ np.abs(A)) @ np.abs(point.x))
    value, excess = model.evaluate(point.x)
    slope = min(slope - penalties @ np.abs(excess), 0)
    length = room(point.s, step.s)
    for _ in range(100):
        trial = point.plus(step, length, room(point.z, step.z))
        trial = replace(trial, x=np.clip(trial.x, *inner))
        # A convex function stays above its tangent; a value far below it is round-off.
        sound = model.evaluate(trial.x)[0] >= value + length * (gradient @ step.x) - 1e4 * noise
        if sound and merit(trial) <= before + 1e-4 * length * slope + noise:
            # No price strays so far from μ/s that it could not come back (Wächter and Biegler).
            central = barrier.present * mu / trial.s
            z = np.clip(trial.z, central / 1e8, central * 1e8)
            # A slack's row has the price of the slack's bound, which keeps the Hessian convex.
            y = np.where(barrier.present[0, model.size :], z[0, model.size :], trial.y)
            return replace(trial, y=y, z=z)
        length /= 2
    return None


def _contradiction(program: SmoothProgram, x: Floats) -> DenseSolution | None:
    """Minimise the t ≥ −1 with every f_k ≤ t. If it is positive, its prices are the proof."""
    region = program.region

    def values(v: Floats) -> Floats:
        return np.append(v[-1], program.values(v[:-1])[1:] - v[-1])

    def jacobian(v: Floats) -> Floats:
        curves = np.pad(program.jacobian(v[:-1])[1:], ((0, 0), (0, 1)), constant_values=-1)
        return np.vstack([np.eye(1, len(v), len(v) - 1), curves])

    def hessian(v: Floats, weights: Floats) -> Floats:
        return np.pad(program.hessian(v[:-1], np.append(0.0, weights[1:])), (0, 1))

    wider = Polyhedron(
        np.append(region.lower, -1),
        np.append(region.upper, np.inf),
        np.pad(region.rows, ((0, 0), (0, 1))),
        region.limits,
        region.equal,
    )
    start = np.append(x, 2 * program.values(x)[1:].max() + 1)
    found = _minimise(SmoothProgram(values, jacobian, hessian, wider), start, 1e-8)
    if found.status != "optimal" or found.x[-1] <= 1e-9:
        return None
    return replace(found, status="infeasible", x=found.x[:-1], bound_prices=found.bound_prices[:-1])
