"""Brackets that are no part of a formula: those of an equation's number, and those of a remark.

Nor is a request to the reader, such as "Derive the dual."
"""

import re
from dataclasses import replace
from itertools import pairwise

from svmsym.language.paper.remarks import Notes
from svmsym.language.paper.tokens import (
    KEYWORDS,
    OPERAND_ENDS,
    OPERAND_STARTS,
    OPERATORS,
    PUNCTUATION,
    SCRIPTS,
    Gap,
    Token,
    Tokens,
)
from svmsym.language.paper.vocabulary import COPULAS, DEMANDS, GREEK_NAMES, PROPERTIES, REQUESTS
from svmsym.language.source import Source

NUMBER = re.compile(r"\d+(\.\d+)*")
SIGN_BOUND = re.compile(r"[a-z][\w{},*]*>=0(?![\d.]\d)")
TAG = re.compile(r"[\d.]+[a-h]|[A-Z]{1,3}\d?")
"""(2a) and (P) could be factors, so they label a line only where they stand well apart."""


def without_requests(page: list[Token], notes: Notes) -> list[Token]:
    """Drops the last sentences, if each asks for something and adds nothing to the problem."""
    end = len(page)
    for start in reversed(range(1, len(page))):
        token, before = page[start], page[start - 1]
        if token.kind == "relation" or token.text.lower() in ("min", "max"):
            break
        if token.gap == Gap.LINE or (before.kind == "stop" and token.gap):
            texts = [part.text.lower() for part in page[start:end]]
            texts = texts[texts.index(")") + 1 :] if ")" in texts[1:3] else texts  # (a) or a)
            is_claim = texts[:1] in (["show"], ["prove"], ["verify"]) and texts[1:2] == ["that"]
            if set(texts[:1]).isdisjoint(REQUESTS) or (set(texts) & set(DEMANDS) and not is_claim):
                break
            end = start
            notes.add("The request after the problem is passed over.")
    return page[:end]


def without_bullets(page: Tokens, source: Source) -> list[Token]:
    """Drops what opens the items of a list: •, *, 1. or a dash."""
    if "\\" in source.text:
        return page
    starts = [p for p in range(1, len(page)) if page[p].gap == Gap.LINE]
    led = [p for p in starts if page[p - 1].text in (":", "to") or page.kinds(p - 2, "t", ".")]
    items = [p for p in starts if led and p >= led[-1]]
    dropped = set[int]()
    if items and all(page.kinds(p, "-") and page.get(p + 1).gap for p in items):
        # Nobody asks for −ξ ≥ 0 or says what −w is, so such lines show that these are no signs.
        lines = [[t.text for t in page[p + 1 : end]] for p, end in pairwise([*items, len(page)])]
        are_sentences = all(set(line) & set(COPULAS) for line in lines)
        if not (are_sentences or any(SIGN_BOUND.match("".join(line)) for line in lines)):
            message = "this dash can be read as a minus, or as the mark of a list"
            raise source.error(page[items[0]].at, message, "Delete it, or the space after it.")
        dropped.update(items)
    for number, p in enumerate(items, start=1):
        if source.text[page[p].at] in "•*" and page.get(p + 1).gap and page[items[0]] == page[p]:
            dropped.add(p)
        elif page.kinds(p, str(number), ".") and page.get(p + 2).gap:
            dropped.update((p, p + 1))
    return [
        replace(token, gap=Gap.LINE) if p - 1 in dropped else token
        for p, token in enumerate(page)
        if p not in dropped
    ]


def without_numbering(tokens: Tokens, within_lines: bool = False) -> Tokens:
    """`within_lines` is for a problem. In a calculation, 2 (3) is a product."""
    kept, place, depth = Tokens(), 0, 0
    while place < len(tokens):
        end = _end_of_label(tokens, place, within_lines) if not depth else place
        if end == place:
            kept.append(tokens[place])
            depth += (tokens[place].kind == "open") - (tokens[place].kind == "close")
        elif end < len(tokens):
            tokens[end] = replace(tokens[end], gap=Gap.LINE)
        place = max(end, place + 1)
    return kept


