"""The five estimators of LIBSVM, with scikit-learn's parameters and attributes."""

import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from numeric.arrays import Floats
from svmsym.errors import InputError, UnsupportedError
from svmsym.estimators import inputs
from svmsym.estimators.base import Classifier, Detector, Estimator, FitInputs, Regressor
from svmsym.estimators.frames import as_given
from svmsym.language.library import load_problem
from svmsym.models.examples import Examples, rule_for
from svmsym.models.fitting import FitOptions, Fitter
from svmsym.models.learner import Learner, learner_of
from svmsym.models.model import TrainedModel
from svmsym.models.progress import Monitor
from svmsym.models.solved import Solved

PROBLEMS = Path(__file__).with_name("problems")

CLEAR_MARGIN = 10
"""The ν-classifier's margin counts as found once it is this many times the KKT violation."""

FINER, FINEST = 1e-3, 1e-12
"""Each further solve for that margin has this share of the last tolerance, down to the least."""


@cache
def _learner(name: str) -> Learner:
    return learner_of(load_problem(PROBLEMS / name))


@dataclass(kw_only=True, repr=False, eq=False)
class ClassicEstimator(Estimator):
    """`problem` is the primal file that a subclass trains on."""

    problem: ClassVar[str]

    kernel: str | Callable[[Any, Any], Any] = "rbf"
    degree: int = 3
    gamma: str | float = "scale"
    coef0: float = 0.0
    tol: float = 1e-3
    shrinking: bool = True
    cache_size: float = 200
    verbose: bool | int = False
    max_iter: int = -1
    warm_start: bool = False

    def _givens(self, weights: Floats) -> Mapping[str, Any]:
        raise NotImplementedError

    def _posed(self, data: FitInputs, monitor: Monitor) -> tuple[Examples, Fitter]:
        learner, rows, self.shape_fit_ = _learner(self.problem), data.rows, data.rows.shape
        problem, task, strategy = learner.problem, learner.task, getattr(self, "multi_class", "ovo")
        is_multilabel = getattr(self, "multilabel_", False)
        rule = "multi-label" if is_multilabel else rule_for(task, len(data.classes), strategy)
        with np.errstate(invalid="ignore"):  # C = ∞ at a row of no weight, which is left out
            givens = self._givens(np.ones(rows.shape[0]) if data.weights is None else data.weights)
        examples = Examples(
            problem, task, rule, rows, data.targets, data.classes, givens, data.counted
        )
        self._starts = (vars(self).get("_starts") or {}) if self.warm_start else None
        most_steps = None if self.max_iter < 0 else self.max_iter
        options = FitOptions(
            self.tol, True, self.cache_size, most_steps, progress=monitor, by_pairs=True
        )
        return examples, Fitter(examples, inputs.kernel_for(self, rows), options, self._starts)

    def _accept(self, examples: Examples, solved: Solved) -> None:
        short = [c.violation for c in solved.certificates if c.status == "unconverged"]
        steps = [certificate.steps for certificate in solved.certificates]
        self.n_iter_: Any = np.array(steps, np.int32) if examples.classes else steps[0]
        self.fit_status_ = int(bool(short))
        if short:
            cause = f"at max_iter={self.max_iter}" if self.max_iter >= 0 else "for lack of progress"
            warnings.warn(
                f"the solver stopped {cause}, with a KKT violation of {max(short):.2g}. "
                "Scaling the data or lowering C may help",
                ConvergenceWarning,
                stacklevel=4,
            )

    @property
    def support_(self) -> Any:
        return self._sums.support.astype(np.int32)

    @property
    def support_vectors_(self) -> Any:
        return as_given(self._sums.vectors)

    @property
    def n_support_(self) -> Any:
        return np.array(vars(self).get("_class_sizes", [len(self._sums.support)]), np.int32)

    @property
    def dual_coef_(self) -> Any:
        sums = self._sums
        return self._like_the_data(sums.coefficients if sums.dual is None else sums.dual)


@dataclass(kw_only=True, repr=False, eq=False)
class ClassicClassifier(Classifier, ClassicEstimator):
    probability: bool | str = "deprecated"
    class_weight: dict[Any, float] | str | None = None
    decision_function_shape: str = "ovr"
    break_ties: bool = False
    random_state: Any = None
    multi_class: str = "ovo"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = self.multi_class == "ovr"
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        data = self._checked(X, sample_weight, {})
        return self._fit(self._labelled(data, y, self.multi_class == "ovr"))

    def _completed(
        self, model: TrainedModel, data: FitInputs, examples: Examples, fitter: Fitter
    ) -> TrainedModel:
        support = model.decision.terms[0].support
        codes = 0 * support if self.multilabel_ else examples.targets[support]
        self._class_sizes = np.bincount(
            codes, minlength=1 if self.multilabel_ else len(model.classes)
        )
        return super()._completed(model, data, examples, fitter)


