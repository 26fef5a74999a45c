"""A problem in single numbers, evaluated on many points at once. Nothing here draws."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from numeric.arrays import Floats, Numbers
from svmsym.algebra.concrete import Point
from svmsym.errors import InputError
from svmsym.language.problem import Problem
from svmsym.plots.scene import Field

SLIGHT = 1e-9
"""A constraint that is broken by less than this is met, but for round-off."""
PADDING = 0.35
NEAR = 8
"""What lies within this many times the optimum's size belongs in the same picture."""


def number_names(problem: Problem, picture: str, most: int) -> list[str]:
    """Its unknowns, which must be single numbers."""
    symbols = [unknown.symbol for unknown in problem.unknowns]
    if problem.indices or not 0 < len(symbols) <= most or any(s.is_vector for s in symbols):
        count = ("", "one", "two", "three")[most]
        raise InputError(
            f"the picture of {picture} is for a problem in up to {count} single numbers"
        )
    return [symbol.name for symbol in symbols]


def require_constraint(problem: Problem, number: int) -> None:
    if not 1 <= number <= (count := len(problem.constraints)):
        raise InputError(f"there is no constraint {number} to draw: the problem has {count}")


def grid_around(centre: Floats, count: int) -> tuple[Floats, Floats]:
    """Rows of points, `count` to an axis: close together at the centre, and sparse far from it.

    With them comes each one's distance from the centre, which reaches 37 times the centre's size
    and is given in that unit.
    """
    steps = np.sinh(np.linspace(-5, 5, count)) / 2
    offsets = np.column_stack([axis.ravel() for axis in np.meshgrid(*[steps] * len(centre))])
    return centre + (np.abs(centre).max() or 1) * offsets, np.abs(offsets).max(axis=1)


@dataclass(frozen=True, eq=False)
class PlainProblem:
    """A function of the unknowns in `names`. The other unknowns and the givens have `values`."""

    problem: Problem
    names: list[str]
    values: Mapping[str, Any]

    def at(self, rows: Floats) -> Floats:
        """A row for each point: the objective, and then each constraint as g ≤ 0 or h = 0."""
        values = {**self.values, **dict(zip(self.names, rows.T, strict=True))}
        point = Point({}, self.problem.symbols, {}, values)
        nodes = self.problem.trees
        with np.errstate(all="ignore"):
            return np.column_stack([point.evaluate(node, batch=len(rows)) for node in nodes])

    def on_grid(self, ticks: list[Floats]) -> list[Field]:
        """The columns of `at`, with NaN where there is no finite value."""
        mesh = np.meshgrid(*ticks)
        found = self.at(np.column_stack([axis.ravel() for axis in mesh]))
        found = np.where(np.isfinite(found), found, np.nan)
        return [Field(ticks, column.reshape(mesh[0].shape)) for column in found.T]

    @cached_property
    def equalities(self) -> Numbers:
        return np.array([link.is_equality for link in self.problem.constraints], dtype=bool)

    def excess(self, fields: list[Field]) -> Floats:
        """By how much the inequalities are broken: at most 0 where they all hold."""
        objective, *residuals = (field.values for field in fields)
        own = [
            g for g, is_equality in zip(residuals, self.equalities, strict=True) if not is_equality
        ]
        return np.asarray(np.max(own, axis=0) if own else -np.ones_like(objective)) + 0 * objective

    def window(self, centre: Floats) -> Floats:
        """Rows (low, high) around the centre, a nearby free optimum, and each constraint's edge."""
        size = np.abs(centre).max() or 1.0
        steps = size * np.sinh(np.linspace(-4, 4, 2001 if len(centre) == 1 else 201)) / 2
        fields = self.on_grid([middle + steps for middle in centre])
        places = np.stack(np.meshgrid(*fields[0].ticks), axis=-1)
        groups = [places[self.excess(fields) <= 0]] * (not self.equalities.any())
        if not np.isnan(costs := self.problem.sign * fields[0].values).all():
            free = places.reshape(-1, len(centre))[np.nanargmin(costs)]
            # In the plane this takes in the whole contour through the centre.
            groups.append(
                np.array([free, 2 * free - centre if centre[1:].size else 2 * centre - free])
            )
        notable = [centre[None]]
        for edge in filter(len, map(zeros_of, fields[1:])):
            groups += [edge, edge[[np.abs(edge - centre).max(axis=1).argmin()]]]
        notable += [g for g in groups if len(g) and np.abs(g - centre).max() < NEAR * size]
        low, high = np.vstack(notable).min(axis=0), np.vstack(notable).max(axis=0)
        extent = (high - low).max()
        extent = extent if extent > 0.05 * size else 2 * size
        extents = np.maximum(high - low, extent * np.array([1, 0.75])[: len(centre)])
        return np.asarray((low + high)[:, None] / 2 + np.outer(extents, [-1, 1]) * (0.5 + PADDING))

    def is_met(self, found: Floats, error: float = SLIGHT) -> Numbers:
        """Which rows of `at` are feasible."""
        excess = np.where(self.equalities, np.abs(found[:, 1:]), found[:, 1:])
        return np.asarray((excess <= error).all(axis=1) & np.isfinite(found[:, 0]))


def zeros_of(field: Field) -> Floats:
    """Rows of places at which it passes 0."""
    if len(field.ticks) == 1:
        places = field.crossings(0)
        return places[np.isfinite(places), None]
    return np.vstack([np.empty((0, 2)), *field.contours(0)])
