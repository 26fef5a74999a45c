"""Lowering matrix notation to entries and sums, which is all that the rules know.

xᵀPx becomes Σₖₗ xₖPₖₗxₗ. `raising` is the way back, for printing.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from svmsym.language import syntax
from svmsym.language.expressions import WITH_ENTRIES, Scope
from svmsym.language.functions import FUNCTIONS
from svmsym.language.syntax import (
    TWO,
    Apply,
    Array,
    Delta,
    Element,
    Entry,
    Name,
    Node,
    Position,
    Sum,
)

NORMS_BY_NAME = {"inf": "norm_inf", "nuclear": "nuclear", "spectral": "spectral"}

Taken = frozenset[str]
"""The indices that are in use around an entry, and so cannot be bound inside it."""
Shape = tuple[str, str]
"""The index sets of the rows and of the columns. "" stands for a single one."""
NUMBER: Shape = ("", "")


@dataclass(frozen=True)
class Shaped:
    """A number, a column, a row or a matrix. `entry` gives its tree at a row and a column.

    A diagonal matrix also has its `diagonal` as a column, so that a product with it needs no sum.
    """

    shape: Shape
    entry: Callable[[str, str, Taken], Node]
    diagonal: "Shaped | None" = None

    @property
    def sets(self) -> tuple[str, ...]:
        return tuple(filter(None, self.shape))

    def at(self, indices: Sequence[str], taken: Taken) -> Node:
        """With one index for each of its `sets`. A number stands for every entry."""
        own = iter(indices)
        row, column = (next(own) if size else "" for size in self.shape)
        return self.entry(row, column, taken.union(indices))

    @property
    def transposed(self) -> "Shaped":
        rows, columns = self.shape
        return Shaped((columns, rows), lambda r, c, taken: self.entry(c, r, taken), self.diagonal)

    def __str__(self) -> str:
        rows, columns = self.shape
        if rows and columns:
            return f"a matrix of {rows} × {columns}"
        return f"a column of {rows}" if rows else f"a row of {columns}" if columns else "a number"


def _number(tree: Callable[[Taken], Node]) -> Shaped:
    return Shaped(NUMBER, lambda _row, _column, taken: tree(taken))


def written_indices(*nodes: Node) -> Taken:
    """All the indices of these trees. In an entry's places they are still names."""
    parts = [part for node in nodes for part in syntax.walk(node)]
    indexed = (part for part in parts if isinstance(part, Name | Sum | Array | Element))
    names = (part.name for part in parts if isinstance(part, Name))
    positions = (part.index for part in parts if isinstance(part, Position))
    return frozenset(names).union(positions, *(part.indices for part in indexed))


