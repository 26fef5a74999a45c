"""The perceptron and Adaline: one unit with net = ⟨w, x⟩ − θ, and the rules that train it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal, Unpack

import numpy as np

from numeric.arithmetic import rational, rationals
from numeric.arrays import Numbers
from numeric.gram import Gram, squared_norms
from numeric.textbook.online import RUNAWAY, Presentation, corrections
from svmsym.api.deriving import derive
from svmsym.api.inputs import prepared
from svmsym.api.options import DataOptions, Parameter, ParameterKeywords
from svmsym.arguments import checked
from svmsym.compile.instance import Instance, as_fractions, as_number, dense
from svmsym.data.givens import load_instance
from svmsym.data.options import ReadKeywords, ReadOptions
from svmsym.data.reading import DataLike
from svmsym.errors import InputError
from svmsym.explain.steps import Formula, Prose, prose
from svmsym.kernels.kernel import Kernel
from svmsym.kernels.matrices import is_rational, lambdified, rational_matrix
from svmsym.language.library import load_problem
from svmsym.language.numbers import parse_number
from svmsym.language.syntax import Name
from svmsym.lessons.lead_up import (
    CLASSIFIER,
    MAX_CELLS,
    FigureReport,
    landmarks,
    require_passes,
    require_small,
    typeset,
)
from svmsym.render.arrays import equations
from svmsym.render.document import Block, Heading, Paragraph, Table, display, paragraph
from svmsym.render.kernels import kernel_equation
from svmsym.render.numbers import number_node, number_text
from svmsym.solving.solvers.exact import EXACT_CELLS

MAX_KERNEL_POINTS = 1000
EXACT_PRODUCTS = 10**6
"""Presentations times weights up to which a run is in rationals."""
EXACT_DELTA_STEPS = 400
"""Each step of the delta rule lengthens the fractions, so it has a lower limit."""
LARGEST = 10**20
TRACED = 60
LISTED_WEIGHTS = 6

Status = Literal["converged", "cycles", "diverged", "stopped"]
ENDINGS = {
    "converged": "Epoch {} left no error.",
    "cycles": "Epoch {} brought back earlier weights, so the rule would repeat itself for ever.",
    "diverged": "By epoch {} the weights had grown out of bounds. Lower the rate.",
    "stopped": "Stopped at the limit, after epoch {}.",
}


@dataclass(frozen=True, repr=False)
class ThresholdUnit(FigureReport):
    """Output 1 where net ≥ 0, and else 0. The error is the label, as 0 or 1, minus the output."""

    weights: tuple[Fraction, ...]
    threshold: Fraction
    net: tuple[Fraction, ...]
    output: tuple[int, ...]
    error: tuple[int, ...]
    separation_point: Fraction | None
    """θ/w, with one input."""
    slope: Fraction | None
    """−w₁/w₂, with two."""

    def blocks(self) -> Iterator[Block]:
        yield Heading("Threshold unit", level=1)
        yield paragraph("The output is 1 where net = ⟨w, x⟩ − θ is at least 0, and else 0.")
        figures = {"separation point": self.separation_point, "slope": self.slope}
        lines = (Formula(number_node(v), label) for label, v in figures.items() if v is not None)
        yield display(*equations({"w": self.weights, "theta": self.threshold}, True), *lines)
        rows = zip(range(1, len(self.net) + 1), self.net, self.output, self.error, strict=True)
        if cells := tuple(tuple(map(number_text, row)) for row in rows):
            yield Table(("point", "net", "output", "error"), cells)


@checked
def threshold_unit(
    weights: Sequence[Parameter],
    threshold: Parameter = 0,
    data: DataLike = None,
    **reading: Unpack[ReadKeywords],
) -> ThresholdUnit:
    """A unit with the given weights, and what it makes of each point of the data."""
    w = tuple(parse_number(weight, "a weight") for weight in weights)
    theta = parse_number(threshold, "theta")
    net = labels = np.empty(0, dtype=object)
    if data is None:
        ReadOptions.of(reading).refuse("there are no data to read")
    else:
        instance = _labelled_points(data, ReadOptions.of(reading))
        require_small(instance, EXACT_CELLS)
        x = as_fractions(instance.rationals["x"])
        net, labels = x @ np.array(_one_each(w, x.shape[1])) - theta, instance.floats["y"] > 0
    output = (net >= 0).astype(int)
    return ThresholdUnit(
        w,
        theta,
        tuple(net),
        tuple(output.tolist()),
        tuple((labels - output).tolist()),
        separation_point=theta / w[0] if len(w) == 1 and w[0] else None,
        slope=-w[0] / w[1] if len(w) == 2 and w[1] else None,
    )


def _labelled_points(data: DataLike, reading: ReadOptions) -> Instance:
    return load_instance(load_problem(CLASSIFIER), data, reading=reading)


def _one_each(weights: Sequence[Fraction], count: int) -> Sequence[Fraction]:
    if len(weights) != count:
        raise InputError(f"the unit needs {count} weights here, not {len(weights)}")
    return weights


@dataclass(frozen=True)
class WeightUpdate:
    """Epochs and points count from 1. The weights and threshold are those after the step."""

    epoch: int
    point: int
    net: Any
    error: Any
    weights: tuple[Any, ...]
    threshold: Any


@dataclass(frozen=True, repr=False)
class NeuronTraining(FigureReport):
    """Numbers are fractions if `is_exact`. In the kernel form, the weights are the multipliers α.

    `steps` has the first presentations. `errors` has a figure for each epoch: the perceptron's
    mistakes during it, or Adaline's mean squared error after it, whose minimum is `least_squares`.
    """

    status: Status
    is_exact: bool
    rate: Fraction
    weights: tuple[Any, ...]
    threshold: Any
    steps: tuple[WeightUpdate, ...]
    errors: tuple[Any, ...]
    misclassified: int
    least_squares: float | None
    kernel: Kernel | None = field(repr=False)
    notes: tuple[str, ...]

    @property
    def epochs(self) -> int:
        return len(self.errors)

    def blocks(self) -> Iterator[Block]:
        is_delta, name = self.least_squares is not None, "w" if self.kernel is None else "alpha"
        yield Heading("Adaline's delta rule" if is_delta else "The perceptron rule", level=1)
        if self.notes:
            yield paragraph(" ".join(self.notes))
        yield Paragraph(self._rule())
        yield from self._trace(name)
        yield Heading("Result")
        arithmetic = "exact" if self.is_exact else "floating-point"
        ending = ENDINGS[self.status].format(f"{self.epochs:,}")
        wrong = f"Points on the wrong side: {self.misclassified}."
        yield paragraph(f"{ending} {wrong} The arithmetic was {arithmetic}.")
        if self.status != "diverged":
            yield display(*equations({name: self.weights, "theta": self.threshold}, self.is_exact))
        rows = [(f"{e:,}", number_text(self.errors[e - 1], 5)) for e in landmarks(self.epochs)]
        rows += [("least possible", number_text(self.least_squares, 5))] if is_delta else []
        yield Table(("epoch", "mean squared error" if is_delta else "mistakes"), tuple(rows))

    def _rule(self) -> Prose:
        net, move = prose("net = {}", typeset("dot(w, x) - theta")), "η·e·x to w"
        if self.kernel is not None:
            total = typeset("sum[j](alpha[j]*y[j]*K(x[j], x)) - theta")
            net, move = (
                prose("{} and net = {}", kernel_equation(self.kernel), total),
                "η·|e| to its α",
            )
        error = "the label, as 0 or 1, minus the output, which is 1 where net ≥ 0"
        return prose(
            "With {}, the error e is {}. At the rate η = {}, each point adds {}, and takes η·e "
            "from θ unless that is fixed.",
            net,
            error if self.least_squares is None else "the label, as ±1, minus net",
            number_text(self.rate),
            move,
        )

    def _trace(self, name: str) -> Iterator[Block]:
        yield Heading("Steps" if len(self.steps) < TRACED else f"The first {TRACED} steps")
        listed = len(self.weights) if len(self.weights) <= LISTED_WEIGHTS else 0
        weights = (Name(name, (str(k + 1),)) for k in range(listed))
        rows = (
            (s.epoch, s.point, s.net, s.error, *s.weights[:listed], s.threshold) for s in self.steps
        )
        yield Table(
            ("epoch", "point", "net", "e", *weights, Name("theta")),
            tuple(tuple(number_text(value, 4) for value in row) for row in rows),
        )


@checked
def perceptron(
    data: DataLike,
    *,
    rate: Parameter = 1,
    weights: Sequence[Parameter] = (),
    threshold: Parameter = 0,
    fixed_threshold: bool = False,
    epochs: int = 100,
    kernel: str | None = None,
    **options: Unpack[ParameterKeywords],
) -> NeuronTraining:
    """Rosenblatt's rule on the points in order, until an epoch has no mistake.

    Args:
        weights: Where to start; by default at 0.
        kernel: Any kernel, even "linear", selects the form that keeps a multiplier for each point.
        options: The kernel's parameters, and the options of `read_data`.
    """
    chosen = DataOptions.of(options, kernel or "linear")
    instance, fitted = prepared(derive(CLASSIFIER).functions, data, chosen)
    rule = _Rule(
        instance, fitted if kernel else None, parse_number(rate, "the rate"), is_delta=False
    )
    return rule.run(weights, threshold, fixed_threshold, epochs)


@checked
def adaline(
    data: DataLike,
    *,
    rate: Parameter = None,
    weights: Sequence[Parameter] = (),
    threshold: Parameter = 0,
    fixed_threshold: bool = False,
    epochs: int = 20,
    **reading: Unpack[ReadKeywords],
) -> NeuronTraining:
    """The delta rule, which descends on the squared error of net against labels ±1.

    The default rate is the greatest power of 10 at which no step overshoots its own point.
    """
    instance = _labelled_points(data, ReadOptions.of(reading))
    if rate is None:
        longest = squared_norms(instance.floats["x"]).max() + 1
        rate = Fraction(1, 10 ** math.ceil(math.log10(longest)))
    rule = _Rule(instance, None, parse_number(rate, "the rate"), is_delta=True)
    return rule.run(weights, threshold, fixed_threshold, epochs)


@dataclass(frozen=True)
class _Rule:
    """All three rules are one loop, with θ as the weight of an input that is always −1."""

    instance: Instance
    kernel: Kernel | None
    rate: Fraction
    is_delta: bool

    def run(
        self, weights: Sequence[Parameter], threshold: Parameter, is_fixed: bool, epochs: int
    ) -> NeuronTraining:
        self._require_sound(epochs)
        is_exact = self._is_exact(epochs)
        inputs, moves, y = self._arrays(is_exact, is_fixed)
        width = inputs.shape[1] - 1
        given = [parse_number(weight, "a weight") for weight in weights] or [Fraction(0)] * width
        start = rationals([*_one_each(given, width), parse_number(threshold, "theta")])
        if any(np.abs(array).max() > LARGEST for array in (inputs, moves, start)):
            raise InputError(f"inputs, steps and weights must be below {LARGEST:.0e}. Scale them.")
        start = start if is_exact else start.astype(float)
        if self.is_delta:
            passes = corrections(inputs, moves, y, start, lambda net: net)
        else:
            passes = corrections(inputs, moves, (y + 1) / 2, start, lambda net: int(net >= 0))
        status: Status = "stopped"
        steps, errors, seen = list[WeightUpdate](), list[Any](), {tuple(start)}
        while status == "stopped" and len(errors) < epochs:
            epoch = next(passes)
            steps += [_step(len(errors) + 1, shown) for shown in epoch[: TRACED - len(steps)]]
            last, mistakes = epoch[-1].weights, sum(bool(shown.error) for shown in epoch)
            errors.append(
                as_number(((y - inputs @ last) ** 2).sum() / len(y)) if self.is_delta else mistakes
            )
            if np.abs(last).max() > RUNAWAY:
                status = "diverged"
            elif not mistakes:
                status = "converged"
            elif is_exact and not self.is_delta:
                status = "cycles" if tuple(last) in seen else status
                seen.add(tuple(last))
        fixed = start[-1] if is_fixed else None
        return NeuronTraining(
            status=status,
            is_exact=is_exact,
            rate=self.rate,
            weights=tuple(map(as_number, last[:-1])),
            threshold=as_number(last[-1]),
            steps=tuple(steps),
            errors=tuple(errors),
            misclassified=int(((inputs @ last >= 0) != (y > 0)).sum()),
            least_squares=_least_squares(inputs, y, fixed) if self.is_delta else None,
            kernel=self.kernel,
            notes=self.instance.notes,
        )

    def _require_sound(self, epochs: int) -> None:
        require_small(self.instance, MAX_CELLS)
        require_passes(epochs, count := len(self.instance.written["y"]))
        if self.rate <= 0:
            raise InputError(f"the rate must be positive, not {self.rate}")
        if self.kernel and count > MAX_KERNEL_POINTS:
            raise InputError(f"the kernel form takes up to {MAX_KERNEL_POINTS:,} points")

    def _is_exact(self, epochs: int) -> bool:
        count, width = self.instance.written["x"].shape
        if self.kernel and not is_rational(self.kernel):
            return False
        is_short = epochs * count * max(width, count if self.kernel else 0) <= EXACT_PRODUCTS
        return bool(is_short and (not self.is_delta or epochs * count <= EXACT_DELTA_STEPS))

    def _arrays(self, is_exact: bool, is_fixed: bool) -> tuple[Numbers, Numbers, Numbers]:
        """Each point's inputs, its move for an error of 1, and its label."""
        givens = self.instance.rationals if is_exact else self.instance.floats
        inputs = moves = x = dense(givens["x"])
        y = givens["y"]
        if self.kernel:
            kernel = self.kernel
            matrix = rational_matrix(kernel, x) if is_exact else Gram(x, lambdified(kernel)).whole()
            inputs, moves = matrix * y, np.diag(y)
        minus_one, rate = -y * y, rational(self.rate) if is_exact else float(self.rate)
        moves = np.column_stack([moves, minus_one * int(not is_fixed)])
        return np.column_stack([inputs, minus_one]), moves * rate, y


def _step(epoch: int, shown: Presentation) -> WeightUpdate:
    net, error, *weights, theta = map(as_number, (shown.net, shown.error, *shown.weights))
    return WeightUpdate(epoch, shown.point + 1, net, error, tuple(weights), theta)


def _least_squares(inputs: Numbers, y: Numbers, fixed_threshold: Any) -> float:
    matrix, targets = inputs.astype(float), y.astype(float)
    if fixed_threshold is not None:
        matrix, targets = matrix[:, :-1], targets + float(fixed_threshold)
    return float(np.mean((matrix @ np.linalg.lstsq(matrix, targets)[0] - targets) ** 2))
