"""A vector multiplier as a combination of the data, so that a kernel can take their place.

If r = Σᵢ uᵢxᵢ − z got its name under a square, stationarity makes its multiplier θ a multiple of r.
So θ is sought among those vectors, with a copy of the numbers u in its place. That is Dorn's dual.
"""

from svmsym.algebra.notation import Notation
from svmsym.algebra.rewriting import expand, substitute
from svmsym.algebra.terms import ref
from svmsym.duality.additions import Change
from svmsym.duality.dual import Dual
from svmsym.duality.elimination import Elimination
from svmsym.duality.program import Definition, is_multiplier, is_unknown
from svmsym.duality.shortening.shortening import Shortening
from svmsym.duality.substituting import solved_for, substituted
from svmsym.language.problem import Symbol

FOR_COPIES = ("gamma", "lambda", "kappa", "omega")


def hidden_vectors(dual: Dual) -> list[Symbol]:
    """The dual's vectors in the space to which a kernel applies, or those of its equalities."""
    symbols = [*dual.unknowns, *(c.origin for c in dual.constraints if c.multiplier.is_vector)]
    return [symbol for symbol in symbols if symbol.is_vector and not symbol.space]


def spanned(
    dual: Dual, changes: list[Change], eliminations: list[Elimination], notation: Notation
) -> Shortening | None:
    """None unless that leaves the dual with no such vector. `new` is in the primal's unknowns."""
    hidden = hidden_vectors(dual)
    named = {c.definition.symbol: c.definition.value for c in changes if c.rule == "square"}
    formulas = []
    for step in (e for e in eliminations if e.rule == "quadratic" and e.unknown in named):
        own, value = list(filter(is_multiplier, step.value.symbols)), named[step.unknown]
        is_of_data = not any(s.is_vector and is_unknown(s) for s in value.symbols)
        if len(own) == 1 and own[0] in hidden and is_of_data:
            formulas.append(solved_for(expand(step.value - value), own[0], step.indices))
    gone = list(filter(None, formulas))
    if not hidden or {d.symbol for d in gone} != set(hidden):
        return None
    copies = []
    for unknown in sorted({s for d in gone for s in d.value.symbols if is_unknown(s)}):
        at = notation.indices_of(unknown)
        copy = notation.declare(notation.unused(*FOR_COPIES), "multiplier", at)
        copies.append(Definition(copy, at, ref(unknown, at)))
        gone = [
            Definition(d.symbol, d.indices, substitute(d.value, unknown, at, ref(copy, at)))
            for d in gone
        ]
    after = dual
    for place, definition in enumerate(gone):
        after = substituted(after, definition, *(d.symbol for d in copies if not place))
    return Shortening("span", dual, after, tuple(gone), tuple(copies))