class Lowering:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._error = scope, scope.source.error

    def number(self, node: Node, what: str) -> Node:
        shaped = self.shaped(node)
        if shaped.sets:
            fix = "Use sum(v), u^T*v or norm(v) to make a number of it."
            raise self._error(node.at, f"{what} must be a number, but is {shaped}", fix)
        return shaped.at((), written_indices(node))

    def prediction(self, node: Node) -> Node:
        """A column of values leaves its index free, as a class index does."""
        shaped, taken = self.shaped(node), written_indices(node)
        return shaped.at(self.indices_for(shaped.sets, taken), taken)

    def indices_for(self, sets: Sequence[str], taken: Taken) -> tuple[str, ...]:
        indices: list[str] = []
        for index_set in sets:
            indices.append(self._scope.index_over(index_set, taken.union(indices)))
        return tuple(indices)

    def common(self, nodes: Sequence[Node], parts: Sequence[Shaped], verb: str) -> Shaped:
        """The first of the parts that is no number, if all such have one shape."""
        first = next((part for part in parts if part.sets), parts[0])
        for node, part in zip(nodes, parts, strict=True):
            if part.sets and part.shape != first.shape:
                fix = "Transpose one with ^T." * (part.transposed.shape == first.shape)
                raise self._error(node.at, f"{first} and {part} cannot be {verb}", fix)
        return first

    def shaped(self, node: Node) -> Shaped:
        match node:
            case Name() | Entry():
                return self._name(node)
            case Array(indices, body):
                return self._array(node, indices, body)
            case Element(array, indices):
                whole = self.shaped(array)
                if self._scope.sets_of(node, indices) != whole.sets:
                    raise self._error(node.at, f"these indices do not fit {whole}")
                return _number(lambda taken: whole.at(indices, taken))
            case Apply("^", (base, Name("T", ()) as exponent)):
                whole = self.shaped(base)
                if whole.sets or "T" not in self._scope.symbols:
                    return whole.transposed
                return self._entry_by_entry(node, [whole, self.shaped(exponent)])
            case Apply("T", (base,)):
                return self.shaped(base).transposed
            case Apply("*"):
                return self._product(node)
            case Apply("ones" | "eye"):
                return self._constant(node)
            case Apply("phi" | "φ" | "ϕ" as head, (point,)) if head not in self._scope.symbols:
                return self.shaped(point)
            case Apply("K", (_, _)) if "K" not in self._scope.symbols:
                return self.shaped(replace(node, head="dot"))
            case Apply("largest" | "least", (Array(indices, body) as array,)):
                inside = self._entry_by_entry(array, [self.shaped(body)])
                return Shaped(inside.shape, lambda *at: replace(node, args=(inside.entry(*at),)))
            case Apply("norm", (argument, order)):
                return self._norm(node, self.shaped(argument), order)
        parts = [self.shaped(child) for child in syntax.children(node)]
        found = self._function(node, parts) if isinstance(node, Apply) else None
        return found or self._entry_by_entry(node, parts)

    def _name(self, node: Name | Entry) -> Shaped:
        symbol = self._scope.symbols.get(node.name)
        if symbol is None or not symbol.rank:
            return _number(lambda _: node)
        family = symbol.sets[: -symbol.rank]
        count = len(node.indices if isinstance(node, Name) else node.places)
        if isinstance(node, Name) and self._scope.predicting and count == len(family):
            count += self._scope.sets_of(node, node.indices) != family
        if count > len(family) or (count < len(family) and not self._scope.predicting):
            return _number(lambda _: node)

        def entry(row: str, column: str, _: Taken) -> Node:
            own = tuple(filter(None, (row, column)))
            if isinstance(node, Name):
                return replace(node, indices=node.indices + own)
            return replace(node, places=(*node.places, *(Position(i, at=node.at) for i in own)))

        return Shaped((symbol.shape[0], "".join(symbol.shape[1:])), entry)

    def _array(self, node: Node, indices: tuple[str, ...], body: Node) -> Shaped:
        sets, value = self._scope.sets_of(node, indices, distinct=True), self.shaped(body)
        if len(sets) > 2 or value.sets:
            raise self._error(node.at, "an array has one or two indices, and numbers as entries")

        def entry(row: str, column: str, taken: Taken) -> Node:
            return _renamed(value.at((), taken), dict(zip(indices, (row, column), strict=False)))

        return Shaped((sets[0], "".join(sets[1:])), entry)

    def _constant(self, node: Apply) -> Shaped:
        sizes = [arg.name for arg in node.args if isinstance(arg, Name) and not arg.indices]
        known = self._scope.indices.values()
        most = 2 if node.head == "ones" else 1
        if len(sizes) != len(node.args) or len(sizes) > most or not set(sizes) <= set(known):
            raise self._error(node.at, f"{node.head} takes a size, as in {node.head}(n)")
        ones = Shaped((sizes[0], "".join(sizes[1:])), lambda *_: replace(syntax.ONE, at=node.at))
        return ones if node.head == "ones" else _diagonal(ones)

    def _entry_by_entry(self, node: Node, parts: list[Shaped]) -> Shaped:
        if not parts:
            return _number(lambda _: node)
        head = node.head if isinstance(node, Apply) else ""
        verb = {"+": "added", ".*": "multiplied entry by entry"}.get(head, "combined")
        shape = self.common(syntax.children(node), parts, verb).shape
        node = replace(node, head="*") if isinstance(node, Apply) and head == ".*" else node

        def entry(row: str, column: str, taken: Taken) -> Node:
            entries = (part.entry(row, column, taken) for part in parts)
            return syntax.map_children(node, lambda _: next(entries))

        return Shaped(shape, entry)

    def _product(self, node: Apply) -> Shaped:
        """A run of factors whose shapes fit is one sum over the indices at which they meet."""
        args = self._with_inner_products(node.args)
        if len(args) == 1:
            return self.shaped(args[0])
        done: list[Shaped] = []
        run: list[Shaped] = []
        for arg in args:
            part = self.shaped(arg)
            last = next((other for other in reversed(run) if other.sets), None)
            if last and part.sets and last.shape[1] != part.shape[0]:
                is_alike = last.shape == part.shape
                fix = "Write u^T*v for the inner product, and u .* v entry by entry." * is_alike
                raise self._error(arg.at, f"{last} and {part} cannot be multiplied", fix)
            (run if run or part.sets else done).append(part)
            if run and not run[0].shape[0] and part.sets and not part.shape[1]:
                done, run = [*done, self._chain(node, run)], []
        return self._chain(node, [*done, *run])

    def _with_inner_products(self, args: tuple[Node, ...]) -> list[Node]:
        """Between abstract vectors, uᵀv is their inner product."""
        found: list[Node] = []
        for arg in args:
            match found[-1:]:
                case [Apply("^", (left, Name("T", ()))) | Apply("T", (left,))] if self._is_vector(
                    left
                ):
                    found[-1] = Apply("dot", (left, arg), at=left.at)
                case [Apply("-", (Apply("^", (left, Name("T", ()))),)) as minus] if self._is_vector(
                    left
                ):
                    found[-1] = replace(minus, args=(Apply("dot", (left, arg), at=left.at),))
                case _:
                    found.append(arg)
        return found

    def _is_vector(self, node: Node) -> bool:
        match node:
            case Name(name) | Entry(name):
                return name in self._scope.symbols and self._scope.symbols[name].is_vector
            case Apply("dot" | "norm" | "K"):
                return False
        return any(map(self._is_vector, syntax.children(node)))

    def _chain(self, node: Node, parts: list[Shaped]) -> Shaped:
        arrays = [part for part in parts if part.sets]
        if len(parts) == 1:
            return parts[0]
        if not arrays:
            return self._entry_by_entry(Apply("*", (node,) * len(parts), at=node.at), parts)
        final = max(
            (n for n, part in enumerate(parts) if part.sets and not part.diagonal), default=-1
        )

        def entry(row: str, column: str, taken: Taken) -> Node:
            summed: list[str] = []
            places, here = [], row if arrays[0].shape[0] else ""
            for place, part in enumerate(parts):
                before = here
                if part.sets and not part.diagonal:
                    here = column if place == final and part.shape[1] else ""
                    if place < final and part.shape[1]:
                        (here,) = self.indices_for(part.shape[1:], taken.union(summed))
                        summed.append(here)
                places.append(
                    (part.diagonal, before, "") if part.diagonal else (part, before, here)
                )
            inside = taken.union(summed)
            factors = [part.entry(before, after, inside) for part, before, after in places]
            factors += [Delta((row, column))] * (final < 0)
            # A number in front stays outside the sum, as it was written.
            lead = parts.index(arrays[0]) if summed else 0
            body = syntax.summed(tuple(summed), syntax.multiply(factors[lead:]))
            return replace(syntax.multiply([*factors[:lead], body]), at=node.at)

        return Shaped((arrays[0].shape[0], arrays[-1].shape[1]), entry)

    def _function(self, node: Apply, parts: list[Shaped]) -> Shaped | None:
        """A call that does not work entry by entry."""
        first = parts[0]
        rows, columns = first.shape
        match node.head, len(parts):
            case "sum", 1 if first.sets:
                return self._over(node, first, Sum)
            case "sum", _:
                fix = "Write the indices in square brackets and one expression: sum[i](...)."
                raise self._error(node.at, "this sum is not well formed", fix)
            case "dot", 2 if any(part.sets for part in parts):
                if first.shape != parts[1].shape:
                    raise self._error(node.at, f"{first} and {parts[1]} have no inner product")
                return self._over(node, self._entry_by_entry(replace(node, head="*"), parts), Sum)
            case "norm", 1 if first.sets:
                if rows and columns:
                    fix = "Write norm(M, fro), norm(M, spectral) or norm(M, nuclear)."
                    raise self._error(node.at, "a matrix has several norms", fix)
                return self._norm(node, first, TWO)
            case "max" | "min", 1 if first.sets:
                return self._of_array(node, "largest" if node.head == "max" else "least", first)
            case "diag", 1 if len(first.sets) == 1:
                return _diagonal(first if rows else first.transposed)
            case "diag" | "trace" | "logdet" | "eigmax" | "eigmin" | "inv" | "sqrtm", _:
                return self._of_square(node, node.head, parts)
            case "^", _ if rows and columns:
                if node.args[1] == syntax.number(-1):
                    return self._of_square(node, "inv", [first])
                fix = "Write M*M for the product, and M .* M entry by entry."
                raise self._error(node.at, "a power of a matrix has two meanings", fix)
            case "/", _ if len(parts[1].sets) == 2:
                raise self._error(node.args[1].at, "cannot divide by a matrix", "Write inv(M).")
            case "^", _ if node.args[1] == TWO and (squares := _squares_under(node.args[0], first)):
                return squares
        return None

    def _of_square(self, node: Apply, head: str, parts: list[Shaped]) -> Shaped:
        matrix = parts[0]
        rows, columns = matrix.shape
        if len(parts) > 1 or not rows or rows != columns:
            raise self._error(node.at, f"{head} takes one square matrix, not {matrix}")
        diagonal = Shaped((rows, ""), lambda row, _, taken: matrix.entry(row, row, taken))
        if head in ("diag", "trace"):
            return diagonal if head == "diag" else self._over(node, diagonal, Sum)
        call = self._of_array(node, head, matrix)
        if not FUNCTIONS[head].gives_matrix:
            return call
        return Shaped(
            matrix.shape, lambda r, c, taken: Element(call.at((), taken), (r, c), at=node.at)
        )

    def _norm(self, node: Apply, argument: Shaped, order: Node) -> Shaped:
        is_word = isinstance(order, Name) and order.name not in self._scope.symbols
        word = order.name.lower() if isinstance(order, Name) and is_word else ""
        is_matrix = len(argument.sets) == 2
        if not argument.sets and order == TWO:
            return self._entry_by_entry(replace(node, args=node.args[:1]), [argument])
        if not argument.sets:
            fix = f"If this is a vector, {WITH_ENTRIES}."
            raise self._error(node.at, "only a column or a matrix has this norm", fix)
        if is_matrix != (word in ("fro", "nuclear", "spectral")):
            orders = "fro, spectral or nuclear" if is_matrix else "1, 2, inf or a number above 1"
            fix = "Write sum(abs(M)) or max(abs(M)) for its entries' norms." * is_matrix
            raise self._error(order.at, f"the norm of {argument} is {orders}", fix)
        if order == TWO or word == "fro":
            squares = self._over(node, self._entry_by_entry(_SQUARE, [argument, _TWO]), Sum)
            return _number(lambda taken: Apply("sqrt", (squares.at((), taken),), at=node.at))
        if head := "norm1" if order == syntax.ONE else NORMS_BY_NAME.get(word):
            return self._of_array(node, head, argument)
        if (value := self._scope.constant(order)) is not None and value < 1:
            raise self._error(order.at, "below p = 1 this is no norm, and is not convex")
        return self._of_array(node, "norm_p", argument, self.number(order, "a norm's order"))

    def _over(self, node: Node, whole: Shaped, binder: type[Sum | Array]) -> Shaped:
        def tree(taken: Taken) -> Node:
            indices = self.indices_for(whole.sets, taken)
            return binder(indices, whole.at(indices, taken), at=node.at)

        return _number(tree)

    def _of_array(self, node: Node, head: str, whole: Shaped, *further: Node) -> Shaped:
        array = self._over(node, whole, Array)
        return _number(lambda taken: Apply(head, (array.at((), taken), *further), at=node.at))


