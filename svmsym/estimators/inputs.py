"""Checking an estimator's parameters and data.

scikit-learn's validators do the work. They take longer than a small fit, so an input that plainly
needs no conversion skips them.
"""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets, is_multilabel
from sklearn.utils.validation import validate_data

from numeric.arrays import Floats, Ints, Numbers
from svmsym.api.options import chosen_kernel
from svmsym.errors import InputError
from svmsym.estimators.frames import OnFrames, rows_of
from svmsym.kernels.kernel import SPECTRUM, is_unknown_name
from svmsym.models.kernel import NAMED_KERNELS, PRECOMPUTED, KernelChoice

FEW_CLASSES = 20
"""Of more, scikit-learn may warn that they look like measurements."""

Requirement = tuple[Callable[[Any], bool], str]
"""A test of a parameter's value, and the words for what passes it."""


def _number(test: Callable[[Any], bool], kind: type = Real) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, kind) and test(value)


def _among(*words: str) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, str) and value in words


def _is_kernel_text(value: Any) -> bool:
    return isinstance(value, str) and (value == "precomputed" or not is_unknown_name(value))


_is_nonnegative = _number(lambda value: 0 <= value < math.inf)
_POSITIVE: Requirement = _number(lambda value: 0 < value < math.inf), "a positive number"
_FLAG: Requirement = (lambda value: isinstance(value, bool | np.bool_)), "True or False"
_STRATEGY: Requirement = _among("ovo", "ovr"), "'ovo' or 'ovr'"
REQUIREMENTS: dict[str, Requirement] = {
    "kernel": (
        lambda value: callable(value) or _is_kernel_text(value),
        "'linear', 'poly', 'rbf', 'sigmoid', 'precomputed', a formula or a function",
    ),
    "gamma": (
        lambda value: _among("scale", "auto")(value) or _is_nonnegative(value),
        "'scale', 'auto' or a nonnegative number",
    ),
    "degree": (_number(lambda value: 0 <= value <= 1000, Integral), "a whole number, 0 to 1000"),
    "coef0": (_number(math.isfinite), "a finite number"),
    "C": (_number(lambda value: value > 0), "a positive number, or inf for the hard margin"),
    "nu": (_number(lambda value: 0 < value <= 1), "above 0 and at most 1"),
    "epsilon": (_is_nonnegative, "a nonnegative number"),
    "tol": _POSITIVE,
    "cache_size": _POSITIVE,
    "max_iter": (
        _number(lambda value: value >= -1, Integral),
        "a whole number, or -1 for no limit",
    ),
    "class_weight": (
        lambda value: value is None or isinstance(value, dict) or _among("balanced")(value),
        "None, 'balanced' or a dict",
    ),
    "probability": (lambda value: _FLAG[0](value) or _among("deprecated")(value), _FLAG[1]),
    "decision_function_shape": _STRATEGY,
    "multi_class": _STRATEGY,
    "break_ties": _FLAG,
    "shrinking": _FLAG,
    "warm_start": _FLAG,
}
PROBLEM_REQUIREMENTS: dict[str, Requirement] = REQUIREMENTS | {
    "kernel": (lambda value: value is None or isinstance(value, str), "a name, a formula or None"),
    "given": (lambda value: value is None or isinstance(value, Mapping), "None or a dict"),
}


class ParameterError(InputError, TypeError):
    """Both a ValueError and a TypeError, as scikit-learn's own is."""


def check_parameters(estimator: Any, rules: Mapping[str, Requirement]) -> None:
    defaults = type(estimator)
    for name, value in vars(estimator).items():
        if name in rules and value is not getattr(defaults, name) and not rules[name][0](value):
            owner, wanted = type(estimator).__name__, rules[name][1]
            raise ParameterError(
                f"The '{name}' parameter of {owner} must be {wanted}, not {value!r}"
            )


def checked_rows(estimator: Any, X: Any, reset: bool, finite: bool = True) -> Any:
    """X as doubles in an array or a CSR matrix. A kernel function may take any objects.

    Without `finite`, it is left to the caller to see that they are.
    """
    if callable(estimator.kernel) and hasattr(X, "columns"):
        return rows_of(validate_data(estimator, X, reset=reset, skip_check_array=True))
    if callable(estimator.kernel) and not hasattr(X, "tocsr") and not _is_table(X):
        return np.asarray(X) if hasattr(X, "shape") else np.fromiter(X, object)
    sparse = False if estimator.kernel == "precomputed" else "csr"
    is_array = type(X) is np.ndarray
    is_plain = is_array or getattr(X, "format", None) == sparse
    is_plain = is_plain and X.ndim == 2 and X.size and X.dtype == np.float64
    if is_plain and not hasattr(estimator, "feature_names_in_") and (not finite or _is_finite(X)):
        if reset:
            estimator.n_features_in_ = X.shape[1]
        if X.shape[1] == getattr(estimator, "n_features_in_", None):
            return np.ascontiguousarray(X) if is_array else X
    return validate_data(
        estimator, X, reset=reset, accept_sparse=sparse, dtype=np.float64, order="C"
    )


