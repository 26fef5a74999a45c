"""What else is optimal: the other multipliers, and the interval of an unknown such as b."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from svmsym.explain.steps import Prose, listed, prose
from svmsym.language.syntax import Name, Node, relate
from svmsym.render.arrays import (
    LISTED_ENTRIES,
    bounded,
    combination,
    end_node,
    entry_node,
    float_json,
    named_json,
    number_json,
    tuple_node,
)
from svmsym.render.document import Block, Heading, Paragraph, display, paragraph
from svmsym.solving.solution import Interval, MultiplierSet, Result
from svmsym.wording import option

LISTED_DIRECTIONS = 4


def uniqueness_blocks(result: Result) -> Iterator[Block]:
    others = result.multiplier_set
    if result.intervals or (others and others.dimension):
        yield Heading("Other optima")
    for interval in result.intervals[:LISTED_ENTRIES]:
        yield Paragraph(_interval(interval, result.primal[interval.name][interval.index]))
    if len(result.intervals) > 1:
        yield paragraph("These ranges are each unknown's own: not every pairing is optimal.")
    if others and others.dimension:
        taken = {*result.instance.problem.symbols, *result.dual}
        yield from _multipliers(others, next(t for t in ("t", "s", "u", "tau") if t not in taken))


def _interval(interval: Interval, used: float) -> Prose:
    name = entry_node(interval.name, interval.index)
    low, high = end_node(interval.low), end_node(interval.high)
    if low is None and high is None:
        return prose("{} is not unique: it can take any value.", name)
    is_midpoint = low and high
    width = float(interval.high - interval.low)
    if is_midpoint and abs(float(interval.low) + width / 2 - used) <= 1e-6 * width:
        choice = "The midpoint is used."
    else:
        choice = "The answer above has one such value."
    return prose("{} is not unique: any {} is optimal. {}", name, bounded(low, name, high), choice)


def _multipliers(others: MultiplierSet, letter: str) -> Iterator[Block]:
    count = others.dimension
    opening = "The multipliers are not unique. The optimal ones form"
    if count > LISTED_DIRECTIONS:
        where = f", whose directions {option('format', 'json')} lists" * bool(others.directions)
        yield paragraph(f"{opening} a set of {count} dimensions{where}.")
        return
    steps = [Name(letter, (str(k + 1),) * (count > 1)) for k in range(count)]
    if others.extent is None:
        text = "{} a set of {} dimensions: these, for all {} that meet the dual's constraints."
        yield paragraph(text, opening, str(count), listed(steps))
    else:
        low, high = map(end_node, others.extent)
        shape = ("a segment", "a half-line", "a line")[[low, high].count(None)]
        span = bounded(low, steps[0], high)
        yield paragraph("{} {}: these, for any {}.", opening, shape, span)
    yield display(*_entries(others, steps))


def _entries(others: MultiplierSet, steps: list[Name]) -> Iterator[Node]:
    """A short array in full, and of a long one the entries that move."""
    for name, origin in others.origin.items():
        slopes = np.stack([direction[name] for direction in others.directions], axis=-1)
        moving = [tuple(index) for index in np.argwhere((slopes != 0).any(axis=-1))]
        if origin.size > LISTED_ENTRIES:
            for index in moving:
                formula = combination(origin[index], slopes[index], steps)
                yield relate(entry_node(name, index), "==", formula)
        elif moving:
            nodes = np.empty(origin.shape, dtype=object)
            for index, value in np.ndenumerate(origin):
                nodes[index] = combination(value, slopes[index], steps)
            yield relate(Name(name), "==", tuple_node(nodes))


def uniqueness_json(result: Result) -> dict[str, Any]:
    others = result.multiplier_set
    return {
        "intervals": list(map(_interval_json, result.intervals)),
        "optimal_multipliers": others and _multipliers_json(others),
    }


def _interval_json(interval: Interval) -> dict[str, Any]:
    ends = np.array([interval.low, interval.high], dtype=object)
    low, high = float_json(ends)
    report = {"name": interval.name, "index": [k + 1 for k in interval.index]}
    is_exact = any(not isinstance(end, float) for end in ends)
    return report | {"low": low, "high": high} | ({"exact": number_json(ends)} if is_exact else {})


def _multipliers_json(others: MultiplierSet) -> dict[str, Any]:
    report: dict[str, Any] = {"dimension": others.dimension}
    if others.directions:
        report["origin"] = named_json(others.origin)
        report["directions"] = list(map(named_json, others.directions))
    if others.extent is not None:
        report["extent"] = list(map(number_json, others.extent))
    return report
