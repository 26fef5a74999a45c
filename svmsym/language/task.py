"""What a problem learns: which of its givens are the features, and which is the label."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Literal

from svmsym.errors import InputError, UnsupportedError
from svmsym.language import syntax
from svmsym.language.problem import NEW_POINT, Problem, Symbol, extent
from svmsym.language.syntax import Apply, Name, Node, Sum

Kind = Literal["two classes", "classes", "ordinal", "regression", "novelty"]

CLASS_KINDS: dict[str, Kind] = {"sign": "two classes", "indicator": "classes", "label": "classes"}
ARITHMETIC = ("+", "-", "*", "/", "dot")
"""The operations through which a label meets the model's value, as in y·f or y − f."""


@dataclass(frozen=True)
class Task:
    """`points` is the index set of the data points.

    `features` is the given that the `predict` line takes at a new point, where it is the symbol
    `new_point`. Both are None unless the line takes exactly one. `labels` has the given that is
    learnt: none for novelty detection, and several if nothing tells them apart. `outputs` are
    the index sets that the line leaves free, as it does the classes. If they do not touch the new
    point, they number `thresholds`.
    """

    points: str | None
    features: Symbol | None
    new_point: Symbol | None
    labels: tuple[Symbol, ...]
    outputs: tuple[str, ...]
    thresholds: bool = False

    @cached_property
    def label(self) -> Symbol | None:
        return self.labels[0] if len(self.labels) == 1 else None

    @property
    def kind(self) -> Kind | None:
        """None if the label is in doubt."""
        if self.label is None:
            return None if self.labels else "novelty"
        if self.label.within and self.outputs:
            is_ordinal = (
                self.thresholds or extent(self.outputs[0])[1] < extent(self.label.within)[1]
            )
            return "ordinal" if is_ordinal else "classes"
        is_column_of_classes = is_column(self.label) and self.label.kind in CLASS_KINDS
        return CLASS_KINDS[self.label.kind] if is_column_of_classes else "regression"

    @property
    def class_set(self) -> str | None:
        """The index set whose members are the classes, if there is one."""
        if self.label is None or self.kind not in ("classes", "ordinal"):
            return None
        return self.label.within or next(iter(self.label.sets[1:]), None)

    def require_outputs(self) -> None:
        """The `predict` line must give as many values as the label calls for."""
        label, classes = self.label, self.class_set
        if label is not None and label.within:
            size, shift = extent(label.within)
            if [*map(extent, self.outputs)] not in ([(size, shift)], [(size, shift - 1)]):
                raise UnsupportedError(
                    f"for a label in {classes}, the `predict` line must give a value for each "
                    "class, as dot(w[k], x) does, or for each threshold between ordered classes, "
                    f"as dot(w, x) - b[j] does with `index j in {classes} - 1`"
                )
        elif self.outputs != (label.sets[1:] if label else ()) or self.outputs[1:]:
            raise UnsupportedError(
                "the `predict` line must give one value, or one for each column of a label that "
                "has two indices"
            )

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
            raise InputError(
                f"the label could be {names}. "
                f"Say which with a line such as `label {self.labels[0].name}`, or set the others."
            )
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
    free = syntax.free_indices(problem.predict) if problem.predict else ()
    outputs = tuple(problem.indices[index] for index in free)
    candidates = {
        d.symbol.name: d.symbol
        for d in problem.givens
        if d.default is None and d.symbol not in inputs and d.symbol.sets[:1] == (points,)
        if is_column(d.symbol) or (outputs and d.symbol.axes[1:] == outputs)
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

    responses = {name for name in candidates if _is_response(problem.objective, name, features)}

    def rank(symbol: Symbol) -> tuple[bool, ...]:
        in_loss, in_sum = (
            (symbol.name, is_pointwise) in meetings for is_pointwise in (True, False)
        )
        # A label that serves as an index chooses among the model's values, and so meets them.
        in_loss |= bool(symbol.within) and extent(symbol.within)[0] in [
            extent(o)[0] for o in outputs
        ]
        is_open, is_class = symbol.name not in settled, symbol.kind in CLASS_KINDS
        return is_open, in_loss, is_class, in_sum, symbol.name in responses

    # A positive number for each point is a weight, unless the loss compares it with the model.
    compared = responses.union(name for name, _ in meetings)
    labels = [
        symbol
        for symbol in candidates.values()
        if symbol.kind not in ("positive", "nonnegative") or symbol.name in compared
    ]
    best = tuple(label for label in labels if rank(label) == max(map(rank, labels)))
    if problem.label is not None:
        best = (problem.symbols[problem.label],)
        points = points or best[0].sets[0]
    if problem.predict is None or len(inputs) != 1:
        return Task(points, None, None, best, ())
    new = problem.new_points[0]
    terms = (term for term in syntax.addends(problem.predict) if new.name in syntax.names_in(term))
    return Task(
        points, inputs[0], new, best, outputs, bool(free) and not syntax.free_indices(*terms)
    )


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


def _is_response(objective: Node, name: str, features: set[str]) -> bool:
    """Whether this is the y of a loss such as y·exp(−f) + f or f − y·log(f).

    It scales an exponential or a logarithm of the model's value f, as a weight may. But a weight
    scales every term in which f occurs.
    """

    def is_scaled(node: Node) -> bool:
        is_product = isinstance(node, Apply) and node.head in ("*", "/")
        factors = map(syntax.names_in, syntax.children(node))
        return is_product and any(name in own and not own & features for own in factors)

    def is_exp_or_log(node: Node) -> bool:
        is_call = isinstance(node, Apply) and node.head in ("exp", "log")
        return is_call and bool(syntax.names_in(node) & features)

    def has_unscaled_term(node: Node) -> bool:
        if isinstance(node, Name):
            return node.name in features
        return not is_scaled(node) and any(map(has_unscaled_term, syntax.children(node)))

    scaled = filter(is_scaled, syntax.walk(objective))
    scales_curve = any(is_exp_or_log(part) for node in scaled for part in syntax.walk(node))
    return scales_curve and has_unscaled_term(objective)


def _is_arithmetic(node: Node) -> bool:
    return not isinstance(node, Apply) or node.head in ARITHMETIC


def _reaches(node: Node, names: set[str]) -> bool:
    """Whether arithmetic alone leads down to these names, wherever they occur."""
    if isinstance(node, Name):
        return node.name in names
    parts = [part for part in syntax.children(node) if syntax.names_in(part) & names]
    return _is_arithmetic(node) and bool(parts) and all(_reaches(part, names) for part in parts)
