"""Why the rules stop, in words: the term, the reason, and a remedy where one is known to work."""

from collections.abc import Callable
from dataclasses import dataclass

from svmsym.algebra import arrays
from svmsym.algebra.building import ZERO, hold
from svmsym.algebra.mirrors import around, is_semidefinite_entry
from svmsym.algebra.notation import Notation
from svmsym.algebra.quadratic_forms import form_of
from svmsym.algebra.rewriting import assuming, degree, expand, factors_in, squared_in
from svmsym.algebra.scalars import factorised
from svmsym.algebra.signs import is_nonnegative, is_nonzero, is_positive
from svmsym.algebra.terms import Expr, Factor
from svmsym.duality.constraint import Constraint
from svmsym.duality.dual import Dual
from svmsym.duality.norms import is_array_norm
from svmsym.duality.program import Program, has_unknown, is_unknown
from svmsym.duality.squares import complete_squares
from svmsym.errors import UnsupportedError
from svmsym.language import syntax
from svmsym.language.functions import POWER
from svmsym.language.problem import Symbol
from svmsym.language.raising import Raising
from svmsym.language.writer import write, write_chain

CURVATURE_OF_MATRICES = {
    "logdet": "logdet is concave, and the rules take it times a weight and in no other function.",
    "eigmax": "The largest eigenvalue is convex.",
    "eigmin": "The least eigenvalue is concave.",
    **dict.fromkeys(("nuclear", "spectral"), "A norm of an affine matrix is convex."),
}
KNOWN_TERMS = (
    "The rules know sums of squares, max, min, abs, norms, log-sum-exp, products of powers, "
    "u*log(u/v), convex functions of one affine expression, and increasing ones of a convex "
    "expression. A function such as t^3, which is convex only for t >= 0, needs that constraint. "
    "Write a convex piecewise loss as a minimum over further unknowns."
)
KNOWN_INVERSE = (
    "With unknowns in M, the rules know u^T*inv(M)*u for an affine u, where M is a definite sum of "
    "semidefinite givens, each times 1 or an unknown that is constrained to be >= 0."
)


class NotConvexError(UnsupportedError):
    """The types of the givens do not prove the problem convex."""


class EmptyDualError(UnsupportedError):
    """No multipliers give the dual function a value, so there is no dual to print."""


class StuckError(UnsupportedError):
    """The problem is convex, but an unknown cannot be minimised out in closed form."""


@dataclass(frozen=True)
class Place:
    """A constraint of the program, or its objective."""

    program: Program
    constraint: Constraint | None

    def __str__(self) -> str:
        if self.constraint is None:
            return "the objective"
        notation, link = self.program.notation, self.constraint.written
        shown = Raising(notation.symbols, notation.index_sets).chain([link])
        return f"the constraint `{write_chain(list(shown))}`"

    def quote(self, term: Expr) -> str:
        sign = self.program.sign if self.constraint is None else 1
        return f"`{self.program.notation.quote(term * sign)}`"

    @property
    def needs(self) -> str:
        if self.constraint is not None:
            return "With everything moved to the smaller side, an inequality must be convex."
        if self.program.sign > 0:
            return "What is minimised must be convex."
        return "What is maximised must be concave."


def curved_equality(place: Place, relation: str) -> NotConvexError:
    """The constraint is convex with this relation in place of its ==, or with none if it is ""."""
    fix = f" If it is tight at the optimum anyway, write it as an inequality, with `{relation}`."
    return NotConvexError(
        f"{place} is an equality that is not affine in the unknowns, so the problem is not convex."
        + fix * bool(relation)
    )


def unsigned_weight(place: Place, term: Expr, weight: Expr) -> NotConvexError:
    """The term has the right curvature where the weight is nonnegative."""
    shown = f"`{place.program.notation.quote(weight)}`"
    fix = _declaration_for(weight, is_nonnegative) or (
        f"The rules need {shown} to be nonnegative. If that holds for your data, "
        "write a new given in its place, and declare that `nonnegative`."
    )
    return NotConvexError(
        f"the term {place.quote(term)} in {place} is convex or concave by the sign of {shown}, "
        f"which the types of the givens leave open. {fix}"
    )


def _declaration_for(expr: Expr, is_proved: Callable[[Expr], bool]) -> str:
    """Advice to give some givens a sign, or "" unless the proof then goes through."""

    def suffices(symbols: list[Symbol], kind: str = "positive") -> bool:
        return bool(symbols) and is_proved(assuming(expr, symbols, kind=kind))

    givens = (s for s in expr.symbols if s.role == "given" and s.kind == "real")
    needed = sorted(symbol for symbol in givens if not (symbol.ends or symbol.structure))
    if not suffices(needed):
        return ""
    for symbol in list(needed):
        if suffices(others := [other for other in needed if other != symbol]):
            needed = others
    names = " and ".join(symbol.name for symbol in needed)
    if any(symbol.rank for symbol in needed):
        return f"Write `> 0` after the declaration of {names}."
    return f"Declare {names} `positive`{' or `nonnegative`' * suffices(needed, 'nonnegative')}."


