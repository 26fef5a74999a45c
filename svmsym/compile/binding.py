"""Binding data to the givens by name, and checking each against its type and shape."""

from collections.abc import Callable, Collection, Mapping, Sequence
from math import prod
from numbers import Real
from typing import Any

import numpy as np

from numeric.arrays import Numbers
from svmsym.algebra.surds import parse_real, real_number
from svmsym.compile.definiteness import held_to_structure
from svmsym.compile.instance import Instance, dense, entry_name
from svmsym.compile.labels import listing, members, require_entries, tied_sizes
from svmsym.compile.ranges import exact_value, require_in_range
from svmsym.errors import InputError
from svmsym.language.problem import Declaration, Problem, Symbol, extent
from svmsym.language.source import suggestion
from svmsym.language.syntax import Node, names_in
from svmsym.language.task import CLASS_KINDS, task_of
from svmsym.language.writer import write
from svmsym.wording import option

LARGEST = 1e150
"""Data must stay below this, so that a product of two values is still a float."""
MAX_SIZE = 10**6
"""Of a size that no array of the data fixes, and of the entries of a symbol over such a size."""
DENSE_CELLS = 20_000
"""A sparse matrix of no more cells than this is held as an array."""
TESTS = {
    "positive": lambda values: values > 0,
    "nonnegative": lambda values: values >= 0,
    "indicator": lambda values: (values == 0) | (values == 1),
}


class OpenGivensError(InputError):
    """Single numbers have no value, or have their own `names` for one, as in C = "C".

    A caller that can work with symbols goes on with `bind`, which takes values for them.
    """

    def __init__(
        self,
        names: Sequence[str],
        supplied: Collection[str],
        bind: Callable[[Mapping[str, Any]], Instance],
    ) -> None:
        self.names, self.supplied, self.bind = names, supplied, bind
        missing = [name for name in names if name not in supplied]
        self.were_asked_for = not missing
        if missing:
            setting = option("given", {missing[0]: ...})
            text = f"has no value. Give it one in {option('data')}, or with {setting}"
        else:
            text = "is left as a symbol, which only `solve` can work with"
        super().__init__(f"the given {(missing or names)[0]} {text}")

    def __reduce__(self) -> tuple[Any, ...]:
        return InputError, self.args


def _is_symbol(name: str, value: Any) -> bool:
    is_name = isinstance(value, str) or getattr(value, "is_Symbol", False)
    return is_name and str(value).strip() == name


def instantiate(
    problem: Problem,
    data: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    notes: tuple[str, ...] = (),
    in_range: Collection[str] = (),
) -> Instance:
    """A setting wins over the data, and the data over a default.

    The givens that are named `in_range` have passed `require_finite`, and are not read again.
    """
    known = [*(declaration.symbol.name for declaration in problem.givens), *problem.sets]
    for name in settings or {}:
        if name not in known:
            hint = suggestion(name, known) or f"Its givens are: {', '.join(known) or 'none'}."
            raise InputError(f"the problem has no given {name}. {hint}")
    supplied = {**(data or {}), **(settings or {})}
    binder = _Binder(problem, list(notes), in_range)
    for name in [name for name in supplied if name not in known]:
        if hint := suggestion(str(name), [other for other in known if other not in supplied]):
            raise InputError(f"the data have {name}, which the problem does not. {hint}")
        binder.notes.append(
            f"The problem has no given {name}, so that entry of the data is unused."
        )
    for size in set(problem.sets) & set(supplied):
        binder.declare_size(size, supplied[size])
    left_open = []
    for declaration in problem.givens:
        symbol, name = declaration.symbol, declaration.symbol.name
        is_open = _is_symbol(name, supplied[name]) if name in supplied else not declaration.default
        if is_open and not symbol.axes:
            left_open.append(name)
        elif is_open and name in supplied:
            raise InputError(f"{name} has indices, and only a single number can stay a symbol")
        elif name in supplied:
            binder.bind(symbol, supplied[name])
        elif is_open:
            task = task_of(problem)
            may_be_label = task.features and not task.labels and symbol.sets == (task.points,)
            raise InputError(
                f"the given {name} has no value. Give it one in {option('data')}"
                + f". If it is what the model learns, add the line `label {name}`"
                * bool(may_be_label and not symbol.is_vector)
            )
    if left_open:

        def bind(values: Mapping[str, Any]) -> Instance:
            return instantiate(problem, data, {**(settings or {}), **values}, notes, in_range)

        raise OpenGivensError(left_open, supplied, bind)
    binder.number_labels()
    for declaration in (*problem.givens, *problem.unknowns):
        binder.complete(declaration)
    for size in problem.sets:
        binder.require_size(size)
    require_entries(problem, binder.sizes, binder.values)
    return Instance(problem, binder.sizes, binder.values, binder.classes, tuple(binder.notes))


