"""That each unknown is minimised out of the Lagrangian under the right conditions."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np
import sympy

from svmsym.algebra.concrete import SYMBOLS, Point
from svmsym.algebra.scalars import Sympy
from svmsym.duality.elimination import Elimination
from svmsym.duality.pipeline import Duality
from svmsym.explain.checks import quadratics
from svmsym.explain.checks.constraints import of_condition
from svmsym.explain.checks.points import DIGITS, at_most, in_standard_form, negligible
from svmsym.explain.checks.proving import Prover, evidently
from svmsym.explain.checks.sampling import Sampler
from svmsym.explain.checks.semidefinite import is_least_at_inverse
from svmsym.language import cones, syntax
from svmsym.language.conditions import apart, only_where
from svmsym.language.functions import is_root, must_be_positive
from svmsym.language.syntax import Apply, Name, Node

U = sympy.Dummy("u", real=True)


def has_right_conditions(sampler: Sampler, duality: Duality, elimination: Elimination) -> bool:
    """Whether the Lagrangian has a minimum over the unknown exactly under these constraints."""
    notation = duality.notation
    gradient = notation.write(elimination.gradient, elimination.indices)
    if any(condition.expr.has("unknown") for condition in elimination.constraints):
        return False
    if elimination.rule == "linear":
        links = [of_condition(condition, notation) for condition in elimination.constraints]
        wanted = in_standard_form(gradient, cones.ZERO)
        if elimination.unknown in duality.program.scales:
            wanted = in_standard_form(syntax.negate(gradient))
        return len(links) == 1 and sampler.same_constraints(links, [wanted])
    if elimination.rule == "conjugate":
        return _bounds_the_slope(sampler, duality, elimination, gradient)
    if elimination.rule == "logdet":
        return not elimination.constraints and is_least_at_inverse(sampler, elimination)
    if elimination.rule in ("matrix", "range"):
        return quadratics.is_convex_quadratic(sampler, duality.program, elimination) and (
            quadratics.has_range_condition(sampler, elimination)
            if elimination.rule == "range"
            else not elimination.constraints
        )
    signed = [r.multiplier.name for r in duality.program.inequalities]
    signed += [scale.name for scale in duality.program.scales]
    curvatures = [
        row[place]
        for rows in Prover(sampler, signed).slopes(gradient, elimination.unknown)
        for place, row in enumerate(rows)
    ]
    return not elimination.constraints and all(
        evidently(sympy.factor(h), "nonnegative") for h in set(curvatures)
    )


def _bounds_the_slope(
    sampler: Sampler, duality: Duality, elimination: Elimination, gradient: Node
) -> bool:
    """A rising derivative has a zero if it is ≤ 0 at one end of the domain and ≥ 0 at the other.

    So the conditions must be its finite limits at the ends. Where such an end is itself finite,
    the minimum can also lie on it, which is only ruled out if a constraint stands there.
    """
    notation, name = duality.notation, elimination.unknown.name
    indices = notation.names(elimination.indices)
    entry = Name(name, indices)
    function = notation.write(elimination.before)
    floor = [only_where(apart(gradient)[0], entry)] * (
        elimination.unknown in duality.program.floored
    )
    parts = (a for tree in (gradient, function) for a in must_be_positive(tree))
    arguments = list(dict.fromkeys([*floor, *(a for a in parts if name in syntax.names_in(a))]))
    scales = [notation.name_of(s) for s in duality.program.scales if s in elimination.terms.symbols]
    arguments += [entry] * (entry in scales and entry not in arguments)
    rooms = [
        notation.write(condition.expr, elimination.indices) for condition in elimination.constraints
    ]
    reached: set[Node] = set()
    # sympy would work out a rational's power p/q through its p-th power, so these stay rounded.
    powers = (
        part for tree in (gradient, *rooms) for part in syntax.walk(tree) if isinstance(part, Apply)
    )
    in_exponents = {n for part in powers if is_root(part) for n in syntax.names_in(part.args[-1])}

    def holds(sample: Point) -> bool:
        exact = np.frompyfunc(sympy.Rational, 1, 1)
        values = {
            own: value if own in in_exponents else np.asarray(exact(value))
            for own, value in sample.values.items()
        }
        point = replace(sample, values=values, arithmetic=SYMBOLS)
        free = replace(point, values={**values, name: np.full(values[name].shape, U)})
        slopes = free.evaluate(gradient, indices)
        bounds = [point.evaluate(room, indices) for room in rooms]
        for at in np.ndindex(slopes.shape):
            slope: Sympy = slopes[at]
            if not slope.has(U):  # A weight of 0 leaves no function at this entry.
                continue
            u, edges = values[name][at], {a: _at_entry(free, a, name, at) for a in arguments}
            ends = list(_finite_limits(slope, u, edges))
            reached.update(edge for _, edge, _ in ends if edge is not None)
            rises = at_most(0, slope.diff(U).evalf(DIGITS, subs={U: u}))
            wanted = [side * limit for side, _, limit in ends]
            if not rises or not _same_numbers(wanted, [bound[at] for bound in bounds]):
                return False
        return True

    best = sampler.settings(change.definition for change in duality.changes)
    premises = [syntax.negate(c.written.residual) for c in duality.program.inequalities]
    return (
        not any(
            c.is_equality or not c.expr.free <= set(elimination.indices)
            for c in elimination.constraints
        )
        and sampler.always(holds, [gradient, entry, *rooms], positive=[*arguments, *scales])
        and all(Prover(sampler).follows(edge, premises, best) for edge in {*reached, *floor})
    )


def _same_numbers(first: list[Sympy], second: list[Sympy]) -> bool:
    ordered = [sorted(value.evalf(DIGITS) for value in own) for own in (first, second)]
    return len(first) == len(second) and all(
        negligible(a - b) for a, b in zip(*ordered, strict=True)
    )


def _at_entry(point: Point, tree: Node, name: str, at: tuple[int, ...]) -> Sympy:
    """The tree's value where the symbol in it has these indices."""
    own = next(p.indices for p in syntax.walk(tree) if isinstance(p, Name) and p.name == name)
    return np.ravel(
        point.evaluate(tree, tuple(dict.fromkeys(own + syntax.free_indices(tree))))[at]
    )[0]


