"""A problem with data: a value for each given, in floats or in rationals."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from flint import fmpq

from numeric.arrays import Numbers
from svmsym.algebra.surds import Surd, in_sympy
from svmsym.errors import UnsupportedError
from svmsym.language.problem import Problem, extent
from svmsym.language.task import Task, task_of

MOST_CLASSES = 100
"""Labels in a larger set than this number points, and a sample of the data wraps them around."""


@dataclass(frozen=True, eq=False)
class Instance:
    """`written` has each given as it came: rationals, floats, or a SciPy CSR matrix.

    `classes` has, for a given that was made of labels, the label behind −1 and +1, or behind each
    column. `notes` are sentences on how the data were taken, and `encoding` is that of the table
    which they came from, if any.
    """

    problem: Problem
    sizes: Mapping[str, int]
    written: Mapping[str, Any]
    classes: Mapping[str, tuple[Any, ...]]
    notes: tuple[str, ...]
    encoding: Any = None

    @cached_property
    def floats(self) -> dict[str, Any]:
        return {name: value.astype(np.float64, copy=False) for name, value in self.written.items()}

    @cached_property
    def surds(self) -> list[Surd]:
        """The irrational numbers among the givens."""
        exact = (value for value in self.written.values() if value.dtype == object)
        return [entry for value in exact for entry in value.flat if isinstance(entry, Surd)]

    @cached_property
    def exact(self) -> dict[str, Numbers]:
        """The givens as they were written, in sympy's numbers."""
        convert = np.frompyfunc(in_sympy, 1, 1)
        return {name: np.asarray(convert(dense(value))) for name, value in self.written.items()}

    @property
    def rationals(self) -> dict[str, Numbers]:
        """The givens as they were written, so 0.1 is 1/10."""
        if self.surds:
            raise UnsupportedError(
                f"this is worked out in fractions, and {self.surds[0]} is not one. Write a decimal "
                "in its place."
            )
        return self.nearest_rationals

    @cached_property
    def nearest_rationals(self) -> dict[str, Numbers]:
        """With a long fraction for each of the `surds`."""
        convert = np.frompyfunc(written_rational, 1, 1)
        return {name: np.asarray(convert(dense(value))) for name, value in self.written.items()}

    @property
    def cells(self) -> int:
        return sum(prod(value.shape) for value in self.written.values())

    @property
    def task(self) -> Task:
        return task_of(self.problem)

    def first(self, count: int) -> Instance:
        """With each index set cut to its first members, except a set of classes."""
        givens = [declaration.symbol for declaration in self.problem.givens]
        kept = {axis for symbol in givens if symbol.kind == "indicator" for axis in symbol.sets[1:]}
        kept |= {s.within for s in givens if self.sizes.get(s.within, 0) <= MOST_CLASSES}
        kept |= {size for size in self.problem.sets if extent(size)[1] <= -count}
        whole = {extent(size)[0] for size in kept}
        cut = {
            index_set: min(self.sizes[size], count) + shift
            for index_set in self.problem.sets
            for size, shift in [extent(index_set)]
            if size not in whole
        }
        written = {
            s.name: dense(self.written[s.name][tuple(slice(cut.get(size)) for size in s.sets)])
            for s in givens
        }
        written |= {
            s.name: (written[s.name] - 1) % cut[s.within] + 1 for s in givens if s.within in cut
        }
        return replace(self, sizes={**self.sizes, **cut}, written=written)


def dense(value: Any) -> Numbers:
    return np.asarray(value.toarray() if hasattr(value, "toarray") else value)


def entry_name(name: str, *place: Any) -> str:
    """An entry as a message names it, with its indices counted from 1."""
    return f"{name}[{', '.join(str(index + 1) for index in place)}]" if place else name


def written_rational(value: Any) -> Any:
    """A float counts as the shortest decimal that gives it; `numeric` takes its binary value."""
    exact = (
        Fraction(repr(float(value))) if isinstance(value, float | np.floating) else Fraction(value)
    )
    return fmpq(int(exact.numerator), int(exact.denominator))


def as_fractions(rationals: Numbers) -> Numbers:
    convert = np.frompyfunc(lambda q: Fraction(int(q.numerator), int(q.denominator)), 1, 1)
    return np.asarray(convert(rationals))


def as_number(value: Any) -> Fraction | float:
    """One number of either arithmetic, as Python's own."""
    return float(value) if isinstance(value, float) else as_fractions(value).item()
