"""What LaTeX would put on the page: fonts and accents on their letters, and layout as gaps."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from svmsym.language.hints import INSTEAD
from svmsym.language.paper.macros import Stream
from svmsym.language.paper.tokens import NOTHING, Gap, Token
from svmsym.language.paper.vocabulary import (
    FUNCTION_WORDS,
    GREEK,
    GREEK_NAMES,
    PHRASES,
    SIGNS,
    VARIANTS,
    words,
)
from svmsym.language.parser import MAX_DIGITS, MAX_NESTING
from svmsym.language.source import Source, suggestion


def _commands(names: str) -> list[str]:
    return [f"\\{name}" for name in names.split()]


MAX_TOKENS = 5_000
GAPS = {
    **dict.fromkeys(_commands(", : > thinspace"), Gap.SPACE),
    **dict.fromkeys([*_commands("; enspace space"), "\\ ", "\\\n", "~", "&"], Gap.WIDE),
    **dict.fromkeys(_commands("quad qquad hfill"), Gap.QUAD),
    **dict.fromkeys(_commands("\\ newline cr par item"), Gap.LINE),
}
UNSEEN = _commands(
    "! / displaystyle textstyle scriptstyle limits nolimits nonumber notag noindent centering "
    "small large Large normalsize allowdisplaybreaks hline rm it sf cal strut"
)
SIZES = _commands(
    "left right middle big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr Biggl Biggr bigm mleft "
    "mright"
)
DROPPED = _commands(
    "label tag hspace vspace phantom hphantom vphantom color textcolor eqref ref cite usepackage "
    "documentclass section subsection paragraph"
)
"""The commands whose first argument is not part of the formula."""
STYLES = {
    **dict.fromkeys(_commands("mathbf boldsymbol bm pmb bold symbf mathbfit vb"), ("bold", "")),
    **dict.fromkeys(_commands("vec overrightarrow underline"), ("arrow", "")),
    **dict.fromkeys(_commands("mathbb Bbb mathds mathbbm"), ("blackboard", "")),
    **dict.fromkeys(_commands("mathcal mathscr"), ("script", "")),
    **dict.fromkeys(_commands("mathrm mathit mathsf mathtt operatorname"), ("", "name")),
    **dict.fromkeys(_commands("text textrm textup textit textsf mbox hbox emph"), ("", "text")),
    **dict.fromkeys(_commands("textnormal texttt intertext shortintertext"), ("", "text")),
    **dict.fromkeys(_commands("mathop boxed smash mathclap substack breakObjective"), ("", "")),
    r"\ensuremath": ("", "math"),
    r"\textbf": ("bold", "text"),
}
"""The font and the mode that a command gives its argument."""
ACCENTS = {
    **dict.fromkeys([r"\hat", r"\widehat", "\u0302"], "hat"),
    **dict.fromkeys([r"\tilde", r"\widetilde", "\u0303"], "tilde"),
    **dict.fromkeys([r"\bar", r"\overline", "\u0304", "\u0305"], "bar"),
    **dict.fromkeys([r"\check", "\u030c"], "check"),
}
ARROW_ABOVE = "\u20d7"
FRACTIONS = _commands("frac tfrac dfrac cfrac nicefrac sfrac")
DISPLAYS = words(
    "equation align aligned alignat alignedat flalign gather gathered split multline eqnarray "
    "array matrix cases dcases rcases displaymath math subarray IEEEeqnarray"
)
WITH_COLUMNS = ("alignat", "alignedat", "array", "subarray", "IEEEeqnarray", "tabular")
PAGES = ("document", "center", "subequations", "problem", "frame", "tabular")
OPTIDEF = ("mini", "maxi", "argmini", "argmaxi", "minie", "maxie")
END_OF_STYLE = Token("end of style", "")


class Style(NamedTuple):
    font: str = ""
    mode: str = ""
    mark: str = ""
    command: str = ""


def typeset(source: Source) -> list[Token]:
    return _Typesetter(source).run()


class _Typesetter:
    def __init__(self, source: Source) -> None:
        self._source, self._stream = source, Stream(source)
        self._page: list[Token] = []
        self._styles = [Style()]
        self._gap = Gap.LINE
        self._displays = 0
        self._in_dollars = False

    def run(self) -> list[Token]:
        while (token := self._stream.pop()) is not NOTHING:
            self._set(token)
            if len(self._page) > MAX_TOKENS:
                limit = f"the limit of {MAX_TOKENS:,} words and signs"
                raise self._source.error(token.at, f"the text has more than {limit}")
        return self._page

    def _put(self, token: Token, kind: str, text: str, spelt: str = "") -> None:
        style = self._styles[-1]
        in_math = self._displays or self._in_dollars
        marks: tuple[str, ...] = ()
        if style.mark and kind in ("letter", "word"):
            marks, self._styles[-1] = (style.mark,), style._replace(mark="")
        mode = style.mode or ("math" if in_math else "")
        font = token.font or style.font
        spelt = spelt or style.command
        self._page.append(Token(kind, text, marks, self._gap, font, mode, spelt, at=token.at))
        self._gap = Gap.NONE

    def _leave(self, gap: Gap) -> None:
        self._gap = max(self._gap, gap)

    def _enter(self, style: Style, at: int) -> None:
        self._styles.append(style)
        if len(self._styles) > MAX_NESTING:
            raise self._source.error(at, f"braces nest more than {MAX_NESTING} deep")

    def _rewrite(self, token: Token, *parts: str | Iterable[Token]) -> None:
        """Reads on as if the writer had typed these parts."""
        stream = self._stream
        spelt = (stream.spelt(p, token.at) if isinstance(p, str) else p for p in parts)
        stream.push(token for part in spelt for token in part)

    def _set(self, token: Token) -> None:
        text = token.text
        if token.kind == "space":
            in_math = self._displays or self._in_dollars
            breaks = Gap.WIDE if in_math and text.count("\n") == 1 else Gap.LINE
            wide = len(text) > 1 and not in_math
            self._leave(breaks if "\n" in text else Gap.WIDE if wide else Gap.SPACE)
        elif token is END_OF_STYLE or text == "}":
            if len(self._styles) == 1:
                raise self._source.error(token.at, "this } closes no bracket")
            self._styles.pop()
            if text:
                self._put(token, "close", "}", "group")
        elif text == "{":
            self._put(token, "open", "{", "group")
            self._enter(self._styles[-1], token.at)
        elif len(text) > MAX_DIGITS:
            limit = f"the limit of {MAX_DIGITS} characters"
            raise self._source.error(token.at, f"this word or number is longer than {limit}")
        elif token.kind in ("word", "number"):
            self._put(token, token.kind, text)
        elif text in GAPS:
            self._leave(GAPS[text])
            if text == "\\\\" and self._stream.glued("["):
                self._stream.optional(token)
        elif text in ("$", r"\(", r"\)", r"\[", r"\]"):
            self._switch(token)
        elif text in SIGNS:
            self._put(token, *SIGNS[text], text)
        elif text.startswith(".") and token.kind == "sign":
            self._put(token, "dots", "..")
        elif text in GREEK:
            self._put(token, "letter", GREEK[text], VARIANTS.get(text, text))
        elif token.kind == "command":
            self._command(token)
        elif (text in ACCENTS or text == ARROW_ABOVE) and self._page:
            self._accent(text)
        else:
            fix = INSTEAD["prod"] if text == "∏" else ""
            raise self._source.error(token.at, f"cannot read {text!r}", fix)

    def _accent(self, accent: str) -> None:
        """A combining accent belongs to the last letter alone. An arrow may be that of a name."""
        last = self._page.pop()
        if last.kind == "word" and len(last.text) > 1 and accent != ARROW_ABOVE:
            self._page.append(replace(last, text=last.text[:-1]))
            last = replace(last, text=last.text[-1], gap=Gap.NONE)
        if accent == ARROW_ABOVE:
            self._page.append(replace(last, font="arrow"))
        else:
            self._page.append(replace(last, marks=(*last.marks[:1], ACCENTS[accent])))

    def _switch(self, token: Token) -> None:
        is_display = token.text in (r"\[", r"\]")
        if token.text == "$" and self._stream.glued("$"):
            is_display = self._stream.accept("$")
        if (style := self._styles[-1]).command and style.mode in ("text", "math"):
            self._styles[-1] = style._replace(mode="math" if style.mode == "text" else "text")
        else:
            self._in_dollars = not self._in_dollars
        self._leave(Gap.LINE if is_display else Gap.WIDE)

    def _command(self, token: Token) -> None:
        stream, text, name = self._stream, token.text, token.text[1:]
        if (letter := name.removeprefix("var").removeprefix("up")) in GREEK_NAMES:
            self._put(token, "letter", letter, name)
        elif name in GREEK_NAMES:
            self._put(token, "letter", name, name)
        elif text in STYLES or text in ACCENTS:
            self._styled(token)
        elif text in SIZES:
            if stream.peek().text in ("<", ">"):
                sign = "⟨" if stream.argument(token)[0].text == "<" else "⟩"
                self._rewrite(token, sign)
            elif stream.accept("."):
                self._put(token, "close" if "right" in name else "open", ".")
        elif text in DROPPED:
            stream.accept("*")
            stream.optional(token)
            stream.argument(token)
            self._leave(Gap.QUAD if name == "hspace" else Gap.NONE)
        elif text in FRACTIONS:
            above, below = stream.argument(token), stream.argument(token)
            self._put(token, "fraction", "/")
            self._rewrite(token, "{", above, "}{", below, "}")
        elif name == "sqrt":
            degree, body = stream.optional(token), stream.argument(token)
            if degree:
                self._rewrite(token, "{{", body, "}^{1/(", degree, ")}}")
            else:
                self._rewrite(token, "√{", body, "}")
        elif name in ("underset", "stackrel", "overset"):
            self._stacked(token)
        elif name in ("underbrace", "overbrace"):
            body = stream.argument(token)
            if stream.accept("_") or stream.accept("^"):
                stream.argument(token)
            stream.push(body)
        elif name in ("begin", "end"):
            self._environment(token)
        elif name == "addConstraint":
            sides = [stream.argument(token), stream.argument(token)]
            self._rewrite(
                token, r"\\ s.t. ", *sides, r"\quad", stream.optional(token, "{", "}") or ""
            )
        elif name == "bf":
            self._styles[-1] = self._styles[-1]._replace(font="bold")
        elif name == "over":
            self._put(token, "over line", "/")
        elif name in FUNCTION_WORDS or (name,) in PHRASES or name in ("arg", "inf"):
            self._leave(Gap.SPACE)
            self._put(token, "word", "min" if name == "inf" else name, text)
        elif text not in UNSEEN:
            known = (*SIGNS, *STYLES, *(f"\\{name}" for name in (*GREEK_NAMES, *FUNCTION_WORDS)))
            fix = suggestion(text, known) or "If it is a macro, paste its \\newcommand too."
            raise self._source.error(token.at, f"cannot read {text}", INSTEAD.get(name, fix))

    def _styled(self, token: Token) -> None:
        stream, outer = self._stream, self._styles[-1]
        if token.text == r"\operatorname":
            stream.accept("*")
        body = stream.argument(token)
        while body and (body[-1].text in STYLES or body[-1].text in ACCENTS):
            body += [*stream.spelt("{", token.at), *stream.argument(token)]
            body += stream.spelt("}", token.at)
        if token.text == r"\overline" and any(part.text == "," for part in body):
            self._rewrite(token, *(".." if part.text == "," else [part] for part in body))
            return
        if token.text == r"\substack":
            body = [
                replace(part, kind="sign", text=",") if part.text == "\\\\" else part
                for part in body
            ]
        font, mode = STYLES.get(token.text, ("", ""))
        mark = ACCENTS.get(token.text, outer.mark)
        self._styles[-1] = outer._replace(mark="")
        self._enter(Style(font or outer.font, mode or outer.mode, mark, token.text), token.at)
        stream.push([*body, END_OF_STYLE])

    def _stacked(self, token: Token) -> None:
        small, large = self._stream.argument(token), self._stream.argument(token)
        if token.text == r"\underset":
            self._rewrite(token, large, "_{", small, "}")
        elif any(part.text in ("=", r"\le", r"\ge") for part in large):
            self._rewrite(token, large)
        elif any("min" in part.text or "max" in part.text for part in small):
            self._rewrite(token, small, "_{", large, "}")
        else:
            self._rewrite(token, large, "^{", small, "}")

    def _environment(self, token: Token) -> None:
        stream, begins = self._stream, token.text == r"\begin"
        name = "".join(part.text for part in stream.argument(token)).strip("*! ")
        if name not in (*DISPLAYS, *PAGES, *OPTIDEF):
            is_matrix = name.endswith("matrix")
            fix = "Give the matrix a name, and its entries as data." if is_matrix else ""
            raise self._source.error(token.at, f"cannot read the environment {name}", fix)
        last = self._page[-1] if self._page else NOTHING
        if begins and name.endswith("cases") and last.kind in ("relation", "add", "times"):
            fix = "Write it with max, min or absolute values."
            raise self._source.error(token.at, "cannot read a formula by cases", fix)
        self._leave(Gap.LINE)
        if name not in PAGES:
            self._displays = max(0, self._displays + (1 if begins else -1))
        if (
            begins
            and (name in WITH_COLUMNS or name in ("aligned", "gathered"))
            and stream.glued("[")
        ):
            stream.optional(token)
        if begins and name in WITH_COLUMNS:
            stream.argument(token)
        if begins and name in OPTIDEF:
            for brackets in ("||", "<>", "[]"):
                stream.optional(token, *brackets)
            unknowns, objective, _, _ = (stream.argument(token) for _ in range(4))
            sense = "minimize" if "mini" in name else "maximize"
            self._rewrite(token, sense + "_{", unknowns, "} ", objective)
