"""Folds: a model learns from some rows, and is scored on the others."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from numeric.arrays import Floats, Ints, Numbers
from svmsym.data import Encoding
from svmsym.data.spelling import counted
from svmsym.errors import InputError, UnsupportedError
from svmsym.models.classes import class_order, winners
from svmsym.models.examples import Examples
from svmsym.models.fitting import FitOptions, Fitter, require_convergence
from svmsym.models.kernel import KernelChoice
from svmsym.training.reading import TrainingSet
from svmsym.training.scores import Confusion, Score, errors_of
from svmsym.wording import option

FOLDS = 5
"""So many are cut unless the user says otherwise."""


class Fold(NamedTuple):
    """Both parts have the fills and scaling of `learnt`, which `encoding` holds.

    `classes` are the places of its classes in all, and `truth` has the held-out rows' targets in
    the file's units.
    """

    learnt: Examples
    held_out: Examples
    classes: Ints | None
    encoding: Encoding
    truth: Numbers

    def predictions(self, values: Floats) -> Numbers:
        """From the machines' values, each row's place among all classes, or its estimates."""
        if self.classes is None:
            return self.encoding.in_label_units(values).reshape(self.truth.shape)
        rule, count = self.learnt.rule, len(self.classes)
        return np.asarray(self.classes[class_order(rule, count)][winners(rule, values, count)])


def fold_of(data: TrainingSet, learnt: Ints, held_out: Ints) -> Fold:
    examples, table = data.examples(learnt)
    part = examples.among(learnt)
    part, classes = part.compacted() if examples.classes else (part, None)
    truth = data.unscaled.targets[held_out]
    return Fold(part, examples.among(held_out), classes, table.encoding, truth)


def require_folds(examples: Examples, count: int) -> None:
    sizes = np.bincount(examples.targets) if examples.classes else np.array([len(examples)])
    if not 2 <= count <= sizes.max():
        what = "the largest class" if examples.classes else "the table"
        raise InputError(
            f"cross-validation takes 2 folds or more, and no more than the "
            f"{counted(int(sizes.max()), 'row')} of {what}, but {option('folds')} is {count}"
        )
    if examples.classes and np.count_nonzero(sizes > 1) < 2:
        raise InputError("cross-validation needs two classes of two or more rows each")


def cross_validated(
    data: TrainingSet, kernel: KernelChoice, options: FitOptions, count: int
) -> Score:
    """The score of one setting, with each row predicted by a model that has not seen it."""
    examples = data.unscaled
    found = np.empty_like(examples.targets)
    for learnt, held_out in _dealt(examples, count):
        fold = fold_of(data, learnt, held_out)
        fitter = Fitter(fold.learnt, kernel, options)
        solved = require_convergence(fitter.solve(fold.learnt), options.tol)
        values = fitter.model(fold.learnt, solved).decision(fold.held_out.rows)
        if not np.isfinite(values).all():
            raise UnsupportedError("the model's values are not finite")
        found[held_out] = fold.predictions(values)
    if not examples.classes:
        return errors_of(found, examples.targets)
    return Confusion.of(examples.classes, examples.targets, found)


def _dealt(examples: Examples, count: int) -> Iterator[tuple[Ints, Ints]]:
    """Shuffled rows, dealt out class by class. Loading scikit-learn would outlast the fits."""
    rows = np.random.RandomState(0).permutation(len(examples))
    if examples.classes:
        rows = rows[examples.targets[rows].argsort(kind="stable")]
    folds = rows.argsort() % count
    for fold in range(count):
        yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
