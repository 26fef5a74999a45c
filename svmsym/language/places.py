"""What may stand in the place of an index, and in a condition."""

from dataclasses import replace
from typing import Protocol

from svmsym.language import syntax
from svmsym.language.conditions import MIRRORED, Ranges
from svmsym.language.problem import Symbol, extent
from svmsym.language.source import Source
from svmsym.language.syntax import ONE, Apply, Entry, Name, Node, Number, Position, Relation, Where


class Names(Protocol):
    """What is needed here of a `Scope`."""

    source: Source
    indices: dict[str, str]
    symbols: dict[str, Symbol]

    @property
    def ranges(self) -> Ranges: ...
    def resolve(self, node: Node) -> tuple[Node, str | None]: ...
    def scalar(self, node: Node, what: str) -> Node: ...
    def sets_of(self, node: Node, indices: tuple[str, ...]) -> tuple[str, ...]: ...
    def undeclared(self, node: Name) -> Exception: ...
    def refuse_indices(self, node: Name, symbol: Symbol) -> Symbol: ...


def as_entry(scope: Names, node: Name) -> Entry | None:
    """The parser takes t[N] and w[c] for plain names, and so b[k] if b has only K − 1 entries."""
    symbol = scope.symbols.get(node.name)
    if symbol is None or len(symbol.sets) != len(node.indices):
        return None
    for index, wanted in zip(node.indices, symbol.sets, strict=True):
        own = scope.indices.get(index, wanted)
        if index in scope.symbols or (own != wanted and extent(own)[0] == extent(wanted)[0]):
            return Entry(node.name, tuple(Name(i, at=node.at) for i in node.indices), at=node.at)
    return None


def resolved_entry(scope: Names, node: Entry) -> Node:
    """Kronecker's delta of two places is the condition that they are equal."""
    symbol = scope.symbols.get(node.name)
    if symbol is None and (node.name not in ("delta", "δ") or len(node.places) != 2):
        raise scope.undeclared(Name(node.name, at=node.at))
    places = tuple(_place(scope, place) for place in node.places)
    if symbol is None:
        return Where(syntax.relate(places[0], "==", places[1]), ONE, at=node.at)
    if len(places) != len(symbol.sets):
        scope.refuse_indices(Name(node.name, syntax.free_indices(*places), at=node.at), symbol)
    for place, wanted in zip(places, symbol.sets, strict=True):
        if (own := scope.ranges.set_of(place)) and extent(own)[0] != extent(wanted)[0]:
            message = f"this runs over {own}, but {node.name} takes an index over {wanted} here"
            raise scope.source.error(place.at, message)
        if place == syntax.ZERO or (syntax.unsigned(place)[0] and not syntax.free_indices(place)):
            fix = f"The first entry is {node.name}[1], and the last is {node.name}[{wanted}]."
            raise scope.source.error(place.at, "entries are counted from 1", fix)
    return replace(node, places=places)


def _place(scope: Names, node: Node) -> Node:
    match node:
        case Number(value) if value.denominator == 1:
            return node
        case Position(index):
            scope.sets_of(node, (index,))
            return node
        case Apply("+" | "-" | "*"):
            return syntax.map_children(node, lambda part: _place(scope, part))
        case Name(name, ()) if name in scope.indices:
            return Position(name, at=node.at)
        case Name(name) | Entry(name):
            symbol = scope.symbols.get(name)
            if symbol is None or symbol.role == "size" or symbol.within:
                return scope.resolve(node)[0]
            if symbol.role == "given" and not symbol.is_vector:
                fix = f"Declare it with the set that it runs over, as in: given {name}[i] in K"
                raise scope.source.error(node.at, f"{name} is not a label", fix)
    fix = "Make it of indices, labels, sizes and whole numbers, as in t[i + 1] or w[c[i]]."
    raise scope.source.error(node.at, "this cannot stand in the place of an index", fix)


def resolved_condition(scope: Names, node: Node) -> Node:
    if not isinstance(node, Relation):
        return syntax.map_children(node, lambda part: resolved_condition(scope, part))
    if wrong := [relation for relation in node.relations if relation not in MIRRORED]:
        fix = f"A condition compares with {', '.join(MIRRORED)}."
        raise scope.source.error(node.at, f"a condition cannot have {wrong[0]}", fix)
    sides = tuple(scope.scalar(_with_positions(scope, s), "what is compared") for s in node.sides)
    for part in (part for side in sides for part in syntax.walk(side)):
        symbol = scope.symbols.get(part.name) if isinstance(part, Name | Entry) else None
        if symbol and symbol.role == "unknown":
            fix = (
                "A condition is on givens, indices and sizes. For a positive part, write max(t, 0)."
            )
            raise scope.source.error(part.at, f"{symbol.name} is an unknown", fix)
        if symbol and symbol.is_vector:
            fix = "Work the number out beforehand, and make it a given."
            raise scope.source.error(part.at, "a condition cannot be on a vector", fix)
    return replace(node, sides=sides)


def _with_positions(scope: Names, node: Node) -> Node:
    if isinstance(node, Name) and node.name in scope.indices and not node.indices:
        return Position(node.name, at=node.at)
    if isinstance(node, Entry | Where):
        return node
    return syntax.map_children(node, lambda part: _with_positions(scope, part))
