"""A point strictly inside every inequality of a polyhedron that can be strict."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from numeric.arrays import Floats
from numeric.conic.quadratic import inequalities, solve_sparse, split_prices
from numeric.forms import DenseSolution, Polyhedron

THIN = 1e-10
"""A polyhedron whose deepest point is no deeper than this is taken to have no interior."""


@dataclass(frozen=True)
class Interior:
    """A point, and the polyhedron with each inequality that cannot be strict made an equality.

    The prices, which are 0 on all other inequalities, add those ones up to 0 ≤ 0.
    """

    x: Floats
    region: Polyhedron
    row_prices: Floats
    bound_prices: Floats
    signed: Floats

    def with_signs_restored(self, found: DenseSolution) -> DenseSolution:
        """An answer for the original polyhedron, whose inequalities' prices have a sign."""
        ours = np.append(self.row_prices * self.signed, self.bound_prices)
        theirs = np.append(found.row_prices, found.bound_prices)
        times = np.max(-theirs[ours != 0] / ours[ours != 0], initial=0)
        return replace(
            found,
            row_prices=found.row_prices + times * self.row_prices,
            bound_prices=found.bound_prices + times * self.bound_prices,
        )


def relative_interior(region: Polyhedron) -> Interior | DenseSolution:
    """Maximise the depth t ≤ 1 in Gx + t·widths ≤ h. If it is negative, return Farkas's prices."""
    from scipy import sparse

    size, height = len(region.lower), len(region.limits)
    G, h = inequalities(region)
    halves = np.clip((region.upper - region.lower) / 2, 0, 1)
    present = np.isfinite([region.lower, region.upper])
    lengths = np.linalg.norm(region.rows, axis=1) * ~region.equal
    widths = np.append(lengths, np.array([halves, halves])[present])
    equal = np.append(region.equal, np.zeros(present.sum(), dtype=bool))
    rows: Any = sparse.hstack([G, sparse.csr_array(widths[:, None])])
    endless = np.full(size, np.inf)
    deep = Polyhedron(
        np.append(-endless, -np.inf),
        np.append(endless, 1),
        rows,
        h,
        equal,
    )
    cost = -np.eye(1, size + 1, size)[0]
    found = solve_sparse(sparse.csr_array((size + 1, size + 1)), cost, deep, THIN / 10)
    x, depth, prices = found.x[:-1], found.x[-1], found.row_prices
    if found.status == "infeasible" or depth < -THIN:
        row_prices, sides = split_prices(region, prices)
        return replace(
            found, status="infeasible", x=x, row_prices=row_prices, bound_prices=sides[1] - sides[0]
        )
    # An interior-point solution gives a price to exactly the inequalities that cannot be strict.
    tight = (depth <= THIN) & (prices * widths**2 > h - G @ x) & (widths > 0)
    row_prices, sides = split_prices(region, prices * (tight | equal) * tight.any())
    # A function such as x·log x may be undefined on its bound, so x is held just off it.
    beside = np.nextafter(
        [region.lower + 1e-100, region.upper - 1e-100], [region.upper, region.lower]
    )
    held = np.where(sides[0] > 0, beside[0], beside[1])
    lower, upper = (np.where(sides.any(axis=0), held, end) for end in (region.lower, region.upper))
    flat = replace(
        region,
        lower=lower,
        upper=upper,
        equal=(lengths == 0) & (region.limits == 0) | region.equal | tight[:height],
    )
    x = np.clip(x, lower, upper)
    return Interior(x, flat, row_prices, sides[1] - sides[0], 1.0 * ~region.equal)
