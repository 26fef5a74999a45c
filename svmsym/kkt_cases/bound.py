"""The optimum of the dual in `gram`, which is a semidefinite program."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

from svmsym.algebra.scalars import Sympy
from svmsym.kkt_cases.gram import SumOfSquares, principal_minors
from svmsym.kkt_cases.polynomials import BeyondLimitsError, System

DENOMINATORS = (12, 100, 2000)
"""The solver's optimum is rounded to fractions with at most each of these, until one is proved."""
ACCURACY = 2e-8
"""Of a numeric bound, relative to the size of the objective's terms."""


@dataclass(frozen=True)
class DualBound:
    """The best bound and the point that gives it. With no feasible point, the bound is infinite.

    If `proved`, the numbers are exact; if not, the bound may be off by `error`.
    """

    value: Sympy
    point: dict[Sympy, Sympy]
    proved: bool
    error: float = 0.0


def best_bound(gram: SumOfSquares, system: System, radius: float) -> DualBound:
    """Clarabel proposes the optimum, and rational arithmetic proves it where it is rational.

    `radius` is the size of the unknowns that matter, by which the program is scaled.
    """
    import clarabel
    from scipy.sparse import csc_matrix

    statement, variables = gram.statement, gram.variables
    sign, matrix = statement.problem.sign, gram.matrix.xreplace(system.givens)
    zeros = [zero.xreplace(system.givens) for zero in gram.vanishing]
    zeros += _forced_zeros(matrix)
    fixed = [minor for minor in principal_minors(matrix) if minor.is_number]
    if any(zero.is_number and zero for zero in zeros) or any(minor < 0 for minor in fixed):
        return DualBound(-sign * sympy.oo, {}, True)

    signs = [statement.multipliers[place] for place in statement.inequalities]
    kept = [k for k in range(matrix.rows) if matrix[k, k] != 0]
    matrix = matrix[kept, kept]
    cells = [(row, column) for column in range(matrix.rows) for row in range(column + 1)]
    entries = [*zeros, *signs, *(matrix[cell] for cell in cells)]
    # Clarabel takes a matrix as its upper triangle, with √2 on each entry off the diagonal.
    counts = np.array([1] * len(zeros + signs) + [1 + (row != column) for row, column in cells])
    reach = [radius ** int(sympy.total_degree(gram.basis[k])) for k in kept]
    weights = np.sqrt(counts) * ([1] * len(zeros + signs) + [reach[r] * reach[c] for r, c in cells])
    size = sum(abs(float(c)) * radius ** int(sum(m)) for m, c in system.objective.terms()) or 1.0
    slopes, levels = sympy.linear_eq_to_matrix(entries, variables)
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-11
    settings.reduced_tol_gap_abs = settings.reduced_tol_gap_rel = settings.reduced_tol_feas = 1e-8
    found = clarabel.DefaultSolver(
        csc_matrix((len(variables),) * 2),
        np.array([-sign * float(variable == gram.bound) for variable in variables]),
        csc_matrix(-np.array(slopes, dtype=float) * weights[:, None]),
        -np.array(levels, dtype=float).ravel() * weights / size,
        [
            clarabel.ZeroConeT(len(zeros)),
            clarabel.NonnegativeConeT(len(signs)),
            clarabel.PSDTriangleConeT(matrix.rows),
        ],
        settings,
    ).solve()
    status = str(found.status)
    if status == "PrimalInfeasible":
        return DualBound(-sign * sympy.oo, {}, False)
    if status not in ("Solved", "AlmostSolved"):
        raise BeyondLimitsError("the solver for its dual did not converge; try rescaling it")

    best = np.array(found.x) * size
    for denominator in DENOMINATORS:
        point = dict(zip(variables, _rounded(best, denominator), strict=True))
        multipliers = _rounded(np.array(found.z) * weights / counts, denominator)
        moments = sympy.zeros(matrix.rows)
        for cell, multiplier in zip(cells, multipliers[-len(cells) :], strict=True):
            moments[cell] = moments[cell[::-1]] = multiplier
        # With these multipliers, bound + (nonnegative terms) is a constant: the optimum.
        weighted = sum(p * entry for p, entry in zip(multipliers, zeros + signs, strict=False))
        ceiling = sympy.expand(sign * gram.bound + weighted + (moments * matrix).trace())
        if not ceiling.is_number:
            continue
        point[gram.bound] = sign * ceiling
        sizes = [*(s.xreplace(point) for s in signs), *multipliers[len(zeros) : -len(cells)]]
        sizes += [*principal_minors(matrix.xreplace(point)), *principal_minors(moments)]
        if min(sizes) >= 0 and not any(zero.xreplace(point) for zero in zeros):
            return DualBound(point[gram.bound], point, True)
    point = dict(zip(variables, map(sympy.Float, best), strict=True))
    return DualBound(point[gram.bound], point, False, ACCURACY * size)


def _forced_zeros(matrix: Sympy) -> list[Sympy]:
    """A 0 on the diagonal of a positive semidefinite matrix clears its row."""
    rows = (matrix.row(k) for k in range(matrix.rows) if matrix[k, k] == 0)
    return [entry for row in rows for entry in row if entry != 0]


def _rounded(values: Any, denominator: int) -> list[Sympy]:
    return [sympy.Rational(Fraction(value).limit_denominator(denominator)) for value in values]
