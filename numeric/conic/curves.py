"""Convex functions of one number, with the cone that holds each one's epigraph."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from numeric.arrays import Floats

Function = Callable[[Floats], Floats]

LARGEST_EXPONENT = 300
"""An exponential of this, and its square, are still doubles."""
U, T, ONE = np.eye(3)
"""The parts of which a cone's three entries are made: the argument, the height, and 1."""


class EpigraphCone(NamedTuple):
    """t ≥ φ(u) exactly if entries·(u, t, 1) lies in the cone that Clarabel has by this name.

    For some arguments u, `similar` gives a map of (u, t, 1) that takes the epigraph to itself, and
    those arguments to a size of about 1.
    """

    name: str
    parameters: tuple[float, ...]
    entries: Floats
    similar: Function


@dataclass(frozen=True)
class ConvexFunction:
    """φ, φ′ and φ″, entry by entry, for low ≤ u ≤ high."""

    value: Function
    slope: Function
    bend: Function
    low: Any = -np.inf
    high: Any = np.inf
    cone: EpigraphCone | None = None


def _size(u: Floats) -> float:
    return float(np.abs(u).max() or 1)


def _shifted(u: Floats) -> Floats:
    shift = np.clip(u.max(), -LARGEST_EXPONENT, LARGEST_EXPONENT)
    return np.array([U - shift * ONE, T / np.exp(shift)])


# The exponential cone is y·exp(x/y) ≤ z, and the power cone x^a·y^(1 − a) ≥ |z|.
EXP = ConvexFunction(
    np.exp,
    np.exp,
    np.exp,
    cone=EpigraphCone("ExponentialConeT", (), np.array([U, ONE, T]), _shifted),
)
MINUS_LOG = ConvexFunction(
    lambda u: -np.log(u),
    lambda u: -1 / u,
    lambda u: u**-2,
    low=0.0,
    cone=EpigraphCone(
        "ExponentialConeT",
        (),
        np.array([-T, ONE, U]),
        lambda u: np.array([U / _size(u), T + np.log(_size(u)) * ONE]),
    ),
)
ENTROPY = ConvexFunction(
    lambda u: u * np.log(u + (u == 0)),
    lambda u: np.log(u) + 1,
    lambda u: 1 / u,
    low=0.0,
    cone=EpigraphCone(
        "ExponentialConeT",
        (),
        np.array([-T, U, ONE]),
        lambda u: np.array([U, T - np.log(_size(u)) * U]) / _size(u),
    ),
)
BY_NAME = {"exp": EXP, "-log": MINUS_LOG}
"""By the `epigraph` in a function's record."""


def power(p: float) -> ConvexFunction:
    """|u|^p for p > 1. Otherwise u ≥ 0, and it is u^p for p < 0, or −u^p for a root."""
    if p > 1:
        sign, low, a, (x, y, z) = 1, -np.inf, 1 / p, (T, ONE, U)
    elif p > 0:
        sign, low, a, (x, y, z) = -1, 0.0, p, (U, ONE, T)
    else:
        sign, low, a, (x, y, z) = 1, 0.0, 1 / (1 - p), (T, U, ONE)

    def similar(u: Floats) -> Floats:
        return np.array([U / _size(u), T / _size(u) ** p])

    cone = EpigraphCone("PowerConeT", (a,), np.array([x, y, z]), similar)
    if a == 0.5:  # That is a second-order cone too, which Clarabel solves to more digits.
        cone = EpigraphCone("SecondOrderConeT", (3,), np.array([x + y, x - y, 2 * z]), similar)
    return ConvexFunction(
        lambda u: sign * np.abs(u) ** p,
        lambda u: sign * p * np.abs(u) ** (p - 1) * np.where(u < 0, -1, 1),
        lambda u: sign * p * (p - 1) * np.abs(u) ** (p - 2),
        low=low,
        cone=cone,
    )
