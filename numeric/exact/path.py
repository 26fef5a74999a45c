"""The exact solution of a QP as a function of a parameter t > 0, such as C.

On one face, x and the multipliers are affine in t, and the face is optimal on a closed interval.
The half-line is covered by solving at a t in each gap, so no tie at a breakpoint has to be broken.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from numeric.arithmetic import Product, Rationals, is_finite, rational, rationals
from numeric.arrays import Numbers
from numeric.exact.solver import optimal_face
from numeric.forms import DenseQP
from numeric.standard import Box, Face, Standard


@dataclass(frozen=True)
class Piece:
    """For start ≤ t ≤ end, an optimum is x[0] + t·x[1], and likewise its rows' multipliers.

    Where they are not unique, these are one choice, which may jump at a breakpoint.
    """

    start: Any
    end: Any
    x: Numbers
    row_multipliers: Numbers


class NoOptimumError(ValueError):
    """The problem is infeasible or unbounded for some t."""


def solution_path(
    at_zero: DenseQP, at_one: DenseQP, start: Any = 0, end: Any = np.inf
) -> list[Piece]:
    """The pieces in order, from `start` to `end`. Q and the rows must not change with t."""
    ours, theirs = at_zero.region, at_one.region
    same = [
        (at_zero.Q, at_one.Q),
        (ours.rows, theirs.rows),
        (is_finite(ours.lower), is_finite(theirs.lower)),
        (is_finite(ours.upper), is_finite(theirs.upper)),
    ]
    if not all(np.array_equal(*pair) for pair in same):
        raise ValueError("the parameter may change only the linear term, the bounds and the limits")
    family = _ParametricProgram(*(Standard.of(qp).within(Rationals()) for qp in (at_zero, at_one)))
    pieces: list[Piece] = []
    for piece in family.cover(rational(start), rational(end)):
        joined = family.joined(pieces[-1], piece) if pieces else None
        pieces[len(pieces) - (joined is not None) :] = [joined or piece]
    return [replace(piece, x=piece.x[:, : len(at_zero.c)]) for piece in pieces]


def _at(line: Numbers, t: Any) -> Numbers:
    return np.asarray(line[0] + t * line[1])


@dataclass(frozen=True)
class _ParametricProgram:
    zero: Standard
    one: Standard

    def at(self, t: Any) -> Standard:
        def between(zero: Numbers, one: Numbers) -> Numbers:
            return np.asarray(zero + t * (one - zero))

        zero, one = self.zero, self.one
        lower, upper = (
            between(zero.box.lower, one.box.lower),
            between(zero.box.upper, one.box.upper),
        )
        box = replace(zero.box, lower=lower, upper=upper)
        return replace(zero, c=between(zero.c, one.c), b=between(zero.b, one.b), box=box)

    @cached_property
    def _curve(self) -> Product:
        """x ↦ Qx, which is the same for every t."""
        return self.zero.curve(Rationals())

    def _gradient(self, problem: Standard, x: Numbers) -> Numbers:
        return np.asarray(self._curve(x) + problem.c)

    def cover(self, first: Any, last: Any) -> list[Piece]:
        pieces, guess = [], None
        gaps = [(first, last)]
        while gaps:
            start, end = gaps.pop()
            t = 2 * start + 1 if end == np.inf else (start + end) / 2
            problem = self.at(t)
            outcome = optimal_face(problem, Rationals(), guess)
            if problem.box.is_empty or outcome.status != "optimal":
                raise NoOptimumError(f"the problem has no optimum when the parameter is {t}")
            guess = outcome.face
            piece = self._piece(guess, t, start, end)
            if piece.start != piece.end:
                pieces.append(piece)
            gaps += [gap for gap in ((start, piece.start), (piece.end, end)) if gap[0] != gap[1]]
        return sorted(pieces, key=lambda piece: piece.start)

    def joined(self, left: Piece, right: Piece) -> Piece | None:
        """One piece for both, if the breakpoint only chose between equally good answers.

        The chord between two optima is feasible, and so are its multipliers. It is optimal
        throughout if they are complementary at one inner point.
        """
        start, span = left.start, 1 if right.end == np.inf else right.end - left.start

        def chord(first: Numbers, last: Numbers) -> Numbers:
            here = _at(first, start)
            slope = last[1] if right.end == np.inf else (_at(last, right.end) - here) / span
            return np.array([here - start * slope, slope])

        x, multipliers = chord(left.x, right.x), chord(left.row_multipliers, right.row_multipliers)
        problem, point = self.at(left.end), _at(x, left.end)
        slopes = self._gradient(problem, point) + _at(multipliers, left.end) @ problem.A
        return (
            None
            if problem.box.can_descend(point, slopes).any()
            else Piece(start, right.end, x, multipliers)
        )

    def _piece(self, face: Face, t: Any, start: Any, end: Any) -> Piece:
        """The face's solution, on the part of [start, end] around t where it is optimal."""
        here, there = self.at(t), self.at(t + 1)
        free, box = list(face.free), here.box
        corner = here.corner(face.sides)
        # A variable that rests on a bound moves with it.
        on_lower, on_upper = ~box.can_fall(corner), ~box.can_rise(corner)
        sides = np.select([face.sides != 0, on_lower, on_upper], [face.sides, -1, 1], 0)
        fixed = on_lower & on_upper & (there.box.lower == there.box.upper)
        held = ~np.isin(np.arange(len(corner)), free)
        answers = []
        for problem in (here, there):
            x = np.where(held & (sides != 0), problem.corner(sides), 0 * corner)
            right = np.append(-self._gradient(problem, x)[free], problem.b - problem.A @ x)
            solved = Rationals().solve(problem.kkt_matrix(free), right)
            x[free], multipliers = solved[: len(free)], solved[len(free) :]
            slopes = self._gradient(problem, x) + multipliers @ problem.A
            positives = [
                (x - problem.box.lower)[box.has_lower],
                (problem.box.upper - x)[box.has_upper],
                slopes[held & ~fixed & (sides <= 0)],
                -slopes[held & ~fixed & (sides >= 0)],
            ]
            answers.append((x, multipliers, np.concatenate(positives)))
        x, multipliers, margins = (
            np.array([a - t * (b - a), b - a]) for a, b in zip(*answers, strict=True)
        )
        if (
            _at(margins, t) < 0
        ).any():  # Two bounds cross at t, so either could have the multiplier.
            return Piece(t, t, x, multipliers)
        count = margins.shape[1]
        positive = Box.between(rationals(np.zeros(count)), rationals(np.full(count, np.inf)))
        back, forth = (positive.reach(_at(margins, t), sign * margins[1]) for sign in (-1, 1))
        if back is not None:
            start = max(start, t - back[0])
        if forth is not None:
            end = t + forth[0] if end == np.inf else min(end, t + forth[0])
        return Piece(start, end, x, multipliers)
