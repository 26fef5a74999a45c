"""The dual and the model with a kernel in place of the inner products of the data."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from numeric.arrays import Numbers
from svmsym.algebra.concrete import Point
from svmsym.duality.kernel_form import kernelised, without_kernel
from svmsym.explain.board import Board
from svmsym.explain.checks.points import negligible
from svmsym.explain.recovering import are_recovered
from svmsym.explain.shortening import in_the_span
from svmsym.explain.steps import Check, Formula, Step, displayed, problem_formulas, prose
from svmsym.language import syntax
from svmsym.language.syntax import Node, Relation


def kernel_form(board: Board) -> Iterator[Step]:
    duality, notation = board.duality, board.notation
    if (dual := duality.kernel_problem) is None:
        return
    if duality.span is not None:
        yield in_the_span(board, duality.span)
    plain = [formula.node for formula in problem_formulas(dual)]
    lines = [replace(f, node=kernelised(f.node, notation)) for f in problem_formulas(dual)]
    if duality.model is not None:
        plain.append(duality.model)
        lines.append(Formula(kernelised(duality.model, notation), "predict", tag="model"))
    pairs = [(tree, line.node) for tree, line in zip(plain, lines, strict=True)]
    reason = prose(
        "In the dual, the data vectors only occur inside inner products. So a positive "
        "semidefinite kernel {} can stand in for those, and the problem is solved in its "
        "feature space.",
        syntax.Position("K"),
    )
    holds = _lifts(board, pairs)
    if duality.model is not None and duality.primal.predict is not None:
        holds &= are_recovered(board, [(duality.primal.predict, duality.model)])
    check = Check("a quadratic kernel gives what its explicit features give", holds)
    unknowns = (declaration.symbol for declaration in dual.unknowns)
    yield Step("kernel", reason, displayed(tuple(lines), "kernel form", unknowns), check)


def _lifts(board: Board, pairs: list[tuple[Node, Node]]) -> bool:
    """With K(x, z) = ⟨x, z⟩², each kernel form is the plain form at the features x⊗x."""
    if any(_relations(plain) != _relations(kernel) for plain, kernel in pairs):
        return False
    sides = [
        pair for plain, kernel in pairs for pair in zip(_sides(plain), _sides(kernel), strict=True)
    ]

    def holds(point: Point) -> bool:
        lifted = replace(point, values=dict(point.values))
        for name, value in point.values.items():
            symbol = board.notation.symbols[name]
            if symbol.is_vector and not symbol.space:
                features = value[..., :, None] * value[..., None, :]
                lifted.values[name] = features.reshape(*value.shape[:-1], -1)
        return all(
            negligible(difference)
            for plain, kernel in sides
            for indices in [syntax.free_indices(plain, kernel)]
            for difference in np.ravel(
                lifted.evaluate(plain, indices)
                - replace(point, kernel=_quadratic).evaluate(kernel, indices)
            )
        )

    return board.sampler.always(holds, [without_kernel(side) for pair in sides for side in pair])


def _quadratic(x: Numbers, z: Numbers) -> Numbers:
    return np.asarray(np.sum(x * z, axis=-1) ** 2)


def _sides(node: Node) -> tuple[Node, ...]:
    return node.sides if isinstance(node, Relation) else (node,)


def _relations(node: Node) -> tuple[str, ...]:
    return node.relations if isinstance(node, Relation) else ()
