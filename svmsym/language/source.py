"""A piece of text with a name, which can point at a place in itself."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

from svmsym.errors import InputError

EXCERPT_WIDTH = 72


class ProblemError(InputError):
    """A fault in a problem file. The message shows the line, a caret and a likely fix."""

    cause = ""
    """What is wrong, without the place."""
    fix = ""
    at = 0
    """The place in the text, in characters from its start."""


@dataclass(frozen=True)
class Source:
    text: str
    name: str
    whole: "Source | None" = None
    """The source of which this is a part, with blanks for the rest. Messages show that one."""

    @classmethod
    def of(cls, text: str, name: str) -> "Source":
        return cls(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), name)

    def without(self, spans: Iterable[tuple[int, int]]) -> "Source":
        characters = list(self.text)
        for start, end in spans:
            characters[start:end] = re.sub(".", " ", self.text[start:end])
        return Source("".join(characters), self.name, self)

    def only(self, spans: Iterable[tuple[int, int]]) -> "Source":
        ends = [0, *(end for span in spans for end in span), len(self.text)]
        return self.without(zip(ends[::2], ends[1::2], strict=True))

    def error(self, at: int, message: str, fix: str = "") -> ProblemError:
        if self.whole:
            return self.whole.error(at, message, fix)
        start = self.text.rfind("\n", 0, at) + 1
        line = self.text[start:].partition("\n")[0]
        column = at - start
        skipped = max(0, column - EXCERPT_WIDTH + 12)
        shown = "".join(c if c.isprintable() else " " for c in line[skipped:][:EXCERPT_WIDTH])
        number = self.text.count("\n", 0, at) + 1
        lines = [
            f"{self.name}, line {number}: {message}",
            f"    {shown}",
            f"    {' ' * (column - skipped)}^",
        ]
        error = ProblemError("\n".join([*lines, fix] if fix else lines))
        error.cause, error.fix, error.at = message, fix, at
        return error


def suggestion(word: str, known: Iterable[str]) -> str:
    """ "Did you mean …?" if one of the known words is close, else nothing."""
    by_lower_case = {name.lower(): name for name in known}
    close = get_close_matches(word.lower(), by_lower_case, n=1)
    return f"Did you mean {by_lower_case[close[0]]}?" if close else ""
