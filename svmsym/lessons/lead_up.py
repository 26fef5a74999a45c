"""What the lead-up's lessons share: limits, and reports of plain figures."""

from dataclasses import fields, is_dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from svmsym.api.derivation import Derivation
from svmsym.api.report import Report
from svmsym.compile.instance import Instance
from svmsym.errors import InputError, UnsupportedError
from svmsym.kernels.kernel import Kernel
from svmsym.language.parser import parse_formula
from svmsym.language.source import Source
from svmsym.language.syntax import Node
from svmsym.render.arrays import number_json
from svmsym.render.derivation import prose_text
from svmsym.solving.options import SolverOptions
from svmsym.solving.pipeline import solve_instance
from svmsym.solving.solution import Result

CLASSIFIER = "hard-margin"
"""The problem whose givens are points x and labels y, and nothing else."""
MAX_CELLS = 10**6
MAX_PRESENTATIONS = 10**6
"""Epochs times points."""


def typeset(text: str) -> Node:
    """A formula for running text, so that every format spells it in its own way."""
    return parse_formula(Source(text, "a formula"))


def require_small(instance: Instance, most: int) -> None:
    if instance.cells > most:
        raise InputError(f"this lesson takes data of up to {most:,} values, not {instance.cells:,}")


class FigureReport(Report):
    """A dataclass whose JSON is its fields."""

    def to_json(self) -> dict[str, Any]:
        return dict(_plain(self))


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {f.name: _plain(getattr(value, f.name)) for f in fields(value) if f.repr}
    if isinstance(value, tuple | list | np.ndarray):
        return list(map(_plain, value))
    return number_json(value) if isinstance(value, Fraction | float) else value


def require_passes(epochs: int, points: int) -> None:
    most = MAX_PRESENTATIONS // points
    if not 1 <= epochs <= most:
        raise InputError(f"for {points:,} points, the epochs run from 1 to {most:,}, not {epochs}")


def landmarks(epochs: int) -> list[int]:
    """The epochs that a table lists: the first few, round numbers, and the last."""
    round_numbers = (digit * 10**power for power in range(1, 7) for digit in (1, 2, 5))
    return [epoch for epoch in (*range(1, 6), *round_numbers) if epoch < epochs] + [epochs]


def optimum(derivation: Derivation, instance: Instance, kernel: Kernel) -> Result:
    """The solution, for a lesson that cannot go on without one."""
    result = solve_instance(derivation.functions, instance, kernel, SolverOptions(witnesses=False))
    if result.status != "optimal":
        title = derivation.problem.title
        raise UnsupportedError(f"{title}: {result.status}. {prose_text(result.message)}")
    return result
