"""The verdict on a hand-written dual as a document, and as JSON."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from numeric.arrays import Numbers
from svmsym.explain.steps import Prose, prose
from svmsym.grading.function_values import PointWitness
from svmsym.grading.optimal_values import DataWitness
from svmsym.grading.verdict import Verdict
from svmsym.render.arrays import equations
from svmsym.render.derivation import prose_text
from svmsym.render.document import Block, Formulas, Heading, Paragraph, labelled, paragraph
from svmsym.render.numbers import number_text

TITLES = {"right": "The dual is right", "wrong": "The dual is wrong", "undecided": "Not confirmed"}
DIGITS = 10


def verdict_blocks(verdict: Verdict) -> Iterator[Block]:
    yield Heading(TITLES[verdict.status], level=1)
    yield from map(Paragraph, (verdict.reason, *verdict.notes))
    if verdict.differences:
        yield Heading("What differs" if verdict.status == "wrong" else "What seems to differ")
        yield from map(Paragraph, verdict.differences)
    if (witness := verdict.witness) is not None:
        yield Heading("Witness")
        multipliers = _without_round_off(witness.multipliers)
        lines = (
            *labelled("data", equations(witness.instance.written, False)),
            *labelled("multipliers", equations(multipliers, False)),
        )
        yield Formulas(lines) if lines else paragraph("There is nothing to choose.")
        yield Paragraph(_showing(witness))


def _without_round_off(values: Mapping[str, Numbers]) -> dict[str, Numbers]:
    largest = max((np.abs(value).max() for value in values.values()), default=0) or 1
    return {name: np.round(v, DIGITS - int(np.log10(largest))) for name, v in values.items()}


def _showing(witness: DataWitness | PointWitness) -> Prose:
    if isinstance(witness, DataWitness):
        optimum, found = (_rounded(value) for value in (witness.derived, witness.claimed))
        if (witness.claimed - witness.derived) * witness.instance.problem.sign > 0:
            return prose(
                "The primal's optimum is {}. Your dual allows these multipliers and gives {} "
                "there, but by weak duality no value of a dual lies beyond that optimum.",
                optimum, found,
            )  # fmt: skip
        return prose(
            "The primal's optimum is {}, but three searches of your dual all end at {}, with "
            "these multipliers.", optimum, found,
        )  # fmt: skip
    claimed, derived = (_rounded(value or 0) for value in (witness.claimed, witness.derived))
    if witness.broken is None:
        text = "Here your dual gives {}, but the dual function is {}. They differ by {}."
        return prose(text, claimed, derived, number_text(witness.gap, 3))
    broken = witness.broken.node
    if witness.claimed is None:
        text = "Here the dual function is {}, but your dual rules the point out by {}."
        return prose(text, derived, broken)
    text = "Here your dual gives {}, but the point breaks {}, so the Lagrangian is unbounded."
    return prose(text, claimed, broken)


def _rounded(value: float) -> str:
    return number_text(round(value, DIGITS))


def verdict_json(verdict: Verdict) -> dict[str, Any]:
    return {
        "status": verdict.status,
        "evidence": verdict.evidence,
        "reason": prose_text(verdict.reason),
        "notes": [prose_text(note) for note in verdict.notes],
        "differences": [prose_text(difference) for difference in verdict.differences],
        "witness": None if verdict.witness is None else _witness_json(verdict.witness),
    }


def _witness_json(witness: DataWitness | PointWitness) -> dict[str, Any]:
    is_data = isinstance(witness, DataWitness)
    return {
        "kind": "optima" if is_data else "functions",
        "data": {name: value.tolist() for name, value in witness.instance.floats.items()},
        "multipliers": {name: value.tolist() for name, value in witness.multipliers.items()},
        "claimed": witness.claimed,
        "derived": witness.derived,
    }
