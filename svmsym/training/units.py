"""Whether a problem says the same of standardised columns as of those in the file."""

from collections.abc import Callable, Iterator
from functools import partial

from svmsym.language import syntax
from svmsym.language.paper.trees import is_linear
from svmsym.language.problem import NEW_POINT, Problem, Symbol
from svmsym.language.syntax import ZERO, Apply, Entry, Name, Node, Relation, Sum, names_in
from svmsym.language.task import Task
from svmsym.language.writer import write

Shift = Callable[[Node], int]
"""How far a part of a formula is moved. With 0, it moves only as its own parts do."""


def in_units_of_file(problem: Problem, task: Task) -> str | None:
    """What states something of the model's weights or bias that other units would make false."""
    features, unknowns = task.require_features(), _unknowns(problem)
    terms = list(map(_names, _terms_of_model(problem)))
    model = unknowns & set().union(*terms)
    weights = model & set().union(*(names for names in terms if features.name in names))
    columns = set(features.axes) - {task.points}

    def is_of_model_alone(node: Node) -> bool:
        return features.name not in names_in(node) and set() < names_in(node) & unknowns <= model

    def shift_of_bias(node: Node) -> int:
        return isinstance(node, Name | Entry) and node.name in model - weights

    for constraint in (c for c in problem.constraints if is_of_model_alone(c.node)):
        sides, residual = (constraint.left, constraint.right), constraint.residual
        is_sign = ZERO in sides and any(isinstance(side, Name | Entry) for side in sides)
        is_by_entry = not columns.isdisjoint(map(problem.indices.get, constraint.indices))
        # A bound on a norm is a penalty in another form, and penalties want standard units.
        ties_weights = not is_sign and (is_by_entry or is_linear(residual, unknowns))
        if (ties_weights and names_in(residual) & weights) or _moved(residual, shift_of_bias) != 0:
            return f"the constraint {write(constraint.node)}"
    for node in filter(is_of_model_alone, syntax.walk(problem.objective)):
        parts = [syntax.unsigned(addend)[1] for addend in syntax.addends(node)]
        has_entry = any(isinstance(part, Name | Entry) and part.name in model for part in parts)
        if has_entry and any(unknowns.isdisjoint(names_in(part)) for part in parts):
            return f"the difference {write(node)}"
    others = (d.symbol for d in problem.givens if d.symbol != features)
    return next((f"the given {s.name}" for s in others if columns.intersection(s.axes)), None)


def has_bias(problem: Problem, task: Task) -> bool:
    """Whether an unknown is added to something in the `predict` line, or a point to an unknown."""
    sums = (syntax.addends(node) for node in syntax.walk(problem.predict or ZERO))
    terms = (_names(term) for addends in sums if addends[1:] for term in addends)
    return any(task.require_features().name not in names and names for names in terms)


def can_shift_features(problem: Problem, task: Task) -> bool:
    """Not if they have a declared range, or a function or a condition takes them as they are."""
    features, unknowns = task.require_features(), _unknowns(problem)
    for node in syntax.walk(syntax.add([*problem.trees, *_terms_of_model(problem)])):
        match node:
            case Apply("+" | "-" | "*" | "dot" | "norm", _):
                continue
            case Apply("/", (_, below)):
                names = _names(below)
            case Apply() | Relation():
                names = _names(node)
            case _:
                continue
        if features.name in names and not names & unknowns:
            return False
    return _has_any_sign(features)


def can_shift_label(problem: Problem, task: Task) -> bool:
    """Only if nothing changes when the label and the model's value move together, as in y − f."""
    label, unknowns = task.label, _unknowns(problem)
    terms = [names_in(term) & unknowns for term in _terms_of_model(problem)]
    if label is None or not (_has_any_sign(label) and all(terms)):
        return False
    # With no slack, y − f ≤ 2 is a demand on each prediction, in the label's own units.
    for names in (names_in(constraint.node) for constraint in problem.constraints):
        if label.name in names and names & unknowns <= set().union(*terms):
            return False

    def is_unmoved(model: Shift) -> bool:
        def shift(node: Node) -> int:
            return 1 if isinstance(node, Name | Entry) and node.name == label.name else model(node)

        return all(_moved(tree, shift) == 0 for tree in problem.trees)

    return any(map(is_unmoved, _shifts_of_model(problem)))


def _unknowns(problem: Problem) -> set[str]:
    return {declaration.symbol.name for declaration in problem.unknowns}


def _has_any_sign(symbol: Symbol) -> bool:
    return symbol.kind in ("real", "vector") and not symbol.ends


def _terms_of_model(problem: Problem) -> tuple[Node, ...]:
    return syntax.addends(problem.predict or ZERO)


def _names(node: Node) -> set[str]:
    """With the new point of the `predict` line under the name of the features."""
    return {name.removesuffix(NEW_POINT) for name in names_in(node)}


def _shifts_of_model(problem: Problem) -> Iterator[Shift]:
    """The ways to add 1 to the `predict` line: through its bias, or through an inner product."""
    for is_negative, term in map(syntax.unsigned, _terms_of_model(problem)):
        if isinstance(term, Name) or _is_inner_product(term):
            yield partial(_shift, term, -1 if is_negative else 1)


def _shift(term: Node, sign: int, node: Node) -> int:
    """Of each part that is this term of the `predict` line, at one of the data's points."""
    if isinstance(term, Name):
        return sign * (node == term)
    is_at_a_point = _is_inner_product(node) and bool(syntax.free_indices(node))
    return sign * (is_at_a_point and names_in(node) == _names(term))


def _is_inner_product(node: Node) -> bool:
    return isinstance(node, Sum) or (isinstance(node, Apply) and node.head == "dot")


def _moved(node: Node, shift: Shift) -> int | None:
    """How far a formula moves, or None if that is no fixed distance."""
    if own := shift(node):
        return own
    found = [_moved(child, shift) for child in syntax.children(node)]
    parts = [part for part in found if part is not None]
    if len(parts) < len(found):
        return None
    match node:
        case Apply("+" | "-" as head, _):
            return sum(parts) * (1 if head == "+" else -1)
        case Relation():
            return 0 if len(set(parts)) == 1 else None
    return None if any(parts) else 0
