"""The losses of several problems, side by side."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from svmsym.errors import InputError, SvmsymError
from svmsym.language.problem import Problem
from svmsym.language.syntax import Name
from svmsym.plots.canvas import GREY, Picture, literal, look, panel, picture, short, write
from svmsym.plots.loss_curves import TICKS, Loss, losses_of

MOST_PROBLEMS = 7
ABSCISSAS = {"two classes": "margin, y·f", "regression": "residual, y − f", "novelty": "f"}


def loss_picture(problems: Sequence[Problem], given: Mapping[str, Any]) -> Picture:
    """A panel for each task. A value in `given` goes to each problem that has its name."""
    if not 0 < len(problems) <= MOST_PROBLEMS:
        raise InputError(f"the losses of 1 to {MOST_PROBLEMS} problems fit in a picture")
    names = [{d.symbol.name for d in problem.givens} for problem in problems]
    if strays := given.keys() - set().union(*names):
        raise InputError(f"no problem has a given {min(strays)}")
    curves: list[tuple[str, Loss]] = []
    for number, (problem, own) in enumerate(zip(problems, names, strict=True), start=1):
        title = problem.title or f"problem {number}"
        try:
            found = losses_of(problem, {name: given[name] for name in own & given.keys()})
        except SvmsymError as error:
            raise type(error)(f"the loss of {title!r} cannot be drawn: {error}") from None
        curves += ((title, loss) for loss in found)
    tasks = [task for task in ABSCISSAS if any(loss.task == task for _, loss in curves)]
    figure = picture(2.2 + 4.6 * len(tasks), 4.8)
    figure.headed("What one point adds to the objective")
    for column, task in enumerate(tasks, start=1):
        axes = panel(figure, 1, len(tasks), column, x=ABSCISSAS[task], y="loss")
        mine = [(k, *curve) for k, curve in enumerate(curves) if curve[1].task == task]
        # A square would dwarf the others, so the height is that of the losses near the middle.
        near = np.array([loss.values[np.abs(TICKS) <= 1.5] for _, _, loss in mine])
        near = near[np.isfinite(near)]
        bottom, top = near.min(initial=0), max(1.15 * near.max(initial=0), 0) or 2.0
        axes.set(xlim=TICKS[[0, -1]], ylim=(bottom - 0.04 * (top - bottom), top))
        axes.axvline(0, color=GREY, linewidth=0.5)
        if task == "two classes":
            axes.step([-3, 0, 3], [1, 1, 0], color=GREY, linewidth=1, label="a mistake counts 1")
        for place, title, loss in mine:
            values = (f"{write(Name(name))} = {short(v)}" for name, v in loss.settings.items())
            walls = ["infinite past its wall"] * bool(np.isinf(loss.values).any())
            label, style = literal(", ".join([title, *values, *walls]), 60), look(place)
            heights = np.minimum(loss.values, 1e3 * top)
            axes.plot(TICKS, heights, color=style.colour, linestyle=style.dashes, lw=2, label=label)
    figure.explained(*figure.axes)
    return figure
