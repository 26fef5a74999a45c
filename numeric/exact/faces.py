"""Everything that is optimal, given one exact optimum of a convex `DenseQP`.

All optima share Qx, and so share the gradient and the multipliers. They are therefore the feasible
points with that Qx whose variables stay on every bound that has a multiplier.
"""

from dataclasses import dataclass

import numpy as np

from numeric.arithmetic import Rationals, echelon, rationals
from numeric.arrays import Numbers
from numeric.exact.solver import optimal_face
from numeric.forms import DenseQP, DenseSolution, Polyhedron
from numeric.standard import Box, Standard


@dataclass(frozen=True)
class OptimalSet:
    """The optima lie in x + span(directions), and fill a piece of it of the full dimension.

    In one dimension, `ends` are the two ends along the direction; None is an end at infinity.
    """

    directions: Numbers
    ends: tuple[Numbers | None, Numbers | None] | None = None

    @property
    def dimension(self) -> int:
        return len(self.directions)


def optimal_set(qp: DenseQP, found: DenseSolution) -> OptimalSet:
    problem, x = _with_slacks(qp, found)
    box, size = problem.box, len(qp.c)
    unweighted = np.concatenate([found.bound_multipliers, found.row_multipliers]) == 0
    loose = np.flatnonzero(unweighted & (box.can_fall(x) | box.can_rise(x)))
    # As Q is semidefinite, Qd = 0 as soon as that holds on the rows where d may be nonzero.
    rows = problem.A[:, loose]
    rows = echelon(
        rows if problem.Q is None else np.vstack([problem.Q[np.ix_(loose, loose)], rows])
    )
    moves = _movable(rows, box[loose], x[loose])
    basis = null_space(rows[:, moves])
    directions = rationals(np.zeros((len(basis), len(x))))
    directions[:, loose[moves]] = basis
    if len(directions) != 1:
        return OptimalSet(directions[:, :size])

    def end(direction: Numbers) -> Numbers | None:
        reach = box.reach(x, direction)
        return None if reach is None else (x + reach[0] * direction)[:size]

    return OptimalSet(directions[:, :size], (end(-directions[0]), end(directions[0])))


def _with_slacks(qp: DenseQP, found: DenseSolution) -> tuple[Standard, Numbers]:
    if found.status != "optimal":
        raise ValueError(f"only an optimum has an optimal set, and this answer is {found.status}")
    problem = Standard.of(qp).within(Rationals())
    return problem, np.append(found.x, problem.b - problem.A[:, : len(qp.c)] @ found.x)


def _movable(rows: Numbers, box: Box, x: Numbers) -> Numbers:
    """The variables inside their bounds, and those that leave one along some d with rows·d = 0."""
    falls, rises = box.can_fall(x), box.can_rise(x)
    moves = falls & rises
    if len(rows) == len(x):
        return np.asarray(moves)
    lower, upper = np.where(moves, -np.inf, -1.0 * falls), np.where(moves, np.inf, 1.0 * rises)
    zeros, equal = rationals(np.zeros(len(rows))), np.ones(len(rows), dtype=bool)
    cone = Polyhedron(rationals(lower), rationals(upper), rows, zeros, equal)
    while not moves.all():
        cost = rationals((1 * falls - 1 * rises) * ~moves)
        leaving = optimal_face(Standard.linear(cost, cone), Rationals()).x[: len(x)] != 0
        if not (leaving & ~moves).any():
            break
        moves |= leaving
    return np.asarray(moves)


def null_space(rows: Numbers) -> Numbers:
    """A basis, as rows: one for each column that the echelon form leaves without a pivot."""
    reduced, width = echelon(rows), rows.shape[1]
    pivots = [int(np.argmax(row != 0)) for row in reduced]
    others = [column for column in range(width) if column not in pivots]
    basis = rationals(np.eye(width)[others])
    basis[:, pivots] = -reduced[:, others].T
    return basis
