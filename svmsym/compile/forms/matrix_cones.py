"""Symmetric unknowns, and functions of a matrix, in terms of the semidefinite cone."""

from __future__ import annotations

from itertools import accumulate
from math import prod
from typing import Any

import numpy as np
from scipy import sparse

from numeric.arrays import Floats
from numeric.conic.curves import MINUS_LOG
from numeric.conic.program import Epigraph, Matrix
from numeric.conic.semidefinite import Semidefinite, packing, places_in_triangle, triangle
from svmsym.algebra.terms import fresh
from svmsym.compile.codegen import Values
from svmsym.compile.forms.affine import Affine, Axes, side_by_side
from svmsym.compile.forms.builder import Builder
from svmsym.compile.forms.form import UnsuitedError
from svmsym.compile.layout import Layout
from svmsym.language.problem import Symbol

LARGEST_ORDER = 100
"""Clarabel factors a full matrix with a row for each entry of a semidefinite one, 5,050 here."""
ROUND_OFF = 1e-14
"""The share of its row's and column's diagonal entries below which an entry stands for 0."""
NOTHING = -1
"""The place of an entry that is 0."""


def columns_of(symbols: tuple[Symbol, ...], values: Values) -> dict[str, Any]:
    """The number of each entry's variable. A symmetric matrix has one for two mirrored entries."""
    shapes = Layout(symbols, values).shapes
    own = [_numbered(shapes[symbol.name], bool(symbol.structure)) for symbol in symbols]
    starts = accumulate((numbers.max(initial=-1) + 1 for numbers in own), initial=0)
    return {
        s.name: numbers + start for s, numbers, start in zip(symbols, own, starts, strict=False)
    }


def _numbered(shape: tuple[int, ...], is_symmetric: bool) -> Any:
    if not is_symmetric:
        return np.arange(prod(shape)).reshape(shape)
    members = _numbered(shape[:-2], False)[..., None, None]
    return members * triangle(shape[-1]) + places_in_triangle(shape[-1])


def packing_of(multiplier: Symbol, values: Values) -> Matrix:
    """The map from the entries of a constraint to its rows. Its transpose gives the multiplier."""
    shape = Layout((multiplier,), values).shapes[multiplier.name]
    if multiplier.structure:
        return packing(shape[-1], prod(shape[:-2]))
    return sparse.eye_array(prod(shape), format="csr")


def without_round_off(matrices: Floats) -> Floats:
    """A sparse matrix gets its zeros, which the eigenvectors of the last steps have blurred."""
    roots = np.sqrt(np.abs(matrices.diagonal(axis1=-2, axis2=-1)))
    is_noise = np.abs(matrices) < ROUND_OFF * roots[..., None] * roots[..., None, :]
    return np.where(is_noise, 0.0, matrices)


def semidefinite(count: int, order: int) -> Semidefinite:
    if order > LARGEST_ORDER:
        raise UnsuitedError(
            f"the problem needs a semidefinite matrix of order {order:,}, and the solver stops at "
            f"{LARGEST_ORDER}. A logdet takes twice its matrix's order, and a nuclear or spectral "
            "norm takes the rows plus the columns."
        )
    return Semidefinite(count, triangle(order))


def _require(program: Builder, outer: Axes, parts: list[Affine], blocks: list[list[Any]]) -> None:
    """That a block matrix is semidefinite. The blocks hold places among all the parts' entries."""
    places = np.block(blocks)
    cone = semidefinite(prod(outer.values()), len(places))
    rows, width = side_by_side(outer, parts)
    used = np.flatnonzero(places != NOTHING)
    entries = np.ones(len(used)), (used, places.ravel()[used])
    picking = packing(len(places)) @ sparse.csr_array(entries, shape=(places.size, width))
    mapping = sparse.kron(sparse.eye_array(cone.count), picking, format="csr")
    program.require(cone, Affine(outer, mapping @ rows.matrix))


def _places(matrix: Affine) -> Any:
    return _numbered(tuple(matrix.axes.values())[-2:], False)


def _on_diagonal(places: Any) -> Any:
    return np.where(np.eye(len(places)), places, NOTHING)


def _new(program: Builder, outer: Axes, count: int) -> Affine:
    return program.new({**outer, fresh("·entries"): count})


def _spectral(program: Builder, matrix: Affine, outer: Axes) -> Affine:
    """‖X‖ ≤ t exactly if [[t·I, X], [Xᵀ, t·I]] is semidefinite."""
    X, t = _places(matrix), program.new(outer)
    U, V = (_on_diagonal(np.full(order, X.size)) for order in X.shape)
    _require(program, outer, [matrix, t], [[U, X], [X.T, V]])
    return t


def _nuclear(program: Builder, matrix: Affine, outer: Axes) -> Affine:
    """The norm is the least ½(trace U + trace V) for which [[U, X], [Xᵀ, V]] is semidefinite."""
    X = _places(matrix)
    U, V = map(places_in_triangle, X.shape)
    V = V + U.max() + 1
    entries = _new(program, outer, V.max() + 1)
    _require(program, outer, [matrix, entries], [[U + X.size, X], [X.T, V + X.size]])
    *_, (axis, count) = entries.axes.items()
    halves = np.isin(np.arange(count), [*U.diagonal(), *V.diagonal()]) / 2
    return entries.times({axis: count}, halves, outer)


def _logdet(program: Builder, matrix: Affine, outer: Axes) -> Affine:
    """det X is the greatest Π Lₖₖ for a triangular L with [[X, L], [Lᵀ, diag L]] semidefinite."""
    X = _places(matrix)
    order = len(X)
    diagonal = _new(program, outer, order)
    below = [_new(program, outer, triangle(order - 1))] if order > 1 else []
    D = _on_diagonal(X.size + np.arange(order))
    L = D.copy()
    L[np.tril_indices(order, -1)] = X.size + order + np.arange(triangle(order - 1))
    _require(program, outer, [matrix, diagonal, *below], [[X, L], [L.T, D]])
    t = program.new(diagonal.axes)
    logarithms = Epigraph(prod(t.axes.values()), curve=MINUS_LOG)
    program.require(logarithms, side_by_side(t.axes, [diagonal, t])[0])
    return t.over(outer) * -1


def fraction(program: Builder, matrix: Affine, column: Affine, outer: Axes) -> Affine:
    """uᵀM⁻¹u ≤ t exactly if [[M, u], [uᵀ, t]] is semidefinite, by Schur's complement."""
    M, t = _places(matrix), program.new(outer)
    u = M.size + np.arange(len(M))[:, None]
    _require(program, outer, [matrix, column, t], [[M, u], [u.T, u[-1:] + 1]])
    return t


MATRIX_CONES = {"spectral": _spectral, "nuclear": _nuclear, "logdet": _logdet}
"""As `NORM_CONES`. What they return lies above a convex function, and below a concave one."""
