"""From a derivation and data to a solved, recovered and cross-checked result."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from numeric.memory import require_array
from svmsym.compile.compiled_dual import CompiledDual
from svmsym.compile.instance import Instance
from svmsym.compile.values import bind_values, fitted_kernel, kernel_vectors
from svmsym.duality.shortening.spanning import hidden_vectors
from svmsym.errors import UnsupportedError, within_memory
from svmsym.explain.steps import Check, Prose, prose
from svmsym.kernels.kernel import Kernel
from svmsym.solving.attempt import Attempt, Job
from svmsym.solving.diagnosis.no_optimum import NoOptimumProof, no_optimum_proof
from svmsym.solving.lifting import surds_of
from svmsym.solving.optimal_set import multiplier_set
from svmsym.solving.options import SolverOptions
from svmsym.solving.recovery import Recovered, in_surds, recovered, with_answer
from svmsym.solving.routes import attempts
from svmsym.solving.second_opinions import smo_against_polyak
from svmsym.solving.shown import smooth_point
from svmsym.solving.solution import (
    NO_BOUND,
    NO_MULTIPLIERS,
    Contradiction,
    Result,
    Status,
)
from svmsym.solving.solvers.conic import ConicAttempt, by_clarabel
from svmsym.solving.solvers.exact import why_inexact
from svmsym.verify.outside import against_outside_solver
from svmsym.verify.symbolic import symbolic_against_compiled

WORKING_COPIES = 6
"""While a solution is checked, there are about this many arrays of the size of its largest."""


def require_kernel_form(functions: CompiledDual) -> None:
    if not functions.duality.has_vectors:
        raise UnsupportedError(
            "a kernel cannot be used here: the problem has no given of type `vector`"
        )


def require_coordinates(functions: CompiledDual, kernel: Kernel) -> None:
    """For what spells out the dual's unknowns one number at a time."""
    if not kernel.is_linear and (hidden := hidden_vectors(functions.duality.dual)):
        raise UnsupportedError(
            f"behind a kernel the dual's vector {hidden[0].name} has no coordinates, so the "
            "problem can only be solved. Leave the kernel out to see or to check them."
        )


def usable_kernel(functions: CompiledDual, instance: Instance, kernel: Kernel) -> Kernel:
    """The kernel with its parameters settled, if the dual allows one."""
    if not kernel.is_linear:
        require_kernel_form(functions)
    return fitted_kernel(kernel, instance)


def solve_instance(
    functions: CompiledDual,
    instance: Instance,
    kernel: Kernel,
    options: SolverOptions | None = None,
) -> Result:
    """The kernel is one from `usable_kernel`."""
    job = Job(functions, instance, kernel, options or SolverOptions())
    best: Recovered | None = None
    with np.errstate(all="ignore"), _within_floats(), within_memory():
        _require_room_for_unknowns(job)
        for found in attempts(job):
            if not found.has_point:
                if best is None and not job.options.diagnosis:
                    return _without_optimum(job, found, NoOptimumProof(None, ()))
                proof = no_optimum_proof(job, found)
                doubted = _without_optimum(job, found, proof)
                if proof.holds:
                    return doubted
                continue
            latest = recovered(functions, found, job.options.tol, job.options.other_optima)
            best = min(best or latest, latest, key=_shortcomings)
            # Only rationals could do without an allowance for round-off that floats have needed.
            is_enough = latest.certificate.holds and not functions.is_rational
            if is_enough or latest.certificate.holds_without_roundoff:
                break
        if best is None:
            return doubted
        return _with_optimum(job, best)


def result_at(job: Job, found: Attempt) -> Result:
    """The model at a point of the dual that may be far from the optimum, as after a few steps."""
    with np.errstate(all="ignore"):
        point = recovered(job.functions, found, job.options.tol, other_optima=False)
        result = Result("optimal", job.instance, job.kernel, found.method, found.steps)
        return with_answer(result, job.functions, point)


def _require_room_for_unknowns(job: Job) -> None:
    """Each is a whole array in the result, even where a condition leaves out most entries."""
    program = job.functions.duality.program
    symbols = [*program.unknowns, *(constraint.multiplier for constraint in program.constraints)]
    shapes = {s.name: tuple(job.instance.sizes[axis] for axis in s.axes) for s in symbols}
    if not job.kernel.is_linear:
        givens = (job.instance.written[s.name] for s in kernel_vectors(job.instance.problem))
        points = sum(prod(given.shape[:-1]) for given in givens)
        hidden = (s.name for s in symbols if s.is_vector and not s.space)
        shapes |= {name: (*shapes[name][:-1], points) for name in hidden}
    if sizes := {name: prod(shape) for name, shape in shapes.items()}:
        name = max(sizes, key=sizes.__getitem__)
        copies = WORKING_COPIES + sum(sizes.values()) / sizes[name]
        require_array(shapes[name], f"{name} has {{}} entries, so the solution", copies)


