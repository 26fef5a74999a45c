"""What the teacher keeps of each sheet, from which it is marked without any search."""

from pathlib import Path
from typing import Any

import msgspec

from svmsym.api.deriving import derive
from svmsym.api.solving import solve
from svmsym.errors import InputError
from svmsym.exercises.derivations import DeriveExercise, RightLine, SlipExercise
from svmsym.exercises.kkt import KKTExercise
from svmsym.exercises.margins import TOPICS, MarginExercise, kernel_of
from svmsym.exercises.optimum import NumberExercise
from svmsym.exercises.sheet import Exercise, json_lines
from svmsym.files import read_text

PRIVATE = "private"


class Record(msgspec.Struct, frozen=True):
    kind: str
    seed: int
    number: int
    problem: str
    data: dict[str, Any] = {}
    probe: tuple[int, ...] = ()
    lines: tuple[RightLine, ...] = ()
    place: int = 0

    def exercise(self) -> Exercise:
        derivation = derive(self.problem)
        common = self.kind, self.seed, self.number, derivation
        if self.kind == "derive":
            return DeriveExercise(*common, self.lines)
        if self.kind == "slip":
            return SlipExercise(*common, self.lines, self.place)
        optimum = solve(derivation, self.data or None, kernel=kernel_of(self.kind), witnesses=False)
        if self.kind in TOPICS:
            return MarginExercise(*common, optimum, self.probe)
        return (KKTExercise if self.kind == "kkt" else NumberExercise)(*common, optimum)


def record_text(exercise: Exercise) -> str:
    common = {name: getattr(exercise, name) for name in ("kind", "seed", "number")}
    return json_lines(
        common | {"problem": exercise.derivation.primal.text} | exercise.particulars()
    )


def read_records(folder: str | Path) -> dict[int, Record]:
    """By the numbers of their sheets."""
    records = {}
    for path in Path(folder, PRIVATE).glob("sheet-*.json"):
        try:
            record = msgspec.json.decode(read_text(path), type=Record)
        except msgspec.DecodeError as error:
            raise InputError(f"{path} is not the record of a sheet: {error}") from error
        records[record.number] = record
    return dict(sorted(records.items()))
