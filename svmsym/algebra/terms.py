"""Sums of terms, each a rational times a sum over bound indices of a product of factors.

Bound indices are renamed canonically, and y² = 1, the rules of indicators and the contraction of
deltas are applied as a term is built. So once brackets are multiplied out (`rewriting.expand`),
equal values of `Expr` are equal for every size of the index sets.

A bracket that is not multiplied out is a factor of its own, a "group". That lets the same type
hold the factored forms that people read.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations, count, groupby, permutations, product
from math import factorial, prod
from typing import NamedTuple

from svmsym.errors import UnsupportedError
from svmsym.language.functions import GIVING_MATRICES
from svmsym.language.problem import Symbol, extent, size_symbol

MAX_TERMS = 4000
MAX_RENAMINGS = 720
MAX_POWER = 256
RELATIONS = frozenset({"==", "!=", ">=", ">"})
"""The heads of the factors that compare their argument with 0; see `relations`."""
RELATION_RULES: list[Callable[[Term], Term]] = []
"""`relations` appends its rule here when it is imported, since it imports this module in turn."""

Rational = Fraction | int
NO_SYMBOL = Symbol("", "given")
UNIT_VECTOR = "·axis"
"""Begins the name of a marker in an array (see `arrays`), which counts as no symbol."""
_slots = count()
_ZERO, _ONE = Fraction(0), Fraction(1)


class Index(NamedTuple):
    """Level 0 is a free index. A bound one is a level above every sum nested inside its own, so
    that no renaming can capture it."""

    set: str
    level: int
    slot: int


def fresh(index_set: str) -> Index:
    return Index(index_set, 0, next(_slots))


class Factor(NamedTuple):
    """`head` is "ref" (a symbol), "delta", "group", or the name of a function, such as "dot".

    It may also be one of the `RELATIONS`, in whose argument an index is a "position".
    A function that gives a matrix has the `indices` of one entry.
    """

    head: str
    symbol: Symbol = NO_SYMBOL
    indices: tuple[Index, ...] = ()
    args: tuple[Expr, ...] = ()

    @property
    def free(self) -> frozenset[Index]:
        own = frozenset(self.indices)
        return own.union(*[arg.free for arg in self.args]) if self.args else own

    @property
    def symbols(self) -> frozenset[Symbol]:
        is_own = self.head == "ref" and not self.symbol.name.startswith(UNIT_VECTOR)
        own = frozenset([self.symbol] if is_own else ())
        return own.union(*[arg.symbols for arg in self.args]) if self.args else own

    @property
    def is_vector(self) -> bool:
        return self.args[0].is_vector if self.head == "group" else self.symbol.is_vector

    @property
    def is_symmetric(self) -> bool:
        """Whether its last two indices can change places. They are then kept in order."""
        return bool(self.symbol.structure) or self.head in GIVING_MATRICES

    @property
    def is_inert(self) -> bool:
        """Whether, outside a sum, no rule joins it with a different factor."""
        return (
            self.head != "delta" and self.head not in RELATIONS and self.symbol.kind != "indicator"
        )

    def has(self, role: str) -> bool:
        return any(symbol.role == role for symbol in self.symbols)

    def expr(self, power: Rational = 1) -> Expr:
        return Term(_ONE, (), {self.in_order(): power}).closed()

    def renamed(self, mapping: Mapping[Index, Index]) -> Factor:
        if not (self.indices or self.args):
            return self
        indices = tuple([mapping.get(index, index) for index in self.indices])
        args = self.args and tuple([arg.renamed(mapping) for arg in self.args])
        return Factor(self.head, self.symbol, indices, args).in_order()

    def in_order(self) -> Factor:
        """Of the ways to write a factor that has a symmetry, the one that is kept."""
        if self.head == "delta":
            return self._replace(indices=tuple(sorted(self.indices)))
        if self.head in ("==", "!="):
            return self._replace(args=(max(self.args[0], -self.args[0]),))
        if self.is_symmetric:
            return self._replace(indices=(*self.indices[:-2], *sorted(self.indices[-2:])))
        if self.head == "dot" and self.args[1] < self.args[0]:
            return self._replace(args=self.args[::-1])
        return self


class Monomial(NamedTuple):
    bound: tuple[Index, ...]
    factors: tuple[tuple[Factor, Rational], ...]


@dataclass(frozen=True)
class Term:
    """One term laid open: its bound indices are free in `factors`, under fresh names."""

    coefficient: Fraction
    bound: tuple[Index, ...]
    factors: Mapping[Factor, Rational]

    def __mul__(self, other: Term) -> Term:
        factors = _merged([*self.factors.items(), *other.factors.items()])
        scale = other.coefficient
        return Term(
            self.coefficient if scale == 1 else self.coefficient * scale,
            self.bound + other.bound,
            factors,
        )

    def renamed(self, mapping: Mapping[Index, Index]) -> Term:
        factors = _merged([(f.renamed(mapping), power) for f, power in self.factors.items()])
        return Term(self.coefficient, tuple([mapping.get(i, i) for i in self.bound]), factors)

    def split(self, pick: Callable[[Factor], bool]) -> tuple[Term, Term]:
        """The picked factors with the bound indices they use, and all the rest."""
        picked = {f: power for f, power in self.factors.items() if pick(f)}
        others = {f: power for f, power in self.factors.items() if f not in picked}
        used = frozenset[Index]().union(*(f.free for f in picked))
        return (
            Term(_ONE, tuple(i for i in self.bound if i in used), picked),
            Term(self.coefficient, tuple(i for i in self.bound if i not in used), others),
        )

    def around_sum(self) -> tuple[Term, Term]:
        """The sum with the factors that must stay inside it, and what can stand before it."""
        return self.split(lambda factor: not factor.free.isdisjoint(self.bound))

    def sums(self) -> Iterator[Term]:
        """The sums of which this one is the product: Σᵢⱼ aᵢbⱼ is Σᵢ aᵢ times Σⱼ bⱼ."""
        rest = self
        while rest.bound:
            tied = {rest.bound[0]}
            for _ in rest.bound:
                tied.update(*(f.free & set(rest.bound) for f in rest.factors if f.free & tied))
            own, rest = rest.split({f for f in rest.factors if f.free & tied}.__contains__)
            yield own

    def body(self) -> Expr:
        """What is summed."""
        return Term(self.coefficient, (), self.factors).closed()

    def closed(self) -> Expr:
        term = self
        while (simpler := _simplified(term)) is not None:
            term = simpler
        if not RELATIONS.isdisjoint([factor.head for factor in term.factors]):
            term = _with_relations_settled(term)
        return Expr([(_canonical(term), term.coefficient)])


class Expr:
    """Immutable. Terms keep the order in which they came, but compare without it."""

    def __init__(self, terms: Iterable[tuple[Monomial, Fraction]] = ()) -> None:
        # Hashing a monomial is the main cost here, so terms that all differ are hashed once.
        self.terms = dict(pairs := list(terms))
        if len(self.terms) < len(pairs) or not all(self.terms.values()):
            collected: dict[Monomial, Fraction] = {}
            for monomial, coefficient in pairs:
                known = collected.get(monomial)
                collected[monomial] = coefficient if known is None else known + coefficient
            self.terms = {monomial: c for monomial, c in collected.items() if c}

    @cached_property
    def _key(self) -> tuple[tuple[Monomial, Fraction], ...]:
        return tuple(sorted(self.terms.items()))

    @cached_property
    def _hash(self) -> int:
        return hash(self._key)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expr) and self.terms == other.terms

    def __lt__(self, other: Expr) -> bool:
        return self._key < other._key

    def __len__(self) -> int:
        return len(self.terms)

    def __add__(self, other: Expr | Rational) -> Expr:
        return total([self, other if isinstance(other, Expr) else constant(other)])

    def __neg__(self) -> Expr:
        return Expr([(m, -c) for m, c in self.terms.items()])

    def __sub__(self, other: Expr | Rational) -> Expr:
        return self + -other

    def __mul__(self, other: Expr | Rational) -> Expr:
        """Multiplies term by term; see `building.hold` for keeping a bracket."""
        if not isinstance(other, Expr):
            return self if other == 1 else Expr([(m, c * other) for m, c in self.terms.items()])
        if other.value is not None:
            return self * other.value
        if self.value is not None:
            return other * self.value
        if len(self) * len(other) > MAX_TERMS:
            raise UnsupportedError(f"a product multiplies out to more than {MAX_TERMS:,} terms")
        return total((a * b).closed() for a, b in product(self.opened(), other.opened()))

    @property
    def value(self) -> Fraction | None:
        """The number that this is, if it is one."""
        for monomial, coefficient in self.terms.items():
            return None if monomial.factors or len(self.terms) > 1 else coefficient
        return _ZERO

    def powers(self) -> Iterator[tuple[Factor, Rational]]:
        """Each factor of each term, with its exponent."""
        return (pair for monomial in self.terms for pair in monomial.factors)

    def factors(self) -> Iterator[Factor]:
        return (factor for factor, _ in self.powers())

    @cached_property
    def free(self) -> frozenset[Index]:
        return frozenset(
            index for m in self.terms for f, _ in m.factors for index in f.free - set(m.bound)
        )

    @cached_property
    def symbols(self) -> frozenset[Symbol]:
        return frozenset[Symbol]().union(*(factor.symbols for factor in self.factors()))

    @cached_property
    def is_vector(self) -> bool:
        return any(factor.is_vector for factor in self.factors())

    @cached_property
    def is_flat(self) -> bool:
        """Whether each term is a multiple of at most one symbol or position, with no sum."""
        return all(
            not bound
            and len(factors) < 2
            and all(f.head in ("ref", "position") for f, _ in factors)
            for bound, factors in self.terms
        )

    @cached_property
    def has_conditions(self) -> bool:
        return any(
            factor.head in RELATIONS or any(arg.has_conditions for arg in factor.args)
            for factor in self.factors()
        )

    @property
    def space(self) -> str:
        """The space in which a vector lies."""
        factor = next(factor for factor in self.factors() if factor.is_vector)
        return factor.args[0].space if factor.args else factor.symbol.space

    @cached_property
    def height(self) -> int:
        own = (index.level for monomial in self.terms for index in monomial.bound)
        return max([_height(self.factors()), *own])

    def has(self, role: str) -> bool:
        return any(symbol.role == role for symbol in self.symbols)

    def mentions(self, pick: Callable[[Symbol], bool]) -> int:
        """How often such a symbol is written, which measures the length of a formula."""
        return sum(
            (factor.head == "ref" and any(map(pick, factor.symbols)))
            + sum(a.mentions(pick) for a in factor.args)
            for factor in self.factors()
        )

    def summands(self) -> list[Expr]:
        return [self] if len(self.terms) == 1 else list(self._summands)

    @cached_property
    def _summands(self) -> list[Expr]:
        """They are kept, so that each works out its symbols and its hash only once."""
        return [Expr([term]) for term in self.terms.items()]

    def opened(self) -> Iterator[Term]:
        for (bound, factors), coefficient in self.terms.items():
            term = Term(coefficient, bound, dict(factors))
            yield term.renamed({index: fresh(index.set) for index in bound}) if bound else term

    def renamed(self, mapping: Mapping[Index, Index]) -> Expr:
        if self.free.isdisjoint(mapping):
            return self
        if self.is_flat:  # No rule applies to such terms, and a condition is renamed very often.
            return Expr(
                (Monomial((), tuple([(f.renamed(mapping), p) for f, p in factors])), coefficient)
                for (_, factors), coefficient in self.terms.items()
            )
        return total(term.renamed(mapping).closed() for term in self.opened())

    def summed(self, indices: Iterable[Index]) -> Expr:
        if not (outer := tuple(indices)):
            return self
        return total(
            Term(term.coefficient, outer + term.bound, term.factors).closed()
            for term in self.opened()
        )


def total(parts: Iterable[Expr]) -> Expr:
    own = list(parts)
    return own[0] if len(own) == 1 else Expr([term for part in own for term in part.terms.items()])


def constant(value: Rational) -> Expr:
    return Expr([(Monomial((), ()), Fraction(value))])


def ref(symbol: Symbol, indices: Iterable[Index] = ()) -> Expr:
    return Factor("ref", symbol, tuple(indices)).expr()


def _merged(factors: Iterable[tuple[Factor, Rational]]) -> dict[Factor, Rational]:
    powers = dict(pairs := list(factors))
    if len(powers) < len(pairs):
        powers = {}
        for factor, power in pairs:
            powers[factor] = powers.get(factor, 0) + power
    return powers


def _height(factors: Iterable[Factor]) -> int:
    return max((arg.height for factor in factors for arg in factor.args), default=0)


def _reduced_power(factor: Factor, power: Rational) -> Rational:
    if not -MAX_POWER <= power <= MAX_POWER:
        raise UnsupportedError(f"a power multiplies out to an exponent past {MAX_POWER}")
    if factor.symbol.kind == "sign":
        return power % 2
    if factor.head in RELATIONS:
        return int(power != 0)
    if factor.head == "delta" and factor.indices[0] == factor.indices[1]:
        return 0
    if power > 0 and (factor.head == "delta" or factor.symbol.kind == "indicator"):
        return 1
    return power


def _simplified(term: Term) -> Term | None:
    """The term after one of the rules that hold for every size, or None if none applies."""
    coefficient, bound, factors = term.coefficient, term.bound, term.factors
    if any(not power or _reduced_power(f, power) != power for f, power in factors.items()):
        reduced = {f: p for f, power in factors.items() if (p := _reduced_power(f, power))}
        return Term(coefficient, bound, reduced)
    if not bound and all(factor.is_inert for factor in factors):
        return None

    def without(factor: Factor | None, index: Index | None, *added: Factor) -> Term:
        kept = [(f, p) for f, p in factors.items() if f != factor]
        indices = tuple(i for i in bound if i != index)
        return Term(coefficient, indices, _merged([*kept, *((f, 1) for f in added)]))

    one_hot = [f for f in factors if f.symbol.kind == "indicator" and len(f.indices) == 2]
    for first, second in combinations(sorted(one_hot), 2):
        if first.symbol == second.symbol and first.indices[0] == second.indices[0]:
            same_class = Factor("delta", indices=(first.indices[1], second.indices[1]))
            return without(second, None, same_class)  # Y[i,k]·Y[i,l] = Y[i,k]·δ[k,l]
    reaches = [(factor, factor.free) for factor in factors]
    for index in bound:
        users = [factor for factor, free in reaches if index in free]
        if not users:
            size, shift = extent(index.set)
            count = Factor("ref", size_symbol(size))
            shifted = Factor("group", args=(count.expr() + shift,)) if shift else count
            return without(None, index, shifted)
        for user in users:
            if user.head == "delta":
                (other,) = set(user.indices) - {index}
                return without(user, index).renamed({index: other})
        if len(users) == 1 and users[0] in one_hot and users[0].indices[0] != index:
            return without(users[0], index)  # Σ_k Y[i,k] = 1
        if len(users) == 2 and (identity := _cancelled(users, index, factors)):
            others = [(f, p) for f, p in factors.items() if f not in users]
            indices = tuple(i for i in bound if i != index)
            return Term(coefficient, indices, _merged([*others, (identity, 1)]))
    for diagonal in (f for f in factors if f.head == "delta"):
        row, column = diagonal.indices
        if any(column in f.free for f in factors if f != diagonal):  # δ[k,l]·v[l] = δ[k,l]·v[k]
            rest = without(diagonal, None).renamed({column: row})
            return rest * Term(_ONE, (), {diagonal: 1})
    return None


def _with_relations_settled(term: Term) -> Term:
    (settled,) = RELATION_RULES
    while True:
        summed, term = len(term.bound), settled(term)
        while (simpler := _simplified(term)) is not None:
            term = simpler
        if len(term.bound) == summed:
            return term


def _cancelled(
    pair: list[Factor], index: Index, powers: Mapping[Factor, Rational]
) -> Factor | None:
    """Σₖ P[i,k]·inv(P)[k,j] is δ[i,j], if the two factors are such and k is this index."""
    inverse, matrix = pair if pair[0].head == "inv" else pair[::-1]
    if inverse.head != "inv" or not matrix.symbol.structure or powers[inverse] != 1:
        return None
    family, ends = matrix.indices[:-2], [*matrix.indices[-2:], *inverse.indices]
    if index in family or ends.count(index) != 2 or powers[matrix] != 1:
        return None
    match list(inverse.args[0].terms.items()):
        # The array is the matrix's entry at its two bound indices, times two unit vectors.
        case [(((_, _) as own, (_, _, _) as factors), 1)]:
            if (matrix._replace(indices=(*family, *own)), 1) in factors:
                return Factor("delta", indices=tuple(sorted(i for i in ends if i != index)))
    return None


def _place(index: Index, entry: Factor) -> int:
    """The row and the column of a symmetric matrix count as one place."""
    place = entry.indices.index(index)
    return min(place, len(entry.indices) - 2) if entry.symbol.structure else place


def _canonical(term: Term) -> Monomial:
    """Of all ways to name the bound indices, the one that sorts first."""
    if not term.bound:
        return Monomial((), tuple(sorted(term.factors.items())))

    level = _height(term.factors) + 1
    if len(term.bound) == 1:
        (only,) = term.bound
        named = term.renamed({only: Index(only.set, level, 0)})
        return Monomial(named.bound, tuple(sorted(named.factors.items())))

    def signature(index: Index) -> tuple[str, list[tuple[str, str, int, Rational]]]:
        uses = [
            (f.head, f.symbol.name, _place(index, f) if f.head == "ref" else 0, power)
            for f, power in term.factors.items()
            if index in f.free
        ]
        return index.set, sorted(uses)

    signatures = {index: signature(index) for index in term.bound}
    ordered = sorted(term.bound, key=signatures.__getitem__)
    alike = [tuple(indices) for _, indices in groupby(ordered, signatures.__getitem__)]
    if prod(factorial(len(indices)) for indices in alike) > MAX_RENAMINGS:
        raise UnsupportedError("a term sums over too many interchangeable indices")
    bound = tuple(Index(index.set, level, slot) for slot, index in enumerate(ordered))
    namings = (
        dict(zip((index for indices in choice for index in indices), bound, strict=True))
        for choice in product(*map(permutations, alike))
    )
    return Monomial(bound, min(tuple(sorted(term.renamed(n).factors.items())) for n in namings))
