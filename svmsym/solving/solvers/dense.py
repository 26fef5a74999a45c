"""A dual as dense arrays in floats, and what any dense solution says about all the others."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from numeric.arithmetic import Doubles, Rationals, magnitudes, rationals
from numeric.arrays import Numbers
from numeric.exact.active_set import minimise
from numeric.exact.faces import optimal_set
from numeric.exact.solver import loose_rows, multiplier_interval
from numeric.forms import DenseQP, DenseSolution
from numeric.memory import TooLargeError, require_array
from numeric.standard import Box, Standard
from svmsym.compile.forms.dense import DenseProblem
from svmsym.compile.forms.form import UnsuitedError
from svmsym.compile.layout import Layout
from svmsym.solving.attempt import (
    MOST_RANGES,
    NARROW,
    Arithmetic,
    Attempt,
    Face,
    Job,
    Ranges,
    is_infinite,
    step_towards,
)
from svmsym.solving.options import DEFAULT_TOLERANCE

SQUARE_COPIES = 6
"""The dense solvers hold about this many square matrices, with their factors."""
SMALL_UNKNOWNS = 1500
"""Unless its primal is full, a larger dual is quicker in the sparse conic form."""
WIDE, FEW_ENTRIES = 0.1, 10_000
"""Data are wide if they would fill this share of the dual's matrix, and are not just so few."""
FULL = 0.25
"""A matrix with a larger share of entries is factored more quickly by LAPACK than by Clarabel."""
SLOPE_PER_GAP = 0.01
"""A multiplier's sign may be wrong by this share of the tolerance."""


def require_room(job: Job) -> None:
    what = "the dual's Hessian and constraints, {} numbers, with their factors"
    try:
        require_array((_order(job),) * 2, what, SQUARE_COPIES)
    except TooLargeError as error:
        raise UnsuitedError(str(error)) from None


def by_interior_point(job: Job, earlier: Sequence[Attempt]) -> Iterator[Attempt]:
    from numeric.conic.quadratic import solve_sparse
    from numeric.newton.dense import solve_dense

    if not job.functions.dense.is_quadratic:
        raise UnsuitedError("its dual is not linear or quadratic")
    if _order(job) > SMALL_UNKNOWNS and not _is_full(job):
        raise UnsuitedError("its sparse form is smaller")
    require_room(job)
    values = job.in_floats()
    problem = job.functions.dense.bind(values)
    qp, found = problem.quadratic(), None
    if job.is_indefinite:
        found = _downhill(qp)
    elif np.count_nonzero(qp.Q) > FULL * qp.Q.size:
        found = solve_dense(qp, min(job.options.tol, DEFAULT_TOLERANCE) * SLOPE_PER_GAP)
    if found is not None:
        yield DenseAttempt.of(values, "float", problem, qp, found)
    # A ray that could not be proved may belong to an optimum that lies very far out.
    if found is None or (found.status == "unbounded" and not job.is_indefinite):
        yield DenseAttempt.of(values, "float", problem, qp, solve_sparse(qp.Q, qp.c, qp.region))


def by_newton_steps(job: Job, earlier: Sequence[Attempt]) -> Iterator[Attempt]:
    from numeric.newton.dense import solve_smooth

    plan = job.functions.dense
    if not (_is_full(job) and plan.is_polyhedral):
        raise UnsuitedError("its sparse form is smaller")
    require_room(job)
    values = job.in_floats()
    problem = plan.bind(values)
    if (found := solve_smooth(problem.smooth())) is not None:
        yield DenseAttempt.of(values, "float", problem, None, found)


def _order(job: Job) -> int:
    """The dual's unknowns, and the rows that hold them."""
    multipliers = tuple(row.multiplier for row in job.functions.dense.rows)
    return job.layout.cells + Layout(multipliers, job.instance.sizes).cells


def _is_full(job: Job) -> bool:
    """Whether a kernel, or wide data, make the primal's matrices as large as the dual's."""
    written, givens = job.instance.written, [d.symbol for d in job.instance.problem.givens]
    entries = sum(written[s.name].size for s in givens if s.is_vector)
    entries += sum(int((written[s.name] != 0).sum()) for s in givens if s.rank > 1 or s.structure)
    return job.has_full_kernel or entries >= max(WIDE * _order(job) ** 2, FEW_ENTRIES)


def _are_independent(rows: Numbers) -> bool:
    return bool(len(rows) <= rows.shape[1] and np.linalg.matrix_rank(rows) == len(rows))


