"""Ways of writing one dual that differ only in appearance, and a normal form among them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import combinations
from operator import neg

from svmsym.algebra import arrays, rewriting
from svmsym.algebra.building import ONE, call, divide, power
from svmsym.algebra.collecting import varies
from svmsym.algebra.rewriting import derivative, expand, map_factors
from svmsym.algebra.signs import is_nonnegative, is_positive
from svmsym.algebra.terms import Expr, Factor, Index, Rational, Term, constant, fresh, ref, total
from svmsym.duality.constraint import Constraint
from svmsym.duality.determinants import matrices_under
from svmsym.duality.dual import Dual
from svmsym.duality.program import Definition
from svmsym.duality.substituting import solved_for
from svmsym.errors import InputError
from svmsym.grading.proofs import reduced
from svmsym.grading.reading import DOMAIN, constraint_on
from svmsym.language.cones import NONNEGATIVE
from svmsym.language.functions import FUNCTIONS, OF_A_SPECTRUM, has_corners
from svmsym.language.problem import Symbol

MAX_FORMS, MAX_SPLITS = 24, 3
"""How many solved forms a dual is given, and how often one constraint is split into cases."""
HALF = Fraction(1, 2)
MINUS = "-"
"""Joins the names of two multipliers into that of their difference. No user's name holds it."""


@lru_cache(maxsize=1024)
def normal(expr: Expr) -> Expr:
    """Multiplied out, with logarithms and `abs` taken apart and exponentials put together.

    The search for a change of multipliers meets most of its expressions several times.
    """
    expanded = expand(expr)
    if any(has_corners(factor.head) for factor in expanded.factors()):
        expanded = map_factors(expanded, _absolute_apart)
    if any(factor.head in OF_A_SPECTRUM for factor in expanded.factors()):
        expanded = map_factors(expanded, _scale_apart)
    if not any(factor.head in ("log", "exp") for factor in expanded.factors()):
        return expanded
    return total(map(_one_exponential, map_factors(expanded, _logarithm_apart).opened()))


def _absolute_apart(factor: Factor, exponent: Rational) -> Expr:
    """|c·t| = c·|t| for positive data c, |−t| = |t|, and max(0, t) = (t + |t|)/2."""
    match factor:
        case Factor("max" | "min" as head, _, _, (s, t)) if len(s - t) == 1:
            spread = call("abs", s - t) * (1 if head == "max" else -1)
            return normal(power((s + t + spread) * HALF, exponent))
    if factor.head != "abs":
        return factor.expr(exponent)
    scale = leading_scale(factor.args[0])
    rest = divide(factor.args[0], scale)
    return expand(power(scale * call("abs", max(rest, -rest)), exponent))


def _scale_apart(factor: Factor, exponent: Rational) -> Expr:
    """f(c·M) = c·f(M) for positive data c, ‖−M‖ = ‖M‖, and logdet(c·M) = logdet M + n·log c."""
    if factor.head not in OF_A_SPECTRUM or exponent != 1:
        return factor.expr(exponent)
    scale = leading_scale(factor.args[0])
    rest = divide(factor.args[0], scale)
    if factor.head == "logdet":
        return call("logdet", rest) + call("log", scale).summed(arrays.entries(rest)[1][:1])
    if factor.head == "eigmax":
        return -scale * call("eigmin", -rest)
    return scale * call(factor.head, rest if factor.head == "eigmin" else max(rest, -rest))


def _one_exponential(term: Term) -> Expr:
    found, rest = term.split(lambda factor: factor.head == "exp")
    exponent = total(normal(factor.args[0]) * own for factor, own in found.factors.items())
    return (rest.closed() * call("exp", exponent)).summed(found.bound)


