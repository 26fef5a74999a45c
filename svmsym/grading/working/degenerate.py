"""Points at which a multiplier and its constraint are both 0, which random data seldom have.

A strict inequality, as in αᵢ = C ⇒ ξᵢ > 0, may fail at such a point and hold at every other.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

from svmsym.grading.working.judging import Judge
from svmsym.grading.working.regions import Claim, at_first, first_entry, held_on
from svmsym.language import syntax
from svmsym.language.syntax import ZERO, Node

MOST_PAIRS = 4
"""Each pair has three cases, and all their combinations are tried."""
DATA_SETS = 2
"""A case is sought on so many data sets. Most cases that fail have no point on any."""


def needs_strict_complementarity(judge: Judge, claim: Claim, conditions: Sequence[Claim]) -> bool:
    """Whether it holds at each optimum that is not degenerate, but may fail at one that is."""
    indices = tuple(dict.fromkeys(i for own in (claim, *conditions) for i in own.indices))
    if not indices or not (pairs := list(_pairs(judge, indices))):
        return False
    regular = [Claim(syntax.add(pair), ">", ZERO, indices) for pair in pairs]
    if held_on(claim, judge.optima(), [*conditions, *regular]) is not True:
        return False
    if pairs[MOST_PAIRS:] or held_on(claim, judge.optima(), conditions) is not True:
        return True
    # Only the first point has to meet its KKT conditions: other data would make the rest fit.
    sides = [[first_entry(side, indices) for side in pair] for pair in pairs]
    region, first = judge.truth.stationary, at_first(indices)
    for positive in product(*([None, *pair] for pair in sides)):
        if None in positive:
            zeros = (side for pair in sides for side in pair if side not in positive)
            rooms = tuple(side for side in positive if side is not None)
            case = replace(region, zeros=(*region.zeros, *zeros), rooms=rooms)
            samples = islice(case.search(DATA_SETS), 1)
            if any(sample.refutes(claim, [*conditions, first]) for sample in samples):
                return True
    return False


def _pairs(judge: Judge, indices: Sequence[str]) -> Iterator[tuple[Node, Node]]:
    """Each inequality's multiplier and room at these indices, with the sign that makes them ≥ 0."""
    notation, lagrangian = judge.notation, judge.lagrangian
    named = notation.named(indices)
    for pairing in (*lagrangian.pairings, *lagrangian.missing):
        sign = lagrangian.sign_of(pairing)
        if sign and pairing.multiplier.sets == tuple(index.set for index in named):
            at = dict(zip(pairing.indices, named, strict=True))
            multiplier, room = pairing.entry * sign, pairing.constraint.expr
            yield notation.write(multiplier.renamed(at)), notation.write(room.renamed(at))
