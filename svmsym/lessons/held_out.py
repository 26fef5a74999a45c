"""Test data, read as the training data were, and a model's score on them."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from numeric.arrays import Floats
from svmsym.compile.functions import Functions
from svmsym.compile.instance import Instance
from svmsym.data import DataTable
from svmsym.data.options import ReadOptions
from svmsym.data.reading import DataLike, loaded
from svmsym.errors import InputError
from svmsym.models.classes import model_score
from svmsym.models.solved import predictor_of
from svmsym.solving.solution import Result


@dataclass(frozen=True, eq=False)
class HeldOut:
    """`targets` are numbers to estimate, or the place of each point's class."""

    points: Any
    targets: Floats
    has_classes: bool

    @property
    def measure(self) -> str:
        return "accuracy" if self.has_classes else "RMSE"

    @property
    def format(self) -> str:
        return ".2%" if self.has_classes else ".5g"

    def score(self, functions: Functions, result: Result) -> float | None:
        if not result.succeeded:
            return None
        values = predictor_of(functions, result)(self.points)
        return model_score(values, self.targets, self.has_classes)


def held_out(instance: Instance, test: DataLike, header: bool | None) -> HeldOut:
    label, features = instance.task.label, instance.task.features
    if label is None or features is None:
        raise InputError("test data need a problem with a label and a `predict` line")
    data = loaded(test, ReadOptions(header=header, encoding=instance.encoding)) or {}
    names = features.name, label.name
    if isinstance(data, DataTable):
        points, labels = data.features, np.asarray(data.labels)
    elif all(name in data for name in names):
        try:
            points, labels = np.asarray(data[names[0]], np.float64), np.asarray(data[names[1]])
        except (TypeError, ValueError):
            raise InputError("the test data need rows of numbers, all of one length") from None
    else:
        raise InputError("the test data need {} and {}".format(*names))
    if labels.shape != np.shape(points)[:1]:
        raise InputError("the test data need one label for each point")
    if not all(isinstance(cell, str | Real) for cell in labels.tolist()):
        raise InputError("a label of the test data is a number or a text")
    if instance.task.kind == "regression":
        if labels.dtype.kind in "US":
            raise InputError("the labels of the test data must be numbers")
        return HeldOut(points, labels.astype(np.float64), has_classes=False)
    usual = (-1, 1) if label.kind == "sign" else range(instance.sizes[label.sets[1]])
    classes = [_key(known) for known in instance.classes.get(label.name, usual)]
    keys = list(map(_key, labels.tolist()))
    if unseen := [row for row, key in enumerate(keys) if key not in classes]:
        raise InputError(
            f"point {unseen[0] + 1} of the test data has the label {labels[unseen[0]]}, which the "
            "training data do not"
        )
    return HeldOut(points, np.array(list(map(classes.index, keys)), float), has_classes=True)


def _key(label: Any) -> str | float:
    return label if isinstance(label, str) else float(label)
