"""Whether each name is a number, a vector or a matrix.

Every choice of shapes under which the formulas fit together has a cost, which counts how far it
strays from custom. The cheapest is found by branch and bound. If two tie, the text is ambiguous.
"""

from collections import Counter
from math import inf

from svmsym.language import syntax
from svmsym.language.paper.costs import NUMBER, ODD, UNUSUAL, ShapeCosts
from svmsym.language.paper.draft import Draft, Known
from svmsym.language.paper.trees import arity, signed_terms, uses
from svmsym.language.paper.vocabulary import GREEK_NAMES
from svmsym.language.syntax import Apply, Name, Node

Choices = list[tuple[float, int]]
"""The numbers of axes that a name may have, each after its own cost."""
AS_CAPITAL, AS_SMALL, AS_GREEK_WEIGHT = (0.0, UNUSUAL, 1.25), (0.0, 1.0, 6.25), (0.0, 2.0, 6.25)
"""What a letter costs as a number, as a vector and as a matrix."""
AS_RESPONSE = (0.0, 1.0, 1.25)
"""The Y of statistics is a vector as often as a matrix."""
SLIGHT = 0.5
"""Of going against what is often written loosely, as a bold ξᵢ or an x ∈ ℝᵈ that means each xᵢ."""
RANK_WORDS = ("a number", "a vector", "a matrix")
MAX_NAMES = 200
MAX_TRIALS = 3_000


def count_axes(draft: Draft, known: Known) -> dict[str, int]:
    """For each name, its indices and its rank together."""
    counts: dict[str, set[int]] = {}
    places: dict[str, int] = {}
    for use in uses(*draft.trees()):
        counts.setdefault(use.name, set()).add(arity(use))
        places.setdefault(use.name, use.at)
    error = draft.reader.source.error
    if len(counts) > MAX_NAMES:
        raise error(max(places.values()), f"there are more than the limit of {MAX_NAMES} names")
    fixed = {*draft.reader.indices, *draft.size_names()}
    choices = {
        name: [(0.0, len(known.symbols[name].axes))]
        if name in known.symbols
        else [(0.0, 0)]
        if name in fixed
        else _choices(draft, name, own)
        for name, own in counts.items()
    }
    first, *others = _Search(draft, choices).cheapest()
    for name, other in ((n, other) for other in others for n in first if first[n] != other[n]):
        words = [RANK_WORDS[axes[name] - min(counts[name])] for axes in (first, other)]
        fix = f"Say which, as in: where {name} in R, or {name} in R^n."
        raise error(places[name], f"{name} can be read as {words[0]} or as {words[1]}", fix)
    return first


def _choices(draft: Draft, name: str, counts: set[int]) -> Choices:
    facts, fewest = draft.facts[name], min(counts)
    stem = name.partition("_")[0].rstrip("0123456789")
    is_weight = stem in GREEK_NAMES and name not in draft.unknowns and not fewest
    by_rank = AS_CAPITAL if stem[:1].isupper() else AS_GREEK_WEIGHT if is_weight else AS_SMALL
    by_rank = AS_RESPONSE if name == "Y" else by_rank
    declared = None if facts.shape is None else facts.count + len(facts.shape)
    is_cone = any(sign in (">>", "≻") for sign, _ in facts.bounds) and by_rank == AS_CAPITAL
    found = []
    for axes in range(max(counts), fewest + 3):
        is_against = declared not in (None, axes)
        if (is_against and facts.count in counts) or (facts.kind in ("sign", "label") and axes > 2):
            continue
        cost = by_rank[axes - fewest] + SLIGHT * is_against
        cost += (SLIGHT if fewest else ODD) * ((name, axes) in draft.reader.names.bold)
        cost += UNUSUAL * (facts.hint not in (None, axes - fewest, axes))
        cost += ODD * (axes < 2 and bool(facts.structure or is_cone))
        found.append((cost + ODD * bool(facts.kind and axes > fewest + (not fewest)), axes))
    return sorted(found)


def offsets(draft: Draft) -> frozenset[str]:
    """The unknowns that only ever stand as the b of Xw + b. As vectors, they would absorb Xw."""
    added = Counter[str]()
    for node in (node for tree in draft.trees() for node in syntax.walk(tree)):
        terms = (
            [term for _, term in signed_terms(node)]
            if isinstance(node, Apply) and node.head == "+"
            else []
        )
        products = [term for term in terms if isinstance(term, Apply) and term.head == "*"]
        if not syntax.free_indices(*terms) and any(
            u.name in draft.unknowns for u in uses(*products)
        ):
            added.update(
                part.name
                for part in map(_unsigned, syntax.children(node))
                if isinstance(part, Name)
            )
    every = Counter(use.name for use in uses(*draft.trees()))
    return frozenset(name for name in draft.unknowns if added[name] == every[name])


