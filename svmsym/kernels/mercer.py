"""Is a formula a Mercer kernel? A proof, a counterexample, or no verdict."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, product
from typing import Any, Literal

import numpy as np
from flint import arb, ctx, fmpq

from numeric.arithmetic import rationals
from numeric.arrays import Numbers
from svmsym.errors import InputError
from svmsym.kernels.balls import BALLS, is_defined
from svmsym.kernels.closure import Claim, Fact, prove
from svmsym.kernels.features import features_of
from svmsym.kernels.formula import is_scalar, least_dimension
from svmsym.kernels.kernel import Kernel
from svmsym.kernels.profile import in_coordinates

DIGITS = 100
"""Of the balls: a wide kernel's negative eigenvalue can lie many digits below its entries."""
POOL = 14
"""The points among which one search looks."""
STEPS = tuple(map(Fraction, ("1", "1/4", "10", "1/100", "1000")))
TRIAL_VALUES = tuple(map(Fraction, ("1", "1/4", "4")))


@dataclass(frozen=True, eq=False)
class Counterexample:
    """Points whose kernel `matrix` is not symmetric, or else has Σ cᵢcⱼKᵢⱼ = `form` < 0.

    The matrix and the form are in rationals or in balls that hold the true values. `parameters`
    are the values that were tried for those that had none.
    """

    points: tuple[tuple[Fraction, ...], ...]
    matrix: Numbers
    coefficients: tuple[int, ...]
    form: Any
    parameters: Mapping[str, Fraction]


@dataclass(frozen=True)
class Mercer:
    """`dimension` is None if the proof holds in all."""

    proof: tuple[Fact, ...] = ()
    counterexample: Counterexample | None = None
    dimension: int | None = None

    @property
    def verdict(self) -> Literal["kernel", "not a kernel", "unknown"]:
        return "kernel" if self.proof else "not a kernel" if self.counterexample else "unknown"


def mercer(kernel: Kernel, dimension: int | None = None, data: Numbers | None = None) -> Mercer:
    """The verdict in one dimension or in all. The rows of `data` are tried too."""
    if proof := prove(kernel.profile):
        return Mercer(proof)
    if dimension and features_of(in_coordinates(kernel.profile, dimension)) is not None:
        rule = "a sum of products f(x)·f(z), once written in coordinates"
        return Mercer((Fact(Claim(kernel.profile), rule, ()),), dimension=dimension)
    least = least_dimension(kernel.formula)
    dimensions = [1] if is_scalar(kernel.formula) else [least, least + 1, least + 2, least + 5]
    pools = [*_pools([dimension] if dimension else dimensions), *[data] * (data is not None)]
    with ctx.workdps(DIGITS):
        for value in TRIAL_VALUES[: None if kernel.open_parameters else 1]:
            values = dict.fromkeys(kernel.open_parameters, value)
            try:
                trial = kernel.with_values(values)
            except InputError:
                continue
            for pool in pools:
                if found := _refuted(trial, rationals(pool), values):
                    return Mercer(counterexample=found)
    return Mercer()


def _pools(dimensions: Sequence[int]) -> Iterator[Numbers]:
    """Points of a grid, the plainest first, with and without negative coordinates."""
    random = np.random.default_rng(0)
    for step, dimension, is_signed in product(STEPS, dimensions, (False, True)):
        reach = POOL if dimension == 1 else 4 if dimension == 2 else 2
        drawn = random.integers(-reach * is_signed, reach + 1, (4 * POOL, dimension))
        rows = sorted(np.unique(drawn, axis=0).tolist(), key=lambda row: sum(map(abs, row)))
        yield np.array(rows[:POOL], dtype=object) * step


def _refuted(kernel: Kernel, pool: Numbers, values: dict[str, Fraction]) -> Counterexample | None:
    matrix = kernel.evaluate(pool[:, None], pool[None], BALLS)
    defined, kept = is_defined(matrix), list[int]()
    for i in range(len(pool)):
        kept += [i] * bool(defined[i, [i, *kept]].all() and defined[kept, i].all())

    def among(chosen: Sequence[int]) -> Numbers:
        return matrix[np.ix_(chosen, chosen)]

    def found(chosen: Sequence[int], c: Sequence[int] = (), form: Any = None) -> Counterexample:
        points = tuple(tuple(Fraction(str(value)) for value in pool[i]) for i in chosen)
        return Counterexample(points, among(chosen), tuple(c), form, values)

    for i, j in combinations(kept, 2):
        if abs(matrix[i, j] - matrix[j, i]) > 0:
            return found([i, j])
    if _downward(among(kept)) is None:
        return None
    for i in reversed(kept):
        if _downward(among(fewer := [j for j in kept if j != i])) is not None:
            kept = fewer
    direction = _downward(among(kept))
    assert direction is not None
    middles = [arb(entry).mid().fmpq() for entry in direction]
    largest = max(middles, key=abs)
    for size in (*range(1, 10), *(10**k for k in range(1, DIGITS // 2))):
        c = np.array([int((size * m / largest + fmpq(1, 2)).floor()) for m in middles], object)
        # A comparison of balls is true only if it holds for every number in them.
        if (form := c @ among(kept) @ c) < 0:
            return found(kept, c.tolist(), form)
    return None


def _downward(matrix: Numbers) -> Numbers | None:
    """A direction of negative curvature, by completing squares with the largest pivot first."""
    rest, basis = matrix * arb(1), np.eye(len(matrix), dtype=int).astype(object)
    while len(rest):
        pivots = [entry.mid() for entry in rest.diagonal()]
        low, high = pivots.index(min(pivots)), pivots.index(max(pivots))
        if rest[low, low] < 0:
            return np.asarray(basis[low])
        if not rest[high, high] > 0:
            pairs = [(i, j) for i, j in combinations(range(len(rest)), 2) if abs(rest[i, j]) > 0]
            for i, j in pairs[:1]:
                return np.asarray(basis[i] + basis[j] * (1 if rest[i, j] < 0 else -1))
            return None
        others = [i for i in range(len(rest)) if i != high]
        ratios = rest[others, high][:, None] / rest[high, high]
        basis = basis[others] - ratios * basis[high]
        rest = rest[np.ix_(others, others)] - ratios * rest[high, others]
    return None
