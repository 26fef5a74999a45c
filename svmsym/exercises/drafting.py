"""Random problems that should have a simple optimum. These only propose: `solve` has to agree."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from math import gcd
from typing import Any

import numpy as np
from numpy.random import RandomState

from numeric.arrays import Floats, Numbers
from svmsym.exercises.request import Specification
from svmsym.kernels.kernel import Kernel
from svmsym.language import syntax
from svmsym.language.syntax import Name
from svmsym.language.writer import write
from svmsym.render.arrays import times

BATCH, BATCHES = 2000, 400
"""So many random choices of support vectors are fitted at once, and so many times."""
FROM_A_BATCH = 8
DENOMINATORS = (8, 16, 36, 72)
"""The common denominator that is allowed in the first quarter of the search, the second, …"""
LARGEST_VALUE = 12
COSTS = (0.25, 0.5, 1.0, 2.0, 4.0)
VARIABLES = ("x", "y", "z")
ROUNDING = 1e-7
"""Floats this close to a whole number, a bound or the margin count as being on it."""


@dataclass(frozen=True)
class Draft:
    """Two drafts with one `core` have the same working. `probe` is a point to classify."""

    core: object
    data: dict[str, Any]
    probe: tuple[int, ...]


def classifiers(request: Specification, kernel: Kernel, random: RandomState) -> Iterator[Draft]:
    """Draw the support vectors, fit a function to them, and add points that leave it optimal."""
    reach = request.reach
    lattice = np.array(list(product(range(-reach, reach + 1), repeat=request.dimension)))
    gram = kernel.evaluate(lattice[:, None].astype(float), lattice[None].astype(float))
    for batch in range(BATCHES):
        free, cost = request.support, 0.0
        if request.kind == "soft-margin":
            free = random.randint(2, min(request.most_free, request.support - 1) + 1)
            cost = COSTS[random.randint(len(COSTS))]
        places, signs, alpha, b = _fitted(gram, request.support, free, cost, random)
        figures = np.column_stack([alpha, b])
        is_simple = _is_simple(figures, DENOMINATORS[batch * len(DENOMINATORS) // BATCHES])
        for k in np.flatnonzero(is_simple)[:FROM_A_BATCH]:
            f = (alpha[k] * signs[k]) @ gram[places[k]] + b[k]
            others = _outside(f, places[k], request.points - request.support + 1, random)
            if others is None:
                continue
            chosen = np.append(places[k], others[1:])
            labels = np.append(signs[k], np.sign(f[others[1:]])).astype(int)
            order = np.lexsort((chosen, labels))
            data = {"x": lattice[chosen[order]].tolist(), "y": labels[order].tolist()}
            data |= {"C": Fraction(cost)} if cost else {}
            core = frozenset(zip(places[k], signs[k], strict=True))
            yield Draft(core, data, tuple(lattice[others[0]].tolist()))


def _fitted(
    gram: Numbers, support: int, free: int, cost: float, random: RandomState
) -> tuple[Numbers, Numbers, Floats, Floats]:
    """A batch of support vectors with their labels, α and b, where these meet the KKT conditions.

    The first `free` lie on the margin. The others have α = `cost`, and lie strictly within it.
    """
    places = random.randint(len(gram), size=(BATCH, support))
    signs = 2 * random.randint(2, size=(BATCH, support)) - 1
    Q = gram[places[:, :, None], places[:, None]] * signs[:, :, None] * signs[:, None]
    # Times (α, b), its rows give yᵢf(xᵢ) for each point and then Σαᵢyᵢ.
    bordered = np.block([[Q, signs[:, :, None]], [signs[:, None], np.zeros((BATCH, 1, 1))]])
    unknown = [*range(free), support]
    system = bordered[:, unknown][:, :, unknown]
    aims = np.append(np.ones(free), 0) - cost * bordered[:, unknown, free:support].sum(axis=2)
    is_regular = np.abs(np.linalg.det(system)) > 0.5  # a whole number
    system[~is_regular] = np.eye(free + 1)
    found = np.full((BATCH, support + 1), cost)
    found[:, unknown] = np.linalg.solve(system, aims[..., None])[..., 0]
    margins = np.einsum("kij,kj->ki", bordered[:, free:support], found)
    holds = is_regular & np.diff(np.sort(places)).all(axis=1)
    holds &= (found[:, :free] > ROUNDING).all(axis=1) & (margins < 1 - ROUNDING).all(axis=1)
    holds &= (found[:, :free] < (cost or np.inf) - ROUNDING).all(axis=1)
    return places[holds], signs[holds], found[holds, :-1], found[holds, -1]


def _is_simple(rows: Floats, denominator: int) -> Numbers:
    """Which rows are small numbers with a common denominator up to this one."""
    # Each denominator in the lower half of the range has a multiple in the upper half.
    multiples = rows[:, None] * np.arange(denominator // 2 + 1, denominator + 1)[:, None]
    is_whole = np.asarray((np.abs(multiples - multiples.round()) < ROUNDING).all(axis=2))
    return np.asarray(is_whole.any(axis=1) & (np.abs(rows) < LARGEST_VALUE + ROUNDING).all(axis=1))


def _outside(f: Floats, taken: Numbers, count: int, random: RandomState) -> Numbers | None:
    """Places beyond the margin, from the two sides in turn for as long as both have some."""
    places = random.permutation(np.setdiff1d(np.flatnonzero(np.abs(f) > 1 + ROUNDING), taken))
    is_above = f[places] > 0
    turns = np.where(is_above, np.cumsum(is_above), np.cumsum(~is_above))
    return places[np.argsort(turns, kind="stable")][:count] if len(places) >= count else None


def plain_problems(request: Specification, random: RandomState) -> Iterator[str]:
    """Choose the optimum and its multipliers, and let stationarity give the objective's slopes."""
    size, names = request.dimension, list(map(Name, VARIABLES[: request.dimension]))
    for _ in range(BATCH * 10):
        doubled = random.randint(-4, 7, size)  # twice the optimum
        curvatures = random.randint(1, 4, size)
        normals = random.randint(-2, 3, (request.points, size))
        is_active = random.permutation(request.points) < request.support
        rooms = np.where(is_active, 0, random.randint(1, 7, request.points))
        limits, halves = np.divmod(normals @ doubled + rooms, 2)
        multipliers = random.randint(1, 6, request.points) * is_active
        slopes = -curvatures * doubled - multipliers @ normals
        rows = np.column_stack([normals, limits]).tolist()
        is_tidy = not halves.any() and normals.any(axis=1).all() and all(gcd(*r) == 1 for r in rows)
        rank = np.linalg.matrix_rank(np.vstack([normals[is_active], np.zeros(size)]))
        if not is_tidy or rank < request.support or len(set(map(tuple, rows))) < len(rows):
            continue
        squares = [syntax.apply("^", name, syntax.number(2)) for name in names]
        objective = _written([*curvatures.tolist(), *slopes.tolist()], [*squares, *names])
        lines = [f"find {', '.join(VARIABLES[:size])}", "", f"minimize {objective}", "subject to"]
        for number, row in enumerate(rows, start=1):
            side = 1 if next(filter(None, row)) > 0 else -1
            *normal, limit = (side * entry for entry in row)
            relation = "<=" if side > 0 else ">="
            lines.append(f"  lambda{number}: {_written(normal, names)} {relation} {limit}")
        yield "\n".join(lines) + "\n"


def _written(coefficients: list[int], terms: list[Any]) -> str:
    return write(syntax.add(map(times, coefficients, terms)))
