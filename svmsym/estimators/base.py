"""What every estimator shares: from checked arrays, through the one fit, to a fitted model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, OutlierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metaestimators import available_if

from numeric.arrays import Floats, Ints, Numbers
from svmsym.api.derivation import Derivation
from svmsym.api.deriving import derive
from svmsym.data.arrays import spelled
from svmsym.data.encoding import Encoding
from svmsym.errors import InputError, within_memory
from svmsym.estimators import inputs
from svmsym.models.calibration import cross_validated_sigmoids
from svmsym.models.classes import class_order, class_scores, ordinal_scores, winners
from svmsym.models.examples import Examples
from svmsym.models.fitting import Fitter
from svmsym.models.model import TrainedModel
from svmsym.models.progress import Monitor
from svmsym.models.solved import Solved
from svmsym.models.sums import KernelSums
from svmsym.verify.certificate import Certificate


@dataclass(frozen=True)
class FitInputs:
    """What `fit` was given, checked. `weights` is None if all rows count alike.

    `counts` are the weights without those of the classes.
    """

    rows: Any
    weights: Floats | None
    givens: Mapping[str, Any]
    targets: Any = None
    classes: tuple[str, ...] = ()
    counts: Floats | None = None

    @property
    def counted(self) -> Ints | None:
        """A row of no weight is as if absent."""
        return None if self.weights is None else self.weights.nonzero()[0]


class Estimator(BaseEstimator):  # type: ignore[misc]
    """A subclass poses its problem on the data, and says how it is solved."""

    _requirements: ClassVar[Mapping[str, inputs.Requirement]] = inputs.REQUIREMENTS
    _reads_rows_itself: ClassVar[bool] = False
    """Whether `_posed` sees that the rows are finite."""

    def _posed(self, data: FitInputs, monitor: Monitor) -> tuple[Examples, Fitter]:
        raise NotImplementedError

    def _solved(self, fitter: Fitter, examples: Examples) -> Solved:
        return fitter.solve(examples)

    def _accept(self, examples: Examples, solved: Solved) -> None:
        """Raise or warn if this is no optimum."""
        raise NotImplementedError

    def _completed(
        self, model: TrainedModel, data: FitInputs, examples: Examples, fitter: Fitter
    ) -> TrainedModel:
        return model

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def _checked(self, X: Any, sample_weight: Any, givens: Mapping[str, Any]) -> FitInputs:
        """The last model goes first, so that a fit which fails leaves none behind."""
        inputs.check_parameters(self, self._requirements)
        if self.__sklearn_is_fitted__():
            del self.model_
        rows = inputs.checked_rows(self, X, reset=True, finite=not self._reads_rows_itself)
        return FitInputs(rows, inputs.checked_weights(sample_weight, rows.shape[0]), givens)

    @within_memory()
    def _fit(self, data: FitInputs) -> Self:
        names = getattr(self, "feature_names_in_", None)
        encoding = Encoding(data.rows.shape[-1], None if names is None else tuple(names))
        with Monitor(self.tol, bool(getattr(self, "verbose", False))) as monitor:
            examples, fitter = self._posed(data, monitor)
            solved = self._solved(fitter, examples)
            self._accept(examples, solved)
            model = fitter.model(examples, solved, encoding)
            self.model_ = self._completed(model, data, examples, fitter)
        return self

    @property
    def _model(self) -> TrainedModel:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call `fit` first")
        return self.model_

    def _values(self, X: Any) -> Floats:
        return self._model.values(inputs.checked_rows(self, X, reset=False))

    @property
    def _sums(self) -> KernelSums:
        if (sums := self._model.decision.sums) is None or sums.squares.any():
            raise AttributeError("the model is more than a sum of kernel values and a constant")
        return sums

    def _like_the_data(self, array: Any) -> Any:
        """scikit-learn gives sparse coefficients after a sparse fit."""
        vectors = self._sums.vectors
        return array if isinstance(vectors, np.ndarray) else type(vectors)(array)

    @property
    def intercept_(self) -> Floats:
        return self._sums.intercepts

    @property
    def coef_(self) -> Any:
        if self._model.kernel.name != "linear" or (weights := self._sums.weights) is None:
            raise AttributeError("coef_ is only available when using a linear kernel")
        if isinstance(weights, np.ndarray):
            weights = weights.view()
            weights.flags.writeable = False
        return self._like_the_data(weights)

    @property
    def certificates_(self) -> tuple[Certificate, ...]:
        return self._model.certificates

    @property
    def certificate_(self) -> Certificate | None:
        """The certificate of the solve that is furthest from its optimum."""
        return self._model.certificate

    @property
    def gamma_(self) -> float:
        """The number that `gamma` stood for."""
        if "gamma" not in (parameters := self._model.kernel.parameters):
            raise AttributeError("this kernel has no gamma")
        return float(parameters["gamma"])

    _gamma = gamma_
    """scikit-learn has no public name for it, so programs read this one."""

    @property
    def derivation_(self) -> Derivation:
        """The derivation of the dual that was trained on."""
        return derive(self._model.origin["problem"])


def _gives_probabilities(estimator: "Classifier") -> bool:
    if estimator.probability in (False, "deprecated"):
        raise AttributeError("predict_proba is not available when probability=False")
    return True


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    decision_function_shape, break_ties = "ovr", False

    def _labelled(self, data: FitInputs, y: Any, may_be_multilabel: bool = False) -> FitInputs:
        """A class that has only rows of no weight is as if absent."""
        classes, codes = inputs.checked_labels(self, y, data.rows.shape[0], may_be_multilabel)
        weights, factors = data.weights, np.ones(len(classes))
        self.multilabel_ = codes.ndim == 2
        if self.multilabel_ and (self.class_weight is not None or hasattr(self, "predict_proba")):
            raise InputError("class_weight and probability=True do not apply to multi-label y")
        if self.class_weight is not None:
            counted = codes if weights is None else codes[weights > 0]
            seen = np.unique(counted)
            factors[seen] = compute_class_weight(
                self.class_weight, classes=classes[seen], y=classes[counted]
            )
            if not (np.isfinite(factors) & (factors >= 0)).all():
                raise InputError(f"class weights must be finite and nonnegative, not {factors}")
            weights = factors[codes] * (1.0 if weights is None else weights)
        if weights is not None and not self.multilabel_:
            present = np.bincount(codes, weights) > 0
            classes, factors = classes[present], factors[present]
            codes = (np.cumsum(present) - 1).clip(0)[codes]
        inputs.require_classes(len(classes))
        self.classes_, self.class_weight_ = classes, factors
        names = tuple(map(spelled, classes.tolist()))
        return FitInputs(data.rows, weights, data.givens, codes, names, data.weights)

    def _completed(
        self, model: TrainedModel, data: FitInputs, examples: Examples, fitter: Fitter
    ) -> TrainedModel:
        sigmoids = None
        if self.probability not in (False, "deprecated"):
            if model.rule == "ordinal":
                raise InputError("probability=True does not apply to ordered classes")
            cold = fitter.without_starts()
            sigmoids = cross_validated_sigmoids(
                examples,
                lambda part: cold.model(part, self._solved(cold, part)),
                np.ones(len(examples)) if data.counts is None else data.counts,
                check_random_state(self.random_state),
            )
        is_plain = sigmoids is None and not self.break_ties
        return model if is_plain else replace(model, sigmoids=sigmoids, breaks_ties=self.break_ties)

    @property
    def _order(self) -> slice:
        """Turns the model's order of the classes into that of `classes_`, and back."""
        return slice(None, None, class_order(self._model.rule, len(self.classes_)).step)

    def decision_function(self, X: Any) -> Floats:
        """For two classes one value, positive for the second; else one a class, or one a pair."""
        values, rule, count = self._values(X), self._model.rule, len(self.classes_)
        values = ordinal_scores(values, count) if rule == "ordinal" else values
        if count == 2 and not self.multilabel_:
            return values[:, 0] if rule == "votes" else values[:, 1] - values[:, 0]
        is_scored = rule == "votes" and self.decision_function_shape == "ovr"
        return class_scores(values, count) if is_scored else values

    def predict(self, X: Any) -> Numbers:
        if self.break_ties and self.decision_function_shape == "ovo":
            raise InputError("break_ties must be False when decision_function_shape is 'ovo'")
        values, model = self._values(X), self._model
        if self.multilabel_:
            return (values > 0).astype(int)
        places = winners(model.rule, values, len(self.classes_), self.break_ties)
        return self.classes_[self._order].take(places)

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        if self._model.sigmoids is None:
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False"
            )
        return self._model.probabilities(self._values(X))[:, self._order]

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> Floats:
        return np.asarray(np.log(self.predict_proba(X)))


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    def _labelled(self, data: FitInputs, y: Any, outputs: bool = False) -> FitInputs:
        """With `outputs`, y has a column for each."""
        targets = inputs.checked_targets(self, y, data.rows.shape[0], outputs)
        return FitInputs(data.rows, data.weights, data.givens, targets)

    def predict(self, X: Any) -> Floats:
        values = self._values(X)
        return values if values.shape[1] > 1 else values[:, 0]


class Detector(OutlierMixin, Estimator):  # type: ignore[misc]
    def decision_function(self, X: Any) -> Floats:
        """Positive where a row is usual."""
        return self._values(X)[:, 0]

    def score_samples(self, X: Any) -> Floats:
        scores: Floats = self.decision_function(X) + self.offset_
        return scores

    def predict(self, X: Any) -> Ints:
        """+1 for a usual row and −1 for a novel one."""
        return 1 - 2 * self._model.winners(self._values(X))
