"""How far inside its constraints a conic program can get, and what follows if it cannot.

If no point lies strictly inside the curved sets, Slater's condition fails. The multipliers of the
search for one then expose a face of each set, on which every feasible point lies (Borwein and
Wolkowicz). The program on those faces is regular, so its optimum can be found to all digits.
Multipliers exist exactly if that optimum stays when each face gives way to its tangent plane.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from numeric.arrays import Floats, Ints
from numeric.conic.perspectives import PerspectiveCone
from numeric.conic.program import (
    ConicProgram,
    ConicSolution,
    Epigraph,
    Matrix,
    Nonnegative,
    SecondOrder,
    Zero,
    diagonal_blocks,
)
from numeric.conic.semidefinite import Semidefinite, congruence, packing, triangle
from numeric.conic.solver import solve_conic

HUGE = 1e3
"""Multipliers this many times the objective's slope may be on their way to infinity."""
NEGLIGIBLE = 1e-7
"""The share of the largest multiplier, slack or objective below which another counts as 0."""
NO_DEPTH = 1e-15
"""The share of its terms to which a depth is known."""


def deepest(program: ConicProgram, inward: Floats) -> tuple[float, ConicSolution]:
    """The largest depth ≤ 1 for which s − depth·inward is feasible.

    If it is negative, the multipliers weight the constraints into a contradiction.
    """
    size = len(program.q)
    depth = np.eye(1, size + 1, size)
    A = sparse.hstack([program.A, sparse.csr_array(-inward[:, None])], format="csr")
    search = replace(program, P=sparse.csr_array((size + 1, size + 1)), q=-depth[0], A=A)
    found = solve_conic(search.with_rows(Nonnegative, sparse.csr_array(-depth), np.ones(1))).best
    reached = -np.inf if found.status == "infeasible" else float(found.x[-1])
    return reached, replace(found, x=found.x[:-1], z=found.z[:-1])


def _inward(program: ConicProgram) -> Floats:
    """Into the curved sets: the height of an epigraph, and the axis of a cone."""
    inward = np.zeros(len(program.b))
    for block, part in program.split(inward):
        if isinstance(block, Semidefinite):
            part[:] = block.identity
        elif isinstance(block, PerspectiveCone):
            part[:] = block.axis
        else:
            part[:, int(isinstance(block, Epigraph))] = block.width > 1
    return inward


def optimum_without_multipliers(program: ConicProgram, found: ConicSolution) -> Floats | None:
    """The optimal x, if it is shown to have no multipliers. `found` is an attempt at both."""
    with np.errstate(all="ignore"):
        rows, ends, sides = _steep_ends(program)
        room = sides * ((program.A @ found.x + program.b)[rows] - ends)
        slope = np.abs(program.P @ found.x + program.q).max(initial=0)
        is_curved = any(block.width > 1 for block in program.blocks)
        is_tame = found.is_polished and np.abs(found.z).max(initial=0) <= HUGE * slope
        has_point = found.status in ("optimal", "unconverged")
        if not (is_curved and has_point) or (is_tame and (room > NEGLIGIBLE).all()):
            return None
        exposed = _exposed(program, rows, ends, sides)
        if exposed is None:
            return None
        on_faces = solve_conic(_on_faces(program, *exposed)).best
        if not on_faces.is_polished:
            return None
        at = program.A @ on_faces.x + program.b
        on_planes = solve_conic(_on_faces(program, *exposed, flattened_at=at)).best
    terms = np.abs(on_faces.x) @ np.abs(program.P @ on_faces.x + program.q)
    gain = program.value(on_faces.x) - program.value(on_planes.x)
    is_lower = on_planes.status == "optimal" and gain > NEGLIGIBLE * max(terms, 1)
    return on_faces.x if is_lower or on_planes.status == "unbounded" else None


def _steep_ends(program: ConicProgram) -> tuple[Ints, Floats, Floats]:
    """The rows u, the ends, and their sides, where a curve ends as √u does: with no tangent."""
    found = [np.empty((3, 0))]
    for block, rows in program.split(np.arange(len(program.b))):
        for side, end in (
            zip((1, -1), block.ends, strict=True) if isinstance(block, Epigraph) else ()
        ):
            is_steep = np.isfinite(end + block.curve.value(end)) & np.isinf(block.curve.slope(end))
            found.append(np.array([rows[:, 0], end, np.full(len(end), side)])[:, is_steep])
    rows, ends, sides = np.hstack(found)
    return rows.astype(np.intp), ends, sides


