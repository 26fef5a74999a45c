"""Estimators for any problem file that has a `predict` line."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from itertools import combinations
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, OutlierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from numeric.arrays import Floats, Ints, Numbers
from numeric.gram import dense
from svmsym.api.derivation import Derivation, derive
from svmsym.api.solving import solve
from svmsym.compile.forms.kernel_qp import KernelPlan
from svmsym.errors import InputError, UnsupportedError
from svmsym.estimators import inputs
from svmsym.estimators.model import class_scores
from svmsym.language.library import ProblemLike, load_problem
from svmsym.language.problem import NEW_POINT, Problem, Symbol
from svmsym.language.task import task_of
from svmsym.language.writer import write, write_problem
from svmsym.solving.options import gap_for
from svmsym.solving.prediction import predict_at
from svmsym.solving.solution import Result

_derive_text = lru_cache(maxsize=32)(derive)


def estimator(problem: ProblemLike, **parameters: Any) -> "ProblemEstimator":
    """The classifier, regressor or novelty detector that the problem's label calls for."""
    return _kind_for(load_problem(problem))(problem, **parameters)


def _kind_for(problem: Problem) -> type["ProblemEstimator"]:
    if len(problem.new_points) != 1 or len(_features_of(problem).axes) != 2:
        raise InputError("an estimator needs a `predict` line that takes one row of features")
    label = task_of(problem).label
    if label is None:
        return ProblemDetector
    return ProblemRegressor if label.kind == "real" else ProblemClassifier


def _features_of(problem: Problem) -> Symbol:
    return problem.symbols[problem.new_points[0].name.removesuffix(NEW_POINT)]


@dataclass(repr=False, eq=False)
class ProblemEstimator(BaseEstimator):  # type: ignore[misc]
    """Solves `problem`, a built-in name, a path or a text, by `svmsym.solve`.

    `given` sets the problem's givens, and a search reaches one as `given__C`. `fit` takes further
    givens that have a value a row, by name. `kernel=None` is "rbf" if the problem can take a
    kernel. Values err as the root of the duality gap, so the gap is closed to `tol` squared.
    """

    problem: ProblemLike
    given: Mapping[str, Any] | None = None
    kernel: str | None = None
    degree: int = 3
    gamma: str | float = "scale"
    coef0: float = 0.0
    tol: float = 1e-3

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def set_params(self, **parameters: Any) -> Self:
        nested = [name for name in parameters if name.startswith("given__")]
        given = {name.removeprefix("given__"): parameters.pop(name) for name in nested}
        super().set_params(**parameters)
        if given:
            self.given = {**(self.given or {}), **given}
        return self

    def _begin(self, X: Any) -> Any:
        inputs.check_parameters(self, ("degree", "gamma", "coef0", "tol"))
        problem = load_problem(self.problem)
        if not isinstance(self, kind := _kind_for(problem)):
            raise InputError(f"this problem's label calls for {kind.__name__}")
        self._text = write_problem(problem)
        rows = inputs.checked_rows(self, X, reset=True)
        self.gamma_ = inputs.gamma_for(self.gamma, rows)
        return rows

    def _solve(self, rows: Any, labels: Numbers | None, per_row: Mapping[str, Any]) -> Result:
        derivation = _derive_text(self._text)
        problem = derivation.problem
        features, label = _features_of(problem), task_of(problem).label
        data = {features.name: rows if features.sets[0] == problem.data_set else rows.T}
        usual = "linear" if derivation.derived.duality.kernel_obstacle else "rbf"
        found = solve(
            derivation,
            data | ({label.name: labels} if label else {}),
            # "auto" would prove small problems in rationals, which a search cannot afford.
            solver="smo" if isinstance(derivation.functions.kernel, KernelPlan) else "general",
            tol=gap_for(self.tol),
            witnesses=False,
            given={**(self.given or {}), **per_row},
            kernel=self.kernel or usual,
            gamma=self.gamma_,
            degree=self.degree,
            coef0=self.coef0,
        )
        if not found.succeeded:
            message = "".join(
                part if isinstance(part, str) else write(part) for part in found.message
            )
            raise UnsupportedError(f"the fit ended as {found.status}. {message}")
        # Generated code cannot be pickled, and only the unknowns are needed to predict.
        result = Result(**{field.name: getattr(found, field.name) for field in fields(Result)})
        names = [unknown.symbol.name for unknown in problem.unknowns]
        return replace(result, values={name: dense(found.values[name]) for name in names})

    def _values(self, X: Any) -> Floats:
        """A column for each solution, or for each class of a problem that has them all."""
        functions, rows = self.derivation_.functions, inputs.checked_rows(self, X, reset=False)
        return np.column_stack([predict_at(functions, result, rows) for result in self.solutions_])

    @property
    def derivation_(self) -> Derivation:
        check_is_fitted(self, "solutions_")
        return _derive_text(self._text)


