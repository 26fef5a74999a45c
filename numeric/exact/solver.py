"""Linear and quadratic programs in rationals, solved exactly or to many digits.

Doubles propose the optimal face, long floats correct it, and rationals solve it and pivot if it
is still wrong. An exact answer is then proved from the problem alone.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from numeric.arithmetic import (
    Arithmetic,
    Doubles,
    LongFloats,
    Rationals,
    echelon,
    from_flint,
    is_finite,
    magnitudes,
    rationals,
    to_flint,
)
from numeric.arrays import Numbers
from numeric.blas import one_thread
from numeric.exact.active_set import Outcome, minimise, minimise_from, optimum_on
from numeric.forms import DenseQP, DenseSolution, Status
from numeric.optimality import is_indefinite
from numeric.standard import Box, Face, Standard

PROPOSAL_DIGITS = 50
"""The precision of the long floats that stand between doubles and rationals."""

SPARE_DIGITS, MOST_DIGITS = 25, 190
"""Digits that cancellation takes beyond the spare ones are added, while doubles can size them."""

CENTRED_ROWS = 8
"""At most this many equalities have their multiplier moved to a midpoint: each takes two LPs."""


def solve_exact(qp: DenseQP) -> DenseSolution:
    """The proved optimum, a ray, or Farkas's multipliers, all in rationals.

    An equality's multiplier that is not unique is the midpoint of its interval, or the end of its
    half-line. Q is taken to be semidefinite, unless doubles can see that it is not.
    """
    return _solve(qp, Rationals(), "exact active set")


def solve_precise(qp: DenseQP, digits: int, near: Numbers | None = None) -> DenseSolution:
    """As `solve_exact`, for a Q that is right to `digits` digits; so is the answer's residual.

    A point `near` the optimum takes the place of the proposal in doubles.
    """
    digits = min(digits + max(_digits_lost(qp) - SPARE_DIGITS, 0), MOST_DIGITS)
    return _solve(qp, LongFloats(digits - 2), f"active set at {digits} digits", near)


def optimal_face(problem: Standard, arithmetic: Arithmetic, guess: Face | None = None) -> Outcome:
    """Solve in each arithmetic up to the given one, starting where the one before ended.

    The face that doubles propose is mostly right, and then long floats are not needed.
    """
    steps = 0
    proposals: list[tuple[Standard, Arithmetic]] = [(_centred(problem), Doubles())]
    if not isinstance(arithmetic, LongFloats):
        proposals.append((problem, LongFloats(PROPOSAL_DIGITS)))
    for posed, rough in proposals:
        # Numbers beyond the range of doubles leave the work to the rationals.
        with suppress(OverflowError), np.errstate(all="ignore"), one_thread(sum(posed.A.shape)):
            proposal = minimise(posed, rough, guess)
            guess, steps = proposal.face, steps + proposal.steps
            is_promising = isinstance(rough, Doubles) and proposal.status == "optimal"
            if is_promising and (outcome := optimum_on(problem, arithmetic, guess)):
                return replace(outcome, steps=steps)
    outcome = minimise(problem, arithmetic, guess)
    return replace(outcome, steps=steps + outcome.steps)


def gradient_at(problem: Standard, x: Numbers) -> Numbers:
    return np.asarray(problem.curve(Rationals())(x) + problem.c)


def multiplier_interval(A: Numbers, box: Box, x: Numbers, g: Numbers, row: int) -> tuple[Any, Any]:
    """A row's least and greatest multiplier at an optimum x with gradient g; may be infinite."""
    cone = _tangents(box, x)
    ends = [_extreme_multipliers(A, cone, g, row, sign) for sign in (-1, 1)]
    return (
        -np.inf if ends[0] is None else ends[0][row],
        np.inf if ends[1] is None else ends[1][row],
    )


def loose_rows(A: Numbers, box: Box, x: Numbers) -> list[int]:
    """The rows whose multipliers the variables strictly inside their bounds do not determine."""
    reduced = echelon(A[:, box.can_fall(x) & box.can_rise(x)].T) != 0
    determined = reduced[reduced.sum(axis=1) == 1].any(axis=0)
    return [int(row) for row in np.flatnonzero(~determined)]


def _solve(
    qp: DenseQP, arithmetic: Arithmetic, method: str, near: Numbers | None = None
) -> DenseSolution:
    problem = Standard.of(qp).within(arithmetic)
    box, size = problem.box, len(qp.c)
    if box.is_empty:
        zeros = 0 * problem.c[:size]
        return DenseSolution("infeasible", zeros, 0 * problem.b, zeros, 0, method)
    if near is None or not _shows_a_face(qp, near):
        outcome = optimal_face(problem, arithmetic)
    else:
        outcome = minimise_from(problem, arithmetic, near)
    status, x, multipliers = outcome.status, outcome.x, outcome.multipliers
    g, rounds = 0 * problem.c, isinstance(arithmetic, LongFloats)
    if status == "unbounded":
        multipliers = 0 * multipliers
    elif status != "infeasible":
        g = gradient_at(problem, x)
    if status == "optimal":
        if rounds:
            # Long floats leave a residue in the free slopes, which no multiplier could meet.
            slopes = g + multipliers @ problem.A
            g = np.where(box.can_descend(x, slopes), g - slopes, g)
        multipliers = _central_multipliers(problem, x, g, multipliers, qp.region.equal)
    slopes = g + multipliers @ problem.A
    if not (rounds or _is_proved(problem, status, x, multipliers, slopes)):
        status = "unconverged"
    if status == "optimal" and _is_indefinite(problem):
        status = "stationary"
    return DenseSolution(status, x[:size], multipliers, -slopes[:size], outcome.steps, method)


