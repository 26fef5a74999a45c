"""A model over its data: boundary and margins, regions, or the curve in its tube."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from numeric.arrays import Floats
from svmsym.plots.annotations import annotate
from svmsym.plots.canvas import (
    DASHED,
    GREY,
    INK,
    RED,
    Picture,
    caption,
    literal,
    look,
    panel,
    picture,
)
from svmsym.plots.scene import Field, Scene
from svmsym.render.numbers import number_text

TINT = 0.11
MOST_SLACKS = 60
"""More slack lines than this would hide the points."""
CROWD = 300
"""From this many points on, the lines are drawn over them."""
MOST_NAMED = 12
"""Classes that the legend lists."""
BOUNDARY: dict[str, Any] = {"color": INK, "linewidth": 1.8}
MARGIN: dict[str, Any] = {"color": INK, "linewidth": 1, "linestyle": DASHED}


def model_picture(scene: Scene, bare: bool = False) -> Picture:
    figure = picture(6.8, 5.5 if scene.dimension == 2 else 4.6)
    figure.headed(scene.title)
    axes = panel(figure)
    draw_scene(axes, scene)
    facts = [", ".join(scene.facts)] * bool(scene.facts and not bare)
    caption(axes, "\n".join([summary(scene), *facts]))
    figure.explained(axes)
    if not bare:
        annotate(axes, scene)
    return figure


def summary(scene: Scene) -> str:
    if scene.decide is None:
        return f"no model: {scene.status}"
    if scene.constant is not None and scene.task != "regression":
        return f"no boundary: the best f is constant, f = {number_text(scene.constant, 3)}"
    forms = {"regression": "RMSE {:.3g}", "novelty": "{:.1%} inside"}
    text = forms.get(scene.task, "{:.1%} right").format(scene.score)
    if scene.support is not None:
        text += f", {scene.support.sum():,} support vector{'s' * int(scene.support.sum() != 1)}"
    return text if scene.status == "optimal" else f"{text} ({scene.status})"


def draw_scene(axes: Axes, scene: Scene, size: float = 1, resolution: int = 300) -> None:
    """`size` scales the markers."""
    size *= 42 * float(np.clip((60 / len(scene.points)) ** 0.6, 0.17, 1))
    axes.set(xlim=scene.window[0], xlabel=literal(scene.axes[0]))
    field = None if scene.decide is None or scene.is_undecided else scene.sample(resolution)
    (_on_plane if scene.dimension == 2 else _on_line)(axes, scene, field, size)
    if scene.overlap is not None:
        at = np.append(scene.overlap, 0)[:2]
        axes.plot(*at, "*", color=RED, markersize=15, zorder=6, label="in both classes' hulls")


def draw_points(axes: Any, scene: Scene, places: Floats, size: float, **more: Any) -> None:
    """`places` has a column for each of the two or three axes."""
    layer = 4 if len(places) < CROWD else 2
    for place, name in enumerate(scene.classes or ("data",)):
        own = places[scene.targets == place] if scene.classes else places
        style = look(place)
        axes.scatter(
            *own.T, s=size, marker=style.shape, facecolors=style.face, edgecolors=style.colour,
            linewidths=min(1.4, size / 16), zorder=layer,
            label=literal(name, 30) if place < MOST_NAMED else None, **more,
        )  # fmt: skip
    if scene.support is not None and scene.support.any():
        axes.scatter(
            *places[scene.support].T, s=size * 4.2, facecolors="none", edgecolors=INK,
            linewidths=min(0.9, size / 35), zorder=layer, label="support vector", **more,
        )  # fmt: skip


def _lines(axes: Axes, lines: Any, label: str, **style: Any) -> None:
    if len(lines):
        axes.add_collection(LineCollection(lines, label=label, zorder=3, **style), autolim=False)


def _slacks(axes: Axes, segments: Any) -> None:
    _lines(
        axes, segments if len(segments) <= MOST_SLACKS else [], "slack", color=RED, linewidth=1.2
    )


def _margins(scene: Scene) -> tuple[list[float], str]:
    if scene.margin is None:
        return [], ""
    name = "tube, " if scene.task == "regression" else "margins, f = "
    return [-scene.margin, scene.margin], f"{name}±{number_text(scene.margin, 3)}"


def _regions(scene: Scene, field: Field) -> list[Field]:
    """For each class, something that is positive where it wins."""
    if scene.task == "classes":
        return [field.lead(place) for place in range(len(scene.classes))]
    return [Field(field.ticks, -field.values), field] if scene.classes else [field]


def _on_plane(axes: Axes, scene: Scene, field: Field | None, size: float) -> None:
    axes.set(ylim=scene.window[1], ylabel=literal(scene.axes[1], 45))
    axes.spines[:].set_visible(True)
    if scene.has_equal_units:
        axes.set_aspect("equal")
    if scene.task == "regression":
        _as_heights(axes, scene, field, size)
        return
    draw_points(axes, scene, scene.points, size)
    if field is None:
        _hulls(axes, scene)
        return
    regions = _regions(scene, field)
    for place, region in enumerate(regions):
        axes.contourf(
            *field.ticks, region.values, [0, np.inf], colors=look(place).colour, alpha=TINT
        )
    if scene.task == "classes":
        borders = [line for region in regions for line in region.contours(0)]
        _lines(axes, borders, "boundary", **BOUNDARY)
        return
    _lines(axes, field.contours(0), "boundary, f = 0", **BOUNDARY)
    levels, name = _margins(scene)
    _lines(axes, [line for level in levels for line in field.contours(level)], name, **MARGIN)
    if scene.slacks is not None and np.count_nonzero(scene.slacks) <= MOST_SLACKS:
        _slacks(axes, scene.slack_segments(field))


def _hulls(axes: Axes, scene: Scene) -> None:
    """Two classes cannot be separated exactly when their convex hulls meet."""
    from scipy.spatial import ConvexHull

    for place in range(2 * (scene.overlap is not None)):
        own, style = scene.points[scene.targets == place], look(place)
        # Joggling lets points on one line have a hull too.
        corners = own[ConvexHull(own, qhull_options="QJ").vertices] if len(own) > 2 else own
        axes.fill(*corners.T, fc=(style.colour, TINT), ec=style.colour, linestyle=style.dashes)


def _as_heights(axes: Axes, scene: Scene, field: Field | None, size: float) -> None:
    """A regression on two features: a point's shade is its label, and the contours are f."""
    x, y = scene.points.T
    dots = axes.scatter(x, y, s=size, c=scene.targets, edgecolors=INK, lw=0.5, zorder=4)
    axes.figure.colorbar(dots, ax=axes, label=literal(scene.target), shrink=0.8)
    if field is not None and np.ptp(field.values):
        axes.clabel(
            axes.contour(*field.ticks, field.values, colors=GREY, linewidths=0.9), fontsize=8
        )


