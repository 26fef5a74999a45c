"""Compiling ahead, so that a search or a service does not stall later, on data of another shape.

Each function runs the compiled code on toy problems. After the first time on a machine, that
only loads the code from disk.
"""

from functools import cache
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from numeric.forms import KernelQP, Tolerance
from numeric.gram import Gram
from numeric.kernel import Kernel
from numeric.smo.direct import TINY, Problems, measure
from numeric.smo.products import Cross
from numeric.smo.repeats import FEWEST_ROWS
from numeric.smo.solver import solve_smo
from numeric.smo.stack import StackSolver
from numeric.smo.sweep import SMALL_WHOLE

_GAUSSIAN = Kernel("distance", -1.0, 0.0, "exp")


def warm_up(points: int) -> None:
    """Prediction always, and every solver too if there are more points than fit in one block."""
    _warm_prediction()
    if points > SMALL_WHOLE:
        _warm_solvers()


@cache
def _warm_prediction() -> None:
    Cross(Gram(np.eye(2), _GAUSSIAN), np.eye(2)).times(slice(None), np.eye(2))


def _toy(rows: Any, kernel: Kernel) -> KernelQP:
    points = np.arange(rows.shape[0])
    p = 1.0 - 2 * (points % 2)
    box = np.minimum(p, 0), np.maximum(p, 0)
    return KernelQP(Gram(rows, kernel), p, *box, points, 0 * points, np.zeros(1))


@cache
def _warm_solvers() -> None:
    repeated = np.eye(8)[np.arange(FEWEST_ROWS) % 8]
    narrow = np.random.default_rng(0).random((SMALL_WHOLE + 2, 2))
    wide = narrow[: TINY + 2].repeat(200, axis=1)
    for rows in repeated, narrow, narrow[:2], wide, wide[:2]:
        solve_smo(_toy(rows, _GAUSSIAN), Tolerance(violation=0.1))
    solve_smo(_toy(csr_array(repeated[:2]), Kernel()), Tolerance(violation=0.1))
    measure(*np.zeros((4, 1)))
    for rows in narrow[:2], wide:
        qp = _toy(rows, _GAUSSIAN)
        stack = np.array([0, len(rows)]), qp.p, qp.lower, qp.upper, qp.points, qp.groups
        StackSolver(qp.gram, 0.1, 200.0).solve(Problems(*stack, qp.totals[None]))
