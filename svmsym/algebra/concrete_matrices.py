"""The inverse and the root of a matrix for the evaluator of trees, on an array's last two axes."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import mpmath
import numpy as np
import sympy

from numeric.arrays import Numbers
from svmsym.algebra.spectra import working_precision


def _each(function: Callable[[Numbers], Any], matrices: Numbers) -> Numbers:
    flat = matrices.reshape(-1, *matrices.shape[-2:])
    return np.array([function(matrix) for matrix in flat], matrices.dtype).reshape(matrices.shape)


def _inverse(matrix: Numbers) -> Numbers:
    try:
        return np.linalg.inv(matrix)
    except np.linalg.LinAlgError:
        return matrix * np.nan


def _root(matrix: Numbers) -> Numbers:
    vectors, values, _ = np.linalg.svd(matrix, hermitian=True)
    return np.asarray((vectors * np.sqrt(values)) @ vectors.T)


def _exact_inverse(matrix: Any) -> Any:
    determinant = matrix.det(method="laplace")
    return matrix.adjugate(method="laplace") / determinant if determinant else matrix * sympy.nan


def _exact_root(matrix: Any) -> Any:
    """To the digits of the entries. Of symbols, each entry is an undefined function."""
    if matrix.free_symbols:
        entries = (
            sympy.Function(f"root{sorted(at)}", real=True) for at in np.ndindex(matrix.shape)
        )
        return sympy.Matrix(*matrix.shape, [entry(*matrix) for entry in entries])
    bits = working_precision(matrix)
    with mpmath.workprec(bits):
        values, vectors = mpmath.eigsy(mpmath.matrix(matrix.evalf(mpmath.mp.dps).tolist()))
        roots = mpmath.diag([mpmath.sqrt(abs(value)) for value in values])
        return sympy.Matrix((vectors * roots * vectors.T).tolist())


def _in_sympy(function: Callable[[Any], Any], matrix: Numbers) -> Any:
    return _remembered(function, len(matrix), *matrix.flat)


@lru_cache(maxsize=32, typed=True)
def _remembered(function: Callable[[Any], Any], order: int, *entries: Any) -> Any:
    """The same matrix stands in every term of a formula."""
    return function(sympy.Matrix(order, order, entries)).tolist()


IN_FLOATS = {"inv": partial(_each, _inverse), "sqrtm": partial(_each, _root)}
IN_SYMBOLS = {
    "inv": partial(_each, partial(_in_sympy, _exact_inverse)),
    "sqrtm": partial(_each, partial(_in_sympy, _exact_root)),
}
