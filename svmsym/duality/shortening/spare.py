"""Spare multipliers, whose best value has a formula once the others are known."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from svmsym.algebra import guards
from svmsym.algebra.building import ONE, ZERO, call, divide, hold, power, product, square
from svmsym.algebra.collecting import varies
from svmsym.algebra.rewriting import (
    Gathered,
    degree,
    derivative,
    expand,
    gather,
    squared_in,
    substitute,
    terms_with,
    without,
)
from svmsym.algebra.scalars import in_lowest_terms
from svmsym.algebra.signs import is_nonnegative, is_positive
from svmsym.algebra.terms import Expr, Index, ref, total
from svmsym.duality.constraint import EUCLIDEAN, LARGEST_SIZE, Constraint, Part, length
from svmsym.duality.dual import Dual
from svmsym.duality.program import Definition, is_multiplier
from svmsym.duality.shortening.conditions import only_harms, relaxed
from svmsym.duality.shortening.corners import has_concave_corners, largest, positive_part, symmetric
from svmsym.duality.shortening.shortening import (
    Context,
    Shortening,
    bound_on,
    uses,
    with_constraints,
)
from svmsym.duality.substituting import lacking, linear_in, signed_entry
from svmsym.language.cones import SECOND_ORDER
from svmsym.language.problem import Symbol

HALF = Fraction(1, 2)


def _gone(
    rule: str, dual: Dual, best: Definition, bounds: Sequence[Constraint], objective: Expr
) -> Shortening:
    unknowns = tuple(symbol for symbol in dual.unknowns if symbol != best.symbol)
    after = Dual(objective, lacking(dual, *bounds).constraints, unknowns)
    return Shortening(rule, dual, after, (best,), bounds=tuple(bounds))


def lower_to_bound(dual: Dual, context: Context) -> list[Shortening]:
    """A multiplier that only does harm, but for its lower bounds, is the largest of those."""
    notation = context.notation
    for symbol in context.spare(dual):
        found = {c: bound_on(symbol, c, dual, notation) for c in uses(dual, symbol)}
        lows = {c: bound[1] for c, bound in found.items() if bound and bound[0] > 0}
        lows |= _on_both_sides(symbol, uses(dual, symbol))
        if not any(low.has("multiplier") for low in lows.values()):
            continue
        steps = relaxed(dual, [symbol], list(lows))
        before = steps[-1].after if steps else dual
        if not only_harms(before, [symbol], list(lows)):
            continue
        needed = [low for low in lows.values() if low or not _has_a_norm(list(lows.values()))]
        best = Definition(symbol, notation.indices_of(symbol), largest(needed))
        step = _gone("least", before, best, list(lows), before.objective)
        changed = {c: c.mapped(step.applied) for c in uses(step.after, symbol)}
        after = with_constraints(step.after, changed)
        after = replace(after, objective=symmetric(step.applied(after.objective)))
        if all(map(has_concave_corners, [after.objective, *(c.expr for c in after.constraints)])):
            return [*steps, replace(step, after=after)]
    return []


def _on_both_sides(symbol: Symbol, conditions: list[Constraint]) -> dict[Constraint, Expr]:
    """One number that is at least rₖ and −rₖ for each k is at least the largest |rₖ|."""
    lows = {}
    for c in conditions if not symbol.sets else ():
        scale = linear_in(c.expr, symbol, ()) if c.is_inequality and c.is_linear else None
        if scale and c.expr.free and is_positive(scale.value) and c.where == ONE:
            lows[c] = divide(-without(c.expr, symbol), scale.value)
    match list(lows.values()):
        case [first, second] if first.free == second.free and not expand(first + second):
            size = guards.extreme("largest", call("abs", first), ONE, sorted(first.free))
            return dict.fromkeys(lows, size)
    return {}


def _has_a_norm(lows: list[Expr]) -> bool:
    """Whether one of the bounds is never negative, which makes the bound 0 idle."""
    return any(low and is_nonnegative(low) for low in lows)


class _Parabola(NamedTuple):
    """An objective as rest − Σ weight·(m − centre)², where `rest` lacks the multiplier m."""

    rest: Expr
    weight: Expr
    centre: Expr


def _by_powers_of(symbol: Symbol, expr: Expr) -> list[Gathered]:
    return gather(expr, lambda factor: symbol in factor.symbols)


def _parabola(objective: Expr, symbol: Symbol, at: tuple[Index, ...]) -> _Parabola | None:
    """If the multiplier stands in one square, entry by entry, and otherwise in linear terms."""
    own = terms_with(objective, symbol)
    curved = [summand for summand in own.summands() if degree(summand, is_multiplier) > 1]
    if len(curved) != 1 or degree(curved[0], is_multiplier) != 2:
        return None
    slope = expand(derivative(own, symbol, at))
    parts = _by_powers_of(symbol, slope - without(slope, symbol))
    if [part.key for part in parts] != [ref(symbol, at)] or not is_positive(-parts[0].cofactor):
        return None
    weight = parts[0].cofactor * -HALF
    centre = expand(divide(without(slope, symbol), weight) * HALF)
    peak = in_lowest_terms(substitute(own, symbol, at, centre))
    return _Parabola(objective - own + peak, weight, centre)


def project(dual: Dual, context: Context) -> list[Shortening]:
    """A multiplier under one square takes the point of its range that is nearest to the centre.

    The square that is left is that of a positive part, or of a soft threshold.
    """
    for symbol in context.spare(replace(dual, constraints=())):  # A bound may have corners.
        at, bounds = context.notation.indices_of(symbol), uses(dual, symbol)
        if not bounds or (parabola := _parabola(dual.objective, symbol, at)) is None:
            continue
        if bounds[0].cone == SECOND_ORDER:
            found = _onto_ball(parabola, symbol, at, bounds, dual) if parabola.centre else None
        else:
            ends = dict(filter(None, (bound_on(symbol, c, dual, context.notation) for c in bounds)))
            found = _onto_interval(parabola, at, ends, dual) if len(ends) == len(bounds) else None
        if found and found[0].has("multiplier"):
            best, loss = Definition(symbol, at, found[0]), found[1]
            return [_gone("project", dual, best, bounds, parabola.rest - loss)]
    return []


def _is_a_radius(radius: Expr, dual: Dual) -> bool:
    """Whether it is nonnegative without the bounds, which will no longer be there to say so."""
    signed = {signed_entry(dual, c) for c in dual.inequalities}
    return is_nonnegative(radius) and set(filter(is_multiplier, radius.symbols)) <= signed


def _onto_interval(
    parabola: _Parabola, at: tuple[Index, ...], ends: dict[int, Expr], dual: Dual
) -> tuple[Expr, Expr] | None:
    """The nearest point, and what is lost against the centre. The low end has the key 1."""
    if any(degree(end, is_multiplier) > 1 for end in ends.values()):
        return None
    beyond = {side: (end - parabola.centre) * side for side, end in ends.items()}
    distance = largest([ZERO, *beyond.values()])
    if len(ends) == 2:
        radius = expand(ends[-1] - ends[1]) * HALF
        if not _is_a_radius(radius, dual):
            return None
        distance = positive_part(call("abs", beyond[-1] + radius) - radius)
    best = parabola.centre + total(positive_part(gap) * side for side, gap in beyond.items())
    return best, product([parabola.weight, square(distance)]).summed(at)


def _onto_ball(
    parabola: _Parabola, symbol: Symbol, at: tuple[Index, ...], bounds: list[Constraint], dual: Dual
) -> tuple[Expr, Expr] | None:
    """The same for ‖m‖ ≤ R, where the centre c is moved by (‖c‖ − R)₊. With ‖m‖∞ it is a box."""
    (ball, *others), part = bounds, bounds[0].parts[0]
    entry = next(part.expr.factors())
    is_whole = sorted(entry.indices) == sorted({*ball.indices, *part.bound})
    is_bare = entry.symbol == symbol and part.expr in (entry.expr(), -entry.expr())
    is_plain = ball.norm in (EUCLIDEAN, LARGEST_SIZE) and not ball.parts[1:] and part.weight == ONE
    if others or not is_plain or not (is_whole and is_bare):
        return None
    naming = dict(zip(entry.indices, at, strict=True))
    radius, bound = ball.limit.renamed(naming), tuple(naming[index] for index in part.bound)
    if symbol in radius.symbols or not _is_a_radius(radius, dual):
        return None
    if ball.norm == LARGEST_SIZE:
        return _onto_interval(parabola, at, {1: -radius, -1: radius}, dual)
    if not parabola.weight.free.isdisjoint(bound):
        return None
    size = length([Part(parabola.centre, ONE, bound)])
    distance = positive_part(size - radius)
    best = parabola.centre - product([divide(distance, size), parabola.centre])
    outer = (index for index in at if index not in bound)
    return best, product([parabola.weight, square(distance)]).summed(outer)


def balance(dual: Dual, context: Context) -> list[Shortening]:
    """A·m + S/m is least at m = √(S/A), where it is 2√A·√S. For a sum of squares, √S is a norm."""
    for symbol in context.spare(dual):
        at, bounds = context.notation.indices_of(symbol), uses(dual, symbol)
        if [bound_on(symbol, c, dual, context.notation) for c in bounds] != [(1, ZERO)]:
            continue
        own = terms_with(dual.objective, symbol)
        slope = derivative(own, symbol, at)
        parts = {part.key: part.cofactor for part in _by_powers_of(symbol, slope)}
        if parts.keys() != {ONE, reciprocal := power(ref(symbol, at), -2)}:
            continue
        cost, squares = -parts[ONE], parts[reciprocal]
        if is_positive(cost) and not cost.has("multiplier") and _are_squares(squares):
            size = _root(squares)
            best = Definition(symbol, at, divide(size, power(cost, HALF)))
            least = product([power(cost, HALF), size]).summed(at) * 2
            return [_gone("balance", dual, best, bounds, dual.objective - own - least)]
    return []


def _are_squares(expr: Expr) -> bool:
    """Whether each term is a nonnegative weight times the square of something affine."""
    for term in expr.opened():
        core, weight = term.split(varies)
        bases = [squared_in(*pair) for pair in core.factors.items()]
        is_affine = len(bases) == 1 and bases[0] and degree(bases[0], is_multiplier) == 1
        if not (is_affine and is_nonnegative(weight.closed())):
            return False
    return True


def _root(squares: Expr) -> Expr:
    """With the number that the squares share outside."""
    size = next(iter(squares.terms.values()))
    return power(ONE * size, HALF) * hold(power(squares * (1 / size), HALF))
