"""A linear or quadratic program over a polyhedron, as a conic program."""

from typing import Any

import numpy as np
from scipy import sparse

from numeric.arrays import Floats
from numeric.conic.program import ConicProgram, ConicSolution, Nonnegative, Zero
from numeric.conic.rays import rays
from numeric.conic.solver import by_clarabel, solve_conic
from numeric.forms import DenseSolution, Polyhedron


def inequalities(region: Polyhedron) -> tuple[Any, Floats]:
    """Every row and finite bound as a sparse Gx ≤ h: rows, then lower bounds, then upper ones."""
    low, high = np.isfinite(region.lower), np.isfinite(region.upper)
    identity = sparse.eye_array(len(low), format="csr")
    G = sparse.vstack([sparse.csr_array(region.rows), -identity[low], identity[high]], format="csr")
    return G, np.concatenate([region.limits, -region.lower[low], region.upper[high]])


def solve_sparse(Q: Any, c: Floats, region: Polyhedron, rough: float = 0.0) -> DenseSolution:
    """The polished optimum, a ray, or Farkas's multipliers; or Clarabel's own, to a `rough` gap."""
    G, h = inequalities(region)
    equal = np.append(region.equal, np.zeros(len(h) - len(region.equal), dtype=bool))
    order, count = np.argsort(~equal, kind="stable"), int(equal.sum())
    blocks = Zero(count), Nonnegative(len(h) - count)
    program = ConicProgram(sparse.csr_array(Q), c, -G[order], h[order], blocks)
    found: ConicSolution = by_clarabel(program, rough) if rough else solve_conic(program).best
    x, z = found.x, found.z[np.argsort(order)]
    if found.status == "infeasible":
        z = z / np.abs(z).max()
    if found.status == "unbounded":
        x = next(rays(program, found))
    rows, bounds = np.split(z, [len(region.limits)])
    return DenseSolution(found.status, x, rows, bounds @ G[len(rows) :], found.steps, "Clarabel")
