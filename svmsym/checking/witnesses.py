"""Numbers that show a dual to be wrong: data on which the optima differ, or multipliers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import islice

import numpy as np

from numeric.arrays import Floats, Numbers
from svmsym.checking.searching import Landscape
from svmsym.compile.binding import instantiate
from svmsym.compile.functions import Functions
from svmsym.compile.instance import Instance
from svmsym.errors import UnsupportedError
from svmsym.kernels.kernel import make_kernel
from svmsym.language import syntax
from svmsym.language.problem import Problem, Symbol, WrittenConstraint
from svmsym.language.syntax import Node, Number
from svmsym.solving.options import SolverOptions
from svmsym.solving.pipeline import solve_instance

SEED = 5
DRAWS = 150
"""Random data may leave the primal without an optimum, so more sets are drawn than are used."""
SAME_OPTIMUM = 1e-6
OTHER_OPTIMUM = 1e-4
OUTSIDE = 1e-8
WELL_OUTSIDE = 1e-3
POINTS = 6
MAX_UNKNOWNS = 120
PARAMETERS = [Fraction(n, 20) for n in (40, 10, 60, 5, 2, 200, 15, 1, 8)]
"""Never 1, at which a forgotten factor or power would not show."""


@dataclass(frozen=True)
class DataWitness:
    """`derived` is the primal's optimum, and `claimed` the best value found for the user's dual."""

    instance: Instance
    derived: float
    claimed: float
    multipliers: dict[str, Numbers]


@dataclass(frozen=True)
class PointWitness:
    """The two dual functions at one point. None stands for a point outside that one's domain."""

    instance: Instance
    multipliers: dict[str, Numbers]
    claimed: float | None
    derived: float | None
    broken: WrittenConstraint | None = None


@dataclass
class Trials:
    """The data sets on which the optima agreed, each with the best point of the claimed dual."""

    agreed: list[tuple[Instance, float, Floats]] = field(default_factory=list)
    witness: DataWitness | None = None


