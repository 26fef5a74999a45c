"""Proximal Newton steps on a smooth loss plus a kink at 0 in each weight, as in the lasso.

A variable of the dual that has bounds, no cost and a column to itself is such a kink in the primal.
Each step takes a working set of weights, and minimises a quadratic model of the loss by coordinate
descent (Friedman, Hastie and Tibshirani, 2010; Yuan, Ho and Lin, 2012).
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from numeric.arrays import Floats, Ints
from numeric.blas import one_thread
from numeric.forms import Tolerance
from numeric.separable.design import Part
from numeric.separable.hessian import hessian
from numeric.separable.jacobian import Jacobian
from numeric.separable.program import Point, SeparableProgram, SeparableSolution, measured
from numeric.separable.proximal import Proximal, Step
from numeric.separable.roots import line_minimum

METHOD = "proximal Newton"
MOST_STEPS, STEPS_APART, MOST_PASSES = 200, 20, 1000
NEWCOMERS = 200
"""The working set has so many weights besides those that are not 0, or as many again if more."""
ROUGHEST, PER_JOINING, FINEST = 0.6, 3, 0.04
"""A direction's relative error: at most, per share of the working set that is new, and at least."""
FAINT = 0.01
"""A row with less than this share of the usual curvature counts on the Hessian's diagonal alone."""
TALL = 4
"""Data with this many times the entries of the Hessian are not passed over again and again."""
RIDGE, TINY = 1e-12, 1e-80
"""This share of the Hessian's size, or of `TINY`, keeps a column of zeros from being a divisor."""


class _Model(NamedTuple):
    """For each weight: κ, the smooth part's slope, and the kink's term max(−low·u, −high·u)."""

    kappa: Floats
    g: Floats
    low: Floats
    high: Floats


