"""Finding the change of multipliers that turns a derived dual into the hand-written one.

Each derived multiplier is sought as scale·(one of the user's) + offset. The candidates are guesses
read off the coefficients of the two duals; only the proof that follows makes one count.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import islice, permutations, product

from svmsym.algebra.building import ONE, divide, power
from svmsym.algebra.collecting import varies
from svmsym.algebra.rewriting import degree, derivative
from svmsym.algebra.terms import Expr, Index, Term, fresh, ref, total
from svmsym.duality.constraint import Constraint
from svmsym.duality.dual import Dual
from svmsym.duality.program import Definition
from svmsym.duality.substituting import solved_for
from svmsym.grading.forms import changed, changed_dual, leading_scale
from svmsym.grading.proofs import follows, reduced
from svmsym.language.cones import Cone
from svmsym.language.problem import Symbol

SCALES = 5
"""So many of the commonest ratios of coefficients are tried as a multiplier's scale."""
KEPT = 4
"""Of the candidates for one multiplier, so many are tried along with those for the others."""
MAX_PAIRINGS, MAX_CHANGES = 120, 24
"""How many ways to pair off the multipliers are scored, and how many changes are kept."""
PROVED = 3
"""So many of the closest changes go to the prover."""


@dataclass(frozen=True)
class Match:
    """`derived` is a right dual, brought into the unknowns of `claimed` by `change`.

    `excess` is the claimed objective less the derived one. `missing` has the derived constraints
    that were not proved from the claimed ones, and `extra` the reverse.
    """

    claimed: Dual
    derived: Dual
    change: tuple[Definition, ...]
    excess: Expr
    missing: tuple[Constraint, ...]
    extra: tuple[Constraint, ...]

    @property
    def distance(self) -> int:
        return _kinds_of_terms(self.excess) + len(self.missing) + len(self.extra)


def closest_match(claimed: list[Dual], derived: list[Dual], labels: list[Symbol]) -> Match | None:
    """None if no two forms have unknowns of the same shapes. `labels` are the givens of ±1."""
    found: list[tuple[int, Dual, Dual, tuple[Definition, ...]]] = []
    pairs = (
        (own, other, change)
        for own, other in product(claimed, derived)
        if sorted(map(_shape, own.unknowns)) == sorted(map(_shape, other.unknowns))
        for change in _changes(own, other, labels)
    )
    for own, other, change in islice(pairs, 4 * MAX_CHANGES):
        moved = replace(changed_dual(other, list(change)), unknowns=own.unknowns)
        found.append((_unlike(own, moved), own, moved, change))
        if not found[-1][0]:
            break
    found.sort(key=lambda entry: entry[0])
    matches = (_compared(*entry[1:]) for entry in found[:PROVED])
    return min(matches, key=lambda match: match.distance, default=None)


def _compared(claimed: Dual, derived: Dual, change: tuple[Definition, ...]) -> Match:
    def unproved(claims: Dual, known: Dual) -> tuple[Constraint, ...]:
        return tuple(c for c in unshared(claims, known) if not follows(c, known.constraints))

    excess = reduced(claimed.objective - derived.objective, derived.constraints)
    missing, extra = unproved(derived, claimed), unproved(claimed, derived)
    return Match(claimed, derived, change, excess, missing, extra)


def unshared(dual: Dual, other: Dual) -> list[Constraint]:
    """The constraints that the other dual does not state, whatever their scale and indices."""
    stated = {_signature(c.expr, c.indices, c.cone) for c in other.constraints}
    distinct = {_signature(c.expr, c.indices, c.cone): c for c in reversed(dual.constraints)}
    return [c for signature, c in reversed(distinct.items()) if signature not in stated]


@lru_cache(maxsize=1024)
def _signature(room: Expr, indices: tuple[Index, ...], cone: Cone) -> frozenset[Expr]:
    expr = divide(room, leading_scale(room))
    namings = (
        {index: Index(index.set, 0, -1 - place) for place, index in enumerate(order)}
        for order in permutations(indices)
    )
    return frozenset(expr.renamed(naming) * side for naming in namings for side in cone.sides)


def _unlike(claimed: Dual, derived: Dual) -> int:
    constraints = len(unshared(claimed, derived)) + len(unshared(derived, claimed))
    return _kinds_of_terms(claimed.objective - derived.objective) + constraints


def _kinds_of_terms(expr: Expr) -> int:
    return len({term.split(varies)[0].closed() for term in expr.opened()})


def _shape(symbol: Symbol) -> list[str]:
    return [*sorted(symbol.axes), symbol.structure]


