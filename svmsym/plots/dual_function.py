"""The dual function of a plain problem, beside the primal optimum that it bounds."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from numeric.arrays import Floats
from svmsym.api.plain import NonconvexDerivation
from svmsym.api.solution import Solution
from svmsym.duality.program import standard_form
from svmsym.errors import InputError, UnsupportedError
from svmsym.language.problem import Problem
from svmsym.language.syntax import Name
from svmsym.plots.canvas import (
    DASHED,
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
from svmsym.plots.contours import draw_problem
from svmsym.plots.plain import PlainProblem, grid_around, number_names, require_constraint
from svmsym.plots.scene import spread

FAR = 10.0
"""How far a multiplier is followed if the dual has no optimum to go by."""
SAMPLES = {1: 8001, 2: 201}
"""Along each unknown, by their number, where g is found by its definition."""


@dataclass(frozen=True)
class DualCurve:
    """g along the multiplier `name`, with NaN where it is infinite or the multiplier infeasible."""

    name: str
    at: Callable[[Floats], Floats]
    best: float | None
    text: str


def dual_function_picture(solution: Solution, constraint: int | None = None) -> Picture:
    """Over one or two multipliers. Of more, or with a `constraint`, the others stay optimal."""
    primal = solution.instance.problem
    if primal.indices:
        raise InputError("the picture of the dual function is for a problem in single numbers")
    if not solution.succeeded:
        raise UnsupportedError(f"there is no optimum to draw: the status is {solution.status}")
    own = [link.multiplier.name for link in standard_form(primal).constraints]
    if not own:
        raise InputError(
            "a problem without constraints has no multiplier to draw a dual function of"
        )
    if constraint is not None:
        require_constraint(primal, constraint)
    dual = _formula(solution, own)
    names = [unknown.symbol.name for unknown in dual.unknowns] if dual else []
    if dual and len(names) == 2 and constraint is None:
        figure = picture(6.8, 5.8)
        plain, axes = PlainProblem(dual, names, solution.instance.floats), panel(figure)
        best = np.array([solution.dual[name] for name in names]) if solution.dual else None
        draw_problem(axes, plain, best, "g", is_confined=True)
        caption(axes, _equation(dual) + "\nits optimum is not attained" * (best is None))
    else:
        name = own[constraint - 1] if constraint else (names or own)[0]
        curve = by_formula(solution, dual, name) if dual else by_definition(solution, own)
        has_pair = len(primal.unknowns) == 1 and own == [curve.name] and not names[1:]
        figure = picture(9.6 if has_pair else 6.8, 4.6)
        panels = [panel(figure, 1, 1 + has_pair, k + 1) for k in range(1 + has_pair)]
        _curve(panels[-1], curve, solution)
        if has_pair:
            _lagrangians(panels[0], panels[1], curve, solution)
    figure.headed(primal.title or "The dual function")
    figure.explained(*figure.axes)
    return figure


def _formula(solution: Solution, own: list[str]) -> Problem | None:
    """The derived dual, if its objective is g. That of a sum of squares only bounds g."""
    with suppress(UnsupportedError):
        dual = solution.derivation.dual_problem
        names = {unknown.symbol.name for unknown in dual.unknowns}
        is_bound = isinstance(solution.derivation, NonconvexDerivation) and not names <= {*own}
        if names and not (dual.indices or is_bound):
            return dual
    return None


def _equation(dual: Problem) -> str:
    arguments = ", ".join(write(Name(unknown.symbol.name)) for unknown in dual.unknowns)
    return f"g({arguments}) = {write(dual.objective)}"


def by_formula(solution: Solution, dual: Problem, name: str) -> DualCurve:
    names = [unknown.symbol.name for unknown in dual.unknowns]
    if name not in names:
        raise InputError(f"the dual has eliminated {name}, the multiplier of that constraint")
    held = [other for other in names if other != name]
    if not {*held} <= solution.dual.keys():
        raise UnsupportedError("the dual has no optimum at which its other multipliers can be held")
    plain = PlainProblem(dual, [name], {**solution.instance.floats, **solution.dual})

    def at(ticks: Floats) -> Floats:
        found = plain.at(ticks[:, None])
        return np.where(plain.is_met(found), found[:, 0], np.nan)

    fixed = ", ".join(f"{write(Name(other))} = {short(solution.dual[other])}" for other in held)
    best = float(solution.dual[name]) if name in solution.dual else None
    return DualCurve(name, at, best, _equation(dual) + f"\nwith {fixed}" * bool(held))


def by_definition(solution: Solution, own: list[str]) -> DualCurve:
    """The best Lagrangian on a grid. Where only the far edge has that value, g is left out."""
    problem = solution.instance.problem
    if len(own) != 1:
        raise UnsupportedError(
            "the dual function has no formula here, and is then drawn only for a lone constraint"
        )
    names = number_names(problem, "a dual function without a formula", max(SAMPLES))
    centre = np.array([float(solution.primal[name]) for name in names])
    rows, distances = grid_around(centre, SAMPLES[len(names)])
    plain = PlainProblem(problem, names, solution.instance.floats)
    found = plain.at(rows)
    is_kept = np.isfinite(found).all(axis=1)
    (f, residual), is_edge = found[is_kept].T, distances[is_kept] == distances.max()

    def at(ticks: Floats) -> Floats:
        lagrangians = (problem.sign * f + tick * residual for tick in ticks)
        inner, outer = np.array([[own[~is_edge].min(), own.min()] for own in lagrangians]).T
        is_out = ~np.isclose(inner, outer) | ((ticks < 0) & ~plain.equalities[0])
        return np.where(is_out, np.nan, problem.sign * inner)

    best = {**solution.multipliers, **solution.dual}.get(own[0])
    text = f"g({write(Name(own[0]))}), from the Lagrangian on a grid"
    return DualCurve(own[0], at, None if best is None else float(best), text)


def _curve(axes: Axes, curve: DualCurve, solution: Solution) -> None:
    centre, name = curve.best or 0.0, literal(write(Name(curve.name)))
    reach = FAR if curve.best is None else 2.5 * abs(centre) or 2.0
    ticks = np.union1d(spread(centre + np.array([-reach, reach]), 1001), [centre])
    g, optimum = curve.at(ticks), float(solution.primal_objective or 0)
    if not (inside := ticks[np.isfinite(g)]).size:
        raise UnsupportedError(f"g is infinite at every {name} that was tried, so it has no curve")
    ends = inside[[0, -1]] + np.array([-1, 1]) * (0.08 * np.ptp(inside) or 1)
    axes.set(xlim=ends, xlabel=name, ylabel="g")
    axes.plot(ticks, g, color=look(0).colour, linewidth=2, label="dual function g")
    label = f"primal optimum, {short(optimum)}"
    axes.axhline(optimum, color=INK, linestyle=DASHED, linewidth=1.1, label=label)
    if curve.best is not None:
        bound = g[ticks == centre][0]
        axes.plot(
            centre, bound, "s", color=INK, markerfacecolor="white", markersize=10, zorder=5,
            label=f"dual optimum, {short(bound)} at {name} = {short(centre)}",
        )  # fmt: skip
        if solution.status == "gap":
            axes.plot([centre] * 2, [bound, optimum], color=RED, linewidth=3, label="duality gap")
    # Beside a pole the function would dwarf its optimum.
    depths = np.abs(g[np.isfinite(g)] - optimum)
    if 0 < (depth := 1.6 * np.quantile(depths, 0.9)) < depths.max():
        sign = solution.instance.problem.sign
        axes.set_ylim(np.sort(optimum + sign * depth * np.array([-1, 0.15])).tolist())
    remark = "\nits optimum is not attained" * (not solution.has_multipliers)
    caption(
        axes, curve.text + remark + f"\nit is infinite at any other {name}" * (inside.size == 1)
    )


def _lagrangians(axes: Axes, beside: Axes, curve: DualCurve, solution: Solution) -> None:
    """The best value of each, over the unknown, is a point of the curve `beside` them."""
    problem = solution.instance.problem
    name = problem.unknowns[0].symbol.name
    plain = PlainProblem(problem, [name], solution.instance.floats)
    draw_problem(axes, plain, np.array([float(solution.primal[name])]), "f")
    samples = (
        np.array([0, 0.5, 1.5]) if curve.best == 0 else np.array([0.5, 1, 3]) * (curve.best or 1)
    )
    x, bounds = spread(np.array(axes.get_xlim()), 2001), curve.at(samples)
    samples, bounds = samples[np.isfinite(bounds)], bounds[np.isfinite(bounds)]
    f, residual = plain.at(x[:, None]).T
    heights = np.append(bounds, axes.get_ylim())
    axes.set_ylim(heights.min() - 0.08 * np.ptp(heights), heights.max())
    for place, (value, bound) in enumerate(zip(samples, bounds, strict=True), start=1):
        style, values = look(place), f + problem.sign * value * residual
        label = literal(f"L with {write(Name(curve.name))} = {short(value)}")
        axes.plot(x, values, color=style.colour, linestyle=style.dashes, lw=1.3, label=label)
        beside.plot(value, bound, style.shape, color=style.colour, markersize=5, zorder=6)
        at = np.nanargmin(problem.sign * values)
        if 0 < at < len(x) - 1 and abs(values[at] - bound) < 0.01 * np.ptp(heights):
            axes.plot(x[at], bound, style.shape, color=style.colour, markersize=5, zorder=7)
    extreme = "least" if problem.sign > 0 else "greatest"
    caption(axes, f"the {extreme} value of each Lagrangian L is a value of g")
