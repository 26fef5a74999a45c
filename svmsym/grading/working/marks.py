"""What is said of each line of a working."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from numeric.arrays import Floats
from svmsym.duality.constraint import Constraint
from svmsym.explain.steps import Formula, Prose

LineVerdict = Literal["right", "wrong", "follows", "skipped", "unreadable", "undecided"]
"""A line `follows` if it is false, but a fair consequence of an earlier wrong one."""
Kind = Literal[
    "prose",
    "primal",
    "definition",
    "lagrangian",
    "stationarity",
    "substitution",
    "dual objective",
    "dual constraint",
    "optimality",
    "unknown",
]
"""A line of "optimality" holds at the optimum only, as complementary slackness does."""


@dataclass(frozen=True)
class Counterexample:
    """Small values of the names, and what goes wrong there."""

    values: Mapping[str, Floats]
    showing: Prose


@dataclass(frozen=True)
class MarkedLine:
    """`line` counts the lines of the file from 1. `correction` is in the student's own names.

    `unknowns` are those of the primal whose stationarity the line writes out, and `multipliers`
    the problem's own whose complementary slackness it does. It `says` these relations, where a
    formula F for L stands as F = 0. It `is_idle` if it is about L and uses no stationarity.
    """

    line: int
    text: str
    verdict: LineVerdict
    kind: Kind
    reason: Prose = ()
    correction: tuple[Formula, ...] = ()
    counterexample: Counterexample | None = None
    unknowns: tuple[str, ...] = ()
    multipliers: tuple[str, ...] = ()
    says: tuple[Constraint, ...] = field(default=(), repr=False, compare=False)
    is_idle: bool = False


@dataclass(frozen=True)
class MarkedWorking:
    """Every line that is not blank, in order."""

    lines: tuple[MarkedLine, ...]

    @property
    def first_wrong_line(self) -> int | None:
        return next((line.line for line in self.lines if line.verdict == "wrong"), None)

    @property
    def status(self) -> Literal["right", "wrong", "undecided"]:
        """A working is right if it has mathematics, and all of that is right."""
        verdicts = {line.verdict for line in self.lines} - {"skipped"}
        return "wrong" if "wrong" in verdicts else "right" if verdicts == {"right"} else "undecided"

    @property
    def passed(self) -> bool:
        return self.status == "right"
