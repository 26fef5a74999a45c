"""The KKT conditions of a derivation as formulas, and their size at a point."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from numeric.arrays import Numbers
from svmsym.algebra.building import call, hold, power, product, square
from svmsym.algebra.relations import is_relation
from svmsym.algebra.rewriting import derivative, expand, flatten
from svmsym.algebra.terms import Expr, Index, Term
from svmsym.compile.codegen import SPACE, UNIT, Values
from svmsym.compile.compiled_dual import CompiledDual
from svmsym.duality.constraint import Constraint
from svmsym.duality.norms import norm_terms
from svmsym.duality.pipeline import Duality
from svmsym.duality.program import Program
from svmsym.language import cones

TINY = float(np.finfo(np.float64).smallest_subnormal)
"""Keeps a rational that is not 0 from being rounded to 0."""


@dataclass(frozen=True)
class Conditions:
    primal: list[Constraint]
    dual: list[Constraint]
    stationarity: list[Constraint]
    complementarity: list[Constraint]

    def named(self) -> dict[str, list[Constraint]]:
        return {
            "primal feasibility": self.primal,
            "dual feasibility": self.dual,
            "stationarity": self.stationarity,
            "complementarity": self.complementarity,
        }


@lru_cache(maxsize=16)
def kkt_conditions(duality: Duality) -> Conditions:
    program = duality.program
    products = [constraint.complementarity for constraint in program.signed]
    within, balanced = subgradients(program, program.lagrangian)
    return Conditions(
        list(duality.squared.constraints),
        [*duality.dual.constraints, *within],
        slopes(program, program.lagrangian),
        [*products, *balanced],
    )


def slopes(program: Program, function: Expr) -> list[Constraint]:
    """That the function is stationary in each unknown that stands under no norm."""
    kinked = {e.symbol for term in norm_terms(function, program.notation) for e in term.entries}
    entries = ((u, program.notation.indices_of(u)) for u in program.unknowns if u not in kinked)
    return [
        Constraint(expand(derivative(function, u, at)), cones.ZERO, at, origin=u)
        for u, at in entries
    ]


def subgradients(program: Program, function: Expr) -> tuple[list[Constraint], list[Constraint]]:
    """That each c‖u‖ + ⟨r, u⟩ in the function is at its least: ‖r‖ ≤ c, and the sum is 0."""
    terms = list(norm_terms(function, program.notation))
    return (
        [
            Constraint(t.room, cones.SECOND_ORDER, t.indices, parts=t.dual_parts, norm=t.norm.dual)
            for t in terms
        ],
        [Constraint(t.value, cones.ZERO, t.indices) for t in terms],
    )


@dataclass(frozen=True)
class Residuals:
    functions: CompiledDual
    values: Values

    def value(self, constraint: Constraint) -> Numbers:
        return np.asarray(self._value(constraint.expr, constraint.indices))

    def worst(self, constraints: Iterable[Constraint]) -> float:
        """The greatest breach, which is 0 only if there is none at all."""
        found = [0.0]
        for constraint in constraints:
            breach = np.max(constraint.cone.violation(self.value(constraint)))
            found.append(float(breach) + TINY * bool(breach > 0))
        return float(np.max(found))

    def size(self, constraints: Iterable[Constraint]) -> float:
        """The largest of the constraints' `terms`."""
        return max((self.terms(r.expr, r.indices) for r in constraints), default=0.0)

    def terms(self, expr: Expr, indices: tuple[Index, ...] = (), apart: bool = False) -> float:
        """The sum of the sizes of an expression's terms, at its largest entry.

        A sum of vectors counts by its length, or by their lengths if they are taken `apart`.
        """
        apart = apart and isinstance(self.values[UNIT], float)
        parts = (self._value(size, indices) for size in _magnitudes(expr, apart))
        # Multiplied out, the square under a norm at its tip may fall just below 0 and have no root.
        sizes = (np.where(part == part, np.abs(part), 0) for part in parts)
        return float(np.max(sum(sizes)))

    def _value(self, expr: Expr, indices: tuple[Index, ...]) -> Any:
        """A vector counts by its length."""
        value = self.functions.evaluate(expr, self.values, indices)
        if not expr.is_vector:
            return value
        images = value if expr.space or not value.any() else self.values[SPACE].metric(value)
        squares = np.abs((value * images).sum(axis=-1))
        return np.sqrt(np.asarray(squares, dtype=np.float64)) + TINY * (squares != 0)


@lru_cache(maxsize=256)
def _magnitudes(expr: Expr, apart: bool) -> list[Expr]:
    terms = flatten(expr, lambda factor: factor.head == "group").opened()
    return [_magnitude(term, apart) for term in terms]


def _magnitude(term: Term, apart: bool) -> Expr:
    whole = term.closed()
    if whole.is_vector:
        return power(square(term.body()), Fraction(1, 2)).summed(term.bound) if apart else whole
    # Entry by entry, a double sum over the data's inner products would fill a square matrix.
    if any(f.head == "dot" and len(f.free) > 1 and not f.has("unknown") for f in term.factors):
        return whole
    conditions, rest = term.split(is_relation)
    # Factor by factor, a sum stays a contraction, and no array has all of its indices.
    if term.bound and min(rest.factors.values(), default=0) > 0:
        sizes = (call("abs", hold(factor.expr(p))) for factor, p in rest.factors.items())
        size = product(sizes) * abs(rest.coefficient)
    else:
        size = call("abs", hold(rest.body()))
    return (conditions.body() * size).summed(term.bound)
