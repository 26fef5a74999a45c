"""Any convex problem, by Clarabel on its conic form."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from numeric.forms import Status
from svmsym.compile.forms.form import UnsuitedError
from svmsym.compile.functions import Functions
from svmsym.solving.attempt import Attempt, Job
from svmsym.solving.options import DEFAULT_TOLERANCE
from svmsym.verify.kkt import KKTCheck, certify, certify_without_multipliers

if TYPE_CHECKING:
    from numeric.conic.program import ConicSolution
    from svmsym.compile.forms.conic import ConicProblem

METHOD = "Clarabel"
FAR = 10
"""So many times farther out, an exponential that Clarabel left at 1e-10 is lost in round-off."""
INWARD = 1e-3
"""The share of Clarabel's interior point that is mixed into the polished one."""


def by_clarabel(job: Job, earlier: Sequence[Attempt]) -> Iterator[Attempt]:
    from numeric.conic.solver import solve_conic, solve_rescaled
    from svmsym.compile.forms.conic import ConicPlan

    if job.is_indefinite:
        raise UnsuitedError(
            "the kernel matrix is not positive semidefinite, or is too large to test, and no "
            "solver that can take this dual does without that. Use a Mercer kernel."
        )
    values = job.in_floats()
    problem = job.functions.form(ConicPlan).bind(values)
    found = solve_conic(problem.conic)
    yield from _attempts(job, values, problem, *found)
    if len(problem.conic.b):
        yield from _attempts(job, values, problem, *solve_rescaled(problem.conic, found.best))


def _attempts(
    job: Job,
    values: dict[str, Any],
    problem: ConicProblem,
    best: ConicSolution,
    interior: ConicSolution,
) -> Iterator[Attempt]:
    from numeric.conic.rays import rays
    from numeric.conic.slater import optimum_without_multipliers

    if best.status in ("optimal", "unconverged"):
        if (x := optimum_without_multipliers(problem.conic, best)) is not None:
            answer = values | problem.answer(replace(interior, x=x))
            yield Unattained("optimal", answer, "float", METHOD, best.steps)
        for found in _near_optimum(problem, best, interior, job.options.tol):
            # Only the certificate can tell whether these digits are enough.
            answer = values | problem.answer(found)
            yield ConicAttempt("unconverged", answer, "float", METHOD, best.steps)
    # Clarabel speaks of the primal, and an attempt of the dual.
    status: Status = "unbounded" if best.status == "infeasible" else "infeasible"
    for ray in () if best.is_polished else rays(problem.conic, best):
        yield ConicAttempt(status, values | problem.unknowns(ray), "float", METHOD, best.steps)


def _near_optimum(
    problem: ConicProblem, best: ConicSolution, interior: ConicSolution, tolerance: float
) -> Iterator[ConicSolution]:
    """The polished point, and then points just inside the boundary that it lies on.

    On the boundary a formula may be undefined, as ‖r‖²/λ is 0/0 for an inactive ball. The dual
    function is concave, so mixing in a share of another point adds that share of its gap at most.
    """
    from numeric.conic.rays import nearest_ray
    from numeric.conic.solver import with_positive_multipliers

    yield best
    x = best.x + INWARD * (interior.x - best.x)
    z = best.z + INWARD * (interior.z - best.z)
    yield from (replace(best, z=z), replace(best, x=x, z=z))
    if best.is_polished:
        other = with_positive_multipliers(problem.conic, best, problem.nonlinear_rows)
        z = best.z + min(tolerance, DEFAULT_TOLERANCE) * (other.z - best.z)
        yield from (replace(best, z=z), replace(best, x=x, z=z))
    yield interior
    # An optimum of 0 may be approached only far out, as that of exp(−x) is.
    reach = FAR * np.abs(best.x).max()
    yield replace(best, x=best.x + reach * nearest_ray(problem.conic, best.x), z=0 * best.z)


@dataclass(frozen=True, eq=False)
class ConicAttempt(Attempt):
    """Without a point, `values` has a direction in which the primal may be unbounded."""

    def recover(self, functions: Functions) -> dict[str, Any]:
        return self.values

    def certify(self, functions: Functions, values: dict[str, Any], tolerance: float) -> KKTCheck:
        """Near a pole, simplifying α²/θ to (1 − 2β + β²)/θ cancels every digit of the value."""
        found = certify(functions, values, tolerance)
        if found.holds or not functions.duality.rewrites:
            return found
        earlier = certify(functions, values, tolerance, functions.duality.untidy)
        *others, gap = earlier.checks
        gap = replace(gap, detail=f"{gap.detail}, with the dual as it was before it was simplified")
        return replace(earlier, checks=(*others, gap)) if earlier.holds else found


@dataclass(frozen=True, eq=False)
class Unattained(ConicAttempt):
    """An optimum that has no multipliers. Those in `values` are on their way to infinity."""

    def certify(self, functions: Functions, values: dict[str, Any], tolerance: float) -> KKTCheck:
        return certify_without_multipliers(functions, values, tolerance)
