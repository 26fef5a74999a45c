"""A polynomial kernel multiplied out: K(x, z) = Σ c·m(x)·m(z) over monomials m.

A model is then a polynomial. Its coefficients keep the digits that K, and any sum over it, loses
where the highest powers are huge.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations_with_replacement
from math import comb, factorial, inf, prod
from typing import Any, NamedTuple

import numpy as np

from numeric.arrays import Floats, Numbers
from numeric.gram import Gram
from numeric.kernel import Kernel, dense


def monomial_count(gram: Gram) -> float:
    """Infinite unless the kernel is a semidefinite polynomial."""
    kernel = gram.kernel
    if not (isinstance(kernel, Kernel) and kernel.base == "dot" and kernel.is_semidefinite):
        return inf
    width = gram.rows.shape[1] + (kernel.offset > 0)
    return comb(width + kernel.outer - 1, kernel.outer) if isinstance(kernel.outer, int) else inf


def monomials(kernel: Kernel, rows: Numbers, number: Any = float) -> Iterator[tuple[Any, Numbers]]:
    """Each c, as the kind of `number` that the rows hold, with its monomial's value at each row."""
    degree = int(kernel.outer)
    for columns in _factors(rows.shape[1], degree):
        if (constants := degree - len(columns)) == 0 or kernel.offset > 0:
            orders = factorial(degree) // (_repeats(columns) * factorial(constants))
            scale = number(kernel.scale) ** len(columns) * number(kernel.offset) ** constants
            yield orders * scale, rows[:, columns].prod(axis=1)


def _factors(width: int, degree: int) -> Iterator[list[int]]:
    """The columns that make up each monomial of at most this degree."""
    for factors in combinations_with_replacement(range(width + 1), degree):
        yield [k for k in factors if k < width]


def _repeats(columns: list[int]) -> int:
    return prod(map(factorial, Counter(columns).values()))


class Polynomial(NamedTuple):
    """Σ coefficient·m(x − centre), over all monomials m of at most this degree."""

    degree: int
    centre: Floats
    coefficients: Floats

    @staticmethod
    def of_weights(kernel: Kernel, width: int, weights: Floats) -> "Polynomial":
        """From a weight for each of the kernel's own `monomials`."""
        degree = int(kernel.outer)
        has = [kernel.offset > 0 or len(columns) == degree for columns in _factors(width, degree)]
        coefficients = np.zeros(len(has))
        coefficients[has] = weights
        return Polynomial(degree, np.zeros(width), coefficients)

    @staticmethod
    def of_sum(
        profile: Any, rows: Numbers, a: Numbers, constant: Any, centre: Numbers
    ) -> "Polynomial":
        """Σ aᵢ·P(⟨xᵢ, x⟩) + constant, for a polynomial P of flint's, all in rationals.

        This is Taylor's expansion about the centre. Near it, its terms no longer cancel.
        """
        degree, at_centre, derivatives = profile.degree(), rows @ centre, []
        for _ in range(degree + 1):
            derivatives.append(a * np.array([*map(profile, at_centre)]))
            profile = profile.derivative()
        coefficients = [
            derivatives[len(columns)] @ rows[:, columns].prod(axis=1) / _repeats(columns)
            for columns in _factors(len(centre), degree)
        ]
        coefficients[-1] += constant
        return Polynomial(degree, dense(centre), dense(coefficients))

    def at(self, rows: Any) -> Floats:
        offsets = dense(rows) - self.centre
        terms = zip(self.coefficients, _factors(len(self.centre), self.degree), strict=True)
        return np.asarray(sum(c * offsets[:, columns].prod(axis=1) for c, columns in terms))
