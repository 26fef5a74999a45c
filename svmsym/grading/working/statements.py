"""What each formula of a line is for: a claim, a condition on one, an objective, or an aside."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from svmsym.grading.working.functions import (
    OPTIMUM,
    SLOPE,
    VALUE,
    FunctionNames,
    after_scripts,
    is_call,
    with_slopes,
)
from svmsym.grading.working.lines import Line, WorkingText
from svmsym.language.paper.tokens import Gap, Token, Tokens, made
from svmsym.language.paper.vocabulary import words
from svmsym.language.problem import Problem

SUPPOSING = frozenset(words("if when whenever suppose assume assuming case try"))
NARROWING = frozenset(words("for with where that any given provided satisfying has have"))
"""After one of these, a strict inequality picks some points out."""
CONTINUING = frozenset(
    words("so hence thus therefore then and which this that it is get gives lagrangian dual")
)
"""After one of these, = goes on from the formula before. Another word may name a new quantity."""
STRICT = frozenset(("<", ">", "!="))


@dataclass(eq=False)
class Statement:
    """A chain of `sides`. One that goes on from the line above has that line's ends `inherited`.

    An objective has a `sense` and the letters `under` it. `lead` are the words and arrows before
    it. It `implies` the next statement if an arrow follows, and so may be a mere case.
    """

    line: Line
    sides: list[Tokens]
    relations: list[str]
    lead: frozenset[str] = frozenset()
    sense: str = ""
    under: frozenset[str] = frozenset()
    inherited: int = 0
    implies: bool = False
    is_under: bool = False
    """Whether it stands under a min or a max, as the α ≥ 0 of max_{α ≥ 0} does."""
    is_loose: bool = False
    """Whether what it claims had to be guessed, so that it cannot be called wrong."""
    doubt: str = ""
    """The same, in the words that the student is told."""
    label: str = ""
    """The word that stands for its first side, as in margin = 2/‖w‖."""
    conditions: list["Statement"] = field(default_factory=list)


def statements_of(working: WorkingText, problem: Problem) -> list[Statement]:
    found: list[Statement] = []
    factors = {letter for formula in working.formulas for letter in _factors(formula)}
    gatherer = _Gatherer(FunctionNames(problem, working.indices, factors))
    for line in working.lines:
        found += gatherer.line(line)
    return found


def _factors(formula: Tokens) -> Iterator[str]:
    for side in _chain(formula)[0]:
        for place, token in enumerate(side):
            is_function = side.get(place - 1).text == "∂" or side.get(place + 1).text in ("(", "'")
            if after_scripts(side, 0) + 1 < len(side) and not is_function:
                yield token.text


class _Gatherer:
    """A min, a "subject to" or a condition that ends a line bears on the next one."""

    def __init__(self, functions: FunctionNames) -> None:
        self._functions, self._indices = functions, functions.indices
        self._listed: list[Tokens] = []
        """The names before a comma, which share what is said of the last: αᵢ, μᵢ ≥ 0."""
        self._senses: list[str] = []
        self._under: set[str] = set()
        self._lead: set[str] = set()
        self._last: Statement | None = None
        self._open: list[Statement] = []
        self._multipliers: set[str] = set()
        """The new letters of the first formula for L that has some."""

    def line(self, line: Line) -> list[Statement]:
        found: list[Statement] = []
        bounds: list[Statement] = []
        clause: list[Statement] = []
        is_headed = not line.words & {"subject", "st"} and any(map(_is_formula, line.pieces))
        conditions, is_under = self._open * is_headed, False
        heading, is_prefix = conditions or None, bool(conditions)
        self._lead &= {"subject", "st", "lagrangian"}
        for prior, piece, after in zip(
            [None, *line.pieces], line.pieces, [*line.pieces[1:], None], strict=False
        ):
            if isinstance(piece, Token):
                is_under ^= piece.kind == "under"
                self._sign(piece, found)
                if piece.kind == "stop" and clause:
                    clause, conditions = [], []
                continue
            self._under.update(t.text for t in piece if is_under and t.kind == "letter")
            is_label = isinstance(after, Token) and after.text in (":", "==")
            new = self._statement(line, piece, is_under, is_label)
            if _is_name(piece) and isinstance(after, Token) and after.kind == "comma":
                self._listed.append(piece)
                continue
            listed, self._listed = self._listed, []
            if new is None:
                continue
            word = prior.text if isinstance(prior, Token) and prior.kind == "word" else ""
            if word and word not in CONTINUING and piece.kinds(0, "==") and not new.sense:
                new.label, new.is_loose = word, True
            if is_under:
                bounds += _spread(new, listed, None)
                continue
            is_joined = bool(conditions) and not clause and self._lead == {"and"}
            if self._lead == {"or"} and found and _is_zero(found[-1], new):
                clause, conditions = [], [replace(found.pop(), relations=["!="])]
            if is_joined or _is_condition(new):
                if (clause and is_prefix) or conditions is heading:
                    clause, conditions = [], []
                is_prefix = not clause
                conditions.append(new)
            else:
                new.conditions, self._last = conditions, new
                before = clause[-1] if clause and not self._lead else None
                clause.append(new)
                found += [*_spread(new, listed, before), *bounds]
                bounds = []
            self._lead = set()
        # Conditions with nothing to bear on head the lines below, unless they end a sentence.
        if line.pieces and conditions is not heading:
            is_over = line.text.rstrip(" $").endswith(".") and "case" not in line.words
            self._open = [] if clause or is_over else conditions
        if len(line.words) > 3:  # A sentence may speak of a maximum, and state none.
            self._senses, self._under = [], set()
        return [*found, *bounds]

    def _sign(self, token: Token, found: list[Statement]) -> None:
        self._listed *= token.kind == "comma"
        if token.kind == "sense":
            self._senses.append(token.text)
        elif token.kind in ("arrow", "colon") or token.text in ("then", "implies", "means"):
            for earlier in reversed(found * (not self._lead)):
                earlier.implies = True
                if "and" not in earlier.lead:
                    break
            self._lead.add("=>" if token.kind != "colon" or found else ":")
        elif token.kind == "word" or token.text == "==":
            self._lead.add(token.text)

    def _statement(
        self, line: Line, tokens: Tokens, is_under: bool, is_label: bool
    ) -> Statement | None:
        if self._senses and self._lead & {"over", "to"} and not is_under:
            end = after_scripts(tokens, 0)
            after = tokens.get(end)
            if after.gap > Gap.SPACE or after.kind in ("end", "function", "number", "fraction"):
                self._under.add(tokens[0].text)
                tokens = Tokens(tokens[end:])
        sides, relations = _chain(with_slopes(tokens, self._functions.problem, self._multipliers))
        if self._is_aside(sides, relations):
            if not STRICT.issuperset(relations) or not relations or is_under:
                return None
            # An index is no value, so k ≠ yᵢ is read as [k ≠ yᵢ] = 1.
            bracket = [made("open", "[", tokens[0]), *tokens, made("close", "]", tokens[-1])]
            sides = [Tokens(bracket), Tokens([made("number", "1", tokens[-1])])]
            return Statement(line, sides, ["=="], frozenset({"if"}))
        sides = [self._functions.named(side) for side in sides]
        new = Statement(line, sides, relations, frozenset(self._lead), is_under=is_under)
        new.is_loose = any(t.text == OPTIMUM and t.spelt not in "pd" for s in sides for t in s)
        if relations == ["in"]:
            return _as_bounds(new)
        is_value = [t.text for t in sides[0][-1:]] == [VALUE]
        if is_value and not self._multipliers:
            letters = {t.text for side in sides[1:] for t in side if t.kind == "letter"}
            self._multipliers = letters - {*self._functions.problem.symbols, *self._indices}
        if is_under:
            return new if relations else None
        if self._senses:
            senses, under = self._senses, frozenset(self._under)
            self._senses, self._under = [], set()
            if set(relations) <= {"=="} and (not relations or is_value or is_call(sides[0])):
                if is_call(sides[0]) and relations:
                    del sides[0], relations[0]
                return replace(new, sense=" ".join(senses), under=under)
        if not sides[0] and (last := self._last) is not None:
            ends = [last.sides[0], last.sides[-1]][: len(last.sides)]
            ends = ends[-1:] if set(last.relations) - {"=="} else ends
            return replace(
                new,
                sides=[*ends, *sides[1:]],
                relations=["=="] * (len(ends) - 1) + relations,
                sense=last.sense,
                under=last.under,
                inherited=len(ends),
                is_loose=last.is_loose,
            )
        if relations:
            return new
        outermost = [tokens[place] for place in tokens.outermost(1, len(tokens))]
        is_long = any(t.kind == "add" for t in outermost) and len(tokens) > 8
        if is_label or not (is_long or (not line.words and len(tokens) > 8)):
            return None
        value = Tokens([made("letter", VALUE, tokens[0])])
        return replace(new, sides=[value, *sides], relations=["=="], is_loose=True)

    def _is_aside(self, sides: list[Tokens], relations: list[str]) -> bool:
        """The range of an index, the set of a name, or the −∞ of a dual function."""
        is_range = any(side and all(t.text in self._indices for t in side) for side in sides)
        is_set = relations == ["in"] and not sides[1].kinds(0, "[")
        is_infinite = any([t.text for t in side] == ["-", "inf"] for side in sides)
        return is_range or is_set or is_infinite or (not relations and not sides[0])


def _is_formula(piece: Token | Tokens) -> bool:
    return isinstance(piece, Tokens)


def _is_zero(first: Statement, second: Statement) -> bool:
    """Whether the two are alternatives, as in αᵢ = 0 or ξᵢ = 0, and not one said twice."""
    are_equations = first.relations == second.relations == ["=="]
    return are_equations and any(
        _is_name(own.sides[0]) and own.sides[1].kinds(0, "0") for own in (first, second)
    )


def _is_name(side: Tokens) -> bool:
    return side.kinds(0, "letter") and after_scripts(side, 0) == len(side)


def _spread(new: Statement, listed: list[Tokens], before: Statement | None) -> list[Statement]:
    """One statement for each name of α, μ ≥ 0, of 0 ≤ α, α* ≤ C, and of (x, y) = (1, 2)."""
    items = [_items(side) for side in new.sides]
    if len(set(map(len, items))) == 1 and items[0][1:]:
        return [replace(new, sides=list(sides)) for sides in zip(*items, strict=True)]
    if set(new.relations) - {"<=", ">="} or not new.relations:
        return [new]
    if before and before.relations == new.relations == ["<="]:
        (low, first), (second, high) = before.sides, new.sides
        if _is_name(first) and _is_name(second) and [t.kind for t in low] == ["number"]:
            before.sides, before.relations = [low, first, high], ["<=", "<="]
            new.sides, new.relations = [low, second, high], ["<=", "<="]
    place = len(new.sides) - 2
    shared = ([*new.sides[:place], name, *new.sides[place + 1 :]] for name in listed)
    others = [replace(new, sides=sides) for sides in shared if _is_name(new.sides[place])]
    return [*others, replace(new, lead=frozenset()) if others else new]


def _items(side: Tokens) -> list[Tokens]:
    """Those of a bracket that is the whole side."""
    if side.get(0).text not in ("(", "[") or side.closing(0) != len(side) - 1:
        return []
    commas = [p for p in side.outermost(1, len(side) - 1) if side[p].kind == "comma"]
    return [Tokens(side[start + 1 : end]) for start, end in pairwise([0, *commas, len(side) - 1])]


def _is_condition(statement: Statement) -> bool:
    lead, relations = statement.lead, set(statement.relations)
    texts = [token.text for side in statement.sides for token in side]
    if statement.sense or statement.inherited or lead & {"subject", "st", "so"}:
        return False
    if any(text == VALUE or text.startswith(SLOPE) for text in texts):
        return False
    if lead & SUPPOSING:  # What is "only" so if this holds, or is said of a sum, is claimed.
        return bool(relations & STRICT) or not ("only" in lead or "sum" in texts)
    is_label = relations == {"=="} and _is_name(statement.sides[0]) and "_" in texts[:2]
    is_label &= "for" in lead and len(statement.sides[-1]) < 3
    return is_label or bool(relations & STRICT and lead & NARROWING)


def _chain(tokens: Tokens) -> tuple[list[Tokens], list[str]]:
    cuts = [p for p in tokens.outermost(0, len(tokens)) if tokens[p].kind == "relation"]
    ends = zip([-1, *cuts], [*cuts, len(tokens)], strict=True)
    relations = [tokens[cut].text.replace(":=", "==") for cut in cuts]
    return [Tokens(tokens[start + 1 : end]) for start, end in ends], relations


def _as_bounds(statement: Statement) -> Statement:
    """α ∈ [0, C] is 0 ≤ α ≤ C."""
    name, interval = statement.sides
    if len(ends := _items(interval)) != 2:
        return statement
    sides = [ends[0], name, ends[1]]
    count = 2 if sides[2].kinds(len(sides[2]) - 1, "inf") else 3
    return replace(statement, sides=sides[:count], relations=["<="] * (count - 1))
