"""The one type of constraint, for a primal, a dual and the KKT conditions alike."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from svmsym.algebra.building import inner
from svmsym.algebra.terms import NO_SYMBOL, Expr, Index, ref, total
from svmsym.language import cones
from svmsym.language.cones import Cone
from svmsym.language.problem import Symbol, WrittenConstraint


@dataclass(frozen=True)
class Constraint:
    """expr ∈ cone for all indices: expr ≥ 0, or expr = 0.

    A constraint of the dual has an `origin`: the primal unknown whose minimum imposed it, or the
    multiplier whose sign it is. One of the primal has a `link`, which is how it was written.
    """

    expr: Expr
    cone: Cone
    indices: tuple[Index, ...]
    multiplier: Symbol = NO_SYMBOL
    origin: Symbol = NO_SYMBOL
    link: WrittenConstraint | None = None

    @property
    def is_equality(self) -> bool:
        return self.cone == cones.ZERO

    @property
    def written(self) -> WrittenConstraint:
        assert self.link is not None, "a dual's constraint is put in writing by `written_condition`"
        return self.link

    @property
    def product(self) -> Expr:
        """⟨multiplier, expr⟩, which complementarity makes 0 at an optimum."""
        return inner(ref(self.multiplier, self.indices), self.expr)

    def mapped(self, change: Callable[[Expr], Expr]) -> Constraint:
        return replace(self, expr=change(self.expr))


def products(constraints: Iterable[Constraint]) -> Expr:
    """Σ ⟨multiplier, expr⟩. A Lagrangian takes it from a minimum, or adds it to a maximum."""
    return total(c.product.summed(c.indices) for c in constraints)
