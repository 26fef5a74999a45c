"""Simplifying a dual as a teacher would. Each rewrite can recover what it removed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from math import inf

from svmsym.algebra import guards
from svmsym.algebra.building import ZERO, call, divide
from svmsym.algebra.collecting import factored
from svmsym.algebra.notation import Notation
from svmsym.algebra.rewriting import (
    degree,
    derivative,
    expand,
    expand_around_squares,
    gather,
    squared_in,
    substitute,
    without,
)
from svmsym.algebra.signs import is_nonnegative, is_positive
from svmsym.algebra.symmetry import is_semidefinite, is_symmetric
from svmsym.algebra.terms import Expr, Index, fresh, ref, total
from svmsym.duality.constraint import Constraint
from svmsym.duality.dual import Dual, condition
from svmsym.duality.program import Definition, is_multiplier
from svmsym.duality.substituting import (
    combination_of,
    have_one_range,
    lacking,
    linear_in,
    reaches_all,
    sign_of,
    substituted,
)
from svmsym.errors import InputError
from svmsym.language import cones
from svmsym.language.cones import NONNEGATIVE
from svmsym.language.functions import FUNCTIONS
from svmsym.language.problem import Symbol

MOST_ADDED = 12
"""An equality stays if using it would write this many more multipliers than it removes."""


@dataclass(frozen=True)
class Rewrite:
    """`recovery` gives, in order, the unknowns and multipliers that `before` has and `after` lacks.

    `rule` is "eliminate", "recentre", "zero", "implied", "merge", "separate", "settle" or
    "confine". `shown` is the definition that names the change, and `substitutions` were made to
    get `after`. `repairs` follow the recovery, and only move a solution to another as good.
    """

    rule: str
    before: Dual
    after: Dual
    recovery: tuple[Definition, ...]
    shown: Definition | None = None
    substitutions: tuple[Definition, ...] = ()
    repairs: tuple[Definition, ...] = ()
    combination: Expr | None = None
    """What `shown` was before one of its two multipliers was eliminated."""


def tidy_dual(
    dual: Dual, notation: Notation, named: frozenset[str], keeps_idle: bool
) -> list[Rewrite]:
    """`named` holds the multipliers that the user named, which are the last to go.

    A plain problem `keeps_idle` ones, since that they are 0 is for its case analysis to show.
    """
    rewrites: list[Rewrite] = []
    while True:
        may_drop = notation.index_sets or (dual.unknowns[1:] and not keeps_idle)
        found = (
            _drop_implied(dual, notation)
            or _eliminate(dual, notation, named)
            or (may_drop and _drop_zero(dual))
            or _confine(dual, notation)
            or _separate(dual, notation)
            or _merge(dual, notation)
            or _settle_vector(dual, notation)
        )
        if not found:
            return rewrites
        rewrites += found
        dual = found[-1].after


def _multiplier(condition: Constraint, indices: tuple[Index, ...], value: Expr) -> Definition:
    """The multiplier of a constraint, from a value written at `indices`."""
    return Definition(condition.multiplier, indices, expand(value))


def _multiplier_by_stationarity(rest: Dual, removed: Constraint, scale: Definition) -> Definition:
    """The removed condition was scale·m + …, and the dual's Lagrangian is stationary in m."""
    slope = derivative(rest.lagrangian, scale.symbol, scale.indices)
    return _multiplier(removed, removed.indices, guards.quotient(-slope, scale.value))


def _drop_implied(dual: Dual, notation: Notation) -> list[Rewrite]:
    """A condition that follows from the signs of the multipliers, or repeats another, goes."""
    for place, c in enumerate(dual.constraints):
        is_sign = c.origin in dual.unknowns
        follows = not is_sign and is_nonnegative(expand(c.expr)) if c.is_inequality else not c.expr
        others = [o for o in dual.constraints[:place] if o.cone == c.cone]
        if follows or (not is_sign and any(o.expr == c.expr for o in others)):
            zeros = (Definition(m, notation.indices_of(m), ZERO) for m in c.multipliers)
            return [Rewrite("implied", dual, lacking(dual, c), tuple(zeros))]
    return []