class Kinks:
    """`variables` are those of the kinks, `columns` theirs, and `slopes` their entries of M."""

    def __init__(self, program: SeparableProgram) -> None:
        self.program, design, terms = program, program.design, program.terms
        uses = sum(np.diff(p.mixing.indptr) * (1 if p.points is None else 2) for p in design.parts)
        self._is_smooth = terms.ridge > 0
        for curve in terms.curves:
            self._is_smooth[curve.entries] = curve.is_whole
        self.variables = own = np.flatnonzero((uses == 1) & (terms.cost == 0) & ~self._is_smooth)
        self.columns, self.slopes = np.zeros(len(own), np.intp), np.zeros(len(own))
        for part in (part for part in design.parts if part.points is None and len(own)):
            entries = part.mixing[own]
            has = np.diff(entries.indptr) > 0
            self.columns[has], self.slopes[has] = entries.indices + part.columns.start, entries.data

    @property
    def suits(self) -> bool:
        design, terms = self.program.design, self.program.terms
        is_plain = all(part.points is None or part.channels == 1 for part in design.parts)
        return bool(
            len(self.variables)
            and len(self.variables) + np.count_nonzero(self._is_smooth) == len(design)
            and np.bincount(self.columns).max() == 1
            and terms.blocks is None
            and not design.kernels
            and (self._is_tall or self._is_sparse or is_plain)
        )

    def zeros(self, step: Step) -> Ints:
        """The columns whose weight is 0, since their kink's variable is not on its boundary."""
        terms, own = self.program.terms, self.variables
        is_inside = (step.a[own] > terms.lower[own]) & (step.a[own] < terms.upper[own])
        if (blocks := terms.blocks) is not None:
            is_inside &= blocks.spread(blocks.are_balls & (step.multipliers == 1), 1)[own] > 0
        return self.columns[is_inside]

    @property
    def _is_tall(self) -> bool:
        """Whether the Hessian is much smaller than the data."""
        return TALL * self.program.design.width**2 < self.program.design.entries

    @property
    def _is_sparse(self) -> bool:
        return not any(isinstance(part.points, np.ndarray) for part in self.program.design.parts)

    def steps(self, tolerance: Tolerance, start: Point | None) -> Iterator[SeparableSolution]:
        program, own = self.program, self.variables
        design, terms, kappa = program.design, program.terms, program.curvature
        low, high = np.zeros((2, design.width))
        ends = terms.lower[own] * self.slopes, terms.upper[own] * self.slopes
        low[self.columns], high[self.columns] = np.minimum(*ends), np.maximum(*ends)
        # The kinks' variables are held at 0, and their share of Mᵀa is added afterwards.
        lower, upper = (np.where(self._is_smooth, end, 0) for end in (terms.lower, terms.upper))
        zeros = np.zeros(len(design))
        proximal = Proximal(
            replace(terms, lower=lower, upper=upper), zeros + ~self._is_smooth, zeros
        )
        u = np.zeros(design.width) if start is None else start.u.copy()
        u[(u > 0) & np.isinf(low) | (u < 0) & np.isinf(high)] = 0
        step, gains = proximal(-design.times(u) if u.any() else zeros), 0.0
        for number in range(MOST_STEPS):
            by_columns = self._is_sparse and not self._is_tall
            z = program.offset + (
                self._columns @ step.a if by_columns else design.transposed(step.a)
            )
            g = kappa * u - z
            kinks = np.where(u > 0, low, np.where(u < 0, high, np.clip(g, low, high)))
            breaches = np.abs(g - kinks)
            # No point is measured whose breaches alone are worth more than the gap may be.
            usual = np.abs(u).sum() / max(np.count_nonzero(u), 1)
            worth = 0 if kappa.any() else breaches @ np.maximum(np.abs(u), usual)
            is_near = worth <= (tolerance.gap or np.inf) * (gains + abs(u @ z) + TINY)
            if (is_near and (number or start)) or number % STEPS_APART == STEPS_APART - 1:
                yield self._solution(proximal, step, u.copy(), z, kinks, number)
            chosen = working_set(u, breaches)
            model = _Model(kappa[chosen], g[chosen], low[chosen], high[chosen])
            direction = self._by_sparse_columns if self._is_sparse else self._by_dense_columns
            direction = self._by_hessian if self._is_tall else direction
            # While many weights are joining, an accurate direction would be wasted.
            joining = 1 - np.count_nonzero(new := u[chosen]) / len(chosen) if len(chosen) else 0
            accuracy = min(max(joining * PER_JOINING, FINEST), ROUGHEST)
            motion = direction(chosen, proximal.jacobian(step).root, model, new, accuracy)
            if (found := _searched(proximal, step, model, u[chosen], new, motion)) is None:
                yield self._solution(proximal, step, u, z, kinks, number)
                return
            u[chosen], step, gain = found
            gains += gain / 2

    def _solution(
        self, proximal: Proximal, step: Step, u: Floats, z: Floats, kinks: Floats, steps: int
    ) -> SeparableSolution:
        terms, own, a = self.program.terms, self.variables, step.a.copy()
        gradient, bends = proximal.gradient(step)
        a[own], signed = kinks[self.columns] / self.slopes, step.t - gradient
        signed[own] = -u[self.columns] * self.slopes
        point = Point(np.clip(a, terms.lower, terms.upper), u)
        measure = measured(self.program, point, u, (z + kinks, z + kinks), signed, bends)
        return SeparableSolution(point, u, signed, np.empty(0), measure, steps, METHOD)

    @cached_property
    def _columns(self) -> Any:
        """Mᵀ as a CSR matrix, without the parts that only kinks have."""
        design, parts = self.program.design, []
        for part in design.parts:
            if np.diff(part.mixing.indptr)[self._is_smooth].any():
                own = part.written_out().tocsc()
                starts = np.pad(
                    own.indptr, (part.columns.start, design.width - part.columns.stop), "edge"
                )
                parts.append(
                    sparse.csr_array((own.data, own.indices, starts), (design.width, len(design)))
                )
        return sum(parts[1:], parts[0])

    def _by_sparse_columns(
        self, chosen: Ints, roots: Floats, model: _Model, u: Floats, accuracy: float
    ) -> Floats:
        """Move the chosen weights u to the model's minimum, and return the change of Mu."""
        from numeric.separable.loops import Lines, add_lines, descend_weights

        old, rates, motion = u.copy(), roots**2, np.zeros(len(roots))
        roots = np.where(rates < FAINT * (rates @ rates) / rates.sum(), -roots, roots)
        own = model.kappa + RIDGE * (rates.max() or 1), *model[1:]
        descend_weights(
            columns := Lines.of(self._columns), chosen, roots, own, u, accuracy, MOST_PASSES
        )
        add_lines(columns, chosen, u - old, motion)
        return motion

    def _by_dense_columns(
        self, chosen: Ints, roots: Floats, model: _Model, u: Floats, accuracy: float
    ) -> Floats:
        old, rows, motion = u.copy(), np.flatnonzero(self._is_smooth), np.zeros(len(roots))
        written = self._written(chosen, rows)
        lines = written * roots[rows, None]
        with one_thread(len(rows)):
            lines = _factor(lines.T @ lines) if len(rows) > len(chosen) else lines
        _descend(lines, model, u, accuracy)
        motion[rows] = written @ (u - old)
        return motion

    def _by_hessian(
        self, chosen: Ints, roots: Floats, model: _Model, u: Floats, accuracy: float
    ) -> Floats:
        design, change = self.program.design, np.zeros(self.program.design.width)
        change[chosen], matrix = -u, hessian(design, Jacobian(roots**2))
        _descend(_factor(matrix[np.ix_(chosen, chosen)]), model, u, accuracy)
        change[chosen] += u
        return design.times(change)

    def _written(self, chosen: Ints, rows: Ints) -> Floats:
        written = np.zeros((len(rows), len(chosen)))
        for part in self.program.design.parts:
            start, stop = chosen.searchsorted([part.columns.start, part.columns.stop])
            own, mixing = chosen[start:stop] - part.columns.start, part.mixing[rows]
            if len(own) and mixing.nnz and part.points is None:
                written[:, start:stop] += mixing[:, own].toarray()
            elif len(own) and mixing.nnz:
                points = part.points if len(own) == part.width else part.points[:, own]
                written[:, start:stop] += Part(mixing, points, slice(0, len(own))).written_out()
        return written


