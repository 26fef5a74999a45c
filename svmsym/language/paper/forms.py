"""Forms: trees of how a formula is laid out, with tokens as their leaves.

A form is a token, a `Relation`, or an `Apply` with one of these heads: "+" and "-"; "run" for
factors and the signs between them; "_" and "^" for a base and its script; ".." for a span; "/" for
a stacked fraction; "√"; and a pair of brackets, such as "()" or "‖‖", for what they enclose.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import lark

from svmsym.language.paper.tokens import Token
from svmsym.language.paper.trees import require_shallow
from svmsym.language.source import Source
from svmsym.language.syntax import Apply, Node, Relation, children, walk

GROUPING = ("()", "[]", "{}")
PLUS = Token("mark", "plus")
"""The small + of [t]₊ and of ℝ₊."""


@dataclass(frozen=True)
class Group(Apply):
    opening: Token


def bare(form: Node) -> Node:
    """Without the braces that only hold it together."""
    while isinstance(form, Group) and form.head == "{}" and len(form.args) == 1:
        form = form.args[0]
    return form


def items(form: Node) -> tuple[Node, ...]:
    """What a script or a pair of brackets lists."""
    form = bare(form)
    return form.args if isinstance(form, Group) and form.head in GROUPING else (form,)


def scripted(form: Node) -> tuple[Node, list[tuple[str, Node]]]:
    """A base, and its scripts in the order of writing. {x_i}^T is x with two."""
    scripts: list[tuple[str, Node]] = []
    while True:
        inner = bare(form)
        is_scripted = isinstance(inner, Apply) and inner.head in ("_", "^")
        if not is_scripted:
            return (inner if isinstance(inner, Token) else form), scripts[::-1]
        assert isinstance(inner, Apply)
        scripts.append((inner.head, bare(inner.args[1])))
        form = inner.args[0]


def rebuilt(base: Node, scripts: Sequence[tuple[str, Node]]) -> Node:
    for level, script in scripts:
        base = Apply(level, (base, script), at=base.at)
    return base


def sides_of(form: Node) -> tuple[Node, ...]:
    return form.sides if isinstance(form, Relation) else (form,)


def letters_of(form: Node) -> set[str]:
    return {leaf.text for leaf in walk(form) if isinstance(leaf, Token) and leaf.kind == "letter"}


def has_letter(form: Node) -> bool:
    return bool(letters_of(form))


def first_token(form: Node) -> Token | None:
    if isinstance(form, Token | Group):
        return form if isinstance(form, Token) else form.opening
    is_sign = isinstance(form, Apply) and form.head in ("/", "√", "-")
    return None if is_sign else first_token(children(form)[0])


def parse_form(tokens: Sequence[Token], source: Source) -> Node:
    parser = _grammar().parse_interactive()
    for token in tokens:
        terminal = "_DOTS" if token.kind == "dots" else token.kind.upper()
        try:
            parser.feed_token(lark.Token(terminal, token))
        except lark.UnexpectedToken:
            shown = token.spelt if token.kind == "word" else token.text
            fix = "Write a sum with a sum sign." * (token.kind == "dots")
            raise source.error(token.at, f"did not expect {shown} here", fix) from None
    try:
        form = _leaf(parser.feed_token(lark.Token("$END", "")))
    except lark.UnexpectedToken:
        raise source.error(tokens[-1].at, "the formula ends too early") from None
    return require_shallow(form, source)


@cache
def _grammar() -> lark.Lark:
    text = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return lark.Lark(text, parser="lalr", lexer="basic", transformer=_Forms())


def _leaf(part: Any) -> Any:
    return part.value if isinstance(part, lark.Token) else part


def _form(head: str, *parts: Node) -> Apply:
    return Apply(head, parts, at=parts[0].at)


@lark.v_args(wrapper=lambda rule, _name, parts, _meta: rule(*map(_leaf, parts)))
class _Forms(lark.Transformer[Any, Any]):
    def chain(self, *parts: Any) -> Node:
        return Relation(parts[::2], tuple(sign.text for sign in parts[1::2]), at=parts[0].at)

    def span(self, first: Node, last: Node) -> Node:
        return _form("..", first, last)

    def sum(self, first: Node, *rest: Any) -> Node:
        return _form("+", first, *map(self.signed, rest[::2], rest[1::2]))

    def signed(self, sign: Token, term: Node) -> Node:
        return term if sign.text == "+" else Apply(sign.text, (term,), at=sign.at)

    def negated(self, sign: Token, factor: Node) -> Node:
        return Apply("()", (self.signed(sign, factor),), at=sign.at)

    def run(self, *parts: Node) -> Node:
        return _form("run", *parts)

    def script(self, sign: Token, small: Node) -> tuple[Token, Node]:
        return sign, small

    def factor(self, base: Node, *scripts: Any) -> Node:
        for script in scripts:
            if isinstance(script, Token):
                base = _form("^", base, replace(script, kind="mark", text="T"))
            else:
                base = _form(script[0].text, base, script[1])
        return base

    def group(self, opening: Token, *parts: Any) -> Node:
        """A colon stays among the items, since what follows it is a condition."""
        *inside, closing = parts
        items = tuple(p for p in inside if not (isinstance(p, Token) and p.kind == "comma"))
        return Group(opening.text + closing.text, items, opening, at=opening.at)

    def fraction(self, sign: Token, above: Node, below: Node) -> Node:
        return Apply("/", (above, below), at=sign.at)

    def root(self, sign: Token, body: Node) -> Node:
        return Apply("√", (body,), at=sign.at)
