"""Estimators for any problem file that has a `predict` line."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from svmsym.api.options import DataOptions
from svmsym.arguments import checked
from svmsym.errors import InputError
from svmsym.estimators import inputs
from svmsym.estimators.base import Classifier, Detector, Estimator, FitInputs, Regressor
from svmsym.estimators.kept_rows import KeptRows
from svmsym.language.library import ProblemLike, load_problem
from svmsym.language.problem import Problem
from svmsym.language.task import CLASS_KINDS, task_of
from svmsym.models.examples import Examples, rule_for
from svmsym.models.fitting import FitOptions, Fitter, require_convergence
from svmsym.models.kernel import PRECOMPUTED, KernelChoice
from svmsym.models.learner import learner_of
from svmsym.models.progress import Monitor
from svmsym.models.solved import Solved
from svmsym.models.weighting import WEIGHT, weighted
from svmsym.solving.solution import Result


@checked
def estimator(
    problem: ProblemLike, *, given: Mapping[str, Any] | None = None, **parameters: Any
) -> "ProblemEstimator":
    """The classifier, regressor or novelty detector that the problem's label calls for."""
    kind = _kind_for(load_problem(problem), given or {})
    if unknown := [name for name in parameters if name not in kind._get_param_names()]:
        raise InputError(
            f"{unknown[0]} is not a parameter of {kind.__name__}. "
            f'Set a given with given={{"{unknown[0]}": …}}'
        )
    return kind(problem, given, **parameters)


def _kind_for(problem: Problem, settled: Mapping[str, Any]) -> type["ProblemEstimator"]:
    task = task_of(problem, settled)
    task.require_features()
    if task.kind == "novelty":
        return ProblemDetector
    is_real = task.kind == "regression" or all(
        label.kind not in CLASS_KINDS for label in task.labels
    )
    return ProblemRegressor if is_real else ProblemClassifier


@dataclass(repr=False, eq=False)
class ProblemEstimator(Estimator):
    """Trains `problem`, a built-in name, a path or a text.

    `given` sets the problem's givens, and a search reaches one as `given__C`. `fit` takes further
    givens that have a value a row, by name. `kernel=None` is that of the problem's `kernel` line,
    or else "rbf" if the problem can take a kernel.
    """

    _requirements: ClassVar[Mapping[str, inputs.Requirement]] = inputs.PROBLEM_REQUIREMENTS
    _reads_rows_itself: ClassVar[bool] = True

    problem: ProblemLike
    given: Mapping[str, Any] | None = None
    kernel: str | None = None
    degree: int = 3
    gamma: str | float = "scale"
    coef0: float = 0.0
    tol: float = 1e-3

    def set_params(self, **parameters: Any) -> Self:
        nested = [name for name in parameters if name.startswith("given__")]
        given = {name.removeprefix("given__"): parameters.pop(name) for name in nested}
        super().set_params(**parameters)
        if given:
            self.given = {**(self.given or {}), **given}
        return self

    def _posed(self, data: FitInputs, monitor: Monitor) -> tuple[Examples, Fitter]:
        problem, given = load_problem(self.problem), {**(self.given or {}), **data.givens}
        if not isinstance(self, kind := _kind_for(problem, given)):
            raise InputError(f"this problem's label calls for {kind.__name__}")
        if data.weights is not None:
            # A row of no weight is left out, so any positive number may stand for it.
            problem, given[WEIGHT] = weighted(problem), data.weights + (data.weights == 0)
        learner, task = learner_of(problem), task_of(problem, given)
        name = self.kernel or learner.usual_kernel
        if name == PRECOMPUTED:
            kernel = inputs.kernel_for(self, data.rows)
        else:
            asked = DataOptions(given, name, self.gamma, self.degree, self.coef0)
            formula, given = asked.split(problem)
            kernel = KernelChoice.of(formula)
        rule = rule_for(task, len(data.classes), getattr(self, "multi_class", "ovo"))
        self._rows = KeptRows(data.rows, task.require_features().name, type(self).__name__)
        examples = Examples(
            problem, task, rule, data.rows, data.targets, data.classes, is_finite=True
        )
        examples = replace(examples.checked({}, given)[0], counted=data.counted)
        fitter = Fitter(examples, kernel, FitOptions(self.tol, progress=monitor))
        copies = {name: deepcopy(getattr(examples, name)) for name in ("targets", "givens")}
        self._examples = replace(examples, rows=self._rows.rows, **copies)
        self._solutions: list[Result] = []
        return examples, fitter

    def _accept(self, examples: Examples, solved: Solved) -> None:
        require_convergence(solved, self.tol)

    @property
    def solutions_(self) -> list[Result]:
        """Each subproblem's solution as `solve` gives it, worked out when first asked for."""
        fitter = Fitter(self._examples, self._model.kernel, FitOptions(self.tol))
        if not self._solutions:
            self._rows.require_unchanged()
        # Generated code cannot be pickled, so the values that hold some are left out.
        self._solutions = self._solutions or [
            replace(result, values={}, attempt=None) for result in fitter.results(self._examples)
        ]
        return self._solutions


@dataclass(repr=False, eq=False)
class ProblemClassifier(Classifier, ProblemEstimator):
    """For a label of type `sign` or `indicator`, or in a set. A two-class problem serves any
    number of classes, one against one or, with `multi_class="ovr"`, one against the rest.
    """

    multi_class: str = "ovo"
    class_weight: dict[Any, float] | str | None = None
    probability: bool = False
    random_state: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **per_row: Any) -> Self:
        return self._fit(self._labelled(self._checked(X, sample_weight, per_row), y))


class ProblemRegressor(Regressor, ProblemEstimator):
    """For a real label, or a row of them."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **per_row: Any) -> Self:
        data = self._checked(X, sample_weight, per_row)
        outputs = task_of(load_problem(self.problem)).outputs
        return self._fit(self._labelled(data, y, bool(outputs)))


class ProblemDetector(Detector, ProblemEstimator):
    """For a problem with no label, whose `predict` line is positive where a row is usual."""

    offset_: ClassVar[float] = 0.0

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, **per_row: Any) -> Self:
        return self._fit(self._checked(X, sample_weight, per_row))
