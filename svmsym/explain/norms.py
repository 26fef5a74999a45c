"""The steps in which a norm takes the place of a derivative."""

from collections.abc import Iterator

from svmsym.algebra.building import inner
from svmsym.algebra.collecting import tidy
from svmsym.algebra.signs import is_positive
from svmsym.algebra.terms import total
from svmsym.duality.dual import written_length
from svmsym.duality.elimination import Elimination
from svmsym.duality.norms import NormTerm
from svmsym.explain.board import Board
from svmsym.explain.checks.implications import BY_REFUTING, Facts, follow
from svmsym.explain.checks.norms import NormTrees, is_least_in_the_cone
from svmsym.explain.checks.points import at_most, entries
from svmsym.explain.steps import Check, Formula, Prose, Step, listed, prose
from svmsym.language import syntax
from svmsym.language.syntax import ZERO, Array, Node, Relation, apply, relate


def _shown(board: Board, term: NormTerm) -> tuple[Node, Node, Node, Node]:
    """c, ‖u‖, ‖r‖ and c‖u‖ + ⟨r, u⟩."""
    c, u = (board.tidy(e, term.indices) for e in (term.coefficient, term.norm.of(term.parts)))
    products = []
    for part, slope in zip(term.parts, term.slopes, strict=True):
        side = -1 if max(slope.terms.values(), default=0) < 0 else 1
        products.append(inner(tidy(slope * side), part.expr).summed(part.bound) * side)
    value = syntax.add([syntax.multiply([c, u]), board.write(total(products), term.indices)])
    return (
        c,
        u,
        written_length(term.norm.dual, term.dual_parts, term.indices, board.notation),
        value,
    )


def is_shown_truly(board: Board, term: NormTerm) -> bool:
    trees = NormTrees(board.sampler, term)
    own = (trees.c, trees.u, trees.r, trees.value)
    return board.sampler.agree(zip(_shown(board, term), own, strict=True))


def minimised(board: Board, elimination: Elimination, term: NormTerm) -> Step:
    """The step for all the unknowns under one norm, which the first one's elimination holds."""
    unknowns = [entry.symbol for entry in term.entries]
    c, u, r, value = _shown(board, term)
    reason = prose(
        "{} has {} in a norm and in a linear term. {} So their minimum is 0 if the bracket on the "
        "right is nonnegative, and otherwise they have none. That becomes a constraint of the "
        "dual{}.",
        board.lagrangian if board.program.sign > 0 else syntax.negate(board.lagrangian),
        listed(map(board.entry, unknowns)),
        _inequality(board, term),
        ", a second-order cone" * (not term.norm.head),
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


def _inequality(board: Board, term: NormTerm) -> Prose:
    if not term.norm.head:
        return prose(
            "The Cauchy–Schwarz inequality bounds their sum as shown, and is tight when the two "
            "vectors point against each other."
        )
    sentence = prose(
        "Hölder's inequality bounds their sum as shown, by the dual norm of the slope, and is "
        "tight along one ray."
    )
    for p, q in zip(term.norm.order, term.norm.dual.order, strict=True):
        orders = (board.tidy(order, term.indices) for order in (p, q))
        sentence = prose(
            "{} The orders {} and {} are conjugate: their reciprocals add up to 1.",
            sentence,
            *orders,
        )
    return sentence


def recovered(board: Board, elimination: Elimination) -> Step:
    """For an unknown under a norm that gives no formula for it."""
    term = elimination.norm
    assert term is not None
    reason = prose(
        "The multiplier of the dual's constraint on a norm has two parts: {} itself, and its norm. "
        "It lies on a ray along which Hölder's inequality is tight.",
        board.entry(elimination.unknown),
    )
    check = Check("this is the subgradient condition above", is_shown_truly(board, term))
    return Step("recover", reason, tuple(subgradient_conditions(board, term)[1:]), check)


def subgradient_conditions(board: Board, term: NormTerm) -> list[Formula]:
    """0 is a subgradient of c‖u‖ + ⟨r, u⟩, in a form that also holds at u = 0."""
    c, _, r, value = _shown(board, term)
    indices = board.notation.names(term.indices)
    return [
        Formula(line, indices=indices) for line in (relate(r, "<=", c), relate(value, "==", ZERO))
    ]


def sparsity(board: Board, term: NormTerm) -> Iterator[Step]:
    """Where the subgradient conditions make an entry under a 1-norm, or a whole group, 0."""
    if term.norm.head == "norm1":
        yield _by_entries(board, term)
    elif term.indices and not term.coefficient.has("multiplier"):
        c, u, r, value = _shown(board, term)
        reason = prose(
            "Stationarity makes {} zero, and it is at least {}. So the norm is exactly 0 wherever "
            "the bound on the slope is not reached.",
            value,
            least := syntax.multiply([syntax.subtract(c, r), u]),
        )
        excess = syntax.subtract(value, least)
        holds = is_shown_truly(board, term) and board.sampler.always(
            lambda point: all(at_most(0, entry) for entry in entries(point, excess)), [excess]
        )
        line = Formula(relate(relate(r, "<", c), "=>", relate(u, "==", ZERO)), tag="case")
        yield Step("sparsity", reason, (line,), Check("these are the terms, and so bounded", holds))


def _by_entries(board: Board, term: NormTerm) -> Step:
    (part,), (slope,) = term.parts, term.slopes
    naming = board.notation.name_for(part.bound, term.indices)
    taken, names = (*term.indices, *naming.values()), board.notation.names(naming.values())
    u, pull = (board.tidy(expr.renamed(naming), taken) for expr in (part.expr, -slope))
    c, _, steepest, value = _shown(board, term)
    low, size = syntax.negate(c), apply("abs", u)
    cases = [(Relation((low, pull, c), ("<", "<")), "==")]
    if is_positive(term.coefficient):
        cases = [(relate(pull, "==", low), "<="), *cases, (relate(pull, "==", c), ">=")]
    claims = [relate(premise, "=>", relate(u, relation, ZERO)) for premise, relation in cases]
    # Twice each term is a sum of two products of things that are nonnegative, so each is 0.
    pairs = [
        (syntax.subtract(c, pull), syntax.add([size, u])),
        (syntax.add([c, pull]), syntax.subtract(size, u)),
    ]
    twice = syntax.summed(names, syntax.add(apply("*", *pair) for pair in pairs))
    same = [(twice, syntax.add([value, value])), (steepest, apply("norm_inf", Array(names, pull)))]
    holds = board.sampler.agree(same) and follow(board.sampler, claims, Facts([], pairs), None)
    reason = prose(
        "Stationarity makes the sum of the terms {} zero, and keeps each from being negative. So "
        "each is 0, and {} is exactly 0 wherever the bound on its slope is not reached. This is "
        "how a solution comes to be sparse.",
        syntax.subtract(apply("*", c, size), apply("*", pull, u)),
        u,
    )
    lines = tuple(Formula(claim, tag="case") for claim in claims)
    return Step("sparsity", reason, lines, Check(BY_REFUTING, holds))
