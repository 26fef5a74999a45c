"""From the tokens of a statement to checked trees, with the working's own names and definitions."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

from svmsym.algebra.notation import Notation
from svmsym.errors import InputError
from svmsym.grading.working.functions import OPTIMUM, SLOPE, VALUE, after_scripts
from svmsym.grading.working.lines import WorkingText
from svmsym.grading.working.regions import Claim
from svmsym.grading.working.statements import Statement
from svmsym.language import syntax
from svmsym.language.expressions import INDEX_LETTERS, MIXED_SUM, Scope
from svmsym.language.matrices import Lowering, written_indices
from svmsym.language.paper.context import Definition
from svmsym.language.paper.draft import Draft, Known, Line
from svmsym.language.paper.forms import parse_form
from svmsym.language.paper.formulas import REACH, FormulaReader
from svmsym.language.paper.indices import USUAL_SIZES
from svmsym.language.paper.lists import call_of
from svmsym.language.paper.ranges import Ranged, mentioned
from svmsym.language.paper.reading import settled, value_letters
from svmsym.language.paper.tokens import Gap, Tokens, braced
from svmsym.language.paper.trees import arity, unused_letter, uses
from svmsym.language.problem import NEW_POINT, Symbol
from svmsym.language.syntax import ZERO, Apply, Entry, Name, Node, Position, Relation

AT_OPTIMUM = ("_star", "_hat", "_opt")
"""The marks by which w* is w at its best."""
TWINS = ("hat", "prime", "bar", "tilde")
"""Where the problem has ξ and ξ*, ξ with one of these marks is the second."""
CUSTOMARY = (("e", 0), ("delta", 2))
"""A vector of ones and Kronecker's delta, with how many indices each has."""
TWO = syntax.number(2)


class UndefinedNameError(InputError):
    """A formula has a name that is neither the problem's, nor a multiplier, nor defined."""

    def __init__(self, use: Name | Entry) -> None:
        self.name, self.has_index = use.name.removeprefix(SLOPE), bool(arity(use))
        self.is_slope = use.name.startswith(SLOPE)
        super().__init__(
            f"{self.name} is neither in the problem nor defined. If it is a multiplier, write the "
            "Lagrangian that has it first, as L = …; otherwise define it on a line of its own"
        )


@dataclass(frozen=True)
class Chain:
    """Sides that are compared for all the `indices`, which include those of a column's entries."""

    sides: tuple[Node, ...]
    relations: tuple[str, ...]
    indices: tuple[str, ...]
    is_loose: bool = False
    """Whether a sum over some set of points was read as one over all."""

    @cached_property
    def names(self) -> set[str]:
        return {name for side in self.sides for name in syntax.names_in(side)}

    def claims(self, first: int = 1) -> list[Claim]:
        """One for each side from the `first` on. In a run of equalities, it is held against the
        run's first side, or against a 0 in it."""
        found, head = [], self.sides[0]
        for (before, side), relation in zip(pairwise(self.sides), self.relations, strict=True):
            goes_on = relation == "==" and before != ZERO
            left = head if goes_on else before
            indices = syntax.free_indices(left, side, before)
            found.append(Claim(left, relation, side, indices, before))
            head = head if goes_on else side
        return found[first - 1 :]


