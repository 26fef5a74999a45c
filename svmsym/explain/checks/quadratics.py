"""That an unknown whose entries a matrix ties together is minimised out rightly."""

from dataclasses import replace

import numpy as np

from svmsym.algebra.concrete import Point
from svmsym.duality.elimination import Elimination
from svmsym.duality.program import Program
from svmsym.explain.checks.constraints import of_condition
from svmsym.explain.checks.points import Setting, in_standard_form, negligible
from svmsym.explain.checks.sampling import Sampler
from svmsym.language import cones, syntax
from svmsym.language.syntax import Name, Node

ROUND_OFF = 1e-12
"""The share of the largest eigenvalue by which floats may put one of 0 below it."""


def is_convex_quadratic(sampler: Sampler, program: Program, elimination: Elimination) -> bool:
    """Whether the gradient is Hu + r with a semidefinite H, read off at the unit vectors.

    Then every u at which it is 0 is a minimum, and without one there is no lower bound.
    """
    entry = sampler.notation.name_of(elimination.unknown)
    gradient = sampler.notation.write(elimination.gradient, elimination.indices)

    def holds(point: Point) -> bool:
        u = point.values[entry.name]
        units = np.eye(u.size + 1, u.size, -1, dtype=int).astype(object)
        tried = np.vstack([units, u.reshape(1, -1)]).reshape(-1, *u.shape)
        at = replace(point, values={**point.values, entry.name: tried})
        origin, *slopes, last = at.evaluate(gradient, entry.indices, len(tried))
        hessian = (np.array(slopes) - origin).reshape(u.size, -1)
        values = np.linalg.eigvalsh(hessian.astype(float))
        is_affine = all(map(negligible, u.ravel() @ hessian - (last - origin).ravel()))
        return is_affine and bool(values[0] >= -ROUND_OFF * values[-1])

    floored = [sampler.notation.name_of(unknown) for unknown in program.floored]
    return sampler.always(holds, [gradient, entry], positive=floored)


def has_range_condition(sampler: Sampler, elimination: Elimination) -> bool:
    """Whether the one constraint says that the gradient is 0 at the unknown's copy."""
    links = [of_condition(condition, sampler.notation) for condition in elimination.constraints]
    wanted = in_standard_form(_gradient_at_copy(sampler, elimination), cones.ZERO)
    copy = sampler.notation.name_of(elimination.copy)
    is_copy = sampler.notation.write(elimination.value) == copy
    return is_copy and len(links) == 1 and sampler.same_constraints(links, [wanted])


def is_value_at_copy(
    sampler: Sampler, elimination: Elimination, before: Node, after: Node, sign: int
) -> bool:
    """Whether, at the copy z, the two lines differ by sign·⟨z, gradient⟩, which is 0."""
    notation, unknown = sampler.notation, elimination.unknown
    entry, copy = notation.name_of(unknown), notation.name_of(elimination.copy)
    head = "dot" if unknown.is_vector else "*"
    dropped: Node = syntax.apply(head, copy, _gradient_at_copy(sampler, elimination))
    dropped = syntax.summed(entry.indices, dropped)
    whole = syntax.add([after, dropped if sign > 0 else syntax.negate(dropped)])
    return sampler.agree([(before, whole)], [Setting(unknown, entry.indices, copy)])


def _gradient_at_copy(sampler: Sampler, elimination: Elimination) -> Node:
    def renamed(node: Node) -> Node:
        is_unknown = isinstance(node, Name) and node.name == elimination.unknown.name
        if isinstance(node, Name) and is_unknown:
            return replace(node, name=elimination.copy.name)
        return syntax.map_children(node, renamed)

    return renamed(sampler.notation.write(elimination.gradient, elimination.indices))


def differs_as_the_gradient(sampler: Sampler, elimination: Elimination, claimed: Node) -> bool:
    """Whether the tree is one multiple of the gradient at the unknown less that at its copy."""
    gradient = sampler.notation.write(elimination.gradient, elimination.indices)
    difference = syntax.subtract(gradient, _gradient_at_copy(sampler, elimination))
    indices = sampler.notation.names(elimination.indices)

    def holds(point: Point) -> bool:
        own, true = (point.evaluate(tree, indices).ravel() for tree in (claimed, difference))
        return any(own) and all(map(negligible, (np.outer(own, true) - np.outer(true, own)).flat))

    return sampler.always(holds, [claimed, difference])
