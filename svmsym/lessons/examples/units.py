"""A case of one neuron: with the weights that it is given, or trained from them."""

from typing import Any, Literal

from svmsym.api.report import Report
from svmsym.data.givens import load_instance
from svmsym.language.library import load_problem
from svmsym.lessons.examples.case import CaseResult, ExampleCase, body
from svmsym.lessons.examples.figures import figures
from svmsym.lessons.lead_up import CLASSIFIER
from svmsym.lessons.neurons import adaline, perceptron, threshold_unit
from svmsym.render.points import points_table

UNNUMBERED = ("steps", "kernel", "notes")


class NeuronCase(ExampleCase, tag="neuron", kw_only=True, frozen=True):
    """Without a `rule`, the weights stay as they are."""

    weights: list[Any] = []
    threshold: Any = 0
    data: dict[str, Any] | None = None
    rule: Literal["perceptron", "adaline"] | None = None
    rate: Any = 1

    def run(self) -> CaseResult:
        if self.rule is None:
            report: Report = threshold_unit(self.weights, self.threshold, self.data)
        else:
            train = perceptron if self.rule == "perceptron" else adaline
            report = train(
                self.data, rate=self.rate, weights=self.weights, threshold=self.threshold
            )
        known = figures(**{name: v for name, v in vars(report).items() if name not in UNNUMBERED})
        if self.data is None:
            return CaseResult(body(report), known)
        instance = load_instance(load_problem(CLASSIFIER), self.data)
        return CaseResult(body(report), known, points_table(instance))
