"""A document is a list of blocks. Every report is built as one, and every format reads one."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from typing import Protocol

from svmsym.explain.steps import Check, Formula, Prose, Section, Step, listed, prose
from svmsym.language.syntax import Name, Node, Position, Relation, apply, relate
from svmsym.render.names import Limits

ELLIPSIS = apply("…")
NUMERIC = re.compile(r"[-−]?[0-9][0-9.,/e+%−-]*")
ROUTINE_RULES = frozenset(
    {"standard form", "lagrangian", "linear", "quadratic", "substitute", "kkt", "kernel"}
    | {"dual function", "smooth dual", "dual"}
)
"""Steps whose formulas can stand without their reason."""


@dataclass(frozen=True)
class Heading:
    """Level 1 is the title."""

    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    """Commentary explains what the formulas already state, and a brief document omits it."""

    text: Prose
    is_commentary: bool = False


@dataclass(frozen=True)
class Hint(Paragraph):
    """Advice on an option, which is of no use on a page or a handout."""


@dataclass(frozen=True)
class Formulas:
    """Lines that are aligned with one another."""

    lines: tuple[Formula, ...]
    is_numbered: bool = False

    @property
    def numbers(self) -> list[str]:
        """What stands in the margin beside each line. Outside its derivation, a line has none."""
        return [line.tag * self.is_numbered for line in self.lines]


@dataclass(frozen=True)
class FormulaWithLimits(Formula):
    limits: Limits = ()


@dataclass(frozen=True)
class Table:
    header: tuple[str | Node, ...]
    rows: tuple[tuple[str | Node, ...], ...]

    @property
    def numeric(self) -> list[bool]:
        """Which columns hold numbers, and so are set flush right."""
        columns = zip(self.header, *self.rows, strict=True)
        return [any(isinstance(c, str) and NUMERIC.fullmatch(c) for c in cs[1:]) for cs in columns]


class Drawing(Protocol):
    def encoded(self, format: str, dpi: int = ...) -> bytes: ...

    def latex(self, width: float) -> str: ...


@dataclass(frozen=True)
class Illustration:
    """A picture within the document's own file, drawn only by a format that can show it.

    A terminal shows the lines of `characters` in its place, or nothing if there are none.
    """

    caption: str
    draw: Callable[[], Drawing]
    characters: Callable[[], Sequence[str]] = tuple


@dataclass(frozen=True)
class StepCheck(Check):
    """The check of one step of a derivation, which is only shown on request if it holds."""


Block = Heading | Paragraph | Formulas | Table | Illustration | Check
Document = Sequence[Block]


def paragraph(text: str, *parts: str | Node | Prose) -> Paragraph:
    """With parts, the text is a template as for `prose`. Without, it stands as it is."""
    return Paragraph(prose(text, *parts) if parts else (text,))


def display(*lines: Formula | Node) -> Formulas:
    return Formulas(tuple(line if isinstance(line, Formula) else Formula(line) for line in lines))


def labelled(label: str, nodes: Iterable[Node]) -> Iterator[Formula]:
    """Lines that share one label, which stands beside the first."""
    return (Formula(node, "" if place else label) for place, node in enumerate(nodes))


def section_blocks(sections: Sequence[Section]) -> Iterator[Block]:
    for number, section in enumerate(sections, start=1):
        yield Heading(f"{number}. {section.title}")
        for _, (first, *others) in groupby(section.steps, _wording):
            yield from _step_blocks(first.reason, [first])
            if others:
                subjects = listed(_subject(step, first) for step in others)
                yield from _step_blocks(prose("The same goes for {}.", subjects), others)


def _wording(step: Step) -> list[str | None]:
    """Steps that have the same say the same thing of different formulas."""
    return [part if type(part) is str else None for part in step.reason]


def _subject(step: Step, first: Step) -> Prose:
    """What the step's reason names where that of the first names something else."""
    own = [p for p, other in zip(step.reason, first.reason, strict=True) if p != other]
    own.sort(key=lambda part: (not isinstance(part, Name), isinstance(part, str)))
    return tuple(own[:1]) or ("the next step",)


