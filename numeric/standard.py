"""A dense QP with a slack on every row, and the faces of its feasible set."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from numeric.arithmetic import Arithmetic, Product, is_finite
from numeric.arrays import Ints, Numbers
from numeric.forms import DenseQP, Polyhedron


@dataclass(frozen=True)
class Face:
    """The `free` variables, and where each of the others is held.

    `sides` is −1 at the lower bound, 1 at the upper one, and 0 for a variable that rests as near
    to 0 as its bounds allow. A face is the same in every arithmetic.
    """

    free: tuple[int, ...]
    sides: Ints


@dataclass(frozen=True)
class Box:
    """Bounds. Rationals do not compare with infinity, so an absent one is 0 and is masked."""

    lower: Numbers
    upper: Numbers
    has_lower: Numbers
    has_upper: Numbers

    @classmethod
    def between(cls, lower: Numbers, upper: Numbers) -> "Box":
        has_lower, has_upper = is_finite(lower), is_finite(upper)
        return cls(
            np.where(has_lower, lower, 0), np.where(has_upper, upper, 0), has_lower, has_upper
        )

    def __getitem__(self, chosen: Any) -> "Box":
        return Box(*(part[chosen] for part in vars(self).values()))

    @property
    def is_empty(self) -> bool:
        return bool((self.has_lower & self.has_upper & (self.lower > self.upper)).any())

    def can_fall(self, x: Numbers) -> Numbers:
        return np.asarray(~self.has_lower | (x > self.lower))

    def can_rise(self, x: Numbers) -> Numbers:
        return np.asarray(~self.has_upper | (x < self.upper))

    def can_descend(self, x: Numbers, slopes: Numbers) -> Numbers:
        """Which variables could move against their slope."""
        return np.where(slopes > 0, self.can_fall(x), (slopes < 0) & self.can_rise(x))

    def clip(self, x: Numbers) -> Numbers:
        return np.where(self.can_fall(x), np.where(self.can_rise(x), x, self.upper), self.lower)

    def reach(self, x: Numbers, direction: Numbers) -> tuple[Any, int] | None:
        """The longest step along a direction, and the first variable to end it, if one does."""
        rising = direction > 0
        bounded = np.flatnonzero(np.where(rising, self.has_upper, (direction < 0) & self.has_lower))
        if not len(bounded):
            return None
        ends = np.where(rising, self.upper, self.lower)
        steps = (ends[bounded] - x[bounded]) / direction[bounded]
        first = int(np.argmin(steps))
        return steps[first], int(bounded[first])


@dataclass(frozen=True)
class Standard:
    """minimise ½ xᵀQx + cᵀx with Ax = b, within a box. An LP has no Q.

    The last columns of A are the slacks, an identity. An equality's slack is held within [0, 0],
    so A has full rank whatever rows repeat each other.
    """

    Q: Numbers | None
    c: Numbers
    A: Numbers
    b: Numbers
    box: Box

    @classmethod
    def of(cls, qp: DenseQP) -> "Standard":
        linear = cls.linear(qp.c, qp.region)
        if not qp.Q.any():
            return linear
        Q = np.zeros((len(linear.c),) * 2, dtype=qp.Q.dtype)
        Q[: len(qp.c), : len(qp.c)] = qp.Q
        return replace(linear, Q=Q)

    @classmethod
    def linear(cls, c: Numbers, region: Polyhedron) -> "Standard":
        count = len(region.limits)
        zeros = np.zeros(count, dtype=c.dtype)
        lower = np.concatenate([region.lower, zeros])
        upper = np.concatenate([region.upper, np.where(region.equal, zeros, np.inf)])
        A = np.hstack([region.rows.reshape(count, len(c)), np.eye(count, dtype=c.dtype)])
        return cls(None, np.concatenate([c, zeros]), A, region.limits, Box.between(lower, upper))

    def within(self, arithmetic: Arithmetic) -> "Standard":
        """The same problem in another arithmetic."""
        array = arithmetic.array
        box = replace(self.box, lower=array(self.box.lower), upper=array(self.box.upper))
        Q = self.Q
        if Q is not None and Q.dtype != box.lower.dtype:
            Q = array(Q)
        return Standard(Q, array(self.c), array(self.A), array(self.b), box)

    def curve(self, arithmetic: Arithmetic) -> Product:
        """x ↦ Qx."""
        return (lambda x: 0 * x) if self.Q is None else arithmetic.product(self.Q)

    def corner(self, sides: Ints) -> Numbers:
        """The point that has every variable on its side."""
        rest = self.box.clip(0 * self.c)
        return np.where(sides < 0, self.box.lower, np.where(sides > 0, self.box.upper, rest))

    def kkt_matrix(self, free: list[int]) -> Numbers:
        """[[Q, Aᵀ], [A, 0]] on the free variables."""
        count, rows = len(free), self.A[:, free]
        matrix = np.zeros((count + len(self.b),) * 2, dtype=self.c.dtype)
        matrix[count:, :count], matrix[:count, count:] = rows, rows.T
        if self.Q is not None:
            matrix[:count, :count] = self.Q[np.ix_(free, free)]
        return matrix
