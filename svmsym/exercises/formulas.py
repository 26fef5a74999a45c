"""The blanks that take formulas: a dual, the parts of a derivation, and a corrected line."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Self

from svmsym.api.checking import DualCheck, check_dual, check_working
from svmsym.api.derivation import Derivation
from svmsym.data.answer_files import WORKING, is_blank
from svmsym.data.spelling import quoted
from svmsym.exercises.blanks import Blank, Mark, Script
from svmsym.explain.steps import Formula, listed, problem_formulas
from svmsym.grading.proofs import follows
from svmsym.grading.working.marks import Kind, MarkedLine, MarkedWorking
from svmsym.language.library import REMEMBERED
from svmsym.language.problem import Problem
from svmsym.language.syntax import Name, Node
from svmsym.render.derivation import prose_text
from svmsym.render.document import Block, Heading, paragraph, range_of
from svmsym.render.working import line_blocks

PARTS = {
    "lagrangian": "the Lagrangian",
    "stationarity": "the derivative of L with respect to each unknown, set to 0",
    "substitution": "L with those conditions put in",
    "optimality": "complementary slackness",
    "dual objective": "the dual's objective, after the word maximize or minimize",
    "dual constraint": "the dual's constraints, after the words subject to",
}
NOT_GIVEN = {
    "stationarity": "Not given: the derivative with respect to {}, written out.",
    "optimality": "Not given: complementary slackness for {}.",
}
EARNING, UNSETTLED = ("right", "follows"), ("unreadable", "undecided")
_HAS_CONSTRAINTS = re.compile(r"subject\s+to|\bs\.\s?t\.|such\s+that", re.IGNORECASE)


def by_rule(derivation: Derivation, *rules: str) -> tuple[Formula, ...]:
    steps = (step for section in derivation.sections for step in section.steps)
    return tuple(line for step in steps if step.rule in rules for line in step.formulas)


def text_of(line: Formula) -> str:
    """As a student might type it."""
    label = line.label if line.label in ("minimize", "maximize", "subject to") else ""
    condition = range_of(line) if line.where else ()
    return " ".join(prose_text((label, " ", line.node, " ", *condition)).split())


def working_of(script: Script) -> str:
    written = script.entries.get(WORKING)
    lines = written if isinstance(written, list) else [written]
    return "" if is_blank(written) else "\n".join(map(str, lines)) + "\n"


@lru_cache(maxsize=REMEMBERED)
def checked_working(problem: Problem, text: str) -> MarkedWorking:
    """Several blanks share one working, and the right one is checked as its sheet is made."""
    return check_working(problem, text)


@dataclass(frozen=True, eq=False)
class FormulaBlank(Blank):
    """All of these share the one passage of an answer. `lines` are a right answer."""

    derivation: Derivation
    lines: tuple[str, ...]

    @property
    def key(self) -> str:
        return "\n".join(self.lines)


@dataclass(frozen=True, eq=False)
class DualBlank(FormulaBlank):
    """`matrix` is the sheet's definition of a name that the dual may use."""

    matrix: Node

    @classmethod
    def of(cls, derivation: Derivation, marks: int, matrix: Node) -> Self:
        lines = tuple(map(text_of, problem_formulas(derivation.dual_problem)))
        hint = "the dual problem in symbols, as: maximize ... subject to ..."
        return cls(WORKING, marks, derivation, lines, matrix, hint=hint)

    def mark(self, script: Script) -> Mark:
        if not (text := working_of(script).strip()):
            return Mark(remarks=(paragraph("The dual is blank."),))
        if "Q" in text and not re.search(r"Q[^\s=]* *=", text):
            text += f"\nwhere {prose_text((self.matrix,))}"
        verdict = _checked_dual(self.derivation.problem, f"{text}\n")
        if verdict.passed:
            return Mark(Fraction(self.marks), (paragraph("The dual is right."),))
        blocks = (
            paragraph(f"{b.text}.") if isinstance(b, Heading) else b for b in verdict.document()
        )
        return Mark(remarks=tuple(blocks), needs_review=verdict.status == "undecided")


@lru_cache(maxsize=REMEMBERED)
def _checked_dual(problem: Problem, text: str) -> DualCheck:
    """A class writes one dual in few ways."""
    return check_dual(problem, text)


@dataclass(frozen=True)
class Part:
    """The lines of one kind, with an equal share for each of the `names`.

    Those are the unknowns for stationarity, and the multipliers for complementary slackness.
    """

    kind: Kind
    marks: int
    names: tuple[str, ...] = ()

    def names_on(self, line: MarkedLine) -> tuple[str, ...]:
        if self.kind == "optimality":  # One line may list it after other conditions.
            return line.multipliers
        return line.unknowns * (line.kind == self.kind == "stationarity")


