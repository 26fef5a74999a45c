"""What a problem learns: which of its givens are the features, and which is the label."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Literal

from svmsym.errors import InputError
from svmsym.language import syntax
from svmsym.language.problem import NEW_POINT, Problem, Symbol
from svmsym.language.syntax import Apply, Name, Node, Sum

Kind = Literal["two classes", "classes", "regression", "novelty"]

CLASS_KINDS: dict[str, Kind] = {"sign": "two classes", "indicator": "classes"}
ARITHMETIC = ("+", "-", "*", "/", "dot")
"""The operations through which a label meets the model's value, as in y·f or y − f."""


@dataclass(frozen=True)
class Task:
    """`points` is the index set of the data points.

    `features` is the given that the `predict` line takes at a new point, where it is the symbol
    `new_point`. Both are None unless the line takes exactly one. `labels` has the given that is
    learnt: none for novelty detection, and several if nothing tells them apart. `outputs` are
    the index sets that the line leaves free, as it does the classes.
    """

    points: str | None
    features: Symbol | None
    new_point: Symbol | None
    labels: tuple[Symbol, ...]
    outputs: tuple[str, ...]

    @cached_property
    def label(self) -> Symbol | None:
        return self.labels[0] if len(self.labels) == 1 else None

    @property
    def kind(self) -> Kind | None:
        """None if the label is in doubt."""
        if self.label is None:
            return None if self.labels else "novelty"
        return CLASS_KINDS.get(self.label.kind, "regression")

    def require_features(self) -> Symbol:
        """The features, if they are a table with one row for each point."""
        if self.features is None or len(self.features.axes) > 2:
            raise InputError(
                "a model needs a `predict` line that takes one row of features at a new point, "
                "such as: predict dot(w, x) + b"
            )
        return self.features

    def require_kind(self) -> Kind:
        if self.kind is None:
            names = " or ".join(label.name for label in self.labels)
            raise InputError(f"the label could be {names}. Set the others, or give them defaults.")
        return self.kind

    def by_point(self, features: Any) -> Any:
        """Between the features as the problem indexes them and a row for each point, either way."""
        return features if self.require_features().sets[0] == self.points else features.T


def task_of(problem: Problem, settled: Collection[str] = ()) -> Task:
    """Of several givens that could be the label, those that are `settled` by the user are not."""
    return _task_of(problem, frozenset(settled))


@lru_cache(maxsize=64)
def _task_of(problem: Problem, settled: frozenset[str]) -> Task:
    vectors = [d.symbol for d in problem.givens if d.symbol.is_vector and d.symbol.sets]
    points = problem.data_set or next((vector.sets[0] for vector in vectors), None)
    inputs = [problem.symbols[new.name.removesuffix(NEW_POINT)] for new in problem.new_points]
    candidates = {
        d.symbol.name: d.symbol
        for d in problem.givens
        if d.default is None and is_column(d.symbol) and d.symbol.sets[0] == points
        if d.symbol not in inputs
    }
    features = {symbol.name for symbol in inputs or vectors}
    sides = [
        (problem.objective, False),
        *((c.residual, bool(c.indices)) for c in problem.constraints),
    ]
    meetings = {
        meeting
        for side, is_pointwise in sides
        for meeting in _meetings(side, features, set(candidates), is_pointwise)
    }

    def rank(symbol: Symbol) -> tuple[bool, ...]:
        in_loss, in_sum = (
            (symbol.name, is_pointwise) in meetings for is_pointwise in (True, False)
        )
        return symbol.name not in settled, in_loss, symbol.kind in CLASS_KINDS, in_sum

    # A positive number for each point is a weight, unless it meets the model's value.
    labels = [
        symbol
        for symbol in candidates.values()
        if symbol.kind not in ("positive", "nonnegative") or symbol.name in dict(meetings)
    ]
    best = tuple(label for label in labels if rank(label) == max(map(rank, labels)))
    if problem.predict is None or len(inputs) != 1:
        return Task(points, None, None, best, ())
    outputs = tuple(problem.indices[index] for index in syntax.free_indices(problem.predict))
    return Task(points, inputs[0], problem.new_points[0], best, outputs)


def is_column(symbol: Symbol) -> bool:
    """Whether the symbol has one number, or one class, for each value of an index."""
    is_one_hot = symbol.kind == "indicator" and len(symbol.sets) == 2
    return is_one_hot or (len(symbol.sets) == 1 and not symbol.is_vector)


def _meetings(
    node: Node, features: set[str], candidates: set[str], is_pointwise: bool
) -> Iterator[tuple[str, bool]]:
    """The candidates that meet the features first, and whether a point is judged by the result.

    In s·(y − ⟨w, x⟩)² that is y, and not the weight s. A loss or a constraint for each point
    judges it. In |Σ s·⟨w, x⟩|, s meets the features too, but only a sum is judged.
    """
    parts, is_arithmetic = syntax.children(node), _is_arithmetic(node)
    inside = not isinstance(node, Sum) and (is_pointwise or not is_arithmetic)
    for part in parts:
        yield from _meetings(part, features, candidates, inside)
    unmet = (part for part in parts if not syntax.names_in(part) & candidates)
    if is_arithmetic and any(_reaches(part, features) for part in unmet):
        for part in parts:
            if not (names := syntax.names_in(part)) & features:
                yield from ((name, is_pointwise) for name in names & candidates)


def _is_arithmetic(node: Node) -> bool:
    return not isinstance(node, Apply) or node.head in ARITHMETIC


def _reaches(node: Node, names: set[str]) -> bool:
    """Whether arithmetic alone leads down to one of these names."""
    if isinstance(node, Name):
        return node.name in names
    return _is_arithmetic(node) and any(_reaches(part, names) for part in syntax.children(node))
