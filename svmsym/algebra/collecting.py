"""Writing an expression the way a teacher would: like terms together, squares as double sums."""

from collections.abc import Callable
from fractions import Fraction

from svmsym.algebra import guards
from svmsym.algebra.building import ONE, content, divide, hold, inner, power, rebuilt
from svmsym.algebra.quadratic_forms import left_factor
from svmsym.algebra.relations import is_relation
from svmsym.algebra.rewriting import (
    Gathered,
    around_forms,
    common_factor,
    expand,
    flatten_lone,
    gather,
    map_factors,
)
from svmsym.algebra.roots import with_gathered_roots
from svmsym.algebra.scalars import factorised
from svmsym.algebra.signs import is_nonnegative
from svmsym.algebra.terms import Expr, Factor, Index, Rational, fresh, total
from svmsym.language.functions import FUNCTIONS, is_irrational


def varies(factor: Factor) -> bool:
    return factor.has("multiplier") or factor.has("unknown")


def in_order(expr: Expr) -> Expr:
    """Polynomial terms, then functions, then constants; but a plus leads if one comes early."""

    def rank(summand: Expr) -> int:
        varying = [factor for factor in summand.factors() if varies(factor)]
        return any(is_irrational(factor.head) for factor in varying) if varying else 2

    summands = sorted(expr.summands(), key=rank)
    early = [s for s in summands if rank(s) != 1 and max(s.terms.values()) > 0][:1]
    return total([*early, *(summand for summand in summands if summand not in early)])


def factored(expr: Expr) -> Expr:
    """One term: what all the terms share, times a bracket that starts with a plus."""
    if len(expr) <= 1:
        return expr
    # A weight whose sign a range fixes shows it: 1/p − 1 is −(p − 1)/p.
    is_ranged = any(s.ends for s in expr.symbols) and not any(map(varies, expr.factors()))
    if is_ranged and not expr.height and (is_nonnegative(expr) or is_nonnegative(-expr)):
        return hold(factorised(expr))
    sizes = {abs(coefficient) for coefficient in expr.terms.values()}
    number = sizes.pop() if len(sizes) == 1 else Fraction(content(expr).numerator)
    shared = common_factor(expr) * (number if max(expr.terms.values()) > 0 else -number)
    return shared * hold(in_order(divide(expr, shared)))


def collected(expr: Expr, pick: Callable[[Factor], bool]) -> Expr:
    """Terms that have the same picked factors become one."""
    return total(
        cofactor if key == ONE else (key * _facing(key, cofactor)).summed(bound)
        for bound, key, cofactor in gather(expr, pick)
    )


def _facing(key: Expr, cofactor: Expr) -> Expr:
    """Factored so that it reads like the argument of a logarithm: −(C − α)·log(1 − α/C)."""
    arguments = [factor.args[0] for factor in key.factors() if factor.head == "log"]
    if len(arguments) == 1 and len(cofactor) > 1:
        slopes = {part.key: part.cofactor for part in gather(expand(arguments[0]), varies)}
        parts = gather(cofactor, varies)
        if all(is_nonnegative(-own * slopes.get(entry, ONE)) for _, entry, own in parts):
            return -factored(-cofactor)
    return factored(_outer_product(cofactor))


def _outer_product(expr: Expr) -> Expr:
    """(xₖ − zₖ)(xₗ − zₗ), if these are its terms, with whatever stands before all of them."""
    if len(expr) < 4 or expr.is_vector or expr.height:
        return expr
    shared = common_factor(expr)
    terms = list(divide(expr, shared).opened())
    for row in sorted(expr.free):
        rows: dict[Expr, Expr] = {}
        for term in terms:
            own, rest = term.split({f for f in term.factors if row in f.free}.__contains__)
            rows[own.body()] = rows.get(own.body(), Expr()) + rest.body()
        right, *others = rows.values()
        if others and len(right) > 1 and all(other in (right, -right) for other in others):
            left = total(own if rest == right else -own for own, rest in rows.items())
            sign = 1 if next(iter(right.terms.values())) > 0 else -1
            return shared * hold(left) * hold(right * sign) * sign
    return expr


