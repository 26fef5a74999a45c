"""What a copy from a PDF has lost: the small letters beside a norm, ⊤, and a fraction's line."""

from collections.abc import Iterator
from dataclasses import replace

from svmsym.language.paper.remarks import Notes
from svmsym.language.paper.tokens import (
    OPERAND_ENDS,
    OPERAND_STARTS,
    OPERATORS,
    SCRIPTS,
    Gap,
    Token,
    Tokens,
    braced,
    made,
)
from svmsym.language.paper.words import INDEX_LETTERS
from svmsym.language.source import Source

TYPESET = frozenset("≤≥‖∥∑−∈")
"""Signs that nobody types."""
ENDINGS = ("add", "subject", "over", "stop", "comma", "end")
"""What may follow a whole term."""


def is_flattened(source: Source) -> bool:
    return "\\" not in source.text and not TYPESET.isdisjoint(source.text)


def unflattened(tokens: Tokens, source: Source) -> Tokens:
    """What has to be mended before brackets are paired."""
    if not is_flattened(source):
        return tokens
    _require_one_reading(tokens, source)
    for mend in (_with_halves, _with_stacked_limits, _with_both_scripts, _with_dimensions):
        tokens = Tokens(mend(tokens))
    return Tokens(
        replace(token, kind="letter", text="T", spelt="⊤") if _is_top(tokens, place) else token
        for place, token in enumerate(tokens)
    )


def _require_one_reading(tokens: Tokens, source: Source) -> None:
    """A web page gives ½ wᵀw as 12wTw, 1 + e⁻ᵗ as 1 + e−t, and 10⁻³ as 10−3."""
    for place, token in enumerate(tokens):
        is_square = tokens.kinds(place + 1, "letter", "T") and not tokens[place + 2].gap
        is_square |= tokens.kinds(place + 1, "bar") and "^" not in source.text
        if token.text == "12" and is_square:
            message = "this can be read as 12, or as 1/2 without its line"
            raise source.error(token.at, message, "Write 1/2, or * after the 12.")
        is_glued = not (tokens.get(place + 1).gap or tokens.get(place + 2).gap)
        is_power = tokens.kinds(place, "e", "-") and is_glued and "^" not in source.text
        if is_power and not any(tokens.kinds(p, "e", "T") for p in range(len(tokens))):
            message = "this can be read as a power of e, or as e less something"
            raise source.error(token.at, message, "Write exp(…), or a space before the minus.")
        if is_glued and _may_be_negative_power(tokens, place, source):
            base, exponent = token.text, tokens[place + 2].text
            message = f"this can be read as {base}^(-{exponent}) or as {base} - {exponent}"
            raise source.error(token.at, message, "Write the one that you mean.")


def _may_be_negative_power(tokens: Tokens, place: int, source: Source) -> bool:
    """Of 10−3 and A−1x. Before a factor, 10−3x is a difference unless other signs have spaces."""
    token, before, after = tokens[place], tokens.get(place - 1), tokens.get(place + 3)
    if not tokens.kinds(place + 1, "-", "number") or source.text[tokens[place + 1].at] != "−":
        return False
    if token.kind == "letter" and token.text[0].isupper() and tokens[place + 2].text == "1":
        is_factor = after.text == "(" or (after.kind == "letter" and after.text != "T")
        return is_factor and not after.gap and after.text not in INDEX_LETTERS
    is_script = before.kind in SCRIPTS or (before.kind in OPERAND_ENDS and not token.gap)
    if token.text != "10" or is_script or not tokens[place + 2].text.isdigit():
        return False
    if after.kind not in (*OPERAND_STARTS, "bar") or after.gap == Gap.LINE:
        return after.text != "=="  # A calculation may go on with 10−3 = 7.
    return any(sign.kind == "add" and sign.gap for sign in tokens)


def _with_both_scripts(tokens: Tokens) -> Iterator[Token]:
    """The upper script comes first: ξ2 i is ξᵢ² and xT i is xᵢᵀ. Beside x1, x21 is x₁²."""
    numbered = {
        (token.text, tokens[place + 1].text)
        for place, token in enumerate(tokens)
        if tokens.kinds(place, "letter", "number") and not tokens[place + 1].gap
    }
    counts_on = any(len(digits) > 1 and digits[0] != "2" for _, digits in numbered)
    place = 0
    while place < len(tokens):
        name, upper, lower, after = (tokens.get(place + step) for step in range(4))
        yield name
        place += 1
        if name.kind != "letter" or upper.gap or tokens.get(place - 2).kind in SCRIPTS:
            continue
        is_index = lower.text in ("i", "j") and after.text not in ("==", "in", "_")
        is_index &= not tokens.kinds(place + 2, "comma", "j")
        is_index |= lower.text in ("k", "n") and not lower.gap and upper.text == "2"
        is_digit = (name.text, lower.text) in numbered and lower.gap == Gap.SPACE
        if (upper.text in ("2", "T") and (is_index or is_digit)) or (
            is_index and upper.text == "*"
        ):
            place += 2
        elif upper.text[:1] == "2" and (name.text, upper.text[1:]) in numbered and not counts_on:
            upper, lower = replace(upper, text="2"), replace(upper, text=upper.text[1:])
            place += 1
        else:
            continue
        yield from (made("sub", "_", lower), replace(lower, gap=Gap.NONE))
        yield from (made("sup", "^", upper), upper)


def _with_dimensions(tokens: Tokens) -> Iterator[Token]:
    """x ∈ Rn and A ∈ Rm×n."""
    end = 0
    for place, token in enumerate(tokens):
        if tokens.kinds(place - 2, "in", "R") and token.kind in ("letter", "number"):
            end = 0 if token.gap else place + 1 + 2 * tokens.kinds(place + 1, "×")
            yield from (made("sup", "^", token), *braced(tokens[place:end])) if end else ()
        if place >= end:
            yield token


