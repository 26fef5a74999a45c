"""How x, xᵢ and x₁ belong together, where a text has more than one of them."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from svmsym.language import syntax
from svmsym.language.paper.draft import Draft, Known
from svmsym.language.paper.flattened import is_flattened
from svmsym.language.paper.names import Parts
from svmsym.language.paper.ranges import Ranged, mentioned
from svmsym.language.paper.remarks import two_readings
from svmsym.language.paper.trees import arity, is_bound, letters_in, unused_letter, uses
from svmsym.language.syntax import TWO, Apply, Entry, Name, Node, Number, Sum, Where

MAX_WRITTEN_OUT = 30
"""The longest range, such as i = 1, 2, 3, that is written out as separate unknowns."""


def write_out_short_range(draft: Draft) -> None:
    """If only unknowns have an index, and it runs to a number, Σᵢ₌₁² xᵢ is x1 + x2."""
    draft.rewrite(lambda tree: _in_entries(tree, draft))
    if not (count := _short_range(draft)):
        return

    def written(node: Node, values: Mapping[str, int]) -> Node:
        match node:
            case Name(name, (index,)) if index in values:
                return Name(f"{name}{values[index]}", at=node.at)
            case Name(name, ()) if name in values:
                return Number(Fraction(values[name]), at=node.at)
            case Apply("largest" | "least", (inner,)):
                pieces = syntax.addends(written(inner, values))
                return Apply("max" if node.head == "largest" else "min", pieces, at=node.at)
            case Sum((index,), body):
                terms = (written(body, {**values, index: n + 1}) for n in range(count))
                return Apply("+", tuple(terms), at=node.at)
        return syntax.map_children(node, lambda child: written(child, values))

    stems = {use.name for use in uses(*draft.trees()) if arity(use)}
    lines, draft.lines = draft.lines, []
    for line in lines:
        free = mentioned(line.chain, draft.reader.indices)[:1]
        for number in range(count if free else 1):
            sides = (written(side, dict.fromkeys(free, number + 1)) for side in line.chain.sides)
            chain = replace(line.chain, sides=tuple(sides))
            draft.lines.append(replace(line, chain=chain, multipliers=()))
    draft.objective, draft.sizes = written(draft.objective, {}), {}
    members = {stem: [f"{stem}{n + 1}" for n in range(count)] for stem in stems}
    for stem, names in members.items():
        draft.reader.names.parts |= {name: Parts(stem, name[len(stem) :]) for name in names}
    draft.unknowns = list(dict.fromkeys(n for u in draft.unknowns for n in members.get(u, [u])))


def _in_entries(node: Node, draft: Draft) -> Node:
    """‖x‖² and xᵀx are Σᵢ xᵢ² for an x ∈ ℝ², whose size no data could give."""
    match node:
        case Apply("^", (Apply("norm", (Name(name, ()), *order)), two)) if two == TWO and order in (
            [],
            [TWO],
        ):
            pass
        case Apply("*", (Apply("T", (Name(name, ()),)), Name(other, ()))) if name == other:
            pass
        case _:
            return syntax.map_children(node, lambda child: _in_entries(child, draft))
    shape = draft.facts[name].shape or ()
    givens = {use.name for use in uses(*draft.trees())} - set(draft.unknowns)
    if givens or len(shape) != 1 or not shape[0].isdigit():
        return node
    draft.reader.indices.add("i")
    return Ranged(("i",), Apply("^", (Name(name, ("i",), at=node.at), TWO)), shape, at=node.at)


def _short_range(draft: Draft) -> int:
    parts = draft.reader.names.parts
    nodes = [node for tree in draft.trees() for node in syntax.walk(tree)]
    indexed = [use for use in uses(*draft.trees()) if arity(use)]
    numbered = [parts[n] for n in draft.unknowns if n in parts and parts[n].tag.isdigit()]
    numbered = [part for part in numbered if any(use.name == part.stem for use in indexed)]
    sums = [node for node in nodes if isinstance(node, Ranged)]
    sizes = {*draft.sizes.values(), *(size for node in sums for size in node.sizes)} - {""}
    sizes = sizes or {size for use in indexed for size in draft.facts[use.name].shape or ()}
    sizes = sizes or set(sorted((part.tag for part in numbered), key=lambda t: (len(t), t))[-1:])
    stems = {*draft.unknowns, *(part.stem for part in numbered)}
    chains = (line.chain for line in draft.lines if not is_bound(line.chain))
    whole = {use.name for use in uses(draft.objective, *chains) if not arity(use)}
    is_simple = (
        all(isinstance(use, Name) and arity(use) == 1 and use.name in stems for use in indexed)
        and not whole.intersection(use.name for use in indexed)
        and not any(isinstance(node, Where) for node in nodes)
        and not any(line.conditions for line in draft.lines)
        and not any(isinstance(inner, Sum) for node in sums for inner in syntax.walk(node.body))
    )
    size = sizes.pop() if len(sizes) == 1 else ""
    is_short = size in map(str, range(MAX_WRITTEN_OUT + 1))
    return int(size) if indexed and is_simple and is_short else 0


def read_stacked(draft: Draft) -> None:
    """An unknown W beside unlisted vectors wₖ is their matrix, and its ‖W‖² is Σₖ ‖wₖ‖²."""
    rows = {use.name for use in uses(*draft.trees()) if arity(use) == 1} - draft.listed.keys()
    stacked = {name for name in draft.listed if name.lower() in rows and name in ("W", "Theta")}

    def written(node: Node) -> Node:
        match node:
            case Apply("^", (Apply("norm", (Name(name, ()), *order)), two)) if (
                name in stacked and two == TWO and order in ([], [Name("fro")])
            ):
                index = unused_letter({*letters_in(*draft.trees()), *draft.reader.indices})
                draft.reader.indices.add(index)
                row = Apply("norm", (Name(name.lower(), (index,), at=node.at),), at=node.at)
                return Ranged((index,), replace(node, args=(row, TWO)), ("",), at=node.at)
            case Name(name) if name in stacked:
                message = f"{name.lower()} can be read as the rows of {name}, or as data"
                fix = f"Write it all with the {name.lower()}, or rename one."
                raise draft.reader.source.error(node.at, message, fix)
        return syntax.map_children(node, written)

    if any(use.name in stacked for use in uses(*draft.trees())):
        draft.rewrite(written)


def part_namesakes(draft: Draft, known: Known) -> None:
    """In cᵀx and cᵢᵀx, c and the cᵢ are different vectors, so the first is called c0."""
    parts = (part for tree in draft.trees() for part in syntax.walk(tree))
    transposed = [part.args[0] for part in parts if isinstance(part, Apply) and part.head == "T"]
    rows = [row for row in transposed if isinstance(row, Name)]
    present = {use.name for use in uses(*draft.trees())}
    names = {row.name for row in rows if row.indices and Name(row.name) in rows}
    names -= {*draft.unknowns, *known.symbols, *(name for name in names if f"{name}0" in present)}

    def renamed(node: Node) -> Node:
        if isinstance(node, Name) and node.name in names and not node.indices:
            draft.reader.notes.add(f"The {node.name} without an index is called {node.name}0.")
            return replace(node, name=f"{node.name}0")
        return syntax.map_children(node, renamed)

    draft.rewrite(renamed)


def spread_bounds(draft: Draft) -> None:
    """ξ ≥ 0 bounds each ξᵢ, and x ≥ 0 bounds x1 and x2, if ξ and x stand whole nowhere else."""
    parts = draft.reader.names.parts
    chains = (line.chain for line in draft.lines if not is_bound(line.chain))
    others = [use for use in uses(draft.objective, *chains) if isinstance(use, Name)]

    def members(side: Node, is_cone: bool) -> list[Name]:
        if not isinstance(side, Name) or side.indices or side in others:
            return []
        entries = [use for use in others if use.name == side.name][:1]
        if entries or side.name in draft.unknowns:
            return [use for use in entries if not (is_cone and arity(use) > 1)]
        names = (name for name in draft.unknowns if name in parts and parts[name].stem == side.name)
        return [Name(name, at=side.at) for name in names]

    lines, draft.lines = draft.lines, []
    for line in lines:
        sides, is_cone = line.chain.sides, line.chain.relations[0] in (">>", "<<")
        whole = next((side for side in sides if members(side, is_cone)), None)
        if whole is None or not is_bound(line.chain):
            draft.lines.append(line)
            continue
        for member in members(whole, is_cone):
            chain = replace(line.chain, sides=tuple(member if s is whole else s for s in sides))
            draft.lines.append(replace(line, chain=chain, multipliers=()))


def require_no_places(draft: Draft) -> None:
    """0, …, n − 1 is read as 1, …, n, which holds only if no single place is spoken of."""
    reader, found = draft.reader, list(uses(*draft.trees()))
    indexed, parts = {use.name for use in found if arity(use)}, reader.names.parts
    numbered = {name for name in parts if parts[name].stem in indexed}
    if reader.ranges.zero and any(use.name in (*reader.indices, *numbered) for use in found):
        fix = "Let every index run from 1."
        raise reader.source.error(reader.ranges.zero.at, "an index cannot start at 0 here", fix)


def read_entries(draft: Draft, known: Known) -> None:
    """x₁ and xₙ are entries of x if the text has xᵢ. But x₀ is a name of its own."""
    parts, source = draft.reader.names.parts, draft.reader.source
    sizes = {*draft.size_names(), *known.symbols}
    present = {use.name for use in uses(*draft.trees())} | known.symbols.keys()
    indexed = {use.name for use in uses(*draft.trees()) if arity(use)}
    indexed |= {symbol.name for symbol in known.symbols.values() if symbol.sets}
    indexed |= {name for name in draft.unknowns if name in draft.facts and draft.facts[name].shape}

    def entry(node: Node) -> Node:
        if not isinstance(node, Name) or node.name not in parts or node.name in known.symbols:
            return syntax.map_children(node, entry)
        stem, tag, is_glued = parts[node.name]
        is_alone = stem in draft.listed and is_glued and tag == "2" and f"{stem}1" not in present
        if not (stem in present or is_alone) or tag == "0" or not (tag.isdigit() or tag in sizes):
            return node
        place = Number(Fraction(tag), at=node.at) if tag.isdigit() else Name(tag, at=node.at)
        if is_glued and f"{stem}1" not in present:
            power = Apply("^", (replace(node, name=stem), place))
            is_unknown = stem not in indexed and {stem, node.name}.intersection(draft.unknowns)
            if not (is_unknown and is_flattened(source)) or tag != "2" or f"{stem}3" in present:
                raise two_readings(source, node.at, power, node)
            draft.reader.notes.add(f"{node.name} is the square of {stem}.")
            draft.unknowns = [stem if name == node.name else name for name in draft.unknowns]
            return power
        if stem in indexed and not node.indices:
            draft.unknowns = [stem if name == node.name else name for name in draft.unknowns]
            return Entry(stem, (place,), at=node.at)
        if stem in draft.unknowns and node.name not in (
            draft.listed or draft.unknowns * known.is_dual
        ):
            message = f"{node.name} can be read as an entry of {stem}, or as a name of its own"
            raise source.error(node.at, message, f"Add: where {stem} in R^n. Or rename it.")
        return node

    draft.rewrite(entry)
    draft.unknowns = list(dict.fromkeys(draft.unknowns))
