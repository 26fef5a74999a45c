"""Inequalities, proved by sympy with a symbol for each entry.

No sample can show that one bound follows from another, since they may part only at a scale that
was not drawn. So here the trees are written out at the sampler's sizes, but not at its values.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import product

import numpy as np
import sympy

from numeric.arrays import Numbers
from svmsym.algebra.concrete import SYMBOLS, Point
from svmsym.algebra.scalars import Sympy, to_rational
from svmsym.explain.checks.points import Setting, entries, moved
from svmsym.explain.checks.sampling import Sampler
from svmsym.language import syntax
from svmsym.language.problem import Symbol
from svmsym.language.ranges import ends_at, inside
from svmsym.language.syntax import Name, Node

CORNERS = (sympy.Max, sympy.Min, sympy.Abs)
# sympy would try to order the arguments, which is slow. `_cases` takes them one by one.
ARITHMETIC = {
    **SYMBOLS,
    "max": np.frompyfunc(partial(sympy.Max, evaluate=False), 2, 1),
    "min": np.frompyfunc(partial(sympy.Min, evaluate=False), 2, 1),
}


EXACTLY = np.frompyfunc(sympy.Rational, 1, 1)


class Prover:
    """Proofs from the givens' types. Of the multipliers, only the `signed` ones are ≥ 0."""

    def __init__(self, sampler: Sampler, signed: Collection[str] = ()) -> None:
        self.notation, self.sizes, self.signed = sampler.notation, sampler.sizes, signed
        self._patterns_for = sampler.patterns_for

    def points(self, trees: Sequence[Node], settings: Sequence[Setting] = ()) -> Iterator[Point]:
        """Points of symbols. Labels are numbers: all of one class, all of another, and mixed.

        So are the givens that stand in conditions, which take the sampler's values.
        """
        everything = [*trees, *(setting.value for setting in settings)]
        names = sorted({name for tree in everything for name in syntax.names_in(tree)})
        # Where the size of a set stands in a formula, it can be any positive number.
        symbols = {
            name: symbol._replace(role="given") if symbol.role == "size" else symbol
            for name, symbol in self.notation.symbols.items()
        }
        drawn = self._patterns_for(())[0]
        has_labels = any(symbols[n].kind in ("sign", "indicator") for n in names if n not in drawn)
        mixes = ((0, 1), (0, 0), (1, 0)) if has_labels else ((0, 0),)
        for pattern, (start, stride) in product(self._patterns_for(everything), mixes):
            values = {
                name: np.asarray(EXACTLY(pattern[name]))
                if name in pattern
                else self._symbols(symbols[name], start, stride)
                for name in names
            }
            point = Point(self.notation.index_sets, symbols, self.sizes, values, ARITHMETIC)
            yield moved(point, settings)

    def _symbols(self, symbol: Symbol, start: int, stride: int) -> Numbers:
        shape = tuple(self.sizes.get(axis, 2) for axis in symbol.axes)
        classes = (start + stride * np.arange(np.prod(shape, dtype=int))) % 2
        values: Numbers
        if symbol.kind == "indicator" and len(shape) == 2:
            values = np.eye(shape[1], dtype=int)[classes[: shape[0]]]
        elif symbol.kind in ("sign", "indicator"):
            values = 1 - 2 * classes if symbol.kind == "sign" else classes
        else:
            kind = "real" if symbol.role == "multiplier" or symbol.is_vector else symbol.kind
            fact = "nonnegative" if symbol.name in self.signed else kind
            places = np.arange(len(classes)).reshape(shape)
            places = np.minimum(places, np.swapaxes(places, -1, -2)) if symbol.structure else places
            values = np.array([_entry(symbol, int(place), fact) for place in places.flat])
        return np.array([sympy.S(value) for value in values.flat]).reshape(shape)

    def follows(
        self, claim: Node, premises: Sequence[Node] = (), settings: Sequence[Setting] = ()
    ) -> bool:
        """Whether claim ≥ 0 follows from the signs and a premise ≥ 0, both after the settings."""
        if all(
            is_implied(v, []) for at in self.points([claim], settings) for v in entries(at, claim)
        ):
            return True
        return all(
            is_implied(value, known)
            for point in self.points([claim, *premises], settings)
            for known in [[v for premise in premises for v in entries(point, premise)]]
            for value in entries(point, claim)
        )

    def slopes(self, tree: Node, *symbols: Symbol) -> Iterator[list[list[Sympy]]]:
        """At each point, the Jacobian of the tree, where the symbols' entries rise together."""
        names = {symbol.name for symbol in symbols}
        indices = self.notation.name_of(symbols[0]).indices
        terms = syntax.add(t for t in syntax.addends(tree) if names & syntax.names_in(t))
        for point in self.points([terms, *(Name(name, indices) for name in names)]):
            columns = list(zip(*(point.values[name].flat for name in names), strict=True))
            rows = entries(point, terms)
            yield [[sympy.Add(*map(row.diff, column)) for column in columns] for row in rows]


