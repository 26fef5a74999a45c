"""A problem in one or two numbers: objective, feasible set, and gradients at the optimum."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from numeric.arrays import Floats
from svmsym.api.solution import Solution
from svmsym.duality.program import standard_form
from svmsym.language.syntax import Name, subtract
from svmsym.plots.canvas import (
    GREY,
    INK,
    RED,
    Picture,
    caption,
    literal,
    look,
    panel,
    picture,
    short,
    write,
)
from svmsym.plots.plain import SLIGHT, PlainProblem, number_names
from svmsym.plots.scene import Field, spread

STEP = 1e-6
"""Of a difference quotient, as a share of the picture's width."""
BALANCE = 1e-3
"""Gradients whose sum is within this share of the longest are drawn as adding up to 0."""
MOST_LISTED = 8
"""Constraints that the legend lists."""
FEASIBLE: dict[str, Any] = {"color": look(0).colour, "alpha": 0.16, "label": "feasible set"}


def contour_picture(solution: Solution) -> Picture:
    problem = solution.instance.problem
    plain = PlainProblem(problem, number_names(problem, "contours", 2), solution.instance.floats)
    has_optimum = solution.succeeded and solution.primal
    best = np.array([float(solution.primal[name]) for name in plain.names]) if has_optimum else None
    figure = picture(6.8, 5.8 if plain.names[1:] else 4.6)
    figure.headed(problem.title or f"{problem.sense.capitalize()} f = {write(problem.objective)}")
    axes = panel(figure)
    draw_problem(axes, plain, best, "f")
    if best is None:
        caption(axes, f"no optimum: {solution.status}")
    else:
        caption(axes, _gradients(axes, plain, solution, best) if plain.names[1:] else "")
    figure.explained(axes)
    return figure


def draw_problem(
    axes: Axes, plain: PlainProblem, best: Floats | None, function: str, is_confined: bool = False
) -> None:
    """`best` is the optimum, if any. A function that `is_confined` is only valid where feasible."""
    window = plain.window(np.full(len(plain.names), 2.0 * is_confined) if best is None else best)
    labels = [literal(write(Name(name))) for name in plain.names]
    axes.set(xlim=window[0], xlabel=labels[0], ylabel=[*labels, function][1])
    fields = plain.on_grid([spread(ends, 301 if plain.names[1:] else 2001) for ends in window])
    value = None if best is None else plain.at(best[None])[0, 0]
    if is_confined:
        fields[0].values[plain.excess(fields) > SLIGHT] = np.nan
    if plain.names[1:]:
        axes.set(ylim=window[1], aspect="equal")
        axes.spines[:].set_visible(True)
        _on_plane(axes, plain, fields, value, function)
    else:
        _on_line(axes, plain, fields, function)
    if best is not None and value is not None:
        at = ", ".join(f"{label} = {short(x)}" for label, x in zip(labels, best, strict=True))
        name = f"optimum: {at}, {function} = {short(value)}"
        axes.plot(*np.append(best, value)[:2], "o", color=INK, markersize=8, zorder=6, label=name)


def _on_plane(
    axes: Axes, plain: PlainProblem, fields: list[Field], value: float | None, function: str
) -> None:
    objective, excess = fields[0], plain.excess(fields)
    x, y = objective.ticks
    if not plain.equalities.any() and np.any(excess < 0):
        axes.contourf(x, y, excess, [-np.inf, 0], colors=FEASIBLE["color"], alpha=FEASIBLE["alpha"])
        axes.fill([], [], linewidth=0, **FEASIBLE)
    known = objective.values[np.isfinite(objective.values)]
    if known.size and np.ptp(known):
        shares = np.quantile(known, np.linspace(0.02, 0.9, 8))
        levels = np.unique([float(f"{level:.2g}") for level in shares])
        lines = axes.contour(x, y, objective.values, levels, colors=GREY, linewidths=0.6)
        lines.set_linestyle("solid")
        axes.clabel(lines, fontsize=7, fmt=short)
        axes.plot([], [], color=GREY, linewidth=0.6, label=f"contours of {function}")
    for line in objective.contours(value) if value is not None else ():
        axes.plot(*line.T, color=INK, linewidth=1.2, label="the optimum's contour")
    for place, (link, field) in enumerate(zip(plain.problem.constraints, fields[1:], strict=True)):
        style, name = look(place), literal(write(link.node), 45) if place < MOST_LISTED else None
        for line in field.contours(0):
            width = 2.6 if link.is_equality else 1.6
            axes.plot(*line.T, color=style.colour, linestyle=style.dashes, lw=width, label=name)


