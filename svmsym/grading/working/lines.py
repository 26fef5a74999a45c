"""A working as lines of words and formulas. Nothing here knows what a formula says."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby

from svmsym.language.paper.clauses import parted, tokens_on
from svmsym.language.paper.headings import with_heading
from svmsym.language.paper.macros import DEFINING
from svmsym.language.paper.reading import value_letters
from svmsym.language.paper.remarks import Notes
from svmsym.language.paper.tokens import PUNCTUATION, SCRIPTS, Gap, Token, Tokens, braced, made
from svmsym.language.paper.typesetting import DISPLAYS, typeset
from svmsym.language.paper.vocabulary import FUNCTION_WORDS, GREEK, PHRASES, words
from svmsym.language.paper.words import ABBREVIATIONS, PIECE, WHOLE
from svmsym.language.problem import Problem
from svmsym.language.source import ProblemError, Source

D = r"(?:\\mathrm\s*\{d\}|(?<![A-Za-z\\])(?:partial|del|d))"
FUNCTION = r"\s*(?:\\\w+\s*\{?\s*[A-Z]\s*\}?|[A-Zgqℒ𝓛])?(?:_\{?\w\}?)?(?:\([^()]*\))?\s*"
DERIVATIVE = re.compile(rf"({D})({FUNCTION}(?:/|\}}\s*\{{)\s*)({D})")
RESPELT = {
    r"(?<![A-Za-z\\])(?:grad|nabla)(?=_|\s+L\b)": "∇",
    r"(?<![A-Za-z\\])(?:partial|D)(?=_\S+\s+L\b)": "∂",
    r"(?<![A-Za-z\\])inf(?=_| +L\b)": "min",
    r"<=+>|<->|=+>(?!\s*0\s*(?:[,;$]|$))|-->|[∴⟺↔⇨➔]|\\(?:therefore|Longleftrightarrow"
    r"|leftrightarrow|leadsto)(?![a-z])": "⇒",
    r"(?:(?<=\\in)|(?<=∈)|(?<=[ij] in))\s*(?:\\\w+\s*\{SVs?\}|SVs?\b)": "S",
    r"\\(?:stackrel|overset)\{!\}\{?=\}?": "=",
    r"\\(?:operatorname|mathrm|text)\s*\{(?:sign|sgn)\}|\\?\b(?:sign|sgn)(?=\(|\\left)": "",
    r"(?<==)[\s&]*\\begin\{d?cases\}|\\end\{d?cases\}": "",
    r"\\(?:begin|end)\{(?:itemize|enumerate|proof|solution)\}|\\(?:qed|blacksquare|square"
    r"|checkmark|maketitle|medskip|bigskip|smallskip)\b|[\"“”✓✔∎□■]": "",
    r"\*\*(?=[A-Z][a-z])|(?<=[a-z\d][.:])\*\*|(?<=[a-z]{4})\*\*(?=\s|$)": "",
    r"^\s*(?:\(?\d+[a-z]?\)|\[\d+\]|\d+[.:]|\(?[a-h]\)|\([ivx]+\)|[•*>])(?=\s+[^\s=])": "",
    r"^\s*-(?=\s+(?:[A-Z][a-z]{2}|[∂∇$]|d[A-Z]/))": "",
    r"(?:\s|\.{3,}|…|-{2,})\s*(?:\(\d+[a-z]?\)|\(\*+\)|\[\d+\])[\s.,]*$": "",
}
"""What a working has and a problem does not: derivatives, arrows, and the numbers of its lines."""
REFERENCE = re.compile(r"(?:to|and|with|t\.|,)[\s}]*\(\d+\)|\\(?:eq)?ref|above|before|same")
RELATION_SIGN = re.compile(r"[=<>≤≥⩽⩾≈]|\\(?:[lg]eq?|approx)")
ENVIRONMENT = re.compile(r"\\(begin|end)\{(\w+)\*?\}|(?<!\\)\\([\[\]])|\$\$")
ENCLOSED = re.compile(r"_\{[^{}]*\}|_\w=|<[^<>,]*,[^<>,]*>|\\left")
"""Places in which =, < or > is no relation: a subscript, or an inner product's brackets."""
OPENS_WITH_SIGN = re.compile(r"(?:\s|[&$]|\\q?quad|\\[,;\[ ]|\{\})*[-+−]")
ENDS_OPEN = re.compile(r"(?:[-+−=]|\\cdot|\\times)(?:\s|[&$]|\\\\|\\nonumber|\\notag)*$")
STEM = re.compile(r"([α-ω]|(?<![A-Za-z_])[A-Za-z]+)(?:[ᵢⱼₖₙ]|_[a-z]|_\{[a-z]\})?$")
LAST_STAR = re.compile(r"(?m)\*(?=[ᵢⱼₖₙ]?\s*(?:[-+−=),;≥≤<>]\W|[),;]|$))")
SHORT_WORDS = words("am an as at be by do eq go he if is it me my no of ok on or so st to up us we")
SHORT_FORMS = {"s.t": "st", "i.e": "so", "e.g": "as", "w.r.t": "over"}
SENSES = {"minimize", "minimise", "maximize", "maximise", "argmin", "argmax"}
USUAL_INDICES = frozenset("ijklmnst")


