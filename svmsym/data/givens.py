"""Binding a table to a problem's givens by type and shape, whatever their names."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from math import prod
from typing import Any

from svmsym.compile.binding import instantiate
from svmsym.compile.domains import require_defined
from svmsym.compile.instance import Instance, dense
from svmsym.data.options import ReadOptions
from svmsym.data.reading import DataLike, loaded
from svmsym.data.table import DataTable
from svmsym.errors import InputError
from svmsym.language.problem import Problem, Symbol
from svmsym.language.task import CLASS_KINDS, is_column, task_of
from svmsym.wording import option

EXACT_CELLS = 20_000
"""A larger table is bound as floats, each of which stands for its shortest decimal."""


def load_instance(
    problem: Problem,
    data: DataLike,
    settings: Mapping[str, Any] | None = None,
    reading: ReadOptions | None = None,
) -> Instance:
    unbound, reading = _unbound(problem, settings or {}), reading or ReadOptions()
    columns = [symbol for symbol in unbound if symbol.axes]
    is_series = len(columns) == 1 and len(columns[0].axes) == 1
    labelled = reading.label is not None if is_series else any(map(is_column, unbound))
    data = loaded(data, replace(reading, labelled=labelled))
    if not isinstance(data, DataTable):
        return _accepted(instantiate(problem, data, settings))
    if data.weights is not None:
        raise InputError(
            "the rows have weights, which `train` and `tune` take but a solve does not"
        )
    if is_series:
        values = {columns[0].name: _only_column(data, columns[0])}
        return _accepted(instantiate(problem, values, settings, data.notes))
    features, label = table_givens(problem, settings or {})
    is_exact = _is_bound_exactly(data)
    values = {features.name: data.exact_features() if is_exact else data.features}
    points = label.sets[0] if label else problem.data_set
    if features.sets[0] != points and points in features.sets:
        values[features.name] = values[features.name].T
    if label is not None:
        if not is_column(label):
            raise InputError(
                f"{label.name} has several columns, and a table has one label. Use a JSON file, "
                "which binds each given by name"
            )
        if data.labels is None:
            raise InputError(f"the problem needs {label.name}, but the table has no label column")
        if label.kind in CLASS_KINDS:
            data.require_distinct_classes()
        else:
            data.real_labels()  # It refuses words and dates.
        values[label.name] = data.exact_labels() if is_exact else data.labels
    instance = instantiate(problem, values, settings, data.notes)
    return _accepted(replace(instance, encoding=data.encoding))


def _is_bound_exactly(table: DataTable) -> bool:
    return prod(table.unscaled.shape) <= EXACT_CELLS or table.has_surds


def _only_column(table: DataTable, given: Symbol) -> Any:
    """For a problem that takes one series of numbers."""
    is_exact = _is_bound_exactly(table)
    if table.labels is not None:
        return table.exact_labels() if is_exact else table.labels
    if (count := table.unscaled.shape[1]) > 1:
        raise InputError(
            f"{given.name} is one column, and the table has {count}. "
            f"Choose it with {option('label')}"
        )
    return (table.exact_features() if is_exact else dense(table.features))[:, 0]


def _accepted(instance: Instance) -> Instance:
    """With copies, so that no later change to the caller's arrays changes a result."""
    require_defined(instance)
    return replace(instance, written={name: v.copy() for name, v in instance.written.items()})


def table_givens(problem: Problem, settled: Collection[str] = ()) -> tuple[Symbol, Symbol | None]:
    """The given that takes a table's features, and the one that takes its last column, if any.

    They are those of the problem's task. Where it names none, they are all that lack a value.
    """
    task, unbound = task_of(problem, settled), _unbound(problem, settled)
    matrices = [s for s in unbound if len(s.axes) == 2 and not is_column(s)]
    matrices = [s for s in matrices if s == task.features] or matrices
    columns = [s for s in unbound if s in task.labels] or list(filter(is_column, unbound))
    for found, part, fix in (
        (matrices, "features", "Use a JSON file, which binds each given by name."),
        (columns, "label", "Name it in a `label` line, use a JSON file, or set the others."),
    ):
        if len(found) > 1:
            names = " or ".join(symbol.name for symbol in found)
            raise InputError(f"the table's {part} could be {names}. {fix}")
    if not matrices:
        raise InputError("the problem has no vector or matrix given to take a table's features")
    return matrices[0], next(iter(columns), None)


def _unbound(problem: Problem, settled: Collection[str]) -> list[Symbol]:
    needed = (d for d in problem.givens if d.default is None or d.symbol.name == problem.label)
    return [d.symbol for d in needed if d.symbol.name not in settled]
