"""The cones that hold t ≥ ‖u‖, for each norm of an array."""

from __future__ import annotations

from collections.abc import Callable
from math import prod

import numpy as np

from numeric.arrays import Floats
from numeric.conic.perspectives import PowerCone
from numeric.conic.program import Nonnegative, Zero
from svmsym.compile.forms.affine import Affine, Axes, side_by_side
from svmsym.compile.forms.builder import Builder


def _above_size(program: Builder, u: Affine, t: Affine) -> None:
    for side in (1, -1):
        program.require(Nonnegative(prod(u.axes.values())), (t + u * side).over(u.axes))


def _sum_of_sizes(program: Builder, u: Affine, outer: Axes) -> Affine:
    _above_size(program, u, sizes := program.new(u.axes))
    return sizes.over(outer)


def _largest_size(program: Builder, u: Affine, outer: Axes) -> Affine:
    _above_size(program, u, t := program.new(outer))
    return t


def _of_order(program: Builder, u: Affine, outer: Axes, p: Floats) -> Affine:
    """Σ |uₖ|ᵖ ≤ tᵖ if t is the sum of shares sₖ with |uₖ|ᵖ ≤ sₖ·tᵖ⁻¹."""
    t, shares, count = program.new(outer), program.new(u.axes), prod(u.axes.values())
    program.require(Zero(prod(outer.values())), t + shares.over(outer) * -1)
    block = PowerCone(count, shares=np.repeat(1 / p, count // p.size))
    program.require(block, side_by_side(u.axes, [shares, t, u])[0])
    return t


NORM_CONES: dict[str, Callable[..., Affine]] = {
    "norm1": _sum_of_sizes,
    "norm_inf": _largest_size,
    "norm_p": _of_order,
}
"""By the norm's name. Each takes u, whose axes are the `outer` ones and then the array's own, and
any order of the norm as numbers over the outer axes. It returns t, over the outer axes."""
