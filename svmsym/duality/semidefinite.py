"""The matrices of a primal that stand in a semidefinite constraint, or under a function."""

from dataclasses import replace

from svmsym.algebra.rewriting import assuming, degree
from svmsym.algebra.symmetry import is_symmetric
from svmsym.algebra.terms import Expr, Index, ref
from svmsym.duality.constraint import Constraint
from svmsym.duality.determinants import matrices_under
from svmsym.duality.program import Definition, Program, is_unknown
from svmsym.duality.refusals import NotConvexError, Place
from svmsym.errors import UnsupportedError
from svmsym.language import cones, syntax
from svmsym.language.functions import EIGENVALUES


def require_symmetric_and_affine(program: Program) -> None:
    for constraint in (None, *program.constraints):
        place = Place(program, constraint)
        expr = constraint.expr if constraint else program.objective
        for head in ("logdet", *EIGENVALUES):
            for entry, indices in matrices_under(head, expr):
                _require(f"the matrix under {head} in {place}", entry, indices)
        if constraint and constraint.cone == cones.SEMIDEFINITE:
            _require(f"the matrix in {place}", constraint.expr, constraint.indices)


def _require(what: str, entry: Expr, indices: tuple[Index, ...]) -> None:
    if degree(entry, is_unknown) > 1:
        raise NotConvexError(
            f"{what} is not affine in the unknowns, and only such a matrix is known to keep the "
            "problem convex. If the unknowns only occur in a product, make that product "
            "the unknown."
        )
    if not is_symmetric(entry, indices):
        square = (indices[-1].set,) * 2
        loose = sorted(s for s in entry.symbols if s.sets[-2:] == square and not s.structure)
        fix = "Write"
        if is_symmetric(assuming(entry, loose, structure="symmetric"), indices):
            names = " and ".join(symbol.name for symbol in loose)
            fix = f"Declare {names} `symmetric({square[0]})`, or write"
        raise UnsupportedError(
            f"{what} is not provably symmetric. {fix} (M + M^T)/2 for the symmetric part of a "
            "matrix M."
        )


def said_of_names(program: Program, names: list[Definition]) -> Program:
    """If the matrix under a logdet got a name, it is that unknown which is kept semidefinite.

    The constraint's multiplier then meets nothing but the logdet, and is seen to be 0.
    """

    def said(old: Constraint) -> Constraint:
        for name in names if old.is_semidefinite else ():
            own = dict(zip(name.indices, old.indices, strict=False))
            if name.symbol.sets == old.multiplier.sets and name.value.renamed(own) == old.expr:
                new = ref(name.symbol, old.indices)
                left = program.notation.write(new)
                link = replace(old.written, left=left, relation=">>", right=syntax.ZERO)
                return replace(old, expr=new, link=replace(link, chained=False))
        return old

    return replace(program, constraints=tuple(map(said, program.constraints)))
