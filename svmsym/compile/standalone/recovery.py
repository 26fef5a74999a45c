"""The formulas by which a printed module gets from the dual's solution to all that it returns."""

from dataclasses import replace

from svmsym.algebra.rewriting import expand
from svmsym.algebra.terms import Expr, ref, total
from svmsym.compile.compiled_dual import CompiledDual
from svmsym.duality.elimination import Elimination
from svmsym.duality.program import Definition


def recovery_formulas(functions: CompiledDual) -> list[Definition]:
    """Last come the unknowns that only the shortest dual has, unless that one is rescaled."""
    duality = functions.duality
    shifts = {e.unknown: _shift(e) for e in duality.eliminated_by("conjugate")}
    recovery = [
        replace(d, value=d.value + shifts[d.symbol]) if d.symbol in shifts else d
        for d in functions.recovery
    ]
    is_scaled = any(step.rule == "scale" for step in duality.shortenings)
    shown = [d for step in duality.shortenings if not is_scaled for d in step.new]
    return [*recovery, *functions.slacks, *shown]


def _shift(elimination: Elimination) -> Expr:
    """What the domain of a conjugate adds to the minimiser of α·φ(u) − r·u, for a multiplier α.

    Where α and r both go to 0, an end ±(r − α·slope) ≥ 0 of that domain is active. Its multiplier z
    enters the conditions of optimality as a change of u by ∓z.
    """
    ends = elimination.constraints if elimination.divisor.has("multiplier") else ()
    # The gradient holds −r, so the sign of r in an end is the one at which the two cancel.
    return total(
        ref(end.multiplier, end.indices)
        * min((1, -1), key=lambda sign: len(expand(end.expr - elimination.gradient * sign)))
        for end in ends
    )
