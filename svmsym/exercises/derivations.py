"""The exercises on a derivation: to make one, and to find the slip in one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from svmsym.api.derivation import Derivation
from svmsym.data.answer_files import WORKING
from svmsym.errors import UnsupportedError
from svmsym.exercises.blanks import ChoiceBlank, Question
from svmsym.exercises.formulas import (
    CorrectionBlank,
    LinesBlank,
    Part,
    by_rule,
    checked_working,
    text_of,
)
from svmsym.exercises.sheet import Exercise, posed
from svmsym.explain.steps import Check, Formula, Section, listed, prose
from svmsym.grading.working.marks import Kind, MarkedLine
from svmsym.render.document import Block, Formulas, Heading, display, paragraph, section_blocks
from svmsym.render.working import line_blocks

Stage = tuple[str, str, dict[Kind, int]]
STAGES: tuple[Stage, ...] = (
    ("Lagrangian", "Write down the Lagrangian L.", {"lagrangian": 2}),
    (
        "Stationarity",
        "Set the derivative of L with respect to each unknown to 0.",
        {"stationarity": 3},
    ),
    ("Substitution", "Put these conditions into L, and simplify.", {"substitution": 2}),
    ("Dual problem", "State the dual problem.", {"dual objective": 2, "dual constraint": 1}),
)
"""The title of a section of the derivation, its task, and the marks for each kind of line."""


@dataclass(frozen=True)
class RightLine:
    """A line of the right working, as `check_working` has confirmed it."""

    text: str
    kind: Kind
    unknowns: tuple[str, ...] = ()


def _section(derivation: Derivation, title: str) -> Section | None:
    return next((section for section in derivation.sections if section.title == title), None)


def right_working(derivation: Derivation) -> tuple[list[Formula], tuple[RightLine, ...]]:
    """The lines from the Lagrangian to the dual. A sheet asks only for what can be marked."""
    sections = filter(None, (_section(derivation, title) for title, _, _ in STAGES))
    steps = [step for section in sections for step in section.steps]
    formulas = [replace(line, note=(), over=None) for step in steps for line in step.formulas]
    for _ in range(2):
        lines = checked_lines(derivation, list(map(text_of, formulas)))
        if all(line.verdict == "right" for line in lines):
            if {"lagrangian", "dual objective"} <= {line.kind for line in lines}:
                return formulas, tuple(RightLine(x.text, x.kind, x.unknowns) for x in lines)
            break
        formulas = [f for f, line in zip(formulas, lines, strict=True) if line.verdict == "right"]
    raise UnsupportedError(
        "a working for this problem could not be checked line by line, so no sheet asks for one. "
        "A sheet can still ask to solve it."
    )


def checked_lines(derivation: Derivation, texts: list[str]) -> tuple[MarkedLine, ...]:
    return checked_working(derivation.problem, "\n".join([*texts, ""])).lines if texts else ()


@dataclass(frozen=True, eq=False, repr=False)
class DeriveExercise(Exercise):
    lines: tuple[RightLine, ...]
    aim = "derive the dual"

    @property
    def topic(self) -> str:
        title = self.derivation.problem.title
        return f"{self.aim} ({title})" if title else self.aim

    def particulars(self) -> dict[str, Any]:
        return {"lines": list(map(vars, self.lines))}

    def statement(self) -> Iterator[Block]:
        yield from posed(self.derivation, is_numbered=self.kind == "derive")
        if rewritten := by_rule(self.derivation, "reformulate"):
            yield paragraph("Work with it in this form:")
            yield Formulas(rewritten)

    @cached_property
    def tasks(self) -> tuple[Question, ...]:
        return tuple(task for task in map(self._task, STAGES) if task.blanks)

    def _task(self, stage: Stage) -> Question:
        title, text, marks = stage
        blanks = []
        for kind, own in marks.items():
            lines = [line for line in self.lines if line.kind == kind]
            unknowns = tuple(dict.fromkeys(u for line in lines for u in line.unknowns))
            part = Part(kind, own, unknowns * (kind == "stationarity"))
            blanks += [LinesBlank.of(self.derivation, part, (x.text for x in lines))] * bool(lines)

        def working() -> Iterator[Block]:
            # The first task takes the sections before it too, since the prose cites their lines.
            every = self.derivation.sections
            last = [section.title for section in every].index(title)
            blocks = section_blocks(every[1 if stage == STAGES[0] else last : last + 1])
            return (block for block in blocks if not isinstance(block, Heading | Check))

        return Question(title, prose(text), tuple(blanks), working)

    @property
    def answer(self) -> dict[str, Any]:
        return super().answer | {WORKING: "\n".join(line.text for line in self.lines)}


@dataclass(frozen=True, eq=False, repr=False)
class SlipExercise(DeriveExercise):
    """The line at `place` is the first wrong one of those `shown`, and `right` is how it should be.

    An exercise that is made again only to be marked has neither of the two.
    """

    place: int
    shown: tuple[Formula, ...] = ()
    right: Formula | None = None
    aim = "find the slip"

    def particulars(self) -> dict[str, Any]:
        return super().particulars() | {"place": self.place}

    def statement(self) -> Iterator[Block]:
        yield from super().statement()
        yield paragraph("Someone has derived its dual as follows, and has made a slip.")
        yield Formulas(tuple(map(_numbered, self.shown, range(len(self.shown)))))

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {WORKING: list(map(text_of, self.shown))}

    @property
    def answer(self) -> dict[str, Any]:
        return super().answer | {WORKING: self.lines[self.place].text}

    def _found(self) -> Iterator[Block]:
        lines = checked_lines(self.derivation, list(map(text_of, self.shown)))
        _, _, *why = line_blocks(replace(lines[self.place], correction=()))
        yield from (paragraph(f"The first wrong line is line {self.place + 1}."), *why)
        if carried := [str(line.line) for line in lines if line.verdict == "follows"]:
            yield paragraph(
                "The slip is carried into line{} {}.", "s" * bool(carried[1:]), listed(carried)
            )

    @cached_property
    def tasks(self) -> tuple[Question, ...]:
        texts, line = tuple(line.text for line in self.lines), self.lines[self.place]
        is_wrong = np.arange(len(texts)) == self.place
        hint = "that line as it should be"
        correction = CorrectionBlank(
            WORKING, 3, self.derivation, (line.text,), texts, self.place, hint=hint
        )
        return (
            Question(
                "The slip",
                prose("Which is the first line that is wrong?"),
                (ChoiceBlank("line", 2, is_wrong, "line", hint="its number"),),
                self._found,
            ),
            Question(
                "The correction",
                prose("Write that line as it should be."),
                (correction,),
                lambda: [display(_numbered(self.right, self.place))] if self.right else [],
            ),
        )


def _numbered(line: Formula, place: int) -> Formula:
    number = f"line {place + 1}:"
    return replace(line, label=f"{number:8}  {line.label}".strip())
