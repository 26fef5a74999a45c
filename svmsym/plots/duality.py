"""The (g, f) picture: all pairs of constraint and objective, and the line that supports them.

The line f + α·g = d has the whole set on one side exactly when d bounds the Lagrangian, so the
dual looks for the supporting line that meets the axis g = 0 highest.
"""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from numeric.arrays import Floats
from svmsym.api.solution import Solution
from svmsym.duality.constraint import Constraint
from svmsym.duality.program import standard_form
from svmsym.errors import UnsupportedError
from svmsym.language.syntax import Name
from svmsym.plots.canvas import (
    DASHED,
    GREY,
    INK,
    RED,
    Picture,
    caption,
    look,
    panel,
    picture,
    short,
    write,
)
from svmsym.plots.plain import PlainProblem, grid_around, number_names, require_constraint

SAMPLES = {1: 8001, 2: 1201, 3: 91}
"""Along each unknown, by their number."""
SLICES = 90


@dataclass(frozen=True, eq=False)
class Image:
    """The pairs (g(x), f(x)) for x on a grid, as rows. For one unknown they trace a curve.

    The best line is f = bound + slope·g, and `bound` is infinite if no line supports the set.
    """

    pairs: Floats
    is_curve: bool
    optimum: Floats
    bound: float
    slope: float
    multiplier: float
    constraint: Constraint
    window: Floats

    @property
    def is_cut(self) -> bool:
        """Whether pairs lie on both sides of the line, as when x³ is taken for x ≥ 0 alone."""
        g, f = self.pairs.T
        above, noise = f - self.bound - self.slope * g, 1e-4 * np.ptp(self.window[1])
        return bool((above > noise).any() and (above < -noise).any())


def image_of(solution: Solution, constraint: int = 1) -> Image:
    """Of one constraint, counted from 1. The others are kept, as limits on x."""
    problem = solution.instance.problem
    names = number_names(problem, "duality", max(SAMPLES))
    require_constraint(problem, constraint)
    links = list(standard_form(problem).constraints)
    chosen = links.pop(constraint - 1)
    if not solution.succeeded:
        raise UnsupportedError(f"there is no optimum to draw: the status is {solution.status}")
    if links and (solution.status == "gap" or any(link.is_equality for link in links)):
        cause = "a duality gap" if solution.status == "gap" else "a further equality"
        remedy = " The picture `contours` shows them all: `svmsym plot contours`."
        raise UnsupportedError(
            f"with {cause}, the picture of duality is for a problem with one constraint, and this "
            f"has {len(links) + 1}." + remedy * (len(names) <= 2)
        )

    def evaluated(rows: Floats) -> Floats:
        found = PlainProblem(problem, names, solution.instance.floats).at(rows)
        return np.column_stack([found[:, constraint], np.delete(found, constraint, axis=1)])

    best = np.array([float(solution.primal[name]) for name in names])
    rows, distances = grid_around(best, SAMPLES[len(names)])
    found = evaluated(rows)
    is_kept = np.isfinite(found).all(axis=1) & (found[:, 2:] <= 1e-12).all(axis=1)
    pairs = np.where(is_kept, found[:, :2].T, np.nan).T

    name = chosen.multiplier.name
    multiplier = {**solution.multipliers, **solution.dual}.get(name)
    if solution.dual_objective is None:
        raise UnsupportedError("no dual is known for this problem, so duality cannot be drawn")
    bound = -problem.sign * np.inf if multiplier is None else solution.dual_objective
    size = float(0 if multiplier is None else multiplier)
    slope = -problem.sign * size
    optimum = evaluated(best[None])[0, :2]
    window = _window(pairs, distances, optimum, bound, slope, problem.sign)
    return Image(pairs, len(names) == 1, optimum, bound, slope, size, chosen, window)


