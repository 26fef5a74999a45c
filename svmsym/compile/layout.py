"""The dual's unknowns as one flat array, and its simple bounds as two more."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate, combinations
from math import prod

import numpy as np
from flint import fmpq

from numeric.arrays import Ints, Numbers
from svmsym.algebra import guards
from svmsym.algebra.rewriting import expand, without
from svmsym.algebra.signs import is_nonnegative
from svmsym.algebra.terms import fresh, total
from svmsym.compile.codegen import UNIT, Compiled, Values
from svmsym.duality.constraint import Constraint
from svmsym.duality.dual import Dual
from svmsym.duality.substituting import linear_in
from svmsym.language.cones import NONNEGATIVE
from svmsym.language.problem import Symbol

Ranges = Mapping[str, Compiled]


class Layout:
    """Where each symbol's entries lie in the flat array.

    A symbol among the `ranges` has a place only for the entries at which its guard is 1. The others
    are 0. `cells` counts those too.
    """

    def __init__(
        self, symbols: tuple[Symbol, ...], values: Values, ranges: Ranges | None = None
    ) -> None:
        self.shapes = {s.name: tuple(int(values[axis]) for axis in s.axes) for s in symbols}
        self._kept = {n: np.flatnonzero(guard(values) != 0) for n, guard in (ranges or {}).items()}
        counts = {name: prod(shape) for name, shape in self.shapes.items()}
        self.cells = sum(counts.values())
        counts |= {name: len(kept) for name, kept in self._kept.items()}
        ends = list(accumulate(counts.values(), initial=0))
        self.places = dict(zip(self.shapes, map(slice, ends, ends[1:]), strict=True))
        self.size = ends[-1]

    def split(self, flat: Numbers) -> dict[str, Numbers]:
        return {name: self.spread(name, flat[place]) for name, place in self.places.items()}

    def spread(self, name: str, own: Numbers) -> Numbers:
        """A symbol's array, from the entries that have a place."""
        if name not in self._kept:
            return own.reshape(self.shapes[name])
        zero = 0 if own.dtype != object else 0 * own[0] if own.size else fmpq(0)
        whole = np.full(prod(self.shapes[name]), zero, own.dtype)
        whole[self._kept[name]] = own
        return whole.reshape(self.shapes[name])

    def entries(self) -> Iterator[tuple[str, tuple[int, ...]]]:
        """The symbol and the index that each place stands for."""
        for name, shape in self.shapes.items():
            for flat in np.arange(prod(shape))[self.kept(name)]:
                yield name, tuple(map(int, np.unravel_index(flat, shape)))

    def kept(self, name: str) -> Ints | slice:
        """Those of a symbol's entries, counted in a row, that have a place."""
        return self._kept.get(name, slice(None))

    def place_of(self, name: str, flat: Ints) -> Ints:
        """The place of each of these entries of a symbol, or −1 where it has none."""
        own = self.places[name]
        if name not in self._kept:
            return flat + own.start
        places = np.full(prod(self.shapes[name]), -1)
        places[self._kept[name]] = np.arange(own.start, own.stop)
        return places[flat]

    def join(self, values: Values) -> Numbers:
        parts = [np.ravel(values[name])[self.kept(name)] for name in self.places]
        return np.concatenate(parts or [np.empty(0)])


def ranges_of(dual: Dual, symbols: tuple[Symbol, ...]) -> Ranges:
    """The guard of each of these multipliers, or of the constraints' own, that has one."""
    entries = ((symbol, tuple(map(fresh, symbol.axes))) for symbol in symbols)
    found = ((s.name, dual.range_of(s, at[: len(s.sets)]), at) for s, at in entries)
    return {name: Compiled(where, at) for name, where, at in found if where.free}


@dataclass(frozen=True)
class Bound:
    """The condition slope·unknown + offset ≥ 0, entry by entry, where the slope is not 0."""

    condition: Constraint
    unknown: Symbol
    slope: Compiled
    offset: Compiled
    order: tuple[int, ...]
    """The axes of the unknown, in the order of the condition's indices."""


def split_bounds(dual: Dual) -> tuple[list[Bound], list[Constraint]]:
    """The conditions that are simple bounds, and the others."""
    bounds, others = [], []
    for condition in dual.constraints:
        found = [_bound(dual, part) for part in _by_range(dual, condition) or [condition]]
        if all(found):
            bounds += [bound for bound in found if bound]
        else:
            others.append(condition)
    return bounds, others


