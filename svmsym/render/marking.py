"""The verdict on an answer that was worked out by hand."""

from collections.abc import Iterator, Sequence
from typing import Any

from svmsym.checking.answer import OBJECTIVE, Marking
from svmsym.checking.breaches import Breach
from svmsym.duality.steps import Formula, Prose, chain_formula, listed, prose
from svmsym.language.syntax import Name, relate
from svmsym.render.derivation import prose_text
from svmsym.render.document import Block, Formulas, Heading, Paragraph
from svmsym.render.no_optimum import witness_blocks, witness_json
from svmsym.render.numbers import number_node

LISTED_PLACES = 8
DIGITS = 6


def marking_blocks(marking: Marking) -> Iterator[Block]:
    yield Heading("The answer is right" if marking.passed else "The answer is wrong", level=1)
    yield Paragraph(_reason(marking))
    yield from witness_blocks(marking.result)
    for breach in marking.breaches:
        yield Heading(f"{breach.condition.capitalize()} fails{_where(marking, breach)}")
        yield Formulas((Formula(chain_formula([breach.constraint]).node),))
        yield Paragraph(_explanation(marking, breach))


def _reason(marking: Marking) -> Prose:
    result = marking.result
    if not result.succeeded:
        return prose("The problem is {}, so no answer is optimal.", result.status)
    right = [name for name in marking.names if name not in marking.wrong]
    text: Prose = ()
    if right:
        digits = ", to the digits that you wrote" * marking.is_rounded
        text += prose("There is an optimum with your {}{}. ", _names(right), digits)
    if marking.passed:
        others = result.intervals or (result.multiplier_set and result.multiplier_set.dimension)
        return text + prose("It is not the only optimum." * bool(others))
    rounding = ", even allowing for rounding to two or more significant digits" * marking.is_rounded
    text += prose("No optimum has your {}{}. ", _names(marking.wrong), rounding)
    if marking.breaches:
        return text + prose(
            "What you left out is worked out from your numbers where it can be, and is otherwise "
            "taken from an optimum."
        )
    is_near = marking.wrong != (OBJECTIVE,)
    return text + prose("The KKT conditions fail, but only in the last digits." * is_near)


def _names(names: Sequence[str]) -> Prose:
    return listed(name if name == OBJECTIVE else Name(name) for name in names)


def _is_point(marking: Marking, breach: Breach) -> bool:
    return breach.sets[:1] == (marking.result.instance.problem.data_set,)


def _place(marking: Marking, breach: Breach, index: tuple[int, ...]) -> str:
    numbers = ", ".join(str(k + 1) for k in index)
    if index[1:]:
        return f"entry ({numbers})"
    return f"{'point' if _is_point(marking, breach) else 'entry'} {numbers}"


def _where(marking: Marking, breach: Breach) -> str:
    return f" at {_place(marking, breach, breach.index)}" if breach.index else ""


def _explanation(marking: Marking, breach: Breach) -> Prose:
    sides = [number_node(side, DIGITS) for side in breach.sides]
    if sides[1:]:
        text = prose("the left side is {} and the right side is {}.", *sides)
    else:
        text = prose("the two sides are vectors a distance {} apart.", *sides)
    if breach.subject is None:
        text = prose("Here {}", text)
    elif breach.price is None:
        text = prose("The Lagrangian must have no slope in {}, but {}", breach.subject, text)
    else:
        price = relate(breach.subject, "==", number_node(breach.price, DIGITS))
        if breach.subject.name not in marking.names:
            price = relate(breach.subject, ">", number_node(0))
        text = prose("With {}, this must hold with equality, but {}", price, text)
    places = [_place(marking, breach, index) for index in breach.others[:LISTED_PLACES]]
    if more := len(breach.others) - len(places):
        places.append(f"{more} more")
    return text + (prose(" It also fails at {}.", listed(places)) if places else ())


def marking_json(marking: Marking) -> dict[str, Any]:
    return {
        "status": "right" if marking.passed else "wrong",
        "reason": prose_text(_reason(marking)).strip(),
        "wrong": list(marking.wrong),
        "failures": [
            {
                "condition": breach.condition,
                "formula": prose_text((chain_formula([breach.constraint]).node,)),
                "index": [k + 1 for k in breach.index],
                "point": breach.index[0] + 1 if _is_point(marking, breach) else None,
                "also_at": [[k + 1 for k in index] for index in breach.others],
                "explanation": prose_text(_explanation(marking, breach)),
            }
            for breach in marking.breaches
        ],
        **witness_json(marking.result),
    }