def _is_top(tokens: Tokens, place: int) -> bool:
    """TeX's ⊤ has the code of >, so w⊤x comes as w>x. An inequality would not be in a sum."""
    left, right = tokens.get(place - 1), tokens.get(place + 1)
    is_glued = tokens.kinds(place - 1, "letter", ">", "letter") and not tokens[place].gap
    is_term = tokens.get(place - 2).kind in ("add", "close", "number", "sense", "function")
    is_term |= any(tokens.get(place + n).kind == "add" for n in (2, 3))
    return is_glued and is_term and not right.gap and left.text not in INDEX_LETTERS


def _with_halves(tokens: Tokens) -> Iterator[Token]:
    """A 2 alone on the line below a 1 or a λ is its denominator."""
    lost = {
        place
        for place in range(len(tokens))
        if (tokens.kinds(place - 1, "1", "2") or tokens.kinds(place - 1, "lambda", "2", "bar"))
        and tokens[place].gap == Gap.LINE
        and (tokens[place - 1].gap == Gap.LINE or tokens.get(place - 2).kind not in OPERATORS)
        and tokens.get(place + 1).kind in (*OPERAND_STARTS, "bar")
        and (tokens[place + 1].gap or tokens.kinds(place + 1, "bar"))
    }
    for place, token in enumerate(tokens):
        if place in lost:
            yield from (made("times", "/", token), replace(token, gap=Gap.NONE))
        else:
            yield replace(token, gap=Gap.SPACE) if place - 1 in lost else token


def _with_stacked_limits(tokens: Tokens) -> Iterator[Token]:
    """n∑ with i=1 on the next line is one sum sign, and the lines around it do not end there."""
    place = 0
    while place < len(tokens):
        is_stacked = tokens.kinds(place, "letter", "sum", "letter", "==", "1")
        if is_stacked and tokens[place].gap == tokens[place + 2].gap == Gap.LINE:
            upper, sign, *lower = (replace(t, gap=Gap.NONE) for t in tokens[place : place + 5])
            yield from (replace(sign, gap=Gap.SPACE), made("sub", "_", sign), *braced(lower))
            yield from (made("sup", "^", sign), upper)
            yield from (replace(term, gap=Gap.SPACE) for term in tokens[place + 5 : place + 6])
            place += 6
        else:
            yield tokens[place]
            place += 1


def with_norm_scripts(tokens: Tokens, notes: Notes, source: Source) -> Iterator[Token]:
    """‖x‖1, ‖x‖∞ and ‖x‖22 have one reading each. ‖x‖2 has two, except in ½‖x‖2 and ‖x‖2 ≤ R2."""
    is_flat = is_flattened(source) and {"^", "²"}.isdisjoint(source.text)
    for place, token in enumerate(tokens):
        before, start = tokens.get(place - 1), tokens.opening(place - 1)
        if _is_late_two(tokens, place) and _is_norm_end(tokens, place - 2) and before.text == "2":
            continue
        if _is_late_two(tokens, place) and _follows_half(tokens, start):
            token = replace(token, gap=Gap.NONE) if _is_norm_end(tokens, place - 1) else token
        if tokens.kinds(place - 1, ")", "2") and not token.gap and is_flat:
            notes.add("The 2 after a bracket is a square.")
            yield from (made("sup", "^", token), token)
        elif _is_positive_part(tokens, place):
            yield from (made("sub", "_", token), token)
        elif not _is_norm_end(tokens, place - 1) or token.gap or token.font:
            yield token
        elif token.text in ("1", "inf"):
            yield from (made("sub", "_", token), token)
        elif token.text == "22" or (token.text == "2" and _is_late_two(tokens, place + 1)):
            yield from (made("sup", "^", token), replace(token, text="2"))
        elif token.text == "2" and tokens.kinds(place + 1, "sup"):
            yield from (made("sub", "_", token), token)
        elif token.text == "2" and (
            _follows_half(tokens, start)
            or tokens.kinds(place + 1, "<=", "letter", "2")
            or tokens.kinds(place + 1, "/", "2")
        ):
            notes.add("The 2 after a norm is a square.")
            yield from (made("sup", "^", token), token)
        elif token.text == "2":
            message = "this 2 can be read as the norm's square, or as its subscript"
            raise source.error(token.at, message, "Write ^2 or _2.")
        else:
            yield token


def _is_positive_part(tokens: Tokens, place: int) -> bool:
    """Whether this is the + of [t]+, which no term follows."""
    is_glued = tokens.get(place - 1).text in (")", "]") and not tokens[place].gap
    is_last = tokens.get(place + 1).kind in ENDINGS and tokens.get(place + 1).text != "-"
    return is_glued and tokens[place].text == "+" and is_last


def _is_norm_end(tokens: Tokens, place: int) -> bool:
    return tokens.kinds(place, "close") and tokens[place].text == "‖"


def _is_late_two(tokens: Tokens, place: int) -> bool:
    """Whether a 2 stands apart and starts no term, as a script does that came on a new line."""
    is_last = tokens.get(place + 1).kind in ENDINGS
    return tokens.kinds(place, "2") and bool(tokens[place].gap) and is_last


def _follows_half(tokens: Tokens, place: int) -> bool:
    place -= tokens.kinds(place - 1, "times")
    place -= tokens.kinds(place - 1, ")")
    return tokens.kinds(place - 2, "/", "2") or tokens.kinds(place - 1, "0.5")
