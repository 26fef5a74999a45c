"""The data beside their images in feature space, where the boundary is flat."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy
from mpl_toolkits.mplot3d.art3d import Poly3DCollection  # type: ignore[import-untyped]

from numeric.arrays import Floats
from svmsym.algebra.sympy_trees import from_sympy
from svmsym.api.solution import Solution
from svmsym.errors import InputError, UnsupportedError
from svmsym.kernels.features import features_of
from svmsym.kernels.profile import coordinate, in_coordinates
from svmsym.plots.canvas import GREY, INK, Picture, caption, literal, panel, picture
from svmsym.plots.models import draw_points, draw_scene
from svmsym.plots.scene import Scene, spread
from svmsym.render.dialects import Unicode
from svmsym.wording import option

MOST_PROJECTED = 2000


@dataclass(frozen=True, eq=False)
class Lift:
    """In the coordinates `images`, the model is ⟨weights, ·⟩ + offset.

    `track` is the image of the whole line, for data on a line.
    """

    images: Floats
    axes: tuple[str, ...]
    weights: Floats
    offset: float
    remark: str = "feature space"
    track: Floats | None = None


def lift_of(solution: Solution, scene: Scene) -> Lift:
    """The feature map itself if two or three of its coordinates vary, and else a projection."""
    if scene.task != "two classes" or solution.kernel.is_linear:
        example = f"{option('kernel', 'poly')} with {option('degree', 2)}"
        raise InputError(f"a lift needs two classes and a kernel, such as {example}")
    if solution.status != "optimal":
        raise UnsupportedError(f"a lift needs an optimum, and the status is {solution.status}")
    features = features_of(in_coordinates(solution.kernel.profile, scene.dimension)) or ()
    varying = [feature for feature in reversed(features) if feature.free_symbols]
    if len(varying) in (2, 3):
        return _mapped(scene, varying)
    return _projected(solution, scene)


def _mapped(scene: Scene, features: list[Any]) -> Lift:
    symbols = [coordinate("x", k + 1) for k in range(scene.dimension)]
    function = sympy.lambdify(symbols, features)

    def images(rows: Floats) -> Floats:
        return np.column_stack(function(*rows.T))

    # The model is affine in the features, so a fit through enough points recovers it exactly.
    low, high = scene.points.min(axis=0), scene.points.max(axis=0)
    rows = np.random.default_rng(0).uniform(low, high, (50, scene.dimension))
    design = np.column_stack([images(rows), np.ones(len(rows))])
    sizes = np.where(design.any(axis=0), np.abs(design).max(axis=0), 1)
    *weights, offset = np.linalg.lstsq(design / sizes, scene.values(rows))[0] / sizes
    short = {symbols[0]: sympy.Symbol("x")} if scene.dimension == 1 else {}
    tidy = (f.evalf(3) if len(str(f)) > 24 else f for f in features)
    names = tuple(Unicode().write(from_sympy(f.xreplace(short))) for f in tidy)
    names = tuple(re.sub(r"√\((\d+)\)", r"√\1 ", name).strip() for name in names)
    with np.errstate(all="ignore"):
        track = images(spread(scene.window[0])[:, None]) if short else None
    return Lift(images(scene.points), names, np.array(weights), float(offset), track=track)


def _projected(solution: Solution, scene: Scene) -> Lift:
    """Onto w and the direction across w in which the images spread most, so the margin is true."""
    width = solution.geometry and solution.geometry.width
    if not width or scene.margin is None:
        raise UnsupportedError("this kernel's lift is projected along a margin, and there is none")
    if len(scene.points) > MOST_PROJECTED:
        raise UnsupportedError(f"a lift is projected for up to {MOST_PROJECTED:,} points")
    steepness = 2 * scene.margin / width
    heights = scene.values(scene.points) / steepness
    gram = solution.kernel.evaluate(scene.points[:, None], scene.points[None])
    across = gram - np.outer(heights, heights)
    across = across - across.mean(axis=0) - across.mean(axis=1)[:, None] + across.mean()
    spreads, directions = np.linalg.eigh(across)
    images = np.column_stack([directions[:, -1] * max(spreads[-1], 0) ** 0.5, heights])
    names = ("the widest direction across w", "distance from the boundary, along w")
    return Lift(images, names, np.array([0, steepness]), 0.0, "feature space, projected on a plane")


def lift_picture(solution: Solution, scene: Scene) -> Picture:
    lift = lift_of(solution, scene)
    figure = picture(10.4, 5.2)
    figure.headed(scene.title)
    left = panel(figure, 1, 2, 1)
    draw_scene(left, scene)
    caption(left, "input space")
    if len(lift.axes) == 3:
        right = figure.add_subplot(1, 2, 2, projection="3d", computed_zorder=False)
        _in_space(right, scene, lift)
    else:
        right = panel(figure, 1, 2, 2)
        flat = replace(scene, points=lift.images, axes=lift.axes, to_scale=lift.track is None)
        draw_scene(right, replace(flat, decide=lambda rows: rows @ lift.weights + lift.offset))
    if lift.track is not None:
        right.plot(*lift.track.T, color=GREY, linewidth=0.9, label="image of the line")
    caption(right, lift.remark)
    figure.explained(left, right)
    return figure


def _in_space(axes: Any, scene: Scene, lift: Lift) -> None:
    low, high = lift.images.min(axis=0), lift.images.max(axis=0)
    extent = np.where(high > low, high - low, 1.0)
    low, extent = low - 0.05 * extent, 1.1 * extent
    normal = lift.weights * extent
    corners = low + extent * _cut_of_cube(normal, lift.weights @ low + lift.offset)
    if len(corners):
        axes.add_collection3d(Poly3DCollection([corners], facecolor="#00000022", edgecolor=INK))
    draw_points(axes, scene, lift.images, 30, depthshade=False)
    for name, start, length, text in zip("xyz", low, extent, lift.axes, strict=True):
        axes.set(**{f"{name}lim": (start, start + length), f"{name}label": literal(text)})
    axes.locator_params(nbins=4)
    axes.tick_params(labelsize=8)
    axes.set_proj_type("ortho")
    axes.set_box_aspect((1, 1, 1), zoom=1.05)
    # Nearly along the plane, so that one sees the classes on its two sides.
    elevation = np.radians(16)
    azimuths = np.radians(np.arange(-180, 180, 2))
    views = np.cos(elevation) * (normal[0] * np.cos(azimuths) + normal[1] * np.sin(azimuths))
    tilts = np.abs(views + normal[2] * np.sin(elevation)) / np.linalg.norm(normal)
    best = np.argmin(np.abs(tilts - 0.1) + 0.03 * np.abs(np.cos(2 * azimuths)))
    axes.view_init(np.degrees(elevation), np.degrees(azimuths[best]))


def _cut_of_cube(normal: Floats, offset: float) -> Floats:
    """The corners, in order, of the polygon in which ⟨normal, p⟩ + offset = 0 cuts [0, 1]³."""
    vertices = np.array(list(np.ndindex(2, 2, 2)), dtype=np.float64)
    values = vertices @ normal + offset
    corners = np.array([
        p + (q - p) * at_p / (at_p - at_q)
        for p, at_p in zip(vertices, values, strict=True)
        for q, at_q in zip(vertices, values, strict=True)
        if np.abs(p - q).sum() == 1 and at_p <= 0 < at_q
    ])  # fmt: skip
    if not len(corners):
        return np.empty((0, 3))
    spokes = corners - corners.mean(axis=0)
    u, v = np.linalg.svd(normal[None])[2][1:]
    return np.asarray(corners[np.argsort(np.arctan2(spokes @ u, spokes @ v))])
