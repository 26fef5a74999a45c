"""With the shapes chosen, the trees become those of a problem file, and their axes are joined."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from svmsym.language import syntax
from svmsym.language.paper.costs import OF_SQUARES, TO_MATRICES
from svmsym.language.paper.draft import Line
from svmsym.language.paper.layout import SIZE_OF, Layout, key
from svmsym.language.paper.ranges import Ranged, mentioned
from svmsym.language.paper.sets import Member, size
from svmsym.language.paper.trees import arity, is_bound, uses
from svmsym.language.problem import extent
from svmsym.language.syntax import (
    TWO,
    Apply,
    Array,
    Element,
    Entry,
    Name,
    Node,
    Relation,
    Sum,
    Where,
)

Bound = Mapping[str, Member]
"""The indices that are in use, by their letters."""


class Value(NamedTuple):
    tree: Node
    rows: Member | None = None
    columns: Member | None = None

    @property
    def axes(self) -> list[Member]:
        return [member for member in (self.rows, self.columns) if member]


def fit(layout: Layout) -> None:
    draft, fitting = layout.draft, _Fitting(layout)
    draft.objective = fitting.value(draft.objective, fitting.free(draft.objective, {})).tree
    draft.lines = [fitting.line(line) for line in draft.lines]
    # A label may pick one of K − 1 thresholds, which are no more for that.
    for first, second, at in fitting.by_labels:
        if not any(extent(layout.sets.size_of(member))[1] for member in (first, second)):
            layout.sets.join(first, second, at)


class _Fitting:
    def __init__(self, layout: Layout) -> None:
        self._layout, self._draft = layout, layout.draft
        self.by_labels: list[tuple[Member, Member, int]] = []
        self._letters = defaultdict[str, set[str]](set)
        for use in uses(*layout.draft.trees()):
            self._letters[use.name].update(syntax.free_indices(use))

    def _join(self, first: Member, second: Member, at: int) -> None:
        if "class" in (first[0], second[0]):
            self.by_labels.append((first, second, at))
        else:
            self._layout.sets.join(first, second, at)

    def free(self, tree: Node, sizes: Mapping[str, str]) -> Bound:
        letters = mentioned(tree, self._draft.reader.indices)
        return {i: self._layout.index(i, sizes.get(i, ""), tree.at) for i in letters}

    def line(self, line: Line) -> Line:
        """⪰ orders matrices by their eigenvalues, and vectors entry by entry."""
        chain, relations = line.chain, line.chain.relations
        bound = self.free(Apply("and", (chain, *line.conditions), at=chain.at), line.sizes)
        sides = [self.value(side, bound) for side in chain.sides]
        whole = self._alike(sides, chain.at, has_entries=relations != ("==",))
        if whole.axes and not is_bound(chain):
            self._require_indices(chain, bound)
        if len(whole.axes) < 2:
            relations = tuple({">>": ">=", "<<": "<="}.get(sign, sign) for sign in relations)
        elif {">>", "<<"} & set(relations):
            self._join(whole.axes[0], whole.axes[1], chain.at)
            for side in chain.sides:
                if isinstance(side, Name) and side.name in self._draft.unknowns:
                    self._draft.facts[side.name].structure = "symmetric"
        for name in (name for name in line.multipliers if set(name.indices) - bound.keys()):
            message = "a multiplier takes the indices that its constraint leaves free"
            raise self._layout.sets.source.error(name.at, message)
        multipliers = (
            replace(name, indices=tuple(key(bound[i]) for i in name.indices))
            for name in line.multipliers
        )
        return Line(
            Relation(tuple(side.tree for side in sides), relations, at=chain.at),
            conditions=[self._condition(condition, bound) for condition in line.conditions],
            multipliers=tuple(multipliers),
        )

    def _require_indices(self, chain: Relation, bound: Bound) -> None:
        """In a relation that holds entry by entry, a y for yᵢ is a slip, and no vector."""
        known = self._layout.known
        for use in (use for use in uses(chain) if not arity(use)):
            symbol = known.symbols.get(use.name)
            is_family = symbol is not None and len(symbol.sets) > symbol.rank
            is_file = known.is_complete and not known.is_dual
            if (is_family and (is_file or bound)) or self._letters[use.name] & bound.keys():
                fix = "Write its index. Without one, it would stand for all its entries."
                raise self._layout.sets.source.error(use.at, f"{use.name} takes an index", fix)

    def value(self, node: Node, bound: Bound) -> Value:
        layout = self._layout
        match node:
            case Name(name, ()) if name in bound:
                return Value(replace(node, name=key(bound[name])))
            case Name() | Entry():
                return self._name(node, bound)
            case Sum(letters, body) | Array(letters, body):
                sizes = node.sizes if isinstance(node, Ranged) else ("",) * len(letters)
                own = {i: layout.index(i, s, node.at) for i, s in zip(letters, sizes, strict=True)}
                inner, keys = self.value(body, {**bound, **own}), tuple(map(key, own.values()))
                if isinstance(node, Sum):
                    return inner._replace(tree=Sum(keys, inner.tree, at=node.at))
                layout.with_entries += own.values()
                return Value(Array(keys, inner.tree, at=node.at), *own.values())
            case Where(condition, body):
                inner, condition = self.value(body, bound), self._condition(condition, bound)
                return inner._replace(tree=Where(condition, inner.tree, at=node.at))
            case Relation():
                raise layout.sets.source.error(node.at, "a relation cannot stand inside a formula")
            case Apply("·", (factor,)):
                return self.value(factor, bound)
            case Apply("entry", (whole, *places)):
                array, members = self.value(whole, bound), [bound[i.name] for i in uses(*places)]
                self._alike([array, Value(node, *members)], node.at, has_entries=True)
                return Value(Element(array.tree, tuple(map(key, members)), at=node.at))
            case Apply("ones" | "eye" as head, stated):
                if not all(isinstance(own, Name) for own in stated):
                    raise layout.sets.source.error(node.at, f"{head} takes a size, as in {head}(n)")
                members = [layout.index("", use.name) for use in uses(*stated)] or [layout.index()]
                layout.with_entries += members
                args = tuple(Name(SIZE_OF + key(member), at=node.at) for member in members)
                return Value(replace(node, args=args), *(members * (1 + (node.head == "eye")))[:2])
            case Apply("norm", (argument, order)):
                return self._norm(node, self.value(argument, bound), order)
            case Apply("dot", pair):
                ones = Apply("ones", (), at=node.at)
                parts = [self.value(ones if part == syntax.ONE else part, bound) for part in pair]
                self._alike(parts, node.at, has_entries=False)
                return Value(replace(node, args=tuple(part.tree for part in parts)))
            case Apply(head, args):
                parts = [self.value(arg, bound) for arg in args]
                return self._product(node, parts) if head == "*" else self._call(node, parts)
        return Value(node)

    def _alike(self, parts: Sequence[Value], at: int, has_entries: bool) -> Value:
        """Parts that meet entry by entry have the same axes."""
        arrays = [part for part in parts if part.axes]
        for other in arrays[1:]:
            for mine, theirs in zip(arrays[0].axes, other.axes, strict=False):
                self._join(mine, theirs, at)
        numbers = [part.tree for part in parts if not part.axes and part.tree != syntax.ZERO]
        if arrays and (has_entries or numbers):
            self._layout.with_entries += arrays[0].axes
            spread = {syntax.unsigned(tree)[1] for tree in numbers}
            for name in (name for name in self._draft.unknowns if Name(name) in spread):
                self._draft.reader.notes.add(f"{name} is one number, the same for every entry.")
        return arrays[0] if arrays else parts[0]

    def _name(self, node: Name | Entry, bound: Bound) -> Value:
        layout = self._layout
        places = node.places if isinstance(node, Entry) else tuple(map(Name, node.indices))
        axes = layout.axes_of(node.name)
        for own, place in zip(axes, places, strict=False):
            self._join(own, self._position(place, bound) or own, node.at)
        written, shape = [self.value(place, bound).tree for place in places], axes[len(places) :]
        # A row of a matrix, or all of what is declared with an index, is an array of entries.
        hidden = [layout.index() for _ in shape] if len(shape) != layout.ranks[node.name] else []
        for member, own in zip(hidden, shape, strict=False):
            self._join(member, own, node.at)
            written.append(Name(key(member), at=node.at))
        layout.with_entries += axes if hidden or len(shape) > 1 else axes[: len(places)]
        if isinstance(node, Entry):
            tree: Node = replace(node, places=tuple(written))
        else:
            tree = replace(node, indices=tuple(use.name for use in uses(*written)))
        return Value(Array(tuple(map(key, hidden)), tree, at=node.at) if hidden else tree, *shape)

    def _position(self, tree: Node, bound: Bound) -> Member | None:
        """The set in which a place lies: that of i in i + 1, and the classes of y in yᵢ."""
        first = syntax.addends(tree)[0]
        if not isinstance(first, Name):
            return None
        if first.indices:
            self._layout.labels.add(first.name)
            return "class", first.name, 0
        self._draft.named_sizes.update({first.name} - bound.keys())
        self._layout.places.pop(first.name, None)
        return bound.get(first.name) or size(first.name)

    def _condition(self, node: Node, bound: Bound) -> Node:
        """What is compared with an index lies in its set."""
        if not isinstance(node, Relation):
            return syntax.map_children(node, lambda part: self._condition(part, bound))
        firsts = [
            first for side in node.sides if isinstance(first := syntax.addends(side)[0], Name)
        ]
        if any(first.name in bound for first in firsts):
            places = (first for first in firsts if first.indices or first.name in bound)
            members = [member for place in places if (member := self._position(place, bound))]
            for other in members[1:]:
                self._join(members[0], other, node.at)
        return replace(node, sides=tuple(self.value(side, bound).tree for side in node.sides))

    def _product(self, node: Apply, parts: list[Value]) -> Value:
        """`done` are the factors that have come to numbers, and `run` those from an array on."""
        done: list[Node] = []
        run: list[Value] = []
        for part in parts:
            arrays = [factor for factor in run if factor.axes]
            if arrays and part.rows:
                rows, columns = arrays[0].rows, arrays[-1].columns
                self._join(columns or rows or part.rows, part.rows, part.tree.at)
                if not part.columns and not (rows and columns):
                    done, run = [*done, *self._inner(run, part)], []
                    continue
            if part.axes or run:
                run.append(part)
            else:
                done.append(part.tree)
        arrays = [factor for factor in run if factor.axes]
        if len(arrays) > 1:
            self._layout.with_entries += [member for factor in arrays for member in factor.axes]
        trees = (*done, *(factor.tree for factor in run))
        tree = replace(node, args=trees) if len(trees) > 1 else trees[0]
        return Value(tree, arrays[0].rows, arrays[-1].columns) if arrays else Value(tree)

    def _inner(self, run: list[Value], column: Value) -> list[Node]:
        """A row or a column times a column. With nothing between them, it is their `dot`."""
        first, habits = run[0], self._draft.reader.habits
        left, numbers = first.tree, [factor.tree for factor in run[1:] if not factor.axes]
        if first.rows:
            left = syntax.multiply(factor.tree for factor in run if factor.axes)
            habits.setdefault("inner", "dot")
        elif isinstance(left, Apply) and left.head == "T" and len(numbers) == len(run) - 1:
            left = left.args[0]
        else:
            self._layout.with_entries += [member for factor in run for member in factor.axes]
            return [*(factor.tree for factor in run), column.tree]
        if left == column.tree:
            habits.setdefault("norms", False)
        return [*numbers, Apply("dot", (left, column.tree), at=left.at)]

    def _norm(self, node: Apply, argument: Value, order: Node) -> Value:
        if not argument.axes or (order == TWO and len(argument.axes) == 1):
            return self._call(node, [argument])
        self._layout.with_entries += argument.axes
        order = Name("spectral", at=order.at) if order == TWO else order
        return Value(replace(node, args=(argument.tree, order)))

    def _call(self, node: Apply, parts: list[Value]) -> Value:
        first, head = parts[0], node.head
        tree = replace(node, args=tuple(part.tree for part in parts))
        is_entry = isinstance(first.tree, Name) and self._layout.ranks.get(first.tree.name)
        if head == "norm" and is_entry and not first.axes:
            message = "this can be read as one entry of a vector, or as a block of entries"
            fix = "Write |…| for an entry. Give the blocks a name that the whole vector lacks."
            raise self._layout.sets.source.error(node.at, message, fix)
        if head in ("norm", "length"):
            return Value(replace(tree, head="norm" if first.axes else "abs"))
        if head == "T":
            return Value(tree, first.columns, first.rows)
        if head in ("largest", "least") and isinstance(first.tree, Sum):
            array = Array(first.tree.indices, first.tree.body, at=node.at)
            return first._replace(tree=replace(node, args=(array,)))
        whole = self._alike([first] if head in "/^" else parts, node.at, head not in "+-/")
        if len(whole.axes) == 2 and head in ("diag", "^", *OF_SQUARES):
            self._join(whole.axes[0], whole.axes[1], node.at)
            if head == "^" and node.args[1] == syntax.number(Fraction(1, 2)):
                tree = Apply("sqrtm", (first.tree,), at=node.at)
        if head == "diag" and whole.axes:
            return Value(tree, whole.axes[0], whole.axes[0] if len(whole.axes) == 1 else None)
        is_total = head in {"sum", *OF_SQUARES}.difference(TO_MATRICES) or (
            head in ("max", "min") and not parts[1:]
        )
        return Value(tree) if is_total else whole._replace(tree=tree)
