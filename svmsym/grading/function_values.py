"""Comparing two duals in the same multipliers, by numbers aimed at what a proof left open.

Points of one domain are driven against each unproved constraint of the other, on ordinary data
and at scales beyond every number in that constraint. To find no violation is not enough, since
Σα ≤ 10⁶C holds for every N that can be tried. The constraint must also come no closer to being
violated at the extremes than it does on ordinary data.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from numeric.arrays import Floats, Numbers
from svmsym.algebra.notation import Notation
from svmsym.algebra.rewriting import degree
from svmsym.algebra.terms import Expr
from svmsym.compile.instance import Instance
from svmsym.duality.dual import written_condition
from svmsym.duality.program import is_multiplier
from svmsym.grading.concrete import MAX_UNKNOWNS, ConcreteProblem
from svmsym.grading.matching import Match
from svmsym.grading.reading import as_problem
from svmsym.grading.samples import (
    SEED,
    SIMPLE,
    extreme_instances,
    numbers_in,
    ordinary_instances,
    smallest_instance,
)
from svmsym.language import syntax
from svmsym.language.functions import has_corners
from svmsym.language.problem import Problem, WrittenConstraint
from svmsym.language.syntax import Node

ORDINARY_SETS = 8
ORDINARY_SIZES = (0.3, 2.0, 30.0)
"""The sizes of the multipliers that are tried first. The last exceeds every ordinary given."""
BEYOND, MAX_FACTOR = 1000, 10**40
"""An extreme scale is so many times the largest number in doubt, while its powers stay finite."""
LONG = 48
"""The length of an axis that stands for a large one."""
OUTSIDE, OUTSIDE_CURVED = 1e-8, 1e-3
"""The relative violation that is no round-off. A cone's tip magnifies that of the search."""
ROUND_OFF = 1e-8
"""A sum counts as 0 below this share of its terms, and of its change over the point's size."""
CLOSER = 1e-3
"""A constraint has come closer to being violated if its relative slack shrank by this share."""
ENOUGH_POINTS = 12
"""So many ordinary points, and so many extreme ones, must have been found in each domain."""


@dataclass(frozen=True)
class PointWitness:
    """The two dual functions at one point. None stands for a point outside that one's domain.

    `gap` is the size of their difference, which may be too small to show in their digits.
    """

    instance: Instance
    multipliers: dict[str, Numbers]
    claimed: float | None
    derived: float | None
    broken: WrittenConstraint | None = None
    gap: float = 0.0


@dataclass
class _DomainSearch:
    """One problem's domain, searched for points that break the other's `unproved` constraints.

    Each point that is found adds its violations of them to `ordinary` or to `extreme`.
    """

    problem: Problem
    unproved: list[WrittenConstraint]
    ordinary: list[list[float]] = field(default_factory=list)
    extreme: list[list[float]] = field(default_factory=list)

    @property
    def is_convincing(self) -> bool:
        if min(len(self.ordinary), len(self.extreme)) < ENOUGH_POINTS:
            return False
        near, far = np.max(self.ordinary, axis=0), np.max(self.extreme, axis=0)
        is_steady = far <= near + CLOSER * np.abs(near) + OUTSIDE
        return bool(np.all(is_steady & np.isfinite(near) & (near <= OUTSIDE)))