def _logarithm_apart(factor: Factor, exponent: Rational) -> Expr:
    """log(c·t) = log c + log t for positive data c, and log(1/t) = −log t."""
    if factor.head != "log" or exponent != 1:
        return factor.expr(exponent)
    argument = normal(factor.args[0])
    scale = leading_scale(argument)
    data = next(scale.opened())
    parts = [call("log", f.expr()) * own for f, own in data.factors.items()]
    parts += [call("log", constant(data.coefficient.numerator))]
    parts += [-call("log", constant(data.coefficient.denominator))]
    rest = divide(argument, scale)
    (term, *others) = rest.opened()
    match list(term.factors.items()):
        case [(lone, own)] if not others and not term.bound and term.coefficient == 1 and own % 2:
            if lone.head == "exp":
                return total([*parts, lone.args[0] * own])
            base = lone.args[0] if lone.head == "group" else lone.expr()
            return total([*parts, call("log", base) * own])
    return total([*parts, call("log", rest)])


def leading_scale(expr: Expr) -> Expr:
    """The positive data that stand before the first term with a multiplier."""

    def parts(term: Term) -> tuple[bool, Expr, Expr]:
        data, rest = term.split(
            lambda f: not varies(f) and f.free.isdisjoint(term.bound) and is_positive(f.expr())
        )
        shape = replace(rest, coefficient=Fraction(1)).closed()
        return not shape.has("multiplier"), shape, data.closed() * abs(term.coefficient)

    return min(map(parts, expr.opened()))[2] if expr else ONE


def _by_entries(dual: Dual) -> Iterator[Constraint]:
    """A matrix that must be semidefinite, also under logdet, has a least eigenvalue ≥ 0."""

    def least(matrix: Expr, entry: tuple[Index, ...], origin: Symbol) -> Constraint:
        return constraint_on(call("eigmin", arrays.array(matrix, entry)), NONNEGATIVE, origin)

    for c in dual.constraints:
        yield least(c.expr, c.indices[-2:], c.origin) if c.is_semidefinite else c
    if all(c.origin != DOMAIN for c in dual.constraints):
        domains = matrices_under("logdet", dual.objective)
        yield from (least(m, entry, DOMAIN) for m, entry in domains if m.has("multiplier"))


def normalised(dual: Dual) -> Dual:
    constraints = (
        constraint_on(piece, c.cone if c.is_equality else NONNEGATIVE, c.origin)
        for c in _by_entries(dual)
        for piece in ([normal(c.expr)] if c.is_equality else _pieces(normal(c.expr)))
        if piece
    )
    return Dual(normal(dual.objective), tuple(constraints), dual.unknowns)


def _pieces(expr: Expr, splits: int = MAX_SPLITS) -> Iterator[Expr]:
    """expr ≥ 0 without divisors, abs, max, min or roots: |t| ≤ c is t ≤ c and −t ≤ c."""
    for factor, exponent in (pair for m in expr.terms for pair in m.factors if splits):
        # A divisor goes if its sign is known, and its square goes from a lone term.
        is_divisor = exponent == -1 and varies(factor) and factor.free <= expr.free
        if is_divisor and (len(expr) == 1 or is_nonnegative(factor.expr())):
            yield from _pieces(normal(expr * factor.expr(1 + (len(expr) == 1))), splits - 1)
            return
    for summand in expr.summands() if splits else ():
        core, weight = next(summand.opened()).split(varies)
        if core.bound or len(core.factors) != 1:
            continue
        ((factor, exponent),) = core.factors.items()
        rest, scale = expr - summand, weight.closed()
        function = FUNCTIONS[factor.head] if has_corners(factor.head) else None
        if function and exponent == 1 and is_nonnegative(-scale * function.curvature):
            for case in function.pieces(factor.args, neg):
                yield from _pieces(normal(rest + scale * case), splits - 1)
            return
        if exponent == HALF and is_nonnegative(-scale):
            yield normal(power(rest, 2) - power(summand, 2))
            yield from _pieces(rest, splits - 1)
            return
    yield expr


