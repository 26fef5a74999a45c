"""Reformulating a term that is no curve of one affine expression.

It may be a perspective, whose arguments must be lone unknowns. Or it may be a monotone function of
something convex or concave, which a new unknown then bounds.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager
from fractions import Fraction
from typing import Protocol

from svmsym.algebra import arrays
from svmsym.algebra.building import ONE, ZERO, call, divide, hold, power, product, raised, rebuilt
from svmsym.algebra.building import square as squared
from svmsym.algebra.rewriting import degree, expand, flatten, flatten_lone, squared_in
from svmsym.algebra.signs import is_nonnegative, is_positive
from svmsym.algebra.terms import Expr, Factor, Index, constant, total
from svmsym.duality import refusals
from svmsym.duality.curves import NoCurveError, bare_unknown
from svmsym.duality.facts import domain, follows
from svmsym.duality.norms import is_array_norm
from svmsym.duality.perspectives import in_lowest, is_affine, is_whole_number, powers_of, ratio_in
from svmsym.duality.program import Program, has_unknown, is_unknown
from svmsym.duality.squares import complete_squares
from svmsym.language.functions import CONCAVE, CONVEX, FUNCTIONS, POWER
from svmsym.language.problem import Symbol

TWO, HALF = constant(2), Fraction(1, 2)


class Rewriter(Protocol):
    """The reformulation that is under way."""

    program: Program
    place: refusals.Place
    floored: set[Symbol]
    scales: list[Symbol]

    def attempt(self) -> AbstractContextManager[None]:
        """If the block raises `NoCurveError`, all that it did is undone."""

    def convex(self, expr: Expr) -> Expr: ...

    def lone(self, base: Expr, indices: Collection[Index], is_new: bool = False) -> Expr:
        """An unknown with at least these indices that equals the affine base."""

    def bounding(self, expr: Expr, side: int) -> Expr:
        """A new unknown above a convex expression (1) or below a concave one (−1)."""

    def monotone(self, core: Expr, bounds: dict[Symbol, int], floors: list[bool]) -> Expr: ...

    def keep_nonnegative(self, variable: Expr) -> None: ...


def composed(rewriter: Rewriter, core: Expr) -> Expr:
    """The core is ± a product of factors that hold unknowns."""
    is_product = len(powers_of(core).exponents) > 1
    for rule in (_ratio, _product) if is_product else (_written_out_norm, _nested):
        with rewriter.attempt():
            return rule(rewriter, core)
    raise NoCurveError


def _is_bounded(program: Program, base: Expr, by_domains: bool = True) -> bool:
    """Whether the constraints, or the domains of the functions, keep the base from below 0."""
    facts = [c.expr for c in program.inequalities]
    if by_domains:
        facts += [own for function in (program.objective, *facts) for own in domain(function)]
    if is_nonnegative(base) or follows(base, facts):
        return True
    return all(
        follows(term.body(), facts) or is_nonnegative(term.body()) for term in expand(base).opened()
    )


def _ratio(rewriter: Rewriter, core: Expr) -> Expr:
    """The relative entropy u·log(u/v) is only defined for u, v ≥ 0. v·exp(u/v) needs v ≥ 0."""
    if (ratio := ratio_in(core)) is None:
        raise NoCurveError
    if any(
        _is_bounded(rewriter.program, -part)
        for part in (ratio.v, ratio.u)[: 1 + (ratio.head == "log")]
    ):
        raise NoCurveError
    if ratio.head == "exp" and not _is_bounded(rewriter.program, ratio.v):
        raise refusals.unsigned_scale(rewriter.place, core, ratio.v)
    u = rewriter.lone(ratio.u, core.free)
    bare = bare_unknown(ratio.v)
    weight = divide(ratio.v, bare) if bare and ratio.head == "log" else ONE
    weight = weight if is_positive(weight) and not weight.has("unknown") else ONE
    v = _scale(rewriter, divide(ratio.v, weight), u)
    return ratio._replace(u=u, v=v * weight).value


def _scale(rewriter: Rewriter, base: Expr, *others: Expr, indices: Collection[Index] = ()) -> Expr:
    """As a lone unknown that is none of the others."""
    is_shared = any(not base.symbols.isdisjoint(other.symbols) for other in others)
    scale = rewriter.lone(base, indices, is_shared)
    rewriter.scales += scale.symbols
    return scale


def _product(rewriter: Rewriter, core: Expr) -> Expr:
    """A product of powers, which is convex, or concave and negated, by its exponents."""
    program = rewriter.program
    data, exponents = powers_of(core, lambda b: -1 if _is_bounded(program, -b) else 1)
    side = CONVEX if is_nonnegative(data) else CONCAVE if is_nonnegative(-data) else 0
    (base, exponent), *others = _in_leaving_order(dict(map(_with_norm, exponents.items())), side)
    is_even = side == CONVEX and is_whole_number(exponent * HALF) and is_positive(exponent)
    for own in [*([] if is_even else [base]), *(other for other, _ in others)]:
        if not _is_bounded(program, own):
            if not is_affine(own):
                rewriter.bounding(own, CONCAVE)  # Otherwise own ≥ 0 is no convex constraint.
            raise refusals.unsigned_scale(rewriter.place, core, own)
    if exponent == TWO and (vector := _under_square(base)):
        done = [squared(first := rewriter.lone(vector, core.free))]
    else:
        base = call("abs", base) if is_even and not _is_bounded(program, base) else base
        first = _argument(rewriter, base, exponent * side, core.free)
        if not is_affine(base) or is_whole_number(exponent):
            rewriter.floored |= first.symbols
        elif is_positive(in_lowest(exponent - 1)) and not _is_bounded(
            program, base, by_domains=False
        ):
            rewriter.keep_nonnegative(first)
        done = [raised(first, exponent)]
    for place, (base, exponent) in enumerate(others, 1):
        indices = core.free if place < len(others) else ()
        if is_affine(base):
            scale = _scale(rewriter, base, *done, indices=indices)
        else:
            scale = _argument(rewriter, base, exponent * side, indices)
            rewriter.scales += scale.symbols
        done.append(raised(scale, exponent))
    return product([data, *done])


def _argument(rewriter: Rewriter, base: Expr, trend: Expr, indices: Collection[Index]) -> Expr:
    """The term rises with the base if the trend is positive, and else falls."""
    if is_affine(base):
        return rewriter.lone(base, indices)
    bound = rewriter.bounding(base, CONVEX if is_positive(trend) else CONCAVE)
    return bound if bound.free >= set(indices) else rewriter.lone(bound, indices)


def _in_leaving_order(exponents: dict[Expr, Expr], side: int) -> list[tuple[Expr, Expr]]:
    """The factors in an order of elimination that leaves, at each step, ± such a product again.

    The product is concave if its exponents are positive and add up to 1 at most. It is convex if
    they are all negative, or if all but one are, and they add up to 1 at least.
    """
    rising = [pair for pair in exponents.items() if is_positive(pair[1])]
    falling = [pair for pair in exponents.items() if is_positive(-pair[1])]
    spare = in_lowest((total(exponents.values()) - 1) * side)
    is_within = not spare or is_positive(spare)
    is_concave = side == CONCAVE and is_within and not falling
    is_convex = side == CONVEX and (not rising or (len(rising) == 1 and is_within))
    if len(rising) + len(falling) < max(len(exponents), 2) or not (is_concave or is_convex):
        raise NoCurveError
    # The least exponent goes first, so that a root shows the sign of what it leaves.
    rising.sort(key=lambda pair: (-len(pair[0].free), pair[1].value or 0))
    return rising + sorted(falling, key=lambda pair: -len(pair[0].free))


def _with_norm(pair: tuple[Expr, Expr]) -> tuple[Expr, Expr]:
    """A sum of squares has the greater exponent, and so fits more products, as a squared norm."""
    base, exponent = _with_squares_shown(pair[0]), pair[1]
    return (
        (power(base, HALF), exponent * 2) if any(True for _ in _squares(base)) else (base, exponent)
    )


def _with_squares_shown(expr: Expr) -> Expr:
    """A double sum such as Σᵢⱼ αᵢαⱼ⟨xᵢ, xⱼ⟩ as the square that it is, so that its sign shows."""
    form = total(s for s in expr.summands() if degree(s, is_unknown) == 2)
    squares = None if is_nonnegative(form) else complete_squares(form)
    return expr if squares is None else expr - form + squares


def _squares(expr: Expr) -> Iterator[Expr]:
    """If this is a sum of squares of what is affine, each with a nonnegative weight, those."""
    cores = [term.split(has_unknown) for term in flatten(expr, has_unknown).opened()]
    bases = [squared_in(*pair) for core, _ in cores for pair in core.factors.items()]
    is_plain = len(bases) == len(cores) and all(base and is_affine(base) for base in bases)
    if is_plain and all(is_nonnegative(weight.closed()) for _, weight in cores):
        yield from filter(None, bases)


def _under_square(base: Expr) -> Expr | None:
    """The affine number or vector whose square is that of the base."""
    if is_affine(base):
        return base
    inner = next(_squares(whole := flatten_lone(power(base, 2))), None)
    return inner if inner and squared(inner) == whole else None


def _single(core: Expr) -> tuple[Fraction, Factor, Fraction]:
    (term,) = core.opened()
    if len(term.factors) != 1:
        raise NoCurveError
    ((factor, exponent),) = term.factors.items()
    return term.coefficient, factor, Fraction(exponent)


def _written_out_norm(rewriter: Rewriter, core: Expr) -> Expr:
    """A power of Σₖ cₖ·gₖᵖ, with g ≥ 0 and p > 1, is a power of the p-norm of the array of g."""
    sign, factor, own = _single(core)
    if (
        factor.head not in ("group", POWER)
        or len(inner := flatten(factor.args[0], has_unknown)) > 1
    ):
        raise NoCurveError
    varying, weight = next(inner.opened()).split(has_unknown)
    data, exponents = powers_of(varying.body())
    (base, p), *others = map(_with_norm, exponents.items())
    base = call("abs", base) if is_whole_number(p * HALF) else base
    exponent = in_lowest(product([p, factor.args[1] if factor.head == POWER else ONE]) * own)
    weights = weight.closed() * data
    is_norm = (
        varying.bound and not others and is_positive(in_lowest(p - 1)) and is_nonnegative(weights)
    )
    if not is_norm or not _is_bounded(rewriter.program, base) or any(_squares(inner)):
        raise NoCurveError
    if p == TWO:
        squares = (hold(weights) * squared(rewriter.bounding(base, CONVEX))).summed(varying.bound)
        return rewriter.convex(raised(power(squares, HALF), exponent) * sign)
    entries = raised(weights, power(p, -1)) * hold(base)
    norm = call("norm_p", arrays.array(entries, varying.bound), p)
    return rewriter.convex(raised(norm, exponent) * sign)


def _nested(rewriter: Rewriter, core: Expr) -> Expr:
    """φ(g) is the least φ(t) with t ≥ g, for a convex g and a rising φ. A concave g is alike."""
    sign, factor, exponent = _single(core)
    function = FUNCTIONS.get(factor.head)
    whole = function and (function.axes or function.takes_vectors or function.has_corners)
    argument = factor.expr() if whole else factor.args[0] if factor.args else ZERO
    if not argument or is_affine(argument) or (whole and exponent == 1):
        raise NoCurveError
    argument = _with_squares_shown(argument)
    is_power = whole or factor.head == "group"
    choices = [(argument, constant(exponent), CONVEX), (argument, constant(exponent), CONCAVE)]
    choices += [(*_with_norm((argument, constant(exponent))), CONVEX)] * is_power
    for inner, own, side in dict.fromkeys(choices):
        with rewriter.attempt():
            t = rewriter.bounding(inner, side)
            curve = raised(t if is_power else rebuilt(factor, [t, *factor.args[1:]]), own)
            floors = [side == CONVEX and is_nonnegative(inner)]
            return rewriter.monotone(curve * sign, dict.fromkeys(t.symbols, side), floors)
    raise NoCurveError


def entries_under(rewriter: Rewriter, norm: Factor, body: Expr) -> Expr:
    """What a norm of a column can be taken of, in place of entries that are not affine.

    It depends on their sizes alone, and rises with each.
    """
    varying, weight = next(body.opened()).split(has_unknown)
    match list(varying.factors.items()):
        case [(Factor("abs", args=(inner,)), 1)] if len(body) == 1 and not varying.bound:
            if is_affine(inner):
                return hold(weight.closed()) * inner
    if not is_array_norm(norm) or FUNCTIONS[norm.head].axes != 1 or not is_nonnegative(body):
        raise NoCurveError
    return rewriter.bounding(body, CONVEX)
