"""Recognising a dual as a `KernelQP`, the one form that the fast solvers take.

With a = s·m for each multiplier m, the dual's objective must be −κ(½ aᵀQa − pᵀa + constant), where
Q is the kernel matrix plus a constant and a diagonal. Besides bounds, its constraints must be
equalities that recombine into sums over disjoint groups. One summed inequality may join them.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from math import prod

import numpy as np

from numeric import optimality
from numeric.arrays import Floats, Ints
from numeric.forms import KernelQP, KernelSolution
from numeric.gram import Gram
from svmsym.algebra import guards
from svmsym.algebra.building import ONE, delta, divide
from svmsym.algebra.rewriting import degree, derivative, expand, gather, without
from svmsym.algebra.signs import is_nonnegative
from svmsym.algebra.terms import Expr, Factor, Index, fresh
from svmsym.compile.codegen import Compiled, Values
from svmsym.compile.forms.form import UnsuitedError
from svmsym.compile.forms.points import point_source
from svmsym.compile.layout import BoundArrays, Layout, ranges_of, split_bounds
from svmsym.compile.poles import poles_of
from svmsym.duality.constraint import Constraint
from svmsym.duality.dual import Dual
from svmsym.duality.pipeline import Duality
from svmsym.duality.program import is_multiplier

Solver = Callable[[KernelQP], KernelSolution]


@dataclass(frozen=True)
class _Row:
    """A summed condition: offset + Σ slopes·m, with one slope for each unknown."""

    condition: Constraint
    offset: Compiled
    slopes: list[Compiled]


class KernelPlan:
    """What can be worked out before there are data. `points` is the given that the kernel sees."""

    @classmethod
    def accepts(cls, duality: Duality) -> KernelPlan:
        return cls(duality.dual)

    def __init__(self, dual: Dual) -> None:
        def range_at(factor: Factor) -> Expr:
            is_own = factor.symbol in dual.unknowns
            return dual.range_of(factor.symbol, factor.indices) if is_own else ONE

        # A multiplier that does not exist is no variable, so its condition need not be said.
        objective = guards.without_ranges(expand(dual.objective), range_at)
        if degree(objective, is_multiplier) != 2 or not (sets := dual.unknowns[0].sets):
            raise UnsuitedError("its objective is not a quadratic over one set of data points")
        self.source = point_source(objective, dual.lagrangian.symbols, sets[0])
        self.points, self.unknowns = self.source.symbol, dual.unknowns
        if (
            any(u.sets != sets for u in dual.unknowns)
            or len(sets) > 2
            or sets[0] != self.source.index_set
            or len(set(sets)) < len(sets)
        ):
            raise UnsuitedError("its multipliers do not each belong to one data point")
        entry, self._poles = tuple(map(fresh, sets)), poles_of(dual)
        self._read_objective(objective, entry)
        self.bounds, others = split_bounds(dual)
        self.ranges = ranges_of(dual, dual.unknowns)
        self.rows = [
            self._row(replace(c, expr=guards.without_ranges(c.expr, range_at)), entry)
            for c in others
        ]
        if sum(not row.condition.is_equality for row in self.rows) > 1:
            raise UnsuitedError("it has more than one summed inequality")
        if len(self.rows) > 1 and any(row.condition.indices for row in self.rows):
            raise UnsuitedError("its equalities overlap")

    def _read_objective(self, objective: Expr, entry: tuple[Index, ...]) -> None:
        twin = tuple(fresh(index.set) for index in entry)
        to_twin = dict(zip(entry, twin, strict=True))
        slopes = [derivative(objective, unknown, entry) for unknown in self.unknowns]
        hessian = [
            [self.source.in_entries(-derivative(slope, unknown, twin)) for unknown in self.unknowns]
            for slope in slopes
        ]
        kernel = self.source.entry(entry[0], twin[0])
        same_channel = delta(entry[1], twin[1]) if entry[1:] else ONE
        same_entry = delta(entry[0], twin[0]) * same_channel

        weights = [_cofactor(block, kernel * same_channel) for block in hessian[0]]
        if any(len(weight) != 1 for weight in weights):
            raise UnsuitedError("its multipliers do not all enter through the kernel matrix")
        first, rest = next(weights[0].opened()).split(lambda factor: entry[0] in factor.free)
        scale = rest.split(lambda factor: bool(factor.free))[1].closed()
        to_entry = dict(zip(twin, entry, strict=True))
        signs = [divide(weight, scale * first.body()).renamed(to_entry) for weight in weights]
        ridges = [_cofactor(row[place], same_entry) for place, row in enumerate(hessian)]
        pair = scale * signs[0] * signs[0].renamed(to_twin)
        plain = hessian[0][0] - (pair * kernel * same_channel + ridges[0] * same_entry)
        shift = divide(_cofactor(plain, same_channel), pair)

        for (u, left), (v, right) in product(enumerate(signs), repeat=2):
            block = scale * left * right.renamed(to_twin) * (kernel + shift) * same_channel
            if shift.free or expand(block + ridges[u] * same_entry * (u == v)) != hessian[u][v]:
                raise UnsuitedError("its quadratic part is more than a kernel and a diagonal")
        if not is_nonnegative(scale) or not all(ridge.free <= set(entry) for ridge in ridges):
            raise UnsuitedError("its quadratic part is more than a kernel and a diagonal")
        self.scale, self.shift = Compiled(scale), Compiled(shift)
        self.constant = Compiled(-without(objective, *self.unknowns))
        self.signs = [Compiled(sign, entry) for sign in signs]
        self.gains = [Compiled(without(slope, *self.unknowns), entry) for slope in slopes]
        self.ridges = [Compiled(ridge, entry) for ridge in ridges] if any(ridges) else None

    def _row(self, condition: Constraint, entry: tuple[Index, ...]) -> _Row:
        """Over all entries, or over the entries of each point."""
        is_per_point = [index.set for index in condition.indices] == [entry[0].set]
        is_linear = condition.is_linear and condition.expr.has("multiplier")
        if not is_linear or (condition.indices and not is_per_point):
            raise UnsuitedError("it has a constraint that is neither a bound nor a plain sum")
        slopes = [derivative(condition.expr, unknown, entry) for unknown in self.unknowns]
        if is_per_point:
            own = [_cofactor(slope, delta(condition.indices[0], entry[0])) for slope in slopes]
            if (
                not condition.is_equality
                or [o * delta(condition.indices[0], entry[0]) for o in own] != slopes
            ):
                raise UnsuitedError("it has a constraint that is neither a bound nor a plain sum")
            slopes = [slope.renamed({condition.indices[0]: entry[0]}) for slope in own]
        offset = Compiled(without(condition.expr, *self.unknowns), condition.indices)
        return _Row(condition, offset, [Compiled(slope, entry) for slope in slopes])

    def bind(self, values: Values, gram: Gram | None = None, tight: bool = True) -> KernelProblem:
        """A summed inequality is taken as an equality if `tight`, and otherwise left out.

        `gram` stands in for the kernel matrix of the values' own space.
        """
        self._poles.require_none(values)
        return KernelProblem(
            self, values, self.source.gram(values) if gram is None else gram, tight
        )

    def solve(self, values: Values, solver: Solver) -> tuple[KernelProblem, KernelSolution]:
        """Try a summed inequality as an equality; its multiplier's sign says if that was right."""
        place = next((n for n, row in enumerate(self.rows) if not row.condition.is_equality), None)
        try:
            problem = self.bind(values)
        except UnsuitedError:
            if place is None or not (loose := self._solve_without(place, values, solver)):
                raise
            return loose
        solution = solver(problem.qp)
        if place is None or solution.status in ("unbounded", "unconverged"):
            return problem, solution
        if solution.status != "infeasible" and problem.row_multipliers(solution)[place] >= 0:
            return problem, solution
        return self._solve_without(place, values, solver) or (problem, solution)

    def _solve_without(
        self, place: int, values: Values, solver: Solver
    ) -> tuple[KernelProblem, KernelSolution] | None:
        """The solution without the inequality, if that happens to meet it."""
        problem, row = self.bind(values, tight=False), self.rows[place]
        solution = solver(problem.qp)
        room = row.offset(values) + problem.joined(row.slopes, values) @ (
            solution.a / problem.signs
        )
        is_met = room >= 0 and solution.status != "unbounded"
        return (problem, solution) if is_met or solution.status == "unconverged" else None