def _is_finite(X: Any) -> bool:
    return bool(np.isfinite(X if isinstance(X, np.ndarray) else X.data).all())


def _is_table(X: Any) -> bool:
    try:
        return np.asarray(X, np.float64).ndim == 2
    except (TypeError, ValueError):
        return False


def _require_targets(estimator: Any, y: Any) -> None:
    if y is None:
        name = type(estimator).__name__
        raise InputError(f"{name} requires y to be passed, but the target y is None")


def _require_length(name: str, values: Numbers, count: int) -> None:
    if len(values) != count:
        raise InputError(
            f"inconsistent numbers of samples: X has {count}, but {name} has {len(values)}"
        )


def checked_targets(estimator: Any, y: Any, count: int, outputs: bool = False) -> Floats:
    _require_targets(estimator, y)
    is_plain = type(y) is np.ndarray and y.shape == (count,) and y.dtype == np.float64
    if is_plain and not outputs and _is_finite(y):
        return np.asarray(y)
    column = y if outputs else column_or_1d(y, warn=True)
    targets: Floats = check_array(column, dtype=np.float64, ensure_2d=False, input_name="y")
    _require_length("y", targets[:, 0] if targets.ndim > 1 else targets, count)
    return targets.reshape(count, -1) if outputs else targets


def checked_labels(estimator: Any, y: Any, count: int, multilabel: bool) -> tuple[Numbers, Ints]:
    """The classes and each row's place among them; for multi-label y, a matrix of 0 and 1."""
    _require_targets(estimator, y)
    if type(y) is np.ndarray and y.shape == (count,) and y.dtype.kind in "biuf":
        classes = np.array([y.min(), y.max()])
        is_last = y == classes[1]
        has_two = np.count_nonzero(is_last) + np.count_nonzero(y == classes[0]) == count
        classes = classes if has_two else np.unique(y)
        if len(classes) <= FEW_CLASSES and all(label % 1 == 0 for label in classes.tolist()):
            return classes, is_last.astype(np.intp) if has_two else classes.searchsorted(y)
    if multilabel and is_multilabel(y):
        codes = np.asarray((y.toarray() if hasattr(y, "toarray") else np.asarray(y)) > 0, np.intp)
        classes = np.arange(codes.shape[1])
    else:
        if is_multilabel(y):
            raise InputError("y should be a 1d array. Multi-label y needs SVC(multi_class='ovr')")
        y = check_array(column_or_1d(y, warn=True), dtype=None, ensure_2d=False, input_name="y")
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
    _require_length("y", codes, count)
    return classes, codes


def require_classes(count: int) -> None:
    if count < 2:
        raise InputError(
            f"a classifier needs two classes of positive weight, but y has {count} class"
        )


def checked_weights(sample_weight: Any, count: int) -> Floats | None:
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        sample_weight = np.full(count, sample_weight)
    weights: Floats = check_array(
        sample_weight, dtype=np.float64, ensure_2d=False, input_name="sample_weight"
    )
    if weights.ndim != 1:
        raise InputError(f"sample_weight must be one number a row, not of shape {weights.shape}")
    _require_length("sample_weight", weights, count)
    if weights.min() < 0:
        raise InputError(f"sample_weight[{weights.argmin()}] is negative")
    if not weights.any():
        raise InputError("every sample weight is zero; at least one must be non-zero")
    return weights


def kernel_for(estimator: Any, rows: Any) -> KernelChoice:
    name, gamma = estimator.kernel, estimator.gamma
    if callable(name):
        return KernelChoice("a function", given_function=OnFrames(name))
    if name == PRECOMPUTED and rows.shape[0] != rows.shape[1]:
        raise InputError(f"a precomputed kernel must be a square matrix, not {rows.shape}")
    if name == SPECTRUM:
        raise InputError("the spectrum kernel takes strings, so it works with svmsym.solve")
    if name != PRECOMPUTED and name not in NAMED_KERNELS:
        return KernelChoice.of(chosen_kernel(name, gamma, estimator.degree, estimator.coef0))
    values = ((key, getattr(estimator, key)) for key in NAMED_KERNELS.get(name, ()))
    return KernelChoice(name, {key: v if isinstance(v, str) else float(v) for key, v in values})
