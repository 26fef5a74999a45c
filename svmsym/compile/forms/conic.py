"""Any convex problem as a sparse conic program, whose multipliers are a point of the derived dual.

It is the reformulated primal that is lowered. A primal-dual solver then gives its unknowns and its
multipliers together, so no formula has to recover one from the other, and none divides 0 by 0.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.linalg import lapack, solve_triangular

from numeric.arrays import Floats
from numeric.conic.program import ConicSolution
from numeric.gram import Gram
from numeric.memory import require_array
from numeric.newton.features import CholeskyFactor, thin_factor
from svmsym.compile.codegen import SPACE, Compiled, Values
from svmsym.compile.forms.lowering import ConicLowering
from svmsym.compile.forms.matrix_cones import without_round_off
from svmsym.compile.layout import BoundArrays, Layout, split_bounds
from svmsym.compile.spaces import Points, Space
from svmsym.duality.constraint import Constraint
from svmsym.duality.pipeline import Duality
from svmsym.duality.program import Program
from svmsym.language.problem import Symbol, dimension_of

FACTOR_COPIES = 4
"""Behind a kernel, the form holds a factor of the kernel matrix, and so many while it is made."""


class ConicPlan:
    @classmethod
    def accepts(cls, duality: Duality) -> ConicPlan:
        return cls(duality)

    def __init__(self, duality: Duality) -> None:
        self.duality = duality
        self.bounds = split_bounds(duality.dual)[0]
        changes = ((r.shown, r.before) for r in duality.rewrites if r.shown)
        self.new_multipliers = [
            (e.copy.name, Compiled(duality.notation.entry(e.unknown), e.indices))
            for e in duality.eliminated_by("range")
        ]
        self.new_multipliers += [
            (new.symbol.name, Compiled(new.value, new.indices))
            for new, before in changes
            if new.symbol not in before.unknowns
        ]

    def bind(self, values: Values) -> ConicProblem:
        return ConicProblem(self, values)


class LoweredProgram:
    """`conic` is the program with data. Behind a kernel K = LLᵀ, its points are the rows of L."""

    def __init__(self, program: Program, values: Values) -> None:
        self._unknowns, self._gram = program.unknowns, values[SPACE].gram
        self._values = values if self._gram is None else self._with_features(values)
        self._lowering = ConicLowering(program, self._values)
        self.conic = self._lowering.conic

    def _with_features(self, values: Values) -> Values:
        features, self._pivots = thin_factor(self._gram) or _whole_factor(self._gram)
        self._triangle, plain = features[self._pivots, : len(self._pivots)], Space()
        points = {
            name: replace(p, rows=features[p.start :][: p.rows.shape[0]], space=plain)
            for name, p in values.items()
            if isinstance(p, Points) and p.space is values[SPACE]
        }
        return {**values, **points, SPACE: plain, dimension_of(""): features.shape[1]}

    def marked(self, constraints: Iterable[Constraint]) -> Floats:
        """1 or the identity in the rows of these constraints, and 0 in the others."""
        marks = np.zeros(len(self.conic.b))
        for constraint in constraints:
            symbol = constraint.multiplier
            ones = np.ones(Layout((symbol,), self._values).shapes[symbol.name])
            ones = ones * np.eye(ones.shape[-1]) if constraint.is_semidefinite else ones
            marks[self._lowering.rows[symbol]] = self._lowering.packings[symbol] @ ones.ravel()
        return marks

    def unknowns(self, x: Floats) -> dict[str, Floats]:
        whole = np.zeros(len(self._lowering.variables))
        whole[self._lowering.variables] = x
        named = {s.name: np.asarray(whole[self._lowering.columns[s.name]]) for s in self._unknowns}
        named |= {s.name: without_round_off(named[s.name]) for s in self._unknowns if s.structure}
        return self._as_values(self._unknowns, named)

    def multipliers(self, z: Floats) -> dict[str, Floats]:
        rows = self._lowering.rows
        flat = np.concatenate([[], *(z[at] @ self._lowering.packings[s] for s, at in rows.items())])
        return self._as_values(rows, Layout(tuple(rows), self._values).split(flat))

    def _as_values(self, symbols: Iterable[Symbol], named: dict[str, Floats]) -> dict[str, Floats]:
        """Behind a kernel, generated code takes a vector as coefficients over the points."""
        for name in (s.name for s in symbols if self._gram and s.is_vector and not s.space):
            *shape, width = named[name].shape
            coordinates = named[name].reshape(-1, width).T[: len(self._pivots)]
            spread = np.zeros((len(self._gram), coordinates.shape[1]))
            spread[self._pivots] = solve_triangular(
                self._triangle, coordinates, trans="T", lower=True, check_finite=False
            )
            named[name] = spread.T.reshape(*shape, -1)
        return named


def _whole_factor(gram: Gram) -> CholeskyFactor:
    what = "this dual needs the whole kernel matrix, {}, which with its factor"
    require_array((len(gram),) * 2, what, FACTOR_COPIES)
    factor, order, rank, _ = lapack.dpstrf(gram.whole(), lower=True)
    return CholeskyFactor(
        np.tril(factor)[np.argsort(order), : max(rank, 1)], (order[:rank] - 1).tolist()
    )


class ConicProblem(LoweredProgram):
    def __init__(self, plan: ConicPlan, values: Values) -> None:
        super().__init__(plan.duality.program, values)
        self._plan, self._givens = plan, values

    def answer(self, solution: ConicSolution) -> dict[str, Floats]:
        """The primal's unknowns and multipliers, and the dual's unknowns within their bounds."""
        answer = self.unknowns(solution.x) | self.multipliers(solution.z)
        for name, formula in self._plan.new_multipliers:
            answer[name] = formula({**self._givens, **answer})
        numbers = tuple(u for u in self._plan.duality.dual.unknowns if not u.is_vector)
        layout = Layout(numbers, self._givens)
        box = BoundArrays(self._plan.bounds, layout, self._givens)
        return answer | layout.split(np.clip(layout.join(answer), box.lower, box.upper) + 0.0)
