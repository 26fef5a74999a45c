"""The interval of a primal unknown that is the price of a constraint of the dual, as b is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from numeric import optimality
from numeric.arithmetic import Rationals, magnitudes, rationals
from numeric.arrays import Numbers
from numeric.exact import loose_rows, price_interval
from numeric.forms import DenseSolution, KernelSolution
from numeric.standard import Standard
from svmsym.compile.dense import DenseProblem
from svmsym.compile.functions import Functions
from svmsym.compile.instance import as_fractions
from svmsym.compile.kernel_qp import KernelProblem
from svmsym.compile.layout import Layout
from svmsym.duality.program import Definition
from svmsym.language.problem import Symbol
from svmsym.solving.routes import Attempt, from_dense
from svmsym.solving.solution import Interval

MOST_PRICES = 24
"""With more prices than this that may vary, none is examined: each takes two linear programs."""
NARROW = {"exact": 0.0, "precise": 1e-40, "float": 1e-7}
"""An interval this much narrower than the slopes is one number and its error."""

Ranges = dict[int, tuple[Any, Any]]
"""The least and the greatest price of each row, or group, whose price is not unique."""


def with_intervals(functions: Functions, found: Attempt) -> tuple[Attempt, tuple[Interval, ...]]:
    """The intervals, and the answer with a lone price that may vary moved to its midpoint."""
    unknowns, way_back = _priced_unknowns(functions)
    if not unknowns or found.status != "optimal":
        return found, ()
    if found.kernel is not None:
        ranges = _group_ranges(*found.kernel)
    else:
        assert found.dense is not None
        problem, qp, solution = found.dense
        ranges = _row_ranges(functions, found, way_back)
        if len(ranges) == 1:
            ((row, ends),) = ranges.items()
            finite = [end for end in ends if not _is_infinite(end)] or [solution.row_prices[row]]
            central = _repriced(problem, solution, row, (finite[0] + finite[-1]) / 2)
            moved = from_dense(found.values, found.arithmetic, problem, qp, central)
            found = replace(moved, why_inexact=found.why_inexact)
    return found, tuple(_intervals(functions, found, ranges, unknowns, way_back) if ranges else ())


def _priced_unknowns(functions: Functions) -> tuple[list[Symbol], list[Definition]]:
    """The user's unknowns that come from the prices of summed constraints, and the way to them."""
    primal = functions.duality.primal
    of_rows = {condition.multiplier.name for condition in functions.dense.rows}
    slacks = {definition.symbol for definition in functions.slacks}
    unknowns, needed = [], set[int]()
    for symbol in (declaration.symbol for declaration in primal.unknowns):
        open_symbols, places = {symbol}, set()
        for place, definition in reversed(list(enumerate(functions.way_back))):
            if definition.symbol in open_symbols:
                open_symbols = open_symbols - {definition.symbol} | definition.value.symbols
                places.add(place)
        prices = {s.name for s in open_symbols if s.role == "price"}
        is_slack = symbol in slacks or primal.data_set in symbol.sets
        if prices and prices <= of_rows and not is_slack:
            unknowns.append(symbol)
            needed |= places
    return unknowns, [functions.way_back[place] for place in sorted(needed)]


def _group_ranges(problem: KernelProblem, solution: KernelSolution) -> Ranges:
    qp, a = problem.qp, solution.a
    if len(qp.totals) > MOST_PRICES:
        return {}
    g = optimality.gradient(qp, a, solution.values)
    least = NARROW["float"] * optimality.gradient_scale(qp, g)
    return {k: (low, high) for k, (low, high) in enumerate(solution.prices) if high - low > least}


