"""Is a hand-written dual right? A proof is tried first, then a witness, and then numbers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from svmsym.algebra.budget import time_limit
from svmsym.algebra.notation import Notation
from svmsym.compile.compiled_dual import CompiledDual
from svmsym.duality.dual import Dual
from svmsym.duality.pipeline import Duality
from svmsym.explain.steps import Prose, listed, prose
from svmsym.grading.concrete import ConcreteProblem
from svmsym.grading.differences import change_of_multipliers, differences
from svmsym.grading.forms import merged_forms, solved_forms, without_idle
from svmsym.grading.function_values import PointWitness, compare_functions
from svmsym.grading.matching import Match, closest_match
from svmsym.grading.optimal_values import (
    OTHER_OPTIMUM,
    DataWitness,
    OptimaCompared,
    compare_optima,
    untested,
)
from svmsym.grading.reading import (
    ForeignError,
    aligned,
    as_dual,
    as_problem,
    correspondences,
    written_out,
)
from svmsym.language.problem import Problem
from svmsym.language.syntax import Name

FEW, MANY = 16, 32
"""How many data sets are tried where there is other evidence, and where there is none."""
LISTED = 3
"""With more differences than this, in objective and domain, the match is taken to be false."""
ENOUGH_OPTIMA = 12
"""The optima must agree on so many data sets before that counts as evidence."""
COMPARED = 6
"""Of the ways to read a dual's givens as the primal's, so many are compared by numbers."""
COMPARE = "Compare it by hand with the dual that `svmsym derive` prints."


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
    functions: CompiledDual | None

    @property
    def duality(self) -> Duality | None:
        return None if self.functions is None else self.functions.duality

    @cached_property
    def dual(self) -> Problem:
        return aligned(self.printed, self.primal, {})

    @cached_property
    def forms(self) -> list[Dual]:
        """Every stage of tidying is a right dual, and the most tidy ones are tried first."""
        if self.duality is None:
            return self.printed_forms
        stages = [self.duality.untidy, *(rewrite.after for rewrite in self.duality.rewrites)]
        shorter = (step.after for step in reversed(self.duality.formula_steps))
        return solved_forms([*shorter, *reversed(stages), *merged_forms(stages[-1])])

    @cached_property
    def printed_forms(self) -> list[Dual]:
        return solved_forms([as_dual(self.dual, Notation(self.dual))])


def grade_dual(reference: Reference, written: Problem) -> Verdict:
    """Where the dual's givens can be read in several ways, the most favourable one counts."""
    written = written_out(written, reference.primal)
    try:
        ways = correspondences(written, reference.primal)
    except ForeignError as error:
        text = prose("The dual uses {}, which the primal does not have.", str(error))
        reason = prose("A dual may use only its own multipliers and the primal's givens.")
        return Verdict("wrong", "proof", reason, (), (text,))
    comparisons, verdicts = [], []
    for names in ways:
        with time_limit("matching the two duals"):
            comparisons.append(_DualPair(reference, written, names))
        if not comparisons[-1].distance:
            break
    for comparison in sorted(comparisons, key=lambda each: each.distance)[:COMPARED]:
        verdicts.append(comparison.verdict())
        if verdicts[-1].passed:
            break
    return min(verdicts, key=lambda v: ("right", "undecided", "wrong").index(v.status))