def _downhill(qp: DenseQP) -> DenseSolution:
    """The active-set method needs no convexity to reach a KKT point."""
    outcome = minimise(Standard.of(qp), Doubles())
    x, multipliers = outcome.x[: len(qp.c)], outcome.multipliers
    slopes = qp.Q @ x + qp.c + multipliers @ qp.region.rows
    return DenseSolution(outcome.status, x, multipliers, -slopes, outcome.steps, "active set")


@dataclass(frozen=True, eq=False)
class DenseAttempt(Attempt):
    """`qp` is None where the whole matrix was never formed."""

    problem: DenseProblem
    qp: DenseQP | None
    solution: DenseSolution

    @classmethod
    def of(
        cls,
        values: dict[str, Any],
        arithmetic: Arithmetic,
        problem: DenseProblem,
        qp: DenseQP | None,
        found: DenseSolution,
    ) -> Self:
        values = values | problem.answer(found)
        return cls(found.status, values, arithmetic, found.method, found.steps, problem, qp, found)

    def ranges(self, names: Collection[str]) -> Ranges:
        """In rationals, for the gradient that the answer's own multipliers meet exactly."""
        region, solution = self.problem.region, self.solution
        places = self.problem.row_multipliers.places
        watched = {r for n in places if n in names for r in range(len(region.limits))[places[n]]}
        on_bound = (solution.x == region.lower) | (solution.x == region.upper)
        if not watched or (self.arithmetic == "float" and not on_bound.any()):
            return {}
        if self.arithmetic == "float" and _are_independent(region.rows[:, ~on_bound]):
            return {}  # The free variables settle every multiplier.
        linear = Standard.linear(0 * solution.x, region).within(Rationals())
        x, multipliers = rationals(solution.x), rationals(solution.row_multipliers)
        room = linear.b - linear.A[:, : len(x)] @ x
        x = np.append(x, np.where(region.equal | (multipliers != 0) | (room < 0), 0 * room, room))
        rows = [row for row in loose_rows(linear.A, linear.box, x) if row in watched]
        if not 0 < len(rows) <= MOST_RANGES:
            return {}
        slopes = np.append(-rationals(solution.bound_multipliers), multipliers)
        least = NARROW[self.arithmetic] * magnitudes(slopes).max()
        g = np.where(linear.box.can_descend(x, slopes), 0 * slopes, slopes) - multipliers @ linear.A
        ranges = {row: multiplier_interval(linear.A, linear.box, x, g, row) for row in rows}
        convert = float if self.arithmetic == "float" else lambda end: end
        return {
            row: (convert(low), convert(high))
            for row, (low, high) in ranges.items()
            if is_infinite(low) or is_infinite(high) or high - low > rationals(least).item()
        }

    def centred(self, ranges: Ranges) -> Self:
        if len(ranges) != 1:
            return self
        ((row, ends),) = ranges.items()
        finite = [end for end in ends if not is_infinite(end)] or [
            self.solution.row_multipliers[row]
        ]
        central = self._with_multiplier(row, (finite[0] + finite[-1]) / 2)
        return self.of(self.values, self.arithmetic, self.problem, self.qp, central)

    def towards(self, place: int, end: Any) -> dict[str, Numbers]:
        moved = step_towards(self.solution.row_multipliers[place], end)
        return self.problem.answer(self._with_multiplier(place, moved))

    def _with_multiplier(self, row: int, value: Any) -> DenseSolution:
        """The bounds' multipliers take up the change."""
        multipliers = self.solution.row_multipliers.copy()
        change, multipliers[row] = value - multipliers[row], value
        at_bounds = self.solution.bound_multipliers - change * self.problem.region.rows[row]
        return replace(self.solution, row_multipliers=multipliers, bound_multipliers=at_bounds)

    def optimal_face(self, job: Job) -> Face | None:
        qp, solution = self.qp, self.solution
        if qp is None or self.arithmetic == "float":
            return None
        box, x = Box.between(qp.region.lower, qp.region.upper), solution.x
        multipliers = np.append(solution.bound_multipliers, solution.row_multipliers)
        if noise := NARROW[self.arithmetic]:
            least = noise * magnitudes(np.append(multipliers, qp.c)).max(initial=0)
            multipliers = np.where(magnitudes(multipliers) > least, multipliers, 0 * multipliers)
        at_bounds = np.where(box.can_fall(x) & box.can_rise(x), 0 * x, multipliers[: len(x)])
        cleaned = replace(
            solution, bound_multipliers=at_bounds, row_multipliers=multipliers[len(x) :]
        )
        found = optimal_set(qp, cleaned)
        return x, list(found.directions), found.ends or ()
