"""Turns of phrase that span several clauses: f → min, "+1 or −1", and "P is positive definite"."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from svmsym.language.paper.clauses import Clause
from svmsym.language.paper.domains import PLUS_OR_MINUS_ONE
from svmsym.language.paper.forms import has_letter
from svmsym.language.paper.tokens import Gap, Token
from svmsym.language.paper.vocabulary import COPULAS, SIGN_WORDS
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


def descriptions(clauses: Sequence[Clause]) -> Iterator[tuple[list[Node], list[Token]]]:
    """Names, if any, with the words that describe them: those after "is", or else those beside."""
    subjects: list[Node] = []
    words: list[Token] = []
    last, is_led = clauses[0], False
    for place, clause in enumerate([*clauses, Clause("end", ONE)]):
        has_verb = bool(subjects) and any(word.text in COPULAS for word in words)
        is_led = is_led if subjects else bool(words)
        if clause.kind == "word":
            is_new = (is_led and clause.token.text not in COPULAS) or last.kind in ("comma", "and")
            is_new &= bool(subjects) and not has_verb
        elif clause.kind == "formula":
            is_listed = last.kind in ("comma", "and") and not isinstance(
                clauses[place - 2].form, Relation
            )
            is_listed &= not (is_led and isinstance(clause.form, Relation))
            is_new = bool(subjects) and (last.kind != "word" if has_verb else not is_listed)
        else:
            is_new = clause.kind not in ("comma", "and")
        is_new |= not subjects and _is_said(words, last, clause)
        if is_new or (clause.token.gap == Gap.LINE and last.kind == "formula"):
            yield from [(subjects, words)] * bool(words)
            subjects, words, has_verb = [], [], False
        if clause.kind == "word":
            words.append(clause.token)
        elif clause.form and not has_verb:
            sides = clause.form.sides if isinstance(clause.form, Relation) else (clause.form,)
            subjects += [side for side in sides if has_letter(side)][:1]
        last = clause


def _is_said(words: Sequence[Token], last: Clause, clause: Clause) -> bool:
    """In "the weights are nonnegative and b ≤ 1", the sign is not that of the next name."""
    texts = [word.text for word in words]
    if clause.kind not in ("word", "formula") or set(SIGN_WORDS).isdisjoint(texts):
        return False
    has_verb = not set(COPULAS).isdisjoint(texts)
    if last.kind in ("comma", "and"):
        return has_verb or clause.kind == "formula" or texts[-1] not in SIGN_WORDS
    return clause.token.gap == Gap.LINE and (has_verb or isinstance(clause.form, Relation))
