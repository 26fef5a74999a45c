"""What a side remark says of a name: x ∈ ℝⁿ, y ∈ {−1, 1}, 0 < ν ≤ 1, "P is positive definite"."""

from collections.abc import Collection, Iterator
from itertools import pairwise

from svmsym.language import syntax
from svmsym.language.declarations import MIRRORED
from svmsym.language.paper.draft import Draft
from svmsym.language.paper.forms import PLUS, Group, bare, items, scripted
from svmsym.language.paper.tokens import Token
from svmsym.language.paper.trees import is_constant
from svmsym.language.syntax import ZERO, Apply, Name, Node, Relation

NOUNS = (("scalar", "scalars", "number", "numbers"), ("vector", "vectors"), ("matrix", "matrices"))
"""The words for each rank."""
OPPOSITE = MIRRORED | {"<<": ">>", ">>": "<<", "≺": "≻", "≻": "≺", "==": "=="}
PLUS_OR_MINUS_ONE = Apply("±", (Token("number", "1"),))


def membership(draft: Draft, name: Name, domain: Node) -> Iterator[Relation]:
    """Notes the type and the shape, and gives the bounds that the set imposes."""
    reader, facts = draft.reader, draft.facts[name.name]
    base, scripts = scripted(domain)
    shape = [size for level, s in scripts if level == "^" and not _pluses(s) for size in _sizes(s)]
    pluses = sum(_pluses(script) for _, script in scripts)
    below = [bare(script) for level, script in scripts if level == "_" and not _pluses(script)]
    letter = base.text if isinstance(base, Token) else ""
    members = {base} if letter or not isinstance(base, Group) else set(base.args)
    one, zero = Token("number", "1"), Token("number", "0")
    if letter in ("R", "IR") and not below:
        if pluses:
            yield _related(name, ">" if pluses > 1 else ">=", ZERO)
    elif letter == "S" and len(shape) == 1:
        shape, facts.structure = shape * 2, "symmetric"
        if pluses:
            yield _related(name, "≻" if pluses > 1 else ">>", ZERO)
    elif letter in ("H", "F", "X") and isinstance(base, Token) and not shape:
        facts.hint = 1
        return
    elif members in ({one, Apply("-", (one,))}, {PLUS_OR_MINUS_ONE}) and _is_set(base):
        facts.kind = "sign"
    elif members == {zero, one} and _is_set(base):
        facts.kind = "indicator"
    elif isinstance(base, Group) and len(base.args) == 2 and base.head[0] in "([":
        low, high = base.args
        if Token("letter", "inf") not in syntax.walk(low):
            yield _related(name, ">" if base.head[0] == "(" else ">=", reader.read(low))
        if Token("letter", "inf") not in syntax.walk(high):
            yield _related(name, "<" if base.head[1] == ")" else "<=", reader.read(high))
    elif size := _classes(base):
        facts.kind, facts.within = "label", size
    else:
        fix = "The sets that are read are R^n, R^(m×n), S^n, intervals, {-1, 1}, {0, 1} and {1..K}."
        raise reader.source.error(domain.at, "cannot read this set", fix)
    shape = [size for size in shape if size != "1"]
    if shape or letter:
        facts.shape, facts.count = tuple(shape), len(name.indices)


def _is_set(form: Node) -> bool:
    return not isinstance(form, Group) or form.head == "{}"


def _related(name: Name, relation: str, limit: Node) -> Relation:
    return Relation((name, limit), (relation,), at=name.at)


def _pluses(script: Node) -> int:
    parts = script.args if isinstance(script, Apply) and script.head == "run" else (script,)
    return len(parts) * all(part == PLUS for part in parts)


def _sizes(script: Node) -> list[str]:
    (script,) = items(script)[:1]
    parts = script.args if isinstance(script, Apply) and script.head == "run" else (script,)
    factors = [part for part in parts if not (isinstance(part, Token) and part.kind == "times")]
    if len(factors) == len(parts) == 3 and factors[1] == Token("letter", "x"):
        del factors[1]
    elif len(factors) == len(parts) > 1:
        return [""]
    return [part.text if isinstance(part, Token) else "" for part in factors]


def _classes(form: Node) -> str:
    match bare(form):
        case Apply("..", (Token("number", "1"), Token(_, size))) | Group("[]", (Token(_, size),)):
            return size
        case Group("{}", members) if members == tuple(
            Token("number", str(n + 1)) for n in range(len(members))
        ):
            return str(len(members))
    return ""


def described(draft: Draft, name: Name, words: Collection[str]) -> Iterator[Relation]:
    """As `membership`, for the words that describe a name."""
    facts = draft.facts[name.name]
    if "semidefinite" in words or "definite" in words:
        is_strict = "semidefinite" not in words and "nonnegative" not in words
        yield _related(name, "≻" if is_strict else ">>", ZERO)
        facts.hint, facts.structure = 2, "symmetric"
    elif "positive" in words or "nonnegative" in words:
        yield _related(name, ">=" if "nonnegative" in words else ">", ZERO)
    if "symmetric" in words:
        facts.structure = facts.structure or "symmetric"
    if "ones" in words or "identity" in words:
        facts.kind = "ones" if "ones" in words else "eye"
    if "indicators" in words:
        facts.kind = "indicator"
    for rank in (rank for rank, nouns in enumerate(NOUNS) if set(nouns) & set(words)):
        facts.hint = rank
        if name.indices and facts.shape is None and rank < 2:
            facts.shape, facts.count = ("",) * rank, len(name.indices)


def note_range(draft: Draft, chain: Relation) -> None:
    """A relation between givens is a fact about one of them."""
    for (left, right), relation in zip(pairwise(chain.sides), chain.relations, strict=True):
        if isinstance(left, Name) and (relation, right) == ("==", Apply("T", (left,))):
            draft.facts[left.name].structure = "symmetric"
            continue
        left = left.args[0] if isinstance(left, Apply) and left.head == "T" else left
        if not isinstance(left, Name) and relation in OPPOSITE:
            left, right, relation = right, left, OPPOSITE[relation]
        if not isinstance(left, Name) or relation not in OPPOSITE:
            fix = "Delete it, or name the unknowns that it is to constrain."
            raise draft.reader.source.error(chain.at, "this has no unknown in it", fix)
        facts = draft.facts[left.name]
        if relation == "==" and (left.indices or not is_constant(right)):
            fix = "If it is a condition, write `for` before it."
            raise draft.reader.source.error(chain.at, "this has no unknown in it", fix)
        if relation == "==":
            facts.default = right
        else:
            facts.bounds.append((relation, right))
