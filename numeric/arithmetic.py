"""Three kinds of number behind one interface: doubles, long floats and exact rationals."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from numeric.arrays import Floats, Numbers

Product = Callable[[Numbers], Numbers]


def rational(number: Any) -> Any:
    """The exact value of a number as an `fmpq`. An infinity stays a float."""
    if type(number) is fmpq:
        return number
    if isinstance(number, float):
        return number if np.isinf(number) else fmpq(*number.as_integer_ratio())
    return fmpq(number.numerator, number.denominator)


def rationals(numbers: Any) -> Numbers:
    """An object array of the exact values of integers, floats or fractions."""
    given = np.asarray(numbers, dtype=object)
    if set(map(type, given.flat)) == {fmpq}:
        return given.copy()
    return np.fromiter(map(rational, given.flat), object, given.size).reshape(given.shape)


def is_finite(bounds: Numbers) -> Numbers:
    return np.asarray((bounds != np.inf) & (bounds != -np.inf), dtype=bool)


def to_flint(matrix: Numbers) -> fmpq_mat:
    height, width = matrix.shape
    return fmpq_mat(height, width, matrix.ravel().tolist())


def from_flint(matrix: fmpq_mat) -> Numbers:
    return np.fromiter(matrix.entries(), object).reshape(matrix.nrows(), matrix.ncols())


def echelon(matrix: Numbers) -> Numbers:
    """The nonzero rows of the reduced row echelon form of a rational matrix."""
    reduced, rank = to_flint(matrix).rref()
    return from_flint(reduced)[:rank]


class Arithmetic(Protocol):
    """What a solver needs of its numbers, beyond + − × ÷ and comparison."""

    patience: float
    """How many operations, n³ for each system of n rows, a solver may spend before it gives up."""

    def array(self, numbers: Numbers) -> Numbers:
        """The numbers in this arithmetic."""

    def rounded(self, numbers: Numbers) -> Numbers:
        """The result of a calculation, cut to this arithmetic's length."""

    def product(self, matrix: Numbers) -> Product:
        """x ↦ matrix @ x."""

    def solve(self, matrix: Numbers, right: Numbers) -> Numbers:
        """matrix⁻¹ @ right. Raises `ZeroDivisionError` if the matrix is singular."""

    def significant(self, numbers: Numbers, sizes: Callable[[], Any]) -> Numbers:
        """The numbers, with 0 for those that are round-off in sums of terms of these sizes."""


def magnitudes(numbers: Numbers) -> Floats:
    return np.abs(np.asarray(numbers, dtype=np.float64))


class Doubles:
    patience = 1e12

    def array(self, numbers: Numbers) -> Numbers:
        return np.array(numbers, dtype=np.float64)

    def rounded(self, numbers: Numbers) -> Numbers:
        return numbers

    def product(self, matrix: Numbers) -> Product:
        return matrix.__matmul__

    def solve(self, matrix: Numbers, right: Numbers) -> Numbers:
        try:
            return np.linalg.solve(matrix, right)
        except np.linalg.LinAlgError as error:
            raise ZeroDivisionError from error

    def significant(self, numbers: Numbers, sizes: Callable[[], Any]) -> Numbers:
        return np.where(np.abs(numbers) > 1e-13 * sizes(), numbers, 0.0)


class Rationals:
    patience = np.inf

    def array(self, numbers: Numbers) -> Numbers:
        return rationals(numbers)

    def rounded(self, numbers: Numbers) -> Numbers:
        return numbers

    def product(self, matrix: Numbers) -> Product:
        # Over common denominators a product needs no greatest common divisor until the end.
        integers, denominator = to_flint(matrix).numer_denom()

        def times(x: Numbers) -> Numbers:
            column, scale = to_flint(x[:, None]).numer_denom()
            return from_flint(fmpq_mat(integers * column) / (denominator * scale)).ravel()

        return times

    def solve(self, matrix: Numbers, right: Numbers) -> Numbers:
        return from_flint(to_flint(matrix).solve(to_flint(right[:, None]))).ravel()

    def significant(self, numbers: Numbers, sizes: Callable[[], Any]) -> Numbers:
        return numbers


class LongFloats(Rationals):
    """Rationals, of which `digits` digits count. Solutions are rounded, so they stay short."""

    patience = 2e9

    def __init__(self, digits: int) -> None:
        self.round_off = 10.0**-digits
        # The guard digits are for the condition number.
        self.bits = 5 * digits + 64

    def rounded(self, numbers: Numbers) -> Numbers:
        with ctx.workprec(self.bits):
            return np.fromiter((arb(number).mid().fmpq() for number in numbers), object)

    def solve(self, matrix: Numbers, right: Numbers) -> Numbers:
        with ctx.workprec(self.bits):
            left, column = arb_mat(to_flint(matrix)), arb_mat(to_flint(right[:, None]))
            answer = self.rounded(np.array(left.solve(column, algorithm="approx").entries()))
        # Round-off seldom leaves a pivot of exactly 0, but then the answer is its reciprocal.
        try:
            terms = magnitudes(matrix) @ magnitudes(answer)
        except OverflowError as error:
            raise ZeroDivisionError from error
        if terms.max(initial=0) * 2.0 ** (32 - self.bits) > magnitudes(right).max(initial=0):
            raise ZeroDivisionError
        return answer

    def significant(self, numbers: Numbers, sizes: Callable[[], Any]) -> Numbers:
        return np.where(magnitudes(numbers) > self.round_off * sizes(), numbers, rationals(0))
