"""The one fit: each subproblem's derived dual is solved, and the machines are recovered from it.

| the dual | goes |
|---|---|
| a kernel matrix with bounds and sums, all point by point | to SMO, in `stacks` |
| any other that SMO takes | to SMO, one subproblem at a time |
| a quadratic plus a separable term, unless SMO is quicker | to `numeric/separable` |
| any other, or one that has no optimum | through `solving`, as for `solve` |
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from numeric import readiness
from numeric.arrays import Ints
from numeric.forms import KernelQP, KernelSolution, Tolerance
from numeric.gram import Gram
from numeric.optimality import ROUND_OFF
from numeric.stacks import StackSolver
from svmsym.compile.codegen import SPACE
from svmsym.compile.compiled_dual import CompiledDual
from svmsym.compile.forms.form import UnsuitedError
from svmsym.compile.forms.kernel_qp import KernelPlan
from svmsym.compile.forms.separable import SeparablePlan
from svmsym.compile.instance import Instance
from svmsym.compile.values import bind_with
from svmsym.data.encoding import Encoding
from svmsym.errors import InputError, UnsupportedError, within_memory
from svmsym.models import stacks
from svmsym.models.classes import Subproblem
from svmsym.models.examples import Examples, listed_classes
from svmsym.models.kernel import KernelChoice
from svmsym.models.learner import learner_of
from svmsym.models.model import TrainedModel
from svmsym.models.solved import Solved, solved_result, solved_values
from svmsym.models.warm_starts import Start, WarmStarts
from svmsym.models.weighting import TOTAL_WEIGHT
from svmsym.render.derivation import prose_text
from svmsym.render.no_optimum import advice_for
from svmsym.solving.options import TOLERANCES, Progress, SolverOptions, gap_for
from svmsym.solving.pairs import with_pairs_listed
from svmsym.solving.pipeline import require_kernel_form, solve_instance
from svmsym.solving.solution import Result
from svmsym.solving.solvers.kernel import READABLE_UNKNOWNS, by_kernel_solver
from svmsym.solving.solvers.separable import SeparableAttempt, outruns_smo
from svmsym.verify.certificate import certify_kernel_solution, certify_separable, certify_stack

DEFAULT_TOLERANCE = 1e-3

LARGEST_KERNEL_VALUE = 1e300
"""Past this, a sum of kernel values may overflow."""

LEAST_CACHE_MB = 8
"""Kernel values may take this much, however small `cache_mb` is."""


@dataclass(frozen=True)
class FitOptions:
    """`tol` is the largest violation of the KKT conditions that a solve may leave.

    Unless `compiled` is set, a fit that is over before compiled code would have loaded does
    without it. `settings` is how many times the same examples will be fitted. A fit `by_pairs`
    takes SMO wherever that applies, so that a linear model keeps its multipliers too.
    """

    tol: float = DEFAULT_TOLERANCE
    compiled: bool = True
    cache_mb: float = 200.0
    max_steps: int | None = None
    settings: int = 1
    progress: Progress | None = None
    by_pairs: bool = False


class Fitter:
    """Fits on one set of rows under one kernel, which share their kernel work.

    With `starts`, each solve begins at the last one's multipliers, and leaves its own there.
    """

    def __init__(
        self,
        examples: Examples,
        kernel: KernelChoice,
        options: FitOptions,
        starts: dict[int, Start] | None = None,
    ) -> None:
        self.kernel, self.options = kernel.fitted(examples.vectors()), options
        self._learner = learner_of(examples.problem)
        self._gram = Gram(examples.rows, self.kernel.function)
        self._warm = WarmStarts(starts)
        if kernel.name != "linear":
            require_kernel_form(self._learner.functions)
        if examples.rule == "votes" and self._learner.is_never_negative:
            raise InputError(
                "the `predict` line is never negative, so every row would get the same class. "
                "It must change its sign at the boundary: from a probability, subtract 1/2"
            )
        self._is_separable = self._suits_separable(examples)
        self._is_compiled = self._compiles(examples)

    def _suits_separable(self, examples: Examples) -> bool:
        """Whether the dual is separable, and SMO cannot take it or is slower at its size."""
        plan, is_linear = self._learner.plan, self.kernel.name == "linear"
        if not getattr(self.kernel.function, "is_semidefinite", False):
            return False
        count = len(examples.classes)
        size = len(examples) * (2 / count if examples.rule == "votes" and count else 1)
        size *= count if plan and plan.unknowns[0].sets[1:] else 1
        if plan and (self.options.by_pairs or not outruns_smo(plan, is_linear, size)):
            return False
        return self._learner.separable is not None

    def _compiles(self, examples: Examples) -> bool:
        """Whether SMO runs in compiled code. In NumPy, the whole matrix must fit the cache."""
        plan, rows, options = self._learner.plan, len(examples), self.options
        if (
            self._is_separable
            or plan is None
            or not (options.compiled or rows * options.settings > READABLE_UNKNOWNS)
        ):
            return False
        channels = max(len(examples.classes), 1) if plan.unknowns[0].sets[1:] else 1
        fits = 8 * rows**2 <= max(options.cache_mb, LEAST_CACHE_MB) * 2**20
        work = self._gram.work(rows) if fits else np.inf
        return readiness.compiles_fit(rows * options.settings * channels, work)

    def to_tolerance(self, tol: float) -> Fitter:
        """For a cold fit to another tolerance."""
        other = self.without_starts()
        other.options = replace(self.options, tol=tol)
        vars(other).pop("_solver", None)
        return other

    def without_starts(self) -> Fitter:
        """For fits on parts of the rows, which have other multipliers."""
        cold = copy(self)
        cold._warm = WarmStarts(None)
        return cold

    def solve(self, examples: Examples) -> Solved:
        """The examples have the fitter's rows, and may differ in their givens or in what counts.

        Raises:
            UnsupportedError: A subproblem has no optimum.
        """
        with np.errstate(all="ignore"), within_memory():
            return Solved.joined(list(self._parts(examples)))

    def model(
        self, examples: Examples, solved: Solved, encoding: Encoding | None = None
    ) -> TrainedModel:
        """`encoding` is that of the table which the examples are of."""
        count = len(examples.classes)
        codes = examples.targets if examples.rule in ("votes", "largest") else None
        paired = count if examples.rule == "votes" and count > 2 else 0
        kernel, decision = solved.decision(self.kernel, examples.rows, codes, paired)
        return TrainedModel(
            examples.rule,
            listed_classes(examples.rule, examples.classes),
            kernel,
            decision,
            encoding or Encoding(examples.rows.shape[-1]),
            examples.names,
            {"problem": self._learner.text, "givens": assignments(numbers_of(examples))},
            tuple(solved.certificates),
        )

    def results(self, examples: Examples) -> list[Result]:
        """Each subproblem's solution in full, with its checks."""
        return [self._result(*self._posed(examples, own)[1:]) for own in examples.subproblems()]

    def _parts(self, examples: Examples) -> Iterator[Solved]:
        plan, subproblems = self._learner.plan, examples.subproblems()
        if plan is None or self._is_separable:
            for number, own in enumerate(subproblems):
                yield self._without_smo(examples, own, number)
            return
        known = {*examples.givens, *examples.names, TOTAL_WEIGHT}
        can_stack = self._learner.can_stack and all(
            d.symbol.name in known for d in examples.problem.givens
        )
        rows = stacks.STACKED_ROWS if can_stack and len(plan.unknowns) == 1 else 0
        for number, some in enumerate(stacks.in_stacks(subproblems, rows)):
            solved = None
            with suppress(UnsuitedError):
                by_smo = self._stacked if can_stack else self._alone
                solved = by_smo(plan, examples, some, number)
            if solved:
                yield solved
            else:
                yield from (self._without_smo(examples, own, number) for own in some)

    @cached_property
    def _solver(self) -> StackSolver:
        kind, options = StackSolver, self.options
        if self._is_compiled:
            from numeric.smo.stack import CompiledStackSolver
            from numeric.smo.warming import require_compiled

            require_compiled()
            kind = CompiledStackSolver
        solver = kind(
            self._gram, options.tol, options.cache_mb, options.max_steps, options.progress
        )
        if not solver.magnitude < LARGEST_KERNEL_VALUE:
            raise UnsupportedError(
                "the kernel's values are not finite, or too large to be summed. Scale the data, "
                "or lower gamma"
            )
        if options.settings > 1:
            solver.expect_more()
        return solver

    def _stacked(
        self, plan: KernelPlan, examples: Examples, subproblems: Sequence[Subproblem], number: int
    ) -> Solved | None:
        functions, expansion = self._learner.functions, self._learner.expansion
        assert expansion is not None
        stack = stacks.Stack(plan, examples, subproblems, self._gram)
        solve = partial(self._solver.solve, stack.problems)
        found = self._warm.solve(number, stack.problem.qp, solve)
        if found.status in ("infeasible", "unbounded"):
            return None
        parts, scalars = stack.recover(functions, expansion, found, self.options.tol)
        certificates = certify_stack(found, -examples.problem.sign * stack.problem.scale)
        return Solved(parts, expansion, certificates, scalars)

    def _alone(
        self, plan: KernelPlan, examples: Examples, subproblems: Sequence[Subproblem], number: int
    ) -> Solved | None:
        functions, expansion = self._learner.functions, self._learner.expansion
        assert expansion is not None
        members, instance = examples.instance(*subproblems)
        gram = self._gram if len(members) == len(examples) else self._gram.among(members)
        values = bind_with(instance, lambda rows: gram)

        def solve(qp: KernelQP) -> KernelSolution:
            return self._warm.solve(number, qp, partial(self._solver.solve_one, qp))

        found = by_kernel_solver(functions, values, solve)
        # The dual's linear term may hold kernel values, whose round-off no solver can undo.
        if not found.has_point or ROUND_OFF * np.abs(found.problem.qp.p).max() > self.options.tol:
            return None
        values = functions.define(expansion.recovery, found.values)
        parts = expansion.machines(values, gram, self.options.tol)
        scale = -examples.problem.sign * found.problem.scale
        certificate = certify_kernel_solution(found.problem.qp, found.solution, scale)
        return Solved(parts, expansion, [certificate], {}).at(members)

    def _without_smo(self, examples: Examples, subproblem: Subproblem, number: int) -> Solved:
        members, functions, instance = self._posed(examples, subproblem)
        # Listing pairs gives another dual, which is not known to be separable.
        if self._is_separable and functions is self._learner.functions:
            with suppress(UnsuitedError):
                if solved := self._separably(instance, number):
                    return solved.at(members)
        result = self._result(functions, instance)
        return solved_result(functions, result, self.options.tol).at(members)

    def _posed(
        self, examples: Examples, subproblem: Subproblem
    ) -> tuple[Ints, CompiledDual, Instance]:
        """A subproblem's rows, its dual and its data, over lists if few of its pairs count."""
        if any(np.isinf(np.max(value)) for value in examples.givens.values()):
            # Only SMO takes C = ∞, and it has found that there is no optimum.
            raise UnsupportedError(
                "no model meets every constraint: under this kernel the data cannot be separated, "
                "or fitted within epsilon. Use a finite C, which lets points break the margin"
            )
        members, instance = examples.instance(subproblem)
        return members, *with_pairs_listed(self._learner.functions, instance)

    def _separably(self, instance: Instance, number: int) -> Solved | None:
        learner, tol = self._learner, self.options.tol
        assert learner.expansion is not None
        gram = partial(Gram, kernel=self.kernel.function)
        values = bind_with(instance, None if self.kernel.name == "linear" else gram)
        problem = learner.functions.form(SeparablePlan).bind(values)
        tolerance = Tolerance(tol, gap_for(tol))
        found = self._warm.solve_separable(number, problem.program, tolerance)
        if not found.measure.meets(tolerance):
            return None
        attempt = SeparableAttempt.of(values, problem, found)
        values = attempt.defined(learner.functions, learner.expansion.recovery)
        certificate = certify_separable(found, -instance.problem.sign)
        gram = values[SPACE].gram
        return solved_values(learner.expansion, instance, values, gram, certificate, tol)

    def _result(self, functions: CompiledDual, instance: Instance) -> Result:
        """In floats to a gap of tol², then to the finest gap, and last by any solver.

        Values err as the root of the duality gap, so the first is nearly always enough.
        """
        kernel, tol, gap = self.kernel.formula(), self.options.tol, gap_for(self.options.tol)

        def solved_by(solver: str, aim: float) -> Result:
            options = SolverOptions(solver, aim, witnesses=False)
            return solve_instance(functions, instance, kernel, options)

        for aim in dict.fromkeys((gap, TOLERANCES[0])):
            with suppress(UnsupportedError):
                result = solved_by(self._learner.solver, aim)
                if result.succeeded and result.violation <= tol:
                    return result
                if result.status in ("infeasible", "unbounded"):
                    break
        if not (result := solved_by("auto", gap)).succeeded:
            reason = " ".join(prose_text(t).strip() for t in (result.message, advice_for(result)))
            raise UnsupportedError(f"there is no model: the status is {result.status}. {reason}")
        return result


def require_convergence(solved: Solved, tol: float) -> Solved:
    if any(certificate.status == "unconverged" for certificate in solved.certificates):
        raise UnsupportedError(
            f"the solver did not reach the tolerance {tol:g}. Scale the data, or raise tol"
        )
    return solved


def numbers_of(examples: Examples) -> dict[str, float]:
    """The givens that are one number."""
    return {n: float(v) for n, v in examples.givens.items() if not getattr(v, "ndim", 0)}


def assignments(values: Mapping[str, float]) -> str:
    return ", ".join(f"{name}={value:.6g}" for name, value in values.items())
