"""Learning from one point at a time: error-correcting rules, and stochastic subgradients."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from numeric.arrays import Floats, Numbers

RUNAWAY = 10**60


class Presentation(NamedTuple):
    """One point shown to the unit, and the weights after it."""

    point: int
    net: Any
    error: Any
    weights: Numbers


def corrections(
    inputs: Numbers,
    moves: Numbers,
    targets: Numbers,
    weights: Numbers,
    activation: Callable[[Any], Any],
) -> Iterator[list[Presentation]]:
    """Epoch after epoch of weights += (targets[i] − activation(inputs[i]·weights))·moves[i].

    The numbers are floats or rationals. The last step, if there is one, takes a weight past
    `RUNAWAY`.
    """
    while True:
        epoch = []
        for point, (row, target) in enumerate(zip(inputs, targets, strict=True)):
            net = row @ weights
            if error := target - activation(net):
                weights = weights + error * moves[point]
            epoch.append(Presentation(point, net, error, weights))
            if error and np.abs(weights).max() > RUNAWAY:
                yield epoch
                return
        yield epoch


def hinge_descent(x: Floats, y: Floats, C: float, seed: int) -> Iterator[tuple[Floats, float]]:
    """w and b after each shuffled pass of stochastic subgradient descent.

    The objective ½‖w‖² + C Σ max(0, 1 − yᵢ(⟨w, xᵢ⟩ + b)) has curvature 1 in w, so step t has the
    length 1/(t + t₀). t₀ keeps the first steps from moving a margin by much more than 1. The
    points are centred, and b is treated as the weight of a constant as long as they are, which
    changes the steps but not the problem.
    """
    centre = x.mean(axis=0)
    rows, push = x - centre, C * len(x) * y
    spread = float((rows**2).sum(axis=1).mean()) or 1.0
    w, b, t = np.zeros(x.shape[1]), 0.0, 1 + 2 * C * len(x) * spread
    random = np.random.default_rng(seed)
    constant = max(spread, 1 / (C * len(x)))
    while True:
        for i in random.permutation(len(x)):
            t += 1
            is_short = y[i] * (rows[i] @ w + b) < 1
            w = w * (1 - 1 / t)
            if is_short:
                w += push[i] / t * rows[i]
                b += push[i] / t * constant
        yield w, float(b - w @ centre)
