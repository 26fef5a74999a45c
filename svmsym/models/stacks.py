"""Many subproblems bound, solved and recovered at once, their points laid end to end.

For a small subproblem, NumPy's calls would cost more than its solve. A stack shares them, which is
sound if all that belongs to a point depends on that point's own givens alone. Only the right-hand
sides of the equalities are then worked out subproblem by subproblem.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from numeric.arrays import Floats
from numeric.gram import Gram
from numeric.stacks import Problems, StackSolution
from svmsym.algebra.terms import Expr
from svmsym.compile.codegen import SPACE, UNIT
from svmsym.compile.compiled_dual import CompiledDual
from svmsym.compile.forms.form import UnsuitedError
from svmsym.compile.forms.kernel_qp import KernelPlan
from svmsym.compile.spaces import Points, Space
from svmsym.models.cancellation import AccurateSum, avoid_cancellation
from svmsym.models.classes import Subproblem
from svmsym.models.examples import Examples
from svmsym.models.expansion import Expansion
from svmsym.models.machines import Machines
from svmsym.models.weighting import TOTAL_WEIGHT

STACKED_ROWS = 50_000
"""Subproblems are stacked until they have this many rows between them."""


def in_stacks(subproblems: Iterator[Subproblem], rows: int) -> Iterator[list[Subproblem]]:
    stack, size = [], 0
    for subproblem in subproblems:
        stack.append(subproblem)
        if (size := size + len(subproblem.positive) + len(subproblem.negative)) >= rows:
            yield stack
            stack, size = [], 0
    if stack:
        yield stack


def can_stack(functions: CompiledDual, plan: KernelPlan, expansion: Expansion) -> bool:
    """Whether the dual is a kernel matrix with bounds and sums, and all else is point by point."""
    if (
        plan.ranges
        or plan.ridges
        or plan.shift.expr
        or plan.constant.expr
        or plan.unknowns[0].sets[1:]
    ):
        return False
    if not plan.rows or any(r.condition.indices or not r.condition.is_equality for r in plan.rows):
        return False
    known = {s.name for s in (*plan.unknowns, *(row.condition.multiplier for row in plan.rows))}
    known |= {declaration.symbol.name for declaration in functions.duality.primal.givens}
    known -= {TOTAL_WEIGHT}
    of_points = [plan.scale, *plan.signs, *plan.gains, *(s for r in plan.rows for s in r.slopes)]
    of_points += [part for bound in plan.bounds for part in (bound.slope, bound.offset)]
    formulas = [formula.expr for formula in of_points]
    formulas += [definition.value for definition in expansion.recovery]
    known |= {definition.symbol.name for definition in expansion.recovery}
    formulas += [formula.expr for part in expansion.parts for formula in part if formula]
    return all(_is_pointwise(formula, known) for formula in formulas)


def _is_pointwise(expr: Expr, known: set[str]) -> bool:
    """No sum but that of a vector, no inner product, no size and no place in the data.

    A vector has an entry for each point, so it cannot hold what has one for each subproblem.
    """
    if expr.is_vector:
        symbols = (symbol for symbol in expr.symbols if not symbol.axes)
        if any(symbol.role != "given" for symbol in symbols):
            return False
    return all(
        len(term.bound) <= expr.is_vector
        and all(
            factor.head not in ("dot", "position")
            and {symbol.name for symbol in factor.symbols} <= known
            and all(_is_pointwise(argument, known) for argument in factor.args)
            for factor in term.factors
        )
        for term in expr.opened()
    )


class Stack:
    """Subproblem m has the rows members[edges[m]:edges[m + 1]].

    Its points have one multiplier each, or else it is the only one.
    """

    def __init__(
        self, plan: KernelPlan, examples: Examples, subproblems: Sequence[Subproblem], gram: Gram
    ) -> None:
        sides = [side for subproblem in subproblems for side in subproblem]
        self._plan, self._gram, sizes = plan, gram, np.array([0, *map(len, sides)])
        self._members, self._edges = np.concatenate(sides), sizes.cumsum()[::2]
        self._signs = np.array([1.0, -1.0] * len(subproblems)).repeat(sizes[1:])
        self._examples = examples
        self._values = self._bound(slice(None))
        self.problem = plan.bind(self._values, gram)
        qp = self.problem.qp
        if qp.groups.min() < 0:
            raise UnsuitedError("a multiplier is in no equality")
        edges, points = self._edges * len(plan.unknowns), self._members[qp.points]
        self.problems = Problems(edges, qp.p, qp.lower, qp.upper, points, qp.groups, self._totals())

    def _bound(self, some: slice) -> dict[str, Any]:
        """Behind a kernel a vector is its coefficients over the points, so these need no rows."""
        givens = self._examples.givens_at(self._members[some], self._signs[some])
        size, symbol = len(self._members[some]), self._plan.points
        rows = np.empty((size, 0))
        space = Space(Gram(rows, None))
        points = Points(rows, (size,), space, 0)
        return {UNIT: 1.0, SPACE: space, symbol.sets[0]: float(size), symbol.name: points, **givens}

    def _totals(self) -> Floats:
        count, rows = len(self._edges) - 1, self._plan.rows
        if count == 1 or not any(row.offset.expr for row in rows):
            return self.problem.qp.totals[None].repeat(count, axis=0)
        each = map(self._bound, map(slice, self._edges, self._edges[1:]))
        targets = np.transpose([[-row.offset(values) for row in rows] for values in each])
        return np.ascontiguousarray(np.linalg.solve(self.problem.mixing, targets).T)

    def recover(
        self, functions: CompiledDual, expansion: Expansion, found: StackSolution, tol: float
    ) -> tuple[list[Machines], Mapping[str, Floats]]:
        """The machines of each part of the `predict` line, and the unknowns that are one number."""
        problem, ones = self.problem, np.ones(len(self._edges) - 1)
        values = self._values | problem.layout.split(found.a / problem.signs)
        for row, multipliers in zip(
            self._plan.rows, problem.unmixed(found.multipliers.T), strict=True
        ):
            values[row.condition.multiplier.name] = multipliers
        values = functions.define(expansion.recovery, values)
        parts = []
        for part in expansion.parts:
            slope = part.slope(values) if part.slope else np.zeros(len(self._members))
            used = slope.nonzero()[0]
            owners, dual = self._edges.searchsorted(used, "right") - 1, slope[used]
            constants = part.intercept(values) * ones, part.square(values) * ones
            parts.append(Machines(owners, self._members[used], dual, dual.copy(), *constants))
            self._avoid_cancellation(parts[-1], found, tol)
        return parts, {name: values[name] * ones for name in expansion.scalars}

    def _avoid_cancellation(self, machines: Machines, found: StackSolution, tol: float) -> None:
        """Where pair updates ran out of digits, so may the model's own sums."""
        for m, (rows, qp, solution) in found.full.items():
            own = machines.owners == m
            if own.any() and (solution.method != "smo" or solution.weights is not None):
                support, slope = rows.searchsorted(machines.support[own]), np.zeros(len(rows))
                slope[support] = machines.dual[own]
                (space := Space(qp.gram)).remember_solution(qp, solution)
                known = AccurateSum(qp.gram, space.metric(slope), space.weights(slope))
                avoid_cancellation(machines, m, support, known, tol)
