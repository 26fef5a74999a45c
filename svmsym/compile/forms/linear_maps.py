"""An array that is affine in a dual's unknowns, as sparse mixtures of the rows of the data."""

from __future__ import annotations

from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from numeric.arrays import Floats, Ints
from svmsym.algebra.rewriting import expand
from svmsym.algebra.terms import Expr, Factor, Index, Term
from svmsym.compile.codegen import SPACE, Compiled, Values
from svmsym.compile.conditional import listable
from svmsym.compile.forms.form import UnsuitedError
from svmsym.compile.layout import Layout
from svmsym.compile.sparse import stored
from svmsym.language.problem import dimension_of

MOST_CELLS = 1 << 26
"""No larger array of weights is formed."""
FEW = 0.1
"""Multipliers that are no more than this share of the points get mixed points of their own."""


@dataclass(frozen=True, eq=False)
class _Term:
    """Σ weights·multiplier·data over a `grid` of indices. Either factor may be absent.

    An index that an equality ties to others, as in t[i + 1] or w[y[i]], has its `places` instead.
    """

    multiplier: Factor | None
    data: Factor | None
    point: tuple[Index, ...]
    grid: tuple[Index, ...]
    weights: Compiled
    places: dict[Index, Compiled]


@dataclass(frozen=True)
class Mixture:
    """The fields of a `numeric.separable.design.Part`, with a row for each variable of the dual."""

    mixing: Any
    points: Any


@dataclass(frozen=True)
class BoundMap:
    """Its entries lie in a row, one channel after another, as an array of this `shape`."""

    mixtures: list[Mixture]
    offset: Floats
    shape: tuple[int, ...]
    gram: Any