def diagnose_instance(functions: CompiledDual, instance: Instance, kernel: Kernel) -> Result | None:
    """For a problem without a dual: infeasible or unbounded, if a witness of either is found."""
    job = Job(functions, instance, kernel, SolverOptions())
    with np.errstate(all="ignore"):
        for found in by_clarabel(job, ()):
            if not found.has_point and (proof := no_optimum_proof(job, found)).holds:
                return _without_optimum(job, found, proof)
    return None


def _shortcomings(point: Recovered) -> tuple[int, bool, bool]:
    """Failed checks come first, then a need for round-off, then floats."""
    certificate = point.certificate
    failures = sum(check.passed is False for check in certificate.checks)
    return failures, not certificate.holds_without_roundoff, point.found.arithmetic == "float"


@contextmanager
def _within_floats() -> Iterator[None]:
    try:
        yield
    except OverflowError:
        raise UnsupportedError(
            "the solution has numbers past 1e308, which cannot be reported. Rescale the data."
        ) from None


def _without_optimum(job: Job, found: Attempt, proof: NoOptimumProof) -> Result:
    status: Status
    if not proof.holds and found.status == "unbounded" and job.is_indefinite:
        raise UnsupportedError(
            "the kernel matrix is not positive semidefinite, and the dual grows without end, so "
            "it has no stationary point to report. Bound the multipliers, as a soft margin does, "
            "or use a Mercer kernel."
        )
    if not proof.holds:
        status = "unconverged"
        text = f"The solver takes the dual for {found.status}, but could not show that it is."
    elif not isinstance(proof.witness, Contradiction):
        status = "unbounded"
        text = "No multipliers meet the dual's constraints, and the primal improves without end."
    elif isinstance(found, ConicAttempt):
        status = "infeasible"
        text = "No point meets the primal's constraints. The dual is unbounded, if it is feasible."
    elif found.status == "infeasible":
        status = "infeasible"
        text = "No point meets the primal's constraints, and no multipliers meet the dual's."
    else:
        status = "infeasible"
        text = "No point meets the primal's constraints, and the dual is unbounded."
    return Result(
        status, job.instance, job.kernel, found.method, found.steps, prose(text),
        witness=proof.witness if proof.holds else None, checks=proof.checks,
    )  # fmt: skip


def _with_optimum(job: Job, best: Recovered) -> Result:
    found, checks = best.found, [*best.certificate.checks, *best.found.own_checks()]
    # The certificate, not the solver, has the last word on convergence.
    if found.status != "unconverged" or best.certificate.holds:
        is_convex = not (job.is_indefinite or found.is_stationary)
        found = replace(found, status="optimal" if is_convex else "stationary")
    result = Result("optimal", job.instance, job.kernel, found.method, found.steps)
    result = with_answer(result, job.functions, best)
    if job.options.witnesses and found.status != "unconverged":
        checks += _witnesses(job.functions, result, found, best.certificate.dual, job.options.tol)
    status, message = _judged(found, checks, job.options.tol)
    result = replace(result, status=status, message=message, checks=tuple(checks))
    if not best.certificate.has_multipliers:
        # Behind a kernel, the model is written in terms of the multipliers.
        formula = result.decision_formula if job.kernel.is_linear else None
        result = replace(
            result, has_multipliers=False, dual={}, multipliers={}, decision_formula=formula
        )
        why = NO_BOUND if np.isnan(best.certificate.dual) else NO_MULTIPLIERS
        result = replace(result, message=message or prose(why))
    if status != "optimal":
        return replace(result, exact=None)
    result = replace(
        result,
        attempt=found,
        why_inexact=why_inexact(job, found),
        intervals=best.intervals,
        multiplier_set=multiplier_set(job, found) if job.options.other_optima else None,
    )
    has_surds = found.arithmetic == "precise" and surds_of(job.instance, job.kernel)
    return in_surds(job, result) if has_surds else result


def _witnesses(
    functions: CompiledDual, result: Result, found: Attempt, minimum: Any, tolerance: float
) -> Iterator[Check]:
    instance, kernel = result.instance, result.kernel
    point = smooth_point(functions, result)
    yield symbolic_against_compiled(functions, instance, kernel, point)
    if found.status == "stationary":
        return
    values = bind_values(instance, kernel)
    yield from smo_against_polyak(functions, values, point, float(minimum), tolerance)
    multiplier = sum(float(np.abs(value).sum()) for value in result.multipliers.values())
    assert result.primal_objective is not None
    yield against_outside_solver(instance, values, result.primal_objective, tolerance, multiplier)


def _judged(found: Attempt, checks: list[Check], tolerance: float) -> tuple[Status, Prose]:
    if found.status == "unconverged":
        return "unconverged", prose(
            f"The solver stopped before the duality gap was down to {tolerance:g}. The figures "
            "are those of its last point, and are not an optimum."
        )
    if failed := [check.name for check in checks if check.passed is False]:
        return "check-failed", prose("Do not rely on these figures. Failed: {}.", ", ".join(failed))
    if found.status == "stationary":
        return "stationary", prose(
            "The kernel matrix is indefinite, or too large to test, so the problem need not be "
            "convex. This point meets the KKT conditions, but a better one may exist."
        )
    return "optimal", ()
