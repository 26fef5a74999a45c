"""That a norm is minimised out by way of its dual norm, and where it is least."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from numeric.arrays import Numbers
from svmsym.algebra.concrete import Point
from svmsym.algebra.terms import Expr
from svmsym.duality.elimination import Elimination
from svmsym.duality.norms import NormTerm
from svmsym.duality.program import Definition
from svmsym.explain.checks.points import entries, negligible
from svmsym.explain.checks.proving import Prover
from svmsym.explain.checks.sampling import STEP, Sampler
from svmsym.language import cones, syntax
from svmsym.language.conditions import apart, only_where
from svmsym.language.syntax import Array, Name, Node, apply


class NormTrees:
    """c, ‖u‖, ‖r‖ and ⟨r, u⟩, put together as trees from c, u, r and the weights alone."""

    def __init__(self, sampler: Sampler, term: NormTerm) -> None:
        notation = sampler.notation
        self.indices = notation.names(term.indices)
        self.c = notation.write(term.coefficient, term.indices)
        self.weights: list[Node] = []
        squares, dual_squares, products = [], [], []
        for part, slope in zip(term.parts, term.slopes, strict=True):
            naming = notation.name_for(part.bound, term.indices)
            taken, names = (*term.indices, *naming.values()), notation.names(naming.values())
            u, p, r = (
                notation.write(e.renamed(naming), taken) for e in (part.expr, part.weight, slope)
            )
            head = "dot" if part.expr.is_vector else "*"
            self.weights.append(p)
            squares.append(syntax.summed(names, apply("*", p, apply(head, u, u))))
            if slope:
                where, size = apart(p)
                quotient = only_where(where, apply("/", apply(head, r, r), size))
                dual_squares.append(syntax.summed(names, quotient))
                products.append(syntax.summed(names, apply(head, r, u)))
        self.u, self.r = (apply("sqrt", syntax.add(own)) for own in (squares, dual_squares))
        if term.norm.head:
            self.u, self.r, self.dual_at_u = (
                apply(
                    norm.head, Array(names, entry), *(notation.write(p, taken) for p in norm.order)
                )
                for norm, entry in ((term.norm, u), (term.norm.dual, r), (term.norm.dual, u))
            )
        self.room = syntax.subtract(self.c, self.r)
        self.value = syntax.add([apply("*", self.c, self.u), *products])


def is_least_in_the_cone(sampler: Sampler, term: NormTerm, eliminations: list[Elimination]) -> bool:
    """Whether the terms that go are c‖u‖ + ⟨r, u⟩, and the constraint that comes is ‖r‖ ≤ c.

    Along the ray of the given values, the terms must be ‖u‖(c − ‖r‖), which has no lower bound
    unless the constraint holds. The constraint's multipliers, at ‖u‖ and u, must give them back.
    """
    first, write, trees = eliminations[0], sampler.notation.write, NormTrees(sampler, term)
    if len(first.constraints) != 1 or [m.unknown for m in eliminations] != [
        e.symbol for e in term.entries
    ]:
        return False
    (constraint,) = first.constraints
    if constraint.cone != cones.SECOND_ORDER or constraint.indices != term.indices:
        return False
    gone = syntax.subtract(write(first.before), write(eliminations[-1].after))
    size = Name(constraint.multiplier.name, trees.indices)
    on_the_ray = [
        (gone, syntax.summed(trees.indices, apply("*", trees.u, trees.room))),
        (apply("*", trees.c, trees.u), apply("*", size, trees.r)),
    ]
    ray = sampler.settings(Definition(m.unknown, m.indices, m.value) for m in eliminations)
    (at_length,) = sampler.settings([Definition(constraint.multiplier, term.indices, Expr())])
    recovered = [
        *sampler.settings(m.definition for m in eliminations),
        at_length._replace(value=trees.u),
    ]
    return (
        not any(e.has("unknown") for e in (term.coefficient, *term.slopes))
        and all(map(Prover(sampler).follows, trees.weights))
        and sampler.agree(
            [
                (gone, syntax.summed(trees.indices, trees.value)),
                (write(constraint.expr), trees.room),
                *_slopes(sampler, term, eliminations),
            ]
        )
        and (
            first.value == first.multiplier
            and _are_dual(sampler, first.unknown.name, trees.u, trees.dual_at_u)
            if term.norm.head
            else sampler.agree(on_the_ray, ray, [trees.c])
        )
        and sampler.agree([(write(constraint.product), trees.value)], recovered)
    )


def _are_dual(sampler: Sampler, name: str, *norms: Node) -> bool:
    """Whether the gradient of each of two norms of an unknown has the size 1 in the other.

    The gradient g of a norm at u has ⟨g, u⟩ = ‖u‖ and ‖g‖* = 1. So then Hölder's inequality is
    tight along g, and neither norm is larger or smaller than the other's dual.
    """

    def holds(point: Point) -> bool:
        u = point.values[name]

        def at(value: Numbers, norm: Node) -> Numbers:
            return entries(replace(point, values={**point.values, name: value}), norm)

        steps = (np.eye(u.size, dtype=int) * STEP).reshape(-1, *u.shape)
        for norm, other in (norms, norms[::-1]):
            rises = [np.sum(at(u + step, norm) - at(u - step, norm)) for step in steps]
            gradient = np.reshape(rises, u.shape) / (2 * STEP)
            if not all(negligible(size - 1) for size in at(gradient, other)):
                return False
        return True

    return sampler.always(holds, norms)


def _slopes(
    sampler: Sampler, term: NormTerm, eliminations: list[Elimination]
) -> Iterable[tuple[Node, Node]]:
    for elimination, entry, slope in zip(eliminations, term.entries, term.slopes, strict=True):
        own = slope.renamed(dict(zip(entry.indices, elimination.indices, strict=True)))
        yield sampler.notation.write(own), sampler.notation.write(elimination.gradient)


def has_these_subgradients(sampler: Sampler, function: Node, term: NormTerm) -> bool:
    """Whether the function's gradient is r, once c‖u‖ is taken from it."""
    notation, trees = sampler.notation, NormTrees(sampler, term)
    rest = syntax.subtract(function, syntax.summed(trees.indices, apply("*", trees.c, trees.u)))
    for entry, slope in zip(term.entries, term.slopes, strict=True):
        naming = dict(zip(entry.indices, notation.indices_of(entry.symbol), strict=True))
        claimed = notation.write(slope.renamed(naming), naming.values())
        if not sampler.differentiates(rest, entry.symbol, claimed):
            return False
    return True
