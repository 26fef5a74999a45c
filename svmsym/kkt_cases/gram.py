"""The dual of a polynomial problem that need not be convex.

The dual function is the greatest t for which L − t is never negative. For a quadratic, for a
polynomial in one variable, and for a sum of such in separate variables, that holds exactly when
L − t = zᵀQz for a positive semidefinite Q, where z lists 1 and powers of the unknowns. And Q is
positive semidefinite exactly when none of its principal minors is negative.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, combinations_with_replacement

import sympy
from sympy.polys.matrices import DomainMatrix

from svmsym.algebra.scalars import Sympy
from svmsym.algebra.sympy_trees import from_sympy
from svmsym.explain.steps import Check
from svmsym.kkt_cases.polynomials import BeyondLimitsError, PlainProblem, require_polynomials
from svmsym.language import syntax
from svmsym.language.problem import Declaration, Problem, Symbol, WrittenConstraint

MAX_ORDER = 5
MAX_SYMBOLS = 12
MAX_TERMS = 80
"""The limits on the order of Q, the symbols in it, and the Lagrangian's terms, which keep the
principal minors small enough to work out and to print."""


@dataclass(frozen=True, eq=False)
class SumOfSquares:
    """±(L − `bound`) = basisᵀ·matrix·basis where the `vanishing` coefficients are 0.

    The `spare` unknowns share out a coefficient among the entries that could hold it.
    """

    statement: PlainProblem
    basis: list[Sympy]
    matrix: Sympy
    vanishing: list[Sympy]
    bound: Sympy
    spare: list[Sympy]

    @property
    def variables(self) -> list[Sympy]:
        return [*self.statement.multipliers, self.bound, *self.spare]

    @property
    def is_quadratic(self) -> bool:
        return all(entry.is_Symbol for entry in self.basis[1:])

    @property
    def hessian(self) -> Sympy:
        """Half of L's, if L is quadratic."""
        return self.matrix[1:, 1:]

    @cached_property
    def closed_form(self) -> Sympy:
        """The dual function of a quadratic L, wherever its Hessian is positive definite."""
        value = determinant(self.matrix.xreplace({self.bound: sympy.S.Zero}))
        above, below = sympy.fraction(sympy.cancel(value / determinant(self.hessian)))
        whole, rest = sympy.div(above * self.statement.problem.sign, below, *self.variables)
        return whole + sympy.factor(rest / below)

    def dual(self, closed: bool) -> Problem:
        """In closed form, or with the bound as an unknown. The second is always right."""
        statement, primal = self.statement, self.statement.problem
        signs = [statement.multipliers[place] for place in statement.inequalities]
        minors = principal_minors(self.hessian if closed else self.matrix)
        needed = [m for m in dict.fromkeys([*minors, *signs]) if not (m.is_number and m >= 0)]
        links = [_link(zero, "==") for zero in self.vanishing] + [_link(m, ">=") for m in needed]
        # A false condition without a multiplier makes the dual infeasible, so it alone is shown.
        links = [link for link in links if not syntax.names_in(link.residual)][:1] or links
        unknowns = statement.multipliers if closed else self.variables
        return Problem(
            title=f"Dual of: {primal.title}" if primal.title else "",
            indices={},
            givens=primal.givens,
            unknowns=tuple(Declaration(Symbol(unknown.name, "unknown")) for unknown in unknowns),
            sense="maximize" if primal.sense == "minimize" else "minimize",
            objective=from_sympy(self.closed_form if closed else self.bound),
            constraints=tuple(dict.fromkeys(links)),
        )

    def multiplied_out(self) -> Check:
        statement, z = self.statement, sympy.Matrix(self.basis)
        wanted = statement.lagrangian - statement.problem.sign * self.bound
        left = sympy.Poly(wanted - (z.T * self.matrix * z)[0], *statement.unknowns)
        passed = {sympy.expand(c) for c in left.coeffs()} - {0} == set(self.vanishing)
        return Check("multiplied out, zᵀQz is that polynomial", passed)


def _link(expression: Sympy, relation: str) -> WrittenConstraint:
    constant, rest = expression.as_coeff_Add()
    if not rest:
        return WrittenConstraint(from_sympy(constant), relation, from_sympy(rest))
    scale, rest = rest.as_content_primitive()
    if rest.could_extract_minus_sign():
        scale, rest, relation = -scale, -rest, relation.replace(">", "<")
    return WrittenConstraint(from_sympy(rest), relation, from_sympy(-constant / scale))


def determinant(matrix: Sympy) -> Sympy:
    if not matrix.rows:
        return sympy.S.One
    own = DomainMatrix.from_Matrix(matrix)
    return sympy.expand(own.domain.to_sympy(own.charpoly()[-1]) * (-1) ** matrix.rows)


def principal_minors(matrix: Sympy) -> list[Sympy]:
    """Without those that fall into blocks, which are products of smaller ones."""
    places = range(matrix.rows)
    subsets = (list(rows) for count in places for rows in combinations(places, count + 1))
    parts = (matrix[rows, rows] for rows in subsets)
    return [determinant(part) for part in parts if len(part.connected_components()) == 1]


def gram_of(statement: PlainProblem) -> SumOfSquares:
    require_polynomials(statement)
    notation = statement.program.notation
    if len(statement.program.lagrangian) > MAX_TERMS:
        raise BeyondLimitsError(f"its Lagrangian has more than {MAX_TERMS} terms")

    def new(*names: str) -> Sympy:
        return sympy.Symbol(notation.declare(notation.unused(*names), "multiplier", ()).name)

    bound = new("t", "d", "q")
    function = statement.lagrangian - statement.problem.sign * bound
    polynomial = sympy.Poly(function, *statement.unknowns)
    basis = _basis(polynomial)
    homes = defaultdict(list)
    for row, column in combinations_with_replacement(range(len(basis)), 2):
        homes[basis[row] * basis[column]].append((row, column))
    coefficients = {
        sympy.Monomial(powers).as_expr(*statement.unknowns): sympy.expand(coefficient)
        for powers, coefficient in polynomial.terms()
    }
    matrix, spare = sympy.zeros(len(basis)), []
    for monomial, (*others, last) in homes.items():
        rest = coefficients.pop(monomial, sympy.S.Zero)
        for row, column in others:
            spare.append(new("s", "r", "u"))
            matrix[row, column] = matrix[column, row] = spare[-1]
            rest -= spare[-1] * (1 if row == column else 2)
        matrix[last] = matrix[last[::-1]] = rest / (1 if last[0] == last[1] else 2)
    if len(matrix.free_symbols) > MAX_SYMBOLS:
        raise BeyondLimitsError(f"its dual would hold more than {MAX_SYMBOLS} symbols")
    return SumOfSquares(statement, basis, matrix, list(coefficients.values()), bound, spare)


def _basis(polynomial: Sympy) -> list[Sympy]:
    basis = [sympy.S.One]
    for place, unknown in enumerate(polynomial.gens):
        own = [powers for powers in polynomial.monoms() if powers[place]]
        highest = max(map(sum, own), default=0)
        if highest > 2 and any(sum(powers) > powers[place] for powers in own):
            raise BeyondLimitsError(
                f"{unknown} stands both in a product with another unknown and in a term past "
                "degree 2, and then no formula is known for the least value of the Lagrangian"
            )
        basis += [unknown**power for power in range(1, highest // 2 + 1)]
    if len(basis) > MAX_ORDER:
        raise BeyondLimitsError(f"its dual needs a matrix of order {len(basis)}, past {MAX_ORDER}")
    return basis
