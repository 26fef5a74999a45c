"""From characters to tokens. Unicode's fonts and small scripts become what LaTeX would write."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import groupby

from svmsym.language.parser import require_short
from svmsym.language.source import Source
from svmsym.language.syntax import Node


class Gap(IntEnum):
    """How much room stands before a token. On paper, that is what parts two statements."""

    NONE = 0
    SPACE = 1
    WIDE = 2
    QUAD = 3
    LINE = 4


@dataclass(frozen=True)
class Token(Node):
    """`mode` is "math" or "text" where LaTeX says which, and "name" inside \\mathit and its kin.

    `marks` are the accents of a letter, and `spelt` is the command that wrote it, if one did.
    """

    kind: str
    text: str
    marks: tuple[str, ...] = ()
    gap: Gap = field(default=Gap.NONE, compare=False)
    font: str = field(default="", compare=False)
    mode: str = field(default="", compare=False)
    spelt: str = field(default="", compare=False)


NOTHING = Token("end", "")
"""Stands before the first token and after the last."""

LIKENESSES = {
    **dict.fromkeys("−–—‐‑﹣", "-"),
    **dict.fromkeys("⋅∙•", "·"),
    **dict.fromkeys("∗⋆", "*"),
    **dict.fromkeys("′’´", "'"),
    **dict.fromkeys("∥ǁ", "‖"),
    **dict.fromkeys("〈〈", "⟨"),
    **dict.fromkeys("〉〉", "⟩"),
    **dict.fromkeys("…⋯", "..."),
    **dict.fromkeys("\u200b\u200c\u200d\ufeff\u2060\u2061\u2062\u2063▒`", ""),
    "∣": "|",
    "⁄": "/",
    "∕": "/",
    "÷": "/",
    "∊": "∈",
    "〖": "{",
    "〗": "}",
    "┬": "_",
    "。": ".",
    "\t": "  ",
    "ϵ": "ϵ",
    "ϕ": "ϕ",
    "ᵀ": "T",
}
FONTS = {"DOUBLE-STRUCK": "blackboard", "BOLD": "bold", "SCRIPT CAPITAL": "script"}
TOKEN = re.compile(
    r"""(?P<command>\\(?:[A-Za-z]+|.|\n))
      | (?P<parameter>\#[1-9])
      | (?P<comment>%[^\n]*|\#[^\n]*)
      | (?P<space>\s+)
      | (?P<number>(?:[0-9]+(?:\.[0-9]+)?|(?<![\w.)])\.[0-9]+)(?:[eE][-+]?[0-9]+(?![\w.]))?)
      | (?P<word>[A-Za-z]+)
      | (?P<sign>\.(?:\ ?\.)+|<=|>=|=<|=>|==|!=|:=|>>|<<|->|\*\*|\.\*|\+/-|.)""",
    re.VERBOSE,
)


def scan(source: Source) -> Iterator[Token]:
    require_short(source)
    characters = list(_plain_characters(source.text))
    for match in TOKEN.finditer("".join(character for character, _, _ in characters)):
        kind, found = match.lastgroup or "", characters[match.start() : match.end()]
        at = found[0][1]
        if (
            source.text[at] == "%"
            and "\\" not in source.text
            and source.text[:at].rpartition("\n")[2].strip()
        ):
            raise source.error(at, "cannot read '%'", "A comment starts with #. Write 5% as 0.05.")
        if kind != "comment":
            for font, run in groupby(found, key=lambda character: character[2]):
                letters, places, _ = zip(*run, strict=True)
                yield Token(kind, "".join(letters), font=font, at=places[0])


def _plain_characters(text: str) -> Iterator[tuple[str, int, str]]:
    """Each character without its font, with its place and that font. x₁₂ gives x_{12}."""
    levels = [_level(character) for character in text]
    for at in range(1, len(text) - 1):
        if text[at] == "," and levels[at - 1] == levels[at + 1] == "_":
            levels[at] = "_"
    for level, run in groupby(enumerate(text), key=lambda pair: levels[pair[0]]):
        placed = list(run)
        if level:
            yield from ((sign, placed[0][0], "") for sign in (level, "{"))
        for at, character in placed:
            if character.isascii() and character not in LIKENESSES:
                yield character, at, ""
                continue
            name = unicodedata.name(character, "")
            font = next((font for word, font in FONTS.items() if word in name), "")
            plain = LIKENESSES.get(character, unicodedata.normalize("NFKD", character))
            plain = plain if "\u0338" not in plain else character
            plain = f"({plain})" if name.startswith("VULGAR") else plain
            yield from ((LIKENESSES.get(part, part), at, font) for part in plain)
        if level:
            yield "}", placed[-1][0], ""


def _level(character: str) -> str:
    if character.isascii():
        return ""
    return {"<sub>": "_", "<super>": "^"}.get(
        unicodedata.decomposition(character).split(" ")[0], ""
    )


OPERAND_STARTS = ("letter", "number", "function", "open", "fraction", "root")
OPERAND_ENDS = ("letter", "number", "close", "prime", "mark")
SCRIPTS = ("sub", "sup")
OPERATORS = ("add", "times", "relation", *SCRIPTS)
KEYWORDS = ("sense", "subject", "over", "all", "where", "and", "word", "arrow", "under", "predict")
PUNCTUATION = ("comma", "colon", "stop")


class Tokens(list[Token]):
    """A list in which it is safe to look past either end."""

    def get(self, place: int) -> Token:
        return self[place] if 0 <= place < len(self) else NOTHING

    def kinds(self, place: int, *kinds: str) -> bool:
        """Whether tokens of these kinds or texts follow each other from this place on."""
        for at, kind in enumerate(kinds, start=place):
            token = self.get(at)
            if kind != token.kind and kind != token.text:
                return False
        return True

    def closing(self, place: int) -> int:
        """The place of the bracket that closes the one at this place; else this place itself."""
        depth = 0
        for end in range(place, len(self)):
            depth += (self[end].kind == "open") - (self[end].kind == "close")
            if depth <= 0:
                return end
        return place

    def opening(self, place: int) -> int:
        """As `closing`, the other way."""
        depth = 0
        for start in range(min(place, len(self) - 1), -1, -1):
            depth += (self[start].kind == "close") - (self[start].kind == "open")
            if depth <= 0:
                return start
        return place

    def follows_function(self, place: int) -> bool:
        """Whether a function or a sum sign, with its scripts, waits here for its terms."""
        while self.get(self.opening(place - 1) - 1).kind in SCRIPTS:
            place = self.opening(place - 1) - 1
        return self.kinds(place - 1, "function")

    def outermost(self, start: int, end: int) -> Iterator[int]:
        """The places between these that lie in no further bracket."""
        while start < end:
            yield start
            start = self.closing(start) + 1


def made(kind: str, text: str, beside: Token, gap: Gap = Gap.NONE) -> Token:
    """A token that the writer left out."""
    return Token(kind, text, gap=gap, spelt="implied", at=beside.at)


def braced(tokens: Sequence[Token]) -> list[Token]:
    return [made("open", "{", tokens[0]), *tokens, made("close", "}", tokens[-1])]
