"""The blackboard in MathML Core, which browsers set without a script or a web font."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from itertools import pairwise
from types import MappingProxyType

from svmsym.language.functions import FUNCTIONS, fences_of
from svmsym.language.syntax import Node
from svmsym.render.formulas import GREEK, Printer, name_parts

THIN = '<mspace width="0.17em"/>'
TOKEN = re.compile(r"<m[ion]\b[^>]*>[^<]*</m[ion]>|<[^>]+>|[\d.]+|&\w+;|[+−] |\S")
BREAKS_BEFORE = '<mo form="infix"'
COMMA = "<mo>,</mo>"
LONG_PIECE = 16
"""A piece with more symbols than this may break inside its brackets too."""


class MathML(Printer):
    """Numbers and signs stay bare, as the printer joins them, until `elements` tags them."""

    minus = "−"
    wide_comma = ',<mspace width="1em"/>'
    plus_minus = "±"
    ellipsis = "<mi>…</mi>"
    relations = MappingProxyType(
        {"==": "=", "<=": "≤", ">=": "≥", "<": "&lt;", ">": "&gt;", "=>": "⟹", "~": "≈"}
    )

    def elements(self, node: Node, display: bool = False) -> list[str]:
        """MathML does not break lines, so each stretch between two breaks is its own <math>."""
        opening = '<math displaystyle="true">' if display else "<math>"
        stretches = (each for piece in self.pieces(node) for each in _stretches(piece))
        return [f"{opening}{stretch}</math>" for stretch in stretches]

    def name(self, name: str, indices: Sequence[str]) -> str:
        stem, number, mark = name_parts(name)
        parts = [*([number] if number else []), *indices]
        is_short = all(len(part) == 1 and not part.isdigit() for part in parts)
        below = _row(("" if is_short else COMMA).join(map(_word, parts))) if parts else ""
        above = f"<mo>{mark.replace('-', '−').replace('*', '∗')}</mo>" if mark else ""
        tag = "m" + "sub" * bool(below) + "sup" * bool(above)
        return f"<{tag}>{_word(stem)}{below}{above}</{tag}>" if below or above else _word(stem)

    def sum(self, indices: Sequence[str]) -> str:
        return f"<munder><mo>∑</mo>{_row(COMMA.join(map(_word, indices)))}</munder>"

    def coefficient(self, size: str) -> str:
        size = re.sub(r"e\+?(-?)0*(\d+)", r"·<msup>10<mrow>\1\2</mrow></msup>", size)
        small = r'<mfrac displaystyle="false"><mn>\1</mn><mn>\2</mn></mfrac>'
        return re.sub(r"(\d+)/(\d+)", small, size.replace("-", "−")) + " "

    def partial(self, function: str, variable: str) -> str:
        return f"<mfrac>{_row(f'<mi>∂</mi>{function}')}{_row(f'<mi>∂</mi>{variable}')}</mfrac>"

    def bracket(self, text: str) -> str:
        return _between("(", text, ")")

    def power(self, base: str, exponent: Node) -> str:
        return f"<msup>{_row(base)}{_row(self.write(exponent))}</msup>"

    def enclosed(self, head: str, args: list[str]) -> str:
        text = ", ".join(args)
        if head == "sqrt":
            return f"<msqrt>{text}</msqrt>"
        if fences := fences_of(head):
            return _between(fences.unicode[0], text, fences.unicode[1])
        return (f"<mi>{head}</mi>" if head in FUNCTIONS else _word(head)) + self.bracket(text)

    def join(self, factors: list[str]) -> str:
        glue = (
            "·" if f[0].isdigit() else THIN * bool(re.search(r">[^\W\d]\w", a + f))
            for a, f in pairwise(factors)
        )
        return factors[0] + "".join(map(str.__add__, glue, factors[1:]))

    def fraction(self, above: list[Node], below: list[Node], alone: bool) -> str:
        return f"<mfrac>{''.join(map(_row, self.stacked(above, below)))}</mfrac>"


def _row(text: str) -> str:
    return f"<mrow>{text}</mrow>"


def _word(word: str) -> str:
    word = GREEK.get(word, word)
    if word.isdigit():
        return f"<mn>{word}</mn>"
    style = ' class="word"' * (len(word) > 1)
    return f"<mi{style}>{escape(word)}</mi>"


def _between(opening: str, text: str, closing: str) -> str:
    """Fixed sizes, so that the two ends need not stand on one line."""
    is_tall = "<munder>" in text or "<mfrac>" in text
    size = 'stretchy="false"'
    if is_tall:
        size = 'stretchy="true" symmetric="true" minsize="1.8em" maxsize="1.8em"'
    start = f'<mo lspace="0" rspace="0" {size}>'
    return f"{start}{opening}</mo>{text}{start}{closing}</mo>"


def _tagged(token: str) -> str:
    if token[0] == "<":
        return token
    if token[0].isdigit():
        return f"<mn>{token}</mn>"
    if token == "⟹":
        return f'{BREAKS_BEFORE} lspace="1.2em" rspace="1.2em">⟹</mo>'
    if token in ",·":
        return f"<mo>{token}</mo>"
    # The printer sets a space after the sign of a difference, and none after that of a negative.
    return f'<mo form="{"prefix" if token in "−±" else "infix"}">{token.strip()}</mo>'


def _stretches(piece: str) -> Iterator[str]:
    tokens = list(map(_tagged, TOKEN.findall(piece)))
    is_long = sum(token.count("<") == 2 for token in tokens) > LONG_PIECE
    start = depth = 0
    for place, (before, token) in enumerate(pairwise(tokens), start=1):
        if before.count("<") == 1 and not before.endswith("/>"):
            depth += -1 if before.startswith("</") else 1
        is_between_numbers = before == COMMA and not token.startswith(("<mi", "<msub"))
        if is_long and not depth and (is_between_numbers or token.startswith(BREAKS_BEFORE)):
            yield "".join(tokens[start:place])
            start = place
    yield "".join(tokens[start:])
