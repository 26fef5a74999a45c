"""What a line of `index`, `given` or `find` declares: names, types, shapes and bounds."""

from dataclasses import replace
from itertools import pairwise

from svmsym.language.conditions import form_of
from svmsym.language.expressions import Scope
from svmsym.language.matrices import Lowering, written_indices
from svmsym.language.parser import Declared, Stated
from svmsym.language.problem import Declaration, End, Role, Symbol, size_symbol
from svmsym.language.ranges import HIGH, LOW, end_of
from svmsym.language.source import suggestion
from svmsym.language.syntax import ONE, ZERO, Apply, Name, Node, Relation, free_indices, names_in

KINDS = ("real", "positive", "nonnegative", "sign", "indicator", "vector")
STRUCTURES = ("symmetric", "psd", "pd")
TYPES = (*KINDS, *STRUCTURES, "R^n", "R^(m*n)")
KIND_ABOVE_ZERO = {">": "positive", ">=": "nonnegative"}
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def require_new(scope: Scope, name: Name) -> None:
    if name.name in scope.symbols or name.name in scope.indices:
        fix = "Choose another name for one."
        raise scope.source.error(name.at, f"{name.name} is declared twice", fix)


def declare_indices(scope: Scope, names: tuple[Name, ...], size: Node) -> None:
    index_set = _size(scope, size)
    for name in names:
        require_new(scope, name)
        scope.indices[name.name] = index_set


def _size(scope: Scope, size: Node) -> str:
    """An index set, which its first use declares."""
    form = form_of(size)
    if len(form) == 2 and (shift := form.pop(ONE, None)) and shift.denominator == 1:
        ((base, copies),) = form.items()
        if copies == 1 and isinstance(base, Name):
            scope.index_over(_size(scope, base), ())
            return f"{base.name} {'+' if shift > 0 else '-'} {abs(shift)}"
    if not isinstance(size, Name) or size.indices:
        fix = "Name it, as in R^n or K - 1. The data give its value."
        raise scope.source.error(size.at, "a size must be a name, give or take a whole number", fix)
    if scope.symbols.get(size.name) != size_symbol(size.name):
        require_new(scope, size)
        scope.symbols[size.name] = size_symbol(size.name)
    return size.name


def declare(scope: Scope, role: Role, declared: Declared, constraints: list[Stated]) -> Declaration:
    """What bounds an unknown, or makes it semidefinite, is added to the `constraints`."""
    error, name, default = scope.source.error, declared.name, declared.default
    symbol = Symbol(name.name, role, scope.sets_of(name, name.indices, distinct=True))
    if declared.within is not None:
        if names_in(declared.within) & {"R", "ℝ"} and not isinstance(declared.within, Name):
            fix = f"Write a colon in place of `in`, as in {name.name}: R^n."
            raise error(declared.within.at, "`in` is for the classes of a label", fix)
        if role == "unknown" or declared.type is not None:
            raise error(name.at, "only a given without a type can be a label `in` a set")
        symbol = symbol._replace(kind="label", within=_size(scope, declared.within))
        scope.index_over(symbol.within, ())
    elif declared.type is not None:
        symbol = _typed(scope, symbol, declared.type)
    require_new(scope, name)
    if default is not None:
        if role == "unknown" or symbol.is_vector or symbol.structure:
            raise error(default.at, "only a given number can have a default")
        default = scope.closed(Lowering(scope).number(default, "a default"), "a default")
    entry = Lowering(scope).indices_for(symbol.shape, frozenset(name.indices))
    declaration = Declaration(symbol, name.indices + entry, default)
    if role == "unknown":
        constraints += [Stated(declared.bounds)] if declared.bounds else []
        if symbol.structure == "psd":
            declaration = replace(declaration, symbol=_symmetric(symbol))
            whole = replace(name, indices=declaration.indices[:-2])
            constraints.append(Stated(Relation((whole, ZERO), (">>",), at=name.at)))
    scope.symbols[name.name] = declaration.symbol
    if role == "given" and declared.bounds:
        declaration = _with_range(scope, declaration, declared.bounds)
        scope.symbols[name.name] = declaration.symbol
    return declaration


def _symmetric(symbol: Symbol) -> Symbol:
    return symbol._replace(structure="symmetric", rank=2)


