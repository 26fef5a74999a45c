"""Sweeps for an equality on every point, as Crammer and Singer's machine has.

Both variables of a pair then sit on one point, so a block is a set of points: the kernel matrix
is needed once for each two points, not for each two variables. Each step takes the worst point's
steepest pair, and costs one row of the block for each of the two channels.
"""

import numpy as np

from numeric import optimality
from numeric.arrays import Floats, Numbers
from numeric.forms import KernelQP
from numeric.smo.compiling import compiled
from numeric.smo.selection import PAD
from numeric.smo.simd import square
from numeric.smo.sweep import BLOCK_GAIN, Ending, Sweeper

POINTS = 512
"""The most points in a block."""

STEPS_A_POINT = 20
"""After this many steps for each of its points, a block is left and another is chosen."""

LEAST_CURVATURE = 1e-300
"""Keeps a step from dividing by 0 at a point whose kernel value is 0."""


def is_pointwise(qp: KernelQP) -> bool:
    """Whether the variables come point by point, one for each channel, with an equality each."""
    if qp.channels is None or len(qp.totals) < 2 or len(qp.p) % len(qp.totals):
        return False
    width = len(qp.p) // len(qp.totals)
    group, channel = np.divmod(np.arange(len(qp.p)), width)
    wanted = ((qp.points, qp.points[group * width]), (qp.groups, group), (qp.channels, channel))
    return all(np.array_equal(*pair) for pair in wanted)


class PointSweeper(Sweeper):
    def sweep(self, values: Floats, target: float, single: bool) -> Ending:
        """Always in double precision, since a gradient here is a small sum of large terms."""
        qp, effort = self.qp, self.effort
        a, lower, upper, ridge = (
            array.reshape(len(qp.totals), -1)
            for array in (self.x.a, self.x.lower, self.x.upper, optimality.ridge_of(qp))
        )
        sites = qp.points[:: a.shape[1]]
        everyone = np.unique(sites)
        while True:
            g = optimality.gradient(qp, self.x.a, values.T)
            floors, ceilings = optimality.multiplier_limits(qp, self.x.a, g)
            violations = (floors - ceilings)[:-1]
            worst = float(violations.max())
            if not worst > target:
                return "reached" if worst <= target else "imprecise"
            if effort.exhausted:
                return "exhausted"
            if effort.progress:
                effort.progress(effort.steps, worst)
            points = np.sort(np.argsort(-violations)[:POINTS])
            K = square(len(points) + -len(points) % PAD, np.float64)
            self.products.block(np.resize(sites[points], len(K)), K)
            parts = (a, g.reshape(a.shape), lower, upper, ridge)
            block = np.array([part[points].T for part in parts], order="C")
            goal = max(target, BLOCK_GAIN * worst)
            effort.steps += _descend(K + qp.shift, block, goal, STEPS_A_POINT * len(points))
            changes = block[0] - a[points].T
            moved = np.flatnonzero(changes.any(axis=0))
            if not len(moved):
                return "imprecise"
            a[points] = block[0].T
            self.products.expect(len(a))
            self.products.add(
                values, everyone, sites[points[moved]], changes[:, moved].copy(), False
            )
            effort.cycles += len(a) * len(moved) * self.products.cycles


@compiled
def _descend(K: Numbers, block: Floats, goal: float, most_steps: int) -> int:
    """Each part has a row for each channel and a column for each point. Returns the steps taken."""
    a, g, lower, upper, ridge = block[0], block[1], block[2], block[3], block[4]
    channels, size = a.shape
    floors, ceilings = np.empty(size), np.empty(size)
    for step in range(most_steps):
        floors[:], ceilings[:] = -np.inf, np.inf
        for k in range(channels):
            for i in range(size):
                floors[i] = max(floors[i], g[k, i] if a[k, i] > lower[k, i] else -np.inf)
                ceilings[i] = min(ceilings[i], g[k, i] if a[k, i] < upper[k, i] else np.inf)
        i = 0
        for other in range(size):
            i = other if floors[other] - ceilings[other] > floors[i] - ceilings[i] else i
        if floors[i] - ceilings[i] <= goal:
            return step
        down = up = 0
        for k in range(channels):
            down = k if g[k, i] == floors[i] and a[k, i] > lower[k, i] else down
            up = k if g[k, i] == ceilings[i] and a[k, i] < upper[k, i] else up
        curvature = max(2 * K[i, i] + ridge[down, i] + ridge[up, i], LEAST_CURVATURE)
        below, above = a[down, i] - lower[down, i], upper[up, i] - a[up, i]
        move = min((floors[i] - ceilings[i]) / curvature, below, above)
        a[down, i] = lower[down, i] if move == below else a[down, i] - move
        a[up, i] = upper[up, i] if move == above else a[up, i] + move
        for j in range(size):
            g[down, j] -= move * K[i, j]
            g[up, j] += move * K[i, j]
        g[down, i] -= move * ridge[down, i]
        g[up, i] += move * ridge[up, i]
    return most_steps
