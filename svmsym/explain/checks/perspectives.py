"""That the scale of a perspective is never negative."""

import sympy

from svmsym.duality.pipeline import Duality
from svmsym.explain.checks.points import entries
from svmsym.explain.checks.proving import Prover, is_implied
from svmsym.explain.checks.sampling import Sampler
from svmsym.language import syntax
from svmsym.language.functions import must_be_positive
from svmsym.language.problem import Symbol
from svmsym.language.syntax import Apply


def is_never_negative(sampler: Sampler, duality: Duality, scale: Symbol) -> bool:
    """Whether the stated constraints and domains imply it, as a whole or term by term.

    The scale of a relative entropy is positive by the definition of that function.
    """
    parts = syntax.walk(duality.program.written_lagrangian)
    logarithms = (part for part in parts if isinstance(part, Apply) and part.head == "log")
    if any(scale.name in syntax.names_in(logarithm) for logarithm in logarithms):
        return True
    stated, entry = duality.squared, sampler.notation.name_of(scale)
    rooms = [c.written.room for c in stated.inequalities]
    premises = [*rooms, *(a for tree in (stated.written, *rooms) for a in must_be_positive(tree))]
    best = sampler.settings(change.definition for change in duality.changes)
    for point in Prover(sampler).points([entry, *premises], best):
        known = [value for premise in premises for value in entries(point, premise)]
        for value in entries(point, entry):
            terms = sympy.Add.make_args(sympy.expand(value))
            if not (is_implied(value, known) or all(is_implied(term, known) for term in terms)):
                return False
    return True
