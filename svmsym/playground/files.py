"""The page's downloads, which pose the very problem on the screen, and a file of points to load."""

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from svmsym.api.inputs import prepared
from svmsym.api.options import DataOptions
from svmsym.api.report import Report
from svmsym.compile.instance import dense
from svmsym.data.options import ReadOptions
from svmsym.data.reading import table_in
from svmsym.data.spelling import counted
from svmsym.errors import InputError, SvmsymError
from svmsym.language.parser import parse_formula
from svmsym.language.source import Source
from svmsym.language.writer import decimal, write, write_problem
from svmsym.playground.panels import WorkedOut
from svmsym.playground.reading import Setup
from svmsym.playground.state import FARTHEST, MOST_POINTS, State
from svmsym.plots.illustrations import illustrations
from svmsym.render.document import Block, Heading, without_hints
from svmsym.render.points import points_table

HEADERS = {"regression": "x,y", "novelty": "x1,x2"}


def data(state: State) -> dict[str, Any]:
    """Only the columns that the problem reads, since any other would be taken for a feature."""
    try:
        header = HEADERS.get(Setup(state).task.kind or "", "x1,x2,y")
    except SvmsymError:
        header = "x1,x2,y"
    rows = (point[: header.count(",") + 1] for point in state.points)
    lines = (",".join(decimal(Fraction(str(value))) for value in row) for row in rows)
    return {"text": "".join(f"{line}\n" for line in (header, *lines))}


def primal(state: State) -> dict[str, Any]:
    """With the sliders' values as its defaults, and a `kernel` line. What was typed is kept too."""
    setup = Setup(state)
    options, problem = DataOptions.of(setup.options), setup.problem
    kernel = setup.kernel.chosen
    if not setup.lack:
        kernel = prepared(setup.derivation.functions, setup.data, options)[1]
    line = None if kernel.is_linear else write(kernel.written())
    if not options.given and line == problem.kernel:
        return {"text": state.primal}
    values = {name: parse_formula(Source(text, name)) for name, text in options.given.items()}
    givens = (
        replace(own, default=values.get(own.symbol.name, own.default)) for own in problem.givens
    )
    text = write_problem(replace(problem, givens=tuple(givens), kernel=line))
    typed = "".join(f"# {line}".rstrip() + "\n" for line in state.primal.strip().splitlines())
    is_all_said = problem.assumptions is None and "#" not in state.primal
    return {"text": text if is_all_said else f"{text}\n# As it stood in the editor:\n#\n{typed}"}


class Handout(WorkedOut, Report):
    """The derivation, the points on screen with their picture, their dual, and its solution.

    Its parts are in the problem's style already, so it has none of its own.
    """

    def blocks(self) -> Iterable[Block]:
        solution = self.solution
        return [
            *without_hints(solution.derivation.document()),
            Heading("The points"),
            *illustrations(solution, "The points, and the model that the solution gives."),
            *solution.style.blocks(points_table(solution.instance, most=MOST_POINTS)),
            *[Heading("The dual for these points")] * bool(self.explicit_dual),
            *self.explicit_dual,
            Heading("The solution"),
            *self.answer,
        ]

    def to_json(self) -> dict[str, Any]:
        return self.solution.to_json()


def handout(state: State) -> dict[str, Any]:
    return {"text": Handout(Setup(state)).render(state.format, standalone=True)}


def points(state: State) -> dict[str, Any]:
    """A table of two coordinates, and perhaps a class.

    For a classifier, a second column with only two values is the class of a point on a line.
    """
    name, content = state.file
    table = table_in(content, name, ReadOptions(labelled=True))
    rows, labels = dense(table.features), np.unique(np.asarray(table.labels))
    if rows.shape[1] > 2:
        columns = counted(rows.shape[1], "feature")
        raise InputError(f"{name} has {columns}, and the board takes two coordinates and a class")
    if len(rows) > MOST_POINTS:
        raise InputError(f"{name} has {len(rows):,} rows, and the board holds {MOST_POINTS} points")
    if rows.shape[1] == 1 and (len(labels) != 2 or Setup(state).task.kind != "two classes"):
        rows, signs = np.column_stack([rows, table.real_labels()]), np.ones(len(rows))
    elif len(labels) > 2:
        raise InputError(
            f"{name} has {len(labels)} classes in its last column; the board takes two"
        )
    else:
        is_positive = (table.labels == labels[-1]) & (labels.tolist() != [-1])
        rows, signs = np.pad(rows, [(0, 0), (0, 2 - rows.shape[1])]), np.where(is_positive, 1, -1)
    if np.abs(rows).max() > FARTHEST:
        raise InputError(f"{name} has a coordinate past {FARTHEST:,.0f}, where the board ends")
    return {"points": [(*row, int(sign)) for row, sign in zip(rows.tolist(), signs, strict=True)]}
