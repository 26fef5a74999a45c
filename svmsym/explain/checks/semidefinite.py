"""The checks that need a matrix as a whole, and not only its entries."""

from dataclasses import replace
from itertools import product

import numpy as np

from svmsym.algebra.concrete import Point
from svmsym.algebra.terms import Expr, fresh, total
from svmsym.duality.dual import Dual
from svmsym.duality.elimination import Elimination
from svmsym.duality.program import Definition
from svmsym.explain.checks.points import at_most, negligible
from svmsym.explain.checks.sampling import STEP, Sampler
from svmsym.language import syntax
from svmsym.language.problem import Symbol
from svmsym.language.syntax import Delta, Node

DIRECTIONS = ((1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1), (1, -1, 1), (-2, 1, 3), (1, 2, -3))
"""A multiplier is raised along vvᵀ, an edge of its cone, for each of these v."""


def has_symmetric_value(sampler: Sampler, entry: Node, indices: tuple[str, ...]) -> bool:
    def holds(point: Point) -> bool:
        matrix = point.evaluate(entry, indices)
        return all(map(negligible, np.ravel(matrix - np.swapaxes(matrix, -1, -2))))

    return sampler.always(holds, [entry])


def is_least_at_inverse(sampler: Sampler, elimination: Elimination) -> bool:
    """Whether −c·logdet(X) + trace(RX) is convex, and the minimiser has XR = cI."""
    notation, (*_, row, column) = sampler.notation, elimination.indices
    (middle,) = notation.name_for([fresh(row.set)], elimination.indices).values()
    slope = total(s for s in elimination.gradient.summands() if not s.has("unknown"))
    X, R, c = (
        notation.write(expr, [*elimination.indices, middle])
        for expr in (
            elimination.value.renamed({column: middle}),
            slope.renamed({row: middle}),
            elimination.divisor,
        )
    )
    XR = syntax.summed(notation.names([middle]), syntax.multiply([X, R]))
    identity = syntax.multiply([c, Delta(notation.names([row, column]))])
    terms = notation.write(elimination.terms)
    return sampler.agree([(XR, identity)]) and sampler.curves_upward(
        terms, [elimination.unknown], ()
    )


def is_best_at_zero(sampler: Sampler, dual: Dual, multiplier: Symbol) -> bool:
    """Whether its only constraint is to be semidefinite, and the value falls from 0 into that cone.

    The dual function is concave, so it then falls all the way.
    """
    notation, name = sampler.notation, multiplier.name
    own = [c for c in dual.constraints if multiplier in c.expr.symbols]
    if [(c.expr, c.is_semidefinite) for c in own] != [(notation.entry(multiplier), True)]:
        return False
    function, entry = notation.write(dual.objective), notation.name_of(multiplier)
    (zero,) = sampler.settings([Definition(multiplier, notation.indices_of(multiplier), Expr())])

    def holds(point: Point) -> bool:
        start, shape = point.evaluate(function).item(), point.values[name].shape
        for member, direction in product(np.ndindex(shape[:-2]), DIRECTIONS):
            raised = point.values[name].copy()
            raised[member] = np.outer(*[np.array(direction[: shape[-1]], object)] * 2) * STEP
            value = replace(point, values={**point.values, name: raised}).evaluate(function).item()
            if not at_most((value - start) / STEP, 0):
                return False
        return True

    return sampler.always(holds, [function, entry], [zero])