def _typed(scope: Scope, symbol: Symbol, written: Node) -> Symbol:
    error = scope.source.error
    sizes: tuple[Node, ...]
    match written:
        case Apply("^", (Name("R" | "ℝ", ()), Apply("*", (_, _) as sizes))):
            word = "R"
        case Apply("^", (Name("R" | "ℝ", ()), size)):
            word, sizes = "R", (size,)
        case Apply("^", (Name("sign" | "indicator" as kind, ()), size)) if symbol.role == "given":
            word, sizes, symbol = "R", (size,), symbol._replace(kind=kind)
        case Name(word, ()):
            word, sizes = word.lower() if word.lower() in TYPES else word, ()
        case Apply(word, (_,) as sizes):
            word = word.lower() if word.lower() in TYPES else word
        case _:
            raise error(written.at, "this is not a type", f"The types are {', '.join(TYPES)}.")
    if word == "R":
        shape = tuple(_size(scope, size) for size in sizes)
        return symbol._replace(sets=symbol.sets + shape, rank=len(shape))
    if word not in TYPES:
        fix = suggestion(word, TYPES) or f"The types are {', '.join(TYPES)}."
        raise error(written.at, f"{word} is not a type", fix)
    if symbol.role == "unknown" and word not in ("real", "vector", "symmetric", "psd"):
        fix = "Write psd." if word == "pd" else f"Write a bound, as in: {symbol.name} >= 0"
        raise error(written.at, f"an unknown cannot be declared {word}", fix)
    if word in STRUCTURES:
        shape = tuple(_size(scope, size) for size in sizes) * 2
        symbol = symbol._replace(sets=symbol.sets + shape, rank=len(shape), structure=word)
        if len(symbol.sets) < 2 or symbol.sets[-1] != symbol.sets[-2]:
            fix = f"Write {symbol.name}: {word}(n), or give it two indices over one set."
            raise error(written.at, f"only a square matrix can be {word}", fix)
        return symbol
    if sizes and (word != "vector" or not isinstance(sizes[0], Name)):
        raise error(sizes[0].at, "only a vector lies in a space, which has a name")
    return symbol._replace(kind=word, space="".join(s.name for s in sizes if isinstance(s, Name)))


def _with_range(scope: Scope, declaration: Declaration, chain: Relation) -> Declaration:
    """Each bound has the given on its left. One that a type can say becomes that type."""
    symbol, error = declaration.symbol, scope.source.error
    own = Name(symbol.name, declaration.indices)
    bounds = []
    for (left, right), relation in zip(pairwise(chain.sides), chain.relations, strict=True):
        if relation not in MIRRORED or symbol.is_vector:
            raise error(chain.at, "the range of a given number is written with <, <=, > or >=")
        if not (isinstance(left, Name) and left.name == symbol.name):
            right, relation = left, MIRRORED[relation]
        if right == ZERO and relation in KIND_ABOVE_ZERO and symbol.kind == "real":
            symbol = symbol._replace(kind=KIND_ABOVE_ZERO[relation])
            continue
        shaped = Lowering(scope).shaped(right)
        if shaped.sets not in ((), symbol.shape):
            raise error(right.at, f"{symbol.name} and {shaped} cannot be compared")
        entry = own.indices[len(own.indices) - symbol.rank :]
        limit = scope.scalar(shaped.at(entry, written_indices(own, right)), "a bound")
        if symbol.name in names_in(limit) or not set(free_indices(limit)) <= set(own.indices):
            raise error(right.at, "a given is bounded by earlier ones, at its own indices")
        bounds.append(Relation((own, limit), (relation,), at=chain.at))
    return replace(declaration, symbol=_with_ends(scope, symbol, bounds), bounds=tuple(bounds))


def _with_ends(scope: Scope, symbol: Symbol, bounds: list[Relation]) -> Symbol:
    """A given that is bounded below by a positive number is of the kind `positive` too."""
    found = (end_of(bound.relations[0], bound.sides[1], scope.symbols) for bound in bounds)
    ends = {end.side: end for end in found if end}
    if not ends or symbol.structure or symbol.kind not in ("real", *KIND_ABOVE_ZERO.values()):
        return symbol
    if symbol.kind != "real":
        ends.setdefault(LOW, End(LOW, symbol.kind == "positive"))
    numbers = {side: end.constant for side, end in ends.items() if not end.terms}
    if len(numbers) == 2 and numbers[LOW] >= numbers[HIGH]:
        message = f"the range of {symbol.name} must end above where it starts"
        raise scope.source.error(bounds[0].at, message)
    kind = "positive" if numbers.get(LOW, 0) > 0 else symbol.kind
    return symbol._replace(kind=kind, ends=tuple(ends.values()))
