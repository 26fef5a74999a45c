"""The second road by which each step is checked.

The printed trees are written out at small concrete sizes and random rational values, and plain
sympy does the arithmetic: exactly, or to 150 digits once a logarithm or a root appears.
The normal form takes no part.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import product

import numpy as np
import sympy

from numeric.arrays import Floats, Numbers
from svmsym.algebra.concrete import SYMBOLS, Point
from svmsym.algebra.notation import Notation
from svmsym.algebra.scalars import Sympy
from svmsym.duality.program import Definition
from svmsym.explain.checks.approaching import approached
from svmsym.explain.checks.conditions import mirrored, patterns, roomy_sizes
from svmsym.explain.checks.points import (
    DIGITS,
    RESOLUTION,
    Setting,
    entries,
    moved,
    negligible,
    residuals,
)
from svmsym.language import syntax
from svmsym.language.conditions import apart
from svmsym.language.functions import (
    has_corners,
    is_irrational,
    is_root,
    must_be_positive,
    pieces_of,
)
from svmsym.language.problem import Symbol, WrittenConstraint
from svmsym.language.ranges import ends_at, in_order, inside
from svmsym.language.syntax import Apply, Entry, Name, Node, Number

ATTEMPTS = 1000
"""Draws in search of a point at which every formula has a value."""
FRESH_ATTEMPTS = 40
"""After so many independent draws, each new one moves one symbol of the best draw so far."""
NEAR_ATTEMPTS = 8
"""Ordinary draws in search of an untried piece of a max, min or abs, before far ones are made."""
SEED = 20
FAR_BITS = 40
"""A far point lies this many powers of two beyond the largest number in the formulas."""
MAX_REACH = 900
"""So that a far point is still a float."""
STEP = sympy.Rational(1, 2**166)
"""Of a difference quotient, about 1e-50: a second difference keeps a third of the digits."""


class Sampler:
    def __init__(self, notation: Notation, definite: Collection[Symbol] = ()) -> None:
        """A semidefinite given is drawn singular, unless it is among the `definite` ones."""
        self.notation, self._definite = notation, definite
        self._random = np.random.default_rng(SEED)
        axes = dict.fromkeys(a for s in notation.symbols.values() for a in (*s.axes, *s.sets))
        sets = dict.fromkeys(notation.index_sets.values())
        # Three members tell more formulas apart than two, but cost 3ᵏ on a symbol with k indices.
        first = 3 if all(len(s.sets) <= 4 for s in notation.symbols.values()) else 2
        # An unknown matrix stays small, so that a sum of outer products can be definite.
        sides = {s.sets[-1] for s in notation.symbols.values() if s.structure and s.role != "given"}
        larger = [size for size in sets if size not in sides][:1]
        self.sizes = dict.fromkeys((*sets, *axes), 2) | dict.fromkeys(larger, first)
        self.sizes = roomy_sizes(notation, self.sizes)
        self.patterns = patterns(notation, self.sizes)
        self._fixed: dict[Symbol, Floats] = {}
        self._ranged = self._within_ranges()
        self._fix(self.patterns[0])

    def _fix(self, pattern: dict[str, Floats]) -> None:
        """The givens that no draw moves: those with a range, and those in conditions."""
        self._fixed = self._ranged | {self.notation.symbols[n]: v for n, v in pattern.items()}

    def patterns_for(self, trees: Iterable[Node]) -> list[dict[str, Floats]]:
        """One will do unless the trees hold a given that stands in a condition."""
        is_affected = any(syntax.names_in(tree) & self.patterns[0].keys() for tree in trees)
        return self.patterns if self.patterns[1:] and is_affected else self.patterns[:1]

    def _within_ranges(self) -> dict[Symbol, Floats]:
        """The givens that have a range, or bound one, keep one draw at which none is empty."""
        values: dict[Symbol, Floats] = {}
        for attempt in range(ATTEMPTS):
            is_sound = True
            for symbol in in_order(self.notation.symbols.values()):
                values[symbol] = drawn = self._draw(symbol, attempt)
                if symbol.ends:
                    low, high = ends_at(symbol, values.__getitem__, float)
                    values[symbol] = np.asarray(inside(low, high, np.abs(drawn)))
                    is_sound &= low is None or high is None or bool(low < high)
            if is_sound:
                break
        return values

    def settings(self, definitions: Iterable[Definition]) -> list[Setting]:
        write, names = self.notation.write, self.notation.names
        return [Setting(d.symbol, names(d.indices), write(d.value, d.indices)) for d in definitions]

    def agree(
        self,
        pairs: Iterable[tuple[Node, Node]],
        settings: Sequence[Setting] = (),
        positive: Sequence[Node] = (),
    ) -> bool:
        """Whether the two trees of each pair are equal, where the `positive` trees are so."""
        gaps = [syntax.apply("+", a, syntax.apply("-", b)) for a, b in pairs]
        return self.always(
            lambda point: all(negligible(v) for gap in gaps for v in entries(point, gap)),
            gaps,
            settings,
            positive,
        )

    def same_constraints(
        self, first: Sequence[WrittenConstraint], second: Sequence[WrittenConstraint]
    ) -> bool:
        """Whether the two lists say the same, in any order and under any names of indices."""
        trees = [link.residual for link in (*first, *second)]
        return self.always(lambda at: residuals(at, first) == residuals(at, second), trees)

    def differentiates(
        self, function: Node, symbol: Symbol, claimed: Node, settings: Sequence[Setting] = ()
    ) -> bool:
        """Whether a difference quotient along a random line gives the claimed derivative."""
        indices = self.notation.name_of(symbol).indices
        terms = syntax.add(t for t in syntax.addends(function) if symbol.name in syntax.names_in(t))

        def holds(point: Point) -> bool:
            direction = self._direction(point, symbol)
            low, high = (_along(point, {symbol.name: direction}, terms, t) for t in (-STEP, STEP))
            slopes = point.evaluate(claimed, indices)
            slopes = slopes[..., None] if slopes.ndim < direction.ndim else slopes
            wanted = np.sum(slopes * direction)
            if not _has_its_structure(symbol, slopes):
                return False
            return bool(abs((high - low) / (2 * STEP) - wanted) * RESOLUTION < 1 + abs(wanted))

        is_entry = set(syntax.free_indices(claimed)) <= set(indices)
        trees = [terms, claimed, Name(symbol.name, indices)]
        return is_entry and self.always(holds, trees, settings)

    def curves_upward(
        self, function: Node, unknowns: Sequence[Symbol], positive: Sequence[Node]
    ) -> bool:
        """Whether the second difference along a random line through the unknowns is ≥ 0."""

        def holds(point: Point) -> bool:
            line = {u.name: self._direction(point, u) for u in unknowns if u.name in point.values}
            low, middle, high = (_along(point, line, function, t) for t in (-STEP, 0, STEP))
            return bool((low - 2 * middle + high) / STEP**2 * RESOLUTION > -1)

        return self.always(holds, [function], positive=positive)

    def _direction(self, point: Point, symbol: Symbol) -> Numbers:
        shape = point.values[symbol.name].shape
        sizes = self._random.integers(1, 1000, shape) * self._random.choice([-1, 1], shape)
        return mirrored(symbol, np.asarray(sizes)).astype(object)

    def always(
        self,
        claim: Callable[[Point], bool],
        trees: Sequence[Node],
        settings: Sequence[Setting] = (),
        positive: Sequence[Node] = (),
    ) -> bool:
        """Whether a claim about the trees holds at a random point.

        One point tells two analytic functions apart. A max, min or abs can hide a difference beyond
        a corner, so the claim is also tried on each of its pieces, at whatever scale that takes.
        So it is on data that make each of the problem's conditions true and false.
        """
        search = _Search(self, trees, settings, positive)
        verdicts = []
        for pattern in reversed(self.patterns_for(search.trees)):
            self._fix(pattern)
            if found := self._find(search):
                verdicts.append(self._holds_around(claim, found, search))
        return bool(verdicts) and all(verdicts)

    def _holds_around(
        self,
        claim: Callable[[Point], bool],
        found: tuple[Point, dict[str, Floats]],
        search: _Search,
    ) -> bool:
        settings = search.settings
        if not claim(found[0]):
            return False
        if not all(_has_its_structure(s.symbol, found[0].values[s.symbol.name]) for s in settings):
            return False
        untried = search.pieces - search.pieces_at(found[1])
        blocked: set[tuple[Apply, int]] = set()
        for drawn in self._far_from(found[1], search) if untried else ():
            if not (taken := search.pieces_at(drawn) & untried):
                continue
            try:
                with np.errstate(all="ignore", over="raise", under="raise"):
                    point = search.attempt(drawn, spare_digits=4 * search.reach)[0]
            except FloatingPointError:
                blocked |= taken
                continue
            if point is None:
                blocked |= {piece for piece in taken if piece[0] in search.free_corners}
            elif claim(point):
                untried -= taken
            else:
                return False
            if not untried:
                break
        # A piece that no point was found for leaves a claim about a dual in doubt.
        return not (blocked & untried and any(s.role == "multiplier" for s in search.symbols))

    def _far_from(self, start: dict[str, Floats], search: _Search) -> Iterator[dict[str, Floats]]:
        """Other draws, and then this one with one symbol, or all, turned round or scaled far."""
        for attempt in range(NEAR_ATTEMPTS):
            yield {symbol.name: self._draw(symbol, attempt) for symbol in search.symbols}
        numbers = [s for s in search.symbols if s.kind not in ("sign", "indicator")]
        numbers = [s for s in numbers if s not in self._fixed]
        cornered = {s for corner, _ in search.pieces for s in search.symbols_in(corner)}
        groups = [*([s] for s in numbers if s in cornered), numbers]
        scales = (0, search.reach - FAR_BITS + 2, search.reach, -search.reach)
        for bits, sign, group in product(scales, (0, 1, -1), groups):
            drawn = dict(start)
            for s in group:
                is_free = sign and s.kind not in ("positive", "nonnegative")
                is_free = is_free and s.structure not in ("psd", "pd")
                value = sign * np.abs(start[s.name]) if is_free else start[s.name]
                drawn[s.name] = np.asarray(np.ldexp(value, bits))
            yield drawn
        # A range with one end has room far from it, unless that would empty another's.
        bounding = {other for s in self._ranged for end in s.ends for other, _ in end.terms}
        for s in (s for s in sorted(cornered - bounding) if len(s.ends) == 1):
            yield start | {
                s.name: np.asarray(start[s.name] + np.ldexp(s.ends[0].side, search.reach))
            }

    def point(
        self, trees: Sequence[Node], settings: Sequence[Setting] = (), positive: Sequence[Node] = ()
    ) -> Point | None:
        """A random point at which all the trees are real."""
        found = self._find(_Search(self, trees, settings, positive))
        return found[0] if found else None

    def _find(self, search: _Search) -> tuple[Point, dict[str, Floats]] | None:
        """Floats find the point, and sympy gets it."""
        nearest: dict[str, Floats] = {}
        least = (np.inf, np.inf)
        for attempt in range(ATTEMPTS):
            if attempt < FRESH_ATTEMPTS or not nearest:
                drawn = {symbol.name: self._draw(symbol, attempt) for symbol in search.symbols}
            elif attempt == FRESH_ATTEMPTS:
                drawn = self._approached(nearest, search)
            else:
                drawn = self._nudged(nearest, least[1])
            with np.errstate(all="ignore"):
                point, shortfall = search.attempt(drawn)
            if point is not None:
                return point, drawn
            if shortfall <= least:
                nearest, least = drawn, shortfall
        return None

    def _approached(self, drawn: dict[str, Floats], search: _Search) -> dict[str, Floats]:
        """With the unknowns or the multipliers moved into the domain, if a way there is found."""
        roles = ("unknown", "multiplier")
        names = [s.name for s in search.symbols if s.role in roles and not s.structure]
        ends = np.cumsum([drawn[name].size for name in names], dtype=int)

        def at(x: Floats) -> dict[str, Floats]:
            parts = zip(names, np.split(x, ends), strict=False)
            return drawn | {name: part.reshape(drawn[name].shape) for name, part in parts}

        def rooms(x: Floats) -> Floats:
            trial = moved(replace(search.blank, values=at(x)), search.settings)
            return np.concatenate([[], *(entries(trial, tree) for tree in search.inside)])

        start = np.concatenate([[], *(drawn[name].ravel() for name in names)])
        with np.errstate(all="ignore"):
            found = approached(rooms, start, self._random)
        return drawn if found is None else at(found)

    def _nudged(self, drawn: dict[str, Floats], shortfall: float) -> dict[str, Floats]:
        """One symbol drawn again, shrunk, or moved by about the shortfall, to near a domain."""
        random = self._random
        symbol = self.notation.symbols[random.choice(list(drawn))]
        old, new = drawn[symbol.name], self._draw(symbol, attempt=1)
        is_rigid = symbol.kind in ("sign", "indicator") or symbol.structure in ("psd", "pd")
        if is_rigid or symbol in self._fixed or not random.integers(6):
            return drawn | {symbol.name: new}
        if shortfall and random.integers(3):
            step = random.normal(size=old.shape) * shortfall * 2.0 ** random.integers(-5, 3)
            value = old + step * (random.random(old.shape) < 2 / old.size)
        else:
            value = new * 8.0 ** random.integers(-8, 1)
        is_signed = symbol.kind in ("positive", "nonnegative")
        value = mirrored(symbol, value)
        return drawn | {symbol.name: np.asarray(np.abs(value) if is_signed else value)}

    def _draw(self, symbol: Symbol, attempt: int) -> Floats:
        """Values of the symbol's type. Later attempts vary size and sign, to reach a domain."""
        if symbol in self._fixed:
            return self._fixed[symbol]
        shape = tuple(self.sizes.get(axis, 2) for axis in symbol.axes)
        random = self._random
        alternating = random.permutation(int(np.prod(shape))).reshape(shape) % 2
        if symbol.kind == "sign":
            return np.asarray(1.0 - 2 * alternating)
        if symbol.kind == "indicator" and len(shape) == 2:
            return np.eye(shape[1])[random.permutation(shape[0]) % shape[1]]
        if symbol.kind == "indicator":
            return np.asarray(1.0 - alternating)
        scale = 8.0 ** random.integers(-2, 2) if attempt else 1.0
        # Between ¼ and 2 times the scale, and short enough to be exact as floats.
        values = scale * random.integers(2**12, 2**15, shape) / 2**14
        if symbol.kind not in ("positive", "nonnegative"):
            signs = [random.choice([-1, 1], shape), 1, 1, -1][random.integers(4) if attempt else 0]
            values = values * signs
        if symbol.structure in ("psd", "pd"):
            # BBᵀ, with a column too few unless it is definite, so that no formula can invert it.
            columns = values[..., symbol.structure == "psd" and symbol not in self._definite :]
            return np.asarray(columns @ np.swapaxes(columns, -1, -2))
        return mirrored(symbol, np.asarray(values))