def _eliminate(dual: Dual, notation: Notation, named: frozenset[str]) -> list[Rewrite]:
    """An equality that gives one multiplier entry by entry is solved for it."""
    options, has_slack = [], False
    for order, equality in enumerate(dual.equalities):
        rest = lacking(dual, equality)
        for place, multiplier in enumerate(dual.unknowns):
            if multiplier not in equality.expr.symbols:
                continue
            uses = [rest.objective, *(c.expr for c in rest.constraints if c.origin != multiplier)]
            is_slack = all(multiplier not in expr.symbols for expr in uses)
            if has_slack and not is_slack:  # It would rank below, so spare the algebra.
                continue
            scale = linear_in(equality.expr, multiplier, equality.indices)
            if scale is None or not guards.divides(scale.value, equality.expr):
                continue
            if not reaches_all(dual, scale):
                continue
            others = equality.expr - scale.value * ref(multiplier, scale.indices)
            solution = expand_around_squares(guards.quotient(-others, scale.value))
            value = replace(scale, value=solution)
            if multiplier.structure and not is_symmetric(value.value, value.indices):
                continue
            keeps_sign = multiplier.kind != "nonnegative" or is_nonnegative(value.value)
            is_named = multiplier.name in named
            places = sum(expr.mentions(multiplier.__eq__) for expr in uses)
            swells = places * (value.value.mentions(is_multiplier) - 1) > MOST_ADDED
            is_wanted = is_slack or ((equality.indices or not is_named) and not swells)
            if is_wanted and _stays_inside(rest, value):
                rank = (not is_slack, not keeps_sign, is_named, order, -place)
                options.append((rank, equality, scale, value))
                has_slack |= is_slack
    if not options:
        return []
    _, equality, scale, value = min(options, key=lambda option: option[0])
    rest = lacking(dual, equality)
    recovery = (value, _multiplier_by_stationarity(rest, equality, scale))
    rewrite = Rewrite("eliminate", dual, substituted(rest, value), recovery, value, (value,))
    return [rewrite, *_recentre(rest, rewrite.after, value, notation)]


def _stays_inside(dual: Dual, value: Definition) -> bool:
    """A value that rests on a bound, or breaks it, may be one at which a logarithm is undefined."""
    if degree(dual.objective, value.symbol.__eq__) == inf:
        try:
            substituted(dual, value)
        except InputError:
            return False
    if value.value.has("multiplier"):
        return True
    bounds = (c.expr for c in dual.constraints if value.symbol in c.expr.symbols)
    rooms = (substitute(bound, value.symbol, value.indices, value.value) for bound in bounds)
    return not any(is_nonnegative(-expand(room)) for room in rooms)


def _recentre(before: Dual, after: Dual, gone: Definition, notation: Notation) -> list[Rewrite]:
    """When q = c − p leaves (2p − c) where (p − q) stood, that becomes the multiplier."""
    # The c may be one multiplier for all entries, as that of a budget on Σ |u| is.
    own = list(filter(is_multiplier, gone.value.symbols))
    partners = [symbol for symbol in own if symbol.sets] or own
    scale = linear_in(gone.value, partners[0], gone.indices) if len(partners) == 1 else None
    if scale is None or gone.symbol.is_vector:
        return []
    where = before.range_of(gone.symbol, gone.indices)
    for combination in _combinations(before, gone, scale):
        shifted = expand(substitute(combination * where, gone.symbol, gone.indices, gone.value))
        slope = linear_in(shifted, scale.symbol, scale.indices)
        if slope is None or shifted.free - set(scale.indices):
            continue
        if not (guards.divides(slope.value, shifted) and reaches_all(after, slope)):
            continue
        offset = shifted - slope.value * ref(scale.symbol, scale.indices)
        if offset and scale.symbol not in offset.symbols:
            new = combination_of(notation, scale.symbol, scale.indices)
            value = guards.quotient(ref(new, scale.indices) - offset, slope.value)
            old = replace(scale, value=value)
            shown = Definition(new, scale.indices, shifted)
            rewrite = Rewrite(
                "recentre", after, substituted(after, old, new), (old,), shown, (old,)
            )
            return [replace(rewrite, combination=combination)]
    return []


def _combinations(dual: Dual, first: Definition, second: Definition) -> Iterator[Expr]:
    """The sums a·first + b·second in which two multipliers enter the dual's affine parts."""
    powers = dual.objective.powers()
    matrices = [c for c in dual.constraints if c.is_semidefinite]
    bases = [base for pair in powers if (base := squared_in(*pair)) is not None]
    for form in [*bases, *(c.expr for c in [*dual.equalities, *matrices]), dual.objective]:
        entries = [ref(part.symbol, part.indices) for part in (second, first)]
        slopes = [derivative(form, part.symbol, part.indices) for part in (second, first)]
        entered = slopes[0] * entries[0] + slopes[1] * entries[1]
        # Under logarithms of their own, the two are better left as they are.
        entered = expand(entered) if degree(form, first.symbol.__eq__) < inf else ZERO
        for _, _, cofactor in gather(entered, lambda factor: factor.is_vector):
            for factor in factored(cofactor).factors():
                if factor.head == "group" and {first.symbol, second.symbol} <= factor.symbols:
                    yield factor.args[0]
        if slopes[0] and not expand(total(slopes)):
            yield entries[0] - entries[1]
    for inequality in (c for c in dual.inequalities if c.is_linear):
        slopes = [derivative(inequality.expr, p.symbol, p.indices) for p in (second, first)]
        if slopes[0] and not expand(total(slopes)):
            yield ref(second.symbol, second.indices) - ref(first.symbol, first.indices)


