"""The cones that hold a product of powers, and the perspectives of log and exp."""

from collections.abc import Sequence
from math import prod

import numpy as np

from numeric.arrays import Floats
from numeric.conic.perspectives import ExponentialCone, PowerCone
from numeric.conic.program import SecondOrder
from svmsym.compile.forms.affine import Affine, Axes, side_by_side
from svmsym.compile.forms.builder import Builder

Power = tuple[Affine, Floats]
"""A base, and its exponent for each value of the axes."""

ONE = Affine.constant({}, np.ones(()))
NO_SHARE = 1e-12
"""Exponents that add up to 1 within this do so but for round-off."""


def above_ratio(program: Builder, axes: Axes, head: str, u: Affine, v: Affine) -> Affine:
    """A new t ≥ u·log(u/v), or t ≥ v·exp(u/v)."""
    t = program.new(axes)
    entries = [t * -1, u, v] if head == "log" else [u, v, t]
    program.require(ExponentialCone(prod(axes.values())), side_by_side(axes, entries)[0])
    return t


def beside_product(program: Builder, axes: Axes, powers: Sequence[Power], side: int) -> Affine:
    """A new t above a convex product of powers (1), or below a concave one (−1).

    With the negative powers moved across, each is a bound on a weighted geometric mean.
    """
    t, one = program.new(axes), np.ones(list(axes.values()))
    rising = [(base, exponent) for base, exponent in powers if exponent.min() > 0]
    falling = [(base, -exponent) for base, exponent in powers if exponent.min() <= 0]
    below, above = (rising, [(t, one)]) if side < 0 else ([(t, one), *falling], rising)
    if above:
        spare = above[0][1] - sum(weight for _, weight in below)
        below += [(ONE, spare)] * bool(spare.max() > NO_SHARE)
    _mean_above(program, axes, below, above[0][0] if above else ONE)
    return t


def _mean_above(program: Builder, axes: Axes, powers: Sequence[Power], z: Affine) -> None:
    """That the geometric mean of the bases, with the exponents as weights, is at least |z|."""
    (x, weight), *others = powers
    y = others[0][0]
    if others[1:]:
        _mean_above(program, axes, others, y := program.new(axes))
    count, shares = prod(axes.values()), np.ravel(weight / sum(own for _, own in powers))
    if (shares == 0.5).all():  # That is a second-order cone too, which is solved to more digits.
        program.require(SecondOrder(count, 3), side_by_side(axes, [x + y, x + y * -1, z * 2])[0])
    else:
        program.require(PowerCone(count, shares=shares), side_by_side(axes, [x, y, z])[0])
