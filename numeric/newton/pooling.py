"""Two groups whose variables pair off, as α and −α* do in ν-regression.

Where the tube has no width, the groups share one multiplier, and their totals are met by pairs that
cancel. Those pairs are as large as C, and their round-off drowns a model that is far smaller. With
each pair as one variable and the groups as one, they never arise.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from numeric import optimality
from numeric.forms import KernelQP, KernelSolution


def solve_pooled(
    qp: KernelQP, solve: Callable[[KernelQP], KernelSolution]
) -> KernelSolution | None:
    """None unless the problem has such pairs, and the pooled optimum can meet both totals."""
    first, second = (np.flatnonzero(qp.groups == group) for group in (0, 1))
    is_plain = qp.channels is None and not optimality.ridge_of(qp).any()
    if not (is_plain and 2 * len(first) == 2 * len(second) == len(qp.p)):
        return None
    if any((trait[first] != trait[second]).any() for trait in (qp.points, qp.p)):
        return None
    lower, upper = (ends[first] + ends[second] for ends in (qp.lower, qp.upper))
    pooled = KernelQP(
        qp.gram, qp.p[first], lower, upper, qp.points[first], qp.groups[first],
        qp.totals.sum(keepdims=True), shift=qp.shift, constant=qp.constant,
    )  # fmt: skip
    found = solve(pooled)
    if found.status not in ("optimal", "stationary"):
        return None
    # Each sum is split so that both parts keep their bounds, and the first parts meet their total.
    least = np.maximum(qp.lower[first], found.a - qp.upper[second])
    most = np.maximum(least, np.minimum(qp.upper[first], found.a - qp.lower[second]))
    parts = optimality.feasible_start(
        replace(pooled, lower=least, upper=most, totals=qp.totals[:1])
    )
    if parts is None:
        return None
    a = np.empty(len(qp.p))
    a[first], a[second] = parts, found.a - parts
    return replace(found, a=np.clip(a, qp.lower, qp.upper), multipliers=found.multipliers[[0, 0]])
