"""From statements to a `Problem` in which every name is declared and every index fits."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise, takewhile

from svmsym.language import cones
from svmsym.language.conditions import only_where
from svmsym.language.declarations import declare, declare_indices, require_new
from svmsym.language.expressions import WITH_ENTRIES, Scope
from svmsym.language.matrices import Lowering, written_indices
from svmsym.language.parser import Stated, Statement, parse_statements
from svmsym.language.places import resolved_condition
from svmsym.language.problem import Problem, WrittenConstraint
from svmsym.language.source import Source
from svmsym.language.syntax import ZERO, Name, Node, free_indices

SEMIDEFINITE = (">>", "<<")


def parse_problem(text: str, name: str = "problem") -> Problem:
    source = Source.of(text, name)
    return problem_of(parse_statements(source), source)


def problem_of(parsed: Iterable[Statement], source: Source) -> Problem:
    """Every front end ends here."""
    statements: defaultdict[str, list[Statement]] = defaultdict(list)
    for statement in parsed:
        statements[statement.kind].append(statement)
    for kind in ("title", "objective", "predict", "label", "kernel"):
        if len(statements[kind]) > 1:
            raise source.error(statements[kind][1].at, f"this is a second {kind} line")
    if not statements["objective"]:
        fix = "Add a line that starts with `minimize` or `maximize`."
        raise source.error(len(source.text.rstrip()), "there is no objective", fix)

    scope = Scope(source, written_names=_names_in_use(source, statements))
    for statement in statements["index"]:
        declare_indices(scope, *statement.parts)
    stated: list[Stated] = [s.parts[0] for s in statements["constraint"]]
    givens = [declare(scope, "given", d, stated) for s in statements["given"] for d in s.parts]
    unknowns = [declare(scope, "unknown", d, stated) for s in statements["find"] for d in s.parts]
    sense, objective = statements["objective"][0].parts
    objective = scope.closed(Lowering(scope).number(objective, "the objective"), "the objective")
    named: set[str] = set()
    constraints = [link for line in stated for link in _links(scope, named, line)]
    scope.predicting = True
    lowered = (Lowering(scope).prediction(s.parts[0]) for s in statements["predict"])
    predictions = [scope.ranges.with_ranges(scope.scalar(p, "a prediction"))[0] for p in lowered]
    return Problem(
        title=next((s.parts[0] for s in statements["title"]), ""),
        indices=scope.indices,
        givens=tuple(givens),
        unknowns=tuple(unknowns),
        sense=sense,
        objective=objective,
        constraints=tuple(constraints),
        predict=next(iter(predictions), None),
        new_points=tuple(scope.new_points.values()),
        data_set=scope.data_set,
        description=_opening_comment(source.text),
        label=next((_label(scope, s.parts[0]) for s in statements["label"]), None),
        kernel=next((s.parts[0] for s in statements["kernel"]), None),
    )


def _opening_comment(text: str) -> str:
    comments = takewhile(lambda line: line.startswith("#"), text.strip().splitlines())
    return "\n".join(line.lstrip("#").strip() for line in comments)


def _names_in_use(source: Source, statements: dict[str, list[Statement]]) -> frozenset[str]:
    """A made-up index takes no word of the text, comments apart, and no name that is declared."""
    declared = (
        d.name.name for kind in ("given", "find") for s in statements[kind] for d in s.parts
    )
    return frozenset(re.findall(r"\w+", re.sub("#.*", "", source.text))).union(declared)


def _label(scope: Scope, name: Name) -> str:
    givens = [s.name for s in scope.symbols.values() if s.role == "given" and s.sets]
    if name.name not in givens:
        fix = f"Those are {', '.join(givens)}." if givens else "Declare one, as in: given y[i]"
        raise scope.source.error(name.at, "the label must be a given with an index", fix)
    return name.name


def _links(scope: Scope, named: set[str], line: Stated) -> Iterator[WrittenConstraint]:
    error, lowering = scope.source.error, Lowering(scope)
    sides, relations, labels = line.chain.sides, line.chain.relations, line.multipliers
    if labels and len(labels) != len(relations):
        count = f"{len(relations)} multiplier{'s' * (len(relations) > 1)}"
        fix = "Name one for each relation, as in: lo[i], hi[i]: 0 <= t[i] <= 1"
        raise error(labels[0].at, f"this constraint has {count}", fix)
    if {"<=", ">="} <= set(relations) or set(SEMIDEFINITE) <= set(relations):
        raise error(sides[0].at, "a chain cannot mix <= and >=", "Write two constraints.")
    shapes = [lowering.shaped(side) for side in sides]
    whole = lowering.common(sides, shapes, "compared")
    taken = written_indices(*sides, *filter(None, [line.where]))
    entry = lowering.indices_for(whole.sets, taken)
    trees, their_spaces = zip(*(scope.resolve(s.at(entry, taken)) for s in shapes), strict=True)
    scope.sets_of(line.chain, line.indices)
    trees, where = _with_range(scope, trees, line.where)
    resolved = list(zip(trees, their_spaces, strict=True))
    for position, pair in enumerate(pairwise(resolved)):
        (left, _), (right, _) = pair
        relation, after = relations[position], sides[position + 1]
        if relation in SEMIDEFINITE:
            for side, shaped in zip(sides[position:][:2], shapes[position:], strict=False):
                if side != ZERO and not (shaped.sets and shaped.shape[0] == shaped.shape[1]):
                    fix = "Write t*eye(n) for a multiple of the identity, or >= entry by entry."
                    raise error(side.at, f"{relation} compares square matrices, not {shaped}", fix)
        if relation not in cones.OF_RELATION:
            fix = "Write <= or >=; a strict inequality has no optimum on its boundary."
            if relation == "!=":
                fix = "That is not convex. Solve the problem once with <= and once with >=."
            at = scope.source.text.rfind(relation, 0, after.at)
            raise error(at if at >= 0 else after.at, f"a constraint cannot have {relation}", fix)
        # A plain 0 may stand for the zero vector.
        nodes, spaces = zip(*([side for side in pair if side[0] != ZERO] or pair), strict=True)
        scope.require_one_space(nodes, spaces)
        scope.require_few_indices(left, right)
        if spaces[0] is not None and relation != "==":
            fix = f"Compare norm(v) or dot(u, v). To bound each entry of a vector, {WITH_ENTRIES}."
            raise error(left.at, "vectors have no order", fix)
        own = entry if any(shaped.sets for shaped in shapes[position:][:2]) else ()
        free = free_indices(left, right, *filter(None, [where]))
        family = tuple(index for index in free if index not in own)
        link = WrittenConstraint(
            left, relation, right, family + own, chained=position > 0, space=spaces[0], where=where
        )
        yield _labelled(scope, named, link, labels[position], own) if labels else link


def _with_range(
    scope: Scope, sides: tuple[Node, ...], where: Node | None
) -> tuple[tuple[Node, ...], Node | None]:
    """A constraint holds where its condition does and all its entries exist."""
    written = (
        [resolved_condition(scope, Lowering(scope).number(where, "what is compared"))]
        if where
        else []
    )
    trees, needs = zip(*map(scope.ranges.with_ranges, (*sides, *written)), strict=True)
    where = scope.ranges.widened(trees[-1] if written else None, chain.from_iterable(needs))
    if where is not None and not free_indices(where):
        return tuple(only_where(where, side) for side in trees[: len(sides)]), None
    return trees[: len(sides)], where


def _labelled(
    scope: Scope, named: set[str], link: WrittenConstraint, label: Node, entry: tuple[str, ...]
) -> WrittenConstraint:
    """The multiplier of a column or a matrix has that shape, and no index for its `entry`."""
    if not isinstance(label, Name):
        raise scope.source.error(label.at, "only a multiplier's name can stand before the colon")
    require_new(scope, label)
    if label.name in named:
        raise scope.source.error(label.at, f"another multiplier is already called {label.name}")
    named.add(label.name)
    scope.sets_of(label, label.indices, distinct=True)
    family = [index for index in link.indices if index not in entry]
    if set(label.indices) != set(family):
        brackets = f"[{', '.join(family)}]" if family else ""
        message = "a multiplier takes the indices that its constraint leaves free"
        raise scope.source.error(label.at, message, f"Write {label.name}{brackets}.")
    return replace(link, multiplier=label.name, indices=label.indices + entry)
