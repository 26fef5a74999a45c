"""Probabilities from decision values, as LIBSVM makes them.

Each machine gets Platt's sigmoid (1999), fitted to values that it took on held-out rows. Pairs of
classes are coupled by the second method of Wu, Lin and Weng (2004).
"""

from collections.abc import Iterable

import numpy as np

from numeric.arrays import Floats
from svmsym.models.classes import Rule, Subproblem, pair_members
from svmsym.models.sums import BATCH

LEAST_CHANCE = 1e-7
"""No machine is taken to be surer than this, so that every class keeps a logarithm."""


def fit_sigmoids(
    rule: Rule, values: Floats, sides: Iterable[Subproblem], weights: Floats
) -> Floats:
    """A row (A, B) for each machine: its positive side has the chance 1/(1 + exp(−A·f − B))."""
    pairs = zip(_margins(rule, values).T, sides, strict=True)
    return np.array([_sigmoid(f, own, weights) for f, own in pairs])


def _margins(rule: Rule, values: Floats) -> Floats:
    """Where the largest value wins, only its lead counts: a solve may shift all values alike."""
    if rule != "largest":
        return values
    second, first = np.split(np.sort(values, axis=1)[:, -2:], 2, axis=1)
    return values - np.where(values == first, second, first)


def _sigmoid(values: Floats, sides: Subproblem, weights: Floats) -> Floats:
    from scipy.optimize import minimize
    from scipy.special import expit

    rows, (positive, negative) = np.concatenate(sides), map(len, sides)
    unit = np.abs(values[rows]).max() or 1.0
    f, shares = values[rows] / unit, weights[rows] / weights[rows].sum()
    # Platt's targets are short of 1 and 0, which keeps A finite on separable data.
    targets = np.repeat([(positive + 1) / (positive + 2), 1 / (negative + 2)], [positive, negative])

    def cross_entropy(line: Floats) -> tuple[float, Floats]:
        t = line[0] * f + line[1]
        misses = shares * (expit(t) - targets)
        return shares @ (np.logaddexp(0, t) - targets * t), np.array([misses @ f, misses.sum()])

    # A slope below 0, which a few held-out rows can suggest, would contradict the machine.
    start, bounds = [0.0, np.log((positive + 1) / (negative + 1))], [(0, None), (None, None)]
    return np.asarray(minimize(cross_entropy, start, jac=True, bounds=bounds).x / [unit, 1])


def probabilities(rule: Rule, values: Floats, sigmoids: Floats, classes: int) -> Floats:
    """A column for each of a model's classes."""
    chances = (1 + np.tanh((sigmoids[:, 0] * _margins(rule, values) + sigmoids[:, 1]) / 2)) / 2
    chances = chances.clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
    if rule != "votes":
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))
    if classes == 2:
        return np.hstack([chances, 1 - chances])
    batches = np.array_split(chances, 1 + len(chances) * classes**2 // BATCH)
    return np.concatenate([_coupled(batch, classes) for batch in batches])


def _coupled(chances: Floats, classes: int) -> Floats:
    """The p that minimises Σ (r[j, i]·p[i] − r[i, j]·p[j])² with Σ p = 1. It is never negative.

    r[i, j] is the chance of class i, given that the class is i or j.
    """
    (first, second), each = pair_members(classes), np.arange(classes)
    r = np.zeros((len(chances), classes, classes))
    r[:, first, second], r[:, second, first] = chances, 1 - chances
    # With 11ᵀ added, the quadratic form is definite, and has the same minimiser on Σ p = 1.
    Q = 1 - r * r.transpose(0, 2, 1)
    Q[:, each, each] += (r**2).sum(axis=1)
    p = np.linalg.solve(Q, np.ones(classes)).clip(np.finfo(np.float64).tiny)
    return np.asarray(p / p.sum(axis=1, keepdims=True))
