"""The dual's unknowns as one flat array, and its simple bounds as two more."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import accumulate
from math import prod

import numpy as np

from numeric.arrays import Numbers
from svmsym.algebra.rewriting import expand, without
from svmsym.algebra.signs import is_nonzero
from svmsym.compile.codegen import UNIT, Compiled, Values
from svmsym.duality.constraint import Constraint
from svmsym.duality.dual import Dual
from svmsym.duality.tidying import linear_in
from svmsym.language.cones import NONNEGATIVE
from svmsym.language.problem import Symbol


class Layout:
    """Where each symbol's entries lie in the flat array."""

    def __init__(self, symbols: tuple[Symbol, ...], values: Values) -> None:
        self.shapes = {s.name: tuple(int(values[axis]) for axis in s.axes) for s in symbols}
        ends = list(accumulate(map(prod, self.shapes.values()), initial=0))
        self.places = dict(zip(self.shapes, map(slice, ends, ends[1:]), strict=True))
        self.size = ends[-1]

    def split(self, flat: Numbers) -> dict[str, Numbers]:
        return {name: flat[place].reshape(self.shapes[name]) for name, place in self.places.items()}

    def join(self, values: Values) -> Numbers:
        return np.concatenate([np.ravel(values[name]) for name in self.places] or [np.empty(0)])


@dataclass(frozen=True)
class Bound:
    """The condition slope·unknown + offset ≥ 0, entry by entry, with a slope that is never 0."""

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
        unknowns = [unknown for unknown in dual.unknowns if unknown in condition.expr.symbols]
        is_lone = len(unknowns) == 1 and condition.cone == NONNEGATIVE
        scale = (
            linear_in(expand(condition.expr), unknowns[0], condition.indices) if is_lone else None
        )
        if scale is None or not is_nonzero(scale.value):
            others.append(condition)
            continue
        parts = (scale.value, without(condition.expr, scale.symbol))
        slope, offset = (Compiled(part, scale.indices) for part in parts)
        order = tuple(map(scale.indices.index, condition.indices))
        bounds.append(Bound(condition, scale.symbol, slope, offset, order))
    return bounds, others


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
            slope = bound.slope(values).ravel()
            limit = -bound.offset(values).ravel() / slope
            rises = np.asarray(slope > 0, dtype=bool)
            for ends, side, is_tighter in (
                (self.lower, rises, np.greater),
                (self.upper, ~rises, np.less),
            ):
                ends[place] = _tightened(ends[place], limit, side, is_tighter)
            self._parts.append((bound, place, slope, limit, rises))

    def multipliers(self, pressure: Numbers) -> dict[str, Numbers]:
        """Each bound's multiplier, from a pressure that is positive on an upper bound.

        Where two bounds coincide, the first takes all of it.
        """
        left = pressure.copy()
        multipliers = {}
        for bound, place, slope, limit, rises in self._parts:
            is_tightest = limit == np.where(rises, self.lower[place], self.upper[place])
            multiplier = -left[place] / slope
            multiplier = np.where(is_tightest & (multiplier > 0), multiplier, 0 * multiplier)
            left[place] += multiplier * slope
            shaped = multiplier.reshape(self._layout.shapes[bound.unknown.name])
            multipliers[bound.condition.multiplier.name] = shaped.transpose(bound.order)
        return multipliers


def _tightened(ends: Numbers, limit: Numbers, applies: Numbers, is_tighter: np.ufunc) -> Numbers:
    """A rational cannot be compared with an infinite float, so absent ends are taken apart."""
    if ends.dtype != object:
        return np.where(applies & is_tighter(limit, ends), limit, ends)
    present = np.array([not isinstance(end, float) for end in ends], dtype=bool)
    wins = ~present | is_tighter(limit, np.where(present, ends, limit))
    return np.where(applies & wins, limit, ends)
