"""What the types of the symbols prove about a matrix: that it is symmetric, or semidefinite.

A matrix is an expression with a list of indices, of which the last two are its row and its column.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import permutations

from svmsym.algebra import arrays, mirrors
from svmsym.algebra.rewriting import expand, flatten_lone
from svmsym.algebra.signs import is_nonnegative, is_nonzero, is_positive
from svmsym.algebra.terms import Expr, Factor, Index, Term


def is_symmetric(entry: Expr, indices: Sequence[Index]) -> bool:
    if len(indices) < 2 or indices[-1].set != indices[-2].set or entry.is_vector:
        return False
    return not expand(entry - symmetric_part(entry, indices))


def symmetric_part(entry: Expr, indices: Sequence[Index]) -> Expr:
    row, column = indices[-2:]
    return (entry + entry.renamed({row: column, column: row})) * Fraction(1, 2)


def structure_for(entry: Expr, indices: Sequence[Index]) -> str:
    """The `structure` of a new symbol that names or multiplies this expression.

    A symmetric matrix has the same inner product with Z as with ½(Z + Zᵀ), so nothing is lost if Z
    is symmetric. It is only made so beside other symmetric unknowns, where that shortens the dual.
    """
    is_beside = any(symbol.structure and symbol.role != "given" for symbol in entry.symbols)
    return "symmetric" if is_beside and is_symmetric(entry, indices) else ""


def is_semidefinite(entry: Expr, indices: Sequence[Index]) -> bool:
    return all(_verdicts(entry, *indices[-2:]))


def is_definite(entry: Expr, indices: Sequence[Index]) -> bool:
    verdicts = _verdicts(entry, *indices[-2:])
    return all(verdicts) and "pd" in verdicts


def _verdicts(entry: Expr, row: Index, column: Index) -> list[str]:
    """Term by term: as it is written, since (a − b)(a − b)ᵀ shows only so, or else expanded."""
    verdicts = [_verdict(term, row, column) for term in flatten_lone(entry).opened()]
    if all(verdicts) and "pd" in verdicts:
        return verdicts
    expanded = [_verdict(term, row, column) for term in expand(entry).opened()]
    return expanded if all(expanded) else verdicts


def _verdict(term: Term, row: Index, column: Index) -> str:
    """ "psd" for a nonnegative weight times BᵀB or BᵀPB, and "pd" if that is plainly definite."""
    for matrix in term.factors:
        ends = matrix.indices[-2:]
        if matrix.head == "delta" and set(ends) == {row, column}:
            diagonal = term.closed().renamed({column: row})
            return "pd" if is_positive(diagonal) else "psd" * is_nonnegative(diagonal)
        is_whole = set(ends) == {row, column}
        is_inner = len(set(ends) & set(term.bound)) == 2
        if not mirrors.is_semidefinite_entry(matrix) or not (is_whole or is_inner):
            continue
        for first, second in [(row, column)] if is_whole else permutations(ends):
            found = mirrors.around(term, matrix, {row: column, first: second})
            if found and is_nonnegative(found.weight):
                is_full = is_whole and is_positive(found.weight) and is_nonzero(found.base)
                return "pd" if is_full and _is_definite_entry(matrix) else "psd"
    found = mirrors.halves(term, {row: column})
    return "psd" if found and is_nonnegative(found.weight) else ""


def _is_definite_entry(matrix: Factor) -> bool:
    if matrix.head == "sqrtm":
        return is_definite(*arrays.entries(matrix.args[0]))
    return matrix.head == "inv" or matrix.symbol.structure == "pd"
