"""Is a hand-written dual right? A proof is tried first, then a witness, and then numbers."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from svmsym.algebra.notation import Notation
from svmsym.algebra.rewriting import degree
from svmsym.checking.differences import change_of_multipliers, differences
from svmsym.checking.forms import solved_forms
from svmsym.checking.matching import Match, closest_match
from svmsym.checking.reading import ForeignError, aligned, as_dual
from svmsym.checking.searching import Landscape
from svmsym.checking.witnesses import (
    DataWitness,
    PointWitness,
    Trials,
    compare_functions,
    compare_optima,
)
from svmsym.compile.functions import Functions
from svmsym.duality.constraint import Constraint
from svmsym.duality.dual import Dual, written_condition
from svmsym.duality.pipeline import Duality
from svmsym.duality.program import is_multiplier
from svmsym.duality.steps import Prose, listed, prose
from svmsym.language.problem import Declaration, Problem
from svmsym.language.syntax import Name

FEW, MANY = 16, 32
"""How many data sets are tried where there is other evidence, and where there is none."""
LISTED = 3
"""More differences than this, in objective and domain alike, mean that the match is a false one."""
ENOUGH = 12
"""Fewer agreements than this, of optima or at points, convince no one."""


@dataclass(frozen=True)
class Verdict:
    """`evidence` is "proof", "numeric", "witness" or, where there is none of these, "none"."""

    status: Literal["right", "wrong", "undecided"]
    evidence: Literal["proof", "numeric", "witness", "none"]
    reason: Prose
    notes: tuple[Prose, ...] = ()
    differences: tuple[Prose, ...] = ()
    witness: DataWitness | PointWitness | None = None

    @property
    def passed(self) -> bool:
        return self.status == "right"


@dataclass(frozen=True)
class Reference:
    """What a dual is held against. A problem that is not convex has no `functions`, and its
    optimum says nothing about its dual."""

    primal: Problem
    printed: Problem
    functions: Functions | None

    @property
    def duality(self) -> Duality | None:
        return None if self.functions is None else self.functions.duality


def judge_dual(reference: Reference, written: Problem) -> Verdict:
    try:
        claimed = aligned(written, reference.primal)
    except ForeignError as error:
        text = prose("The dual uses {}, which the primal does not have.", str(error))
        return Verdict("wrong", "proof", prose("A dual has the primal's givens."), (), (text,))
    notation = Notation(claimed)
    match, notes = _matched(reference, claimed, notation)
    if match is not None and not match.distance:
        reason = prose(
            "Proved for all data and sizes: it has the same function and the same domain as the "
            "dual that svmsym derives."
        )
        verdict = Verdict("right", "proof", reason)
    else:
        with np.errstate(all="ignore"):
            verdict = _by_numbers(reference, claimed, notation, match)
    if match is not None and (verdict.evidence == "proof" or verdict.differences):
        notes += _renaming(match, notation)
    if claimed.sense == reference.primal.sense:
        text = prose(
            "The file says {}, as the primal does, so it was read as the negative of the dual.",
            claimed.sense,
        )
        notes.append(text + prose(" Its optimum is minus the primal's.") * verdict.passed)
    return replace(verdict, notes=tuple(notes))


def _matched(
    reference: Reference, claimed: Problem, notation: Notation
) -> tuple[Match | None, list[Prose]]:
    """The closest right dual, with a note if it is that of an equivalent primal."""
    if (duality := reference.duality) is not None:
        stages = [duality.untidy, *(rewrite.after for rewrite in duality.rewrites)]
        match = _best_match(stages, claimed, notation)
        if duality.squaring is None:
            return match, []
        if match is not None and not match.distance:
            return match, [prose(
                "It is the dual of minimising {}, which has the same solution as the primal. The "
                "primal's own optimum is {}, where {} is that of this dual.",
                duality.squared.written, duality.squaring.undone(Name("D")), Name("D"),
            )]  # fmt: skip
    printed = aligned(reference.printed, reference.primal)
    return _best_match([as_dual(printed, Notation(printed))], claimed, notation), []


def _best_match(stages: list[Dual], claimed: Problem, notation: Notation) -> Match | None:
    """Every stage of tidying is a right dual, and the most tidy ones are tried first."""
    labels = [d.symbol for d in claimed.givens if d.symbol.kind == "sign"]
    own = as_dual(claimed, notation)
    return closest_match(solved_forms([own]), solved_forms(reversed(stages)), labels)


def _renaming(match: Match, notation: Notation) -> list[Prose]:
    pairs = [prose("{} is your {}", *pair) for pair in change_of_multipliers(match, notation)]
    return [prose("In `svmsym derive`, {}.", listed(pairs))] if pairs else []


def _by_numbers(
    reference: Reference, claimed: Problem, notation: Notation, match: Match | None
) -> Verdict:
    primal, functions = reference.primal, reference.functions
    point, compared, named, derived = None, 0, [], None
    if match is not None:
        own, derived = (_problem(d, claimed, notation) for d in (match.claimed, match.derived))
        excess = notation.write(match.excess)
        flat = _are_affine(*match.claimed.constraints, *match.derived.constraints)
        point, compared = compare_functions(primal, own, derived, excess, FEW // 2, flat)
        named = list(differences(match, reference.duality, notation, -claimed.sign))
    is_close = match is not None and point is not None and not match.excess
    count = FEW if is_close else MANY
    trials = Trials() if functions is None else compare_optima(functions, claimed, count)
    if trials.witness is not None:
        reason = prose("Its optimum is not the primal's.")
        if match is None or (len(named) > LISTED and match.excess and match.missing):
            named = []
            reason += prose(" No right dual was found that is close enough to name the difference.")
        return Verdict("wrong", "witness", reason, (), tuple(named), trials.witness)
    agreed = f"{len(trials.agreed)} random data set{'s' * (len(trials.agreed) != 1)}"
    # Without arrays of data, too few numbers go into an optimum for it to say much.
    is_telling = len(trials.agreed) >= ENOUGH and any(d.symbol.axes for d in primal.givens)
    if point is not None and derived is not None:
        is_mistake = is_close or not is_telling or _shares_optima(claimed, derived, trials)
        if is_mistake:
            reason = prose("It differs from the dual function in its values or its domain.")
            return Verdict("wrong", "witness", reason, (), tuple(named), point)
    if match is not None and point is None:
        # Among affine conditions, one that was not proved is hardly implied.
        is_short = match.missing and _are_affine(*match.missing, *match.claimed.constraints)
        if compared >= ENOUGH and not is_short:
            return Verdict("right", "numeric", prose(
                f"The evidence is only numeric. It has the same value and domain as the derived "
                f"dual at {compared} random points, but no proof was found."
            ))  # fmt: skip
    elif is_telling:
        return Verdict("right", "numeric", prose(
            f"The evidence is only numeric. Its optimum is the primal's on {agreed}, but no change "
            "of multipliers was found that turns it into the derived dual."
        ))  # fmt: skip
    reason = prose(
        "It could be neither matched with the derived dual nor told apart from it by numbers. "
        "Compare it with the output of `svmsym derive --format problem`."
    )
    return Verdict("undecided", "none", reason, (), tuple(named))


def _are_affine(*conditions: Constraint) -> bool:
    return all(degree(c.expr, is_multiplier) <= 1 for c in conditions)


def _shares_optima(claimed: Problem, derived: Problem, trials: Trials) -> bool:
    """Whether the best points of the claimed dual are as good in the derived one.

    If they are, the multipliers were matched as the user meant them, and what differs is a mistake.
    """
    for instance, optimum, x in trials.agreed:
        values = Landscape(claimed, instance).layout.split(x)
        landscape = Landscape(derived, instance)
        height = landscape.height(landscape.layout.join(values))
        if abs(height - optimum) > 1e-4 * (1 + abs(optimum)):
            return False
    return True


def _problem(dual: Dual, claimed: Problem, notation: Notation) -> Problem:
    unknowns = (Declaration(s, notation.names(notation.indices_of(s))) for s in dual.unknowns)
    return replace(
        claimed,
        indices=notation.index_sets,
        unknowns=tuple(unknowns),
        sense="maximize",
        objective=notation.write(dual.objective),
        constraints=tuple(written_condition(c, notation)[0] for c in dual.constraints),
    )
