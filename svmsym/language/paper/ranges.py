"""Over what an index runs, as the limits of a sum or a remark such as i = 1, …, n say it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field

from svmsym.language import syntax
from svmsym.language.paper.forms import Group, bare, items
from svmsym.language.paper.tokens import Token
from svmsym.language.source import Source
from svmsym.language.syntax import ONE, ZERO, Apply, Array, Name, Node, Number, Relation, Sum


@dataclass(frozen=True)
class Ranged(Sum):
    """A sum with the size of each index: a name, a number, or "" if the text has none.

    An open one has no brackets to end it.
    """

    sizes: tuple[str, ...] = ()
    is_open: bool = False


@dataclass
class Limits:
    """The size up to which each index runs, and the conditions that narrow it further."""

    sizes: dict[str, str] = field(default_factory=dict)
    conditions: list[Relation] = field(default_factory=list)


def joined(conditions: Sequence[Node]) -> Node | None:
    if len(conditions) > 1:
        return Apply("and", tuple(conditions), at=conditions[0].at)
    return next(iter(conditions), None)


def mentioned(node: Node, indices: Collection[str]) -> tuple[str, ...]:
    """The free indices, with those that stand as numbers in a place or a condition."""
    found = [*node.indices, node.name] if isinstance(node, Name) else []
    found += [index for child in syntax.children(node) for index in mentioned(child, indices)]
    bound = node.indices if isinstance(node, Sum | Array) else ()
    return tuple(index for index in dict.fromkeys(found) if index in indices and index not in bound)


@dataclass
class RangeReader:
    source: Source
    indices: Collection[str]
    read: Callable[[Node], Node]
    sets: Collection[str] = ()
    """The sets that are known to exist, of which one may have the size K − 1."""
    zero: Node | None = None
    """The start of a range 0, …, n − 1, if there was one."""

    def letters(self, form: Node) -> list[str]:
        """The indices of i, of ij or of (i, j), and none for any other form."""
        parts = form.args if isinstance(form, Apply) and form.head == "run" else items(form)
        letters = [part.text for part in parts if isinstance(part, Token)]
        return letters if len(letters) == len(parts) and set(letters) <= {*self.indices} else []

    def speaks_of_index(self, form: Node) -> bool:
        sides = form.sides if isinstance(form, Relation) else (form,)
        return any(map(self.letters, sides))

    def ranges(self, forms: Iterable[Node], upper: Node | None = None) -> Limits:
        found = Limits()
        listed: list[str] = []
        parts = [bare(form) for form in forms]
        for number, form in enumerate(parts):
            if isinstance(form, Token) and form.kind == "colon":
                continue
            if letters := self.letters(form):
                listed += letters
            elif isinstance(form, Relation):
                after = parts[number + 1 : number + 2]
                is_count = (
                    after and not isinstance(after[0], Relation) and not self.letters(after[0])
                )
                if is_count and form.sides[-1] == Token("number", "1") and _is_size(parts[-1]):
                    upper = parts[-1]
                listed = self._relation(form, listed, upper, found)
            elif upper is not parts[-1] or not _is_size(form):
                raise self.source.error(form.at, "cannot read this range", "Write i = 1, ..., n.")
        self._let_run(listed, ONE, upper, found)
        return found

    def _relation(
        self, form: Relation, listed: list[str], upper: Node | None, found: Limits
    ) -> list[str]:
        """Adds what the relation says, and gives the indices that still wait for their range."""
        sides, relations = [bare(side) for side in form.sides], form.relations
        letters = self.letters(sides[0])
        if letters and relations in (("==",), ("in",)):
            is_pair = isinstance(sides[0], Group) and len(letters) > 1
            if is_pair and not isinstance(sides[1], Apply):
                fix = "State a condition instead, as in: for all i, j: y_i > y_j"
                raise self.source.error(form.at, "cannot read a set of pairs", fix)
            if self._set(listed + letters, sides[1], relations[0], upper, found):
                return []
        if sides[0] == Token("number", "1") and relations[0] == "<=" and self.letters(sides[1]):
            inner = [letter for side in sides[1:] for letter in self.letters(side)]
            if self.letters(sides[-1]):
                return listed + inner
            self._let_run(listed + inner, ONE, sides[-1], found)
            if len(sides) > 3:
                between = tuple(map(self.read, sides[1:-1]))
                found.conditions.append(Relation(between, relations[1:-1], at=form.at))
            if relations[-1] == "<":
                found.conditions.append(syntax.relate(Name(inner[-1]), "<", self.read(sides[-1])))
            return []
        is_end = relations == ("<=",) and _is_size(sides[1]) and not self.letters(sides[1])
        if letters and listed and is_end and letters[0] not in listed:  # As in 1 ≤ i, j ≤ n.
            self._let_run(listed + letters, ONE, sides[1], found)
            return []
        if not set(relations) <= {"==", "!=", "<", "<=", ">", ">="}:
            fix = "State a condition instead, as in y_i = 1."
            raise self.source.error(form.at, "cannot read this range", fix)
        found.conditions.append(Relation(tuple(map(self.read, sides)), relations, at=form.at))
        return listed

    def _set(
        self, letters: list[str], form: Node, relation: str, upper: Node | None, found: Limits
    ) -> bool:
        match form:
            case Apply("..", (first, last)) | Group("[]" | "()", (Apply("..", (first, last)),)):
                self._let_run(letters, self.read(first), last, found)
            case Group("[]", (last,)) | Group("[]", (Token("number", "1"), last)):
                self._let_run(letters, ONE, last, found)
            case Group("{}", (Token("number", "1"), *_, Token("number") as last)):
                self._let_run(letters, ONE, last, found)
            case Apply("run", (whole, Token("times", "∖"), left_out)) | Apply(
                "+", (whole, Apply("-", (Group("{}") as left_out,)))
            ):
                self._set(letters, bare(whole), relation, upper, found)
                for other in map(self.read, items(left_out)):
                    found.conditions += [syntax.relate(Name(i), "!=", other) for i in letters]
            case Token("letter", name) if relation == "in":
                found.sizes |= dict.fromkeys(letters, name)
            case _ if relation == "==" and (upper is not None or form == Token("number", "1")):
                self._let_run(letters, self.read(form), upper, found)
            case _:
                return False
        return True

    def _let_run(self, letters: list[str], first: Node, upper: Node | None, found: Limits) -> None:
        last = None if upper is None else self.read(upper)
        size, limits = "", list[tuple[str, Node]]()
        match last:
            case Apply("+", (Name(size, ()), Apply("-", (Number(short),)))) if (
                size not in self.indices
            ):
                if first == ZERO and short == 1:
                    self.zero, first = first, ONE
                elif f"{size} - {short}" in self.sets:
                    size = f"{size} - {short}"
                else:
                    limits.append(("<=", last))
            case Name(name, ()) if name not in self.indices:
                size = name
            case Number(value) if value.denominator == 1:
                size = str(value)
            case Node() if mentioned(last, self.indices):
                limits.append(("<=", last))
            case Node():
                raise self.source.error(last.at, "an index runs up to a size, such as n or n - 1")
        if first == ZERO:
            fix = "Let it run from 1, and write the term for 0 apart."
            raise self.source.error(first.at, "an index cannot start at 0", fix)
        limits += [(">=", first)] * (first != ONE)
        for letter in letters:
            found.sizes[letter] = size or found.sizes.get(letter, "")
            for relation, limit in limits:
                index = Name(letter, at=limit.at)
                found.conditions.append(Relation((index, limit), (relation,), at=limit.at))


def _is_size(form: Node) -> bool:
    return isinstance(form, Token) and form.kind in ("letter", "number")
