"""The witness that a problem has no optimum."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from numeric.arrays import Numbers
from svmsym.explain.steps import Formula, chain_formula, prose
from svmsym.language import syntax
from svmsym.language.problem import Problem
from svmsym.language.raising import Raising
from svmsym.language.syntax import Name, Node
from svmsym.render.arrays import (
    LISTED_ENTRIES,
    entry_node,
    equals,
    float_json,
    is_exact,
    named_json,
    number_json,
    times,
    tuple_node,
)
from svmsym.render.derivation import prose_text
from svmsym.render.document import ELLIPSIS, Block, Paragraph, display, labelled, paragraph
from svmsym.render.numbers import number_node
from svmsym.solving.solution import Contradiction, Descent, Hulls, Limit, Result


def witness_blocks(result: Result) -> Iterator[Block]:
    witness = result.witness
    if isinstance(witness, Descent):
        yield from _descent(witness)
    elif witness is not None:
        if witness.hulls is not None:
            yield from _hulls(result, witness.hulls)
        yield from _contradiction(result.instance.problem, witness)
    if advice := advice_for(result):
        yield Paragraph(advice)


def advice_for(result: Result) -> tuple[str | Node, ...]:
    witness, problem = result.witness, result.instance.problem
    if isinstance(witness, Descent):
        return tuple(part for limit in witness.limits for part in _limit(limit))
    label = result.instance.task.label
    if witness is None or label is None or problem.data_set is None:
        return ()
    if label.kind == "real":
        return prose("No model fits every point so closely. Give each constraint a slack.")
    return prose(
        "The classes cannot be separated{}. Use a soft margin, which lets points break the margin "
        "at a cost, as the problem soft-margin does.",
        "" if result.kernel.is_linear else " under this kernel",
    )


def _limit(limit: Limit) -> tuple[str | Node, ...]:
    name, value = Name(limit.name), number_node(limit.value)
    side = "largest" if limit.is_upper else "smallest"
    return prose("For these data the {} possible value of {} is {}. ", side, name, value)


def _hulls(result: Result, hulls: Hulls) -> Iterator[Block]:
    instance = result.instance
    assert instance.task.label is not None
    signs = instance.floats[instance.task.label.name]
    givens = (declaration.symbol for declaration in instance.problem.givens)
    points = next(s.name for s in givens if s.is_vector and not s.space)
    where = "" if hulls.point is not None else ", in the kernel's feature space"
    yield paragraph("One point lies in the convex hulls of both classes{}:", where)
    lines = []
    for sign, title in ((-1, "class −1"), (1, "class +1")):
        members = np.flatnonzero((signs == sign) & (hulls.weights != 0))
        terms = []
        for k in members[:LISTED_ENTRIES]:
            point: Node = entry_node(points, [k])
            point = syntax.apply("φ", point) if hulls.point is None else point
            terms.append(times(hulls.weights[k], point))
        mean = syntax.add([*terms, *[ELLIPSIS] * (len(members) > len(terms))])
        node = mean if hulls.point is None else equals(mean, hulls.point, is_exact(hulls.point))
        lines.append(Formula(node, title))
    yield display(*lines)


def _contradiction(problem: Problem, witness: Contradiction) -> Iterator[Block]:
    text = (
        "Write each constraint below as something at most 0, or equal to 0, and add them up with "
        "these weights. The sum must then be at most 0 too, yet it is at least {} whatever the "
        "unknowns are."
    )
    if any(link.is_semidefinite for link in witness.constraints):
        text += " A semidefinite matrix is weighted by the trace of its product with another."
    yield paragraph(text, number_node(witness.least))
    lines, raising = [], Raising(problem.symbols, problem.indices)
    for link, (name, weights) in zip(witness.constraints, witness.weights.items(), strict=True):
        shown = list(raising.chain([link]))
        lines += [chain_formula(shown, "constraint"), Formula(_sparse(name, weights), "weight")]
    yield display(*lines)


def _sparse(name: str, values: Numbers) -> Node:
    """A short array in full, and of a long one the entries that are not 0."""
    if values.size <= LISTED_ENTRIES:
        return equals(Name(name), values, is_exact(values))
    used = np.argwhere(values != 0)
    names = np.array([entry_node(name, index) for index in used[: LISTED_ENTRIES + 1]])
    return equals(tuple_node(names), values[values != 0], is_exact(values))


def _descent(witness: Descent) -> Iterator[Block]:
    text = "Every point of this half-line is feasible, and the objective passes any bound along it."
    yield paragraph(text)
    moving = {name: step for name, step in witness.direction.items() if step.any()}
    start, direction = (
        [equals(Name(n), v, is_exact(v)) for n, v in own.items()] for own in (witness.start, moving)
    )
    yield display(*labelled("from", start), *labelled("direction", direction))


def witness_json(result: Result) -> dict[str, Any]:
    witness, report = result.witness, dict[str, Any]()
    if isinstance(witness, Descent):
        report = {
            "kind": "direction",
            "start": named_json(witness.start),
            "direction": named_json(witness.direction),
            "limits": list(map(_limit_json, witness.limits)),
        }
    elif witness is not None:
        report = {
            "kind": "contradiction",
            "weights": named_json(witness.weights),
            "sum": number_json(witness.least),
        }
        if (hulls := witness.hulls) is not None:
            point = {} if hulls.point is None else {"point": hulls.point}
            report["hulls"] = named_json({"weights": hulls.weights, **point})
    advice = prose_text(advice_for(result)).strip()
    return {"witness": report} | ({"advice": advice} if advice else {}) if report else {}


def _limit_json(limit: Limit) -> dict[str, Any]:
    exact = {"exact": number_json(limit.value)} if is_exact(limit.value) else {}
    side = "at_most" if limit.is_upper else "at_least"
    return {"given": limit.name, side: float_json(limit.value), **exact}
