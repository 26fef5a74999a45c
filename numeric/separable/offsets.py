"""Choosing the middle where a whole interval of an offset is optimal, as SMO does.

An end of that interval puts a point on the margin for no reason, and with a small C it gives every
new point the same class.
"""

from dataclasses import replace

import numpy as np

from numeric.arrays import Floats, Ints
from numeric.optimality import ROUND_OFF
from numeric.separable.program import Point, SeparableProgram, SeparableSolution

MOST_OFFSETS = 32
"""More equalities of one kind belong to constraints on the weights or the points."""


def centred(program: SeparableProgram, found: SeparableSolution) -> SeparableSolution:
    """The primal's objective does not rise, so the solution's bound on the gap still holds."""
    design, terms = program.design, program.terms
    if terms.curves or terms.blocks:
        return found
    for part in design.parts:
        sharing = [other for other in design.parts if other.columns == part.columns]
        is_plain = len(sharing) == 1 and part.points is None and part.width <= MOST_OFFSETS
        if not is_plain or program.curvature[part.columns].any():
            continue
        columns = part.mixing.tocsc()
        for k, column in enumerate(range(part.columns.start, part.columns.stop)):
            own = slice(*columns.indptr[k : k + 2])
            rows, slopes = columns.indices[own], columns.data[own]
            if shift := _to_middle(program, found, rows, slopes, program.offset[column]):
                u, image = found.point.u.copy(), found.image.copy()
                signed = found.bound_multipliers.copy()
                u[column] = image[column] = u[column] + shift
                signed[rows] -= shift * slopes
                point = Point(found.point.a, u)
                found = replace(found, point=point, image=image, bound_multipliers=signed)
    return found


def _to_middle(
    program: SeparableProgram, found: SeparableSolution, rows: Ints, slopes: Floats, offset: float
) -> float:
    """There is an interval if the equality is met with each variable on its nearer bound.

    It ends where the multiplier of one of those bounds would change its sign. If it has only one
    end, that is taken.
    """
    terms = program.terms
    a, lower, upper = found.point.a[rows], terms.lower[rows], terms.upper[rows]
    is_up = upper - a < a - lower
    summands = slopes * np.where(is_up, upper, lower)
    if not abs(summands.sum() + offset) <= ROUND_OFF * np.abs(summands).sum() < np.inf:
        return 0.0
    if (terms.ridge[rows] * (a > lower) * (a < upper)).any():
        return 0.0
    ends, is_above = found.bound_multipliers[rows] / slopes, is_up == (slopes > 0)
    low, high = ends[~is_above].max(initial=-np.inf), ends[is_above].min(initial=np.inf)
    finite = [float(end) for end in (low, high) if np.isfinite(end)]
    return sum(finite) / len(finite) if finite and low < high else 0.0
