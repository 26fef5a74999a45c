"""The exercise on a plain problem: a quadratic under a few linear inequalities."""

from collections.abc import Iterator
from functools import cached_property

from svmsym.api.plain import parts_of
from svmsym.api.plain_solving import PlainSolution
from svmsym.exercises.sheet import Exercise, Question
from svmsym.explain.steps import Formula, listed, problem_formulas, prose
from svmsym.language.syntax import Name
from svmsym.render.document import Block, Formulas, display, paragraph
from svmsym.render.numbers import number_node

NO_GAP = "At the optimal multipliers its value is {}, which is the primal's optimum."


class KKTExercise(Exercise):
    @property
    def topic(self) -> str:
        return "the KKT conditions"

    def inputs(self, stem: str) -> tuple[dict[str, str], dict[str, object]]:
        return {f"{stem}.svm": self.optimum.derivation.primal.text}, {"problem": f"{stem}.svm"}

    def statement(self) -> Iterator[Block]:
        yield Formulas(problem_formulas(self.optimum.instance.problem))
        names = listed(map(Name, self.optimum.multipliers))
        subject = "multipliers are" if self.request.points > 1 else "multiplier is"
        order = ", in the order of the constraints" * (self.request.points > 1)
        yield paragraph("The objective is called f. The {} called {}{}.", subject, names, order)

    def _by_rule(self, rule: str) -> Formulas:
        steps = (step for section in self.optimum.derivation.sections for step in section.steps)
        lines: list[Formula] = [f for step in steps if step.rule == rule for f in step.formulas]
        return display(*lines)

    @cached_property
    def tasks(self) -> tuple[Question, ...]:
        assert isinstance(self.optimum, PlainSolution)
        parts = {title: tuple(part) for title, part in parts_of(self.optimum.analysis).items()}
        dual = problem_formulas(self.optimum.derivation.dual_problem)
        return (
            Question(
                "The conditions",
                prose("Write down the Lagrangian and the KKT conditions."),
                (self._by_rule("lagrangian"), self._by_rule("kkt")),
            ),
            Question(
                "The cases",
                prose("Solve them for each choice of active constraints. Which fail, and why?"),
                parts["KKT cases"],
            ),
            Question(
                "The optimum",
                prose("Give the optimal point, its multipliers and the optimal value."),
                parts["Optimum"],
            ),
            Question(
                "The dual",
                prose("Derive the dual problem, and show that there is no duality gap."),
                (
                    paragraph("Solve stationarity for the unknowns, and put them into L."),
                    self._by_rule("quadratic"),
                    Formulas(dual),
                    paragraph(NO_GAP, number_node(self.exact["objective"].item())),
                ),
            ),
            Question(
                "Sensitivity",
                prose("At what rate does the optimal value change as each constraint is relaxed?"),
                parts["Sensitivity"],
            ),
        )
