"""Factors that are 1 where a relation holds and 0 elsewhere, and the rules for their products.

[e = 0], [e ≠ 0], [e ≥ 0] and [e > 0] have the relation as their head and e as their argument,
which holds givens, sizes and the positions of indices. They generalise Kronecker's delta:
t[i + 1] is Σₗ [l = i + 1]·tₗ, and w[cᵢ] is Σₖ [k = cᵢ]·wₖ. So a missing entry is 0.

Any power of such a factor is the factor. That makes 1/[c] a pseudo-inverse: it divides where the
condition holds, and gives 0 where it does not.
"""

from collections.abc import Collection, Hashable, Iterable, Iterator
from fractions import Fraction
from functools import cache, lru_cache
from math import ceil, floor, gcd, lcm
from typing import NamedTuple

from svmsym.algebra.terms import (
    RELATION_RULES,
    RELATIONS,
    Expr,
    Factor,
    Index,
    Monomial,
    Rational,
    Term,
    constant,
    ref,
)
from svmsym.language.problem import extent, size_symbol

TWO_VALUES = {"sign": (-1, 1), "indicator": (0, 1)}
NO_FACTORS = Monomial((), ())
REMEMBERED = 4096
"""So many results are kept. A derivation meets the same few relations thousands of times."""
NEVER = Term(Fraction(0), (), {})


class Solution(NamedTuple):
    """The equality `relation` says that `atom`, a position or a given, has this `value`."""

    relation: Factor
    atom: Factor
    value: Expr

    @property
    def existence(self) -> list[Factor]:
        """What keeps the value inside the atom's set."""
        if not (index_set := set_of(self.atom)):
            return []
        rooms = (self.value - 1, size_of(index_set) - self.value)
        return [r for room in rooms if isinstance(r := normalised(">=", room), Factor)]


def is_relation(factor: Factor) -> bool:
    return factor.head in RELATIONS


def position(index: Index) -> Expr:
    return _lone(Factor("position", indices=(index,)))


@cache
def size_of(index_set: str) -> Expr:
    size, shift = extent(index_set)
    return ref(size_symbol(size)) + shift


def set_of(factor: Factor) -> str:
    """The index set of which a position or a label is a member."""
    return factor.indices[0].set if factor.head == "position" else factor.symbol.within


def is_whole(expr: Expr) -> bool:
    """Whether its terms are whole numbers, but for their coefficients."""
    return all(
        power > 0
        and power.denominator == 1
        and (set_of(f) or f.symbol.role == "size" or f.symbol.kind in TWO_VALUES or is_relation(f))
        for f, power in expr.powers()
    )


def _lone(factor: Factor) -> Expr:
    return Expr([(Monomial((), ((factor, 1),)), Fraction(1))])


def _atom(monomial: Monomial) -> Factor | None:
    match monomial:
        case ((), ((factor, 1),)) if not factor.args:
            return factor
    return None


def _least(expr: Expr, side: int = 1) -> Rational | None:
    """A lower bound on side·expr, with each index at an end of its set and each size at 1."""
    bound: Rational = 0
    slopes: dict[str, Rational] = {}
    for monomial, own in expr.terms.items():
        atom, coefficient = _atom(monomial), side * (own.numerator if own.denominator == 1 else own)
        if not monomial.factors or (atom and set_of(atom) and coefficient > 0):
            bound += coefficient
        elif atom and (set_of(atom) or atom.symbol.role == "size"):
            size, shift = extent(set_of(atom) or atom.symbol.name)
            slopes[size] = slopes.get(size, 0) + coefficient
            bound += coefficient * (1 + shift)
        else:
            return None
    return bound if all(slope >= 0 for slope in slopes.values()) else None


def _is_above(expr: Expr, is_strict: bool, side: int = 1) -> bool:
    least = _least(expr, side)
    return least is not None and (least > 0 if is_strict else least >= 0)


