"""The state read as a problem: its derivation, its data, its givens and its kernel."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from numeric.arrays import Floats
from svmsym.algebra.surds import parse_real
from svmsym.api.derivation import Derivation
from svmsym.api.deriving import derive
from svmsym.api.options import Keywords, chosen_kernel, with_settings
from svmsym.compile.binding import instantiate
from svmsym.errors import InputError, SvmsymError
from svmsym.kernels.formula import parameters_in
from svmsym.kernels.kernel import DEFAULTS, Kernel, make_kernel
from svmsym.language.front_ends import read_problem
from svmsym.language.problem import Problem, Symbol
from svmsym.language.task import task_of
from svmsym.playground.sliders import Slider, given_slider, parameter_slider
from svmsym.playground.state import FORMULA, State, defaults_of

DRAWN = ("two classes", "novelty", "regression")


def primal_of(text: str) -> Problem:
    """The text is parsed and never looked up, so it cannot name a file."""
    return read_problem(text, "the primal")


@lru_cache(maxsize=32)
def derivation_of(text: str) -> Derivation:
    return derive(primal_of(text))


def why_not_drawn(problem: Problem) -> str:
    """Nothing, if the board's points and some sliders are all that the problem needs."""
    task = task_of(problem)
    if task.features is None or len(task.features.axes) > 2:
        return "The board draws a model of points, and this problem has no `predict` line for one."
    if task.kind is None:
        return f"Say which given is the label, with a line such as `label {task.labels[0].name}`."
    if task.kind not in DRAWN or task.outputs:
        return "The board draws two classes, one class or a regression, but not more classes."
    for symbol in (given.symbol for given in problem.givens):
        if symbol not in (task.features, task.label, *_numbers(problem)):
            return f"The board gives points and their labels, but not {symbol.name}."
    return ""


def _numbers(problem: Problem) -> list[Symbol]:
    """The givens that get a slider. One number serves every point if it is a default."""
    return [
        given.symbol
        for given in problem.givens
        if given.symbol.kind in ("real", "positive", "nonnegative")
        if given.default is not None or not given.symbol.axes
    ]


class Setup:
    """Raises the error of a primal that cannot be derived. A bad value is kept with its slider."""

    def __init__(self, state: State) -> None:
        self.derivation = derivation_of(state.primal)
        self.problem = self.derivation.problem
        self.state, self.task = state.under(self.problem), task_of(self.problem)
        self.kernel = KernelControls(self.state)

    @cached_property
    def table(self) -> Floats:
        """A row for each point: its two coordinates, and its class."""
        return np.array(self.state.points, dtype=np.float64).reshape(-1, 3)

    @cached_property
    def lack(self) -> str:
        """Why there is nothing to solve."""
        if reason := why_not_drawn(self.problem):
            return reason
        if self.task.kind == "two classes" and len(np.unique(self.table[:, 2])) < 2:
            return "Add points of both classes."
        return "" if self.state.points else "Add some points."

    @property
    def columns(self) -> Floats:
        """The features and then any label. A regression's label is the height of its point."""
        return self.table if self.task.kind == "two classes" else self.table[:, :2]

    @property
    def data(self) -> dict[str, Any]:
        if self.lack:
            raise InputError(self.lack)
        task, name = self.task, self.task.require_features().name
        points = self.columns[:, :-1] if task.label else self.columns
        if len(task.require_features().axes) == 1:
            if points.shape[1] > 1:
                raise InputError(f"The board's points have two coordinates, but {name} has one.")
            points = points[:, 0]
        labels = {task.label.name: self.columns[:, -1]} if task.label else {}
        return {name: task.by_point(points), **labels}

    @cached_property
    def givens(self) -> list[Slider]:
        if why_not_drawn(self.problem):
            return []
        defaults = defaults_of(self.problem)
        texts = {name: text for name, (text, _) in self.state.given.items()}
        sliders = [
            given_slider(symbol, defaults[symbol.name], texts.get(symbol.name))
            for symbol in _numbers(self.problem)
        ]
        usual = {slider.name: slider.start for slider in sliders if not slider.default}

        def bind(values: dict[str, str]) -> None:
            numbers = {name: parse_real(text, name) for name, text in (usual | values).items()}
            if not self.lack:
                instantiate(self.problem, self.data, numbers)

        return _with_faults(sliders, bind)

    @property
    def faults(self) -> list[str]:
        sliders = (*self.givens, *self.kernel.sliders)
        return list(filter(None, [self.kernel.fault, *(slider.fault for slider in sliders)]))

    @property
    def given(self) -> dict[str, str]:
        return _settings(self.givens)

    @property
    def options(self) -> Keywords:
        """As `solve` takes them."""
        if self.faults:
            raise InputError(self.faults[0])
        return {"given": self.given, "kernel": self.kernel.chosen}


class KernelControls:
    """The kernel that is chosen, and a slider for each of its own parameters alone."""

    def __init__(self, state: State) -> None:
        self._text = state.formula if state.kernel == FORMULA else state.kernel
        self.fault, names = "", []
        try:
            names = parameters_in(make_kernel(self._text).formula)
        except SvmsymError as error:
            self.fault = str(error)
        sliders = [parameter_slider(name, state.parameters.get(name)) for name in names]
        self.sliders = _with_faults(sliders, self._made)

    @cached_property
    def chosen(self) -> Kernel:
        return self._made(_settings(self.sliders))

    def _made(self, values: dict[str, str]) -> Kernel:
        kernel = chosen_kernel(self._text, *map(values.get, ("gamma", "degree", "coef0")))
        return with_settings(kernel, values, values.keys() - DEFAULTS.keys())[0]


def _settings(sliders: list[Slider]) -> dict[str, str]:
    """A default is left to the primal, where it may depend on other givens."""
    return {own.name: own.text for own in sliders if not own.default or own.text != own.default}


def _with_faults(sliders: list[Slider], use: Callable[[dict[str, str]], object]) -> list[Slider]:
    """If the values cannot be used together, each that fails alone is at fault, or else all are."""

    def fault(own: list[Slider]) -> str:
        try:
            if values := _settings(own):
                use(values)
        except SvmsymError as error:
            return str(error)
        return ""

    if not (joint := fault(sliders)):
        return sliders
    faults = [fault([slider]) for slider in sliders]
    if not any(faults):
        faults = [joint * bool(_settings([slider])) for slider in sliders]
    return [replace(slider, fault=text) for slider, text in zip(sliders, faults, strict=True)]
