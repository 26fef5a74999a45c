"""JSON: an object binds givens by name, and a list of rows or of records is a table."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from typing import Any

from svmsym.data.arrays import spelled
from svmsym.data.grid import Grid
from svmsym.data.labels import EXACT_INTEGERS, same_number
from svmsym.data.limits import MAX_DEPTH, MAX_EXACT_JSON
from svmsym.data.slashes import false_fraction
from svmsym.data.spelling import TypedNumber, exact, is_missing, is_number, quoted
from svmsym.errors import InputError

_TOO_DEEP = f"the JSON is nested deeper than the limit of {MAX_DEPTH} levels"


def is_json(text: str) -> bool:
    """Does the text open as JSON does, and not as a header such as [mm] or [1st]?"""
    return re.match(r"\s*(\{|\[\s*([\[\]{\"]|[-\d.]+\s*[,\]]))", text) is not None


def read_json(text: str, notes: list[str]) -> Grid | dict[str, Any]:
    """Givens by name, or the cells of a table. Several lines of JSON are the rows of a table."""
    if re.match(r"\s*[\[{].*[\]}][ \t]*\n\s*[\[{]", text):
        lines = enumerate(text.split("\n"), 1)
        return _grid({n: _parse(line, TypedNumber, n) for n, line in lines if line.strip()}, notes)
    if text.lstrip().startswith("["):
        return _grid(dict(enumerate(_parse(text, TypedNumber), 1)), notes)
    givens = _parse(text, TypedNumber if len(text) <= MAX_EXACT_JSON else _float)
    if not isinstance(givens, dict):
        raise InputError('JSON data are an object, such as {"x": [[1, 1], [4, 4]], "y": [-1, 1]}')
    if records := _records(givens):
        return _grid(dict(enumerate(records, 1)), notes)
    return {name: _numbers(value, name, 1) for name, value in givens.items()}


def _records(members: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows, if the object is a data frame in one of the ways that pandas saves it."""
    if members.keys() - {"index"} == {"columns", "data"}:
        with suppress(TypeError, ValueError):
            names = list(map(_cell, members["columns"]))
            return [_object(list(zip(names, row, strict=True))) for row in members["data"]]
    if members.keys() == {"schema", "data"} and isinstance(members["data"], list):
        return members["data"]
    parts = list(members.values())
    if len(parts) < 2 or not all(isinstance(part, dict) for part in parts):
        return []
    if all(part.keys() == parts[0].keys() for part in parts):
        if all(map(str.isdecimal, parts[0])):
            return [{name: part[row] for name, part in members.items()} for row in parts[0]]
        if all(map(str.isdecimal, members)):
            return parts
    raise InputError(
        "the objects in this JSON object may be rows or columns; save a table as a list of rows, "
        'as to_json(orient="records") does'
    )


def _float(text: str) -> float | str:
    """A whole number that is too long for a float keeps its digits."""
    value = float(text)
    return TypedNumber(text) if abs(value) >= EXACT_INTEGERS and text[1:].isdecimal() else value


def spelled_json(text: str) -> Any:
    """With each number as the text that it was written as."""
    return _parse(text, str)


def _parse(text: str, number: Callable[[str], Any], first_line: int = 1) -> Any:
    try:
        return json.loads(text, parse_float=number, parse_int=number, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        raise InputError(f"{place}: this is not valid JSON: {error.msg}") from error
    except RecursionError as error:
        raise InputError(_TOO_DEEP) from error


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise InputError(f"the name {quoted(name)} is given twice")
    return members


def _numbers(value: Any, place: str, depth: int) -> Any:
    """`value` with each spelled number made exact. Positions in messages count from 1."""
    if depth > MAX_DEPTH:
        raise InputError(_TOO_DEEP)
    if isinstance(value, list):
        if set(map(type, value)) == {float} and math.isfinite(sum(value)):
            return value
        if depth == 1:
            if _are_names(value):
                return value
            _refuse_false_fractions(value, place)
        return [_numbers(item, f"{place}[{k}]", depth + 1) for k, item in enumerate(value, 1)]
    if isinstance(value, dict):
        return {key: _numbers(item, f"{place}.{key}", depth + 1) for key, item in value.items()}
    if value is None or (depth > 1 and isinstance(value, str) and is_missing(value.strip())):
        raise InputError(f"{place}: the value is missing ({json.dumps(value)})")
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{place}: {value} is not a finite number")
    if isinstance(value, str) and is_number(text := value.strip().replace("−", "-")):
        try:
            number: Fraction = exact(text)
        except InputError as error:
            raise InputError(f"{place}: {error}") from error
        return number.numerator if number.denominator == 1 else number
    return value


def _are_names(items: list[Any]) -> bool:
    """Quoted labels stay texts if they are dates, or would merge as numbers: "007" and "7"."""
    if not all(type(item) is str and not is_missing(item.strip()) for item in items):
        return False
    return bool(false_fraction(items) or same_number(item for item in items if "/" not in item))


def _refuse_false_fractions(rows: list[Any], place: str) -> None:
    if all(isinstance(row, list) for row in rows) and any(str in map(type, row) for row in rows):
        for column, cells in enumerate(zip(*rows, strict=False), 1):
            if found := false_fraction([cell if type(cell) is str else "" for cell in cells]):
                raise InputError(f"{place}[{found[0] + 1}][{column}]: {found[1]}; write a decimal")


def _cell(value: Any) -> str:
    if isinstance(value, TypedNumber):
        return value
    if isinstance(value, float):
        return TypedNumber(spelled(value))
    return value.strip() if isinstance(value, str) else json.dumps(value)


def _grid(items: dict[int, Any], notes: list[str]) -> Grid:
    """Rows that are lists have columns by position; records have them by name."""
    notes.append("Read as a JSON table.")
    first = next(iter(items.values()), None)
    names = list(first) if isinstance(first, dict) else None
    rows = []
    for number, item in items.items():
        if names is None and isinstance(item, list):
            cells = item
        elif names is None or not isinstance(item, dict):
            raise InputError(f"row {number}: a JSON table holds either lists or objects as rows")
        elif strangers := item.keys() - names:
            raise InputError(f"row {number}: the first row has no column {quoted(min(strangers))}")
        else:
            cells = [item.get(name) for name in names]
        if any(isinstance(cell, list | dict) for cell in cells):
            raise InputError(f"row {number}: a cell holds one number or text, not a list or object")
        rows.append(list(map(_cell, cells)))
    return Grid(rows, list(items), names)
