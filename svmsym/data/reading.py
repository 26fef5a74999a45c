"""Telling a file's format from its content, and handing it to that format's reader."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from svmsym.arguments import checked
from svmsym.data.arff import is_arff, read_arff
from svmsym.data.array_files import is_array_file, read_arrays
from svmsym.data.columns import tabulate
from svmsym.data.delimited import read_delimited
from svmsym.data.encoding import Encoding
from svmsym.data.frames import DataFrame, read_frame
from svmsym.data.grid import Grid
from svmsym.data.json_files import is_json, read_json
from svmsym.data.libsvm import is_libsvm, read_libsvm
from svmsym.data.options import Categories, Column, Nominal, ReadKeywords, ReadOptions, Scale
from svmsym.data.scaling import NUMERIC
from svmsym.data.source import read_bytes
from svmsym.data.spelling import counted
from svmsym.data.table import DataTable
from svmsym.data.totals import refuse_totals
from svmsym.errors import InputError
from svmsym.files import decode

Data = Mapping[str, Any] | DataTable | DataFrame | str | Path
DataLike = Data | None
Loaded = TypeVar("Loaded")

FORMATS = "CSV, xlsx, ARFF, LIBSVM, JSON, .mat or .npz"


@checked
def read_data(
    source: str | Path,
    *,
    label: Column | None = None,
    labelled: bool | None = True,
    header: bool | None = None,
    nominal: Nominal | None = None,
    categories: Categories | None = None,
    ignore: Sequence[Column] | None = (),
    scale: Scale | None = None,
    encoding: Encoding | None = None,
    text: bool = False,
) -> DataTable | dict[str, Any]:
    """Read a data file, or standard input for "-". A JSON object gives its values by name.

    A column is given by its name, or its number from 1.

    Args:
        label: The label column; by default the last.
        labelled: True if labels are needed, False if they are unwanted, None if optional.
        header: Whether the first row names the columns; by default this is told from the cells.
        nominal: How categories become features: "one-hot", the default, or "ordinal".
        categories: Columns that are nominal, each with its categories in order, or with none to
            take them as they occur.
        ignore: Columns to leave out.
        scale: "minmax", "standard" or "none".
        encoding: That of a training file, to read this file in the same way. It takes the place
            of `nominal`, `categories`, `ignore` and `scale`.
        text: Whether every feature column is taken as text, even one of digits or of names.
    """
    keywords = ReadKeywords(
        label=label, header=header, nominal=nominal, categories=categories, ignore=ignore,
        scale=scale, encoding=encoding, text=text,
    )  # fmt: skip
    return _read_file(source, replace(ReadOptions.of(keywords), labelled=labelled))


def loaded(
    data: Loaded | DataFrame | str | Path, options: ReadOptions
) -> Loaded | DataTable | dict[str, Any]:
    """The contents of a file or a data frame, or else the data themselves."""
    if isinstance(data, DataFrame):
        return _prepared("the data frame", options, lambda: read_frame(data, options))
    if isinstance(data, str | os.PathLike):
        return _read_file(os.fspath(data), options)
    options.refuse("it says how a data file is read, and none is given")
    return data


def table_in(content: bytes, name: str, options: ReadOptions) -> DataTable:
    """The table of a file that is in memory. Its name is only for messages."""
    table = _prepared(name, options, lambda: _parsed(content, name, options))
    if not isinstance(table, DataTable):
        raise InputError(f"{name} must have rows and columns")
    return table


def _read_file(source: str | Path, options: ReadOptions) -> DataTable | dict[str, Any]:
    name = "standard input" if str(source) == "-" else str(source)
    return _prepared(name, options, lambda: _read(source, options))


def _prepared(
    name: str, options: ReadOptions, read: Callable[[], DataTable | dict[str, Any]]
) -> DataTable | dict[str, Any]:
    """What `read` gives, with a table's fills and scaling. A refusal starts with `name`."""
    if options.encoding is not None:
        settled = "nominal", "categories", "ignore", "scale", "text", "keep", "missing"
        options.refuse("the file is read with the encoding of the training data", *settled)
    try:
        if isinstance(data := read(), DataTable):
            if data.has_columns:
                refuse_totals(data)
            if options.fills and options.encoding is None and data.has_columns:
                data = data.with_fills()
            if options.scale is not None and options.scale != "none":
                data = data.scaled(options.scale)
            return _described(data)
        options.refuse("JSON or arrays that bind givens by name have no columns to choose or scale")
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    return data


def _read(source: str | Path, options: ReadOptions) -> DataTable | dict[str, Any]:
    chosen, part = None, re.fullmatch(r"(.+):([^:]+)", str(source))
    if part and os.path.isfile(part[1]) and not os.path.exists(source):
        source, chosen = part[1], part[2]
    return _parsed(read_bytes(source), source, options, chosen)


def _parsed(
    content: bytes, source: str | Path, options: ReadOptions, chosen: str | None = None
) -> DataTable | dict[str, Any]:
    """`chosen` names one array or sheet of a file that has several."""
    notes: list[str] = []
    if is_array_file(content):
        return read_arrays(content, chosen, options, notes)
    if content.startswith(b"PK\x03\x04"):
        from svmsym.data.workbook import read_workbook

        return tabulate(read_workbook(content, chosen, options, notes), options, notes)
    if chosen is not None:
        raise InputError("only a .mat, .npz or xlsx file has arrays or sheets to choose by name")
    try:
        text, encoding = decode(content)
    except InputError as error:
        raise InputError(f"{error}. Data come as {FORMATS}") from error
    if encoding != "utf-8":
        notes.append(f"The text is encoded as {encoding}.")
    if not text.strip():
        raise InputError("the file is empty")
    suffixes = {suffix.lower() for suffix in Path(source).suffixes}
    if is_json(text) or ".json" in suffixes:
        data = read_json(text, notes)
        return tabulate(data, options, notes) if isinstance(data, Grid) else data
    if is_arff(text) or ".arff" in suffixes:
        return read_arff(text, options, notes)
    return (read_libsvm if is_libsvm(text) else read_delimited)(text, options, notes)


def _described(table: DataTable) -> DataTable:
    """The table, with notes on its scaling and its size."""
    notes = list(table.notes)
    if (scaling := table.encoding.scaling) and scaling.method == NUMERIC:
        notes.append("The numeric columns are standardised as in training.")
    elif scaling:
        sparse = not isinstance(table.unscaled, np.ndarray) and not any(scaling.zero)
        unshifted = ", without a shift, so that they stay sparse" if sparse else ""
        notes.append(f"The features have {scaling.method} scaling{unshifted}.")
    rows, columns = table.unscaled.shape
    notes.append(f"The table has {counted(rows, 'row')} and {counted(columns, 'feature')}.")
    return replace(table, notes=tuple(notes))
