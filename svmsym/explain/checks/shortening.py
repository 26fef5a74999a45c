"""That a step towards the shortest dual keeps its optimum."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from numeric.arrays import Numbers
from svmsym.algebra.concrete import Point
from svmsym.algebra.notation import Notation
from svmsym.algebra.terms import Expr
from svmsym.duality.constraint import LARGEST_SIZE, Constraint
from svmsym.duality.dual import Dual
from svmsym.duality.pipeline import Duality
from svmsym.duality.shortening.shortening import Shortening
from svmsym.duality.squaring import Squaring
from svmsym.explain.checks.constraints import of_condition
from svmsym.explain.checks.points import Setting, at_most, entries, in_standard_form, negligible
from svmsym.explain.checks.proving import Prover, evidently
from svmsym.explain.checks.sampling import STEP, Sampler
from svmsym.explain.checks.tidying import holds_only, implies, never_gains, stated_signs
from svmsym.language import syntax
from svmsym.language.syntax import Name, Node


def is_as_good(sampler: Sampler, step: Shortening) -> bool:
    """Whether `after` is `before` at the best value of what goes, whatever the others are."""
    before, after = step.before, step.after
    if not _names_its_changes(step):
        return False
    write, back = sampler.notation.write, sampler.settings(step.gone)
    values = write(before.objective), write(after.objective)
    if step.rule == "equality":
        (equality,) = step.bounds
        zero = syntax.multiply([write(step.factor or equality.expr), write(equality.expr)])
        total = syntax.add(
            [values[1], syntax.summed(sampler.notation.names(equality.indices), zero)]
        )
        return (
            equality in after.equalities
            and before.constraints == after.constraints
            and sampler.agree([(values[0], total)])
        )
    if step.rule == "relax":
        return before.objective == after.objective and _can_be_tightened(sampler, step)
    if step.rule in ("project", "balance"):
        return _is_at_the_peak(sampler, step, values)
    named = [(Name(s.symbol.name, s.indices), s.value) for s in sampler.settings(step.new)]
    return (
        sampler.agree([values, *named], back)
        and implies(sampler, after, before, back)
        and implies(sampler, before, after, back)
        and _loses_nothing(sampler, step)
    )


def _names_its_changes(step: Shortening) -> bool:
    before, after = set(step.before.unknowns), set(step.after.unknowns)
    return (
        {d.symbol for d in step.gone} == before - after
        and {d.symbol for d in step.new} == after - before
        and holds_only(step.after, [step.after.objective, *(d.value for d in step.gone)])
        and holds_only(step.before, [d.value for d in step.new])
    )


def _loses_nothing(sampler: Sampler, step: Shortening) -> bool:
    """Whether any feasible point leads to one at which what goes has its defined value."""
    before, gone = step.before, [d.symbol for d in step.gone]
    entries_of = list(map(sampler.notation.name_of, gone))
    if step.rule in ("turn", "redundant"):
        pairs = zip(entries_of, (s.value for s in sampler.settings(step.gone)), strict=True)
        return sampler.agree(pairs, sampler.settings(step.new))
    # The multipliers that go fall together, until one of their lower bounds is met.
    rooms = [of_condition(c, sampler.notation).room for c in step.bounds]
    prover = Prover(sampler, stated_signs(before).values())
    rise = all(
        # The two mirrored entries of a symmetric multiplier are one.
        0 < len(slopes) <= 1 + bool(gone[0].structure)
        and all(evidently(slope, "positive") for slope in slopes)
        for bound, room in zip(step.bounds, rooms, strict=True)
        for rows in prover.slopes(room, *gone)
        for row in rows
        if (slopes := [slope for slope in row if slope != 0]) or not bound.where.free
    )
    at = sampler.notation.indices_of(gone[0])
    ranges = [sampler.notation.condition(before.range_of(symbol, at)) for symbol in gone]

    def is_stopped(point: Point) -> bool:
        lowered = _each_entry_moved(point, [symbol.name for symbol in gone], -1)
        exists = np.any([point.holds(own, entries_of[0].indices) for own in ranges], axis=0)
        return all(
            any(v < 0 for room in rooms for v in entries(moved, room))
            for moved in compress(lowered, np.ravel(exists))
        )

    others = [c for c in before.constraints if c not in step.bounds]
    return (
        rise
        and set(step.bounds) <= set(before.inequalities)
        and sampler.always(is_stopped, [*rooms, *entries_of], sampler.settings(step.gone))
        and never_gains(sampler, before, gone, others)
    )


def _each_entry_moved(point: Point, names: list[str], side: int) -> Iterator[Point]:
    for at in np.ndindex(point.values[names[0]].shape):
        moved = {name: np.array(point.values[name]) for name in names}
        for value in moved.values():
            value[at] += side * STEP
        yield replace(point, values=point.values | moved)


def _can_be_tightened(sampler: Sampler, step: Shortening) -> bool:
    """Whether raising the multipliers uses up the room of the new inequality, and harms nothing."""
    before, after = step.before.constraints, step.after.constraints
    pairs = [pair for pair in zip(before, after, strict=False) if pair[0] != pair[1]]
    if len(before) != len(after) or len(pairs) != 1:
        return False
    ((old, new),) = pairs
    notation, prover = sampler.notation, Prover(sampler)
    loose = of_condition(new, notation)
    tight = in_standard_form(loose.residual, old.cone)

    def slopes_are(fact: str, tree: Node) -> bool:
        slopes = (s for rows in prover.slopes(tree, *step.raised) for row in rows for s in row)
        return all(evidently(slope, fact) for slope in slopes)

    others = (of_condition(c, notation) for c in before if c != old)
    return (
        old.is_equality
        and new.is_inequality
        and not new.expr.free
        and sampler.same_constraints([tight], [of_condition(old, notation)])
        and slopes_are("positive", loose.residual)
        and slopes_are("zero", notation.write(step.before.objective))
        and all(
            slopes_are("zero" if k.is_equality or k.is_semidefinite else "nonnegative", k.room)
            for k in others
        )
    )


def _is_at_the_peak(sampler: Sampler, step: Shortening, values: tuple[Node, Node]) -> bool:
    """Whether the multiplier meets the KKT conditions of its own problem, with the others fixed.

    Its bounds share no entry, so each active one takes its part of the gradient away in turn.
    """
    (best,) = back = sampler.settings(step.gone)
    name, notation = best.symbol.name, sampler.notation
    bounds = [c for c in step.before.constraints if best.symbol in c.expr.symbols]
    kept = tuple(c for c in step.before.constraints if c not in bounds)
    rooms = [room for c in bounds for room in _smooth_rooms(c, notation)]
    terms = syntax.add(t for t in syntax.addends(values[0]) if name in syntax.names_in(t))

    def holds(point: Point) -> bool:
        gradient = _jacobian(point, name, lambda at: entries(at, terms))[0]
        for room in rooms:
            rows = _jacobian(point, name, lambda at, room=room: entries(at, room))  # type: ignore[misc]
            for value, row in zip(entries(point, room), rows, strict=True):
                if not at_most(0, value):
                    return False
                if negligible(value) and (weight := -(gradient @ row) / (row @ row)) > 0:
                    gradient = gradient + weight * row
        return all(map(negligible, gradient))

    signs = [notation.written(c.expr) for c in stated_signs(step.after)]
    return (
        kept == step.after.constraints
        and all(c.is_inequality for c in bounds)
        and sampler.agree([values], back, signs)
        and sampler.always(holds, [terms, *rooms], back, signs)
    )


def _smooth_rooms(condition: Constraint, notation: Notation) -> list[Node]:
    """‖m‖∞ ≤ c is a bound on each side of each entry."""
    if condition.norm != LARGEST_SIZE:
        return [of_condition(condition, notation).room]
    return [notation.written(condition.limit + condition.parts[0].expr * side) for side in (1, -1)]


def _jacobian(point: Point, name: str, function: Callable[[Point], Numbers]) -> Numbers:
    """By central differences, with a column for each entry of the symbol."""
    low, high = (map(function, _each_entry_moved(point, [name], side)) for side in (-1, 1))
    return np.array([(b - a) / (2 * STEP) for a, b in zip(low, high, strict=True)]).T


def holds_the_optimum(sampler: Sampler, duality: Duality, step: Shortening) -> bool:
    """Whether `after` is `before` on a set of multipliers in which each optimal one lies."""
    before, after, notation = step.before, step.after, sampler.notation
    back, gone = sampler.settings(step.gone), {d.symbol for d in step.gone}
    named = sampler.settings(change.definition for change in duality.changes)
    optimal = [*named, *sampler.settings(step.new), *back]
    vectors = {setting.symbol for setting in named if setting.symbol.is_vector}
    own = (m.gradient for m in duality.eliminated_by("quadratic") if m.unknown in vectors)
    slopes = [slope for slope in own if gone & slope.symbols]
    pairs = [
        (notation.written(old), notation.written(new))
        for old, new in zip(_functions(before), _functions(after), strict=False)
    ]
    return (
        [c.cone for c in before.constraints] == [c.cone for c in after.constraints]
        and set(after.unknowns) == set(before.unknowns) - gone | {d.symbol for d in step.new}
        and holds_only(after, [after.objective, *(d.value for d in step.gone)])
        and sampler.agree(pairs, back)
        and all(any(symbol in slope.symbols for slope in slopes) for symbol in gone)
        and sampler.agree([(notation.written(slope), syntax.ZERO) for slope in slopes], optimal)
    )


def _functions(dual: Dual) -> list[Expr]:
    return [dual.objective, *(c.expr for c in dual.constraints)]


def is_rescaled_truly(sampler: Sampler, step: Shortening, squaring: Squaring) -> bool:
    """Whether the dual before is t·ℓ − t²·S/2 along each ray of its cone, for the ℓ and S after."""
    before, after, notation = step.before, step.after, sampler.notation
    if not (_names_its_changes(step) and after.constraints):
        return False
    *cone, fixed = (of_condition(c, notation) for c in after.constraints)
    objective, size = notation.write(after.objective), squaring.scale
    room = notation.write(after.constraints[-1].expr)
    if squaring.inverted:
        linear, root = syntax.add([room, size]), syntax.negate(objective)
    else:
        linear, root = objective, syntax.subtract(size, room)
    old = [of_condition(c, notation) for c in before.constraints]

    def along(t: int) -> bool:
        factor = syntax.number(t)
        ray = [s._replace(value=syntax.multiply([factor, s.value])) for s in back]
        loss = syntax.apply("/", syntax.multiply([factor, factor, root, root]), syntax.number(2))
        value = syntax.subtract(syntax.multiply([factor, linear]), loss)
        rooms = [
            (a.room, syntax.multiply([factor, b.room]) if c.expr.has("multiplier") else b.room)
            for a, b, c in zip(old, cone, before.constraints, strict=True)
        ]
        return sampler.agree([(notation.write(before.objective), value), *rooms], ray)

    back, named = sampler.settings(step.gone), sampler.settings(step.new)
    return (
        fixed.is_equality == squaring.inverted
        and [link.cone for link in old] == [link.cone for link in cone]
        and sampler.always(lambda point: at_most(0, point.evaluate(root).item()), [root])
        and all(map(along, (1, 2, 3)))
        and _lies_on_its_ray(sampler, before, named, room)
    )


def _lies_on_its_ray(sampler: Sampler, dual: Dual, named: list[Setting], fixed: Node) -> bool:
    """Whether the new multipliers are one multiple of the old, for which `fixed` is 0."""
    old = list(map(sampler.notation.name_of, dual.unknowns))

    def holds(point: Point) -> bool:
        ratios = np.concatenate(
            [
                np.ravel(point.values[new.symbol.name] / point.values[entry.name])
                for new, entry in zip(named, old, strict=True)
            ]
        )
        return all(map(negligible, [*(ratios - ratios[0]), *entries(point, fixed)]))

    return sampler.always(holds, [fixed, *old], named)