@dataclass(repr=False, eq=False)
class ProblemClassifier(ClassifierMixin, ProblemEstimator):  # type: ignore[misc]
    """For a label of type `sign` or `indicator`. A two-class problem serves any number of
    classes, one against one or, with `multi_class="ovr"`, one against the rest."""

    multi_class: str = "ovo"

    def fit(self, X: Any, y: Any, **per_row: Any) -> Self:
        inputs.check_parameters(self, ("multi_class",))
        rows = self._begin(X)
        self.classes_, codes = inputs.checked_labels(self, y, rows.shape[0], multilabel=False)
        count = len(self.classes_)
        inputs.require_classes(count)
        label = task_of(_derive_text(self._text).problem).label
        self._pairwise = False
        if label and label.kind == "indicator":
            self.solutions_ = [self._solve(rows, np.eye(count)[codes], per_row)]
        elif count == 2 or self.multi_class == "ovr":
            positives = range(count) if count > 2 else [1]
            self.solutions_ = [
                self._solve(rows, 2.0 * (codes == c) - 1, per_row) for c in positives
            ]
        else:
            self._pairwise = True
            pairs = combinations(range(count), 2)
            self.solutions_ = [self._solve_pair(rows, codes, pair, per_row) for pair in pairs]
        return self

    def _solve_pair(
        self, rows: Any, codes: Ints, pair: tuple[int, int], per_row: Mapping[str, Any]
    ) -> Result:
        own = np.isin(codes, pair)
        givens = {name: np.asarray(value)[own] for name, value in per_row.items()}
        return self._solve(rows[own], 2.0 * (codes[own] == pair[0]) - 1, givens)

    def decision_function(self, X: Any) -> Floats:
        """For two classes one value, positive for the second; else one a class."""
        values = self._values(X)
        if len(self.classes_) == 2:
            return values[:, 0] if values.shape[1] == 1 else values[:, 1] - values[:, 0]
        return class_scores(values, len(self.classes_)) if self._pairwise else values

    def predict(self, X: Any) -> Numbers:
        scores = self.decision_function(X)
        return self.classes_.take(scores > 0 if scores.ndim == 1 else scores.argmax(axis=1))


class ProblemRegressor(RegressorMixin, ProblemEstimator):  # type: ignore[misc]
    """For a real label."""

    def fit(self, X: Any, y: Any, **per_row: Any) -> Self:
        rows = self._begin(X)
        targets = inputs.checked_targets(self, y, rows.shape[0])
        self.solutions_ = [self._solve(rows, targets, per_row)]
        return self

    def predict(self, X: Any) -> Floats:
        return self._values(X)[:, 0]


class ProblemDetector(OutlierMixin, ProblemEstimator):  # type: ignore[misc]
    """For a problem with no label, whose `predict` line is positive where a row is usual."""

    def fit(self, X: Any, y: Any = None, **per_row: Any) -> Self:
        self.solutions_ = [self._solve(self._begin(X), None, per_row)]
        self.offset_ = 0.0
        return self

    def decision_function(self, X: Any) -> Floats:
        return self._values(X)[:, 0]

    def score_samples(self, X: Any) -> Floats:
        return self.decision_function(X)

    def predict(self, X: Any) -> Ints:
        """+1 for a usual row and −1 for a novel one."""
        return np.where(self.decision_function(X) >= 0, 1, -1)
