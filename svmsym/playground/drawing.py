"""A model as lines on the board, with the figures that stand under it."""

from dataclasses import replace
from typing import Any

import numpy as np

from svmsym.api.solution import Solution
from svmsym.playground.state import Axis
from svmsym.plots.fitting import scene_of
from svmsym.plots.scene import Field, Scene, spread

RESOLUTION = 90
CURVE_RESOLUTION = 300
"""A regression's f is a function of one coordinate, so more of its values cost little."""
OVERHANG = 0.03
"""The grid reaches this share of the window past each edge, which hides where contours close."""


def drawing(solution: Solution, window: tuple[Axis, Axis], error: float = 0) -> dict[str, Any]:
    """`level` is the value of f on the dashed lines, or their height above a regression's curve.

    `error` is that of f, if the solver stopped early.
    """
    scene = replace(scene_of(solution), error=error)
    if scene.is_undecided:
        return {}
    return {
        "contours": _contours(scene, window),
        "level": scene.margin,
        "score": scene.score,
        "support": None if scene.support is None else np.flatnonzero(scene.support).tolist(),
        "width": solution.geometry and solution.geometry.width,
    }


def _contours(scene: Scene, window: tuple[Axis, Axis]) -> dict[str, list[Any]]:
    """Each is closed around the places that are above its level, so that it can be filled."""
    ends = np.array(window) + np.diff(window) * [-OVERHANG, OVERHANG]
    if scene.task == "regression":
        curve, heights = scene.sample(CURVE_RESOLUTION, ends[:1]), spread(ends[1], RESOLUTION)
        field = Field([*curve.ticks, heights], heights[:, None] - curve.values)
    else:
        field = scene.sample(RESOLUTION, ends)
    levels = {"boundary": 0.0}
    if scene.margin:
        levels |= {"lower": -scene.margin, "upper": scene.margin}
    values = np.nan_to_num(field.values)
    values[[0, -1]] = values[:, [0, -1]] = (
        min(values.min(), *levels.values()) - np.abs(values).max()
    )
    closed, digits = Field(field.ticks, values), 4 - int(np.log10(np.diff(window).min()))
    return {
        name: [line.round(digits).tolist() for line in closed.contours(level)]
        for name, level in levels.items()
    }