@dataclass
class Line:
    """One statement's worth of the file, which may be wrapped over several of its lines.

    Its `pieces` are formulas, and tokens: words, arrows, punctuation, and a min or a max. What
    stands under one of those lies between two tokens of the kind "under".
    """

    numbers: list[int]
    text: str
    pieces: list[Token | Tokens] = field(default_factory=list)
    failure: str = ""
    """Why it cannot be read, though it seems to hold mathematics."""

    @property
    def words(self) -> set[str]:
        return {p.text for p in self.pieces if isinstance(p, Token) and p.kind == "word"}

    @property
    def refers(self) -> bool:
        """Whether it points to other lines, as "subject to (2) and (3)" does."""
        return bool(REFERENCE.search(self.text))


@dataclass(frozen=True)
class WorkingText:
    source: Source
    lines: list[Line]
    indices: frozenset[str]

    @property
    def formulas(self) -> Iterator[Tokens]:
        return (piece for line in self.lines for piece in line.pieces if isinstance(piece, Tokens))

    @cached_property
    def indexed_factors(self) -> set[str]:
        """An hᵢ that is a factor somewhere is no function before a bracket."""
        letters = (letter for formula in self.formulas for letter in value_letters(formula))
        return {letter for letter in letters if letter.endswith("_")}


def read_working(original: Source, problem: Problem) -> WorkingText:
    names = [*problem.symbols, *(f"{d.symbol.name}_star" for d in problem.unknowns)]
    named = (link.multiplier or "" for link in problem.constraints)
    # A letter with a number, as λ1, is read as λ₁ is, and so is no word before a bracket.
    stems = {name: name.rstrip("0123456789") for name in named}
    names += [n for n, stem in stems.items() if len(stem) > 1 and stem.split("_")[0] not in WHOLE]
    source = replace(original, text="\n".join(map(_respelt, original.text.split("\n"))))
    texts, macros, pages = original.text.split("\n"), "", []
    for numbers, start, text, in_display in _wrapped(source.text):
        line = Line(numbers, " ".join(texts[number - 1] for number in numbers))
        opening = macros + "$" * in_display
        try:
            page = typeset(Source(opening + text, source.name))
            if text.lstrip().startswith((*DEFINING, r"\Declare")):
                macros += text + "\n"
        except ProblemError as error:
            page, line.failure = [], error.cause * bool(RELATION_SIGN.search(text))
        placed = (replace(t, at=start + max(0, t.at - len(opening))) for t in page)
        pages.append((line, Tokens(placed)))
    small = {letter for _, page in pages for letter in _subscripts(page)}
    indices = {"i", "j", *small}.difference(names)
    starred = _starred(source.text, problem)
    for line, page in pages:
        page = Tokens(_with_scripts(page, indices, starred, source.text))
        for is_prose, run in groupby(_with_prose(page, names), lambda token: token.kind == "prose"):
            own = list(run)
            if is_prose:
                line.pieces += (replace(token, kind="word") for token in own)
                continue
            try:
                own[0] = replace(own[0], gap=Gap.LINE)
                tokens, letters = tokens_on(own, source, Notes(), names, indices)
                indices |= letters
                line.pieces += _pieces(tokens, indices, source)
            except ProblemError as error:
                if any(token.kind == "relation" and token.text != "in" for token in own):
                    line.failure = line.failure or error.cause
    return WorkingText(source, [line for line, _ in pages], frozenset(indices))


