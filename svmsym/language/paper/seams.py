"""Where two constraints may have run together, because a copy lost the line break between them.

x + y ≤ 4 x − y ≤ 2 parses as one chain with the product 4x, so only the unknowns can tell.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from svmsym.language.paper.draft import Draft, Line
from svmsym.language.paper.forms import first_token, scripted
from svmsym.language.paper.tokens import Token
from svmsym.language.paper.trees import factors_of, is_bound, signed_terms, uses
from svmsym.language.source import Source
from svmsym.language.syntax import Apply, Name, Node, Number, names_in


def seams_in(side: Node, source: Source) -> Iterator[int]:
    """The places in a form where a space is all that joins two factors, or precedes a -x."""
    match side:
        case Apply("+", terms):
            for number, term in enumerate(terms):
                if number and re.match(r"\s[-−][^\s&]", source.text[term.at - 1 :]):
                    yield term.at
                yield from seams_in(term, source)
        case Apply("-", (term,)):
            yield from seams_in(term, source)
        case Apply("run", parts):
            for before, part in pairwise(parts):
                base, first = scripted(before)[0], first_token(part)
                waits = isinstance(base, Token) and base.kind in ("function", "times")
                if first and first.gap and first.kind != "times" and not waits:
                    yield first.at


def require_no_lost_breaks(draft: Draft) -> None:
    for line, following in zip(draft.lines, [*draft.lines[1:], None], strict=False):
        sides = line.chain.sides
        for place, seams in enumerate(line.seams):
            if not (place and seams):
                continue
            if place + 1 < len(sides):
                seam, is_unclear = seams[0], _may_part(sides[place - 1 : place + 2], draft)
            else:
                seam, is_unclear = seams[-1], _may_open_list(draft, line, following)
            if is_unclear:
                message = "this can be read as one constraint, or as two that part here"
                fix = "Put a semicolon between two constraints. In one, close the gap or write *."
                raise draft.reader.source.error(seam, message, fix)


def _may_part(sides: Sequence[Node], draft: Draft) -> bool:
    """1 ≤ 2 x ≤ 4 would leave a part with no unknown, and −t ≤ A x ≤ t is a band around Ax."""
    before, inside, after = (names_in(side).intersection(draft.unknowns) for side in sides)
    terms = (*signed_terms(sides[0]), *signed_terms(sides[2]))
    has_minus = any(sign < 0 and names_in(term) & (before | after) for sign, term in terms)
    is_band = bool(after) and has_minus and not inside & (before | after)
    return bool(before and inside) and not is_band


def _may_open_list(draft: Draft, line: Line, following: Line | None) -> bool:
    """In x + y ≤ 4 x, y ≥ 0, the last x may share the bound of y.

    It does not in y ≤ 2 x, y ≥ 0, if that is how the text writes every product.
    """
    text, seam = draft.reader.source.text, line.seams[-1][-1]
    terms = [term for _, term in signed_terms(line.chain.sides[-1])]
    *others, last = factors_of(terms[-1])
    if not (others and isinstance(last, Name) and last.at == seam and last.name in draft.unknowns):
        return False
    if following is None or not is_bound(following.chain) or following.chain.sides[0] == last:
        return False
    is_listed = re.fullmatch(r"[^\s,]+ ?, *", text[seam : following.chain.at])
    is_repeated = list(uses(line.chain)).count(last) > 1
    is_unusual = isinstance(others[-1], Number) and re.search(r"(?<![\w^])\d+[a-z]", text)
    return bool(is_listed and (is_repeated or is_unusual))
