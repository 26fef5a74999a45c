"""`trace`, and the report that it returns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

from numeric.arithmetic import rationals
from numeric.arrays import Numbers
from svmsym.api.deriving import Derivable, derive
from svmsym.api.inputs import prepared
from svmsym.api.options import DataOptions, Keywords, Parameter
from svmsym.api.report import Report
from svmsym.api.solution import Solution
from svmsym.api.solving import solve
from svmsym.arguments import checked
from svmsym.data.reading import DataLike
from svmsym.explain.steps import Check, problem_formulas
from svmsym.language.writer import write
from svmsym.lessons.traces.blocks import Narrator, ending_text, step_json
from svmsym.lessons.traces.methods import METHODS
from svmsym.lessons.traces.pair_update import PairUpdate, pair_update
from svmsym.lessons.traces.running import STEPS, Run, TraceStep, method_named, run_method
from svmsym.render.derivation import check_json
from svmsym.render.document import Block, Formulas, Heading, paragraph
from svmsym.render.kernels import dual_display
from svmsym.render.solution import setting_blocks
from svmsym.render.style import Style
from svmsym.solving.pipeline import solve_instance
from svmsym.solving.solution import Result

ZERO_SHARE = 1e-6
"""An optimum below this share of its distance from the start counts as 0."""
TOLERANCES_OFF, LEAST_SHORTFALL = 10, 1e-4
"""A method stops on its slopes, which bound the objective's error only roughly. So a run counts as
arrived within this many of its tolerances, and always within this relative shortfall."""
BY_MULTIPLIERS = (
    "This method keeps bounds alone, so each equality gets a multiplier and a penalty, and the "
    "multiplier is corrected after each solve. Until the last, the points miss the equality."
)
GRADIENT = (
    "The gradient g is taken after each step. It is that of the function that is minimised, which "
    "is minus an objective that is maximised, and includes any penalty."
)


@checked
def trace(
    problem: Derivable,
    data: DataLike = None,
    *,
    solver: str = "smo",
    tol: float | None = None,
    max_steps: int = STEPS,
    start: Sequence[Parameter] | None = None,
    working_set: int | None = None,
    forced: Mapping[int, int] | None = None,
    count_from: int = 1,
    **options: Unpack[Keywords],
) -> Trace:
    """Run a textbook solver on the derived dual, and keep every step.

    Args:
        solver: "platt", "smo", "polyak", "cg", "coordinate", "chunking" or "osuna".
        tol: Slopes up to this count as 0. By default 1e-3 for "platt", 1e-4 for "coordinate", and
            otherwise 1e-6.
        start: A value for each variable; by default a feasible point near 0.
        working_set: Its size for "osuna", and the violators a round for "chunking"; by default 4.
        forced: For "platt", the partner to try first in each of these steps.
        count_from: The number of the first point, in the report and in `forced`.
        options: As for `solve`: `given`, the kernel's, and those of `read_data`.
    """
    method_named(solver)
    derivation = derive(problem)
    instance, kernel = prepared(derivation.functions, data, DataOptions.of(options))
    partners = {step: point - count_from for step, point in (forced or {}).items()}
    first = None if start is None else list(start)
    run = run_method(
        derivation, instance, kernel, solver, tol, max_steps, first, working_set, partners
    )
    if not derivation.problem.indices:
        return Trace(run, solve(derivation, instance.written), count_from)
    result = solve_instance(derivation.functions, instance, kernel)
    return Trace(run, Solution(**vars(result), derivation=derivation), count_from)


def optimal_objective(run: Run, optimum: Result) -> float:
    """The run's own objective at the certified optimum."""
    problem = run.problem
    # The run may keep α and α* apart, where the printed dual has only their difference.
    named = {**optimum.values, **(optimum.dual if problem.is_dual else optimum.primal)}
    if problem.is_exact:
        best = rationals(problem.layout.join({**named, **(optimum.exact or {})}))
    else:
        best = problem.layout.join(named).astype(float)
    return float(problem.objective(best))


def shortfall(run: Run, optimum: Result) -> float:
    """How far the run's objective ends from the optimal one, relative to that.

    An optimum of 0 is measured against the start.
    """
    aim = optimal_objective(run, optimum)
    size = max(abs(aim), ZERO_SHARE * abs(float(run.start.objective) - aim))
    return abs(float(run.last.objective) - aim) / (size or 1)