class _Binder:
    def __init__(self, problem: Problem, notes: list[str], in_range: Collection[str]) -> None:
        self.problem, self.notes, self._in_range = problem, notes, in_range
        self.sizes: dict[str, int] = {}
        self.values: dict[str, Any] = {}
        self.classes: dict[str, tuple[Any, ...]] = {}
        self._measured_on: dict[str, str] = {}
        self._only_set: set[str] = set()

    def declare_size(self, size: str, value: Any) -> None:
        number = _numbers(size, value)
        if number.ndim or number != int(number) or number < 1:
            raise InputError(f"the size {size} must be a whole number, 1 or more")
        self._only_set.add(size)
        self.sizes[size], self._measured_on[size] = int(number), f"the value of {size}"

    def require_size(self, size: str) -> None:
        if size not in self.sizes and size not in self.problem.sets:
            for symbol in (given.symbol for given in self.problem.givens):
                if size in symbol.axes:
                    raise InputError(
                        f"nothing fixes the dimension of the vector {symbol.name}. "
                        "Give its coordinates in place of a single number"
                    )
            name = next(u.symbol.name for u in self.problem.unknowns if size in u.symbol.axes)
            raise InputError(
                f"no given vector fixes the dimension of {name}. Declare it with a size, as in "
                f"`R^n` in place of `vector`, and set that with {option('given', {'n': 3})}"
            )
        if size not in self.sizes:
            size = extent(size)[0]
            shifts = (shift for base, shift in map(extent, self.problem.sets) if base == size)
            example = option("given", {size: max(3, 1 - min(shifts))})
            raise InputError(f"no given fixes the size {size}. Set it, as in {example}")
        if size in self._only_set and self.sizes[size] > MAX_SIZE:
            raise InputError(f"the size {size} is set past the limit of {MAX_SIZE:,}")

    def bind(self, symbol: Symbol, value: Any) -> None:
        name = symbol.name
        if _stays_sparse(symbol, value):
            array = _canonical(value)
            if name not in self._in_range:
                require_finite(name, array)
        elif name in self._in_range and symbol.kind not in CLASS_KINDS:
            array = dense(value)
        else:
            array = self._from_labels(
                symbol, _array(name, dense(value) if hasattr(value, "toarray") else value)
            )
        if symbol.is_vector and array.ndim == len(symbol.sets):
            array = array[..., None]
        if array.ndim and array.ndim != len(symbol.axes):
            wanted = ["one number", "a list of numbers", "a list of rows of numbers"]
            shape = (
                wanted[len(symbol.axes)]
                if len(symbol.axes) < 3
                else f"{len(symbol.axes)} lists deep"
            )
            raise InputError(f"{name} must be {shape}, but has the shape {array.shape}")
        for axis, length in zip(symbol.axes, array.shape, strict=False):
            what = "coordinates" if axis not in self.problem.sets else f"entries over {axis}"
            if not length:
                raise InputError(f"{name} has no {what}")
            if self.sizes.setdefault(axis, length) != length:
                other = f"{self._measured_on[axis]} gives {self.sizes[axis]}"
                raise InputError(f"{name} has {length} {what}, but {other}")
            self._measured_on.setdefault(axis, name)
            self._only_set.discard(axis)
        self.values[name] = array

    def _from_labels(self, symbol: Symbol, array: Numbers) -> Numbers:
        """Labels become signs, or rows of indicators. Everything else must be numbers already."""
        is_one_hot = symbol.kind == "indicator" and len(symbol.sets) == 2 and array.ndim == 1
        if symbol.kind not in ("sign", "label") and not is_one_hot:
            return _numbers(symbol.name, array)
        array = _words_or_numbers(symbol.name, array)
        if symbol.within:
            return array
        if not is_one_hot and ((array == 1) | (array == -1)).all():
            return array
        labels, codes = np.unique(array, return_inverse=True)
        shown = listing(labels) or "none"
        if len(labels) < 2 or (len(labels) > 2 and not is_one_hot):
            need = "two or more classes" if is_one_hot else "exactly two classes"
            can_train = len(labels) > 2 and symbol in task_of(self.problem).labels
            hint = ". `svmsym train` takes any number of classes" * can_train
            raise InputError(f"{symbol.name} needs {need}, but its labels are: {shown}{hint}")
        self.classes[symbol.name] = tuple(labels.tolist())
        if is_one_hot:
            self.notes.append(f"The classes of {symbol.name}, in order, are {shown}.")
            return np.equal.outer(codes, np.arange(len(labels))).astype(np.float64)
        low, high = listing(labels[:1]), listing(labels[1:])
        self.notes.append(f"In {symbol.name}, the label {high} is +1 and {low} is −1.")
        return np.asarray(2.0 * codes.reshape(array.shape) - 1)

    def number_labels(self) -> None:
        """Once all data are bound, since others may fix the size of the labels' set."""
        self.sizes |= tied_sizes(self.problem.sets, self.sizes)
        symbols = [d.symbol for d in self.problem.givens if d.symbol.name in self.values]
        for index_set in dict.fromkeys(symbol.within for symbol in symbols if symbol.within):
            own = {s.name: self.values[s.name] for s in symbols if s.within == index_set}
            numbers, labels = members(own, index_set, self.sizes.get(index_set))
            self.values |= numbers
            self.sizes |= tied_sizes(self.problem.sets, self.sizes | {index_set: len(labels)})
            if labels.tolist() != list(range(1, len(labels) + 1)):
                self.classes |= dict.fromkeys(own, tuple(labels.tolist()))
                self.notes.append(
                    f"The labels of {' and '.join(own)}, in order, are {listing(labels)}."
                )

    def complete(self, declaration: Declaration) -> None:
        """Fill in a default, spread one number over all indices, and test the type."""
        symbol = declaration.symbol
        for axis in filter(None, (*symbol.axes, symbol.within)):
            self.require_size(axis)
        entries = prod(self.sizes[axis] for axis in symbol.sets)
        if entries > MAX_SIZE and self._only_set.intersection(symbol.sets):
            raise InputError(
                f"the sizes that are set give {symbol.name} {entries:,} entries, "
                f"and the limit is {MAX_SIZE:,}"
            )
        if symbol.role != "given":
            return
        if symbol.name not in self.values and declaration.default is not None:
            self.values[symbol.name] = self._default(symbol.name, declaration.default)
        value = self.values[symbol.name]
        if not value.ndim:
            value = self.values[symbol.name] = np.full([self.sizes[a] for a in symbol.axes], value)
        if (
            symbol.within
            and not np.isin(value.astype(float), np.arange(self.sizes[symbol.within]) + 1).all()
        ):
            raise InputError(f"{symbol.name} must be a whole number from 1 to {symbol.within}")
        if symbol.structure:
            value = self.values[symbol.name] = held_to_structure(symbol, value)
        for size in set(self.problem.sets) & set().union(*map(names_in, declaration.bounds)):
            self.require_size(size)
        require_in_range(self.problem, declaration, self.sizes, self.values)
        if (
            symbol.kind in TESTS
            and (place := _first_to_fail(TESTS[symbol.kind], value)) is not None
        ):
            wanted = "0 or 1" if symbol.kind == "indicator" else symbol.kind
            entry = entry_name(symbol.name, *place)
            raise InputError(f"{entry} must be {wanted}, not {float(value[place]):g}")
        if (
            symbol.kind == "indicator"
            and value.ndim == 2
            and (wrong := np.flatnonzero(value @ np.ones(value.shape[1], int) != 1)).size
        ):
            raise InputError(f"row {wrong[0] + 1} of {symbol.name} must have exactly one 1")

    def _default(self, name: str, node: Node) -> Numbers:
        for size in names_in(node) & set(self.problem.sets):
            self.require_size(size)
        value = exact_value(self.problem, node, self.sizes, self.values).item()
        if not value.is_real:
            raise InputError(f"the default {write(node)} is not a number for these data")
        if abs(value) >= LARGEST:
            raise InputError(f"the default of {name} must be smaller in size than {LARGEST:g}")
        return np.array(real_number(value))


