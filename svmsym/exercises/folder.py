"""A class's exercises as files: one folder to hand out, and one to keep."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from svmsym.api.report import Detail, Format, Report
from svmsym.arguments import checked
from svmsym.errors import InputError
from svmsym.exercises.sheet import BLANK, Exercise, json_lines
from svmsym.files import replacing
from svmsym.render.document import Block, Heading, paragraph
from svmsym.wording import option

SHEETS, SOLUTIONS = "sheets", "solutions"
SUFFIXES = {"latex": ".tex", "markdown": ".md", "html": ".html", "json": ".json"}


class _WithFiles(Report):
    """A sheet that says how its answer is handed in."""

    def __init__(self, exercise: Exercise, answer: str, options: Mapping[str, object]) -> None:
        self._exercise, self._answer = exercise, answer
        flags = (f"--{name} {value}" for name, value in {**options, "answer": answer}.items())
        self._command = " ".join(["svmsym check", *flags])

    def blocks(self) -> Iterable[Block]:
        text = f'In {self._answer}, replace each "{BLANK}" with a number, such as "3/4". Then run'
        ending = (paragraph(part) for part in (text, self._command))
        return [*self._exercise.document(), Heading("Your answer"), *ending]

    def to_json(self) -> dict[str, Any]:
        return self._exercise.to_json() | {"check": self._command}


@checked
def save_exercises(
    exercises: Iterable[Exercise],
    folder: str | os.PathLike[str],
    format: Format = "html",
    *,
    overwrite: bool = False,
    detail: Detail = "full",
    standalone: bool = True,
) -> list[Path]:
    """Write sheets, data and answer templates to sheets/, and solutions and keys to solutions/.

    Raises:
        InputError: Without `overwrite`, one of the files is there already. Nothing is written.
    """
    texts: dict[Path, str] = {}
    sheets, solutions = Path(folder, SHEETS), Path(folder, SOLUTIONS)
    suffix = SUFFIXES.get(format, ".txt")
    for exercise in exercises:
        stem = f"sheet-{exercise.number:02}"
        if (page := sheets / f"{stem}{suffix}") in texts:
            raise InputError(f"two of the exercises have the number {exercise.number}")
        inputs, options = exercise.inputs(stem)
        answer = f"{stem}-answer.json"
        sheet = _WithFiles(exercise, answer, options)
        texts[page] = sheet.render(format, standalone=standalone)
        texts |= {sheets / name: text for name, text in inputs.items()}
        texts[sheets / answer] = json_lines(exercise.template)
        worked = exercise.solution.render(format, detail=detail, standalone=standalone)
        texts[solutions / f"{stem}-solution{suffix}"] = worked
        texts[solutions / f"{stem}-key.json"] = json_lines(exercise.answer)
    if not overwrite and (taken := [path for path in texts if os.path.lexists(path)]):
        more = f", and {len(taken) - 1} more of the files" * (len(taken) > 1)
        raise InputError(
            f"{taken[0]} is there already{more}. Nothing was written: choose another folder, or "
            f"pass {option('overwrite', True)}."
        )
    for place in (sheets, solutions):
        try:
            place.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the folder {place}: {error.strerror}") from error
    for path, text in texts.items():
        with replacing(path) as stream:
            stream.write(text)
    return list(texts)