def tidy(expr: Expr) -> Expr:
    """Squares stay squares, or become double sums. Everything else is collected afresh."""
    if expr.is_vector:
        parts = _vector_parts(expand(expr))
        return total((key * factored(cofactor)).summed(bound) for bound, key, cofactor in parts)
    if len(expr) > 1 and (inside := guards.unguarded(expr)) != expr:
        return tidy(inside) * guards.guard(expr)
    for row in sorted(expr.free) if any(f.head == "inv" for f in expr.factors()) else ():
        if (product := _inverse_taken_out(expand(expr), row)) is not None:
            return product
    return with_gathered_roots(_tidy_number(expr))


def _inverse_taken_out(expr: Expr, row: Index) -> Expr | None:
    """P⁻¹a + P⁻¹b is P⁻¹(a + b)."""
    found = [(s, left_factor(s, row)) for s in expr.summands()]
    products = total(s for s, own in found if own and own[0].head == "inv")
    if len(products) < 2 or (whole := left_factor(products, row)) is None:
        return None
    inverse, column = whole[0], fresh(row.set)
    vector = factored(_data_first(tidy(whole[1]))).renamed({row: column})
    product = (inverse._replace(indices=(row, column)).expr() * vector).summed([column])
    return in_order(tidy(expr - products) + product)


def _tidy_number(expr: Expr) -> Expr:
    sizes = {factor: _varying_parts(factor) for factor in expr.factors()}
    norms = [size for size in sizes.values() if size]

    def stays_whole(summand: Expr) -> bool:
        """Multiplied out, it would make many double sums, or mingle with another norm's."""
        size = max((sizes[factor] for factor in summand.factors()), default=0)
        return is_quotient(summand) or size > 2 or (size == 2 and len(norms) > 1)

    opened = total(
        around_forms(s, _whole if stays_whole(s) else _arranged, _base_of_form)
        for s in expr.summands()
    )
    if not any(map(varies, expr.factors())):
        opened = collected(opened, lambda f: f.symbol.kind == "positive" and not f.indices)
        return in_order(flatten_lone(opened if common_factor(opened) == ONE else factored(opened)))
    choices = dict.fromkeys([opened, map_factors(opened, _scalar_square_unfolded)])
    return in_order(flatten_lone(min(map(_like_terms, choices), key=len)))


def _is_norm(factor: Factor) -> bool:
    """Whether this is the square of the length of a vector that varies."""
    return factor.head == "dot" and factor.args[0] == factor.args[1] and varies(factor)


def _varying_parts(factor: Factor) -> int:
    """Of the vector under a norm: how many of its directions have a multiplier."""
    parts = _fewest_parts(expand(factor.args[0])) if _is_norm(factor) else []
    return sum(part.cofactor.has("multiplier") or part.key.has("multiplier") for part in parts)


def is_quotient(summand: Expr) -> bool:
    return any(exponent < 0 and varies(factor) for factor, exponent in summand.powers())


def _whole(factor: Factor, exponent: Rational) -> Expr:
    """Like `_arranged`, but a norm stays one. Only so is ‖r‖²/λ seen to be convex."""
    if not _is_norm(factor):
        return _arranged(factor, exponent)
    whole = expand(_facing_up(factor.args[0]))
    sizes = {abs(coefficient) for coefficient in whole.terms.values()}
    size = sizes.pop() if len(sizes) == 1 else Fraction(1)
    parts = _fewest_parts(whole * (1 / size))
    vector = in_order(total((key * factored(own)).summed(bound) for bound, key, own in parts))
    return power(inner(vector, vector) * size**2, exponent)