class _DualPair:
    """A dual, with its givens read in one way, beside the closest right dual."""

    def __init__(self, reference: Reference, written: Problem, names: dict[str, str]) -> None:
        self.reference, self.claimed = reference, aligned(written, reference.primal, names)
        self.notation = Notation(self.claimed)
        givens = (d.symbol.name for d in written.givens)
        self.renamed = {name: names[name] for name in givens if names.get(name, name) != name}
        own = solved_forms([without_idle(as_dual(self.claimed, self.notation))])
        labels = [d.symbol for d in self.claimed.givens if d.symbol.kind == "sign"]
        self.match: Match | None = closest_match(own, reference.forms, labels)
        self.squaring = reference.duality.squaring if reference.duality else None
        if self.squaring is not None and self.distance:
            self.match, self.squaring = closest_match(own, reference.printed_forms, labels), None

    @property
    def distance(self) -> float:
        return np.inf if self.match is None else self.match.distance

    def verdict(self) -> Verdict:
        reason = prose(
            "Proved for all data and sizes: it has the same function and the same domain as the "
            "dual that svmsym derives."
        )
        with np.errstate(all="ignore"):
            verdict = self._by_numbers() if self.distance else Verdict("right", "proof", reason)
        return replace(verdict, notes=tuple(self._notes(verdict)))

    def _notes(self, verdict: Verdict) -> Iterator[Prose]:
        if self.renamed:
            pairs = (prose("your {} as {}", *map(Name, pair)) for pair in self.renamed.items())
            yield prose("The givens were matched by their roles, {}.", listed(pairs))
        if self.squaring is not None and (duality := self.reference.duality) is not None:
            yield prose(
                "It is the dual of minimising {}, which has the same solution as the primal. The "
                "primal's own optimum is {}, where {} is that of this dual.",
                duality.squared.written, self.squaring.undone(Name("D")), Name("D"),
            )  # fmt: skip
        if self.match is not None and (verdict.evidence == "proof" or verdict.differences):
            change = change_of_multipliers(self.match, self.notation)
            if meanings := [prose("{} is your {}", *pair) for pair in change]:
                yield prose("In `svmsym derive`, {}.", listed(meanings))
        if self.claimed.sense == self.reference.primal.sense:
            optimum = " Its optimum is minus the primal's." * verdict.passed
            yield prose(
                f"Your dual says {self.claimed.sense}, as the primal does, so it was read as the "
                f"negative of the dual.{optimum}"
            )

    def _by_numbers(self) -> Verdict:
        primal, functions = self.reference.primal, self.reference.functions
        match, claimed, trials = self.match, self.claimed, OptimaCompared()
        found: PointWitness | int = 0
        named: tuple[Prose, ...] = ()
        if match is not None:
            found = compare_functions(primal, claimed, match, self.notation)
            named = tuple(differences(match, self.reference.duality, self.notation, -claimed.sign))
        if isinstance(found, int) and found:
            return Verdict("right", "numeric", prose(
                f"The evidence is only numeric. It has the same value and domain as the derived "
                f"dual at {found} points that were aimed at their differences, on ordinary data "
                "and at extreme scales, but no proof was found."
            ))  # fmt: skip
        # With the same objective, or no point that tells them apart, the match is the one meant.
        is_meant = match is not None and (not match.excess or isinstance(found, int))
        if functions is not None:
            trials = compare_optima(functions, claimed, FEW if is_meant else MANY, not is_meant)
        if trials.witness is not None:
            reason = prose("Its optimum is not the primal's.")
            if match is None or (len(named) > LISTED and match.excess and match.missing):
                named = ()
                reason += prose(" No right dual is close enough to name the difference.")
            return Verdict("wrong", "witness", reason, (), named, trials.witness)
        # Without arrays of data, too few numbers go into an optimum for it to say much.
        has_arrays = any(d.symbol.axes for d in primal.givens)
        is_telling = has_arrays and len(trials.claimed) >= ENOUGH_OPTIMA
        is_mistake = is_meant or not is_telling or (match and self._shares_optima(match, trials))
        if isinstance(found, PointWitness) and is_mistake:
            reason = prose("It differs from the dual function in its values or its domain.")
            return Verdict("wrong", "witness", reason, (), named, found)
        if is_telling and not is_meant:
            return self._by_optima(trials)
        reason = prose(
            "It could be neither matched with the derived dual nor told apart from it by numbers. "
            f"{COMPARE}"
        )
        return Verdict("undecided", "none", reason, (), named)

    def _by_optima(self, trials: OptimaCompared) -> Verdict:
        agreement = (
            f"Its optimum is the primal's on {len(trials.claimed)} random data sets, but no change "
            "of multipliers was found that turns it into the derived dual."
        )
        if doubts := list(untested(self.claimed, self.reference.dual, trials)):
            text = f"{agreement} An error in {{}} would not have shown there. {COMPARE}"
            return Verdict("undecided", "none", prose(text, listed(doubts[:LISTED])))
        return Verdict("right", "numeric", prose(
            f"The evidence is only numeric. {agreement} Each term and constraint of either dual "
            "mattered at some of those optima."
        ))  # fmt: skip

    def _shares_optima(self, match: Match, trials: OptimaCompared) -> bool:
        """Whether the best points of the claimed dual are as good in the derived one.

        If they are, the multipliers were matched as the user meant, and what differs is a mistake.
        """
        derived = as_problem(match.derived, self.claimed, self.notation)
        for optimum in trials.claimed:
            concrete = ConcreteProblem(derived, optimum.instance)
            value = concrete.value(concrete.layout.join(optimum.multipliers))
            if abs(value - optimum.value) > OTHER_OPTIMUM * (1 + abs(optimum.value)):
                return False
        return True
