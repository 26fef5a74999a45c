"""What each formula of a text is for: the objective, a constraint, a range, or a definition."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

from svmsym.language import syntax
from svmsym.language.paper.calls import FUNCTION_LETTERS, KERNELS
from svmsym.language.paper.clauses import Clause
from svmsym.language.paper.context import Definition
from svmsym.language.paper.descriptions import Description, descriptions
from svmsym.language.paper.domains import PLUS_OR_MINUS_ONE, described, membership
from svmsym.language.paper.draft import Draft, Line
from svmsym.language.paper.forms import (
    Group,
    bare,
    has_letter,
    items,
    letters_of,
    scripted,
    sides_of,
)
from svmsym.language.paper.formulas import FormulaReader
from svmsym.language.paper.lists import (
    call_of,
    listed_unknowns,
    names_of,
    variants,
    with_shared_bounds,
)
from svmsym.language.paper.phrases import plainly
from svmsym.language.paper.quantifiers import quantify
from svmsym.language.paper.remarks import unreadable
from svmsym.language.paper.seams import seams_in
from svmsym.language.paper.sentences import Item, Sentences
from svmsym.language.paper.tokens import Token
from svmsym.language.paper.trees import is_constant
from svmsym.language.paper.unknowns import SLACK_BY_CUSTOM
from svmsym.language.paper.vocabulary import COPULAS, EVERY_UNKNOWN, SIGN_WORDS
from svmsym.language.syntax import Apply, Name, Node, Relation, names_in

EQUALS = {"==", ":="}


def outline(
    clauses: Sequence[Clause], reader: FormulaReader, listed: Mapping[str, int], is_file: bool
) -> Draft:
    """`listed` are the unknowns, if they are named outside the text."""
    clauses = plainly(clauses)
    sentences = Sentences(clauses, reader)
    if sentences.objective is None:
        fix = "Write `minimize` or `maximize`, and a formula."
        raise reader.source.error(len(reader.source.text.rstrip()), "there is no objective", fix)
    draft = Draft(reader, sentences.sense, listed=dict(listed), is_file=is_file)
    found = list(descriptions(clauses))
    draft.glossed = [(n.name, w) for w in sentences.strange for n in _explained(reader, w, found)]
    _Outline(draft, sentences.objective).fill(sentences.items)
    _describe(draft, found, is_listed=bool(listed))
    return draft


def _explained(reader: FormulaReader, word: Token, found: Sequence[Description]) -> list[Name]:
    """The names that a word explains. A function needs a formula, or it may pass for a factor."""
    own = next((d for d in found if word.at in (other.at for other in d.gloss)), Description())
    forms = (*own.subjects, *own.objects)
    lists = [names_of(reader, form) or (call_of(reader, form) or ())[:1] for form in forms]
    if not (lists and all(lists)) or any(w.text in ("function", "loss") for w in own.words):
        raise unreadable(reader.source, word)
    return [name for names in lists for name in names]


def _describe(draft: Draft, found: Sequence[Description], is_listed: bool) -> None:
    reader, free = draft.reader, list[Token]()
    for description in (description for description in found if description.words):
        tokens = description.words
        names = [name for form in description.subjects for name in names_of(reader, form)]
        words = [token.text for token in tokens]
        free += (token for token in tokens if token.text == "free")
        if any(token.text in SIGN_WORDS for token in description.others):
            draft.unattached.append(description.others)
        # In "x ≤ 3 all nonnegative", the words speak of more than the name beside them.
        is_wider = bool({"all", "both"} & set(words)) and set(COPULAS).isdisjoint(words)
        is_wider &= len(names) == 1 and not names[0].indices and names[0].name != EVERY_UNKNOWN
        if set(SIGN_WORDS) & set(words) and (is_wider or not names):
            draft.unattached.append(tokens)
            continue
        for name in names:
            draft.lines += [Line(bound, is_remark=True) for bound in described(draft, name, words)]
            is_unknown = bool({"variable", "variables"} & set(words)) and "dual" not in words
            if is_unknown and not is_listed and (draft.listed or "slack" not in words):
                draft.listed.setdefault(name.name, name.at)
    draft.common = [line for line in draft.lines if EVERY_UNKNOWN in names_in(line.chain)]
    draft.lines = [line for line in draft.lines if line not in draft.common]
    if free and draft.common:
        fix = "Bound the other variables by name."
        raise reader.source.error(free[0].at, "a bound on all variables leaves none free", fix)


class _Outline:
    def __init__(self, draft: Draft, objective: Node) -> None:
        self._draft, self._reader, self._objective = draft, draft.reader, objective
        self._error = draft.reader.source.error

    def fill(self, found: Sequence[Item]) -> None:
        draft, reader = self._draft, self._reader
        found = self._with_list_beneath([item for item in found if item.part != "predict"])
        draft.listed = draft.listed or listed_unknowns(
            reader, [i for i in found if i.part == "over"]
        )
        found = list(with_shared_bounds(reader, found, self._is_range))
        ranges = [item for item in found if self._is_range(item)]
        others = [item for item in found if not self._is_range(item)]
        # An introduction defines a function before it is used, and a remark after.
        early = [item for item in others if item.part == "before"]
        defining = {i.number for i in (*early, *others[len(early) :][::-1]) if self._defines(i)}
        draft.objective = self._read_objective()
        ranged = {i for item in ranges for i in reader.ranges.letters(sides_of(item.form)[0])}
        rows = [
            (item, [] if item.number in defining else list(self._lines(item, ranged)))
            for item in others
        ]
        draft.lines = [line for _, lines in rows for line in lines]
        quantify(draft, rows, ranges)

    def _with_list_beneath(self, found: list[Item]) -> list[Item]:
        """Plain text may have the unknowns on the line below the min."""
        beneath = (item for item in found if item.part == "beneath" and not item.is_condition)
        listed = {
            i.number: i.line for i in takewhile(lambda i: names_of(self._reader, i.form), beneath)
        }
        lines = set(listed.values())
        if any(item.line in lines and item.number not in listed for item in found):
            return found
        return [replace(item, part="over") if item.number in listed else item for item in found]

    def _is_range(self, item: Item) -> bool:
        """A condition speaks of data with an index, and of no unknown."""
        form, letters = item.form, letters_of(item.form)
        if self._reader.ranges.speaks_of_index(form):
            return True
        if not (item.is_condition and isinstance(form, Relation)) or _is_membership(form):
            return False
        unknowns = {name.partition("_")[0] for name in (*self._draft.listed, *SLACK_BY_CUSTOM)}
        return bool(letters.intersection(self._reader.indices)) and not letters & unknowns

    def _defines(self, item: Item) -> bool:
        """Notes f(x) = … and Q_ij = … in a remark, and the formula of an objective called f(x)."""
        draft, reader, form = self._draft, self._reader, item.form
        if not isinstance(form, Relation) or set(form.relations) - EQUALS or _is_membership(form):
            return False
        left, right = form.sides[:2]
        is_remark = item.is_remark or item.is_mentioned or form.relations[0] == ":="
        call, called = call_of(reader, left), call_of(reader, self._objective)
        is_function = call and call[0].name.partition("_")[0] in (*FUNCTION_LETTERS, "rho")
        is_function = is_function and len(form.sides) == 2
        if call and (
            is_remark or (called and call[0] == called[0]) or (is_function and has_letter(right))
        ):
            name, parameters = call[0], tuple(parameter.name for parameter in call[1])
            body = _with_plain_parameters(reader.read(right), call[1])
            if name.name not in KERNELS or len(parameters) != 2:
                reader.functions[name.name] = Definition(parameters, name.indices, body)
            elif not _is_inner_product(body):
                fix = "Delete this, and choose the kernel when you solve."
                raise self._error(right.at, "a kernel's formula is no part of a problem", fix)
            return True
        names = names_of(reader, left)
        if not is_remark or len(names) != 1 or names[0].name in draft.listed:
            return False
        if _is_ones(right):
            draft.facts[names[0].name].kind = "ones"
            return True
        with reader.within(names[0].indices):
            body = reader.read(right)
        if not is_constant(body):
            draft.definitions[names[0].name] = Definition((), names[0].indices, body)
        return not is_constant(body)

    def _read_objective(self) -> Node:
        """In J(w, b) = … and z = …, the left side only gives the objective a name."""
        reader, form = self._reader, self._objective
        calls = [call for side in sides_of(form) if (call := call_of(reader, side))]
        self._draft.parameters = [parameter for call in calls for parameter in call[1]]
        if isinstance(form, Relation):
            formulas = [s for s in form.sides if not (call_of(reader, s) or names_of(reader, s))]
            if set(form.relations) - EQUALS or len(formulas) != 1:
                fix = "Write `subject to` before the constraints."
                raise self._error(form.at, "the objective is a relation", fix)
            form = formulas[0]
        first, *starred = variants(reader, form)
        if starred:
            raise self._error(form.at, "cannot read (*) in the objective", "Write both terms.")
        return first

    def _lines(self, item: Item, ranged: set[str]) -> Iterator[Line]:
        reader, form = self._reader, item.form
        if item.keyword in ("all", "if") and item.part != "before":
            fix = "A range is that of an index, and a condition is on data with an index."
            raise self._error(form.at, "cannot read this range or condition", fix)
        if not isinstance(form, Relation):
            is_subject = item.is_remark and (names_of(reader, form) or call_of(reader, form))
            if item.part in ("over", "before") or is_subject:
                return
            fix = "A constraint needs <=, >= or =. To continue a line, end it with the operator."
            last = max(part.at for part in syntax.walk(form))
            commas = re.finditer(r"(\d+),(\d+)", reader.source.text)
            if any(comma.start(2) == form.at or comma.start() == last for comma in commas):
                fix = "Write thousands with no comma, and a decimal with a point: 1000, 0.5."
            raise self._error(form.at, "this is neither the objective nor a constraint", fix)
        if _is_membership(form):
            yield from (Line(bound, is_remark=item.is_remark) for bound in self._members(form))
            return
        sides, relations = form.sides, tuple(sign.replace(":", "=") for sign in form.relations)
        call = call_of(reader, sides[0])
        if (
            len(sides) > 2
            and relations[0] == "=="
            and call
            and call[0].name not in reader.functions
        ):
            sides, relations = sides[1:], relations[1:]  # g(x) = … ≤ 0 only gives it a name.
        outside = (letters_of(part) for side in sides for part in _before_sums(side))
        with reader.within(ranged.union(*outside).intersection(reader.indices)):
            choices = [
                names_of(reader, side) if _is_span(side) else variants(reader, side)
                for side in sides
            ]
        if not all(choices):
            raise self._error(form.at, "cannot read dots here", "Write a sum with a sum sign.")
        labels = tuple(name for label in item.labels for name in names_of(reader, label))
        for choice in range(max(map(len, choices))):
            trees = tuple(own[min(choice, len(own) - 1)] for own in choices)
            chain = Relation(trees, relations, at=form.at)
            yield Line(
                chain,
                multipliers=labels,
                is_remark=item.is_remark,
                is_early=item.part == "before",
                is_mentioned=item.is_mentioned,
                seams=tuple(tuple(seams_in(side, reader.source)) for side in sides),
            )

    def _members(self, form: Relation) -> Iterator[Relation]:
        """(w, b) ∈ ℝⁿ × ℝ has a set for each name."""
        left, domain = form.sides[0], form.sides[-1]
        members, domains = [left], [domain]
        if isinstance(domain, Apply) and domain.head == "run" and isinstance(left, Group):
            members, domains = list(left.args), list(domain.args[::2])
        lists = [names_of(self._reader, member) for member in members]
        if len(members) != len(domains) or len(form.sides) > 2 or not all(lists):
            raise self._error(form.at, "only a name can lie in a set")
        for names, own in zip(lists, domains, strict=True):
            for name in names:
                yield from membership(self._draft, name, own)


def _with_plain_parameters(body: Node, parameters: Sequence[Name]) -> Node:
    """In f(xᵢ) = wᵀxᵢ, the index is a part of the parameter's name."""
    if isinstance(body, Name) and body in parameters:
        return replace(body, indices=())
    return syntax.map_children(body, lambda child: _with_plain_parameters(child, parameters))


def _is_membership(form: Relation) -> bool:
    is_set = bare(form.sides[1]) == PLUS_OR_MINUS_ONE or _is_span(form.sides[1])
    return "in" in form.relations or (is_set and form.relations == ("==",))


def _is_span(form: Node) -> bool:
    return isinstance(form, Apply) and form.head == ".."


def _is_ones(form: Node) -> bool:
    """(1, …, 1)ᵀ"""
    one = Token("number", "1")
    return [item for item in items(scripted(form)[0]) if item != one] == [Apply("..", (one, one))]


def _is_inner_product(tree: Node) -> bool:
    heads = {part.head for part in syntax.walk(tree) if isinstance(part, Apply)}
    return heads <= {"dot", "*", "·", "T"} and len(syntax.children(tree)) == 2


def _before_sums(side: Node) -> Iterator[Node]:
    """The parts of a side that no sum sign can reach."""
    is_flat = isinstance(side, Apply) and side.head in ("+", "-", "run")
    for part in syntax.children(side) if is_flat else [side]:
        if any(isinstance(leaf, Token) and leaf.kind == "function" for leaf in syntax.walk(part)):
            yield from _before_sums(part) if is_flat else ()
            return
        yield part