def _on_line(axes: Axes, plain: PlainProblem, fields: list[Field], function: str) -> None:
    (x,), f = fields[0].ticks, fields[0].values
    is_inside = plain.excess(fields) <= SLIGHT
    axes.plot(x, f, color=GREY, linewidth=1, label=function)
    if plain.equalities.any():
        equation = fields[1 + int(plain.equalities.argmax())]
        places = equation.crossings(0)
        found = plain.at(places[:, None]) if len(places) else np.empty((0, len(fields)))
        kept = plain.is_met(found, BALANCE * np.ptp(x))
        axes.plot(places[kept], found[kept, 0], "s", color=look(0).colour, label="feasible set")
    elif is_inside.any():
        axes.fill_between(
            x, 0, 1, is_inside, transform=axes.get_xaxis_transform(), lw=0, **FEASIBLE
        )
        axes.plot(x, np.where(is_inside, f, np.nan), color=INK, linewidth=2)


def _gradients(axes: Axes, plain: PlainProblem, solution: Solution, best: Floats) -> str:
    """∇f, and each active constraint's gradient times its multiplier. Returns what they show."""
    width, links = float(np.ptp(axes.get_xlim())), plain.problem.constraints
    step, here = STEP * width, plain.at(best[None])
    ahead, behind = ((plain.at(best + h * np.eye(2)) - here).T / h for h in (step, -step))
    slopes, bends = (ahead + behind) / 2, np.abs(ahead - behind).max(axis=1)
    lengths = np.linalg.norm(slopes, axis=1)
    # Beside how much a function changes across the picture, a slope or a bend may be negligible.
    changes = np.abs(plain.at(best + 0.1 * width * np.vstack([np.eye(2), -np.eye(2)])) - here)
    small = BALANCE * np.nan_to_num(changes).max(axis=0) / (0.1 * width)
    active = [k for k in range(len(links)) if abs(here[0, k + 1]) <= step * lengths[k + 1]]
    if not all(bends[k] <= small[k] for k in (0, *(k + 1 for k in active))):
        return "a function has no gradient at the optimum"
    if lengths[0] <= small[0]:
        return "∇f = 0: no constraint holds the optimum back"
    names = [c.multiplier.name for c in standard_form(plain.problem).constraints]
    known = {**solution.dual, **solution.multipliers}
    sizes = np.array([float(known.get(names[k], np.nan)) for k in active])
    normals, sign = slopes[1:][active], plain.problem.sign
    is_balanced = bool(np.linalg.norm(sign * slopes[0] + sizes @ normals) <= BALANCE * lengths[0])
    if not is_balanced:
        sizes = lengths[0] / np.maximum(lengths[1:][active], SLIGHT)
    scale = 0.2 * width / max([lengths[0], *np.abs(sizes) * lengths[1:][active]])
    _arrow(axes, best, scale * slopes[0], RED, 3.2, "∇f")
    sides: tuple[list[str], list[str]] = (["∇f"], [])
    for k, size, normal in zip(active, sizes, normals, strict=True):
        if size and normal.any():
            # Each g is the left side less the right, which is the residual only of a ≤.
            way, g = 1 if links[k].relation == "<=" else -1, subtract(links[k].left, links[k].right)
            name = write(Name("g", (str(k + 1),) * (len(links) > 1)))
            multiplier = write(Name(names[k])) * is_balanced
            sides[way != sign].append(f"{multiplier}∇{name}")
            value = f" and {multiplier} = {short(size)}" * is_balanced
            text = f"{multiplier}∇{name}, with {name} = {write(g)}{value}"
            _arrow(axes, best, scale * way * size * normal, look(k).colour, 1.6, text)
    if not is_balanced:
        return "no multipliers balance the gradients; these are their directions"
    return " = ".join(" + ".join(side) or "0" for side in sides)


def _arrow(axes: Axes, start: Floats, step: Floats, colour: str, width: float, name: str) -> None:
    shape = {"arrowstyle": "-|>", "shrinkA": 0, "shrinkB": 0, "color": colour, "lw": width}
    axes.annotate(
        "", tuple(start + step), tuple(start), arrowprops=shape, zorder=5, annotation_clip=False
    )
    axes.plot([], [], color=colour, lw=width, marker=">", label=literal(name, 60))
