"""The interval of a primal unknown that is the multiplier of a constraint of the dual, as b is."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from svmsym.compile.compiled_dual import CompiledDual
from svmsym.compile.instance import as_fractions, as_number
from svmsym.duality.program import Definition
from svmsym.language.problem import Symbol
from svmsym.solving.attempt import Attempt, Ranges, is_infinite
from svmsym.solving.solution import Interval


def with_intervals(functions: CompiledDual, found: Attempt) -> tuple[Attempt, tuple[Interval, ...]]:
    """The intervals, and the answer with a lone multiplier that may vary moved to its midpoint."""
    unknowns, recovery = _unknowns_from_multipliers(functions)
    if not unknowns or found.status != "optimal":
        return found, ()
    ranges = found.ranges({s.name for definition in recovery for s in definition.value.symbols})
    found = found.centred(ranges)
    return found, tuple(_intervals(functions, found, ranges, unknowns, recovery) if ranges else ())


def _unknowns_from_multipliers(functions: CompiledDual) -> tuple[list[Symbol], list[Definition]]:
    """The user's unknowns that come from multipliers of summed constraints, with their formulas."""
    primal = functions.duality.primal
    of_rows = {condition.multiplier.name for condition in functions.dense.rows}
    slacks = {definition.symbol for definition in functions.slacks}
    unknowns, needed = [], set[int]()
    for symbol in (declaration.symbol for declaration in primal.unknowns):
        open_symbols, places = {symbol}, set()
        for place, definition in reversed(list(enumerate(functions.recovery))):
            if definition.symbol in open_symbols:
                open_symbols = open_symbols - {definition.symbol} | definition.value.symbols
                places.add(place)
        multipliers = {s.name for s in open_symbols if s.role == "dual multiplier"}
        is_slack = symbol in slacks or primal.data_set in symbol.sets
        if multipliers and multipliers <= of_rows and not is_slack:
            unknowns.append(symbol)
            needed |= places
    return unknowns, [functions.recovery[place] for place in sorted(needed)]


def _intervals(
    functions: CompiledDual,
    found: Attempt,
    ranges: Ranges,
    unknowns: Sequence[Symbol],
    recovery: Sequence[Definition],
) -> Iterator[Interval]:
    """Unless the ranges are separate, an entry that moves with several gets no interval."""
    here = functions.define(recovery, found.values)
    there = [
        [(functions.define(recovery, found.values | found.towards(k, e)), e) for e in ends]
        for k, ends in ranges.items()
    ]
    for name in (symbol.name for symbol in unknowns):
        for index, value in np.ndenumerate(here[name]):
            moves = [[_move(at[name][index] - value, end) for at, end in pair] for pair in there]
            moves = [pair for pair in moves if any(pair)]
            if len(moves) == 1 or (moves and found.has_separate_ranges):
                middle = as_fractions(value).item() if found.arithmetic != "float" else float(value)
                low, high = (middle + sum(map(pick, moves)) for pick in (min, max))
                ends = (low, high) if found.arithmetic == "exact" else (float(low), float(high))
                yield Interval(name, index, *ends)


def _move(change: Any, end: Any) -> Any:
    if change and is_infinite(end):
        return np.inf if change > 0 else -np.inf
    return as_number(change)
