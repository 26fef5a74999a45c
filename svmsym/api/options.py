"""What goes with the data: the keywords of the public functions, and the value that they make."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Self

from svmsym.algebra.surds import parse_real
from svmsym.data.options import ReadKeywords, ReadOptions
from svmsym.errors import InputError
from svmsym.kernels.kernel import DEFAULTS, SEPARATOR, Kernel, make_kernel
from svmsym.language.numbers import parse_number
from svmsym.language.problem import Problem

Parameter = float | Fraction | str | None


class GivenKeywords(ReadKeywords, total=False):
    given: Mapping[str, Any] | None


class ParameterKeywords(GivenKeywords, total=False):
    gamma: Parameter
    degree: Parameter
    coef0: Parameter


class Keywords(ParameterKeywords, total=False):
    kernel: str | Kernel | list[str] | tuple[str, ...] | None


@dataclass(frozen=True)
class DataOptions:
    """The values of givens that win over the data, the kernel, and how a file is read.

    Without a kernel, that of the problem's `kernel` line is taken, or else the linear one.
    """

    given: Mapping[str, Any] = field(default_factory=dict)
    kernel: str | Kernel | None = None
    gamma: Parameter = None
    degree: Parameter = None
    coef0: Parameter = None
    reading: ReadOptions = field(default_factory=ReadOptions)

    @classmethod
    def of(cls, keywords: GivenKeywords, kernel: str | Kernel | None = None) -> Self:
        own: dict[str, Any] = {"kernel": kernel}
        own |= {name: value for name, value in keywords.items() if name in ("kernel", *DEFAULTS)}
        if isinstance(own["kernel"], list | tuple):
            own["kernel"] = SEPARATOR.join(own["kernel"])
        return cls(keywords.get("given") or {}, **own, reading=ReadOptions.of(keywords))

    def kernel_for(self, problem: Problem | None) -> str | Kernel:
        return ((problem and problem.kernel) or "linear") if self.kernel is None else self.kernel

    def chosen_kernel(self, problem: Problem | None = None) -> Kernel:
        kernel, parameters = self.kernel_for(problem), (self.gamma, self.degree, self.coef0)
        if isinstance(kernel, str):
            return chosen_kernel(kernel, *parameters)
        if any(parameter is not None for parameter in parameters):
            raise InputError("gamma, degree and coef0 go with a kernel's name or formula")
        return kernel

    def split(self, problem: Problem) -> tuple[Kernel, dict[str, Any]]:
        """The kernel with the values of its formula's other names, and the problem's own givens."""
        kernel = self.chosen_kernel(problem)
        own = set(kernel.open_parameters) - {*kernel.parameters, *problem.symbols}
        return with_settings(kernel, self.given, own)


def chosen_kernel(name: str, gamma: Parameter, degree: Parameter, coef0: Parameter) -> Kernel:
    parameters = {"gamma": gamma, "degree": degree, "coef0": coef0}
    return make_kernel(name, **{key: _exact(key, value) for key, value in parameters.items()})


def with_settings(
    kernel: Kernel, given: Mapping[str, Any], names: Container[str]
) -> tuple[Kernel, dict[str, Any]]:
    """The kernel with the settings of these names, and the settings that remain."""
    own = {name: parse_real(value, name) for name, value in given.items() if name in names}
    others = {name: value for name, value in given.items() if name not in own}
    return kernel.with_values(own) if own else kernel, others


def _exact(name: str, value: Parameter) -> Fraction | str | None:
    if value is None or (name == "gamma" and value in ("scale", "auto")):
        return None if value is None else str(value)
    return (parse_number if name == "degree" else parse_real)(value, name)
