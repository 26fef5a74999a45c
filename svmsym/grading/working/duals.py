"""The dual at the end of a working as a whole: what belongs to it, and what it leaves out."""

from dataclasses import dataclass, field, replace

from svmsym.duality.constraint import Constraint
from svmsym.errors import InputError, UnsupportedError
from svmsym.explain.steps import Formula, listed, prose
from svmsym.grading.proofs import follows
from svmsym.grading.working.corrections import constraint_formulas, counterexample
from svmsym.grading.working.functions import OPTIMUM, VALUE
from svmsym.grading.working.implications import Implications, as_claim, as_constraint, duality_of
from svmsym.grading.working.judging import UNDECIDED, Judge, Outcome
from svmsym.grading.working.marks import Counterexample
from svmsym.grading.working.opening import Opening
from svmsym.grading.working.regions import Claim, Finding, Sample
from svmsym.grading.working.statements import Statement
from svmsym.language.library import load_dual
from svmsym.language.paper.vocabulary import words
from svmsym.language.syntax import Name, names_in

SUBJECT = frozenset(words("subject st such constraint constraints under"))
JOINING = frozenset(words("and to for all with where each every over"))
"""These words do not end a list of constraints."""

Outcomes = dict[Statement, list[Outcome]]
Claims = list[tuple[Statement, Claim]]


@dataclass
class StatedDual:
    """`statements` are the objective, which has these `names`, and what stands under it.

    `claims` also has what is said of the multipliers after some words, until the unknowns return.
    """

    statements: list[Statement]
    names: set[str]
    claims: Claims = field(default_factory=list)

    @property
    def has_constraints(self) -> bool:
        return any(not statement.sense for statement in self.statements)