def _respelt(text: str) -> str:
    """With the spellings of `RESPELT` replaced, and padded so that errors keep their columns."""
    text = DERIVATIVE.sub(lambda m: "∂".rjust(len(m[1])) + m[2] + "∂".rjust(len(m[3])), text)
    for pattern, new in RESPELT.items():
        for match in re.finditer(pattern, text):
            text = text[: match.start()] + new.rjust(len(match[0])) + text[match.end() :]
    return text


def _wrapped(text: str) -> Iterator[tuple[list[int], int, str, bool]]:
    """The numbers, the place and the text of each statement, and whether it is in a display."""
    found: list[tuple[list[int], int, int, bool]] = []
    start, in_display, last = 0, False, ""
    for number, line in enumerate(text.split("\n"), start=1):
        is_term = OPENS_WITH_SIGN.match(line) and not RELATION_SIGN.search(ENCLOSED.sub("", line))
        is_open = last.count("{") > last.count("}") or bool(ENDS_OPEN.search(last))
        is_sum = is_term and re.search(r"=|max|min", last) and not re.search(r"[:.]\s*$", last)
        if line.strip() and (is_open or is_sum) and "--" not in last:
            found[-1] = ([*found[-1][0], number], found[-1][1], start + len(line), found[-1][3])
            last += line
        elif last := line.strip():
            found.append(([number], start, start + len(line), in_display))
        for match in ENVIRONMENT.finditer(line):
            if match[2] is None or match[2] in DISPLAYS:
                is_inner = match[2] in ("aligned", "split", "array", "gathered")
                opens = match[1] == "begin" or match[3] == "[" or is_inner
                in_display = not in_display if match[0] == "$$" else opens
        start += len(line) + 1
    for numbers, first, end, is_displayed in found:
        yield numbers, first, text[first:end].replace("\n", " "), is_displayed


def _subscripts(page: Tokens) -> Iterator[str]:
    for place, token in enumerate(page):
        is_summed = page.get(place - 2 - page.kinds(place - 1, "{")).text in ("sum", "Sigma")
        is_usual = token.text in USUAL_INDICES or (is_summed and len(token.text) == 1)
        if is_usual and token.kind == "word" and _is_small(page, place, ("sub",)):
            yield token.text


def _starred(text: str, problem: Problem) -> set[str]:
    """The letters that somewhere have a star which nothing follows to multiply."""
    stars = (STEM.search(text[: match.start()][-20:]) for match in LAST_STAR.finditer(text))
    found = {stem[1] for stem in stars if stem}
    # In a problem with ξ and ξ*, the multipliers come in such pairs too.
    return found.union(GREEK) if any(n.endswith("_star") for n in problem.symbols) else found


def _with_scripts(
    page: Tokens, indices: Collection[str], starred: Collection[str], text: str
) -> Iterator[Token]:
    """A_ri gets braces, and the star of αᵢ*(…) is raised if the line multiplies with none."""
    stars = {
        place: STEM.search(text[: token.at][-20:])
        for place, token in enumerate(page)
        if token.spelt == "*" and not _is_small(page, place)
    }
    are_marks = all(stem and stem[1] in starred for stem in stars.values())
    for place, token in enumerate(page):
        is_pair = token.kind == "word" and len(token.text) > 1 and set(token.text) <= {*indices}
        if is_pair and page.kinds(place - 1, "sub") and not page.kinds(place + 1, "sub"):
            yield from braced([token])
        else:
            is_mark = place in stars and (are_marks or page.kinds(place + 1, "sub"))
            yield from [made("sup", "^", token)] * is_mark
            yield token


def _is_small(page: Tokens, place: int, levels: Collection[str] = SCRIPTS) -> bool:
    return page.get(place - 1 - page.kinds(place - 1, "{")).kind in levels


