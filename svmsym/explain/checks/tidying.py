"""That a rewrite of the dual keeps its optimum.

Each feasible point before it must lead to one after it that is no worse, and the other way round.
"""

from collections.abc import Sequence

from svmsym.algebra.concrete import Point
from svmsym.algebra.terms import Expr
from svmsym.duality.constraint import Constraint
from svmsym.duality.dual import Dual
from svmsym.duality.program import Definition
from svmsym.duality.substituting import signed_entry
from svmsym.duality.tidying import Rewrite
from svmsym.explain.checks import semidefinite
from svmsym.explain.checks.constraints import of_condition
from svmsym.explain.checks.points import Setting, entries, in_standard_form, moved, residuals
from svmsym.explain.checks.proving import Prover, evidently, is_implied
from svmsym.explain.checks.sampling import Sampler
from svmsym.language import syntax
from svmsym.language.conditions import apart, only_where
from svmsym.language.problem import Symbol, WrittenConstraint
from svmsym.language.syntax import ZERO, Name, Node


def keeps_the_optimum(sampler: Sampler, rewrite: Rewrite) -> bool:
    before, after, shown = rewrite.before, rewrite.after, rewrite.shown
    write = sampler.notation.write
    gone = [symbol for symbol in before.unknowns if symbol not in after.unknowns]
    new = [symbol for symbol in after.unknowns if symbol not in before.unknowns]
    defined = [d for d in rewrite.recovery if d.symbol in before.unknowns]
    if not (
        holds_only(after, [after.objective, *(d.value for d in defined)])
        and {d.symbol for d in defined} == {d.symbol for d in rewrite.substitutions} == set(gone)
        and ([shown.symbol] if shown else []) == (new or gone)
    ):
        return False
    back, repairs = sampler.settings(defined), sampler.settings(rewrite.repairs)
    named = sampler.settings([shown] if shown else [])
    definitions = [
        (only_where(apart(s.value)[0], Name(s.symbol.name, s.indices)), s.value) for s in named
    ]
    values = (write(before.objective), write(after.objective))
    lagrangians = (write(before.lagrangian), write(after.lagrangian))
    everything = sampler.settings(rewrite.recovery)
    backward = (
        sampler.agree([values, lagrangians, *definitions], everything)
        and (
            defined == list(rewrite.substitutions)
            or sampler.agree([values, *definitions], sampler.settings(rewrite.substitutions))
        )
        and implies(sampler, after, before, back, repairs)
        and _repairs_do_no_harm(sampler, rewrite)
    )
    if not backward:
        return False
    if new:
        return sampler.agree([values], named) and implies(sampler, before, after, named)
    # Without a new multiplier, a point leads forward once the one that goes has its defined value.
    # A power has no difference quotient at 0, so a multiplier that is set to 0 is left free for it.
    free = [s for s in everything if not (rewrite.rule == "zero" and s.symbol in gone)]
    return implies(sampler, before, after, back) and all(
        (
            # In a multiplier that no condition holds, a concave function is best where it is flat.
            all(d.symbol not in c.expr.symbols for c in before.constraints)
            or _is_fixed(sampler, rewrite, d, back)
            or _is_best_at_zero(sampler, before, d)
        )
        and sampler.differentiates(lagrangians[0], d.symbol, ZERO, free)
        for d in defined
    )


def holds_only(dual: Dual, exprs: list[Expr]) -> bool:
    """Whether these and the dual's conditions hold nothing but data and the dual's unknowns."""
    symbols = {s for expr in (*exprs, *(c.expr for c in dual.constraints)) for s in expr.symbols}
    return all(s.role in ("given", "size") or s in dual.unknowns for s in symbols)


def stated_signs(dual: Dual) -> dict[Constraint, str]:
    """The conditions which say that every entry of a multiplier is nonnegative, with its name."""
    return {c: symbol.name for c in dual.constraints if (symbol := signed_entry(dual, c))}


