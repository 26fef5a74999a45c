"""A class's exercises as files: sheets to hand out, solutions for later, and records to keep."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from svmsym.api.report import Detail, Format, Report
from svmsym.arguments import checked
from svmsym.errors import InputError
from svmsym.exercises.moodle import moodle_xml
from svmsym.exercises.records import PRIVATE, record_text
from svmsym.exercises.sheet import Exercise, json_lines
from svmsym.files import replacing
from svmsym.render.document import Block, paragraph
from svmsym.wording import option

SHEETS, SOLUTIONS = "sheets", "solutions"
ANSWER = "-answer.txt"
SUFFIXES = {"latex": ".tex", "markdown": ".md", "html": ".html", "json": ".json"}


class _WithFiles(Report):
    """A sheet that says how its answer is handed in."""

    def __init__(self, exercise: Exercise, answer: str) -> None:
        self._exercise, self._answer = exercise, answer

    def blocks(self) -> Iterable[Block]:
        text = f"Write your name and your answers in {self._answer}, and hand that file in."
        return [*self._exercise.document(), paragraph(text)]

    def to_json(self) -> dict[str, Any]:
        return self._exercise.to_json() | {"answer_file": self._answer}


@checked
def save_exercises(
    exercises: Iterable[Exercise],
    folder: str | os.PathLike[str],
    format: Format | Literal["moodle"] = "html",
    *,
    overwrite: bool = False,
    detail: Detail = "normal",
    standalone: bool = True,
) -> list[Path]:
    """Write the folders sheets/, solutions/ and private/, which holds what `grade` needs.

    The format "moodle" writes private/moodle.xml in place of the sheets and solutions.

    Raises:
        InputError: Without `overwrite`, one of the files is there already. Nothing is written.
    """
    by_stem: dict[str, Exercise] = {}
    for exercise in exercises:
        if (stem := f"sheet-{exercise.number:02}") in by_stem:
            raise InputError(f"two of the exercises have the number {exercise.number}")
        by_stem[stem] = exercise
    sheets, solutions, private = (Path(folder, name) for name in (SHEETS, SOLUTIONS, PRIVATE))
    records = {private / f"{stem}.json": record_text(own) for stem, own in by_stem.items()}
    if format == "moodle":
        return write_all(
            {private / "moodle.xml": moodle_xml(by_stem.values())} | records, overwrite
        )
    texts: dict[Path, str] = {}
    suffix = SUFFIXES.get(format, ".txt")
    for stem, exercise in by_stem.items():
        sheet = _WithFiles(exercise, stem + ANSWER)
        texts[sheets / f"{stem}{suffix}"] = sheet.render(format, standalone=standalone)
        texts |= {sheets / f"{stem}{end}": text for end, text in exercise.inputs().items()}
        texts[sheets / f"{stem}{ANSWER}"] = exercise.answer_file
        worked = exercise.solution.render(format, detail=detail, standalone=standalone)
        texts[solutions / f"{stem}-solution{suffix}"] = worked
        texts[solutions / f"{stem}-key.json"] = json_lines(exercise.answer)
    return write_all(texts | records, overwrite)


def write_all(texts: Mapping[Path, str], overwrite: bool) -> list[Path]:
    """A file that has this very text already is left alone, and needs no `overwrite`."""
    fresh = {path: text for path, text in texts.items() if not _holds(path, text)}
    if not overwrite and (taken := [path for path in fresh if os.path.lexists(path)]):
        more = f", and {len(taken) - 1} more of the files" * (len(taken) > 1)
        raise InputError(
            f"{taken[0]} is there already{more}. Nothing was written: choose another folder, or "
            f"pass {option('overwrite', True)}."
        )
    for place in dict.fromkeys(path.parent for path in fresh):
        try:
            place.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the folder {place}: {error.strerror}") from error
    for path, text in fresh.items():
        with replacing(path, "wb") as stream:
            stream.write(text.encode())
    return list(texts)


def _holds(path: Path, text: str) -> bool:
    content = text.encode()
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content