def compare_functions(
    primal: Problem, claimed: Problem, match: Match, notation: Notation
) -> PointWitness | int:
    """A witness, or else the number of points that confirm the match, which is 0 if in doubt."""
    mine, theirs = (as_problem(d, claimed, notation) for d in (match.claimed, match.derived))
    extra, missing = (
        [written_condition(c, notation)[0] for c in part] for part in (match.extra, match.missing)
    )
    searches = [_DomainSearch(theirs, extra)] * bool(extra or match.excess)
    searches += [_DomainSearch(mine, missing)] * bool(missing)
    doubted = [match.excess, *(c.expr for c in (*match.extra, *match.missing))]
    constraints = [c.expr for c in (*match.claimed.constraints, *match.derived.constraints)]
    is_affine = all(degree(expr, is_multiplier) <= 1 for expr in constraints)
    margin, excess = OUTSIDE if is_affine else OUTSIDE_CURVED, notation.write(match.excess)
    random = np.random.default_rng(SEED)
    for instance, sizes, is_extreme in _settings(primal, doubted, constraints):
        for search in searches:
            domain = ConcreteProblem(search.problem, instance, least_size=0)
            for x in _points(domain, search.unproved, sizes, random):
                violations = [domain.violation(link, x) for link in search.unproved]
                pairs = zip(search.unproved, violations, strict=True)
                failing = (c for c, v in pairs if v > margin and domain.is_regular(c.residual, x))
                broken = next(failing, None)
                gap = _gap(domain, excess, x) if broken is None else 0.0
                values = [
                    primal.sign * ConcreteProblem(problem, instance).value(x)
                    if problem is search.problem or broken is None
                    else None
                    for problem in (mine, theirs)
                ]
                if not np.isfinite([gap, *filter(None, values)]).all():
                    continue
                if broken is not None or gap:
                    multipliers = domain.layout.split(x)
                    return PointWitness(instance, multipliers, values[0], values[1], broken, gap)
                if not np.isnan(violations).any():
                    (search.extreme if is_extreme else search.ordinary).append(violations)
    own = numbers_in([match.derived.objective, *(c.expr for c in match.derived.constraints)])
    # A missing constraint may be there in a looser form, which follows and so is not in doubt.
    looser = (c.expr for c in match.claimed.constraints if match.missing)
    is_simple = max(numbers_in([*doubted, *looser]) - own, default=1) <= SIMPLE
    if not is_simple or any(map(_has_threshold, doubted)):
        return 0
    count = sum(len(search.ordinary) + len(search.extreme) for search in searches)
    return count * all(search.is_convincing for search in searches)


def _settings(
    primal: Problem, doubted: list[Expr], constraints: list[Expr]
) -> Iterator[tuple[Instance, Sequence[float], bool]]:
    """Data, the sizes of the multipliers to try on them, and whether either is extreme."""
    factor = min(BEYOND * max(numbers_in(doubted)), MAX_FACTOR)
    largest = ORDINARY_SIZES[-1]
    far = (largest * factor, 1 / (largest * factor))
    ordinary = list(islice(ordinary_instances(primal), ORDINARY_SETS))
    ordinary *= ORDINARY_SETS // len(ordinary)
    ordinary += [smallest_instance(primal)] * 2
    yield from ((instance, ORDINARY_SIZES, False) for instance in ordinary)
    yield from ((instance, far, True) for instance in ordinary[: ORDINARY_SETS // 2])
    names = {symbol.name for expr in (*doubted, *constraints) for symbol in expr.symbols}
    for instance in extreme_instances(primal, names, factor, LONG):
        yield instance, (largest / factor, 1.0, *far), True


def _points(
    domain: ConcreteProblem,
    aims: list[WrittenConstraint],
    sizes: Sequence[float],
    random: np.random.Generator,
) -> Iterator[Floats]:
    """For each size, the nearest point to a random target, and then to one beyond each aim.

    Those mostly lie on the boundary, so their mean comes last.
    """
    found = []
    for size in sizes if domain.layout.size <= MAX_UNKNOWNS else ():
        start = domain.projection(np.round(random.normal(0.3, 1, domain.layout.size), 2) * size)
        if start is not None:
            ends = (domain.projection(start + size * domain.ascent(link, start)) for link in aims)
            found += [start, *(end for end in ends if end is not None)]
    yield from found
    if found and domain.holds(mean := np.mean(found, axis=0)):
        yield mean


def _gap(domain: ConcreteProblem, excess: Node, x: Floats) -> float:
    """The objectives' difference, in which their shared terms hide nothing; NaN at a pole."""
    if not domain.is_regular(excess, x):
        return np.nan
    terms = domain.values(list(syntax.addends(excess)), x)
    size = np.abs(terms).sum() + np.abs(domain.changes(excess, x)).sum()
    return 0.0 if abs(terms.sum()) <= ROUND_OFF * size < np.inf else float(abs(terms.sum()))


def _has_threshold(expr: Expr) -> bool:
    """A term such as max(0, N − 60) is 0 up to a point, and gives no sign of what comes after."""
    return any(
        (has_corners(factor.head) and sum(map(len, factor.args)) > 1)
        or any(map(_has_threshold, factor.args))
        for factor in expr.factors()
    )
