"""Directions in which a conic program may be unbounded."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from numeric.arrays import Floats
from numeric.conic.program import (
    FARTHEST,
    ConicProgram,
    ConicSolution,
    Epigraph,
    Nonnegative,
    Zero,
    diagonal_blocks,
)
from numeric.conic.solver import solve_conic

STILL = 1e-5
"""An entry of a ray that is this much smaller than the largest is a solver's error."""


def rays(program: ConicProgram, found: ConicSolution) -> Iterator[Floats]:
    """Candidates. One along which the objective falls as slowly as −log t shows only in `found`."""
    yield nearest_ray(program, -program.q)
    if found.status != "infeasible":
        yield nearest_ray(program, np.nan_to_num(found.x))
    if found.status == "unbounded":
        yield found.x


def nearest_ray(program: ConicProgram, direction: Floats) -> Floats:
    """Among the directions in which no set ends and the objective never rises, or else 0."""
    size = len(program.q)
    is_shared = ((program.A != 0).sum(axis=0) > 1) | (program.q != 0)
    blocks, rows = [], [program.A[:0]]
    for block, places in program.split(np.arange(len(program.b))):
        part = program.A[places.ravel()]
        if isinstance(block, Epigraph):
            # A curve with a weight of 0 has a height that nothing else uses, and stops no ray.
            lines = _asymptotes(block) * (abs(part[1::2]) @ is_shared > 0)[:, None, None]
            block, part = Nonnegative(3 * block.count), diagonal_blocks(lines) @ part
        blocks.append(block)
        rows.append(part)
    A = sparse.vstack(rows, format="csr")
    aim, slope = (vector / (np.abs(vector).max() or 1) for vector in (direction, program.q))
    bent = program.P[np.flatnonzero(program.P.diagonal())]
    cone = ConicProgram(sparse.eye_array(size), -aim, A, np.zeros(A.shape[0]), tuple(blocks))
    cone = cone.with_rows(Nonnegative, sparse.csr_array(-slope[None]), np.zeros(1))
    ray = solve_conic(cone.with_rows(Zero, bent, np.zeros(bent.shape[0]))).best.x
    return _cleaned(program, np.nan_to_num(ray))


@np.errstate(all="ignore")
def _asymptotes(block: Epigraph) -> Floats:
    """Three rows (a, b) for each curve: it goes on for ever where every a·du + b·dt ≥ 0."""
    one, lines = np.ones(block.count), []
    for side, end in zip((-1, 1), block.ends, strict=True):
        near, far = (block.curve.slope(side * reach * one) for reach in (FARTHEST**0.5, FARTHEST))
        is_straight = np.isinf(end) & np.isfinite(far) & np.isclose(near, far)
        lines.append(np.where(is_straight, [-far, one], [-side * one, 0 * one]))
    # With neither asymptote, u is held and t can only rise.
    lines.append(np.array([0 * one, one * (lines[0][1] + lines[1][1] == 0)]))
    return np.moveaxis(np.array(lines), 2, 0)


def _cleaned(program: ConicProgram, ray: Floats) -> Floats:
    """What hardly changes along a ray is held exactly, or its error would grow with the ray."""
    ray = ray / (np.abs(ray).max() or 1)
    is_moving = np.abs(ray) > STILL
    ray, A = ray * is_moving, sparse.csr_array(program.A * is_moving)
    is_level = np.abs(A @ ray) <= STILL * (abs(A) @ np.abs(ray))
    held = sparse.vstack([program.P * is_moving, A[is_level]])
    return np.asarray(ray - lsqr(held, held @ ray, atol=0, btol=0, conlim=0)[0])
