"""From a form to a tree: what its products, brackets and scripts say.

Shapes are not known yet. So a product keeps its factors in order, with one that follows a dot
inside an Apply("·"); "ones" has no size; (Ax)ᵢ is an "entry"; and |t|² is the square of a "length".
"""

from collections.abc import Sequence
from dataclasses import replace

from svmsym.language import syntax
from svmsym.language.paper.calls import read_call, read_function
from svmsym.language.paper.context import Context, Doubt
from svmsym.language.paper.forms import GROUPING, PLUS, Group, first_token, scripted
from svmsym.language.paper.indices import USUAL_SIZES
from svmsym.language.paper.names import Script
from svmsym.language.paper.ranges import Ranged, mentioned
from svmsym.language.paper.remarks import two_readings
from svmsym.language.paper.sums import extended
from svmsym.language.paper.tokens import Token
from svmsym.language.paper.trees import is_constant
from svmsym.language.parser import MAX_NESTING, product_of, read_number
from svmsym.language.syntax import ONE, ZERO, Apply, Array, Name, Node, Number, Relation, Where

NORM_ORDERS = {"F": "fro", "star": "nuclear", "op": "spectral", "nuc": "nuclear"}
TRANSPOSES = {sign: sign for sign in ("T", r"\intercal", "'")} | {
    font: f"{font}{{T}}" for font in (r"\mathrm", r"\mathsf")
}
MAX_FACTORS = 60
REACH = "A sum sign reaches as far as the last term with its index."


