"""Minimising the Lagrangian over the primal unknowns, one at a time, by how each enters it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction

from svmsym.algebra import guards
from svmsym.algebra.building import ONE, ZERO, divide, hold, product, square
from svmsym.algebra.relations import TWO_VALUES
from svmsym.algebra.rewriting import (
    common_factor,
    degree,
    derivative,
    expand,
    expand_around_squares,
    gather,
    substitute,
    terms_with,
    without,
)
from svmsym.algebra.scalars import as_nonnegative, cancel
from svmsym.algebra.signs import is_nonnegative, is_positive
from svmsym.algebra.symmetry import symmetric_part
from svmsym.algebra.terms import NO_SYMBOL, Expr, Factor, Index, Term, ref, total
from svmsym.duality import quadratics, refusals
from svmsym.duality.conjugates import conjugate
from svmsym.duality.constraint import Constraint
from svmsym.duality.curves import Curve, NoCurveError, curve_over
from svmsym.duality.determinants import determinant_term
from svmsym.duality.dual import Dual, condition
from svmsym.duality.norms import NormTerm, norm_terms
from svmsym.duality.perspectives import at_unit_scale, may_leave
from svmsym.duality.powers import power_conjugate
from svmsym.duality.program import Definition, Program, has_unknown, is_unknown
from svmsym.errors import UnsupportedError
from svmsym.language import cones
from svmsym.language.functions import POWER
from svmsym.language.problem import Symbol

FOR_COPIES = ("z", "v", "u")
FOR_LENGTHS = ("t", "s", "tau")


@dataclass(frozen=True)
class Elimination:
    """One unknown minimised out of `before`, which leaves `after`.

    `rule` is "linear", "quadratic", "matrix", "range", "norm", "logdet" or "conjugate". `value` is
    the minimiser; for a linear unknown it is instead what that absorbed when its condition
    simplified the other terms.
    `divisor` is what had to be nonzero. `terms` is the part of `before` that held the unknown,
    and `substituted` is that part with the value put in but nothing collected.

    The unknowns under one norm go together: the first has the `norm` and the constraint, and the
    others find nothing left. Their `gradient` is that of the linear term, and their `value` is a
    point on the ray along which the sum is least. Only the Euclidean norm has a formula for that.
    """

    rule: str
    unknown: Symbol
    indices: tuple[Index, ...]
    gradient: Expr
    value: Expr
    before: Expr
    after: Expr
    terms: Expr
    constraints: tuple[Constraint, ...] = ()
    divisor: Expr = field(default=ONE)
    substituted: tuple[Expr, ...] = ()
    norm: NormTerm | None = None
    multiplier: Expr = ZERO
    """If a constraint of the dual took the unknown's place, the multiplier that gives it back."""
    copy: Symbol = NO_SYMBOL
    """Under a range condition, the unknown of the dual that stands for this one."""

    @property
    def definition(self) -> Definition:
        """The unknown, from a solution of the dual."""
        value = self.multiplier if self.rule in ("norm", "range") else self.value + self.multiplier
        return Definition(self.unknown, self.indices, value)


def eliminate(program: Program) -> tuple[list[Elimination], Dual]:
    eliminations: list[Elimination] = []
    lagrangian = program.lagrangian
    # An unknown with more indices goes first: the other way round would couple its entries.
    remaining = sorted(program.unknowns, key=lambda unknown: -len(unknown.sets))
    while remaining:
        rules = (_linear, _quadratic, _matrix, _norm, _determinant, _conjugate)
        options = (
            rule(program, lagrangian, unknown)
            for rule in rules
            for unknown in remaining
            if unknown not in program.scales or rule in (_linear, _conjugate)
        )
        if not (found := next(filter(None, options), [])):
            unknown = remaining[-1]
            terms = terms_with(lagrangian, unknown).summands()
            curved = total(term for term in terms if degree(term, unknown.__eq__) > 1)
            raise refusals.stuck(program, unknown, curved)
        eliminations += found
        remaining = [u for u in remaining if all(u != elimination.unknown for elimination in found)]
        lagrangian = found[-1].after
    notation = program.notation
    signs = [
        condition(notation, entry, r.cone.dual, r.indices, r.multiplier)
        for r in program.signed
        for entry in [notation.entry(r.multiplier) * notation.guard_of(r.written.where)]
    ]
    conditions = (*(c for elimination in eliminations for c in elimination.constraints), *signs)
    copies = (elimination.copy for elimination in eliminations if elimination.rule == "range")
    unknowns = (*(r.multiplier for r in program.constraints), *copies)
    return eliminations, Dual(lagrangian, conditions, unknowns)


