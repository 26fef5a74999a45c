"""A plain problem as polynomials with rational coefficients, within limits that keep it quick."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from svmsym.algebra.scalars import Sympy, to_rational
from svmsym.algebra.sympy_trees import to_sympy
from svmsym.duality.program import Program, standard_form
from svmsym.errors import UnsupportedError
from svmsym.language.problem import Problem, WrittenConstraint
from svmsym.language.syntax import Apply, Node, Number, names_in

MAX_UNKNOWNS = {1: 6, 2: 6, 3: 3, 4: 2, 5: 1, 6: 1}
"""By the highest degree."""
MAX_INEQUALITIES = 6
MAX_CONSTRAINTS = 8
MAX_CURVED = 3
MAX_UNKNOWNS_IF_CURVED = 4
MAX_BITS = 100

Polynomial = Any
"""flint's `fmpq_mpoly`."""


class BeyondLimitsError(UnsupportedError):
    """The exact analysis does not take this problem. The message goes on from "because"."""


@dataclass(frozen=True, eq=False)
class PolynomialProblem:
    """The problem in sympy, as one to minimise, with its givens still symbols."""

    problem: Problem
    program: Program
    unknowns: tuple[Sympy, ...]
    multipliers: tuple[Sympy, ...]
    objective: Sympy
    residuals: tuple[Sympy, ...]

    @property
    def links(self) -> list[WrittenConstraint]:
        return [constraint.written for constraint in self.program.constraints]

    @cached_property
    def inequalities(self) -> list[int]:
        return [place for place, link in enumerate(self.links) if not link.is_equality]

    @cached_property
    def lagrangian(self) -> Sympy:
        pairs = zip(self.multipliers, self.residuals, strict=True)
        return self.objective + sum(multiplier * residual for multiplier, residual in pairs)


def statement_of(problem: Problem) -> PolynomialProblem:
    """Measures the problem as it is written, before anything is multiplied out."""
    program = standard_form(problem)
    if any(symbol.is_vector for symbol in problem.symbols.values()):
        raise BeyondLimitsError("it has vectors; write out their coordinates")
    trees = (problem.objective, *(link.residual for link in problem.constraints))
    degrees = [_degree(tree, {symbol.name for symbol in program.unknowns}) for tree in trees]
    highest, count = max([1, *degrees]), len(problem.unknowns)
    curved = [own for own in degrees[1:] if own > 1]
    if highest not in MAX_UNKNOWNS:
        raise BeyondLimitsError(f"its degree is past {max(MAX_UNKNOWNS)}")
    inequalities = sum(not link.is_equality for link in problem.constraints)
    for number, most, what in (
        (count, MAX_UNKNOWNS[highest], f"unknowns at degree {highest}"),
        (count * bool(curved), MAX_UNKNOWNS_IF_CURVED, "unknowns under a curved constraint"),
        (inequalities, MAX_INEQUALITIES, "inequalities"),
        (len(problem.constraints), MAX_CONSTRAINTS, "constraints"),
        (len(curved), MAX_CURVED, "curved constraints"),
    ):
        if number > most:
            raise BeyondLimitsError(f"it has {number} {what}, and the limit is {most}")
    return PolynomialProblem(
        problem,
        program,
        tuple(sympy.Symbol(symbol.name) for symbol in program.unknowns),
        tuple(sympy.Symbol(r.multiplier.name) for r in program.constraints),
        to_sympy(problem.objective, {}) * problem.sign,
        tuple(to_sympy(link.residual, {}) for link in problem.constraints),
    )


def _degree(node: Node, unknowns: set[str]) -> int:
    """As it is written. So sqrt(x)^2 has none, which is as well: it also says that x ≥ 0."""
    if names_in(node).isdisjoint(unknowns):
        return 0
    match node:
        case Apply("+" | "-", terms):
            return max(_degree(term, unknowns) for term in terms)
        case Apply("*", factors):
            return sum(_degree(factor, unknowns) for factor in factors)
        case Apply("/", (above, below)) if not _degree(below, unknowns):
            return _degree(above, unknowns)
        case Apply("^", (base, Number(power))) if power.denominator == 1:
            return _degree(base, unknowns) * int(power)
        case Apply():
            raise BeyondLimitsError("it is not made of polynomials")
    return 1


@dataclass(frozen=True, eq=False)
class System:
    """The problem with values for its givens, in one ring of the unknowns and the multipliers."""

    statement: PolynomialProblem
    givens: Mapping[Sympy, Sympy]
    objective: Polynomial
    residuals: tuple[Polynomial, ...]

    @property
    def size(self) -> int:
        return len(self.statement.unknowns)

    @property
    def multipliers(self) -> tuple[Polynomial, ...]:
        return tuple(self.objective.context().gens()[self.size :])

    @cached_property
    def stationarity(self) -> list[Polynomial]:
        pairs = zip(self.multipliers, self.residuals, strict=True)
        lagrangian = sum((multiplier * residual for multiplier, residual in pairs), self.objective)
        return [lagrangian.derivative(place) for place in range(self.size)]

    def relaxed(self, place: int, amount: fmpq) -> System:
        """With one constraint's residual allowed to be `amount`."""
        moved = (g - amount if own == place else g for own, g in enumerate(self.residuals))
        return replace(self, residuals=tuple(moved))


def system_of(statement: PolynomialProblem, values: Mapping[str, Any]) -> System:
    givens = {sympy.Symbol(name): to_rational(v.item()) for name, v in values.items()}
    formulas = sympy.Tuple(statement.objective, *statement.residuals)
    for part in sympy.postorder_traversal(formulas):
        exponent = part.exp.xreplace(givens) if part.is_Pow else sympy.S.One
        if exponent.is_Rational and abs(exponent) > MAX_BITS:
            raise BeyondLimitsError(f"an exponent is past {MAX_BITS}")
    parts = [in_ring(statement, formula) for formula in formulas.xreplace(givens)]
    if any(c.height_bits() > MAX_BITS for part in parts for c in part.coeffs()):
        raise BeyondLimitsError(f"a coefficient has more than {MAX_BITS * 3 // 10} digits")
    return System(statement, givens, parts[0], tuple(parts[1:]))


def in_ring(statement: PolynomialProblem, expression: Sympy) -> Polynomial:
    variables = (*statement.unknowns, *statement.multipliers)
    terms = sympy.Poly(expression, *variables).as_dict()
    if not all(coefficient.is_Rational for coefficient in terms.values()):
        raise BeyondLimitsError("a coefficient is not a rational number")
    ring = fmpq_mpoly_ctx.get(("v", len(variables)), "degrevlex")
    return fmpq_mpoly({powers: fmpq(c.p, c.q) for powers, c in terms.items()}, ring)
