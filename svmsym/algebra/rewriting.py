"""Passes from expression to expression: expanding, substituting, differentiating, gathering."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from itertools import product as pairs
from operator import mul
from typing import Any, NamedTuple

from svmsym.algebra import arrays, mirrors
from svmsym.algebra.building import (
    ONE,
    ZERO,
    call,
    delta,
    dot,
    formula_at,
    hold,
    inner,
    power,
    product,
    raised,
    rebuilt,
    square,
)
from svmsym.algebra.relations import is_relation
from svmsym.algebra.terms import Expr, Factor, Index, Rational, Term, fresh, total
from svmsym.errors import UnsupportedError
from svmsym.language.functions import FUNCTIONS, POWER
from svmsym.language.problem import Symbol


def map_factors(expr: Expr, change: Callable[[Factor, Rational], Expr]) -> Expr:
    """Replace each factor, with its power, and multiply the results out."""
    parts = []
    for term in expr.opened():
        # Most results are mere products, and those are put in normal form together.
        plain, others = Term(term.coefficient, term.bound, {}), []
        for factor, exponent in term.factors.items():
            if _is_plain(new := change(factor, exponent)):
                plain *= next(new.opened())
            else:
                others.append(new)
        parts.append(
            reduce(mul, others, plain.body()).summed(term.bound) if others else plain.closed()
        )
    return total(parts)


def _is_plain(expr: Expr) -> bool:
    """Whether it is one product of inert factors, with no sum."""
    return (
        len(expr) == 1
        and not next(iter(expr.terms)).bound
        and all(factor.is_inert for factor in expr.factors())
    )


def factors_in(expr: Expr) -> Iterator[Factor]:
    """At any depth."""
    for factor in expr.factors():
        yield factor
        for argument in factor.args:
            yield from factors_in(argument)


def expand(expr: Expr) -> Expr:
    """The normal form: brackets and inner products multiplied out, in arguments too."""
    if not any(factor.args for factor in expr.factors()):
        return expr
    return map_factors(expr, _expanded)


def expand_around_squares(expr: Expr) -> Expr:
    """Like `expand`, but a square, or another power, that holds multipliers stays one."""

    def change(factor: Factor, exponent: Rational) -> Expr:
        base = squared_in(factor, exponent)
        if base is not None and factor.has("multiplier"):
            return square(expand(base))
        if factor.head == "group" and exponent == 1:
            return map_factors(factor.args[0], change)
        if factor.head == "group" and factor.has("multiplier"):
            return power(expand(factor.args[0]), exponent)
        return _expanded(factor, exponent)

    return around_forms(expr, change, expand)


def around_forms(
    expr: Expr, change: Callable[[Factor, Rational], Expr], in_base: Callable[[Expr], Expr]
) -> Expr:
    """Like `map_factors`, but uᵀPu stays whole if u is a sum, and u gets a change of its own."""
    if not any(map(mirrors.is_semidefinite_entry, expr.factors())):
        return map_factors(expr, change)
    parts = []
    for summand in expr.summands():
        (term,) = summand.opened()
        matrix, found = next(mirrors.forms_in(term), (None, None))
        if matrix is None or found is None or len(flatten_lone(found.base)) == 1:
            parts.append(map_factors(summand, change))
            continue
        row, column = matrix.indices[-2:]
        base = in_base(flatten_lone(found.base))
        pair = inner(base, base.renamed({row: column}))
        around = map_factors(found.weight, change) * change(matrix, 1)
        parts.append((around * pair).summed((*found.shared, row, column)))
    return total(parts)


def squared_in(factor: Factor, exponent: Rational) -> Expr | None:
    """The number or vector of which this factor is the square, if there is one."""
    if factor.head == "dot" and exponent == 1 and factor.args[0] == factor.args[1]:
        return factor.args[0]
    if exponent == 2:
        return factor.args[0] if factor.head == "group" else factor.expr()
    return None


def _expanded(factor: Factor, exponent: Rational) -> Expr:
    if not factor.args or is_relation(factor):
        return factor.expr(exponent)
    args = [expand(arg) for arg in factor.args]
    base = _bilinear(*args) if factor.head == "dot" else rebuilt(factor, args)
    if exponent < 0 or exponent.denominator > 1:
        return power(base, exponent)
    result = base
    for _ in range(int(exponent) - 1):
        result *= base
    return result


def _bilinear(left: Expr, right: Expr) -> Expr:
    return total(
        dot(u.body(), v.body()).summed(u.bound + v.bound)
        for u, v in pairs(left.opened(), right.opened())
    )


def flatten(expr: Expr, pick: Callable[[Factor], bool]) -> Expr:
    """Multiply out each bracket that is the only picked factor of its term."""
    parts = []
    for term in expr.opened():
        picked, rest = term.split(pick)
        match list(picked.factors.items()):
            case [(Factor("group", _, _, (content,)), 1)]:
                parts.append((rest.closed() * flatten(content, pick)).summed(picked.bound))
            case _:
                parts.append(term.closed())
    return total(parts)


def replace(expr: Expr, change: Callable[[Factor], Expr | None]) -> Expr:
    """Put `change(factor)` for each factor that has one, at any depth. Brackets stay."""

    def replaced(factor: Factor, exponent: Rational) -> Expr:
        new = change(factor)
        if new is None and factor.args:
            args = tuple(replace(arg, change) for arg in factor.args)
            new = None if args == factor.args else rebuilt(factor, args)
        return factor.expr(exponent) if new is None else hold(power(new, exponent))

    return flatten_lone(map_factors(expr, replaced))


def flatten_lone(expr: Expr) -> Expr:
    """Drop the brackets of terms that are nothing but ± a bracket."""
    parts = []
    for summand in expr.summands():
        ((monomial, coefficient),) = summand.terms.items()
        match monomial:
            case ((), ((Factor("group", _, _, (content,)), 1),)) if abs(coefficient) == 1:
                parts.append(flatten_lone(content) * coefficient)
            case _:
                parts.append(summand)
    return total(parts)


def substitute(expr: Expr, symbol: Symbol, indices: Sequence[Index], value: Expr) -> Expr:
    """Put `value`, written for symbol[indices], wherever the symbol stands."""

    def change(factor: Factor) -> Expr | None:
        if factor.symbol != symbol:
            return None
        return value.renamed(dict(zip(indices, factor.indices, strict=True)))

    return total(replace(s, change) if symbol in s.symbols else s for s in expr.summands())


def assuming(expr: Expr, symbols: Collection[Symbol], **declared: Any) -> Expr:
    """As if these symbols had been declared with another `kind` or `structure`."""

    def change(factor: Factor) -> Expr | None:
        if factor.symbol not in symbols:
            return None
        return factor._replace(symbol=factor.symbol._replace(**declared)).expr()

    return replace(expr, change)


def terms_with(expr: Expr, symbol: Symbol) -> Expr:
    """The sum of the terms in which the symbol occurs."""
    return total(summand for summand in expr.summands() if symbol in summand.symbols)


def without(expr: Expr, *symbols: Symbol) -> Expr:
    """The expression with the symbols set to zero."""
    for symbol in symbols:
        expr = substitute(expr, symbol, [fresh(index_set) for index_set in symbol.sets], ZERO)
    return expr


def derivative(expr: Expr, symbol: Symbol, indices: Sequence[Index]) -> Expr:
    """∂expr/∂symbol[indices]. A number's derivative by a vector is its gradient, a vector.

    A vector may depend on a vector symbol only by adding and scaling it; the derivative is then
    that scale.
    """
    parts = []
    for term in terms_with(expr, symbol).opened():
        for factor, exponent in term.factors.items():
            if symbol in factor.symbols:
                rest = term.split(factor.__eq__)[1].body() * factor.expr(exponent - 1) * exponent
                parts.append((rest * _slope(factor, symbol, indices)).summed(term.bound))
    return total(parts)


def _slope(factor: Factor, symbol: Symbol, indices: Sequence[Index]) -> Expr:
    if factor.head == "ref":
        # A symmetric matrix only moves along symmetric ones, so its gradient is symmetric too.
        mirrored = (*indices[:-2], *indices[:-3:-1])
        orders = [indices, mirrored] if symbol.structure else [indices]
        slope = total(product(map(delta, factor.indices, order)) for order in orders)
        return slope * Fraction(1, len(orders))
    slopes = [derivative(arg, symbol, indices) for arg in factor.args]
    match factor.head:
        case "group":
            return slopes[0]
        case "inv":
            return _slope_of_inverse(factor, slopes[0])
        case "logdet" if slopes[0]:  # d logdet(M) = trace(M⁻¹·dM)
            change, entry = arrays.entries(slopes[0])
            return (Factor("inv", indices=entry, args=factor.args).expr() * change).summed(entry)
        case "logdet":
            return ZERO
        case "dot":
            times = Expr.__mul__ if symbol.is_vector else inner
            return times(slopes[0], factor.args[1]) + times(slopes[1], factor.args[0])
    if factor.head == POWER:
        base, exponent = factor.args
        by_exponent = factor.expr() * call("log", base) * slopes[1] if slopes[1] else ZERO
        return hold(exponent) * raised(base, exponent - 1) * slopes[0] + by_exponent
    if not (formula := FUNCTIONS[factor.head].derivative):
        raise UnsupportedError(f"{factor.head} has no derivative")
    return formula_at(formula, *factor.args) * slopes[0]


def _slope_of_inverse(inverse: Factor, slope: Expr) -> Expr:
    """d(M⁻¹) = −M⁻¹·dM·M⁻¹."""
    if not slope:
        return ZERO
    change, inner = arrays.entries(slope)
    left, right = (inverse._replace(indices=e) for e in zip(inverse.indices, inner, strict=True))
    return -(left.expr() * change * right.expr()).summed(inner)


def degree(expr: Expr, pick: Callable[[Symbol], bool]) -> float:
    """The degree in the picked symbols, as written; infinite unless it is a polynomial."""

    def of(factor: Factor, exponent: Rational) -> float:
        if not any(map(pick, factor.symbols)):
            return 0
        if factor.head not in ("ref", "group", "dot") or exponent < 0 or exponent.denominator > 1:
            return float("inf")
        return int(exponent) * (sum(degree(arg, pick) for arg in factor.args) or 1)

    return max((sum(of(*pair) for pair in m.factors) for m in expr.terms), default=0)


class Gathered(NamedTuple):
    """Σ_bound key·cofactor."""

    bound: tuple[Index, ...]
    key: Expr
    cofactor: Expr


def gather(expr: Expr, pick: Callable[[Factor], bool]) -> list[Gathered]:
    """Collect the terms that have the same picked factors, up to the names of bound indices."""
    shared: dict[tuple[str, int], Index] = {}
    cofactors: dict[tuple[tuple[Index, ...], Expr], list[Expr]] = {}
    for term in expr.opened():
        key, rest = term.split(pick)
        mapping: dict[Index, Index] = {}
        for index in _in_order(key.factors):
            if index in key.bound and index not in mapping:
                rank = sum(other.set == index.set for other in mapping)
                mapping[index] = shared.setdefault((index.set, rank), fresh(index.set))
        place = tuple(sorted(mapping.values())), key.renamed(mapping).body()
        cofactors.setdefault(place, []).append(rest.renamed(mapping).closed())
    found = (Gathered(*place, total(parts)) for place, parts in cofactors.items())
    return [part for part in found if part.cofactor]


def _in_order(factors: Iterable[Factor]) -> Iterator[Index]:
    for factor in sorted(factors):
        yield from (*factor.indices, *sorted(factor.free))


def common_factor(expr: Expr) -> Expr:
    """The scalar factors that every term has outside its sums, with the lowest power of each."""
    terms = list(expr.opened())
    result = ONE
    for factor in terms[0].factors if terms else ():
        powers = [Fraction(term.factors.get(factor, 0)) for term in terms]
        cancels = factor.symbol.kind != "indicator" and factor.head != "delta"
        cancels &= not is_relation(factor)
        same_side = min(powers) > 0 or max(powers) < 0
        if factor.free <= expr.free and not factor.is_vector and cancels and same_side:
            result *= factor.expr(min(powers, key=abs))
    return result
