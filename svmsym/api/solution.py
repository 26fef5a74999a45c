"""The solution that `solve` returns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from numpy.typing import ArrayLike

from numeric.arrays import Floats
from svmsym.api.derivation import Derivation
from svmsym.api.report import Report
from svmsym.data.strings import counts
from svmsym.errors import InputError
from svmsym.models.model import TrainedModel
from svmsym.models.solved import model_of, predictor_of
from svmsym.render.by_hand.steps import by_hand_blocks
from svmsym.render.derivatives import derivative_blocks, derivatives_json
from svmsym.render.document import Block
from svmsym.render.solution import solution_blocks, solution_json
from svmsym.render.style import Style
from svmsym.solving.by_hand.working import working_of
from svmsym.solving.discriminant import Discriminant, discriminant
from svmsym.solving.envelope import Derivatives, DualEnvelope, Envelope
from svmsym.solving.solution import Result

OPTIMAL = ("optimal", "gap")


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Solution(Result, Report):
    derivation: Derivation

    def predict(self, points: ArrayLike) -> Floats:
        """The problem's `predict` line at new points, one a row."""
        rows = counts(points, self.kernel) if self.kernel.substrings else points
        features = self.instance.task.features
        if features and features.is_vector and features.space in self.kernel.liftings:
            rows = self.kernel.liftings[features.space](rows)
        return self._predictor(rows)

    @cached_property
    def _predictor(self) -> Callable[[Any], Floats]:
        return predictor_of(self.derivation.functions, self)

    @cached_property
    def model(self) -> TrainedModel:
        """The fitted model, which gives labels and can be saved."""
        return model_of(self.derivation.functions, self)

    @cached_property
    def discriminant(self) -> Discriminant | None:
        """The model as a polynomial in the coordinates, for such a kernel on small data."""
        if self.kernel.is_linear:
            return None
        found = discriminant(self.derivation.functions, self, self.predict)
        # Multiplying out a solution in floats may cancel too many digits to be worth showing.
        return found if found and found.check.passed else None

    @cached_property
    def derivatives(self) -> Derivatives:
        """The optimum's, by the name of each given. Each is worked out when it is asked for."""
        if self.status not in OPTIMAL:
            raise InputError(f"there is no optimum to differentiate: the status is {self.status}")
        return Derivatives(self._envelope())

    def _envelope(self) -> Envelope:
        return DualEnvelope(self.derivation.functions, self)

    def _derivative_blocks(self) -> list[Block]:
        return list(derivative_blocks(self.derivatives)) if self.status in OPTIMAL else []

    def by_hand(self) -> list[Block]:
        """The solve as it is done on paper, or nothing unless the dual is small and quadratic."""
        return self.style.blocks(self._working_blocks())

    def _working_blocks(self) -> list[Block]:
        if self.attempt is None:
            return []
        functions = self.derivation.functions
        working = working_of(functions, self)
        return list(by_hand_blocks(working, functions.duality, self)) if working else []

    def in_numbers(self) -> Self:
        """For callers that cannot use a solution in which a given is left as a symbol."""
        return self

    @property
    def style(self) -> Style:
        return self.derivation.style

    def blocks(self) -> Iterable[Block]:
        parts = self._derivative_blocks(), self._working_blocks()
        return solution_blocks(self, self.discriminant, *parts)

    def to_json(self) -> dict[str, Any]:
        slopes = (
            {"derivatives": derivatives_json(self.derivatives)} if self.status in OPTIMAL else {}
        )
        return solution_json(self) | slopes

    def __repr__(self) -> str:
        return f"<Solution: {self.status}, objective {self.primal_objective}>"
