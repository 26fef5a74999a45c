"""The measures by which `tune` compares settings on held-out rows."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from numeric.arrays import Floats, Numbers
from svmsym.data.spelling import counted
from svmsym.errors import InputError
from svmsym.models.classes import class_scores, ordinal_scores
from svmsym.models.examples import Examples
from svmsym.training.folds import Fold
from svmsym.wording import option

ScoreName = Literal["accuracy", "balanced-accuracy", "f1", "auc", "mse", "mae"]
SHARES = {
    "accuracy": "accuracy",
    "balanced-accuracy": "balanced accuracy",
    "f1": "F1",
    "auc": "AUC",
}
"""The measures of a classifier, from 0 to 1. Greater is better."""
ERRORS = {"mse": "mean squared error", "mae": "mean absolute error"}


def measure_for(examples: Examples, score: ScoreName | None, folds: int) -> str:
    known = SHARES if examples.classes else ERRORS
    name: str = score or ("accuracy" if examples.classes else "mse")
    if name not in known:
        raise InputError(f"for this problem, {option('score')} is one of {', '.join(known)}")
    if (
        name in SHARES
        and name != "accuracy"
        and (least := np.bincount(examples.targets).min()) < folds
    ):
        fix = option("folds", int(least)) if least > 1 else option("score", "accuracy")
        raise InputError(
            f"the {known[name]} needs every class in every fold, but there are {folds} folds and "
            f"the smallest class has {counted(least, 'row')}. Try {fix}"
        )
    return known[name]


def measured(measure: str, fold: Fold, values: Floats) -> float:
    """Of two classes, F1 and AUC are those of the later. Of more, they are the classes' mean."""
    from sklearn import metrics

    if measure == "AUC":
        return float(metrics.roc_auc_score(*_ranked(fold, values, len(fold.learnt.classes))))
    return _compared(measure, fold, fold.predictions(values))


def _compared(measure: str, fold: Fold, found: Numbers) -> float:
    from sklearn import metrics

    truth, count = fold.truth, len(fold.learnt.classes)
    match measure:
        case "accuracy":
            return float(np.mean(found == truth))
        case "balanced accuracy":
            return float(metrics.balanced_accuracy_score(truth, found))
        case "F1":
            average = "binary" if count == 2 else "macro"
            return float(metrics.f1_score(truth, found, average=average, zero_division=0))
        case "mean absolute error":
            return float(np.abs(found - truth).mean())
    return float(np.mean((found - truth) ** 2))


def _ranked(fold: Fold, values: Floats, count: int) -> tuple[Floats, Floats]:
    """Which rows belong to each class, and the values by which the model ranks them for it."""
    rule = fold.learnt.rule
    if rule == "ordinal":
        values = ordinal_scores(values, count)
        values = values - values.max(axis=1, keepdims=True)
    if count == 2:
        return fold.truth, values[:, 0] if rule == "votes" else values[:, 1] - values[:, 0]
    return np.eye(count)[fold.truth], class_scores(values, count) if rule == "votes" else values


def baseline(measure: str, folds: Sequence[Fold]) -> float:
    """The mean score of a model that always gives the commonest class, or the mean."""
    return float(np.mean([_guessed(measure, fold) for fold in folds]))


def _guessed(measure: str, fold: Fold) -> float:
    if measure == "AUC":
        return 0.5
    targets = fold.learnt.targets
    if fold.classes is None:
        guess = fold.encoding.in_label_units(targets.mean(axis=0))
    else:
        guess = fold.classes[np.bincount(targets).argmax()]
    return _compared(measure, fold, np.broadcast_to(guess, fold.truth.shape))