def _stays_sparse(symbol: Symbol, value: Any) -> bool:
    if not hasattr(value, "tocsr") or value.ndim != 2 or len(symbol.axes) != 2:
        return False
    is_large = prod(value.shape) > DENSE_CELLS and value.dtype.kind in "biuf"
    return symbol.is_vector or (is_large and symbol.kind not in (*CLASS_KINDS, "positive"))


def _canonical(matrix: Any) -> Any:
    """As CSR, in doubles, and with no entry stored twice. The caller's is left as it is."""
    matrix = matrix.tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.astype(np.float64)
        matrix.sum_duplicates()
    return matrix.astype(np.float64, copy=False)


def _array(name: str, value: Any) -> Numbers:
    array = value if isinstance(value, np.ndarray) else np.array(value, dtype=object)
    if array.dtype == object and any(
        isinstance(cell, list | tuple | np.ndarray) for cell in array.flat
    ):
        raise InputError(f"the rows of {name} differ in length")
    return array


def _numbers(name: str, value: Any) -> Numbers:
    """Floats stay floats; everything else becomes exact."""
    array = _array(name, value)
    if array.dtype.kind not in "biuf":
        array = np.array(array, dtype=object)
        for place, cell in np.ndenumerate(array):
            array[place] = _number(entry_name(name, *place), cell)
    elif array.dtype.kind != "f":
        array = array.astype(
            object if np.abs(array.astype(float)).max(initial=0) > 2**53 else float
        )
    require_finite(name, array)
    return array


