"""`check_dual` and `check_working`, and the verdicts that they return."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from typing import Any

from svmsym.api.deriving import Derivable, derive
from svmsym.api.plain import NonconvexDerivation
from svmsym.api.report import Report
from svmsym.arguments import checked
from svmsym.files import read_text
from svmsym.grading.verdict import Reference, Verdict, grade_dual
from svmsym.grading.working.marking import mark_working
from svmsym.grading.working.marks import MarkedWorking
from svmsym.language.library import ProblemLike, load_dual, load_problem
from svmsym.language.problem import Problem
from svmsym.language.source import Source
from svmsym.render.solution import assumed
from svmsym.render.style import Style
from svmsym.render.verdict import verdict_blocks, verdict_json
from svmsym.render.working import working_blocks, working_json


@checked
def check_dual(problem: Derivable, dual: ProblemLike) -> DualCheck:
    """Check a dual that was derived by hand. Both are given as a path or as their own text.

    Look at `passed`: a wrong dual raises nothing.

    Raises:
        InputError: One of the two cannot be read.
        UnsupportedError: The rules cannot derive the problem's dual themselves.
    """
    written = load_dual(dual, load_problem(problem))
    derivation = derive(problem)
    functions = None if isinstance(derivation, NonconvexDerivation) else derivation.functions
    reference = Reference(derivation.problem, derivation.dual_problem, functions)
    verdict = grade_dual(reference, written)
    readings = *assumed(derivation.problem, "the primal"), *assumed(written, "your dual")
    return DualCheck(**vars(replace(verdict, notes=(*verdict.notes, *readings))), written=written)


@dataclass(frozen=True, repr=False, kw_only=True)
class DualCheck(Verdict, Report):
    written: Problem = field(compare=False)
    blocks = verdict_blocks
    to_json = verdict_json

    @property
    def style(self) -> Style:
        return Style(self.written)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"<DualCheck: {self.status}, evidence {self.evidence}>"


@checked
def check_working(problem: ProblemLike, working: str | os.PathLike[str]) -> WorkingCheck:
    """Mark a derivation line by line. It is a path, or its own text if that has a line break.

    Look at `passed`, `first_wrong_line` and `lines`: a wrong or unreadable line raises nothing.

    Raises:
        InputError: The problem or the file cannot be read.
        UnsupportedError: Marking takes longer than its limit.
    """
    primal = load_problem(problem)
    is_text = isinstance(working, str) and "\n" in working
    given = os.fspath(working)
    source = Source.of(given, "the working") if is_text else Source.of(read_text(given), given)
    marked, opening = mark_working(primal, source)
    notation = opening.lagrangian.notation
    habits = replace(primal.habits, **opening.reader.habits)
    style = Style(replace(primal, habits=habits), notation.symbols, notation.index_sets)
    return WorkingCheck(marked.lines, in_style=style)


@dataclass(frozen=True, repr=False)
class WorkingCheck(MarkedWorking, Report):
    in_style: Style = field(compare=False)
    blocks = working_blocks

    def to_json(self) -> dict[str, Any]:
        return working_json(self, self.in_style)

    @property
    def style(self) -> Style:
        return self.in_style

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        at = f", first at line {self.first_wrong_line}" * (self.status == "wrong")
        return f"<WorkingCheck: {self.status}{at}>"
