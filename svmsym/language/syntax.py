"""Expression trees: formulas as a person wrote them, or as they are to be printed."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property


@dataclass(frozen=True)
class Node:
    """`at` is the offset in the source text, for error messages."""

    at: int = field(default=0, compare=False, kw_only=True, repr=False)

    @cached_property
    def _free(self) -> tuple[str, ...]:
        if isinstance(self, Name | Delta):
            return tuple(dict.fromkeys(self.indices))
        if isinstance(self, Position):
            return (self.index,)
        bound = self.indices if isinstance(self, Sum | Array) else ()
        found = [index for child in children(self) for index in child._free if index not in bound]
        return tuple(dict.fromkeys([*found, *(self.indices if isinstance(self, Element) else ())]))


@dataclass(frozen=True)
class Number(Node):
    value: Fraction


@dataclass(frozen=True)
class Name(Node):
    """A given, an unknown, a multiplier or the size of an index set."""

    name: str
    indices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Entry(Node):
    """A name at places that are not all plain indices, as in t[i + 1] or w[c[i]]."""

    name: str
    places: tuple[Node, ...]


@dataclass(frozen=True)
class Position(Node):
    """An index as a number, in the place of an entry or in a condition."""

    index: str


@dataclass(frozen=True)
class Delta(Node):
    """Kronecker's delta."""

    indices: tuple[str, ...]


@dataclass(frozen=True)
class Apply(Node):
    """An operator or a function: "+" and "*" take any number of arguments, "-" takes one."""

    head: str
    args: tuple[Node, ...]


@dataclass(frozen=True)
class Sum(Node):
    indices: tuple[str, ...]
    body: Node


@dataclass(frozen=True)
class Where(Node):
    """The body where the condition holds, and else 0. A condition is a relation, or their "and"."""

    condition: Node
    body: Node


@dataclass(frozen=True)
class Array(Node):
    """The column or matrix with these entries, as the argument of a function of whole arrays."""

    indices: tuple[str, ...]
    body: Node


@dataclass(frozen=True)
class Element(Node):
    """One entry of a column or a matrix that is not a name, as in inv(P)[k, l]."""

    array: Node
    indices: tuple[str, ...]


@dataclass(frozen=True)
class Relation(Node):
    """A chain such as a <= b <= c. With one side too few, it continues a displayed line."""

    sides: tuple[Node, ...]
    relations: tuple[str, ...]


ZERO = Number(Fraction(0))
ONE = Number(Fraction(1))
TWO = Number(Fraction(2))


def apply(head: str, *args: Node) -> Apply:
    return Apply(head, args)


def relate(left: Node, relation: str, right: Node) -> Relation:
    return Relation((left, right), (relation,))


def number(value: Fraction | int) -> Node:
    """A rational in the shape that the parser would give it."""
    value = Fraction(value)
    size: Node = Number(Fraction(abs(value.numerator)))
    if value.denominator != 1:
        size = apply("/", size, Number(Fraction(value.denominator)))
    return negate(size) if value < 0 else size


def addends(node: Node) -> tuple[Node, ...]:
    return node.args if isinstance(node, Apply) and node.head == "+" else (node,)


def add(nodes: Iterable[Node]) -> Node:
    terms = [term for node in nodes for term in addends(node) if term != ZERO]
    return Apply("+", tuple(terms)) if len(terms) > 1 else next(iter(terms), ZERO)


def multiply(nodes: Iterable[Node]) -> Node:
    factors = [node for node in nodes if node != ONE]
    return Apply("*", tuple(factors)) if len(factors) > 1 else next(iter(factors), ONE)


def unsigned(node: Node) -> tuple[bool, Node]:
    """Whether a term starts with a minus sign, and the term without it."""
    match node:
        case Apply("-", (inner,)):
            negative, rest = unsigned(inner)
            return not negative, rest
        case Apply("*" | "/" as head, (first, *others)):
            negative, rest = unsigned(first)
            return negative, Apply(head, (rest, *others))
    return False, node


def negate(node: Node) -> Node:
    """−node, with the sign carried into each term."""
    signed = (unsigned(term) for term in addends(node) if term != ZERO)
    return add(rest if negative else apply("-", rest) for negative, rest in signed)


def subtract(left: Node, right: Node) -> Node:
    return add([left, negate(right)])


def summed(indices: tuple[str, ...], body: Node) -> Node:
    return Sum(indices, body) if indices else body


def children(node: Node) -> tuple[Node, ...]:
    # Most nodes are of these kinds, and a pattern is slow to match.
    if isinstance(node, Apply):
        return node.args
    if isinstance(node, (Name, Number)):
        return ()
    match node:
        case Relation(parts, _) | Entry(_, parts):
            return parts
        case Sum(_, part) | Array(_, part) | Element(part, _):
            return (part,)
        case Where(condition, body):
            return condition, body
    return ()


def map_children(node: Node, change: Callable[[Node], Node]) -> Node:
    match node:
        case Apply():
            return replace(node, args=tuple(map(change, node.args)))
        case Sum() | Array():
            return replace(node, body=change(node.body))
        case Relation():
            return replace(node, sides=tuple(map(change, node.sides)))
        case Entry():
            return replace(node, places=tuple(map(change, node.places)))
        case Element():
            return replace(node, array=change(node.array))
        case Where():
            return replace(node, condition=change(node.condition), body=change(node.body))
    return node


def walk(node: Node) -> Iterator[Node]:
    """Each node before its children."""
    stack = [node]
    while stack:
        yield (node := stack.pop())
        stack += children(node)[::-1]


def names_in(node: Node) -> set[str]:
    return {part.name for part in walk(node) if isinstance(part, (Name, Entry))}


def free_indices(*nodes: Node) -> tuple[str, ...]:
    """The indices that no sum binds, in order of appearance."""
    found = [index for node in nodes for index in node._free]
    return tuple(dict.fromkeys(found))