def _digits_lost(qp: DenseQP) -> int:
    """How far the terms of Qx may exceed c, or those of the flattest variable."""
    diagonal, ends = (
        magnitudes(qp.Q.diagonal()),
        magnitudes(np.append(qp.region.lower, qp.region.upper)),
    )
    if not diagonal.any():
        return 0
    powers = np.log10(diagonal[diagonal > 0])
    reach, pull = ends[np.isfinite(ends)].max(initial=0), magnitudes(qp.c).max()
    cancelled = powers.max() + np.log10(reach) - np.log10(pull) if reach and pull else 0
    return int(max(cancelled, np.ptp(powers)))


def _shows_a_face(qp: DenseQP, x: Numbers) -> bool:
    """An interior point that has not yet settled on any bounds would cost a pivot for each."""
    ends = np.array([qp.region.lower, qp.region.upper], dtype=np.float64)
    return bool(np.isfinite(x).all() and (x == ends).any(axis=0).mean() > 0.1)


def _is_proved(
    problem: Standard, status: Status, x: Numbers, multipliers: Numbers, slopes: Numbers
) -> bool:
    """Whether the KKT conditions, or the conditions on a ray or on Farkas's multipliers, hold."""
    box = problem.box
    if status == "infeasible":
        # Within the box, yᵀAx for these multipliers y is least at this corner, and above yᵀb.
        corner = problem.corner(np.sign(-slopes))
        return bool(
            not box.can_descend(corner, slopes).any() and slopes @ corner > multipliers @ problem.b
        )
    if status == "unbounded":
        curvature = x @ (gradient_at(problem, x) - problem.c)
        falls = curvature < 0 or (curvature == 0 and problem.c @ x < 0)
        return bool(falls and box.reach(x, x) is None and not (problem.A @ x).any())
    feasible = (box.clip(x) == x).all() and (problem.A @ x == problem.b).all()
    return bool(feasible and not box.can_descend(x, slopes).any())


def _central_multipliers(
    problem: Standard, x: Numbers, g: Numbers, multipliers: Numbers, equal: Numbers
) -> Numbers:
    """Optimal multipliers, with each equality's in turn at the middle of what is left to it."""
    A, cone = problem.A, _tangents(problem.box, x)
    for row in [row for row in loose_rows(A, problem.box, x) if equal[row]][:CENTRED_ROWS]:
        ends = [_extreme_multipliers(A, cone, g, row, sign) for sign in (-1, 1)]
        if finite := [end for end in ends if end is not None]:
            multipliers = (finite[0] + finite[-1]) / 2
        # A slack that is free at this cost holds the row's multiplier where it now is.
        slack = len(x) - len(multipliers) + row
        g = g.copy()
        g[slack], cone[:, slack] = -multipliers[row], (-np.inf, np.inf)
    return multipliers


def _tangents(box: Box, x: Numbers) -> Numbers:
    """The lower and upper bounds of the directions that stay within the box."""
    ends = np.array([[-np.inf], [np.inf]], dtype=object)
    return np.where([box.can_fall(x), box.can_rise(x)], ends, rationals(0))


def _extreme_multipliers(
    A: Numbers, cone: Numbers, g: Numbers, row: int, sign: int
) -> Numbers | None:
    """The optimal multipliers that make sign·multiplier[row] greatest, if any do.

    They are those of the LP for the cheapest direction that moves the row's limit by −sign. With
    one row, that direction moves one variable.
    """
    if len(A) == 1:
        (a,), is_open = sign * A, ~is_finite(cone)
        able = np.where(a > 0, is_open[0], (a < 0) & is_open[1])
        return np.array([sign * min(-g[able] / a[able])]) if able.any() else None
    limits = rationals(-sign * np.eye(len(A))[row])
    outcome = optimal_face(Standard(None, g, A, limits, Box.between(*cone)), Rationals())
    return outcome.multipliers if outcome.status == "optimal" else None


def _centred(problem: Standard) -> Standard:
    """A problem with the same solutions, from whose Q the equalities have removed an offset.

    An equality aᵀx = b gives x_k in terms of the rest. For an SVM that moves the origin to point
    k, after which doubles can tell apart points that lie far from the origin.
    """
    box, count = problem.box, len(problem.b)
    equalities = np.flatnonzero(box.has_upper[len(problem.c) - count :])
    if problem.Q is None or not 0 < len(equalities) <= 2:
        return problem
    Q, c = problem.Q, problem.c
    for row in equalities:
        a = problem.A[row].copy()
        a[-count:] *= 0
        k = int(np.argmax(np.abs(a) * (Q.diagonal() != 0)))
        if a[k] != 0:
            u = Q[k] / a[k] - a * Q[k, k] / (2 * a[k] ** 2)
            outer = to_flint(np.column_stack([a, u])) * to_flint(np.vstack([u, a]))
            Q, c = from_flint(to_flint(Q) - outer), c + problem.b[row] * u
    return replace(problem, Q=Q, c=c)


def _is_indefinite(problem: Standard) -> bool:
    if problem.Q is None:
        return False
    largest = np.abs(problem.Q.diagonal()).max()
    return largest == 0 or is_indefinite(np.asarray(problem.Q / largest, dtype=np.float64))
