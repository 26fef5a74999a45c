"""A norm beside a linear term: c‖u‖ + ⟨r, u⟩ has the infimum 0 if ‖r‖ ≤ c, and else −∞.

The vector u may be made of several unknowns, and its squares may have weights p. Then ‖r‖ is the
dual norm, whose weights are 1/p.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

from svmsym.algebra.building import hold, inner, power
from svmsym.algebra.notation import Notation
from svmsym.algebra.rewriting import derivative, expand_around_squares, flatten, gather, squared_in
from svmsym.algebra.scalars import as_nonnegative
from svmsym.algebra.terms import Expr, Factor, Index, total
from svmsym.duality.constraint import Part, length
from svmsym.duality.program import has_unknown


@dataclass(frozen=True)
class NormTerm:
    """Σ_indices c‖u‖ in a function, whose `rest` has the gradient r by u.

    Each of `parts` is an entry of one unknown, and `slopes` are the parts of r.
    """

    coefficient: Expr
    indices: tuple[Index, ...]
    parts: tuple[Part, ...]
    slopes: tuple[Expr, ...]
    rest: Expr

    @property
    def entries(self) -> list[Factor]:
        return [next(part.expr.factors()) for part in self.parts]

    @property
    def dual_parts(self) -> tuple[Part, ...]:
        """Those of ‖r‖."""
        pairs = zip(self.parts, self.slopes, strict=True)
        return tuple(replace(p, expr=r, weight=power(p.weight, -1)) for p, r in pairs)

    @property
    def room(self) -> Expr:
        """c − ‖r‖."""
        return self.coefficient - length(self.dual_parts)

    @property
    def value(self) -> Expr:
        """c‖u‖ + ⟨r, u⟩. With room ≥ 0, it is 0 exactly if −r is a subgradient of c‖u‖."""
        pairs = zip(self.parts, self.slopes, strict=True)
        linear = (inner(r, part.expr).summed(part.bound) for part, r in pairs)
        return total([hold(self.coefficient) * length(self.parts), *linear])


def radicand(factor: Factor) -> Expr:
    """What stands under the root, if this factor has the exponent ½."""
    return flatten(factor.args[0] if factor.head == "group" else factor.expr(), has_unknown)


def norm_terms(function: Expr, notation: Notation) -> Iterator[NormTerm]:
    """Each norm that is taken of whole unknowns, if they stand under no other root."""
    roots = [found for found in gather(function, has_unknown) if _root(found.key)]
    for bound, key, coefficient in roots:
        others = (other.key.symbols for other in roots if other.key != key)
        is_shared = any(s.role == "unknown" for own in others for s in own & key.symbols)
        factor = _root(key)
        if factor is None or is_shared or not (parts := _parts(radicand(factor), bound)):
            continue
        first = next(parts[0].expr.factors())
        declared = zip(first.indices, notation.indices_of(first.symbol), strict=True)
        naming = {index: name for index, name in declared if index in bound}
        parts = tuple(part.mapped(partial(Expr.renamed, mapping=naming)) for part in parts)
        rest = function - (key * coefficient).summed(bound)
        entries = (next(part.expr.factors()) for part in parts)
        slopes = (expand_around_squares(derivative(rest, e.symbol, e.indices)) for e in entries)
        indices = notation.ordered(naming.values())
        yield NormTerm(coefficient.renamed(naming), indices, parts, tuple(slopes), rest)


def _root(key: Expr) -> Factor | None:
    match list(key.powers()):
        case [(factor, exponent)] if exponent == Fraction(1, 2):
            return factor
    return None


def _parts(squares: Expr, outer: tuple[Index, ...]) -> tuple[Part, ...]:
    """The squares under a root, if each is of another unknown and meets each entry of it once."""
    parts: list[Part] = []
    for bound, key, weight in gather(squares, has_unknown):
        bases = [squared_in(*pair) for pair in key.powers()]
        if len(bases) != 1 or bases[0] is None or not is_whole(bases[0], {*outer, *bound}):
            return ()
        parts.append(Part(bases[0], as_nonnegative(weight) or weight, bound))
    return tuple(parts) if len({part.expr.symbols for part in parts}) == len(parts) else ()


def is_whole(expr: Expr, indices: set[Index]) -> bool:
    """Whether this is an unknown, which runs once over all its entries as the indices run."""
    entry = next(expr.factors())
    return entry.head == "ref" and expr == entry.expr() and sorted(entry.indices) == sorted(indices)
