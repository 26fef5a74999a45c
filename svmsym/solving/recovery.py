"""From a solver's point of the dual to the primal, and to the figures that are reported."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

from numeric.arithmetic import magnitudes
from numeric.arrays import Floats, Numbers
from svmsym.algebra.scalars import Sympy, to_rational
from svmsym.compile.codegen import SPACE
from svmsym.compile.compiled_dual import CompiledDual
from svmsym.compile.instance import as_fractions
from svmsym.errors import UnsupportedError
from svmsym.explain.origins import origins
from svmsym.language.problem import Symbol
from svmsym.solving.attempt import Attempt, Job
from svmsym.solving.diagnosis.no_optimum import visible_unknowns
from svmsym.solving.geometry import constant_of, geometry_of
from svmsym.solving.intervals import with_intervals
from svmsym.solving.lifting import with_surds
from svmsym.solving.shown import shown_multipliers
from svmsym.solving.solution import (
    Interval,
    Result,
)
from svmsym.verify.conditions import Residuals, kkt_conditions
from svmsym.verify.kkt import KKTCheck, certify

RESIDUE = 1e-70
"""In an answer to 60 digits, a number this small beside its terms stands for 0."""


@dataclass(frozen=True)
class Recovered:
    """A point of the dual with every unknown that follows from it, and the verdict on both."""

    found: Attempt
    values: dict[str, Any]
    intervals: tuple[Interval, ...]
    certificate: KKTCheck


def recovered(
    functions: CompiledDual, found: Attempt, tolerance: float, other_optima: bool = True
) -> Recovered:
    found, intervals = with_intervals(functions, found) if other_optima else (found, ())
    values = found.recover(functions)
    if values[SPACE].gram is None:
        # The solver's own weights are what is to be checked, so sums are taken afresh.
        values[SPACE].forget()
    return Recovered(found, values, intervals, found.certify(functions, values, tolerance))


def in_surds(job: Job, result: Result) -> Result:
    """With the exact optimum, if the one to 60 digits leads to it."""
    functions, duality = job.functions, job.functions.duality
    try:
        point = with_surds(functions, job.instance, job.kernel, result.attempt)
    except UnsupportedError as reason:
        return replace(result, why_inexact=str(reason))
    symbols = visible_unknowns(duality.primal, job.kernel)
    shown = shown_multipliers(functions, point.values, point.spelled)
    exact = {s.name: point.spelled(point.values[s.name]) for s in symbols} | shown
    optimum = as_stated(functions, point.values, point.minimum, point.surds.formula)
    decision = functions.predict(point.values)
    decision = None if decision is None else point.spelled(decision)

    # Where the optimum is not unique, the decimals must be those of the same point.
    def floats(names: Iterable[str]) -> dict[str, Floats]:
        return {name: np.asarray(point.values[name], dtype=np.float64) for name in names}

    near = np.frompyfunc(lambda number: getattr(number, "value", number), 1, 1)
    unknowns = (
        s.name for s in duality.notation.symbols.values() if s.role not in ("given", "size")
    )
    values = {n: np.asarray(near(point.values[n])) for n in unknowns if n in point.values}
    proof = certify(functions, point.values, 0)
    if not proof.holds:
        return replace(result, why_inexact="the KKT conditions could not be proved with the surds")
    proved = {check.name: check for check in proof.checks}
    return replace(
        result,
        primal=floats(result.primal),
        dual={name: shown[name].astype(np.float64) for name in result.dual},
        multipliers=floats(result.multipliers),
        decision=None if decision is None else decision.astype(np.float64),
        values={**result.values, **values},
        exact={**exact, "objective": _exact_objective(optimum)},
        exact_decision=decision,
        why_inexact="",
        checks=tuple(proved.get(check.name, check) for check in result.checks),
    )


def _exact_objective(optimum: Sympy) -> Numbers:
    return np.array(Fraction(optimum) if optimum.is_Rational else sympy.sqrtdenest(optimum))


def with_answer(result: Result, functions: CompiledDual, best: Recovered) -> Result:
    """With the objectives, the unknowns, the multipliers and the model, as the user sees them."""
    duality, kernel, values, found = functions.duality, result.kernel, best.values, best.found
    visible = visible_unknowns(duality.primal, kernel)

    # To 60 digits, a slack or a multiplier that is 0 is left with the last digits of its terms.
    stated = [constraint.multiplier for constraint in duality.stated.constraints]
    residue = multiplier_residue = 0.0
    if found.arithmetic == "precise":
        residue = RESIDUE * Residuals(functions, values).size(kkt_conditions(duality).primal)
        multiplier_residue = RESIDUE * max(
            (magnitudes(values[s.name]).max() for s in stated), default=0
        )

    def floats(symbols: Iterable[Symbol], least: float = 0.0) -> dict[str, Floats]:
        return {s.name: _rounded(values[s.name], 0 if s.is_vector else least) for s in symbols}

    minima = best.certificate.primal, best.certificate.dual
    primal, dual = (as_stated(functions, values, minimum) for minimum in minima)
    decision = functions.predict(values)
    shown = shown_multipliers(functions, values)
    result = replace(
        result,
        primal_objective=float(primal),
        dual_objective=float(dual),
        violation=best.certificate.violation,
        primal=floats(visible, residue),
        dual={name: _rounded(value, 0) for name, value in shown.items()},
        origins={name: text for name, text in origins(duality).items() if name in shown},
        multipliers=floats(stated, multiplier_residue),
        values=values,
    )
    if found.arithmetic == "exact":
        exact = {s.name: as_fractions(values[s.name]) for s in visible} | shown
        optimum = _exact_objective(dual)
        exact_decision = None if decision is None else as_fractions(decision)
        result = replace(
            result, exact={**exact, "objective": optimum}, exact_decision=exact_decision
        )
    if decision is None or duality.model is None:
        return result
    rounded = _rounded(decision, residue)
    if (constant := constant_of(functions, values, rounded)) is not None:
        rounded = np.full_like(rounded, constant)
    has_formula = kernel.is_linear or duality.kernel_problem is not None
    return replace(
        result,
        decision=rounded,
        decision_formula=duality.under(kernel, duality.model) if has_formula else None,
        geometry=geometry_of(functions, values, rounded, constant is not None),
        constant=constant,
    )


def _rounded(numbers: Numbers, least: float) -> Floats:
    """In floats, with 0 for anything no larger than `least`."""
    return np.where(magnitudes(numbers) <= least, 0.0, np.asarray(numbers, dtype=np.float64))


def _in_sympy(number: Any) -> Sympy:
    return sympy.Float(number) if isinstance(number, float) else to_rational(number)


def as_stated(
    functions: CompiledDual,
    values: dict[str, Any],
    minimum: Any,
    in_sympy: Callable[[Any], Sympy] = _in_sympy,
) -> Sympy:
    """The user's objective, as a sympy number, from that of the program that was minimised."""
    duality = functions.duality
    number = in_sympy(minimum)
    if duality.squaring is None:
        return number * duality.program.sign
    scale = functions.evaluate(duality.notation.read(duality.squaring.scale), values).item()
    scale, root = in_sympy(scale), sympy.sqrt(2 * (max(number, 0) if number.is_number else number))
    return (scale / root if root else sympy.oo) if duality.squaring.inverted else scale * root
