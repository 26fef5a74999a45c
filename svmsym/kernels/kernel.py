"""A kernel is a formula in two vectors x and z, with values for its parameters."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from numeric.arrays import Floats, Numbers
from svmsym.algebra.concrete import FLOATS, Arithmetic
from svmsym.algebra.scalars import Sympy
from svmsym.algebra.surds import exact_node
from svmsym.errors import InputError
from svmsym.kernels.formula import evaluate, filled, parameters_in, read_formula, require_tame
from svmsym.kernels.profile import is_real, profile_of
from svmsym.language import syntax
from svmsym.language.expressions import MAX_EXPONENT
from svmsym.language.source import suggestion
from svmsym.language.syntax import Name, Node

SPECTRUM = "spectrum"
"""The linear kernel on the counts of a string's substrings, whose length is the degree."""
SEPARATOR = ";"
"""Between several kernels, of which each has a block of the features or a space of its own."""
FORMULAS = {
    "linear": "dot(x, z)",
    "poly": "(gamma*dot(x, z) + coef0)^degree",
    "rbf": "exp(-gamma*norm(x - z)^2)",
    "sigmoid": "tanh(gamma*dot(x, z) + coef0)",
    "mercer-sigmoid": "sum[k](tanh(gamma*x[k] + coef0)*tanh(gamma*z[k] + coef0))/n",
    SPECTRUM: "dot(x, z)",
}
DEFAULTS: Mapping[str, Fraction | str] = {
    "gamma": "scale",
    "degree": Fraction(3),
    "coef0": Fraction(0),
}


@dataclass(frozen=True)
class Kernel:
    """A `gamma` of "scale" or "auto" waits for data, as in scikit-learn; see `fitted`.

    The spectrum kernel takes its `substrings`, one for each coordinate, from the data too.
    Several kernels are the linear one on their features. It has them as its `parts`, and for each
    vector space its way into those features.
    """

    name: str
    formula: Node
    parameters: Mapping[str, Fraction | str] = field(default_factory=dict)
    substrings: tuple[str, ...] = ()
    parts: tuple[Kernel, ...] = ()
    liftings: Mapping[str, Callable[[Any], Floats]] = field(default_factory=dict)

    @property
    def is_linear(self) -> bool:
        return self.formula == syntax.apply("dot", Name("x"), Name("z"))

    def hides(self, space: str) -> bool:
        """Whether the vectors of this space have no coordinates that the user knows."""
        return space in self.liftings or not (space or self.is_linear)

    @property
    def open_parameters(self) -> list[str]:
        """Those that have no number yet."""
        return parameters_in(self.written())

    def fitted(self, features: int, variance: Fraction) -> Kernel:
        """With gamma as 1/(features·variance) for "scale", and 1/features for "auto"."""
        rule = self.parameters.get("gamma")
        if not isinstance(rule, str):
            return self
        gamma = (
            Fraction(1, features) if rule == "auto" else 1 / (features * variance or Fraction(1))
        )
        return self.with_values({"gamma": gamma})

    def with_values(self, values: Mapping[str, Fraction | str]) -> Kernel:
        kernel = replace(self, parameters={**self.parameters, **values})
        require_tame(kernel.written())
        return kernel

    def written(self, spell: Callable[[Fraction], Node] = exact_node) -> Node:
        """The formula with its parameters' values in it."""
        values = {n: spell(v) for n, v in self.parameters.items() if isinstance(v, Fraction)}
        return filled(self.formula, values)

    @cached_property
    def profile(self) -> Sympy:
        profile = profile_of(self.written())
        if not is_real(profile):
            raise InputError(f"the kernel {self.name} has no real values")
        return profile

    def evaluate(self, x: Numbers, z: Numbers, arithmetic: Arithmetic = FLOATS) -> Numbers:
        """Straight from the formula, on arrays that broadcast and have coordinates last."""
        self.require_values()
        return evaluate(self.written(), x, z, arithmetic)

    def require_values(self) -> None:
        if names := self.open_parameters:
            hint = f"Write a number in its place, or one of the parameters {', '.join(DEFAULTS)}."
            raise InputError(f"{names[0]} has no value in the kernel {self.name}. {hint}")


def is_unknown_name(text: str) -> bool:
    """A word is taken for a kernel's name, and anything else for a formula."""
    return text not in FORMULAS and re.fullmatch(r"[A-Za-z]{2}[\w-]*", text) is not None


def make_kernel(name: str = "linear", **parameters: Fraction | str | None) -> Kernel:
    """A kernel by name or formula. Parameters that are None have scikit-learn's defaults."""
    if SEPARATOR in name:
        raise InputError("only one kernel can be used here; several are for solving a problem")
    if is_unknown_name(name):
        hint = suggestion(name, FORMULAS) or (
            f"Write a formula in x and z, or one of {', '.join(FORMULAS)}."
        )
        raise InputError(f"{name} is not a kernel. {hint}")
    formula = read_formula(FORMULAS.get(name, name))
    given = {**DEFAULTS, **{key: value for key, value in parameters.items() if value is not None}}
    used = ["degree"] if name == SPECTRUM else parameters_in(formula)
    values = {key: value for key, value in given.items() if key in used}
    gamma, degree = values.get("gamma", "auto"), values.get("degree", Fraction(1))
    if gamma not in ("scale", "auto") and (isinstance(gamma, str) or gamma < 0):
        raise InputError(f"gamma is a nonnegative number, scale or auto, not {gamma}")
    if isinstance(degree, str) or not 0 <= degree <= MAX_EXPONENT:
        raise InputError(f"the degree is a number from 0 to {MAX_EXPONENT}, not {degree}")
    if name == SPECTRUM and (degree.denominator != 1 or not degree):
        raise InputError(f"the degree of {name} is the length of a substring, not {degree}")
    return Kernel(name, formula).with_values(values)