def _facing_up(expr: Expr) -> Expr:
    """Of something whose sign does not matter, the way round that has more pluses."""
    signs = [1 if coefficient > 0 else -1 for coefficient in expand(expr).terms.values()]
    return -expr if sum(signs) < 0 else expr


def _arranged(factor: Factor, exponent: Rational) -> Expr:
    if not factor.args or is_relation(factor):
        return factor.expr(exponent)
    if _is_norm(factor):
        is_mixed = any(s.is_vector and s.role == "multiplier" for s in factor.symbols)
        if exponent != 1 or (is_mixed and len(factor.args[0]) > 1):
            return _whole(factor, exponent)
    if factor.head == "dot" and exponent == 1:
        return _unfolded(*(_fewest_parts(expand(arg)) for arg in factor.args))
    if factor.head == "abs" or (factor.head in FUNCTIONS and FUNCTIONS[factor.head].dual):
        first, *order = factor.args
        return power(rebuilt(factor, map(tidy, [_facing_up(first), *order])), exponent)
    if factor.head == "group" and exponent == 1:
        return map_factors(factor.args[0], _arranged)
    if factor.head == "group" and exponent == 2:
        return power(_tidy_base(factor.args[0]), 2)
    if factor.is_symmetric:
        matrix = _data_first(tidy(expand(factor.args[0]))) if varies(factor) else factor.args[0]
        return factor._replace(args=(matrix,)).expr(exponent)
    if is_irrational(factor.head) and len(factor.args) == 1 and varies(factor):
        # log(λ/α − μ/α) is log((λ − μ)/α).
        argument = tidy(factor.args[0])
        is_shared = any(own < 0 for _, own in common_factor(argument).powers())
        return power(rebuilt(factor, [factored(argument) if is_shared else argument]), exponent)
    return power(rebuilt(factor, map(tidy, factor.args)), exponent)


def _tidy_base(base: Expr) -> Expr:
    """Of a square, which ignores its sign."""
    base = factored(tidy(expand(base)))
    return -base if max(base.terms.values(), default=0) < 0 else base


def _base_of_form(base: Expr) -> Expr:
    return _data_first(flatten_lone(_tidy_base(base)))


def _data_first(expr: Expr) -> Expr:
    """As the books write q + Aᵀλ, and P₀ + Σᵢ λᵢPᵢ."""
    summands = expr.summands()
    data = [s for s in summands if not any(map(varies, s.factors())) and max(s.terms.values()) > 0]
    return total([*data, *(summand for summand in summands if summand not in data)])


def _vector_parts(vector: Expr) -> list[Gathered]:
    """Σ scalar·direction, part by part. Directions that have the same scalar make one part."""
    parts: list[Gathered] = []
    for part in gather(vector, lambda factor: factor.is_vector):
        for place, (bound, key, cofactor) in enumerate(parts):
            if bound == part.bound and cofactor in (part.cofactor, -part.cofactor):
                joined = key + part.key * (1 if cofactor == part.cofactor else -1)
                sign = 1 if max(cofactor.terms.values()) > 0 else -1
                parts[place] = Gathered(bound, in_order(joined * sign), cofactor * sign)
                break
        else:
            parts.append(part)
    return [Gathered(bound, hold(key), cofactor) for bound, key, cofactor in parts]


def _fewest_parts(vector: Expr) -> list[Gathered]:
    """By direction, or else by multiplier, which keeps Σᵢⱼ αᵢⱼ(xᵢ − xⱼ) in one piece."""
    parts = _vector_parts(vector)
    if sum(len(part.cofactor) for part in parts) > 1:
        match gather(vector, varies):
            case [(bound, scalar, directions)] if bound and not scalar.is_vector:
                where = guards.guard(directions)
                directions = guards.within(directions, where)
                if len({factor for factor in directions.factors() if factor.is_vector}) > 1:
                    return [Gathered(bound, hold(in_order(directions)), scalar * where)]
    return parts