def _factor(matrix: Floats) -> Floats:
    """Short columns with these products."""
    ridge = RIDGE * len(matrix) * (matrix.diagonal() + TINY)
    return np.asarray(np.linalg.cholesky(matrix + np.diag(ridge)).T)


def _descend(columns: Floats, model: _Model, u: Floats, accuracy: float) -> None:
    """Passes over these are cheap beside a step, so they go on to a finer accuracy."""
    from numeric.separable.loops import Lines, descend_weights

    ridge = RIDGE * (np.einsum("ij,ij->j", columns, columns) + TINY)
    own, places, ones = (model.kappa + ridge, *model[1:]), np.arange(len(u)), np.ones(len(columns))
    descend_weights(Lines.of(columns.T), places, ones, own, u, accuracy**2 / 10, MOST_PASSES)


def working_set(u: Floats, breaches: Floats) -> Ints:
    """The weights that are not 0, and those of the others that most want to move."""
    support, others = np.flatnonzero(u), np.flatnonzero((breaches > 0) & (u == 0))
    if len(others) > (room := max(NEWCOMERS, len(support))):
        others = others[np.argpartition(-breaches[others], room)[:room]]
    return np.sort(np.append(support, others))


def _searched(
    proximal: Proximal, start: Step, model: _Model, old: Floats, new: Floats, motion: Floats
) -> tuple[Floats, Step, float] | None:
    """The best weights from old to new, their step, and the first slope's size, if they descend."""
    change = new - old
    plain, bend = float(model.g @ change), float(model.kappa * change @ change)

    def kinks(at: Floats, side: int) -> float:
        """Their slope, from the right (1) or the left (−1)."""
        ends = np.where(np.where(at == 0, side * change, at) > 0, model.low, model.high)
        return -float(np.where(change == 0, 0, ends) @ change)

    def slope(length: float) -> tuple[float, tuple[Floats, Step]]:
        step = proximal(start.t - length * motion, start)
        u = new if length == 1 else old + length * change
        return plain + length * bend - float(motion @ (step.a - start.a)) + kinks(u, -1), (u, step)

    if not (first := plain + kinks(old, 1)) < 0:
        return None
    return *line_minimum(slope, first, longest=1)[1], -first