def instances(primal: Problem) -> Iterator[Instance]:
    """Small whole numbers of the givens' types, the smallest sets first."""
    random = np.random.default_rng(SEED)
    axes = dict.fromkeys(axis for symbol in primal.symbols.values() for axis in symbol.axes)
    for draw in range(DRAWS if primal.givens or primal.sets else 1):
        sizes = {axis: int(random.integers(1 + (axis in primal.sets), 4)) for axis in axes}
        for size in [primal.data_set or next(iter(primal.sets))] if primal.sets else []:
            sizes[size] = int(random.integers(3, 5 + min(draw // 4, 3)))
        data = {d.symbol.name: _drawn(d.symbol, sizes, random) for d in primal.givens}
        yield instantiate(primal, {size: sizes.get(size, 2) for size in primal.sets} | data)


def _drawn(symbol: Symbol, sizes: dict[str, int], random: np.random.Generator) -> Numbers:
    shape = [sizes[axis] for axis in symbol.axes]
    if symbol.kind == "indicator" and len(shape) == 2:
        return np.eye(shape[1])[random.permutation(shape[0]) % shape[1]]
    if symbol.kind in ("sign", "indicator"):
        bits = random.integers(0, 2, int(np.prod(shape)))
        bits[:2] = [1, 0][: len(bits)] if shape else bits
        return np.reshape(2 * bits - 1 if symbol.kind == "sign" else bits, shape)
    if symbol.kind in ("positive", "nonnegative") or not shape:
        side = random.choice([-1, 1, 1]) if symbol.kind == "real" else 1
        return np.asarray(np.array(PARAMETERS)[random.integers(0, len(PARAMETERS), shape)] * side)
    return np.asarray(random.integers(-3, 4, shape))


def compare_optima(functions: Functions, claimed: Problem, count: int) -> Trials:
    """Until they differ, or `count` data sets have been tried."""
    primal, trials = functions.duality.primal, Trials()
    random = np.random.default_rng(SEED)
    for instance, optimum in islice(_solved(functions), count):
        landscape = Landscape(claimed, instance)
        if landscape.layout.size > MAX_UNKNOWNS:
            continue
        target, size = primal.sign * optimum, max(abs(optimum), 0.1)
        heights: list[float] = []
        for start in _starts(landscape, random):
            summit = landscape.summit(start, size)
            if summit is None or abs(landscape.height(summit)) > 1e6 * size:
                x = _beyond(landscape, start, target + size)
            else:
                x = summit
            height = landscape.height(x)
            if abs(height - target) <= SAME_OPTIMUM * size:
                trials.agreed.append((instance, target, x))
                break
            # Above the optimum, one point is proof. Below it, every search must end alike.
            heights += [height] * (x is summit)
            is_settled = len(heights) == 3 and np.ptp(heights) <= SAME_OPTIMUM * size
            if abs(height - target) > OTHER_OPTIMUM * size and (height > target or is_settled):
                multipliers = landscape.layout.split(x)
                trials.witness = DataWitness(instance, optimum, primal.sign * height, multipliers)
                return trials
    return trials


def _solved(functions: Functions) -> Iterator[tuple[Instance, float]]:
    """An optimum of 0 is mostly that of multipliers that are 0, and so shows little."""
    trivial = []
    for instance in instances(functions.duality.primal):
        try:
            result = solve_instance(
                functions, instance, make_kernel("linear"), SolverOptions(witnesses=False)
            )
        except (UnsupportedError, ZeroDivisionError):
            continue
        optimum = result.primal_objective
        if result.status == "optimal" and optimum is not None and np.isfinite(optimum):
            if abs(optimum) > OTHER_OPTIMUM:
                yield instance, optimum
            else:
                trivial.append((instance, optimum))
    yield from trivial


def _starts(landscape: Landscape, random: np.random.Generator) -> Iterator[Floats]:
    """The middle of two points of the domain, which keeps off most of its boundary."""
    for _ in range(3):
        ends = [landscape.nearest(random.normal(0.3, 0.5, landscape.layout.size)) for _ in range(2)]
        if found := [end for end in ends if end is not None]:
            middle = np.mean(found, axis=0)
            yield middle if landscape.holds(middle) else found[0]


def _beyond(landscape: Landscape, start: Floats, height: float) -> Floats:
    """For a dual that seems unbounded: a search that is not allowed far past that height."""
    problem = landscape.problem
    ceiling = Number(Fraction(-problem.sign * height))
    cap = WrittenConstraint(problem.objective, "<=" if problem.sign < 0 else ">=", ceiling)
    capped = replace(problem, constraints=(*problem.constraints, cap))
    x = Landscape(capped, landscape.instance).summit(start, max(abs(height), 1))
    return start if x is None else x


def compare_functions(
    primal: Problem, claimed: Problem, derived: Problem, excess: Node, count: int, flat: bool
) -> tuple[PointWitness | None, int]:
    """At points of either domain, near and far. Also returns at how many the values agreed.

    `excess` is the difference of the objectives, in which their shared terms hide nothing. The
    domains are `flat` if all their constraints are affine, which lets the smallest breach count.
    """
    random = np.random.default_rng(SEED)
    trees = (link.residual for link in claimed.constraints)
    numbers = [p.value for tree in trees for p in syntax.walk(tree) if isinstance(p, Number)]
    scales = [
        0.3,
        2,
        0.05,
        30,
        10 * max([10, *(float(n if n < 10**12 else 10**12) for n in numbers)]),
    ]
    scales *= 1 if primal.givens else POINTS
    margin, agreed = OUTSIDE if flat else WELL_OUTSIDE, 0
    for instance in islice(instances(primal), count):
        mine, theirs = Landscape(claimed, instance), Landscape(derived, instance)
        targets = [np.round(random.normal(0.3, 1, mine.layout.size) * s, 2) for s in scales]
        for inside, other in ((theirs, mine), (mine, theirs)):
            for x in _points(inside, targets):
                links = other.problem.constraints
                broken = next((c for c in links if _breaks(other, c, x, margin)), None)
                if broken is None and not inside.is_regular(excess, x):
                    continue
                values = [
                    primal.sign * own.height(x) if own is inside or broken is None else None
                    for own in (mine, theirs)
                ]
                if not np.isfinite([value or 0 for value in values]).all():
                    continue
                if broken is None and not _is_nonzero(inside, excess, x):
                    agreed += 1
                    continue
                point = mine.layout.split(x)
                return PointWitness(instance, point, values[0], values[1], broken), agreed
    return None, agreed


def _points(landscape: Landscape, targets: list[Floats]) -> Iterator[Floats]:
    """The nearest to each target, which is mostly on the boundary, and then means of those."""
    found = []
    for target in targets:
        if (x := landscape.nearest(target)) is not None:
            found.append(x)
            yield x
    means = (np.mean(found[:end], axis=0) for end in range(2, len(found) + 1))
    yield from filter(landscape.holds, means)


def _breaks(landscape: Landscape, link: WrittenConstraint, x: Floats, margin: float) -> bool:
    return landscape.breach(link, x) > margin and landscape.is_regular(link.residual, x)


def _is_nonzero(landscape: Landscape, tree: Node, x: Floats) -> bool:
    terms = landscape.values(list(syntax.addends(tree)), x)
    rounding = 1e-7 * np.abs(terms).sum() + 1e-9 * max(1, np.abs(x).max(initial=0))
    return bool(abs(terms.sum()) > rounding)