@lru_cache(maxsize=REMEMBERED)
def normalised(head: str, expr: Expr) -> Factor | bool:
    """[expr head 0] in its one form, or its truth if that is plain. The expression is expanded."""
    slopes = {monomial: c for monomial, c in expr.terms.items() if monomial.factors}
    offset = expr.terms.get(NO_FACTORS, Fraction(0))
    if not slopes:
        return _compares(head, offset)
    (first, slope), *others = slopes.items()
    if not others and (atom := _atom(first)) and atom.symbol.kind in TWO_VALUES:
        values = [v for v in TWO_VALUES[atom.symbol.kind] if _compares(head, slope * v + offset)]
        return _relation("==", _lone(atom) - values[0]) if len(values) == 1 else bool(values)
    if not is_whole(expr):
        # With a slope of 1, a given is compared with the float nearest to what was written.
        return _relation(head, expr * (1 / max(map(abs, slopes.values()))))
    numerators, denominators = zip(*(c.as_integer_ratio() for c in slopes.values()), strict=True)
    if (scale := Fraction(lcm(*denominators), gcd(*numerators))) != 1:
        expr, offset = expr * scale, offset * scale
    if head in ("==", "!="):
        if offset.denominator > 1 or _is_above(expr, True) or _is_above(expr, True, -1):
            return head == "!="
        side = next((s for s in (1, -1) if head == "!=" and _is_above(expr, False, s)), 0)
        return normalised(">", expr * side) if side else _relation(head, expr)
    if (whole := floor(offset) if head == ">=" else ceil(offset) - 1) != offset:
        expr += whole - offset
    if _is_above(expr, False):
        return True
    if (gap := _least(expr, -1)) is not None and gap >= 0:
        return gap == 0 and _relation("==", expr)
    return _relation(">=", expr)


def _compares(head: str, value: Fraction) -> bool:
    return {"==": value == 0, "!=": value != 0, ">=": value >= 0, ">": value > 0}[head]


def _relation(head: str, expr: Expr) -> Factor:
    return Factor(head, args=(expr,)).in_order()


def opposite(relation: Factor) -> Factor:
    """The relation that holds wherever this one does not."""
    head = {"==": "!=", "!=": "==", ">=": ">", ">": ">="}[relation.head]
    return _relation(head, -relation.args[0])


def _forces(fact: Factor, claim: Factor) -> bool:
    """Whether one inequality, with the ranges of the indices, makes a relation hold."""
    if claim.head == "!=":
        return any(_forces(fact, Factor(">", args=(claim.args[0] * s,))) for s in (1, -1))
    is_strict = claim.head == ">" and fact.head != ">"
    return claim.head != "==" and _is_above(claim.args[0] - fact.args[0], is_strict)


def solutions_of(relation: Factor) -> Iterator[Solution]:
    """The ways to solve an equality without dividing."""
    for monomial, slope in relation.args[0].terms.items() if relation.head == "==" else ():
        if abs(slope) == 1 and (atom := _atom(monomial)) and atom.symbol.role != "size":
            value = _lone(atom) - relation.args[0] * slope
            if atom.head != "position" or atom.indices[0] not in value.free:
                yield Solution(relation, atom, value)


def _rank(
    option: Solution, bound: Collection[Index], used: Collection[Index]
) -> tuple[object, ...]:
    """A summed index comes first, above all one that nothing else uses; then the greater one."""
    is_position, indices = option.atom.head == "position", option.atom.indices
    is_summed = any(index in bound for index in indices)
    is_spare = is_summed and is_position and indices[0] not in used
    return is_spare, is_summed, is_position, option.value.terms.get(NO_FACTORS, 0) > 0, option.atom


def _put(relation: Factor, solution: Solution) -> Factor | bool:
    (expr,) = relation.args
    if not (slope := expr.terms.get(Monomial((), ((solution.atom, 1),)))):
        return relation
    return normalised(relation.head, expr + (solution.value - _lone(solution.atom)) * slope)


def solved(
    relations: Iterable[Factor | bool], bound: Collection[Index], used: Collection[Index]
) -> tuple[list[Solution], list[Factor]] | None:
    """Gauss–Jordan elimination: the equalities' solutions, and the other relations in their terms.

    None stands for a contradiction.
    """
    rest, solutions = list(relations), list[Solution]()
    while False not in rest:
        left = [r for r in dict.fromkeys(rest) if isinstance(r, Factor)]
        if not (options := [option for relation in left for option in solutions_of(relation)]):
            return solutions, left
        new = max(options, key=lambda option: _rank(option, bound, used))
        rest = [_put(relation, new) for relation in left if relation != new.relation]
        for place, old in enumerate(solutions):
            if slope := old.value.terms.get(Monomial((), ((new.atom, 1),))):
                value = old.value + (new.value - _lone(new.atom)) * slope
                solutions[place] = Solution(
                    _relation("==", _lone(old.atom) - value), old.atom, value
                )
        solutions.append(new)
    return None