def _exposed(
    program: ConicProgram, rows: Ints, ends: Floats, sides: Floats
) -> tuple[Floats, Floats] | None:
    """A point s of each set's face, and the normal there. None if Slater's condition holds."""
    count = len(program.b)
    wider = program.with_rows(
        Nonnegative, program.A[rows] * sides[:, None], sides * (program.b[rows] - ends)
    )
    depth, found = deepest(wider, np.append(_inward(program), np.ones(len(rows))))
    terms = np.abs(found.z) @ (abs(wider.A) @ np.abs(found.x) + np.abs(wider.b))
    if not found.is_polished or abs(depth) > NO_DEPTH * terms + 10 * found.error:
        return None
    s, z = program.A @ found.x + program.b, found.z
    z = z * (np.abs(z) > NEGLIGIBLE * np.abs(z).max())
    z, is_held = z[:count], z[count:] > 0
    s[rows[is_held]], z[rows[is_held]] = ends[is_held], sides[is_held]
    for block, points, normals in program.split(s, z):
        if isinstance(block, PerspectiveCone) and normals.any():
            return None  # The faces of these cones are not worked out, so nothing is shown.
        if isinstance(block, Epigraph):
            points[:, 1] = block.curve.value(np.clip(points[:, 0], *block.ends))
    return s, z


def _on_faces(
    program: ConicProgram, s: Floats, z: Floats, flattened_at: Floats | None = None
) -> ConicProgram:
    """With each exposed set cut down to its face, or replaced by its tangent plane at a point."""
    A, b, result = program.A, program.b, program
    is_replaced = np.zeros(len(b), dtype=bool)
    at = s if flattened_at is None else flattened_at
    for block, rows, normals, points in program.split(np.arange(len(b)), z, at):
        is_exposed = normals.any(axis=1)
        if block.width == 1 or not is_exposed.any():
            continue
        is_replaced[rows[is_exposed]] = True
        if isinstance(block, Semidefinite):
            for own in np.flatnonzero(is_exposed):
                point = None if flattened_at is None else points[own]
                result = _on_matrix_face(result, block, rows[own], normals[own], point)
            continue
        rows, normals = rows[is_exposed].ravel(), normals[is_exposed]
        normals = normals / np.linalg.norm(normals, axis=1, keepdims=True)
        # The face of an epigraph is a point. That of a cone is an edge, or else the tip.
        edges, has_plane = 0 * normals, np.full(len(normals), flattened_at is not None)
        origin = s[rows]
        if isinstance(block, SecondOrder):
            mirrored = normals * np.append(1, -np.ones(block.width - 1))
            edges = mirrored * ((normals * mirrored).sum(axis=1, keepdims=True) <= NEGLIGIBLE)
            has_plane &= points[is_exposed, 0] > NEGLIGIBLE * np.abs(at).max()
            origin = 0 * origin
        across = np.eye(block.width) - edges[:, :, None] * edges[:, None]
        held = across * ~has_plane[:, None, None]
        signed = np.where(has_plane[:, None], normals, edges)[:, None]
        for kind, parts in ((Zero, held), (Nonnegative, signed)):
            matrix = diagonal_blocks(parts)[parts.any(axis=2).ravel()]
            result = result.with_rows(kind, matrix @ A[rows], matrix @ (b[rows] - origin))
    # The rows of a replaced set keep their place, and hold a constant point well inside it.
    inside = _inward(program)
    for block, points in program.split(inside):
        if isinstance(block, Epigraph):
            points += np.column_stack([block.inside(), block.curve.value(block.inside())])
    kept = np.append(~is_replaced, np.ones(len(result.b) - len(b)))
    A = sparse.csr_array(result.A * kept[:, None])
    A.eliminate_zeros()
    return replace(result, A=A, b=np.append(np.where(is_replaced, inside, b), result.b[len(b) :]))


def _on_matrix_face(
    program: ConicProgram, block: Semidefinite, rows: Ints, normal: Floats, point: Floats | None
) -> ConicProgram:
    """On the face that a normal Z exposes, XZ = 0, and X is semidefinite on the null space of Z.

    The tangent cone at a point only asks that X be semidefinite on the null space of that point.
    """
    (values,), (vectors,) = block.spectra((normal if point is None else point)[None])
    is_null = values <= NEGLIGIBLE * max(values[-1], point is not None)
    A, b, null = program.A[rows], program.b[rows], vectors[:, is_null]
    if point is None:
        held: Matrix = sparse.csr_array(congruence(vectors, vectors[:, ~is_null]))
        program = program.with_rows(Zero, held @ A, held @ b)
    if not (order := null.shape[1]):
        return program
    kept: Matrix = sparse.csr_array(packing(order) @ congruence(null, null))
    return program.with_block(Semidefinite(1, triangle(order)), kept @ A, kept @ b)