def _with_prose(page: Tokens, names: Collection[str]) -> Iterator[Token]:
    """Words, and the brackets around a remark, get the kind "prose"."""
    has_math = any(token.mode == "math" for token in page)
    marked = Tokens(page)
    for place, token in enumerate(page):
        for short, meaning in SHORT_FORMS.items():
            if "".join(t.text for t in page[place : place + len(short)]).lower() == short:
                end = place + len(short) + page.kinds(place + len(short), ".")
                marked[place:end] = [replace(token, kind="prose", text=meaning)] * (end - place)
        if marked[place].kind == "prose":
            continue
        if token.kind in ("all", "and"):
            marked[place] = replace(
                token, kind="prose", text="for" if token.kind == "all" else "and"
            )
        elif token.kind == "word" and _is_word(marked, place, names, has_math):
            marked[place] = replace(token, kind="prose", text=token.text.lower())
    for place, token in enumerate(page):
        end = page.closing(place)
        if token.kind == "open" and any(
            marked[inner].kind == "prose" for inner in page.outermost(place + 1, end)
        ):
            if page.get(place - 1).kind in (*SCRIPTS, "function") or page.kinds(place - 1, "sum"):
                marked[place:end] = page[place:end]
            else:
                marked[place], marked[end] = (replace(page[p], kind="prose") for p in (place, end))
    return iter(marked)


def _is_word(page: Tokens, place: int, names: Collection[str], has_math: bool) -> bool:
    """Whether a run of letters is English, and neither a name nor a product such as aiyixi."""
    token, before, after = (page.get(place + step) for step in (0, -1, 1))
    word, lower = token.text, token.text.lower()
    if _is_small(page, place) or lower in SENSES or lower in ("min", "max", "arg"):
        return False
    if token.mode in ("math", "name"):
        return token.mode == "name" and lower in ("subject", "to", "st", "for", "and", "where")
    if lower == "in":
        return before.kind in ("prose", "end") or (after.kind == "word" and len(after.text) > 2)
    if (lower == "to" and page.kinds(place - 2, "==", "1")) or (
        lower in ("over", "from", "of") and any(t.text == "sum" for t in page[place - 3 : place])
        and len(after.text) == 1
    ):  # fmt: skip
        return False
    if token.mode == "text" or (has_math and after.kind not in SCRIPTS):
        return word not in FUNCTION_WORDS or not token.mode
    if word in {*names, *WHOLE, *ABBREVIATIONS, *FUNCTION_WORDS} or after.kind in SCRIPTS:
        is_article = word == "a" and after.kind == "word" and len(after.text) > 3
        return is_article and after.text not in WHOLE and before.kind in ("prose", "end")
    if len(word) == 1:
        return word in "aAI" and before.kind in ("prose", "end", "stop") and after.kind == "word"
    is_operand = before.kind in ("add", "times") or (before.kind == "number" and not token.gap)
    if len(word) == 2:
        is_term = is_operand or before.kind == "relation" or after.kind == "relation"
        return lower in SHORT_WORDS and not is_term
    pieces = PIECE.findall(word)
    is_product = bool(re.fullmatch(r"(.[ij])+|.[ij]{2}", "".join(piece[0] for piece in pieces)))
    is_product |= all(piece in names or len(piece) > 1 or piece in "ijT" for piece in pieces)
    has_vowel = re.search("[aeiouy]", lower) or (lower,) in PHRASES
    return bool(has_vowel and not is_product and (word[1:].islower() or word.isupper()))


def _pieces(tokens: Tokens, indices: Collection[str], source: Source) -> Iterator[Token | Tokens]:
    """Formulas end at punctuation, at an arrow, and at a gap between two relations."""
    tokens, start = with_heading(tokens, indices), 0
    for place in [*tokens.outermost(0, len(tokens)), len(tokens)]:
        token = tokens.get(place)
        if token.kind in (*PUNCTUATION, "arrow", "sense", "under", "word", "end"):
            formula = Tokens(tokens[start:place])
            is_single = sum(t.kind == "relation" for t in formula) < 2
            is_chain = bool(formula) and formula[0].kind == "relation"
            if formula:
                yield from (
                    [formula] if is_single or is_chain else parted(formula, indices, False, source)
                )
            yield from [token] * (token.kind != "end")
            start = place + 1
