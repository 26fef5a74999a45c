"""Three spellings of the blackboard: Unicode, plain ASCII and LaTeX."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from types import MappingProxyType

from svmsym.language.functions import FUNCTIONS, fences_of
from svmsym.language.problem import NEW_POINT
from svmsym.language.syntax import Name, Node, Number, Sum
from svmsym.render.formulas import GREEK, GREEK_BY_LETTER, Printer, name_parts
from svmsym.render.latex_text import escape_latex

SUBSCRIPTS = dict(zip("0123456789aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True))
SUPERSCRIPTS = str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")
WORD = re.compile(r"[A-Za-z_]{2}")
VULGAR = {"1/2": "½", "1/3": "⅓", "2/3": "⅔", "1/4": "¼", "3/4": "¾"}
IN_ASCII = str.maketrans(
    {
        **GREEK_BY_LETTER,
        **{small: plain for plain, small in SUBSCRIPTS.items()},
        **{sign: plain for plain, sign in VULGAR.items()},
        "−": "-",
        "·": "*",
        "×": "x",
        "…": "...",
        "≤": "<=",
        "≥": ">=",
        "≈": "~",
        "∞": "inf",
        **dict(zip("░▒▓█", ".:+#", strict=True)),
        "²": "^2",
        "³": "^3",
        "∂": "d",
        "‖": "||",
        "⟨": "<",
        "⟩": ">",
        "Σ": "sum",
        "±": "+-",
    }
)


def to_ascii(text: str) -> str:
    """Letters lose their accents; what has no likeness in ASCII is written as its code."""
    decomposed = unicodedata.normalize("NFKD", text.translate(IN_ASCII))
    bare = "".join(c for c in decomposed if not unicodedata.combining(c))
    return bare.encode("ascii", "backslashreplace").decode()


class Ascii(Printer):
    plus_minus = "+-"
    ellipsis = "..."
    relations = MappingProxyType(
        {"==": "=", "<=": "<=", ">=": ">=", "<": "<", ">": ">", "=>": "  so  ", "~": "~"}
    )

    def name(self, name: str, indices: Sequence[str]) -> str:
        stem = name.removesuffix(NEW_POINT)
        return f"{stem}[{','.join(indices)}]" if indices else stem

    def sum(self, indices: Sequence[str]) -> str:
        return self.name("sum", indices)

    def partial(self, function: str, variable: str) -> str:
        return f"d{function}/d{variable}"

    def bracket(self, text: str) -> str:
        return f"({text})"

    def power(self, base: str, exponent: Node) -> str:
        text = self.write(exponent)
        return f"{base}^{text if isinstance(exponent, Number | Name) else self.bracket(text)}"

    def enclosed(self, head: str, args: list[str]) -> str:
        opening, closing = fences.ascii if (fences := fences_of(head)) else (f"{head}(", ")")
        return f"{opening}{', '.join(args)}{closing}"

    def join(self, factors: list[str]) -> str:
        return factors[0] + "".join(("*" if f[0].isdigit() else " ") + f for f in factors[1:])

    def fraction(self, above: list[Node], below: list[Node], alone: bool) -> str:
        bottom = self.run(below)
        is_open = len(below) > 1 or isinstance(below[0], Sum)
        return f"{self.run(above)}/{self.bracket(bottom) if is_open else bottom}"


class Unicode(Ascii):
    """Where an index has no subscript letter, as q has not, it goes in brackets."""

    minus = "−"
    plus_minus = "±"
    ellipsis = "…"
    relations = MappingProxyType(
        {"==": "=", "<=": "≤", ">=": "≥", "<": "<", ">": ">", "=>": "  ⇒  ", "~": "≈"}
    )

    def __init__(self, indices: Sequence[str] = ()) -> None:
        """If one of these indices needs brackets, all get them, so that they look alike."""
        self._lowered = all(index in SUBSCRIPTS for index in indices)

    def name(self, name: str, indices: Sequence[str]) -> str:
        stem, number, mark = name_parts(name)
        symbol = GREEK.get(stem, stem) + "".join(map(SUBSCRIPTS.__getitem__, number))
        mark = mark.translate(SUPERSCRIPTS)
        is_numbered = all(index.isdigit() for index in indices)
        if is_numbered or (self._lowered and all(index in SUBSCRIPTS for index in indices)):
            text = ("," if is_numbered else "").join(indices)
            text = f",{text}" if number and indices else text
            return symbol + "".join(SUBSCRIPTS.get(c, c) for c in text) + mark
        return f"{symbol}{mark}[{','.join(indices)}]"

    def sum(self, indices: Sequence[str]) -> str:
        return self.name("Σ", indices)

    def coefficient(self, size: str) -> str:
        return size if size.replace(".", "").isdigit() else f"{size} "

    def partial(self, function: str, variable: str) -> str:
        return f"∂{function}/∂{variable}"

    def power(self, base: str, exponent: Node) -> str:
        if isinstance(exponent, Number) and exponent.value.denominator == 1:
            return base + str(exponent.value).translate(SUPERSCRIPTS)
        return super().power(base, exponent)

    def enclosed(self, head: str, args: list[str]) -> str:
        if fences := fences_of(head):
            return ", ".join(args).join(fences.unicode)
        return super().enclosed("√" if head == "sqrt" else GREEK.get(head, head), args)

    def join(self, factors: list[str]) -> str:
        text = factors[0]
        for before, factor in pairwise(factors):
            is_word = any(WORD.match(part) for part in (before, factor))
            is_apart = is_word or factor.startswith(("Σ", "K("))
            text += ("·" if factor[0].isdigit() else " " if is_apart else "") + factor
        return text

    def fraction(self, above: list[Node], below: list[Node], alone: bool) -> str:
        text = super().fraction(above, below, alone)
        return text if alone else VULGAR.get(text, f"({text})")


class Latex(Printer):
    wide_comma = r", \quad "
    plus_minus = r"\pm "
    ellipsis = r"\dots"
    relations = MappingProxyType(
        {
            "==": "=",
            "<=": r"\le",
            ">=": r"\ge",
            "<": "<",
            ">": ">",
            "=>": r"\quad\Longrightarrow\quad",
            "~": r"\approx",
        }
    )

    def name(self, name: str, indices: Sequence[str]) -> str:
        stem, number, mark = name_parts(name)
        parts = [*([number] if number else []), *map(self._word, indices)]
        is_short = not number and all(len(index) == 1 and not index.isdigit() for index in indices)
        subscript = f"_{{{(' ' if is_short else ',').join(parts)}}}" if parts else ""
        return self._word(stem) + subscript + (f"^{{{mark}}}" if mark else "")

    def text(self, text: str) -> str:
        """Words inside a formula."""
        return f"\\text{{{escape_latex(text)}}}"

    def _word(self, word: str) -> str:
        word = GREEK_BY_LETTER.get(word, word)
        if word in GREEK:
            return r"\varepsilon" if word == "epsilon" else f"\\{word}"
        if word.isascii() and (word.isdigit() or (len(word) == 1 and word.isalpha())):
            return word
        if re.fullmatch(r"\w+", word, re.ASCII):
            return "\\mathit{" + word.replace("_", r"\_") + "}"
        return self.text(word)

    def sum(self, indices: Sequence[str]) -> str:
        return f"\\sum_{{{','.join(map(self._word, indices))}}}"

    def coefficient(self, size: str) -> str:
        size = re.sub(r"e\+?(-?)0*(\d+)", r" \\cdot 10^{\1\2}", size)
        return re.sub(r"(\d+)/(\d+)", r"\\tfrac{\1}{\2}", size) + " "

    def partial(self, function: str, variable: str) -> str:
        return f"\\frac{{\\partial {function}}}{{\\partial {variable}}}"

    def bracket(self, text: str) -> str:
        return self._between("(", text, ")")

    @staticmethod
    def _between(opening: str, text: str, closing: str) -> str:
        """Fixed sizes, unlike \\left and \\right, stay low around a sum's limits."""
        is_tall = r"\sum" in text or r"\frac" in text
        return f"\\Bigl{opening}{text}\\Bigr{closing}" if is_tall else f"{opening}{text}{closing}"

    def power(self, base: str, exponent: Node) -> str:
        text = self.write(exponent)
        return (
            f"{{{base}}}^{{{text}}}" if base.endswith(("*}", "+}", "-}")) else f"{base}^{{{text}}}"
        )

    def enclosed(self, head: str, args: list[str]) -> str:
        text = ", ".join(args)
        if head == "sqrt":
            return f"\\sqrt{{{text}}}"
        if fences := fences_of(head):
            return self._between(fences.latex[0], text, fences.latex[1])
        if head not in FUNCTIONS:
            return self._word(head) + self.bracket(text)
        return (FUNCTIONS[head].latex or f"\\operatorname{{{head}}}") + self.bracket(text)

    def join(self, factors: list[str]) -> str:
        glue = (
            r" \cdot " if f[0].isdigit() else r"\," if re.search(r"\\mathit|\\text", a + f) else " "
            for a, f in pairwise(factors)
        )
        return factors[0] + "".join(map(str.__add__, glue, factors[1:]))

    def fraction(self, above: list[Node], below: list[Node], alone: bool) -> str:
        top, bottom = self.stacked(above, below)
        return f"\\frac{{{top}}}{{{bottom}}}"
