"""An answer as a student saves it: JSON, or lines such as `b = -3/2`, in which quotes are free."""

import json
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from svmsym.data.json_files import spelled_json
from svmsym.errors import InputError
from svmsym.files import read_text

AnswerLike = Mapping[str, Any] | str | Path
BLANK = "?"
NAME, SHEET, WORKING = "name", "sheet", "working"
"""The student's name, the sheet's number, and formulas, which run to the end of the file."""
TWICE = "given twice"
"""Stands for the value of a name that has two different ones."""
_TYPOGRAPHY = str.maketrans("“”„‘’\u00a0\u202f\t：＝", '"""\'\'   :=', "\u200b\ufeff")
_COMMENT = re.compile(r"(?:^|(?<= ))(?:#|//|```).*", re.MULTILINE)
_WORKING = re.compile(rf"^ {{0,40}}[\"']?{WORKING}[\"']? {{0,40}}[:=]", re.MULTILINE | re.I)
_ENTRY = re.compile(
    r"(?:^|[{,;]) {0,40}(?:\(?\d[.)] )?[\"'\\]?([^\W\d]\w{0,40}\*?)[\"']? {0,40}[:=≈]", re.MULTILINE
)
_REMARK = re.compile(r"\n *(?!sqrt)[^\W\d]")
"""A line that opens with a word is no part of the numbers above it."""


def read_answer(answer: AnswerLike) -> dict[str, Any]:
    """What is written for each name, from a mapping or a path. No value is examined yet."""
    if isinstance(answer, Mapping):
        return dict(answer)
    text = read_text(answer)
    try:
        return answer_entries(text)
    except InputError as error:
        raise InputError(f"cannot read {answer}: {error}") from error


def answer_entries(text: str) -> dict[str, Any]:
    """A fault in one entry leaves the others as they are."""
    if text.startswith(("{\\rtf", "%PDF")):
        kind = "PDF" if text[0] == "%" else "rich text"
        raise InputError(f"this is {kind}; save it as plain text")
    with suppress(InputError):
        if isinstance(members := spelled_json(text), dict):
            return {_spelt_out(name): value for name, value in members.items()}
    text = _COMMENT.sub("", text.translate(_TYPOGRAPHY))
    entries: dict[str, Any] = {}
    if heading := _WORKING.search(text):
        # The lines keep the numbers that they have in the file.
        above = "\n" * text.count("\n", 0, heading.start())
        text, below = text[: heading.start()], text[heading.end() :]
        entries[WORKING] = above + below
        with suppress(ValueError):  # In JSON that is at fault elsewhere, it ends with its quotes.
            if below.lstrip().startswith('"'):
                entries[WORKING], end = json.JSONDecoder(strict=False).raw_decode(below.lstrip())
                text += below.lstrip()[end:]
    _, *parts = _ENTRY.split(text)
    for name, written in zip(map(_spelt_out, parts[::2]), parts[1::2], strict=True):
        value = _REMARK.split(written.strip(), maxsplit=1)[0]
        if name == NAME:
            value = written.split("\n")[0].strip(", ")
            value = value.split('"')[1] if value.startswith('"') else value
        if is_blank(entries.get(name)):
            entries[name] = value
        elif name != NAME and not is_blank(value) and _bare(value) != _bare(entries[name]):
            entries[name] = TWICE
    return entries


def _bare(value: str) -> list[str]:
    return value.rstrip(",; ").split()


def require_once(name: str, value: Any) -> None:
    if isinstance(value, str) and value == TWICE:
        raise InputError(f"{name} is given twice, with different values")


def is_blank(value: Any) -> bool:
    """Whether nothing stands where a template has its question marks."""
    return value is None or not str(value).strip(f"{BLANK} \n,;[](){{}}\"'")


def _spelt_out(name: str) -> str:
    """α* as alpha_star, λ₁ as lambda1, and Name as name."""

    def letter(character: str) -> str:
        word = unicodedata.name(character, "").partition("GREEK SMALL LETTER ")[2]
        return word.lower().replace("lamda", "lambda") or character

    name = "".join(map(letter, unicodedata.normalize("NFKC", name))).replace("*", "_star")
    return name.lower() if name.lower() in (NAME, SHEET, WORKING) else name
