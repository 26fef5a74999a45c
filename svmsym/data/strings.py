"""Strings as points: the k-spectrum kernel is the inner product of their substring counts."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from numeric.arrays import Floats
from svmsym.compile.values import kernel_vectors
from svmsym.data.givens import table_givens
from svmsym.data.limits import MAX_CELLS
from svmsym.data.options import ReadOptions
from svmsym.data.reading import DataLike, loaded
from svmsym.data.table import DataTable
from svmsym.errors import InputError
from svmsym.kernels.kernel import Kernel
from svmsym.language.problem import Problem

MAX_CHARACTERS = 10**7


def spectrum_data(
    problem: Problem, data: DataLike, kernel: Kernel, reading: ReadOptions
) -> tuple[dict[str, Any], Kernel]:
    """The givens with counts in place of strings, and the kernel with the substrings it counts."""
    givens = _givens(problem, data, reading)
    names = [symbol.name for symbol in kernel_vectors(problem)]
    texts = {name: _strings(name, givens[name]) for name in names if name in givens}
    length = int(kernel.parameters["degree"])
    found = {
        part for strings in texts.values() for text in strings for part in _parts(text, length)
    }
    if not found:
        raise InputError(f"the data hold no string of {length} characters or more")
    kernel = replace(kernel, substrings=tuple(sorted(found)))
    return givens | {name: counts(strings, kernel) for name, strings in texts.items()}, kernel


def counts(strings: Any, kernel: Kernel) -> Floats:
    """A row for each string. A substring that the kernel does not list adds to no product."""
    texts, length = _strings("the points", strings), int(kernel.parameters["degree"])
    if len(texts) * len(kernel.substrings) > MAX_CELLS:
        raise InputError(
            f"{len(texts):,} strings with {len(kernel.substrings):,} different substrings pass "
            f"the limit of {MAX_CELLS:,} counts. Lower the degree."
        )
    column = {part: k for k, part in enumerate(kernel.substrings)}
    rows = np.zeros((len(texts), len(column)))
    for row, text in zip(rows, texts, strict=True):
        np.add.at(row, [column[part] for part in _parts(text, length) if part in column], 1)
    return rows


def _parts(text: str, length: int) -> list[str]:
    return [text[start : start + length] for start in range(len(text) - length + 1)]


def _strings(name: str, value: Any) -> Sequence[str]:
    if not (
        isinstance(value, list | tuple | np.ndarray) and all(isinstance(v, str) for v in value)
    ):
        raise InputError(
            f"for the spectrum kernel, {name} must be a list of strings. JSON reads digits alone "
            "as a number, so put such strings in a table."
        )
    if sum(map(len, value)) > MAX_CHARACTERS:
        raise InputError(f"{name} is longer than the limit of {MAX_CHARACTERS:,} characters")
    return list(value)


def _givens(problem: Problem, data: DataLike, reading: ReadOptions) -> dict[str, Any]:
    reading.refuse("the spectrum kernel counts the parts of strings", "nominal", "scale")
    labelled = table_givens(problem)[1] is not None if isinstance(data, str | Path) else None
    data = loaded(data, replace(reading, nominal="ordinal", labelled=labelled, text=True))
    if not isinstance(data, DataTable):
        return dict(data or {})
    if data.encoding.width != 1 or not data.encoding.categories:
        raise InputError("the spectrum kernel takes one column of text. Leave out any others.")
    features, label = table_givens(problem)
    codes = map(tuple, data.encoding.codes(0).astype(float))
    text_of = dict(zip(codes, data.encoding.categories[0], strict=True))
    strings = [text_of[tuple(row)] for row in np.asarray(data.unscaled)]
    return {features.name: strings} | ({label.name: data.exact_labels()} if label else {})