def _scalar(cofactor: Expr) -> Expr:
    """Factored, with its sums over one set as one if that names fewer multipliers.

    So Σⱼ Wᵢⱼzᵢ − Σⱼ Wᵢⱼzⱼ + Σⱼ Wⱼᵢzᵢ − Σⱼ Wⱼᵢzⱼ becomes Σⱼ (Wᵢⱼ + Wⱼᵢ)(zᵢ − zⱼ).
    """
    if len(cofactor) < 4:
        return factored(cofactor)
    bodies: dict[tuple[str, ...], tuple[tuple[Index, ...], list[Expr]]] = {}
    for term in cofactor.opened():
        bound, own = bodies.setdefault(tuple(index.set for index in term.bound), (term.bound, []))
        own.append(term.renamed(dict(zip(term.bound, bound, strict=True))).body())
    parts = []
    for bound, own in bodies.values():
        choices = (form.summed(bound) for form in (total(own), _product_of(total(own))))
        parts.append(min(choices, key=lambda part: part.mentions(lambda s: s.role == "multiplier")))
    return factored(total(parts))


def _product_of(expr: Expr) -> Expr:
    """As sympy factors it, with each bracket in order."""

    def ordered(factor: Factor, exponent: Rational) -> Expr:
        is_bracket = factor.head == "group"
        return (
            hold(power(in_order(factor.args[0]), exponent)) if is_bracket else factor.expr(exponent)
        )

    return map_factors(hold(factorised(expr)), ordered)


def _unfolded(left: list[Gathered], right: list[Gathered]) -> Expr:
    """⟨Σᵢ aᵢuᵢ, Σⱼ bⱼvⱼ⟩ = Σᵢⱼ aᵢbⱼ⟨uᵢ, vⱼ⟩."""
    products = []
    for bound, key, cofactor in left:
        for other in right:
            twin = {index: fresh(index.set) for index in other.bound}
            scalars = _scalar(cofactor) * _scalar(other.cofactor).renamed(twin)
            term = scalars * inner(key, other.key.renamed(twin))
            products.append(term.summed([*bound, *twin.values()]))
    return total(products)


def _scalar_square_unfolded(factor: Factor, exponent: Rational) -> Expr:
    """(Σᵢ aᵢ)² = Σᵢⱼ aᵢaⱼ, which pays when it can join another double sum."""
    if factor.head == "group" and exponent == 2 and len(factor.args[0]) == 1:
        return factor.args[0] * factor.args[0]
    return factor.expr(exponent)


def _like_terms(expr: Expr) -> Expr:
    """Join by function, as (C − α)·log(…); by data, as y(α − α*); by unknown, as α(1 − Y)."""
    expr = collected(expr, lambda f: varies(f) and is_irrational(f.head))
    alike: dict[object, list[tuple[Gathered, Fraction]]] = {}
    for summand in expr.summands():
        ((monomial, coefficient),) = summand.terms.items()
        (part,) = gather(summand, varies)
        is_linear = [(f.head, p) for f, p in monomial.factors if varies(f)] == [("ref", 1)]
        place: object = summand
        if is_linear and (monomial.bound or len(monomial.factors) > 1):
            numbered = {index: Index(index.set, 0, -1 - n) for n, index in enumerate(part.bound)}
            bound, key, data = tuple(numbered.values()), *(e.renamed(numbered) for e in part[1:])
            part = Gathered(bound, key, data)
            place = bound, data * (1 if coefficient > 0 else -1)
        alike.setdefault(place, []).append((part, coefficient))
    return collected(total(map(_joined, alike.values())), varies)


def _joined(parts: list[tuple[Gathered, Fraction]]) -> Expr:
    """Terms whose cofactors differ at most in sign, under one sum."""
    (bound, _, data), leading = parts[0]
    keys = total(part.key * (coefficient / abs(leading)) for part, coefficient in parts)
    return (factored(keys) * data * (1 if leading > 0 else -1)).summed(bound)
