"""Claims on unknowns and multipliers: true at each stationary point, at the optimum, or false."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from svmsym.algebra.building import inner
from svmsym.algebra.rewriting import expand
from svmsym.algebra.terms import Expr, total
from svmsym.duality.constraint import Constraint
from svmsym.explain.steps import Formula, chain_formula, complementarity, prose
from svmsym.grading.proofs import follows
from svmsym.grading.samples import numbers_in
from svmsym.grading.working import corrections
from svmsym.grading.working.corrections import at_first_indices, nearest
from svmsym.grading.working.degenerate import needs_strict_complementarity
from svmsym.grading.working.functions import OPTIMUM, SLOPE
from svmsym.grading.working.implications import as_constraint, duality_of, slopes_of
from svmsym.grading.working.judging import UNDECIDED, Judge, Outcome
from svmsym.grading.working.marks import Kind
from svmsym.grading.working.regions import Claim, Region, Sample, held_on
from svmsym.grading.working.statements import STRICT
from svmsym.language.syntax import (
    ZERO,
    Name,
    Node,
    Number,
    free_indices,
    map_children,
    multiply,
    names_in,
)

DEGENERATE = prose(
    "It needs strict complementarity: it may fail at a point where a multiplier is 0 and its "
    "constraint is active too. Write ≤ or ≥ for the strict inequality."
)


class Relations:
    def __init__(self, judge: Judge) -> None:
        self._judge, self._notation, self._lagrangian = judge, judge.notation, judge.lagrangian

    def outcome(
        self, claim: Claim, kind: Kind, conditions: Sequence[Claim] = (), about: str = ""
    ) -> Outcome:
        """A claim `about` the derivative in an unknown must follow from stationarity alone.

        So must a dual's linear constraint. Any other may hold at the optimum only.
        """
        outcome = self._outcome(claim, kind, conditions, about)
        unknowns, multipliers = outcome.unknowns, self._slackness(claim, conditions)
        if outcome.verdict == "right":
            unknowns = tuple(name for name in unknowns if self._gives_stationarity(claim, name))
        elif outcome.verdict == "wrong" and outcome.kind == "optimality":
            own = (p for p in self._lagrangian.pairings if p.multiplier.name in claim.names)
            multipliers = tuple(p.constraint.multiplier.name for p in own)
        says = self._judge.said(claim)
        return replace(outcome, unknowns=unknowns, multipliers=multipliers, says=says)

    def _gives_stationarity(self, claim: Claim, name: str) -> bool:
        """Whether this unknown's follows from it and the others', as it does not from 0 = 0."""
        judge = self._judge
        truth = judge.without_idle if judge.drops_idle else judge.truth
        if not judge.said(claim):
            return False
        if claim.relation != "==":  # Within a bound, the derivative need not vanish.
            return truth.least is not None
        if name not in truth.zeros:
            return True
        others = truth.where_stationary([other for other in truth.zeros if other != name])
        zero = self._notation.written(truth.zeros[name])
        region = replace(others, zeros=(*others.zeros, claim.room))
        return not isinstance(region.test(Claim(zero, "==", ZERO, free_indices(zero))), Sample)

    def _slackness(self, claim: Claim, conditions: Sequence[Claim]) -> tuple[str, ...]:
        """The problem's multipliers whose products with their constraints it sets to 0."""
        judge, notation, found = self._judge, self._notation, []
        if (whole := self._as_product(claim, conditions)) is None:
            return ()
        for pairing in self._lagrangian.pairings:
            multiplier = pairing.multiplier
            part = total(term for term in whole.expr.summands() if multiplier in term.symbols)
            rooms = (own.by_multipliers.get(multiplier.name) for own in (judge.truth, judge.belief))
            products = [expand(inner(pairing.entry, room)) for room in rooms if room]
            if (near := nearest(part, products, notation)) and not near[1]:
                found.append(pairing.constraint.multiplier.name)
        return tuple(found)

    def _as_product(self, claim: Claim, conditions: Sequence[Claim]) -> Constraint | None:
        """Both λ > 0 ⇒ g = 0 and λ ∂L/∂λ = 0 say that λg = 0."""
        meanings = self._judge.truth.anywhere.meanings

        def written_out(node: Node) -> Node:
            if isinstance(node, Name) and node.name.startswith(SLOPE) and node.name in meanings:
                tree, indices = meanings[node.name]
                return tree if indices == node.indices else node
            return map_children(node, written_out)

        factors = [c.room for c in conditions if c.relation in STRICT]
        product = Claim(written_out(multiply([*factors, claim.room])), "==", ZERO)
        return next(iter(self._judge.said(product)), None) if claim.relation == "==" else None

    def _outcome(
        self, claim: Claim, kind: Kind, conditions: Sequence[Claim], about: str
    ) -> Outcome:
        judge = self._judge
        is_plain = judge.is_written_out(claim.room)
        constraint = as_constraint(claim, self._notation) if is_plain else None
        is_weak = claim.relation in ("==", "<=", ">=") and OPTIMUM not in claim.names
        may_be_known = is_weak and kind != "dual constraint"
        if constraint and may_be_known and (known := self._known_kind(constraint)):
            return Outcome("right", known)
        product = self._as_product(claim, conditions) if conditions and may_be_known else None
        if product and self._known_kind(product) == "optimality":
            return Outcome("right", "optimality")
        unknown = about or (self._nearest_unknown(constraint) if constraint else "")
        stated = (unknown,) * (kind == "stationarity" and unknown in judge.unknowns)
        judge.treated += stated
        found = is_weak and judge.truth.test(claim)
        if found is not True and is_weak and not about and judge.without_idle is not judge.truth:
            judge.drops_idle |= (is_so := judge.without_idle.test(claim) is True)
            found = is_so or found
        if found is True and self._is_simple(constraint):
            return Outcome("right", kind, unknowns=stated)
        is_linear = constraint is not None and constraint.is_linear
        is_binding = is_weak and (bool(about) or (kind == "dual constraint" and is_linear))
        is_strict = claim.relation in STRICT and kind != "dual constraint"
        if is_strict and needs_strict_complementarity(judge, claim, conditions):
            return Outcome("undecided", "optimality", DEGENERATE)
        at_best = not is_binding and held_on(claim, judge.optima(), conditions)
        if at_best is False and not is_binding and OPTIMUM not in claim.names:
            at_best = self._holds_by_constraints(claim)
        if at_best is True and self._is_simple(constraint):
            return Outcome("right", kind if kind == "dual constraint" else "optimality")
        if constraint and is_weak and self._follows(claim, constraint):
            return Outcome("follows", kind, unknowns=stated)
        # A stationary point makes a simpler counterexample than an optimum does.
        is_step = is_linear and kind == "stationarity" and isinstance(found, Sample)
        is_step &= bool(judge.problem.indices) and judge.is_smooth and not conditions
        if isinstance(at_best, Sample) and not is_step:
            witness = corrections.counterexample(claim, at_best, conditions)
            outcome = Outcome("wrong", kind, prose("This fails at an optimum."), (), witness)
        elif (is_binding and judge.is_smooth) or isinstance(at_best, Sample):
            reason = prose("This does not follow from setting the Lagrangian's derivatives to 0.")
            outcome = judge.refuted(claim, found, kind, reason, judge.truth.stationary)
        else:
            outcome = Outcome("undecided", kind, UNDECIDED)
        if outcome.verdict != "wrong" or constraint is None:
            return outcome
        if conditions:
            return replace(outcome, kind="optimality")
        if not constraint.is_equality:
            return self._as_inequality(outcome, claim, constraint)
        outcome = self._as_equation(replace(outcome, unknowns=stated), claim, constraint, about)
        return self._of_dual(outcome, claim, True) if kind == "dual constraint" else outcome

    def _holds_by_constraints(self, claim: Claim) -> bool:
        """Without convexity no optimum is at hand, but the problem's equations must still hold."""
        judge = self._judge
        if claim.relation != "==" or duality_of(judge.problem) is not None:
            return False
        equalities = [p for p in self._lagrangian.pairings if p.constraint.is_equality]
        slopes = [SLOPE + p.multiplier.name for p in equalities]
        if isinstance(claim.left, Name) and claim.left.name in slopes and claim.right == ZERO:
            return True
        region = judge.truth.where_linear(expand(p.constraint.expr) for p in equalities)
        return region.test(claim) is True

    def _is_simple(self, constraint: Constraint | None) -> bool:
        """Whether samples can confirm it. They never reach a bound such as 1000."""
        if constraint is None or constraint.is_equality:
            return True
        usual = numbers_in([self._lagrangian.right]) | {2}
        is_usual = numbers_in([constraint.expr]) <= usual or not self._judge.problem.givens
        return is_usual or follows(constraint, self._judge.truth.facts)

    @cached_property
    def _products(self) -> list[Expr]:
        pairings = self._lagrangian.pairings
        return [expand(inner(pairing.entry, pairing.constraint.expr)) for pairing in pairings]

    def _known_kind(self, constraint: Constraint) -> Kind | None:
        """A constraint of the primal, or its product with its multiplier, needs no test."""
        if not constraint.expr.has("unknown"):
            return None
        own = at_first_indices(constraint.expr, self._notation)
        for stated in self._lagrangian.program.constraints:
            room = at_first_indices(expand(stated.expr), self._notation)
            if stated.cone == constraint.cone and own in (
                room,
                -room if stated.is_equality else room,
            ):
                return "primal"
        if not constraint.is_equality:
            return None
        if self._lagrangian.named and not self._lagrangian.unnamed(own):
            return "primal"
        found = nearest(own, self._products, self._notation)
        return "optimality" if found and not found[1] else None

    def _nearest_unknown(self, constraint: Constraint) -> str:
        """The unknown whose stationarity is most like it."""
        zeros = self._judge.truth.zeros
        found = nearest(constraint.expr, list(zeros.values()), self._notation)
        return list(zeros)[found[0]] if found else ""

    def _follows(self, claim: Claim, constraint: Constraint) -> bool:
        judge, belief = self._judge, self._judge.belief
        if claim.names and claim.names <= {symbol.name for symbol in self._lagrangian.surplus}:
            return True
        if judge.bounds and follows(constraint, [*belief.facts, *judge.bounds]):
            return True
        if belief is not judge.truth:
            pairings = self._lagrangian.pairings
            rooms = (belief.by_multipliers[p.multiplier.name] for p in pairings)
            products = [expand(inner(p.entry, r)) for p, r in zip(pairings, rooms, strict=True)]
            found = nearest(constraint.expr, products, self._notation)
            if (found and not found[1] and constraint.is_equality) or belief.test(claim) is True:
                return True
        has_slipped = belief is not judge.truth or judge.is_value_false
        if has_slipped and not judge.problem.indices and self._solved().test(claim) is True:
            return True
        return judge.continues(claim, belief.stationary)

    def _solved(self) -> Region:
        """Where the student's own dual function is stationary too."""
        judge, region = self._judge, self._judge.belief.stationary
        function = judge.belief.function
        if judge.is_value_false and judge.value:
            function = self._notation.read(judge.value)
        slopes = slopes_of(function, self._notation, "multiplier").values()
        return replace(region, zeros=(*region.zeros, *map(self._notation.written, slopes)))

    def _as_inequality(self, outcome: Outcome, claim: Claim, constraint: Constraint) -> Outcome:
        """With the nearest true ones. The student is taken to believe this one from now on."""
        judge, notation = self._judge, self._notation
        judge.bounds += (constraint,)
        if claim.names & judge.unknowns:
            stated = self._lagrangian.program.inequalities
            found = nearest(constraint.expr, [expand(c.expr) for c in stated], notation)
            is_near = found is not None and found[1] < len(constraint.expr)
            formulas = [chain_formula([stated[found[0]].written])] if found and is_near else []
            return replace(outcome, correction=tuple(formulas))
        outcome = self._of_dual(outcome, claim, False)
        for name, sign in judge.truth.signs.items():
            if at_first_indices(-constraint.expr, notation) == at_first_indices(sign, notation):
                outcome = replace(outcome, reason=prose(
                    "Your Lagrangian gives {} the other sign. Turn this inequality round, or "
                    "change the sign of that term of the Lagrangian.", Name(name),
                ))  # fmt: skip
        return outcome

    def _of_dual(self, outcome: Outcome, claim: Claim, is_equality: bool) -> Outcome:
        """With the dual's constraints on those multipliers, of the same sort if it has such."""
        judge = self._judge
        if (
            domain := judge.truth.domain(claim.names | names_in(judge.value or claim.left))
        ) is None:
            return outcome
        names = claim.names & judge.multipliers
        akin = [c for c in domain if names.intersection(s.name for s in c.expr.symbols)]
        own = [c for c in akin if c.is_equality == is_equality]
        formulas = corrections.constraint_formulas(own or akin, self._notation)
        return replace(outcome, correction=tuple(replace(f, label="") for f in formulas))

    def _as_equation(
        self, outcome: Outcome, claim: Claim, constraint: Constraint, about: str
    ) -> Outcome:
        """With the nearest true one, whose place it takes among the student's beliefs."""
        judge, notation, zeros = self._judge, self._notation, self._judge.truth.zeros
        expr, unknown = constraint.expr, about or self._nearest_unknown(constraint)
        is_plain = any(isinstance(side, Number) for side in (claim.left, claim.right))
        is_product = not (constraint.is_linear or expr.is_vector)
        if not about and (
            is_product or unknown not in zeros or zeros[unknown].is_vector != expr.is_vector
        ):
            judge.bounds += (constraint,)
            found = nearest(expr, self._products, notation) if is_product and is_plain else None
            pairings = [self._lagrangian.pairings[found[0]]] if found else []
            names = (Name(p.multiplier.name, notation.names(p.indices)) for p in pairings)
            formulas = map(complementarity, names, (p.constraint.written for p in pairings))
            kind = outcome.kind if outcome.kind == "dual constraint" else "optimality"
            return replace(outcome, kind=kind, correction=tuple(formulas), unknowns=())
        if unknown not in zeros:
            return outcome
        judge.believe(unknown, expr)
        if mended := corrections.rescaled(claim, judge.truth.stationary):
            return replace(outcome, correction=corrections.equation(claim.left, mended))
        return replace(
            outcome, correction=(Formula(corrections.like(claim, zeros[unknown], notation)),)
        )