def _end_of_label(tokens: Tokens, place: int, within_lines: bool) -> int:
    """(7) at either end of a line is a label, and so is 7) at its start or (λᵢ) at its end."""
    token, before = tokens[place], tokens.get(place - 1)
    if token.gap == Gap.LINE and tokens.kinds(place, "number", ")"):
        return place + 2
    if (
        token.text not in ("(", "[")
        or not token.gap
        or before.kind not in (*OPERAND_ENDS, *PUNCTUATION, *KEYWORDS, "end")
    ):
        return place
    end = tokens.closing(place)
    text, after = "".join(part.text for part in tokens[place + 1 : end]), tokens.get(end + 1)
    is_last = after.gap == Gap.LINE or after.kind == "end"
    is_first = token.gap == Gap.LINE and after.gap > Gap.NONE and after.kind != "relation"
    if NUMBER.fullmatch(text) and token.text == "(":
        is_inner = within_lines and _parts_statements(tokens, place)
        return end + 1 if is_first or is_last or is_inner else place
    is_apart = (is_last and (token.gap > Gap.SPACE or before.kind in PUNCTUATION)) or (
        token.gap == Gap.LINE and after.kind in ("sense", "function", "colon")
    )
    is_multiplier = tokens.get(place + 1).text in GREEK_NAMES
    is_multiplier &= end == place + 2 or (
        tokens.kinds(place + 2, "sub") and end == tokens.closing(place + 3) + 1
    )
    is_multiplier &= token.gap < Gap.LINE
    is_comment = all(
        part.kind == "word" and part.text not in (*DEMANDS, *PROPERTIES, "class", "only")
        for part in tokens[place + 1 : end]
    )
    if is_comment and (is_last or after.kind in PUNCTUATION):  # It names a constraint.
        start = max(p for p in range(place + 1) if not p or tokens[p].gap == Gap.LINE)
        is_apart |= any(part.text in ("<=", ">=") for part in tokens[start:place])
    return end + 1 if is_apart and (TAG.fullmatch(text) or is_multiplier or is_comment) else place


def _parts_statements(tokens: Tokens, place: int) -> bool:
    """Whether a (7) was at the end of a line, or opened a constraint, before the break was lost."""
    before, number, after = (tokens.get(place + step) for step in (-1, 1, 3))
    if before.kind in OPERAND_ENDS and after.kind in (*PUNCTUATION, *KEYWORDS):
        return True
    is_sign = after.text == "-" and not tokens.get(place + 4).gap
    opens = bool(after.gap) and (is_sign or after.kind in OPERAND_STARTS)
    is_label = before.kind in OPERAND_ENDS or number.text.isdigit()
    is_label &= not tokens.follows_function(place)
    return opens and is_label and any(token.kind == "subject" for token in tokens[:place])


def unwrapped(tokens: Tokens) -> Tokens:
    """Brackets around a remark become commas, and unseen ones around keywords are dropped.

    In min{f : g ≤ 0}, the colon is a `subject to`.
    """
    done, place = Tokens(tokens), 0
    while place < len(done):
        token, end = done[place], done.closing(place)
        if token.text not in ("(", "{") or not _holds_clauses(done, place, end):
            place = end + 1
            continue
        if done.get(place - 1).kind in ("sense", "under"):
            for inner in done.outermost(place + 1, end):
                if done[inner].kind == "colon":
                    done[inner] = replace(done[inner], kind="subject")
        if token.spelt == "group":
            del done[end], done[place]
            done[place] = replace(done[place], gap=max(token.gap, done[place].gap))
        else:
            done[place], done[end] = (replace(done[n], kind="comma") for n in (place, end))
    return done


def _holds_clauses(tokens: Tokens, start: int, end: int) -> bool:
    token, before, after = tokens[start], tokens.get(start - 1), tokens.get(end + 1)
    kinds = {tokens[place].kind for place in tokens.outermost(start + 1, end)}
    if before.kind in (*OPERATORS, "function", "fraction"):
        return False
    if token.spelt == "group":
        # A formula that was copied from a web page may lie in several pairs of braces.
        first = next((part for part in tokens[start:end] if part.spelt != "group"), token)
        has_keyword = any(part.kind in ("sense", "subject") for part in tokens[start:end])
        if has_keyword or (first.text in ("min", "max") and before.kind == "end"):
            return True
    is_apart = bool(token.gap) or before.kind in (*KEYWORDS, *PUNCTUATION, "end")
    is_factor = after.kind in (*SCRIPTS, "times", "add") and after.gap < Gap.LINE
    return (
        token.kind == "open"
        and is_apart
        and not is_factor
        and bool(kinds & {*KEYWORDS, "relation"})
    )