def _step_blocks(reason: Prose, steps: list[Step]) -> Iterator[Block]:
    lines = tuple(line for step in steps for line in step.formulas)
    yield Paragraph(reason, bool(lines) and steps[0].rule in ROUTINE_RULES)
    if lines:
        yield Formulas(lines, is_numbered=True)
    yield from (StepCheck(step.check.name, step.check.passed, step.check.detail) for step in steps)


def printable(text: str) -> str:
    """Line breaks and control characters in a user's text become spaces."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def check_text(check: Check) -> str:
    return f"{check.name}: {check.detail}" if check.detail else check.name


def range_of(formula: Formula) -> Prose:
    """For which indices a line holds, or nothing if it has none."""
    indices = tuple(map(Position, formula.indices))
    if isinstance(formula, FormulaWithLimits):
        ranges = (
            relate(apply(",", *(index for index, _ in own)), "==", apply(",", low, ELLIPSIS, high))
            for (low, high), own in groupby(
                zip(indices, formula.limits, strict=True), itemgetter(1)
            )
        )
        return prose("for {}", listed(ranges))
    if formula.where is None:
        return prose("for all {}", apply(",", *indices)) if indices else ()
    if not indices:
        return prose("if {}", formula.where)
    return prose("for all {}", apply(":", apply(",", *indices), formula.where))


def continues(formula: Formula) -> bool:
    """Whether a line starts with its relation, and so goes on from the line above."""
    node = formula.node
    return isinstance(node, Relation) and len(node.sides) == len(node.relations)


def hangs(formulas: Sequence[Formula]) -> bool:
    """Whether these lines are aligned at their first relation, with a name to the left of it."""
    return all(
        not f.label
        and isinstance(f.node, Relation)
        and (continues(f) or isinstance(f.node.sides[0], Name))
        for f in formulas
    )


def premises_of(formulas: Sequence[Formula]) -> list[Node]:
    """What stands before each ⇒, if these lines are cases, which are aligned there."""
    chains = [f.node for f in formulas if isinstance(f.node, Relation) and not f.label]
    premises = [chain.sides[0] for chain in chains if chain.relations == ("=>",)]
    return premises if len(premises) == len(formulas) > 1 else []


def without_hints(document: Document) -> list[Block]:
    return [block for block in document if not isinstance(block, Hint)]


def with_checks_summed_up(document: Document) -> Document:
    """One line after the last step of a derivation, in place of all its checks that hold."""
    held = [place for place, b in enumerate(document) if isinstance(b, StepCheck) and b.passed]
    blocks = [None if place in held else block for place, block in enumerate(document)]
    if held:
        name = f"{len(held)} steps were each confirmed in a second, independent way"
        blocks[held[-1]] = Check(name, True) if held[1:] else document[held[0]]
    return [block for block in blocks if block is not None]


def brief(document: Document) -> Document:
    """No commentary, only the ends of a chain of equalities, and one line for the checks that hold.

    A check that failed or did not run always stays.
    """
    held = [place for place, b in enumerate(document) if isinstance(b, Check) and b.passed]
    blocks: list[Block] = []
    for place, block in enumerate(document):
        match block:
            case Paragraph(is_commentary=True):
                pass
            case Check(passed=True) if held[1:]:
                blocks += [Check(f"{len(held)} checks hold", True)] * (place == held[-1])
            case Formulas(lines):
                blocks.append(replace(block, lines=_chain_ends(lines)))
            case _:
                blocks.append(block)
    return blocks


def _chain_ends(lines: tuple[Formula, ...]) -> tuple[Formula, ...]:
    def is_link(line: Formula) -> bool:
        return (
            isinstance(line.node, Relation) and continues(line) and line.node.relations == ("==",)
        )

    kept: list[Formula] = []
    for line in lines:
        if kept and is_link(kept[-1]) and is_link(line):
            notes = (kept[-1].note, ("; ",) * bool(kept[-1].note and line.note), line.note)
            kept[-1] = replace(line, note=sum(notes, ()))
        else:
            kept.append(line)
    return tuple(kept)


def lowered(blocks: Iterable[Block]) -> list[Block]:
    """With every heading at the lowest level, for a report within another."""
    return [replace(b, level=3) if isinstance(b, Heading) else b for b in blocks]