def _finite_limits(
    slope: Sympy, u: Sympy, edges: dict[Node, Sympy]
) -> Iterator[tuple[int, Node | None, Sympy]]:
    """For each end of the domain around u: its side, what vanishes there, and the slope's limit."""
    polynomials = {tree: value for tree, value in edges.items() if value.is_polynomial(U)}
    roots = {
        root: tree
        for tree, value in reversed(polynomials.items())
        for root in sympy.roots(value, U, filter="R")
    }
    for side in (-1, 1):
        beyond = (root * side for root in roots if (root - u) * side > 0)
        end = min(beyond, default=sympy.oo) * side
        constant, rest = slope.as_independent(U, as_Add=True)
        scale, core = sympy.factor_terms(rest).as_independent(U, as_Add=False)
        if (limit := _limit(core, end, side)).is_finite:
            yield side, roots.get(end), constant + scale * limit


@lru_cache(maxsize=16)
def _limit(formula: Sympy, end: Sympy, side: int) -> Sympy:
    """The entries of an unknown mostly share one formula, and a limit is dear."""
    value = formula.xreplace({U: end})
    return sympy.limit(formula, U, end, "+" if side < 0 else "-") if value.has(sympy.nan) else value


def is_what_remains(sampler: Sampler, duality: Duality) -> bool:
    """Whether the dual is L with every unknown gone, under all conditions and signs and no more."""
    program, notation = duality.program, duality.notation
    eliminations, dual = duality.eliminations, duality.untidy
    signs = [
        in_standard_form(
            r.written.confined(syntax.negate(Name(r.multiplier.name, at))), r.written.cone, at
        )
        for r in program.signed
        for at in [r.written.indices]
    ]
    copies = [elimination.copy for elimination in duality.eliminated_by("range")]
    found = [
        of_condition(c, notation) for elimination in eliminations for c in elimination.constraints
    ]
    return (
        sorted(elimination.unknown for elimination in eliminations) == sorted(program.unknowns)
        and [program.lagrangian, *(m.after for m in eliminations)]
        == [*(m.before for m in eliminations), dual.objective]
        and not any(
            elimination.unknown in elimination.after.symbols for elimination in eliminations
        )
        and not dual.objective.has("unknown")
        and sorted(dual.unknowns) == sorted([*(r.multiplier for r in program.constraints), *copies])
        and sampler.same_constraints(
            [of_condition(c, notation) for c in dual.constraints], found + signs
        )
    )