def is_close(run: Run, optimum: Result) -> bool:
    return run.ending == "finished" and shortfall(run, optimum) <= max(
        TOLERANCES_OFF * run.tolerance, LEAST_SHORTFALL
    )


@dataclass(frozen=True, eq=False, repr=False)
class Trace(Report):
    """A solver's `steps`, and the certified `solution` that their end is compared with."""

    run: Run
    solution: Solution
    count_from: int = 1

    @property
    def steps(self) -> tuple[TraceStep, ...]:
        return self.run.steps

    @checked
    def unknowns(self, step: TraceStep) -> dict[str, Numbers]:
        """A step's point, by name."""
        return self.run.problem.layout.split(step.point)

    @cached_property
    def pair_update(self) -> PairUpdate | None:
        found = self.solution
        return pair_update(found.derivation.functions, found.instance, found.kernel, self.run)

    @cached_property
    def arrival(self) -> Check:
        name = "the steps end at the optimum that is certified below"
        if self.solution.status != "optimal":
            return Check(name, None, f"the problem's status is {self.solution.status}")
        detail = f"the objectives differ by {shortfall(self.run, self.solution):.1e} relative"
        return Check(name, is_close(self.run, self.solution), detail)

    @property
    def status(self) -> str:
        """That of the solution, unless the steps fall short of it or fail their check."""
        if not self.solution.succeeded:
            return self.solution.status
        if self.run.ending != "finished" or self.arrival.passed is False:
            return "unconverged"
        is_sound = self.pair_update is None or self.pair_update.check.passed
        return self.solution.status if is_sound else "check-failed"

    @property
    def succeeded(self) -> bool:
        return self.solution.succeeded and self.status == self.solution.status

    @property
    def style(self) -> Style:
        return self.solution.style

    def blocks(self) -> Iterable[Block]:
        _, *answer = self.solution.blocks()
        setting = list(setting_blocks(self.solution.instance, self.solution.kernel))
        title = f"{METHODS[self.run.solver].title}, step by step"
        return [
            Heading(title, level=1),
            *setting,
            *self._opening(),
            *Narrator(self.run, self.count_from).blocks(),
            Heading("The end of the trace"),
            paragraph(ending_text(self.run)),
            self.arrival,
            *(block for block in answer if block not in setting),
        ]

    def _opening(self) -> Iterator[Block]:
        run, derivation = self.run, self.solution.derivation
        if run.problem.is_dual:
            duality = derivation.derived.duality
            squared = " W is that of the squared problem." * (duality.squaring is not None)
            text = "The steps are taken on the derived dual, whose objective is W.{} {}"
            yield paragraph(text, squared, run.problem.note)
            yield dual_display(duality, self.solution.kernel)
        else:
            yield paragraph("With no constraints, the steps are taken on the objective f.")
            yield Formulas(problem_formulas(derivation.problem))
        corrected = [BY_MULTIPLIERS] if any(step.kind == "price" for step in run.steps) else []
        gradient = [GRADIENT] if any("gradient" in step.details for step in run.steps) else []
        yield paragraph(" ".join([METHODS[run.solver].summary, *corrected, *gradient]))
        numbers = f"decimals, as {run.why_inexact}" if run.why_inexact else "exact"
        yield paragraph(
            f"The numbers are {numbers}. Slopes up to {run.tolerance:g} count as 0, and the "
            f"limit is {run.max_steps:,} steps."
        )
        if self.pair_update is not None:
            yield Heading("The pair update")
            text = (
                "Two multipliers move so that the equality still holds. Along that line the dual "
                "is a parabola, whose slope and curvature come from differentiating it."
            )
            yield paragraph(text)
            yield Formulas(self.pair_update.formulas)
            yield self.pair_update.check

    def to_json(self) -> dict[str, Any]:
        run = self.run
        checks = [self.arrival, *([self.pair_update.check] if self.pair_update else [])]
        steps = {
            "solver": run.solver,
            "exact": run.problem.is_exact,
            "ending": run.ending,
            "tolerance": run.tolerance,
            "max_steps": run.max_steps,
            "variables": [write(name) for name in Narrator(run, self.count_from).names],
            "start": step_json(run.start),
            "steps": list(map(step_json, run.steps)),
            "checks": list(map(check_json, checks)),
        }
        return self.solution.to_json() | {"status": self.status, "trace": steps}

    def __repr__(self) -> str:
        return f"<Trace of {self.run.solver}: {len(self.steps)} steps, {self.status}>"
