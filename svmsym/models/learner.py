"""What a fit needs of a problem, worked out once: its derived dual, and the forms that it has."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache

from svmsym.algebra.signs import is_nonnegative
from svmsym.compile.forms.form import UnsuitedError
from svmsym.compile.forms.kernel_qp import KernelPlan
from svmsym.compile.forms.separable import SeparablePlan
from svmsym.compile.values import kernel_vectors
from svmsym.duality.shortening.spanning import hidden_vectors
from svmsym.language.problem import Problem
from svmsym.language.task import task_of
from svmsym.language.writer import write_problem
from svmsym.models.expansion import expansion_of
from svmsym.models.line import functions_of


class Learner:
    """`plan` is the dual as a `KernelQP` on the features alone, if it is one.

    `expansion` is None if the `predict` line is no formula of kernel sums. `solver` names
    the one in floats that suits the dual.
    """

    def __init__(self, text: str) -> None:
        self.text, self.functions = text, functions_of(text)
        self.problem = self.functions.duality.primal
        self.task = task_of(self.problem)
        self.expansion = expansion_of(self.functions)
        self.plan: KernelPlan | None = None
        # "auto" would prove a small problem in rationals, which a search cannot afford.
        self.solver = "general"
        with suppress(UnsuitedError):
            plan, self.solver = self.functions.form(KernelPlan), "smo"
            if self.expansion and kernel_vectors(self.problem) == [self.task.features]:
                self.plan = plan

    @cached_property
    def separable(self) -> SeparablePlan | None:
        """The dual in that form, if its solution has the weights of a model of kernel sums."""
        with suppress(UnsuitedError):
            plan = self.functions.form(SeparablePlan)
            if self.expansion and all(own.unknown for own in plan.squares if own.base.has_data):
                return plan
        return None

    @property
    def usual_kernel(self) -> str:
        """That of the problem's `kernel` line; or else rbf, if the dual has a kernel form."""
        duality = self.functions.duality
        takes_one = duality.has_vectors and not hidden_vectors(duality.dual)
        return duality.primal.kernel or ("rbf" if takes_one else "linear")

    @cached_property
    def is_never_negative(self) -> bool:
        """Whether the `predict` line is so by its form, as a probability is."""
        line = self.problem.predict
        return line is not None and is_nonnegative(self.functions.duality.notation.read(line))

    @cached_property
    def can_stack(self) -> bool:
        from svmsym.models.stacks import can_stack

        plan, expansion = self.plan, self.expansion
        return bool(plan and expansion and can_stack(self.functions, plan, expansion))


_learner_of_text: Callable[[str], Learner] = lru_cache(maxsize=32)(Learner)


@lru_cache(maxsize=32)
def learner_of(problem: Problem) -> Learner:
    """Problems that read alike share one, as do the copies that a cluster's workers are sent."""
    return _learner_of_text(write_problem(problem))
