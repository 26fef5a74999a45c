"""Which words describe which names, as in "b is the bias and the constant C is positive"."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from svmsym.language.paper.clauses import Clause
from svmsym.language.paper.forms import has_letter, sides_of
from svmsym.language.paper.tokens import NOTHING, Gap, Token
from svmsym.language.paper.vocabulary import COPULAS, SIGN_WORDS, words
from svmsym.language.syntax import Node, Relation

LINKS = ("comma", "and")
PREPOSITIONS = words("against at between from of on to")
COLLECTIONS = words("matrices matrix set vector vectors")
"""A vector of nonnegative weights is itself nonnegative."""


@dataclass
class Description:
    """`words` speak of the `subjects`, and `others` of something else that the sentence names.

    `gloss` are those of both that only explain the subjects: no comma or "and" parts them from
    these. They speak of the `objects` too, as of the x in "b caps x".
    """

    subjects: list[Node] = field(default_factory=list)
    words: list[Token] = field(default_factory=list)
    others: list[Token] = field(default_factory=list)
    gloss: list[Token] = field(default_factory=list)
    objects: list[Node] = field(default_factory=list)


def descriptions(clauses: Sequence[Clause]) -> Iterator[Description]:
    for phrase, following in pairwise([*_phrases(clauses), []]):
        found = _description(phrase)
        # With no "is", the formula after a verb opens a phrase, but may be that verb's object.
        if phrase and phrase[-1].kind == "word":
            found.objects += [c.form for c in following[:1] if c.form and c.token.gap < Gap.LINE]
        yield found


def _phrases(clauses: Sequence[Clause]) -> Iterator[list[Clause]]:
    """Each has some names, if any, with the words after "is", or else with those beside them."""
    phrase: list[Clause] = []
    for place, clause in enumerate(clauses):
        if clause.kind not in ("word", "formula", *LINKS):
            yield phrase
            phrase = []
        elif phrase and _is_new(phrase, clauses[place:]):
            yield phrase
            phrase = [clause]
        else:
            phrase.append(clause)
    yield phrase


def _is_new(phrase: Sequence[Clause], rest: Sequence[Clause]) -> bool:
    last, clause = phrase[-1], rest[0]
    said = [c.token for c in phrase if c.kind == "word"]
    if clause.token.gap == Gap.LINE and last.kind == "formula":
        return True
    first = next((p for p, c in enumerate(phrase) if c.form and has_letter(c.form)), None)
    if first is None:
        return _is_said(said, last, clause)
    is_led = any(c.kind == "word" for c in phrase[:first])
    has_verb, is_linked = any(word.text in COPULAS for word in said), last.kind in LINKS
    if clause.kind == "word" and has_verb:
        return is_linked and _has_own_subject(rest)
    if clause.kind == "word":
        return is_linked or (is_led and clause.token.text not in COPULAS)
    if clause.kind != "formula":
        return False
    if has_verb:
        return last.kind != "word"
    is_listed = is_linked and not isinstance(phrase[-2].form, Relation)
    is_listed &= all(c.kind != "word" for c in phrase[first:])
    return not is_listed or (is_led and isinstance(clause.form, Relation))


def _has_own_subject(rest: Sequence[Clause]) -> bool:
    """ "…and the weights are positive" has one, and "…and is positive" has none."""
    run = list(takewhile(lambda clause: clause.kind in ("word", "formula"), rest))
    if run[0].token.text in (*COPULAS, "which", "that"):
        return False
    return any(clause.form or clause.token.text in COPULAS for clause in run)


def _is_said(said: Sequence[Token], last: Clause, clause: Clause) -> bool:
    """In "the weights are nonnegative and b ≤ 1", the sign is not that of the next name."""
    texts = [word.text for word in said]
    if clause.kind not in ("word", "formula") or set(SIGN_WORDS).isdisjoint(texts):
        return False
    has_verb = not set(COPULAS).isdisjoint(texts)
    if last.kind in LINKS:
        return has_verb or clause.kind == "formula" or texts[-1] not in SIGN_WORDS
    return clause.token.gap == Gap.LINE and (has_verb or isinstance(clause.form, Relation))


def _description(phrase: Sequence[Clause]) -> Description:
    """In "C is the weight of the slack variables", C is no variable."""
    found, last = Description(), Clause("end", NOTHING)
    has_verb = is_other = is_gloss = False
    for clause in phrase:
        word = clause.token
        if clause.form and not (has_verb and found.subjects):
            found.subjects += [side for side in sides_of(clause.form) if has_letter(side)][:1]
            is_gloss = bool(found.subjects)
        elif clause.form:
            found.objects.append(clause.form)
        elif clause.kind in LINKS:
            is_gloss = False
        elif clause.kind == "word":
            # The verb of a relative clause in the plural speaks of the noun before it.
            resumes = word.text in COPULAS and not (has_verb and word.text == "are")
            resumes |= last.kind == "comma" and word.text not in ("which", "that")
            resumes |= last.kind == "and" and word.text in SIGN_WORDS
            is_other = bool(found.subjects) and (_turns(last, word) or (is_other and not resumes))
            has_verb |= word.text in COPULAS
            (found.others if is_other else found.words).append(word)
            is_gloss &= not (word.gap == Gap.LINE and word.spelt.istitle())  # A new sentence.
            found.gloss += [word] * is_gloss
        last = clause
    return found


def _turns(last: Clause, word: Token) -> bool:
    """Whether a second noun begins here."""
    if word.text in PREPOSITIONS:
        return last.token.text not in COLLECTIONS
    is_own = last.token.text in (*COPULAS, "also", "as", "called", "of")
    return word.text == "the" and last.kind == "word" and not is_own
