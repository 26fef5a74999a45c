"""Over what each index and each axis of a sympy problem runs.

sympy ties a range to each sum, and counts from 0 or from 1. A problem file ties a size to each
index and each axis, and counts from 1.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, count
from typing import NamedTuple

import sympy
from sympy.matrices.expressions.matexpr import MatrixElement

from svmsym.algebra.scalars import Sympy
from svmsym.algebra.sympy_functions import name_of, where
from svmsym.errors import InputError

Axis = tuple[str, int]
"""A name, and the number of one of its indices."""
VALUES = -1
"""In an axis, this stands for the values of a label, such as the c of w[c[i]]."""


class Index(NamedTuple):
    """`owner` is the sum that binds it, or the number of the statement in which it is free."""

    symbol: Sympy
    owner: Hashable
    limits: tuple[Sympy, ...] = ()


Bound = Mapping[Sympy, Index]


@dataclass(frozen=True)
class Use:
    """An axis at an index plus a whole number. A condition may keep that from its limits."""

    axis: Axis
    index: Index
    offset: int
    reaches_limits: bool


def bound_by(binder: Sympy) -> list[Index]:
    """The indices of a sum, outermost first, or those of a matrix that is given by a formula."""
    if isinstance(binder, sympy.Sum):
        return [Index(symbol, binder, tuple(ends)) for symbol, *ends in reversed(binder.limits)]
    sides = zip(binder.lamda.variables, binder.shape, strict=True)
    return [Index(symbol, binder, (sympy.S.Zero, size - 1)) for symbol, size in sides if size != 1]


def body_of(binder: Sympy) -> Sympy:
    return binder.function if isinstance(binder, sympy.Sum) else binder.lamda.expr


def places_of(entry: Sympy) -> list[Sympy]:
    """Without the 0 of x[k, 0], which only says that x is a column."""
    if isinstance(entry, sympy.Indexed):
        return list(entry.indices)
    return [p for p, size in zip(entry.indices, entry.parent.shape, strict=True) if size != 1]


def is_entry(value: Sympy) -> bool:
    is_element = isinstance(value, MatrixElement) and isinstance(value.parent, sympy.MatrixSymbol)
    return is_element or isinstance(value, sympy.Indexed)


class IndexSets:
    """Indices and axes that meet in an entry run over one set, whose size is worked out here."""

    def __init__(self, statements: Iterable[Sympy], taken: Iterable[str]) -> None:
        statements = list(statements)
        self.arrays: dict[str, int] = {}
        """How many indices each name takes."""
        self.matrices: set[str] = set()
        self.free: list[dict[Sympy, Index]] = [{} for _ in statements]
        self._groups: dict[Hashable, set[Hashable]] = {}
        self._declared: dict[Axis, Sympy] = {}
        self._uses: list[Use] = []
        self._at_zero: set[Axis] = set()
        self._bound: list[Index] = []
        self.names: dict[Hashable, Sympy] = {}
        """The symbols that are made up for sizes."""
        spare = chain("NMKnmdp", (f"N{number}" for number in count(2)))
        self._spare = (sympy.Symbol(name) for name in spare if name not in set(taken))
        self.sizes = {size for value in statements for size in _sizes_in(value)}
        for number, statement in enumerate(statements):
            self._find_free(statement, number, set())
            self._visit(statement, self.free[number])
        self._join_namesakes()

    def _find_free(self, value: Sympy, number: int, bound: set[Sympy]) -> None:
        if isinstance(value, sympy.Sum | sympy.FunctionMatrix):
            self._find_free(body_of(value), number, bound | {i.symbol for i in bound_by(value)})
            return
        for place in places_of(value) if is_entry(value) else ():
            for symbol in _symbols_in(place):
                if symbol not in bound | self.sizes:
                    has_range = isinstance(symbol, sympy.Idx) and symbol.upper is not None
                    limits = (symbol.lower, symbol.upper) if has_range else ()
                    self.free[number][symbol] = Index(symbol, number, limits)
        for part in value.args:
            self._find_free(part, number, bound)

    def _visit(self, value: Sympy, bound: Bound, is_guarded: bool = False) -> None:
        is_guarded |= isinstance(value, where | sympy.Piecewise)
        if isinstance(value, sympy.Sum | sympy.FunctionMatrix):
            own = bound_by(value)
            self._bound += own
            for index in own:
                self._join(index, index)
                for outer in (s for end in index.limits for s in _symbols_in(end)):
                    self._join(index, {**bound, **{i.symbol: i for i in own}}.get(outer, index))
            self._visit(
                body_of(value), {**bound, **{index.symbol: index for index in own}}, is_guarded
            )
            return
        if isinstance(value, sympy.MatrixSymbol):
            self.matrices.add(value.name)
            self._declare(value.name, [size for size in value.shape if size != 1])
        elif is_entry(value):
            self._entry(value, bound, is_guarded)
        for part in value.args:
            self._visit(part, bound, is_guarded)

    def _declare(self, name: str, sizes: list[Sympy]) -> None:
        if self.arrays.setdefault(name, len(sizes)) != len(sizes):
            raise InputError(f"{name} has {self.arrays[name]} indices, and elsewhere {len(sizes)}")
        for number, size in enumerate(sizes):
            if size is not None and self._declared.setdefault((name, number), size) != size:
                raise InputError(f"{name} is declared with two shapes")

    def _entry(self, entry: Sympy, bound: Bound, is_guarded: bool) -> None:
        name, places = name_of(entry), places_of(entry)
        if isinstance(entry, sympy.Indexed):
            self._declare(name, list(entry.base.shape or [None] * len(places)))
        for number, place in enumerate(places):
            axis, (offset, rest) = (name, number), place.as_coeff_Add()
            self._at_zero |= {axis} if place == 0 else set()
            if rest in bound and offset.is_Integer:
                reaches = bool(bound[rest].limits) and not (is_guarded and offset)
                self._uses.append(Use(axis, bound[rest], int(offset), reaches))
                self._join(axis, bound[rest])
            elif is_entry(rest):
                self._join(axis, (name_of(rest), VALUES))
            elif own := [symbol for symbol in _symbols_in(place) if symbol in bound]:
                self._join(axis, bound[own[0]])

    def _join(self, first: Hashable, second: Hashable) -> None:
        joined = self._group(first) | self._group(second)
        self._groups |= dict.fromkeys(joined, joined)

    def _group(self, member: Hashable) -> set[Hashable]:
        return self._groups.get(member, {member})

    def _join_namesakes(self) -> None:
        """A free i that nothing else gives a range runs as the other indices called i do."""
        free = [index for own in self.free for index in own.values()]
        for index in free:
            if not self._counts(self._group(index)):
                alike = (i for i in (*self._bound, *free) if i.symbol == index.symbol)
                self._join(index, next(alike))

    def first(self, axis: Axis) -> int:
        """The number of the first entry. Arrays that share an index are counted alike."""
        if axis[0] in self.matrices:
            return 0
        axes = {a for a in self._group(axis) if a[0] not in self.matrices}  # type: ignore[index]
        uses = (use for use in self._uses if use.axis in axes and use.reaches_limits)
        from_zero = any(use.index.limits[0] + use.offset == 0 for use in uses)
        return 0 if from_zero or axes & self._at_zero else 1

    def shift(self, index: Index) -> int:
        """What makes the index one that is counted from 1."""
        if index.limits and index.limits[0].is_Integer:
            return max(1 - int(index.limits[0]), 0)
        uses = (use for use in self._uses if use.index == index)
        return min((use.offset + 1 - self.first(use.axis) for use in uses), default=0)

    def is_label(self, name: str) -> bool:
        return (name, VALUES) in self._groups

    def size_of_axis(self, axis: Axis) -> Sympy:
        reached = list(self._reached({axis}))
        if (declared := self._declared.get(axis)) is None:
            size = self._largest(reached or self._counts(self._group(axis)), axis)
            self._require_clear_end(axis, size)
            return size
        if any((own - declared).is_positive for own in reached):
            raise InputError(f"a sum runs past the last entry of {axis[0]}")
        return self._largest([declared, *reached], axis)

    def _require_clear_end(self, axis: Axis, size: Sympy) -> None:
        """If no array has N entries, a sum to N − 1 may take all of a list or leave one out."""
        shift, whole = size.as_coeff_Add()
        others = (*self._declared.values(), *self._reached({use.axis for use in self._uses}))
        if shift < 0 and whole not in others:
            raise InputError(
                f"{axis[0]} may have {size} entries or {whole}. Say which, as in "
                f'IndexedBase("{axis[0]}", shape=({whole},))'
            )

    def size_of_index(self, index: Index) -> Sympy:
        """Its own upper limit, if that is a size. Else a condition will hold it to that."""
        counts = self._counts(self._group(index))
        if index.limits and self._is_size(last := index.limits[1] + self.shift(index)):
            counts = [last]
        return self._largest(counts, index)

    def _is_size(self, value: Sympy) -> bool:
        return not value.is_Integer and set(_symbols_in(value)) <= self.sizes

    def _reached(self, axes: set[Hashable]) -> Iterator[Sympy]:
        for use in self._uses:
            if use.axis in axes and use.reaches_limits:
                last = use.index.limits[1] + use.offset + 1 - self.first(use.axis)
                if last.is_Integer or self._is_size(last):
                    yield last

    def _counts(self, group: set[Hashable]) -> list[Sympy]:
        declared = [size for axis, size in self._declared.items() if axis in group]
        ranged = (index for index in self._bound if index in group and index.limits[0].is_Integer)
        lasts = (index.limits[1] + self.shift(index) for index in ranged)
        return declared or list(self._reached(group)) or list(filter(self._is_size, lasts))

    def _largest(self, counts: list[Sympy], member: Hashable) -> Sympy:
        named = [own for own in counts if not own.is_Integer]
        if len({own.as_coeff_Add()[1] for own in named}) > 1:
            shown = " and to ".join(sorted(set(map(str, named))))
            raise InputError(f"the index of {member[0]} runs to {shown}")  # type: ignore[index]
        if named:
            return max(named, key=lambda own: own.as_coeff_Add()[0])
        if counts and max(counts) not in self._declared.values():
            raise InputError(
                f"a sum ends at the number {max(counts)}, but the data decide how many entries "
                "there are. Let it run to a symbol, such as N."
            )
        return self.named(max(counts) if counts else frozenset(self._group(member)))

    def named(self, size: Hashable) -> Sympy:
        """A problem file has no fixed size, so a number only tells the sizes apart."""
        if isinstance(size, sympy.Expr) and not size.is_Integer:
            return size
        if size not in self.names:
            self.names[size] = next(self._spare)
        return self.names[size]


def _symbols_in(place: Sympy) -> Iterator[Sympy]:
    if isinstance(place, sympy.Idx | sympy.Symbol):
        yield place
    elif not is_entry(place):
        for part in place.args:
            yield from _symbols_in(part)


def _sizes_in(statement: Sympy) -> set[Sympy]:
    ends, indices = [], set()
    for part in sympy.preorder_traversal(statement):
        if isinstance(part, sympy.Sum):
            if any(len(limit) < 3 for limit in part.limits):
                raise InputError(f"{part} needs limits, as in Sum(x[i], (i, 1, N))")
            ends += [limit[2] for limit in part.limits]
            indices |= set(part.variables)
        elif isinstance(part, sympy.Idx):
            ends += [part.upper] * (part.upper is not None)
        elif isinstance(part, sympy.MatrixExpr | sympy.IndexedBase):
            ends += part.shape or []
    return {symbol for end in ends for symbol in _symbols_in(sympy.S(end))} - indices
