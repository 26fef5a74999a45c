"""The kernel of a model, in floats."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from numeric import gram
from numeric.kernel import Kernel as NumericKernel
from numeric.kernel import PairFunction
from svmsym.errors import InputError, UnsupportedError

if TYPE_CHECKING:
    from svmsym.kernels.kernel import Kernel

NAMED_KERNELS = {
    "linear": (),
    "poly": ("degree", "gamma", "coef0"),
    "rbf": ("gamma",),
    "sigmoid": ("gamma", "coef0"),
}
"""The kernels that LIBSVM has too, with their parameters. They need no algebra."""

PRECOMPUTED = "precomputed"
"""A row holds its kernel values with all the training rows."""


@dataclass(frozen=True)
class KernelChoice:
    """A kernel's name or formula with its parameters, or a function of the user's.

    A `gamma` of "scale" or "auto" becomes a number once the kernel is `fitted`.
    """

    name: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    given_function: PairFunction | None = None

    @staticmethod
    def of(kernel: Kernel) -> KernelChoice:
        if kernel.name == "spectrum" and not kernel.substrings:
            raise UnsupportedError("a model takes rows of numbers, and spectrum takes strings")
        if kernel.open_parameters not in ([], ["gamma"]):
            kernel.with_values({"gamma": Fraction(1)}).require_values()
        values = {n: v if isinstance(v, str) else float(v) for n, v in kernel.parameters.items()}
        return KernelChoice("linear") if kernel.is_linear else KernelChoice(kernel.name, values)

    @property
    def is_named(self) -> bool:
        return self.name in NAMED_KERNELS and self.parameters.get("degree", 0) % 1 == 0

    def fitted(self, rows: Any) -> KernelChoice:
        """As in scikit-learn: γ = 1/(features·variance) for "scale", and 1/features for "auto"."""
        if not isinstance(rule := self.parameters.get("gamma"), str):
            return self
        with np.errstate(all="ignore"):
            spread = rows.shape[1] * (gram.variance(rows) if rule == "scale" else 1.0)
        if not math.isfinite(spread):
            raise InputError("the variance of the features is not finite. Scale the data")
        return replace(self, parameters={**self.parameters, "gamma": 1 / (spread or 1.0)})

    @cached_property
    def function(self) -> NumericKernel | PairFunction | None:
        """As a `Gram` takes it."""
        if self.given_function or self.name == PRECOMPUTED:
            return self.given_function
        if self.is_named:
            gamma, degree, coef0 = (self.parameters.get(p, 0) for p in ("gamma", "degree", "coef0"))
            return NumericKernel.named(self.name, gamma, int(degree), coef0)
        from svmsym.kernels.matrices import lambdified

        return lambdified(self.formula())

    def formula(self) -> Kernel:
        from svmsym.kernels.kernel import make_kernel

        if self.given_function or self.name == PRECOMPUTED:
            raise UnsupportedError(
                "only SMO takes a precomputed kernel or a function, and it cannot solve this "
                "problem. Give the features, and a kernel that has a name or a formula"
            )
        exact = {name: Fraction(repr(value)) for name, value in self.parameters.items()}
        return make_kernel(self.name, **exact)