def _row_ranges(functions: Functions, found: Attempt, way_back: Sequence[Definition]) -> Ranges:
    """In rationals, for the gradient that the answer's own prices meet exactly."""
    assert found.dense is not None
    problem, _, solution = found.dense
    region, curved = problem.region, solution.curve_prices
    used = {symbol.name for definition in way_back for symbol in definition.value.symbols}
    places = Layout(tuple(c.multiplier for c in functions.dense.rows), found.values).places
    watched = {r for name in used & set(places) for r in range(len(region.limits))[places[name]]}
    if (curved is not None and len(curved)) or not watched:
        return {}
    on_bound = (solution.x == region.lower) | (solution.x == region.upper)
    if found.arithmetic == "float" and not on_bound.any():
        return {}
    linear = Standard.linear(0 * solution.x, region).within(Rationals())
    x, prices = rationals(solution.x), rationals(solution.row_prices)
    room = linear.b - linear.A[:, : len(x)] @ x
    x = np.append(x, np.where(region.equal | (prices != 0) | (room < 0), 0 * room, room))
    rows = [row for row in loose_rows(linear.A, linear.box, x) if row in watched]
    if not 0 < len(rows) <= MOST_PRICES:
        return {}
    slopes = np.append(-rationals(solution.bound_prices), prices)
    least = NARROW[found.arithmetic] * magnitudes(slopes).max()
    g = np.where(linear.box.can_descend(x, slopes), 0 * slopes, slopes) - prices @ linear.A
    ranges = {row: price_interval(linear.A, linear.box, x, g, row) for row in rows}
    convert = float if found.arithmetic == "float" else lambda end: end
    return {
        row: (convert(low), convert(high))
        for row, (low, high) in ranges.items()
        if _is_infinite(low) or _is_infinite(high) or high - low > rationals(least).item()
    }


def _is_infinite(end: Any) -> bool:
    return isinstance(end, float) and bool(np.isinf(end))


def _repriced(
    problem: DenseProblem, solution: DenseSolution, row: int, price: Any
) -> DenseSolution:
    prices = solution.row_prices.copy()
    prices[row] = price
    pressure = solution.bound_prices - (price - solution.row_prices[row]) * problem.region.rows[row]
    return replace(solution, row_prices=prices, bound_prices=pressure)


def _answer_at(found: Attempt, place: int, end: Any) -> dict[str, Numbers]:
    """With one price at an end of its range, or some way towards an infinite one."""
    if found.kernel is not None:
        prices = np.repeat(optimality.midpoints(found.kernel[1].prices)[:, None], 2, axis=1)
        prices[place] = _towards(prices[place, 0], end)
        return found.kernel[0].answer(replace(found.kernel[1], prices=prices))
    assert found.dense is not None
    problem, _, solution = found.dense
    price = _towards(solution.row_prices[place], end)
    return problem.answer(_repriced(problem, solution, place, price))


def _towards(start: Any, end: Any) -> Any:
    return start + int(np.sign(end)) * (1 + abs(start)) if _is_infinite(end) else end


def _intervals(
    functions: Functions,
    found: Attempt,
    ranges: Ranges,
    unknowns: Sequence[Symbol],
    way_back: Sequence[Definition],
) -> Iterator[Interval]:
    """The prices of groups vary independently. Those of rows need not, so only one may count."""
    here = functions.define(way_back, found.values)
    there = [
        [(functions.define(way_back, found.values | _answer_at(found, k, e)), e) for e in ends]
        for k, ends in ranges.items()
    ]
    for name in (symbol.name for symbol in unknowns):
        for index, value in np.ndenumerate(here[name]):
            moves = [[_move(at[name][index] - value, end) for at, end in pair] for pair in there]
            moves = [pair for pair in moves if any(pair)]
            if len(moves) == 1 or (moves and found.kernel is not None):
                middle = as_fractions(value).item() if found.arithmetic != "float" else float(value)
                low, high = (middle + sum(map(pick, moves)) for pick in (min, max))
                is_exact = found.arithmetic == "exact"
                yield Interval(
                    name, index, *((low, high) if is_exact else (float(low), float(high)))
                )


def _move(change: Any, end: Any) -> Any:
    if change and _is_infinite(end):
        return np.inf if change > 0 else -np.inf
    return float(change) if isinstance(change, float) else as_fractions(change).item()
