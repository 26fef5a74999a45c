"""Convex functions of one number, with the cone that holds each one's epigraph."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from numeric.arrays import Floats

Function = Callable[[Floats], Floats]

U, T, ONE = np.eye(3)
"""The parts of which a cone's three entries are made: the argument, the height, and 1."""


class Cone(NamedTuple):
    """t ≥ φ(u) exactly if entries·(u, t, 1) lies in the cone that Clarabel has by this name."""

    name: str
    parameters: tuple[float, ...]
    entries: Floats


@dataclass(frozen=True)
class Curve:
    """φ, φ′ and φ″, entry by entry, for low ≤ u ≤ high."""

    value: Function
    slope: Function
    bend: Function
    low: Any = -np.inf
    high: Any = np.inf
    cone: Cone | None = None


def _exponential_cone(x: Floats, y: Floats, z: Floats) -> Cone:
    """y·exp(x/y) ≤ z."""
    return Cone("ExponentialConeT", (), np.array([x, y, z]))


def _power_cone(a: float, x: Floats, y: Floats, z: Floats) -> Cone:
    """x^a·y^(1 − a) ≥ |z|. For a = ½ that is a second-order cone, which solves to more digits."""
    if a == 0.5:
        return Cone("SecondOrderConeT", (3,), np.array([x + y, x - y, 2 * z]))
    return Cone("PowerConeT", (a,), np.array([x, y, z]))


EXP = Curve(np.exp, np.exp, np.exp, cone=_exponential_cone(U, ONE, T))
MINUS_LOG = Curve(
    lambda u: -np.log(u),
    lambda u: -1 / u,
    lambda u: u**-2,
    low=0.0,
    cone=_exponential_cone(-T, ONE, U),
)
ENTROPY = Curve(
    lambda u: u * np.log(u + (u == 0)),
    lambda u: np.log(u) + 1,
    lambda u: 1 / u,
    low=0.0,
    cone=_exponential_cone(-T, U, ONE),
)
BY_NAME = {"exp": EXP, "-log": MINUS_LOG}
"""By the `epigraph` in a function's record."""


def power(p: float) -> Curve:
    """|u|^p for p > 1. Otherwise u ≥ 0, and it is u^p for p < 0, or −u^p for a root."""
    if p > 1:
        sign, low, cone = 1, -np.inf, _power_cone(1 / p, T, ONE, U)
    elif p > 0:
        sign, low, cone = -1, 0.0, _power_cone(p, U, ONE, T)
    else:
        sign, low, cone = 1, 0.0, _power_cone(1 / (1 - p), T, U, ONE)
    return Curve(
        lambda u: sign * np.abs(u) ** p,
        lambda u: sign * p * np.abs(u) ** (p - 1) * np.where(u < 0, -1, 1),
        lambda u: sign * p * (p - 1) * np.abs(u) ** (p - 2),
        low=low,
        cone=cone,
    )
