"""A conic program under construction: its variables, its blocks of cones, and its data."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import prod
from typing import Any

import numpy as np

from numeric.conic.curves import ConvexFunction
from numeric.conic.program import Epigraph, SecondOrder, SetFamily
from svmsym.algebra import guards
from svmsym.algebra.building import ONE
from svmsym.algebra.terms import Expr, Index, fresh
from svmsym.compile.codegen import Compiled, Values
from svmsym.compile.forms import conditional
from svmsym.compile.forms.affine import Affine, Axes, side_by_side
from svmsym.language.problem import dimension_of


class Builder:
    """It starts with `width` columns, of which the first is that of the constant."""

    def __init__(self, values: Values, width: int) -> None:
        self._values, self._width = values, width
        self._coordinates: dict[str, Index] = {}
        self._blocks: list[tuple[SetFamily, Affine]] = []
        self._where = ONE

    def _axes(self, indices: Iterable[Index]) -> Axes:
        return {index: int(self._values[index.set]) for index in indices}

    def _coordinate(self, space: str) -> Axes:
        return self._axes([self._coordinates.setdefault(space, fresh(dimension_of(space)))])

    def _data(self, expr: Expr) -> tuple[Axes, Any]:
        """The values of an expression without unknowns, which may be sparse, and their axes."""
        indices = sorted(expr.free)
        if not expr.is_vector:
            return self._axes(indices), Compiled(expr, indices).sparse_or_dense(self._values)
        given, coordinate = next(expr.factors()), self._coordinate(expr.space)
        if expr == given.expr() and len(given.indices) == len(indices) and not given.args:
            return {**self._axes(given.indices), **coordinate}, self._values[given.symbol.name].rows
        return {**self._axes(indices), **coordinate}, Compiled(expr, indices)(self._values)

    def _scaled(self, part: Affine, weight: Expr, bound: Iterable[Index] = ()) -> Affine:
        bound = set(bound)
        if found := conditional.listed_weight(weight, part.axes.keys(), bound):
            first, equality, summed, rest = found
            part = conditional.along(self._scaled(part, first), equality, summed, self._values)
            return self._scaled(part, rest, bound - {summed})
        own, weights = self._data(weight)
        axes = {axis: n for axis, n in {**own, **part.axes}.items() if axis not in bound}
        return part.times(own, weights, axes)

    def new(self, axes: Axes) -> Affine:
        """A new variable for each value of the axes."""
        columns = self._width + np.arange(prod(axes.values()))
        self._width += len(columns)
        return Affine.variables(axes, columns)

    def require(self, block: SetFamily, rows: Affine) -> None:
        """Constrain the rows, set by set, to lie in the block's sets."""
        self._blocks.append(conditional.where_met(block, rows, self._where, self._values))

    @contextmanager
    def _under(self, weight: Expr) -> Iterator[None]:
        """A term needs its cones only where its conditions hold."""
        outer, self._where = self._where, self._where * guards.guard(weight)
        try:
            yield
        finally:
            self._where = outer

    def _above_curve(self, curve: ConvexFunction, u: Affine, axes: Axes) -> Affine:
        t = self.new(axes)
        block = Epigraph(prod(axes.values()), curve=curve)
        self.require(block, side_by_side(axes, [u, t])[0])
        return t

    def _second_order(self, axes: Axes, parts: list[Affine]) -> None:
        rows, width = side_by_side(axes, parts)
        self.require(SecondOrder(prod(axes.values()), width), rows)
