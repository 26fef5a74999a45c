"""Functions of a matrix's eigenvalues and singular values, for the evaluator of trees.

The matrix is an array's last two axes. In floats, an imaginary part is a complex step: each
singular value is taken as uᵀMv, with the vectors of the real part, which gives its derivative too.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import mpmath
import numpy as np
import sympy

from numeric.arrays import Numbers
from svmsym.language.functions import EIGENVALUES

LEAST_BITS = 500
"""The precision to which the eigenvalues and singular values of a rational matrix are rounded."""


def working_precision(matrix: Any) -> int:
    """In bits: that of the matrix's most precise entry, and at least `LEAST_BITS`."""
    return max([LEAST_BITS, *(number._prec for number in matrix.atoms(sympy.Float))])


def _eigenvalues(matrices: Numbers) -> Numbers:
    """Of the symmetric part, in rising order."""
    vectors = np.linalg.eigh(np.nan_to_num(matrices.real + matrices.real.swapaxes(-1, -2)))[1]
    return np.asarray(np.sum(vectors * (matrices @ vectors), axis=-2))


def _singular_values(matrices: Numbers) -> Numbers:
    """In falling order."""
    left, _, right = np.linalg.svd(np.nan_to_num(matrices.real), full_matrices=False)
    return np.asarray(np.sum(left * (matrices @ right.swapaxes(-1, -2)), axis=-2))


def _logdet(matrices: Numbers) -> Numbers:
    values = _eigenvalues(matrices)
    return np.asarray(np.log(np.where(values.real < 0, np.nan, values)).sum(axis=-1))


def _exact_logdet(matrix: Any) -> Any:
    if matrix.free_symbols:
        return sympy.Function("logdet", real=True)(*matrix)
    return sympy.log(matrix.det(method="laplace"))


def _exact(name: str, combine: Callable[[Any], Any], matrix: Any) -> Any:
    """To the digits of the entries. Of symbols, it is a function that sympy leaves alone."""
    is_norm = name not in EIGENVALUES
    if matrix.free_symbols and is_norm:
        return sympy.Function(name, nonnegative=True)(*min(matrix, -matrix, key=str))
    if matrix.free_symbols:
        return sympy.Function(name, real=True)(*matrix)
    bits = working_precision(matrix)
    with mpmath.workprec(bits):
        M = mpmath.matrix(matrix.evalf(mpmath.mp.dps).tolist())
        values = (
            mpmath.svd_r(M, compute_uv=False) if is_norm else mpmath.eigsy(M, eigvals_only=True)
        )
        return sympy.Float(combine(list(values)), precision=bits)


def _each(function: Callable[[Any], Any], matrices: Numbers) -> Numbers:
    flat = matrices.reshape(-1, *matrices.shape[-2:])
    values = [function(sympy.ImmutableMatrix(matrix)) for matrix in flat]
    return np.array(values, dtype=object).reshape(matrices.shape[:-2])


IN_FLOATS = {
    "logdet": _logdet,
    "nuclear": lambda matrices: _singular_values(matrices).sum(axis=-1),
    "spectral": lambda matrices: _singular_values(matrices)[..., 0],
    "eigmax": lambda matrices: _eigenvalues(matrices)[..., -1],
    "eigmin": lambda matrices: _eigenvalues(matrices)[..., 0],
}
_OF_SPECTRUM: dict[str, Any] = {"nuclear": sum, "spectral": max, "eigmax": max, "eigmin": min}
IN_SYMBOLS = {
    "logdet": partial(_each, _exact_logdet),
    **{name: partial(_each, partial(_exact, name, how)) for name, how in _OF_SPECTRUM.items()},
}
