"""Where a constraint puts a point: against the margin, an edge of the tube, or the boundary."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from svmsym.algebra.building import content, divide, product, square
from svmsym.algebra.collecting import in_order
from svmsym.algebra.concrete import Point
from svmsym.algebra.notation import Notation
from svmsym.algebra.rewriting import derivative, expand, flatten_lone, substitute
from svmsym.algebra.scalars import factorised, in_lowest_terms
from svmsym.algebra.signs import is_nonnegative, is_positive
from svmsym.algebra.terms import Expr, Factor, Index, fresh, ref, total
from svmsym.duality.constraint import Constraint
from svmsym.duality.program import has_unknown, is_unknown
from svmsym.errors import UnsupportedError
from svmsym.explain.board import Board
from svmsym.explain.checks.points import Setting, moved, negligible
from svmsym.explain.steps import Check, Formula, Prose, Step, prose
from svmsym.language import syntax
from svmsym.language.problem import Problem
from svmsym.language.syntax import Name, Node, apply, relate
from svmsym.language.task import task_of

MARGIN, EDGES = "the margin", ("the upper edge", "the lower edge")
REVERSED = str.maketrans("<>", "><")


@dataclass(frozen=True)
class Boundary:
    """A room is `slope`·(`value` − `level`), where the sign of the slope is known.

    If the boundary has a `name`, `sides` has the words for a value below and above the level.
    """

    value: Expr
    level: Expr
    slope: Expr
    name: str = ""
    sides: tuple[str, str] = ("below", "above")

    def _turned(self, relation: str) -> str:
        return relation if is_positive(self.slope) else relation.translate(REVERSED)

    def where_room(self, board: Board, relation: str, constraint: Constraint) -> Node:
        """The room compared with 0, said of the value."""
        value, level = (
            board.notation.write_under(side, constraint.written.where, constraint.indices)
            for side in (self.value, self.level)
        )
        return relate(value, self._turned(relation), level)

    def introduction(self, board: Board) -> Prose:
        """A sentence that says whose edges these are."""
        if self.name not in EDGES:
            return ()
        size = board.write(self.level if self.name == EDGES[0] else -self.level)
        return prose("The tube reaches {} above and below the fitted function. ", size)

    def words(self, relation: str) -> str:
        """The same in words, or nothing if the boundary has no name."""
        side = self.sides[">" in self._turned(relation)]
        where = "on" if relation == "==" else f"on or {side}" if "=" in relation else side
        return f"{where} {self.name}" * bool(self.name)


def boundaries(board: Board, rooms: Iterable[tuple[Expr, tuple[Index, ...]]]) -> list[Boundary]:
    """One for each room. They only get names if together they make one margin, tube or boundary."""
    kind, own = task_of(board.duality.primal).kind, list(rooms)
    found = [_of_a_point(board, *room) for room in own]
    levels = {boundary.level for boundary in found if boundary}
    signs = {is_positive(boundary.slope) for boundary in found if boundary}
    # A tube is named after its half-width, even if nothing says that this is positive.
    sizes = (v for v in levels if is_size(board, v) or (kind == "regression" and is_one_number(v)))
    size = next(filter(None, sizes), None)
    names: dict[Expr, tuple[str, tuple[str, str]]] = {}
    if kind == "two classes" and size and levels == {size}:
        names = {size: (MARGIN, ("inside", "outside"))}
    elif kind == "regression" and size and levels == {size, -size}:
        names = {size: (EDGES[0], Boundary.sides), -size: (EDGES[1], Boundary.sides)}
    elif kind == "regression" and levels == {Expr()}:
        names = {Expr(): ("the fitted function", Boundary.sides)}
    elif kind == "novelty" and levels == {Expr()} and len(signs) == 1:
        sides = ("outside", "inside") if True in signs else ("inside", "outside")
        names = {Expr(): ("the boundary", sides)}
    return [
        replace(boundary, name=names[boundary.level][0], sides=names[boundary.level][1])
        if boundary and names
        else _unnamed(room)
        for boundary, (room, _) in zip(found, own, strict=True)
    ]


def is_size(board: Board, expr: Expr) -> bool:
    """Whether its type, or a constraint that says just that, keeps it from being negative."""
    bounds = (c.expr for c in board.program.inequalities if not c.indices and len(c.expr) == 1)
    return is_nonnegative(expr) or expr * (1 / content(expr)) in bounds


def is_one_number(expr: Expr) -> bool:
    """Whether it is a positive multiple of one name without indices, as 2ε is."""
    return len(expr) == 1 and expr.is_flat and not expr.free and min(expr.terms.values()) > 0


def _unnamed(room: Expr) -> Boundary:
    """The terms with unknowns against the others, as they were written unless some cancel."""
    plain = expand(room)
    if len(factors := factorised(plain)) == 1:
        own, weight = (part.closed() for part in next(factors.opened()).split(has_unknown))
        if is_positive(weight) or is_positive(-weight):
            plain = expand(own * (1 if is_positive(weight) else -1))
    room = min(flatten_lone(room), plain, key=lambda expr: expr.mentions(is_unknown))
    varying = total(part for part in room.summands() if part.has("unknown"))
    signs = [1 if size > 0 else -1 for size in varying.terms.values()]
    rest = sum((varying - room).terms.values())
    lean = sum(signs) or rest or next(iter(signs), 1)
    slope = content(varying) * (-1 if lean < 0 else 1)
    value, level = (in_order(side * (1 / slope)) for side in (varying, varying - room))
    return Boundary(flatten_lone(value), level, Expr() + slope)


def _of_a_point(board: Board, room: Expr, indices: tuple[Index, ...]) -> Boundary | None:
    """If the room compares y·f, y − f or f at one point with a level that all points share."""
    task = task_of(board.duality.primal)
    if [index.set for index in indices] != [task.points] or task.features is None:
        return None
    if task.kind not in ("two classes", "regression", "novelty") or task.outputs:
        return None
    if task.features not in room.symbols or (value := _prediction(board, indices[0])) is None:
        return None
    if task.label is not None:
        label = ref(task.label, indices)
        value = product([label, value]) if task.kind == "two classes" else label - value

    def is_of_value(factor: Factor) -> bool:
        return factor.has("unknown") or not factor.symbols.isdisjoint({task.features, task.label})

    def by_term(expr: Expr) -> list[tuple[Expr, Expr]]:
        parts = (term.split(is_of_value) for term in expand(expr).opened())
        return [(key.closed(), weight.closed()) for key, weight in parts]

    lead = next((pair for pair in by_term(value) if task.features in pair[0].symbols), None)
    if lead is None:
        return None
    slope = divide(total(weight for key, weight in by_term(room) if key == lead[0]), lead[1])
    if not (is_positive(slope) or is_positive(-slope)):
        return None
    level = expand(in_lowest_terms(divide(expand(slope * value - room), slope)))
    is_shared = not level.free and task.features not in level.symbols
    return Boundary(value, level, slope) if is_shared else None


def _prediction(board: Board, index: Index) -> Expr | None:
    """The `predict` line at a point of the data, if evaluating both confirms that it is."""
    primal, notation = board.duality.primal, board.notation
    task = task_of(primal)
    new, features, predict = task.new_point, task.features, primal.predict
    assert new is not None
    assert features is not None
    assert predict is not None
    if features.sets != (index.set, *new.sets):
        return None
    axes = _axes(primal, notation, (index,))
    value = substitute(notation.read(predict), new, axes, ref(features, (index, *axes)))
    tree = board.write(value, (index,))

    def is_at_the_point(point: Point) -> bool:
        at_first = point.values | {new.name: np.asarray(point.values[features.name][0])}
        wanted = replace(point, values=at_first).evaluate(predict).item()
        return negligible(point.evaluate(tree, notation.names((index,)))[0] - wanted)

    return value if board.sampler.always(is_at_the_point, [tree, predict]) else None


def _axes(primal: Problem, notation: Notation, taken: tuple[Index, ...] = ()) -> tuple[Index, ...]:
    return tuple(notation.name_for(map(fresh, primal.new_points[0].sets), taken).values())


def normal_of(primal: Problem, notation: Notation) -> tuple[Expr, tuple[Index, ...]] | None:
    """The slope of the `predict` line and its indices, if it is the same at every point."""
    assert primal.predict is not None
    point, axes = primal.new_points[0], _axes(primal, notation)
    try:
        slope = derivative(expand(notation.read(primal.predict)), point, axes)
    except UnsupportedError:
        return None
    return None if point in slope.symbols else (slope, axes)


def margin_width(board: Board, found: Iterable[Boundary]) -> Iterator[Step]:
    primal, notation = board.duality.primal, board.notation
    level = next((boundary.level for boundary in found if boundary.name == MARGIN), None)
    if level is None or not (normal := normal_of(primal, notation)):
        return
    (slope, axes), point, predict = normal, primal.new_points[0], primal.predict
    assert predict is not None
    if slope.is_vector and axes:
        return  # Each kernel has a space of its own.
    direction, edge, rise = board.write(slope, axes), board.write(level), board.write(level * 2)
    length = apply("sqrt", board.write(square(slope).summed(axes)))
    length = apply("norm", direction) if slope.is_vector else length
    width = apply("/", rise, length)
    reason = prose(
        "The margin lies between the two hyperplanes {}. A unit step along their normal changes "
        "the left side by {}. If that is not 0, dividing by it gives the width of the margin.",
        relate(predict, "==", apply("±", edge if len(level) == 1 else apply("tuple", edge))),
        length,
    )
    start = Name(point.name, notation.names(axes))
    across = apply("*", apply("/", width, length), direction)
    slant = syntax.summed(start.indices, apply("dot" if slope.is_vector else "*", direction, start))

    def rises(step: Node, wanted: Node) -> bool:
        def holds(at: Point) -> bool:
            after = moved(at, [Setting(point, start.indices, syntax.add([start, step]))])
            low, high = (own.evaluate(predict).item() for own in (at, after))
            return negligible(high - low - at.evaluate(wanted).item())

        return board.sampler.always(holds, [predict, step, start, wanted])

    holds = rises(start, slant) and rises(across, syntax.add([edge, edge]))
    check = Check("a step of this length along the normal crosses the margin", holds)
    yield Step("margin", reason, (Formula(width, "width", tag="width"),), check)
