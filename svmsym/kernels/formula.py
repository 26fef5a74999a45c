"""A kernel's formula: reading it as in a problem file or on paper, and its value at points.

x and z are vectors inside dot and norm. Their coordinates are x1, z2, or x[k] under sum[k], and n
is their number. In a formula with none of these, x and z are plain numbers.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from string import ascii_letters

import numpy as np

from numeric.arrays import Numbers
from svmsym.algebra.concrete import FLOATS, STRICT_FLOATS, Arithmetic, Point
from svmsym.errors import InputError
from svmsym.language import syntax
from svmsym.language.expressions import MAX_EXPONENT, OPERATORS, Scope
from svmsym.language.functions import FUNCTIONS, called
from svmsym.language.hints import function_hint
from svmsym.language.parser import parse_formula
from svmsym.language.problem import Symbol
from svmsym.language.source import Source
from svmsym.language.syntax import Apply, Array, Element, Entry, Name, Node, Relation, Sum, Where

MAX_CHARACTERS = 400
MAX_DEGREE = 256
"""Of powers within powers, the product of the exponents."""

POINTS = ("x", "z")
SIZE = "n"
COORDINATE = re.compile(r"([xz])([1-9][0-9]{0,2})")
_INDICES = dict.fromkeys("kij", SIZE)
_ENTRY = "[]"
"""Ends the name of a point that is read as a row of numbers."""
_FUNCTIONS = tuple(name for name, function in FUNCTIONS.items() if not function.axes)
_PRODUCT = re.compile(r"\b([xyz])\s*[.·⋅]\s*([xyz])\b|[<⟨]\s*([xyz])\s*,\s*([xyz])\s*[>⟩]")
_PAPER_SIGNS = re.compile(r"[\\|‖²³ᵀ⊤]|\b[xz](\^\{?T|'\s*[xyz]\b)|\d[α-ω]")
_MISSPELT = {
    r"\bx'(?!\s*[*·]?\s*[xyz]\b)": "The two points are x and z.",
    r"\bxz\b": "Write an inner product as dot(x, z).",
    r"^\s*\w+\([^()]*\)\s*=": "Write only what follows the equals sign.",
    r"\bsum_\w+": "Write a sum over the coordinates as sum[k](x[k]*z[k]).",
}
_MISREAD = {
    "y": "The two points are x and z.",
    "e": "Write exp(t) for a power of e.",
    "pi": "Write its digits.",
}


@lru_cache(maxsize=32)
def read_formula(text: str, what: str = "the kernel") -> Node:
    """x.z, x·z and <x, z> stand for dot(x, z). Every other name is a parameter."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{what} is longer than the limit of {MAX_CHARACTERS} characters")
    is_on_paper = bool(_PAPER_SIGNS.search(text))
    source = Source(text if is_on_paper else _PRODUCT.sub(r"dot(\1\3, \2\4)", text), what)
    for pattern, fix in _MISSPELT.items():
        if found := re.search(pattern, source.text):
            raise source.error(found.start(), f"cannot read {found[0].strip()}", fix)
    formula = _from_paper(source) if is_on_paper else parse_formula(source)
    for part in syntax.walk(formula):
        if fault := _fault(part):
            raise source.error(part.at, *fault)
    typed = with_coordinates(formula)
    Scope(source, dict(_INDICES), _symbols(typed)).scalar(typed, what)
    if loose := syntax.free_indices(formula):
        raise InputError(f"{what} has the index {loose[0]} outside a sum[{loose[0]}](…)")
    return formula


def _from_paper(source: Source) -> Node:
    """There a parameter is one letter, Greek or Latin, or one of LIBSVM's."""
    from svmsym.language.paper import reading
    from svmsym.language.paper.draft import Known
    from svmsym.language.paper.vocabulary import GREEK_NAMES

    names = {*ascii_letters, *GREEK_NAMES, "degree", "coef0"} - {"T", "e"}
    symbols = {name: Symbol(name, "given") for name in sorted(names)}
    symbols |= {name: Symbol(name, "given", kind="vector") for name in (*POINTS, "y")}
    return reading.read_formula(source, Known(symbols)).tree


def _fault(node: Node) -> tuple[str, str] | None:
    """What a problem file may have but a kernel may not, and what to write instead."""
    match node:
        case Name(name) if name in _MISREAD:
            return f"{name} has no meaning here", _MISREAD[name]
        case Name(_, indices) | Sum(indices) if not set(indices) <= set(_INDICES):
            return "this index is not known", "Call it k, i or j."
        case Name(name, indices) if len(indices) > (name in POINTS):
            return "only x and z take an index, and only one", "Write x[k] or z[k]."
        case Sum(indices, body) if indices[1:] or Sum in map(type, syntax.walk(body)):
            return "a sum has one index, and no other sum inside it", ""
        case Entry() | Element():
            return "cannot read this coordinate", "Write x1, x2, …, or x[k] under sum[k]."
        case Relation():
            return "a kernel is one formula, with no relation in it", ""
        case Where():
            return "this formula cannot have a condition", "Write it with max, min or abs."
        case Array() | Apply("largest" | "least" | "sum" | ".*"):
            return "only sum[k] runs over the coordinates", "Write sum[k](...), with x[k] and z[k]."
        case Apply("norm", (_, _)):
            return "norm is the Euclidean norm here", "The 1-norm is sum[k](abs(x[k] - z[k]))."
        case Apply("dot" | "norm" as head) if syntax.names_in(node).isdisjoint((*POINTS, "y")):
            return f"{head} needs vectors", "The two points are x and z; x1 is a coordinate."
        case Apply(head) if head not in (*OPERATORS, *_FUNCTIONS, *POINTS):
            return f"{head} is not a function", function_hint(head, _FUNCTIONS)
    return None