class LinearMap:
    """`axes` are the array's indices, with that of the data's features last if there is one."""

    def __init__(self, expr: Expr, indices: tuple[Index, ...]) -> None:
        self.expr, self.indices = (expr := expand(expr)), indices
        self.space = expr.space if expr.is_vector else None
        terms = list(expr.opened())
        found = (axis for t in terms for axis in indices if self.space is None and _matrix(t, axis))
        self._feature = next(found, None)
        self._channels = tuple(index for index in indices if index != self._feature)
        self.axes = (*self._channels, *filter(None, [self._feature]))
        self._terms = [self._read(term) for term in terms]

    @property
    def has_data(self) -> bool:
        return any(term.data and term.multiplier for term in self._terms)

    def _read(self, term: Term) -> _Term:
        own = [(f, power) for f, power in term.factors.items() if f.has("multiplier")]
        if own[1:] or any(f.head != "ref" or power != 1 or f.is_vector for f, power in own):
            raise UnsuitedError("a multiplier is a vector, or does not enter linearly")
        multiplier = own[0][0] if own else None
        data = next((f for f in term.factors if f.is_vector), None)
        data = data or (_matrix(term, self._feature) if self._feature else None)
        point = tuple(i for i in data.indices if i != self._feature) if data else ()
        entry = multiplier.indices if multiplier else ()
        grid = tuple(dict.fromkeys((*entry, *point, *(self._channels if data else self.axes))))
        rest = {f: power for f, power in term.factors.items() if f not in (multiplier, data)}
        places: dict[Index, Expr] = {}
        for _, atom, value in listable(term):
            taken = {*places, *(index for own in places.values() for index in own.free)}
            if atom.indices[0] in set(grid) - taken and value.free <= set(grid) - set(places):
                places[atom.indices[0]] = value
        summed = (*places, *(index for index in term.bound if index not in grid))
        grid = tuple(index for index in grid if index not in places)
        weights = Compiled(Term(term.coefficient, summed, rest).closed(), grid)
        tied = {index: Compiled(value, grid) for index, value in places.items()}
        return _Term(multiplier, data, point, grid, weights, tied)

    def bind(self, values: Values, layout: Layout) -> BoundMap:
        from scipy import sparse

        gram = values[SPACE].gram if self.space == "" else None
        shape = tuple(int(values[axis.set]) for axis in self.axes)
        if self.space is not None:
            shape += (len(gram) if gram else int(values[dimension_of(self.space)]),)
        if max(prod(shape), layout.cells) > MOST_CELLS:
            raise UnsuitedError("its multipliers are mixed by too large a matrix")
        offset, channels = np.zeros(prod(shape)), prod(shape[: len(self._channels)])
        gathered: dict[Any, tuple[Any, list[Any]]] = {}
        for term in self._terms:
            points = None if gram or term.data is None else self._points(term.data, values)
            width = len(offset) if points is None else points.shape[0] * channels
            weights, rows, columns = self._entries(term, values, layout, channels, gram)
            if term.multiplier is None:
                sums = np.bincount(columns, weights, width)
                offset += (
                    sums if points is None else (points.T @ sums.reshape(-1, channels)).T.ravel()
                )
                continue
            key: Any = (
                term.data
                and points is not None
                and (term.data.symbol, term.point[:1] == term.data.indices[:1])
            )
            is_in_order = len(rows) == layout.size and bool((rows[1:] > rows[:-1]).all())
            starts = np.arange(layout.size + 1, dtype=np.int32)
            arrays: Any = (weights, columns, starts) if is_in_order else (weights, (rows, columns))
            mixing: Any = sparse.csr_array(arrays, (layout.size, width), copy=is_in_order)
            own = layout.places[term.multiplier.symbol.name]
            count = own.stop - own.start
            if points is not None and channels == 1 and count <= FEW * min(width, mixing.nnz):
                points, key = mixing[own] @ points, term
                mixing = sparse.eye_array(layout.size, count, k=-own.start, format="csr")
            gathered.setdefault(key or None, (points, []))[1].append(mixing)
        mixtures = [Mixture(sum(own[1:], own[0]), points) for points, own in gathered.values()]
        return BoundMap(mixtures, offset, shape, gram)

    def _points(self, data: Factor, values: Values) -> Any:
        """A row for each point."""
        given = values[data.symbol.name]
        if data.is_vector:
            return given.rows
        matrix = stored(given)
        if data.indices[1] == self._feature:
            return matrix
        return matrix.T if isinstance(matrix, np.ndarray) else matrix.T.tocsr()

    def _entries(
        self, term: _Term, values: Values, layout: Layout, channels: int, gram: Any
    ) -> tuple[Floats, Ints, Ints]:
        """The weights that are not 0, with the place of each one's multiplier and its column."""
        shape = term.weights.shape(values)
        if prod(shape) > MOST_CELLS:
            raise UnsuitedError("its multipliers are mixed by too large a matrix")

        def flat(indices: tuple[Index, ...]) -> Any:
            place: Any = np.int32(0)
            for index in indices:
                size = int(values[index.set])
                if index in term.places:
                    own = np.clip(term.places[index](values), 1, size).astype(np.int32) - 1
                else:
                    later = len(shape) - term.grid.index(index) - 1
                    own = np.arange(size, dtype=np.int32).reshape(-1, *[1] * later)
                place = place * size + own
            return place

        if term.data is None:
            columns = flat(self.axes)
        elif gram:
            start = values[term.data.symbol.name].start
            columns = flat(self._channels) * len(gram) + start + flat(term.point)
        else:
            columns = flat(term.point) * channels + flat(self._channels)
        weights = np.asarray(term.weights(values), dtype=np.float64)
        rows = flat(term.multiplier.indices if term.multiplier else ())
        if term.multiplier:
            rows = layout.place_of(term.multiplier.symbol.name, rows)
        rows, columns = (np.broadcast_to(own, shape) for own in (rows, columns))
        kept = (weights != 0) & (rows >= 0)
        if kept.all():
            return weights.ravel(), rows.ravel(), columns.ravel()
        return weights[kept], rows[kept], columns[kept]

    def as_stated(self, flat: Floats, shape: tuple[int, ...]) -> Floats:
        """An array of the map's entries, with its axes in the order of `indices`."""
        order = [*map(self.axes.index, self.indices), *range(len(self.axes), len(shape))]
        return flat.reshape(shape).transpose(order)


def _matrix(term: Term, feature: Index) -> Factor | None:
    """The data X of Σᵢ cᵢ·X[i, feature], if nothing else in the term has that index."""
    users = [(f, power) for f, power in term.factors.items() if feature in f.free]
    match users:
        case [(Factor("ref", symbol, (first, second)) as factor, 1)] if symbol.role == "given":
            is_summed = (second if first == feature else first) in term.bound
            return factor if is_summed and symbol.kind != "indicator" else None
    return None
