"""From text to statements. What the names mean is for `checker` to say."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

from svmsym.language.hints import INSTEAD
from svmsym.language.source import ProblemError, Source, suggestion
from svmsym.language.syntax import (
    Apply,
    Array,
    Element,
    Entry,
    Name,
    Node,
    Number,
    Relation,
    Sum,
    Where,
    children,
)

MAX_CHARACTERS = 50_000
MAX_NESTING = 40
MAX_DIGITS = 100
MAX_DECIMAL_EXPONENT = 300

STATEMENT_WORDS = {
    "index": "INDEX",
    "given": "GIVEN",
    "find": "FIND",
    "minimize": "MINIMIZE",
    "minimise": "MINIMIZE",
    "maximize": "MAXIMIZE",
    "maximise": "MAXIMIZE",
    "predict": "PREDICT",
}
OPENERS = {*STATEMENT_WORDS.values(), "TITLE", "LABEL", "KERNEL", "SUBJECT_TO", "_END"}
# Above `subject to` no statement starts with an expression, so these cannot be the functions.
SHORT_WORDS = {"min": "MINIMIZE", "max": "MAXIMIZE"}
CONTINUING = {"ADD", "MULTIPLY", "RELATION", "COMMA", "_POWER", "_EQUALS", "_COLON"}
BRACKETS = {"(": ")", "[": "]"}
RELATIONS = {
    **dict.fromkeys("≤⩽≦", "<="),
    **dict.fromkeys("≥⩾≧", ">="),
    **dict.fromkeys("⪯≼", "<<"),
    **dict.fromkeys("⪰≽", ">>"),
    "≠": "!=",
}
ENTRY_BY_ENTRY = (".*", "⊙", "∘")
# No name can follow an operand, so there these are keywords, and elsewhere they are names.
LINKING_WORDS = {"in": "_IN", "for": "_FOR", "and": "_AND"}
OPERAND_ENDS = {"NAME", "NUMBER", "RPAR", "RSQB", "SUPERSCRIPT"}
LABEL_LINE = re.compile(r"(?i)label[^\S\n]+[^\W\d]")
OVER_AN_INDEX = {"max": "largest", "min": "least"}
CHARACTER_FIXES = {
    **dict.fromkeys("|‖", "Write abs(t) for a number and norm(v) for a vector."),
    **dict.fromkeys("⟨⟩@", "Write an inner product as dot(u, v)."),
    **dict.fromkeys("{}", "Use ( ) for grouping and [ ] for indices."),
    "∑": "Write a sum as sum[i](...).",
    ";": "Put each statement on a line of its own.",
    "%": "A comment starts with #.",
    ".": "Write an inner product as dot(u, v).",
}
INDEX_FIX = "Write: index i, j in N"
DECLARATION_FIX = (
    "Put a comma between names and a colon before a type, as in: "
    "given x[i]: vector, y[i]: sign, C: positive = 1"
)


@dataclass(frozen=True)
class Statement:
    """`kind` names a rule of the grammar, and `parts` are that rule's parts."""

    kind: str
    at: int
    parts: tuple[Any, ...]


class Declared(NamedTuple):
    """A name on a `given` or `find` line. `type` is a tree such as R^(m*n) or psd(n).

    `within` is the set after `in`, and `bounds` a chain in which the name is a side.
    """

    name: Name
    type: Node | None = None
    within: Node | None = None
    bounds: Relation | None = None
    default: Node | None = None


class Stated(NamedTuple):
    """A constraint's line: the names of its multipliers, and what follows `for`."""

    chain: Relation
    multipliers: tuple[Node, ...] = ()
    indices: tuple[str, ...] = ()
    where: Node | None = None


def parse_statements(source: Source) -> list[Statement]:
    statements: list[Statement] = _parse(source, "problem")
    return statements


def parse_formula(source: Source) -> Node:
    """One expression on its own, such as a kernel or the value of an option."""
    formula: Node = _parse(source, "formula")
    return formula


def read_number(text: str, at: int, source: Source) -> Number:
    exponent = text.lower().partition("e")[2]
    if len(text) > MAX_DIGITS or abs(int(exponent or 0)) > MAX_DECIMAL_EXPONENT:
        limits = f"{MAX_DIGITS} digits and exponents of ±{MAX_DECIMAL_EXPONENT}"
        raise source.error(at, f"numbers are limited to {limits}")
    return Number(Fraction(text), at=at)


