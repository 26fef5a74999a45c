"""Training machines: bind data to a derived dual, solve it, and take the way back.

The machines of a many-class fit are trained as one stack, their points laid end to end. That is
sound because in the estimators' problems a point's bounds and coefficient depend on its own
givens alone. Only the equalities' right-hand sides are worked out machine by machine.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from numeric.arrays import Floats, Ints
from numeric.forms import KernelSolution
from numeric.gram import Gram
from numeric.smo.direct import Problems
from numeric.smo.stack import StackSolution, StackSolver
from svmsym.compile.codegen import SPACE, UNIT, Values
from svmsym.compile.forms.kernel_qp import KernelPlan, KernelProblem
from svmsym.compile.functions import Functions
from svmsym.compile.spaces import Points, Space
from svmsym.duality.explanation import derive_checked
from svmsym.errors import UnsupportedError
from svmsym.estimators.cancellation import needs_weights, steady_coefficients
from svmsym.language.library import load_problem

PROBLEMS = Path(__file__).with_name("problems")


class Certificate(NamedTuple):
    """The evidence for one machine, from kernel values in double precision.

    The optimum lies between `dual_objective` and `dual_objective + gap`. `violation` is the
    largest breach of the KKT conditions, which `tol` limits.
    """

    status: str
    dual_objective: float
    gap: float
    violation: float
    steps: int
    method: str


class Stack(NamedTuple):
    """Machine m trains on the rows members[edges[m]:edges[m + 1]].

    A given is one number, or has a value for each of `members`.
    """

    members: Ints
    edges: Ints
    givens: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Machines:
    """Machine m's w is the sum of dual[s]·x[support[s]] over the s with owners[s] = m.

    `coefficients` give the same w, with less cancellation where that matters. Under a
    polynomial kernel, `weights` has each w that the solver knows to more digits than that sum.
    `scalars` are the primal's other unknowns without an index, a value a machine. `fill` is each
    multiplier as a share of its range, from which another fit can start.
    """

    owners: Ints
    support: Ints
    dual: Floats
    coefficients: Floats
    weights: Mapping[int, Floats]
    scalars: Mapping[str, Floats]
    certificates: list[Certificate]
    fill: Floats

    def divide(self, by: Floats) -> None:
        """Divide each machine's output by its own number."""
        self.dual[:] /= by[self.owners]
        self.coefficients[:] /= by[self.owners]
        for machine, weights in self.weights.items():
            weights /= by[machine]
        for values in self.scalars.values():
            values /= by

    @staticmethod
    def joined(parts: list["Machines"]) -> "Machines":
        if len(parts) == 1:
            return parts[0]
        firsts = np.cumsum([0, *(len(part.certificates) for part in parts[:-1])])
        numbered = list(zip(firsts.tolist(), parts, strict=True))
        return Machines(
            np.concatenate([part.owners + first for first, part in numbered]),
            np.concatenate([part.support for part in parts]),
            np.concatenate([part.dual for part in parts]),
            np.concatenate([part.coefficients for part in parts]),
            {first + m: w for first, part in numbered for m, w in part.weights.items()},
            {name: np.concatenate([p.scalars[name] for p in parts]) for name in parts[0].scalars},
            [certificate for part in parts for certificate in part.certificates],
            np.concatenate([part.fill for part in parts]),
        )