def _entry(symbol: Symbol, place: int, fact: str) -> Sympy:
    """One with a range is a point inside it, or on an end that is closed."""
    name = f"{symbol.name}[{place}]"
    if not symbol.ends:
        return sympy.Symbol(name, **{fact: True})
    low, high = ends_at(symbol, lambda other: _entry(other, 0, other.kind), to_rational)
    closed = [end.side for end in symbol.ends if not end.is_strict]
    if closed and closed[0] < 0 and len(symbol.ends) > 1:
        low, high = high, low
    return inside(low, high, sympy.Symbol(name, **{"nonnegative" if closed else "positive": True}))


def evidently(value: Sympy, fact: str) -> bool:
    """Whether sympy sees a fact about the sign of the value, in one of its usual forms."""
    # The slope of a largest entry is a step, which sympy does not know to be nonnegative.
    value = value.xreplace({s: sympy.Dummy(nonnegative=True) for s in value.atoms(sympy.Heaviside)})
    # Factoring is dear, and only needed where fractions have to cancel.
    has_fraction = any(p.base.is_Add and p.exp.is_negative for p in value.atoms(sympy.Pow))
    forms = (form(value) for form in (sympy.S, sympy.expand, *[sympy.factor] * has_fraction))
    # So is multiplying out a power whose exponent is a symbol.
    is_plain = all(power.exp.is_number for power in value.atoms(sympy.Pow))
    if is_plain and any(getattr(_where_defined(form), f"is_{fact}") for form in forms):
        return True
    # A sum under a root is nonnegative, also where the root's derivative divides by it.
    roots = (p for p in value.atoms(sympy.Pow) if p.base.is_Add and not p.exp.is_integer)
    named = value.xreplace({root.base: sympy.Dummy(nonnegative=True) for root in roots})
    is_new = named != value or not is_plain
    return is_new and bool(getattr(sympy.factor(_where_defined(named)), f"is_{fact}"))


def _where_defined(value: Sympy) -> Sympy:
    """A formula only counts where it has a value: there a root is real, and no divisor is 0."""
    powers = (p for p in value.atoms(sympy.Pow) if not p.base.is_positive)
    return value.xreplace(
        {
            power: sympy.Dummy(positive=True)
            if power.exp.is_negative
            else sympy.Dummy(nonnegative=True)
            for power in powers
            if not power.exp.is_integer or (power.exp.is_negative and (1 / power).is_nonnegative)
        }
    )


def is_implied(value: Sympy, premises: list[Sympy]) -> bool:
    """Whether value ≥ 0, as a multiple of one premise plus what is evidently nonnegative."""
    if value.is_nonnegative or value in premises:
        return True
    if value.has(*CORNERS):
        return _by_one_piece(value) or _by_cases(value, premises, value)
    return (
        evidently(value, "nonnegative")
        or any(
            evidently(value - weight * premise, "nonnegative")
            for premise in premises
            for weight in _weights(value, premise)
        )
        or any(
            _by_cases(value, [premise], premise)
            for premise in premises
            if premise.has(*CORNERS) and value.free_symbols <= premise.free_symbols
        )
    )


def _by_one_piece(value: Sympy) -> bool:
    """c·max(a, b) + d is no less than c·a + d, for a number c > 0."""
    for term in sympy.Add.make_args(value):
        size, corner = term.as_coeff_Mul()
        if size > 0 and corner.func in (sympy.Max, sympy.Abs):
            lower = (value - term + size * piece for piece, _ in _cases(corner))
            return any(_by_one_piece(own) or sympy.expand(own) == 0 for own in lower)
    return False


def _by_cases(value: Sympy, premises: list[Sympy], holder: Sympy) -> bool:
    """On each piece of one corner of the holder."""
    corner = min(holder.atoms(*CORNERS), key=sympy.default_sort_key)
    return all(
        is_implied(value.xreplace(case), [*where, *(p.xreplace(case) for p in premises)])
        for piece, where in _cases(corner)
        for case in [{corner: piece}]
    )


def _cases(corner: Sympy) -> Iterator[tuple[Sympy, list[Sympy]]]:
    """Each piece of a max, min or abs, and what is nonnegative where that piece is its value."""
    pieces = [corner.args[0], -corner.args[0]] if corner.func is sympy.Abs else corner.args
    side = -1 if corner.func is sympy.Min else 1
    for piece in pieces:
        yield piece, [side * (piece - other) for other in pieces if other != piece]


def _weights(value: Sympy, premise: Sympy) -> set[Sympy]:
    """The nonnegative multiples of the premise that cancel one of the symbols in the value."""
    shared = value.free_symbols & premise.free_symbols
    ratios = (value.diff(symbol) / premise.diff(symbol) for symbol in shared)
    return {ratio for ratio in ratios if ratio.is_nonnegative}