def is_scalar(formula: Node) -> bool:
    """Whether x and z are plain numbers here."""
    parts = list(syntax.walk(formula))
    has_vectors = any(function.takes_vectors for function in filter(None, map(called, parts)))
    return not has_vectors and any(Name(point) in parts for point in POINTS)


def least_dimension(formula: Node) -> int:
    found = filter(None, map(COORDINATE.fullmatch, syntax.names_in(formula)))
    return max((int(coordinate[2]) for coordinate in found), default=1)


def parameters_in(formula: Node) -> list[str]:
    names = syntax.names_in(formula) - {*POINTS, SIZE}
    return sorted(name for name in names if not COORDINATE.fullmatch(name))


def require_dimension(formula: Node, dimension: int) -> None:
    if is_scalar(formula) and dimension > 1:
        raise InputError(
            f"the formula takes x and z as numbers, but the points have {dimension} coordinates. "
            "Write dot(x, z), norm(x - z) or sum[k](x[k]*z[k])."
        )
    if (least := least_dimension(formula)) > dimension:
        raise InputError(f"the formula needs {least} coordinates, but the points have {dimension}")


def with_coordinates(formula: Node) -> Node:
    """With x and z left only where they are vectors."""
    scalar = is_scalar(formula)

    def renamed(node: Node) -> Node:
        if isinstance(node, Name) and node.name in POINTS and (node.indices or scalar):
            return replace(node, name=node.name + (_ENTRY if node.indices else "1"))
        return syntax.map_children(node, renamed)

    return renamed(formula)


def _symbols(typed: Node) -> dict[str, Symbol]:
    return {
        **{name: Symbol(name, "given") for name in syntax.names_in(typed)},
        **{name: Symbol(name, "given", kind="vector") for name in POINTS},
        **{name + _ENTRY: Symbol(name + _ENTRY, "given", (SIZE,)) for name in POINTS},
        SIZE: Symbol(SIZE, "size"),
    }


def evaluate(formula: Node, x: Numbers, z: Numbers, arithmetic: Arithmetic = FLOATS) -> Numbers:
    """Straight from the tree, on arrays that broadcast and have coordinates last."""
    shape = np.broadcast_shapes(x.shape, z.shape)
    require_dimension(formula, shape[-1])
    typed, values = with_coordinates(formula), dict[str, Numbers]()
    for name, points in zip(POINTS, (x, z), strict=True):
        rows = np.broadcast_to(points, shape).reshape(-1, shape[-1])
        values |= {name: rows, name + _ENTRY: rows}
        values |= {f"{name}{k + 1}": rows[:, k] for k in range(least_dimension(formula))}
    point = Point(_INDICES, _symbols(typed), {SIZE: shape[-1]}, values, arithmetic)
    return point.evaluate(typed, batch=len(rows)).reshape(shape[:-1])


def filled(formula: Node, values: Mapping[str, Node]) -> Node:
    if isinstance(formula, Name):
        return values.get(formula.name, formula)
    node = syntax.map_children(formula, lambda child: filled(child, values))
    return syntax.add(node.args) if isinstance(node, Apply) and node.head == "+" else node


def require_tame(formula: Node) -> None:
    """Refuse constants and powers that are not real, or that no exact arithmetic could hold."""
    if _degree(formula) > MAX_DEGREE:
        raise InputError(f"powers within powers are limited to the degree {MAX_DEGREE} in all")


def _degree(node: Node) -> float:
    degree = max(map(_degree, syntax.children(node)), default=1.0)
    _constant(node)
    if isinstance(node, Apply) and node.head == "^":
        exponent = abs(_constant(node.args[1]) or 0)
        if exponent > MAX_EXPONENT:
            raise InputError(f"exponents are limited to ±{MAX_EXPONENT}")
        return degree * max(exponent, 1)
    return degree


def _constant(node: Node) -> float | None:
    if syntax.names_in(node):
        return None
    with np.errstate(all="raise"):
        try:
            point = Point(_INDICES, {}, {SIZE: 1}, arithmetic=STRICT_FLOATS)
            return float(point.evaluate(node))
        except ArithmeticError:
            raise InputError(
                "a constant in the formula is not a real number within the range of floats"
            ) from None