def indefinite(place: Place, terms: Expr) -> NotConvexError:
    """For quadratic terms whose squares could not be completed."""
    weights = {summand: _weight_of_square(summand) for summand in terms.summands()}
    concave = [summand for summand, weight in weights.items() if weight and is_nonnegative(-weight)]
    if concave:
        terms, fix = concave[-1], _square_as_unknown(place.program, concave[-1])
    elif all(weights.values()):
        return unsigned_weight(place, *next(iter(weights.items())))
    else:
        fix = (
            _declaration_for(terms, lambda form: complete_squares(form) is not None)
            or _semidefinite_given(terms)
            or _root_of_product(place, terms)
            or "The rules need a sum of squares, or of forms u^T*P*u with P declared `psd` or `pd`."
        )
    return NotConvexError(
        f"the quadratic part {place.quote(terms)} of {place} is not provably of the right "
        f"curvature. {place.needs} {fix}".strip()
    )


def _weight_of_square(summand: Expr) -> Expr:
    """The c of c·u² or of c·uᵀPu with a semidefinite P, and 0 for any other term."""
    if form := form_of(summand):
        return ZERO if form.weight.has("unknown") else form.weight
    core, weight = next(summand.opened()).split(has_unknown)
    first, *others = core.factors.items()
    return weight.closed() if squared_in(*first) and not others else ZERO


def _square_as_unknown(program: Program, summand: Expr) -> str:
    """Advice for a term in R², if R stands nowhere else but squared or in a bound R ≥ 0."""
    entry = next(filter(has_unknown, summand.factors()))
    rooms = (c.expr for c in program.constraints if not (c.is_inequality and _is_entry(c.expr)))
    powers = (pair for expr in (program.objective, *rooms) for pair in expand(expr).powers())
    uses = {(factor.head, power) for factor, power in powers if entry.symbol in factor.symbols}
    if uses != {("ref", 2)}:
        return ""
    name = entry.symbol.name
    return f"As {name} only occurs squared, make its square the unknown, and keep that >= 0."


def _is_entry(expr: Expr) -> bool:
    """Whether it is one entry of one symbol, and nothing more."""
    return any(factor.head == "ref" and expr == factor.expr() for factor in expr.factors())


def _root_of_product(place: Place, terms: Expr) -> str:
    """Advice for a constraint u·v ≥ c, whose c is data that may be positive."""
    if place.constraint is None or len(terms) > 1:
        return ""
    core, weight = next(terms.opened()).split(has_unknown)
    offset = expand(place.constraint.expr + terms)
    is_product = len(core.factors) == 2 and not core.bound and is_nonnegative(-weight.closed())
    if not is_product or offset.has("unknown") or is_nonnegative(offset):
        return ""
    return "If u >= 0 and v >= 0 are constraints, write u*v >= c as sqrt(u*v) >= sqrt(c)."


def _semidefinite_given(terms: Expr) -> str:
    """Advice for a term c·uᵀPu whose given P is not declared semidefinite."""
    for term in expand(terms).opened():
        for factor in term.factors:
            ends, name = factor.indices[-2:], factor.symbol.name
            is_summed = factor.symbol.role == "given" and len(set(ends) & set(term.bound)) == 2
            if not is_summed or ends[0].set != ends[1].set or is_semidefinite_entry(factor):
                continue
            if not (halves := around(term, factor, {ends[0]: ends[1]})):
                continue
            if is_nonnegative(-halves.weight):
                return f"If {name} is negative semidefinite, write it as minus a `psd` given."
            return f"If {name} is positive semidefinite, declare it `psd`, or `pd` if definite."
    return ""


def undefined_matrix(program: Program, call: Factor) -> UnsupportedError:
    kind, word = ("definite", "pd") if call.head == "inv" else ("semidefinite", "psd")
    matrix = arrays.entries(call.args[0])[0]
    if call.has("unknown"):
        fix = KNOWN_INVERSE if call.head == "inv" else "The rules take it only of a matrix of data."
    elif _is_entry(matrix):
        fix = f"Declare {next(matrix.factors()).symbol.name} `{word}`."
    else:
        fix = f"If your data make it so, make the matrix a given of its own, declared `{word}`."
    return UnsupportedError(
        f"{call.head} takes a symmetric positive {kind} matrix, and the types of the givens do not "
        f"show that in `{quote_call(program.notation, call)}`. {fix}"
    )


def quote_call(notation: Notation, call: Factor) -> str:
    """A function that gives a matrix, without the indices of the entry."""
    (whole,) = syntax.children(notation.written(call.expr()))
    return write(Raising(notation.symbols, notation.index_sets).number(whole))


def unproved_inverse(place: Place, term: Expr) -> NotConvexError:
    return _wrong_curvature(place, term, KNOWN_INVERSE)


def _wrong_curvature(place: Place, term: Expr, known: str) -> NotConvexError:
    return NotConvexError(
        f"the term {place.quote(term)} in {place} is not provably of the right curvature. "
        f"{place.needs} {known}"
    )


