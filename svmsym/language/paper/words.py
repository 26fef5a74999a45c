"""What each run of letters is: a keyword, a function, a name, a product such as Ax, or prose."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import takewhile

from svmsym.language.hints import INSTEAD
from svmsym.language.paper.tokens import OPERATORS, SCRIPTS, Gap, Token, Tokens, made
from svmsym.language.paper.vocabulary import (
    COPULAS,
    EVERY_UNKNOWN,
    FUNCTION_WORDS,
    GREEK,
    GREEK_NAMES,
    MARK_WORDS,
    PHRASES,
    PROPERTIES,
    QUANTITIES,
    SIGN_WORDS,
    SMALL_TALK,
    UNREADABLE,
    words,
)
from svmsym.language.source import Source

INDEX_LETTERS = frozenset("ijklmn")
ABBREVIATIONS = {"eps": "epsilon", "lam": "lambda", "ksi": "xi", "Inf": "inf", "infinity": "inf"}
WHOLE = GREEK_NAMES | {"inf", "fro", "nuclear", "spectral", "lb", "ub"}
PROSE = frozenset((*SMALL_TALK, *PROPERTIES, *COPULAS, *UNREADABLE, "or", "from"))
ALSO_PRODUCTS = words("a by as an be we")
"""These are words only beside another word: ax + by is no sentence."""
FACTORS_BY_CUSTOM = frozenset("eijktTwxyz")
"""Unknowns, indices, the transpose and the vector of ones, which are no part of a short name."""
WEIGHTS = ("wt", "sw", "cw")
"""Short names for the weight of a point, which look like a product of two letters."""
MODULES = ("np", "cp", "linalg")
LONGEST_PHRASE = max(map(len, PHRASES))
PIECE = re.compile(
    "|".join(sorted((w for w in (*GREEK_NAMES, "sum", "max", "min", "log", "exp") if len(w) > 2),
                    key=lambda word: (-len(word), word))) + "|."
)  # fmt: skip
BESIDE_A_NAME = (*OPERATORS, "prime", "bar")


def read_words(page: list[Token], names: Collection[str], source: Source) -> Tokens:
    """`names` are known to be names, however long."""
    _require_clear_weights(Tokens(page), names, source)
    _require_clear_exponents(Tokens(page), source)
    read = _Words(Tokens(_with_known_names(Tokens(page), names)), names).run()
    # A problem file may call by its Greek letter what paper calls by name.
    own = {GREEK[name]: name for name in names if name in GREEK and GREEK[name] not in names}
    return Tokens(
        replace(t, text=own[t.text]) if t.kind == "letter" and t.text in own else t for t in read
    )


def _require_clear_weights(page: Tokens, names: Collection[str], source: Source) -> None:
    """In plain text, wtᵢ is surely w·tᵢ only if t is known, or has an index elsewhere too."""
    indexed = [t for place, t in enumerate(page) if page.get(place + 1).text in ("_", "[")]
    known = {*names, *(token.text for token in indexed if len(token.text) == 1)}
    for token in indexed:
        word = token.text
        if word in WEIGHTS and not token.mode and known.isdisjoint((word, word[1])):
            product = f"{word[0]}*{word[1]}_i"
            message = f"this can be read as the one name {word}, or as the product {product}"
            fix = f"Write {product}, or a name such as weight_i."
            raise source.error(token.at, message, fix)


def _require_clear_exponents(page: Tokens, source: Source) -> None:
    """2e1 is surely 20 only if the text has no name such as e1. Nor is 2e+1 beside a name e."""
    after_e = [(t.text, page.get(p + 1)) for p, t in enumerate(page) if t.text in ("e", "E")]
    names = {e + after.text for e, after in after_e if after.kind == "number" and not after.gap}
    alone = {e for e, after in after_e if after.kind in ("add", "relation")}
    for token in page:
        if not (match := re.fullmatch(r"([\d.]+)(([eE])([-+]?)\d+)", token.text)):
            continue
        factor, rest, letter, sign = match.groups()
        is_alike = letter in (alone if sign else {name[0] for name in names})
        if rest in names or (is_alike and factor != "1"):  # Nobody writes the coefficient 1.
            product = f"{factor}*{rest}"
            message = f"this can be read as a number with an exponent, or as {product}"
            raise source.error(token.at, message, f"Write {product}, or the number in full.")


def with_every_unknown(tokens: Tokens) -> Tokens:
    """ "All variables" is a name where a sign is stated of it. "The slack variables" is none."""
    done = Tokens()
    for place, token in enumerate(tokens):
        noun = (token.spelt if token.kind == "over" else token.text).lower()
        if noun not in ("variables", "variable", "unknowns", "unknown"):
            done.append(token)
            continue
        said = list(takewhile(lambda word: word.kind == "word", tokens[place + 1 :]))
        after = tokens.get(place + 1 + len(said))
        is_signed = any(word.text in SIGN_WORDS for word in said[:3])
        is_signed &= after.kind != "letter" or after.gap == Gap.LINE
        if token.kind == "over" and is_signed:  # This "variables are" opens no list.
            own = [replace(token, kind="word", text=noun), made("word", "are", token, Gap.SPACE)]
        else:
            own = [token]
        is_signed |= not said and after.text in ("<=", ">=", "<", ">")
        start = len(done)
        while done.get(start - 1).text in ("all", "every", "each", "both", "of", "the", "decision"):
            start -= 1
        words = [word.text for word in done[start:] if word.kind == "word"]
        is_whole = words[:1] in (["all"], ["every"], ["each"], ["both"], ["the"])
        is_whole |= done.get(start - 1).kind not in ("word", *OPERATORS) and "of" not in words
        is_plural = noun.endswith("s") or bool({"every", "each"} & set(words))
        if is_signed and is_whole and is_plural and len(words) == len(done) - start:
            first = [*done[start:], token][0]
            # The stop keeps it from sharing a bound or a product with what comes before.
            stop = made("stop", ";", first, first.gap)
            own[:1] = [stop, Token("letter", EVERY_UNKNOWN, at=first.at)]
            del done[start:]
        done += own
    return done


def _with_known_names(page: Tokens, names: Collection[str]) -> Iterator[Token]:
    """A name such as w_old or step2 was scanned as several tokens."""
    longer, place = [name for name in names if not name.isalpha()], 0
    while place < len(page):
        first, end, text, whole = page[place], place + 1, page[place].text, page[place].text
        for following in range(place + 1, len(page)):
            if first.kind not in ("word", "letter") or page[following].gap:
                break
            text += page[following].text
            if not any(name.startswith(text) for name in longer):
                break
            if text in longer:
                end, whole = following + 1, text
        yield first if end == place + 1 else replace(first, kind="letter", text=whole)
        place = end


def _is_introduced(page: Tokens, place: int) -> bool:
    """In "a number np", two letters are one name. So is the word in "where hinge(t) = …"."""
    word = page[place].text
    is_after_noun = page.get(place - 1).text in ("numbers", "vectors") or any(
        page.kinds(place - 2, "a", noun) for noun in ("number", "vector")
    )
    if page.kinds(place, "word", "(", "word", ")", "==") and page.kinds(place - 1, "where"):
        return len(word) > 2 and word not in (*FUNCTION_WORDS, *WHOLE)
    if not page.kinds(place, "word") or len(word) != 2:
        return False
    is_after_noun |= page.kinds(place - 1, "matrix") and page.kinds(place + 1, "in")
    is_after_noun |= page.kinds(place - 1, "labels") and page.get(place + 1).kind in SCRIPTS
    is_given = page.kinds(0, "Given") and any(token.text == "find" for token in page[place:])
    is_given &= page.get(place - 1).text in ("Given", ",", "and")
    is_given &= page.kinds(place + 1, "relation", "0") or page.kinds(place + 1, "in", "R")
    is_other = word in PROSE or (word,) in PHRASES or word in GREEK_NAMES
    if word[-1] in "ij":  # With an index of its own, the i of hiₖ is none.
        is_own = page.kinds(place + 1, "sub") and page[place].mode != "math"
        return is_own and not is_other and page.get(place - 1).kind not in SCRIPTS
    return (is_after_noun or (is_given and word[-1] not in {*INDEX_LETTERS, "t"})) and not is_other


def _inseparable(page: Tokens, names: Collection[str]) -> Iterator[str]:
    """In plain text, Cp or lr is one name if neither letter ever stands alone."""
    alone = {*names, *FACTORS_BY_CUSTOM}
    alone.update(t.text[-1] for t in page if re.fullmatch("(min|max|sum)?.", t.text))
    for place, token in enumerate(page):
        word, before, after = token.text, page.get(place - 1), page.get(place + 1)
        is_pair = token.kind == "word" and not token.mode and re.fullmatch(".[a-z]", word)
        is_factor = before.kind in ("add", "times") or after.kind in ("add", "times")
        is_other = word in (*PROSE, *WHOLE, *FUNCTION_WORDS) or (word.lower(),) in PHRASES
        is_other |= after.kind == "sub" or before.text == "in"
        if is_pair and is_factor and not is_other and alone.isdisjoint(word):
            yield word


def _is_xi_an_entry(page: Tokens) -> bool:
    """Beside ξ or yi, a bare xi is x with the index i. So it is where x has an index in no other
    way, and i would have no use."""
    if any(
        (t.kind, t.text) == ("letter", "xi")
        or (t.text in ("yi", "ti") and page.get(place - 1).kind not in SCRIPTS)
        for place, t in enumerate(page)
    ):
        return True
    uses = [place for place, token in enumerate(page) if token.text == "i"]
    are_ranges = all(page.get(p + 1).text in ("==", "in") or page.kinds(p - 1, "all") for p in uses)
    return bool(uses) and are_ranges and any(token.text == "x" for token in page)


class _Words:
    def __init__(self, page: Tokens, names: Collection[str]) -> None:
        self._page, self._read = page, Tokens()
        self._names = {*names, *(page[p].text for p in range(len(page)) if _is_introduced(page, p))}
        self._letters = {t.text for t in page if t.kind == "word" and len(t.text) == 1}
        self._names.update(_inseparable(page, names))
        self._splits_xi = "xi" not in names and _is_xi_an_entry(page)

    def run(self) -> Tokens:
        place = 0
        while place < len(self._page):
            token, length = self._page[place], 1
            if token.kind != "word":
                self._read.append(token)
            elif token.text in MODULES and self._page.kinds(place + 1, ".", "word"):
                length = 2  # np.sum is sum.
                self._page[place + 2] = replace(self._page[place + 2], gap=token.gap)
            elif self._is_script(place):
                self._read += self._script(token, place)
            elif phrase := self._phrase(place):
                length, (kind, text) = phrase
                after = self._page.get(place + 1)
                kind = "word" if text == "in" and after.kind == "word" and after.text[2:] else kind
                self._read.append(replace(token, kind=kind, text=text, spelt=token.text.lower()))
            else:
                self._read += self._word(token, place)
            place += length
        return self._read

    def _is_script(self, place: int) -> bool:
        page = self._page
        is_braced = page.get(place - 2).kind in SCRIPTS and page.kinds(place - 1, "{", "word", "}")
        return is_braced or page.get(place - 1).kind in SCRIPTS

    def _script(self, token: Token, place: int) -> list[Token]:
        """x_ij has two indices, but in w^Tx and y_ix_i only one letter is small."""
        word, after = token.text, self._page.get(place + 1)
        is_tag = len(word) > 2 and word.islower() and word[0] not in "ijkl" and after.kind != "sub"
        is_tag |= word == "eq"
        is_tag &= word[1:-1] != "x"  # As in ℝ^{mxn}.
        is_tag |= token.mode in ("text", "name") and self._page[place - 1].mode != token.mode
        if word in WHOLE or word in MARK_WORDS or is_tag:
            return [replace(token, kind="letter")]
        marker = self._page[place - 1].kind
        if marker == "open":
            return self._split(token)
        is_open = after.kind == "sub" or (after.text == "(" and not after.gap and word[1:] == "k")
        if marker == "sub" and len(word) > 1 and set(word) <= INDEX_LETTERS and not is_open:
            return [made("open", "{", token), *self._split(token), made("close", "}", token)]
        rest = replace(token, text=word[1:], gap=Gap.NONE, at=token.at + 1)
        first = replace(token, kind="letter", text=word[0])
        return [first, *(self._whole(rest, place) or self._split(rest) if rest.text else ())]

    def _phrase(self, place: int) -> tuple[int, tuple[str, str]] | None:
        page = self._page
        is_short = len(page[place].text) == 2
        if page[place].text in self._names or (is_short and self._is_operand(place)):
            return None
        texts = tuple(token.text.lower() for token in page[place : place + LONGEST_PHRASE])
        for length in range(len(texts), 0, -1):
            if texts[:length] in PHRASES and page.get(place + length).kind != "sub":
                return length, PHRASES[texts[:length]]
            if PHRASES.get(texts[:length], ("",))[0] == "sense":
                return length, PHRASES[texts[:length]]
        return None

    def _is_operand(self, place: int) -> bool:
        """After an operator, a word is a name or a product: x + by. The * of ξ* is none."""
        token, before = self._page[place], self._page.get(place - 1)
        is_mark = self._page.get(place - 2).kind in SCRIPTS or before.gap < token.gap
        return before.kind in ("add", "times") and not is_mark and token.mode != "text"

    def _whole(self, token: Token, place: int) -> list[Token]:
        word, after = token.text, self._page.get(place + 1)
        if word == "xi" and self._splits_xi and after.kind != "sub" and after.text != "[":
            return []
        if word in self._names and not (word in FUNCTION_WORDS and after.text == "("):
            return [replace(token, kind="letter")]
        if word in FUNCTION_WORDS:
            return [replace(token, kind="function", text=FUNCTION_WORDS[word])]
        if ABBREVIATIONS.get(word, word) in WHOLE:
            return [replace(token, kind="letter", text=ABBREVIATIONS.get(word, word))]
        return []

    def _word(self, token: Token, place: int) -> list[Token]:
        word = token.text
        before, after = self._page.get(place - 1), self._page.get(place + 1)
        if whole := self._whole(token, place):
            return whole
        if self._is_called(place):
            return [replace(token, kind="letter")]
        if self._is_prose(place):
            return [replace(token, text=word.lower(), spelt=word)]
        if token.mode in ("name", "text"):
            return [replace(token, kind="letter")]
        is_product = (
            token.mode == "math"
            or token.font == "arrow"
            or len(word) < 3
            or not word[1:].islower()
            or set(word) <= self._letters
            or re.fullmatch("(min|max|sum|log|exp).|(.[ij])+|.[ij]{2}|.*[a-su-z]i", word)
            is not None
        )
        if is_product or (before.kind == "letter" and not token.gap):
            return self._split(token)
        stands_alone = after.kind in BESIDE_A_NAME or (after.text == "[" and not after.gap)
        if stands_alone or before.kind in BESIDE_A_NAME:
            return [replace(token, kind="letter")]
        return [replace(token, text=word.lower(), spelt=word)]

    def _is_called(self, place: int) -> bool:
        """In mean(t) and cost[i] the word is a name. To pass it over would change the problem."""
        word, after = self._page[place].text, self._page.get(place + 1)
        in_sentence = self._read.kinds(len(self._read) - 1, "word")
        if after.text not in ("(", "[") or len(word) < 3 or in_sentence:
            return False
        return word in INSTEAD or (word in SMALL_TALK and not after.gap)

    def _is_prose(self, place: int) -> bool:
        token, before, after = (self._page.get(place + step) for step in (0, -1, 1))
        word = token.text.lower()
        is_bounded = after.text in ("<", "<=", ">", ">=") and token.mode != "text"
        if after.kind in SCRIPTS or is_bounded or self._is_operand(place) or token.marks:
            return False
        if word in QUANTITIES and (after.kind == "times" or after.text == "=="):
            return False
        if (
            word in ("at", "it", "on")
            and token.mode != "math"
            and before.kind == after.kind == "word"
        ):
            return min(len(before.text), len(after.text)) > 2
        if word in ALSO_PRODUCTS or token.text == "I":
            is_long = [t.kind == "word" and t.text.lower() in PROSE for t in (before, after)]
            is_article = word in ("a", "i")
            in_prose = token.mode != "math" and (token.text != "A" or token.gap == Gap.LINE)
            if is_article:
                is_led = after.kind == "word" and after.text not in COPULAS and is_long[1]
                goes_on = after.gap < Gap.LINE or (word == "a" and before.kind in ("word", "comma"))
                return in_prose and goes_on and (is_led or before.text in (*COPULAS, "into"))
            return token.mode == "text" or (in_prose and (any(is_long) or word == "be"))
        if token.mode == "text" or token.spelt == r"\mathit":
            return len(word) > 1 and token.mode == "text"
        return word in PROSE and not (before.kind == "relation" and after.kind != "word")

    def _split(self, token: Token) -> list[Token]:
        pieces: list[Token] = []
        for match in PIECE.finditer(token.text):
            kind = "function" if match[0] in FUNCTION_WORDS else "letter"
            piece = replace(token, kind=kind, text=match[0], at=token.at + match.start())
            if token.font == "arrow" and not token.spelt and match.end() < len(token.text):
                piece = replace(piece, font="")  # A combining arrow is over the last letter.
            pieces.append(replace(piece, gap=Gap.NONE, marks=()) if pieces else piece)
        return pieces
