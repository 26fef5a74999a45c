"""Training data in a problem's terms, and the contests into which many classes are cut."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from numeric.arrays import Floats, Ints
from svmsym.compile.binding import instantiate
from svmsym.data import Scaling, Table, read_data
from svmsym.data.arrays import table_of
from svmsym.data.givens import require_reading_options, table_givens
from svmsym.data.spelling import counted
from svmsym.errors import InputError, UnsupportedError
from svmsym.language.problem import NEW_POINT, Problem, Symbol
from svmsym.language.syntax import free_indices
from svmsym.language.task import task_of
from svmsym.training.model import USUAL_AND_NOVEL, Rule

STRATEGIES = ("ovo", "ovr")
MOST_CLASSES, MANY_CLASSES = 500, 20
"""More than the first are refused, and more than the second if they look like measurements."""


class Contest(NamedTuple):
    """One solve: the rows that take part, and their values of the problem's label."""

    members: Ints
    labels: Floats | None


@dataclass(frozen=True, eq=False)
class Examples:
    """`targets` has each row's place among the `classes`, or its real label.

    `givens` are all others that have a value. `axes` says, of those that have one for each row,
    which axis runs over the rows.
    """

    features: Symbol
    label: Symbol | None
    points: str
    rule: Rule
    classes: tuple[str, ...]
    rows: Any
    targets: Any
    givens: Mapping[str, Any]
    axes: Mapping[str, int]

    def __len__(self) -> int:
        return int(self.rows.shape[0])

    @property
    def names(self) -> tuple[str, str | None]:
        return self.features.name, self.label.name if self.label else None

    def among(self, members: Ints) -> Examples:
        own = {name: np.take(self.givens[name], members, axis) for name, axis in self.axes.items()}
        targets = None if self.targets is None else self.targets[members]
        return replace(
            self, rows=self.rows[members], targets=targets, givens={**self.givens, **own}
        )

    def compacted(self) -> tuple[Examples, Ints]:
        """Without the classes that have no rows, and the old places of those that remain."""
        kept, targets = np.unique(self.targets, return_inverse=True)
        return replace(self, classes=tuple(self.classes[k] for k in kept), targets=targets), kept

    def scaled(self, scaling: Scaling) -> Examples:
        return replace(self, rows=scaling.apply(self.rows))

    def contests(self) -> Iterator[Contest]:
        """In the order of the model's machines."""
        everyone, codes, count = np.arange(len(self)), self.targets, len(self.classes)
        if self.label is None or self.rule == "estimate":
            yield Contest(everyone, self.targets)
        elif len(self.label.sets) == 2:
            yield Contest(everyone, np.eye(count)[codes])
        elif self.rule == "largest":
            yield from (self._for(code, everyone) for code in range(count))
        else:
            for first, second in combinations(range(count), 2):
                yield self._for(first, np.flatnonzero((codes == first) | (codes == second)))

    def _for(self, positive: int, members: Ints) -> Contest:
        other = -1.0 if self.label and self.label.kind == "sign" else 0.0
        return Contest(members, np.where(self.targets[members] == positive, 1.0, other))

    def data(self, contest: Contest) -> dict[str, Any]:
        """The givens of one contest, by name."""
        own = self if len(contest.members) == len(self) else self.among(contest.members)
        rows = own.rows if self.features.sets[0] == self.points else own.rows.T
        data = {**own.givens, self.features.name: rows if self.features.axes[1:] else rows.ravel()}
        return data | ({self.label.name: contest.labels} if self.label else {})

    def whole(self) -> dict[str, Any]:
        """The givens of a contest among all rows, on which to check them and to settle γ."""
        against_all = replace(self, rule="largest") if self.rule == "votes" else self
        return self.data(next(against_all.contests()))