def not_convex(place: Place, term: Expr) -> NotConvexError:
    for factor in term.factors():
        if factor.head in CURVATURE_OF_MATRICES and has_unknown(factor):
            return _wrong_curvature(place, term, CURVATURE_OF_MATRICES[factor.head])
    core, weight = next(term.opened()).split(has_unknown)
    is_negated = is_positive(-weight.closed())
    for base, p in (factor.args for factor in factors_in(term) if factor.head == POWER):
        is_open = p.has("given") and not is_nonzero(hold(p) * hold(factorised(p - 1)))
        # No range makes a power of |t| concave, or one of sin(t) convex.
        may_fit = degree(base, is_unknown) == 1 or (is_nonnegative(base) and not is_negated)
        if is_open and may_fit:
            is_whole_term = [(f.head, e) for f, e in core.factors.items()] == [(POWER, 1)]
            return _open_exponent(place, term, p, is_whole_term * (-1 if is_negated else 1))
    match list(core.factors.items()):
        case [(norm, exponent)] if exponent < 0 and is_array_norm(norm) and not core.bound:
            if is_negated and place.program.sign < 0 and term == place.program.objective:
                return NotConvexError(
                    f"the objective {place.quote(term)} is not concave. Minimise "
                    f"`{place.program.notation.quote(norm.expr())}` instead, which finds the same "
                    "point."
                )
    return _wrong_curvature(place, term, KNOWN_TERMS)


def _open_exponent(place: Place, term: Expr, exponent: Expr, curvature: int) -> NotConvexError:
    """The power must be convex (1) or concave (−1). With 0, it is only a part of the term."""
    p = place.program.notation.quote(exponent)
    name = min(symbol.name for symbol in exponent.symbols if symbol.role == "given")
    fix = f"Declare a range of {name} that settles this."
    if curvature:
        needed = f"{p} > 1" if curvature > 0 else f"0 < {p} < 1"
        fix = f"Declare a range of {name} that keeps `{needed}`."
        fix = f"Declare `given {needed}`." if _is_entry(exponent) else fix
    return NotConvexError(
        f"the curvature of the term {place.quote(term)} in {place} depends on the exponent `{p}`. "
        "A power is convex for an exponent above 1 or below 0, and concave between. "
        f"{place.needs} {fix}"
    )


def unsigned_scale(place: Place, term: Expr, base: Expr) -> NotConvexError:
    sign = f"{place.program.notation.quote(base)} >= 0"
    return NotConvexError(
        f"the term {place.quote(term)} in {place} is only of the right curvature where {sign}, "
        f"which the constraints leave open. Add the constraint `{sign}`."
    )


def unknown_order(place: Place, term: Expr, order: Expr) -> NotConvexError:
    p = place.program.notation.quote(order)
    needs = f"the rules for {place.quote(term)} in {place} need {p} > 1"
    if order.has("unknown"):
        return NotConvexError(f"the order of {place.quote(term)} in {place} must be a given.")
    fix = "Declare ranges for its givens that ensure it."
    fix = f"Declare `given {p} > 1`." if _is_entry(order) else fix
    return NotConvexError(f"{needs}, which the types of the givens leave open. {fix}")


def never_stationary(program: Program, unknown: Symbol) -> UnsupportedError:
    return EmptyDualError(
        f"whatever the multipliers, ∂L/∂{unknown.name} is never 0. So the problem has no optimum: "
        f"the objective goes on {'falling' if program.sign > 0 else 'rising'} as {unknown.name} "
        f"moves one way. Is a constraint on {unknown.name} missing, or the wrong way round?"
    )


def empty_dual(dual: Dual, notation: Notation) -> UnsupportedError | None:
    """If a constraint of the dual plainly cannot hold, its formulas may have no value anywhere."""
    for constraint in dual.constraints:
        expr = expand(constraint.expr)
        sides = () if expr.is_vector or constraint.is_semidefinite else constraint.cone.sides
        if any(is_positive(-expr * side) for side in sides):
            origin = constraint.origin.name
            return EmptyDualError(
                f"no multipliers meet the condition `{notation.quote(expr)} "
                f"{constraint.cone.relation} 0`, which comes from {origin}. So the problem has no "
                "optimum. Is a constraint missing, or the wrong way round?"
            )
    return None


def stuck(program: Program, unknown: Symbol, terms: Expr) -> StuckError:
    name, origin = unknown.name, ""
    if all(name not in syntax.names_in(tree) for tree in program.notation.stated):
        defining = [c for c in program.constraints if unknown in c.expr.symbols][-1:]
        origin = "".join(f", which the rules add with {Place(program, c)}," for c in defining)
    return StuckError(
        f"{name}{origin} enters the Lagrangian through `{program.notation.quote(terms)}`, and "
        f"the condition ∂L/∂{name} = 0 has no solution in closed form that the rules can "
        "find. Choose a loss whose derivative can be inverted."
    )