class FormulaReader(Context):
    def read(self, form: Node) -> Node:
        match form:
            case Relation() | Apply("-", _):
                return syntax.map_children(form, self.read)
            case Apply("+", terms):
                return self._sum(terms)
            case Apply("run", parts):
                return self.product(list(parts))
            case Apply("±"):
                raise self.source.error(form.at, "cannot read ±", "Write both cases.")
            case Apply(".."):
                raise self.source.error(form.at, "cannot read dots here", "Use an index.")
        return self.product([form])

    def _sum(self, forms: Sequence[Node]) -> Node:
        """A sum sign reaches past + and − to the last term that has its index."""
        terms: list[Node] = []
        sums: list[int] = []
        for form in forms:
            term = self.read(form)
            stray = set(mentioned(term, self.indices)) - self.outer
            for place in reversed(sums if stray else []):
                if longer := extended(terms[place], [*terms[place + 1 :], term], stray):
                    self.notes.add(REACH)
                    del terms[place:], sums[sums.index(place) :]
                    term = longer
                    break
            sums += [len(terms)] * any(isinstance(part, Ranged) for part in syntax.walk(term))
            terms += [term] if isinstance(form, Group) else syntax.addends(term)
        return Apply("+", tuple(terms), at=forms[0].at) if len(terms) > 1 else terms[0]

    def product(self, parts: list[Node]) -> Node:
        """Takes all of `parts`. A slash divides by the one factor that follows it."""
        if len(parts) > 2 * MAX_FACTORS or sum(not _sign_of(part) for part in parts) > MAX_FACTORS:
            message = f"a product has more than the limit of {MAX_FACTORS} factors"
            raise self.source.error(parts[0].at, message)
        factors, last_sign = [self.factor(parts)], ""
        while parts:
            if (sign := _sign_of(parts[0])) == "∖":
                raise self.source.error(parts[0].at, "cannot read a difference of sets here")
            del parts[: bool(sign)]
            first, factor = first_token(parts[0]), self.factor(parts)
            if not sign and factor == ONE and isinstance(factors[-1], Name):
                factor = Apply("ones", (), at=factor.at)  # Nobody multiplies b by the number 1.
            elif not sign:
                self._require_product(factors[-1], factor, first, last_sign == "/")
            if (
                sign == "/"
                and isinstance(power := factors[-1], Apply)
                and (power.head, power.args[1:]) == ("^", (ONE,))
            ):
                root = Apply("^", (power.args[0], Apply("/", (ONE, factor))))
                raise two_readings(self.source, power.at, root, Apply("/", (power, factor)))
            if sign in ("/", ".*"):
                factors = [Apply(sign, (product_of(factors), factor), at=factors[0].at)]
            else:
                factors.append(Apply("·", (factor,), at=factor.at) if sign == "·" else factor)
            last_sign = sign
        return product_of(factors)

    def _require_product(
        self, last: Node, factor: Node, first: Token | None, is_divided: bool
    ) -> None:
        """What stands side by side is a product, unless something may have got lost between."""
        product = Apply("*", (last, factor))
        is_glued = first is not None and not first.gap
        is_coefficient = is_constant(last) and last not in (ZERO, ONE)
        is_bracket = is_glued and first is not None and first.text == "("
        if self.writes_stars and not (is_coefficient or is_bracket):
            raise self.source.error(factor.at, "an operator is missing here")
        word = self.source.text[last.at : factor.at + 1]
        is_plain = is_glued and "\\" not in self.source.text and word.isascii()
        is_pair = len(word) == 2 and isinstance(factor, Name) and factor.name == word[1]
        if is_plain and is_pair and last == Name(word[0]):
            self.glued.append((word[0], word[1]))
        if first and first.kind == "number" and is_constant(factor):
            if isinstance(last, Number):
                fix = "If this is a fraction that lost its line, write it with /."
                raise self.source.error(factor.at, "two numbers stand side by side", fix)
            raise two_readings(self.source, factor.at, Apply("^", (last, factor)), product)
        is_fraction = isinstance(factor, Apply) and factor.head == "/" and is_constant(factor)
        if isinstance(last, Number) and is_fraction and self.source.text[factor.at - 1] != "(":
            raise two_readings(self.source, factor.at, Apply("+", (last, factor)), product)
        is_near = first is not None and (not first.gap or first.text in USUAL_SIZES)
        if is_divided and first and first.kind == "letter" and is_near:
            above, below = syntax.children(last)
            under = Apply("/", (above, Apply("*", (below, factor))))
            beside = set() if syntax.free_indices(factor) else syntax.names_in(factor)
            error = two_readings(self.source, last.at, under, product)
            self.doubts.append(Doubt(syntax.names_in(above), beside, error))

    def factor(self, parts: list[Node]) -> Node:
        """Takes the first of `parts`, with as many more as are its arguments."""
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise self.source.error(parts[0].at, "this expression nests too deeply")
        found = self._factor(parts)
        self._depth -= 1
        return found

    def _factor(self, parts: list[Node]) -> Node:
        base, scripts = scripted(parts.pop(0))
        powers = [script for script in scripts if script[0] == "^"]
        below = [small for level, small in scripts if level == "_"]
        match base:
            case Token("function"):
                return read_function(self, base, scripts, parts)
            case Token("letter"):
                return self._letter(base, scripts, parts)
            case Token("number", "1") if parts and (condition := self._indicator(parts[0])):
                del parts[0]
                return condition
            case Token("number", "1") if base.font or below or any(map(self._transposes, scripts)):
                if below and (condition := self._indicator(below[0])):
                    return condition
                return self.with_scripts(Apply("ones", (), at=base.at), powers)
            case Token("number", text):
                found: Node = read_number(text, base.at, self.source)
                scripts = powers if text == "0" else scripts
            case Apply("/" | "√", inner):
                found = Apply(
                    base.head.replace("√", "sqrt"), tuple(map(self.read, inner)), at=base.at
                )
            case Apply("||", (inner,)) if below == [Token("letter", "epsilon")]:
                size = Apply("abs", (self.read(inner),), at=base.at)
                beyond = Apply("+", (size, Apply("-", (self.read(below[0]),))), at=base.at)
                found, scripts = Apply("max", (ZERO, beyond), at=base.at), powers
            case Apply("‖‖" | "||", (inner,)) if base.head == "‖‖" or set(below) - {PLUS}:
                orders = filter(None, map(self._order, below))
                found, scripts = Apply("norm", (self.read(inner), *orders), at=base.at), powers
            case Apply("||", (inner,)):
                is_squared = scripts[:1] == [("^", Token("number", "2"))]
                found = Apply("length" if is_squared else "abs", (self.read(inner),), at=base.at)
            case Apply("⟨⟩", (left, right) | (left, Token("colon"), right)):
                self.habits.setdefault("inner", "brackets")
                found, scripts = (
                    Apply("dot", (self.read(left), self.read(right)), at=base.at),
                    powers,
                )
            case Apply("[]", (Relation() as condition,)):
                found = Where(self.read(condition), ONE, at=base.at)
            case Apply(head, (inner,)) if head in (*GROUPING, "⟨⟩") and not isinstance(
                inner, Relation
            ):
                found = self.read(inner)
                found = replace(found, is_open=False) if isinstance(found, Ranged) else found
            case _:
                raise self.source.error(base.at, "cannot read this as a number or a vector")
        return self.with_scripts(found, scripts)

    def _indicator(self, form: Node) -> Node | None:
        """What follows the 1 of 1[yᵢ = k]."""
        (inner, *others) = form.args if isinstance(form, Group) else (form,)
        is_condition = isinstance(inner, Relation) and not others
        return Where(self.read(inner), ONE, at=form.at) if is_condition else None

    def _order(self, script: Node) -> Node | None:
        """None for the norm of a Hilbert space."""
        base, inner = scripted(script)
        if isinstance(base, Token) and base.text in ("l", "L") and len(inner) == 1:
            script = inner[0][1]
        if not isinstance(script, Token) or script.kind == "number":
            return self.read(script)
        if script.text == "H" or script.font == "script":
            return None
        if script.text not in (*NORM_ORDERS, *NORM_ORDERS.values(), "inf", "p", "q", "r"):
            fix = "Write a weighted norm out, as in x^T P x."
            raise self.source.error(script.at, "cannot read this norm", fix)
        return Name(NORM_ORDERS.get(script.text, script.text), at=script.at)

    def _transposes(self, script: Script) -> bool:
        level, sign = script
        is_letter = isinstance(sign, Token) and sign.text == "t" and "t" not in self.values
        return level == "^" and isinstance(sign, Token) and (sign.text == "T" or is_letter)

    def with_scripts(self, found: Node, scripts: Sequence[Script]) -> Node:
        is_raised = False
        for level, small in scripts:
            if small == PLUS:
                is_square = "]" in self.source.text[found.at : small.at].rpartition(")")[2]
                self.habits.setdefault("hinge", "[]" if is_square else "()")
                found = Apply("max", (ZERO, found), at=found.at)
            elif isinstance(small, Token) and self._transposes((level, small)):
                self.habits.setdefault("inner", "transpose")
                self.habits.setdefault("transpose", TRANSPOSES.get(small.spelt or "T", r"\top"))
                found = Apply("T", (found,), at=found.at)
            elif level == "_" and (indices := self.ranges.letters(small)):
                is_array = len(indices) < 3 and mentioned(found, indices)
                entry = Apply("entry", (found, *map(Name, indices)), at=found.at)
                found = Array(tuple(indices), found, at=found.at) if is_array else entry
            elif level == "^" and not is_raised:
                found, is_raised = Apply("^", (found, self.read(small)), at=found.at), True
            else:
                message = (
                    "a power of a power needs brackets"
                    if level == "^"
                    else "cannot read this subscript"
                )
                raise self.source.error(small.at, message)
        return found

    def _letter(self, letter: Token, scripts: list[Script], parts: list[Node]) -> Node:
        if not letter.text.replace("_", "").isalnum() or letter.font == "blackboard":
            raise self.source.error(letter.at, f"cannot read {letter.text} in a formula")
        is_e = letter.text == "e" and "e" not in self.values and len(scripts) == 1
        if is_e and scripts[0][0] == "^" and not self._transposes(scripts[0]):
            power = self.read(scripts[0][1])
            if not is_constant(power):
                return Apply("exp", (power,), at=letter.at)
            if parts and (first := first_token(parts[0])) and first.kind == "letter":
                rest = self.factor(parts)
                whole = Apply("exp", (Apply("*", (power, rest)),))
                apart = Apply("*", (Apply("exp", (power,)), rest))
                raise two_readings(self.source, letter.at, whole, apart)
        name, left = self.names.name(letter, scripts)
        group, later = scripted(parts[0]) if parts and not left else (None, [])
        if (
            isinstance(group, Group)
            and isinstance(name, Name)
            and (call := read_call(self, letter, name, group))
        ):
            del parts[0]
            return self.with_scripts(call, later)
        is_vector = letter.font in ("bold", "arrow") and letter.text.islower()
        is_normal = name == Name("w") and bool(self.indices) and "x_" in self.values
        if left == [("^", Token("number", "2"))] and not syntax.free_indices(name):
            # The square of a vector is w·w, and beside points xᵢ a plain w is a vector too.
            head = "length" if is_vector else "norm" if is_normal else ""
            name = Apply(head, (name,), at=name.at) if head else name
        return self.with_scripts(name, left)


def _sign_of(part: Node) -> str:
    return part.text if isinstance(part, Token) and part.kind == "times" else ""
