"""`derive` for a problem without indices, which adds its exact case analysis."""

from collections.abc import Iterable
from copy import copy
from functools import cached_property
from typing import Any

from svmsym.algebra.budget import time_limit
from svmsym.algebra.scalars import Sympy
from svmsym.algebra.sympy_trees import to_sympy
from svmsym.api.derivation import Derivation
from svmsym.api.options import DataOptions
from svmsym.api.report import Report
from svmsym.compile.instance import Instance
from svmsym.data.givens import load_instance
from svmsym.data.reading import DataLike
from svmsym.duality.refusals import NotConvexError, StuckError
from svmsym.errors import InputError, UnsupportedError
from svmsym.explain.lecture import Derived, derive_checked, require_confirmed
from svmsym.explain.steps import Section
from svmsym.kkt_cases.analysis import Analysis, analyse_convex, analyse_nonconvex, has_closed_form
from svmsym.kkt_cases.explanation import dual_sections
from svmsym.kkt_cases.gram import gram_of
from svmsym.kkt_cases.polynomials import BeyondLimitsError, statement_of, system_of
from svmsym.language.problem import Problem
from svmsym.language.syntax import Node
from svmsym.render.document import Block, paragraph
from svmsym.render.plain import analysis_json, analysis_parts, headed


def derive_plain(primal: Problem) -> Derivation:
    try:
        return PlainDerivation(derive_checked(primal))
    except (NotConvexError, StuckError) as refusal:
        try:
            return NonconvexDerivation(primal, refusal)
        except BeyondLimitsError as limit:
            text = f"{refusal} Nor can it be solved exactly as a small plain problem, as {limit}."
            raise type(refusal)(text) from None


class PlainDerivation(Derivation):
    """The derivation, followed by the KKT cases at the default values of the givens."""

    def analyse(self, instance: Instance) -> Analysis:
        """Raises `BeyondLimitsError` for a problem that is too large, or not polynomial."""
        return analyse_convex(system_of(statement_of(self.problem), instance.rationals))

    @cached_property
    def analysis(self) -> Analysis | str:
        """At the defaults, or the reason why there is none."""
        try:
            return self.analysis_at(load_instance(self.problem, None))
        except InputError as obstacle:
            return str(obstacle)

    def instance(self, data: DataLike, options: DataOptions) -> Instance:
        if not options.chosen_kernel().is_linear:
            raise UnsupportedError("a kernel cannot be used here: the problem has no data points")
        return load_instance(self.problem, data, options.given, options.reading)

    @time_limit("working out the KKT cases")
    def analysis_at(self, instance: Instance) -> Analysis | str:
        """Or the reason why there is none."""
        try:
            return self.analyse(instance)
        except BeyondLimitsError as limit:
            return str(limit)

    def with_data(self, data: DataLike, options: DataOptions, abridge: bool) -> Report:
        """The cases at these givens. They are few, so `abridge` leaves nothing out."""
        other = copy(self)
        other.analysis = self.analysis_at(self.instance(data, options))
        return other

    def blocks(self) -> Iterable[Block]:
        return [*super().blocks(), *headed(parts_of(self.analysis), len(self.sections) + 1)]

    def to_json(self) -> dict[str, Any]:
        cases = {} if isinstance(self.analysis, str) else analysis_json(self.analysis)
        return super().to_json() | cases


def parts_of(analysis: Analysis | str) -> dict[str, Iterable[Block]]:
    if isinstance(analysis, str):
        return {"KKT cases": [paragraph("These are not worked out, as {}.", analysis)]}
    return analysis_parts(analysis)


class NonconvexDerivation(PlainDerivation):
    """For a small polynomial problem that the rules refuse. What needs them raises that refusal."""

    def __init__(self, primal: Problem, refusal: UnsupportedError) -> None:
        self._primal, self._refusal = primal, refusal
        self._gram = gram_of(statement_of(primal))
        require_confirmed(self.sections)

    @property
    def derived(self) -> Derived:  # type: ignore[override]
        raise self._refusal

    @property
    def problem(self) -> Problem:
        return self._primal

    @cached_property
    def dual_problem(self) -> Problem:
        analysis = self.analysis
        return self._gram.dual(
            not isinstance(analysis, str) and has_closed_form(self._gram, analysis)
        )

    @cached_property
    def sections(self) -> tuple[Section, ...]:
        return dual_sections(self._gram, self.dual_problem, str(self._refusal))

    @cached_property
    def lagrangian(self) -> Sympy:
        return self._sympy(self._gram.statement.program.written_lagrangian)

    def analyse(self, instance: Instance) -> Analysis:
        return analyse_nonconvex(system_of(self._gram.statement, instance.rationals), self._gram)

    def _sympy(self, node: Node) -> Sympy:
        return to_sympy(node, {})