def _window(
    pairs: Floats, remoteness: Floats, optimum: Floats, bound: float, slope: float, sign: int
) -> Floats:
    """Around the optimum, the bound, the free optimum, and wherever the line touches the set."""
    g, f = pairs.T
    notable = [optimum, np.array([0, bound if np.isfinite(bound) else optimum[1]])]
    sides = (np.where(side * g > 0, f - slope * g, np.nan) for side in (1, -1))
    for values in (f, *sides):
        if not np.isnan(values).all() and remoteness[place := np.nanargmin(sign * values)] < 15:
            notable.append(pairs[place])
    near = np.vstack([optimum, pairs[(remoteness < 0.6) & np.isfinite(f)]])
    low, high = np.min(notable, axis=0), np.max(notable, axis=0)
    usual = np.ptp(near, axis=0)
    extent = np.where(high - low > 0.02 * usual, high - low, np.where(usual > 0, usual, 1))
    below, above = np.array([[1, 0.6], [1, 1.6]])[::sign]
    return np.column_stack([low - below * extent, high + above * extent])


def outline(image: Image) -> Floats:
    """A polygon through the lowest and the highest pair of each thin slice of the window."""
    g, f = image.pairs[np.isfinite(image.pairs[:, 0])].T
    low, high = image.window[0]
    slices = np.floor((g - low) / (high - low) * SLICES)
    rows = []
    for number in range(-1, SLICES + 1):
        if len(own := np.flatnonzero(slices == number)):
            rows.append([[g[k], f[k]] for k in (own[f[own].argmin()], own[f[own].argmax()])])
    ends = np.array(rows).reshape(-1, 2, 2)
    return np.concatenate([ends[:, 0], ends[::-1, 1]])


def duality_picture(solution: Solution, constraint: int = 1) -> Picture:
    image = image_of(solution, constraint)
    problem = solution.instance.problem
    figure = picture(6.8, 5.4)
    figure.headed(problem.title or "Duality in the (g, f) plane")
    axes = panel(
        figure,
        x=f"g = {write(image.constraint.written.residual)}",
        y=f"f = {write(problem.objective)}",
    )
    axes.set(xlim=image.window[0], ylim=image.window[1])
    if image.constraint.is_equality:
        axes.axvline(0, color=GREY, linewidth=2.5, label="feasible: g = 0")
    else:
        axes.axvline(0, color=GREY, linewidth=0.9)
        axes.axvspan(
            image.window[0, 0], 0, color="black", alpha=0.06, lw=0, label="feasible: g ≤ 0"
        )
    colour, name = look(0).colour, "all pairs (g, f)"
    if image.is_curve:
        axes.plot(*image.pairs.T, color=colour, linewidth=2, label=name)
    else:
        axes.fill(*outline(image).T, facecolor=(colour, 0.25), edgecolor=colour, lw=2, label=name)
    value = short(image.optimum[1])
    axes.plot(
        *image.optimum, "o", color=INK, markersize=8, zorder=5, label=f"primal optimum, {value}"
    )
    if np.isfinite(image.bound):
        _bound(axes, image, solution.status == "gap")
    elif not solution.has_multipliers:
        caption(axes, "Slater's condition fails, and the dual optimum is not attained")
    else:
        caption(axes, "no line supports the set, so the dual gives no bound")
    figure.explained(axes)
    return figure


def _bound(axes: Axes, image: Image, has_gap: bool) -> None:
    slope, bound, multiplier = map(short, (image.slope, image.bound, image.multiplier))
    gap = short(abs(image.optimum[1] - image.bound))
    g = image.window[0]
    name = f"best supporting line, slope {slope}"
    axes.plot(g, image.bound + image.slope * g, color=INK, linestyle=DASHED, lw=1.3, label=name)
    axes.plot(
        0, image.bound, "s", color=INK, markerfacecolor="white", markersize=12, zorder=4,
        label=f"dual optimum, {bound}",
    )  # fmt: skip
    if has_gap:
        top = image.optimum[1]
        axes.plot([image.optimum[0], 0], [top, top], color=GREY, linestyle=":")
        axes.plot([0, 0], [image.bound, top], color=RED, linewidth=4, zorder=3, label="gap")
    verdict = f"a duality gap of {gap}" if has_gap else "no duality gap"
    verdict += "\n(the line supports only the part where the problem is convex)" * image.is_cut
    caption(axes, f"{write(Name(image.constraint.multiplier.name))} = {multiplier}: {verdict}")
