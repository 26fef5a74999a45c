"""Starting a dual from the solution of a like one, as in a search over C."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from numeric.arrays import Floats
from numeric.forms import KernelQP, KernelSolution, Tolerance

if TYPE_CHECKING:
    from numeric.separable.program import SeparableProgram, SeparableSolution
    from numeric.separable.terms import Separable
    from numeric.stacks import StackSolution


class Start(NamedTuple):
    """Multipliers, the bounds that they had, and the primal's weights if the solver has any."""

    a: Floats
    lower: Floats
    upper: Floats
    u: Floats | None = None

    def within(self, qp: KernelQP | Separable) -> Floats | None:
        """A start for a problem with other bounds, or None if its size differs.

        If most of the support is at its bounds, the multipliers are scaled as those are.
        """
        a = self.a
        if len(a) != len(qp.lower):
            return None
        held = np.count_nonzero(a[(a == self.lower) | (a == self.upper)])
        if 2 * held < np.count_nonzero(a):
            return a
        before = np.where(a > 0, self.upper, self.lower)
        after = np.where(a > 0, qp.upper, qp.lower)
        is_bounded = np.isfinite(before) & np.isfinite(after) & (before != 0)
        return np.where(is_bounded, a / np.where(is_bounded, before, 1) * after, a)


Solution = TypeVar("Solution", KernelSolution, "StackSolution")


class WarmStarts:
    """The last solutions on one set of examples, each under the number of its stack.

    `starts` may come from a fit to other data, and is kept up to date for the next. Without it,
    every solve starts cold.
    """

    def __init__(self, starts: dict[int, Start] | None) -> None:
        self._starts = starts
        self._solved: dict[int, tuple[KernelQP, Any]] = {}

    def solve(
        self, number: int, qp: KernelQP, solver: Callable[[Floats | None], Solution]
    ) -> Solution:
        if self._starts is None:
            return solver(None)
        if (last := self._solved.pop(number, None)) and _still_solves(last[0], last[1].a, qp):
            found: Solution = last[1]
        else:
            start = self._starts.pop(number, None)
            found = solver(start and start.within(qp))
        if found.status not in ("infeasible", "unbounded"):
            self._starts[number] = Start(found.a, qp.lower, qp.upper)
        if found.status in ("optimal", "stationary"):
            self._solved[number] = qp, found
        return found

    def solve_separable(
        self, number: int, program: SeparableProgram, tolerance: Tolerance
    ) -> SeparableSolution:
        """Its starts are kept under negative numbers, apart from SMO's."""
        from numeric.separable.program import Point
        from numeric.separable.solver import solve_separable

        starts, terms, point = {} if self._starts is None else self._starts, program.terms, None
        last = starts.pop(~number, None)
        if last and last.u is not None and len(last.u) == program.design.width:
            point = None if (a := last.within(terms)) is None else Point(a, last.u)
        found = solve_separable(program, tolerance, point)
        if point and not found.measure.meets(tolerance):
            found = solve_separable(program, tolerance)
        starts[~number] = Start(found.point.a, terms.lower, terms.upper, found.point.u)
        return found


def _still_solves(old: KernelQP, a: Floats, new: KernelQP) -> bool:
    """Moving a bound that is touched neither before nor after leaves the KKT conditions alone."""
    return bool(
        ((old.upper == new.upper) | (a < np.minimum(old.upper, new.upper))).all()
        and ((old.lower == new.lower) | (a > np.maximum(old.lower, new.lower))).all()
        and all(
            np.array_equal(getattr(old, part), getattr(new, part))
            for part in ("p", "groups", "totals", "ridge", "shift", "constant")
        )
    )
