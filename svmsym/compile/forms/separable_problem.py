"""A `SeparablePlan` with data: the program for a solver, and the way back from its solution."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import prod
from typing import Any

import numpy as np
from scipy import sparse

from numeric.arrays import Floats, Ints
from numeric.gram import stacked
from numeric.separable.design import Design, KernelColumns, Part
from numeric.separable.program import SeparableProgram, SeparableSolution
from numeric.separable.terms import Blocks, Curve, Function, Separable
from svmsym.compile.codegen import SPACE, Compiled, Values
from svmsym.compile.forms.form import UnsuitedError
from svmsym.compile.forms.linear_maps import BoundMap
from svmsym.compile.forms.separable_pieces import ConjugateTerm, Pair, Pieces, Rows, Square
from svmsym.compile.layout import BoundArrays, Layout

FEW_ROWS = 32
"""More sums than this, over disjoint sets of multipliers, are blocks of the separable term."""

Reader = Callable[[SeparableSolution], dict[str, Floats]]


class SeparableProblem:
    """The variables are the dual's unknowns, and after them slacks of its constraints.

    `weights` names the unknowns of the primal that an answer has.
    """

    def __init__(self, plan: Pieces, values: Values) -> None:
        self._values = values
        self.layout = layout = Layout(plan.dual.unknowns, values, plan.ranges)
        self._box = BoundArrays(plan.bounds, layout, values)
        cost, ridge = (
            layout.join({name: code(values) for name, code in own.items()})
            for own in (plan.costs, plan.ridges)
        )
        self._curves = {term.multiplier.name: self._curve(term) for term in plan.conjugates}
        self._pairs = [self._pair(pair, cost, ridge) for pair in plan.pairs]
        self._variables = [(cost, ridge, self._box.lower, self._box.upper)]
        self._count, self._width = layout.size, 0
        self._parts: list[Part] = []
        self._kernels: list[KernelColumns] = []
        self._columns: list[tuple[Floats, Floats]] = []
        self._blocks: tuple[Ints, Ints, Floats, bool] | None = None
        self._readers: list[Reader] = []
        self.weights = frozenset[str]()
        self._has_balls = any(r.constraint.parts and not r.constraint.norm.head for r in plan.rows)
        for rows in plan.rows:
            (self._norm if rows.constraint.parts else self._linear)(rows)
        for square in plan.squares:
            self._square(square)
        self.program = self._assembled(plan)

    def _pair(self, pair: Pair, cost: Floats, ridge: Floats) -> tuple[slice, slice, Function]:
        """The places of the two, and the slope of their term."""
        first, second = (self.layout.places[name] for name in pair.names)
        if any(len(cost[self.layout.places[n]]) < prod(self.layout.shapes[n]) for n in pair.names):
            raise UnsuitedError("a term couples multipliers that have conditions")
        if pair.weight is None:
            slope = self._curves[pair.names[0]].slope
        else:
            weight = pair.weight(self._values).ravel().astype(np.float64)
            slope = partial(np.multiply, weight)
            ridge[first] += weight
            ridge[second] += weight
        rise, lower = cost[first] + cost[second] + slope(0 * cost[first]), self._box.lower
        if lower[first].any() or lower[second].any() or not (rise >= 0).all():
            raise UnsuitedError("a term couples multipliers that may both be positive")
        return first, second, slope

    def _assembled(self, plan: Pieces) -> SeparableProgram:
        cost, ridge, lower, upper = (
            stacked(list(own)) for own in zip(*self._variables, strict=True)
        )
        if not (
            np.isfinite(cost.sum() + ridge.sum()) and ridge.min() >= 0 and (lower <= upper).all()
        ):
            raise UnsuitedError("its bounds cross, or its terms are not finite")
        blocks = None
        if self._blocks:
            members, of, levels, are_balls = self._blocks
            whole = np.full(self._count, len(levels))
            whole[members] = of
            blocks = Blocks(whole, levels, are_balls)
        curves = tuple(self._curves.values())
        for part in self._parts:
            part.mixing.resize(self._count, part.mixing.shape[1])
        offset, curvature = map(np.concatenate, zip(*self._columns, strict=True))
        return SeparableProgram(
            Design(tuple(self._parts), self._width, tuple(self._kernels)),
            offset,
            curvature,
            Separable(cost, ridge, lower, upper, curves, blocks),
            float(plan.constant(self._values)),
        )

    def _curve(self, conjugate: ConjugateTerm) -> Curve:
        name, layout, values = conjugate.multiplier.name, self.layout, self._values

        def at(code: Compiled, argument: str, own: Floats) -> Floats:
            return code({**values, argument: layout.spread(name, own)}).ravel()[layout.kept(name)]

        low, high = (
            end if isinstance(end, float) else end(values).ravel()[layout.kept(name)]
            for end in conjugate.ends
        )
        return Curve(
            layout.places[name],
            lambda a: float(conjugate.value({**values, name: layout.spread(name, a)})),
            partial(at, conjugate.slope, name),
            partial(at, conjugate.inverse, conjugate.argument.name),
            partial(at, conjugate.bend, conjugate.argument.name),
            low,
            high,
            conjugate.bend.expr == conjugate.inverse.expr,
        )

    def _new_variables(self, lower: Floats, upper: Floats, ridge: Any = 0.0) -> slice:
        zeros = np.zeros(len(lower))
        self._variables.append((zeros, zeros + ridge, lower, upper))
        self._count += len(lower)
        return slice(self._count - len(lower), self._count)

    def _new_columns(self, sums: BoundMap, offset: Floats, curvature: Floats) -> slice:
        columns = slice(self._width, self._width + len(offset))
        self._width = columns.stop
        self._columns.append((offset, curvature))
        self._parts += [Part(own.mixing, own.points, columns) for own in sums.mixtures]
        if sums.gram is not None:
            self._kernels.append(KernelColumns(sums.gram, columns))
        return columns

    def _with_slacks(
        self, sums: BoundMap, lower: Floats, upper: Floats, offset: Floats
    ) -> tuple[slice, slice]:
        """The equalities sums + offset + slack = 0. Their columns, and the slacks' places."""
        columns = self._new_columns(sums, offset, np.zeros(len(lower)))
        slacks = self._new_variables(lower, upper)
        identity = sparse.eye_array(slacks.stop, len(lower), k=-slacks.start, format="csr")
        self._parts.append(Part(identity, None, columns))
        return columns, slacks

    def _disjoint(self, sums: BoundMap) -> tuple[Ints, Ints, Floats] | None:
        """If the sums can be blocks: their members, each one's block, and each block's slope."""
        count = len(sums.offset)
        if self._blocks or self._has_balls or sums.gram is not None or count <= FEW_ROWS:
            return None
        if len(sums.mixtures) != 1 or sums.mixtures[0].points is not None:
            return None
        mixing, slopes = sums.mixtures[0].mixing, np.zeros(count)
        uses = np.diff(mixing.indptr)
        slopes[mixing.indices] = mixing.data
        if uses.max() > 1 or not slopes.all() or (slopes[mixing.indices] != mixing.data).any():
            return None
        return np.flatnonzero(uses), mixing.indices, slopes

    def _as_blocks(self, members: Ints, of: Ints, levels: Floats, slacks: slice | None) -> None:
        if slacks is not None:
            members = np.append(members, np.arange(slacks.start, slacks.stop))
            of = np.append(of, np.arange(len(levels)))
        self._blocks = members, of, levels, False

    def _square(self, square: Square) -> None:
        """One within a block is the ridge of a slack, which balances the block's sum."""
        sums, values = square.base.bind(self._values, self.layout), self._values
        weights = np.asarray(square.weight(values), dtype=np.float64)
        weights = np.repeat(weights, len(sums.offset) // weights.size)
        if not (np.isfinite(weights) & (weights > 0)).all():
            raise UnsuitedError("a square in it has no positive weight")
        if found := self._disjoint(sums):
            members, of, slopes = found
            endless = np.full(len(slopes), np.inf)
            slacks = self._new_variables(-endless, endless, weights * slopes**2)
            self._as_blocks(members, of, -sums.offset / slopes, slacks)
            return
        columns = self._new_columns(sums, sums.offset, 1 / weights)
        if (unknown := square.unknown) and (ratio := square.ratio):

            def read(solution: SeparableSolution) -> dict[str, Floats]:
                u, image = (
                    square.base.as_stated(own[columns], sums.shape)
                    for own in (solution.point.u, solution.image)
                )
                if sums.gram is not None:
                    values[SPACE].remember(u, image)
                scale = ratio(values)
                return {unknown.name: u * (scale[..., None] if unknown.is_vector else scale)}

            self._readers.append(read)
            self.weights |= {unknown.name}

    def _linear(self, rows: Rows) -> None:
        """An inequality's slack is its slopes' negative, so that a two-sided one lies about 0."""
        sums = rows.sums.bind(self._values, self.layout)
        if sums.gram is not None:
            raise UnsuitedError("it has an equality between vectors behind a kernel")
        constraint, upper = rows.constraint, sums.offset
        lower = upper - (rows.limit(self._values).ravel() if rows.limit else np.inf)
        columns = slacks = None
        if found := self._disjoint(sums):
            members, of, slopes = found
            if constraint.is_inequality:
                slacks = self._new_variables(*np.sort([lower / slopes, upper / slopes], axis=0))
            self._as_blocks(members, of, -upper / slopes * constraint.is_equality, slacks)
        elif constraint.is_equality:
            columns = self._new_columns(sums, upper, np.zeros(len(upper)))
        else:
            columns, slacks = self._with_slacks(sums, lower, upper, np.zeros(len(upper)))

        def read(solution: SeparableSolution) -> dict[str, Floats]:
            y = solution.block_multipliers / found[2] if found else solution.point.u[columns]
            own = rows.sums.as_stated(-y, sums.shape)
            if constraint.is_equality:
                return {constraint.multiplier.name: own}
            named = {constraint.multiplier.name: np.maximum(own, 0)}
            if rows.opposite:
                named[rows.opposite.multiplier.name] = np.maximum(-own, 0) / float(rows.ratio)
            return named

        self._readers.append(read)

    def _norm(self, rows: Rows) -> None:
        """What is under the norm balances slacks, which lie in a box or in balls."""
        sums, constraint = rows.sums.bind(self._values, self.layout), rows.constraint
        assert rows.limit is not None
        limits = np.asarray(rows.limit(self._values), dtype=np.float64).ravel()
        if sums.gram is not None or (limits <= 0).any():
            raise UnsuitedError("it bounds a norm behind a kernel, or by 0")
        shape, of = rows.limit.shape(self._values), np.zeros(sums.shape, np.intp)
        for index in constraint.indices:
            axis = rows.sums.axes.index(index)
            of = of * of.shape[axis] + np.indices(of.shape)[axis]
        of, is_box = of.ravel(), bool(constraint.norm.head)
        reach = limits[of] if is_box else np.full(len(of), np.inf)
        columns, slacks = self._with_slacks(sums, -reach, reach, sums.offset)
        if not is_box:
            if self._blocks:
                raise UnsuitedError("it has more than one family of Euclidean norms")
            self._blocks = np.arange(slacks.start, slacks.stop), of, limits, True

        def read(solution: SeparableSolution) -> dict[str, Floats]:
            y = solution.point.u[columns]
            sizes = np.bincount(of, np.abs(y)) if is_box else np.sqrt(np.bincount(of, y * y))
            (entries,) = constraint.parts[0].multiplier.symbols
            return {
                entries.name: rows.sums.as_stated(-y, sums.shape),
                constraint.multiplier.name: sizes.astype(np.float64).reshape(shape),
            }

        self._readers.append(read)

    def answer(self, solution: SeparableSolution) -> dict[str, Floats]:
        """The dual's unknowns, its constraints' multipliers, and the primal's weights, by name."""
        own = slice(self.layout.size)
        a, signed = solution.point.a[own] + 0.0, solution.bound_multipliers[own].copy()
        for first, second, slope in self._pairs:
            for one in (first, second):
                signed[one] -= slope(a[first] + a[second]) - slope(a[one])
        named = self.layout.split(a) | self._box.multipliers(signed)
        for read in self._readers:
            named |= read(solution)
        return named