class ChainReader:
    """`aliases` turn the writer's names for the problem's symbols into the problem's own."""

    def __init__(self, working: WorkingText, notation: Notation) -> None:
        self.working, self.notation = working, notation
        self.aliases: dict[str, str] = {}
        self.definitions: dict[str, Definition] = {}
        self.functions: dict[str, Definition] = {}
        self.habits: dict[str, Any] = {}
        self.has_reaching_sum = False
        """Whether a term of the Lagrangian has no sum, and was taken into the one before it."""

    @property
    def symbols(self) -> dict[str, Symbol]:
        own = self.notation.symbols
        varying = (s for s in own.values() if s.role in ("unknown", "multiplier"))
        slopes = {SLOPE + s.name: s._replace(name=SLOPE + s.name) for s in varying}
        return own | slopes | {name: Symbol(name, "unknown") for name in (VALUE, OPTIMUM)}

    @cached_property
    def _only_size(self) -> str:
        sizes = set(self.notation.index_sets.values())
        return sizes.pop() if len(sizes) == 1 else ""

    def _reader(self, sides: Sequence[Tokens]) -> FormulaReader:
        names = [*self.notation.symbols, *self.aliases]
        letters = (letter for side in sides for letter in value_letters(side))
        values = {*names, *(f"{name}_" for name in names), *letters, *self.working.indexed_factors}
        reader = FormulaReader(self.working.source, self.working.indices, values)
        reader.functions |= self.functions
        return reader

    def _trees(self, reader: FormulaReader, sides: Sequence[Tokens]) -> Iterator[Node]:
        for side in sides:
            if not side:
                at = next((own[0].at for own in sides if own), 0)
                raise self.working.source.error(at, "a side of the relation is missing")
            yield reader.read(parse_form(side, self.working.source))

    def written(self, side: Tokens) -> Node:
        """The tree of one side, whose shapes are not settled yet."""
        return self._respelt(next(self._trees(self._reader([side]), [side])))

    def new_names(self, tree: Node) -> dict[str, Name | Entry]:
        known = {*self.symbols, *self.definitions, *self.working.indices, "K", "I", "inf", "fro"}
        return {use.name: use for use in uses(tree) if use.name not in known}

    def _respelt(self, node: Node) -> Node:
        """R² is the unknown R2, w* is w, and in a problem with one size, n is that size."""
        symbols = self.notation.symbols
        match node:
            case Apply("^", (Name(name, ()) as base, two)) if two == TWO:
                if (stem := name.removeprefix(SLOPE)) not in symbols and f"{stem}2" in symbols:
                    return replace(base, name=f"{name}2")
            case Ranged(indices, body, sizes):
                sizes = tuple(size if size in symbols else self._only_size for size in sizes)
                return replace(node, indices=indices, body=self._respelt(body), sizes=sizes)
        node = syntax.map_children(node, self._respelt)
        if not isinstance(node, Name | Entry) or node.name in self.definitions:
            return node
        name = node.name.removeprefix(SLOPE)
        prefix = node.name.removesuffix(name)
        stem, _, mark = name.rpartition("_")
        if name not in {*symbols, *self.aliases} and mark in TWINS and f"{stem}_star" in symbols:
            return replace(node, name=f"{prefix}{stem}_star")
        for stem in (name, *(name.removesuffix(mark) for mark in AT_OPTIMUM)):
            own = self.aliases.get(stem, stem)
            if own in symbols and (stem == name or symbols[own].role != "given"):
                return replace(node, name=prefix + own)
        if node == Name(name) and name in USUAL_SIZES - self.working.indices and self._only_size:
            return replace(node, name=self._only_size)
        if node == Name(node.name) and f"{name}2" in symbols and f"{name}1" not in symbols:
            root = Apply("sqrt", (Name(f"{name}2", at=node.at),), at=node.at)
            slope = Apply("*", (TWO, root, Name(f"{node.name}2", at=node.at)), at=node.at)
            return slope if prefix else root
        return node

    def shapes_of(self, side: Tokens) -> list[Symbol]:
        """A multiplier for each new name of a number, with the shape that its use asks for."""
        reader = self._reader([side])
        tree = self._respelt(next(self._trees(reader, [side])))
        draft = Draft(reader, "", tree, definitions=self.definitions)
        layout = settled(draft, Known(self.symbols, is_complete=True))
        self.habits, self.has_reaching_sum = reader.habits, REACH in reader.notes
        found = []
        for name in self.new_names(draft.objective).keys() & self.new_names(tree).keys():
            axes, rank = layout.axes_of(name), layout.ranks[name]
            sets = tuple(map(layout.sets.size_of, axes))
            if rank and (space := layout.spaces.get(layout.sets.root(axes[-1]))) is not None:
                found.append(Symbol(name, "multiplier", sets[:-1], "vector", space))
            elif set(sets) <= set(self.notation.index_sets.values()):
                found.append(Symbol(name, "multiplier", sets, rank=rank))
        return sorted(found, key=lambda symbol: layout.places.get(symbol.name, 0))

    def define(self, statement: Statement) -> bool:
        """Takes note of Q_ij = … or f(x) = …, and says whether the statement is such."""
        if statement.relations[:1] != ["=="] or statement.sense or statement.inherited:
            return False
        reader, source = self._reader(statement.sides), self.working.source
        left, right = statement.sides[:2]
        call = call_of(reader, parse_form(left, source)) if left else None
        if call and call[0].name not in {*self.symbols, *self.aliases}:
            if any(parameter.indices for parameter in call[1]):
                return False
            parameters = tuple(parameter.name for parameter in call[1])
            body = next(self._trees(reader, [right]))
            self.functions[call[0].name] = Definition(parameters, call[0].indices, body)
            return True
        name = self.written(left)
        if name == Name(self._only_size) and any(self._is_varying(token.text) for token in right):
            name = next(self._trees(reader, [left]))  # M = 2/‖w‖ is no number of points.
        is_new = isinstance(name, Name) and (self.new_names(name) or name.name == "K")
        if not isinstance(name, Name) or not is_new or name.name in self.definitions:
            return False
        if name.name.startswith(SLOPE) or name.name in self.symbols:
            return False
        with reader.within(name.indices):
            body = self._respelt(next(self._trees(reader, [right])))
        self.definitions[name.name] = Definition((), name.indices, body)
        return True

    def _is_varying(self, name: str) -> bool:
        own = self.notation.symbols.get(self.aliases.get(name, name))
        return own is not None and own.role in ("unknown", "multiplier")

    def chain(self, sides: Sequence[Tokens], relations: Sequence[str]) -> Chain:
        reader = self._reader(sides)
        trees = list(self._trees(reader, sides))
        sizes = {
            size
            for tree in trees
            for part in syntax.walk(tree)
            for size in (part.sizes if isinstance(part, Ranged) else ())
        }
        is_loose = bool(sizes - {"", *USUAL_SIZES, *self.symbols})
        return replace(self._settled(trees, relations, reader), is_loose=is_loose)

    def at_a_point(self, model: Node, points: Sequence[str], sides: Sequence[Tokens]) -> Chain:
        """The model, and the formulas that are given for it, with a data point for the new one."""
        reader = self._reader(sides)
        index = unused_letter({*reader.indices, *self.symbols, *(t.text for s in sides for t in s)})

        def placed(node: Node) -> Node:
            name = node.name.removesuffix(NEW_POINT) if isinstance(node, Name) else ""
            if isinstance(node, Name) and name in points and not node.indices:
                return Name(name, (index,), at=node.at)
            return syntax.map_children(node, placed)

        trees = [placed(tree) for tree in (model, *self._trees(reader, sides))]
        reader.indices.add(index)
        return self._settled(trees, ["=="] * len(sides), reader)

    def _settled(
        self, trees: Sequence[Node], relations: Sequence[str], reader: FormulaReader
    ) -> Chain:
        symbols, source = self.symbols, self.working.source
        whole = Relation(tuple(map(self._respelt, trees)), ("==",) * len(relations), at=trees[0].at)
        for use in self.new_names(whole).values():
            if (use.name, arity(use)) not in CUSTOMARY:
                raise UndefinedNameError(use)
        free = mentioned(whole, reader.indices)

        def with_index(node: Node) -> Node:
            """In ∂L/∂ξ = C − αᵢ − μᵢ, the ξ is ξᵢ."""
            is_bare = isinstance(node, Name) and node.name.startswith(SLOPE) and not node.indices
            if is_bare and isinstance(node, Name) and len(symbols[node.name].sets) == len(free):
                return replace(node, indices=free)
            return syntax.map_children(node, with_index)

        line = Line(replace(whole, sides=tuple(map(with_index, whole.sides))))
        draft = Draft(reader, lines=[line], definitions=self.definitions)
        layout = settled(draft, Known(symbols, is_complete=True, is_dual=True))
        if set(layout.indices.values()) - set(self.notation.index_sets.values()):
            raise source.error(whole.at, "nothing says over what set an index runs")
        scope = Scope(source, dict(layout.indices), symbols)
        lowering, written = Lowering(scope), draft.lines[0].chain.sides
        shapes = [lowering.shaped(side) for side in written]
        sets, taken = lowering.common(written, shapes, "compared").sets, written_indices(*written)
        entry = lowering.indices_for(sets, taken)
        resolved = [scope.resolve(shape.at(entry, taken)) for shape in shapes]
        if len({space for tree, space in resolved if tree != ZERO}) > 1:
            raise source.error(whole.at, MIXED_SUM)
        letters = self._letters(scope.indices)
        sides = tuple(relabelled(scope.ranges.with_ranges(t)[0], letters) for t, _ in resolved)
        if len(sets) < 2:
            relations = [{">>": ">=", "<<": "<="}.get(sign, sign) for sign in relations]
        return Chain(sides, tuple(relations), syntax.free_indices(*sides))

    def _letters(self, own: Mapping[str, str]) -> dict[str, str]:
        """A letter that another line has for another set gives way."""
        letters: dict[str, str] = {}
        sets = self.notation.index_sets
        for letter, size in own.items():
            others = (*sets, *INDEX_LETTERS, *(f"i{n}" for n in range(len(sets) + len(own))))
            spare = (i for i in others if i not in {*own, *letters.values(), *self.symbols})
            letters[letter] = next(i for i in (letter, *spare) if sets.get(i, size) == size)
            self.notation.index_called(letters[letter], size)
        return letters


