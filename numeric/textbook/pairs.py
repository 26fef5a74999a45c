"""Sequential minimal optimisation in a page, and the working-set rules built on it.

Each equality Σ e_v·x_v = total has its own variables. Two of them move together, by 1/e_i and
−1/e_j, and a variable in no equality moves alone.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from numeric.arrays import Ints, Numbers
from numeric.forms import DenseQP
from numeric.standard import Box
from numeric.textbook.steps import DescentStep, box_of, origin

SNAP = 1e-14
"""A rounded step that ends within this share of its length from a bound was meant to reach it."""

STEPS_A_VARIABLE = 200
"""Where this many are too few, pair steps are crawling and another method will do better."""


def pair_steps(
    qp: DenseQP, start: Numbers | None = None, tolerance: Any = 0, among: Ints | None = None
) -> Iterator[DescentStep]:
    """From a feasible start, "pair" and "single" steps until no slope is above the tolerance.

    Only the variables `among` move, if it is given.
    """
    pairs = Pairs.of(qp, origin(qp, start))
    if among is not None:
        pairs.hold(np.setdiff1d(np.arange(len(qp.c)), among))
    while moving := pairs.steepest(tolerance):
        direction = 0 * pairs.x
        direction[moving] = pairs.rates(moving)
        move = pairs.move(moving)
        x, g = pairs.x.copy(), pairs.slopes * pairs.e
        if move is None:
            curvature = direction @ qp.Q @ direction
            yield DescentStep("ray", x, g, direction, np.inf, curvature, False)
            return
        yield DescentStep("pair" if moving[1:] else "single", x, g, direction, *move)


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
    x = origin(qp, start)
    working: list[int] = []
    while violators := Pairs.of(qp, x).violators(tolerance):
        working = rule(violators, np.flatnonzero(x).tolist(), working)
        among = np.unique(working)
        steps = tuple(islice(pair_steps(qp, x, tolerance, among), STEPS_A_VARIABLE * len(among)))
        yield Round(among, steps)
        if steps[-1].kind == "ray":
            return
        x = steps[-1].x


class HessianRows(NamedTuple):
    diagonal: Numbers
    row: Callable[[int], Numbers]


class Pairs:
    """A feasible point x that moves, in doubles or in rationals.

    Variable v is in the equality groups[v], or in none if that is −1, and then e_v = 1. The rows
    and diagonal of `Q`, the `slopes`, and rising and falling are all in terms of e·x.
    """

    def __init__(
        self, Q: HessianRows, box: Box, groups: Ints, e: Numbers, x: Numbers, slopes: Numbers
    ) -> None:
        self.e, self.x, self.slopes = e, x.copy(), slopes.copy()
        self._row, self._diagonal, self._groups = Q.row, Q.diagonal, groups
        self._snap = 1 if x.dtype == object else 1 + SNAP
        lower = np.where(box.has_lower, box.lower, None)  # type: ignore[call-overload]
        upper = np.where(box.has_upper, box.upper, None)  # type: ignore[call-overload]
        self._tops, self._bottoms = np.where(e > 0, upper, lower), np.where(e > 0, lower, upper)
        self._rises = np.where(e > 0, box.can_rise(x), box.can_fall(x))
        self._falls = np.where(e > 0, box.can_fall(x), box.can_rise(x))
        self._alone, self._order = np.flatnonzero(groups < 0), np.argsort(groups, kind="stable")
        self._order = self._order[len(self._alone) :]
        self._starts = np.flatnonzero(np.diff(groups[self._order], prepend=-1))
        self._members = np.zeros(len(x), bool)

    @staticmethod
    def of(qp: DenseQP, x: Numbers) -> "Pairs":
        members = qp.region.rows != 0
        if not qp.region.equal.all() or (members.sum(axis=0) > 1).any():
            raise ValueError("pair steps keep only bounds, and equalities that share no variable")
        groups = np.arange(1, len(members) + 1) @ members - 1
        e = np.where(groups < 0, 0 * qp.c + 1, qp.region.rows.sum(axis=0))
        Q = HessianRows(qp.Q.diagonal() / e**2, lambda v: qp.Q[v] / (e[v] * e))
        return Pairs(Q, box_of(qp), groups, e, x, (qp.Q @ x + qp.c) / e)

    def hold(self, variables: Ints | list[int]) -> None:
        self._rises[variables] = self._falls[variables] = False

    def steepest(self, tolerance: Any, stay: bool = False) -> list[int]:
        """The worst violator, with the partner that gains most (Fan, Chen and Lin, 2005).

        With `stay`, a pair is sought only in the equality of the last one.
        """
        slopes, rises, falls, alone = self.slopes, self._rises, self._falls, self._alone
        lone, best = [], tolerance
        if len(alone):
            g = slopes[alone]
            sizes = np.where(np.where(g > 0, falls[alone], rises[alone]), abs(g), 0)
            if sizes.max() > best:
                lone, best = [int(alone[sizes.argmax()])], sizes.max()
        if not len(self._starts):
            return lone
        if len(alone) or len(self._starts) > 1:
            if not stay:
                self._members = self._groups == self._worst_group()
            rises, falls = rises & self._members, falls & self._members
        up = rises.nonzero()[0]
        if not len(up):
            return lone
        i = int(up[slopes[up].argmin()])
        drops = slopes - slopes[i]
        # The pair itself must violate the tolerance, or a working set could stall.
        others = (falls & (drops > tolerance)).nonzero()[0]
        if not len(others) or (lone and drops[others].max() <= best):
            return lone
        return [i, self._partner(i, others, drops[others])]

    def _worst_group(self) -> Any:
        slopes, order, starts = self.slopes[self._order], self._order, self._starts
        if len(starts) == 1:
            return self._groups[order[0]]
        floors = np.maximum.reduceat(np.where(self._falls[order], slopes, slopes.min()), starts)
        ceilings = np.minimum.reduceat(np.where(self._rises[order], slopes, slopes.max()), starts)
        return self._groups[order[starts[(floors - ceilings).argmax()]]]

    def _partner(self, i: int, others: Ints, drops: Numbers) -> int:
        """A pair gains drop²/2η, where η is its curvature."""
        cross = self._row(i)[others]
        eta = self._diagonal[others] + self._diagonal[i] - (cross + cross)
        tiny = (abs(eta[eta.argmax()]) or 1 + 0 * self.e[i]) / 10**12
        return int(others[(drops * drops / np.maximum(eta, tiny)).argmax()])

    def violators(self, tolerance: Any) -> list[int]:
        """The steepest pair, then the steepest of the rest, and so on. Each is held once found."""
        found = []
        while moving := self.steepest(tolerance):
            found += moving
            self.hold(moving)
        return found

    def _signs(self, moving: list[int]) -> tuple[int, ...]:
        """The first of a pair rises and the second falls. A lone variable goes downhill."""
        return (1, -1) if len(moving) == 2 else (-1,) if self.slopes[moving[0]] > 0 else (1,)

    def rates(self, moving: list[int]) -> list[Any]:
        """How fast each of these entries of x changes in their step."""
        return [sign / self.e[v] for v, sign in zip(moving, self._signs(moving), strict=True)]

    def move(self, moving: list[int]) -> tuple[Any, Any, bool] | None:
        """Go to the lowest point on the step's line, or return None if there is none.

        Returns the length, the curvature, and whether a bound ended the step.
        """
        x, e, signs = self.x, self.e, self._signs(moving)
        first = self._row(moving[0])
        bend = first - self._row(moving[1]) if len(moving) == 2 else signs[0] * first
        slope = curvature = 0
        paths, reach = [], None
        for v, sign in zip(moving, signs, strict=True):
            slope, curvature = slope + sign * self.slopes.item(v), curvature + sign * bend.item(v)
            end, rate = (self._tops if sign > 0 else self._bottoms)[v], sign / e.item(v)
            room = None if end is None else (end - x.item(v)) / rate
            reach = room if reach is None or (room is not None and room < reach) else reach
            paths.append((v, rate, end, room))
        length = -slope / curvature if curvature > 0 else None
        blocked = reach is not None and (length is None or reach < length)
        if (length := reach if blocked else length) is None:
            return None
        for v, rate, end, room in paths:
            arrives = room is not None and room <= length * self._snap
            x[v] = new = end if arrives else x.item(v) + length * rate
            top, bottom = self._tops[v], self._bottoms[v]
            self._rises[v] = top is None or new != top
            self._falls[v] = bottom is None or new != bottom
        self.slopes += length * bend
        return length, curvature, blocked