@cache
def _grammar() -> Lark:
    text = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return Lark(text, parser="lalr", lexer="basic", start=["problem", "formula"])


def require_short(source: Source) -> None:
    if len(source.text) > MAX_CHARACTERS:
        message = f"the text is longer than the limit of {MAX_CHARACTERS:,} characters"
        raise source.error(MAX_CHARACTERS, message)


def _parse(source: Source, start: str) -> Any:
    require_short(source)
    parser = _grammar().parse_interactive(start=start)
    tokens = _joined_lines(source)
    opener = ""  # The type of the first token of the statement that is being read.
    try:
        for token in _marked(tokens, source) if start == "problem" else tokens:
            parser.feed_token(token)
            opener = "" if token.type == "_END" else opener or token.type
        tree = parser.feed_token(Token("$END", "", len(source.text)))
    except UnexpectedCharacters as error:
        fix = _character_fix(error.char, opener)
        raise source.error(error.pos_in_stream or 0, f"cannot read {error.char!r}", fix) from None
    except UnexpectedToken as error:
        raise _unexpected(source, error, opener) from None
    return _Builder(source).build(tree)


def _place(token: Token) -> int:
    return token.start_pos or 0


def _joined_lines(source: Source) -> Iterator[Token]:
    """The tokens, with a line's end only where a statement ends."""
    opened: list[Token] = []
    previous: Token | None = None
    for token in _grammar().lex(source.text):
        if token.type == "_END" and (opened or (previous and previous.type in CONTINUING)):
            continue
        if token in BRACKETS:
            opened.append(token)
            if len(opened) > MAX_NESTING:
                raise source.error(_place(token), f"brackets nest more than {MAX_NESTING} deep")
        elif token in BRACKETS.values():
            if not opened or BRACKETS[opened.pop()] != token:
                raise source.error(_place(token), f"this {token} closes no bracket")
        elif (opened and (token.type == "SUBJECT_TO" or token in STATEMENT_WORDS)) or (
            opened and token.type == "RELATION" and "[" not in opened
        ):
            break
        elif token.type == "SUBJECT_TO":  # It may follow the objective on its line.
            yield token.update(type="_END")
        previous = token
        yield token
    if opened:
        fix = f"Add the missing {BRACKETS[opened[-1]]}."
        raise source.error(_place(opened[-1]), "this bracket is never closed", fix)
    yield Token("_END", "\n", len(source.text.rstrip()))


def _marked(tokens: Iterator[Token], source: Source) -> Iterator[Token]:
    """The tokens, with the word that opens a statement turned into its keyword."""
    at_start, constrained, after_operand = True, False, False
    for token in tokens:
        constrained |= token.type == "SUBJECT_TO"
        if at_start and token.type == "NAME":
            words = STATEMENT_WORDS if constrained else STATEMENT_WORDS | SHORT_WORDS
            if token.lower() in words:
                token = token.update(type=words[token.lower()])
            elif LABEL_LINE.match(source.text, _place(token)):
                token = token.update(type="LABEL")
        elif after_operand and token in LINKING_WORDS:
            token = token.update(type=LINKING_WORDS[token])
        elif token.type == "NAME" and token in STATEMENT_WORDS:
            fix = "Start a new line here, end the line above properly, or choose another name."
            raise source.error(_place(token), f"{token} can only start a statement", fix)
        if at_start and token.type not in OPENERS and not constrained:
            fix = _opening_fix(token)
            raise source.error(_place(token), f"a statement cannot start with {token}", fix)
        at_start, after_operand = token.type == "_END", token.type in OPERAND_ENDS
        yield token


def _opening_fix(token: Token) -> str:
    if token.type in CONTINUING:
        return "To continue a line, end it with the operator."
    return suggestion(token, [*STATEMENT_WORDS, "title", "subject to"]) or (
        "Start it with index, given, find, minimize, maximize or predict. "
        "Constraints go below a line `subject to`."
    )


def _character_fix(character: str, opener: str) -> str:
    if opener == "INDEX":
        return INDEX_FIX
    if opener == "GIVEN" and character == "{":
        return "Declare labels of ±1 as y[i]: sign, and classes from 1 to K as y[i] in K."
    return CHARACTER_FIXES.get(character, "")