def _bound(dual: Dual, condition: Constraint) -> Bound | None:
    unknowns = [unknown for unknown in dual.unknowns if unknown in condition.expr.symbols]
    is_lone = len(unknowns) == 1 and condition.cone == NONNEGATIVE
    scale = linear_in(expand(condition.expr), unknowns[0], condition.indices) if is_lone else None
    if scale is None or not guards.divides(scale.value, condition.expr):
        return None
    parts = (scale.value, without(condition.expr, scale.symbol))
    slope, offset = (Compiled(part, scale.indices) for part in parts)
    order = tuple(map(scale.indices.index, condition.indices))
    return Bound(condition, scale.symbol, slope, offset, order)


def _by_range(dual: Dual, condition: Constraint) -> list[Constraint]:
    """The bounds in an inequality on several multipliers, no two of which exist at one index.

    One slack under a constraint for each class gives [yᵢ = 1]αᵢ + [yᵢ = −1]βᵢ ≤ C.
    """
    own = [unknown for unknown in dual.unknowns if unknown in condition.expr.symbols]
    sets = tuple(index.set for index in condition.indices)
    if not own[1:] or condition.cone != NONNEGATIVE or any(s.sets != sets for s in own):
        return []
    ranges = [dual.range_of(unknown, condition.indices) for unknown in own]
    if any(first * second for first, second in combinations(ranges, 2)):
        return []
    parts = [replace(condition, expr=expand(condition.expr * where)) for where in ranges]
    # At an index that is in no range, the inequality must hold by the data's types.
    rest = expand(condition.expr - total(part.expr for part in parts))
    is_whole = not rest or (
        not rest.has("multiplier") and is_nonnegative(without(condition.expr, *own))
    )
    return parts if is_whole else []


class BoundArrays:
    """The bounds for given data."""

    def __init__(self, bounds: list[Bound], layout: Layout, values: Values) -> None:
        kind = np.asarray(values[UNIT]).dtype
        self.lower = np.full(layout.size, -np.inf, dtype=kind)
        self.upper = np.full(layout.size, np.inf, dtype=kind)
        self._layout = layout
        self._parts = []
        for bound in bounds:
            place = layout.places[bound.unknown.name]
            kept = layout.kept(bound.unknown.name)
            slope, offset = bound.slope(values).ravel()[kept], bound.offset(values).ravel()[kept]
            if (
                kind == np.float64
                and not bound.slope.expr.free
                and len(slope)
                and (one := slope[0])
            ):
                # One slope for all entries, as is usual, needs no masks.
                limit, ends = offset / -one, (self.lower if one > 0 else self.upper)[place]
                (np.fmax if one > 0 else np.fmin)(ends, limit, out=ends)
                self._parts.append((bound, place, slope, limit, one > 0, one < 0))
                continue
            rises, falls = (np.asarray(side * slope > 0, dtype=bool) for side in (1, -1))
            slope = np.where(rises | falls, slope, values[UNIT])
            limit = -offset / slope
            for ends, side, is_tighter in (
                (self.lower, rises, np.greater),
                (self.upper, falls, np.less),
            ):
                ends[place] = _tightened(ends[place], limit, side, is_tighter)
            self._parts.append((bound, place, slope, limit, rises, falls))

    def multipliers(self, signed: Numbers) -> dict[str, Numbers]:
        """Each bound's multiplier, from one for each variable that is positive at an upper bound.

        Where two bounds coincide, the first takes all of it.
        """
        left = signed.copy()
        multipliers: dict[str, Numbers] = {}
        for bound, place, slope, limit, rises, falls in self._parts:
            is_tightest = limit == np.where(rises, self.lower[place], self.upper[place])
            is_tightest &= rises | falls
            multiplier = -left[place] / slope
            multiplier = np.where(is_tightest & (multiplier > 0), multiplier, 0 * multiplier)
            left[place] += multiplier * slope
            shaped = self._layout.spread(bound.unknown.name, multiplier)
            name, share = bound.condition.multiplier.name, shaped.transpose(bound.order)
            multipliers[name] = multipliers[name] + share if name in multipliers else share
        return multipliers


def _tightened(ends: Numbers, limit: Numbers, applies: Numbers, is_tighter: np.ufunc) -> Numbers:
    """A rational cannot be compared with an infinite float, so absent ends are taken apart."""
    if ends.dtype != object:
        return np.where(applies & is_tighter(limit, ends), limit, ends)
    present = np.array([not isinstance(end, float) for end in ends], dtype=bool)
    wins = ~present | is_tighter(limit, np.where(present, ends, limit))
    return np.where(applies & wins, limit, ends)