def readings(sides: Sequence[Tokens], weights: Collection[str]) -> Iterator[list[Tokens]]:
    """With each 1/2C as 1/(2C), and then as C/2. There are none if no weight stands so."""

    def read(side: Tokens, is_below: bool) -> Tokens:
        done = Tokens(side)
        for place in reversed(range(len(side))):
            if side.kinds(place, "times", "number", "letter") and side[place].text == "/":
                number, letter = side[place + 1 : place + 3]
                if letter.text in weights and not letter.gap:
                    end = after_scripts(side, place + 2)
                    below = braced(side[place + 1 : end])
                    beside = [number, replace(letter, gap=Gap.SPACE), *side[place + 3 : end]]
                    done[place + 1 : end] = below if is_below else beside
        return done

    if (below := [read(side, True) for side in sides]) != list(sides):
        yield from (below, [read(side, False) for side in sides])


def relabelled(node: Node, letters: Mapping[str, str]) -> Node:
    """With other letters for its indices, the bound ones too."""
    node = syntax.map_children(node, lambda child: relabelled(child, letters))
    if isinstance(node, Position):
        return replace(node, index=letters.get(node.index, node.index))
    if isinstance(node, Name | syntax.Sum | syntax.Array | syntax.Element | syntax.Delta):
        return replace(node, indices=tuple(letters.get(index, index) for index in node.indices))
    return node