def _linear(program: Program, before: Expr, unknown: Symbol) -> list[Elimination]:
    """The infimum of c·u is −∞ unless c = 0, which becomes a constraint of the dual.

    A perspective's scale is never negative, so for it c ≥ 0 is enough.
    """
    terms = terms_with(before, unknown)
    if degree(terms, is_unknown) > 1:
        return []
    indices = program.notation.indices_of(unknown)
    gradient = expand_around_squares(derivative(terms, unknown, indices))
    cone = cones.NONNEGATIVE if unknown in program.scales else cones.ZERO
    vanishes = condition(program.notation, gradient, cone, indices, unknown)
    after, absorbed = _reduced(before - terms, gradient * int(vanishes.is_equality), indices)
    absorbed = symmetric_part(absorbed, indices) if unknown.structure else absorbed
    elimination = Elimination(
        "linear", unknown, indices, gradient, -absorbed, before, after, terms, (vanishes,)
    )
    return [replace(elimination, multiplier=ref(vanishes.multiplier, indices))]


def _reduced(expr: Expr, zero: Expr, indices: tuple[Index, ...]) -> tuple[Expr, Expr]:
    """expr = result + Σ quotient·zero, where a condition such as Σᵢ αᵢ = 1 saves a sum."""
    sums = Expr(term for term in zero.terms.items() if term[0].bound)
    if not sums or zero.is_vector or (zero - sums).has("multiplier"):
        return expr, ZERO
    quotient = ZERO
    for summand in expr.summands():
        if summand.has("unknown"):
            for found in quotients(next(summand.opened()), next(sums.opened()), indices):
                if len(expr - (found * sums).summed(indices)) == len(expr) - len(sums):
                    expr, quotient = expr - (found * zero).summed(indices), quotient + found
    return expr, quotient


def quotients(term: Term, leading: Term, indices: tuple[Index, ...]) -> Iterator[Expr]:
    """Each q[indices] for which term = Σ_indices q·leading."""
    anchor = next((f for f in leading.factors if f.symbol.role == "multiplier"), None)
    if anchor is None or anchor.free != {*leading.bound, *indices}:
        return
    for factor in term.factors:
        if factor.symbol != anchor.symbol or len(factor.free) != len(anchor.free):
            continue
        matched = term.renamed(dict(zip(factor.indices, anchor.indices, strict=True)))
        found, rest = matched.split(leading.factors.__contains__)
        is_whole = found.factors == leading.factors and anchor.free <= set(found.bound)
        if is_whole and all(f.free.isdisjoint(leading.bound) for f in rest.factors):
            yield rest.closed() * (1 / leading.coefficient)


def _quadratic(program: Program, before: Expr, unknown: Symbol) -> list[Elimination]:
    """The minimum of ½h·u² + r·u is −r²/(2h), at u = −r/h."""
    terms = terms_with(before, unknown)
    if degree(terms, unknown.__eq__) != 2:
        return []
    indices = program.notation.indices_of(unknown)
    gradient = expand(derivative(terms, unknown, indices))
    own = gather(terms_with(gradient, unknown), lambda factor: unknown in factor.symbols)
    if [part.key for part in own] != [ref(unknown, indices)]:
        return []
    curvature = as_nonnegative(cancel(own[0].cofactor)) or _over_scales(program, own[0].cofactor)
    pull = -without(gradient, unknown)
    is_coupled = pull.has("unknown")
    if curvature is None or (is_coupled and curvature.has("unknown")):
        return []
    # Where a condition leaves no square, the unknown is linear unless it is absent.
    inside = guards.for_signs(curvature)
    if (is_coupled or inside.has_conditions) and not is_positive(inside):
        return []
    if not guards.is_confined(pull, guards.guard(curvature)):
        return []
    gain = guards.quotient(square(pull), curvature).summed(indices) if pull else ZERO
    after = before - terms - gain * Fraction(1, 2)
    is_settled = curvature.has_conditions and is_positive(inside)
    return [Elimination(
        "quadratic", unknown, indices, gradient, guards.quotient(hold(pull), curvature), before,
        cancel(_open_squares(after)) if is_coupled else after, terms,
        divisor=ONE if is_settled else guards.unguarded(curvature),
        substituted=(gain * Fraction(1, 2), -gain),
    )]  # fmt: skip


