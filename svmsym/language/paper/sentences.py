"""The keywords of a text, which say in what part of the problem each formula stands."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal

from svmsym.language.paper.clauses import Clause
from svmsym.language.paper.formulas import FormulaReader
from svmsym.language.paper.remarks import unreadable
from svmsym.language.paper.tokens import NOTHING, Gap, Token
from svmsym.language.paper.vocabulary import (
    COPULAS,
    PROPERTIES,
    QUANTITIES,
    SMALL_TALK,
    UNREADABLE,
    words,
)
from svmsym.language.syntax import Apply, Node, Relation

BETWEEN_SENSES = words("a absolute also global its local or relative the then value values")
ASSUMING = words("assume assuming fix fixing let set setting suppose take taking")
POINTS = words("examples instances observations point points samples")
VARYING = words("learned learnt optimised optimized")
"""These make an unknown of the name that they describe."""
Part = Literal["before", "objective", "beneath", "over", "subject", "where", "predict"]
"""What stands "beneath" the objective has no keyword: it is a constraint, or the unknowns."""


@dataclass(frozen=True)
class Item:
    """A formula other than the objective. `number` counts the items, and `line` the lines.

    It `is_joined` to the one before it by a comma or "and" alone. It `is_condition` in what a
    "for" or an "if" opens, and has that `keyword` if it is the first there. It `leads` if a colon
    follows it, and `labels` stand before its own colon. It `has_noun` after a word like "vectors".
    It `is_mentioned` if its sentence may speak of it without imposing it.
    """

    form: Node
    part: Part
    number: int
    line: int
    gap: Gap
    is_joined: bool = False
    is_condition: bool = False
    keyword: str = ""
    has_noun: bool = False
    is_mentioned: bool = False
    leads: bool = False
    labels: tuple[Node, ...] = ()

    @property
    def is_remark(self) -> bool:
        return self.part in ("before", "where")


class Sentences:
    def __init__(self, clauses: Sequence[Clause], reader: FormulaReader) -> None:
        self.sense = ""
        self.objective: Node | None = None
        self.items: list[Item] = []
        self.strange: list[Token] = []
        """The words after the objective that are not known, and may only explain a name."""
        self._reader, self._error = reader, reader.source.error
        self._part: Part = "before"
        self._interrupted: Part | None = None
        """The part that goes on after the list of unknowns."""
        self._line, self._last = 0, NOTHING
        self._is_under = self._is_joined = self._is_condition = False
        self._lacks_object = False
        """As after "the maximum and the", but not after "maximize the margin"."""
        for place, clause in enumerate(clauses):
            before, after = clauses[:place], clauses[place + 1 :]
            if clause.token.gap == Gap.LINE:
                self._end_line(clause.kind)
            following = after[0] if after else Clause("", NOTHING)
            if before and clause.kind == "word":
                self._require_no_factor(before[-1], clause.token, following)
                self._require_whole_range(before, clause.token)
            self._take(clause, following.kind)
            if isinstance(clause.form, Relation) and clause.form is not self.objective:
                is_mentioned = _is_mentioned(before, clause.form, after, self._part)
                self.items[-1] = replace(self.items[-1], is_mentioned=is_mentioned)
            self._last = replace(clause.token, kind=clause.kind)
            is_link = clause.kind in ("and", "comma") or clause.token.text in BETWEEN_SENSES
            self._lacks_object = clause.kind == "sense" or (self._lacks_object and is_link)

    def _end_line(self, following: str) -> None:
        self._line += self._last.kind != "all"
        self._is_joined = False
        self._is_condition &= self._last.kind == "all"
        if self._last.kind == "formula" and following not in ("and", "comma"):
            self._end_list()

    def _end_list(self) -> None:
        has_begun = bool(self.items) and self.items[-1].part == "over"
        if self._interrupted and has_begun and not self._is_under:
            self._part, self._interrupted = self._interrupted, None

    def _take(self, clause: Clause, following: str) -> None:
        kind, token = clause.kind, clause.token
        if clause.form is not None:
            self._formula(clause.form, token.gap, following)
        elif kind == "word" and self._lists_unknowns(token, following):
            self._keyword("over", token)
        elif kind == "word":
            self._word(token)
        elif kind == "colon":
            self._colon()
        elif kind == "arrow":
            raise self._error(token.at, "cannot read an arrow here")
        elif kind == "all":
            self._is_condition = True
        elif kind == "stop":
            self._is_condition = False
            self._end_list()
        elif kind not in ("comma", "and") and not (self._is_condition and self._narrows(token)):
            self._keyword(kind, token)
        self._is_joined = kind == "formula" or (self._is_joined and kind in ("comma", "and"))

    def _lists_unknowns(self, word: Token, following: str) -> bool:
        """As in "…, variable x" after the constraints."""
        is_first = word.gap == Gap.LINE or self._last.kind in ("comma", "stop")
        is_named = any(item.part == "over" for item in self.items)
        is_late = self._part in ("subject", "beneath") and not is_named
        return word.text.startswith("variable") and following == "formula" and is_first and is_late

    def _narrows(self, token: Token) -> bool:
        """In "for all i such that yᵢ = 1", the keyword opens no new part."""
        return token.kind in ("subject", "where") and self._part in ("subject", "beneath")

    def _keyword(self, kind: str, token: Token) -> None:
        self._is_condition = False
        self._is_under ^= kind == "under"
        if self._interrupted and not self._is_under:
            self._part, self._interrupted = self._interrupted, None
        is_other = (self._last.kind == "under" or self._lacks_object) and token.text != self.sense
        if kind == "sense" and (self.objective is not None or is_other):
            fix = "Paste one problem, with one min or max."
            raise self._error(token.at, "this is a second objective", fix)
        if kind == "sense":
            self.sense, self._part = token.text, "objective"
        elif kind == "over" or (kind == "under" and self._is_under):
            self._part, self._interrupted = "over", self._interrupted or self._part
        elif kind == "subject" and not self._is_under:
            self._part = "subject"
        elif kind in ("where", "predict") and self.objective is not None:
            self._part = "where" if kind == "where" else "predict"

    def _colon(self) -> None:
        """After a constraint, a colon opens a condition. Before one, it ends a range or a label."""
        if self._interrupted:
            self._end_list()
        elif self._last.kind == "formula" and self.items:
            self.items[-1] = replace(self.items[-1], leads=True)
            own = [item.form for item in self.items if item.line == self._line]
            are_ranges = list(map(self._reader.ranges.speaks_of_index, own))
            self._is_condition = bool(own) and are_ranges[-1] and not all(are_ranges)

    def _formula(self, form: Node, gap: Gap, following: str) -> None:
        if self._part == "objective":
            self.objective, self._part = form, "beneath"
            self._line += 1
            return
        is_number = isinstance(form, Token) and form.kind == "number"
        is_index = self._reader.ranges.speaks_of_index(form)
        if (self._last.text == "some" and is_index) or (self._last.text == "between" and is_number):
            raise unreadable(self._reader.source, self._last)
        labels: list[Node] = []
        while self._ends_in_label() and (labels or self.items[-1].leads):
            labels.insert(0, self.items.pop().form)
        self.items.append(
            Item(
                form,
                self._part,
                len(self.items),
                self._line,
                gap,
                is_joined=self._is_joined
                and bool(self.items)
                and self.items[-1].part == self._part,
                is_condition=self._is_condition,
                keyword=self._last.text if self._last.kind == "all" else "",
                has_noun=self._last.kind == "word" and self._last.text in PROPERTIES,
                labels=tuple(labels),
            )
        )
        goes_on = following in ("and", "colon", "subject", "where")
        self._is_condition &= goes_on or not isinstance(form, Relation)

    def _ends_in_label(self) -> bool:
        if not self.items or (self.items[-1].part, self.items[-1].line) != ("subject", self._line):
            return False
        form = self.items[-1].form
        return not isinstance(form, Relation) and not self._reader.ranges.letters(form)

    def _require_no_factor(self, before: Clause, word: Token, after: Clause) -> None:
        """In x ≤ 2 budget and in cost x ≥ 1, passing over the word could change the problem."""
        is_open = self._part == "objective" and before.kind == "under"
        is_name = word.text in QUANTITIES or (is_open and word.text not in SMALL_TALK)
        if not is_name or "word" in (before.kind, after.kind):
            return
        ends = before.form is not None and word.gap <= Gap.SPACE
        starts = after.form is not None and after.token.gap <= Gap.SPACE
        starts &= after.token.kind not in ("number", "add")
        if is_open:
            is_factor = starts and not isinstance(after.form, Relation)
        elif self._part in ("subject", "beneath"):
            is_factor = ends and (before.form is self.objective or _would_change(before.form))
            is_factor |= starts and _would_change(after.form)
        else:
            is_factor = False
        if is_factor:
            message = f"{word.spelt} can be read as a word, or as a factor"
            fix = f"Write * between {word.spelt} and what it multiplies, or delete it."
            raise self._error(word.at, message, fix)

    def _require_whole_range(self, before: Sequence[Clause], word: Token) -> None:
        """To pass over "for the positive class" would impose a constraint on all points."""
        is_class = word.text == "class" and word.spelt in ("positive", "negative")
        is_part = is_class or (self._last.text == "some" and word.text in POINTS)
        if not is_part or self._part in ("before", "objective"):
            return
        said = takewhile(lambda clause: not isinstance(clause.form, Relation), reversed(before))
        if self._part != "where" or [c.kind for c in said if c.kind != "comma"][-1:] == ["all"]:
            fix = "State a condition, as in `if y_i = 1`. If it is only a comment, delete it."
            raise self._error(word.at, "it is not clear for which points this holds", fix)

    def _word(self, token: Token) -> None:
        """A word that is not known may stand in an introduction, or later explain a name."""
        word = token.text
        is_harmless = word in (*PROPERTIES, *COPULAS, *SMALL_TALK)
        is_late = self.objective is not None or self._part == "subject"
        if not is_harmless and (word in UNREADABLE or is_late):
            is_factor = self._last.kind == "formula" and (
                not self.items or _would_change(self.items[-1].form)
            )
            if word in (*UNREADABLE, *VARYING) or is_factor:
                raise unreadable(self._reader.source, token)
            self.strange.append(token)
        elif not is_harmless or (word in QUANTITIES and self._part == "objective"):
            self._reader.notes.add("The words before the objective are passed over.")
        if word not in (*PROPERTIES, "a", "an"):
            self._end_list()
        is_said = word in (*COPULAS, *PROPERTIES, "free") and self._last.kind == "formula"
        if is_said and self._part in ("subject", "beneath") and self.items:
            # The names before "is" or "free" belong to a remark, but what follows them need not.
            for number in reversed(range(len(self.items))):
                item = self.items[number]
                self.items[number] = replace(item, part="where")
                if not item.is_joined or isinstance(self.items[number - 1].form, Relation):
                    break
            self._part = "where" if word in COPULAS else self._part


def _is_mentioned(
    before: Sequence[Clause], form: Relation, after: Sequence[Clause], part: Part
) -> bool:
    """As in "Show that x = 1 solves…", and in "The hyperplane is w·x + b = 0"."""
    start, rest = _prose(before[::-1]), _prose(after)
    if part == "before":
        is_sign = Token("number", "0") in form.sides
        is_strict = not (is_sign or {"<", ">"}.isdisjoint(form.relations))
        opening = takewhile(lambda c: not _opens_assumption(c), start)
        known = {*PROPERTIES, *SMALL_TALK} - set(POINTS)
        is_whole = any(clause.kind == "stop" for clause in after[: len(rest) + 1])
        is_case = is_whole and any(clause.token.text == "if" for clause in start)
        is_claim = any(c.kind == "word" and c.token.text not in known for c in opening)
        return (is_strict or "==" in form.relations) and (is_case or is_claim)
    said = {clause.token.text for clause in (*start, *rest) if clause.kind == "word"}
    has_verb = any(c.token.text in COPULAS for c in (*start[:1], *rest[:1]))
    return form.relations == ("==",) and has_verb and said.isdisjoint(("constraint", "constraints"))


def _opens_assumption(clause: Clause) -> bool:
    return clause.kind == "colon" or clause.token.spelt.lower() in ASSUMING


def _prose(clauses: Sequence[Clause]) -> list[Clause]:
    """Those up to the end of the sentence, or up to a keyword of the problem."""
    return list(takewhile(lambda c: c.kind not in ("stop", "sense", "subject", "under"), clauses))


def _would_change(form: Node | None) -> bool:
    """Whether a positive factor at one end of a formula would make it another constraint."""
    if not isinstance(form, Relation) or "in" in form.relations:
        return False
    is_sum = any(isinstance(side, Apply) and side.head in ("+", "-") for side in form.sides)
    return is_sum or Token("number", "0") not in form.sides