def _on_line(axes: Axes, scene: Scene, field: Field | None, size: float) -> None:
    """The value f is drawn above the line. Points stand on the line, or at their labels."""
    (x, heights), is_fit = scene.drawn_points.T, scene.task == "regression"
    axes.set_ylabel(literal(scene.target, 45) if is_fit else "f")
    draw_points(axes, scene, scene.drawn_points, size)
    if not is_fit:
        axes.axhline(0, color=GREY, linewidth=0.8)
    if field is None:
        if not is_fit:
            axes.set(ylim=(-1, 1), yticks=[], ylabel="")
        return
    (ticks,), values = field.ticks, scene.values(scene.points)
    levels, name = _margins(scene)
    if is_fit:
        axes.plot(ticks, field.values, **BOUNDARY, label="f")
        for level in levels:
            axes.plot(ticks, field.values + level, **MARGIN, label=name)
        if levels:
            low, high = (field.values + level for level in levels)
            axes.fill_between(ticks, low, high, color=look(0).colour, alpha=TINT, linewidth=0)
        starts, ends = heights, values + np.sign(heights - values) * (scene.margin or 0)
    else:
        _thresholds(axes, scene, field)
        for level in levels:
            axes.axhline(level, **MARGIN, label=name)
        starts, ends = values, scene.aims
    if scene.slacks is not None and (levels or scene.task == "novelty"):
        segments = np.stack([np.column_stack([x, starts]), np.column_stack([x, ends])], axis=1)
        _slacks(axes, segments[scene.slacks > 0])


def _thresholds(axes: Axes, scene: Scene, field: Field) -> None:
    (ticks,) = field.ticks
    if scene.task == "classes":
        axes.set(yticks=[], ylabel="")
    else:
        axes.plot(ticks, field.values, color=INK, linewidth=1.4, label="f")
        # Far from the boundary f can dwarf the margins, which are what the picture is about.
        if scene.margin and np.abs(field.values).max() > 5 * scene.margin:
            needed = 0 if scene.slacks is None else scene.slacks.max()
            reach = max(4 * scene.margin, 1.1 * needed)
            axes.set_ylim(-reach, reach)
    for place, region in enumerate(_regions(scene, field)):
        cuts = region.crossings(0)
        ends = np.concatenate([ticks[:1], cuts, ticks[-1:]])
        for start in range(int(region.values[0] <= 0), len(ends) - 1, 2):
            axes.axvspan(
                *ends[start : start + 2], color=look(place).colour, alpha=TINT, linewidth=0
            )
        for cut in cuts:
            axes.axvline(cut, color=INK, linewidth=1.2, linestyle=":", label="boundary")
