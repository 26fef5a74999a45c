"""The primal-dual interior-point step, for equalities and bounds.

A bound with slack s has the multiplier z, and the central path is where every s·z is the same μ.
How the Newton system is factored is left to a `Model`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from scipy.linalg import lapack

from numeric.arrays import Floats, Numbers

Solve = Callable[[Floats, Floats], tuple[Floats, Floats]]

SIDES = np.array([[1.0], [-1.0]])
"""How the slacks of the lower and the upper bounds change with x."""

MOST_STEPS = 150

SLOPE_ROUND_OFF = 1e-14
"""The share of the largest slope to which any slope is known."""
STEP_ROUND_OFF = 1e-15
"""A variable beyond its bound by this share of the largest is on that bound."""
DAMPING = 1e-4
"""The share of the barrier's curvature that stays, to choose among a face's many solutions."""
PUSH = 1e-14
"""Added to a scaled diagonal, so that a singular matrix has a factorisation."""


class Model(Protocol):
    """The optimality conditions apart from the bounds, in variables x and multipliers y."""

    def residuals(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """The Lagrangian's gradient, and the equalities' excess."""

    def factor(self, x: Floats, y: Floats, D: Floats) -> Solve:
        """(u, v) ↦ the (dx, dy) that change the residuals by u − D·dx and v, to first order.

        A variable whose D is infinite does not move.
        """


@dataclass(frozen=True)
class Iterate:
    """A point, or a step. Rows 0 and 1 of s and z are for lower and upper bounds.

    An absent bound has s = 1 and z = 0, and so have both bounds of a variable that they fix.
    """

    x: Floats
    y: Floats
    s: Floats
    z: Floats

    def plus(self, step: "Iterate", length: float, multiplier_length: float) -> "Iterate":
        return Iterate(
            self.x + length * step.x,
            self.y + length * step.y,
            self.s + length * step.s,
            self.z + multiplier_length * step.z,
        )

    @property
    def gap(self) -> float:
        return float(np.vdot(self.s, self.z))


def room(positive: Floats, change: Floats) -> float:
    """The longest step, up to 1, that leaves a hundredth of each positive number."""
    falling = change < 0
    return float(np.min(-0.99 * positive[falling] / change[falling], initial=1.0))


class Barrier:
    """A model within bounds."""

    def __init__(self, model: Model, lower: Floats, upper: Floats) -> None:
        self.model, self.bounds = model, np.array([lower, upper])
        self.fixed = lower == upper
        self.present = np.isfinite(self.bounds) & ~self.fixed
        self.count = max(int(self.present.sum()), 1)

    def inside(self, distance: float | Floats) -> Floats:
        """The middle of each interval, or the point this far along a half-line."""
        lower, upper = self.bounds
        low, high = np.isfinite(self.bounds)
        with np.errstate(invalid="ignore"):
            choices = [(lower + upper) / 2, lower + distance, upper - distance]
        return np.asarray(np.select([low & high, low, high], choices, 0.0))

    def start(self, x: Floats, y: Floats, usual: float = 1.0) -> Iterate:
        """A point with every s·z alike, and multipliers the size of the gradient or `usual`."""
        s = np.where(self.present, SIDES * (x - self.bounds), 1.0)
        slope = np.abs(self.model.residuals(x, y)[0][~self.fixed]).max(initial=0) or usual
        mu = slope * (s[self.present].sum() / self.count)
        return Iterate(x, y, s, self.present * mu / s)

    def anchored(self, point: Iterate) -> Iterate:
        """The point with x read again from its smaller slack, lest round-off part the two."""
        s = np.where(self.present, point.s, np.inf)
        exact = self.present & (s <= s[::-1]) & (s <= 2 * np.abs(point.x) + np.abs(self.bounds) / 2)
        return replace(point, x=np.select(list(exact), list(self.bounds + SIDES * s), point.x))

    def weights(self, point: Iterate) -> Floats:
        """The barrier's curvature."""
        return np.where(self.fixed, np.inf, (point.z / point.s).sum(axis=0))

    def newton(self, point: Iterate) -> Callable[[Any], Iterate]:
        """The map from a target for s·z to the Newton step towards it."""
        slopes, excess = self.model.residuals(point.x, point.y)
        solve = self.model.factor(point.x, point.y, self.weights(point))

        def step(target: Any) -> Iterate:
            pull = self.present * target / point.s
            dx, dy = solve(pull[0] - pull[1] - slopes, -excess)
            ds = self.present * SIDES * dx
            return Iterate(dx, dy, ds, pull - point.z - point.z * ds / point.s)

        return step

    def follow(self, point: Iterate) -> Iterator[tuple[Iterate, Numbers]]:
        """Mehrotra's predictor and corrector, for a quadratic model.

        With each point come the bounds that look active: those whose slack the predictor
        shrinks faster than their multiplier (Tapia's indicator, which needs no scale).
        """
        for _ in range(MOST_STEPS):
            newton = self.newton(point)
            aim = newton(0.0)
            if not (np.isfinite(aim.x).all() and np.isfinite(aim.z).all()):
                return
            nearer = (point.s <= point.s[::-1]) | ~self.present[::-1]
            yield point, (aim.s < -point.s / 2) & nearer
            reached = point.plus(aim, room(point.s, aim.s), room(point.z, aim.z))
            mu = point.gap / self.count * (reached.gap / (point.gap or 1.0)) ** 3
            steps = [newton(mu - aim.s * aim.z)]
            if self._length(point, steps[0]) < 0.3:
                # Far from the path the second-order term misleads; a plain step recentres.
                steps.append(newton(max(mu, 0.3 * point.gap / self.count)))
            step = max(steps, key=lambda step: self._length(point, step))
            point = self.anchored(point.plus(step, *[self._length(point, step)] * 2))

    def polish(self, point: Iterate, active: Numbers, slack: float) -> tuple[Floats, Floats] | None:
        """The x and y that solve the active bounds' face, if they are optimal.

        A few wrong guesses are put right on the way. A multiplier may be wrong in sign by `slack`.
        """
        x, y, (lower, upper) = point.x, point.y, self.bounds
        noise = SLOPE_ROUND_OFF * np.abs(self.model.residuals(x, y)[0]).max(initial=0)
        slack = max(slack, noise)
        # On a face with many solutions, these weights choose one that stays within the bounds,
        # and keep round-off in the slopes from carrying a variable to one.
        weights = DAMPING * self.weights(point) + (10 * noise * self.present / point.s).sum(axis=0)
        for _ in range(4):
            held = active.any(axis=0) | self.fixed
            x = np.select(list(active), [lower, upper], x)
            solve = self.model.factor(x, y, np.where(held, np.inf, weights))
            for _ in range(4):
                slopes, excess = self.model.residuals(x, y)
                dx, dy = solve(-slopes, -excess)
                x, y = x + dx, y + dy
            slopes = self.model.residuals(x, y)[0]
            beyond = SIDES * (self.bounds - x) > STEP_ROUND_OFF * np.abs(x).max(initial=0)
            wrong = active & (SIDES * slopes < -slack)
            if not (beyond.any() or wrong.any()):
                solved = np.abs(slopes[~held]).max(initial=0) <= slack
                return (np.clip(x, lower, upper), y) if solved else None
            active = (active & ~wrong) | beyond
            weights = np.where(wrong.any(axis=0), weights.min(), weights)
        return None

    @staticmethod
    def _length(point: Iterate, step: Iterate) -> float:
        return min(room(point.s, step.s), room(point.z, step.z))


