"""Linear and quadratic programs in doubles, for sizes beyond exact arithmetic."""

from dataclasses import replace
from typing import Any

import numpy as np

from numeric.arrays import Floats
from numeric.blas import one_thread
from numeric.forms import DenseQP, DenseSolution, Polyhedron, Status
from numeric.newton.barrier import SIDES, Barrier, Iterate, Quadratic
from numeric.standard import Standard

POLISHED = 4000
"""The largest KKT system that is factored as a dense matrix to polish a sparse solution."""

STATUSES: dict[str, Status] = {
    "Solved": "optimal",
    "PrimalInfeasible": "infeasible",
    "AlmostPrimalInfeasible": "infeasible",
    "DualInfeasible": "unbounded",
    "AlmostDualInfeasible": "unbounded",
}


def solve_dense(qp: DenseQP, tolerance: float) -> DenseSolution:
    """The optimum of a convex program, polished on its face; or a ray, or Farkas's prices.

    Clarabel factors sparse matrices, so a full Q goes to our own interior-point steps first.
    """
    if np.count_nonzero(qp.Q) > qp.Q.size / 4 and (qp.region.lower <= qp.region.upper).all():
        with np.errstate(all="ignore"), one_thread(len(qp.c)):
            if (found := _follow_path(qp, tolerance)) is not None:
                return found
    found = solve_sparse(qp.Q, qp.c, qp.region, tolerance)
    if found.status in ("optimal", "unconverged"):
        with np.errstate(all="ignore"), one_thread(len(qp.c)):
            return _polished(qp, found, tolerance) or found
    return found


def inequalities(region: Polyhedron) -> tuple[Any, Floats]:
    """Every row and finite bound as a sparse Gx ≤ h: rows, then lower bounds, then upper ones."""
    from scipy import sparse

    low, high = np.isfinite(region.lower), np.isfinite(region.upper)
    identity = sparse.eye_array(len(low), format="csr")
    G = sparse.vstack([sparse.csr_array(region.rows), -identity[low], identity[high]], format="csr")
    return G, np.concatenate([region.limits, -region.lower[low], region.upper[high]])


def split_prices(region: Polyhedron, prices: Floats) -> tuple[Floats, Floats]:
    """The prices of `inequalities`, as those of the rows and those of the two sides' bounds."""
    present = np.isfinite([region.lower, region.upper])
    sides = np.zeros(present.shape)
    sides[present] = prices[len(region.limits) :]
    return prices[: len(region.limits)], sides


def solve_sparse(Q: Any, c: Floats, region: Polyhedron, tolerance: float) -> DenseSolution:
    """Clarabel's answer. Q and the rows may be sparse."""
    import clarabel
    from scipy import sparse

    G, h = inequalities(region)
    equal = np.zeros(len(h), dtype=bool)
    equal[: len(region.equal)] = region.equal
    order = np.argsort(~equal, kind="stable")
    cones = [clarabel.ZeroConeT(int(equal.sum())), clarabel.NonnegativeConeT(int((~equal).sum()))]
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.tol_gap_rel = settings.tol_feas = tolerance / 10
    settings.tol_gap_abs = tolerance * 1e-4
    P = sparse.csc_matrix(sparse.triu(Q))
    found = clarabel.DefaultSolver(
        P, c, sparse.csc_matrix(G[order]), h[order], cones, settings
    ).solve()
    status = STATUSES.get(str(found.status), "unconverged")
    x, prices = np.array(found.x), np.array(found.z)[np.argsort(order)]
    if status == "infeasible":
        prices /= np.abs(prices).max()
    if status == "unbounded":
        x /= np.abs(x).max()
    row_prices, sides = split_prices(region, prices)
    return DenseSolution(status, x, row_prices, sides[1] - sides[0], found.iterations, "Clarabel")


def _with_slacks(qp: DenseQP) -> Barrier:
    problem = Standard.of(qp)
    box = problem.box
    Q = np.zeros((len(problem.c),) * 2) if problem.Q is None else problem.Q
    lower = np.where(box.has_lower, box.lower, -np.inf)
    upper = np.where(box.has_upper, box.upper, np.inf)
    return Barrier(Quadratic(Q, problem.c, problem.A, problem.b), lower, upper)


def _follow_path(qp: DenseQP, tolerance: float) -> DenseSolution | None:
    barrier, size = _with_slacks(qp), len(qp.c)
    start = barrier.start(barrier.inside(1.0), np.zeros(len(qp.region.limits)))
    tries = 0
    for steps, (point, active) in enumerate(barrier.follow(start)):
        x = point.x[:size]
        if point.gap <= 1e-7 * max(float(abs(x @ qp.Q @ x) + abs(qp.c @ x)), 1e-12 * start.gap):
            if (found := _on_face(qp, barrier, point, active, tolerance)) is not None:
                return replace(found, steps=steps)
            tries += 1
        if tries > 4 or point.gap > 1e12 * start.gap or steps > 60:
            break
    return None


def _polished(qp: DenseQP, rough: DenseSolution, tolerance: float) -> DenseSolution | None:
    region = qp.region
    if len(qp.c) + 2 * len(region.limits) > POLISHED or not np.isfinite(rough.x).all():
        return None
    barrier = _with_slacks(qp)
    x = np.concatenate([rough.x, (region.limits - region.rows @ rough.x) * ~region.equal])
    prices = np.concatenate([-rough.bound_prices, rough.row_prices])
    s = np.where(barrier.present, np.maximum(SIDES * (x - barrier.bounds), 1e-30), 1.0)
    z = barrier.present * np.maximum(SIDES * prices, 0)
    active = s * np.abs(prices).max(initial=0) < z * np.abs(x).max(initial=0)
    found = _on_face(qp, barrier, Iterate(x, rough.row_prices, s, z), active, tolerance)
    return found and replace(found, steps=rough.steps, method="Clarabel, polished")


def _on_face(
    qp: DenseQP, barrier: Barrier, point: Iterate, active: Any, tolerance: float
) -> DenseSolution | None:
    """The polished point, if it meets the KKT conditions."""
    size, region = len(qp.c), qp.region
    slope = max(np.abs(qp.c).max(initial=0), np.abs(qp.Q @ point.x[:size]).max(initial=0))
    noise = 2e-16 * np.max(np.abs(qp.Q) @ np.abs(point.x[:size]), initial=0)
    polished = barrier.polish(point, active, max(tolerance * slope / 10, noise))
    if polished is None:
        return None
    x, y = polished
    slopes, excess = barrier.model.residuals(x, y)
    sizes = np.abs(region.rows).sum(axis=1) * np.abs(x).max(initial=0) + np.abs(region.limits)
    if not (np.abs(excess) <= 1e-13 * sizes).all():
        return None
    on_bound = x == barrier.bounds
    prices = np.clip(-slopes, np.where(on_bound[0], -np.inf, 0), np.where(on_bound[1], np.inf, 0))
    return DenseSolution("optimal", x[:size], -prices[size:], prices[:size], 0, "interior point")