class Duals:
    """Collects the duals that a working states, from each statement and the `previous` one."""

    def __init__(self, judge: Judge, opening: Opening, definitions: list[Statement]) -> None:
        self._judge, self._opening, self._definitions = judge, opening, definitions
        self._lines = opening.reader.working.lines
        self._stated: list[StatedDual] = []
        self._open: StatedDual | None = None
        self._all_claims: Claims = []
        self.previous: Statement | None = None

    def open(self, objective: Statement, names: set[str]) -> None:
        if not objective.inherited or self._open is None:
            self._open = StatedDual([], set())
            self._stated.append(self._open)
        self._open.statements.append(objective)
        last = self._judge.value
        self._open.names = names | names_in(last) if names == {VALUE} and last else names

    def close(self) -> None:
        self._open = None

    def takes(self, statement: Statement, claims: list[Claim], is_plain: bool) -> bool:
        """Whether it is a constraint of the dual. A plain one has no derivative or condition."""
        names = {name for claim in claims for name in claim.names}
        is_plain &= OPTIMUM not in names
        has_unknown = bool(names & self._judge.unknowns)
        is_told = bool(statement.lead & SUBJECT) or (
            self.previous is not None and self.previous.line is statement.line
        )
        # An equation right under the objective, or λ = 2 under the constraints, solves the dual.
        is_first = not (self._open and self._open.has_constraints)
        is_solved = any(
            c.relation == "==" and (is_first or (isinstance(c.left, Name) and not c.indices))
            for c in claims
        )
        is_taken = is_plain and (is_told or not (has_unknown or is_solved))
        is_taken = is_taken and self._joins(statement)
        if is_plain and not has_unknown and (is_taken or is_first or not is_solved):
            own = [(statement, claim) for claim in claims if claim.relation != "!="]
            self._all_claims += own
            if self._open:
                self._open.claims += own
        elif not is_taken:
            self.close()
        return is_taken

    def takes_unread(self, statement: Statement) -> bool:
        start = self._opening.statement
        if statement.sense and (start is None or start.line.numbers < statement.line.numbers):
            self.open(statement, set())
            return True
        return self._joins(statement)

    def _joins(self, statement: Statement) -> bool:
        """Adds it to the open dual if it stands right below that, or says "subject to"."""
        if self._open is None:
            return False
        last, place = self._open.statements[-1], self._lines.index
        between = self._lines[place(last.line) + 1 : place(statement.line)]
        is_next = self.previous is last and statement.lead <= JOINING
        is_next &= all(line.words <= SUBJECT | JOINING for line in between)
        joins = is_next or statement.is_under or bool(statement.lead & SUBJECT)
        self._open.statements += [statement] * joins
        return joins

    def constraints(self) -> tuple[Formula, ...]:
        """Those that the open dual should have."""
        domain = self._judge.truth.domain(self._open.names if self._open else ())
        return tuple(constraint_formulas(domain or [], self._judge.notation))

    def conclude(self, outcomes: Outcomes) -> None:
        """A dual may do without constraints if another form of it has them."""
        for dual in [own for own in self._stated if own.has_constraints] or self._stated[-1:]:
            verdicts = {o.verdict for statement in dual.statements for o in outcomes[statement]}
            is_clear = self._judge.is_smooth and self._opening.statement is not None
            if any(statement.conditions for statement in dual.statements):
                is_clear = False
            elif "wrong" in verdicts:
                is_clear = not self._is_renamed(dual)
            elif is_clear and not verdicts & {"unreadable", "undecided"}:
                if found := self._omission(dual, has_slipped="follows" in verdicts):
                    outcomes[found[0]].append(found[1])
                is_clear = not found or found[1].verdict == "follows" or (
                    found[1].verdict == "wrong" and not self._is_renamed(dual)
                )  # fmt: skip
            else:
                is_clear = False
            if not is_clear:
                self._as_a_whole(dual, outcomes)

    def _is_renamed(self, dual: StatedDual) -> bool:
        """Whether it is in terms of a combination of multipliers, such as β = α − α*."""
        defined = {s.sides[0][0].text for s in self._definitions if self._has_multiplier(s)}
        return any(token.text in defined for s in dual.statements for token in s.sides[-1])

    def _has_multiplier(self, statement: Statement) -> bool:
        return any(token.text in self._judge.multipliers for token in statement.sides[-1])

    def _claims_of(self, dual: StatedDual) -> Claims:
        """With no constraints of its own, or with a pointer to some, a dual has all so far."""
        end = self._lines.index(dual.statements[-1].line) + 1
        after = [line for line in self._lines[end : end + 1] if line.words & {*SUBJECT, "and"}]
        refers = any(line.refers for line in (*(s.line for s in dual.statements), *after))
        return self._all_claims if refers or not dual.has_constraints else dual.claims

    def _omission(self, dual: StatedDual, has_slipped: bool) -> tuple[Statement, Outcome] | None:
        """What is to be said of a constraint that is left out, and at which statement."""
        judge, notation, last = self._judge, self._judge.notation, dual.statements[-1]
        if not dual.has_constraints and (has_slipped or VALUE in dual.names):
            return None
        if duality_of(judge.problem) is None:
            reason = prose("The problem is not known to be convex, so its dual is not checked.")
            return last, Outcome("undecided", "dual objective", reason)
        claims = [claim for _, claim in self._claims_of(dual)]
        names = dual.names.union(*(claim.names for claim in claims))
        stated = [as_constraint(claim, notation) for claim in claims]
        region = replace(
            judge.truth.anywhere,
            zeros=tuple(claim.room for claim in claims if claim.relation == "=="),
            rooms=tuple(claim.room for claim in claims if claim.relation != "=="),
        )

        def lacking(implied: Implications) -> list[tuple[Constraint, Finding]] | None:
            if (domain := implied.domain(names)) is None:
                return None
            unproved = (c for c in domain if not follows(c, stated))
            findings = ((c, region.test(as_claim(c, notation))) for c in unproved)
            return [(constraint, found) for constraint, found in findings if found is not True]

        if (left_out := lacking(truth := judge.truth)) is None:
            left_out = lacking(truth := judge.without_idle)
        if left_out == [] or (has_slipped and judge.bounds):
            return None
        if judge.belief is not judge.truth and lacking(judge.belief) == []:
            return last, Outcome("follows", "dual constraint")
        refuted = [(c, found) for c, found in left_out or () if isinstance(found, Sample)]
        if not refuted:
            return last, Outcome("undecided", "dual constraint", UNDECIDED)
        constraint, sample = refuted[0]
        broken = as_claim(constraint, notation)
        nodes = [f.node for f in constraint_formulas([c for c, _ in refuted], notation)]
        showing = "These multipliers meet your constraints, but there the Lagrangian is unbounded."
        akin = (
            statement
            for statement, claim in dual.claims
            if statement in dual.statements
            and "==" not in (claim.relation, broken.relation)
            and bool(claim.indices) == bool(broken.indices)
            and claim.names & broken.names & judge.multipliers
        )
        return [last, *akin][-1], Outcome(
            "wrong",
            "dual constraint",
            prose("The dual also needs {}.", listed(nodes)),
            tuple(constraint_formulas(truth.domain(names) or [], notation)),
            Counterexample(
                counterexample(broken, region.simplest(broken, sample)).values, (showing,)
            ),
        )

    def _as_a_whole(self, dual: StatedDual, outcomes: Outcomes) -> None:
        """`grade_dual` decides, where the lines of the dual could not be judged one by one."""
        others = (o for s, own in outcomes.items() if s not in dual.statements for o in own)
        has_slipped = any(outcome.verdict == "wrong" for outcome in others)
        whole, (objective, *_) = self._verdict(dual), dual.statements
        if whole.verdict == "right":
            for statement in dual.statements:
                kind = Outcome("right", "dual objective" if statement.sense else "dual constraint")
                outcomes[statement] = [kind]
            return
        for statement in dual.statements:
            outcomes[statement] = [
                Outcome("undecided", own.kind, UNDECIDED) if own.verdict == "wrong" else own
                for own in outcomes[statement]
            ]
        if whole.verdict == "wrong" and has_slipped:
            whole = Outcome(
                "undecided", whole.kind, prose("It is wrong, perhaps only through the slip above.")
            )
        outcomes[objective].append(whole)

    def _verdict(self, dual: StatedDual) -> Outcome:
        from svmsym.compile.compiled_dual import compiled_dual
        from svmsym.grading.verdict import Reference, grade_dual  # Few workings need its solvers.

        problem, unknown = self._judge.problem, Outcome("undecided", "dual objective", UNDECIDED)
        texts = {id(s.line): s.line.text for s in dual.statements}
        for line in (s.line for s in self._definitions if not self._has_multiplier(s)):
            texts.setdefault(id(line), f"where {line.text}")
        if (duality := duality_of(problem)) is None:
            return unknown
        try:
            written = load_dual("".join(f"{text}\n" for text in texts.values()), problem)
            strangers = {d.symbol.name for d in written.unknowns}
            if strangers - names_in(written.objective) - self._judge.multipliers:
                return unknown  # Such a name is more likely a given that the problem lacks.
            reference = Reference(problem, duality.dual_problem, compiled_dual(duality))
            verdict = grade_dual(reference, written)
        except (InputError, UnsupportedError):
            return unknown
        reason = verdict.reason + sum(((" ", *text) for text in verdict.differences), ())
        return Outcome(verdict.status, "dual objective", reason)
