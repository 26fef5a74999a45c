"""Cases that solve a problem: at one setting, or for every value of a given."""

import csv
from dataclasses import replace
from typing import Annotated

import numpy as np
from msgspec import Meta

from svmsym.api.path import path
from svmsym.api.solution import Solution
from svmsym.api.solving import solve
from svmsym.data import DataTable
from svmsym.errors import InputError
from svmsym.explain.steps import problem_formulas
from svmsym.language.library import load_problem
from svmsym.lessons.examples.case import CaseResult, ProblemCase, body, with_features
from svmsym.lessons.examples.figures import Figure, figures
from svmsym.lessons.examples.solved import SolvedCase
from svmsym.render.by_hand.steps import BY_HAND
from svmsym.render.derivatives import DERIVATIVES
from svmsym.render.document import Block, Formulas, Heading, brief, lowered, paragraph
from svmsym.render.points import numbered, point_text, points_table
from svmsym.solving.path import varied_given


class SolutionCase(ProblemCase, tag="solution", kw_only=True, frozen=True):
    """`classes` sets the first of a table's classes against the second, or against the rest.

    A `rival` problem is solved on the same data. With `explicit`, the dual is written out.
    """

    classes: Annotated[list[str], Meta(max_length=2)] = []
    rival: str | None = None
    explicit: bool = False

    def run(self) -> CaseResult:
        data = (
            binary_subproblem(self.read_table(), *self.classes)
            if self.classes
            else self.read_data()
        )
        solution = solve(self.problem, data, **self.options).in_numbers()
        solved = SolvedCase(solution)
        opening: list[Block] = [Formulas(problem_formulas(solution.instance.problem))]
        if self.explicit:
            written = body(solution.derivation.explicit(data, **self.options))
            opening += written[
                max(k for k, b in enumerate(written) if isinstance(b, Heading)) + 1 :
            ]
        blocks = [*_as_lesson(solution), *solved.blocks]
        known = solved.figures
        if self.rival is not None:
            rival = solve(self.rival, data, **self.options).in_numbers()
            known["same_as_rival"] = Figure(_agree(solution, rival))
        if not isinstance(data, DataTable):
            return CaseResult(
                blocks, known, points_table(solution.instance), (*opening,), (solution,)
            )
        columns = zip(data.names or (), data.exact_features().T, strict=False)
        known = figures(**{name.replace("=", "_"): column for name, column in columns}) | known
        return CaseResult(blocks, known, self._encoding(data), (*opening,), (solution,))

    def _encoding(self, table: DataTable) -> tuple[Block, ...]:
        """The features, after the table as it was written if they differ from it."""
        encoded = table_blocks(table)
        if not table.encoding.categories or self.classes:
            return encoded
        header, *rows = csv.reader((self.table or "").strip().splitlines(), skipinitialspace=True)
        raw = numbered({name: list(cells) for name, *cells in zip(header, *rows, strict=False)})
        return (*raw, paragraph("As numbers:"), *encoded)


def _as_lesson(solution: Solution) -> list[Block]:
    """The working before its answer, without derivatives, and one line for the checks that hold."""
    parts: dict[str, list[Block]] = {"": []}
    own = parts[""]
    for block in solution.document()[1:]:
        if isinstance(block, Heading) and block.level == 2:
            own = parts.setdefault(block.text, [])
        own.append(block)
    parts.pop(DERIVATIVES, None)
    start, working, checks = parts.pop(""), parts.pop(BY_HAND, []), parts.pop("Checks", [])
    rest = (block for part in parts.values() for block in part)
    return lowered([*start, *working[1:], *rest, *brief(checks[1:])])


def _agree(solution: Solution, rival: Solution) -> bool | None:
    """Whether two models are one function, as far as the points and the unknowns show."""
    if solution.decision is None or rival.decision is None:
        return None
    shared = solution.primal.keys() & rival.primal.keys()
    pairs = [
        (solution.decision, rival.decision),
        *((solution.primal[n], rival.primal[n]) for n in shared),
    ]
    return all(a.shape == b.shape and np.allclose(a, b) for a, b in pairs)


def table_blocks(table: DataTable) -> tuple[Block, ...]:
    features = table.exact_features().T
    names = table.names or [f"x{k + 1}" for k in range(len(features))]
    columns = {
        name: list(map(point_text, cells)) for name, cells in zip(names, features, strict=True)
    }
    return numbered({**columns, table.encoding.label_name or "y": list(table.spelled_labels or ())})


def binary_subproblem(table: DataTable, positive: str, negative: str | None = None) -> DataTable:
    """The rows of two classes, or all rows, with +1 for the first class and −1 for the others."""
    labels = np.array(table.spelled_labels)
    for name in (positive, negative or positive):
        if name not in labels:
            raise InputError(f"the table has no class {name!r}")
    rows = np.isin(labels, [positive, negative] if negative else labels)
    signs, features = np.where(labels[rows] == positive, 1, -1), table.exact_features()[rows]
    return replace(
        with_features(table, features),
        labels=signs.astype(np.float64),
        spelled_labels=tuple(f"{sign:+}" for sign in signs),
        notes=(f"Here {positive} is +1, and {negative or 'every other class'} is −1.",),
    )


class PathCase(ProblemCase, tag="path", kw_only=True, frozen=True):
    over: str | None = None

    def run(self) -> CaseResult:
        data = self.read_data()
        over = varied_given(load_problem(self.problem), self.over)
        given = {name: value for name, value in self.given.items() if name != over}
        found = path(self.problem, data, over=over, given=given, kernel=self.kernel)
        known = figures(breakpoints=found.breakpoints)
        return CaseResult(body(found), known, points_table(found.instance), pictured=(found,))
