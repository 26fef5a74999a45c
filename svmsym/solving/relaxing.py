"""The primal without a curved constraint that is not active.

The multiplier λ of ‖w‖² ≤ R enters the dual as ‖r‖²/λ, and the way back is w = r/2λ. Where the
constraint has room to spare, that is 0/0: the dual's value is right, but it does not give w. The
problem without the constraint has the same optimum, and its own dual does give w.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from svmsym.algebra.rewriting import degree, without
from svmsym.compile.functions import Functions
from svmsym.duality.pipeline import dualise
from svmsym.duality.program import is_unknown
from svmsym.errors import UnsupportedError
from svmsym.kernels.kernel import Kernel
from svmsym.language import syntax

TIE_BREAK = 1e-10
"""The share of the objective that the room in a dropped constraint is worth."""


def relaxed(functions: Functions, kernel: Kernel, values: Mapping[str, Any]) -> Functions | None:
    """Without the curved inequality whose multiplier is least among these `values`.

    Of many optima only some may meet it. So where the dual is then quadratic, and can bear a tiny
    term, the constraint stays in the objective with a weight that just breaks the tie.
    """
    primal, stated = functions.duality.primal, functions.duality.stated
    curved = [r for r in stated.constraints if degree(r.expr, is_unknown) > 1]
    if not curved:
        return None
    idle = min(curved, key=lambda r: np.max(values[r.multiplier.name]))
    others = tuple(replace(r.written, chained=False) for r in stated.constraints if r is not idle)
    dropped = replace(primal, constraints=others)

    with suppress(UnsupportedError):
        limit = functions.evaluate(without(-idle.expr, *stated.unknowns), values, idle.indices)
        optimum = functions.evaluate(functions.duality.dual.objective, values).item()
        weight = TIE_BREAK * np.fmax(abs(optimum), 1) / (np.abs(limit).sum() or 1)
        factor = syntax.number(primal.sign * Fraction(f"{np.nan_to_num(weight):.0e}"))
        term = syntax.summed(idle.written.indices, syntax.multiply([factor, idle.written.residual]))
        tied = Functions(dualise(replace(dropped, objective=syntax.add([primal.objective, term]))))
        if tied.is_rational and degree(idle.expr, is_unknown) == 2:
            return tied
    with suppress(UnsupportedError):
        duality = dualise(dropped)
        return Functions(duality) if kernel.is_linear or not duality.kernel_obstacle else None
    return None
