"""The lines of a problem file for an objective, constraints and unknowns in sympy."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import sympy
from sympy.assumptions import AppliedPredicate, global_assumptions

from svmsym.algebra.scalars import Sympy
from svmsym.algebra.sympy_functions import SEMIDEFINITE, name_of
from svmsym.algebra.sympy_trees import from_sympy
from svmsym.errors import InputError
from svmsym.language.conditions import MIRRORED, all_of
from svmsym.language.declarations import KINDS, STRUCTURES
from svmsym.language.syntax import free_indices
from svmsym.language.writer import write
from svmsym.posing.ranges import VALUES, IndexSets, is_entry
from svmsym.posing.trees import Trees, spelt
from svmsym.posing.vectors import vectors_in
from svmsym.posing.writing_out import Link, written_out
from svmsym.wording import option

SIGNS = {"positive": ">", "nonnegative": ">=", "negative": "<", "nonpositive": "<="}
PREDICATES = {
    sympy.Q.positive_definite: "pd",
    SEMIDEFINITE: "psd",
    sympy.Q.symmetric: "symmetric",
}
RELATIONS = (*MIRRORED, ">>", "<<")
NAMED = (sympy.Symbol, sympy.IndexedBase, sympy.MatrixSymbol)


class Posed:
    """A problem in sympy. `text` is the same as a problem file."""

    def __init__(
        self,
        objective: Sympy,
        constraints: Iterable[Sympy],
        unknowns: Sequence[Sympy],
        types: Mapping[Sympy, str],
        predict: Sympy,
    ) -> None:
        parts = (own if isinstance(own, sympy.MatrixBase) else [own] for own in unknowns)
        self._found = list(dict.fromkeys(_name(p, "find") for own in parts for p in own))
        self._types = {_name(key, "types"): _type(word) for key, word in types.items()}
        self._bounds: dict[str, list[tuple[str, Sympy]]] = {}
        for fact in global_assumptions:
            self._assume(fact)
        links = [link for stated in constraints for link in self._links(stated)]
        self._objective, self._constraints, self._found = written_out(
            _expression(objective, "the objective"), links, self._found
        )
        self._predict = [] if predict is None else [_expression(predict, "a prediction")]

    def _assume(self, fact: Sympy) -> bool:
        """Whether this says of a single name what its type is."""
        if not isinstance(fact, AppliedPredicate) or not _is_named(subject := fact.arguments[0]):
            return False
        if (word := str(fact.function.name)) in SIGNS:
            self._bounds.setdefault(name_of(subject), []).append((SIGNS[word], sympy.S.Zero))
        elif fact.function in PREDICATES and self._types.get(name_of(subject)) not in ("pd", "psd"):
            self._types[name_of(subject)] = PREDICATES[fact.function]
        return word in SIGNS or fact.function in PREDICATES

    def _links(self, stated: Sympy, condition: Sympy = sympy.true) -> Iterator[Link]:
        if isinstance(stated, tuple) and len(stated) == 3 and str(stated[1]) in RELATIONS:
            left, right = (_expression(side, "a side") for side in stated[::2])
            yield from self._link(Link(left, stated[1], right, condition))
        elif isinstance(stated, sympy.Rel):
            yield from self._link(Link(stated.lhs, stated.rel_op, stated.rhs, condition))
        elif isinstance(stated, sympy.And):
            yield from (link for part in stated.args for link in self._links(part, condition))
        elif isinstance(stated, sympy.Implies):
            yield from self._links(stated.args[1], condition & stated.args[0])
        elif stated is sympy.true or (condition is sympy.true and self._assume(stated)):
            return  # An assumption has decided it, and that is kept with the symbol.
        elif isinstance(stated, AppliedPredicate) and stated.function == SEMIDEFINITE:
            yield Link(stated.arguments[0], ">>", sympy.S.Zero, condition)
        else:
            is_decided = isinstance(stated, bool) or stated is sympy.false
            raise InputError(
                f"{stated!r} is not a constraint. "
                + "It was decided as it was written: == compares two expressions. " * is_decided
                + 'Write a relation such as Eq(a, b), or three parts such as (A*x, "<=", b).'
            )

    def _link(self, link: Link) -> Iterator[Link]:
        """A number that bounds a given is a fact about the data."""
        left, relation, right, condition = link
        if left.is_number and relation in MIRRORED:
            left, relation, right = right, MIRRORED[relation], left
        is_given = isinstance(left, sympy.Symbol) and left.name not in self._found
        if is_given and right.is_number and relation in SIGNS.values() and condition is sympy.true:
            self._bounds.setdefault(left.name, []).append((relation, right))
        else:
            yield link

    def text(self, sense: str) -> str:
        sides = (sympy.Tuple(c.left, c.right, c.condition) for c in self._constraints)
        statements = [self._objective, *sides, *self._predict]
        symbols = _symbols(statements)
        ranges = IndexSets(statements, symbols)
        names = _data_and_unknowns(statements, symbols, ranges)
        if missing := [name for name in self._found if name not in names]:
            raise InputError(f"{missing[0]} is to be found, but occurs nowhere in the problem")
        trees = Trees(ranges, {*map(spelt, names), *map(str, ranges.sizes)})
        named = [trees.opened(free.values(), {}) for free in ranges.free]
        lines = [f"{sense} {write(trees.tree(self._objective, named[0][0]))}"]
        lines += ["subject to"] * bool(self._constraints)
        for link, (own, limits) in zip(self._constraints, named[1:], strict=False):
            left, right = (write(trees.tree(side, own)) for side in (link.left, link.right))
            tests = [trees.tree(link.condition, own)] if link.condition is not sympy.true else []
            lines.append(f"  {left} {link.relation} {right}")
            if where := all_of([*tests, limits]):
                indices = [name for _, name in own.values()] or free_indices(where)
                lines[-1] += f" for {', '.join(indices)}: {write(where)}"
        lines += (f"predict {write(trees.tree(line, named[-1][0]))}" for line in self._predict)
        known = {name for name, word in self._types.items() if word == "vector"}
        vectors = dict.fromkeys(vectors_in(statements, known), "vector")
        declared = {
            name: self._declaration(symbols[name], (vectors | self._types).get(name), ranges, trees)
            for name in names
        }
        givens = [line for name, line in declared.items() if name not in self._found]
        sets = sorted(trees.indices.items(), key=lambda pair: (not pair[1].is_Symbol, pair[0]))
        head = [f"index {index} in {write(from_sympy(size))}" for index, size in sets]
        head += [f"given {', '.join(givens)}"] * bool(givens)
        return "\n".join(
            [*head, f"find {', '.join(map(declared.__getitem__, self._found))}", *lines]
        )

    def _declaration(self, symbol: Sympy, word: str | None, ranges: IndexSets, trees: Trees) -> str:
        name = name_of(symbol)
        sizes = [ranges.size_of_axis((name, n)) for n in range(ranges.arrays.get(name, 0))]
        text, shape = spelt(name), [f"({write(from_sympy(size))})" for size in sizes]
        if name in ranges.matrices and sizes:
            if word in STRUCTURES and (len(sizes) < 2 or sizes[0] != sizes[1]):
                raise InputError(f"only a square matrix can be {word}, and {name} is none")
            if word not in (None, "real", *SIGNS, *STRUCTURES):
                raise InputError(f"the MatrixSymbol {name} cannot be a {word}. Use an IndexedBase.")
            text += f": {word}{shape[0]}" if word in STRUCTURES else f": R^({'*'.join(shape)})"
        else:
            indices: list[str] = []
            for size in sizes:
                indices.append(trees.index_over(size, indices))
            text += f"[{', '.join(indices)}]" * bool(indices)
            if ranges.is_label(name):
                text += f" in {write(from_sympy(ranges.size_of_axis((name, VALUES))))}"
            elif word and word not in SIGNS:
                text += f": {word}"
        return self._in_range(text, symbol, word)

    def _in_range(self, text: str, symbol: Sympy, word: str | None) -> str:
        """An unknown that is assumed positive may reach 0, as an optimum needs a closed set."""
        name, facts = name_of(symbol), symbol.assumptions0
        signs = [own for own in SIGNS if facts.get(own) or own == word][:1]
        bounds = [(SIGNS[own], sympy.S.Zero) for own in signs] + self._bounds.get(name, [])
        if name in self._found:
            if facts.get("integer"):
                raise InputError(f"{name} is assumed to be an integer, but unknowns are real")
            bounds = [(f"{relation[0]}=", end) for relation, end in bounds]
        lows = sorted((end, len(r) == 1, r) for r, end in bounds if r[0] == ">")[-1:]
        highs = sorted((end, len(r), r) for r, end in bounds if r[0] == "<")[:1]
        ends = [(relation, write(from_sympy(end))) for end, _, relation in (*lows, *highs)]
        front = [f"{end} {MIRRORED[relation]} " for relation, end in ends[:-1]]
        return "".join([*front, text, *(f" {relation} {end}" for relation, end in ends[-1:])])


def _is_named(value: Sympy) -> bool:
    return isinstance(value, NAMED) or is_entry(value)


def _name(value: Sympy, keyword: str) -> str:
    if not isinstance(value, str) and not _is_named(value):
        kinds = "a Symbol, an IndexedBase or a MatrixSymbol"
        raise InputError(f"{option(keyword)} takes {kinds}, not {value!r}")
    return value if isinstance(value, str) else name_of(value)


def _type(word: str) -> str:
    if word not in (*KINDS, *STRUCTURES):
        raise InputError(f"{word!r} is not a type. The types are {', '.join(KINDS + STRUCTURES)}.")
    return word


def _expression(value: Sympy, what: str) -> Sympy:
    """Text is never evaluated, as `sympify` would otherwise do."""
    try:
        found = sympy.sympify(value, strict=True)
    except sympy.SympifyError:
        found = None
    if not isinstance(found, sympy.Expr):
        raise InputError(f"{what} must be a sympy expression, not {value!r}")
    return found


def _symbols(statements: Iterable[Sympy]) -> dict[str, Sympy]:
    """By name, in the order of their first use."""
    found: dict[str, Sympy] = {}
    for statement in statements:
        parts = sympy.preorder_traversal(statement)
        for part in parts:
            if isinstance(part, NAMED) and not isinstance(part, sympy.Dummy):
                if found.setdefault(name_of(part), part) != part:
                    raise InputError(f"two different symbols are called {name_of(part)}")
                if isinstance(part, sympy.IndexedBase):
                    parts.skip()
    return found


def _data_and_unknowns(
    statements: Sequence[Sympy], symbols: Mapping[str, Sympy], ranges: IndexSets
) -> list[str]:
    """The names that are neither an index nor a size, nor the order of a norm."""
    free = {str(symbol) for own in statements for symbol in own.free_symbols}
    indices = (symbol for own in ranges.free for symbol in own)
    others = {*map(str, ranges.sizes), *map(str, indices), "nuclear", "spectral", "fro"}
    return [name for name in symbols if name in {*free, *ranges.arrays} - others]