_SQUARE = syntax.apply("^", TWO, TWO)
_TWO = _number(lambda _: TWO)


def _squares_under(base: Node, root: Shaped) -> Shaped | None:
    """The square of a Euclidean norm is a plain sum of squares."""
    if not (isinstance(base, Apply) and base.head == "norm"):
        return None

    def tree(taken: Taken) -> Node:
        match root.at((), taken):
            case Apply("sqrt", (squares,)):
                return squares
            case other:
                return Apply("^", (other, TWO), at=base.at)

    return _number(tree)


def _diagonal(column: Shaped) -> Shaped:
    def entry(row: str, other: str, taken: Taken) -> Node:
        return syntax.multiply([column.entry(row, "", taken), Delta((row, other))])

    return Shaped((column.shape[0],) * 2, entry, column)


def _renamed(node: Node, names: dict[str, str]) -> Node:
    """The new names are bound nowhere in the tree."""
    if isinstance(node, Sum | Array):
        names = {old: new for old, new in names.items() if old not in node.indices}
    elif isinstance(node, Name | Delta | Element):
        node = replace(node, indices=tuple(names.get(index, index) for index in node.indices))
    if isinstance(node, Position):
        return replace(node, index=names.get(node.index, node.index))
    if isinstance(node, Name):
        return replace(node, name=names.get(node.name, node.name))
    return syntax.map_children(node, lambda child: _renamed(child, names))
