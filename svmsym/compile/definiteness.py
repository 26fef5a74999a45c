"""Holding the data of a symmetric, semidefinite or definite given to its type, with a witness."""

from functools import partial
from typing import Any

import numpy as np

from numeric import symmetric
from numeric.arrays import Floats, Numbers
from svmsym.compile.instance import Instance, dense, entry_name, written_rational
from svmsym.errors import InputError
from svmsym.language.problem import Symbol

ROUND_OFF = 1e-10
"""With ones on the diagonal, a computed matrix may miss symmetry, or an eigenvalue 0, by this."""
SMALL_DIAGONAL = 1e-4
"""Entries carry the round-off of the largest, so one on the diagonal counts as this share of it."""
EXACT_ORDER, EXACT_ORDER_IF_ROUND = 60, 200
ROUND_PLACES = 4
"""Where floats see a singular matrix, rationals decide: up to the first order, or to the second if
its entries have no more decimal places than this."""
SHOWN = 12
"""The most entries of a witness that a message lists."""
MULTIPLES = (*range(1, 13), *(10**digits for digits in range(2, 10)))
"""A witness is the first of these multiples of an eigenvector that will do in whole numbers."""


def held_to_structure(symbol: Symbol, value: Any) -> Any:
    """The data, with any round-off in their symmetry averaged away."""
    if hasattr(value, "tocsr") and _is_structured_by_dominance(symbol, value):
        return (value + value.T) / 2
    value = dense(value)
    for place in np.ndindex(value.shape[:-2]):
        matrix = value[place].astype(np.float64)
        scales = symmetric.diagonal_scales(matrix, SMALL_DIAGONAL)
        _require_symmetric(symbol, place, matrix, scales)
        if symbol.structure != "symmetric":
            _require_definite(symbol, place, value[place], scales)
    transposed = np.swapaxes(value, -1, -2)
    return np.where(value == transposed, value, (value + transposed) / 2)


def _is_structured_by_dominance(symbol: Symbol, matrix: Any) -> bool:
    """A sparse matrix stays so if it is symmetric and, like a graph's, diagonally dominant."""
    if (abs(matrix - matrix.T) - ROUND_OFF * abs(matrix)).max() > 0:
        return False
    diagonal = matrix.diagonal()
    lead = 2 * diagonal - np.ravel(abs(matrix).sum(axis=1))
    if symbol.structure == "pd":
        return bool((lead > SMALL_DIAGONAL * diagonal.max()).all())
    return symbol.structure == "symmetric" or bool((lead >= -ROUND_OFF * diagonal).all())


def _require_symmetric(
    symbol: Symbol, place: tuple[int, ...], matrix: Floats, scales: Floats
) -> None:
    allowed = ROUND_OFF * np.maximum(np.abs(matrix), matrix.diagonal().any() / scales)
    if len(wrong := np.argwhere(np.abs(matrix - matrix.T) > allowed)):
        row, column = wrong[0]
        name = partial(entry_name, symbol.name, *place)
        raise InputError(
            f"{name()} must be symmetric, but {name(row, column)} is {matrix[row, column]:.12g} "
            f"and {name(column, row)} is {matrix[column, row]:.12g}. In a quadratic form, both "
            "can be set to their mean"
        )


def _require_definite(
    symbol: Symbol, place: tuple[int, ...], written: Numbers, scales: Floats
) -> None:
    matrix, name = written.astype(np.float64), entry_name(symbol.name, *place)
    least = -ROUND_OFF * matrix.diagonal().any()
    if matrix.any() and not symmetric.exceeds(matrix * scales, least):
        wanted = "definite" if symbol.structure == "pd" else "semidefinite"
        vector, value = _witness(matrix, scales, least)
        raise InputError(
            f"{name} must be positive {wanted}, but v^T*{name}*v is {value:.6g} for v = {vector}"
        )
    if symbol.structure == "pd" and not _is_clearly_definite(matrix):
        if _is_short(matrix) and _least_sign(written) > 0:
            return
        vector, _ = _witness(matrix, scales, symmetric.VANISHING * len(matrix))
        raise InputError(
            f"{name} must be positive definite, but is singular: v^T*{name}*v is 0, to within "
            f"round-off, for v = {vector}. Declare {symbol.name} `psd`"
        )


def _is_clearly_definite(matrix: Floats) -> bool:
    scaled = matrix * symmetric.diagonal_scales(matrix)
    return symmetric.exceeds(scaled, symmetric.VANISHING * len(matrix))


def _is_short(matrix: Floats) -> bool:
    is_round = np.array_equal(matrix, matrix.round(ROUND_PLACES))
    return len(matrix) <= (EXACT_ORDER_IF_ROUND if is_round else EXACT_ORDER)


def _least_sign(written: Numbers) -> int:
    exact = np.frompyfunc(written_rational, 1, 1)(written)
    return symmetric.least_sign(exact + exact.T)


def _witness(matrix: Floats, scales: Floats, most: float) -> tuple[str, float]:
    """A v along which the scaled matrix is below `most`, and vᵀMv."""
    units = np.sqrt(scales.diagonal())
    direction = np.linalg.eigh(matrix * scales)[1][:, 0] * units
    direction /= direction[np.abs(direction).argmax()]
    rounded = (np.round(direction * multiple) + 0.0 for multiple in MULTIPLES)
    v = next((v for v in rounded if v @ matrix @ v < most * np.sum((v / units) ** 2)), direction)
    listing = ", ".join(f"{entry:.10g}" for entry in v[:SHOWN]) + ", …" * (len(v) > SHOWN)
    return f"({listing})", float(v @ matrix @ v)


def semidefinite_by_round_off(instance: Instance) -> str:
    """A given that may have its type only if round-off is forgiven, which rationals do not do."""
    for symbol in (declaration.symbol for declaration in instance.problem.givens):
        value = instance.written[symbol.name]
        if symbol.structure == "psd" and hasattr(value, "tocsr"):
            return symbol.name
        for place in np.ndindex(value.shape[:-2]) if symbol.structure == "psd" else ():
            matrix = value[place].astype(np.float64)
            if not _is_clearly_definite(matrix) and not (
                _is_short(matrix) and _least_sign(value[place]) >= 0
            ):
                return entry_name(symbol.name, *place)
    return ""
