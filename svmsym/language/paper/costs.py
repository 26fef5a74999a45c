"""The shapes that a formula can have, and how far each strays from the customs of writing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf

from svmsym.language import syntax
from svmsym.language.functions import FUNCTIONS
from svmsym.language.paper.trees import arity, is_constant
from svmsym.language.syntax import Apply, Array, Entry, Name, Node, Relation, Where

NUMBER, COLUMN, ROW, MATRIX = "number", "column", "row", "matrix"
OF_RANK = (NUMBER, COLUMN, MATRIX)
Costs = dict[str, float]
"""The least cost at which a formula can have each shape. A small letter costs 1 as a vector."""

COMPARED = 1.5
"""Of a number that bounds every entry. The b of Ax ≤ b is a vector, but the C of α ≤ C is not."""
UNUSUAL = 3.0
"""Of a number that is added to every entry, or of w·xᵢ between two numbers."""
ODD = 8.0
"""Of the norm of a number, of an A in Ax that is no matrix, or of a font that is not followed."""
PRODUCTS = {
    (ROW, COLUMN): (NUMBER, 0.0),
    (ROW, MATRIX): (ROW, 0.0),
    (MATRIX, COLUMN): (COLUMN, 0.0),
    (MATRIX, MATRIX): (MATRIX, 0.0),
    (COLUMN, ROW): (MATRIX, 1.0),
    (COLUMN, COLUMN): (NUMBER, 2.0),
    # A number stands before what it scales.
    (COLUMN, NUMBER): (COLUMN, UNUSUAL + 1),
    **{(shape, NUMBER): (shape, 1.0) for shape in (ROW, MATRIX)},
    **{(NUMBER, shape): (shape, 0.0) for shape in (NUMBER, COLUMN, ROW, MATRIX)},
}
OF_SQUARES = ("trace", "det", *(name for name, f in FUNCTIONS.items() if f.axes == 2))
TO_MATRICES = tuple(name for name, function in FUNCTIONS.items() if function.gives_matrix)
_TOTAL = {COLUMN: (NUMBER, 0.0), ROW: (NUMBER, 0.0), MATRIX: (NUMBER, UNUSUAL)}
CALLS = {
    "T": {COLUMN: (ROW, 0.0), ROW: (COLUMN, 0.0), MATRIX: (MATRIX, 0.0)},
    "norm": {NUMBER: (NUMBER, ODD), **_TOTAL},
    "length": {NUMBER: (NUMBER, 0.0), COLUMN: (NUMBER, 0.0)},
    "diag": {COLUMN: (MATRIX, 0.0), MATRIX: (COLUMN, 1.0)},
    **dict.fromkeys(("sum", "max", "min"), _TOTAL),
    **{head: {MATRIX: (MATRIX if head in TO_MATRICES else NUMBER, 0.0)} for head in OF_SQUARES},
}
"""For each function of a whole array, the shape and the cost for each shape of its argument."""
MATRIX_ORDERS = (Name("fro"), Name("nuclear"), Name("spectral"))


@dataclass
class ShapeCosts:
    """The `Costs` of formulas, for the shapes that the names have been given so far.

    A name that has no `axes` yet may have any shape at no cost, so these are lower bounds.

    `offsets` are the unknowns that are added to every entry of a vector at no cost.
    """

    axes: Mapping[str, int]
    unknowns: frozenset[str]
    offsets: frozenset[str]
    _names: dict[int, tuple[str, ...]] = field(default_factory=dict)
    _seen: dict[tuple[int, tuple[int | None, ...]], Costs] = field(default_factory=dict)

    def costs(self, node: Node) -> Costs:
        if id(node) not in self._names:
            self._names[id(node)] = tuple(syntax.names_in(node))
        key = id(node), tuple(map(self.axes.get, self._names[id(node)]))
        if key not in self._seen:
            self._seen[key] = _least(
                self._choices(node, list(map(self.costs, syntax.children(node))))
            )
        return self._seen[key]

    def _choices(self, node: Node, parts: list[Costs]) -> Iterable[tuple[str, float]]:
        numbers = [part.get(NUMBER, inf) for part in parts]
        match node:
            case Name(name) | Entry(name):
                ranks = [self.axes[name] - arity(node)] if name in self.axes else range(3)
                return [(OF_RANK[rank], sum(numbers)) for rank in ranks if 0 <= rank < 3]
            case Apply("ones" | "eye", sizes):
                return [(MATRIX if node.head == "eye" or len(sizes) > 1 else COLUMN, 0.0)]
            case Apply("*", factors):
                return self._product(factors, parts).items()
            case Apply("dot", (_, _) as pair):
                a, b = (
                    {COLUMN: 0.0} if n == syntax.ONE else p
                    for n, p in zip(pair, parts, strict=True)
                )
                return [
                    (NUMBER, a.get(s, inf) + b.get(s, inf) + (s == MATRIX))
                    for s in (COLUMN, MATRIX)
                ]
            case Apply("norm", (_, order)) if order in MATRIX_ORDERS:
                return [(NUMBER, parts[0].get(MATRIX, inf))]
            case Apply("entry", (_, *places)):
                return (
                    [(NUMBER, parts[0].get(OF_RANK[len(places)], inf))] if len(places) < 3 else []
                )
            case Apply(head, args) if head in CALLS and (len(args) == 1 or head == "norm"):
                return [
                    (s, parts[0].get(own, inf) + cost) for own, (s, cost) in CALLS[head].items()
                ]
            case Apply("^", (_, exponent)):
                extra = {NUMBER: 0.0, MATRIX: inf if exponent == syntax.number(2) else 0.0}
                return [(s, cost + numbers[1] + extra.get(s, 2.0)) for s, cost in parts[0].items()]
            case Apply("/", _):
                return [(shape, cost + numbers[1]) for shape, cost in parts[0].items()]
            case Array(indices, _):
                return [(OF_RANK[len(indices)], numbers[0])]
            case Where():
                return [(shape, cost + numbers[0]) for shape, cost in parts[1].items()]
        return self._entry_by_entry(node, parts)

    def _entry_by_entry(self, node: Node, parts: list[Costs]) -> Iterable[tuple[str, float]]:
        """Some parts have the shape, and the others are numbers."""
        sign = node.relations[0] if isinstance(node, Relation) else getattr(node, "head", "")
        numbers = [part.get(NUMBER, inf) for part in parts]
        yield NUMBER, sum(numbers) + UNUSUAL * (sign in (".*", ">>", "<<"))
        is_order = isinstance(node, Relation) and sign != "=="
        spread = [self._spread(child, is_order) for child in syntax.children(node)]
        for shape in (COLUMN, ROW, MATRIX) if parts else ():
            whole = [part.get(shape, inf) for part in parts]
            more = 1 + 2 * (shape == MATRIX and not is_order)
            either = [min(w, n + more * s) for w, n, s in zip(whole, numbers, spread, strict=True)]
            if max(either) < inf:
                yield shape, sum(either) + min(w - e for w, e in zip(whole, either, strict=True))

    def _spread(self, node: Node, is_order: bool) -> float:
        """The cost of letting this number stand for every entry of a vector."""
        names = syntax.names_in(node)
        if node == syntax.ZERO or (names and names <= self.offsets):
            return 0.0
        if is_constant(node):
            return 0.5
        if not is_order:
            return UNUSUAL
        return ODD if names & self.unknowns and len(names) > 1 else COMPARED

    def _product(self, factors: Sequence[Node], parts: list[Costs]) -> Costs:
        costs, last = parts[0], factors[0]
        for factor, part in zip(factors[1:], parts[1:], strict=True):
            is_dotted = isinstance(factor, Apply) and factor.head == "·"
            factor = syntax.children(factor)[0] if is_dotted else factor
            found = []
            for pair in ((left, right) for left in costs for right in part):
                shape, cost = PRODUCTS.get(pair, (NUMBER, inf))
                if is_constant(factor) or (is_dotted and pair == (COLUMN, COLUMN)):
                    cost = 0.0
                cost += self._against_custom(last, factor, pair, is_dotted)
                found.append((shape, costs[pair[0]] + part[pair[1]] + cost))
            costs, last = _least(found), factor
        return costs

    def _against_custom(
        self, left: Node, right: Node, pair: tuple[str, str], is_dotted: bool
    ) -> float:
        """A capital before a vector is a matrix, and a dot stands between two vectors."""
        own, shape = self.costs(left).keys(), pair[1]
        if is_constant(left) or is_constant(right) or len(own) > 1:
            return 0.0
        if own != {NUMBER}:
            is_scaled = shape == NUMBER and (is_dotted or own == {MATRIX})
            return (UNUSUAL + 1) * (is_scaled or (is_dotted and pair == (NUMBER, COLUMN)))
        if isinstance(left, Apply) and left.head == "^" and syntax.unsigned(left.args[1])[0]:
            left = left.args[0]  # A⁻¹ has the shape of A.
        names = [part for part in (left, right) if isinstance(part, Name)]
        whole = [name for name in names if not name.indices and name.name in self.unknowns]
        if left in names and names[0].name[0].isupper() and left not in whole:
            is_ones = isinstance(right, Apply) and right.head == "ones"
            return ODD * (right in whole or (shape in (COLUMN, MATRIX) and not is_ones))
        # w·w and w·xᵢ would be odd ways to multiply two numbers.
        is_inner = (
            len(names) == 2 and bool(whole) and (left == right or bool(syntax.free_indices(*names)))
        )
        return UNUSUAL * (is_dotted and (shape == COLUMN or is_inner))


def _least(found: Iterable[tuple[str, float]]) -> Costs:
    costs: Costs = {}
    for shape, cost in found:
        if cost < costs.get(shape, inf):
            costs[shape] = cost
    return costs
