"""The value of a tree at concrete sizes, read directly off the tree.

This shares nothing with the normal form or the generated code, which is why both are checked
against it. It works on floats, on complex numbers and on object arrays of sympy expressions.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np
import sympy

from numeric.arrays import Numbers
from svmsym.algebra import concrete_matrices, spectra
from svmsym.algebra.array_norms import norms_in
from svmsym.algebra.scalars import IN_SYMPY
from svmsym.errors import UnsupportedError
from svmsym.language.conditions import apart, links_of
from svmsym.language.functions import FUNCTIONS, called, is_extreme, unfolded
from svmsym.language.problem import Symbol
from svmsym.language.syntax import (
    Apply,
    Array,
    Delta,
    Element,
    Entry,
    Name,
    Node,
    Number,
    Position,
    Sum,
    Where,
    names_in,
)

COORDINATE = "·coordinate"
BATCH = "·batch"
MAX_BITS = 2**20
ARRANGEMENTS = 4096
"""So many ways to line up axes are kept, since a search evaluates one tree thousands of times."""
COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

Axes = tuple[str, ...]
Arithmetic = Mapping[str, Callable[..., Any]]
_COMMON: Arithmetic = {"+": np.add, "*": np.multiply, "/": np.divide, "^": np.power}
STRICT_FLOATS: Arithmetic = {
    **_COMMON,
    **concrete_matrices.IN_FLOATS,
    **spectra.IN_FLOATS,
    "number": float,
    **{f.name: getattr(np, f.libraries.numpy) for f in FUNCTIONS.values() if f.libraries},
}
STRICT_FLOATS = {**STRICT_FLOATS, **norms_in(STRICT_FLOATS)}
NEARLY_ZERO = 1e-300
"""Stands for 0 in a logarithm, so that t·log(t) takes its limit there, which is 0."""
FLOATS: Arithmetic = {**STRICT_FLOATS, "log": lambda t: np.log(np.where(t == 0, NEARLY_ZERO, t))}


def _power(base: Any, exponent: Any) -> Any:
    """A rational power is worked out to the last digit, so its length is judged first."""
    if all(isinstance(number, sympy.Rational) for number in (base, exponent)):
        bits = max(abs(base.p), base.q).bit_length() - 1
        if bits * abs(exponent.p) > MAX_BITS * exponent.q:
            raise UnsupportedError("a power multiplies out to too large a number")
        if exponent.q == 1 and exponent.p >= 0:  # sympy's own power first deduces signs, slowly.
            return sympy.Rational(base.p**exponent.p, base.q**exponent.p)
    return base**exponent


SYMBOLS: Arithmetic = {
    **_COMMON,
    "^": np.frompyfunc(_power, 2, 1),
    "number": sympy.Rational,
    **concrete_matrices.IN_SYMBOLS,
    **spectra.IN_SYMBOLS,
    **{h: np.frompyfunc(f, FUNCTIONS[h].arity or 2, 1) for h, f in IN_SYMPY.items()},
}
SYMBOLS = {**SYMBOLS, **norms_in(SYMBOLS)}


_AS_FLOAT = np.frompyfunc(lambda v: v.p / v.q if isinstance(v, sympy.Rational) else float(v), 1, 1)


class Labelled(NamedTuple):
    """An array with a name for each axis."""

    array: Numbers
    axes: tuple[str, ...]

    def along(self, axes: Sequence[str]) -> Numbers:
        """Transposed into the order of `axes`, with length 1 on those that it lacks."""
        order, key = _arrangement(self.axes, tuple(axes))
        view: Numbers = np.asarray(self.array).transpose(order)[key]
        return view


@lru_cache(maxsize=ARRANGEMENTS)
def _arrangement(own: Axes, wanted: Axes) -> tuple[tuple[int, ...], tuple[Any, ...]]:
    order = tuple(own.index(axis) for axis in wanted if axis in own)
    return order, (*(slice(None) if axis in own else None for axis in wanted), ...)


@dataclass
class Point:
    """Sizes, and a value for each symbol. A value may have one more axis in front, a batch.

    `kernel` gives the function "K" its meaning, from two arrays with coordinates last.
    """

    index_sets: Mapping[str, str]
    symbols: Mapping[str, Symbol]
    sizes: Mapping[str, int]
    values: dict[str, Numbers] = field(default_factory=dict)
    arithmetic: Arithmetic = field(default_factory=lambda: FLOATS)
    kernel: Callable[[Numbers, Numbers], Numbers] | None = None

    def evaluate(self, node: Node, indices: Sequence[str] = (), batch: int = 0) -> Numbers:
        """An array over the batch if there is one, the indices, and a vector's coordinates."""
        return self._spread(self._value(node), indices, batch)

    def holds(self, condition: Node | None, indices: Sequence[str] = ()) -> Numbers:
        """Where a condition is met, as an array over the indices."""
        return self._spread(self._truth(condition), indices)

    def _spread(self, value: Labelled, indices: Sequence[str], batch: int = 0) -> Numbers:
        lengths = {**({BATCH: batch} if batch else {}), **{i: self._size(i) for i in indices}}
        axes = [a for a in (BATCH, *indices, COORDINATE) if a in lengths or a in value.axes]
        array = value.along(axes)
        shape = tuple([lengths.get(a, n) for a, n in zip(axes, array.shape, strict=True)])
        if shape != array.shape:
            return np.broadcast_to(array, shape)
        array.flags.writeable = False  # It may be a view of a symbol's value.
        return array

    def _size(self, index: str) -> int:
        return self.sizes[self.index_sets[index]]

    def _number(self, value: Fraction | int) -> Labelled:
        try:
            return Labelled(np.asarray(self.arithmetic["number"](value)), ())
        except OverflowError:
            raise UnsupportedError("a number grows past 1e308. Rescale the problem.") from None

    def _value(self, node: Node) -> Labelled:
        match node:
            case Apply() if node.head in ("+", "*", "-", "/", "dot"):  # the commonest first
                return self._applied(node.head, [self._value(arg) for arg in node.args])
            case Number():
                return self._number(node.value)
            case Name(name, indices):
                if self.symbols[name].role == "size":
                    return self._number(self.sizes[name])
                array = np.asarray(self.values[name])
                axes = (*indices, COORDINATE) if self.symbols[name].is_vector else indices
                return _on_diagonal(array, (BATCH, *axes) if array.ndim > len(axes) else axes)
            case Delta(indices):
                identity = np.eye(self._size(indices[0]), dtype=int) * self._number(1).array
                return _on_diagonal(identity, indices)
            case Sum(indices, body):
                return reduce(self._summed, indices, self._value(body))
            case Position(index):
                numbers = [self._number(place + 1).array for place in range(self._size(index))]
                return Labelled(np.stack(numbers), (index,))
            case Entry():
                return self._entry(node)
            case Where(condition, body):
                with np.errstate(divide="ignore", invalid="ignore"):
                    return self._only(self._truth(condition), self._value(body))
            case Apply(head, (Array(indices, body),)) if is_extreme(head):
                return self._extreme(
                    "max" if FUNCTIONS[head].curvature > 0 else "min", indices, body
                )
            case Apply(_, (Array(), *_)):
                return self._of_array(node, ())
            case Element(Apply() as call, indices):
                return self._of_array(call, indices)
            case Apply("^", (Apply("norm", (vector,)), Number(exponent))) if exponent == 2:
                return self._applied("dot", [self._value(vector)] * 2)
        assert isinstance(node, Apply)
        if (function := called(node)) and function.definition and not function.libraries:
            return self._value(unfolded(node))
        return self._applied(node.head, [self._value(arg) for arg in node.args])

    def _in_floats(self, nodes: Sequence[Node]) -> tuple[list[Numbers], tuple[str, ...]]:
        """Places, or the sides of a comparison. A size counts as the number that it is."""
        sizes = {name for node in nodes for name in names_in(node) if name in self.sizes}
        counted = {name: self._number(self.sizes[name]).array for name in sizes}
        arrays, axes = _aligned(
            list(map(replace(self, values=self.values | counted)._value, nodes))
        )
        try:
            return [
                np.asarray(_AS_FLOAT(array) if array.dtype == object else array.real, dtype=float)
                for array in arrays
            ], axes
        except TypeError:
            raise UnsupportedError("a given in a condition or an index must be a number") from None

    def _truth(self, condition: Node | None) -> Labelled:
        truth = Labelled(np.asarray(True), ())
        for link in links_of(condition):
            sides, axes = self._in_floats(link.sides)
            own = Labelled(np.asarray(COMPARISONS[link.relations[0]](*sides)), axes)
            both, axes = _aligned([truth, own])
            truth = Labelled(both[0] & both[1], axes)
        return truth

    def _only(self, truth: Labelled, value: Labelled) -> Labelled:
        (mask, array), axes = _aligned([truth, value])
        return Labelled(np.where(mask, array, self._number(0).array), axes)

    def _entry(self, entry: Entry) -> Labelled:
        """One that does not exist is 0."""
        symbol, array = self.symbols[entry.name], np.asarray(self.values[entry.name])
        places, axes = self._in_floats(entry.places)
        batch = (BATCH,) * (array.ndim > len(symbol.axes))
        lengths = array.shape[len(batch) :]
        inside = [(place >= 1) & (place <= n) for place, n in zip(places, lengths, strict=False)]
        exists = np.asarray(reduce(np.logical_and, inside))
        key: list[Any] = [slice(None)] * len(batch)
        key += [np.where(exists, place - 1, 0).astype(int) for place in places]
        found = np.asarray(array[tuple(key)], dtype=array.dtype)
        value = Labelled(found, (*batch, *axes, *[COORDINATE] * symbol.is_vector))
        return self._only(Labelled(exists, axes), value)

    def _extreme(self, head: str, indices: tuple[str, ...], entry: Node) -> Labelled:
        """The first entry that counts stands in for those that do not. Of none, it is 0."""
        parts = [self._truth(apart(entry)[0]), self._value(entry)]
        outer = tuple(axis for axis in _aligned(parts)[1] if axis not in indices)
        own = np.empty(list(map(self._size, indices)))
        *arrays, _ = np.broadcast_arrays(*(part.along([*outer, *indices]) for part in parts), own)
        counts, values = (array.reshape(*array.shape[: len(outer)], -1) for array in arrays)
        first = np.take_along_axis(values, counts.argmax(axis=-1)[..., None], axis=-1)
        rows = np.moveaxis(np.where(counts, values, first), -1, 0)
        return Labelled(np.asarray(reduce(self.arithmetic[head], rows)), outer)

    def _of_array(self, call: Apply, result: tuple[str, ...]) -> Labelled:
        """The function gets the array's axes last, and as one axis unless it takes a matrix."""
        whole, *further = call.args
        assert isinstance(whole, Array)
        body, others = self._value(whole.body), list(map(self._value, further))
        outer = [axis for axis in body.axes if axis not in whole.indices]
        outer = list(dict.fromkeys([*outer, *(axis for other in others for axis in other.axes)]))
        array = body.along([*outer, *whole.indices])
        lengths = array.shape[: len(outer)]
        array = np.broadcast_to(array, (*lengths, *map(self._size, whole.indices)))
        array = array.reshape(*lengths, -1) if FUNCTIONS[call.head].axes == 1 else array
        value = self.arithmetic[call.head](array, *(other.along(outer) for other in others))
        return _on_diagonal(np.asarray(value), (*outer, *result))

    def _summed(self, value: Labelled, axis: str) -> Labelled:
        if axis not in value.axes:
            return Labelled(value.array * self._size(axis), value.axes)
        kept = tuple(other for other in value.axes if other != axis)
        return Labelled(np.sum(value.array, axis=value.axes.index(axis)), kept)

    def _applied(self, head: str, args: list[Labelled]) -> Labelled:
        if head == "-":
            return Labelled(-args[0].array, args[0].axes)
        if head == "dot":
            return self._summed(self._applied("*", args), COORDINATE)
        arrays, axes = _aligned(args)
        if head == "K" and self.kernel is not None:
            return Labelled(self.kernel(*arrays), axes[:-1])
        function = self.arithmetic[head]
        return Labelled(reduce(function, arrays) if len(args) > 1 else function(arrays[0]), axes)


def _aligned(args: Sequence[Labelled]) -> tuple[list[Numbers], tuple[str, ...]]:
    """The arrays over the same axes, with a vector's coordinates last."""
    axes = _joined(*[arg.axes for arg in args])
    return [arg.along(axes) for arg in args], axes


@lru_cache(maxsize=ARRANGEMENTS)
def _joined(*each: Axes) -> Axes:
    present = {axis for axes in each for axis in axes}
    return tuple(sorted(present, key=lambda axis: (axis == COORDINATE, axis)))


def _on_diagonal(array: Numbers, axes: Sequence[str]) -> Labelled:
    """An index that stands twice, as in A[i, i], picks the diagonal."""
    distinct = tuple(dict.fromkeys(axes))
    if len(distinct) < len(axes):
        array = np.einsum(array, [distinct.index(axis) for axis in axes], range(len(distinct)))
    return Labelled(array, distinct)
