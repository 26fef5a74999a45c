"""All real solutions of a few polynomial equations, exactly.

A Gröbner basis makes the quotient ring a vector space whose dimension is the number of complex
solutions. If a linear form t tells those apart, its powers are a basis of that space, so each
variable is a polynomial in t, and the solutions are the roots of t's own minimal polynomial.
flint finds the basis, and gives up at a stated size where sympy's `solve` would run on.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import lcm
from typing import Any

from flint import fmpq_mat, fmpq_mpoly, fmpq_poly, fmpz_mpoly_ctx, fmpz_mpoly_vec

from svmsym.kkt_cases.algebraic import Algebraic, AlgebraicPoint, points_of
from svmsym.kkt_cases.polynomials import BeyondLimitsError, Polynomial

BASIS_LIMITS = (70, 300, 4000)
"""The polynomials in a basis, the terms of one, and the bits of a coefficient."""
MAX_SOLUTIONS = 40
MAX_LEVELS = 12
"""A function's values on a family of solutions are found only if they are fewer than this."""
SLICES = (0, 1, -1)
"""A family of solutions is sampled by giving a free variable each of these values in turn."""


@dataclass(frozen=True)
class Solutions:
    """If the complex solutions are not `finite` in number, `points` are only samples."""

    points: list[AlgebraicPoint]
    finite: bool
    basis: list[Polynomial]

    @property
    def contradictory(self) -> bool:
        return any(polynomial.is_constant() for polynomial in self.basis)

    def levels(self, function: Polynomial) -> list[Algebraic] | None:
        """Real numbers that include every value of the function on the solutions, if few do."""
        if (minimal := self._minimal(function)) is None:
            return None
        return [point.numbers[0] for point in points_of(minimal, [fmpq_poly([0, 1])])]

    def at_each_level(self, function: Polynomial) -> Solutions:
        """With points for each of the function's values, so that no isolated solution is lost."""
        minimal = None if self.finite else self._minimal(function)
        if minimal is None or len(factors := minimal.factor()[1]) < 2:
            return self
        levels = (sum(c * function**k for k, c in enumerate(f.coeffs())) for f, _ in factors)
        points = [p for level in levels for p in solve_equations([*self.basis, level]).points]
        return Solutions(points, False, self.basis)

    def _minimal(self, function: Polynomial) -> fmpq_poly | None:
        powers = [_remainder(function**0, self.basis)]
        for count in range(1, MAX_LEVELS):
            powers.append(_remainder(powers[-1] * function, self.basis))
            echelon, rank = _columns(powers).rref()
            if rank == count:
                return fmpq_poly([*(-echelon[row, count] for row in range(count)), 1])
        return None


def solve_equations(equations: Sequence[Polynomial]) -> Solutions:
    basis = _groebner(equations)
    if any(polynomial.is_constant() for polynomial in basis):
        return Solutions([], True, basis)
    variables = equations[0].context().gens()
    leading = [polynomial.monomial(0) for polynomial in basis]
    loose = [v for k, v in enumerate(variables) if not any(m[k] == sum(m) for m in leading)]
    if not loose:
        return Solutions(_finitely_many(basis), True, basis)
    slices = (solve_equations([*basis, loose[-1] - value]).points for value in SLICES)
    return Solutions(next(filter(None, slices), []), False, basis)


def are_contradictory(equations: Sequence[Polynomial]) -> bool:
    return Solutions([], False, _groebner(equations)).contradictory


def _groebner(equations: Sequence[Polynomial]) -> list[Polynomial]:
    ring = equations[0].context()
    integers = fmpz_mpoly_ctx.get(ring.names(), "degrevlex")
    whole = [
        integers.from_dict({m: c.p for m, c in (e * lcm(*(int(c.q) for c in e.coeffs()))).terms()})
        for e in equations
        if e
    ]
    if not whole:
        return []
    vector: Any = fmpz_mpoly_vec(whole, integers)
    basis, finished = vector.buchberger_naive(limits=BASIS_LIMITS)
    if not finished:
        raise BeyondLimitsError("the equations of one case grow too large to solve exactly")
    return [fmpq_mpoly(dict(p.terms()), ring) for p in basis.autoreduction() if p]


def _remainder(polynomial: Polynomial, basis: list[Polynomial]) -> Polynomial:
    while True:
        before = polynomial
        for divisor in basis:
            polynomial = polynomial % divisor
        if polynomial == before:
            return polynomial


def _columns(polynomials: list[Polynomial]) -> Any:
    terms = [p.to_dict() for p in polynomials]
    monomials = dict.fromkeys(monomial for own in terms for monomial in own)
    return fmpq_mat([[own.get(monomial, 0) for own in terms] for monomial in monomials])


def _finitely_many(basis: list[Polynomial]) -> list[AlgebraicPoint]:
    variables = basis[0].context().gens()
    monomials = [variables[0] ** 0]
    for monomial in monomials:
        grown = (monomial * v for v in variables)
        monomials += [m for m in grown if m not in monomials and _remainder(m, basis) == m]
        if len(monomials) > MAX_SOLUTIONS:
            raise BeyondLimitsError(f"one case has more than {MAX_SOLUTIONS} complex solutions")

    def vector(polynomial: Polynomial) -> list[Any]:
        terms = _remainder(polynomial, basis).to_dict()
        return [terms.get(monomial.monomial(0), 0) for monomial in monomials]

    # Row k of a variable's matrix is that variable times the k-th monomial.
    matrices = [fmpq_mat([vector(v * monomial) for monomial in monomials]) for v in variables]
    for variable, matrix in zip(variables, matrices, strict=True):
        # A repeated solution shows as a repeated factor, and goes with it (Seidenberg's lemma).
        minimal = matrix.minpoly()
        if (repeated := minimal.gcd(minimal.derivative())).degree() > 0:
            simple = sum(c * variable**k for k, c in enumerate((minimal // repeated).coeffs()))
            return _finitely_many(_groebner([*basis, simple]))
    order, step = len(monomials), 0
    while True:  # Only finitely many steps fail to tell two solutions apart.
        form = sum((m * step**k for k, m in enumerate(matrices)), fmpq_mat(order, order))
        if (minimal := form.minpoly()).degree() == order:
            break
        step += 1
    powers = [fmpq_mat([vector(monomials[0])])]
    while len(powers) < order:
        powers.append(powers[-1] * form)
    spanning = fmpq_mat([power.entries() for power in powers]).transpose()
    found = spanning.solve(fmpq_mat([vector(v) for v in variables]).transpose())
    return points_of(minimal, [fmpq_poly(column) for column in found.transpose().tolist()])
