"""SMO on the board, one step at a time."""

from functools import lru_cache
from typing import Any

import msgspec
import numpy as np

from numeric.arrays import Floats
from numeric.forms import DenseSolution
from svmsym.api.solution import Solution
from svmsym.compile.values import bind_values
from svmsym.lessons.traces.blocks import Narrator
from svmsym.lessons.traces.running import Run, run_method
from svmsym.playground.drawing import drawing
from svmsym.playground.picture import quickly_solved
from svmsym.playground.reading import Setup
from svmsym.playground.state import State
from svmsym.render.document import Block, paragraph
from svmsym.render.html import html_body
from svmsym.solving.attempt import Attempt, Job
from svmsym.solving.options import SolverOptions
from svmsym.solving.pipeline import result_at

ENDINGS = {
    "finished": "No pair breaks the KKT conditions now, so SMO stops.",
    "limit": "The trace ends here, short of the optimum.",
    "ray": "From here the dual grows without end along one line.",
}
MOST_STEPS = 5000
VIOLATION, LEAST_VIOLATION = 1e-5, 1e-9
"""At this violation, as a share of the range of f up to 1, the picture no longer changes."""
ERROR = 3
"""In violations, how far f can be from 0 at a point of the boundary once SMO has stopped."""
AT_BOUND = 1e-9
"""A multiplier within this share of the largest from a bound has reached it."""


def step(state: State) -> dict[str, Any]:
    """The model after so many of SMO's steps, or after its last."""
    problem_alone = msgspec.structs.replace(state, step=0, working="")
    optimum, run = _traced(msgspec.json.encode(problem_alone))
    number = min(state.step, len(run.steps))
    current = run.steps[number - 1] if number else run.start
    blocks: list[Block] = [paragraph("SMO starts from a feasible point near 0.")]
    if number:
        blocks = Narrator(run, 1).worked(current)
    if number == len(run.steps):
        blocks.append(paragraph(ENDINGS[run.ending]))
    owners = [index[:1] for _, index in run.problem.entries()]
    moving = current.details.get("moving", ())
    model = _model_at(optimum, run, current.point.astype(np.float64))
    return {
        **drawing(model, state.window, ERROR * run.tolerance),
        "step": number,
        "steps": len(run.steps),
        "pair": sorted({point for place in moving for point in owners[place]}),
        "html": html_body(optimum.style.blocks(blocks)),
    }


@lru_cache(maxsize=2)
def _traced(encoded: bytes) -> tuple[Solution, Run]:
    optimum = quickly_solved(Setup(msgspec.json.decode(encoded, type=State)))
    size = 1.0 if optimum.decision is None else min(float(np.ptp(optimum.decision)), 1.0)
    tolerance = max(VIOLATION * size, LEAST_VIOLATION)
    derivation, instance, kernel = optimum.derivation, optimum.instance, optimum.kernel
    return optimum, run_method(derivation, instance, kernel, "smo", tolerance, MOST_STEPS)


def _model_at(optimum: Solution, run: Run, x: Floats) -> Solution:
    """Each equality's multiplier, such as b, is estimated from the slopes, as LIBSVM does it."""
    functions = optimum.derivation.functions
    values = bind_values(optimum.instance, optimum.kernel)
    problem = functions.dense.bind(values)
    slopes, region, near = problem.gradient(x), problem.region, AT_BOUND * np.abs(x).max()
    can_fall, can_rise = x > region.lower + near, x < region.upper - near
    # The trace has recombined the equalities, so that no two share a multiplier.
    separate = run.problem.qp.region.rows.astype(np.float64)
    best = np.full(len(separate), np.nan)
    if problem.row_multipliers.places.keys() <= optimum.values.keys():
        found_forces = problem.row_multipliers.join(optimum.values).astype(float) @ region.rows
        best = np.linalg.lstsq(separate.T, found_forces)[0]
    rows = zip(separate, best, strict=True)
    forces = [_multiplier(row, own, slopes, can_fall, can_rise) for row, own in rows] @ separate
    multipliers = np.linalg.lstsq(region.rows.T, forces)[0]
    found = DenseSolution("unconverged", x, multipliers, -slopes - forces, 0, "SMO")
    attempt = Attempt(found.status, values | problem.answer(found), "float", "SMO", 0)
    result = result_at(Job(functions, optimum.instance, optimum.kernel, SolverOptions()), attempt)
    return Solution(**vars(result), derivation=optimum.derivation)


def _multiplier(row: Floats, best: float, slopes: Floats, can_fall: Any, can_rise: Any) -> float:
    """The mean of what the free variables ask of it, or else the middle of what the rest allow.

    Where they allow a whole interval, the optimum is not unique, and the solution's choice is kept.
    """
    members = row != 0
    asked = -slopes / np.where(members, row, 1)
    if (is_free := members & can_fall & can_rise).any():
        return float(asked[is_free].mean())
    floor = asked[members & np.where(row > 0, can_rise, can_fall)].max(initial=-np.inf)
    ceiling = asked[members & np.where(row > 0, can_fall, can_rise)].min(initial=np.inf)
    if floor <= best <= ceiling:
        return best
    return float(np.mean([end for end in (floor, ceiling) if np.isfinite(end)] or [0]))
