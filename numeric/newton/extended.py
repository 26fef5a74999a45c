"""The last digits of a point whose face is right, from residuals in extended precision.

Under a huge C, the round-off in a margin is a slack that costs C times as much, and doubles cannot
close the gap. Newton steps in doubles, on residuals with more digits, gain those digits.
"""

import numpy as np

from numeric import optimality
from numeric.arrays import Floats, Ints, Numbers
from numeric.forms import KernelQP, KernelSolution, Tolerance
from numeric.kernel import Kernel, dense
from numeric.newton.barrier import saddle_solver

METHOD = "interior point, refined"

ROUND_OFF = 16 * float(np.finfo(np.longdouble).eps)
"""On some machines that is no less than in doubles, and nothing is gained."""

MOST_WORK = 5e8
"""The most points times support vectors times columns, as no BLAS takes these numbers."""

MOST_ENTRIES = 1e7
MOST_FREE = 2500
STEPS = 6


def refined(qp: KernelQP, tolerance: Tolerance, a: Floats) -> KernelSolution | None:
    """For a semidefinite `Kernel`. None unless the optimum is on a's face, and within reach."""
    free = np.flatnonzero((a > qp.lower) & (a < qp.upper))
    support = np.union1d(np.flatnonzero(a), free)
    entries = len(qp.gram) * max(len(support), qp.gram.rows.shape[1])
    is_plain = qp.channels is None and not optimality.ridge_of(qp).any() and not qp.shift
    is_small = entries <= MOST_ENTRIES and entries * qp.gram.rows.shape[1] <= MOST_WORK
    if not (is_plain and is_small and 0 < len(free) <= MOST_FREE):
        return None
    K, rows = _columns(qp, qp.points[support]), optimality.memberships(qp)
    newton = saddle_solver(optimality.block(qp, free), rows[:, free], np.zeros(len(free)))
    x, multipliers = a.astype(np.longdouble), np.zeros(len(rows), np.longdouble)
    for steps in range(STEPS):
        values = K @ x[support]
        slopes = values[qp.points] - qp.p + multipliers @ rows
        move, change = newton(dense(-slopes[free]), dense(qp.totals - rows @ x))
        found = optimality.solution(qp, dense(x), "optimal", steps, METHOD, dense(values)[:, None])
        g = optimality.gradient(qp, found.a, found.values)
        if (found.a < qp.lower).any() or (found.a > qp.upper).any():
            return None
        if steps and optimality.is_met(qp, found.a, g, tolerance):
            return found if optimality.is_resolved(qp, found, tolerance, ROUND_OFF) else None
        x[free] += move
        multipliers += change
    return None


def _columns(qp: KernelQP, points: Ints) -> Numbers:
    """K[:, points] in extended precision."""
    kernel = qp.gram.kernel
    rows: Numbers = dense(qp.gram.rows).astype(np.longdouble)
    assert isinstance(kernel, Kernel)
    if kernel.base == "dot":
        return kernel.of(rows @ rows[points].T)
    return kernel.of(np.array([((rows - rows[k]) ** 2).sum(axis=1) for k in points]).T)
