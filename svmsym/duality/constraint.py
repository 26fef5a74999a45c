"""The one type of constraint, for a primal, a dual and the KKT conditions alike."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from fractions import Fraction

from svmsym.algebra.building import ZERO, hold, inner, power, square
from svmsym.algebra.rewriting import degree
from svmsym.algebra.terms import NO_SYMBOL, Expr, Index, ref, total
from svmsym.language import cones
from svmsym.language.cones import Cone
from svmsym.language.problem import Symbol, WrittenConstraint


@dataclass(frozen=True)
class Part:
    """Σ_bound weight·expr², one of the squares under a norm. `expr` may be a vector.

    In a constraint, `multiplier` is the entry of the symbol that multiplies `expr`.
    """

    expr: Expr
    weight: Expr
    bound: tuple[Index, ...]
    multiplier: Expr = ZERO

    def mapped(self, change: Callable[[Expr], Expr]) -> Part:
        return replace(self, expr=change(self.expr), weight=change(self.weight))


def squares(parts: Iterable[Part]) -> Expr:
    return total((hold(part.weight) * square(part.expr)).summed(part.bound) for part in parts)


def length(parts: Iterable[Part]) -> Expr:
    return power(squares(parts), Fraction(1, 2))


@dataclass(frozen=True)
class Constraint:
    """expr ∈ cone for all indices: expr ≥ 0, or expr = 0.

    In the second-order cone, expr is `limit` less the norm of the `parts`. Its `multiplier` then
    multiplies the limit, and each part has one of its own.

    A constraint of the dual has an `origin`: the primal unknown whose minimum imposed it, or the
    multiplier whose sign it is. One of the primal has a `link`, which is how it was written.
    """

    expr: Expr
    cone: Cone
    indices: tuple[Index, ...]
    multiplier: Symbol = NO_SYMBOL
    origin: Symbol = NO_SYMBOL
    link: WrittenConstraint | None = None
    parts: tuple[Part, ...] = ()

    @property
    def is_equality(self) -> bool:
        return self.cone == cones.ZERO

    @property
    def is_linear(self) -> bool:
        """Whether it is a row of a linear program in the unknowns and multipliers."""
        order = degree(self.expr, lambda symbol: symbol.role in ("unknown", "multiplier"))
        return order <= 1 and self.cone != cones.SECOND_ORDER

    @property
    def written(self) -> WrittenConstraint:
        assert self.link is not None, "a dual's constraint is put in writing by `written_condition`"
        return self.link

    @property
    def limit(self) -> Expr:
        return self.expr + length(self.parts)

    @property
    def multipliers(self) -> list[Symbol]:
        return [self.multiplier, *(s for part in self.parts for s in part.multiplier.symbols)]

    @property
    def product(self) -> Expr:
        """⟨multiplier, expr⟩, which complementarity makes 0 at an optimum."""
        others = (inner(part.multiplier, part.expr).summed(part.bound) for part in self.parts)
        return total([inner(ref(self.multiplier, self.indices), self.limit), *others])

    def mapped(self, change: Callable[[Expr], Expr]) -> Constraint:
        parts = tuple(part.mapped(change) for part in self.parts)
        return replace(self, expr=change(self.limit) - length(parts), parts=parts)


def products(constraints: Iterable[Constraint]) -> Expr:
    """Σ ⟨multiplier, expr⟩. A Lagrangian takes it from a minimum, or adds it to a maximum."""
    return total(c.product.summed(c.indices) for c in constraints)
