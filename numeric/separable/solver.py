"""Choosing among the methods for a `SeparableProgram`.

| the program | goes to |
|---|---|
| small, or behind a kernel | `newton`, with no compiled loops |
| a smooth loss and a kink in each weight | `kinks` |
| any loss, with very many kinks or groups of weights | `working_sets` |
| piecewise quadratic, with many features | `coordinates` |
| piecewise quadratic, in blocks | `coordinates` for a start |
| any other, or one that those leave unfinished | `newton` |
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from numeric import readiness
from numeric.forms import Tolerance
from numeric.separable import coordinates, working_sets
from numeric.separable.design import SAMPLE, Design, Part
from numeric.separable.kernels import USUAL_PRODUCTS
from numeric.separable.kinks import Kinks
from numeric.separable.newton import Newton
from numeric.separable.offsets import centred
from numeric.separable.program import Point, SeparableProgram, SeparableSolution

WORTH_COMPILING = 2e5
"""With fewer numbers in the data, Newton's method is done before compiled code has loaded."""
MOSTLY_ZEROS = 0.15
"""Dense data with no more than this share of entries are quicker in a sparse matrix."""
FEW_COLUMNS = 1000
"""Up to here a Newton step costs no more than some passes of coordinate descent."""
PASSES_FOR_START, MOST_PASSES = 12, 300
"""The passes of coordinate descent that give Newton's method a start, and their limit otherwise."""
PATIENCE = 25
"""After so many solutions that do not halve the gap, round-off or a missing optimum is to blame."""


def solve_separable(
    program: SeparableProgram, tolerance: Tolerance, start: Point | None = None
) -> SeparableSolution:
    """The first solution that meets the tolerance, or else the one with the least gap.

    `start` may solve a like program, as in a search over a weight.
    """
    design = _laid_out(program.design)
    program, steps = replace(program, design=design), 0
    with np.errstate(all="ignore"), design.threads():
        if found := _best(_by_special_methods(program, tolerance, start), tolerance):
            if found.measure.meets(tolerance):
                return centred(program, found)
            start, steps = found.point if np.isfinite(found.measure.gap) else None, found.steps
        elif not start and design.is_large and program.terms.blocks and coordinates.suits(program):
            descent = coordinates.CoordinateDescent(program, None)
            steps, start = len(list(descent.sweeps(PASSES_FOR_START))), descent.point
        found = centred(program, _by_newton(program, tolerance, start))
    return replace(found, steps=found.steps + steps)


def _by_newton(
    program: SeparableProgram, tolerance: Tolerance, start: Point | None
) -> SeparableSolution:
    found = _best(Newton(program, tolerance, start).rounds(), tolerance)
    assert found is not None
    return found


def _laid_out(design: Design) -> Design:
    for gram, _ in design.kernels:
        readiness.expect_products(USUAL_PRODUCTS * gram.work(len(gram)))
    if design.entries < WORTH_COMPILING or design.kernels:
        return design
    return replace(design, parts=tuple(map(_compressed, design.parts)), is_large=True)


def _compressed(part: Part) -> Part:
    """With dense points in a sparse matrix, if a sample of them is mostly zeros."""
    points = part.points
    if not (isinstance(points, np.ndarray) and points.flags.c_contiguous and len(points) > SAMPLE):
        return part
    sample = points[:: len(points) // SAMPLE]
    share = np.count_nonzero(sample) / sample.size
    room = int(2 * share * points.size) + 2 * points.shape[1]
    if share > MOSTLY_ZEROS or room > np.iinfo(np.int32).max:
        return part
    from numeric.separable.loops import compress

    starts, places = np.zeros(len(points) + 1, np.int32), np.empty(room, np.int32)
    if not compress(
        np.require(points, float, ["C", "W"]), starts, places, entries := np.empty(room)
    ):
        return part
    arrays = entries[: starts[-1]], places[: starts[-1]], starts
    return replace(part, points=sparse.csr_array(arrays, points.shape))


def _by_special_methods(
    program: SeparableProgram, tolerance: Tolerance, start: Point | None
) -> Iterator[SeparableSolution]:
    design = program.design
    kinks = Kinks(program) if design.is_large and design.parts[1:] else None
    if kinks and kinks.suits:
        yield from kinks.steps(tolerance, start)
    elif kinks and working_sets.suits(kinks):
        yield from working_sets.rounds(kinks, tolerance, start, _by_newton)
    elif design.is_large and design.width > FEW_COLUMNS and coordinates.suits(program):
        yield from coordinates.CoordinateDescent(program, start).rounds(tolerance, MOST_PASSES)


def _best(solutions: Iterator[SeparableSolution], tolerance: Tolerance) -> SeparableSolution | None:
    best, mark, waited = None, np.inf, 0
    for latest in solutions:
        if latest.measure.meets(tolerance):
            return latest
        # The gap of a first point may be 0, while its equalities are far from met.
        gap = latest.measure.gap or np.inf
        best = latest if best is None or gap <= (best.measure.gap or np.inf) else best
        mark, waited = (gap, 0) if gap < mark / 2 else (mark, waited + 1)
        if waited > PATIENCE:
            break
    return best
