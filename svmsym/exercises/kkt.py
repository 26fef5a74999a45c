"""The exercise on a plain problem: a quadratic under a few linear inequalities."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from svmsym.api.plain import parts_of
from svmsym.api.plain_solving import PlainSolution
from svmsym.exercises.blanks import ChoiceBlank, Consequence, NumberBlank, Question
from svmsym.exercises.formulas import LinesBlank, Part, by_rule, text_of
from svmsym.exercises.optimum import NumberExercise, objective_blank
from svmsym.explain.steps import listed, problem_formulas, prose
from svmsym.kkt_cases.analysis import Analysis
from svmsym.language.syntax import Name
from svmsym.render.document import Block, Formulas, Table, paragraph
from svmsym.render.numbers import number_node

NO_GAP = "At the optimal multipliers its value is {}, which is the primal's optimum."


class KKTExercise(NumberExercise):
    @property
    def topic(self) -> str:
        return "the KKT conditions"

    @property
    def analysis(self) -> Analysis:
        assert isinstance(self.optimum, PlainSolution)
        assert isinstance(self.optimum.analysis, Analysis)
        return self.optimum.analysis

    def statement(self) -> Iterator[Block]:
        yield Formulas(problem_formulas(self.derivation.problem))
        names, is_plural = listed(map(Name, self.optimum.multipliers)), len(self.optimum.dual) > 1
        subject = "multipliers are" if is_plural else "multiplier is"
        order = ", in the order of the constraints" * is_plural
        yield paragraph("The objective is called f. The {} called {}{}.", subject, names, order)

    def _part(self, title: str) -> list[Block]:
        return list(parts_of(self.analysis)[title])

    @cached_property
    def tasks(self) -> tuple[Question, ...]:
        return self._conditions(), self._cases(), self._optimum(), self._dual(), self._rates()

    def _conditions(self) -> Question:
        own, unknowns = self.derivation, tuple(self.optimum.primal)
        lagrangian, kkt = by_rule(own, "lagrangian"), by_rule(own, "kkt")
        products = kkt[-len(self.optimum.multipliers) :]
        parts = (
            (Part("lagrangian", 1), lagrangian),
            (Part("stationarity", 2, unknowns), by_rule(own, "quadratic")),
            (Part("optimality", 1, tuple(self.optimum.multipliers)), products),
        )
        return Question(
            "The conditions",
            prose("Write down the Lagrangian and the KKT conditions."),
            tuple(LinesBlank.of(own, part, map(text_of, lines)) for part, lines in parts),
            lambda: (Formulas(lagrangian), Formulas(kkt)),
        )

    def _cases(self) -> Question:
        cases = self.analysis.cases
        outside = [not any(not c.broken for c in case.candidates) for case in cases]
        negative = [any(c.negative for c in case.candidates) for case in cases]
        actives = (", ".join(str(k + 1) for k in case.active) or "none" for case in cases)
        numbers = map(str, range(1, len(cases) + 1))
        text = (
            "Solve them for each choice of active constraints. Which cases give no feasible point, "
            "and which a negative multiplier?"
        )
        return Question(
            "The cases",
            prose(text),
            (
                ChoiceBlank("infeasible", 2, np.array(outside), "case", hint="cases, or none"),
                ChoiceBlank("negative", 2, np.array(negative), "case", hint="cases, or none"),
            ),
            lambda: self._part("KKT cases"),
            (Table(("case", "active constraints"), tuple(zip(numbers, actives, strict=True))),),
        )

    def _optimum(self) -> Question:
        multipliers = list(self.optimum.multipliers)
        point = (self.optimal(n, 1, self.recovered(n, *multipliers)) for n in self.optimum.primal)
        problems = self.derivation.problem, self.derivation.dual_problem
        return Question(
            "The optimum",
            prose("Give the optimal point, its multipliers and the optimal value."),
            (
                *point,
                *(self.optimal(name, 1) for name in multipliers),
                objective_blank(self.exact["objective"], *map(self.objective_at, problems)),
            ),
            lambda: [*self._part("Optimum"), *self.picture()],
        )

    def _dual(self) -> Question:
        own, value = self.derivation, self.exact["objective"]
        objective, *constraints = dual = problem_formulas(own.dual_problem)
        at_optimum = (self.objective_at(own.dual_problem),)
        return Question(
            "The dual",
            prose("Derive the dual problem, and evaluate it to show that there is no duality gap."),
            (
                LinesBlank.of(own, Part("dual objective", 2), [text_of(objective)]),
                LinesBlank.of(own, Part("dual constraint", 1), map(text_of, constraints)),
                NumberBlank("dual_value", 1, value, at_optimum, hint="at your multipliers"),
            ),
            lambda: (
                paragraph("Solve stationarity for the unknowns, and put them into L."),
                Formulas(by_rule(own, "quadratic")),
                Formulas(dual),
                paragraph(NO_GAP, number_node(value.item())),
            ),
        )

    def _rates(self) -> Question:
        names = tuple(self.optimum.multipliers)
        rates = -np.array([self.exact[name].item() for name in names])
        follows = Consequence(names, lambda values: [-values[name] for name in names])
        return Question(
            "Sensitivity",
            prose("At what rate does the optimal value change as each constraint is relaxed?"),
            (NumberBlank("rates", 2, rates, (follows,), hint="one for each constraint"),),
            lambda: self._part("Sensitivity"),
        )
