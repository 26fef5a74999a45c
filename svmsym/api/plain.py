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
from svmsym.compile.binding import OpenGivensError
from svmsym.compile.instance import Instance
from svmsym.data.givens import load_instance
from svmsym.data.reading import DataLike
from svmsym.duality.refusals import NotConvexError, StuckError
from svmsym.errors import InputError, UnsupportedError
from svmsym.explain.lecture import Derived, derive_checked, require_confirmed
from svmsym.explain.steps import Section
from svmsym.kkt_cases.analysis import Analysis, analyse_convex, analyse_nonconvex, has_closed_form
from svmsym.kkt_cases.explanation import dual_sections, kkt_formulas, kkt_section, opening_sections
from svmsym.kkt_cases.gram import SumOfSquares, gram_of
from svmsym.kkt_cases.polynomials import (
    BeyondLimitsError,
    require_polynomials,
    setting_of,
    statement_of,
    system_of,
)
from svmsym.language.problem import Problem
from svmsym.render.derivation import sections_json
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
        return analyse_convex(system_of(setting_of(statement_of(self.problem), instance.exact)))

    @cached_property
    def analysis(self) -> Analysis | str:
        """At the defaults, or the reason why there is none."""
        try:
            return self.analysis_at(load_instance(self.problem, None))
        except OpenGivensError as givens:
            return f"{givens.names[0]} has no value; `svmsym solve` works them out in terms of it"
        except InputError as obstacle:
            return str(obstacle)

    def instance(self, data: DataLike, options: DataOptions) -> Instance:
        if not options.chosen_kernel(self.problem).is_linear:
            raise UnsupportedError("a kernel cannot be used here: the problem has no data points")
        return load_instance(self.problem, data, options.given, options.reading)

    def analysis_at(self, instance: Instance) -> Analysis | str:
        """Or the reason why there is none."""
        try:
            with time_limit("working them out"):
                return self.analyse(instance)
        except UnsupportedError as limit:
            return str(limit).removesuffix(".")

    def with_data(self, data: DataLike, options: DataOptions, abridge: bool) -> Report:
        """The cases at these givens. They are few, so `abridge` leaves nothing out."""
        other = copy(self)
        other.analysis = self.analysis_at(self.instance(data, options))
        return other

    def blocks(self) -> Iterable[Block]:
        return [*super().blocks(), *headed(parts_of(self.analysis), len(self.sections) + 1)]

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | cases_json(self.analysis)


def cases_json(analysis: Analysis | str) -> dict[str, Any]:
    return {} if isinstance(analysis, str) else analysis_json(analysis)


def parts_of(analysis: Analysis | str) -> dict[str, Iterable[Block]]:
    if isinstance(analysis, str):
        return {"KKT cases": [paragraph("These are not worked out, as {}.", analysis)]}
    return analysis_parts(analysis)


class NonconvexDerivation(PlainDerivation):
    """For a small problem that the rules refuse. What needs them raises that refusal.

    `gram` is None if no formula is known for its dual.
    """

    def __init__(self, primal: Problem, refusal: UnsupportedError) -> None:
        self._primal, self._refusal, self.statement = primal, refusal, statement_of(primal)
        if isinstance(refusal, StuckError):
            # It is convex, so the advice on how to reach its dual is worth more than candidates.
            require_polynomials(self.statement)
        self.gram: SumOfSquares | None = None
        try:
            self.gram, self._why_no_dual = gram_of(self.statement), ""
        except BeyondLimitsError as limit:
            self._why_no_dual = str(limit)
        require_confirmed(self.sections)

    @property
    def derived(self) -> Derived:  # type: ignore[override]
        raise self._refusal

    @property
    def problem(self) -> Problem:
        return self._primal

    @cached_property
    def dual_problem(self) -> Problem:
        if (gram := self.gram) is None:
            raise type(self._refusal)(f"{self._refusal} No dual is given, as {self._why_no_dual}.")
        analysis = self.analysis
        return gram.dual(not isinstance(analysis, str) and has_closed_form(gram, analysis))

    @cached_property
    def sections(self) -> tuple[Section, ...]:
        return (
            *opening_sections(self.statement, str(self._refusal)),
            *(dual_sections(self.gram, self.dual_problem) if self.gram else ()),
            kkt_section(self.statement, self._why_no_dual),
        )

    @cached_property
    def lagrangian(self) -> Sympy:
        return to_sympy(self.statement.program.written_lagrangian)

    @cached_property
    def kkt(self) -> dict[str, tuple[Sympy, ...]]:
        conditions = kkt_formulas(self.statement)
        return {name: tuple(map(to_sympy, own)) for name, own in conditions.items()}

    def analyse(self, instance: Instance) -> Analysis:
        return analyse_nonconvex(setting_of(self.statement, instance.exact), self.gram)

    def to_json(self) -> dict[str, Any]:
        if self.gram is not None:
            return super().to_json()
        steps = sections_json(self.problem, self.problem, self.sections, self.style)
        return steps | {"dual": None} | cases_json(self.analysis)