def read_examples(
    problem: Problem, data: Any, given: Mapping[str, Any], multi_class: str, **reading: Any
) -> tuple[Examples, Table]:
    """The examples, with their features not yet scaled, and the table that they are of."""
    if multi_class not in STRATEGIES:
        raise InputError(f"many classes are trained ovo or ovr, not {multi_class!r}")
    require_reading_options(reading)
    features, points = _features_of(problem)
    label = task_of(problem).label
    if isinstance(data, str | Path):
        data = read_data(data, labelled=bool(label or reading.get("label")), **reading)
    elif any(reading.values()):
        raise InputError("only a data file takes the options of `read_data`")
    others: dict[str, Any] = {}
    if isinstance(data, Table):
        table = data
        if label is not None:
            label = table_givens(problem, given)[1]
    elif isinstance(data, Mapping):
        table, others = _split(data, features, label, points)
    else:
        raise InputError('the data are a file, a table, or givens by name, as {"x": X, "y": y}')
    if taken := {features.name, label and label.name} & set(given):
        raise InputError(f"{taken.pop()} comes from the data, and cannot be set")
    rule, classes, targets = _targets(problem, label, table, multi_class)
    givens, axes = {**others, **given}, {}
    for name, value in givens.items():
        symbol = problem.symbols.get(name)
        if symbol and points in symbol.sets and isinstance(value, list | tuple | np.ndarray):
            givens[name], axes[name] = np.array(value, object), symbol.sets.index(points)
    examples = Examples(
        features, label, points, rule, classes, table.unscaled, targets, givens, axes
    )
    checked = instantiate(problem, examples.whole(), given)
    return examples, replace(table, notes=table.notes + checked.notes)


def _features_of(problem: Problem) -> tuple[Symbol, str]:
    """The given that `predict` takes at a new point, and the index set of the points."""
    if len(problem.new_points) != 1 or problem.data_set is None:
        raise UnsupportedError(
            "to be trained, a problem needs a `predict` line that takes one given at a new point, "
            "such as: predict dot(w, x) + b"
        )
    features = problem.symbols[problem.new_points[0].name.removesuffix(NEW_POINT)]
    if len(features.axes) > 2:
        raise UnsupportedError(f"{features.name} must hold one row of features for each point")
    return features, problem.data_set


def _split(
    data: Mapping[str, Any], features: Symbol, label: Symbol | None, points: str
) -> tuple[Table, dict[str, Any]]:
    """The table in givens by name, and the other givens."""
    others = {name: value for name, value in data.items() if name != points}
    for symbol in filter(None, (features, label)):
        if symbol.name not in others:
            raise InputError(f"the data have no {symbol.name}, which the problem needs")
    table = table_of(others.pop(features.name))
    rows = table.unscaled if features.sets[0] == points else table.unscaled.T
    return table_of(rows, others.pop(label.name) if label else None), others


def _targets(
    problem: Problem, label: Symbol | None, table: Table, multi_class: str
) -> tuple[Rule, tuple[str, ...], Any]:
    """The label's type, and the indices that `predict` leaves free, say what the task is."""
    assert problem.predict is not None
    free = tuple(problem.indices[index] for index in free_indices(problem.predict))
    if free != (label.sets[1:] if label else ()):
        raise UnsupportedError(
            "the `predict` line must give one value, or with an indicator label one for each class"
        )
    if label is None:
        return "novelty", USUAL_AND_NOVEL, None
    if table.labels is None or table.spelled_labels is None:
        raise InputError(f"the problem needs {label.name}, but the table has no label column")
    if label.kind == "real":
        return "estimate", (), table.real_labels()
    classes = tuple(table.classes().values())
    _require_classes(len(classes), table)
    codes = np.unique(table.labels, return_inverse=True)[1]
    if free or (multi_class == "ovr" and len(classes) > 2):
        return "largest", classes, codes
    # A machine is positive for the first of its classes, and of two labels the greater is +1.
    return ("votes", classes[::-1], 1 - codes) if len(classes) == 2 else ("votes", classes, codes)


def _require_classes(count: int, table: Table) -> None:
    assert table.labels is not None
    has_decimals = table.labels.dtype.kind == "f" and (table.labels % 1).any()
    is_scattered = has_decimals or 2 * count > len(table.labels)
    if count > MOST_CLASSES or (count > MANY_CLASSES and is_scattered):
        raise InputError(
            f"{counted(len(table.labels), 'row')} have {count:,} different labels, which are too "
            "many to be classes. Choose the label column with --label, or estimate a number with "
            "a problem for regression, such as --problem epsilon-svr"
        )
