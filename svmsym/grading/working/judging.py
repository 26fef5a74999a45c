"""Whether a formula for L or its derivative is true, or follows from what the student had."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import tee

from svmsym.algebra.collecting import tidy
from svmsym.algebra.rewriting import derivative, expand
from svmsym.algebra.terms import Expr
from svmsym.duality.constraint import Constraint
from svmsym.duality.dual import written_objective
from svmsym.errors import InputError, UnsupportedError
from svmsym.explain.steps import Formula, Prose, prose
from svmsym.grading.working import corrections
from svmsym.grading.working.corrections import equation
from svmsym.grading.working.functions import SLOPE, VALUE
from svmsym.grading.working.implications import (
    Implications,
    as_constraint,
    dual_function,
    idle_names,
    is_smooth,
    of_role,
    optima,
)
from svmsym.grading.working.marks import Counterexample, Kind, LineVerdict
from svmsym.grading.working.opening import Opening
from svmsym.grading.working.regions import Claim, Finding, Region, Sample, held_on
from svmsym.language import syntax
from svmsym.language.problem import Problem
from svmsym.language.syntax import Apply, Name, Node

UNDECIDED = prose(
    "It could be neither confirmed nor refuted. Write it in smaller steps, or check it by hand."
)


@dataclass(frozen=True)
class Outcome:
    verdict: LineVerdict
    kind: Kind
    reason: Prose = ()
    correction: tuple[Formula, ...] = ()
    counterexample: Counterexample | None = None
    unknowns: tuple[str, ...] = ()
    multipliers: tuple[str, ...] = ()
    says: tuple[Constraint, ...] = ()
    is_idle: bool = False


class Judge:
    """`truth` is what the right Lagrangian implies, and `belief` what the student has reached.

    They are one until the first slip.
    """

    def __init__(self, problem: Problem, opening: Opening) -> None:
        self.problem, self.lagrangian = problem, opening.lagrangian
        self.notation, own = opening.lagrangian.notation, opening.lagrangian
        self.truth = self.belief = Implications.of(problem, own, own.right)
        if not opening.is_right:
            self.belief = Implications.of(problem, own, own.written)
        elif opening.bounds:
            self.truth = self.belief = replace(self.truth, function=own.written, least=own.right)
        self.unknowns = {symbol.name for symbol in of_role(self.notation, "unknown")}
        self.multipliers = {symbol.name for symbol in of_role(self.notation, "multiplier")}
        self.is_smooth = is_smooth(own)
        self.value: Node | None = None
        """The student's latest formula for L."""
        self.is_value_false = False
        self._has_substituted = False
        self.bounds: tuple[Constraint, ...] = ()
        """The false relations so far that are no unknown's stationarity."""
        self.treated: tuple[str, ...] = ()
        """The unknowns whose stationarity has been stated."""
        self.drops_idle = False
        """Whether a multiplier that is 0 at the optimum has been set to 0."""
        self._optima = optima(problem, own, self.truth)

    def optima(self) -> Iterator[Sample]:
        self._optima, again = tee(self._optima)
        return again

    @cached_property
    def without_idle(self) -> Implications:
        idle = idle_names(self.problem)
        found = [
            p.multiplier for p in self.lagrangian.pairings if p.constraint.multiplier.name in idle
        ]
        return self.truth.without(found) if found else self.truth

    def refuted(
        self, claim: Claim, found: Finding, kind: Kind, reason: Prose, region: Region | None = None
    ) -> Outcome:
        """`region` is where the counterexample was found, if a simpler one may be sought there."""
        if not isinstance(found, Sample):
            return Outcome("undecided", kind, UNDECIDED)
        sample = region.simplest(claim, found) if region else found
        return Outcome("wrong", kind, reason, (), corrections.counterexample(claim, sample))

    def slope(self, claim: Claim, name: str) -> Outcome:
        """∂L/∂u = … may use the stationarity of other unknowns, but not that of u."""
        kind: Kind = "stationarity" if name in self.unknowns else "optimality"
        if SLOPE + name not in self.truth.anywhere.meanings:
            reason = prose("L has no derivative with respect to {}.", Name(name))
            return Outcome("undecided", kind, reason)
        earlier = [other for other in dict.fromkeys(self.treated) if other != name]
        self.treated += (name,)
        if name in self.multipliers and self.value is not None:
            symbol = self.notation.symbols[name]
            at = self.notation.named(claim.indices[: len(symbol.sets)])
            own = self.notation.write(derivative(self.notation.read(self.value), symbol, at))
            if self.truth.anywhere.test(replace(claim, left=own)) is True:
                return Outcome("follows" if self.is_value_false else "right", kind)

        def test(implied: Implications) -> Finding:
            found = implied.anywhere.test(claim)
            return implied.where_stationary(earlier).test(claim) if found is not True else found

        if (found := test(self.truth)) is True:
            return Outcome("right", kind)
        slipped = self.belief is not self.truth and test(self.belief) is True
        is_same = slipped or self.continues(claim, self.truth.anywhere)
        if kind == "stationarity" or any(s.name == name for s in self.lagrangian.surplus):
            self.believe(name, expand(self.notation.read(claim.right)))
        if is_same:
            return Outcome("follows", kind)
        region = self.truth.anywhere
        reason = prose(
            "This is not the derivative of the Lagrangian with respect to {}.", Name(name)
        )
        if region.test(replace(claim, right=syntax.negate(claim.right))) is True:
            reason += prose(" Its sign is wrong, though that does no harm where it is set to 0.")
        outcome = self.refuted(claim, found and region.test(claim), kind, reason, region)
        return replace(outcome, correction=self.derivative(name))

    def derivative(self, name: str) -> tuple[Formula, ...]:
        if (slope := (self.truth.slopes | self.truth.by_multipliers).get(name)) is None:
            return ()
        indices = self.notation.name_of(self.notation.symbols[name]).indices
        return equation(Name(SLOPE + name, indices), self.notation.write(tidy(slope)))

    def objective(self, body: Node, sense: str) -> Outcome:
        """The primal's. One that is restated in another form may well be equivalent."""
        own = self.lagrangian
        side = own.side if sense == "minimize" else -own.side
        forms = [self.notation.write(own.without_multipliers * side)]
        forms += [self.problem.objective] * (sense == self.problem.sense)
        claims = (Claim(form, "==", body, syntax.free_indices(body)) for form in forms)
        if any(self.truth.anywhere.test(claim) is True for claim in claims):
            return Outcome("right", "primal")
        return Outcome("undecided", "primal", prose("This is not the problem's objective."))

    def continues(self, claim: Claim, *regions: Region) -> bool:
        if claim.before is None or claim.before == claim.left:
            return False
        indices = syntax.free_indices(claim.before, claim.right)
        step = replace(claim, left=claim.before, indices=indices)
        return any(region.test(step) is True for region in regions)

    def believe(self, name: str, zero: Expr) -> None:
        self.belief = replace(self.belief, zeros={**self.belief.zeros, name: zero})

    def is_written_out(self, node: Node) -> bool:
        """Whether it is a formula that names neither L nor a derivative."""
        return not syntax.names_in(node) & self.truth.anywhere.meanings.keys()

    def said(self, claim: Claim) -> tuple[Constraint, ...]:
        """Its normal form, if it has one and is no identity."""
        with suppress(InputError, UnsupportedError):
            if self.is_written_out(claim.room):
                own = as_constraint(claim, self.notation)
                return (own,) * bool(own.expr)
        return ()

    def function(self, claim: Claim, kind: Kind, at_optimum: bool = False) -> Outcome:
        """±L = …, where L is at its least in the unknowns once they begin to go."""
        is_dual = kind == "dual objective"
        if self.is_written_out(claim.right):
            regions = (self.truth.anywhere, self.belief.anywhere)
            is_idle = not is_dual and any(region.test(claim) is True for region in regions)
            self._has_substituted |= not is_idle
        else:  # "Maximise g" is as good as the formula that g was given.
            is_idle = not (is_dual and self._has_substituted)
        says = self.said(replace(claim, left=syntax.ZERO))
        return replace(self._function(claim, kind, at_optimum), says=says, is_idle=is_idle)

    def _function(self, claim: Claim, kind: Kind, at_optimum: bool) -> Outcome:
        truth = self.without_idle if self.drops_idle else self.truth
        has_all = self.unknowns <= claim.names
        is_rewriting = has_all and not (self.treated or at_optimum) and kind == "substitution"
        region = truth.anywhere if is_rewriting else truth.stationary
        kind = "lagrangian" if is_rewriting else kind
        found = (has_all and truth.anywhere.test(claim) is True) or region.test(claim)
        if found is not True and kind == "dual objective":
            found = self.without_idle.test(claim) is True or found
        # α + α* is |α − α*| only where one of the two is 0.
        if found is not True and (at_optimum or any(map(_is_abs, syntax.walk(claim.right)))):
            found = held_on(claim, self.optima()) is True or found
        signed = (lambda tree: tree) if claim.left == Name(VALUE) else syntax.negate
        before = self.value and signed(self.value)
        if VALUE not in syntax.names_in(claim.right):
            self.value, self.is_value_false = signed(claim.right), found is not True
        if found is True:
            return Outcome("follows" if self.is_value_false else "right", kind)
        beliefs = [self.belief.stationary] * (self.belief is not self.truth)
        follows_on = any(own.test(claim) is True for own in beliefs) or self.continues(
            replace(claim, before=before), region, *beliefs
        )
        if is_rewriting:
            written = expand(self.notation.read(claim.right))
            self.belief = Implications.of(self.problem, self.lagrangian, written)
        if follows_on or self._is_by_lemma(claim, region):
            return Outcome("follows", kind)
        if not (self.is_smooth or is_rewriting):
            return Outcome("undecided", kind, UNDECIDED)
        reason = prose(
            "This is not equal to the Lagrangian."
            if is_rewriting
            else "This is not the value of the Lagrangian where its derivatives vanish."
        )
        outcome = self.refuted(claim, found, kind, reason, region)
        mended = self._mended_function(claim, region) if isinstance(found, Sample) else None
        return replace(outcome, correction=equation(claim.left, mended) if mended else ())

    def _is_by_lemma(self, claim: Claim, region: Region) -> bool:
        """Whether its error is a multiple of that in a false equation, as one for ‖w‖²."""
        lemmas = (
            c.expr for c in self.bounds if c.is_equality and not (c.indices or c.expr.is_vector)
        )
        error = syntax.subtract(claim.left, claim.right)
        # As a product, the lemma is one term, and is scaled as a whole.
        wholes = (syntax.apply("*", syntax.ONE, self.notation.write(lemma)) for lemma in lemmas)
        claims = (Claim(error, "==", whole, claim.indices) for whole in wholes)
        return any(corrections.rescaled(own, region) for own in claims)

    def _mended_function(self, claim: Claim, region: Region) -> Node | None:
        if VALUE not in syntax.names_in(claim.right) and (
            own := corrections.rescaled(claim, region)
        ):
            return own
        if not region.zeros or (function := dual_function(self.problem, self.lagrangian)) is None:
            return self.lagrangian.tree if not region.zeros else None
        tree = written_objective(function, 1 if claim.left == Name(VALUE) else -1, self.notation)
        return tree if region.test(replace(claim, right=tree)) is True else None


def _is_abs(node: Node) -> bool:
    return isinstance(node, Apply) and node.head == "abs"
