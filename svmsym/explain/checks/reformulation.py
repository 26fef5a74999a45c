"""That the program which is dualised has the optimum of the one that was stated."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from numeric.arrays import Numbers
from svmsym.algebra.concrete import Point
from svmsym.duality.logarithms import Split
from svmsym.duality.pipeline import Duality
from svmsym.explain.checks.constraints import is_one_program
from svmsym.explain.checks.points import Setting, at_most, entries, moved, negligible, residuals
from svmsym.explain.checks.proving import Prover, evidently, is_implied
from svmsym.explain.checks.sampling import Sampler
from svmsym.language import syntax
from svmsym.language.conditions import all_of, apart
from svmsym.language.functions import EIGENVALUES, is_extreme, must_be_positive, pieces_of
from svmsym.language.problem import WrittenConstraint
from svmsym.language.syntax import Apply, Array, Delta, Name, Node

NUDGE = syntax.number(Fraction(1, 1009))
"""How far a new unknown is moved from its best value, to see that nothing is gained."""


def is_squared_truly(sampler: Sampler, duality: Duality) -> bool:
    """Whether the old objective gets better exactly when the new one falls."""
    stated, squared, squaring = duality.stated, duality.squared, duality.squaring
    if squaring is None:
        return squared == stated
    scales = Prover(sampler).points([squaring.scale])
    return (
        (squared.sign, squaring.inverted) == (1, stated.sign < 0)
        and (squared.constraints, squared.unknowns) == (stated.constraints, stated.unknowns)
        and all(evidently(point.evaluate(squaring.scale).item(), "positive") for point in scales)
        and is_one_program(sampler, squared)
        and sampler.agree([(stated.written, squaring.undone(squared.written))])
    )


def has_positive_factors(sampler: Sampler, duality: Duality, split: Split) -> bool:
    """Whether the new logarithms have a value wherever the old problem is feasible.

    The product is positive there. So is one odd power in it if all else is, and so are two if
    they cannot both be negative.
    """
    program, prover = duality.squared, Prover(sampler)
    rooms = [c.written.room for c in program.inequalities]
    premises = [*rooms, *(a for tree in (program.written, *rooms) for a in must_be_positive(tree))]
    naming = duality.notation.name_for(sorted(split.argument.free))
    powers = ((duality.notation.write(b.renamed(naming)), e) for b, e in split.powers)
    match [(base, exponent % 2) for base, exponent in powers if not prover.follows(base, premises)]:
        case [] | [(_, 1)]:
            return True
        case [(first, 1), (second, 1)]:
            opposite = syntax.negate(second)
            indices = syntax.free_indices(first, second)
            return all(
                is_implied(value, [premise])
                for at in prover.points([first, second])
                for value, premise in zip(
                    *(at.evaluate(tree, indices).flat for tree in (first, opposite)), strict=True
                )
            )
    return False


def is_reformulated_truly(sampler: Sampler, duality: Duality) -> bool:
    """At their best the new unknowns give the old problem back, and no other values do better."""
    before, after = duality.squared, duality.program
    best = sampler.settings(change.definition for change in duality.changes)
    links = [constraint.written for constraint in after.constraints]
    kept, added = links[: len(before.constraints)], links[len(before.constraints) :]
    if (
        after.sign != before.sign
        or after.unknowns != (*before.unknowns, *(setting.symbol for setting in best))
        or [link.cone for link in kept] != [r.cone for r in before.constraints]
        or not is_one_program(sampler, after)
    ):
        return False
    old = [before.written, *(r.written.residual for r in before.constraints)]
    new = [after.written, *(link.residual for link in kept)]
    if not sampler.agree(((a, b) for a, b in zip(old, new, strict=True) if a != b), best):
        return False
    if not best and not added:
        return True
    if not sampler.agree(
        [(link.residual, syntax.ZERO) for link in added if link.is_equality], best
    ):
        return False
    cost = after.written if after.sign > 0 else syntax.negate(after.written)
    functions = [cost, *new[1:]]
    rules = [change.rule for change in duality.changes]
    defining = [list(_defining(rule, own)) for rule, own in zip(rules, best, strict=True)]

    def holds(point: Point) -> bool:
        allowed = residuals(point, (link for own in defining for link in own))
        others = (link for link in added if not residuals(point, [link]) <= allowed)
        return all(_ends_a_domain(point, link, [*new, *sides]) for link in others) and all(
            _is_at_its_best(
                point, rule, best[place:], defining[place], added, functions, best[:place]
            )
            for place, rule in enumerate(rules)
        )

    sides = [link.residual for link in added]
    return sampler.always(holds, [*new, *sides], best)


def _defining(rule: str, best: Setting) -> Iterator[WrittenConstraint]:
    """The constraints that a new unknown must come with."""
    entry = Name(best.symbol.name, best.indices)
    is_negated, size = syntax.unsigned(best.value)
    where, value = apart(size)
    value = syntax.negate(value) if is_negated else value
    if isinstance(value, Apply) and value.head in EIGENVALUES and rule == "epigraph":
        (matrix,) = value.args
        assert isinstance(matrix, Array)
        relation = ">>" if pieces_of(value)[0] > 0 else "<<"
        scaled = syntax.multiply([entry, Delta(matrix.indices)])
        indices = best.indices + matrix.indices
        yield WrittenConstraint(scaled, relation, matrix.body, indices, where=where)
    elif rule == "epigraph":
        side, pieces = pieces_of(value)
        is_over_index = isinstance(value, Apply) and is_extreme(value.head)
        for among, piece in map(apart, pieces) if is_over_index else ((None, p) for p in pieces):
            relation = ">=" if side > 0 else "<="
            yield WrittenConstraint(entry, relation, piece, where=all_of([where, among]))
    elif rule == "hypograph":
        yield WrittenConstraint(entry, "<=", best.value)
    elif rule != "log-sum-exp":
        yield WrittenConstraint(entry, "==", value, where=where)


def _is_at_its_best(
    point: Point,
    rule: str,
    settings: list[Setting],
    defining: list[WrittenConstraint],
    added: list[WrittenConstraint],
    functions: list[Node],
    earlier: list[Setting],
) -> bool:
    """Whether the first setting's unknown has its constraints, and harms where they let it go."""
    (symbol, indices, value), *later = settings
    entry, name = Name(symbol.name, indices), symbol.name
    links = [link for link in added if name in syntax.names_in(link.residual)]
    if rule not in ("epigraph", "hypograph", "log-sum-exp"):
        shift = point.evaluate(NUDGE) * _distinct(point.values[name])
        off = replace(point, values={**point.values, name: np.asarray(point.values[name] + shift)})
        return residuals(off, defining) <= residuals(off, links)
    # A constraint of an enclosing epigraph, which came earlier, is one more function not to harm.
    outer = {setting.symbol.name for setting in earlier}
    nested = [
        k.residual for k in links if not k.is_equality and outer & syntax.names_in(k.residual)
    ]
    dependent = [setting for setting in later if name in syntax.names_in(setting.value)]
    for side in (
        [pieces_of(value)[0]] if rule == "epigraph" else [-1] if rule == "hypograph" else [1, -1]
    ):
        nudged = syntax.add([entry, NUDGE if side > 0 else syntax.negate(NUDGE)])
        off = moved(point, [Setting(symbol, indices, nudged), *dependent])
        changed = {name, *(setting.symbol.name for setting in dependent)}
        affected = (f for f in (*functions, *nested) if changed & syntax.names_in(f))
        pairs = (zip(entries(point, f), entries(off, f), strict=True) for f in affected)
        # A value that is not real lies outside a function's domain, where nothing is gained.
        if not all(new.is_real is False or at_most(old, new) for own in pairs for old, new in own):
            return False
        if not residuals(off, defining) <= residuals(off, links):
            return False
    return True


def _distinct(like: Numbers) -> Numbers:
    """1, 2, 3, … in the shape of the array."""
    return np.arange(1, like.size + 1, dtype=object).reshape(like.shape)


def _ends_a_domain(point: Point, link: WrittenConstraint, functions: list[Node]) -> bool:
    """Whether this bound only keeps an unknown where a logarithm or a root has a value."""
    if link.is_equality or not isinstance(link.left, Name):
        return False
    name = link.left.name
    if not set(syntax.free_indices(link.right)) <= set(link.left.indices):
        return False
    end = moved(point, [Setting(point.symbols[name], link.left.indices, link.right)])
    arguments = (a for f in functions for a in must_be_positive(f) if name in syntax.names_in(a))
    return all(at_most(value, 0) for value in entries(point, link.residual)) and any(
        all(map(negligible, entries(end, argument))) for argument in arguments
    )
