"""From a whole text to its clauses: keywords, words of prose, punctuation and parsed formulas."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

from svmsym.language.paper.asides import (
    unwrapped,
    without_bullets,
    without_numbering,
    without_requests,
)
from svmsym.language.paper.brackets import paired
from svmsym.language.paper.ellipses import with_both_signs, with_sum_signs
from svmsym.language.paper.flattened import unflattened, with_norm_scripts
from svmsym.language.paper.forms import parse_form
from svmsym.language.paper.headings import with_heading
from svmsym.language.paper.indices import index_letters, with_limits, with_subscripts
from svmsym.language.paper.remarks import Notes
from svmsym.language.paper.signs import with_marks, with_sigmas, with_spans, with_transposes
from svmsym.language.paper.subsets import with_ranges
from svmsym.language.paper.tokens import (
    KEYWORDS,
    OPERAND_ENDS,
    OPERAND_STARTS,
    PUNCTUATION,
    Gap,
    Token,
    Tokens,
)
from svmsym.language.paper.typesetting import typeset
from svmsym.language.paper.words import read_words, with_every_unknown
from svmsym.language.source import Source
from svmsym.language.syntax import Node

DIRECTIONS = {"<=": -1, "<": -1, "<<": -1, ">=": 1, ">": 1, ">>": 1}


@dataclass(frozen=True)
class Clause:
    """`token` is the clause's first. Only a formula has a `form`."""

    kind: str
    token: Token
    form: Node | None = None


def read_tokens(
    source: Source, notes: Notes, names: Collection[str] = (), indices: Collection[str] = ()
) -> tuple[Tokens, frozenset[str]]:
    """The tokens as the grammar takes them, and the letters that are indices."""
    page = without_bullets(Tokens(without_requests(typeset(source), notes)), source)
    return tokens_on(page, source, notes, names, indices)


def tokens_on(
    page: list[Token],
    source: Source,
    notes: Notes,
    names: Collection[str],
    indices: Collection[str],
) -> tuple[Tokens, frozenset[str]]:
    """The same for what is typeset already."""
    tokens = unflattened(read_words(page, {*names, *indices}, source), source)
    kept = without_numbering(tokens)
    if sum(t.kind == "word" for t in kept) < sum(t.kind == "word" for t in tokens):
        notes.add("Words in brackets beside a formula are passed over.")
    tokens = paired(kept, source)
    tokens = Tokens(with_transposes(Tokens(with_norm_scripts(tokens, notes, source))))
    tokens = with_sum_signs(Tokens(with_both_signs(tokens)))
    tokens = Tokens(with_marks(tokens, names, source))
    tokens = with_ranges(with_spans(Tokens(with_sigmas(tokens))), notes)
    letters = index_letters(tokens).difference(names).union(indices)
    tokens = Tokens(with_limits(tokens, letters))
    return Tokens(with_subscripts(tokens, letters)), letters


def clauses_of(tokens: Tokens, indices: Collection[str], source: Source) -> list[Clause]:
    tokens = unwrapped(with_heading(unwrapped(with_every_unknown(tokens)), indices))
    tokens = without_numbering(tokens, within_lines=True)
    clauses: list[Clause] = []
    start, are_constraints = 0, False
    for place in [*tokens.outermost(0, len(tokens)), len(tokens)]:
        token = tokens.get(place)
        if token.kind in (*KEYWORDS, *PUNCTUATION, "end"):
            for part in parted(Tokens(tokens[start:place]), indices, are_constraints, source):
                clauses.append(Clause("formula", part[0], parse_form(part, source)))
            clauses += [Clause(token.kind, token)] * (token.kind != "end")
            start, are_constraints = place + 1, are_constraints or token.kind == "subject"
    return clauses


def parted(
    tokens: Tokens, indices: Collection[str], are_constraints: bool, source: Source
) -> list[Tokens]:
    """A formula ends at a gap only if both what stands before it and what follows are whole."""
    cuts = [p for p in tokens.outermost(0, len(tokens)) if not p or _may_end(tokens, p, indices)]
    pieces = [Tokens(tokens[start:end]) for start, end in pairwise([*cuts, len(tokens)])]
    # For each piece, the first relations from there to the end of its line.
    ahead = list(map(_relations, pieces))
    for number in reversed(range(len(pieces) - 1)):
        if not ahead[number] and pieces[number + 1][0].gap < Gap.LINE:
            ahead[number] = ahead[number + 1]
    parts: list[Tokens] = []
    before: list[str] = []
    for piece, after in zip(pieces, ahead, strict=True):
        is_range = bool(parts) and parts[-1][0].text in indices and not parts[-1].kinds(1, "sub")
        goes_on = are_constraints and not (before or is_range) and piece[0].kind == "add"
        if not parts or (
            not goes_on and _are_apart(parts[-1], piece, (before, after), indices, source)
        ):
            parts.append(Tokens())
            before = []
        parts[-1] += piece
        before += _relations(piece)
    return parts


def _may_end(tokens: Tokens, place: int, indices: Collection[str]) -> bool:
    token = tokens[place]
    if tokens[place - 1].kind not in OPERAND_ENDS or token.kind not in (*OPERAND_STARTS, "add"):
        return False
    if tokens.follows_function(place):
        return False
    is_zero = tokens.kinds(place - 2, "relation", "0") and token.kind != "add"
    return token.gap > Gap.SPACE or bool(token.gap and (is_zero or token.text in indices))


def _relations(tokens: Tokens) -> list[str]:
    outermost = map(tokens.get, tokens.outermost(0, len(tokens)))
    return [token.text for token in outermost if token.kind == "relation"]


def _are_apart(
    left: Tokens,
    right: Tokens,
    relations: tuple[list[str], list[str]],
    indices: Collection[str],
    source: Source,
) -> bool:
    (before, after), first = relations, right[0]
    if not after:
        # A whole relation and a quad before it make a factor unlikely, so it is none.
        is_aside = first.gap == Gap.QUAD and bool(before) and first.kind == "open"
        return (first.gap == Gap.LINE or is_aside) and first.kind != "add"
    if first.gap == Gap.LINE or (first.text in indices and not right.kinds(1, "sub")):
        return True
    if not before or first.gap == Gap.QUAD:
        return bool(before)
    directions = {DIRECTIONS.get(relation, 0) for relation in (*before, *after)}
    if len(directions) > 1 or 0 in directions or first.kind == "number":
        return True
    if first.kind == "add" and right.get(1).gap:
        return False
    if first.kind != "add" and left.kinds(len(left) - 2, "relation", "number"):
        return True
    message = "this can be read as one chain of inequalities, or as two that part here"
    raise source.error(first.at, message, "Close the gap, or put a comma in it.")
