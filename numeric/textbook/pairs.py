"""Sequential minimal optimisation in a page, and the working-set rules built on it.

Each equality Σ e_v·x_v = total has its own variables. Two of them move together, by 1/e_i and
−1/e_j, and a variable in no equality moves alone.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from numeric import optimality
from numeric.arrays import Ints, Numbers
from numeric.forms import DenseQP, KernelQP, KernelSolution, Polyhedron, Tolerance
from numeric.textbook.steps import DescentStep, box_of, confirm_ray, line_step, origin

STEPS_A_VARIABLE = 200
"""Where this many are too few, pair steps are crawling and another method will do better."""


def pair_steps(
    qp: DenseQP, start: Numbers | None = None, tolerance: Any = 0, among: Ints | None = None
) -> Iterator[DescentStep]:
    """From a feasible start, "pair" and "single" steps until no slope is above the tolerance.

    Only the variables `among` move, if it is given.
    """
    pairs, x = _Pairs(qp), origin(qp, start)
    g = qp.Q @ x + qp.c
    allowed = np.ones(len(x), dtype=bool) if among is None else np.isin(np.arange(len(x)), among)
    while moving := pairs.steepest(x, g, allowed, tolerance):
        direction = 0 * x
        if len(moving) == 2:
            direction[moving] = [1, -1] / pairs.e[moving]
        else:
            direction[moving] -= np.sign(g[moving])
        bend = direction[moving] @ qp.Q[moving]
        step = line_step("pair" if moving[1:] else "single", pairs.box, x, g, direction, bend)
        yield step
        if step.kind == "ray":
            return
        x, g = step.x, step.gradient


def coordinate_steps(
    qp: DenseQP, start: Numbers | None = None, tolerance: Any = 0
) -> Iterator[DescentStep]:
    """Coordinate descent, for a problem with bounds alone: each variable in turn, at its best."""
    if len(qp.region.limits):
        raise ValueError("one variable cannot move alone and keep an equality")
    x, moved = origin(qp, start), True
    while moved:
        moved = False
        for v in range(len(x)):
            for step in islice(pair_steps(qp, x, tolerance, np.array([v])), 1):
                yield step
                x, moved = step.x, True
                if step.kind == "ray":
                    return


@dataclass(frozen=True)
class Round:
    """A working set, and the steps that solved the problem in it."""

    working: Ints
    steps: tuple[DescentStep, ...]


Rule = Callable[[list[int], list[int], list[int]], list[int]]
"""Chooses a working set from the violators (worst first), the support, and the last set."""


def chunking(size: int) -> Rule:
    """Vapnik's rule: every support vector, and the `size` worst violators. The set can grow."""
    return lambda violators, support, last: violators[: max(size, 2)] + support


def osuna(size: int) -> Rule:
    """Osuna's rule: a fixed size, with the worst violators in place of as many old members."""

    def rule(violators: list[int], support: list[int], last: list[int]) -> list[int]:
        kept = sorted(last, key=lambda v: v not in support)
        return list(dict.fromkeys(violators[:2] + kept + violators))[: max(size, 2)]

    return rule


def decomposition_rounds(
    qp: DenseQP, rule: Rule, start: Numbers | None = None, tolerance: Any = 0
) -> Iterator[Round]:
    """Solve on one working set after another, until no variable violates the tolerance."""
    pairs, x = _Pairs(qp), origin(qp, start)
    working: list[int] = []
    while violators := pairs.violators(x, qp.Q @ x + qp.c, tolerance):
        working = rule(violators, np.flatnonzero(x).tolist(), working)
        among = np.unique(working)
        steps = tuple(islice(pair_steps(qp, x, tolerance, among), STEPS_A_VARIABLE * len(among)))
        yield Round(among, steps)
        if steps[-1].kind == "ray":
            return
        x = steps[-1].x


def solve_pairs(qp: KernelQP, tolerance: Tolerance) -> KernelSolution:
    """SMO on the whole matrix; "unconverged" if it crawls."""
    a, method = optimality.feasible_start(qp), "SMO"
    if a is None:
        return optimality.infeasible(qp, method)
    Q, rows = optimality.block(qp, np.arange(len(a))), optimality.memberships(qp)
    region = Polyhedron(qp.lower, qp.upper, rows, qp.totals, np.ones(len(rows), dtype=bool))
    steps, most, g = 0, STEPS_A_VARIABLE * len(a), Q @ a - qp.p
    while not optimality.is_met(qp, a, g, tolerance):
        before, slope = steps, optimality.violation(qp, a, g) / 10
        for step in islice(pair_steps(DenseQP(Q, -qp.p, region), a, slope), most - steps):
            a, steps = step.x, steps + 1
            if step.kind == "ray":
                return confirm_ray(qp, tolerance, a, steps, method)
        if steps == before:
            return optimality.solution(qp, a, "unconverged", steps, method)
        g = Q @ a - qp.p
    return optimality.concluded(qp, a, tolerance, steps, method)


class _Pairs:
    """Chooses which variables move."""

    def __init__(self, qp: DenseQP) -> None:
        self.Q, self.box, self.members = qp.Q, box_of(qp), qp.region.rows != 0
        if not qp.region.equal.all() or (self.members.sum(axis=0) > 1).any():
            raise ValueError("pair steps keep only bounds, and equalities that share no variable")
        self.alone = ~self.members.any(axis=0)
        self.e = np.where(self.alone, 0 * qp.c + 1, qp.region.rows.sum(axis=0))

    def steepest(self, x: Numbers, g: Numbers, allowed: Numbers, tolerance: Any) -> list[int]:
        """The worst violator, with the partner that gains most (Fan, Chen and Lin, 2005)."""
        slopes, best, chosen = g / self.e, tolerance, []
        lone = np.flatnonzero(self.alone & allowed & self.box.can_descend(x, g))
        if len(lone) and abs(g[v := lone[np.argmax(np.abs(g[lone]))]]) > best:
            best, chosen = abs(g[v]), [int(v)]
        rises, falls = self.box.can_rise(x), self.box.can_fall(x)
        for members in self.members & allowed:
            up = np.flatnonzero(members & np.where(self.e > 0, rises, falls))
            down = np.flatnonzero(members & np.where(self.e > 0, falls, rises))
            if len(up) and len(down):
                i = int(up[np.argmin(slopes[up])])
                drops = slopes[down] - slopes[i]
                if drops.max() > best:
                    # The pair itself must violate the tolerance, or a working set could stall.
                    steep = drops > tolerance
                    best, chosen = drops.max(), [i, self._partner(i, down[steep], drops[steep])]
        return chosen

    def violators(self, x: Numbers, g: Numbers, tolerance: Any) -> list[int]:
        """The steepest pair, then the steepest of the rest, and so on."""
        left, found = np.ones(len(x), dtype=bool), []
        while moving := self.steepest(x, g, left, tolerance):
            found += moving
            left[moving] = False
        return found

    def _partner(self, i: int, others: Ints, drops: Numbers) -> int:
        """A pair gains drop²/2η, where η is its curvature."""
        Q, e = self.Q, self.e
        eta = Q[i, i] / e[i] ** 2 + Q.diagonal()[others] / e[others] ** 2
        eta -= 2 * Q[i, others] / (e[i] * e[others])
        tiny = (abs(eta).max() or 1 + 0 * e[i]) / 10**12
        return int(others[np.argmax(drops**2 / np.maximum(eta, tiny))])