def _matrix(program: Program, before: Expr, unknown: Symbol) -> list[Elimination]:
    """The minimum of ½uᵀHu + rᵀu is −½rᵀH⁻¹r.

    With no inverse it is −½zᵀHz, for any z with Hz + r = 0, and −∞ if there is none (Dorn).
    """
    terms, notation = terms_with(before, unknown), program.notation
    indices = notation.indices_of(unknown)
    if degree(terms, unknown.__eq__) != 2 or not quadratics.is_tied(program, unknown):
        return []
    gradient = expand(derivative(terms, unknown, indices))
    pull, hessian = -without(gradient, unknown), quadratics.hessian_of(gradient, unknown, indices)
    if pull.has("unknown"):
        return []
    if found := hessian and quadratics.minimum(hessian, pull):
        after, steps = before - terms - found.gain, (found.gain, found.gain * -2)
        return [Elimination(
            "matrix", unknown, indices, gradient, found.value, before, after, terms,
            divisor=found.divisor, substituted=steps,
        )]  # fmt: skip
    form = quadratics.quadratic_part(program, terms, unknown)
    if any(s.role not in ("given", "size") for s in form.symbols - {unknown}):
        return []
    copy = notation.declare(
        notation.unused(*FOR_COPIES), "multiplier", indices, unknown.kind, unknown.space
    )
    z = ref(copy, indices)
    form, slope = (substitute(expr, unknown, indices, z) for expr in (form, gradient))
    in_range = condition(notation, slope, cones.ZERO, indices, unknown)
    return [Elimination(
        "range", unknown, indices, gradient, z, before, before - terms - form, terms, (in_range,),
        multiplier=ref(in_range.multiplier, indices), copy=copy,
    )]  # fmt: skip


def _over_scales(program: Program, curvature: Expr) -> Expr | None:
    """The same, if it is nonnegative but for one product of powers of scales."""
    (part, *others) = gather(curvature, has_unknown)
    is_scaled = all(s in program.scales for s in curvature.symbols if is_unknown(s))
    weight = as_nonnegative(part.cofactor) if is_scaled and not (others or part.bound) else None
    return hold(weight) * part.key if weight else None


def _open_squares(expr: Expr) -> Expr:
    return total(expand(s) if s.has("unknown") else s for s in expr.summands())


def _norm(program: Program, before: Expr, unknown: Symbol) -> list[Elimination]:
    """The infimum of c‖u‖ + ⟨r, u⟩ is −∞ unless ‖r‖ ≤ c, which becomes a constraint of the dual.

    That constraint's multiplier is the pair (‖u‖, u).
    """
    notation = program.notation
    terms = (t for t in norm_terms(before, notation) if t.entries[0].symbol == unknown)
    if (term := next(terms, None)) is None or any(slope.has("unknown") for slope in term.slopes):
        return []
    if any(entry.symbol in program.scales for entry in term.entries):
        return []
    name = notation.unused(*FOR_LENGTHS)
    size = notation.declare(name, "dual multiplier", term.indices, cones.SECOND_ORDER.dual.kind)
    after = without(term.rest, *(entry.symbol for entry in term.entries))
    eliminations, parts = [], []
    for entry, part, dual in zip(term.entries, term.parts, term.dual_parts, strict=True):
        symbol, indices = entry.symbol, notation.indices_of(entry.symbol)
        own = notation.declare(
            notation.unused(f"·{symbol.name}"),
            "dual multiplier",
            indices,
            symbol.kind,
            symbol.space,
            symbol.structure,
        )
        parts.append(replace(dual, multiplier=ref(own, entry.indices)))
        naming = dict(zip(entry.indices, indices, strict=True))
        scale = product([term.coefficient, part.weight])
        value = divide(ref(size, term.indices) * hold(-dual.expr), scale).renamed(naming)
        if term.norm.head:
            value, scale = ref(own, indices), ONE
        elimination = Elimination(
            "norm", symbol, indices, dual.expr.renamed(naming), value, after, after, ZERO
        )
        eliminations.append(
            replace(elimination, divisor=scale.renamed(naming), multiplier=ref(own, indices))
        )
    cone = Constraint(
        term.room,
        cones.SECOND_ORDER,
        term.indices,
        size,
        unknown,
        parts=tuple(parts),
        norm=term.norm.dual,
    )
    eliminations[0] = replace(
        eliminations[0], before=before, terms=before - after, constraints=(cone,), norm=term
    )
    return eliminations


def _determinant(program: Program, before: Expr, unknown: Symbol) -> list[Elimination]:
    """The minimum of −c·logdet(X) + trace(RX) is c·logdet(R/c) + c·n, at X = cR⁻¹."""
    terms, indices = terms_with(before, unknown), program.notation.indices_of(unknown)
    if (term := determinant_term(terms, unknown, indices)) is None:
        return []
    gradient = expand(derivative(terms, unknown, indices))
    after = before - terms + term.least
    return [Elimination(
        "logdet", unknown, indices, gradient, term.minimiser, before, after, terms,
        divisor=term.weight,
    )]  # fmt: skip


