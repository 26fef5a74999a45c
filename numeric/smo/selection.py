"""Which variables to go on with, and which of those to put in the next block.

A group's floor is the greatest gradient among its variables that can fall, and its ceiling the
least among those that can rise. The optimum has floor ≤ ceiling. Variables in no equality form
one more group, with a slack that has no bounds, gradient or curvature and absorbs their total.
"""

from typing import NamedTuple

import numpy as np

from numeric.arrays import Floats, Ints, Numbers
from numeric.smo.compiling import compiled, compiled_inner
from numeric.smo.simd import REGISTER

PAD = REGISTER // 4
"""A group's share of a block is padded to a multiple of this."""

SMALLEST_SHARE = 64
"""However many groups there are, a block has room for this many variables of each it takes."""

MARGIN = 0.1
"""A variable at a bound is set aside if its gradient is this share of the violation too far from
its group's floor or ceiling to be in a violating pair."""

_WAS_NEW, _WAS_KEPT, _NEW, _KEPT = 1, 2, 3, 4
"""A variable's history: newly chosen or kept, for the last block or for the next."""

_BINS, _BIN_SHIFT = 1024, 46
"""Without the last 46 of a double's 52 fraction bits, 64 bins span a factor of 2 in the scores."""


class Variables(NamedTuple):
    """A `KernelQP`'s variables, with gradient values[channels, points] + `base`."""

    a: Floats
    lower: Floats
    upper: Floats
    base: Floats
    points: Ints
    channels: Ints


class Active(NamedTuple):
    """Group k's variables still in play are members[edges[k]:edges[k + 1]]; the last has no total.

    `g` is their gradient, in that order. `history` says how each variable got in the last block.
    """

    members: Ints
    edges: Ints
    g: Floats
    floors: Floats
    ceilings: Floats
    history: Numbers


class Block(NamedTuple):
    """Arrays for `pairs.descend`. Padding and the slack have member −1."""

    members: Ints
    points: Ints
    g: Floats
    a: Floats
    lower: Floats
    upper: Floats
    edges: Ints
    slack: int
    whole: bool


@compiled
def survey(x: Variables, values: Floats, active: Active) -> tuple[float, int]:
    """Return the violation and how many variables are free; shrink the active set."""
    members, edges, g, floors, ceilings, _ = active
    violation = 0.0
    for k in range(len(floors)):
        floor, ceiling = (0.0, 0.0) if k == len(floors) - 1 else (-np.inf, np.inf)
        for m in range(edges[k], edges[k + 1]):
            v = np.uintp(members[m])
            slope = values[np.uintp(x.channels[v]), np.uintp(x.points[v])] + x.base[v]
            g[m] = slope
            floor = max(floor, slope if x.a[v] > x.lower[v] else -np.inf)
            ceiling = min(ceiling, slope if x.a[v] < x.upper[v] else np.inf)
        floors[k], ceilings[k] = floor, ceiling
        violation = max(violation, floor - ceiling)

    end = start = free = 0
    for k in range(len(floors)):
        high, low = floors[k] + MARGIN * violation, ceilings[k] - MARGIN * violation
        for m in range(start, edges[k + 1]):
            v, slope = np.uintp(members[m]), g[m]
            members[np.uintp(end)], g[np.uintp(end)] = v, slope
            rises, falls = x.a[v] < x.upper[v], x.a[v] > x.lower[v]
            end += (rises & (slope <= high)) | (falls & (slope >= low))
            free += rises & falls
        start, edges[k + 1] = edges[k + 1], end
    return violation, free


@compiled
def points_of(x: Variables, active: Active, size: int) -> Ints:
    """The points that active variables sit on, ascending."""
    needed = np.zeros(size, np.uint8)
    for m in range(active.edges[-1]):
        needed[np.uintp(x.points[np.uintp(active.members[m])])] = 1
    points, count = np.empty(size + 1, np.intp), 0
    for point in range(size):
        points[np.uintp(count)] = point
        count += needed[point]
    return points[:count]


