"""The least value of ½uᵀHu − pᵀu, where a semidefinite matrix H ties the entries of u together."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

from svmsym.algebra import arrays, quadratic_forms
from svmsym.algebra.building import ONE, ZERO, divide, hold
from svmsym.algebra.collecting import varies
from svmsym.algebra.quadratic_forms import Form, diagonal_of, left_factor, scale_of
from svmsym.algebra.rewriting import assuming, degree, derivative, expand, flatten, gather
from svmsym.algebra.signs import is_nonnegative, is_positive
from svmsym.algebra.symmetry import is_definite, is_semidefinite, is_symmetric
from svmsym.algebra.terms import Expr, Factor, Index, fresh, ref, total
from svmsym.duality import refusals
from svmsym.duality.facts import follows
from svmsym.duality.program import Program, has_unknown, is_unknown
from svmsym.language.functions import GIVING_MATRICES
from svmsym.language.problem import Symbol
from svmsym.language.syntax import Node


@dataclass(frozen=True)
class Minimum:
    """It lies at `value`, is −`gain`, and takes `divisor` to be positive."""

    value: Expr
    gain: Expr
    divisor: Expr


@dataclass(frozen=True)
class Hessian:
    """H, where only the entries along one index are tied: `row` is that index of the unknown."""

    matrix: Expr
    row: Index
    column: Index
    others: tuple[Index, ...]

    def times(self, matrix: Expr, vector: Expr) -> Expr:
        return (matrix * hold(vector.renamed({self.row: self.column}))).summed([self.column])

    def half_form(self, matrix: Expr, vector: Expr) -> Expr:
        half = ONE * Fraction(1, 2)
        return Form(self.others, half, vector, matrix, self.row, self.column).expr


def hessian_of(gradient: Expr, unknown: Symbol, indices: tuple[Index, ...]) -> Hessian | None:
    if not indices or any(f.head == "dot" and unknown in f.symbols for f in gradient.factors()):
        return None
    twins = {index: fresh(index.set) for index in indices}
    matrix = expand(derivative(gradient, unknown, list(twins.values())))
    tied = [index for index in indices if diagonal_of(matrix, index, twins[index]) is None]
    if len(tied) > 1:
        return None
    row = (tied or indices)[-1]
    others = tuple(index for index in indices if index != row)
    matrix = matrix.renamed({twins[index]: index for index in others})
    return Hessian(matrix, row, twins[row], others)


def minimum(hessian: Hessian, pull: Expr) -> Minimum | None:
    """½pᵀH⁻¹p at u = H⁻¹p. If H = cP and p = Ps, then u = s/c will do, with no inverse."""
    entry = hessian.row, hessian.column
    scale = scale_of(hessian.matrix, *entry)
    matrix = divide(hessian.matrix, scale)
    if not is_positive(assuming(scale, _multipliers(scale), kind="positive")):
        return None
    if not pull:
        return Minimum(ZERO, ZERO, ONE)
    match left_factor(pull, hessian.row):
        case (factor, s) if (
            factor._replace(indices=(*factor.indices[:-2], *entry)).expr() == matrix
        ):
            gain = hessian.half_form(divide(matrix, scale), s)
            return Minimum(divide(hold(s), scale), gain, scale)
    if not is_definite(assuming(matrix, _multipliers(matrix), kind="positive"), entry):
        return None
    inverse = quadratic_forms.inverse(hessian.matrix, *entry)
    return Minimum(hessian.times(inverse, pull), hessian.half_form(inverse, pull), scale)


def _multipliers(expr: Expr) -> list[Symbol]:
    return [s for s in expr.symbols if s.role == "multiplier" and s.kind == "nonnegative"]


def quadratic_part(program: Program, terms: Expr, unknown: Symbol) -> Expr:
    """½uᵀHu among these terms: as the objective writes it, if it all comes from there."""
    own, written = (
        total(s for s in expr.summands() if degree(s, unknown.__eq__) == 2)
        for expr in (expand(terms), flatten(program.objective, has_unknown))
    )
    return written if expand(written) == own else own


def is_tied(program: Program, unknown: Symbol) -> bool:
    """Whether the Lagrangian's derivative by one entry of the unknown holds others."""
    indices = program.notation.indices_of(unknown)
    gradient = expand(derivative(program.lagrangian, unknown, indices))
    own = gather(gradient, lambda factor: unknown in factor.symbols)
    return any(unknown in part.key.symbols and part.key != ref(unknown, indices) for part in own)


def convex_form(summand: Expr) -> Form | None:
    """A nonnegative weight times uᵀPu, with an affine u and a semidefinite P of data."""
    form = quadratic_forms.form_of(summand)
    if form is None or form.weight.has("unknown") or form.matrix.has("unknown"):
        return None
    return form if degree(form.base, is_unknown) == 1 and is_nonnegative(form.weight) else None


def signed_unknowns(form: Form, program: Program) -> set[Symbol] | None:
    """For uᵀM⁻¹u with an affine M: the unknowns in M, if their signs make it semidefinite.

    The term is then the largest of the affine functions 2zᵀu − zᵀMz, and so convex in both.
    """
    inverse = next(form.matrix.factors())
    if inverse.head != "inv" or form.weight.has("unknown") or not is_nonnegative(form.weight):
        return None
    matrix, entry = arrays.entries(inverse.args[0])
    matrix = expand(matrix)
    if max(degree(matrix, is_unknown), degree(form.base, is_unknown)) > 1:
        return None
    facts = [constraint.expr for constraint in program.inequalities]
    entries = (f for term in matrix.opened() for f in term.factors if has_unknown(f))
    unknowns = set(filter(is_unknown, matrix.symbols))
    is_signed = all(factor.head == "ref" and follows(factor.expr(), facts) for factor in entries)
    is_proved = is_signed and is_definite(assuming(matrix, unknowns, kind="positive"), entry)
    return unknowns if is_proved else None


def require_defined(program: Program, predict: Node | None) -> None:
    """The types must show that each matrix of data has the inverse or the root that is taken."""
    model = program.notation.read(predict) if predict else ZERO
    for call in undefined_calls([program.objective, *(c.expr for c in program.constraints), model]):
        raise refusals.undefined_matrix(program, call)


def undefined_calls(exprs: Iterable[Expr]) -> Iterator[Factor]:
    """The inverses and roots that some data leave undefined. What varies need only be symmetric."""
    for call in (call for expr in exprs for call in calls_on_matrices(expr)):
        matrix, entry = arrays.entries(call.args[0])
        is_typed = is_definite if call.head == "inv" else is_semidefinite
        if not matrix or not (is_symmetric if varies(call) else is_typed)(matrix, entry):
            yield call


def calls_on_matrices(expr: Expr) -> Iterator[Factor]:
    for factor in (factor for term in expr.opened() for factor in term.factors):
        for argument in factor.args:
            yield from calls_on_matrices(argument)
        if factor.head in GIVING_MATRICES:
            yield factor
