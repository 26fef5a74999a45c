"""A data file, a table or givens by name, as the examples of a problem."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from numeric.arrays import Floats, Ints
from numeric.kernel import dense
from svmsym.data import DataTable
from svmsym.data.arrays import spelled, table_of
from svmsym.data.labels import places_among
from svmsym.data.libsvm import PRINTED_DIGITS
from svmsym.data.options import ReadOptions
from svmsym.data.reading import Data, loaded
from svmsym.data.scaling import NUMERIC
from svmsym.data.spelling import counted, listed, quoted
from svmsym.errors import InputError
from svmsym.language.problem import Problem
from svmsym.language.task import Task, task_of
from svmsym.models.examples import Examples, rule_for
from svmsym.models.kernel import PRECOMPUTED, KernelChoice
from svmsym.models.weighting import WEIGHT, weighted
from svmsym.training.units import can_shift_features, can_shift_label, has_bias, in_units_of_file
from svmsym.wording import option

MOST_CLASSES, MANY_CLASSES = 500, 20
"""More than the first are refused, and more than the second if they look like measurements."""

ClassWeight = Literal["balanced"] | Mapping[Any, float] | None


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """A table, and its examples before any scaling or weighting.

    `factors` has a weight for each class. With `is_precomputed`, the table is a kernel matrix.
    """

    unscaled: Examples
    table: DataTable
    factors: Floats | Literal["balanced"] | None = None
    is_precomputed: bool = False

    def with_givens(self, given: Mapping[str, Any]) -> "TrainingSet":
        return replace(self, unscaled=self.unscaled.checked({}, given)[0])

    def examples(self, learnt: Ints | None = None) -> tuple[Examples, DataTable]:
        """All rows, under fills, scalings and weights that come from the rows `learnt` alone."""
        table = self.table if learnt is None else self.table.rescaled(learnt)
        examples, weights = replace(self.unscaled, rows=table.features), table.weights
        if self.is_precomputed and learnt is not None:
            examples = replace(examples, rows=examples.rows[:, learnt])
        if (target := table.encoding.target) is not None:
            examples = replace(examples, targets=(examples.targets - target[0]) / target[1])
        if (factors := self.factors) is not None:
            weights, codes = (
                np.ones(len(examples)) if weights is None else weights,
                examples.targets,
            )
            if isinstance(factors, str):
                own = slice(None) if learnt is None else learnt
                totals = np.bincount(codes[own], weights[own], len(examples.classes))
                even = totals.sum() / np.count_nonzero(totals)
                factors = even / np.where(totals > 0, totals, even)
            weights = weights * factors[codes]
        if weights is not None:
            examples = replace(examples, givens={**examples.givens, WEIGHT: weights})
        return examples, table


def read_training_set(
    problem: Problem,
    data: Data,
    given: Mapping[str, Any],
    kernels: Sequence[KernelChoice],
    reading: ReadOptions,
    multi_class: str = "ovo",
    class_weight: ClassWeight = None,
) -> TrainingSet:
    task = task_of(problem, given)
    task.require_features()
    if is_precomputed := any(kernel.name == PRECOMPUTED for kernel in kernels):
        reading.refuse("a precomputed kernel is taken as it is", "scale", "missing", "keep")
        if len(kernels) > 1:
            raise InputError("the data are either a precomputed kernel or features, and not both")
    labelled, is_file = bool(task.labels or reading.label), not isinstance(data, DataTable)
    reading = replace(reading, labelled=labelled, for_training=True, precomputed=is_precomputed)
    data = loaded(data, reading)
    classes: tuple[str, ...] = ()
    kind, targets = task.require_kind(), None
    table, others = (data, {}) if isinstance(data, DataTable) else _split(data, task)
    if task.label is not None:
        if table.labels is None or table.labelled_rows is not None:
            name = task.label.name
            raise InputError(f"the problem needs {name}, but the table has no label column")
        if kind == "regression" and task.outputs and table.labels.ndim == 1:
            raise InputError(
                f"{task.label.name} has several columns, and a table has one label. Use a JSON "
                "file, which binds each given by name"
            )
        classes, targets = ((), table.real_labels()) if kind == "regression" else _classes(table)
    if is_precomputed:
        table = _kernel_matrix(table)
    elif is_file and table.has_columns and reading.scale is None and reading.encoding is None:
        table = _standardised(table, problem, task, kernels)
    factors = _factors(class_weight, classes)
    if factors is not None or table.weights is not None:
        problem = weighted(problem)
        task = task_of(problem, given)
    rule = rule_for(task, len(classes), multi_class)
    examples = Examples(problem, task, rule, table.filled, targets, classes)
    examples, instance = examples.checked(others, given)
    table = replace(table, notes=table.notes + instance.notes)
    return TrainingSet(examples, table, factors, is_precomputed)


def _standardised(
    table: DataTable, problem: Problem, task: Task, kernels: Sequence[KernelChoice]
) -> DataTable:
    """As far as the problem then says the same. A shift could leave the domain of √(x[k]·z[k])."""
    if part := in_units_of_file(problem, task):
        note = f"Nothing is standardised, since {part} holds in the file's units."
        return replace(table, notes=(*table.notes, note))
    done = []
    takes_entries = any("[" in kernel.name for kernel in kernels)
    if can_shift_features(problem, task) and not takes_entries and table.encoding.is_numeric.any():
        table, done = table.scaled(NUMERIC), ["the numeric columns"]
    if task.kind == "regression" and can_shift_label(problem, task):
        table, done = table.with_standard_labels(), [*done, "the label"]
    notes = [f"Standardised {' and '.join(done)}; {option('scale', 'none')} does not."] * bool(done)
    if done and not has_bias(problem, task):
        notes.append("Centring gives the model an intercept, which the problem itself lacks.")
    if (target := table.encoding.target) is not None:
        notes.append(
            f"The problem's numbers and givens count in units of {target[1]:.4g}, the label's "
            "deviation. Predictions are in the file's units."
        )
    return replace(table, notes=(*table.notes, *notes))


def _kernel_matrix(table: DataTable) -> DataTable:
    matrix = dense(table.unscaled)
    if matrix.shape[0] != matrix.shape[1]:
        rows, values = counted(matrix.shape[0], "row"), counted(matrix.shape[1], "value")
        raise InputError(f"a precomputed kernel is a square matrix, not {rows} of {values}")
    if np.abs(matrix - matrix.T).max() > PRINTED_DIGITS * np.abs(matrix).max():
        raise InputError("a precomputed kernel is a symmetric matrix, and this one is not")
    return replace(table, unscaled=(matrix + matrix.T) / 2)


def _factors(asked: ClassWeight, classes: tuple[str, ...]) -> Floats | Literal["balanced"] | None:
    if asked is not None and not classes:
        raise InputError(f"{option('class_weight')} would have no effect: there are no classes")
    if asked is None or isinstance(asked, str):
        return asked
    factors, places = np.ones(len(classes)), places_among(map(spelled, asked), classes)
    for label, factor in ((spelled(label), factor) for label, factor in asked.items()):
        if places[label] < 0:
            raise InputError(f"there is no class {quoted(label)} to weigh, only {listed(classes)}")
        if not 0 < factor < math.inf:
            raise InputError(f"the weight of {quoted(label)} must be positive, not {factor:g}")
        factors[places[label]] = factor
    return factors


def _split(data: Mapping[str, Any], task: Task) -> tuple[DataTable, dict[str, Any]]:
    """The table in givens by name, and the other givens."""
    others = {name: value for name, value in data.items() if name != task.points}
    features, label = task.require_features(), task.label
    for symbol in filter(None, (features, label)):
        if symbol.name not in others:
            raise InputError(f"the data have no {symbol.name}, which the problem needs")
    rows = others.pop(features.name)
    if features.sets[0] != task.points:  # The points are the given's columns.
        rows = table_of(rows).unscaled.T
    labels = others.pop(label.name) if label else None
    return table_of(rows, labels, outputs=task.kind == "regression" and bool(task.outputs)), others


def _classes(table: DataTable) -> tuple[tuple[str, ...], Any]:
    """The classes in rising order, and each row's place among them."""
    assert table.labels is not None
    classes, rows = tuple(table.classes().values()), len(table.labels)
    has_decimals = table.labels.dtype.kind == "f" and (table.labels % 1).any()
    is_scattered = has_decimals or 2 * len(classes) > rows
    if len(classes) > MOST_CLASSES or (len(classes) > MANY_CLASSES and is_scattered):
        raise InputError(
            f"{counted(rows, 'row')} have {len(classes):,} different labels, which are too many "
            f"to be classes. Choose the label column with {option('label')}, or estimate a number "
            f"with a problem for regression, such as {option('problem', 'epsilon-svr')}"
            + _candidates(table)
        )
    return classes, np.unique(table.labels, return_inverse=True)[1]


def _candidates(table: DataTable) -> str:
    """The columns that have few enough values to be classes."""
    encoding, rows = table.encoding, table.unscaled
    if not table.has_columns or not encoding.names or not isinstance(rows, np.ndarray):
        return ""
    numeric = (name for k, name in enumerate(encoding.names) if k not in encoding.categories)
    counts = {encoding.names[k]: len(own) for k, own in encoding.categories.items()}
    counts |= zip(numeric, map(len, map(np.unique, rows.T[encoding.is_numeric])), strict=True)
    few = [name for name in sorted(counts, key=counts.__getitem__) if 1 < counts[name] <= 10]
    return f". Columns of few values: {listed(few)}" if few else ""
