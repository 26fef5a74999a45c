"""What a function takes as its argument, and whether a letter before a bracket is a function."""

from svmsym.language.hints import INSTEAD
from svmsym.language.paper.context import Context
from svmsym.language.paper.forms import GROUPING, Group, bare, first_token, items, scripted
from svmsym.language.paper.names import Script
from svmsym.language.paper.remarks import two_readings
from svmsym.language.paper.sums import read_sum
from svmsym.language.paper.tokens import Token
from svmsym.language.paper.trees import substituted
from svmsym.language.paper.vocabulary import GREEK_NAMES, words
from svmsym.language.parser import OVER_AN_INDEX
from svmsym.language.source import ProblemError
from svmsym.language.syntax import Apply, Name, Node, Number

FEATURE_MAPS = ("phi", "Phi", "psi")
KERNELS = ("K", "k", "kappa")
EIGENVALUES = {"lambda_max": "eigmax", "lambda_min": "eigmin"}
FUNCTION_LETTERS = (*words("f g h l F G H J L R V sigma Omega"), *FEATURE_MAPS)
"""Before a bracket these are functions by custom, so there a product is never assumed."""
NO_FUNCTION = "is not defined as a function"


def read_call(reader: Context, letter: Token, name: Name, group: Group) -> Node | None:
    """What a name with a bracket after it stands for, unless that is a product."""
    error, count = reader.source.error, len(group.args)
    if group.head in ("()", "[]") and (definition := reader.functions.get(name.name)):
        if (count, len(name.indices)) != (len(definition.parameters), len(definition.indices)):
            raise error(name.at, f"{name.name} is defined with other arguments")
        values = dict(zip(definition.parameters, map(reader.read, group.args), strict=True))
        indices = dict(zip(definition.indices, name.indices, strict=True))
        return reader.counted(substituted(definition.body, values, indices), name.at)
    if _are_places(reader, group, name):
        places = [*map(Name, name.indices), *map(reader.read, group.args)]
        if all(isinstance(place, Number) for place in places):
            return reader.names.name(letter, [("_", group)])[0]
        return reader.names.indexed(name.name, places, name.at)
    is_word = len(letter.text) > 1 and letter.text not in GREEK_NAMES and not name.indices
    if group.head == "[]" and not group.opening.gap and (is_word or letter.text == "E"):
        raise _undefined(reader, name)  # such as an expectation, or Var[t]
    if group.head != "()":
        return None
    if name.name in EIGENVALUES:
        return Apply(EIGENVALUES[name.name], tuple(map(reader.read, group.args)), at=name.at)
    if name.name in KERNELS and count == 2 and not name.indices:
        pair = tuple(map(reader.read, group.args))
        reader.kernel_points.update(
            p.name for p in pair if isinstance(p, Name) and name.name == "K"
        )
        return Apply("dot", pair, at=name.at)
    if count == 1 and name.name == "f" and not name.indices and "f" in reader.values:
        point = reader.read(group.args[0])
        if isinstance(point, Name) and point.indices and not group.opening.gap:
            reader.notes.add(f"f({point.name}) is the inner product of f and {point.name}.")
            return Apply("dot", (name, point), at=name.at)
    if count == 1 and (name.name + "_" * bool(name.indices) in reader.values or name.indices[1:]):
        return None
    is_map = name.name in FEATURE_MAPS and count == 1 and not name.indices
    if is_map and isinstance(point := reader.read(group.args[0]), Name):
        spellings = reader.names.spellings
        if point.name in spellings:
            spellings[point.name] = spellings[point.name]._replace(feature_map=name.name)
        reader.notes.add(f"{name.name}({point.name}) is {point.name} until a kernel is chosen.")
        return point
    is_of_name = isinstance(scripted(group.args[0])[0], Token) and not group.opening.gap
    if count > 1 or is_word or letter.text in FUNCTION_LETTERS or (is_of_name and not name.indices):
        raise _undefined(reader, name)
    return None


def _undefined(reader: Context, name: Name) -> ProblemError:
    fix = f"Define it, as in: where {name.name}(t) = t^2. If it is a factor, write * after it."
    return reader.source.error(name.at, f"{name.name} {NO_FUNCTION}", INSTEAD.get(name.name, fix))


def _are_places(reader: Context, group: Group, name: Name) -> bool:
    """x(i), Δ(yᵢ, k), x[1], t[i + 1] and w[c[i]], but not y[w·x + b]."""

    def is_place(form: Node) -> bool:
        match form:
            case Apply("+", (first, Token("number") | Apply("-", (Token("number"),)))):
                return is_place(first)
            case Apply("run", (Token("letter"), Group("[]") as inner)):
                return all(map(is_place, inner.args))
        return isinstance(form, Token) and (form.text.isdigit() or form.text in reader.indices)

    if group.head == "()":
        return any(map(reader.ranges.letters, group.args))
    is_glued = group.head == "[]" and not group.opening.gap and not name.indices
    return is_glued and all(map(is_place, group.args))


def read_function(
    reader: Context, function: Token, scripts: list[Script], parts: list[Node]
) -> Node:
    """Takes its argument from the start of `parts`."""
    head, at = function.text, function.at
    if head == "log" and parts and bare(parts[0]) == Token("function", "det"):
        head, _ = "logdet", parts.pop(0)
    if not parts or (isinstance(parts[0], Token) and parts[0].kind == "times"):
        raise reader.source.error(at, f"{head} lacks what it applies to")
    group, later = scripted(parts[0])
    is_bracketed = isinstance(group, Group) and group.head in GROUPING
    below, above = ([small for own, small in scripts if own == level] for level in "_^")
    if head in ("sum", *OVER_AN_INDEX):
        is_limits = is_bracketed and len(parts) > 1 and not below
        if is_limits and reader.ranges.speaks_of_index(items(group)[0]):
            below = [parts.pop(0)]
        if below or head == "sum":
            return read_sum(reader, function, below, above, parts)
    if isinstance(group, Group) and is_bracketed:
        del parts[0]
        args = tuple(map(reader.read, group.args))
    else:
        args, later = (_bare_argument(reader, head, parts),), []
    match head, args, tuple(map(reader.read, below)):
        case "log", (Apply("det", matrix),), ():
            found = Apply("logdet", matrix, at=at)
        case "log", _, (_,) as base:
            found = Apply("/", (Apply(head, args, at=at), Apply(head, base, at=at)), at=at)
        case ("norm", _, order) | (_, _, () as order):
            found = Apply("T" if head == "transpose" else head, args + order, at=at)
        case _:
            raise reader.source.error(below[0].at, "cannot read this subscript")
    return reader.with_scripts(found, [*(("^", power) for power in above), *later])


def _bare_argument(reader: Context, head: str, parts: list[Node]) -> Node:
    """log x y has two readings, but x log x and log x log y have one."""
    argument = reader.factor(parts)
    following = first_token(parts[0]) if parts else None
    if not parts or (following and (following.kind == "function" or following.text in "*·×")):
        return argument
    sign = "/" if following and following.text == "/" else "*"
    rest = reader.product(parts[sign == "/" :])
    inside = Apply(head, (Apply(sign, (argument, rest)),))
    outside = Apply(sign, (Apply(head, (argument,)), rest))
    raise two_readings(reader.source, argument.at, inside, outside)