def _drop_zero(dual: Dual) -> list[Rewrite]:
    """A nonnegative multiplier that only ever does harm is 0."""
    for multiplier in reversed(dual.unknowns):
        sign = sign_of(dual, multiplier)
        if sign is None:
            continue
        rest = lacking(dual, sign)
        if _only_harms(rest, [multiplier], sign):
            zero = Definition(multiplier, sign.indices, ZERO)
            weight = _multiplier_by_stationarity(rest, sign, replace(zero, value=ZERO + 1))
            return [Rewrite("zero", dual, substituted(rest, zero), (zero, weight), zero, (zero,))]
    return []


def _confine(dual: Dual, notation: Notation) -> list[Rewrite]:
    """Where a condition leaves an inequality no multiplier, it may hold by the data's types."""
    for old in (c for c in dual.constraints if c.cone == NONNEGATIVE and c.expr.has_conditions):
        data = total(summand for summand in old.expr.summands() if not summand.has("multiplier"))
        where = guards.on_indices(guards.guard(old.expr - data), old.indices)
        if is_nonnegative(data) and not guards.is_confined(data, where):
            new = condition(notation, old.expr * where, NONNEGATIVE, old.indices, old.origin)
            after = replace(
                dual, constraints=tuple(new if c == old else c for c in dual.constraints)
            )
            weight = _multiplier(old, old.indices, ref(new.multiplier, old.indices) * where)
            return [Rewrite("confine", dual, after, (weight,))]
    return []


def _slopes(dual: Dual, moved: list[Symbol], indices: tuple[Index, ...]) -> Iterator[Expr]:
    """How the objective and each condition change as these multipliers rise together."""
    at = [fresh(index.set) for index in indices]
    for expr in (dual.objective, *(c.expr for c in _smooth_constraints(dual))):
        yield expand(total(derivative(expr, symbol, at) for symbol in moved))


def _smooth_constraints(dual: Dual) -> Iterator[Constraint]:
    """A norm of an array has no derivative, so a move is judged by that array.

    It must stay put, unless it is a column of one sign, whose norm rises with each entry's size.
    """
    for c in dual.constraints:
        yield replace(c, expr=c.limit) if c.norm.head else c
        for part in c.parts if c.norm.head else ():
            sizes = (part.expr * side for side in (1, -1) if FUNCTIONS[c.norm.head].axes == 1)
            size, indices = next(filter(is_nonnegative, sizes), None), (*c.indices, *part.bound)
            yield Constraint(-(size or part.expr), NONNEGATIVE if size else cones.ZERO, indices)


def _only_harms(dual: Dual, moved: list[Symbol], sign: Constraint) -> bool:
    if sign.is_semidefinite:
        # The product of two semidefinite matrices has a nonnegative trace.
        loss = -derivative(dual.objective, sign.origin, sign.indices)
        is_apart = all(sign.origin not in c.expr.symbols for c in dual.constraints)
        return is_apart and is_semidefinite(loss, sign.indices)
    gain, *room = _slopes(dual, moved, sign.indices)
    pairs = zip(_smooth_constraints(dual), room, strict=True)
    return is_nonnegative(-gain) and all(
        is_nonnegative(-slope * side) for c, slope in pairs for side in c.cone.sides
    )


def _pairs(dual: Dual) -> Iterator[tuple[Symbol, Symbol, Constraint, Constraint]]:
    """Nonnegative multipliers over the same index sets, two at a time, with their signs."""
    for first, second in combinations(dual.unknowns, 2):
        signs = sign_of(dual, first), sign_of(dual, second)
        is_alike = first.sets == second.sets != () and first.structure == second.structure
        is_alike = is_alike and have_one_range(dual, first, second)
        if is_alike and signs[0] and signs[1] and all(s and s.is_inequality for s in signs):
            yield first, second, signs[0], signs[1]


def _cap(dual: Dual, *capped: Symbol) -> tuple[Constraint, Expr, tuple[Index, ...]] | None:
    """The condition that the sum of these multipliers is at most data, that limit, and where."""
    for c in dual.constraints:
        scale = linear_in(c.expr, capped[0], c.indices)
        if scale is not None and c.cone == NONNEGATIVE and scale.value == -c.where:
            limit = c.expr + total(ref(symbol, scale.indices) for symbol in capped) * c.where
            if not limit.has("multiplier") and reaches_all(dual, scale):
                return c, limit, scale.indices
    return None


