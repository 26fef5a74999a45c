"""A kernel as a sympy expression that holds in every dimension: its profile."""

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from math import comb, prod

import sympy

from svmsym.algebra.scalars import Sympy
from svmsym.algebra.sympy_trees import HEADS, from_sympy
from svmsym.errors import InputError
from svmsym.kernels.formula import COORDINATE, POINTS, SIZE, filled, with_coordinates
from svmsym.language import syntax
from svmsym.language.functions import unfolded
from svmsym.language.syntax import Apply, Name, Node, Number, Sum

XZ, XK, ZK = sympy.symbols("x·z x·k z·k", real=True)
"""⟨x, z⟩, and the coordinates that `Total` sums over."""
XX, ZZ, DD = sympy.symbols("x·x z·z x−z", nonnegative=True)
"""‖x‖², ‖z‖² and ‖x − z‖²."""
DIMENSION = sympy.Symbol(SIZE, integer=True, positive=True)
Total = sympy.Function("total", real=True)

MAX_IN_EXPONENT = 1000
MAX_TERMS = 2000
"""A formula is multiplied out only if that cannot give more terms."""


def coordinate(point: str, number: int | str) -> Sympy:
    return sympy.Symbol(f"{point}{number}", real=True)


def profile_of(formula: Node) -> Sympy:
    """A parameter that has no value is a positive symbol."""
    return _profile(with_coordinates(formula))


def _profile(node: Node) -> Sympy:
    """A vector a·x + b·z is kept as the column (a, b)."""
    match node:
        case Number(value):
            return sympy.Rational(value)
        case Name(name, (_,)):
            return XK if name.startswith("x") else ZK
        case Name(name) if name in POINTS:
            return sympy.ImmutableMatrix([int(name == "x"), int(name == "z")])
        case Name(name) if found := COORDINATE.fullmatch(name):
            return coordinate(*found.groups())
        case Name(name):
            return DIMENSION if name == SIZE else sympy.Symbol(name, positive=True)
        case Sum(_, body):
            term = _profile(body)
            return term.applyfunc(_summed) if term.is_Matrix else _summed(term)
    assert isinstance(node, Apply)
    if node.head not in (*HEADS, "dot"):
        return _profile(unfolded(node))
    first, *rest = args = [_profile(arg) for arg in node.args]
    match node.head:
        case "+":
            return sum(rest, first)
        case "*":
            return sympy.prod(args)
        case "dot":
            (a, b), (c, d) = first, args[-1]
            is_distance = a == -b and c == -d
            return a * c * DD if is_distance else a * c * XX + (a * d + b * c) * XZ + b * d * ZZ
    # sympy works out a power as soon as its exponent is a number, and exp(c·log(t)) is a power.
    is_power = node.head == "^" or (node.head == "exp" and first.has(sympy.log))
    if is_power and any(abs(q) > MAX_IN_EXPONENT for q in args[-1].atoms(sympy.Rational)):
        raise InputError(f"the numbers in an exponent are limited to ±{MAX_IN_EXPONENT}")
    return HEADS[node.head](*args)


def _summed(term: Sympy) -> Sympy:
    return Total(term) if term.has(XK, ZK) else DIMENSION * term


def tree_of(profile: Sympy) -> Node:
    x, z = map(Name, POINTS)
    distance = syntax.subtract(x, z)
    pairs = {XZ: (x, z), XX: (x, x), ZZ: (z, z), DD: (distance, distance)}
    names: dict[str, Node] = {s.name: syntax.apply("dot", *pair) for s, pair in pairs.items()}
    names |= {XK.name: Name("x", ("k",)), ZK.name: Name("z", ("k",))}

    def tidied(node: Node) -> Node:
        match node := syntax.map_children(node, tidied):
            case Apply("total", (body,)):
                return Sum(("k",), body)
            case Apply("sqrt", (Apply("dot", (left, right)),)) if left == right:
                return syntax.apply("norm", left)
        return node

    return tidied(filled(from_sympy(profile), names))


def _mirrors(profile: Sympy) -> dict[Sympy, Sympy]:
    """Each symbol that belongs to x alone, with its like for z."""
    found = (COORDINATE.fullmatch(symbol.name) for symbol in profile.free_symbols)
    return {XX: ZZ, XK: ZK} | {coordinate("x", f[2]): coordinate("z", f[2]) for f in found if f}


