"""From a `Problem` back to the text of a problem file."""

from collections.abc import Iterator
from decimal import Decimal, localcontext
from fractions import Fraction

from svmsym.language.conditions import MIRRORED
from svmsym.language.problem import NEW_POINT, Declaration, Problem, WrittenConstraint
from svmsym.language.raising import ORDERS, in_matrices
from svmsym.language.syntax import (
    ONE,
    Apply,
    Array,
    Delta,
    Element,
    Entry,
    Name,
    Node,
    Number,
    Position,
    Relation,
    Sum,
    Where,
    free_indices,
    unsigned,
)

WIDTH = 80
PRECEDENCE = {"+": 1, "-": 2, "*": 2, "/": 2, ".*": 2, "^": 3}
ABOVE_ZERO = {"positive": ">", "nonnegative": ">="}
OVER_AN_INDEX = {"largest": "max", "least": "min"}


def decimal(value: Fraction) -> str:
    """A number that was written as a decimal, with all its digits."""
    with localcontext(prec=500):
        exact = (Decimal(value.numerator) / value.denominator).normalize()
    is_round = abs(value) >= 10**16 and value % 10**8 == 0
    return f"{exact:e}" if is_round or exact.adjusted() < -5 else f"{exact:f}"


def write(node: Node, precedence: int = 0) -> str:
    """An expression as the language spells it, bracketed if it binds looser than `precedence`."""
    match node:
        case Number(value):
            return decimal(value)
        case Name(name, indices):
            return _indexed(name.removesuffix(NEW_POINT), indices)
        case Delta(indices):
            return _indexed("delta", indices)
        case Entry(name, places):
            return _indexed(name.removesuffix(NEW_POINT), tuple(map(write, places)))
        case Position(index):
            return index
        case Where(condition, body):
            factors = [f"[{write(condition)}]", write(body, 2 + unsigned(body)[0])]
            text = factors[0] if body == ONE else "*".join(factors)
            return f"({text})" if precedence > 2 and body != ONE else text
        case Element(array, indices):
            return _indexed(write(array, 4), indices)
        case Sum() | Array():
            return _binder("sum" if isinstance(node, Sum) else "array", node)
        case Relation((first, *rest), relations):
            links = zip(relations, rest, strict=True)
            return write(first) + "".join(f" {relation} {write(side)}" for relation, side in links)
        case Apply("and", conditions):
            return " and ".join(map(write, conditions))
        case Apply("T", (matrix,)):
            return write(Apply("^", (matrix, Name("T"))), precedence)
        case Apply(head, (Array() as array,)) if head in OVER_AN_INDEX:
            return _binder(OVER_AN_INDEX[head], array)
        case Apply(head, (array, *order)) if head in ORDERS or head == "norm_p":
            return write(Apply("norm", (array, *(order or [ORDERS[head]]))))
        case Apply(head, args) if head not in PRECEDENCE:
            return f"{head}({', '.join(map(write, args))})"
    assert isinstance(node, Apply)
    first, *rest = node.args
    if node.head == "+":
        signed = map(unsigned, rest)
        text = write(first, 2) + "".join(f" {'+-'[neg]} {write(t, 2)}" for neg, t in signed)
    elif node.head == "-":
        text = f"-{write(first, 2)}"
    elif node.head == "^":
        text = f"{write(first, 4)}^{write(rest[0], 4)}"
    else:
        text = node.head.replace(".*", " .* ").join(
            [write(first, 2), *(write(factor, 3) for factor in rest)]
        )
    return f"({text})" if PRECEDENCE[node.head] < precedence else text


def _binder(word: str, node: Sum | Array) -> str:
    indices, body = ", ".join(node.indices), node.body
    if isinstance(body, Where):
        indices, body = f"{indices}: {write(body.condition)}", body.body
    return f"{word}[{indices}]({write(body)})"