@dataclass(kw_only=True, repr=False, eq=False)
class SVC(ClassicClassifier):
    """Support vector classification, with the parameters and attributes of scikit-learn's `SVC`.

    `C=inf` is the hard margin. `multi_class="ovr"` trains one machine a class, and also takes
    multi-label targets. `warm_start=True` starts from the last fit's multipliers.
    """

    problem: ClassVar[str] = "svc.svm"

    C: float = 1.0

    def _givens(self, weights: Floats) -> Mapping[str, Any]:
        return {"C": float(self.C) * weights}


@dataclass(kw_only=True, repr=False, eq=False)
class NuSVC(ClassicClassifier):
    """Classification with at most a share `nu` of margin errors, as scikit-learn's `NuSVC`."""

    problem: ClassVar[str] = "nu-svc.svm"

    nu: float = 0.5

    def _givens(self, weights: Floats) -> Mapping[str, Any]:
        return {"s": weights, "nu": float(self.nu)}

    def _posed(self, data: FitInputs, monitor: Monitor) -> tuple[Examples, Fitter]:
        examples, fitter = super()._posed(data, monitor)
        if self.nu > (largest := _largest_nu(examples)) and not math.isclose(self.nu, largest):
            raise InputError(
                f"specified nu is infeasible: with these classes it is at most {largest:.6g}"
            )
        return examples, fitter

    def _solved(self, fitter: Fitter, examples: Examples) -> Solved:
        """With each margin put at ±1, which magnifies the violation if ρ is small."""
        nu = min(float(self.nu), _largest_nu(examples))
        examples, tol = replace(examples, givens={**examples.givens, "nu": nu}), self.tol
        solved = fitter.solve(examples)
        while not _has_margins(solved, CLEAR_MARGIN * self.tol) and (tol := tol * FINER) >= FINEST:
            finer = fitter.to_tolerance(tol).solve(examples)
            if any(certificate.status == "unconverged" for certificate in finer.certificates):
                break
            solved = finer
        margins = np.where(solved.scalars["rho"] > 0, solved.scalars["rho"], 1.0)
        return replace(solved, parts=[part.divided(margins) for part in solved.parts])

    def _accept(self, examples: Examples, solved: Solved) -> None:
        super()._accept(examples, solved)
        if not _has_margins(solved, 1 / CLEAR_MARGIN) and not self.fit_status_:
            raise UnsupportedError(
                f"at nu={self.nu:g} the classes overlap too much to leave a margin: w is 0. "
                "Raise nu, or use a more flexible kernel"
            )


def _largest_nu(examples: Examples) -> float:
    """Each side must carry half of Σα = ν·Σs, and no α exceeds its s."""
    weights, codes = examples.givens["s"][examples.members], examples.targets[examples.members]
    own = weights @ codes if codes.ndim == 2 else np.bincount(codes, weights)
    others = own.max() if examples.rule == "votes" else weights.sum() - own
    return float((2 * np.minimum(own, others) / (own + others)).min())


def _has_margins(solved: Solved, share: float) -> bool:
    """Whether each KKT violation is below this share of its machine's margin ρ."""
    violations = np.array([max(c.violation, 0) for c in solved.certificates])
    return bool((violations < share * solved.scalars["rho"]).all())


@dataclass(kw_only=True, repr=False, eq=False)
class ClassicRegressor(Regressor, ClassicEstimator):
    C: float = 1.0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return self._fit(self._labelled(self._checked(X, sample_weight, {}), y))


@dataclass(kw_only=True, repr=False, eq=False)
class SVR(ClassicRegressor):
    """Regression that ignores errors below `epsilon`, as scikit-learn's `SVR`."""

    problem: ClassVar[str] = "svr.svm"

    epsilon: float = 0.1

    def _givens(self, weights: Floats) -> Mapping[str, Any]:
        return {"C": float(self.C) * weights, "epsilon": float(self.epsilon)}


@dataclass(kw_only=True, repr=False, eq=False)
class NuSVR(ClassicRegressor):
    """Regression with at most a share `nu` of rows outside its tube, as scikit-learn's `NuSVR`."""

    problem: ClassVar[str] = "nu-svr.svm"

    nu: float = 0.5

    def _givens(self, weights: Floats) -> Mapping[str, Any]:
        if math.isinf(self.C):
            raise InputError("NuSVR needs a finite C, which also weighs the width of the tube")
        return {"C": float(self.C) * weights, "nu": float(self.nu)}


@dataclass(kw_only=True, repr=False, eq=False)
class OneClassSVM(Detector, ClassicEstimator):
    """A region that holds all but a share `nu` of the rows, as scikit-learn's `OneClassSVM`."""

    problem: ClassVar[str] = "one-class-svm.svm"

    nu: float = 0.5

    def _givens(self, weights: Floats) -> Mapping[str, Any]:
        return {"s": weights, "nu": float(self.nu)}

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        return self._fit(self._checked(X, sample_weight, {}))

    @property
    def offset_(self) -> Floats:
        return -self.intercept_
