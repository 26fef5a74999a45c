"""The bound R² ≥ 0 that the reading of a ball leaves out, and how a solve puts it back."""

from dataclasses import replace

from svmsym.language.problem import Problem, WrittenConstraint
from svmsym.language.syntax import ZERO, Name

LEFT_OUT = "{0} ≥ 0 is left out, as in textbooks. That matters only if {0} can then fall below 0."
IMPOSED = "{0} ≥ 0 is imposed, since without it {0} can fall below 0 for these data."


def with_signed_squares(problem: Problem) -> Problem:
    names = problem.unsigned_squares
    bounds = tuple(WrittenConstraint(Name(name), ">=", ZERO) for name in names)
    changed = {LEFT_OUT.format(name): IMPOSED.format(name) for name in names}
    notes = tuple(changed.get(note, note) for note in problem.assumptions or ())
    return replace(
        problem, constraints=problem.constraints + bounds, assumptions=notes, unsigned_squares=()
    )
