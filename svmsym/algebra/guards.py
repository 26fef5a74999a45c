"""The conditions outside which an expression is 0, and the expression where they hold.

A guard is a product of relation factors. A constraint that holds only for some indices has its
guard in every term, so it reads 0 ≥ 0 at the others, and its multiplier occurs nowhere there.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace as changed
from fractions import Fraction
from functools import lru_cache

from svmsym.algebra import arrays, relations
from svmsym.algebra.building import ONE, ZERO, delta, divide, product
from svmsym.algebra.relations import Solution, is_relation, position
from svmsym.algebra.rewriting import expand, replace, terms_with
from svmsym.algebra.signs import is_nonzero, is_positive
from svmsym.algebra.terms import Expr, Factor, Index, Term, fresh, ref, total
from svmsym.language.problem import Symbol


def holds(left: Expr, relation: str, right: Expr) -> Expr:
    """1 where the two sides compare so, and 0 elsewhere."""
    gap = right - left if "<" in relation else left - right
    return relations.indicator(relation.replace("<", ">"), expand(gap))


def entry_at(symbol: Symbol, places: Sequence[Expr]) -> Expr:
    """t[i + 1] is Σₗ [l = i + 1]·tₗ."""
    indices = tuple(map(fresh, symbol.sets))
    equal = product(holds(position(i), "==", p) for i, p in zip(indices, places, strict=True))
    return (equal * ref(symbol, indices)).summed(indices)


def placed(term: Term) -> list[Solution]:
    """The summed indices that an equality fixes, as l = i + 1 does."""
    own = [factor for factor in term.factors if factor.head == "=="]
    solutions, _ = relations.solved(own, term.bound, term.bound) or ([], [])
    return [
        solution
        for solution in solutions
        if solution.atom.head == "position" and solution.atom.indices[0] in term.bound
        if solution.relation in own
    ]


def _linear_parts(term: Term) -> Iterator[Expr]:
    """The arguments with which the term vanishes."""
    for factor, power in term.factors.items():
        if factor.head in ("group", "dot", "abs") and power > 0:
            yield from factor.args


def _candidates(expr: Expr) -> Iterator[Factor]:
    for term in expr.opened() if expr.has_conditions else ():
        found = [
            *filter(is_relation, term.factors),
            *(fact for solution in placed(term) for fact in solution.existence),
            *(fact for part in _linear_parts(term) for fact in _candidates(part)),
        ]
        yield from (fact for fact in found if fact.free.isdisjoint(term.bound))


def is_confined(expr: Expr, where: Expr) -> bool:
    """Whether the expression is 0 wherever the guard is."""
    return all(_is_confined(expr, relation.expr()) for relation in where.factors())


@lru_cache(maxsize=relations.REMEMBERED)
def _is_confined(expr: Expr, relation: Expr) -> bool:
    return all(
        summand.has_conditions
        and (
            summand * relation == summand
            or any(_is_confined(part, relation) for part in _linear_parts(next(summand.opened())))
        )
        for summand in expr.summands()
    )


def guard(expr: Expr) -> Expr:
    """The conditions on the free indices outside which every term is 0."""
    return _guard(expr) if expr.has_conditions else ONE


@lru_cache(maxsize=relations.REMEMBERED)
def _guard(expr: Expr) -> Expr:
    if not all(summand.has_conditions for summand in expr.summands()):
        return ONE
    found = (relation.expr() for relation in dict.fromkeys(_candidates(expr)))
    return product(relation for relation in found if _is_confined(expr, relation))


def on_indices(where: Expr, indices: Iterable[Index]) -> Expr:
    """The part of a guard that is about these indices and no others."""
    own = frozenset(indices)
    return product(r.expr() for r in where.factors() if r.free and r.free <= own)


@lru_cache(maxsize=relations.REMEMBERED)
def within(expr: Expr, where: Expr) -> Expr:
    """The expression at the indices that meet the guard, without the conditions it decides."""

    def decided(factor: Factor) -> Expr | None:
        if not is_relation(factor):
            return None
        both = where * factor.expr()
        return ONE if both == where else factor.expr() if both else ZERO

    return replace(expr, decided) if expr.has_conditions and where != ONE else expr


def unguarded(expr: Expr) -> Expr:
    return within(expr, guard(expr))


def for_signs(expr: Expr) -> Expr:
    """Something with the signs that the expression has inside its guard: cₗ for c[i + 1]."""
    if not expr.has_conditions:
        return expr
    where, parts = guard(expr), []
    for term in within(expr, where).opened():
        for solution in placed(term):
            if all(where * fact.expr() == where for fact in solution.existence):
                bound = tuple(index for index in term.bound if index not in solution.atom.indices)
                term = changed(term.split(solution.relation.__eq__)[1], bound=bound)
        parts.append(term.closed())
    return total(parts)


def quotient(expr: Expr, divisor: Expr) -> Expr:
    """It is 0 outside the divisor's guard."""
    where = guard(divisor)
    return divide(expr * where, within(divisor, where))