def _unsigned(node: Node) -> Node:
    return syntax.unsigned(node)[1]


Found = tuple[float, list[dict[str, int]]]
"""The least cost, and one choice of shapes that has it; or two, if there is another."""


class _Search:
    """Formulas that share no name of open shape are searched apart, so blocks cost no more than
    their sum. Each term of the objective is a formula of its own, and must be a number."""

    def __init__(self, draft: Draft, choices: dict[str, Choices]) -> None:
        self._source, self._choices, self._is_file = draft.reader.source, choices, draft.is_file
        objective, *others = draft.trees()
        terms = [term for _, term in signed_terms(objective)] if draft.sense else [objective]
        self._numbers = {id(term) for term in terms if draft.sense}
        self._trees = [*terms, *others]
        self._names = {id(tree): sorted(syntax.names_in(tree)) for tree in self._trees}
        self._axes = {name: own[0][1] for name, own in choices.items() if len(own) == 1}
        self._shapes = ShapeCosts(self._axes, frozenset(draft.unknowns), offsets(draft))
        self._trials = 0

    def cheapest(self) -> list[dict[str, int]]:
        cost, found = self._best(self._trees, inf)
        if cost == inf:
            raise self._error(self._misfit(), "the shapes here do not fit together")
        return [self._axes | axes for axes in found]

    def _error(self, node: Node, message: str) -> Exception:
        fix = "Say which names are vectors and matrices, as in: where A in R^(m x n)."
        if self._is_file:
            fix = "Use dot(u, v) or norm(v) to make a number of a vector."
        return self._source.error(node.at, message, fix)

    def _best(self, trees: list[Node], budget: float) -> Found:
        total, found = 0.0, [dict[str, int]()]
        for names, part in self._parts(trees):
            cost, own = (
                self._branch(names, part, budget - total) if names else (self._bound(part), [{}])
            )
            total += cost
            if total > budget or total == inf:
                return inf, []
            found = [axes | more for axes in found for more in own][:2]
        return total, found

    def _branch(self, names: Counter[str], trees: list[Node], budget: float) -> Found:
        """On the name that the most formulas have."""
        ((name, _),) = names.most_common(1)
        least, found, floor = inf, list[dict[str, int]](), self._bound(trees)
        for cost, axes in self._choices[name]:
            if floor == inf or floor + cost > min(least, budget):
                break
            self._trials += 1
            if self._trials > MAX_TRIALS:
                raise self._error(trees[0], "there are too many ways to give these names shapes")
            self._axes[name] = axes
            rest, own = self._best(trees, min(least, budget) - cost)
            if cost + rest <= least:
                found = [*found[: cost + rest == least], *({name: axes} | more for more in own)][:2]
                least = cost + rest
        self._axes.pop(name, None)
        return least, found

    def _parts(self, trees: list[Node]) -> list[tuple[Counter[str], list[Node]]]:
        """The formulas that open names tie together, with how many of them have each."""
        parts: list[tuple[Counter[str], list[Node]]] = []
        settled = []
        for tree in trees:
            names = Counter(name for name in self._names[id(tree)] if name not in self._axes)
            if not names:
                settled.append(tree)
                continue
            tied = [part for part in parts if not part[0].keys().isdisjoint(names)]
            parts = [part for part in parts if part[0].keys().isdisjoint(names)]
            first, *others = (*tied, (names, [tree]))
            for more, own in others:
                first[0].update(more)
                first[1].extend(own)
            parts.append(first)
        return [(Counter(), settled), *parts]

    def _bound(self, trees: list[Node]) -> float:
        total = 0.0
        for tree in trees:
            costs = self._shapes.costs(tree)
            total += (
                costs.get(NUMBER, inf)
                if id(tree) in self._numbers
                else min(costs.values(), default=inf)
            )
        return total

    def _misfit(self) -> Node:
        """The smallest formula that cannot fit at all, or the first that others rule out."""
        costs = self._shapes.costs
        parts = (part for tree in self._trees for part in syntax.walk(tree) if not costs(part))
        smallest = (part for part in parts if all(map(costs, syntax.children(part))))
        ends = range(1, len(self._trees) + 1)
        first = (self._trees[n - 1] for n in ends if self._best(self._trees[:n], inf)[0] == inf)
        return next(smallest, None) or next(first)
