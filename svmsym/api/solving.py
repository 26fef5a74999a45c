"""`solve`, and the solution that it returns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from numpy.typing import ArrayLike

from numeric.arrays import Floats
from svmsym.api.derivation import Derivation, derive
from svmsym.api.inputs import prepared
from svmsym.api.report import Report
from svmsym.data.givens import DataLike
from svmsym.data.strings import counts
from svmsym.language.library import ProblemLike
from svmsym.models.model import TrainedModel
from svmsym.models.solved import model_of, predictor_of
from svmsym.render.document import Document
from svmsym.render.solution import solution_blocks, solution_json
from svmsym.solving.discriminant import Discriminant, discriminant
from svmsym.solving.options import DEFAULT_TOLERANCE, Progress, SolverOptions
from svmsym.solving.pipeline import solve_instance
from svmsym.solving.solution import Result


def solve(
    problem: ProblemLike | Derivation,
    data: DataLike = None,
    *,
    solver: str = "auto",
    tol: float = DEFAULT_TOLERANCE,
    witnesses: bool = True,
    progress: Progress | None = None,
    **options: Any,
) -> Solution:
    """Solve the derived dual, recover the primal, and cross-check both.

    Look at `status`: a problem without an optimum, or a failed check, raises nothing.

    Args:
        data: Givens by name, or the path of a data file.
        solver: "auto", "exact", "smo", "polyak", "mprgp" or "general".
        tol: The duality gap to reach, relative to the objective.
        witnesses: Whether other solvers are run too, where that is cheap. The KKT conditions and
            the gap are always checked.
        options: `given`, values that win over the data; `kernel`, `gamma`, `degree` and `coef0`,
            as in scikit-learn; and the options of `read_data`.
    """
    how = SolverOptions(solver, tol, witnesses, progress)
    derivation = derive(problem)

    def by_rules() -> Result:
        instance, kernel = prepared(derivation, data, **options)
        return solve_instance(derivation.functions, instance, kernel, how)

    if not derivation.problem.indices:
        from svmsym.api.plain_solving import solve_plain

        return solve_plain(derivation, by_rules, data, tol, **options)
    result = by_rules()
    return Solution(
        **{f.name: getattr(result, f.name) for f in fields(result)}, derivation=derivation
    )


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Solution(Result, Report):
    derivation: Derivation

    def predict(self, points: ArrayLike) -> Floats:
        """The problem's `predict` line at new points, one a row."""
        rows = counts(points, self.kernel) if self.kernel.substrings else points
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

    def document(self) -> Document:
        return list(solution_blocks(self, self.discriminant))

    def to_json(self) -> dict[str, Any]:
        return solution_json(self)

    def __repr__(self) -> str:
        return f"<Solution: {self.status}, objective {self.primal_objective}>"
