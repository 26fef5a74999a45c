"""A plain problem as formulas and as polynomials, within limits that keep it quick."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from numeric.exact.fields import Element
from svmsym.algebra.scalars import Sympy
from svmsym.algebra.surds import SurdField
from svmsym.algebra.sympy_trees import to_sympy
from svmsym.duality.program import Program, standard_form
from svmsym.errors import UnsupportedError
from svmsym.language.problem import Problem, WrittenConstraint
from svmsym.language.syntax import Apply, Node, Number, names_in

MAX_UNKNOWNS = {1: 6, 2: 6, 3: 4, 4: 3, 5: 3, 6: 3}
"""By the highest degree."""
MAX_INEQUALITIES = 6
MAX_CONSTRAINTS = 8
MAX_NONLINEAR = 3
MAX_UNKNOWNS_IF_NONLINEAR = 4
MAX_BITS = 100
"""The limit on the length of a coefficient, and on the size of an exponent."""
SMOOTH = (sympy.exp, sympy.log)

Polynomial = Any
"""flint's `fmpq_mpoly`."""


class BeyondLimitsError(UnsupportedError):
    """The exact analysis does not take this problem. The message completes "… because"."""


class NotPolynomialError(BeyondLimitsError):
    """The cases may still have formulas."""


@dataclass(frozen=True, eq=False)
class PlainProblem:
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

    @cached_property
    def slopes(self) -> list[Sympy]:
        return [self.lagrangian.diff(unknown) for unknown in self.unknowns]


def statement_of(problem: Problem) -> PlainProblem:
    """Of a small problem that has derivatives."""
    program = standard_form(problem)
    if any(symbol.is_vector for symbol in problem.symbols.values()):
        raise BeyondLimitsError("it has vectors; write out their coordinates")
    _require_within(
        (len(problem.unknowns), MAX_UNKNOWNS[1], "unknowns"),
        (sum(not c.is_equality for c in problem.constraints), MAX_INEQUALITIES, "inequalities"),
        (len(problem.constraints), MAX_CONSTRAINTS, "constraints"),
    )
    statement = PlainProblem(
        problem,
        program,
        tuple(sympy.Symbol(symbol.name) for symbol in program.unknowns),
        tuple(sympy.Symbol(r.multiplier.name) for r in program.constraints),
        to_sympy(problem.objective) * problem.sign,
        tuple(to_sympy(link.residual) for link in problem.constraints),
    )
    calls = statement.lagrangian.atoms(sympy.Function, sympy.Max, sympy.Min)
    if any(call.has(*statement.unknowns) and not isinstance(call, SMOOTH) for call in calls):
        raise BeyondLimitsError("it is not made of polynomials or other smooth functions")
    return statement


def require_polynomials(statement: PlainProblem) -> None:
    """Measures the problem as it is written, before anything is multiplied out."""
    problem, count = statement.problem, len(statement.unknowns)
    degrees = [
        _degree(tree, {unknown.name for unknown in statement.unknowns}) for tree in problem.trees
    ]
    highest, nonlinear = max([1, *degrees]), [own for own in degrees[1:] if own > 1]
    if highest not in MAX_UNKNOWNS:
        raise BeyondLimitsError(f"its degree is past {max(MAX_UNKNOWNS)}")
    _require_within(
        (count, MAX_UNKNOWNS[highest], f"unknowns at degree {highest}"),
        (
            count * bool(nonlinear),
            MAX_UNKNOWNS_IF_NONLINEAR,
            "unknowns under a nonlinear constraint",
        ),
        (len(nonlinear), MAX_NONLINEAR, "nonlinear constraints"),
    )


def _require_within(*limits: tuple[int, int, str]) -> None:
    for number, most, what in limits:
        if number > most:
            raise BeyondLimitsError(f"it has {number} {what}, and the limit is {most}")


def _degree(node: Node, unknowns: set[str]) -> int:
    """As it is written. So sqrt(x)^2 is no polynomial, and rightly: it also says that x ≥ 0."""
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
            raise NotPolynomialError("it is not made of polynomials")
    return 1


@dataclass(frozen=True, eq=False)
class Setting:
    """The problem with exact values for its givens."""

    statement: PlainProblem
    givens: Mapping[Sympy, Sympy]


@dataclass(frozen=True, eq=False)
class System(Setting):
    """In one ring of the unknowns, the multipliers and a last variable, of which every surd in the
    coefficients is a polynomial."""

    surds: SurdField
    objective: Polynomial
    residuals: tuple[Polynomial, ...]

    @property
    def size(self) -> int:
        return len(self.statement.unknowns)

    @property
    def multipliers(self) -> tuple[Polynomial, ...]:
        return tuple(self.objective.context().gens()[self.size : -1])

    @cached_property
    def stationarity(self) -> list[Polynomial]:
        pairs = zip(self.multipliers, self.residuals, strict=True)
        lagrangian = sum((multiplier * residual for multiplier, residual in pairs), self.objective)
        return [lagrangian.derivative(place) for place in range(self.size)]

    def relaxed(self, place: int, amount: fmpq) -> System:
        """With one constraint's residual allowed to be `amount`."""
        moved = (g - amount if own == place else g for own, g in enumerate(self.residuals))
        return replace(self, residuals=tuple(moved))

    def in_ring(self, expression: Sympy) -> Polynomial:
        return _in_ring(self.statement, self.surds, expression.xreplace(self.givens))

    @cached_property
    def modulus(self) -> Polynomial:
        """The minimal polynomial of the last variable."""
        last = self.objective.context().gens()[-1]
        return sum(c * last**k for k, c in enumerate(self.surds.field.modulus.coeffs()))


def setting_of(statement: PlainProblem, values: Mapping[str, Any]) -> Setting:
    givens = {sympy.Symbol(name): value.item() for name, value in values.items()}
    for part in sympy.postorder_traversal(sympy.Tuple(statement.objective, *statement.residuals)):
        exponent = part.exp.xreplace(givens) if part.is_Pow else sympy.S.One
        if exponent.is_Rational and abs(exponent) > MAX_BITS:
            raise BeyondLimitsError(f"an exponent is past {MAX_BITS}")
    return Setting(statement, givens)


def system_of(setting: Setting, most_bits: int = MAX_BITS) -> System:
    statement, givens = setting.statement, setting.givens
    require_polynomials(statement)
    formulas = [f.xreplace(givens) for f in (statement.objective, *statement.residuals)]
    try:
        surds = SurdField([*formulas, *givens.values()])
    except UnsupportedError as reason:
        raise BeyondLimitsError(str(reason)) from None
    parts = [_in_ring(statement, surds, formula) for formula in formulas]
    if any(c.height_bits() > most_bits for part in parts for c in part.coeffs()):
        raise BeyondLimitsError(f"a coefficient has more than {most_bits * 3 // 10} digits")
    return System(statement, givens, surds, parts[0], tuple(parts[1:]))


def _in_ring(statement: PlainProblem, surds: SurdField, expression: Sympy) -> Polynomial:
    variables = (*statement.unknowns, *statement.multipliers)
    terms: dict[tuple[int, ...], fmpq] = {}
    for powers, coefficient in sympy.Poly(expression, *variables).as_dict().items():
        number = surds.number(coefficient)
        parts = number.above.coeffs() if isinstance(number, Element) else [number]
        terms |= {(*powers, k): part for k, part in enumerate(parts) if part}
    return fmpq_mpoly(terms, fmpq_mpoly_ctx.get(("v", len(variables) + 1), "degrevlex"))
