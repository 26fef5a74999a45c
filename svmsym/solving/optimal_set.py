"""All the optimal multipliers, given one optimum of a quadratic dual."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from numeric.arrays import Numbers
from svmsym.compile.instance import as_fractions
from svmsym.solving.attempt import Attempt, Face, Job
from svmsym.solving.solution import MultiplierSet

MOST_DIRECTIONS = 24


def multiplier_set(job: Job, found: Attempt) -> MultiplierSet | None:
    """None if the dual is not quadratic, or is too large."""
    if found.status != "optimal" or not job.functions.is_rational:
        return None
    if (face := found.optimal_face(job)) is None:
        return None
    (origin, directions, ends), layout = _oriented(*face), job.layout

    def shown(numbers: Any) -> Any:
        return as_fractions(numbers) if found.arithmetic == "exact" else np.asarray(numbers, float)

    extent = None
    if len(directions) == 1:
        origin, span = _from_one_end(origin, directions[0], ends)
        low, high = (end if isinstance(end, float) else shown(end).item() for end in span)
        extent = low, high
    listed = directions if len(directions) <= MOST_DIRECTIONS else []
    named = tuple(layout.split(shown(direction)) for direction in listed)
    return MultiplierSet(len(directions), layout.split(shown(origin)), named, extent)


Ends = Sequence[Numbers | None]


def _oriented(origin: Numbers, directions: Iterable[Numbers], ends: Ends) -> Face:
    """With 1 as the first entry of each direction that is not 0."""
    scaled = []
    for direction in directions:
        first = direction[np.argmax(direction != 0)]
        scaled.append(direction / first)
        ends = ends[::-1] if first < 0 else ends
    return origin, scaled, ends


def _from_one_end(x: Numbers, direction: Numbers, ends: Ends) -> tuple[Numbers, list[Any]]:
    """An origin at an end of the segment or half-line, and the range of t from there."""
    first = int(np.argmax(direction != 0))
    origin = next((end for end in ends if end is not None), x)
    sides = zip(ends, (-np.inf, np.inf), strict=True)
    return origin, [far if end is None else end[first] - origin[first] for end, far in sides]
