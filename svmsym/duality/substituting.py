"""Solving a condition for one symbol, and replacing a multiplier or a constraint of a dual."""

from dataclasses import replace

from svmsym.algebra import guards
from svmsym.algebra.building import ONE, divide
from svmsym.algebra.notation import Notation
from svmsym.algebra.rewriting import gather, substitute, terms_with
from svmsym.algebra.scalars import in_lowest_terms
from svmsym.algebra.signs import is_nonzero
from svmsym.algebra.symmetry import is_symmetric
from svmsym.algebra.terms import Expr, Index, fresh, ref
from svmsym.duality.constraint import Constraint
from svmsym.duality.dual import Dual
from svmsym.duality.program import Definition
from svmsym.language.problem import Symbol

FOR_COMBINATIONS = ("theta", "beta", "tau", "phi")
FOR_MATRICES = ("U", "V", "W", "Phi")


def linear_in(expr: Expr, symbol: Symbol, indices: tuple[Index, ...]) -> Definition | None:
    """The a of expr = a·symbol[indices] + (terms without the symbol), if no multiplier is in a."""
    parts = gather(terms_with(expr, symbol), lambda factor: symbol in factor.symbols)
    if len(parts) != 1 or parts[0].bound or parts[0].cofactor.has("multiplier"):
        return None
    order = next(parts[0].key.factors()).indices
    is_entry = sorted(order) == sorted(indices) and parts[0].key == ref(symbol, order)
    scale = parts[0].cofactor
    return Definition(symbol, order, scale) if is_entry and not scale.is_vector else None


def solved_for(expr: Expr, symbol: Symbol, indices: tuple[Index, ...]) -> Definition | None:
    """The symbol's value where expr = 0, if that gives it entry by entry."""
    scale = linear_in(expr, symbol, indices)
    if scale is None or not is_nonzero(scale.value):
        return None
    value = divide(-(expr - scale.value * ref(symbol, scale.indices)), scale.value)
    fits = not symbol.structure or is_symmetric(value, scale.indices)
    return replace(scale, value=value) if fits else None


def reaches_all(dual: Dual, scale: Definition) -> bool:
    """Whether no condition keeps this coefficient of a multiplier from any of its entries."""
    where = guards.guard(scale.value)
    return where == ONE or guards.is_confined(dual.range_of(scale.symbol, scale.indices), where)


def signed_entry(dual: Dual, sign: Constraint) -> Symbol | None:
    """The multiplier of which this constraint says that every entry is nonnegative."""
    for entry in (f for f in sign.expr.factors() if f.symbol in dual.unknowns):
        is_whole = sign.is_inequality and len(entry.free) == len(entry.indices)
        if is_whole and sign.expr == entry.expr() * sign.where:
            is_all = reaches_all(dual, Definition(entry.symbol, entry.indices, sign.where))
            return entry.symbol if is_all else None
    return None


def sign_of(dual: Dual, multiplier: Symbol) -> Constraint | None:
    """The condition multiplier ≥ 0, or ⪰ 0."""
    return next((c for c in dual.constraints if c.origin == multiplier), None)


def have_one_range(dual: Dual, first: Symbol, second: Symbol) -> bool:
    """Whether two multipliers over the same sets have entries at the same indices."""
    at = tuple(map(fresh, first.sets))
    return dual.range_of(first, at) == dual.range_of(second, at)


def substituted(dual: Dual, definition: Definition, *new: Symbol) -> Dual:
    def change(expr: Expr) -> Expr:
        if definition.symbol not in expr.symbols:
            return expr
        return in_lowest_terms(
            substitute(expr, definition.symbol, definition.indices, definition.value)
        )

    conditions = tuple(c.mapped(change) for c in dual.constraints)
    unknowns = [s for old in dual.unknowns for s in (new if old == definition.symbol else [old])]
    return Dual(change(dual.objective), conditions, tuple(unknowns))


def lacking(dual: Dual, *removed: Constraint) -> Dual:
    return replace(dual, constraints=tuple(c for c in dual.constraints if c not in removed))


def combination_of(notation: Notation, old: Symbol, indices: tuple[Index, ...]) -> Symbol:
    """A new multiplier in the place of an old one."""
    name = notation.unused(*(FOR_MATRICES if old.structure else FOR_COMBINATIONS))
    return notation.declare(name, "multiplier", indices, structure=old.structure)
