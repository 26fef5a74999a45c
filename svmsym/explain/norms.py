"""The steps in which a norm takes the place of a derivative."""

from svmsym.algebra.building import inner
from svmsym.algebra.collecting import tidy
from svmsym.algebra.terms import total
from svmsym.duality.constraint import length
from svmsym.duality.dual import written_length
from svmsym.duality.elimination import Elimination
from svmsym.duality.norms import NormTerm
from svmsym.explain.board import Board
from svmsym.explain.checks.norms import NormTrees, is_least_in_the_cone
from svmsym.explain.steps import Check, Formula, Step, listed, prose
from svmsym.language import syntax
from svmsym.language.syntax import ZERO, Node, relate


def _shown(board: Board, term: NormTerm) -> tuple[Node, Node, Node, Node]:
    """c, ‖u‖, ‖r‖ and c‖u‖ + ⟨r, u⟩."""
    c, u = (board.tidy(e, term.indices) for e in (term.coefficient, length(term.parts)))
    products = []
    for part, slope in zip(term.parts, term.slopes, strict=True):
        side = -1 if max(slope.terms.values(), default=0) < 0 else 1
        products.append(inner(tidy(slope * side), part.expr).summed(part.bound) * side)
    value = syntax.add([syntax.multiply([c, u]), board.write(total(products), term.indices)])
    return c, u, written_length(term.dual_parts, term.indices, board.notation), value


def is_shown_truly(board: Board, term: NormTerm) -> bool:
    trees = NormTrees(board.sampler, term)
    own = (trees.c, trees.u, trees.r, trees.value)
    return board.sampler.agree(zip(_shown(board, term), own, strict=True))


def minimised(board: Board, elimination: Elimination, term: NormTerm) -> Step:
    """The step for all the unknowns under one norm, which the first one's elimination holds."""
    unknowns = [entry.symbol for entry in term.entries]
    c, u, r, value = _shown(board, term)
    reason = prose(
        "{} holds {} through a norm and a linear term. The Cauchy–Schwarz inequality bounds their "
        "sum as shown, and is tight when the two vectors point against each other. So the least "
        "value is 0 if the bracket is nonnegative, and else there is none. That becomes a "
        "constraint of the dual, a second-order cone.",
        board.lagrangian if board.program.sign > 0 else syntax.negate(board.lagrangian),
        listed(map(board.entry, unknowns)),
    )
    bound = relate(value, ">=", syntax.multiply([syntax.subtract(c, r), u]))
    lines = (
        Formula(bound, indices=board.notation.names(term.indices)),
        *map(board.condition, elimination.constraints),
    )
    eliminations = [other for other in board.duality.eliminations if other.unknown in unknowns]
    holds = (
        is_least_in_the_cone(board.sampler, term, eliminations)
        and is_shown_truly(board, term)
        and board.prints_truly(elimination.constraints)
    )
    name = "these are the terms of L, and along one ray they meet the bound"
    return Step("norm", reason, lines, Check(name, holds))


def subgradient_conditions(board: Board, term: NormTerm) -> list[Formula]:
    """0 is a subgradient of c‖u‖ + ⟨r, u⟩, in a form that also holds at u = 0."""
    c, _, r, value = _shown(board, term)
    indices = board.notation.names(term.indices)
    return [
        Formula(line, indices=indices) for line in (relate(r, "<=", c), relate(value, "==", ZERO))
    ]
