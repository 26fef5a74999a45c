"""One step towards the shortest dual, and what the rules that take such steps share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from svmsym.algebra import guards
from svmsym.algebra.notation import Notation
from svmsym.algebra.rewriting import derivative, expand, substitute
from svmsym.algebra.signs import is_nonnegative
from svmsym.algebra.terms import Expr, fresh, ref
from svmsym.duality.constraint import Constraint
from svmsym.duality.dual import Dual
from svmsym.duality.program import Definition, Program
from svmsym.duality.shortening.corners import absorbed, by_signed_parts, pieces
from svmsym.duality.substituting import linear_in, reaches_all
from svmsym.errors import UnsupportedError
from svmsym.language.cones import NONNEGATIVE
from svmsym.language.problem import Symbol


@dataclass(frozen=True)
class Shortening:
    """`gone` gives the unknowns that only `before` has, and `new` those that only `after` has.

    Each side's definitions are in the other side's unknowns. `rule` is "turn", "pair", "least",
    "project", "balance", "relax", "equality", "redundant", "scale" or "span". `bounds` are the
    conditions that the rule used, and `raised` the multipliers that it moved but kept.
    """

    rule: str
    before: Dual
    after: Dual
    gone: tuple[Definition, ...] = ()
    new: tuple[Definition, ...] = ()
    bounds: tuple[Constraint, ...] = ()
    raised: tuple[Symbol, ...] = ()
    factor: Expr | None = None
    """By which the equality that was used is multiplied, or else every multiplier."""

    def applied(self, expr: Expr) -> Expr:
        """A formula in the unknowns of `after`."""
        if expr.symbols.isdisjoint(d.symbol for d in self.gone):
            return expr
        if self.rule == "pair":
            return by_signed_parts(expand(expr), self.gone[0], self.gone[1], self.new[0].symbol)
        for d in self.gone:
            expr = substitute(expr, d.symbol, d.indices, d.value)
        return absorbed(expr)


@dataclass(frozen=True)
class Context:
    """`stated` is the user's problem, and `program` the one that was dualised.

    The user gave the multipliers in `named` their names, and so wants to see them. `unscaled`
    has the program's multiplier for each that is a multiple of one.
    """

    stated: Program
    program: Program
    named: frozenset[str]
    unscaled: Mapping[Symbol, Symbol]

    @property
    def notation(self) -> Notation:
        return self.program.notation

    def spare(self, dual: Dual, structure: str = "") -> list[Symbol]:
        """The multipliers that may go, the latest first. A dual keeps at least one.

        The entries of a symmetric one cannot be chosen one by one, so a rule must ask for those.
        """
        unknowns = reversed(dual.unknowns) if dual.unknowns[1:] else ()
        unnamed = (
            s
            for s in unknowns
            if self.unscaled.get(s, s).name not in self.named and s.structure == structure
        )
        return [symbol for symbol in unnamed if _is_smooth(dual, symbol)]


def _is_smooth(dual: Dual, symbol: Symbol) -> bool:
    """Whether the symbol stands under no corner yet."""
    try:
        for function in (dual.objective, *(c.expr for c in dual.constraints)):
            derivative(function, symbol, [fresh(index_set) for index_set in symbol.sets])
    except UnsupportedError:
        return False
    return True


def uses(dual: Dual, *symbols: Symbol) -> list[Constraint]:
    return [c for c in dual.constraints if not c.expr.symbols.isdisjoint(symbols)]


def bound_on(
    symbol: Symbol, condition: Constraint, dual: Dual, notation: Notation
) -> tuple[int, Expr] | None:
    """1 and a lower bound on the symbol's declared entry, or −1 and an upper one."""
    scale = linear_in(condition.expr, symbol, condition.indices)
    if scale is None or not condition.is_inequality or not reaches_all(dual, scale):
        return None
    if not (slope := guards.within(scale.value, condition.where).value):
        return None
    own = ref(symbol, scale.indices) * scale.value
    naming = dict(zip(scale.indices, notation.indices_of(symbol), strict=True))
    return 1 if slope > 0 else -1, ((own - condition.expr) * (1 / slope)).renamed(naming)


def with_constraints(dual: Dual, changed: Mapping[Constraint, Constraint]) -> Dual:
    """With some conditions changed. A bound on a corner becomes one on each of its pieces."""
    constraints = []
    for old in dual.constraints:
        new = changed.get(old, old)
        if old not in changed or old.cone != NONNEGATIVE:
            constraints.append(new)
        else:
            needed = (piece for piece in pieces(new.expr) if not is_nonnegative(piece))
            constraints += [replace(new, expr=piece) for piece in needed]
    return replace(dual, constraints=tuple(constraints))
