"""Many independent problems on one kernel matrix, such as the pairs of a many-class fit.

They share the data's layout and any stored kernel values. The small ones are solved side by side
with no Python between them. The large ones, and any left unsolved, go to `solve_smo` in turn.
"""

import math
from dataclasses import dataclass

import numpy as np

from numeric import optimality
from numeric.arrays import Floats, Ints
from numeric.forms import KernelQP, KernelSolution, Status, Tolerance
from numeric.gram import Gram
from numeric.smo import direct, threads
from numeric.smo.direct import Answers, Problems
from numeric.smo.pairs import Matrix
from numeric.smo.products import DOUBLE_ROUND_OFF, Cached, Computed, Products, products_of
from numeric.smo.selection import PAD
from numeric.smo.simd import aligned, padded, square
from numeric.smo.solver import METHOD, solve_smo, success
from numeric.smo.sweep import Progress

LARGEST = 2048
"""The most variables that are solved as one block."""

LARGEST_PANEL = 50_000
"""Rows are computed one by one if variables times features is at most this, and so fits in L2."""

DEAREST_MATRIX = 1.2e7
"""Otherwise the whole block is computed first, if that takes at most this many cycles."""

LARGEST_TRIAL, TRIAL_ROWS = 250_000, 192
"""A larger problem with at most this many entries is first tried with a few rows."""

BEST_FIRST = ("optimal", "stationary", "unconverged", "unbounded", "infeasible")


@dataclass(frozen=True)
class StackSolution:
    """`a` has a number a variable, and the rest a row a problem. A multiplier is a single number.

    `full` has the answers of the problems that went to `solve_smo`, each on its own points.
    """

    a: Floats
    multipliers: Floats
    objectives: Floats
    gaps: Floats
    violations: Floats
    steps: Ints
    statuses: list[Status]
    methods: list[str]
    full: dict[int, tuple[Ints, KernelQP, KernelSolution]]

    @property
    def status(self) -> Status:
        """The worst of the problems'."""
        return max(set(self.statuses), key=BEST_FIRST.index)


class StackSolver:
    """`tol` is `Tolerance.violation`. A stack has no ridge, shift, channel or lone variable."""

    def __init__(
        self,
        gram: Gram,
        tol: float,
        cache_mb: float,
        max_steps: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.gram, self.tol, self.cache_mb = gram, tol, cache_mb
        self.max_steps, self.progress = max_steps, progress
        self.products: Products = products_of(gram, cache_mb)

    def solve(self, problems: Problems, start: Floats | None = None) -> StackSolution:
        count = len(problems.totals)
        start = np.zeros(len(problems.p)) if start is None else start
        a = np.minimum(np.maximum(start, problems.lower), problems.upper)
        answers = Answers(a, np.zeros(problems.totals.shape), np.zeros((count, 5)))
        if self.max_steps is None:
            self._solve_small(problems, answers)
        statuses, methods = [success(self.gram)] * count, [METHOD] * count
        measures, full = answers.measures.T, {}
        for m in np.flatnonzero(measures[direct.SOLVED] == 0).tolist():
            full[m] = self._solve_large(problems, m, answers)
            statuses[m], methods[m] = full[m][2].status, full[m][2].method
        objectives, gaps, violations, steps, _ = measures
        if self.progress and count > 1:
            self.progress(int(steps.sum()), float(violations.max()))
        return StackSolution(
            a,
            answers.multipliers,
            objectives,
            gaps,
            violations,
            steps.astype(np.intp),
            statuses,
            methods,
            full,
        )

    def solve_one(self, qp: KernelQP, start: Floats | None) -> KernelSolution:
        """Any problem on this solver's kernel matrix, or on a part of it."""
        return solve_smo(
            qp,
            Tolerance(violation=self.tol),
            start=start,
            cache_mb=self.cache_mb,
            max_steps=self.max_steps,
            progress=self.progress,
            products=self.products if qp.gram is self.gram else None,
        )

    def _solve_small(self, problems: Problems, answers: Answers) -> None:
        products, rows = self.products, self.products.rows
        sizes = problems.edges[1:] - problems.edges[:-1]
        if len(sizes) == 1 and isinstance(products, Computed) and products.is_stored:
            rows = None  # copying the matrix is cheaper than computing its rows again
        noise, is_small = DOUBLE_ROUND_OFF * products.magnitude, sizes <= LARGEST
        panels = sizes * (math.inf if rows is None else rows.width)
        is_tried = (
            ~is_small & (panels <= LARGEST_TRIAL) & (sizes * TRIAL_ROWS <= self.cache_mb * 2**16)
        )
        is_narrow = is_small & (panels <= LARGEST_PANEL)
        strides = sizes + (PAD * problems.totals.shape[1] + padded(1))
        cells = strides * np.where(is_small, strides, TRIAL_ROWS)
        one_by_one = (is_narrow | is_tried).nonzero()[0]

        def on_demand(start: int, stop: int) -> None:
            assert rows is not None
            numbers = one_by_one[start:stop]
            space = aligned(int(cells[numbers].max()), np.float64)
            direct.solve_on_demand(problems, numbers, rows, space, self.tol, noise, answers)

        if len(one_by_one):
            cycles = 1000.0 * len(problems.p) if len(one_by_one) > 1 else 0
            threads.in_pieces(len(one_by_one), 1, cycles, on_demand)
        if len(one_by_one) == len(sizes) or isinstance(products, Cached):
            return
        rest = is_small & ~is_narrow
        if len(sizes) > 1 and rest.any():
            products.expect(len(self.gram))
        cheap = np.flatnonzero(rest & (sizes * sizes * products.cycles <= DEAREST_MATRIX))

        def at_once(number: int) -> None:
            m = int(cheap[number])
            members, points, edges = direct.arrange(problems, m)
            Q = square(len(points), np.float64)
            products.block(points, Q)
            direct.solve(problems, m, Matrix.of(Q), members, edges, self.tol, noise, answers)

        threads.each(len(cheap), at_once)

    def _solve_large(
        self, problems: Problems, m: int, answers: Answers
    ) -> tuple[Ints, KernelQP, KernelSolution]:
        own = slice(problems.edges[m], problems.edges[m + 1])
        used = np.zeros(len(self.gram), bool)
        used[problems.points[own]] = True
        members, everyone = np.flatnonzero(used), used.all()
        qp = KernelQP(
            self.gram if everyone else self.gram.among(members),
            problems.p[own],
            problems.lower[own],
            problems.upper[own],
            problems.points[own] if everyone else (np.cumsum(used) - 1)[problems.points[own]],
            problems.groups[own],
            problems.totals[m],
        )
        found = self.solve_one(qp, answers.a[own])
        g = optimality.gradient(qp, found.a, found.values)
        answers.a[own], answers.multipliers[m] = found.a, optimality.midpoints(found.multipliers)
        measures = answers.measures[m]
        measures[direct.OBJECTIVE] = found.objective
        measures[direct.GAP] = measures[direct.VIOLATION] = 0
        for group in range(len(qp.totals)):
            arrays = (array[qp.groups == group] for array in (g, found.a, qp.lower, qp.upper))
            _, violation, gap = direct.measure(*arrays)
            measures[direct.GAP] += gap
            measures[direct.VIOLATION] = max(violation, measures[direct.VIOLATION])
        measures[direct.STEPS] += found.steps
        return members, qp, found
