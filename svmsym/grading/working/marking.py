"""Marking a working: each statement in turn, then its dual as a whole, then each line."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from svmsym.algebra.budget import time_limit
from svmsym.errors import InputError, UnsupportedError
from svmsym.explain.matrix_notation import MatrixNotation
from svmsym.explain.steps import Formula, prose
from svmsym.grading.working.cases import Cases
from svmsym.grading.working.chains import Chain, UndefinedNameError, readings
from svmsym.grading.working.corrections import equation
from svmsym.grading.working.definitions import NOUGHT_DOUBT, Definitions
from svmsym.grading.working.duals import Duals
from svmsym.grading.working.functions import OPTIMUM, SLOPE, VALUE
from svmsym.grading.working.implications import as_constraint
from svmsym.grading.working.judging import UNDECIDED, Judge, Outcome
from svmsym.grading.working.lines import read_working
from svmsym.grading.working.marks import Kind, MarkedLine, MarkedWorking
from svmsym.grading.working.opening import Opening, opening_of
from svmsym.grading.working.regions import Claim, held_on
from svmsym.grading.working.relations import Relations
from svmsym.grading.working.statements import Statement, statements_of
from svmsym.language import syntax
from svmsym.language.expressions import MIXED_SUM
from svmsym.language.paper.tokens import Tokens
from svmsym.language.problem import NEW_POINT, Problem
from svmsym.language.source import ProblemError, Source
from svmsym.language.syntax import ZERO, Name, Node, Relation

MAX_LINES, MAX_CHARACTERS = 400, 40_000
SEVERITY = ("skipped", "right", "follows", "undecided", "unreadable", "wrong")
"""A line gets the verdict of its worst statement."""
L, MINUS_L = Name(VALUE), syntax.negate(Name(VALUE))


def mark_working(problem: Problem, source: Source) -> tuple[MarkedWorking, Opening]:
    texts = source.text.split("\n")
    if len(source.text) > MAX_CHARACTERS or sum(map(bool, texts)) > MAX_LINES:
        limit = f"{MAX_LINES} lines or {MAX_CHARACTERS:,} characters"
        raise InputError(f"{source.name} is longer than the limit of {limit}")
    with np.errstate(all="ignore"), time_limit("marking the working"):
        working = read_working(source, problem)
        statements = statements_of(working, problem)
        opening = opening_of(problem, working, statements)
        outcomes = _Marker(problem, opening, statements).marked()
    lines, in_matrices = [], MatrixNotation(opening.lagrangian.notation).formula
    for line in working.lines:
        own = [o for statement in statements if statement.line is line for o in outcomes[statement]]
        own += [_unreadable(line.failure)] * bool(line.failure)
        worst = max(own, key=_weight, default=Outcome("skipped", "prose"))
        whole_line: dict[str, Any] = {
            "unknowns": tuple(dict.fromkeys(name for o in own for name in o.unknowns)),
            "multipliers": tuple(dict.fromkeys(name for o in own for name in o.multipliers)),
            "says": tuple(said for o in own for said in o.says),
            "is_idle": worst.is_idle and all(o.is_idle for o in own if o.kind == worst.kind),
        }
        if problem.has_matrices:
            whole = (replace(f, indices=syntax.free_indices(f.node)) for f in worst.correction)
            worst = replace(worst, correction=tuple(map(in_matrices, whole)))
        for number in line.numbers:
            details = vars(worst) | whole_line
            lines.append(MarkedLine(number, texts[number - 1].strip(), **details))
            worst = Outcome(worst.verdict, worst.kind)
    return MarkedWorking(tuple(lines)), opening


def _weight(outcome: Outcome) -> tuple[int, bool]:
    return SEVERITY.index(outcome.verdict), bool(outcome.reason)


def _unreadable(cause: str) -> Outcome:
    return Outcome("unreadable", "unknown", prose("It cannot be read: {}.", cause.rstrip(".")))


def _is_rounded(statement: Statement) -> bool:
    """Whether it ends in a number such as 0.33, which may stand for 1/3."""
    digits = "".join(token.text for token in statement.sides[-1])
    return bool(re.fullmatch(r"-?\d*\.\d{2,}", digits))


def _slope_in(node: Node) -> str:
    """The name by which this is a derivative, if it is one."""
    is_slope = isinstance(node, Name) and node.name.startswith(SLOPE)
    return node.name.removeprefix(SLOPE) if isinstance(node, Name) and is_slope else ""


class _Marker:
    def __init__(self, problem: Problem, opening: Opening, statements: list[Statement]) -> None:
        self._problem, self._opening, self._statements = problem, opening, statements
        self._reader, self._judge = opening.reader, Judge(problem, opening)
        self._definitions = [s for s in statements if self._defines(s)]
        self._duals = Duals(self._judge, opening, self._definitions)
        self._cases = Cases(self._judge, opening)
        self._relations = Relations(self._judge)
        self._new_names = Definitions(self._judge, self._reader, statements)
        self._about = ""
        """The unknown whose derivative the statements of this line go on from."""
        self._has_mixed_shapes = False
        self._negated: set[str] = set()
        self._to_minimise = {
            s.sides[0][0].spelt
            for s in statements
            if s.sense == problem.sense and [t.text for t in s.sides[0]] == [VALUE]
        } - {"L"}

    def _defines(self, statement: Statement) -> bool:
        with suppress(InputError):
            return self._reader.define(statement)
        return False

    def marked(self) -> dict[Statement, list[Outcome]]:
        outcomes, judge = {}, self._judge
        for previous, statement in zip([None, *self._statements], self._statements, strict=False):
            is_same_line = previous is not None and previous.line is statement.line
            self._about *= is_same_line and "=>" in statement.lead
            self._cases.come_to(statement, previous)
            self._duals.previous = previous
            beliefs = judge.belief, judge.value, judge.is_value_false, judge.bounds
            try:
                found = list(self._statement(statement))
            except (InputError, UnsupportedError) as error:
                found = [self._failure(statement, error)]
            outcomes[statement] = [self._cases.tempered(statement, own) for own in found]
            if outcomes[statement] != found:
                judge.belief, judge.value, judge.is_value_false, judge.bounds = beliefs
        self._duals.conclude(outcomes)
        return outcomes

    def _failure(self, statement: Statement, error: Exception) -> Outcome:
        is_of_dual = self._duals.takes_unread(statement)
        cause = error.cause if isinstance(error, ProblemError) else str(error)
        weights = [d for d in self._problem.givens if not d.symbol.axes]
        # A bound such as αᵢ ≤ C, in a problem that has no constant at all, is a slip and no typo.
        is_bound = is_of_dual and not (statement.sense or weights)
        if is_bound and isinstance(error, UndefinedNameError) and not error.has_index:
            reason = prose("The problem has no {}.", Name(error.name))
            return Outcome("wrong", "dual constraint", reason, self._duals.constraints())
        if isinstance(error, UndefinedNameError) and error.is_slope and not error.has_index:
            with suppress(InputError, UnsupportedError):
                rest = self._reader.chain(statement.sides[-2:], statement.relations[-1:])
                self._judge.bounds += tuple(
                    as_constraint(c, self._judge.notation) for c in rest.claims()
                )
            return Outcome(
                "wrong", "stationarity", prose("The problem has no {}.", Name(error.name))
            )
        if cause != MIXED_SUM:
            return _unreadable(cause)
        is_repeated, self._has_mixed_shapes = self._has_mixed_shapes, True
        name = statement.sides[0][0].text.removeprefix(SLOPE)
        kind: Kind = "stationarity" if name in self._judge.unknowns else "unknown"
        if is_repeated:
            return Outcome("follows", kind)
        reason = prose("It has a number where a vector must stand, or the reverse.")
        return Outcome("wrong", kind, reason, self._judge.derivative(name))

    def _statement(self, statement: Statement) -> Iterator[Outcome]:
        opening, sides, relations = self._opening, statement.sides, statement.relations
        if statement in self._definitions:
            yield from self._definition(statement)
            return
        if opening.failure and statement is opening.failure[0]:
            raise opening.failure[1]
        if set(relations) & {"in", "≻", "≺"}:
            raise UnsupportedError("only equations and inequalities are checked")
        first = max(1, statement.inherited)
        if statement.label and (named := self._named(statement, first)):
            yield from named
            return
        if statement is opening.statement:
            yield self._lagrangian()
            sides, first = [sides[0], *sides[opening.place :]], 2
            relations = ["=="] * (len(sides) - 1)
        chain = self._likeliest(sides * (2 - bool(relations)), relations or ["=="], statement)
        statement.is_loose |= chain.is_loose or _is_rounded(statement)
        if set(chain.relations) & {">>", "<<"}:
            raise UnsupportedError("a semidefinite order is only checked as part of a dual")
        if statement.sense:
            yield from self._objective(statement, self._signed(statement, chain))
        elif VALUE in chain.names and set(relations) == {"=="} and OPTIMUM not in chain.names:
            self._duals.close()
            for claim in self._signed(statement, chain).claims(first):
                yield self._function(claim, "optimum" in statement.line.words)
        else:
            yield from self._chain(statement, chain, chain.claims(first))

    def _named(self, statement: Statement, first: int) -> list[Outcome]:
        """For word = …, unless it goes on from the line above, as one with multipliers may."""
        own, relations = statement.sides[first:], statement.relations[first - 1 :]
        chain = self._reader.chain([own[0], *own], relations)
        names = syntax.names_in(chain.sides[0])
        if statement.inherited and names & {*self._judge.multipliers, VALUE}:
            return []
        reason = prose("The problem does not define the word {}.", statement.label)
        outcome = Outcome("skipped", "prose", reason)
        if not names:
            outcome = self._new_names.of_optimum(chain.sides[0])
        if statement.inherited and outcome.verdict != "right":
            with suppress(InputError):
                [link] = self._reader.chain([statement.sides[0], own[0]], ["=="]).claims()
                is_implied = self._judge.belief.test(link) is True
                if is_implied or (not names and held_on(link, self._judge.optima()) is True):
                    return []
        return [outcome, *self._chain(statement, chain, chain.claims(2))]

    def _likeliest(self, sides: list[Tokens], relations: list[str], statement: Statement) -> Chain:
        """Of the two readings of 1/2C, one under which the last side holds is the one meant."""
        weights = [d.symbol.name for d in self._problem.givens if not d.symbol.axes]
        chains = [self._reader.chain(own, relations) for own in readings(sides, weights)]
        for implied, chain in product((self._judge.truth, self._judge.belief), chains):
            claim = chain.claims()[-1]
            lefts = (L, MINUS_L) if statement.sense else (claim.left,)
            if any(implied.test(replace(claim, left=left)) is True for left in lefts):
                return chain
        return chains[0] if chains else self._reader.chain(sides, relations)

    def _signed(self, statement: Statement, chain: Chain) -> Chain:
        """A function that is minimised later on may be the negative of the dual function."""
        letter = statement.sides[0][0].spelt if chain.sides[0] == L else "L"
        if letter in self._to_minimise and statement.relations:
            self._to_minimise.remove(letter)
            if self._judge.truth.test(Claim(MINUS_L, "==", chain.sides[-1])) is True:
                self._negated.add(letter)
        sides = tuple(MINUS_L if side == L else side for side in chain.sides)
        return replace(chain, sides=sides) if letter in self._negated else chain

    def _lagrangian(self) -> Outcome:
        opening, own = self._opening, self._opening.lagrangian
        region, correction = self._judge.truth.anywhere, equation(L, own.tree)
        claim = Claim(L, "==", own.notation.write(own.written))
        if opening.free:
            reason = prose("The index {} is left free, with no sum over it.", opening.free[0])
            return Outcome("wrong", "lagrangian", reason, correction)
        if not opening.is_right and (found := region.test(claim)) is not True:
            outcome = self._judge.refuted(claim, found, "lagrangian", opening.faults, region)
            return replace(outcome, correction=correction)
        negative = (own.notation.name_of(p.multiplier) for p in own.pairings if own.sign_of(p) < 0)
        notes = (prose("With this sign, {}. ", syntax.relate(n, "<=", ZERO)) for n in negative)
        return Outcome("right", "lagrangian", sum(notes, ()))

    def _definition(self, statement: Statement) -> Iterator[Outcome]:
        """It is right if it can be read. But f(x) = … with multipliers in it is the model."""
        reader, judge, predict = self._reader, self._judge, self._problem.predict
        statement.is_loose |= _is_rounded(statement)
        if not statement.sides[0].kinds(len(statement.sides[0]) - 1, ")"):
            chain = reader.chain(statement.sides, statement.relations)
            own = replace(chain, sides=chain.sides[:2], relations=chain.relations[:1])
            if at_best := self._new_names.without_nought(statement.sides[0], own):
                statement.doubt = NOUGHT_DOUBT
                yield from self._chain(statement, at_best, at_best.claims())
            else:
                yield self._new_names.outcome(statement, own)
            yield from self._chain(statement, chain, chain.claims(2))
            return
        points = [symbol.name.removesuffix(NEW_POINT) for symbol in self._problem.new_points]
        names = syntax.names_in(reader.written(statement.sides[-1]))
        if predict is not None and names & judge.multipliers:
            for claim in reader.at_a_point(predict, points, statement.sides[1:]).claims():
                yield self._relations.outcome(claim, "optimality")
        elif statement.sides[2:] or names & judge.multipliers:
            yield Outcome("undecided", "definition", UNDECIDED)
        elif not names or (predict is None and names <= judge.notation.symbols.keys()):
            yield self._new_names.outcome(statement, reader.chain([statement.sides[1]] * 2, ["=="]))
        else:
            yield Outcome("right", "definition")

    def _function(self, claim: Claim, at_optimum: bool = False) -> Outcome:
        if VALUE not in syntax.names_in(claim.left):
            claim = replace(claim, left=claim.right, right=claim.left)
        if claim.left not in (L, MINUS_L):
            outcome = self._relations.outcome(claim, "substitution", about=VALUE)
            return replace(outcome, is_idle=self._judge.truth.anywhere.test(claim) is True)
        return self._judge.function(claim, "substitution", at_optimum)

    def _objective(self, statement: Statement, chain: Chain) -> Iterator[Outcome]:
        """It is the primal's, that of L over the unknowns, or the dual's."""
        judge = self._judge
        bodies = [*dict.fromkeys(chain.sides[statement.inherited :])]
        bodies = [body for body in bodies if VALUE not in syntax.names_in(body)] or bodies[:1]
        names = {name for body in bodies for name in syntax.names_in(body)}
        if not names & {*judge.multipliers, VALUE} and names & judge.unknowns:
            self._duals.close()
            yield from (judge.objective(body, statement.sense) for body in bodies)
            return
        is_least = statement.sense == ("minimize" if judge.lagrangian.side > 0 else "maximize")
        is_inner = bool(statement.under) or "==" in statement.lead or judge.unknowns <= names
        is_inner |= names == {VALUE} and statement.sides[0][-1].spelt == "L"
        is_inner &= not statement.under & {name.partition("_")[0] for name in judge.multipliers}
        if " " in statement.sense or (is_least and is_inner):
            claims = (Claim(L, "==", body, syntax.free_indices(body)) for body in bodies)
            if names == {VALUE}:
                yield Outcome("right", "definition")
            else:
                yield from map(self._function, claims)
            return
        self._duals.open(statement, names)
        for body in bodies:
            claim = Claim(MINUS_L if is_least else L, "==", body, syntax.free_indices(body))
            outcome = judge.function(claim, "dual objective")
            yield self._of_dual(outcome, claim, statement.sense)

    def _of_dual(self, outcome: Outcome, claim: Claim, sense: str) -> Outcome:
        if outcome.verdict != "wrong":
            return outcome
        if self._judge.truth.test(replace(claim, left=syntax.negate(claim.left))) is True:
            other = "minimize" if sense == "maximize" else "maximize"
            shown = [Formula(claim.right, other)] * (VALUE not in syntax.names_in(claim.right))
            reason = prose(f"This function is to be {other[:-2]}sed, not {sense[:-2]}sed.")
            return replace(outcome, reason=reason, correction=tuple(shown), counterexample=None)
        sides = (f.node.sides for f in outcome.correction if isinstance(f.node, Relation))
        return replace(outcome, correction=tuple(Formula(own[1], sense) for own in sides))

    def _chain(self, statement: Statement, chain: Chain, claims: list[Claim]) -> Iterator[Outcome]:
        judge = self._judge
        slopes = {name.removeprefix(SLOPE) for name in chain.names if name.startswith(SLOPE)}
        if not slopes and self._cases.opens(statement, chain):
            self._duals.close()
            return
        conditions = self._cases.conditions(statement)
        is_case = any(c.names & {*judge.unknowns, *judge.multipliers} for c in conditions)
        is_constraint = self._duals.takes(statement, claims, is_plain=not (slopes or is_case))
        self._about = min(slopes & judge.unknowns, default=self._about)
        # L may by now be the dual function, whose derivatives depend on how it is written.
        statement.is_loose |= bool(
            slopes - judge.unknowns and self._problem.indices and judge.value
        )
        for claim in claims:
            is_equation = claim.relation == "=="
            if is_equation and _slope_in(claim.right):
                claim = replace(claim, left=claim.right, right=claim.left, before=None)
            is_formula = is_equation and claim.right != ZERO and not conditions
            if is_formula and (name := _slope_in(claim.left)):
                is_stated = name in judge.unknowns and judge.is_written_out(claim.right)
                yield replace(judge.slope(claim, name), unknowns=(name,) * is_stated)
                continue
            kind: Kind = "stationarity" if is_equation or self._about else "optimality"
            about = self._about * (is_equation and not conditions)
            outcome = self._relations.outcome(
                claim, "dual constraint" if is_constraint else kind, conditions, about
            )
            is_doubted = outcome.verdict == "wrong" and not (is_constraint or conditions)
            yield (is_doubted and self._cases.on_margin(statement, claim)) or outcome
