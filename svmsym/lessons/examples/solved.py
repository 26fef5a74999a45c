"""The figures of a solved problem, with the tests for membership of its optimal set."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from numeric.arithmetic import echelon, rational
from numeric.arrays import Floats, Numbers
from numeric.conic.quadratic import inequalities
from svmsym.api.solution import Solution
from svmsym.compile.codegen import SPACE
from svmsym.compile.instance import as_fractions
from svmsym.compile.values import bind_values
from svmsym.errors import UnsupportedError
from svmsym.explain.steps import prose
from svmsym.language.syntax import Name, relate
from svmsym.lessons.examples.figures import Figure, figures
from svmsym.render.arrays import bounded
from svmsym.render.document import Block, Heading, Paragraph, lowered
from svmsym.render.kernels import discriminant_blocks
from svmsym.render.numbers import number_node
from svmsym.solving.discriminant import MAX_POINTS, discriminant
from svmsym.solving.solution import Interval

OF_AN_OPTIMUM = ("objective", "decision", "predicted", "margin_width", "boundary")


class SolvedCase:
    """`blocks` are what a lesson adds to the solution's own report."""

    def __init__(self, solution: Solution) -> None:
        if solution.status in ("unconverged", "check-failed"):
            raise UnsupportedError(f"no figure can be relied on: the status is {solution.status}")
        self.solution, self.problem = solution, solution.instance.problem
        self.blocks: list[Block] = []
        givens = {name: as_fractions(value) for name, value in solution.instance.rationals.items()}
        self.figures = figures(solvable=solution.succeeded, **self._matrices())
        if not solution.succeeded:
            dual = solution.derivation.functions.duality.dual.unknowns
            names = [symbol.name for symbol in (*(d.symbol for d in self.problem.unknowns), *dual)]
            self.figures |= figures(**dict.fromkeys((*OF_AN_OPTIMUM, *names)))
        else:
            self.figures |= figures(**dict(self._model())) | self._boundary() | self._unknowns()
        self.figures |= figures(**givens)

    def _unknowns(self) -> dict[str, Figure]:
        found = self.solution
        values = {"objective": found.primal_objective, **found.multipliers, **found.dual}
        known = figures(**{**values, **found.primal, **(found.exact or {})})
        for interval in (interval for interval in found.intervals if not interval.index):
            admits = partial(_overlaps, interval.low, interval.high)
            known[interval.name] = Figure(known[interval.name].value, admits)
        if found.multiplier_set is not None and found.multiplier_set.directions:
            for name in found.dual.keys() & found.multiplier_set.origin:
                known[name] = Figure(known[name].value, partial(_is_among_optima, found, name))
        return known

    def _matrices(self) -> dict[str, Any]:
        """Of a quadratic dual over a few points."""
        found = self.solution
        count = found.instance.sizes.get(self.problem.data_set or "", 0)
        if not 0 < count <= MAX_POINTS or not found.derivation.functions.is_rational:
            return {}
        values = bind_values(found.instance, found.kernel, exact=True)
        Q = found.derivation.functions.dense.bind(values).quadratic().Q
        rank = len(echelon(Q))
        is_definite = rank == len(Q) and found.status != "stationary"
        gram = values[SPACE].gram
        kernel = {} if gram is None else {"gram": as_fractions(gram.matrix)}
        return {"Q": as_fractions(Q), "rank": rank, "positive_definite": is_definite, **kernel}

    def _model(self) -> Iterator[tuple[str, Any]]:
        found = self.solution
        if not self.problem.indices and len(found.multipliers) == 1:
            # The line f + αg = constant that touches the attainable pairs (g, f) from below.
            yield "slope_degrees", -np.degrees(np.arctan(*found.multipliers.values()))
        if found.decision is not None:
            yield "decision", self._decision
            yield "predicted", np.where(found.decision > 0, 1, -1)
        if found.geometry is not None and found.geometry.width is not None:
            yield "margin_width", found.geometry.width

    @property
    def _decision(self) -> Numbers:
        exact = self.solution.exact_decision
        return np.asarray(self.solution.decision if exact is None else exact)

    def _boundary(self) -> dict[str, Figure]:
        """Where the predicted class changes, for points on a line."""
        found = self.solution
        features, label = found.instance.task.features, found.instance.task.label
        if features is None or label is None or label.kind != "sign":
            return {}
        points = found.instance.rationals[features.name]
        if found.kernel.is_linear and points.shape[1:] == (1,) and found.exact is not None:
            return self._crossings(points[:, 0], found.instance.rationals[label.name])
        written = discriminant(
            found.derivation.functions, found, found.predict, any_kernel=points.shape[1:] == (1,)
        )
        if written is None or found.kernel.is_linear:
            return {}
        self.blocks += lowered(discriminant_blocks(written))
        return figures(boundary=list(written.roots or ()))

    def _crossings(self, x: Numbers, y: Numbers) -> dict[str, Figure]:
        """`boundary_by_mean` is where it lies with the bias averaged over all support vectors."""
        found, ends = self.solution, [np.argmin(x), np.argmax(x)]
        predict = found.derivation.functions.predict
        f = np.asarray(predict(found.values))
        if f[ends[0]] == f[ends[1]]:
            return figures(boundary=[])

        def crossing(values: Numbers) -> Any:
            (x0, x1), (f0, f1) = x[ends], values[ends]
            return as_fractions(np.array(x0 - f0 * (x1 - x0) / (f1 - f0))).item()

        support = np.any([m != 0 for m in found.dual.values() if m.shape == f.shape], axis=0)
        known = figures(boundary=crossing(f))
        if support.any():
            shift = (y - f)[support].sum() / int(support.sum())
            known["boundary_by_mean"] = Figure(crossing(f + shift))
        text = prose("The classes meet at {}.", relate(Name("x"), "==", number_node(crossing(f))))
        match found.intervals:
            case [Interval(name, (), Fraction() as low, Fraction() as high)]:
                moved = ({**found.values, name: np.array(rational(end))} for end in (low, high))
                left, right = sorted(crossing(np.asarray(predict(values))) for values in moved)
                known["boundary"] = Figure(crossing(f), partial(_overlaps, left, right))
                span = bounded(number_node(left), Name("x"), number_node(right))
                text = prose("{} As {} is not unique, any {} is as good.", text, Name(name), span)
        self.blocks += [Heading("Boundary", level=3), Paragraph(text)]
        return known


def _overlaps(least: Any, greatest: Any, low: Floats, high: Floats) -> bool:
    return bool(low[0] <= greatest and least <= high[0])


def _is_among_optima(found: Solution, name: str, low: Floats, high: Floats) -> bool:
    """A linear program: does some origin + Σ tₖ·directionₖ lie in the dual's region and the box?"""
    from scipy.optimize import linprog

    assert found.multiplier_set is not None
    dual = found.derivation.functions.dense.bind(bind_values(found.instance, found.kernel))
    others, place = found.multiplier_set, dual.layout.places[name]
    origin = dual.layout.join(others.origin).astype(float)
    directions = np.array([dual.layout.join(d) for d in others.directions], dtype=float).T
    lower, upper = dual.region.lower.copy(), dual.region.upper.copy()
    lower[place], upper[place] = np.maximum(lower[place], low), np.minimum(upper[place], high)
    G, h = inequalities(replace(dual.region, lower=lower, upper=upper))
    # The solver's tolerance is absolute, so the multipliers are brought to a large size.
    room = (h - G @ origin) * 1e3 / (np.abs(origin).max() or 1)
    cost = np.zeros(directions.shape[1])
    return bool(linprog(cost, G @ directions, room, bounds=(None, None)).success)
