"""Training data in a problem's terms, and the subproblems into which a fit is cut."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from numeric.arrays import Floats, Ints
from numeric.gram import stacked
from svmsym.compile.binding import instantiate
from svmsym.compile.domains import require_defined
from svmsym.compile.instance import Instance, dense
from svmsym.compile.values import kernel_vectors
from svmsym.data.spelling import is_number, listed
from svmsym.errors import InputError
from svmsym.language.problem import Problem, extent
from svmsym.language.syntax import names_in
from svmsym.language.task import Task
from svmsym.models.classes import USUAL_AND_NOVEL, Rule, Subproblem, binary_subproblems, class_order
from svmsym.models.weighting import TOTAL_WEIGHT, WEIGHT

STRATEGIES = ("ovo", "ovr")


def rule_for(task: Task, classes: int, multi_class: str = "ovo") -> Rule:
    """The label's type, and the indices that `predict` leaves free, say how a model decides."""
    if multi_class not in STRATEGIES:
        raise InputError(f"many classes are trained ovo or ovr, not {multi_class!r}")
    task.require_features()
    kind = task.require_kind()
    task.require_outputs()
    if kind == "ordinal":
        return "ordinal"
    if kind in ("novelty", "regression"):
        return "novelty" if kind == "novelty" else "estimate"
    return "largest" if task.outputs or (multi_class == "ovr" and classes > 2) else "votes"


def listed_classes(rule: Rule, classes: tuple[str, ...]) -> tuple[str, ...]:
    """As a model lists them."""
    if rule == "novelty":
        return USUAL_AND_NOVEL
    return tuple(classes[code] for code in class_order(rule, len(classes)))


@dataclass(frozen=True, eq=False)
class Examples:
    """`targets` has each row's place among the `classes`, which rise, or its real label.

    `givens` are the problem's others, and `counted` has the rows that take part, unless all do.
    With `is_finite`, the rows are known to be numbers that a problem can take.
    """

    problem: Problem
    task: Task
    rule: Rule
    rows: Any
    targets: Any = None
    classes: tuple[str, ...] = ()
    givens: Mapping[str, Any] = field(default_factory=dict)
    counted: Ints | None = None
    is_finite: bool = False

    def __len__(self) -> int:
        return int(self.rows.shape[0])

    @property
    def members(self) -> Ints:
        return np.arange(len(self)) if self.counted is None else self.counted

    @property
    def names(self) -> tuple[str, str | None]:
        """Of the givens that hold the features and the label."""
        return self.task.require_features().name, self.task.label and self.task.label.name

    @property
    def is_cut_in_two(self) -> bool:
        """Whether each subproblem sets two sides against each other."""
        return bool(self.classes) and self.task.label is not None and not self.task.class_set

    def vectors(self) -> Any:
        """The rows, and below them any other givens that a kernel sees."""
        others = [
            self.givens[s.name] for s in kernel_vectors(self.problem) if s.name in self.givens
        ]
        return stacked([self.rows, *(own.reshape(-1, self.rows.shape[-1]) for own in others)])

    def subproblems(self) -> Iterator[Subproblem]:
        """In the order of the model's machines."""
        if self.is_cut_in_two:
            return binary_subproblems(self.rule, self.targets, self.members, len(self.classes))
        return iter([Subproblem(self.members, self.members[:0])])

    def givens_at(self, members: Ints, signs: Floats) -> dict[str, Any]:
        """All but the features, for these rows. `signs` are their sides, if there are two."""
        givens, label = self._others_at(members), self.task.label
        if label is None:
            return givens
        if self.is_cut_in_two:
            return givens | {label.name: signs if label.kind == "sign" else (signs + 1) / 2}
        targets = self.targets[members]
        if label.within:
            size, shift = extent(label.within)
            return givens | {label.name: targets + 1.0, size: len(self.classes) - shift}
        return givens | {
            label.name: np.eye(len(self.classes)).take(targets, axis=0) if self.classes else targets
        }

    def _others_at(self, members: Ints) -> dict[str, Any]:
        givens = dict(self.givens)
        for name in self.givens:
            for axis, own in enumerate(self.problem.symbols[name].sets):
                if own == self.task.points:
                    givens[name] = givens[name][(slice(None),) * axis + (members,)]
        if TOTAL_WEIGHT in self.problem.symbols and WEIGHT in givens:
            givens[TOTAL_WEIGHT] = givens[WEIGHT].sum()
        return givens

    def data(self, subproblem: Subproblem) -> tuple[Ints, dict[str, Any]]:
        """A subproblem's rows in their own order, and all its givens by name."""
        signs, features = np.zeros(len(self)), self.task.require_features()
        signs[subproblem.positive], signs[subproblem.negative] = 1, -1
        is_whole = sum(map(len, subproblem)) == len(self)
        members = np.arange(len(self)) if is_whole else np.flatnonzero(signs)
        givens = self.givens_at(members, signs if is_whole else signs[members])
        rows = self.rows if is_whole else self.rows[members]
        rows = self.task.by_point(rows) if features.axes[1:] else dense(rows).ravel()
        return members, givens | {features.name: rows}

    def instance(self, subproblem: Subproblem) -> tuple[Ints, Instance]:
        """A subproblem's rows in their own order, and the problem with its givens."""
        members, data = self.data(subproblem)
        return members, instantiate(self.problem, data, in_range=self._in_range)

    @property
    def _in_range(self) -> tuple[str, ...]:
        return self.names[:1] if self.is_finite else ()

    def checked(
        self, data: Mapping[str, Any], given: Mapping[str, Any]
    ) -> tuple[Examples, Instance]:
        """With further givens as floats, once they are found to suit the problem on all rows.

        A default that depends on the data is left open, for each subproblem to work out.
        """
        own_names = {*self.names, extent(self.task.class_set or "")[0]}
        if self.rule == "ordinal" and self.classes[2:] and not all(map(is_number, self.classes)):
            raise InputError(
                f"the labels {listed(self.classes)} have no order of their own. Write them as "
                "numbers that rise with their rank"
            )
        if taken := own_names & set(given):
            raise InputError(f"{taken.pop()} comes from the data, and cannot be set")
        is_first = (
            self.targets == self.targets[0] if self.is_cut_in_two else np.ones(len(self), bool)
        )
        is_first = is_first.all(axis=1) if is_first.ndim > 1 else is_first
        own = self.data(Subproblem(np.flatnonzero(is_first), np.flatnonzero(~is_first)))[1]
        instance = instantiate(self.problem, {**data, **own}, given, in_range=self._in_range)
        require_defined(instance)
        supplied = {*self.givens, *data, *given}
        givens = {size: instance.sizes[size] for size in supplied & set(self.problem.sets)}
        for declaration in self.problem.givens:
            name, default = declaration.symbol.name, declaration.default
            if name in supplied or (default is not None and not names_in(default)):
                givens[name] = instance.floats[name]
        kept = {n: value for n, value in givens.items() if n not in (*own_names, self.task.points)}
        return replace(self, givens=kept, is_finite=True), instance

    def among(self, members: Ints) -> Examples:
        targets = None if self.targets is None else self.targets[members]
        return replace(
            self, rows=self.rows[members], targets=targets, givens=self._others_at(members)
        )

    def compacted(self) -> tuple[Examples, Ints]:
        """Without the classes that have no rows, and the old places of those that remain."""
        kept, targets = np.unique(self.targets, return_inverse=True)
        return replace(self, classes=tuple(self.classes[k] for k in kept), targets=targets), kept
