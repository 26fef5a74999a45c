"""Trees as plain sympy expressions, for users, and sympy's results as trees, for printing."""

from collections.abc import Mapping
from fractions import Fraction

import sympy

from svmsym.algebra.scalars import IN_SYMPY, Sympy
from svmsym.language import syntax
from svmsym.language.functions import called, unfolded
from svmsym.language.problem import NEW_POINT
from svmsym.language.syntax import Apply, Delta, Name, Node, Number, Relation, Sum

HEADS = {
    **IN_SYMPY,
    "+": sympy.Add,
    "*": sympy.Mul,
    "^": sympy.Pow,
    "-": lambda value: -value,
    "/": lambda above, below: above / below,
}
RELATIONS = {"==": sympy.Eq, "<=": sympy.Le, ">=": sympy.Ge, "<": sympy.Lt, ">": sympy.Gt}


def to_sympy(node: Node, index_sets: Mapping[str, str]) -> Sympy:
    """Indexed names become `Indexed`, and dot, norm and K undefined functions.

    No symbol carries an assumption, since α ≥ 0 would then collapse to True.
    """
    match node:
        case Number(value):
            return sympy.Rational(value)
        case Name(name, ()):
            return sympy.Symbol(name.removesuffix(NEW_POINT))
        case Name(name, indices):
            return sympy.IndexedBase(name.removesuffix(NEW_POINT))[tuple(map(_index, indices))]
        case Delta(indices):
            return sympy.KroneckerDelta(*map(_index, indices))
        case Sum(indices, body):
            limits = [(_index(index), 1, sympy.Symbol(index_sets[index])) for index in indices]
            return sympy.Sum(to_sympy(body, index_sets), *limits)
        case Relation((left, right), (relation,)):
            sides = (to_sympy(side, index_sets) for side in (left, right))
            return RELATIONS[relation](*sides, evaluate=False)
    assert isinstance(node, Apply)
    if (function := called(node)) and node.head not in HEADS and not function.takes_vectors:
        return to_sympy(unfolded(node), index_sets)
    head = HEADS.get(node.head) or sympy.Function(node.head)
    return head(*(to_sympy(arg, index_sets) for arg in node.args))


def _index(index: str) -> Sympy:
    return sympy.Integer(index) if index.isdigit() else sympy.Symbol(index)


def from_sympy(value: Sympy) -> Node:
    if value.is_Rational:
        return syntax.number(Fraction(int(value.p), int(value.q)))
    if value.is_Float:
        size: Node = Number(Fraction(f"{abs(float(value)):.10g}"))
        return syntax.negate(size) if value < 0 else size
    if isinstance(value, sympy.Indexed):
        return Name(str(value.base), tuple(map(str, value.indices)))
    if value.is_Symbol:
        return Name(value.name)
    if value is sympy.E:
        return syntax.apply("exp", syntax.ONE)
    if value.is_Add:
        terms = value.as_ordered_terms()
        leader = [term for term in terms if not term.could_extract_minus_sign()][:1]
        return syntax.add(map(from_sympy, [*leader, *(t for t in terms if t not in leader)]))
    if value.is_Mul and value.as_coeff_Mul()[0] < 0:
        return syntax.apply("-", from_sympy(_negated(value)))
    above, below = sympy.fraction(value, exact=True)
    if below != 1:
        return syntax.apply("/", from_sympy(above), from_sympy(below))
    if value.is_Mul:
        return syntax.multiply(map(from_sympy, value.as_ordered_factors()))
    if value.is_Pow and value.exp == sympy.S.Half:
        return syntax.apply("sqrt", from_sympy(value.base))
    heads = {function: head for head, function in HEADS.items()}
    return syntax.apply(heads.get(value.func, value.func.__name__), *map(from_sympy, value.args))


def _negated(product: Sympy) -> Sympy:
    """Without multiplying out a bracket, as sympy's own minus would."""
    coefficient, rest = product.as_coeff_Mul()
    return (
        rest
        if coefficient == -1
        else sympy.Mul(-coefficient, *sympy.Mul.make_args(rest), evaluate=False)
    )