class Trainer:
    """The derived dual of a primal file whose one unknown vector is the model's w."""

    def __init__(self, path: Path) -> None:
        duality = derive_checked(load_problem(path)).duality
        self._functions = Functions(duality)
        self._plan = KernelPlan(duality.dual)
        model = {d.symbol for d in duality.primal.unknowns if not d.symbol.sets}
        self._way_back = [step for step in duality.way_back if step.symbol in model]
        (self._vector,) = (symbol.name for symbol in model if symbol.is_vector)
        self._scalars = [symbol.name for symbol in model if not symbol.is_vector]

    def train(self, solver: StackSolver, stack: Stack, fill: Floats) -> Machines:
        """`fill` is an earlier fit's, from this stack on. It is not used if it is too short."""
        values = self._values(stack.givens, len(stack.members))
        problem = self._plan.bind(values, solver.gram)
        qp = problem.qp
        # Either a point has one multiplier or there is one machine, so each has a run of them.
        edges = stack.edges * len(self._plan.unknowns)
        mixing = self._mixing(problem, values)
        points, totals = stack.members[qp.points], self._totals(problem, stack, mixing)
        widths = qp.upper - qp.lower
        widths[widths == np.inf] = 1.0
        start = fill[: len(widths)] * widths if len(fill) >= len(widths) else None
        found = solver.solve(
            Problems(edges, qp.p, qp.lower, qp.upper, points, qp.groups, totals), start
        )
        for _, solution in found.full.values():
            _require_model(solution)

        values |= problem.layout.split(found.a / problem.signs)
        unmixed = np.linalg.solve(mixing.T, problem.scale * found.prices.T)
        for row, prices in zip(self._plan.rows, unmixed, strict=True):
            values[row.condition.multiplier.name] = prices
        known = self._functions.define(self._way_back, values)
        used = known[self._vector].nonzero()[0]
        owners = stack.edges.searchsorted(used, "right") - 1
        support, dual = stack.members[used], known[self._vector][used]
        coefficients, weights = dual.copy(), {}
        for machine, (rows, solution) in found.full.items():
            level = np.abs(found.prices[machine]).max()
            if solution.weights is not None and needs_weights(
                solver.gram.among(rows), solution, solver.tol, level
            ):
                weights[machine] = solution.weights[0].copy()
            elif solution.method != "smo":
                own = owners == machine
                coefficients[own] = steady_coefficients(
                    solver.gram.among(rows),
                    rows.searchsorted(support[own]),
                    dual[own],
                    solution.values[:, 0],
                    solver.tol,
                    level,
                )
        scalars = {name: known[name].copy() for name in self._scalars}
        return Machines(
            owners,
            support,
            dual,
            coefficients,
            weights,
            scalars,
            _certificates(found),
            found.a / widths,
        )

    def _values(self, givens: Mapping[str, Any], size: int) -> dict[str, Any]:
        """Behind a kernel a vector is its coefficients over the points, so these need no rows."""
        rows, symbol = np.empty((size, 0)), self._plan.points
        space = Space(Gram(rows, None))
        points = Points(rows, (size,), space, 0)
        return {UNIT: 1.0, SPACE: space, symbol.sets[0]: float(size), symbol.name: points, **givens}

    def _mixing(self, problem: KernelProblem, values: Values) -> Floats:
        """The dual's equalities are these combinations of the groups' sums."""
        leads = [(problem.qp.groups == group).argmax() for group in range(len(self._plan.rows))]
        slopes = [
            np.concatenate([slope(values) for slope in row.slopes])[leads]
            for row in self._plan.rows
        ]
        return np.asarray(slopes / problem.signs[leads])

    def _totals(self, problem: KernelProblem, stack: Stack, mixing: Floats) -> Floats:
        count = len(stack.edges) - 1
        if count == 1 or not problem.qp.totals.any():
            return problem.qp.totals[None].repeat(count, axis=0)
        totals = []
        for start, stop in zip(stack.edges, stack.edges[1:], strict=False):
            own = {n: v[start:stop] if np.ndim(v) else v for n, v in stack.givens.items()}
            values = self._values(own, stop - start)
            totals.append([-row.offset(values) for row in self._plan.rows])
        return np.ascontiguousarray(np.linalg.solve(mixing, np.transpose(totals)).T)


@cache
def trainer(name: str) -> Trainer:
    """Each problem is derived once a process."""
    return Trainer(PROBLEMS / name)


def _require_model(solution: KernelSolution) -> None:
    if solution.status in ("unbounded", "infeasible"):
        raise UnsupportedError(
            "no model meets every constraint: under this kernel the data cannot be separated, "
            "or fitted within epsilon. Use a finite C, which lets points break the margin"
        )
    if not (np.isfinite(solution.values).all() and np.isfinite(solution.objective)):
        raise UnsupportedError("the solution is not finite. Scale the data, or lower C")


def _certificates(found: StackSolution) -> list[Certificate]:
    numbers = (-found.objectives, found.gaps, found.violations, found.steps)
    return list(map(Certificate, found.statuses, *(n.tolist() for n in numbers), found.methods))
