"""Finding the given vectors in a term, so that generated code never holds a vector for each point.

Behind a kernel a vector has N coefficients, and N such vectors would fill an N × N array.
"""

from collections.abc import Set

from svmsym.algebra import building
from svmsym.algebra.rewriting import expand, flatten_lone
from svmsym.algebra.signs import is_nonnegative
from svmsym.algebra.terms import Expr, Factor, Index, Rational, Term
from svmsym.compile import conditional


def tied_factors(term: Term, factor: Factor, summed: Set[Index], own: Set[Index]) -> list[Factor]:
    """The other factors that have a `summed` index, and those that further sums join to them."""
    others = [f for f in term.factors if f != factor]
    tied = [f for f in others if f.free & summed]
    for joined in tied:  # It grows on the way.
        links = joined.free.intersection(term.bound) - own
        inner = joined.free | (set(term.bound) - own)
        tied += [f for f in others if f not in tied and f.free & links and f.free <= inner]
    return tied


def data_vector(expr: Expr) -> Factor | None:
    factor = next(expr.factors())
    is_given = factor.symbol.is_vector and factor.symbol.role == "given"
    return factor if is_given and expr == factor.expr() else None


def data_vectors(factor: Factor) -> list[Factor | None]:
    """For a vector, or each side of an inner product: the given vector that it is, if any."""
    return [
        data_vector(side) for side in (factor.args if factor.head == "dot" else [factor.expr()])
    ]


def without_pointwise_vectors(factor: Factor, power: Rational) -> Expr:
    """⟨xᵢ − a, xᵢ − a⟩ is multiplied out: behind a kernel, all the xᵢ − a would fill N × N."""
    if power.denominator > 1 and is_nonnegative(factor.expr()) and _has_vectors(factor):
        # Inner products may add up to just below 0, where a norm would have no value.
        return Factor("abs", args=(flatten_lone(factor.expr()),)).expr(power)
    if factor.head == "group" and factor.is_vector and _has_pointwise_data(factor.args[0]):
        return expand(factor.expr())
    if factor.head == "dot" and any(map(_is_pointwise, factor.args, factor.args[::-1])):
        return building.hold(building.power(expand(factor.expr()), power))
    return factor.expr(power)


def _is_pointwise(side: Expr, other: Expr) -> bool:
    """Whether one side of an inner product would be a vector for each point, as w[y[i]] would."""
    if data_vector(side):
        return False
    is_chosen = bool(side.free & other.free and data_vector(other))
    return _has_pointwise_data(side) or (is_chosen and side != next(side.factors()).expr())


def _has_pointwise_data(expr: Expr) -> bool:
    vectors = (f for f in expr.factors() if f.symbol.is_vector and f.symbol.role == "given")
    sets = {index.set for index in expr.free}
    is_chosen = any(conditional.ties_to(term, expr.free) for term in expr.opened())
    return any(is_chosen or v.free & expr.free or {*v.symbol.sets[:1]} & sets for v in vectors)


def _has_vectors(factor: Factor) -> bool:
    return factor.head in ("dot", "group") and any(symbol.is_vector for symbol in factor.symbols)
