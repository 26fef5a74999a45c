"""A kernel matrix of low rank as ZZᵀ, and the interior-point model that works with Z alone."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import qr

from numeric import optimality
from numeric.arrays import Floats
from numeric.forms import KernelQP
from numeric.gram import Gram
from numeric.kernel import Kernel, dense
from numeric.memory import require_array
from numeric.monomials import monomial_count, monomials
from numeric.newton.barrier import Solve, symmetric_solver

LOOSE, LOOSEST = 1e3, 1e18
"""A variable is free if it moves this many times more easily than usual; none moves more easily
than the second."""
FEW_POINTS, THIN, MOST_RANK = 1000, 0.15, 1500
"""Past the first, a factor is sought whose columns are that share of the points, or the last."""


class CholeskyFactor(NamedTuple):
    """K = ZZᵀ for the `features` Z, whose rows at the `pivots` make a lower triangle."""

    features: Floats
    pivots: list[int]


def explicit_features(gram: Gram, most: int) -> Floats | None:
    """The monomials of a polynomial kernel, if there are at most `most` of them.

    They keep the digits of a small column, which K loses beside a large one.
    """
    kernel = gram.kernel
    if not isinstance(kernel, Kernel) or monomial_count(gram) > most:
        return None
    rows = dense(gram.rows)
    if kernel == Kernel():
        return rows
    return np.column_stack([np.sqrt(c) * values for c, values in monomials(kernel, rows)])


def thin_factor(gram: Gram, share: float = THIN) -> CholeskyFactor | None:
    """For a large semidefinite K whose rank is below this share of its order."""
    if len(gram) <= FEW_POINTS:
        return None
    found = pivoted_cholesky(gram, min(int(share * len(gram)), MOST_RANK))
    return found if found and found.pivots else None


def pivoted_cholesky(gram: Gram, most: int) -> CholeskyFactor | None:
    """None unless `most` columns reproduce K to round-off. Each pivot is the largest left."""
    left, everyone = gram.diagonal().copy(), np.arange(len(gram))
    pivots: list[int] = []
    noise = 4 * optimality.ROUND_OFF * np.abs(left).max()
    require_array((most, len(gram)), "a factor of the kernel matrix, {},")
    columns = np.zeros((most, len(gram)))
    for rank in range(most):
        pivot = int(np.argmax(left))
        if left[pivot] <= noise:
            return CholeskyFactor(columns[:rank].T, pivots) if left.min() >= -100 * noise else None
        # A smooth kernel's pivots fall geometrically, so one that lags this far will not make it.
        if left[pivot] > noise * optimality.ROUND_OFF ** (rank / most - 1.4):
            break
        column = gram.block(everyone, np.array([pivot]))[:, 0]
        columns[rank] = (column - columns[:rank, pivot] @ columns[:rank]) / np.sqrt(left[pivot])
        left -= columns[rank] ** 2
        pivots.append(pivot)
    return None


@dataclass(frozen=True)
class LowRank:
    """The model of a `KernelQP` in which w = Zᵀa is an unknown of its own, as in the primal.

    Then w, and every margin, is accurate even where the sum Zᵀa cancels all its digits. The
    multipliers y are w, then the groups' multipliers; G has the features, then the memberships, so
    the conditions are Gy + ridge·a = p and Gᵀa − (w, 0) = totals.
    """

    G: Floats
    p: Floats
    ridge: Floats
    totals: Floats
    axes: Floats
    """The orthonormal directions, among the features of all channels, in which w is given."""

    @classmethod
    def of(cls, qp: KernelQP, features: Floats) -> "LowRank":
        channels, members = optimality.channels_of(qp), optimality.memberships(qp)
        # The shift is a constant feature, the last of each channel.
        own = np.pad(features, ((0, 0), (0, 1)), constant_values=np.sqrt(qp.shift))
        spread = np.zeros((len(qp.p), channels.max() + 1, own.shape[1]))
        spread[np.arange(len(qp.p)), channels] = own[qp.points]
        Z = spread.reshape(len(qp.p), -1)
        # A group's mean adds a known amount to w and is otherwise absorbed by its multiplier.
        means = members @ Z / np.maximum(members.sum(axis=1), 1)[:, None]
        Z -= members.T @ means
        # Along the principal axes, columns differ in scale alone, which elimination ignores.
        axes = np.linalg.svd(np.linalg.qr(Z, mode="r"))[2].T
        totals = np.append(-qp.totals @ means @ axes, qp.totals)
        return cls(np.hstack([Z @ axes, members.T]), qp.p, optimality.ridge_of(qp), totals, axes)

    def weights(self, y: Floats, width: int) -> Floats:
        """w in the `width` original features, a row for each channel."""
        return (self.axes @ y[: len(self.axes)]).reshape(-1, width + 1)[:, :-1]

    def residuals(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        excess = x @ self.G - self.totals
        excess[: len(self.axes)] -= y[: len(self.axes)]
        return self.G @ y + self.ridge * x - self.p, excess

    def factor(self, x: Floats, y: Floats, D: Floats) -> Solve:
        """Eliminate the variables, at a cost linear in their number.

        Those with a vanishing D, the free ones, would swamp the rest in GᵀD⁻¹G. They are instead
        reduced by a QR factorisation to at most one row a column, and stay in the system.
        """
        G, rank, reach = self.G, len(self.axes), np.abs(x).max() or 1.0
        stiffness = (np.abs(self.p).max() or np.abs(G @ y).max() or 1.0) / reach
        ease = 1 / np.maximum(D + self.ridge, stiffness / LOOSEST)
        loose = np.flatnonzero(ease * stiffness > LOOSE)
        roots = np.sqrt(ease[loose])
        basis, R = qr(roots[:, None] * G[loose], mode="economic", check_finite=False)
        ease[loose] = 0
        firm = np.sqrt(ease)[:, None] * G
        normal = firm.T @ firm
        normal[np.diag_indices(rank)] += 1
        inverse = symmetric_solver(np.block([[np.eye(len(R)), R], [R.T, -normal]]), len(R))

        def solve(u: Floats, v: Floats) -> tuple[Floats, Floats]:
            scaled = roots * u[loose]
            along = scaled @ basis
            answer = inverse(np.concatenate([along, v - (ease * u) @ G]))
            dy = answer[len(R) :]
            dx = ease * (u - G @ dy)
            across = scaled - basis @ along
            across -= basis @ (across @ basis)
            dx[loose] = roots * (basis @ answer[: len(R)] + across)
            return dx, dy

        return solve
