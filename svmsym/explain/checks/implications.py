"""Whether a printed implication follows from the KKT conditions of one entry.

The trees are written out with numbers for the givens and sympy's symbols for the rest. Each product
of symbols counts as a variable of its own, which loses facts but adds none. In every case of
complementarity, Fourier–Motzkin elimination must then refute the opposite of the claim.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import numpy as np
import sympy

from svmsym.algebra.concrete import SYMBOLS, Point
from svmsym.algebra.scalars import Sympy
from svmsym.explain.checks.proving import EXACTLY
from svmsym.explain.checks.sampling import Sampler
from svmsym.language import syntax
from svmsym.language.conditions import links_of
from svmsym.language.syntax import ZERO, Apply, Name, Node, Relation

BY_REFUTING = "in each case of complementarity, the opposite contradicts the KKT conditions"
OPPOSITES = {"==": ("<", ">"), "<=": (">",), ">=": ("<",), "<": (">=",), ">": ("<=",)}


class Facts(NamedTuple):
    """Trees that are 0, and pairs of trees that are nonnegative and have the product 0."""

    zeros: Sequence[Node]
    pairs: Sequence[tuple[Node, Node]]


class _Row(NamedTuple):
    """Σ coefficient·monomial `relation` 0, where the relation is "==", ">=" or ">"."""

    terms: dict[Sympy, Fraction]
    relation: str


def follow(sampler: Sampler, claims: Sequence[Node], facts: Facts, where: Node | None) -> bool:
    """Whether each claim holds at each entry that meets the condition, and its premise can."""
    indices = syntax.free_indices(*claims)
    links = [link for claim in claims for part in _parts(claim) for link in part]
    trees = [*facts.zeros, *(tree for pair in facts.pairs for tree in pair)]
    trees += [side for link in links for side in link.sides]
    # A given that a premise is about must not be drawn, since the premise may then be false.
    assumed = {link.sides[0].name for link in links if isinstance(link.sides[0], Name)}

    def hold(point: Point) -> bool:
        places = map(tuple, np.argwhere(point.holds(where, indices)))
        entries = _Entries(_in_symbols(point, assumed), indices)
        return all(entries.follows(claim, facts, place) for place in places for claim in claims)

    return sampler.always(hold, [*trees, *([syntax.Where(where, syntax.ONE)] if where else [])])


def _parts(claim: Node) -> tuple[list[Relation], list[Relation]]:
    """Its premises and its conclusions."""
    is_implication = isinstance(claim, Relation) and claim.relations == ("=>",)
    premise, conclusion = syntax.children(claim) if is_implication else (None, claim)
    return list(links_of(premise)), list(links_of(conclusion))


def _in_symbols(point: Point, assumed: set[str]) -> Point:
    values = {
        name: np.asarray(EXACTLY(value))
        if point.symbols[name].role in ("given", "size") and name not in assumed
        else np.asarray(sympy.symarray(f"{name}·", value.shape))
        for name, value in point.values.items()
    }
    return replace(point, values=values, arithmetic=SYMBOLS)


class _Entries:
    def __init__(self, point: Point, indices: tuple[str, ...]) -> None:
        self._point, self._indices = point, indices
        self._terms: dict[tuple[Node, tuple[int, ...]], dict[Sympy, Fraction]] = {}

    def follows(self, claim: Node, facts: Facts, place: tuple[int, ...]) -> bool:
        def row(left: Node, relation: str, right: Node = ZERO) -> _Row:
            sides = (right, left) if "<" in relation else (left, right)
            larger, smaller = (self._at(side, place) for side in sides)
            return _Row(_combined(larger, -1, smaller), relation.replace("<", ">"))

        def opposites(link: Relation) -> Iterator[list[_Row]]:
            (left, right), (relation,) = link.sides, link.relations
            is_product = isinstance(left, Apply) and left.head == "*"
            factors = syntax.children(left) if is_product and relation == "==" else (left,)
            factors = factors if right == ZERO else (left,)
            ways = ([row(factor, way, right) for way in OPPOSITES[relation]] for factor in factors)
            return map(list, product(*ways))

        premises, conclusions = _parts(claim)
        known = [row(link.sides[0], link.relations[0], link.sides[1]) for link in premises]
        cases = [known + [row(zero, "==") for zero in facts.zeros]]
        for pair in facts.pairs:
            ways = [[row(zero, "=="), row(other, ">=")] for zero, other in (pair, pair[::-1])]
            cases = [case + way for case in cases for way in ways if _is_possible(case + way)]
        denials = [rows for link in conclusions for rows in opposites(link)]
        return bool(cases) and not any(_is_possible(c + d) for c, d in product(cases, denials))

    def _at(self, tree: Node, place: tuple[int, ...]) -> dict[Sympy, Fraction]:
        """A fact may have indices of other names. Whichever entry of it is taken, that is true."""
        if (tree, place) not in self._terms:
            sets = self._point.index_sets
            chosen = dict(zip(self._indices, place, strict=True))
            by_set = {sets[index]: value for index, value in chosen.items()}
            own = syntax.free_indices(tree)
            entry = tuple(chosen.get(index, by_set.get(sets[index], 0)) for index in own)
            value = sympy.expand(self._point.evaluate(tree, own)[entry])
            terms = (term.as_coeff_Mul(rational=True) for term in sympy.Add.make_args(value))
            self._terms[tree, place] = {key: Fraction(size.p, size.q) for size, key in terms}
        return self._terms[tree, place]


def _combined(
    first: dict[Sympy, Fraction], weight: Fraction | int, second: dict[Sympy, Fraction]
) -> dict[Sympy, Fraction]:
    """first + weight·second."""
    terms = dict(first)
    for key, size in second.items():
        terms[key] = terms[key] + size * weight if key in terms else size * weight
    return {key: size for key, size in terms.items() if size}


def _is_possible(rows: list[_Row]) -> bool:
    """By eliminating one variable after another, with an equality as long as there is one."""
    one = sympy.S.One
    live = [row for row in rows if row.terms.keys() - {one}]
    if not live:
        values = ((row.terms.get(one, 0), row.relation) for row in rows)
        return all(v > 0 if r == ">" else v >= 0 if r == ">=" else v == 0 for v, r in values)
    pivot = min(live, key=lambda row: (row.relation != "==", len(row.terms)))
    key = next(key for key in pivot.terms if key is not one)
    own = [row for row in rows if key in row.terms]
    pairs = (
        [(row, pivot) for row in own if row is not pivot]
        if pivot.relation == "=="
        else [(a, b) for a, b in product(own, own) if a.terms[key] > 0 > b.terms[key]]
    )
    joined = [
        _Row(
            _combined(a.terms, -a.terms[key] / b.terms[key], b.terms),
            ">" if b.relation == ">" else a.relation,
        )
        for a, b in pairs
    ]
    return _is_possible([row for row in rows if key not in row.terms] + joined)
