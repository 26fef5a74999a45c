"""Two multipliers p, q ≥ 0 of a two-sided constraint as one, θ = p − q, with p + q = |θ|."""

from dataclasses import replace

from svmsym.algebra.rewriting import derivative, expand
from svmsym.algebra.terms import Expr, ref
from svmsym.duality.dual import Dual
from svmsym.duality.program import Definition, is_unknown
from svmsym.duality.shortening.conditions import only_harms, relaxed
from svmsym.duality.shortening.corners import by_signed_parts, has_concave_corners, positive_part
from svmsym.duality.shortening.shortening import Context, Shortening, uses, with_constraints
from svmsym.duality.substituting import combination_of, have_one_range, sign_of
from svmsym.language.problem import Symbol


def merge_pair(dual: Dual, context: Context) -> list[Shortening]:
    """If lowering both together never hurts, one of them is 0, and their difference tells which."""
    spare = [*context.spare(dual), *context.spare(dual, "symmetric")]
    for place, second in enumerate(spare):
        for first in spare[place + 1 :]:
            signs = tuple(filter(None, (sign_of(dual, first), sign_of(dual, second))))
            if len(signs) < 2 or not _are_two_sides(first, second, context):
                continue
            if first.structure != second.structure or any(s.is_semidefinite for s in signs):
                continue
            if not have_one_range(dual, first, second):
                continue
            steps = relaxed(dual, (first, second), signs)
            before = steps[-1].after if steps else dual
            if only_harms(before, (first, second), signs):
                pair = (second, first) if _gain(dual, first, second) < 0 else (first, second)
                if merged := _merged(before, *pair, context):
                    return [*steps, replace(merged, bounds=signs)]
    return []


def _are_two_sides(first: Symbol, second: Symbol, context: Context) -> bool:
    """Two constraints with a slack of their own each, as in ε-regression, keep two multipliers."""
    own = {c.multiplier: c for c in context.program.constraints}
    first, second = (context.unscaled.get(symbol, symbol) for symbol in (first, second))
    if first.sets != second.sets or not {first, second} <= own.keys():
        return False
    stated = [c.multiplier for c in context.stated.constraints]
    unknowns = [set(filter(is_unknown, own[symbol].expr.symbols)) for symbol in (first, second)]
    return first not in stated or own[second].written.chained or unknowns[0] == unknowns[1]


def _gain(dual: Dual, first: Symbol, second: Symbol) -> int:
    """Positive if the objective's linear terms are written with p − q rather than with q − p."""
    at = next(c.indices for c in uses(dual, first) if c.origin == first)
    slope = derivative(dual.objective, first, at) - derivative(dual.objective, second, at)
    linear = (s for s in expand(slope).summands() if not s.has("multiplier"))
    return sum(1 if coefficient > 0 else -1 for s in linear for coefficient in s.terms.values())


def _merged(dual: Dual, first: Symbol, second: Symbol, context: Context) -> Shortening | None:
    notation = context.notation
    at = notation.indices_of(first)
    new = combination_of(notation.copy(), first, at)
    plus = Definition(first, at, positive_part(ref(new, at)))
    minus = Definition(second, at, positive_part(-ref(new, at)))

    def change(expr: Expr) -> Expr:
        return by_signed_parts(expr, plus, minus, new)

    constraints = {c: c.mapped(change) for c in uses(dual, first, second)}
    unknowns = tuple(new if s == first else s for s in dual.unknowns if s != second)
    after = with_constraints(Dual(change(dual.objective), dual.constraints, unknowns), constraints)
    functions = [c.expr * side for c in after.constraints for side in c.cone.sides]
    if not all(map(has_concave_corners, [after.objective, *functions])):
        return None
    combination_of(notation, first, at)
    difference = Definition(new, at, ref(first, at) - ref(second, at))
    return Shortening("pair", dual, after, (plus, minus), (difference,))
