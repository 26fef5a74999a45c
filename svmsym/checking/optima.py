"""Whether any optimum lies within a box.

Every optimal primal point pairs with every optimal set of multipliers. So with one side held at
a known optimum, the KKT conditions describe all the optima of the other side, and they are linear
in it. A linear program then looks for a point in the box, and the certificate confirms it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numeric.arithmetic import magnitudes, rationals
from numeric.arrays import Numbers
from numeric.exact.faces import null_space
from numeric.exact.solver import solve_exact
from numeric.forms import DenseQP, Polyhedron
from svmsym.compile.codegen import SPACE, UNIT, Values
from svmsym.compile.functions import Functions
from svmsym.compile.layout import Layout
from svmsym.duality.constraint import Constraint
from svmsym.duality.program import Definition
from svmsym.language.problem import Symbol
from svmsym.solving.solution import Named, Result
from svmsym.verify.conditions import kkt_conditions
from svmsym.verify.kkt import certify

ROUNDED, FLOAT = 1e-30, 1e-7
"""The relative error of an optimum that is not exact: in long numbers, and in floats."""


def combinations(functions: Functions) -> list[Definition]:
    """The unknowns of the printed dual that stand for a combination of the primal's multipliers."""
    duality = functions.duality
    original = {r.multiplier for r in duality.program.constraints}
    return [r.shown for r in duality.rewrites if r.shown and r.shown.symbol not in original]


def confirmed(functions: Functions, result: Result, centres: Named, radii: Named) -> Named:
    """Optimal values within the box, for the names on each side that has such values."""
    values, program = dict(result.values), functions.duality.program
    is_float = isinstance(values[UNIT], float)
    error = 0.0 if result.exact is not None else FLOAT if is_float else ROUNDED
    hidden = values[SPACE].gram is not None
    unknowns = [u for u in program.unknowns if not (hidden and u.is_vector and not u.space)]
    multipliers = [r.multiplier for r in program.constraints]
    primal_names = {symbol.name for symbol in unknowns}
    found: dict[str, Numbers] = {}
    for symbols, is_primal in ((unknowns, True), (multipliers, False)):
        names = [name for name in centres if (name in primal_names) == is_primal]
        side = _Side(functions, dict(result.values), symbols, names, error, is_primal)
        centre, radius = (_joined([part[name] for name in names]) for part in (centres, radii))
        blur = [np.full(values[n].size, error * magnitudes(values[n]).max()) for n in names]
        point = side.within(centre, radius + _joined(blur))
        if point and (point is side.values or certify(functions, point, error).holds):
            found |= {name: point[name] for name in names}
    return found


def _joined(parts: Sequence[Any]) -> Numbers:
    return rationals(np.concatenate([np.empty(0, dtype=object), *map(np.ravel, parts)]))


@dataclass(frozen=True)
class _Side:
    """The primal's unknowns or its multipliers, of which those with these `names` are observed."""

    functions: Functions
    values: dict[str, Any]
    symbols: Sequence[Symbol]
    names: Sequence[str]
    error: float
    is_primal: bool

    def within(self, centre: Numbers, radius: Numbers) -> dict[str, Any] | None:
        """An optimum whose observed entries are within the radius of the centre."""
        offset = centre - _joined([self.values[name] for name in self.names])
        if (np.abs(offset) <= radius).all():
            return self.values
        (observed, level, limited), room = self._jacobians(), -self._at(self.values)[2]
        is_tight = self._must_be_tight()
        basis = null_space(np.vstack([level, limited[is_tight]])).T
        if not basis.shape[1]:
            return None
        rows = np.vstack([limited[~is_tight], observed, -observed]) @ basis
        room = np.maximum(room[~is_tight], rationals(0))
        step = _feasible_point(rows, np.concatenate([room, radius + offset, radius - offset]))
        return None if step is None else self._moved(basis @ step)

    @property
    def _layout(self) -> Layout:
        return Layout(tuple(self.symbols), self.values)

    def _moved(self, step: Numbers) -> dict[str, Any]:
        flat = self._layout.join(self.values)
        moved = self._layout.split(flat + step.astype(flat.dtype))
        return self.functions.define(combinations(self.functions), self.values | moved)

    def _at(self, values: Values) -> tuple[Numbers, Numbers, Numbers]:
        """What is observed, the Lagrangian's slopes, and what must be at most 0."""
        duality = self.functions.duality
        slopes = self._evaluated(kkt_conditions(duality).stationarity, values)
        if self.is_primal:
            limited = [-room for room in self._evaluated(duality.program.constraints, values)]
        else:
            limited = [
                -values[symbol.name] * (symbol.kind == "nonnegative") for symbol in self.symbols
            ]
        observed = [values[name] for name in self.names]
        return _joined(observed), _joined(list(slopes)), _joined(limited)

    def _evaluated(self, residuals: Sequence[Constraint], values: Values) -> Iterator[Numbers]:
        for residual in residuals:
            value = self.functions.evaluate(residual.expr, values, residual.indices)
            is_hidden = residual.expr.is_vector and not residual.expr.space
            yield values[SPACE].metric(value) if is_hidden else value

    def _jacobians(self) -> list[Numbers]:
        """By differences, which are exact for what is linear, and all else is held fixed."""
        flat, here = self._layout.join(self.values), self._at(self.values)
        steps = rationals(
            (magnitudes(flat) + magnitudes(flat).mean() + 1e-9) * (self.error**0.5 or 1)
        )
        moved = [self._at(self._moved(step)) for step in np.diag(steps)]
        jacobians = []
        for part, start in enumerate(here):
            changes = np.array([there[part] - start for there in moved]).T
            noise = 1e-3 * self.error * magnitudes(changes).max(axis=0, initial=0)
            jacobians.append(np.where(magnitudes(changes) < noise, 0 * changes, changes) / steps)
        return jacobians

    def _must_be_tight(self) -> Numbers:
        """A constraint with a positive multiplier, or the sign of one whose constraint is slack."""
        program, tight = self.functions.duality.program, [np.empty(0, dtype=bool)]
        residuals = self._evaluated(program.constraints, self.values)
        for constraint, residual in zip(program.constraints, residuals, strict=True):
            other = magnitudes(
                self.values[constraint.multiplier.name] if self.is_primal else residual
            )
            is_zero = other <= self.error * max(other.max(), not self.is_primal)
            forced = self.is_primal if constraint.is_equality else ~is_zero
            tight.append(np.broadcast_to(forced, other.shape).ravel())
        return np.concatenate(tight)


def _feasible_point(rows: Numbers, limits: Numbers) -> Numbers | None:
    """An x with rows·x ≤ limits. There are many rows and few columns, so Farkas's LP is solved.

    It minimises limits·y over y ≥ 0 with y·rows = 0, and if that is 0 its prices are −x.
    """
    count, width = rows.shape
    bounds = rationals([np.zeros(count), np.full(count, np.inf)])
    region = Polyhedron(
        bounds[0], bounds[1], rows.T, rationals(np.zeros(width)), np.ones(width, bool)
    )
    found = solve_exact(DenseQP(np.zeros((0, 0)), limits, region))
    return -found.row_prices if found.status == "optimal" else None