def _words_or_numbers(name: str, labels: Numbers) -> Numbers:
    """Labels are all words or all numbers. Among numbers, a text such as "1" is one too."""
    if all(isinstance(label, str) for label in labels.flat):
        return labels
    try:
        return _numbers(name, labels)
    except InputError:
        cells = [(entry_name(name, *place), label) for place, label in np.ndenumerate(labels)]
        for entry, label in cells:
            if label is None or (isinstance(label, float) and np.isnan(label)):
                raise InputError(f"the label {entry} is missing") from None
        first = {
            isinstance(label, str): f"{entry} is {label!r:.40}" for entry, label in cells[::-1]
        }
        if len(first) == 1:
            raise
        raise InputError(
            f"the labels of {name} mix words and numbers: {first[True]}, but {first[False]}"
        ) from None


def _number(entry: str, cell: Any) -> Any:
    if isinstance(cell, str) or (getattr(cell, "is_number", False) and not cell.is_Number):
        return parse_real(cell, entry)
    if not isinstance(cell, Real):
        raise InputError(
            f"{entry} must be a number, not {'missing' if cell is None else repr(cell)[:40]}"
        )
    return cell


def require_finite(name: str, array: Any) -> None:
    """A sum of squares nearly always shows it, in one pass and with no array in between."""
    entries = array.data if hasattr(array, "tocsr") else array.ravel(order="K")
    with np.errstate(all="ignore"):
        if entries.dtype == np.float64 and entries @ entries < LARGEST**2:
            return
        place = _first_to_fail(lambda values: np.abs(values) < LARGEST, array)
    if place is not None:
        raise InputError(
            f"{entry_name(name, *place)} must be a finite number, smaller in size than {LARGEST:g}"
        )


def _first_to_fail(test: Callable[[Any], Any], array: Any) -> tuple[Any, ...] | None:
    """The place of an entry. If the array is sparse, 0 must pass the test."""
    is_sparse = hasattr(array, "tocsr")
    passed = np.asarray(test(array.data if is_sparse else array), dtype=bool)
    if passed.all():
        return None
    if is_sparse:
        return tuple(axis[passed.argmin()] for axis in array.tocoo().coords)
    return np.unravel_index(passed.argmin(), passed.shape)