def divides(divisor: Expr, expr: Expr) -> bool:
    """Whether the divisor is 0 only at indices where the expression is."""
    return is_nonzero(for_signs(divisor)) and is_confined(expr, guard(divisor))


def is_positive_on(factor: Expr, expr: Expr) -> bool:
    """Whether the factor is positive, except at indices where the expression is 0."""
    return is_positive(for_signs(factor)) and is_confined(expr, guard(factor))


def occurrences(expr: Expr, symbol: Symbol, indices: Sequence[Index]) -> Expr:
    """A count that is 0 exactly at the entries of the symbol that stand nowhere in the expression.

    Indices that the expression leaves free stay so.
    """
    parts = []
    for term in terms_with(expr, symbol).opened():
        conditions = {f: 1 for f in term.factors if is_relation(f) or f.head == "delta"}
        where = Term(Fraction(1), (), conditions).closed()
        for factor in (f for f in term.factors if symbol in f.symbols):
            own = total(occurrences(argument, symbol, indices) for argument in factor.args)
            own = own or product(map(delta, factor.indices, indices if not factor.args else ()))
            parts.append((where * own).summed(term.bound))
    return Expr((monomial, Fraction(1)) for monomial in total(parts).terms)


def range_of(expr: Expr, symbol: Symbol, indices: Sequence[Index]) -> Expr:
    """The guard outside which the symbol's entries stand nowhere in a closed expression."""
    if not expr.has_conditions:
        return ONE
    where, own = _range_of(expr, symbol)
    return where.renamed(dict(zip(own, indices, strict=True)))


@lru_cache(maxsize=256)
def _range_of(expr: Expr, symbol: Symbol) -> tuple[Expr, tuple[Index, ...]]:
    indices = tuple(map(fresh, symbol.sets))
    return on_indices(guard(occurrences(expr, symbol, indices)), indices), indices


def without_ranges(expr: Expr, range_at: Callable[[Factor], Expr]) -> Expr:
    """Without the conditions that the factors beside them meet wherever they are not 0."""
    if not expr.has_conditions:
        return expr
    return total(
        within(term.body(), product(map(range_at, term.factors))).summed(term.bound)
        for term in expand(expr).opened()
    )


def spread_out(expr: Expr) -> Expr:
    """With Σₗ aₗ·([l = i − 1] + [l = i − 2]) as two terms, each of which fixes its index."""
    parts = []
    for term in expr.opened() if expr.has_conditions else ():
        groups = (f for f, power in term.factors.items() if f.head == "group" and power == 1)
        group = next((f for f in groups if _fixes(f.args[0], term.bound)), None)
        if group is None:
            parts.append(term.closed())
        else:
            rest = term.split(group.__eq__)[1].body()
            parts.append(spread_out((rest * group.args[0]).summed(term.bound)))
    return total(parts) if parts else expr


def _fixes(expr: Expr, bound: tuple[Index, ...]) -> bool:
    """Whether each term ties one of these indices to others, or to a number."""
    terms = (changed(term, bound=bound) for term in expr.opened())
    return expr.has_conditions and all(map(placed, terms))


def extreme(head: str, body: Expr, where: Expr, indices: Sequence[Index]) -> Expr:
    """The largest or the least entry. A second array marks those that count, unless all do."""
    marks = [arrays.array(where, indices)] * (where != ONE)
    whole = arrays.array(body * where, indices)
    return Factor(head, args=(whole, *marks)).expr() if whole else ZERO


def candidates_of(factor: Factor) -> tuple[Expr, Expr, tuple[Index, ...]]:
    """The entries among which a largest or a least is chosen, their guard, and their indices."""
    body, indices = arrays.entries(factor.args[0])
    if not factor.args[1:]:
        return body, ONE, indices
    where, own = arrays.entries(factor.args[1])
    where = where.renamed(dict(zip(own, indices, strict=True)))
    return within(body, where), where, indices