class _Search:
    """What a point must meet: every tree is real there, and the `positive` ones are positive."""

    def __init__(
        self,
        sampler: Sampler,
        trees: Sequence[Node],
        settings: Sequence[Setting],
        positive: Sequence[Node],
    ) -> None:
        notation = sampler.notation
        self.blank = Point(notation.index_sets, notation.symbols, sampler.sizes)
        self.settings, self.positive = settings, positive
        self.trees = [*positive, *trees, *(setting.value for setting in settings)]
        self.parts = [part for tree in self.trees for part in syntax.walk(tree)]
        names = sorted({part.name for part in self.parts if isinstance(part, (Name, Entry))})
        self.symbols = [notation.symbols[name] for name in names]
        self.inside = [*positive, *(part for tree in self.trees for part in must_be_positive(tree))]
        corners = {p for p in self.parts if isinstance(p, Apply) and has_corners(p.head)}
        self.pieces = {(c, place) for c in corners for place in range(len(pieces_of(c)[1]))}
        # Data, or a setting, may well have a piece that lies outside the domain.
        claimed = corners and corners.intersection(p for tree in trees for p in syntax.walk(tree))
        self.free_corners = {
            c for c in claimed if any(s.role not in ("given", "size") for s in self.symbols_in(c))
        }

    @cached_property
    def reach(self) -> int:
        """By how many powers of two a far point is scaled."""
        numbers = (part.value for part in self.parts if isinstance(part, Number))
        bits = (max(abs(n.numerator), n.denominator).bit_length() for n in numbers)
        return min(FAR_BITS + max(bits, default=0), MAX_REACH)

    def symbols_in(self, tree: Node) -> list[Symbol]:
        return [self.blank.symbols[name] for name in syntax.names_in(tree)]

    def pieces_at(self, drawn: dict[str, Floats]) -> set[tuple[Apply, int]]:
        """Each corner with the piece that gives its value, at one entry or another."""
        if not self.pieces:
            return set()
        taken = set()
        with np.errstate(all="ignore"):
            trial = moved(replace(self.blank, values=drawn), self.settings)
            for corner in {corner for corner, _ in self.pieces}:
                side, pieces = pieces_of(corner)
                values = [side * trial.evaluate(p, syntax.free_indices(corner)) for p in pieces]
                taken |= {(corner, int(place)) for place in np.argmax(values, axis=0).flat}
        return taken

    def attempt(
        self, drawn: dict[str, Floats], spare_digits: int = 0
    ) -> tuple[Point | None, tuple[float, float]]:
        """These values as a point for sympy if they will do, and how far they fall short."""
        trial = moved(replace(self.blank, values=drawn), self.settings)
        shortfall = _shortfall([entries(trial, tree) for tree in self.inside])
        if any(shortfall):
            return None, shortfall
        values = [entries(trial, tree) for tree in self.trees]
        largest = np.max([1, *(np.abs(v).max() for v in values)])
        if not np.isfinite(largest) or not all(_is_positive(trial, tree) for tree in self.positive):
            return None, shortfall
        digits = DIGITS + spare_digits + 2 * int(np.log10(largest))  # so that large terms cancel
        number = sympy.Rational if all(map(_is_rational, self.parts)) else partial(_rounded, digits)
        lifted = {name: np.asarray(np.frompyfunc(number, 1, 1)(v)) for name, v in drawn.items()}
        point = replace(self.blank, values=lifted, arithmetic={**SYMBOLS, "number": number})
        return moved(point, self.settings), shortfall


