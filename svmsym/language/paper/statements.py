"""The statements of a problem file, with the declarations that the text leaves out."""

from collections.abc import Iterator

from svmsym.language.functions import tree_of
from svmsym.language.paper.domains import OPPOSITE
from svmsym.language.paper.draft import Facts
from svmsym.language.paper.layout import Layout
from svmsym.language.paper.ranges import joined
from svmsym.language.parser import Declared, Stated, Statement
from svmsym.language.problem import Symbol
from svmsym.language.syntax import ZERO, Apply, Name, Node, Relation, names_in
from svmsym.language.writer import ABOVE_ZERO

STRUCTURES = {"≻": "pd", ">>": "psd"}
ON_ENTRIES = {">>": ">=", "<<": "<=", "≻": ">", "≺": "<"}
"""What the signs of the semidefinite order mean on a vector."""


def statements(layout: Layout, predict: Node | None) -> Iterator[Statement]:
    draft, known = layout.draft, layout.known
    if not known.is_complete:
        # Every size comes first, so that no index that the checker makes up takes its name.
        members = (member for name in layout.places for member in layout.axes_of(name))
        shapes = (
            layout.sets.size_of(m) for m in members if layout.sets.root(m) not in layout.spaces
        )
        yield from (Statement("index", 0, ((), _size(name))) for name in dict.fromkeys(shapes))
        givens = [name for name in layout.places if name not in draft.unknowns]
        givens.sort(key=lambda name: (_is_bounded_by_name(draft.facts[name]), -layout.axes[name]))
        unknowns = [name for name in draft.unknowns if name in layout.places]
        for word, names in (("given", givens), ("find", unknowns)):
            yield Statement(word, 0, tuple(_declared(layout, name) for name in names))
    for letter, index_set in layout.indices.items():
        if not (known.is_complete and letter in known.indices):
            yield Statement("index", 0, ((Name(letter),), _size(index_set)))
    yield Statement("objective", draft.objective.at, (draft.sense, draft.objective))
    for line in draft.lines:
        stated = Stated(line.chain, line.multipliers, (), joined(line.conditions))
        yield Statement("constraint", line.chain.at, (stated,))
    if predict is not None:
        yield Statement("predict", predict.at, (predict,))


def _size(index_set: str) -> Node:
    """A declared set may have a size such as K - 1."""
    return tree_of(index_set) if " " in index_set else Name(index_set)


def _is_bounded_by_name(facts: Facts) -> bool:
    return any(names_in(limit) for _, limit in facts.bounds)


def _facts_of(symbol: Symbol) -> Facts:
    """A dual's givens are those of its primal."""
    sign = ABOVE_ZERO.get(symbol.kind)
    bounds: list[tuple[str, Node]] = [(sign, ZERO)] if sign else []
    kind = symbol.kind if symbol.kind in ("sign", "indicator") else ""
    return Facts(kind, symbol.structure, bounds=bounds)


def _declared(layout: Layout, name: str) -> Declared:
    sets, at, known = layout.sets, layout.places[name], layout.known.symbols.get(name)
    facts = _facts_of(known) if known else layout.draft.facts[name]
    axes, rank = layout.axes_of(name), layout.ranks[name]
    if name in layout.draft.unknowns and facts.kind:
        fix = "Such a problem is not convex. A range such as [0, 1] is."
        raise sets.source.error(at, f"the unknown {name} may take only single values", fix)
    letters: list[str] = []
    for member in axes[: len(axes) - rank]:
        letters.append(layout.letter_over(sets.size_of(member), letters))
    own = Name(name, tuple(letters), at=at)
    if name in layout.labels or (known and known.within):
        return Declared(own, within=_size(sets.size_of(("class", name, 0))))
    if rank == 1 and (space := layout.spaces.get(sets.root(axes[-1]))) is not None:
        return Declared(own, Apply("vector", (Name(space),)) if space else Name("vector"))
    cones = {sign: limit for sign, limit in facts.bounds if len(axes) > 1 and sign in STRUCTURES}
    if set(cones.values()) - {ZERO}:
        raise sets.source.error(at, f"the given matrix {name} can only be compared with 0")
    structure = next((word for sign, word in STRUCTURES.items() if sign in cones), facts.structure)
    sizes = tuple(_size(sets.size_of(member)) for member in axes[len(axes) - rank :])
    typed: Node | None = Name(structure or facts.kind, at=at) if structure or facts.kind else None
    if structure and rank == 2:
        typed = Apply(structure, sizes[:1], at=at)
    elif rank:
        typed = Apply(
            "^", (Name(facts.kind or "R"), Apply("*", sizes) if rank > 1 else sizes[0]), at=at
        )
    ends: dict[str, tuple[str, Node]] = {}
    for sign, limit in (
        (ON_ENTRIES.get(s, s), limit) for s, limit in facts.bounds if s not in cones
    ):
        if ends.setdefault(sign[0], (sign, limit))[1] != limit:
            raise sets.source.error(limit.at, f"{name} has two bounds on one side")
    return Declared(own, typed, None, _range(own, ends.get(">"), ends.get("<")), facts.default)


def _range(
    name: Name, low: tuple[str, Node] | None, high: tuple[str, Node] | None
) -> Relation | None:
    if low and high:
        return Relation((low[1], name, high[1]), (OPPOSITE[low[0]], high[0]), at=name.at)
    end = low or high
    return Relation((name, end[1]), (end[0],), at=name.at) if end else None