def _conjugate(program: Program, before: Expr, unknown: Symbol) -> list[Elimination]:
    """The minimum of c·φ(u) + r·u is −c·φ*(−r/c), where that is finite.

    For a perspective S·φ(u/S), the minimum and the minimiser are S times those.
    """
    terms = terms_with(before, unknown)
    if not may_leave(program, unknown, terms) or unknown.kind != "real":
        return []
    notation = program.notation
    indices = notation.indices_of(unknown)
    linear = total(s for s in terms.summands() if degree(s, unknown.__eq__) == 1)
    try:
        curved = at_one_entry(terms - linear, unknown, indices)
        where, pull = guards.guard(curved), -derivative(linear, unknown, indices)
        if not guards.is_confined(pull, where):
            return []
        function, scale = at_unit_scale(guards.within(curved, where), ref(unknown, indices))
        weight, core = _weighted(function)
        entry, pull = Factor("ref", unknown, indices), guards.within(pull, where)
        is_joint = scale != ONE or unknown in program.scales
        has_given_power = any(factor.head == POWER for factor in function.factors())
        if (is_joint or has_given_power) and (found := power_conjugate(function, entry, pull)):
            rooms, extremum = [found.room], (found.argument, found.value)
        else:
            curve = curve_over(core, entry.expr())
            is_floored = unknown in {*program.floored, *program.scales}
            rooms, extremum = _by_slope(curve.from_zero() if is_floored else curve, weight, pull)
    except (NoCurveError, UnsupportedError):
        return []
    if not _is_reached(rooms):
        raise refusals.never_stationary(program, unknown)
    value, best = (part * scale for part in extremum)
    rooms = [room * where for room in rooms]
    conditions = [condition(notation, room, cones.NONNEGATIVE, indices, unknown) for room in rooms]
    after = before - terms - (expand_around_squares(best) * where).summed(indices)
    gradient = expand(derivative(terms, unknown, indices))
    return [Elimination(
        "conjugate", unknown, indices, gradient, expand_around_squares(value) * where, before,
        after, terms, tuple(conditions), weight,
    )]  # fmt: skip


def _by_slope(curve: Curve, weight: Expr, pull: Expr) -> tuple[list[Expr], tuple[Expr, Expr]]:
    """What must be nonnegative for pull·u − weight·φ(u) to have a maximum, its u, and its value."""
    found, slope, take_back = conjugate(curve), divide(pull, weight), curve.scalars.take_back
    ends = ((side, end) for side, end in ((1, found.low), (-1, found.high)) if end.is_finite)
    rooms = [expand((slope - take_back(end)) * weight * side) for side, end in ends]
    if not _is_reached(rooms):
        return rooms, (ZERO, ZERO)
    curve.scalars.meaning[found.s] = slope
    return rooms, (take_back(found.argument), weight * take_back(found.value))


def _is_reached(rooms: list[Expr]) -> bool:
    """A slope on the end of its range is only approached, and there the formulas have no value."""
    return not any(is_nonnegative(-room) for room in rooms)


def at_one_entry(terms: Expr, unknown: Symbol, indices: tuple[Index, ...]) -> Expr:
    """ψ, where terms = Σ_indices ψ(unknown[indices])."""
    parts = []
    for term in terms.opened():
        entries = {entry for factor in term.factors for entry in _entries(factor, unknown)}
        core, rest = term.split(has_unknown)
        if len(entries) != 1 or set(core.bound) != set(own := entries.pop()):
            raise NoCurveError
        parts.append((core.body() * rest.closed()).renamed(dict(zip(own, indices, strict=True))))
    return total(parts)


def _entries(factor: Factor, unknown: Symbol) -> Iterator[tuple[Index, ...]]:
    if factor.symbol == unknown:
        yield factor.indices
    for arg in factor.args:
        for inner in arg.factors():
            yield from _entries(inner, unknown)


def _weighted(function: Expr) -> tuple[Expr, Expr]:
    """A nonnegative factor that all the function's terms share, and the function without it."""
    parts = gather(function, has_unknown)
    first = parts[0].cofactor
    monomial, size = next(iter(first.terms.items()))
    ratios = [part.cofactor.terms.get(monomial, 0) / size for part in parts]
    core = total(part.key * ratio for part, ratio in zip(parts, ratios, strict=True))
    # sympy can take positive data into a curve. A sum that may be 0 must come out as a whole, and
    # so must one that only its labels show to be positive.
    has_labels = any(symbol.kind in TWO_VALUES for symbol in first.symbols)
    if (len(first) > 1 or first.height) and core * first == function:
        for side in (1, -1):
            is_lent = is_positive(first * side) and not has_labels
            if not is_lent and (weight := as_nonnegative(first * side)):
                return hold(weight), core * side
    shared = next(common_factor(function).opened())
    signed = {f for f, exponent in shared.factors.items() if is_nonnegative(f.expr(exponent))}
    data = shared.split(lambda factor: factor in signed and not has_unknown(factor))[0]
    weight = data.closed() * abs(next(function.opened()).coefficient)
    return weight, divide(function, weight)