def _cofactor(expr: Expr, key: Expr) -> Expr:
    """What multiplies the factors of `key` in the expression."""
    wanted = set(key.factors())
    parts = gather(expr, wanted.__contains__)
    return next((part.cofactor for part in parts if part.key == key), Expr())


class KernelProblem:
    """A plan with data: `qp` for a solver, and the way from its solution back to the dual."""

    def __init__(self, plan: KernelPlan, values: Values, gram: Gram, tight: bool) -> None:
        self.plan = plan
        self.layout = layout = Layout(plan.unknowns, values, plan.ranges)
        self.signs = signs = self.joined(plan.signs, values)
        self.scale = scale = float(plan.scale(values))
        if not 0 < np.count_nonzero(signs) == signs.size:
            raise UnsuitedError("a multiplier has no part in the kernel matrix")
        self._box = BoundArrays(plan.bounds, layout, values)
        ends = self._box.lower * signs, self._box.upper * signs
        shape = layout.shapes[plan.unknowns[0].name]
        places = np.arange(prod(shape))
        if len(layout.places) > 1 or plan.ranges:
            places = layout.join(dict.fromkeys(layout.places, places))
        points, channels = np.divmod(places, shape[1]) if shape[1:] else (places, None)
        self._rows = [row for row in plan.rows if tight or row.condition.is_equality]
        groups, totals = self._grouped(values, points)
        self.qp = KernelQP(
            gram,
            self.joined(plan.gains, values) / (scale * signs),
            np.where(signs > 0, *ends),
            np.where(signs < 0, *ends),
            points,
            groups,
            totals,
            ridge=self.joined(plan.ridges, values) / (scale * signs**2) if plan.ridges else None,
            shift=float(plan.shift(values)) if plan.shift.expr else 0.0,
            channels=channels,
            constant=float(plan.constant(values)) / scale if plan.constant.expr else 0.0,
        )

    def joined(self, parts: list[Compiled], values: Values) -> Floats:
        """One array over the variables, from one for each of the dual's unknowns."""
        if len(parts) == 1 and not self.plan.ranges:
            return np.asarray(parts[0](values), np.float64).ravel()
        named = dict(zip(self.layout.places, (part(values) for part in parts), strict=True))
        return np.asarray(self.layout.join(named), dtype=np.float64)

    def _grouped(self, values: Values, points: Ints) -> tuple[Ints, Floats]:
        """Variables whose columns in the equalities are the same make one group."""
        if not self._rows:
            self.mixing = np.empty((0, 0))
            return np.full(len(points), -1), np.empty(0)
        columns = np.array([self.joined(row.slopes, values) / self.signs for row in self._rows])
        targets = -np.concatenate([row.offset(values).ravel() for row in self._rows])
        if len(columns) == 1 and columns[0, 0] and not np.count_nonzero(columns != columns[0, 0]):
            self.mixing = columns[:, :1]
            is_per_point = bool(self._rows[0].condition.indices)
            if is_per_point and not np.bincount(points, minlength=len(targets)).all():
                raise UnsuitedError("a point has a sum but no multipliers")
            groups = points if is_per_point else np.zeros(len(points), np.intp)
            return groups, targets / columns[0, 0]
        groups = np.full(len(points), -1)
        pending = columns.any(axis=0)
        distinct: list[Floats] = []
        while pending.any() and len(distinct) < len(targets):
            distinct.append(columns[:, pending.argmax()])
            members = (columns == distinct[-1][:, None]).all(axis=0)
            groups[members] = len(distinct) - 1
            pending &= ~members
        self.mixing = np.array(distinct).T
        if (
            pending.any()
            or self.mixing.shape != (len(targets),) * 2
            or not np.linalg.det(self.mixing)
        ):
            raise UnsuitedError("its equalities do not recombine into sums over disjoint groups")
        return groups, np.linalg.solve(self.mixing, targets)

    def row_multipliers(self, solution: KernelSolution) -> Floats:
        """That of each summed condition in use, from the middle of each group's interval."""
        return self.unmixed(optimality.midpoints(solution.multipliers))

    def unmixed(self, of_groups: Floats) -> Floats:
        """The summed conditions' multipliers, from a row for each group of the `KernelQP`."""
        scaled = self.scale * of_groups
        if self.mixing.size <= 1:
            return np.asarray(scaled / self.mixing.item()) if len(scaled) else scaled
        return np.asarray(np.linalg.solve(self.mixing.T, scaled), dtype=np.float64)

    def answer(self, solution: KernelSolution) -> dict[str, Floats]:
        """The dual's unknowns and the multipliers of its conditions, by name."""
        qp = self.qp
        gradient = optimality.gradient(qp, solution.a, solution.values)
        reduced = gradient - np.append(optimality.midpoints(solution.multipliers), 0)[qp.groups]
        multipliers = {row.condition.multiplier.name: np.zeros(()) for row in self.plan.rows}
        found = self.row_multipliers(solution)
        for place, row in enumerate(self._rows):
            multiplier = found if row.condition.indices else np.asarray(found[place])
            multipliers[row.condition.multiplier.name] = (
                multiplier if row.condition.is_equality else np.maximum(multiplier, 0)
            )
        return {
            **self.layout.split(solution.a / self.signs + 0.0),
            **self._box.multipliers(-self.scale * self.signs * reduced),
            **multipliers,
        }
