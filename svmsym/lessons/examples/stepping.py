"""A case that traces a solver."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any, Literal

import numpy as np

from svmsym.algebra.concrete import Point
from svmsym.language import syntax
from svmsym.lessons.examples.case import CaseResult, ProblemCase, body
from svmsym.lessons.examples.figures import figures
from svmsym.lessons.examples.solved import SolvedCase
from svmsym.lessons.traces.trace import Trace, trace
from svmsym.render.points import points_table


class TraceCase(ProblemCase, tag="trace", kw_only=True, frozen=True):
    """The fields are the arguments of `trace`."""

    solver: str
    tol: float | None = None
    start: list[Any] | None = None
    working_set: int | None = None
    forced: dict[int, int] = {}
    count_from: Literal[0, 1] = 1

    def run(self) -> CaseResult:
        data = self.read_data()
        found = trace(
            self.problem, data, solver=self.solver, tol=self.tol, start=self.start,
            working_set=self.working_set, forced=self.forced, count_from=self.count_from,
            **self.options,
        )  # fmt: skip
        solved = SolvedCase(found.solution)
        known = figures(**dict(_of_steps(found)), **dict(_of_run(found))) | solved.figures
        points = points_table(found.solution.instance, self.count_from)
        return CaseResult([*body(found), *solved.blocks], known, points, pictured=(found,))


def _of_steps(found: Trace) -> Iterator[tuple[str, Any]]:
    """Each thing that a step records, as a list over the steps that have it."""
    records = [
        {"kind": step.kind, "point": step.point, "objective": step.objective, **step.details}
        for step in found.steps
    ]
    for name in dict.fromkeys(name for record in records for name in record):
        column = [record[name] for record in records if name in record]
        if len({np.shape(value) for value in column}) == 1:
            is_place = name in ("i1", "i2", "moving", "active", "working")
            yield f"step_{name}", np.array(column) + found.count_from if is_place else column


def _of_run(found: Trace) -> Iterator[tuple[str, Any]]:
    run, problem = found.run, found.solution.instance.problem
    yield "steps", len(run.steps)
    yield "at_most_n_steps", len(run.steps) <= len(run.start.point)
    yield "start_objective", run.start.objective
    if run.passes:
        looks = [list(map(int, sweep.values())) for sweep in run.passes.values()]
        whole = (sweep for sweep in looks if len(sweep) == len(run.start.point))
        yield "examined", [changed for sweep in looks for changed in sweep]
        yield "changed", [n for sweep in whole for n in accumulate(sweep)]
    if not run.problem.is_dual:
        start = {name: value.astype(float) for name, value in found.unknowns(run.start).items()}
        point = Point({}, problem.symbols, {}, found.solution.instance.floats | start)
        yield "start_terms", [float(point.evaluate(t)) for t in syntax.addends(problem.objective)]
        if found.solution.succeeded and run.steps and "gradient" in run.steps[0].details:
            best = run.problem.layout.join(found.solution.primal)
            errors = [np.linalg.norm(step.point.astype(float) - best) for step in run.steps]
            residuals = [np.linalg.norm(s.details["gradient"].astype(float)) for s in run.steps]
            yield "step_error", errors
            yield "step_residual", residuals
            yield "residual_is_error", bool(np.allclose(errors, residuals))
