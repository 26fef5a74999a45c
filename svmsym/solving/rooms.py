"""What each point's constraints have to spare before a slack is paid for."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from numeric.arrays import Floats, Numbers
from svmsym.algebra import guards
from svmsym.algebra.building import inner
from svmsym.algebra.rewriting import degree, derivative, expand, terms_with, without
from svmsym.algebra.signs import is_nonnegative, is_positive
from svmsym.algebra.terms import Expr, Index, fresh, ref
from svmsym.compile.codegen import Values
from svmsym.compile.compiled_dual import CompiledDual
from svmsym.duality.constraint import Constraint
from svmsym.duality.pipeline import Duality
from svmsym.errors import UnsupportedError
from svmsym.explain.boundaries import normal_of
from svmsym.language import syntax
from svmsym.language.library import REMEMBERED
from svmsym.language.problem import Symbol
from svmsym.language.task import task_of

NEGLIGIBLE = 1e-7


@dataclass(frozen=True, eq=False)
class Room:
    """`size` is NaN at a point of which the constraint says nothing.

    Where it `is_tight`, complementarity says that the size is 0 but for the solver's error.
    """

    size: Floats
    is_tight: Numbers


def rooms_of(functions: CompiledDual, values: Values) -> list[Room]:
    """One for each constraint that sets a margin, a tube or a boundary."""
    duality = functions.duality
    if task_of(duality.primal).features is None or duality.primal.data_set is None:
        return []
    points = _points_of(functions)
    return [
        points.under(constraint, points.rows[constraint], values) for constraint in points.judging
    ]


def _judges(duality: Duality, row: Expr, index: Index) -> bool:
    """Whether it holds the model to the point's label, as f ≥ 0 and y·f ≤ 5 do not."""
    task = task_of(duality.primal)
    features, label = task.features, task.label
    if features is None or features not in row.symbols:
        return False
    if label is None or task.kind != "two classes":
        return label is None or label in guards.unguarded(row).symbols
    if normal := normal_of(duality.primal, duality.notation):
        # How the room changes as the point moves along y·w, away from the other class.
        (w, axes), point = normal, fresh(index.set)
        at = [next((axis for axis in axes if axis.set == own), point) for own in features.sets]
        with suppress(UnsupportedError):
            slope = inner(derivative(row, features, at), w).summed((point, *axes))
            gain = expand(slope * ref(label, (index,)))
            if gain and is_nonnegative(-gain):
                return False
    return label in row.symbols


class _Points:
    """The inequalities that are stated point by point, as `rows` with one index.

    Those that are `judging` hold the model to the point's label.
    """

    def __init__(self, functions: CompiledDual) -> None:
        self.functions = functions
        primal, program = functions.duality.primal, functions.duality.program
        assert primal.data_set is not None
        self.index, self.features = fresh(primal.data_set), task_of(primal).features
        self.rows = {
            c: expand(c.expr).renamed({c.indices[0]: self.index})
            for c in program.constraints
            if c.multiplier.sets == (primal.data_set,) and c.is_inequality
        }
        self.judging = [
            c for c, row in self.rows.items() if _judges(functions.duality, row, self.index)
        ]
        model = syntax.names_in(primal.predict or syntax.ZERO)
        self.slacks = [unknown for unknown in program.unknowns if unknown.name not in model]
        others = (c.expr for c in program.constraints if c not in self.rows)
        self.paid = program.objective.symbols.union(*(expr.symbols for expr in others))
        # One that enters nonlinearly is paid for through another, as ξ is in ξ³ ≤ t.
        rows = self.rows.values()
        self.paid |= {s for s in self.slacks if any(degree(row, s.__eq__) > 1 for row in rows)}

    def under(
        self,
        constraint: Constraint,
        expr: Expr,
        values: Values,
        done: frozenset[Symbol] = frozenset(),
    ) -> Room:
        """The room of the expression, at the points for which the constraint holds."""
        room = self._room(expr, values, done)
        applies = self._floats(guards.guard(self.rows[constraint]), values) != 0
        multiplier = np.asarray(values[constraint.multiplier.name], dtype=np.float64)
        is_weighted = applies & (multiplier > NEGLIGIBLE * multiplier.max())
        return Room(np.where(applies, room.size, np.nan), room.is_tight & is_weighted)

    def _room(self, expr: Expr, values: Values, done: frozenset[Symbol]) -> Room:
        """A slack that is paid for rests on its floor, or at 0. Any other gives all that it can.

        So with ξ ≥ 0 and ξ ≥ t − 1, where only ξ is paid for, t ≥ y − f leaves 1 − (y − f).
        """
        varying = (s for s in self.slacks if s not in done and terms_with(expr, s).free)
        if (slack := next(varying, None)) is None:
            size = self._floats(expr, values)
            return Room(size, np.ones(size.shape, dtype=bool))
        is_paid, done, options = slack in self.paid, done | {slack}, []
        for constraint, bound in self.rows.items():
            # A bound must not bring back a slack that has already gone.
            if bound.symbols & done != {slack} or (is_paid and self.features in bound.symbols):
                continue
            ratio = guards.quotient(terms_with(expr, slack), terms_with(bound, slack))
            sign = guards.for_signs(ratio if is_paid else -ratio)
            if not ratio.has("unknown") and is_positive(sign):
                options.append(self.under(constraint, expand(expr - ratio * bound), values, done))
        is_own = self.index.set in slack.sets
        rest = self._room(without(expr, slack) if is_own else expr, values, done)
        if not options:
            return Room(rest.size, rest.is_tight & (not is_own))
        size = (np.fmax if is_paid else np.fmin).reduce([option.size for option in options])
        is_tight = np.any([own.is_tight & (own.size == size) for own in options], axis=0)
        return Room(np.where(np.isnan(size), rest.size, size), is_tight)

    def _floats(self, expr: Expr, values: Values) -> Floats:
        found = self.functions.evaluate(expr, values, (self.index,))
        return np.asarray(found, dtype=np.float64)


# Generated code is remembered by its formula, so every solve must use the same index.
_points_of = lru_cache(maxsize=REMEMBERED)(_Points)
