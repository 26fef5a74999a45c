"""The capacity of hyperplanes on given points: the radius–margin bound, and shattering."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import product
from typing import Unpack

import numpy as np

from numeric.arrays import Numbers
from svmsym.api.deriving import derive
from svmsym.api.inputs import prepared
from svmsym.api.options import DataOptions, Keywords, Parameter
from svmsym.arguments import checked
from svmsym.compile.binding import instantiate
from svmsym.data.reading import DataLike
from svmsym.data.spelling import counted
from svmsym.errors import InputError, UnsupportedError
from svmsym.kernels.kernel import Kernel
from svmsym.kernels.matrices import is_rational
from svmsym.lessons.bounds import RiskBound, risk_bound
from svmsym.lessons.lead_up import CLASSIFIER, FigureReport, optimum, require_small
from svmsym.render.document import Block, Heading, Table, display, paragraph
from svmsym.render.kernels import kernel_equation
from svmsym.render.numbers import number_text
from svmsym.solving.attempt import is_indefinite
from svmsym.solving.options import SolverOptions
from svmsym.solving.pipeline import solve_instance
from svmsym.solving.solution import Contradiction, Result

BALL = "svdd"
"""At its default C = 1 no slack pays, so this is the least ball around the points."""
MAX_SHATTERED = 10
MAX_SHATTERED_CELLS = 2000
LISTED_LABELLINGS = 16
DISTINCT = 1e-9
"""Two values of f, rounded to floats, surely differ if they do so by this share of the largest."""
RATIO_ERROR = 1e-7
"""The relative error of two solves in floats, which must not round a whole R²/ρ² up."""


@dataclass(frozen=True, repr=False)
class RadiusMargin(FigureReport):
    """The squares and their `ratio` are fractions where both problems were solved exactly.

    The margin is the distance from the hyperplane to the nearest point, 1/‖w‖.
    """

    squared_radius: Fraction | float
    squared_margin: Fraction | float
    ratio: Fraction | float
    vc_dimension: int
    risk: RiskBound
    kernel: Kernel = field(repr=False)

    @property
    def radius(self) -> float:
        return math.sqrt(self.squared_radius)

    @property
    def margin(self) -> float:
        return math.sqrt(self.squared_margin)

    def blocks(self) -> Iterator[Block]:
        yield Heading("The radius-margin bound", level=1)
        yield display(kernel_equation(self.kernel))
        yield paragraph(
            "The dual of the least enclosing ball gives the radius R, and that of the hard margin "
            "gives ρ = 1/‖w‖. Round R²/ρ² up, or take the dimension of the space if that is less. "
            "Hyperplanes with this margin in this ball have a VC dimension of at most 1 more."
        )
        figures = {
            "R²": self.squared_radius,
            "R": self.radius,
            "ρ²": self.squared_margin,
            "ρ": self.margin,
            "R²/ρ²": self.ratio,
            "VC dimension at most": self.vc_dimension,
        }
        yield Table(("", ""), tuple((name, number_text(v)) for name, v in figures.items()))
        yield from self.risk.statement()
        yield paragraph(
            "That bound is for a class that was fixed before the data were seen. Here R and ρ "
            "come from the data, so it is a guide and not a guarantee."
        )


@checked
def radius_margin(
    data: DataLike, *, delta: Parameter = 0.05, **options: Unpack[Keywords]
) -> RadiusMargin:
    """`options` are the kernel with its parameters, and those of `read_data`."""
    classifier, ball = derive(CLASSIFIER), derive(BALL)
    instance, kernel = prepared(classifier.functions, data, DataOptions.of(options))
    points = instance.written["x"]
    squared_norm = 2 * _objective(optimum(classifier, instance, kernel))
    if not squared_norm:
        raise InputError("the data hold one class only, so there is no margin")
    squared_radius = _objective(optimum(ball, instantiate(ball.problem, {"x": points}), kernel))
    ratio = squared_radius * squared_norm
    least = math.ceil(ratio if isinstance(ratio, Fraction) else ratio * (1 - RATIO_ERROR))
    h = 1 + min(least, points.shape[1] if kernel.is_linear and not kernel.substrings else least)
    risk = risk_bound(points.shape[0], h, 0, delta)
    return RadiusMargin(squared_radius, 1 / squared_norm, ratio, h, risk, kernel)


def _objective(result: Result) -> Fraction | float:
    assert result.dual_objective is not None
    return Fraction(result.exact["objective"].item()) if result.exact else result.dual_objective


@dataclass(frozen=True, repr=False)
class Shattering(FigureReport):
    """`inseparable` has one of each two opposite labellings that no hyperplane gives."""

    points: int
    dimension: int
    separable: int
    inseparable: tuple[tuple[int, ...], ...]
    is_shattered: bool
    is_exact: bool
    kernel: Kernel = field(repr=False)

    def blocks(self) -> Iterator[Block]:
        yield Heading("Shattered" if self.is_shattered else "Not shattered", level=1)
        yield display(kernel_equation(self.kernel))
        arithmetic = "exact arithmetic" if self.is_exact else "long floats, for want of rationals"
        yield paragraph(
            f"Hyperplanes give {self.separable:,} of the {2**self.points:,} labellings of these "
            f"points, which have {counted(self.dimension, 'coordinate')}. The hard-margin problem "
            f"decided each, in {arithmetic}."
        )
        if self.is_shattered:
            yield paragraph(f"So the VC dimension is at least {self.points}.")
            return
        listed = self.inseparable[:LISTED_LABELLINGS]
        among = ", among others," * (len(listed) < len(self.inseparable))
        yield paragraph(f"These labellings{among} and their opposites cannot be had:")
        header = tuple(f"y{k + 1}" for k in range(self.points))
        yield Table(header, tuple(tuple(map(number_text, labels)) for labels in listed))


@checked
def shatter(data: DataLike, **options: Unpack[Keywords]) -> Shattering:
    """Can hyperplanes give these points every labelling? Every column of a table is a coordinate.

    `options` are the kernel with its parameters, and those of `read_data`.
    """
    if "C" in (chosen := DataOptions.of(options)).given:
        raise InputError("C would have no effect: each labelling is decided by the hard margin")
    unlabelled, kernel = prepared(derive(BALL).functions, data, chosen)
    points = unlabelled.written["x"]
    if (count := points.shape[0]) > MAX_SHATTERED:
        raise InputError(f"shattering is checked for up to {MAX_SHATTERED} points, not {count:,}")
    require_small(unlabelled, MAX_SHATTERED_CELLS)
    if is_indefinite(unlabelled, kernel):
        raise UnsupportedError("the kernel matrix is indefinite, so it stands for no hyperplanes")
    inseparable = _inseparable(points, kernel)
    separable = 2**count - 2 * len(inseparable)
    return Shattering(
        count,
        points.shape[1],
        separable,
        tuple(inseparable),
        not inseparable,
        is_rational(kernel),
        kernel,
    )


def _inseparable(points: Numbers, kernel: Kernel) -> list[tuple[int, ...]]:
    """The labellings whose first label is +1 that no hyperplane gives.

    Each solve decides more than its own. A hyperplane can be shifted past one point after another,
    and the points of a witness cannot be separated whatever labels the others have.
    """
    classifier, how = (
        derive(CLASSIFIER),
        SolverOptions("exact", witnesses=False, other_optima=False),
    )
    labellings = np.array([(1, *rest) for rest in product((1, -1), repeat=points.shape[0] - 1)])

    def sharing(labels: Numbers) -> Numbers:
        """The labellings that have these labels, or their opposites, wherever they are not 0."""
        return np.asarray(np.abs(labellings @ labels) == np.count_nonzero(labels))

    separable, inseparable = sharing(labellings[0]), np.zeros(len(labellings), dtype=bool)
    for place, labels in enumerate(labellings):
        if separable[place] or inseparable[place]:
            continue
        instance = instantiate(classifier.problem, {"x": points, "y": labels})
        result = solve_instance(classifier.functions, instance, kernel, how)
        if isinstance(result.witness, Contradiction):
            (weights,) = result.witness.weights.values()
            inseparable |= sharing(labels * (weights != 0))
        elif result.status == "optimal" and result.decision is not None:
            heights = np.sort(result.decision)
            is_gap = np.diff(heights) > DISTINCT * np.abs(heights).max()
            for height in heights[:-1][is_gap]:
                separable |= sharing(np.where(result.decision > height, 1, -1))
        else:
            text = f"the labelling {tuple(labels.tolist())} was left undecided: {result.status}"
            raise UnsupportedError(text)
    return list(map(tuple, labellings[inseparable].tolist()))
