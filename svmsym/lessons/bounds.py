"""How many samples learning takes, and how far the training error may be trusted."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from svmsym.api.options import Parameter
from svmsym.arguments import checked
from svmsym.errors import InputError
from svmsym.explain.steps import Formula, prose
from svmsym.language.numbers import parse_number
from svmsym.language.syntax import relate
from svmsym.lessons.lead_up import FigureReport, typeset
from svmsym.render.document import Block, Formulas, Heading, Table, paragraph
from svmsym.render.numbers import number_node, number_text

SMALLEST = Fraction(1, 10**12)
LARGEST = 10**300


@dataclass(frozen=True, repr=False)
class PacBound(FigureReport):
    """Numbers of samples that suffice; each is None if its measure of the class was not given."""

    epsilon: Fraction
    delta: Fraction
    consistent: int | None
    agnostic: int | None
    by_vc_dimension: int | None

    def blocks(self) -> Iterator[Block]:
        yield Heading("PAC sample bounds", level=1)
        yield paragraph(
            "With probability at least 1 − δ, this many independent samples keep the true error "
            f"within ε of the training error, for ε = {number_text(self.epsilon)} and δ = "
            f"{number_text(self.delta)}. A consistent learner has no training error."
        )
        rows = (
            ("consistent", "(ln|H| + ln(1/δ))/ε", self.consistent),
            ("any", "(ln|H| + ln(1/δ))/(2ε²)", self.agnostic),
            ("consistent", "(4 log2(2/δ) + 8h log2(13/ε))/ε", self.by_vc_dimension),
        )
        yield Table(
            ("learner", "bound", "samples"), tuple((*row, f"{n:,}") for *row, n in rows if n)
        )


@checked
def pac_bound(
    epsilon: Parameter,
    delta: Parameter = 0.05,
    *,
    hypotheses: Parameter = None,
    vc_dimension: Parameter = None,
) -> PacBound:
    """For a finite class of so many `hypotheses`, or any class of this VC dimension."""
    error, risk = _probability(epsilon, "epsilon"), _probability(delta, "delta")
    if hypotheses is None and vc_dimension is None:
        raise InputError("give the number of hypotheses, or the VC dimension")
    consistent = agnostic = by_dimension = None
    if hypotheses is not None:
        nats = Fraction(math.log(_count(hypotheses, "the number of hypotheses")) - math.log(risk))
        consistent, agnostic = math.ceil(nats / error), math.ceil(nats / (2 * error**2))
    if vc_dimension is not None:
        h = _count(vc_dimension, "the VC dimension")
        bits = 4 * math.log2(2 / risk) + 8 * h * math.log2(13 / error)
        by_dimension = math.ceil(Fraction(bits) / error)
    return PacBound(error, risk, consistent, agnostic, by_dimension)


@dataclass(frozen=True, repr=False)
class RiskBound(FigureReport):
    """With probability 1 − `delta`, the true risk is at most `bound`; past 1 that says nothing."""

    samples: int
    vc_dimension: int
    delta: Fraction
    empirical_risk: Fraction
    confidence: float
    bound: float

    def blocks(self) -> Iterator[Block]:
        yield Heading("The VC risk bound", level=1)
        yield from self.statement()

    def statement(self) -> Iterator[Block]:
        yield paragraph(
            f"For N = {self.samples:,} samples, VC dimension h = {self.vc_dimension:,} and δ = "
            f"{number_text(self.delta)}, with probability 1 − δ the true risk exceeds the "
            "empirical risk by at most the confidence term."
        )
        term = typeset("sqrt((h*(log(2*N/h) + 1) + log(4/delta))/N)")
        note = prose("at h = 2N") if self.vc_dimension > 2 * self.samples else ()
        lines = (
            Formula(number_node(self.empirical_risk), "empirical risk"),
            Formula(relate(term, "~", number_node(self.confidence, 5)), "confidence", note=note),
            Formula(number_node(self.bound, 5), "true risk at most"),
        )
        yield Formulas(lines)
        if self.bound >= 1:
            yield paragraph("No risk exceeds 1, so the bound says nothing here.")


@checked
def risk_bound(
    samples: Parameter,
    vc_dimension: Parameter,
    empirical_risk: Parameter = 0,
    delta: Parameter = 0.05,
) -> RiskBound:
    """Vapnik's bound on the probability of an error."""
    count, h = _count(samples, "the number of samples"), _count(vc_dimension, "the VC dimension")
    observed = parse_number(empirical_risk, "the empirical risk")
    risk = _probability(delta, "delta")
    if not 0 <= observed <= 1:
        raise InputError(f"the empirical risk lies between 0 and 1, not {empirical_risk}")
    # Sauer's lemma needs h ≤ 2N. Beyond that the formula would fall again, so it is held level.
    held = min(h, 2 * count)
    confidence = math.sqrt((held * (math.log(2 * count / held) + 1) + math.log(4 / risk)) / count)
    return RiskBound(count, h, risk, observed, confidence, float(observed) + confidence)


def _probability(value: Parameter, name: str) -> Fraction:
    if not SMALLEST <= (number := parse_number(value, name)) < 1:
        raise InputError(f"{name} must be below 1 and at least {float(SMALLEST):g}, not {value}")
    return number


def _count(value: Parameter, name: str) -> int:
    if (number := parse_number(value, name)).denominator != 1 or not 1 <= number <= LARGEST:
        raise InputError(f"{name} must be a whole number from 1 to {LARGEST:.0e}, not {value}")
    return int(number)
