"""Unknowns that the constraints fix entry by entry, once the other unknowns are known."""

from dataclasses import replace
from itertools import compress

from svmsym.algebra import guards
from svmsym.algebra.building import call
from svmsym.algebra.rewriting import expand, terms_with, without
from svmsym.algebra.symmetry import is_symmetric
from svmsym.algebra.terms import Expr
from svmsym.duality.constraint import Constraint
from svmsym.duality.elimination import Elimination
from svmsym.duality.program import Definition, Program, is_unknown
from svmsym.duality.substituting import linear_in
from svmsym.language.problem import Symbol


def uses(program: Program, unknown: Symbol) -> list[Constraint]:
    return [r for r in program.constraints if unknown in r.expr.symbols]


def limits_of(program: Program, elimination: Elimination) -> list[Expr]:
    """The unknown's lower bounds if all its constraints are such, or what its one equality gives.

    A bound of 0 comes first. Any other unknown has no limits.
    """
    constraints = uses(program, elimination.unknown)
    limits, ranges = [], []
    for constraint in constraints if elimination.indices else []:
        scale = linear_in(expand(constraint.expr), elimination.unknown, constraint.indices)
        if scale is None or constraint.is_semidefinite:
            return []
        if scale.symbol.structure and not is_symmetric(constraint.expr, scale.indices):
            return []
        is_alone = len(constraints) == 1 and guards.divides(scale.value, constraint.expr)
        if not (
            is_alone
            if constraint.is_equality
            else guards.is_positive_on(scale.value, constraint.expr)
        ):
            return []
        limit = guards.quotient(-without(constraint.expr, elimination.unknown), scale.value)
        naming = dict(zip(scale.indices, elimination.indices, strict=True))
        limits.append(limit.renamed(naming))
        ranges.append(guards.guard(scale.value).renamed(naming))
    # Outside its range a limit reads 0, which must then be a true one.
    own = guards.range_of(program.lagrangian, elimination.unknown, elimination.indices)
    full = [guards.is_confined(own, where) for where in ranges]
    if not all(full) and all(compress(limits, full)):
        return []
    return sorted(limits, key=bool)


def best_slack(program: Program, elimination: Elimination) -> Definition | None:
    """The best value that meets the unknown's constraints exactly.

    A solver's multipliers are only nearly optimal, and so are the slacks that stationarity gives.
    These make the primal point feasible, so that its objective is a true bound.
    """
    limits = limits_of(program, elimination)
    terms = terms_with(program.lagrangian, elimination.unknown)
    if not limits or set(filter(is_unknown, terms.symbols)) != {elimination.unknown}:
        return None
    if elimination.rule != "linear" and not uses(program, elimination.unknown)[0].is_equality:
        if elimination.rule != "quadratic" or elimination.divisor.has("multiplier"):
            return None
        multipliers = (
            symbol for symbol in elimination.value.symbols if symbol.role == "multiplier"
        )
        limits.append(without(elimination.value, *multipliers))
    value = call("max", *limits) if limits[1:] else limits[0]
    return replace(elimination.definition, value=value)
