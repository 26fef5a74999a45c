"""The solution as a function of C, or of another given."""

from collections.abc import Mapping
from fractions import Fraction

import numpy as np
from matplotlib.axes import Axes

from numeric.arrays import Floats
from svmsym.language.syntax import Name
from svmsym.plots.canvas import GREY, Picture, caption, literal, look, panel, picture
from svmsym.render.arrays import entry_node
from svmsym.render.dialects import Unicode
from svmsym.solving.path import Path

SAMPLES = 24
"""On each stretch."""
MOST_LABELLED = 14
LINEAR_RANGE = 25
"""Breakpoints that differ by a greater factor than this are drawn on a logarithmic axis."""
INSET = 1e-9
"""A stretch is sampled from this share inside each end, as a solution may jump at a breakpoint."""


def sampled(path: Path) -> tuple[Floats, dict[str, Floats]]:
    """Values of the given, to a little past the last breakpoint, and each unknown at them."""
    ends = [path.stretches[0].start, *path.breakpoints, path.stretches[-1].end]
    inner = [Fraction(end) for end in ends if 0 < end < np.inf] or [Fraction(1)]
    reach = Fraction(3) if inner[-1] > LINEAR_RANGE * inner[0] else Fraction(4, 3)
    first, last = inner[0] / (3 if reach == 3 or path.power < 0 else 1000), inner[-1] * reach
    places: list[Fraction] = []
    for stretch in path.stretches:
        start, end = max(stretch.start, first), min(stretch.end, last)
        shares = np.linspace(INSET, 1 - INSET, SAMPLES) ** 2
        places += [start + (end - start) * Fraction(share) for share in shares]
    found = [path.at(place) for place in places]
    values = {name: np.array([at[name] for at in found], dtype=np.float64) for name in found[0]}
    return np.array(places, dtype=np.float64), values


def path_picture(path: Path) -> Picture:
    places, values = sampled(path)
    problem, stretch = path.instance.problem, path.stretches[0]
    over = Unicode().write(Name(path.over))
    model = [name for name in stretch.primal if problem.data_set not in problem.symbols[name].sets]
    groups = {"multipliers": list(stretch.dual), "model": model}
    groups = {title: names for title, names in groups.items() if names}
    figure = picture(1 + 4.6 * len(groups), 4.6)
    figure.headed(f"{problem.title or 'The solution'}, as {over} varies")
    marks = np.array(path.breakpoints, dtype=np.float64)
    for number, (title, names) in enumerate(groups.items(), start=1):
        axes = panel(figure, 1, len(groups), number, x=over)
        shown = {name: values[name] for name in names}
        if len(marks) and marks[-1] > LINEAR_RANGE * marks[0]:
            axes.set_xscale("log")
            if names[0] in stretch.dual and path.power > 0:
                # They grow with the given, and would be invisible over most of this axis.
                shown = {name: (value.T / places).T for name, value in shown.items()}
                axes.set_ylabel(literal(f"multiplier / {over}"))
        axes.set_xlim(places[0], places[-1])
        for mark in marks:
            axes.axvline(mark, color=GREY, linewidth=0.6, linestyle=":", label="breakpoint")
        _curves(axes, places, shown)
        is_open = any(i.name in names for stretch in path.stretches for i in stretch.intervals)
        caption(axes, title + " (one optimum, where there are several)" * is_open)
    figure.explained(axes)
    return figure


def _curves(axes: Axes, places: Floats, values: Mapping[str, Floats]) -> None:
    """Curves are named where they end. Those that coincide are drawn once and named together."""
    curves: dict[tuple[float, ...], list[str]] = {}
    for name, array in values.items():
        for index in np.ndindex(array.shape[1:]):
            curve = tuple(array[(slice(None), *index)])
            curves.setdefault(curve, []).append(Unicode().write(entry_node(name, index)))
    for place, curve in enumerate(curves):
        axes.plot(places, curve, color=look(place).colour, linestyle=look(place).dashes, lw=1.6)
    if len(curves) > MOST_LABELLED:
        return
    low, high = axes.get_ylim()
    height = -np.inf
    for place, (curve, names) in sorted(enumerate(curves.items()), key=lambda own: own[1][0][-1]):
        height = max((curve[-1] - low) / (high - low), height + 0.055)
        text = literal(", ".join(names[:3] + ["…"] * bool(names[3:])))
        axes.annotate(
            text, (places[-1], curve[-1]), (1.03, height), textcoords="axes fraction", va="center",
            color=look(place).colour, arrowprops={"arrowstyle": "-", "lw": 0.4, "relpos": (0, 0.5)},
        )  # fmt: skip