@compiled_inner
def _choose_worst(x: Variables, active: Active, k: int, rising: bool, wanted: int) -> int:
    """Choose about the `wanted` worst violators on one side of group k, and say how many.

    The very worst tend to be neighbours, and moving one of them mends the rest. To spread the
    choice, each score is lowered by a pseudo-random share of up to a half.
    The leading bits of a float are a logarithmic scale, so a histogram of them finds the cut.
    """
    start, stop = active.edges[k], active.edges[k + 1]
    floor, ceiling = active.floors[k], active.ceilings[k]
    scores = np.empty(stop - start + 1)
    places = np.empty(stop - start + 1, np.intp)
    count = np.uintp(0)
    state = active.g.view(np.uint64)[start]
    for m in range(start, stop):
        v = np.uintp(active.members[m])
        score = floor - active.g[m] if rising else active.g[m] - ceiling
        movable = x.a[v] < x.upper[v] if rising else x.a[v] > x.lower[v]
        state = state * np.uint64(6364136223846793005) + np.uint64(1)
        # The steepest pair keeps its score: a block without it may have no step to take.
        luck = np.int64(state >> np.uint64(40)) * (score < floor - ceiling)
        scores[count], places[count] = score * (1 - luck / 2**25), v
        count += np.uintp(movable & (score > 0) & (active.history[v] < _NEW))
    scores[count] = floor - ceiling
    bins = scores.view(np.int64)
    top, sizes = bins[count], np.zeros(_BINS, np.intp)
    for n in range(count):
        bins[n] = min(((top - bins[n] - 1) >> _BIN_SHIFT) + 1, _BINS - 1)
        sizes[bins[n]] += 1
    cut, left = 0, wanted
    while cut < _BINS - 1 and sizes[cut] < left:
        left -= sizes[cut]
        cut += 1
    # Ties at the cut are sampled evenly, since data often come sorted.
    chosen = credit = 0
    for n in range(count):
        if bins[n] == cut:
            credit += left
            if credit < sizes[cut]:
                continue
            credit -= sizes[cut]
        if bins[n] <= cut:
            active.history[places[n]] = _NEW
            chosen += 1
    return chosen


@compiled_inner
def _choose(x: Variables, active: Active, k: int, share: int) -> None:
    """Keep the last block's free variables, which stops zigzags, and add the worst violators."""
    left = share
    for was in (_WAS_NEW, _WAS_KEPT):
        for m in range(active.edges[k], active.edges[k + 1]):
            v = np.uintp(active.members[m])
            if active.history[v] == was and 2 * left > share and x.lower[v] < x.a[v] < x.upper[v]:
                active.history[v] = _KEPT
                left -= 1
    for side in range(2):
        left -= _choose_worst(x, active, k, side == 0, left // (2 - side))


@compiled
def select(x: Variables, active: Active, capacity: int) -> Block:
    """The next block: all active variables if there is room, else the worst of the worst groups."""
    room, groups = capacity + 4 * PAD, len(active.floors)
    members, points = np.empty(room, np.intp), np.empty(room, np.intp)
    edges = np.zeros(min(groups, room // PAD) + 1, np.intp)
    g, a, lower, upper = np.zeros(room), np.zeros(room), np.zeros(room), np.zeros(room)

    violations = np.empty(groups)
    violated = 0
    for k in range(groups):
        violations[k] = active.floors[k] - active.ceilings[k]
        violated += violations[k] > 0
    everyone = active.edges[-1] <= capacity
    share = capacity if everyone else max(capacity // max(violated, 1), SMALLEST_SHARE)

    size = taken = count = 0
    slack = -1
    for _ in range(groups):
        k = int(np.intp(0))
        for other in range(groups):
            k = other if violations[other] > violations[k] else k
        start, stop = active.edges[k], active.edges[k + 1]
        if size + min(stop - start, share) + PAD > room or violations[k] == -np.inf:
            break
        if violations[k] <= 0 and not everyone:
            break
        violations[k] = -np.inf
        if start == stop:
            continue
        if stop - start > share:
            _choose(x, active, k, share)
        multiplier = 0.0 if k == groups - 1 else (active.floors[k] + active.ceilings[k]) / 2
        for m in range(start, stop):
            v = active.members[m]
            if stop - start <= share or active.history[v] >= _NEW:
                members[size], points[size], g[size] = v, x.points[v], active.g[m] - multiplier
                a[size], lower[size], upper[size] = x.a[v], x.lower[v], x.upper[v]
                size += 1
                count += 1
        if k == groups - 1:
            slack, lower[size], upper[size] = size, -np.inf, np.inf
        while size % PAD or size == slack:
            members[size], points[size] = -1, points[0]
            size += 1
        taken += 1
        edges[taken] = size

    for m in range(active.edges[-1]):
        v = np.uintp(active.members[m])
        active.history[v] = max(active.history[v] - _WAS_KEPT, 0)
    return Block(
        members[:size],
        points[:size],
        g[:size],
        a[:size],
        lower[:size],
        upper[:size],
        edges[: taken + 1],
        slack,
        count == active.edges[-1],
    )


@compiled
def commit(x: Variables, block: Block, channels: int) -> tuple[Ints, Floats]:
    """Copy the block's variables back. Return the points that moved, and by how much a channel."""
    moved, count = np.empty(len(block.a), np.intp), 0
    for n in range(len(block.a)):
        moved[count] = n
        count += block.members[n] >= 0 and block.a[n] != x.a[block.members[n]]
    points, changes = np.empty(count, np.intp), np.zeros((channels, count))
    for s in range(count):
        v, new = block.members[moved[s]], block.a[moved[s]]
        points[s], changes[x.channels[v], s] = x.points[v], new - x.a[v]
        x.a[v] = new
    return points, changes
