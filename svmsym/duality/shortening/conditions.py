"""Rules on a dual's conditions: signs that face the wrong way, equalities, and redundant bounds."""

from collections.abc import Sequence
from dataclasses import replace

from svmsym.algebra import rewriting
from svmsym.algebra.rewriting import derivative, expand, without
from svmsym.algebra.signs import is_nonnegative, is_positive
from svmsym.algebra.terms import Expr, Factor, fresh, ref, total
from svmsym.duality.constraint import Constraint
from svmsym.duality.dual import Dual
from svmsym.duality.elimination import quotients
from svmsym.duality.facts import follows, follows_from
from svmsym.duality.program import FOR_INEQUALITIES, Definition, is_multiplier
from svmsym.duality.shortening.shortening import Context, Shortening, uses
from svmsym.duality.substituting import lacking, linear_in, signed_entry, substituted
from svmsym.language.cones import NONNEGATIVE
from svmsym.language.problem import Symbol


def _slope(expr: Expr, raised: Sequence[Symbol]) -> Expr:
    """How it changes as the same entry of each of these multipliers rises."""
    at = [fresh(index_set) for index_set in raised[0].sets]
    return total(derivative(expr, symbol, at) for symbol in raised)


def _falls(expr: Expr, raised: Sequence[Symbol]) -> bool:
    slope = _slope(expr, raised)
    return is_nonnegative(-slope) or is_nonnegative(-expand(slope))


def only_harms(dual: Dual, raised: Sequence[Symbol], bounds: Sequence[Constraint]) -> bool:
    """Whether raising these helps neither the objective nor any condition but their bounds."""
    others = [c for c in uses(dual, *raised) if c not in bounds]
    functions = [dual.objective, *(c.expr * side for c in others for side in c.cone.sides)]
    return all(_falls(function, raised) for function in functions)


def relaxed(dual: Dual, raised: Sequence[Symbol], bounds: Sequence[Constraint]) -> list[Shortening]:
    """Σ m = c becomes Σ m ≤ c, if raising m changes nothing else but the room in its bounds."""
    others = [c for c in uses(dual, *raised) if c not in bounds]
    touched = [c for c in others if expand(_slope(c.expr, raised))]
    match touched:
        case [equality] if equality.is_equality and not equality.indices and raised[0].sets:
            slope = expand(_slope(equality.expr, raised))
            side = next((side for side in (1, -1) if is_positive(slope * -side)), 0)
            if side and not slope.has("multiplier") and not expand(_slope(dual.objective, raised)):
                new = replace(equality, expr=equality.expr * side, cone=NONNEGATIVE)
                constraints = tuple(new if c == equality else c for c in dual.constraints)
                after = replace(dual, constraints=constraints)
                return [Shortening("relax", dual, after, bounds=(equality,), raised=tuple(raised))]
    return []


def _follows(claim: Expr, dual: Dual) -> bool:
    """Whether claim ≥ 0, by one of the dual's inequalities and the signs that it states."""
    signed = {signed_entry(dual, c) for c in dual.inequalities}

    def as_unknown(factor: Factor) -> Expr | None:
        if not is_multiplier(factor.symbol):
            return None
        kind = "nonnegative" if factor.symbol in signed else "real"
        kind = factor.symbol.kind if factor.is_vector else kind
        return ref(factor.symbol._replace(role="unknown", kind=kind), factor.indices)

    shared = set(filter(is_multiplier, claim.symbols))
    related = (c.expr for c in dual.inequalities if shared <= c.expr.symbols)
    facts = [rewriting.replace(fact, as_unknown) for fact in related]
    claim = rewriting.replace(claim, as_unknown)
    return follows(claim, facts) or any(follows_from(claim, fact) for fact in facts)


def _is_under_a_square(symbol: Symbol, dual: Dual) -> bool:
    """Whether a condition reads m ≤ −‖r‖², which multiplying out would hide."""
    for c in uses(dual, symbol) if not symbol.sets else ():
        scale = linear_in(c.expr, symbol, ()) if c.is_inequality else None
        if scale and is_positive(-scale.value) and is_nonnegative(-without(c.expr, symbol)):
            return True
    return False


def turn_sign(dual: Dual, context: Context) -> list[Shortening]:
    """The multiplier of an equality that can only be negative gives way to its negative."""
    notation = context.notation
    for old in (
        symbol for symbol in dual.unknowns if symbol.kind == "real" and not symbol.structure
    ):
        at = notation.indices_of(old)
        if _follows(-ref(old, at) * dual.range_of(old, at), dual) or _is_under_a_square(old, dual):
            names = FOR_INEQUALITIES if at else ("lambda", *FOR_INEQUALITIES)
            new = notation.declare(notation.unused(*names), "multiplier", at, NONNEGATIVE.kind)
            gone, named = Definition(old, at, -ref(new, at)), Definition(new, at, -ref(old, at))
            return [Shortening("turn", dual, substituted(dual, gone, new), (gone,), (named,))]
    return []


def use_equality(dual: Dual, context: Context) -> list[Shortening]:
    """Terms of the objective that an equality makes 0 go, as Σᵢₖ αᵢₖ − CN does by Σₖ αᵢₖ = C.

    That shifts the equality's own multiplier, so it must not be one of the user's unknowns.
    """
    for equality in (c for c in dual.equalities if c.origin not in context.stated.unknowns):
        sums = Expr(term for term in equality.expr.terms.items() if term[0].bound)
        for term in dual.objective.opened() if sums and not sums.is_vector else ():
            for factor in quotients(term, next(sums.opened()), equality.indices):
                zero = (factor * equality.expr).summed(equality.indices)
                if len(dual.objective - zero) == len(dual.objective) - len(zero):
                    after = replace(dual, objective=dual.objective - zero)
                    return [Shortening("equality", dual, after, bounds=(equality,), factor=factor)]
    return []


def drop_redundant(dual: Dual, context: Context) -> list[Shortening]:
    """A bound that follows from another goes, unless a quotient or a root needs to see it."""
    functions = [dual.objective, *(c.expr for c in dual.constraints)]
    curved = {
        symbol
        for function in functions
        for factor, exponent in function.powers()
        if exponent not in (1, 2) and not factor.args
        for symbol in factor.symbols
    }
    for c in reversed(dual.inequalities):
        is_plain = c.is_linear and c.expr.has("multiplier") and len(c.expr) <= 2
        is_seen = any(map(is_multiplier, curved & c.expr.symbols))
        if is_plain and not is_seen and _follows(c.expr, rest := lacking(dual, c)):
            return [Shortening("redundant", dual, rest, bounds=(c,))]
    return []
