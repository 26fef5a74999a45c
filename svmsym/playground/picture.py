"""What must keep up with the hand: the boundary and its figures, at the optimum or at a step."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import lru_cache, partial
from typing import Any

import msgspec
import numpy as np

from numeric.arrays import Floats
from numeric.forms import DenseSolution
from svmsym.api.inputs import prepared
from svmsym.api.options import DataOptions
from svmsym.api.solution import Solution
from svmsym.api.solving import solve
from svmsym.compile.instance import Instance
from svmsym.compile.values import bind_values
from svmsym.errors import SvmsymError, UnsupportedError
from svmsym.kernels.kernel import Kernel
from svmsym.lessons.comparison import spectrum_of
from svmsym.lessons.traces.blocks import Narrator
from svmsym.lessons.traces.running import Run, run_method
from svmsym.models.solved import predictor_of
from svmsym.playground.panels import dual_blocks
from svmsym.playground.state import State, defaults_of
from svmsym.plots.fitting import scene_of
from svmsym.plots.scene import NEGLIGIBLE, Field, Scene
from svmsym.render.derivation import prose_text
from svmsym.render.document import Block, paragraph
from svmsym.render.html import html_body
from svmsym.solving.solution import Contradiction, Result

FEW_POINTS = 20
"""Up to here the exact solver is as quick, and the board agrees with it where α is not unique."""
RESOLUTION = 90
OVERHANG = 0.03
"""The grid reaches this share of the window past each edge, which hides where contours close."""
ENDINGS = {
    "finished": "No pair breaks the KKT conditions now, so SMO stops.",
    "limit": "The trace ends here, short of the optimum.",
    "ray": "From here the dual grows without end along one line.",
}
STEP_TOLERANCE, MOST_STEPS = 1e-3, 5000
"""The page steps SMO up to LIBSVM's usual violation, past which the picture does not change."""


def picture(state: State) -> dict[str, Any]:
    """Once the primal is derived, its sliders are sent even with an error that they may cure."""
    problem = state.derivation.problem
    reply = {"title": problem.title, "defaults": defaults_of(problem)}
    try:
        reply["dual"] = html_body(dual_blocks(state.derivation, state.chosen_kernel))
        return reply | ({"message": state.lack} if state.lack else _optimum(state))
    except SvmsymError as error:
        return reply | {"error": str(error)}


def _optimum(state: State) -> dict[str, Any]:
    solution = _quickly_solved(state)
    scene = scene_of(solution)
    spectrum = spectrum_of(state.derivation.functions, solution.instance, solution.kernel)
    reply = {
        "status": solution.status,
        "message": prose_text(solution.message),
        "spectrum": spectrum and asdict(spectrum),
    }
    if not solution.succeeded:
        return reply | _witness(solution, scene)
    return reply | {
        **_drawing(state, solution.predict, scene.margin),
        "support": None if scene.support is None else np.flatnonzero(scene.support).tolist(),
        "width": solution.geometry and solution.geometry.width,
    }


def _quickly_solved(state: State) -> Solution:
    """Interior-point steps cost the same for any C, where SMO's may number tens of thousands."""
    attempt = partial(solve, state.derivation, state.data, witnesses=False, **state.options)
    if len(state.points) > FEW_POINTS:
        with suppress(UnsupportedError):
            solution = attempt(solver="general")
            if solution.succeeded or solution.witness is not None:
                return solution
    return attempt()


def _witness(solution: Solution, scene: Scene) -> dict[str, Any]:
    hulls = solution.witness.hulls if isinstance(solution.witness, Contradiction) else None
    if hulls is None:
        return {}
    place = "in the kernel's feature space" if scene.overlap is None else "at the cross"
    weights, overlap = hulls.weights.astype(np.float64), scene.overlap
    if overlap is not None:
        signs = 2 * scene.targets - 1
        weights = _fewest(np.vstack([signs * scene.points.T, signs > 0, signs < 0]), weights)
        overlap = (weights @ scene.points / 2).tolist()
    return {
        "message": "No boundary separates these classes: the convex hulls of the marked points "
        f"meet {place}. A soft margin lets points break the margin at a price.",
        "witness": np.flatnonzero(weights > NEGLIGIBLE * weights.max()).tolist(),
        "overlap": overlap,
    }