def _changes(
    claimed: Dual, derived: Dual, labels: list[Symbol]
) -> Iterator[tuple[Definition, ...]]:
    """The likeliest first, and before any search, a mere renaming."""
    pairs = list(zip(derived.unknowns, claimed.unknowns, strict=True))
    if all((old.axes, old.structure) == (new.axes, new.structure) for old, new in pairs):
        places = [tuple(map(fresh, old.sets)) for old in derived.unknowns]
        yield tuple(
            Definition(old, at, ref(new, at)) for (old, new), at in zip(pairs, places, strict=True)
        )
    options = {
        (old, new): _options(claimed, derived, old, new, labels)
        for old, new in product(derived.unknowns, claimed.unknowns)
        if _shape(old) == _shape(new)
    }
    pairings: list[list[Symbol]] = [[]]
    for old in derived.unknowns:
        longer = (
            [*pairing, new]
            for pairing in pairings
            for new in sorted(claimed.unknowns, key=lambda new: new.name != old.name)
            if (old, new) in options and new not in pairing
        )
        pairings = list(islice(longer, MAX_PAIRINGS))
    scored: list[tuple[int, tuple[Definition, ...]]] = []
    for pairing in pairings:
        best: list[tuple[int, tuple[Definition, ...]]] = [(0, ())]
        for pair in zip(derived.unknowns, pairing, strict=True):
            grown = ((a + b, (*change, d)) for a, change in best for b, d in options[pair])
            best = sorted(grown, key=lambda entry: entry[0])[:MAX_CHANGES]
        scored += best
    scored.sort(key=lambda entry: entry[0])
    yield from (change for score, change in scored[:MAX_CHANGES] if score <= scored[0][0] + 2)


def _options(
    claimed: Dual, derived: Dual, old: Symbol, new: Symbol, labels: list[Symbol]
) -> list[tuple[int, Definition]]:
    """Candidates for one multiplier, scored on the terms and constraints that hold it alone."""
    own, other = _about(claimed, new), _about(derived, old)
    scored = []
    for definition in dict.fromkeys(_candidates(claimed, derived, old, new, labels)):
        moved = changed_dual(other, [definition])
        scored.append((_unlike(own, _about(moved, new)), definition))
    return sorted(scored, key=lambda entry: entry[0])[:KEPT]


def _about(dual: Dual, unknown: Symbol) -> Dual:
    def is_alone(expr: Expr) -> bool:
        return {symbol for symbol in expr.symbols if symbol.role == "multiplier"} == {unknown}

    constraints = tuple(c for c in dual.constraints if is_alone(c.expr))
    return Dual(total(filter(is_alone, dual.objective.summands())), constraints, (unknown,))


def _candidates(
    claimed: Dual, derived: Dual, old: Symbol, new: Symbol, labels: list[Symbol]
) -> Iterator[Definition]:
    at = tuple(fresh(index_set) for index_set in old.sets)
    signs = [ONE] + [
        ref(label, (index,)) for label in labels for index in at if label.sets == (index.set,)
    ]
    for order in permutations(at):
        if tuple(index.set for index in order) != new.sets:
            continue
        ratios = Counter(
            ratio
            for (kind, mine), (other_kind, theirs) in product(
                _weights(claimed, new, order), _weights(derived, old, at)
            )
            if kind == other_kind
            for ratio in [power(divide(mine, theirs), Fraction(1, 2 if kind == "square" else 1))]
            if all(f.head == "ref" and p % 1 == 0 for f, p in ratio.powers())
        )
        sizes = dict.fromkeys([ONE, *(ratio for ratio, _ in ratios.most_common(SCALES))])
        scales = [size * sign * side for size in sizes for sign in signs for side in (1, -1)]
        yield from (Definition(old, at, scale * ref(new, order)) for scale in scales)
        # A shifted multiplier still has its bounds, so one of them must land on one of ours.
        for mine, theirs in product(_bounds(claimed, new, order), _bounds(derived, old, at)):
            for scale in scales[:: len(signs) * 2]:
                for side in (1, -1):
                    yield Definition(old, at, scale * (ref(new, order) - mine) * side + theirs)


def _weights(dual: Dual, unknown: Symbol, at: tuple[Index, ...]) -> list[tuple[str, Expr]]:
    """The sizes with which an entry enters: linearly, squared, and against a constant."""

    def size(term: Term) -> Expr:
        data, _ = term.split(
            lambda f: (
                f.symbol.role in ("given", "size")
                and f.symbol.kind == "positive"
                and f.free <= set(at)
            )
        )
        return data.closed() * abs(term.coefficient)

    def slope(expr: Expr) -> list[Expr]:
        smooth = (s for s in expr.summands() if degree(s, unknown.__eq__) in (1, 2))
        affine = (s for s in smooth if not s.is_vector or unknown.is_vector)
        return derivative(total(affine), unknown, at).summands()

    weights = {
        ("square" if unknown in s.symbols else "linear", size(next(s.opened())))
        for s in slope(dual.objective)
    }
    arguments = (f.args[0] for f in dual.objective.factors() if f.head == "group")
    for expr in [*(c.expr for c in dual.constraints), *arguments]:
        here = expr.renamed({i: j for i in expr.free for j in at if i.set == j.set})
        fixed = [size(next(s.opened())) for s in here.summands() if not s.has("multiplier")]
        for summand, level in product(slope(here), fixed):
            weights.add(("bound", divide(size(next(summand.opened())), level)))
    return sorted(weights)


def _bounds(dual: Dual, unknown: Symbol, at: tuple[Index, ...]) -> list[Expr]:
    solutions = (solved_for(c.expr, unknown, c.indices) for c in _about(dual, unknown).constraints)
    return [changed(ref(unknown, at), [found]) for found in solutions if found is not None]
