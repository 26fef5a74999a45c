"""A solution path as a document, and as JSON."""

from collections import defaultdict
from collections.abc import Iterator
from math import prod
from typing import Any

import numpy as np

from numeric.arrays import Numbers
from svmsym.explain.steps import Formula, listed, prose
from svmsym.language import syntax
from svmsym.language.syntax import Name, Node, Relation, relate
from svmsym.render.arrays import (
    LISTED_ENTRIES,
    bounded,
    end_node,
    entry_node,
    float_json,
    number_json,
    times,
    tuple_node,
)
from svmsym.render.derivation import check_json
from svmsym.render.document import Block, Heading, Hint, display, labelled, paragraph
from svmsym.render.numbers import is_short, number_node
from svmsym.render.solution import setting_blocks
from svmsym.solving.path import Path, Stretch
from svmsym.wording import option


def path_blocks(path: Path) -> Iterator[Block]:
    title, given = path.instance.problem.title or "Solution", Name(path.over)
    yield Heading(f"{title}, as {path.over} varies", level=1)
    yield from setting_blocks(path.instance, path.kernel, [path.over])
    count = len(path.breakpoints)
    breaks = [number_node(value) for value in path.breakpoints[: LISTED_ENTRIES * 2]]
    if not count:
        yield paragraph("There is no breakpoint.")
    elif count == len(breaks):
        yield paragraph("The formulas change where {} is {}.", given, listed(breaks))
    else:
        yield paragraph("The formulas change at {} values of {}.", str(count), given)
    if not path.is_exact:
        yield paragraph("The data or the kernel's values are not rational, so these are decimals.")
    elif not all(map(is_short, _numbers(path))):
        text = "Long fractions are rounded here; {} has them in full."
        yield Hint(prose(text, option("format", "json")))
    if path.stretches[0].start or path.stretches[-1].end != np.inf:
        yield paragraph("For any other {}, the problem is unbounded.", given)
    for number, stretch in enumerate(path.stretches):
        before = path.stretches[number - 1] if number else None
        yield Heading(f"Stretch {number + 1}")
        yield display(*_formulas(path, stretch, before))
        if moves := _role_changes(stretch, before):
            yield paragraph("{}", moves)
    yield Heading("Checks")
    yield from path.checks


def _numbers(path: Path) -> Iterator[Any]:
    yield from path.breakpoints
    for stretch in path.stretches:
        for formula in (*stretch.primal.values(), *stretch.dual.values()):
            yield from formula.flat


def _polynomial(path: Path, coefficients: Numbers) -> Node:
    given = Name(path.over)
    powers = (given, syntax.apply("^", given, syntax.number(2)))
    pairs = zip(coefficients[1:], powers, strict=True)
    if path.power > 0:
        terms = [times(c, power) for c, power in pairs]
    else:
        terms = [_over(c, power) for c, power in pairs if c]
    return syntax.add([number_node(coefficients[0]), *terms])


def _over(coefficient: Any, power: Node) -> Node:
    size = number_node(abs(coefficient))
    above, *below = syntax.children(size) or (size,)
    quotient = syntax.apply("/", above, syntax.multiply([*below, power]))
    return syntax.negate(quotient) if coefficient < 0 else quotient


def _formulas(path: Path, stretch: Stretch, before: Stretch | None) -> Iterator[Formula]:
    problem, given = path.instance.problem, Name(path.over)
    span = bounded(number_node(stretch.start), given, end_node(stretch.end))
    if not stretch.start and isinstance(span, Relation):
        sides = (syntax.ZERO, given, *span.sides[2:])
        span = Relation(sides, ("<", "<=")[: len(sides) - 1])
    yield Formula(span, "for")
    primal = {
        n: c for n, c in stretch.primal.items() if problem.data_set not in problem.symbols[n].sets
    }
    earlier = {**before.primal, **before.dual} if before else {}
    for label, group in (("dual", stretch.dual), ("primal", primal)):
        nodes = (n for name, c in group.items() for n in _array(path, name, c, earlier.get(name)))
        yield from labelled(label, nodes)
    for interval in stretch.intervals:
        low, high = (
            c if c is None else _polynomial(path, c) for c in (interval.low, interval.high)
        )
        yield Formula(bounded(low, entry_node(interval.name, interval.index), high), "or any")
    if stretch.objective is not None:
        yield Formula(_polynomial(path, stretch.objective), "objective")


def _array(path: Path, name: str, formula: Numbers, earlier: Numbers | None) -> Iterator[Node]:
    """A short array in full. Of a long one, the entries whose formula is new."""
    shape = formula.shape[1:]
    if prod(shape) <= LISTED_ENTRIES:
        nodes = np.empty(shape, dtype=object)
        for index in np.ndindex(shape):
            nodes[index] = _polynomial(path, formula[:, *index])
        yield relate(Name(name), "==", tuple_node(nodes))
        return
    is_new = np.ones(shape, bool) if earlier is None else (formula != earlier).any(axis=0)
    alike: dict[Node, list[Node]] = defaultdict(list)
    for place, own in zip(np.argwhere(is_new).tolist(), formula[:, is_new].T, strict=True):
        alike[_polynomial(path, own)].append(entry_node(name, place))
    for node, entries in alike.items():
        yield Relation((*entries, node), ("==",) * len(entries))


def _changes(stretch: Stretch, before: Stretch | None) -> list[tuple[int, str | None, str]]:
    """Each point, counted from 1, whose role is new; with the old one and the new."""
    old = before.roles if before else (None,) * len(stretch.roles)
    pairs = enumerate(zip(old, stretch.roles, strict=True), start=1)
    return [(point, was, now) for point, (was, now) in pairs if was != now]


def _role_changes(stretch: Stretch, before: Stretch | None) -> str:
    points = defaultdict(list)
    for point, _, role in _changes(stretch, before):
        points[role].append(str(point))
    parts = (
        f"{role}: point{'s' * (len(own) > 1)} {', '.join(own)}." for role, own in points.items()
    )
    return " ".join(f"Now {part}" if before else part.capitalize() for part in parts)


def path_json(path: Path) -> dict[str, Any]:
    """The figures as floats, and under "exact" the same figures as fractions."""
    report = {
        "status": "optimal" if path.succeeded else "check-failed",
        "over": path.over,
        "power": path.power,
        **_figures(path, float_json),
    }
    exact = {"exact": _figures(path, number_json)} if path.is_exact else {}
    return report | exact | {"checks": list(map(check_json, path.checks))}


def _figures(path: Path, spell: Any) -> dict[str, Any]:
    def formula(coefficients: Numbers | None) -> Any:
        """Each entry is the list of its three coefficients."""
        return None if coefficients is None else spell(np.moveaxis(coefficients, 0, -1))

    befores = (None, *path.stretches)
    return {
        "breakpoints": [spell(value) for value in path.breakpoints],
        "stretches": [
            {
                "from": spell(stretch.start),
                "to": spell(stretch.end),
                "objective": formula(stretch.objective),
                "primal": {name: formula(c) for name, c in stretch.primal.items()},
                "dual": {name: formula(c) for name, c in stretch.dual.items()},
                "intervals": [
                    {
                        "name": each.name,
                        "index": [k + 1 for k in each.index],
                        "low": formula(each.low),
                        "high": formula(each.high),
                    }
                    for each in stretch.intervals
                ],
                "roles": list(stretch.roles),
                "changes": [
                    {"point": point, "from": was, "to": now}
                    for point, was, now in _changes(stretch, before)
                    if was
                ],
            }
            for before, stretch in zip(befores, path.stretches, strict=False)
        ],
    }
