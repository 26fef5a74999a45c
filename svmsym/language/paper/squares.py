"""An unknown R that occurs only as R², and bounds something above, is that square."""

from dataclasses import replace

from svmsym.language import syntax
from svmsym.language.habits import Spelling
from svmsym.language.paper.draft import Draft, Line
from svmsym.language.paper.trees import Term, factors_of, signed_terms, uses
from svmsym.language.paper.unsigned import LEFT_OUT
from svmsym.language.syntax import TWO, ZERO, Apply, Name, Node, Relation, names_in


def read_square(draft: Draft, name: str) -> None:
    square, new = Apply("^", (Name(name), TWO)), Name(f"{name}2", at=draft.objective.at)

    def renamed(node: Node) -> Node:
        return replace(new, at=node.at) if node == square else syntax.map_children(node, renamed)

    lines = [line for line in draft.lines if {*line.chain.sides} != {Name(name), ZERO}]
    trees = [draft.objective, *(line.chain for line in lines)]
    rooms = [_room(line.chain) for line in lines if name in names_in(line.chain)]
    if not any(sign > 0 and square in factors_of(term) for room in rooms for sign, term in room):
        return
    if any(use.name == name for use in uses(*map(renamed, trees))) or new in uses(*trees):
        return
    # Below 0, every slack of a ball grows as the square falls. So a linear objective either has no
    # least value, or has it at 0 too. Anywhere else the square's sign must be imposed.
    heads = {part.head for part in syntax.walk(renamed(draft.objective)) if isinstance(part, Apply)}
    is_idle = all(_is_ball(room, square) for room in rooms) and heads <= set("+-*/·")
    draft.lines = lines + [Line(Relation((new, ZERO), (">=",), at=new.at))] * (not is_idle)
    draft.rewrite(renamed)
    draft.unknowns[draft.unknowns.index(name)] = new.name
    draft.reader.names.spellings[new.name] = Spelling(new.name, squared=name)
    draft.reader.notes.add(
        f"{name} occurs only squared, so the unknown is that square, {new.name}."
    )
    if is_idle:
        draft.unsigned_squares.append(new.name)
        draft.reader.notes.add(LEFT_OUT.format(new.name))


def _room(chain: Relation) -> list[Term]:
    """The terms of the greater side less the smaller."""
    sign = {">=": 1, "<=": -1}.get(chain.relations[0], 0)
    return [*signed_terms(chain.sides[0], sign), *signed_terms(chain.sides[1], -sign)]


def _is_ball(room: list[Term], square: Node) -> bool:
    """‖x − a‖² ≤ R² + ξ"""
    inside = [factors_of(term) for sign, term in room if sign < 0]
    match inside:
        case [(Apply("^", (_, exponent)),)]:
            is_square = exponent == TWO
        case [(Apply("T", (left,)), right)] | [(Apply("dot", (left, right)),)] | [(left, right)]:
            is_square = left == right
        case _:
            is_square = False
    return is_square and all(isinstance(t, Name) or t == square for sign, t in room if sign > 0)
