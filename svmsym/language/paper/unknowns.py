"""Which names are unknown, and so which relations are constraints and which are facts."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import pairwise
from string import ascii_lowercase

from svmsym.language import syntax
from svmsym.language.paper.calls import FEATURE_MAPS
from svmsym.language.paper.domains import note_range
from svmsym.language.paper.draft import Draft, Facts, Known, Line
from svmsym.language.paper.indices import USUAL_SIZES
from svmsym.language.paper.properties import (
    bound_every_unknown,
    require_glossed_givens,
    require_stated_signs,
)
from svmsym.language.paper.remarks import two_readings
from svmsym.language.paper.seams import require_no_lost_breaks
from svmsym.language.paper.trees import arity, factors_of, is_bound, signed_terms, uses
from svmsym.language.paper.vocabulary import GREEK_NAMES
from svmsym.language.paper.words import PROSE
from svmsym.language.syntax import ZERO, Apply, Entry, Name, Node, Sum, Where, names_in
from svmsym.wording import option

UNKNOWN_BY_CUSTOM = frozenset("xyz")
"""With numbers for all else, letters from the end of the alphabet can only be the unknowns."""
SLACK_BY_CUSTOM = ("xi", "xi_star", "xi_hat", "zeta")


def settle_unknowns(draft: Draft, known: Known) -> None:
    first_uses: dict[str, Name | Entry] = {}
    for use in uses(*draft.trees()):
        first_uses.setdefault(use.name, use)
    present = [
        name for name in first_uses if name not in {*draft.reader.indices, *draft.size_names()}
    ]
    if known.is_complete:
        draft.unknowns = [s.name for s in known.symbols.values() if s.role not in ("given", "size")]
    elif draft.listed:
        draft.unknowns = list(dict.fromkeys(_listed(draft, present)))
        if any(draft.listed.values()):
            _add_bias(draft, [n for n in present if n[-1] == "0" and n[:-1] in draft.unknowns])
        _add_slacks(draft, [name for name in present if name not in known.symbols], first_uses)
    elif known.is_dual:
        draft.unknowns = _multipliers(draft, known, {name: first_uses[name] for name in present})
    else:
        draft.unknowns = _only_reading(draft, present)
    if draft.sense and not known.is_complete:
        _require_varying_objective(draft, [name for name in present if name not in known.symbols])
    for a, b in (pair for pair in draft.reader.glued if not set(pair) & set(draft.unknowns)):
        draft.reader.notes.add(f"{a}{b} is the product of {a} and {b}.")
    for above, beside, error in draft.reader.doubts:
        if above.intersection(draft.unknowns) or beside.difference(draft.unknowns):
            raise error
    for name in (name for name in draft.unknowns if f"{name}_plus" in present):
        if f"{name}_plus" not in draft.unknowns:
            use = first_uses[f"{name}_plus"]
            part = Apply("max", (ZERO, replace(use, name=name)))
            raise two_readings(draft.reader.source, use.at, part, use)
    if not draft.is_file:
        require_no_lost_breaks(draft)
    require_glossed_givens(draft)
    require_stated_signs(draft)
    bound_every_unknown(draft)
    _sort_relations(draft, known, present)


def _sort_relations(draft: Draft, known: Known, present: Collection[str]) -> None:
    """One with an unknown in it is a constraint, and any other is a fact about a given."""
    stems = {
        name for name in (*present, *draft.facts) if _is_only_stem(draft, name, draft.unknowns)
    }
    for stem in stems.intersection(draft.facts):  # x ∈ {0, 1} is said of x1 and of x2.
        for name in _family(draft, stem, draft.unknowns):
            draft.facts[name].kind = draft.facts[name].kind or draft.facts[stem].kind
    lines, draft.lines = draft.lines, []
    constraining = (line for line in lines if names_in(line.chain) & set(draft.unknowns))
    trees = (tree for line in constraining for tree in (line.chain, *line.conditions))
    used = {use.name for use in uses(draft.objective, *trees)} | draft.size_names()
    stated = {line.chain for line in lines if not (line.is_remark or line.conditions)}
    for line in lines:
        weak = tuple(">=" if sign == ">" else sign for sign in line.chain.relations)
        is_own = names_in(line.chain) <= set(draft.unknowns)  # "Positive" slacks repeat ξ ≥ 0.
        said = {line.chain, replace(line.chain, relations=weak) if is_own else line.chain}
        if line.is_remark and said & stated:
            continue
        if names_in(line.chain) & {*draft.unknowns, *stems}:
            draft.lines.append(line if known.is_complete else _constraint(draft, line))
        elif not known.is_complete and not line.conditions:
            is_aside = line.is_remark and names_in(line.chain).isdisjoint(PROSE)
            if not is_aside and names_in(line.chain).isdisjoint(used):
                fix = "Check its names, or delete it."
                message = "no name in this constraint occurs in the rest of the problem"
                raise draft.reader.source.error(line.chain.at, message, fix)
            note_range(draft, line.chain)
        else:
            draft.lines.append(line)


def _require_varying_objective(draft: Draft, present: Collection[str]) -> None:
    objective = draft.objective
    names = [name for name in present if name in names_in(objective)]
    if not names or set(names) & set(draft.unknowns):
        return
    if not isinstance(objective, Name):
        fix = f"List {' or '.join(names)} among the unknowns."
        if square := next((n for n in names if n[-1] == "2" and n[:-1] in draft.unknowns), ""):
            fix = f"If {square} is a square, write {square[:-1]}^2."
        raise draft.reader.source.error(objective.at, "the objective has no unknown in it", fix)
    draft.unknowns.append(objective.name)
    draft.reader.notes.add(f"{objective.name} is an unknown too, since it is the objective.")


def _listed(draft: Draft, present: Collection[str]) -> Iterator[str]:
    """x may stand for x1 and x2, and W for the vectors w_k."""
    parts = draft.reader.names.parts
    for name, at in draft.listed.items():
        family = _family(draft, name, present)
        if family and not _is_whole(draft, name):
            yield from family
        elif name in present:
            yield name
            # Beside xᵢ, x₁ is an entry. Beside x alone, it may be data.
            is_indexed = _is_indexed(draft, name)
            is_indexed |= any(map(str.isdigit, draft.facts[name].shape or ()))
            yield from (n for n in family if is_indexed and parts[n].tag.strip("0").isdigit())
        elif name.lower() in present:
            draft.reader.notes.add(f"{name} stands for all the {name.lower()}.")
            yield name.lower()
        elif at and _has_no_stand_in(draft, present):
            draft.reader.notes.add(f"{name} is listed as an unknown, but occurs nowhere.")
        else:
            message = f"the unknown {name} occurs nowhere in the problem"
            raise draft.reader.source.error(at, message, f"The names are {', '.join(present)}.")


def _family(draft: Draft, stem: str, names: Collection[str]) -> list[str]:
    parts = draft.reader.names.parts
    members = (name for name in names if name in parts and parts[name].stem == stem)
    return sorted(members, key=lambda name: (len(name), name))


def _is_whole(draft: Draft, name: str) -> bool:
    """Whether it occurs anywhere but in a bound."""
    chains = (line.chain for line in draft.lines if not is_bound(line.chain))
    return any(name in names_in(tree) for tree in (draft.objective, *chains))


def _is_only_stem(draft: Draft, name: str, names: Collection[str]) -> bool:
    """Whether it is the x of x ≥ 0 beside x1 and x2. Alone, x2 and x3 may be its powers."""
    parts = [draft.reader.names.parts[member] for member in _family(draft, name, names)]
    if len(parts) < 2 or not any(part.tag == "1" or not part.is_glued for part in parts):
        return False
    return not (_is_indexed(draft, name) or _is_whole(draft, name))


def _is_indexed(draft: Draft, name: str) -> bool:
    return any(use.name == name and arity(use) for use in uses(*draft.trees()))


def _has_no_stand_in(draft: Draft, present: Collection[str]) -> bool:
    """Whether all that is not listed is data or a weight, so that no unknown is misspelt."""
    indexed = {use.name for use in uses(*draft.trees()) if arity(use)}
    terms = (term for _, term in signed_terms(draft.objective) if not isinstance(term, Name))
    weights = {f.name for term in terms for f in factors_of(term) if isinstance(f, Name)}
    weights -= {name for line in draft.lines for name in names_in(line.chain)}
    return bool(indexed) and set(present) <= {*draft.listed, *indexed, *weights}


def _names_givens(draft: Draft) -> bool:
    """A text that says what is given is taken at its word."""
    return bool(re.search(r"(?i)\b(given|fixed|known)\b", draft.reader.source.text))


def _add_bias(draft: Draft, names: Collection[str]) -> None:
    """Φ(w) leaves out the b that only the constraints have, and min over β includes β₀.

    Such a name is a bias if it only ever stands beside a term where data meet an unknown.
    """
    unknowns, beside = set(draft.unknowns), list[Node]()
    for node in (node for tree in draft.trees() for node in syntax.walk(tree)):
        terms = [syntax.unsigned(term)[1] for term in syntax.addends(node)]
        if any(
            syntax.free_indices(t) and names_in(t) > names_in(t) & unknowns > set() for t in terms
        ):
            beside += terms if len(terms) > 1 else []
    for name in (name for name in names if name not in unknowns and not _names_givens(draft)):
        count = sum(use.name == name for use in uses(*draft.trees()))
        if count == beside.count(Name(name)) and draft.facts[name] == Facts():
            draft.unknowns.append(name)
            draft.reader.notes.add(f"{name} is an unknown too, since it is the model's bias.")


def _add_slacks(
    draft: Draft, present: Collection[str], first_uses: dict[str, Name | Entry]
) -> None:
    """Under min_{w,b} the ξ is often left out. As data, it would only add a constant."""
    unknowns = set(draft.unknowns)
    idle = {
        use.name
        for _, term in _opened(draft.objective)
        for use in uses(_without_conditions(term))
        if arity(use) and not names_in(term) & unknowns
    }
    for name in (name for name in present if name in idle and name not in unknowns):
        mentions = [line for line in draft.lines if name in names_in(line.chain)]
        if not any(names_in(line.chain) & unknowns for line in mentions):
            continue
        is_bounded = any(is_bound(line.chain) and not line.is_remark for line in mentions)
        if not is_bounded and (name not in SLACK_BY_CUSTOM or _names_givens(draft)):
            raise draft.reader.source.error(
                first_uses[name].at,
                f"{name} can be read as an unknown that is not listed, or as data that only add "
                "a constant to the objective",
                "List it among the unknowns, or delete that term.",
            )
        draft.unknowns.append(name)
        draft.reader.notes.add(f"{name} is an unknown too: as data it would only add a constant.")


def _without_conditions(node: Node) -> Node:
    inner = node.body if isinstance(node, Where) else node
    return syntax.map_children(inner, _without_conditions)


def _opened(node: Node) -> Iterator[tuple[int, Node]]:
    for sign, term in signed_terms(node):
        last = factors_of(term)[-1]
        inner = last.body if isinstance(last, Sum) else last
        if inner is not term and len(syntax.addends(inner)) > 1:
            others = factors_of(term)[:-1]
            yield from ((sign * s, Apply("*", (*others, t))) for s, t in _opened(inner))
        else:
            yield sign, term


def _multipliers(draft: Draft, known: Known, present: dict[str, Name | Entry]) -> list[str]:
    """The names of a dual that its primal lacks, unless one may be a given under another name.

    By custom n is a size, e a vector of ones, and I the identity.
    """
    new = [
        n
        for n, use in present.items()
        if n not in known.symbols and (arity(use) or n not in (*USUAL_SIZES, "e", "I"))
    ]
    bounded = {
        name for line in draft.lines if is_bound(line.chain) for name in names_in(line.chain)
    }
    for given in (s for s in known.symbols.values() if s.role == "given" and s.name not in present):
        for name in (name for name in new if name not in bounded and len(new) > 1):
            # Multipliers have Greek names, but φᵢ may be a point's features.
            stem = re.sub("[^A-Za-z].*", "", name)
            if stem in GREEK_NAMES and not (stem in FEATURE_MAPS and given.is_vector):
                continue
            if given.sets and arity(present[name]) == len(given.axes):
                message = (
                    f"{name} can be read as an unknown of the dual, or as the given {given.name}"
                )
                fix = f"Name the unknowns under the max, or write {given.name}."
                raise draft.reader.source.error(present[name].at, message, fix)
    return new


def _only_reading(draft: Draft, present: list[str]) -> list[str]:
    parts = draft.reader.names.parts
    if named := [name.name for name in draft.parameters]:
        draft.listed = {name.name: name.at for name in draft.parameters}
        draft.unknowns = list(dict.fromkeys(_listed(draft, present)))
        _add_bias(draft, [name for name in present if name == "b"])
        _add_slacks(draft, present, {use.name: use for use in uses(*draft.trees())})
        draft.reader.notes.add(f"The unknowns are the objective's arguments, {', '.join(named)}.")
        return draft.unknowns
    stems = {parts[name].stem if name in parts else name for name in present}
    # In 2a + 3b, one letter of the row as a given would only add a constant.
    terms = [names_in(term) for _, term in signed_terms(draft.objective)]
    constrained = {name for line in draft.lines for name in names_in(line.chain)}
    are_costs = all({name} in terms and name in constrained for name in present)
    are_costs &= "".join(sorted(present)).lower() in ascii_lowercase
    if (len(stems) == 1 or stems <= UNKNOWN_BY_CUSTOM or are_costs) and not draft.has_data():
        own = (name for name in present if not _is_only_stem(draft, name, present))
        return sorted(own, key=lambda name: (len(name), name))
    raise draft.reader.source.error(
        draft.objective.at,
        f"the text does not say which of {', '.join(present) or 'its names'} are the unknowns",
        f"Name them under the min, as in min_{{w,b}}, or with {option('find', 'w,b')}.",
    )


def _constraint(draft: Draft, line: Line) -> Line:
    chain, error = line.chain, draft.reader.source.error
    fix = "If it is a constraint, move it behind `subject to`. If not, delete it."
    if line.is_early and (line.is_mentioned or not is_bound(chain)):
        raise error(chain.at, "this relation stands before the objective", fix)
    # "…where r = Ax − b is the residual" says what the unknown r is, and so constrains it.
    if line.is_mentioned and not isinstance(chain.sides[0], Name):
        raise error(chain.at, "this equation can be read as a constraint, or as a remark", fix)
    relations = []
    for (left, right), relation in zip(pairwise(chain.sides), chain.relations, strict=True):
        is_sign = any(isinstance(side, Name) for side in (left, right)) and is_bound(chain)
        if relation in ("≻", "≺") or (relation in ("<", ">") and is_sign):
            draft.reader.notes.add("A strict bound on an unknown is read as ≤ or ≥.")
            relation = {"≻": ">>", "≺": "<<"}.get(relation, f"{relation}=")
        relations.append(relation)
    return replace(line, chain=replace(chain, relations=tuple(relations)))