def _unexpected(source: Source, error: UnexpectedToken, opener: str) -> ProblemError:
    token, fix = error.token, ""
    has_ended = token.type in ("_END", "$END")
    if opener == "INDEX":
        fix = INDEX_FIX
    elif opener in ("GIVEN", "FIND"):
        fix = DECLARATION_FIX
    elif has_ended and "RELATION" in error.expected:
        fix = "A constraint needs <=, >= or ==. To continue a line, end it with the operator."
    elif token.type == "RELATION" or token.lower() == "subject":
        fix = "Constraints go on lines of their own, below `subject to`."
    elif token.type in ("NAME", "NUMBER", "LPAR") and "MULTIPLY" in error.expected:
        fix = "Write * between factors, a comma between arguments, and a colon after a multiplier."
    elif token.type == "COMMA":
        fix = "Put each constraint on a line of its own. Write a decimal with a point: 0.5."
    elif token.type == "LSQB":
        fix = "Indices follow a name, in one pair of brackets: A[i, j]. Group with ( )."
    message = "the statement ends too early" if has_ended else f"did not expect {token} here"
    return source.error(_place(token), message, fix)


class _Builder:
    """One method for each rule of the grammar that becomes more than a list of its parts."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._depths: dict[int, tuple[int, Node]] = {}

    def build(self, tree: Any) -> Any:
        """Bottom-up and without recursion, since nothing has limited the depth yet."""
        built: dict[int, Any] = {}
        for subtree in tree.iter_subtrees():
            parts = [built.get(id(child), child) for child in subtree.children]
            result = getattr(self, subtree.data, lambda *parts: parts)(*parts)
            if isinstance(result, Node):
                self._measure(result)
            built[id(subtree)] = result
        return built[id(tree)]

    def _measure(self, node: Node) -> int:
        if id(node) not in self._depths:
            depth = 1 + max(map(self._measure, children(node)), default=0)
            if depth > 2 * MAX_NESTING:
                raise self._source.error(node.at, "this expression nests too deeply")
            self._depths[id(node)] = depth, node
        return self._depths[id(node)][0]

    def problem(self, *statements: Statement | tuple[Statement, ...]) -> list[Statement]:
        return [s for item in statements for s in (item if isinstance(item, tuple) else (item,))]

    def formula(self, node: Node) -> Node:
        return node

    def title(self, line: Token) -> Statement:
        return Statement("title", _place(line), (line.strip()[len("title") :].strip(),))

    def kernel(self, line: Token) -> Statement:
        return Statement("kernel", _place(line), (line.strip()[len("kernel") :].strip(),))

    def index(self, word: Token, names: tuple[Token, ...], size: Node) -> Statement:
        declared = tuple(Name(str(name), at=_place(name)) for name in names)
        return Statement("index", _place(word), (declared, size))

    def label(self, word: Token, name: Token) -> Statement:
        return Statement("label", _place(word), (Name(str(name), at=_place(name)),))

    def declaration(self, first: Node, *suffixes: tuple[str, Node]) -> Declared:
        """Of two sides the first is declared, unless it is a number; of three, the middle one."""
        fields: dict[str, Node] = {}
        sides, relations = [first], []
        for word, node in suffixes:
            if word not in Declared._fields:
                sides.append(node)
                relations.append(word)
            elif fields.setdefault(word, node) is not node:
                raise self._source.error(node.at, "a name is declared with two types or values")
        name = sides[len(sides) > 2 or (len(sides) == 2 and not isinstance(first, Name))]
        if not isinstance(name, Name) or len(sides) > 3:
            fix = "Declare a name with plain indices, as in x[i]: vector or 0 <= t[i] <= 1."
            raise self._source.error(name.at, "expected a name to declare", fix)
        bounds = Relation(tuple(sides), tuple(relations), at=first.at) if relations else None
        return Declared(
            name, fields.get("type"), fields.get("within"), bounds, fields.get("default")
        )

    def type(self, node: Node) -> tuple[str, Node]:
        return "type", node

    def within(self, node: Node) -> tuple[str, Node]:
        return "within", node

    def default(self, node: Node) -> tuple[str, Node]:
        return "default", node

    def given(self, word: Token, *declarations: Any) -> Statement:
        return Statement("given", _place(word), declarations)

    def find(self, word: Token, *declarations: Any) -> Statement:
        return Statement("find", _place(word), declarations)

    def objective(self, word: Token, node: Node) -> Statement:
        return Statement("objective", _place(word), (word.type.lower(), node))

    def subject_to(self, word: Token, *constraints: Statement) -> tuple[Statement, ...]:
        return constraints

    def predict(self, word: Token, node: Node) -> Statement:
        return Statement("predict", _place(word), (node,))

    def constraint(self, labels: tuple[Node, ...] | None, chain: Relation, range: Any) -> Statement:
        names, where = range or ((), None)
        stated = Stated(chain, labels or (), tuple(map(str, names)), where)
        return Statement("constraint", chain.at, (stated,))

    def chain(self, *parts: Any) -> Node:
        return Relation(parts[::2], parts[1::2], at=parts[0].at)

    def condition(self, first: Node, *rest: Node) -> Node:
        return Apply("and", (first, *rest), at=first.at) if rest else first

    def relation(self, token: Token) -> str:
        return RELATIONS.get(token, str(token))

    def equals(self) -> str:
        return "=="

    def sum(self, first: Node, *rest: Any) -> Node:
        terms = map(self.sign, rest[::2], rest[1::2])
        return Apply("+", (first, *terms), at=first.at)

    def product(self, first: Node, *rest: Any) -> Node:
        factors = [first]
        for operator, factor in zip(rest[::2], rest[1::2], strict=True):
            if operator == "/" or operator in ENTRY_BY_ENTRY:
                head = "/" if operator == "/" else ".*"
                factors = [Apply(head, (product_of(factors), factor), at=first.at)]
                self._measure(factors[0])
            else:
                factors.append(factor)
        return product_of(factors)

    def sign(self, operator: Token, node: Node) -> Node:
        return node if operator == "+" else Apply("-", (node,), at=_place(operator))

    def power(self, base: Node, exponent: Node) -> Node:
        return Apply("^", (base, exponent), at=base.at)

    def superscript(self, base: Node, digit: Token) -> Node:
        return self.power(base, Number(Fraction(2 if digit == "²" else 3), at=_place(digit)))

    def number(self, token: Token) -> Node:
        return read_number(token, _place(token), self._source)

    def reference(self, name: Token, places: tuple[Node, ...] | None, where: Node | None) -> Node:
        plain = tuple(p.name for p in places or () if isinstance(p, Name) and not p.indices)
        at = _place(name)
        if places and len(plain) < len(places):
            found: Node = Entry(str(name), places, at=at)
        else:
            found = Name(str(name), plain, at=at)
        return found if where is None else Where(where, found, at=at)

    def iverson(self, condition: Node) -> Node:
        return Where(condition, Number(Fraction(1), at=condition.at), at=condition.at)

    def element(self, array: Node, indices: tuple[Token, ...]) -> Node:
        return Element(array, tuple(map(str, indices)), at=array.at)

    def call(self, called: Node, args: tuple[Node, ...]) -> Node:
        function, at = called.body if isinstance(called, Where) else called, called.at
        assert isinstance(function, Name | Entry)
        if isinstance(called, Name) and not called.indices and called.name != "T":
            return Apply(called.name, args, at=at)
        if function.name not in ("sum", "array", *OVER_AN_INDEX):
            fix = INSTEAD.get(function.name) or (
                "Only sum, max and min run over an index, as in sum[i](...). "
                "If this is a factor, write * after it."
            )
            raise self._source.error(at, f"{function.name} is not a function", fix)
        if len(args) > 1 or isinstance(function, Entry):
            fix = (
                f"Write the indices in square brackets and one expression: {function.name}[i](...)."
            )
            raise self._source.error(at, f"this {function.name} is not well formed", fix)
        body = Where(called.condition, args[0], at=at) if isinstance(called, Where) else args[0]
        if function.name == "sum":
            return Sum(function.indices, body, at=at)
        array = Array(function.indices, body, at=at)
        head = OVER_AN_INDEX.get(function.name)
        return Apply(head, (array,), at=at) if head else array


def product_of(factors: list[Node]) -> Node:
    """Unlike `syntax.multiply`, it keeps a factor 1 and the place in the text."""
    return Apply("*", tuple(factors), at=factors[0].at) if len(factors) > 1 else factors[0]
