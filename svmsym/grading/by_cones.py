"""The best point of a dual that has eigenvalues, singular values or norms of arrays in it.

Those have corners, on which most optima lie, and there a search that follows gradients
stalls. So the point is found by Clarabel. It is still judged by the trees alone.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np

from numeric.arrays import Floats
from svmsym.compile.instance import Instance
from svmsym.compile.values import bind_values
from svmsym.duality.program import Program, standard_form
from svmsym.duality.reformulation import Splitting, reformulate
from svmsym.errors import UnsupportedError
from svmsym.kernels.kernel import make_kernel
from svmsym.language import syntax
from svmsym.language.functions import OF_A_SPECTRUM, called
from svmsym.language.problem import Problem
from svmsym.language.syntax import Apply, Node, Sum


def has_cones(problem: Problem) -> bool:
    parts = (part for tree in problem.trees for part in syntax.walk(tree))
    return any(map(_needs_a_cone, parts))


def _needs_a_cone(node: Node) -> bool:
    if not isinstance(node, Apply) or (function := called(node)) is None:
        return False
    is_euclidean = node.head == "sqrt" and isinstance(node.args[0], Sum)
    return node.head in OF_A_SPECTRUM or bool(function.dual) or is_euclidean


@lru_cache(maxsize=8)
def _convex(problem: Problem) -> Program | None:
    unknowns = (replace(d, symbol=d.symbol._replace(role="unknown")) for d in problem.unknowns)
    links = (replace(link, multiplier=None) for link in problem.constraints)
    stated = replace(problem, unknowns=tuple(unknowns), constraints=tuple(links))
    try:
        return reformulate(standard_form(stated), Splitting.WHERE_PLAINLY_NEEDED)[0]
    except UnsupportedError:
        return None


def best_point(
    problem: Problem, instance: Instance, further: Mapping[str, Floats]
) -> dict[str, Floats] | None:
    """NaN where there is no optimum, and None for a problem that is not provably convex."""
    from numeric.conic.solver import solve_conic
    from svmsym.compile.forms.conic import LoweredProgram

    if (program := _convex(problem)) is None:
        return None
    lowered = LoweredProgram(program, {**bind_values(instance, make_kernel("linear")), **further})
    found = solve_conic(lowered.conic).best
    return lowered.unknowns(found.x * (1 if found.status in ("optimal", "unconverged") else np.nan))
