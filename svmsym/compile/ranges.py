"""Holding data to the ranges that their givens declare."""

import operator
from collections.abc import Mapping
from typing import Any

import numpy as np

from numeric.arrays import Numbers
from svmsym.algebra.concrete import SYMBOLS, Point
from svmsym.algebra.scalars import Sympy
from svmsym.algebra.surds import in_sympy
from svmsym.compile.instance import dense, entry_name
from svmsym.errors import InputError
from svmsym.language.problem import Declaration, Problem
from svmsym.language.syntax import Node, names_in
from svmsym.language.writer import write

COMPARISONS = {
    "<": (operator.lt, "less than"),
    "<=": (operator.le, "at most"),
    ">": (operator.gt, "greater than"),
    ">=": (operator.ge, "at least"),
}


def exact_value(
    problem: Problem,
    tree: Node,
    sizes: Mapping[str, int],
    values: Mapping[str, Any],
    indices: tuple[str, ...] = (),
) -> Numbers:
    """In sympy's numbers, with each float read as the decimal that was written."""
    exact = np.frompyfunc(in_sympy, 1, 1)
    used = {name: np.asarray(exact(dense(values[name]))) for name in names_in(tree) & set(values)}
    return Point(problem.indices, problem.symbols, sizes, used, SYMBOLS).evaluate(tree, indices)


def require_in_range(
    problem: Problem, declaration: Declaration, sizes: Mapping[str, int], values: Mapping[str, Any]
) -> None:
    name = declaration.symbol.name
    for bound in declaration.bounds:
        own, limit = (
            exact_value(problem, side, sizes, values, declaration.indices) for side in bound.sides
        )
        compare, words = COMPARISONS[bound.relations[0]]
        for place in np.ndindex(own.shape):
            end: Sympy = limit[place]
            if end.is_real and compare(own[place], end):
                continue
            entry, shown = entry_name(name, *place), write(bound.sides[1])
            if names_in(bound.sides[1]):
                shown += f", which is {float(end):g}" if end.is_real else ""
            raise InputError(f"{entry} must be {words} {shown}, but is {float(own[place]):g}")
