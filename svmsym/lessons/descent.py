"""Stochastic gradient descent on the soft-margin primal, measured against the dual's optimum."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Unpack

import numpy as np

from numeric.textbook.online import hinge_descent
from svmsym.api.deriving import derive
from svmsym.api.inputs import prepared
from svmsym.api.options import DataOptions, GivenKeywords
from svmsym.arguments import checked
from svmsym.compile.instance import dense
from svmsym.data.reading import DataLike
from svmsym.errors import InputError
from svmsym.explain.steps import Check
from svmsym.lessons.lead_up import (
    MAX_CELLS,
    FigureReport,
    landmarks,
    optimum,
    require_passes,
    require_small,
    typeset,
)
from svmsym.render.arrays import equations
from svmsym.render.document import Block, Heading, Table, display, labelled, paragraph
from svmsym.render.numbers import number_text
from svmsym.solving.options import DEFAULT_TOLERANCE

OPTIMUM_ERROR = 10 * DEFAULT_TOLERANCE
"""How far the optimum may be off, relative to it: it is only solved to that tolerance."""


@dataclass(frozen=True, repr=False)
class GradientDescent(FigureReport):
    """`objectives` has the primal's value after each epoch, and `w` and `b` are the last point."""

    C: float
    objectives: tuple[float, ...]
    w: tuple[float, ...]
    b: float
    optimum: float
    optimal_w: tuple[float, ...]
    optimal_b: float

    @property
    def excess(self) -> tuple[float, ...]:
        """Of each objective over the optimum, relative to it."""
        return tuple(value / self.optimum - 1 for value in self.objectives)

    def blocks(self) -> Iterator[Block]:
        yield Heading("Stochastic gradient descent on the primal", level=1)
        text = (
            "Each step follows one point's subgradient of {}, with C = {}. Descent alone cannot "
            "tell how far it is from the optimum. Solving the dual gives the optimal value, {}."
        )
        primal = typeset("dot(w, w)/2 + C*sum[i](max(0, 1 - y[i]*(dot(w, x[i]) + b)))")
        yield paragraph(text, primal, number_text(self.C), number_text(self.optimum))
        excess = self.excess
        rows = (
            (f"{e:,}", number_text(self.objectives[e - 1]), f"{max(excess[e - 1], 0):.3%}")
            for e in landmarks(len(excess))
        )
        yield Table(("epoch", "objective", "above the optimum"), tuple(rows))
        descended = labelled("descent", equations({"w": self.w, "b": self.b}, False))
        best = equations({"w": self.optimal_w, "b": self.optimal_b}, False)
        yield display(*descended, *labelled("from the dual", best))
        yield Check("no objective lies below the dual's optimum", min(excess) >= -OPTIMUM_ERROR)


@checked
def sgd(
    data: DataLike, *, epochs: int = 100, seed: int = 0, **options: Unpack[GivenKeywords]
) -> GradientDescent:
    """`options` are `given`, which may set C, and those of `read_data`."""
    if seed < 0:
        raise InputError(f"the seed is 0 or more, not {seed}")
    derivation = derive("soft-margin")
    instance, kernel = prepared(derivation.functions, data, DataOptions.of(options))
    require_small(instance, MAX_CELLS)
    x, y, C = dense(instance.floats["x"]), instance.floats["y"], float(instance.floats["C"])
    require_passes(epochs, len(x))
    if np.ptp(y) == 0:
        raise InputError("the data hold one class only, so there is nothing to descend on")
    best = optimum(derivation, instance, kernel)
    objectives = []
    for w, b in islice(hinge_descent(x, y, C, seed), epochs):
        objectives.append(float(w @ w / 2 + C * np.maximum(0, 1 - y * (x @ w + b)).sum()))
    assert best.dual_objective is not None
    return GradientDescent(
        C,
        tuple(objectives),
        tuple(w.tolist()),
        b,
        best.dual_objective,
        tuple(best.primal["w"].tolist()),
        float(best.primal["b"]),
    )