def _separate(dual: Dual, notation: Notation) -> list[Rewrite]:
    """If lowering p and q together never hurts, one of them is 0, so p + q ≤ c bounds each."""
    for first, second, *signs in _pairs(dual):
        if (found := _cap(dual, first, second)) is None:
            continue
        shared, limit, at = found
        gain, *room = _slopes(lacking(dual, shared, *signs), [first, second], at)
        if not is_nonnegative(-gain) or any(room):
            continue
        entries = [ref(first, at) * shared.where, ref(second, at) * shared.where]
        caps = [condition(notation, limit - e, NONNEGATIVE, at, shared.origin) for e in entries]
        floors = [
            condition(notation, e, NONNEGATIVE, at, s.origin)
            for e, s in zip(entries, signs, strict=True)
        ]
        kept = lacking(dual, shared, *signs).constraints
        high, low = ([ref(c.multiplier, at) for c in group] for group in (caps, floors))
        recovery = (
            _multiplier(shared, shared.indices, high[0] + high[1]),
            _multiplier(signs[0], at, low[0] + high[1]),
            _multiplier(signs[1], at, low[1] + high[0]),
        )
        overlap = notation.declare(notation.unused("·overlap"), "dual multiplier", at)
        repairs = (
            Definition(overlap, at, call("min", *entries)),
            *(Definition(s, at, ref(s, at) - ref(overlap, at)) for s in (first, second)),
        )
        after = replace(dual, constraints=(*kept, *floors, *caps))
        return [Rewrite("separate", dual, after, recovery, repairs=repairs)]
    return []


def _merge(dual: Dual, notation: Notation) -> list[Rewrite]:
    """Two multipliers that, bounds apart, only enter as p − q become that one difference."""
    for first, second, *signs in _pairs(dual):
        caps = [_cap(dual, first), _cap(dual, second)]
        rest = lacking(dual, *signs, *(cap[0] for cap in caps if cap))
        at = signs[0].indices
        if any(_slopes(rest, [first, second], at)):
            continue
        new = combination_of(notation, first, at)
        difference = ref(new, at)
        recovery = [
            Definition(first, at, call("max", difference, ZERO)),
            Definition(second, at, call("max", -difference, ZERO)),
        ]
        bounds: list[Constraint] = []
        of_signs = dict.fromkeys(signs, ZERO)
        for side, cap, own, other in zip((1, -1), caps, signs, reversed(signs), strict=True):
            if not cap:
                continue
            upper, limit = cap[0], cap[1].renamed(dict(zip(cap[2], at, strict=True)))
            room = limit - difference * side * signs[0].where
            # The cap of one and the sign of the other are the two halves of one bound on p − q.
            bounds.append(condition(notation, room, NONNEGATIVE, at, first))
            weight = ref(bounds[-1].multiplier, at)
            of_signs[other] += weight
            if not is_nonnegative(expand(limit)):
                # 0 ≤ p ≤ c also says that c ≥ 0, which no bound on p − q does.
                varying = tuple(index for index in at if index in limit.free)
                bounds.append(condition(notation, limit, NONNEGATIVE, varying, upper.origin))
                copies = (ZERO + 1).summed(set(at) - limit.free)
                share = divide(ref(bounds[-1].multiplier, varying), copies)
                of_signs[own] += share
                weight += share
            moved = weight.renamed(dict(zip(at, cap[2], strict=True)))
            recovery.append(_multiplier(upper, upper.indices, moved))
        recovery += [_multiplier(sign, at, weight) for sign, weight in of_signs.items()]
        steps = Definition(first, at, difference), Definition(second, at, ZERO)
        after = substituted(substituted(rest, steps[0], new), steps[1])
        after = replace(after, constraints=(*after.constraints, *bounds))
        shown = Definition(new, at, ref(first, at) - ref(second, at))
        return [Rewrite("merge", dual, after, tuple(recovery), shown, steps)]
    return []


def _settle_vector(dual: Dual, notation: Notation) -> list[Rewrite]:
    """A vector that is in no condition, and in which the objective is a parabola, takes its vertex.

    That is a combination of the data, so only inner products of those are left.
    """
    bound = {symbol for c in dual.constraints for symbol in c.expr.symbols}
    for vector in (s for s in dual.unknowns if s.is_vector and s not in bound):
        at = notation.indices_of(vector)
        if not dual.unknowns[1:] or degree(dual.objective, vector.__eq__) != 2:
            continue
        slope = expand(derivative(dual.objective, vector, at))
        scale = linear_in(slope, vector, at)
        if scale is not None and is_positive(-scale.value):
            best = replace(scale, value=expand(divide(-without(slope, vector), scale.value)))
            return [Rewrite("settle", dual, substituted(dual, best), (best,), best, (best,))]
    return []
