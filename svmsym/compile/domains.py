"""Holding data to the domains of the logarithms, powers and quotients that take data alone."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from svmsym.algebra.concrete import STRICT_FLOATS, Point
from svmsym.compile.instance import Instance
from svmsym.errors import InputError
from svmsym.language import syntax
from svmsym.language.functions import needs_positive
from svmsym.language.problem import Problem
from svmsym.language.syntax import ONE, ZERO, Apply, Node, Where, names_in
from svmsym.language.writer import write


class _Partial(NamedTuple):
    """A formula in the data that may have no value. It counts only where its `guards` hold."""

    formula: Node
    guards: tuple[Node, ...]


def require_defined(instance: Instance) -> None:
    problem = instance.problem
    for formula, guards in _partial_formulas(problem):
        whole = formula
        for guard in guards:
            whole = Where(guard, whole)
        values = {name: instance.floats[name] for name in names_in(whole) & set(instance.written)}
        if not all(isinstance(value, np.ndarray) for value in values.values()):
            continue  # Filling in a sparse matrix could take more memory than there is.
        point = Point(problem.indices, problem.symbols, instance.sizes, values, STRICT_FLOATS)
        indices = syntax.free_indices(whole)
        with np.errstate(all="ignore"):
            places = np.argwhere(~np.isfinite(point.evaluate(whole, indices)))
        if len(places):
            at = ", ".join(f"{i} = {n + 1}" for i, n in zip(indices, places[0], strict=True))
            others = f", nor at {len(places) - 1:,} more places" * (len(places) > 1)
            raise InputError(
                f"with these data, {write(formula)} has no value{f' at {at}' * bool(at)}{others}"
            )


@lru_cache(maxsize=64)
def _partial_formulas(problem: Problem) -> tuple[_Partial, ...]:
    return tuple(dict.fromkeys(p for tree in problem.trees for p in _within(problem, tree, ())))


def _within(problem: Problem, node: Node, guards: tuple[Node, ...]) -> Iterator[_Partial]:
    """The innermost first. In y·log(y), the logarithm counts only where y is not 0."""

    def is_data(part: Node) -> bool:
        symbols = (problem.symbols[name] for name in names_in(part))
        return not any(symbol.role == "unknown" or symbol.is_vector for symbol in symbols)

    def may_be_zero(part: Node) -> bool:
        kinds = {problem.symbols[name].kind for name in names_in(part)}
        signs = (isinstance(own, Apply) and own.head not in "*/+" for own in syntax.walk(part))
        return is_data(part) and bool(kinds) and (kinds != {"positive"} or any(signs))

    if isinstance(node, Where):
        yield from _within(problem, node.body, (*guards, node.condition))
        return
    parts, head = syntax.children(node), getattr(node, "head", "")
    for part in parts:
        weights = (w for w in parts if head == "*" and w is not part and may_be_zero(w))
        nonzero = (syntax.relate(weight, "!=", ZERO) for weight in weights)
        yield from _within(problem, part, (*guards, *nonzero))
    if head == "/" and may_be_zero(parts[1]):
        yield _Partial(syntax.apply("/", ONE, parts[1]), guards)
    elif (head == "^" or needs_positive(head)) and is_data(node) and may_be_zero(parts[0]):
        yield _Partial(node, guards)
