"""Raising entries and sums to matrix notation, for printing: Σₖₗ xₖPₖₗxₗ becomes xᵀPx.

The factors under a sum make a graph: each index is a vertex, each matrix an edge, and each column
sits on its index. A path of that graph is a matrix product, and a cycle is a trace. What makes
neither keeps its indices.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import combinations, pairwise

from svmsym.language import syntax
from svmsym.language.functions import called
from svmsym.language.problem import NEW_POINT, Problem, Symbol, WrittenConstraint
from svmsym.language.syntax import (
    TWO,
    Apply,
    Array,
    Delta,
    Element,
    Entry,
    Name,
    Node,
    Number,
    Position,
    Relation,
    Sum,
    Where,
    apply,
    free_indices,
)

ORDERS = {
    "norm1": syntax.ONE,
    "norm_inf": Name("inf"),
    "nuclear": Name("nuclear"),
    "spectral": Name("spectral"),
}

Axes = tuple[str, ...]
"""No index for a number, one for a column, and the row and the column for a matrix."""
Path = list[tuple[str, Node]]
"""Indices, each with the matrix that leads to it from the one before."""


class _UnfitError(Exception):
    """The tree has no matrix notation over these axes."""


def in_matrices(problem: Problem) -> Problem:
    """The problem as it is printed. It declares only the indices that it still uses."""
    if not problem.has_matrices and all(
        link.relation not in (">>", "<<") for link in problem.constraints
    ):
        return problem
    raising = Raising(problem.symbols, problem.indices)
    constraints = [link for links in problem.statements() for link in raising.chain(links)]
    objective, predict = raising.number(problem.objective), problem.predict
    # The name of a matrix cannot stand for one new row of it, so that keeps its index.
    if predict is not None and all(new.rank <= len(new.sets) for new in problem.new_points):
        predict = raising.whole(predict, free_indices(predict))[0]
    trees = filter(None, [objective, predict, *(t for c in constraints for t in (c.node, c.where))])
    parts = [part for tree in trees for part in syntax.walk(tree)]
    used = {
        *(i for part in parts if isinstance(part, Sum | Array) for i in part.indices),
        *free_indices(*parts),
        *(i for link in constraints for i in link.indices),
        *(i for d in (*problem.givens, *problem.unknowns) for i in d.family),
    }
    shapes = {size for symbol in problem.symbols.values() for size in symbol.shape}
    indices = {i: size for i, size in problem.indices.items() if i in used or size not in shapes}
    return replace(
        problem,
        indices=indices,
        objective=objective,
        constraints=tuple(constraints),
        predict=predict,
    )


class Raising:
    def __init__(self, symbols: Mapping[str, Symbol], index_sets: Mapping[str, str]) -> None:
        self._symbols, self._index_sets = symbols, index_sets
        self._shapes = {size for symbol in symbols.values() for size in symbol.shape}
        self._attempt = cache(self._attempted)

    def whole(self, node: Node, indices: Sequence[str]) -> tuple[Node, tuple[str, ...]]:
        """A formula that holds for all these indices, and those that it still needs."""
        indices = tuple(indices)
        if isinstance(node, Relation) and {">>", "<<"} & set(node.relations):
            sides = (self._array(Array(indices[-2:], side)) for side in node.sides)
            return replace(node, sides=tuple(sides)), indices[:-2]
        entry = self._of_shapes(indices)
        for axes in filter(None, (entry[-2:], entry[-1:])):
            with suppress(_UnfitError):
                return self._lifted(node, axes), tuple(i for i in indices if i not in axes)
        return self.number(node), indices

    def chain(self, links: Sequence[WrittenConstraint]) -> Iterator[WrittenConstraint]:
        sides = (links[0].left, *(link.right for link in links))
        indices = tuple(dict.fromkeys(index for link in links for index in link.indices))
        tested = free_indices(*filter(None, (link.where for link in links)))
        chain = Relation(sides, tuple(link.relation for link in links))
        whole, needed = self.whole(chain, [index for index in indices if index not in tested])
        for link, (left, right) in zip(links, pairwise(syntax.children(whole)), strict=True):
            own = tuple(index for index in link.indices if index in (*needed, *tested))
            yield replace(link, left=left, right=right, indices=own)

    def number(self, node: Node) -> Node:
        """With matrices inside it wherever they fit."""
        return self._lifted(node, ())

    def _of_shapes(self, indices: Iterable[str]) -> Axes:
        return tuple(index for index in indices if self._index_sets.get(index) in self._shapes)

    def _lifted(self, node: Node, axes: Axes) -> Node:
        """The column or matrix whose entry at these axes is the tree."""
        if (found := self._attempt(node, axes)) is None:
            raise _UnfitError
        return found

    def _attempted(self, node: Node, axes: Axes) -> Node | None:
        try:
            own = _among(axes, node)
            if own == axes or isinstance(node, Relation):
                return self._shaped(node, axes) if axes else self._number(node)
            return self._contracted([node], (), axes)
        except _UnfitError:
            return None

    def _number(self, node: Node) -> Node:
        match node:
            case Apply("sqrt", (Sum() as squares,)):
                if isinstance(found := self.number(squares), Apply) and _is_squared_norm(found):
                    return found.args[0]
            case Sum(indices, _):
                # Failing a number, it may be one entry of a product, as in (Aᵀλ)ᵢ.
                entry = self._of_shapes(free_indices(node))
                for axes in dict.fromkeys([(), entry[-1:], entry[-2:]]):
                    with suppress(_UnfitError):
                        found = self._summed(node, axes)
                        return Element(found, axes) if axes else found
                return Sum(indices, self.number(node.body))
            case Apply(head, (Array() as array, *rest)) if head not in ("largest", "least"):
                args = (self._array(array), *map(self.number, rest))
                if head in ORDERS or head == "norm_p":
                    return apply("norm", *args, *([] if rest else [ORDERS[head]]))
                return Apply(head, args)
            case Apply("*", (*front, Sum() as last)) if not any(isinstance(f, Sum) for f in front):
                return apply("*", *map(self.number, front), *_factors(self.number(last)))
        return syntax.map_children(node, self.number)

    def _array(self, array: Array) -> Node:
        if array.body == syntax.ZERO:
            return array.body
        with suppress(_UnfitError):
            if self._of_shapes(array.indices) == array.indices:
                return self._lifted(array.body, array.indices)
        return Array(array.indices, self.number(array.body))

    def _shaped(self, node: Node, axes: Axes) -> Node:
        match node:
            case Name() | Entry() | Element():
                return self._named(node, axes)
            case Delta(indices) if len(axes) == 2:
                return apply("eye", self._size(indices[0]))
            case Relation():
                return syntax.map_children(node, lambda side: self._side(side, axes))
            case Apply("+", terms):
                # A plain number stands for every entry.
                is_plain = len(axes) == 1
                plain = [t for t in terms if isinstance(syntax.unsigned(t)[1], Number)] * is_plain
                return apply("+", *(t if t in plain else self._lifted(t, axes) for t in terms))
            case Apply("partial", (function, Name() as unknown)):
                return apply("gradient", function, self._named(unknown, axes))
            case Apply("-" | "*" | "/"):
                return self._contracted([node], (), axes)
            case Sum():
                return self._summed(node, axes)
            case Where(condition, body) if not _among(axes, condition):
                return Where(condition, self._lifted(body, axes))
            case Apply(head, _) if _is_entry_by_entry(node) and (len(axes) == 1 or head == "abs"):
                return syntax.map_children(node, lambda arg: self._side(arg, axes))
        raise _UnfitError

    def _side(self, node: Node, axes: Axes) -> Node:
        return self._lifted(node, axes if _among(axes, node) else ())

    def _size(self, index: str) -> Node:
        return Name(self._index_sets[index])

    def _named(self, node: Name | Entry | Element, axes: Axes) -> Node:
        if isinstance(node, Element):
            whole, entry = self.number(node.array), node.indices
            is_symmetric = self._is_symmetric(syntax.children(node.array)[0])
        elif (symbol := self._symbols.get(node.name)) is None or not symbol.rank:
            raise _UnfitError
        else:
            rank, is_symmetric = symbol.rank, bool(symbol.structure)
            if isinstance(node, Name):
                whole, entry = Name(node.name, node.indices[:-rank]), node.indices[-rank:]
            else:
                whole = Entry(node.name, node.places[:-rank])
                entry = tuple(
                    p.index if isinstance(p, Position) else "" for p in node.places[-rank:]
                )
        if _among(axes, whole) or set(entry) != set(axes):
            raise _UnfitError
        if len(entry) > len(axes):
            return apply("diag", whole)
        return whole if entry == axes or is_symmetric else apply("T", whole)

    def _is_symmetric(self, matrix: Node) -> bool:
        """Whether it is written alike by rows and by columns, as AᵀA is."""
        assert isinstance(matrix, Array)
        ways = {self._attempt(matrix.body, way) for way in (matrix.indices, matrix.indices[::-1])}
        return len(ways) == 1 and None not in ways

    def _summed(self, node: Sum, axes: Axes) -> Node:
        """As many of its indices as possible go into matrix products."""
        own, body = self._of_shapes(node.indices), node.body
        for count in range(len(own), -1 if axes else 0, -1):
            for bound in combinations(own, count):
                with suppress(_UnfitError):
                    rest = tuple(index for index in node.indices if index not in bound)
                    if not isinstance(body, Where):
                        return syntax.summed(rest, self._contracted([body], bound, axes))
                    if rest and not _among((*bound, *axes), body.condition):
                        inside = self._contracted([body.body], bound, axes)
                        return Sum(rest, Where(body.condition, inside))
        raise _UnfitError

    def _contracted(self, factors: list[Node], bound: Axes, axes: Axes) -> Node:
        """Σ_bound of the product of the factors."""
        indices = (*axes, *bound)
        for place, factor in enumerate(factors):
            before, after = factors[:place], factors[place + 1 :]
            match factor:
                case Apply("*", parts) if _among(indices, factor):
                    return self._contracted([*before, *parts, *after], bound, axes)
                case Apply("-", (part,)):
                    return apply("-", self._contracted([*before, part, *after], bound, axes))
                case Apply("/", (above, below)) if _among(indices, factor):
                    if _among(indices, below):
                        raise _UnfitError
                    product = self._contracted([*before, above, *after], bound, axes)
                    return apply("/", product, self.number(below))
                case Sum(own, body) if len(factors) == 1 and bound and not axes:
                    if self._of_shapes(own) == own and set(own).isdisjoint(bound):
                        with suppress(_UnfitError):
                            return self._contracted([body], (*bound, *own), axes)
                case Apply("^", (base, exponent)) if exponent == TWO and _among(bound, base):
                    if any(_among(_among(bound, base), other) for other in [*before, *after]):
                        return self._contracted([*before, base, base, *after], bound, axes)
        numbers = [self.number(factor) for factor in factors if not _among(indices, factor)]
        arrays = [factor for factor in factors if _among(indices, factor)]
        if any(len(_among(indices, factor)) > 2 for factor in arrays):
            raise _UnfitError
        ends: dict[str, Node] = {}
        for group in _components(indices, arrays):
            tied = [factor for factor in arrays if _among(group, factor)]
            tree = self._component(tied, group, tuple(axis for axis in axes if axis in group))
            if group[0] in axes:
                ends[group[0]] = tree
            else:
                numbers.append(tree)
        if len(ends) == 2:
            ends[axes[1]] = apply("T", ends[axes[1]])
        return _product([*numbers, *ends.values()])

    def _component(self, factors: list[Node], indices: Axes, axes: Axes) -> Node:
        """Factors that are tied by these indices, of which the axes are not summed over."""
        match factors:
            case [Apply("^", (base, exponent))] if exponent == TWO and not axes:
                order = [Name("fro")] * (len(indices) - 1)
                return apply("^", apply("norm", self._upright(base, indices), *order), TWO)
        parts = (part for factor in factors for part in syntax.walk(factor))
        if not axes and any(_is_entry_by_entry(part) and _among(indices, part) for part in parts):
            raise _UnfitError  # Σᵢ xᵢ log xᵢ reads best with its index.
        if not axes and len(factors) == 1:
            match self._upright(factors[0], indices):
                case Apply("diag", (matrix,)) if len(indices) == 1:
                    return apply("trace", matrix)
                case whole:
                    return apply("sum", whole)
        edges = [factor for factor in factors if len(_among(indices, factor)) == 2]
        if len(axes) == len(indices) == len(edges) == len(factors) == 2:
            return apply(".*", *(self._lifted(edge, axes) for edge in edges))
        starts = axes[:1] or [index for index in free_indices(*factors) if index in indices]
        ways = [
            self._along(path, factors, axes)
            for start in starts
            for path in _paths([(start, syntax.ONE)], edges, indices)
            if len(axes) < 2 or path[-1][0] == axes[1]
            if len(path) == len(indices) + (not axes and len(path) > 1 and path[-1][0] == start)
        ]
        if not ways:
            raise _UnfitError
        return min(ways, key=_transposes)

    def _upright(self, node: Node, indices: Axes) -> Node:
        return min((self._lifted(node, way) for way in (indices, indices[::-1])), key=_transposes)

    def _along(self, path: Path, factors: list[Node], axes: Axes) -> Node:
        indices = tuple(dict.fromkeys(index for index, _ in path))
        is_cycle = len(indices) < len(path)
        columns = {i: [f for f in factors if _among(indices, f) == (i,)] for i in indices}
        first, last = indices[0], indices[-1]
        right = [] if is_cycle or axes[1:] else [self._end(columns[last], last, -1)]
        left = [] if is_cycle or axes else [apply("T", self._end(columns[first], first, 0))]
        middle: list[Node] = []
        for (index, _), (following, edge) in pairwise([*path, ("", syntax.ONE)]):
            on_diagonal = columns.pop(index, [])
            is_diagonal = isinstance(edge, Delta) or isinstance(path[-1][1], Delta)
            if index in axes and not (is_diagonal or all(map(self._is_data, on_diagonal))):
                raise _UnfitError  # λᵢ(b − Ax)ᵢ = 0 reads better than diag(λ)(b − Ax) = 0.
            middle += [apply("diag", self._lifted(column, (index,))) for column in on_diagonal]
            if following and not (isinstance(edge, Delta) and factors[1:]):
                middle.append(self._lifted(edge, (index, following)))
        product = _product([*left, *middle, *right])
        return apply("trace", product) if is_cycle else product

    def _end(self, columns: list[Node], index: str, place: int) -> Node:
        """Takes the column that ends a product. Plain data go to the left, or on a diagonal."""
        if not columns:
            return apply("ones", self._size(index))
        points = {c for c in columns if any(NEW_POINT in name for name in syntax.names_in(c))}
        points |= {column for column in columns if free_indices(column) != (index,)}
        others = [column for column in columns if column in points or not self._is_data(column)]
        column = (others or columns)[place]
        columns.remove(column)
        return self._lifted(column, (index,))

    def _is_data(self, node: Node) -> bool:
        named = (self._symbols.get(name) for name in syntax.names_in(node))
        return all(symbol and symbol.role in ("given", "size") for symbol in named)


def _among(indices: Sequence[str], node: Node) -> Axes:
    """Those of the indices that are free in the tree."""
    free = free_indices(node) if indices else ()
    return tuple(index for index in indices if index in free)


def _components(indices: Axes, factors: list[Node]) -> list[Axes]:
    groups = {index: {index} for index in indices}
    for factor in factors:
        joined = set[str]().union(*(groups[index] for index in _among(indices, factor)))
        groups |= dict.fromkeys(joined, joined)
    return list(dict.fromkeys(tuple(i for i in indices if i in own) for own in groups.values()))


def _paths(path: Path, edges: list[Node], indices: Axes) -> Iterator[Path]:
    """The ways to go on over all the edges."""
    if not edges:
        yield path
    for place, edge in enumerate(edges):
        others = [index for index in _among(indices, edge) if index != path[-1][0]]
        if len(others) == 1:
            yield from _paths(
                [*path, (others[0], edge)], edges[:place] + edges[place + 1 :], indices
            )


def _factors(node: Node) -> tuple[Node, ...]:
    return node.args if isinstance(node, Apply) and node.head == "*" else (node,)


def _product(factors: list[Node]) -> Node:
    """Products of matrices are associative, so those within lose their brackets."""
    return syntax.multiply(part for factor in factors for part in _factors(factor))


def _transposes(tree: Node) -> int:
    return sum(isinstance(part, Apply) and part.head == "T" for part in syntax.walk(tree))


def _is_entry_by_entry(node: Node) -> bool:
    function = called(node)
    return function is not None and not (function.axes or function.takes_vectors)


def _is_squared_norm(node: Apply) -> bool:
    base = node.args[0]
    return (
        node.head == "^" and node.args[1] == TWO and isinstance(base, Apply) and base.head == "norm"
    )