@dataclass(frozen=True, eq=False)
class LinesBlank(FormulaBlank):
    """A part earns its marks if it is there, and each line of it is right or follows a slip."""

    part: Part

    @classmethod
    def of(cls, derivation: Derivation, part: Part, lines: Iterable[str]) -> Self:
        return cls(WORKING, part.marks, derivation, tuple(lines), part, hint=PARTS[part.kind])

    def _is_mine(self, line: MarkedLine) -> bool:
        is_whole_dual = line.kind == "dual objective" and _HAS_CONSTRAINTS.search(line.text)
        if is_whole_dual and self.part.kind == "dual constraint":
            return True
        is_no_step = line.is_idle and line.verdict in EARNING and line.kind != "lagrangian"
        return bool(self.part.names_on(line)) or (line.kind == self.part.kind and not is_no_step)

    def mark(self, script: Script) -> Mark:
        subject = self.hint.split(",")[0]
        if not (text := working_of(script)):
            return Mark(remarks=(paragraph(f"Not given: {subject}."),))
        working = checked_working(self.derivation.problem, text)
        reported: set[int] = script.memory.setdefault("reported lines", set())
        own = [line for line in working.lines if self._is_mine(line)]
        names = self.part.names
        groups = [[line for line in own if n in self.part.names_on(line)] for n in names] or [own]
        verdicts = [{line.verdict for line in group} - {"skipped"} for group in groups]
        earning = [found for found in verdicts if found and found <= set(EARNING)]
        share = Fraction(self.marks, len(groups))
        remarks: list[Block] = []
        # A line that belongs to no part is reported once, under the first part.
        for line in working.lines:
            is_stray = line.kind not in PARTS
            if line.verdict not in ("right", "skipped") and (line in own or is_stray):
                if line.line not in reported:
                    remarks += line_blocks(line)
                reported.add(line.line)
        if missing := [Name(n) for n, found in zip(names, verdicts, strict=False) if not found]:
            remarks.append(paragraph(NOT_GIVEN[self.part.kind], listed(missing)))
        elif not any(verdicts):
            remarks.append(paragraph(f"Not given: {subject}."))
        elif all(found == {"right"} for found in verdicts):
            remarks.append(paragraph(f"Right: {subject}."))
        is_unsettled = any(line.verdict in UNSETTLED for line in working.lines)
        return Mark(
            share * len(earning),
            tuple(remarks),
            share * sum("follows" in found for found in earning),
            is_unsettled and any(not found or found & set(UNSETTLED) for found in verdicts),
        )


@dataclass(frozen=True, eq=False)
class CorrectionBlank(FormulaBlank):
    """The student's line takes the place of the one at `place` in the right `working`."""

    working: tuple[str, ...]
    place: int

    def mark(self, script: Script) -> Mark:
        own = [line for line in working_of(script).split("\n") if line.strip()]
        right = paragraph(f"One right line is: {self.key}")
        if not own:
            return Mark(remarks=(paragraph("The correction is blank."), right))
        before, after = self.working[: self.place], self.working[self.place + 1 :]
        checked = checked_working(self.derivation.problem, "\n".join([*before, *own, *after, ""]))
        lines = [line for line in checked.lines if 0 < line.line - self.place <= len(own)]
        printed = {"".join(line.split()) for line in (*before, *after) if line != self.key}
        fresh = [line for line in lines if "".join(line.text.split()) not in printed]
        key = checked_working(self.derivation.problem, "\n".join([*self.working, ""]))
        wanted = key.lines[self.place]
        is_akin = checked.passed and any(line.kind == wanted.kind for line in fresh)
        if is_akin and _say_as_much(fresh, wanted):
            return Mark(Fraction(self.marks), (paragraph("The correction is right."),))
        # Another true formula for L may be this step in a form that the proof does not see through.
        is_near = is_akin and wanted.kind in ("substitution", "dual objective")
        is_near &= any(line.says for line in fresh)
        remarks = (*_faults(lines), right)
        return Mark(remarks=remarks, needs_review=is_near or checked.status == "undecided")


def _say_as_much(lines: list[MarkedLine], wanted: MarkedLine) -> bool:
    """Whether the wanted line follows from these true ones alone."""
    if wanted.unknowns:
        return {*wanted.unknowns} <= {name for line in lines for name in line.unknowns}
    said = [own for line in lines for own in line.says]
    return all(own in said or follows(own, said) for own in wanted.says)


def _faults(lines: list[MarkedLine]) -> Iterator[Block]:
    faulty = [line for line in lines if line.verdict not in ("right", "skipped")]
    for line in faulty:
        verdict = "earns no marks" if line.verdict in UNSETTLED else "is wrong"
        yield paragraph("Your line {} {}. {}", quoted(line.text), verdict, line.reason)
    if not faulty:
        yield paragraph("What you wrote does not take the place of the wrong line.")