def implies(
    sampler: Sampler,
    source: Dual,
    target: Dual,
    settings: Sequence[Setting],
    repairs: Sequence[Setting] = (),
) -> bool:
    """Whether the settings and then the repairs take the source's feasible points to the target's.

    Most conditions of the target are one of the source's, or vanish. Any other needs a proof.
    """
    notation = sampler.notation
    changed = {setting.symbol for setting in (*settings, *repairs)}
    stated = [{(c.expr, c.cone) for c in dual.constraints} for dual in (source, target)]
    shared = {(e, kind) for e, kind in stated[0] & stated[1] if changed.isdisjoint(e.symbols)}
    known = [of_condition(c, notation) for c in source.constraints]
    changes = (c for c in target.constraints if (c.expr, c.cone) not in shared)
    claims = [of_condition(c, notation) for c in changes]
    unmatched: dict[WrittenConstraint, None] = {}

    def sort_out(point: Point) -> bool:
        given, repaired = residuals(point, known), moved(point, repairs)
        unmatched.update(
            {link: None for link in claims if not residuals(repaired, [link]) <= given}
        )
        return not any(link.is_equality or link.is_semidefinite for link in unmatched)

    trees = [link.residual for link in (*known, *claims)]
    if claims and not sampler.always(sort_out, [*trees, *(r.value for r in repairs)], settings):
        return False
    if not unmatched:
        return True
    inequalities = (of_condition(c, notation) for c in source.inequalities)
    premises = [link.residual for link in inequalities]
    doubtful = [link.residual for link in unmatched]
    prover = Prover(sampler, stated_signs(source).values())
    return all(
        is_implied(-value, rooms)
        for point in prover.points([*premises, *doubtful, *(r.value for r in repairs)], settings)
        for rooms in [[-v for premise in premises for v in entries(point, premise)]]
        for claim in doubtful
        for value in entries(moved(point, repairs), claim)
    )


def _is_fixed(sampler: Sampler, rewrite: Rewrite, gone: Definition, back: list[Setting]) -> bool:
    """Whether an equality holds at the defined value, and has a slope that allows no other."""
    notation, before = sampler.notation, rewrite.before
    exprs = [before.objective, *(c.expr for c in before.constraints)]
    uses = [expr for expr in exprs if gone.symbol in expr.symbols]
    # An entry that stands nowhere needs no value.
    is_partial = all(expr.has_conditions for expr in uses)
    standing = list(map(notation.written, uses)) if is_partial else [notation.name_of(gone.symbol)]

    def fixes(tree: Node) -> bool:
        for point in Prover(sampler).points([tree, *standing]):
            present = {s for t in standing for v in entries(point, t) for s in v.free_symbols}
            left = present.intersection(point.values[gone.symbol.name].flat)
            rows = ((row, row.free_symbols & left) for row in entries(point, tree))
            alone = [(row, own.pop()) for row, own in rows if len(own) == 1]
            if left - {entry for row, entry in alone if evidently(row.diff(entry), "nonzero")}:
                return False
        return sampler.agree([(tree, ZERO)], back)

    equalities = rewrite.before.equalities
    own = [c for c in equalities if gone.symbol in c.expr.symbols]
    own.sort(
        key=lambda c: any(c.multiplier == kept.multiplier for kept in rewrite.after.constraints)
    )
    return any(fixes(of_condition(c, sampler.notation).residual) for c in own)


def _is_best_at_zero(sampler: Sampler, dual: Dual, gone: Definition) -> bool:
    """Whether the multiplier is ≥ 0, and lowering it harms neither the value nor a condition."""
    signs = stated_signs(dual)
    if gone.value or gone.symbol.name not in signs.values():
        return not gone.value and semidefinite.is_best_at_zero(sampler, dual, gone.symbol)
    others = [c for c in dual.constraints if signs.get(c) != gone.symbol.name]
    return never_gains(sampler, dual, [gone.symbol], others)


def _repairs_do_no_harm(sampler: Sampler, rewrite: Rewrite) -> bool:
    """Whether the repairs lower multipliers by one amount, which cannot lower the value."""
    lowered = [d for d in rewrite.repairs if d.symbol in rewrite.before.unknowns]
    if not lowered:
        return True
    others = sampler.settings(d for d in rewrite.repairs if d not in lowered)
    amounts = [
        syntax.subtract(Name(s.symbol.name, s.indices), s.value) for s in sampler.settings(lowered)
    ]
    return (
        len({d.indices for d in lowered}) == 1
        and sampler.agree([(amount, amounts[0]) for amount in amounts], others)
        and Prover(sampler, stated_signs(rewrite.after).values()).follows(amounts[0], (), others)
        and never_gains(sampler, rewrite.before, [d.symbol for d in lowered], [])
    )


def never_gains(
    sampler: Sampler, dual: Dual, raised: list[Symbol], conditions: list[Constraint]
) -> bool:
    """Whether raising these multipliers together helps neither the value nor the conditions."""
    prover, notation = Prover(sampler, stated_signs(dual).values()), sampler.notation
    touched = (c for c in conditions if not c.expr.symbols.isdisjoint(raised))
    links = [
        in_standard_form(notation.write(-dual.objective)),
        *(of_condition(c, notation) for c in touched),
    ]
    return all(
        evidently(slope, "zero" if link.is_equality or link.is_semidefinite else "nonnegative")
        for link in links
        for rows in prover.slopes(link.residual, *raised)
        for slope in {slope for row in rows for slope in row}
    )
