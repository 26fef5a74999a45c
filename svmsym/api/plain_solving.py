"""`solve` for a problem without indices: the exact optimum, and how the cases led to it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from svmsym.api.derivation import Derivation
from svmsym.api.plain import NonconvexDerivation, PlainDerivation, cases_json, parts_of
from svmsym.api.solution import Solution
from svmsym.compile.instance import Instance
from svmsym.errors import UnsupportedError
from svmsym.explain.steps import Step, problem_formulas
from svmsym.kernels.kernel import make_kernel
from svmsym.kkt_cases.analysis import Analysis
from svmsym.kkt_cases.envelope import CasesEnvelope
from svmsym.kkt_cases.results import with_exact_optimum
from svmsym.language.problem import Problem
from svmsym.render.derivatives import DERIVATIVES
from svmsym.render.document import Block, Formulas, Heading, Paragraph
from svmsym.render.plain import conclusion, headed
from svmsym.render.solution import assumed
from svmsym.solving.envelope import Envelope
from svmsym.solving.options import SolverOptions
from svmsym.solving.pipeline import solve_instance
from svmsym.solving.solution import Result, Status


def solve_plain(
    derivation: PlainDerivation, instance: Instance, how: SolverOptions
) -> PlainSolution:
    if isinstance(derivation, NonconvexDerivation):
        analysis = derivation.analysis_at(instance) if instance.written else derivation.analysis
        result = _by_cases(analysis, instance)
    else:
        result = solve_instance(derivation.functions, instance, make_kernel("linear"), how)
        analysis = derivation.analysis_at(instance)
    if isinstance(analysis, Analysis):
        result = with_exact_optimum(result, analysis, _dual_of(derivation), how.tol)
    return PlainSolution(**vars(result), derivation=derivation, analysis=analysis)


def _dual_of(derivation: Derivation) -> Problem | None:
    has_none = isinstance(derivation, NonconvexDerivation) and derivation.gram is None
    return None if has_none else derivation.dual_problem


def _by_cases(analysis: Analysis | str, instance: Instance) -> Result:
    """The status alone, for a problem that has only its cases to go by."""
    if isinstance(analysis, str):
        raise UnsupportedError(
            f"the problem is not provably convex, and its KKT cases are not worked out, as "
            f"{analysis}. `svmsym derive` shows its Lagrangian and its KKT conditions."
        )
    statuses: dict[str, Status] = {"infeasible": "infeasible", "unbounded": "unbounded"}
    status = statuses.get(analysis.ground, "optimal" if analysis.best else "unproved")
    count = len(analysis.cases)
    return Result(
        status, instance, make_kernel("linear"), "case analysis", count, conclusion(analysis)
    )


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class PlainSolution(Solution):
    """`analysis` has the KKT cases, or says why they were not worked out."""

    analysis: Analysis | str

    def _envelope(self) -> Envelope:
        if isinstance(self.analysis, str) or self.analysis.best is None:
            return super()._envelope()
        return CasesEnvelope.of(self.instance, self.analysis)

    def _conditions(self) -> dict[str, Step]:
        """Without convexity these say what the cases are worth, so they are shown before them."""
        if not isinstance(self.derivation, NonconvexDerivation):
            return {}
        steps = {section.title: section.steps[0] for section in self.derivation.sections}
        return {title: steps[title] for title in ("Lagrangian", "KKT conditions")}

    def blocks(self) -> Iterable[Block]:
        analysis, parts, dual = self.analysis, parts_of(self.analysis), _dual_of(self.derivation)
        conditions: dict[str, Iterable[Block]] = {
            title: [Paragraph(step.reason, is_commentary=True), Formulas(step.formulas)]
            for title, step in self._conditions().items()
        }
        if isinstance(analysis, str) or analysis.best is None or not self.succeeded:
            return [*super().blocks(), *headed(conditions | {"KKT cases": parts["KKT cases"]})]
        shown = {
            "A duality gap" if analysis.gap else "Optimal": parts.pop("Optimum"),
            "Dual problem": [Formulas(problem_formulas(dual))] if dual else [],
            **conditions,
            **parts,
            DERIVATIVES: self._derivative_blocks(),
            "Checks": [check for check in self.checks if check not in analysis.checks],
        }
        title = Heading(self.instance.problem.title or "Solution", level=1)
        notes = map(Paragraph, assumed(self.instance.problem))
        return [title, *notes, *headed({heading: part for heading, part in shown.items() if part})]

    def to_json(self) -> dict[str, Any]:
        report = super().to_json() | cases_json(self.analysis)
        if isinstance(own := self.derivation, NonconvexDerivation):
            kkt = {name: list(map(str, conditions)) for name, conditions in own.kkt.items()}
            report |= {"lagrangian": str(own.lagrangian), "kkt": kkt}
        return report
