"""The form that these solvers take, and the measure of how near a point is to its optimum."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from numeric.arrays import Floats
from numeric.forms import Tolerance
from numeric.separable.design import Design
from numeric.separable.terms import Separable

LARGEST_COST = 100
"""An objective past this much for each unit of a is owed to a constant or to an outlier's target.

Neither says how exact the weights must be, so the excess does not excuse a breach of κu = z.
"""


@dataclass(frozen=True)
class SeparableProgram:
    """minimise Σⱼ zⱼ²/(2κⱼ) + φ(a) + constant, where z = Mᵀa + offset and κ is the `curvature`.

    Where κⱼ is 0, the term stands for the equality zⱼ = 0. The primal is to minimise
    Σⱼ κⱼuⱼ²/2 − ⟨u, offset⟩ + φ*(−Mu), so u holds the weights and the equalities' multipliers.
    Behind a kernel, z and u hold coefficients over the points, and products are the kernel's.
    """

    design: Design
    offset: Floats
    curvature: Floats
    terms: Separable
    constant: float = 0.0


class Point(NamedTuple):
    a: Floats
    u: Floats


class Measure(NamedTuple):
    """`gap` bounds the duality gap, and `balance` is its part that is due to κu ≠ z.

    `violation` is the largest slope along which a could still descend, or else the largest
    relative breach of κu = z.
    """

    objective: float
    gap: float
    balance: float
    violation: float

    def meets(self, tolerance: Tolerance) -> bool:
        is_close = tolerance.gap is None or self.gap <= tolerance.gap * abs(self.objective)
        is_level = tolerance.violation is None or self.violation <= tolerance.violation
        return is_close and is_level and bool(np.isfinite(self.objective))


@dataclass(frozen=True)
class SeparableSolution:
    """`bound_multipliers` are positive at an upper bound, and negative at a lower one.

    `image` is u, times the kernel matrix if there is one. A program without an optimum only shows
    itself in a `measure` that meets no tolerance.
    """

    point: Point
    image: Floats
    bound_multipliers: Floats
    block_multipliers: Floats
    measure: Measure
    steps: int
    method: str


def measured(
    program: SeparableProgram,
    point: Point,
    image: Floats,
    z: tuple[Floats, Floats],
    slopes: Floats,
    bends: Floats,
) -> Measure:
    """`z` comes with its image. `slopes` is −Mu − ∇φ(a), and `bends` is φ″(a).

    Both parts of the gap are those of the Fenchel–Young inequality. An equality that is not met
    counts with what its multipliers could gain by that.
    """
    (a, u), kappa = point, program.curvature
    inverse = np.divide(1, kappa, out=np.zeros_like(kappa), where=kappa > 0)
    error = kappa * u - z[0]
    balance = abs(float((error * inverse) @ (kappa * image - z[1]))) / 2
    square = abs(float((z[0] * inverse) @ z[1])) / 2
    objective = square + program.terms.value(a) + program.constant
    scale = square + min(abs(objective), LARGEST_COST * float(np.abs(a).sum()))
    breach = (balance / (scale or 1)) ** 0.5
    for columns, size in program.design.sizes(a, kappa == 0):
        errors, own = np.abs(error[columns]), np.abs(u[columns])
        worst, usual = float(errors.max()), own.sum() / max(np.count_nonzero(own), 1)
        balance += float(errors @ np.maximum(own, usual))
        breach = max(breach, worst / (size + np.abs(program.offset[columns]).max() or 1))
    gap, steepest = program.terms.gap(a, slopes, bends)
    return Measure(objective, balance + gap, balance, max(breach, steepest))
