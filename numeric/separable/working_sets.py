"""Newton's method on a few of very many weights, where kinks hold most of the others at 0.

The columns that are left out are constraints of the dual that are not yet imposed. Those that a
solution breaks the most join the working set.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from numeric.arrays import Floats, Ints
from numeric.forms import Tolerance
from numeric.separable.design import Design, Part
from numeric.separable.kinks import Kinks, working_set
from numeric.separable.program import Point, SeparableProgram, SeparableSolution, measured

Marks = NDArray[np.bool_]
Solver = Callable[[SeparableProgram, Tolerance, Point | None], SeparableSolution]

MANY_KINKS = 1000
"""With fewer, a Newton step on all the weights is quick."""
ROUGH = Tolerance(gap=1e-3)
"""Enough for a working set that has yet to grow."""
FEW = 0.1
"""Once no more than this share of the working set want to join it, it is solved in earnest."""
MOST_ROUNDS = 30


def suits(kinks: Kinks) -> bool:
    design, blocks = kinks.program.design, kinks.program.terms.blocks
    return bool(
        len(kinks.variables) >= max(MANY_KINKS, design.width / 2)
        and np.bincount(kinks.columns).max() == 1
        and not design.kernels
        and (
            not blocks
            or blocks.are_balls
            or (blocks.of[kinks.variables] == len(blocks.levels)).all()
        )
    )


def rounds(
    kinks: Kinks, tolerance: Tolerance, start: Point | None, solve: Solver
) -> Iterator[SeparableSolution]:
    program, design = kinks.program, kinks.program.design
    terms, is_chosen, aim = program.terms, np.ones(design.width, bool), ROUGH
    is_chosen[kinks.columns] = False
    # Before there is a solution, the gains of the variables tell which columns may matter.
    a, u = start or Point(
        -terms.cost / np.where(terms.ridge > 0, terms.ridge, 1), np.zeros(design.width)
    )
    z, steps = _without_kinks(kinks, a), 0
    wishes = np.abs(_absorbed(kinks, z)[1] if start else z)
    for _ in range(MOST_ROUNDS):
        is_chosen[working_set(np.where(is_chosen, 1.0, u), wishes)] = True
        narrow, chosen = _restricted(design, _with_whole_balls(kinks, is_chosen))
        smaller = replace(
            program,
            design=narrow,
            offset=program.offset[chosen],
            curvature=program.curvature[chosen],
        )
        found = solve(smaller, aim, start and Point(start.a, start.u[chosen]))
        if not found.measure.meets(aim):
            return
        is_chosen[chosen], steps, u = True, steps + found.steps, np.zeros(design.width)
        u[chosen], a, signed = found.point.u, found.point.a.copy(), found.bound_multipliers.copy()
        is_left = ~is_chosen[kinks.columns]
        values, breaches = _absorbed(kinks, _without_kinks(kinks, a))
        a[kinks.variables[is_left]], signed[kinks.variables[is_left]] = values[is_left], 0
        start, wishes, z = (
            Point(a, u),
            np.where(is_chosen, 0, np.abs(breaches)),
            design.transposed(a),
        )
        z += program.offset
        measure = measured(program, start, u, (z, z), 0 * signed, terms.ridge)
        measure = measure._replace(
            gap=measure.gap + found.measure.gap - found.measure.balance,
            violation=max(measure.violation, found.measure.violation),
        )
        yield replace(
            found, point=start, image=u, bound_multipliers=signed, measure=measure, steps=steps
        )
        if not wishes.any() and aim is tolerance:
            return
        aim = tolerance if np.count_nonzero(wishes) < FEW * len(chosen) else aim


def _without_kinks(kinks: Kinks, a: Floats) -> Floats:
    others = a.copy()
    others[kinks.variables] = 0
    return kinks.program.design.transposed(others) + kinks.program.offset


def _absorbed(kinks: Kinks, z: Floats) -> tuple[Floats, Floats]:
    """The values of the kinks' variables that come nearest to cancelling z, and what is left."""
    terms, own = kinks.program.terms, kinks.variables
    values = np.clip(-z[kinks.columns] / kinks.slopes, terms.lower[own], terms.upper[own])
    if (blocks := terms.blocks) is not None and blocks.are_balls:
        squares = np.bincount(blocks.of[own], values**2, len(blocks.levels) + 1)[:-1]
        values = values * blocks.spread(np.fmin(blocks.levels / np.sqrt(squares), 1), 1)[own]
    left = np.zeros(len(z))
    left[kinks.columns] = np.where(
        values == -z[kinks.columns] / kinks.slopes, 0, z[kinks.columns] + values * kinks.slopes
    )
    return values, left


def _with_whole_balls(kinks: Kinks, is_chosen: Marks) -> Marks:
    if (blocks := kinks.program.terms.blocks) is not None and blocks.are_balls:
        of = blocks.of[kinks.variables]
        is_touched = np.bincount(of, is_chosen[kinks.columns], len(blocks.levels) + 1)[:-1] > 0
        is_chosen[kinks.columns] |= np.append(is_touched, False)[of]
    return is_chosen


def _restricted(design: Design, is_chosen: Marks) -> tuple[Design, Ints]:
    """With the chosen columns, and those that have one's feature and another's channel."""
    for part in design.parts:
        if part.points is not None:
            table = is_chosen[part.columns].reshape(part.channels, -1)
            table[0, 0] |= not table.any()
            table[:] = np.outer(table.any(axis=1), table.any(axis=0))
    chosen, parts = np.flatnonzero(is_chosen), []
    for part in design.parts:
        start, stop = chosen.searchsorted([part.columns.start, part.columns.stop]).tolist()
        table = is_chosen[part.columns].reshape(part.channels, -1)
        channels, features = (np.flatnonzero(table.any(axis=axis)) for axis in (1, 0))
        mixing, points = part.mixing, part.points
        if len(channels) < part.channels:
            firsts = np.arange(0, mixing.shape[1], part.channels)
            mixing = mixing[:, np.add.outer(firsts, channels).ravel()]
        if points is not None and len(features) < points.shape[1]:
            points = (
                points.take(features, axis=1)
                if isinstance(points, np.ndarray)
                else points[:, features]
            )
        if start < stop:
            parts.append(Part(mixing, points, slice(start, stop)).compacted())
    return replace(design, parts=tuple(parts), width=len(chosen)), chosen
