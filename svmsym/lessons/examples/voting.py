"""A case of several classes: two-class machines, and how their values make one prediction."""

from collections import Counter
from itertools import combinations
from typing import Literal

import numpy as np

from numeric.arrays import Floats
from svmsym.api.deriving import derive
from svmsym.api.solving import solve
from svmsym.compile.instance import dense
from svmsym.data import DataTable
from svmsym.errors import InputError
from svmsym.lessons.examples.case import CaseResult, ProblemCase
from svmsym.lessons.examples.figures import figures
from svmsym.lessons.examples.solving import binary_subproblem, table_blocks
from svmsym.models.classes import winners
from svmsym.render.document import Block, paragraph
from svmsym.render.points import numbered

MOST_CLASSES = 10
RULES = {
    "one-vs-all": "Each class has a machine against all the others, and the greatest value wins.",
    "one-vs-one": "Each pair of classes has a machine, which votes for the first of the two if its "
    "value is positive. The most votes win, and a tie goes to the class that comes first.",
}


class VoteCase(ProblemCase, tag="vote", kw_only=True, frozen=True):
    scheme: Literal["one-vs-all", "one-vs-one"]

    def run(self) -> CaseResult:
        table = self.read_table()
        classes = list(dict.fromkeys(table.spelled_labels or ()))
        if not 2 <= len(classes) <= MOST_CLASSES:
            raise InputError(f"a vote needs from 2 to {MOST_CLASSES} classes, not {len(classes)}")
        is_paired = self.scheme == "one-vs-one"
        sides = list(combinations(classes, 1 + is_paired))
        values = self._values(table, sides)
        letters = [chr(ord("A") + k) if k < 26 else str(k) for k in range(len(sides))]
        names = (" against ".join([*side, "the rest"][:2]) for side in sides)
        legend = "; ".join(
            f"{letter} is {name}" for letter, name in zip(letters, names, strict=True)
        )
        blocks: list[Block] = [paragraph("{} Here {}.", RULES[self.scheme], legend)]
        columns = {
            letter: [f"{value:.3f}".replace("-", "−") for value in column]
            for letter, column in zip(letters, values.T, strict=True)
        }
        known = figures(decision=values)
        if is_paired:
            votes = [[s[int(v <= 0)] for s, v in zip(sides, row, strict=True)] for row in values]
            counts = [Counter(row) for row in votes]
            columns["votes"] = [", ".join(f"{c} {n}" for c, n in t.most_common()) for t in counts]
            known |= figures(votes=votes)
        places = winners("votes" if is_paired else "largest", values, len(classes))
        predicted = [classes[k] for k in places]
        correct = int(np.sum(np.array(predicted) == np.array(table.spelled_labels)))
        blocks += numbered({**columns, "winner": predicted})
        blocks.append(paragraph(f"{correct} of the {len(predicted)} points are right."))
        known |= figures(predicted=predicted, correct=correct)
        return CaseResult(blocks, known, table_blocks(table))

    def _values(self, table: DataTable, sides: list[tuple[str, ...]]) -> Floats:
        """A row for each point, and a column for each machine."""
        derivation = derive(self.problem)
        machines = (
            solve(derivation, binary_subproblem(table, *side), **self.options).in_numbers()
            for side in sides
        )
        return np.column_stack([machine.predict(dense(table.features)) for machine in machines])