def swapped(profile: Sympy) -> Sympy:
    """K(z, x)."""
    mirrors = _mirrors(profile)
    return profile.xreplace(mirrors | {right: left for left, right in mirrors.items()})


def diagonal(profile: Sympy) -> Sympy:
    """K(x, x)."""
    same = {right: left for left, right in _mirrors(profile).items()}
    on_diagonal = profile.xreplace(same | {XZ: XX, DD: sympy.S.Zero})
    return on_diagonal.xreplace({Total(0): sympy.S.Zero})


def side(profile: Sympy) -> str:
    """The points that it depends on: "", "x", "z" or "xz"."""
    names = (s.name for s in profile.free_symbols if not s.is_positive)
    return "".join(sorted(set(re.findall("[xz]", "".join(names)))))


def by_side(profile: Sympy, operation: Sympy) -> tuple[Sympy, Sympy, Sympy, Sympy]:
    """Its terms or its factors, gathered: constants, those of x, those of z, and the mixed."""
    parts = operation.make_args(profile)
    constant, left, right, mixed = (
        operation(*(part for part in parts if side(part) == which))
        for which in ("", "x", "z", "xz")
    )
    return constant, left, right, mixed


def in_coordinates(profile: Sympy, dimension: int) -> Sympy:
    bodies = {XZ: XK * ZK, XX: XK**2, ZZ: ZK**2, DD: (XK - ZK) ** 2}
    places = [{XK: coordinate("x", k), ZK: coordinate("z", k)} for k in range(1, dimension + 1)]
    summed = profile.xreplace({symbol: Total(body) for symbol, body in bodies.items()})
    written = summed.replace(Total, lambda body: sympy.Add(*map(body.xreplace, places)))
    return written.xreplace({DIMENSION: sympy.Integer(dimension)})


def at_points(expression: Sympy, **points: Sequence[Fraction]) -> Sympy:
    """With numbers for the coordinates of x, of z, or of both."""
    values = {
        coordinate(name, k): sympy.Rational(value)
        for name, point in points.items()
        for k, value in enumerate(point, start=1)
    }
    raised = (*expression.atoms(sympy.exp), *expression.atoms(sympy.Pow))
    for power in sorted(raised, key=sympy.count_ops):  # inner ones first
        exponent = power.exp.xreplace(values)
        if power.func is sympy.exp and exponent.is_negative and not exponent.has(sympy.log):
            continue
        if any(abs(q) > MAX_IN_EXPONENT for q in exponent.atoms(sympy.Rational)) or (
            exponent.is_comparable and abs(exponent) > MAX_IN_EXPONENT
        ):
            raise InputError(f"at these points an exponent passes the limit of ±{MAX_IN_EXPONENT}")
    try:
        value = expression.xreplace(values)
    except ValueError:  # min and max cannot order a complex number
        value = sympy.nan
    if not is_real(value) or not is_real(value.evalf()):
        raise InputError("the formula has no real value at these points")
    return value


def is_real(expression: Sympy) -> bool:
    """As far as can be seen."""
    return not expression.has(sympy.I, sympy.nan, sympy.zoo) and expression.is_real is not False


def expanded(expression: Sympy) -> Sympy | None:
    """Multiplied out, or None if that could pass `MAX_TERMS`."""
    for function in (sympy.sin, sympy.cos):
        expression = expression.replace(function, partial(_with_angles_apart, function))
    return sympy.expand(expression) if terms_in(expression) <= MAX_TERMS else None


def _with_angles_apart(function: Sympy, angle: Sympy) -> Sympy:
    """The addition formula, where the angle is a function of x plus one of z."""
    constant, left, right, mixed = by_side(angle, sympy.Add)
    if mixed != 0 or angle.has(sympy.sin, sympy.cos):
        return function(angle)
    a, b = sympy.Dummy(), sympy.Dummy()
    return sympy.expand_trig(function(a + b)).xreplace({a: left + constant, b: right})


def terms_in(expression: Sympy) -> int:
    """A bound on the terms that multiplying out gives, cut off just past `MAX_TERMS`."""
    counts = [terms_in(arg) for arg in expression.args]
    if max(counts, default=0) > MAX_TERMS:
        return MAX_TERMS + 1
    if expression.is_Add:
        return sum(counts)
    if expression.is_Pow:
        whole = sum(abs(int(t)) for t in sympy.Add.make_args(expression.exp) if t.is_Rational)
        return comb(counts[0] + whole - 1, whole)
    return prod(counts) if expression.is_Mul else 1