def write_chain(links: list[WrittenConstraint]) -> str:
    labels = [_indexed(link.multiplier, link.indices) for link in links if link.multiplier]
    chain = write(links[0].left) + "".join(f" {c.relation} {write(c.right)}" for c in links)
    if (where := links[0].where) is not None:
        indices = (index for index in links[0].indices if index in free_indices(where))
        chain += f" for {', '.join(indices)}: {write(where)}"
    return f"{', '.join(labels)}: {chain}" if labels else chain


def write_problem(problem: Problem) -> str:
    statements = _statements(in_matrices(problem))
    return "".join(f"{line}\n" for statement in statements for line in _fold(statement))


def _statements(problem: Problem) -> Iterator[str]:
    if problem.title:
        yield from (f"title {problem.title}", "")
    for size in problem.sets:
        yield f"index {', '.join(i for i, s in problem.indices.items() if s == size)} in {size}"
    for word, declarations in (("given", problem.givens), ("find ", problem.unknowns)):
        if declarations:
            yield f"{word} {', '.join(map(_declaration, declarations))}"
    if problem.label:
        yield f"label {problem.label}"
    if problem.kernel:
        yield f"kernel {problem.kernel}"
    yield from ("", f"{problem.sense} {write(problem.objective)}")
    if problem.constraints:
        yield "subject to"
        yield from (f"  {write_chain(links)}" for links in problem.statements())
    if problem.predict is not None:
        yield from ("", f"predict {write(problem.predict)}")


def _fold(statement: str) -> Iterator[str]:
    """Break a long statement after an operator, at the outermost level that has one in reach."""
    while len(statement) > WIDTH and not statement.startswith(("title", "kernel ")):
        depth, breaks = 0, []
        for at, character in enumerate(statement[:WIDTH]):
            depth += (character in "([") - (character in ")]")
            after_word = character == " " and statement[at - 1] in ("+-=" if depth else "+-=,")
            if statement.count("[", 0, at) > statement.count("]", 0, at):
                after_word, character = statement.endswith(" and ", 0, at + 1), " "
            if at > 12 and (after_word or character == "*"):
                breaks.append((-depth, after_word, at))
        if not breaks:
            break
        *_, at = max(breaks)
        yield statement[: at + 1].rstrip()
        statement = f"    {statement[at + 1 :]}"
    yield statement


def _indexed(name: str, indices: tuple[str, ...]) -> str:
    return f"{name}[{', '.join(indices)}]" if indices else name


def _declaration(declaration: Declaration) -> str:
    symbol = declaration.symbol
    text = _indexed(symbol.name, declaration.family)
    bounds = [f" {bound.relations[0]} {write(bound.sides[1])}" for bound in declaration.bounds]
    if symbol.within:
        text += f" in {symbol.within}"
    elif symbol.structure:
        text += f": {symbol.structure}" + f"({symbol.sets[-1]})" * bool(symbol.rank)
    elif symbol.rank:
        sizes = [f"({size})" if " " in size else size for size in symbol.shape]
        entries = symbol.kind if symbol.kind in ("sign", "indicator") else "R"
        text += f": {entries}^{sizes[0]}" if symbol.rank == 1 else f": R^({'*'.join(sizes)})"
    elif symbol.kind != "real" and not (bounds and symbol.kind in ABOVE_ZERO):
        text += f": {symbol.kind}" + (f"({symbol.space})" if symbol.space else "")
    is_implied = any(end.side > 0 and end.constant > 0 and not end.terms for end in symbol.ends)
    if symbol.kind in ABOVE_ZERO and (bounds or symbol.rank or symbol.structure) and not is_implied:
        bounds.insert(0, f" {ABOVE_ZERO[symbol.kind]} 0")
    if len(bounds) == 2:
        _, relation, limit = bounds.pop(0).split(" ", 2)
        text = f"{limit} {MIRRORED[relation]} {text}"
    text += "".join(bounds)
    return text if declaration.default is None else f"{text} = {write(declaration.default)}"
