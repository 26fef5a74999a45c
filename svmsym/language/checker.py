"""From statements to a `Problem` in which every name is declared and every index fits."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import Any

from lark import Token

from svmsym.language.expressions import Scope
from svmsym.language.parser import Statement, parse_statements
from svmsym.language.problem import (
    Declaration,
    Problem,
    Role,
    Symbol,
    WrittenConstraint,
    size_symbol,
)
from svmsym.language.source import Source, suggestion
from svmsym.language.syntax import ZERO, Delta, Name, Node, free_indices, walk

KINDS = ("real", "positive", "nonnegative", "sign", "indicator", "vector")


def parse_problem(text: str, name: str = "problem") -> Problem:
    source = Source(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), name)
    statements: defaultdict[str, list[Statement]] = defaultdict(list)
    for statement in parse_statements(source):
        statements[statement.kind].append(statement)
    for kind in ("title", "objective", "predict"):
        if len(statements[kind]) > 1:
            raise source.error(statements[kind][1].at, f"this is a second {kind} line")
    if not statements["objective"]:
        fix = "Add a line that starts with `minimize` or `maximize`."
        raise source.error(len(source.text.rstrip()), "there is no objective", fix)

    scope = Scope(source)
    for statement in statements["index"]:
        _declare_indices(scope, *statement.parts)
    givens = [_declare(scope, "given", *d) for s in statements["given"] for d in s.parts]
    unknowns = [_declare(scope, "unknown", *d) for s in statements["find"] for d in s.parts]
    sense, objective = statements["objective"][0].parts
    objective = _closed(scope, objective, "the objective")
    named: set[str] = set()
    constraints = [c for s in statements["constraint"] for c in _links(scope, named, *s.parts)]
    scope.predicting = True
    predictions = [scope.scalar(s.parts[0], "a prediction") for s in statements["predict"]]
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
    )


def _opening_comment(text: str) -> str:
    comments = takewhile(lambda line: line.startswith("#"), text.strip().splitlines())
    return "\n".join(line.lstrip("#").strip() for line in comments)


def _require_new(scope: Scope, name: str, at: int) -> None:
    if name in scope.symbols or name in scope.indices:
        raise scope.source.error(at, f"{name} is declared twice", "Choose another name for one.")


def _declare_indices(scope: Scope, names: tuple[Any, ...], size: Any) -> None:
    if size not in scope.symbols:
        _require_new(scope, size, size.start_pos)
        scope.symbols[str(size)] = size_symbol(str(size))
    for name in names:
        _require_new(scope, name, name.start_pos)
        scope.indices[str(name)] = str(size)


def _declare(
    scope: Scope, role: Role, name: Name, typed: tuple[Any, Any] | None, default: Node | None
) -> Declaration:
    error = scope.source.error
    _require_new(scope, name.name, name.at)
    word, space = typed or (Token("NAME", "real"), None)
    kind = word.lower()
    if kind not in KINDS:
        fix = suggestion(kind, KINDS) or f"The types are {', '.join(KINDS)}."
        raise error(word.start_pos or 0, f"{word} is not a type", fix)
    if space and kind != "vector":
        raise error(space.start_pos, "only a vector lies in a space")
    if role == "unknown" and kind not in ("real", "vector"):
        fix = f"Write a bound as a constraint, as in: {name.name} >= 0"
        raise error(word.start_pos or 0, f"an unknown cannot be declared {kind}", fix)
    if default is not None:
        if role == "unknown" or kind == "vector":
            raise error(default.at, "only a given number can have a default")
        default = _closed(scope, default, "a default")
    sets = scope.sets_of(name, name.indices, distinct=True)
    symbol = scope.symbols[name.name] = Symbol(name.name, role, sets, kind, str(space or ""))
    return Declaration(symbol, name.indices, default)


def _closed(scope: Scope, node: Node, what: str) -> Node:
    resolved = scope.scalar(node, what)
    if free := free_indices(resolved):
        place = next(
            part
            for part in walk(resolved)
            if isinstance(part, Name | Delta) and _is_free_at(resolved, part, free[0])
        )
        fix = f"Sum over it: sum[{free[0]}](...)."
        raise scope.source.error(place.at, f"the index {free[0]} is left free in {what}", fix)
    return resolved


def _is_free_at(root: Node, part: Name | Delta, index: str) -> bool:
    enclosing = (node for node in walk(root) if any(inner is part for inner in walk(node)))
    return all(index in free_indices(node) for node in enclosing)


def _links(
    scope: Scope,
    named: set[str],
    labels: tuple[Node, ...],
    sides: tuple[Node, ...],
    relations: tuple[str, ...],
) -> Iterator[WrittenConstraint]:
    error = scope.source.error
    if labels and len(labels) != len(relations):
        count = f"{len(relations)} multiplier{'s' * (len(relations) > 1)}"
        fix = "Name one for each relation, as in: lo[i], hi[i]: 0 <= t[i] <= 1"
        raise error(labels[0].at, f"this constraint has {count}", fix)
    if {"<=", ">="} <= set(relations):
        raise error(sides[0].at, "a chain cannot mix <= and >=", "Write two constraints.")
    resolved = [scope.resolve(side) for side in sides]
    for position, pair in enumerate(pairwise(resolved)):
        (left, _), (right, _) = pair
        # A plain 0 may stand for the zero vector.
        nodes, spaces = zip(*([side for side in pair if side[0] != ZERO] or pair), strict=True)
        scope.require_one_space(nodes, spaces)
        scope.require_few_indices(left, right)
        if spaces[0] is not None and relations[position] != "==":
            fix = "Compare norm(v) or dot(u, v), or give the coordinates an index: w[k]."
            raise error(left.at, "vectors have no order", fix)
        link = WrittenConstraint(
            left,
            relations[position],
            right,
            free_indices(left, right),
            chained=position > 0,
            space=spaces[0],
        )
        yield _labelled(scope, named, link, labels[position]) if labels else link


def _labelled(
    scope: Scope, named: set[str], link: WrittenConstraint, label: Node
) -> WrittenConstraint:
    if not isinstance(label, Name):
        raise scope.source.error(label.at, "only a multiplier's name can stand before the colon")
    _require_new(scope, label.name, label.at)
    if label.name in named:
        raise scope.source.error(label.at, f"another multiplier is already called {label.name}")
    named.add(label.name)
    scope.sets_of(label, label.indices, distinct=True)
    if set(label.indices) != set(link.indices):
        brackets = f"[{', '.join(link.indices)}]" if link.indices else ""
        message = "a multiplier takes the indices that its constraint leaves free"
        raise scope.source.error(label.at, message, f"Write {label.name}{brackets}.")
    return replace(link, multiplier=label.name, indices=label.indices)
