"""From examples to machines: each contest's derived dual is solved, and its way back is taken."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from numeric.gram import Gram
from svmsym.api.derivation import derive
from svmsym.compile.binding import instantiate
from svmsym.compile.codegen import SPACE, Values
from svmsym.compile.forms.form import UnsuitedError
from svmsym.compile.forms.kernel_qp import KernelPlan, Solver
from svmsym.compile.instance import Instance
from svmsym.compile.values import bind_values
from svmsym.errors import UnsupportedError
from svmsym.estimators.cancellation import steady_coefficients
from svmsym.kernels.kernel import SPECTRUM, Kernel
from svmsym.render.derivation import prose_text
from svmsym.render.no_optimum import advice_for
from svmsym.solving.options import SolverOptions, gap_for
from svmsym.solving.pipeline import solve_instance, usable_kernel
from svmsym.solving.solvers.kernel import READABLE_UNKNOWNS, by_kernel_solver, kernel_solver
from svmsym.training.examples import Examples
from svmsym.training.expansions import Expansion
from svmsym.training.layout import Machine
from svmsym.training.model import KernelChoice

Setting = Mapping[str, Any]
"""Values of some givens."""


class Fit(NamedTuple):
    """One solve's machines, for each part of the `predict` line. They refer to `gram`'s rows."""

    parts: list[list[Machine]]
    gram: Gram | None
    status: str
    steps: int


class Learner:
    """A problem's derived dual, and the model that its `predict` line makes of a solution."""

    def __init__(self, text: str) -> None:
        self.functions = derive(text).functions
        self.problem = self.functions.duality.primal
        self.expansion = Expansion(self.functions)
        self._has_plan = isinstance(self.functions.kernel, KernelPlan)

    @property
    def takes_kernels(self) -> bool:
        return not self.functions.duality.kernel_obstacle

    def settled(self, kernel: Kernel, examples: Examples, setting: Setting) -> Kernel:
        """The kernel with a number for γ, once the givens are found to suit the problem."""
        if kernel.name == SPECTRUM:
            raise UnsupportedError(f"a model takes rows of numbers, and {SPECTRUM} takes strings")
        instance = instantiate(self.problem, examples.whole(), setting)
        return usable_kernel(self.functions, instance, kernel)

    def fits(
        self,
        data: Mapping[str, Any],
        kernel: Kernel,
        settings: Sequence[Setting],
        solver: Solver,
        tol: float,
    ) -> Iterator[Fit | UnsupportedError]:
        """For each setting in turn, its fit or the reason why it has none."""
        vectors: Values = {}
        for setting in settings:
            instance = instantiate(self.problem, data, setting)
            try:
                with np.errstate(all="ignore"):
                    # A setting changes numbers alone, so the vectors are bound once.
                    vectors = vectors or _bound_vectors(instance, kernel)
                    found = self._fit(instance, {**instance.floats, **vectors}, kernel, solver, tol)
            except UnsupportedError as reason:
                yield reason
            else:
                yield found

    def _fit(
        self, instance: Instance, givens: dict[str, Any], kernel: Kernel, solver: Solver, tol: float
    ) -> Fit:
        """By the kernel solver if it can. The general route also explains a lack of an optimum."""
        found = None
        if self._has_plan:
            with suppress(UnsuitedError):
                found = by_kernel_solver(self.functions, givens, solver)
        if found and found.status == "unconverged":
            raise UnsupportedError(
                f"the solver did not reach the tolerance {tol:g}. Scale the data"
            )
        if found and found.has_point:
            values = self.functions.define(self.expansion.way_back, found.values)
            parts = self._machines(values)
            if found.method != "smo":
                parts = [[_steadied(machine, values, tol) for machine in part] for part in parts]
            return Fit(parts, values[SPACE].gram, found.status, found.steps)
        route = "auto" if found else "general"
        result = solve_instance(
            self.functions, instance, kernel, SolverOptions(route, gap_for(tol), witnesses=False)
        )
        if not result.succeeded:
            reason = " ".join(
                prose_text(text).strip() for text in (result.message, advice_for(result))
            )
            raise UnsupportedError(f"there is no model: the status is {result.status}. {reason}")
        unknowns = {n: np.asarray(v, float) for n, v in result.values.items() if n not in givens}
        parts = self._machines(givens | unknowns)
        return Fit(parts, givens[SPACE].gram, result.status, result.steps)

    def _machines(self, values: Values) -> list[list[Machine]]:
        parts = self.expansion.machines(values)
        if not all(np.isfinite(m.coefficients.sum() + m.intercept) for part in parts for m in part):
            raise UnsupportedError("the solution is not finite. Scale the data")
        return parts


learner_of: Callable[[str], Learner] = lru_cache(maxsize=16)(Learner)
"""Each problem is derived once a process, from its text."""


def solver_for(points: int, solves: int, tol: float, progress: Any = None) -> Solver:
    """For `solves` duals on one kernel matrix. Small ones are done before Numba would load."""
    if points * solves <= READABLE_UNKNOWNS:
        return kernel_solver("auto", gap_for(tol))
    from svmsym.training.continuation import Continuation

    return Continuation(tol, solves, progress)


def choice_of(kernel: Kernel) -> KernelChoice:
    return KernelChoice(kernel.name, {name: float(v) for name, v in kernel.parameters.items()})


def _bound_vectors(instance: Instance, kernel: Kernel) -> Values:
    """All that generated code takes, but for the givens that are arrays of numbers."""
    values = bind_values(instance, kernel)
    if (gram := values[SPACE].gram) is not None and not np.isfinite(gram.diagonal()).all():
        raise UnsupportedError("the kernel's values are not finite. Scale the data, or lower gamma")
    return {name: value for name, value in values.items() if not isinstance(value, np.ndarray)}


def _steadied(machine: Machine, values: Values, tol: float) -> Machine:
    """Where SMO ran out of digits, the model's own sums may too."""
    space = values[SPACE]
    if machine.support is None or not len(machine.support):
        return machine
    spread = np.zeros(len(space.gram))
    spread[machine.support] = machine.coefficients
    known = space.metric(spread)
    steady = steady_coefficients(space.gram, machine.support, machine.coefficients, known, tol)
    return machine._replace(coefficients=steady)
