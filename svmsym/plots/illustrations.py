"""A solution's picture as a block of a document. Text formats never load matplotlib."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from numeric.arrays import Floats
from svmsym.api.plain import NonconvexDerivation
from svmsym.api.solution import Solution
from svmsym.errors import InputError
from svmsym.plots.fitting import scene_of
from svmsym.plots.plain import number_names
from svmsym.plots.scene import Scene
from svmsym.render.document import Drawing, Illustration

COLUMNS, ROWS = 57, 19
"""Of the picture in characters."""
MOST_POINTS = 40
"""More than these cannot be told apart in characters."""


def illustrations(solution: Solution, caption: str) -> list[Illustration]:
    """The model over its data, or a plain problem's pictures; nothing if they cannot be drawn."""
    if not solution.instance.problem.indices:
        return list(_of_plain_problem(solution, caption))
    try:
        scene = scene_of(solution)
    except InputError:
        return []

    def draw() -> Drawing:
        from svmsym.plots.models import model_picture

        return model_picture(scene)

    return [Illustration(caption, draw, cache(partial(in_characters, scene)))]


def drawn(result: object, caption: str, kind: str | None = None) -> Illustration:
    """What `plot` draws of a result."""

    def draw() -> Drawing:
        from svmsym.plots.plotting import plot

        return plot(result, kind)

    return Illustration(caption, draw)


def _of_plain_problem(solution: Solution, caption: str) -> Iterator[Illustration]:
    problem = solution.instance.problem
    try:
        number_names(problem, "contours", 2)
    except InputError:
        return
    yield drawn(solution, caption, "contours")
    is_convex = not isinstance(solution.derivation, NonconvexDerivation)
    if solution.status == "optimal" and is_convex and len(problem.constraints) == 1:
        dual = solution.derivation.dual_problem
        if len(dual.unknowns) == 1 and not dual.indices:
            yield drawn(solution, "The dual function bounds the optimum.", "dual")


def in_characters(scene: Scene) -> list[str]:
    """Each point as its number, after the sign of its class, among the lines of the model."""
    is_fit = scene.task == "regression"
    if len(scene.points) > MOST_POINTS or scene.task == "classes" or scene.dimension + is_fit > 2:
        return []
    points, window = scene.points, scene.window
    if is_fit:
        points = np.column_stack([points, scene.targets])
        reach = (scene.margin or 0) + 0.15 * (np.ptp(scene.targets) or 1)
        window = np.vstack([window, [scene.targets.min() - reach, scene.targets.max() + reach]])
    shape = np.array([COLUMNS, ROWS][: len(window)])
    # On a line, the rows above and below take the points that have no room on it.
    cells = np.full((ROWS if len(window) == 2 else 3, COLUMNS + 3), " ")

    def places(where: Floats) -> list[tuple[int, int]]:
        steps = np.rint((where - window[:, 0]) / np.ptp(window, axis=1) * (shape - 1)).astype(int)
        inside = steps[((steps >= 0) & (steps < shape)).all(axis=1)]
        return [(ROWS - 1 - at[1] if len(at) == 2 else 1, at[0]) for at in inside]

    has_lines = scene.decide is not None and (is_fit or scene.constant is None)
    levels = [(-scene.margin, "."), (scene.margin, ".")] if scene.margin else []
    if has_lines:
        field = scene.sample(2 * COLUMNS)
        for level, mark in (*levels, (0, "*")):
            if is_fit:
                lines = [np.column_stack([field.ticks[0], field.values + level])]
            else:
                lines = (
                    field.contours(level) if len(window) == 2 else [field.crossings(level)[:, None]]
                )
            for row, column in (place for line in lines for place in places(line)):
                cells[row if len(window) == 2 else slice(None), column] = mark
    is_taken = np.zeros(cells.shape, dtype=bool)
    for number, (row, column) in enumerate(places(points)):
        name = f"{'-+'[int(scene.targets[number])] if scene.classes else '#'}{number + 1}"
        own = slice(column, column + len(name))
        rows = (r for r in (row, row - 1, row + 1) if 0 <= r < len(cells))
        if (free := next((r for r in rows if not is_taken[r, own].any()), None)) is None:
            return []
        cells[free, own], is_taken[free, own] = list(name), True
    rule = f"+{'-' * cells.shape[1]}+"
    first = int(scene.targets[0]) if scene.classes else None
    key = ["#1 is point 1"]
    if first is not None:
        key = [f"{'-+'[first]}1 is point 1, of class {scene.classes[first]}"]
    if has_lines:
        key += ["* is f" if is_fit else "* is f = 0"]
        key += [". is the tube" if is_fit else ". is a margin"] * bool(levels)
    return [rule, *(f"|{''.join(row)}|" for row in cells), rule, "; ".join(key)]