def _has_its_structure(symbol: Symbol, values: Numbers) -> bool:
    """Whether these are symmetric, if the symbol is."""
    return all(map(negligible, np.ravel(values - mirrored(symbol, values))))


def _is_positive(point: Point, tree: Node) -> bool:
    """At each entry that its conditions leave."""
    is_positive, indices = entries(point, tree) > 0, syntax.free_indices(tree)
    while (found := apart(tree))[0] is not None:
        condition, tree = found
        counts = point.holds(condition, indices).ravel()
        is_positive |= ~np.repeat(counts, is_positive.size // counts.size)
    return bool(is_positive.all())


def _along(point: Point, directions: dict[str, Numbers], function: Node, t: Sympy) -> Sympy:
    shifted = {name: np.asarray(point.values[name] + d * t) for name, d in directions.items()}
    return replace(point, values=point.values | shifted).evaluate(function).item()


def _rounded(digits: int, value: object) -> Sympy:
    return sympy.Float(sympy.Rational(value), digits)


def _shortfall(values: Sequence[Numbers]) -> tuple[float, float]:
    """How many of them are not even numbers, and by how much in all the others are negative."""
    flat = np.concatenate([np.zeros(1), *map(np.ravel, values)])
    is_lost = np.isnan(flat) | np.isneginf(flat)
    return float(is_lost.sum()), float(-np.minimum(flat[~is_lost], 0).sum())


def _is_rational(node: Node) -> bool:
    return not (isinstance(node, Apply) and (is_root(node) or is_irrational(node.head)))