def _fewest(rows: Floats, weights: Floats) -> Floats:
    """Weights with the same sums by these rows, and no more that are positive than there are rows.

    An interior-point method spreads its witness over all the points. This is Carathéodory's
    reduction: move along a direction that the rows do not see until one more weight is 0.
    """
    weights = weights.clip(0)
    while len(used := np.flatnonzero(weights)[: len(rows) + 1]) > len(rows):
        unseen = np.linalg.svd(rows[:, used])[2][-1]
        rates = unseen / weights[used]
        weights[used] = (weights[used] - unseen / rates.max()).clip(0)
        weights[used[rates.argmax()]] = 0
    return weights


def _drawing(
    state: State, decide: Callable[[Floats], Floats], margin: float | None
) -> dict[str, Any]:
    """Each contour is closed around the places where f is above its level, so it can be filled."""
    points, labels = state.table[:, :2], state.table[:, 2]
    task: Any = "two classes" if state.is_labelled else "novelty"
    scene = Scene(task, points, (labels > 0).astype(np.float64), ("", ""), decide=decide)
    window = np.array(state.window)
    field = scene.sample(RESOLUTION, window + np.diff(window) * [-OVERHANG, OVERHANG])
    level = margin or 1.0
    values = np.nan_to_num(field.values)
    values[[0, -1]] = values[:, [0, -1]] = min(values.min(), -2 * level)
    closed = Field(field.ticks, values)
    digits = 4 - int(np.log10(np.diff(window).min()))
    levels = {"boundary": 0.0} | ({"lower": -level, "upper": level} if state.is_labelled else {})
    contours = {
        name: [line.round(digits).tolist() for line in closed.contours(height)]
        for name, height in levels.items()
    }
    return {"contours": contours, "level": levels.get("upper"), "accuracy": scene.score}


def step(state: State) -> dict[str, Any]:
    """The model after so many of SMO's steps, or after its last."""
    instance, kernel, run = _traced(msgspec.json.encode(msgspec.structs.replace(state, step=0)))
    number = min(state.step, len(run.steps))
    current = run.steps[number - 1] if number else run.start
    blocks: list[Block] = [paragraph("SMO starts from a feasible point near 0.")]
    if number:
        blocks = Narrator(run, 1).worked(current)
    if number == len(run.steps):
        blocks.append(paragraph(ENDINGS[run.ending]))
    owners = [index[:1] for _, index in run.problem.entries()]

    def points_of(places: Any) -> list[int]:
        return sorted({point for place in places for point in owners[place]})

    x = current.point.astype(np.float64)
    return {
        **_drawing(state, _model_at(state, instance, kernel, x), None),
        "step": number,
        "steps": len(run.steps),
        "support": points_of(np.flatnonzero(x)),
        "pair": points_of(current.details.get("moving", ())),
        "html": html_body(blocks),
    }


@lru_cache(maxsize=2)
def _traced(encoded: bytes) -> tuple[Instance, Kernel, Run]:
    state = msgspec.json.decode(encoded, type=State)
    instance, kernel = prepared(
        state.derivation.functions, state.data, DataOptions.of(state.options)
    )
    return (
        instance,
        kernel,
        run_method(state.derivation, instance, kernel, "smo", STEP_TOLERANCE, MOST_STEPS),
    )


def _model_at(
    state: State, instance: Instance, kernel: Kernel, x: Floats
) -> Callable[[Floats], Floats]:
    """Before the optimum, the equalities' multipliers, such as b, are fitted by least squares."""
    functions, values = state.derivation.functions, bind_values(instance, kernel)
    problem = functions.dense.bind(values)
    qp = problem.quadratic()
    rows, slopes = qp.region.rows, qp.Q @ x + qp.c
    choices = ((x > qp.region.lower) & (x < qp.region.upper), x != 0)
    fitted = next(filter(np.any, choices), np.ones(len(x), dtype=bool))
    multipliers = np.linalg.lstsq(rows[:, fitted].T, -slopes[fitted])[0]
    found = DenseSolution("unconverged", x, multipliers, -slopes - multipliers @ rows, 0, "SMO")
    result = Result("optimal", instance, kernel, found.method, found.steps)
    known = functions.recover(values | problem.answer(found))
    return predictor_of(functions, replace(result, values=known))