def settled(term: Term) -> Term:
    """The term with its relations solved, and without those that the others imply."""
    factors = {f: power for f, power in term.factors.items() if not is_relation(f)}
    relations = [f for f in term.factors if is_relation(f)]
    inside = (f for r in relations for f in r.args[0].factors() if f.head != "position")
    used = frozenset[Index]().union(*(f.free for f in (*factors, *inside)))
    is_flat = all(relation.args[0].is_flat for relation in relations)
    verdict = _verdict(_shape(relations, factors, term.bound, used)) if is_flat else []
    if verdict:
        return term
    if (result := _settled(term, factors, relations, used)) == term:
        verdict.append(True)
    return result


def _shape(
    relations: list[Factor],
    others: Collection[Factor],
    bound: Collection[Index],
    used: Collection[Index],
) -> Hashable:
    """All that the rules see of flat relations, with the indices numbered in their order."""
    indices = sorted({i for r in relations for f in r.args[0].factors() for i in f.indices})

    def numbered(factor: Factor) -> Hashable:
        places = [indices.index(index) if index in indices else -1 for index in factor.indices]
        return factor.symbol, *places

    terms = (
        (place, relation.head, *c.as_integer_ratio(), *((numbered(f), p) for f, p in m.factors))
        for place, relation in enumerate(relations)
        for m, c in relation.args[0].terms.items()
    )
    labels = (numbered(factor) for factor in others if factor.symbol.kind in TWO_VALUES)
    return *terms, *labels, *((i.set, i in bound, i in used) for i in indices)


@lru_cache(maxsize=REMEMBERED)
def _verdict(shape: Hashable) -> list[bool]:
    """A cached list, to which `settled` adds True when relations of this shape need no change."""
    return []


def _settled(
    term: Term, factors: dict[Factor, Rational], relations: list[Factor], used: Collection[Index]
) -> Term:
    if not (found := solved((normalised(r.head, *r.args) for r in relations), term.bound, used)):
        return NEVER
    (solutions, rest), bound, coefficient = found, term.bound, term.coefficient
    for solution in list(solutions):
        atom, value = solution.atom, solution.value
        if atom.symbol.kind in TWO_VALUES and value.value is not None and factors.get(atom) == 1:
            coefficient *= value.value * factors.pop(atom)
        if atom.head != "position" or (index := atom.indices[0]) not in bound:
            continue
        others = [other for other in solutions if other != solution]
        twins = [_atom(m) for m in value.terms if len(value) == 1 and value.terms[m] == 1]
        twins += [other.atom for other in others if other.value == value]
        twin = next(
            (t for t in twins if t and t.head == "position" and set_of(t) == index.set), None
        )
        kept = [*rest, *(other.relation for other in others)]
        if twin or (index not in used and all(index not in r.free for r in kept)):
            # Σₗ [l = e] is 1 if e lies in the set.
            rooms = [] if twin else [value - 1, size_of(index.set) - value]
            factors |= dict.fromkeys([*kept, *(Factor(">=", args=(room,)) for room in rooms)], 1)
            fewer = Term(coefficient, tuple(i for i in bound if i != index), factors)
            return fewer.renamed({index: twin.indices[0]}) if twin else fewer
    facts = [fact for solution in solutions for fact in solution.existence] if rest else []
    for relation in list(rest):
        known = [*facts, *(r for r in rest if r != relation and r.head in (">=", ">"))]
        if any(_forces(fact, opposite(relation)) for fact in known):
            return NEVER
        if any(_forces(fact, relation) for fact in known):
            rest.remove(relation)
    return Term(
        coefficient, bound, factors | dict.fromkeys([*(s.relation for s in solutions), *rest], 1)
    )


def indicator(head: str, expr: Expr) -> Expr:
    """[expr head 0], for an expanded expression."""
    found = normalised(head, expr)
    return constant(int(found)) if isinstance(found, bool) else found.expr()


RELATION_RULES.append(settled)
