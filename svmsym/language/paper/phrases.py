"""Turns of phrase that span several clauses: f → min, "+1 or −1", and i = 1, 2, 3."""

from collections.abc import Sequence
from dataclasses import replace

from svmsym.language.paper.clauses import Clause
from svmsym.language.paper.domains import PLUS_OR_MINUS_ONE
from svmsym.language.paper.tokens import Token
from svmsym.language.syntax import Apply, Node, Relation

ONE = Token("number", "1")


def plainly(clauses: Sequence[Clause]) -> list[Clause]:
    done: list[Clause] = []
    for clause in _with_sense_first(_without_passive(clauses)):
        done.append(clause)
        for join in (_join_signs, _join_subject, _join_count):
            join(done)
    return done


def _without_passive(clauses: Sequence[Clause]) -> Sequence[Clause]:
    """ "Such that f is minimized" is "minimize f", and what follows it constrains."""
    for place, clause in enumerate(clauses):
        if clause.token.text in ("minimized", "maximized") and place and clauses[place - 1].form:
            start = place - 1 - (place > 1 and clauses[place - 2].kind == "subject")
            sense = Clause("sense", replace(clause.token, text=clause.token.text[:-1]))
            return [*clauses[:start], sense, clauses[place - 1], *clauses[place + 1 :]]
    return clauses


def _with_sense_first(clauses: Sequence[Clause]) -> Sequence[Clause]:
    """f → min is min f."""
    kinds = [clause.kind for clause in clauses]
    for place in range(len(clauses)):
        if kinds[place : place + 3] == ["formula", "arrow", "sense"]:
            end = place + 3
            if kinds[end : end + 1] == ["under"]:
                end = kinds.index("under", end + 1) + 1
            return [*clauses[:place], *clauses[place + 2 : end], clauses[place], *clauses[end:]]
    return clauses


def _equal(left: Node, right: Node) -> Relation:
    return Relation((left, right), ("==",), at=left.at)


def _join_signs(done: list[Clause]) -> None:
    """+1 or −1 is ±1."""
    if len(done) > 2 and done[-2].token.text == "or" and (first := done[-3].form):
        *subject, value = first.sides if isinstance(first, Relation) else (first,)
        if {value, done[-1].form} == {ONE, Apply("-", (ONE,))}:
            form = _equal(subject[0], PLUS_OR_MINUS_ONE) if subject else PLUS_OR_MINUS_ONE
            done[-3:] = [replace(done[-3], form=form)]


def _join_subject(done: list[Clause]) -> None:
    """The words in "y is the label ±1" stand for an equals sign."""
    if done[-1].form == PLUS_OR_MINUS_ONE:
        start = max((n for n, clause in enumerate(done[:-1]) if clause.kind != "word"), default=0)
        if name := done[start].form:
            done[start:] = [replace(done[start], form=_equal(name, PLUS_OR_MINUS_ONE))]


def _join_count(done: list[Clause]) -> None:
    """i = 1, 2, 3 is i = 1..3."""
    match [clause.form for clause in done[-3:]]:
        case [Relation((index, counted), ("==",)), None, Token("number") as last]:
            is_span = isinstance(counted, Apply) and counted.head == ".."
            start, end = counted.args if isinstance(counted, Apply) and is_span else (counted,) * 2
            if (
                start == ONE
                and last.text.isdigit()
                and end == Token("number", str(int(last.text) - 1))
            ):
                span = Apply("..", (start, last), at=start.at)
                done[-3:] = [replace(done[-3], form=_equal(index, span))]
