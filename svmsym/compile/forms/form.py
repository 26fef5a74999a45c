"""The protocol of a form: `accepts` a derivation, `bind` data, and `answer` in the dual's names."""

from typing import Any, Protocol, Self

from numeric.arrays import Numbers
from svmsym.compile.codegen import Values
from svmsym.duality.pipeline import Duality
from svmsym.errors import UnsupportedError


class UnsuitedError(UnsupportedError):
    """A form or a solver does not suit this dual, or these data. The message says why."""


class BoundForm(Protocol):
    """A form with data: arrays for a solver in `numeric`, and the way back from its solution."""

    def answer(self, solution: Any) -> dict[str, Numbers]:
        """The dual's unknowns by name, with whatever else it takes to recover the primal."""


class Form(Protocol):
    """What can be worked out before there are data. `CompiledDual.form` keeps one of each kind."""

    @classmethod
    def accepts(cls, duality: Duality) -> Self:
        """The form of this derivation. It raises `UnsuitedError` if there is none."""

    def bind(self, values: Values) -> BoundForm:
        """This may raise `UnsuitedError` too."""
