"""How sheets on any one problem come to differ: in data, in weights, and in a seeded slip."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from math import inf
from typing import Any

import numpy as np
from numpy.random import RandomState

from svmsym.algebra.notation import Notation
from svmsym.api.derivation import Derivation
from svmsym.api.deriving import derive
from svmsym.api.solution import Solution
from svmsym.compile.instance import as_fractions
from svmsym.errors import SvmsymError
from svmsym.exercises.blanks import SOLVED_TO
from svmsym.exercises.optimum import common_denominator, is_only_optimum
from svmsym.explain.steps import Formula
from svmsym.grading.samples import random_instance
from svmsym.language import syntax
from svmsym.language.library import load_problem
from svmsym.language.problem import Problem
from svmsym.language.syntax import Apply, Node, Number, Relation, Sum
from svmsym.language.task import task_of
from svmsym.language.writer import write_problem

MOST_WEIGHTINGS = 600
SIMPLE = 16
"""An optimum with a common denominator up to this is taken at once."""


def weighted(derivation: Derivation, random: RandomState) -> Iterator[Derivation]:
    """The problem as written, and then with other whole weights on the terms of its objective."""
    yield derivation
    problem, notation = derivation.problem, Notation(derivation.problem)
    terms = syntax.addends(problem.objective)
    seen = {(1,) * len(terms)}
    for draw in range(MOST_WEIGHTINGS):
        weights = tuple(random.randint(1, 7 + draw // (2 * len(terms) ** 2), len(terms)).tolist())
        if weights in seen:
            continue
        seen.add(weights)
        pairs = zip(terms, weights, strict=True)
        objective = syntax.add(
            notation.write(notation.read(t) * k) if k > 1 else t for t, k in pairs
        )
        # Other weights may leave a problem unbounded, or no longer convex.
        with suppress(SvmsymError):
            own = load_problem(write_problem(replace(problem, objective=objective)))
            if type(found := derive(replace(own, habits=problem.habits))) is type(derivation):
                yield found


def small_data(
    problem: Problem, points: int | None, dimension: int | None, random: RandomState
) -> Iterator[dict[str, Any]]:
    """Small whole numbers for the givens that have no default."""
    is_fit = bool(problem.predict) and task_of(problem).kind == "regression"
    axes = {axis for symbol in problem.symbols.values() for axis in symbol.axes} | {*problem.sets}
    dimension = dimension or 2 - is_fit
    sizes = dict.fromkeys(sorted(axes), dimension)
    sizes |= dict.fromkeys(
        [problem.data_set] if problem.data_set else problem.sets[:1], points or 4 - is_fit
    )
    generator = np.random.default_rng(random.randint(2**32, size=4, dtype=np.uint32))
    while True:
        instance = random_instance(problem, sizes, {}, generator)
        drawn = (d.symbol for d in problem.givens if d.default is None)
        data = {s.name: as_fractions(instance.rationals[s.name]) for s in drawn}
        # The draw has two coordinates at least.
        data |= {n: v[..., :dimension] for n, v in data.items() if problem.symbols[n].is_vector}
        yield data | {size: instance.sizes[size] for size in problem.sets}


def difficulty(optimum: Solution) -> tuple[bool, bool, float]:
    """Whether the optimum is dull, whether it may be one of several, and its common denominator.

    It is dull if a point occurs twice, or the first unknown of the primal or the dual is all 0.
    """
    firsts = (value for named in (optimum.primal, optimum.dual) for value in [*named.values()][:1])
    is_dull = any(np.abs(value).max() < SOLVED_TO for value in firsts)
    if (features := optimum.instance.task.features) is not None and features.is_vector:
        rows = optimum.instance.floats[features.name]
        is_dull |= len(np.unique(rows, axis=0)) < len(rows)
    return is_dull, not is_only_optimum(optimum), common_denominator(optimum)


def is_good_enough(optimum: Solution) -> bool:
    """Where an optimum is not rational, other data would seldom give one that is."""
    is_dull, is_one_of_many, denominator = difficulty(optimum)
    return not is_dull and (denominator == inf or (denominator <= SIMPLE and not is_one_of_many))


def _doubled(term: Node) -> Node:
    """A forgotten half, or else a factor 2 too many."""
    match term:
        case Apply("/", (above, Number(value))) if value % 2 == 0:
            return above if value == 2 else syntax.apply("/", above, Number(value / 2))
        case Apply("/", (above, below)):
            return syntax.apply("/", _doubled(above), below)
        case Apply("*", (first, *rest)) if not syntax.names_in(first) or _is_ratio(first):
            return syntax.multiply([_doubled(first), *rest])
        case Number(value):
            return Number(2 * value)
    factors = term.args if isinstance(term, Apply) and term.head == "*" else (term,)
    return syntax.multiply([syntax.number(2), *factors])


def _is_ratio(node: Node) -> bool:
    return isinstance(node, Apply) and node.head == "/"


def _shortened(term: Node) -> Node:
    """Without a factor, such as a label, if there are several."""
    match term:
        case Sum(indices, body):
            return Sum(indices, _shortened(body))
        case Apply("*", (*first, Sum() as last)):
            return syntax.multiply([*first, _shortened(last)])
        case Apply("*", (first, _, *rest)) if syntax.free_indices(first):
            return syntax.multiply([first, *rest])
    return term


SLIPS: tuple[Callable[[Node], Node], ...] = (syntax.negate, _doubled, _shortened)


def _with_terms(node: Node, change: Callable[[Node], Node]) -> Node:
    """With `change` made to each term of each side, without its sign."""
    if isinstance(node, Relation):
        return syntax.map_children(node, lambda side: _with_terms(side, change))
    signed = (syntax.unsigned(term) for term in syntax.addends(node))
    terms = [(negative, term, change(term)) for negative, term in signed]
    if all(old == new for _, old, new in terms):
        return node
    return syntax.add(syntax.negate(new) if negative else new for negative, _, new in terms)


def _terms(node: Node) -> list[Node]:
    if not isinstance(node, Relation):
        return [syntax.unsigned(term)[1] for term in syntax.addends(node) if term != syntax.ZERO]
    if node.sides[-1] == syntax.ZERO and len(syntax.addends(node.sides[-2:][0])) == 1:
        return []  # A multiple of a lone term that is 0 says the same, and so is no slip to find.
    is_named = len(node.sides) > len(node.relations) and _names_line(node.sides[0])
    return [term for side in node.sides[is_named:] for term in _terms(side)]


def _names_line(side: Node) -> bool:
    """Whether it only says what the line is about, as L, ∂L/∂w and the w of w = Σ αᵢyᵢxᵢ do."""
    return not isinstance(side, Relation | Sum) and len(syntax.addends(side)) == 1


def slips(lines: list[Formula], random: RandomState) -> Iterator[tuple[int, list[Formula]]]:
    """Workings in which one term is wrong from some line on, or in that line alone.

    These only propose: `check_working` has to agree.
    """
    for place in random.permutation(len(lines)).tolist():
        choices = [
            (t, slip(t)) for t in _terms(lines[place].node) for slip in SLIPS if slip(t) != t
        ]
        for k in random.permutation(len(choices))[:2]:
            instead = dict([choices[k]])
            changed = [
                replace(line, node=_with_terms(line.node, lambda t, own=instead: own.get(t, t)))  # type: ignore[misc]
                for line in lines[place:]
            ]
            yield place, [*lines[:place], *changed]
            if changed[1:] != lines[place + 1 :]:
                yield place, [*lines[:place], changed[0], *lines[place + 1 :]]
