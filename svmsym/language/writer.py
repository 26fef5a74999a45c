"""From a `Problem` back to the text of a problem file."""

from collections.abc import Iterator
from decimal import Decimal, localcontext
from fractions import Fraction

from svmsym.language.problem import NEW_POINT, Declaration, Problem, WrittenConstraint
from svmsym.language.syntax import Apply, Delta, Name, Node, Number, Sum, unsigned

WIDTH = 80
PRECEDENCE = {"+": 1, "-": 2, "*": 2, "/": 2, "^": 3}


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
        case Sum(indices, body):
            return f"{_indexed('sum', indices)}({write(body)})"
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
        text = node.head.join([write(first, 2), *(write(factor, 3) for factor in rest)])
    return f"({text})" if PRECEDENCE[node.head] < precedence else text


def write_chain(links: list[WrittenConstraint]) -> str:
    labels = [_indexed(link.multiplier, link.indices) for link in links if link.multiplier]
    chain = write(links[0].left) + "".join(f" {c.relation} {write(c.right)}" for c in links)
    return f"{', '.join(labels)}: {chain}" if labels else chain


def write_problem(problem: Problem) -> str:
    return "".join(f"{line}\n" for statement in _statements(problem) for line in _fold(statement))


def _statements(problem: Problem) -> Iterator[str]:
    if problem.title:
        yield from (f"title {problem.title}", "")
    for size in problem.sets:
        yield f"index {', '.join(i for i, s in problem.indices.items() if s == size)} in {size}"
    for word, declarations in (("given", problem.givens), ("find ", problem.unknowns)):
        if declarations:
            yield f"{word} {', '.join(map(_declaration, declarations))}"
    yield from ("", f"{problem.sense} {write(problem.objective)}")
    if problem.constraints:
        yield "subject to"
        yield from (f"  {write_chain(links)}" for links in problem.statements())
    if problem.predict is not None:
        yield from ("", f"predict {write(problem.predict)}")


def _fold(statement: str) -> Iterator[str]:
    """Break a long statement after an operator, at the outermost level that has one in reach."""
    while len(statement) > WIDTH and not statement.startswith("title"):
        depth, breaks = 0, []
        for at, character in enumerate(statement[:WIDTH]):
            depth += (character in "([") - (character in ")]")
            after_word = character == " " and statement[at - 1] in ("+-=" if depth else "+-=,")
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
    text = _indexed(symbol.name, declaration.indices)
    if symbol.kind != "real":
        text += f": {symbol.kind}" + (f"({symbol.space})" if symbol.space else "")
    return text if declaration.default is None else f"{text} = {write(declaration.default)}"
