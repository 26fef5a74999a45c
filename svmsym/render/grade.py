"""The verdict on an answer that was worked out by hand."""

from collections.abc import Iterator, Sequence
from typing import Any

from svmsym.explain.steps import Prose, listed, prose
from svmsym.grading.answer import OBJECTIVE, Grade
from svmsym.grading.violations import Violation
from svmsym.language.syntax import Name, relate
from svmsym.render.derivation import prose_text
from svmsym.render.document import Block, Heading, Paragraph, display
from svmsym.render.no_optimum import witness_blocks, witness_json
from svmsym.render.numbers import number_node

LISTED_PLACES = 8
DIGITS = 6


def grade_blocks(grade: Grade) -> Iterator[Block]:
    yield Heading("The answer is right" if grade.passed else "The answer is wrong", level=1)
    yield Paragraph(_reason(grade))
    if grade.unjudged:
        yield Paragraph(prose("Not judged here: {}.", listed(grade.unjudged)))
    yield from witness_blocks(grade.result)
    for violation in grade.violations:
        yield Heading(f"{violation.condition.capitalize()} fails{_where(grade, violation)}")
        yield display(violation.constraint.node)
        yield Paragraph(_explanation(grade, violation))


def _reason(grade: Grade) -> Prose:
    result = grade.result
    if not result.succeeded:
        return prose("The problem is {}, so no answer is optimal.", result.status)
    right = [name for name in grade.names if grade.entries.get(name, name) not in grade.wrong]
    text: Prose = ()
    if right:
        digits = ", to the digits that you wrote" * grade.is_rounded
        text += prose("There is an optimum with your {}{}. ", _names(right), digits)
    if grade.passed:
        others = result.intervals or (result.multiplier_set and result.multiplier_set.dimension)
        return text + prose("It is not the only optimum." * bool(others))
    rounding = ", even allowing for rounding to two or more significant digits" * grade.is_rounded
    text += prose("No optimum has your {}{}. ", _names(grade.wrong), rounding)
    if grade.violations:
        return text + prose(
            "What you left out is worked out from your numbers where it can be, and is otherwise "
            "taken from an optimum."
        )
    is_near = grade.examined and grade.wrong != (OBJECTIVE,)
    return text + prose("The KKT conditions fail, but only in the last digits." * is_near)


def _names(names: Sequence[str]) -> Prose:
    return listed(name if name == OBJECTIVE else Name(name) for name in names)


def _is_point(grade: Grade, violation: Violation) -> bool:
    return violation.sets[:1] == (grade.result.instance.problem.data_set,)


def _place(grade: Grade, violation: Violation, index: tuple[int, ...]) -> str:
    numbers = ", ".join(str(k + 1) for k in index)
    if index[1:]:
        return f"entry ({numbers})"
    return f"{'point' if _is_point(grade, violation) else 'entry'} {numbers}"


def _where(grade: Grade, violation: Violation) -> str:
    return f" at {_place(grade, violation, violation.index)}" if violation.index else ""


def _explanation(grade: Grade, violation: Violation) -> Prose:
    sides = [number_node(side, DIGITS) for side in violation.sides]
    if sides[1:]:
        text = prose("the left side is {} and the right side is {}.", *sides)
    else:
        text = prose("the two sides are vectors a distance {} apart.", *sides)
    if violation.subject is None:
        text = prose("Here {}", text)
    elif violation.multiplier_value is None:
        text = prose("The Lagrangian must have no slope in {}, but {}", violation.subject, text)
    else:
        multiplier = relate(
            violation.subject, "==", number_node(violation.multiplier_value, DIGITS)
        )
        if violation.subject.name not in (*grade.names, *grade.entries.values()):
            multiplier = relate(violation.subject, ">", number_node(0))
        text = prose("With {}, this must hold with equality, but {}", multiplier, text)
    places = [_place(grade, violation, index) for index in violation.others[:LISTED_PLACES]]
    if more := len(violation.others) - len(places):
        places.append(f"{more} more")
    return text + (prose(" It also fails at {}.", listed(places)) if places else ())


def grade_json(grade: Grade) -> dict[str, Any]:
    return {
        "status": "right" if grade.passed else "wrong",
        "reason": prose_text(_reason(grade)).strip(),
        "wrong": list(grade.wrong),
        "not_judged": list(grade.unjudged),
        "failures": [
            {
                "condition": violation.condition,
                "formula": prose_text((violation.constraint.node,)),
                "index": [k + 1 for k in violation.index],
                "point": violation.index[0] + 1 if _is_point(grade, violation) else None,
                "also_at": [[k + 1 for k in index] for index in violation.others],
                "explanation": prose_text(_explanation(grade, violation)),
            }
            for violation in grade.violations
        ],
        **witness_json(grade.result),
    }
