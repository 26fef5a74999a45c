"""Coordinate descent on a dual whose separable term is piecewise quadratic.

This is the method of Hsieh, Chang, Lin, Keerthi and Sundararajan (2008), with a step on a pair in
each block, and an augmented Lagrangian for the equalities.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from numeric.arrays import Floats
from numeric.forms import Tolerance
from numeric.gram import stacked
from numeric.separable.design import Part, with_entries
from numeric.separable.program import Point, SeparableProgram, SeparableSolution, measured
from numeric.separable.proximal import Proximal

METHOD = "coordinate descent"
LEAST_WORK = 0.02
"""What a pass counts as, however few variables it visits."""
CLOSER = 0.7
"""After a solution that falls short, the passes aim at this share of the tolerance."""
PENALTY = 0.2
"""The equalities' share of a typical variable's second derivative."""


def suits(program: SeparableProgram) -> bool:
    """The data must make one square, whose weight is the same for all features."""
    design, terms = program.design, program.terms
    data = [part for part in design.parts if part.points is not None]
    if design.kernels or terms.curves or (terms.blocks and terms.blocks.are_balls):
        return False
    kappa = program.curvature[data[0].columns].reshape(data[0].channels, -1)
    return bool(
        all(p.columns == data[0].columns and sparse.issparse(p.points) for p in data[1:])
        and kappa.all()
        and (kappa == kappa[:, :1]).all()
    )


class CoordinateDescent:
    """`work` counts the visits in whole passes, and `steepest` is the last pass's slope."""

    def __init__(self, program: SeparableProgram, start: Point | None) -> None:
        from numeric.separable.loops import Dual, Lines, Rows, squared_lengths

        self.program, self.work, self.steps = program, 0.0, 0
        blocks, self.steepest = program.terms.blocks, np.inf
        self._multipliers = np.full(len(blocks.levels) if blocks else 0, -np.inf)
        design, terms, kappa = program.design, program.terms, program.curvature
        data, *others = (part for part in design.parts if part.points is not None)
        if others:
            mixing = sparse.hstack([part.mixing for part in (data, *others)], format="csr")
            data = Part(mixing, stacked([part.points for part in (data, *others)]), data.columns)
        rows, lengths = Rows.of(data), np.empty(data.points.shape[0])
        squared_lengths(rows.points, lengths)
        ease = np.divide(1, kappa, out=np.zeros_like(kappa), where=kappa > 0)
        sizes = np.abs(rows.mixing.entries) * np.sqrt(
            lengths[rows.mixing.places] * ease[rows.begins]
        )
        bends = (with_entries(data.mixing, sizes) @ np.ones(data.mixing.shape[1])) ** 2
        flat: Any = sparse.csr_array((len(design), design.width))
        for part in (part for part in design.parts if part.points is None):
            own = part.mixing
            flat += sparse.csr_array(
                (own.data, own.indices + part.columns.start, own.indptr), flat.shape
            )
        self._equalities = np.flatnonzero(kappa == 0)
        if len(self._equalities):
            self._sums = flat[:, self._equalities].T
            squares = (self._sums**2).sum(axis=1) / self._sums.count_nonzero(axis=1)
            ease[self._equalities] = np.nan_to_num(PENALTY * bends.mean() / squares)
        bends += terms.ridge + (flat**2 @ ease if flat.nnz else 0)
        a = self._feasible(start)
        z = design.transposed(a) + program.offset if a.any() else program.offset
        u = ease * z + (0 if start is None else start.u * (kappa == 0))
        self._dual = Dual(
            rows,
            Lines.of(flat),
            ease,
            u,
            a,
            terms.cost,
            terms.ridge,
            terms.lower,
            terms.upper,
            bends,
        )

    def _feasible(self, start: Point | None) -> Floats:
        """With no start, each block puts its level on the variables that gain the least."""
        terms = self.program.terms
        a = np.zeros(len(terms.cost)) if start is None else start.a
        a = np.clip(a, terms.lower, terms.upper)
        if terms.blocks is None:
            return a
        size = np.abs(terms.blocks.levels).max() or 1
        pull = terms.cost * (1 if start else 1 + 100 * size / (np.abs(terms.cost).max() or 1))
        feasible = Proximal(terms, np.ones(len(a)), a)(pull + terms.ridge * a).a
        return np.where(terms.blocks.of < len(terms.blocks.levels), feasible, a)

    def sweeps(self, most_work: float, signed: Floats | None = None) -> Iterator[float]:
        """Each pass's share of the gap. A large `signed` bound multiplier fixes its variable."""
        from numeric.separable.loops import Members, sweep

        dual, blocks, count = self._dual, self.program.terms.blocks, len(self._multipliers)
        starts = blocks.members.indptr.astype(np.intp) if blocks else np.zeros(1, np.intp)
        members = blocks.members.indices.astype(np.intp) if blocks else starts[:0]
        state = Members(starts, np.diff(starts), members, self._multipliers)
        is_alone = blocks.of == count if blocks else np.ones(len(dual.a), bool)
        groups = np.count_nonzero(is_alone) + count
        if signed is not None:
            is_held = np.where(signed > 0, dual.a == dual.upper, dual.a == dual.lower)
            is_alone &= ~is_held | (np.abs(signed) < self.steepest)
        order = np.append(np.flatnonzero(is_alone), -1 - np.arange(count))
        while self.work < most_work:
            self.steps, self.work = self.steps + 1, self.work + LEAST_WORK + len(order) / groups
            kept, self.steepest, gap = sweep(dual, state, order, self.steepest, self.steps)
            order = order[:kept]
            dual.u[self._equalities] += dual.ease[self._equalities] * self._breaches()
            yield gap

    def _breaches(self) -> Floats:
        own = self._equalities
        return np.asarray(self._sums @ self._dual.a + self.program.offset[own] if len(own) else own)

    @property
    def point(self) -> Point:
        return Point(self._dual.a.copy(), self._dual.u.copy())

    def rounds(self, tolerance: Tolerance, most_work: float) -> Iterator[SeparableSolution]:
        """A solution whenever the variables that are left seem settled. Then all are looked at."""
        program, dual, aim, size, signed = self.program, self._dual, 1.0, None, None
        while self.work < most_work:
            for gap in self.sweeps(most_work, signed):
                if self.steepest <= aim * (tolerance.violation or np.inf):
                    if size is None:
                        square = float(program.curvature * dual.u @ dual.u) / 2
                        size = abs(square + program.terms.value(dual.a) + program.constant)
                    if gap <= aim * (tolerance.gap or np.inf) * size:
                        break
            yield (latest := self._solution())
            aim, size = aim * CLOSER, abs(latest.measure.objective)
            signed = latest.bound_multipliers

    def _solution(self) -> SeparableSolution:
        program, point, multipliers = self.program, self.point, self._multipliers.copy()
        terms, z = program.terms, program.curvature * point.u
        z[self._equalities] = self._breaches()
        signed = -program.design.times(point.u) - terms.cost - terms.ridge * point.a
        if terms.blocks:
            signed -= terms.blocks.spread(multipliers)
        measure = measured(program, point, point.u, (z, z), signed, terms.ridge)
        return SeparableSolution(point, point.u, signed, multipliers, measure, self.steps, METHOD)
