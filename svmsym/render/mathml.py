"""The blackboard in MathML Core, which browsers set without a script or a web font."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from itertools import pairwise
from types import MappingProxyType

from svmsym.language.functions import fences_of
from svmsym.language.habits import Spelling
from svmsym.language.syntax import Node
from svmsym.render.formulas import Printer
from svmsym.render.grouping import SHORT_NAMES, TRANSPOSES, are_letters, is_operator
from svmsym.render.names import GREEK, NameParts, in_unicode

THIN = '<mspace width="0.17em"/>'
TOKEN = re.compile(r"<m[ion]\b[^>]*>[^<]*</m[ion]>|<[^>]+>|[\d.]+|&\w+;|[+−] |\S")
WIDE = '<mspace width="1em"/>'
BREAKS_BEFORE = '<mo form="infix"'
COMMA = "<mo>,</mo>"
ON_TOP = {"hat": "^", "bar": "¯", "tilde": "~", "check": "ˇ", "vec": "→"}
LONG_PIECE = 16
"""A piece with more symbols than this may break inside its brackets too."""


class MathML(Printer):
    """Numbers and signs stay bare, as the printer joins them, until `elements` tags them."""

    minus = "−"
    wide_comma = f",{WIDE}"
    plus_minus = "±"
    ellipsis = "<mi>…</mi>"
    relations = MappingProxyType(
        {"==": "=", "<=": "≤", ">=": "≥", "<": "&lt;", ">": "&gt;", "=>": "⟹", "~": "≈"}
        | {"!=": "≠", ">>": "⪰", "<<": "⪯", "in": "∈"}
    )
    signs = MappingProxyType(
        {sign: f'<mi mathvariant="normal">{sign}</mi>' for sign in "∞∇ℝ"}
        | dict.fromkeys(TRANSPOSES, '<mi mathvariant="normal">T</mi>')
        | {sign: f"<mo>{shown}</mo>" for sign, shown in zip("*+-′':", "∗+−′′:", strict=True)}
        | {"T": "<mi>T</mi>", "\\top": '<mi mathvariant="normal">⊤</mi>', "F": "<mi>F</mi>"}
        | {
            ".*": "<mo>∘</mo>",
            "·": "·",
            "×": "<mo>×</mo>",
            "and": f"{THIN * 2}<mi>and</mi>{THIN * 2}",
        }
    )

    def elements(self, node: Node, display: bool = False) -> list[str]:
        """MathML does not break lines, so each stretch between two breaks is its own <math>."""
        opening = '<math displaystyle="true">' if display else "<math>"
        stretches = (each for piece in self.pieces(node) for each in _stretches(piece))
        return [f"{opening}{stretch}</math>" for stretch in stretches]

    def letter(self, parts: NameParts, spelling: Spelling) -> str:
        code = _word(in_unicode(parts.stem, spelling))
        for accent in filter(None, (parts.accent, "vec" * (spelling.font == "arrow"))):
            code = f'<mover accent="true">{code}<mo stretchy="false">{ON_TOP[accent]}</mo></mover>'
        return code

    def scripted(self, base: str, below: Sequence[Node], above: str) -> str:
        text = ("" if are_letters(below) else COMMA).join(map(self.write, below))
        tag = "m" + "sub" * bool(below) + "sup" * bool(above)
        scripts = "".join(_row(script) for script in (text, above) if script)
        whole = base if TOKEN.fullmatch(base) else _row(base)
        return f"<{tag}>{whole}{scripts}</{tag}>" if scripts else base

    def operator(self, word: str, below: Sequence[Node], above: Node | None) -> str:
        sign = "<mo>∑</mo>" if word == "sum" else f'<mo movablelimits="true">{word}</mo>'
        under = _row(COMMA.join(map(self.write, below)))
        if above is None:
            return f"<munder>{sign}{under}</munder>"
        return f"<munderover>{sign}{under}{_row(self.write(above))}</munderover>"

    def coefficient(self, size: str) -> str:
        size = re.sub(r"e\+?(-?)0*(\d+)", r"·<msup>10<mrow>\1\2</mrow></msup>", size)
        small = r'<mfrac displaystyle="false"><mn>\1</mn><mn>\2</mn></mfrac>'
        return re.sub(r"(\d+)/(\d+)", small, size.replace("-", "−")) + " "

    def partial(self, function: str, variable: str) -> str:
        return f"<mfrac>{_row(f'<mi>∂</mi>{function}')}{_row(f'<mi>∂</mi>{variable}')}</mfrac>"

    def bracket(self, text: str, kind: str = "()") -> str:
        return _between(kind[0], text, kind[1])

    def power(self, base: str, exponent: Node) -> str:
        above = _row(self.write(exponent))
        if below := re.fullmatch("<msub>(.*)</msub>", base):
            return f"<msubsup>{below[1]}{above}</msubsup>"
        return f"<msup>{_row(base)}{above}</msup>"

    def enclosed(self, head: str, args: list[str]) -> str:
        text = ", ".join(args)
        if head == "sqrt":
            return f"<msqrt>{text}</msqrt>"
        if fences := fences_of(head):
            return _between(fences.unicode[0], text, fences.unicode[1])
        upright = f"<mi>{SHORT_NAMES.get(head, head)}</mi>"
        return (upright if is_operator(head) else _word(head)) + self.bracket(text)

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
    is_tall = "<munder" in text or "<mfrac>" in text
    # A browser pads a bracket that it stretches only a little, so that one gets a larger font.
    size = 'stretchy="false"' + ' mathsize="1.2em"' * (opening == "(" and ">(</mo>" in text)
    if is_tall:
        em = 2.4 if '"1.8em"' in text else 1.8
        size = f'stretchy="true" symmetric="true" minsize="{em}em" maxsize="{em}em"'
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
        is_between_numbers = before == COMMA and not token.startswith(
            ("<mi", "<msub", "<msup", "<mover")
        )
        may_break = is_between_numbers or token.startswith(BREAKS_BEFORE)
        if not depth and (before == WIDE or (is_long and may_break and token != WIDE)):
            yield "".join(tokens[start:place])
            start = place
    yield "".join(tokens[start:])
