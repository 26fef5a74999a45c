"""What the names in an expression mean, and whether numbers, vectors and indices fit together."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import chain, count
from math import prod

from svmsym.language import places
from svmsym.language.conditions import Ranges
from svmsym.language.functions import FUNCTIONS
from svmsym.language.hints import INSTEAD, function_hint
from svmsym.language.problem import NEW_POINT, Symbol
from svmsym.language.source import Source, suggestion
from svmsym.language.syntax import (
    Apply,
    Array,
    Delta,
    Element,
    Entry,
    Name,
    Node,
    Number,
    Sum,
    Where,
    children,
    free_indices,
)

MAX_EXPONENT = 64
MAX_NUMBER_BITS = 4096
MAX_INDICES = 6
MAX_INDICES_IN_TERM = 8

Space = str | None
"""The vector space in which an expression lies, or None for a number."""

OPERATORS = ("+", "-", "*", "/", "^")
OF_MATRICES = ("sum", "trace", "logdet", "inv", "sqrtm", "diag", "ones", "eye")
SPELT = (*(name for name, function in FUNCTIONS.items() if not function.axes), *OF_MATRICES)
"""The functions that a problem file calls by name."""
INDEX_LETTERS = "ijklmnprstuvh"
MIXED_SUM = "a number and a vector do not add up"
WITH_ENTRIES = "declare it and the vectors that it meets with entries: w: R^n, x[i]: R^n"


@dataclass
class Scope:
    source: Source
    indices: dict[str, str] = field(default_factory=dict)
    symbols: dict[str, Symbol] = field(default_factory=dict)
    predicting: bool = False
    data_set: str | None = None
    new_points: dict[str, Symbol] = field(default_factory=dict)
    written_names: frozenset[str] = frozenset()

    def index_over(self, index_set: str, taken: Collection[str]) -> str:
        """An index that is not taken, which is made up if the text has none to spare."""
        for index, own in self.indices.items():
            if own == index_set and index not in taken:
                return index
        used = {*self.written_names, *self.indices, *self.symbols}
        letters = chain(INDEX_LETTERS, (f"i{number}" for number in count(1)))
        index = next(letter for letter in letters if letter not in used)
        self.indices[index] = index_set
        return index

    def resolve(self, node: Node) -> tuple[Node, Space]:
        """The expression with its deltas and new points marked, and the space it lies in."""
        match node:
            case Name():
                entry = places.as_entry(self, node)
                return self.resolve(entry) if entry else self._name(node)
            case Sum():
                self.sets_of(node, node.indices, distinct=True)
                body, space = self.resolve(node.body)
                return replace(node, body=body), space
            case Array():
                self.sets_of(node, node.indices, distinct=True)
                return replace(node, body=self.scalar(node.body, "an entry")), None
            case Element():
                return replace(node, array=self.resolve(node.array)[0]), None
            case Entry():
                found = places.resolved_entry(self, node)
                is_vector = isinstance(found, Entry) and self.symbols[node.name].is_vector
                return found, self.symbols[node.name].space if is_vector else None
            case Where():
                condition = places.resolved_condition(self, node.condition)
                body, space = self.resolve(node.body)
                return replace(node, condition=condition, body=body), space
            case Apply():
                self._check_call(node)
                if node.head in ("/", "^"):
                    self.constant(node)
                args, spaces = zip(*map(self.resolve, node.args), strict=True)
                self.require_few_indices(node)
                return replace(node, args=args), self._space(node, spaces)
        return node, None

    @property
    def ranges(self) -> Ranges:
        return Ranges(self.indices, self.symbols | self.new_points)

    def scalar(self, node: Node, what: str) -> Node:
        resolved, space = self.resolve(node)
        if space is not None:
            fix = "Use dot(u, v) or norm(v) to make a number of it."
            raise self.source.error(node.at, f"{what} must be a number, but is a vector", fix)
        return resolved

    def closed(self, node: Node, what: str) -> Node:
        """A number without free indices."""
        resolved = self.ranges.with_ranges(self.scalar(node, what))[0]
        if free := free_indices(resolved):
            place = resolved
            while inner := [part for part in children(place) if free[0] in free_indices(part)]:
                place = inner[0]
            fix = f"Sum over it: sum[{free[0]}](...)."
            if isinstance(place, Name):  # Pasted text gives prod_i as a name with an index.
                fix = INSTEAD.get(place.name, fix)
            raise self.source.error(place.at, f"the index {free[0]} is left free in {what}", fix)
        return resolved

    def sets_of(
        self, node: Node, indices: tuple[str, ...], distinct: bool = False
    ) -> tuple[str, ...]:
        for index in indices:
            if index not in self.indices:
                size = next(iter(self.indices.values()), "N")
                fix = f"Add it to an index line, as in: index {index} in {size}"
                raise self._at_index(node, index, f"the index {index} is not declared", fix)
            if distinct and indices.count(index) > 1:
                raise self._at_index(node, index, f"the index {index} is repeated", "")
        if len(indices) > MAX_INDICES:
            raise self.source.error(node.at, f"more than {MAX_INDICES} indices in one place")
        return tuple(self.indices[index] for index in indices)

    def require_few_indices(self, *nodes: Node) -> None:
        """A term is checked on an array with an axis for each of its indices."""
        if len(free_indices(*nodes)) > MAX_INDICES_IN_TERM:
            message = f"more than {MAX_INDICES_IN_TERM} indices meet in one term"
            raise self.source.error(nodes[0].at, message)

    def _at_index(self, node: Node, index: str, message: str, fix: str) -> Exception:
        bracket = self.source.text.find("[", node.at)
        return self.source.error(self.source.text.find(index, bracket), message, fix)

    def _name(self, node: Name) -> tuple[Node, Space]:
        symbol = self.symbols.get(node.name)
        if symbol is None and node.name in ("delta", "δ") and node.indices:
            sets = self.sets_of(node, node.indices)
            if len(sets) != 2 or sets[0] != sets[1]:
                raise self.source.error(node.at, "delta takes two indices over the same set")
            return Delta(node.indices, at=node.at), None
        if symbol is None:
            raise self.undeclared(node)
        sets = self.sets_of(node, node.indices)
        if sets != symbol.sets:
            symbol = self._new_point(symbol, sets) or self.refuse_indices(node, symbol)
        return replace(node, name=symbol.name), symbol.space if symbol.is_vector else None

    def undeclared(self, node: Name) -> Exception:
        if node.name in self.indices:
            fix = (
                "An index can only stand in square brackets or in a condition. For its number, "
                f"add a given such as k[{node.name}], with the data 1, 2, 3, …."
            )
            return self.source.error(node.at, f"{node.name} is an index, not a value", fix)
        stem, _, index = node.name.rpartition("_")
        if stem in self.symbols and index in self.indices:
            fix = f"Write an index in square brackets: {stem}[{index}]."
        elif node.name in ("pi", "π"):
            fix = f"Give its digits, as in: given {node.name} = 3.14159265"
        elif node.name in SPELT:
            fix = f"It is a function: write {node.name}(...)."
        else:
            fix = suggestion(node.name, self.symbols) or "Add it to a `given` or `find` line."
        return self.source.error(node.at, f"{node.name} is not declared", fix)

    def _new_point(self, symbol: Symbol, sets: tuple[str, ...]) -> Symbol | None:
        """In `predict`, a given without its data index stands for the new point."""
        if not self.predicting or symbol.role != "given":
            return None
        for axis, dropped in enumerate(symbol.sets):
            others = symbol.sets[:axis] + symbol.sets[axis + 1 :]
            if others == sets and self.data_set in (None, dropped):
                self.data_set = dropped
                point = symbol._replace(name=symbol.name + NEW_POINT, sets=sets)
                return self.new_points.setdefault(point.name, point)
        return None

    def refuse_indices(self, node: Name, symbol: Symbol) -> Symbol:
        unused = dict(self.indices)
        example: list[str] = []
        for wanted in symbol.sets:
            choices = [i for i in unused if unused[i] == wanted]
            example.append(choices[0] if choices else example[symbol.sets.index(wanted)])
            unused.pop(example[-1], None)
        if not symbol.sets:
            message = f"{node.name} takes no index"
            fix = f"Drop the index, or declare it as {node.name}[{', '.join(node.indices)}]."
        else:
            number = "an index" if len(symbol.sets) == 1 else f"{len(symbol.sets)} indices"
            message = f"{node.name} takes {number} over {', '.join(symbol.sets)}"
            fix = f"Write {node.name}[{', '.join(example)}]."
        raise self.source.error(node.at, message, fix)

    def _check_call(self, node: Apply) -> None:
        if node.head in OPERATORS:
            return
        takes_array = node.head in FUNCTIONS and FUNCTIONS[node.head].axes > 0
        if node.head not in FUNCTIONS or takes_array != isinstance(node.args[0], Array):
            fix = (
                "Write * between factors, and indices in square brackets."
                if node.head in self.symbols
                else function_hint(node.head, SPELT)
            )
            raise self.source.error(node.at, f"{node.head} is not a function", fix)
        wanted = FUNCTIONS[node.head].arity
        if len(node.args) < 2 if wanted is None else len(node.args) != wanted:
            number = {None: "two or more arguments", 1: "one argument", 2: "two arguments"}[wanted]
            fix = f"Over an index, write {node.head}[i](...)." if wanted is None else ""
            raise self.source.error(node.at, f"{node.head} takes {number}", fix)

    def _space(self, node: Apply, spaces: tuple[Space, ...]) -> Space:
        vectors = [arg for arg, space in zip(node.args, spaces, strict=True) if space is not None]
        takes_vectors = node.head in FUNCTIONS and FUNCTIONS[node.head].takes_vectors
        if takes_vectors and None in spaces:
            fix = "Declare it with `: vector`, or use * and abs(t) for numbers."
            scalar = node.args[spaces.index(None)]
            raise self.source.error(scalar.at, f"{node.head} needs a vector, not a number", fix)
        if takes_vectors or node.head == "+":
            self.require_one_space(node.args, spaces)
        if takes_vectors:
            return None
        if node.head in ("+", "-"):
            return spaces[0]
        if node.head == "*" and len(vectors) > 1:
            fix = "Write dot(u, v) for the inner product."
            raise self.source.error(vectors[1].at, "two vectors cannot be multiplied", fix)
        if node.head == "*" or (node.head == "/" and spaces[1] is None):
            return next((space for space in spaces if space is not None), None)
        if vectors:
            fix = "Write norm(v) for its length, and dot(v, v) for the square of that."
            message = f"{node.head} needs a number here, not a vector"
            raise self.source.error(vectors[-1].at, message, fix)
        return None

    def require_one_space(self, nodes: tuple[Node, ...], spaces: tuple[Space, ...]) -> None:
        for node, space in zip(nodes, spaces, strict=True):
            if space != spaces[0] and None in (space, spaces[0]):
                fix = "Use dot(u, v) to make a number of a vector."
                raise self.source.error(node.at, MIXED_SUM, fix)
            if space != spaces[0]:
                fix = "Declare them with the same space, or both as plain `vector`."
                raise self.source.error(node.at, "these vectors lie in different spaces", fix)

    def constant(self, node: Node) -> Fraction | None:
        """The value of a rational constant; refuses those too large, and division by zero."""
        if isinstance(node, Number):
            return node.value
        if not isinstance(node, Apply) or node.head not in OPERATORS:
            return None
        found = [self.constant(arg) for arg in node.args]
        first, last = found[0], found[-1]
        if node.head == "^" and last is not None:
            if abs(last) > MAX_EXPONENT or last.denominator > 10**6:
                limit = f"exponents are limited to ±{MAX_EXPONENT}, with six decimals"
                raise self.source.error(node.args[1].at, limit)
            if first is not None and first < 0 and last.denominator > 1:
                raise self.source.error(node.at, "a negative number has no such root")
        is_reciprocal = node.head == "^" and first == 0 and (last or 0) < 0
        if is_reciprocal or (node.head == "/" and last == 0):
            raise self.source.error(node.args[-1].at, "division by zero")
        values = [value for value in found if value is not None]
        if len(values) < len(found) or (node.head == "^" and values[1].denominator > 1):
            return None
        match node.head:
            case "+":
                result = sum(values, Fraction(0))
            case "-":
                result = -values[0]
            case "*":
                result = prod(values, start=Fraction(1))
            case "/":
                result = values[0] / values[1]
            case _:
                result = values[0] ** int(values[1])
        if max(result.numerator.bit_length(), result.denominator.bit_length()) > MAX_NUMBER_BITS:
            raise self.source.error(node.at, "this number is too large")
        return result