def symmetric_solver(matrix: Floats, positive: int) -> Callable[[Floats], Floats]:
    """A solver for [[H, Aᵀ], [A, −G]], where H has `positive` rows; it may be singular.

    The matrix is scaled to entries near 1 and its diagonal is pushed away from 0. Refinement
    against the true matrix then takes back the push wherever the system has a solution.
    """
    if not len(matrix):
        return lambda right: right
    scale = _equilibration(matrix, positive)
    scaled = matrix / scale
    scaled /= scale[:, None]
    scaled[np.diag_indices_from(scaled)] += np.where(np.arange(len(scale)) < positive, PUSH, -PUSH)
    lu, pivots, _ = lapack.dgetrf(scaled.T, overwrite_a=True)

    def solve(right: Floats) -> Floats:
        answer = np.zeros(len(right))
        for _ in range(3):
            answer += lapack.dgetrs(lu, pivots, (right - matrix @ answer) / scale)[0] / scale
        return answer

    return solve


def _equilibration(matrix: Floats, positive: int) -> Floats:
    """The roots of the diagonal. A row with none is scaled by the other block's, which it ties."""
    scale: Floats = np.sqrt(np.abs(matrix.diagonal()))
    first, last = slice(positive), slice(positive, None)
    for part, others in ((last, first), (first, last)):
        known = scale[others] > 0
        ties = np.abs(matrix[part, others][:, known] / scale[others][known]).max(axis=1, initial=0)
        scale[part] = np.where(scale[part] > 0, scale[part], np.where(ties > 0, ties, 1))
    return scale


def saddle_solver(H: Floats, A: Floats, D: Floats) -> Solve:
    """`Model.factor` for a dense Hessian H and Jacobian A."""
    moving = np.flatnonzero(np.isfinite(D))
    count = len(moving)
    matrix = np.zeros((count + len(A),) * 2)
    are_first = not count or moving[-1] == count - 1  # As where only an equality's slack is held.
    matrix[:count, :count] = H[:count, :count] if are_first else H[np.ix_(moving, moving)]
    matrix[np.diag_indices(count)] += D[moving]
    matrix[count:, :count] = A[:, moving]
    matrix[:count, count:] = A[:, moving].T
    inverse = symmetric_solver(matrix, count)

    def solve(u: Floats, v: Floats) -> tuple[Floats, Floats]:
        answer, dx = inverse(np.concatenate([u[moving], v])), np.zeros(len(D))
        dx[moving] = answer[:count]
        return dx, answer[count:]

    return solve


@dataclass(frozen=True)
class Quadratic:
    """The model of ½ xᵀQx + cᵀx with Ax = b."""

    Q: Floats
    c: Floats
    A: Floats
    b: Floats

    def residuals(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        return self.Q @ x + self.c + y @ self.A, self.A @ x - self.b

    def factor(self, x: Floats, y: Floats, D: Floats) -> Solve:
        return saddle_solver(self.Q, self.A, D)
