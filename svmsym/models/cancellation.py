"""Keeping a solver's digits in a model whose terms cancel.

With a huge C or kernel, the terms of Σ dual·K cancel to more digits than doubles have, and the
solver has worked in more. A polynomial is then kept multiplied out. Otherwise the solver's values
on the support vectors fix w, and the smallest coefficients that give those values do not cancel.
"""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from numeric.arrays import Floats, Ints
from numeric.gram import Gram
from numeric.kernel import Kernel
from numeric.monomials import Polynomial
from numeric.optimality import ROUND_OFF
from svmsym.errors import UnsupportedError
from svmsym.models.machines import Machines
from svmsym.models.sums import compact

EPSILON = float(np.finfo(np.float64).eps)

MOST_VECTORS = 3000
"""The most support vectors among which smaller coefficients are sought, by a dense solve."""

SAFE, ALARMING = 0.1, 5
"""In multiples of the allowed error: a sum is left alone below the first, and past the second the
user is warned."""

HOPELESS = 0.05
"""An error past this share of the largest decision value leaves no model to speak of."""

SMALLEST_SINGULAR_VALUE = 1e-15
"""As a share of the largest. Below it, a direction of the kernel matrix is round-off."""


class AccurateSum(NamedTuple):
    """What the solver knows of one machine's sum, to more digits than the sum itself gives.

    `values` are those at the points of `gram`. `weights` are those of the kernel's monomials.
    `expand` multiplies out a solution in rationals, with its intercept.
    """

    gram: Gram
    values: Floats
    weights: Floats | None = None
    expand: Callable[[], Polynomial | None] | None = None


def avoid_cancellation(
    machines: Machines, m: int, support: Ints, known: AccurateSum, tol: float
) -> None:
    """Give machine m a stand-in for its sum if it needs one. `support` is within `known.gram`."""
    gram, own = known.gram, machines.owners == m
    if gram.kernel == Kernel() and known.weights is not None:
        machines.weights[m] = compact(known.weights)
        return
    # Where the values hardly vary, the intercept is what an error is measured against.
    dual, spread = machines.dual[own], float(np.ptp(known.values))
    allowed = tol * (spread if known.expand else max(spread, tol * abs(machines.intercepts[m])))
    if EPSILON * np.abs(dual).sum() * np.abs(gram.diagonal()).max() <= SAFE * allowed:
        return
    if polynomial := known.expand and known.expand():
        machines.polynomials[m], machines.intercepts[m] = polynomial, 0.0
        return
    if known.weights is not None and isinstance(gram.kernel, Kernel):
        polynomial = Polynomial.of_weights(gram.kernel, gram.rows.shape[1], known.weights)
        machines.polynomials[m] = polynomial
        sizes = polynomial._replace(coefficients=np.abs(polynomial.coefficients))
        error = EPSILON * sizes.at(abs(gram.rows)).max()
    else:
        machines.coefficients[own], error = _smallest_coefficients(support, dual, known, allowed)
    if error > ALARMING * max(allowed, ROUND_OFF * np.abs(known.values).max()):
        message = f"round-off may move this model's values by {error:.1g}. Scale the data"
        if error > HOPELESS * np.abs(known.values + machines.intercepts[m]).max():
            raise UnsupportedError(f"no model can be kept in doubles: {message}")
        warnings.warn(message, RuntimeWarning, stacklevel=2)


def _smallest_coefficients(
    support: Ints, dual: Floats, known: AccurateSum, allowed: float
) -> tuple[Floats, float]:
    """Coefficients on the support that give the known values at all points, and their error."""
    gram, values = known.gram, known.values

    def measured(coefficients: Floats) -> tuple[Floats, float]:
        spread = np.zeros(len(gram))
        spread[support] = coefficients
        return coefficients, float(np.abs(gram.times(spread) - values).max())

    if (own := measured(dual))[1] <= SAFE * allowed:
        return own
    some = np.unique(np.linspace(0, len(support) - 1, MOST_VECTORS).astype(int))
    K = gram.block(support[some], support[some])
    size = np.sqrt(np.abs(K.diagonal()))
    size[size == 0] = 1.0
    scaled = K / size / size[:, None], values[support[some]] / size
    smallest = np.zeros(len(support))
    smallest[some] = np.linalg.lstsq(*scaled, rcond=SMALLEST_SINGULAR_VALUE)[0] / size
    return min(own, measured(smallest), key=lambda pair: pair[1])
