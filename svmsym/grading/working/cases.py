"""For which points, or in which case, a statement is meant, as far as its words and arrows say."""

from svmsym.explain.steps import prose
from svmsym.grading.working.chains import Chain
from svmsym.grading.working.judging import Judge, Outcome
from svmsym.grading.working.opening import Opening
from svmsym.grading.working.regions import Claim, held_on
from svmsym.grading.working.statements import STRICT, Statement
from svmsym.language.paper.vocabulary import words
from svmsym.language.syntax import ZERO, Name, free_indices

DOUBTS = frozenset(words("not no cannot never would instead"))
"""After one of these words, a formula may not be meant as true."""
DOUBTS_ANYWHERE = frozenset(words("unless some violates otherwise wrong impossible contradiction"))
ON_THE_MARGIN = frozenset(words("support sv svs margin free unbounded active boundary"))
GOING_ON = frozenset(words("=> so hence thus therefore then and which gives we get"))
CASES = frozenset(words("case suppose assume assuming try"))


class Cases:
    def __init__(self, judge: Judge, opening: Opening) -> None:
        self._judge, self._opening = judge, opening
        self._case: list[Claim] = []
        """What stood before an arrow of this line, and picks some points out."""
        self._is_on_margin = False
        self._is_divided = False
        """Whether a problem without indices is being solved case by case."""

    def come_to(self, statement: Statement, previous: Statement | None) -> None:
        """A line that opens with "so" or an arrow stays within the case of the line above."""
        goes_on = bool(statement.lead) and statement.lead <= GOING_ON and not statement.conditions
        if previous is None or not (goes_on or previous.line is statement.line):
            self._case, self._is_on_margin = [], False
        elif previous.line is not statement.line:
            statement.conditions = previous.conditions
        is_case = any(CASES & condition.lead for condition in statement.conditions)
        self._is_divided |= is_case and not self._judge.problem.indices

    def conditions(self, statement: Statement) -> list[Claim]:
        chains = (self._opening.reader.chain(c.sides, c.relations) for c in statement.conditions)
        return [*(claim for chain in chains for claim in chain.claims()), *self._case]

    def opens(self, statement: Statement, chain: Chain) -> bool:
        """Whether it is a case, as the first half of αᵢ = C ⇒ … is, and so claims nothing."""
        if not statement.implies or statement.lead & {"=>", "so", "hence"}:
            return False
        if not (chain.indices or STRICT.issuperset(chain.relations)):
            return False
        judge, claims = self._judge, chain.claims()
        is_lone = any(isinstance(side, Name) for side in chain.sides)
        is_lone &= sum(bool(free_indices(side)) for side in chain.sides) <= 1
        if chain.names & judge.multipliers and not is_lone:
            return False
        if set(chain.relations) <= {"==", "<=", ">="} and any(
            all(implied.test(claim) is True for claim in claims)
            for implied in dict.fromkeys([judge.truth, judge.belief])
        ):
            return False
        self._case = self._case * ("and" in statement.lead) + claims
        return True

    def on_margin(self, statement: Statement, claim: Claim) -> Outcome | None:
        """A formula "for a support vector" is meant where the point's constraints are active."""
        judge, notation, lines = (
            self._judge,
            self._judge.notation,
            self._opening.reader.working.lines,
        )
        if len(claim.indices) != 1 or not claim.names & judge.unknowns or claim.relation != "==":
            return None
        if ZERO in (claim.left, claim.right) and claim.names & judge.multipliers:
            return None  # Complementary slackness holds for every point.
        place, (index,) = lines.index(statement.line), notation.named(claim.indices)
        near = set[str]().union(*(line.words for line in lines[max(0, place - 1) : place + 2]))
        is_said = near & ON_THE_MARGIN or claim.indices == ("s",) or "SV" in statement.line.text
        is_said = is_said or self._is_on_margin
        if not is_said and not (isinstance(claim.left, Name) and not claim.left.indices):
            return None
        rooms = (
            p.constraint.expr.renamed({p.indices[0]: index})
            for p in judge.lagrangian.pairings
            if p.multiplier.sets == (index.set,)
        )
        active = [Claim(notation.write(room), "==", ZERO, claim.indices) for room in rooms]
        if not active or held_on(claim, judge.optima(), active) is not True:
            return None
        self._is_on_margin = bool(is_said)
        reason = prose("It holds for a point that lies on the margin, and not for all.")
        reason += () if is_said else prose(' If that is meant, add "for a support vector".')
        return Outcome("right" if is_said else "undecided", "optimality", reason)

    def tempered(self, statement: Statement, outcome: Outcome) -> Outcome:
        """A wrong verdict becomes undecided if it rests on a guess at what the student meant."""
        opening = self._opening
        is_lagrangian = opening.failure is not None and statement is opening.failure[0]
        if outcome.verdict not in ("wrong", "follows") or is_lagrangian:
            return outcome
        if opening.statement is None:
            reason = (
                "It does not hold for the problem's own multipliers. If yours have another sign "
                "or scale, write your Lagrangian first, as L = …."
            )
        elif self._is_divided:
            reason = "It does not hold in general, and may be meant for one case only."
        elif statement.lead & DOUBTS or statement.line.words & DOUBTS_ANYWHERE:
            reason = "It does not hold as it stands, but the words may change its meaning."
        elif statement.doubt or statement.is_loose:
            reason = statement.doubt or (
                "It does not hold as it was read, but it may be meant otherwise. Write it as a "
                "whole equation, with exact numbers and with sums over all the points."
            )
        else:
            return outcome
        return Outcome("undecided", outcome.kind, prose(reason))
