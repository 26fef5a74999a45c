"""What a wrong line should have been. Each guess is tested before it is shown."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from svmsym.algebra.collecting import tidy
from svmsym.algebra.notation import Notation
from svmsym.algebra.rewriting import expand
from svmsym.algebra.terms import Expr, fresh
from svmsym.duality.constraint import Constraint
from svmsym.duality.dual import written_constraints
from svmsym.duality.substituting import solved_for
from svmsym.explain.steps import Formula, chain_formula, prose
from svmsym.grading.samples import SIMPLE
from svmsym.grading.working.functions import OPTIMUM, SLOPE, VALUE
from svmsym.grading.working.lagrangian import multiples
from svmsym.grading.working.marks import Counterexample
from svmsym.grading.working.regions import Claim, Region, Sample
from svmsym.language import syntax
from svmsym.language.paper.trees import factors_of
from svmsym.language.problem import Problem
from svmsym.language.syntax import Apply, Name, Node, Number

DECIMALS = 6


def at_first_indices(expr: Expr, notation: Notation) -> Expr:
    """A statement on αᵢ and one on αₖ must look alike to be compared."""
    copies = {index: fresh(index.set) for index in notation.ordered(expr.free)}
    return expr.renamed(copies).renamed(notation.name_for(copies.values()))


def nearest(expr: Expr, others: Sequence[Expr], notation: Notation) -> tuple[int, int] | None:
    """The place of the one most like a multiple of it, and by how many terms they differ."""

    def varying(own: Expr) -> set[str]:
        return {s.name for s in own.symbols if s.role in ("unknown", "multiplier")}

    expr, ranks = at_first_indices(expr, notation), []
    for place, other in enumerate(at_first_indices(own, notation) for own in others):
        if shared := varying(expr) & varying(other):
            likeness = Fraction(len(shared), len(varying(expr) | varying(other)))
            is_alike = expr.is_vector == other.is_vector
            distance = min(d for d, _ in multiples(expr, other)) if is_alike else len(other)
            ranks.append((distance > 0, -likeness, distance + (expr.free != other.free), place))
    return (min(ranks)[3], min(ranks)[2]) if ranks else None


def rescaled(claim: Claim, region: Region) -> Node | None:
    """The right side with another number before one of its terms, if that mends the claim."""
    terms = syntax.addends(claim.right)
    for place, term in enumerate(terms):
        lack, size = (
            np.concatenate([sample.value(tree, claim.indices).ravel() for sample in region.samples])
            for tree in (syntax.subtract(claim.left, claim.right), term)
        )
        if lack.shape != size.shape or not np.isfinite(ratio := lack @ size / (size @ size)):
            continue
        factor = 1 + Fraction(float(ratio)).limit_denominator(SIMPLE)
        is_negative, rest = syntax.unsigned(term)
        notation = region.notation
        has_number = any(isinstance(part, Number) for part in factors_of(rest)) or (
            isinstance(rest, Apply) and rest.head == "/"
        )
        new = syntax.multiply([syntax.number(abs(factor)), rest])
        new = syntax.negate(new) if is_negative != (factor < 0) else new
        if not factor or (has_number and factor != -1):
            new = notation.write(notation.read(term) * factor)
        mended = syntax.add([*terms[:place], new, *terms[place + 1 :]])
        if (factor or terms[1:]) and region.test(replace(claim, right=mended)) is True:
            return mended
    return None


def like(claim: Claim, zero: Expr, notation: Notation) -> Node:
    """The equation zero = 0, solved for the name that the claim has on its left if that can be."""
    zero = at_first_indices(zero, notation)
    if isinstance(claim.left, Name) and claim.left.name in notation.symbols:
        symbol = notation.symbols[claim.left.name]
        if own := solved_for(zero, symbol, notation.ordered(zero.free)):
            name = Name(symbol.name, notation.names(own.indices))
            return syntax.relate(name, "==", notation.write(tidy(expand(own.value))))
    return syntax.relate(notation.write(tidy(zero)), "==", syntax.ZERO)


def equation(left: Node, right: Node) -> tuple[Formula]:
    return (Formula(syntax.relate(shown(left), "==", right)),)


def constraint_formulas(domain: Sequence[Constraint], notation: Notation) -> Iterator[Formula]:
    links = tuple(written_constraints(tuple(domain), notation))
    whole = Problem("", {}, (), (), "maximize", syntax.ZERO, links)
    for place, chain in enumerate(whole.statements()):
        yield chain_formula(chain, "" if place else "subject to")


def shown(node: Node) -> Node:
    """With L and its derivatives as they are written."""
    if not isinstance(node, Name):
        return syntax.map_children(node, shown)
    if node.name.startswith(SLOPE):
        return syntax.apply("partial", Name("L"), replace(node, name=node.name.removeprefix(SLOPE)))
    return Name({VALUE: "L", OPTIMUM: "p_star"}.get(node.name, node.name), node.indices)


def counterexample(
    claim: Claim, sample: Sample, conditions: Sequence[Claim] = ()
) -> Counterexample:
    """The values that the claim depends on, and its two sides at the first place where it fails."""
    place = tuple(np.argwhere(sample.outcomes(claim, conditions) > 1)[0][: len(claim.indices)])
    left, right = (
        _number(sample.value(s, claim.indices)[place]) for s in (claim.left, claim.right)
    )
    at = ", ".join(f"{i} = {n + 1}" for i, n in zip(claim.indices, place, strict=True))
    opening = f"At {at}," if at else "Here"
    stands_for = (sample.meanings[name][0] for name in claim.names & sample.meanings.keys())
    names = claim.names.union(*map(syntax.names_in, stands_for), *(c.names for c in conditions))
    everything = sample.instance.floats | sample.values
    values = {name: np.round(v, DECIMALS) + 0.0 for name, v in everything.items() if name in names}
    if claim.names & sample.meanings.keys() and len(syntax.names_in(claim.left)) == 1:
        text = prose(
            "{} {} is {}, but your formula gives {}.", opening, shown(claim.left), left, right
        )
    else:
        text = prose("{} the left side is {} and the right side is {}.", opening, left, right)
    return Counterexample(values, text)


def _number(entries: np.ndarray) -> str:
    texts = [f"{round(float(entry), DECIMALS + 3) + 0.0:.10g}" for entry in entries]
    short = [f"{float(text):.{DECIMALS}g}".replace("-", "−") for text in texts]
    return short[0] if len(short) == 1 else f"({', '.join(short)})"
