"""Trees and constraints at one point: their values, and when two of those count as equal."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import sympy

from numeric.arrays import Numbers
from svmsym.algebra.concrete import Point
from svmsym.algebra.scalars import Sympy
from svmsym.language import syntax
from svmsym.language.cones import NONNEGATIVE, Cone
from svmsym.language.problem import Symbol, WrittenConstraint
from svmsym.language.syntax import Node

DIGITS = 150
"""Enough for a second difference over the sampler's `STEP`, which loses 100 of them."""
RESOLUTION = 10**25
"""Rounded numbers count as equal if they differ by less than its reciprocal."""
ROUNDING_OFFSET = sympy.Rational(10**18, 2**61 - 1)
"""Added before rounding down, so that no simple fraction lies where the rounding jumps.

Two values that differ only by round-off then get the same digits. The denominator is a prime.
"""


class Setting(NamedTuple):
    """symbol[indices] = value, as trees."""

    symbol: Symbol
    indices: tuple[str, ...]
    value: Node


def negligible(value: Sympy) -> bool:
    number = sympy.sympify(value, strict=True)
    if number.is_Rational or not number.is_finite:
        return bool(number == 0)
    return bool(abs(number.evalf(DIGITS)) * RESOLUTION < 1)


def at_most(small: Sympy, large: Sympy) -> bool:
    return negligible(large - small) or bool((large - small).is_positive)


def moved(point: Point, settings: Sequence[Setting]) -> Point:
    """The point after these settings, one after the other."""
    point = replace(point, values=dict(point.values))
    for symbol, indices, tree in settings:
        value: Numbers = point.evaluate(tree, indices)
        if symbol.is_vector and value.ndim == len(indices):  # the zero vector, written as 0
            value = np.repeat(value[..., None], point.sizes[symbol.axes[-1]], axis=-1)
        point.values[symbol.name] = value
    return point


def entries(point: Point, tree: Node) -> Numbers:
    """The tree's value for each choice of its indices and each coordinate, in one row."""
    return np.ravel(point.evaluate(tree, syntax.free_indices(tree)))


def residuals(point: Point, constraints: Iterable[WrittenConstraint]) -> set[tuple[Cone, Sympy]]:
    """For each entry of each constraint that is not 0, its cone and its value.

    At a random point, this set tells constraints apart however they are written. A matrix that must
    be semidefinite counts as one entry.
    """
    found = set()
    for link in constraints:
        if link.is_semidefinite:
            matrices = point.evaluate(link.residual, link.indices)
            rows = matrices.reshape(-1, matrices.shape[-1] ** 2)
        else:
            rows = link.cone.violation(-entries(point, link.residual))[:, None]
        for row in rows:
            rounded = (sympy.floor(sympy.Rational(v) * RESOLUTION + ROUNDING_OFFSET) for v in row)
            is_exact = point.arithmetic["number"] is sympy.Rational
            found.add((link.cone, tuple(row if is_exact else rounded)))
    return {(cone, row) for cone, row in found if any(value != 0 for value in row)}


def in_standard_form(
    residual: Node, cone: Cone = NONNEGATIVE, indices: tuple[str, ...] = ()
) -> WrittenConstraint:
    """residual ≤ 0, = 0 or ⪯ 0. Only the last needs its indices."""
    return WrittenConstraint(residual, cone.relation.replace(">", "<"), syntax.ZERO, indices)