def changed(expr: Expr, definitions: Iterable[Definition]) -> Expr:
    """With all the definitions put in at once."""
    by_symbol = {definition.symbol: definition for definition in definitions}

    def change(factor: Factor) -> Expr | None:
        if (found := by_symbol.get(factor.symbol)) is None:
            return None
        return found.value.renamed(dict(zip(found.indices, factor.indices, strict=True)))

    return normal(rewriting.replace(expr, change))


def changed_dual(dual: Dual, definitions: list[Definition]) -> Dual:
    """The same problem with the defined unknowns replaced, and no longer listed."""
    constraints = (replace(c, expr=changed(c.expr, definitions)) for c in dual.constraints)
    gone = {definition.symbol for definition in definitions}
    kept = tuple(symbol for symbol in dual.unknowns if symbol not in gone)
    return normalised(Dual(changed(dual.objective, definitions), tuple(constraints), kept))


def solved_forms(duals: Iterable[Dual]) -> list[Dual]:
    """The duals, and what solving their equalities for multipliers makes of them.

    Unlike some rules that tidy a dual, this keeps the function and its domain whole, so it cannot
    hide a mistake.
    """
    forms = [normalised(dual) for dual in duals]
    queue, seen = list(forms), {frozenset(dual.unknowns) for dual in forms}
    while queue and len(forms) < MAX_FORMS:
        dual = queue.pop(0)
        for equality, solution in _solutions(dual):
            if (left := frozenset(dual.unknowns) - {solution.symbol}) not in seen:
                seen.add(left)
                rest = tuple(c for c in dual.constraints if c is not equality)
                with suppress(InputError):  # The solution may lie outside a logarithm's domain.
                    forms.append(changed_dual(replace(dual, constraints=rest), [solution]))
                    queue.insert(0, forms[-1])
    return forms


def merged_forms(dual: Dual) -> Iterator[Dual]:
    """With β = p − q in place of two nonnegative multipliers, if one of them may be taken as 0.

    That is so if lowering both together never hurts. Then p = (|β| + β)/2 and q = (|β| − β)/2.
    """
    signs = {c.origin: c for c in dual.inequalities if c.expr.symbols == {c.origin}}
    for p, q in combinations([u for u in dual.unknowns if u in signs], 2):
        if not p.sets == q.sets != () or p.structure != q.structure:
            continue
        at = tuple(map(fresh, p.sets))
        rest = tuple(c for c in dual.constraints if c not in (signs[p], signs[q]))
        parts = [(dual.objective, NONNEGATIVE), *((c.expr, c.cone) for c in rest)]
        slopes = ((expand(derivative(e, p, at) + derivative(e, q, at)), k) for e, k in parts)
        if all(is_nonnegative(-s * side) for s, cone in slopes for side in cone.sides):
            merged = Symbol(f"{p.name}{MINUS}{q.name}", "multiplier", p.sets, structure=p.structure)
            beta = ref(merged, at)
            halves = [
                Definition(symbol, at, (call("abs", beta) + beta * side) * HALF)
                for symbol, side in ((p, 1), (q, -1))
            ]
            yield changed_dual(Dual(dual.objective, rest, (*dual.unknowns, merged)), halves)


def without_idle(dual: Dual) -> Dual:
    """Without the unknowns that only multiply an equality, as b does in b·Σαᵢyᵢ."""
    constrained = {symbol for c in dual.constraints for symbol in c.expr.symbols}
    if constrained.issuperset(dual.unknowns):
        return dual
    objective = reduced(normal(dual.objective), normalised(dual).constraints)
    kept = tuple(symbol for symbol in dual.unknowns if symbol in constrained | objective.symbols)
    return dual if kept == dual.unknowns else Dual(objective, dual.constraints, kept)


def _solutions(dual: Dual) -> Iterator[tuple[Constraint, Definition]]:
    for equality in dual.equalities:
        for unknown in reversed(dual.unknowns):
            if (solution := solved_for(equality.expr, unknown, equality.indices)) is not None:
                yield equality, solution
