"""Complementarity entry by entry: what each value of a multiplier says of its constraint."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from svmsym.algebra import guards
from svmsym.algebra.building import divide
from svmsym.algebra.rewriting import derivative, expand, substitute, without
from svmsym.algebra.signs import is_positive
from svmsym.algebra.terms import Expr, Index, ref, total
from svmsym.duality.constraint import Constraint
from svmsym.duality.dual import chained
from svmsym.duality.program import is_multiplier
from svmsym.duality.slacks import uses
from svmsym.duality.substituting import linear_in
from svmsym.explain.board import Board, complementarity_of, stationarity_of
from svmsym.explain.boundaries import MARGIN, Boundary
from svmsym.explain.checks.implications import BY_REFUTING, Facts, follow
from svmsym.explain.steps import Check, Formula, Prose, Step, chain_formula, listed, prose
from svmsym.language import cones, syntax
from svmsym.language.problem import Symbol
from svmsym.language.syntax import ZERO, Name, Node, apply, relate

MISCLASSIFIED = "misclassified"
MOST_FLOORS = 3
"""A slack with more constraints than this has too many cases to be worth a list."""
EXACT_REWRITES = ("eliminate", "recentre")
"""These hold at every optimum. The others choose among optima."""


@dataclass(frozen=True, eq=False)
class Slack:
    """An unknown that is held above its `floors` entry by entry, and pressed down by its `cost`.

    Stationarity says that the `shares`, which are multiples of the multipliers of its
    `constraints`, add up to that cost. It is a positive given, or such a multiple of the slack.
    A floor of 0 comes last.
    """

    unknown: Symbol
    indices: tuple[Index, ...]
    constraints: tuple[Constraint, ...]
    floors: tuple[Expr, ...]
    shares: tuple[Expr, ...]
    cost: Expr

    @property
    def is_squared(self) -> bool:
        return self.unknown in self.cost.symbols

    @property
    def can_vanish(self) -> bool:
        """Whether it is nonnegative, and 0 where its other constraints hold without it."""
        return self.is_squared or not self.floors[-1]

    @property
    def rooms(self) -> list[Expr]:
        """By how much each constraint but the last holds when the slack is at its last floor."""
        if self.can_vanish:
            return [-floor for floor in self.floors if floor]
        return [self.floors[1] - self.floors[0]]


def slack_of(board: Board, unknown: Symbol) -> Slack | None:
    program = board.program
    own = uses(program, unknown)
    scales = [linear_in(expand(c.expr), unknown, c.indices) for c in own if c.is_inequality]
    is_plain = unknown in board.gradients and unknown not in (*program.scales, *program.floored)
    if not (is_plain and unknown.sets and 0 < len(own) == len([*filter(None, scales)])):
        return None
    rows = sorted(zip(own, scales, strict=True), key=lambda row: row[0].expr.symbols == {unknown})
    first, indices = rows[0][0], rows[0][1].indices if rows[0][1] else ()
    where = board.notation.guard_of(first.written.where)
    floors, shares = [], []
    for constraint, scale in rows:
        assert scale is not None
        naming = dict(zip(scale.indices, indices, strict=True))
        size, room = (
            guards.within(e.renamed(naming), where) for e in (scale.value, constraint.expr)
        )
        is_alike = board.notation.guard_of(constraint.written.where).renamed(naming) == where
        if not is_alike or size.has("unknown") or not is_positive(size):
            return None
        floors.append(divide(-without(room, unknown), size))
        shares.append(size * ref(constraint.multiplier, constraint.indices).renamed(naming))
    cost = guards.within(expand(derivative(program.objective, unknown, indices)), where)
    slack = Slack(unknown, indices, tuple(c for c, _ in rows), tuple(floors), tuple(shares), cost)
    weight = divide(cost, ref(unknown, indices)) if slack.is_squared else cost
    if weight.has("unknown") or not is_positive(weight) or not all(floors[:-1]):
        return None
    if slack.is_squared:
        return slack if sum(map(bool, floors)) == 1 else None
    return slack if len(own) == 2 or (2 < len(own) <= MOST_FLOORS and slack.can_vanish) else None


def are_implied(
    board: Board, claims: Sequence[Node], own: Sequence[Constraint], slacks: Iterable[Slack] = ()
) -> bool:
    """By these constraints, the slacks', bounds on single numbers, and what links multipliers."""
    program, slacks = board.program, list(slacks)
    bounds = (c for c in program.inequalities if not c.indices and len(c.expr.symbols) == 1)
    constraints = dict.fromkeys([*own, *(c for s in slacks for c in s.constraints), *bounds])
    zeros = [board.gradients[slack.unknown] for slack in slacks]
    if _multipliers_in(board, claims) - {c.multiplier.name for c in constraints}:
        linear = (m.unknown for m in board.duality.eliminated_by("linear"))
        zeros += [board.gradients[u] for u in linear if u in board.gradients and not u.is_vector]
        for new in (r.shown for r in board.duality.rewrites if r.rule == "recentre" and r.shown):
            zeros.append(board.write(ref(new.symbol, new.indices) - new.value, new.indices))
    pairs = [(Name(c.multiplier.name, c.written.indices), c.written.room) for c in constraints]
    return follow(board.sampler, claims, Facts(zeros, pairs), own[0].written.where)


def _multipliers_in(board: Board, trees: Iterable[Node]) -> set[str]:
    names = {name for tree in trees for name in syntax.names_in(tree)}
    return {name for name in names if board.notation.symbols[name].role == "multiplier"}


def case_line(node: Node, constraint: Constraint, words: str = "") -> Formula:
    """Only a line with a condition repeats the indices, which its sentence has named."""
    link = constraint.written
    indices = link.indices if link.where else ()
    return Formula(node, "", indices, (words,) * bool(words), link.where, tag="case")


def _cases_step(
    board: Board, reason: Prose, lines: list[Formula], own: Sequence[Constraint], *slacks: Slack
) -> Step:
    if lines[-1].note == (MISCLASSIFIED,):
        reason = prose("{} In the last, a large slack puts the point on the wrong side.", reason)
    claims = [line.node for line in lines]
    claims += [part for part in reason if isinstance(part, syntax.Relation)]
    check = Check(BY_REFUTING, are_implied(board, claims, own, slacks))
    return Step("cases", reason, tuple(lines), check)


def without_slack(board: Board, constraint: Constraint, boundary: Boundary) -> Step:
    link, multiplier = (
        constraint.written,
        Name(constraint.multiplier.name, constraint.written.indices),
    )
    tight: Node = relate(link.left, "==", link.right)
    loose: Node = relate(link.left, link.relation[0], link.right)
    if boundary.name or not board.notation.read(link.left).has("unknown"):
        tight, loose = (boundary.where_room(board, r, constraint) for r in ("==", ">"))
    lines = [
        case_line(
            relate(relate(multiplier, ">", ZERO), "=>", tight), constraint, boundary.words("==")
        ),
        case_line(
            relate(loose, "=>", relate(multiplier, "==", ZERO)), constraint, boundary.words(">")
        ),
    ]
    reason = prose(
        "{}By {}, {} can only be positive where its constraint is tight. For each {}:",
        boundary.introduction(board),
        complementarity_of(constraint.multiplier),
        multiplier,
        listed(map(syntax.Position, link.indices)),
    )
    return _cases_step(board, reason, lines, [constraint])


def with_slack(board: Board, slack: Slack, found: Sequence[Boundary]) -> Iterator[Step]:
    """The same cases in ever plainer terms, of which the first that is confirmed will do."""
    if slack.is_squared:
        yield _squared(board, slack, found[0])
        return
    taken = total(slack.shares[:-1])
    raw = [*slack.shares[:-1], slack.cost - taken]
    where = board.notation.guard_of(slack.constraints[0].written.where)
    in_dual = [guards.within(_in_the_dual(board, expr), where) for expr in raw]
    named = set(filter(is_multiplier, in_dual[0].symbols))
    if in_dual[0] != expand(raw[0]) and len(raw) == 2 and named <= set(board.duality.dual.unknowns):
        yield _capped(board, slack, found, in_dual, ", given here in the dual's own unknowns")
    yield _capped(board, slack, found, raw, "")


def _in_the_dual(board: Board, expr: Expr) -> Expr:
    exact = (rewrite for rewrite in board.duality.rewrites if rewrite.rule in EXACT_REWRITES)
    for d in (d for rewrite in exact for d in rewrite.substitutions):
        expr = substitute(expr, d.symbol, d.indices, d.value)
    return expand(expr)


def _capped(
    board: Board, slack: Slack, found: Sequence[Boundary], shares: list[Expr], remark: str
) -> Step:
    *others, last = shares
    first = slack.constraints[0]

    def premise(*signs: tuple[Expr, str]) -> Node:
        """That each of these is 0, or is positive."""
        links = [board.link(Constraint(e, cones.NONNEGATIVE, slack.indices)) for e, _ in signs]
        if all(relation == ">" for _, relation in signs):
            chains = ([replace(c, relation=c.relation[0]) for c in cs] for cs in chained(links))
        else:
            chains = (
                [replace(link, relation=link.relation[0] if relation == ">" else relation)]
                for link, (_, relation) in zip(links, signs, strict=True)
            )
        nodes = [chain_formula(chain).node for chain in chains]
        return apply("and", *nodes) if nodes[1:] else nodes[0]

    lines = []
    for share, boundary in zip(others, found, strict=True):
        for signs, relation in (
            ([(total(others), "==")], ">="),
            ([(share, ">"), (last, ">")], "=="),
            ([(share, ">")] * bool(others[1:]) + [(last, "==")], "<="),
        ):
            node = relate(premise(*signs), "=>", boundary.where_room(board, relation, first))
            lines.append(case_line(node, first, boundary.words(relation)))
    multipliers = [constraint.multiplier for constraint in slack.constraints]
    reason = prose(
        "{}By {}, {} cannot {} be 0. By {}, one that is positive makes its constraint tight. That "
        "leaves {} cases for each {}{}.",
        found[0].introduction(board),
        stationarity_of(slack.unknown),
        listed(map(board.entry, multipliers)),
        "all" if others[1:] else "both",
        listed(map(complementarity_of, multipliers)),
        "these" if others[1:] else "three",
        listed(map(syntax.Position, board.notation.names(slack.indices))),
        remark,
    )
    value = found[0].value
    if not (slack.can_vanish or found[0].level) and [f.head for f in value.factors()] == ["ref"]:
        text = "{} In the middle one {} is exactly 0, which is how a solution comes to be sparse."
        reason = prose(text, reason, board.write(value, slack.indices))
    lines += _misclassified(board, slack, found[0])
    return _cases_step(board, reason, lines, [first], slack)


def _squared(board: Board, slack: Slack, boundary: Boundary) -> Step:
    first, entry = slack.constraints[0], ref(slack.unknown, slack.indices)
    multiplier = Name(first.multiplier.name, first.written.indices)
    lines = [
        case_line(
            relate(relate(multiplier, sign, ZERO), "=>", boundary.where_room(board, own, first)),
            first,
            boundary.words(own),
        )
        for sign, own in (("==", ">="), (">", "<"))
    ]
    value = divide(slack.shares[0], divide(slack.cost, entry))
    reason = prose(
        "{}By {} and complementarity, {}. So {} is positive just where {} is, which leaves two "
        "cases for each {}.",
        boundary.introduction(board),
        stationarity_of(slack.unknown),
        relate(board.write(entry), "==", board.write(value, slack.indices)),
        multiplier,
        board.write(entry),
        listed(map(syntax.Position, board.notation.names(slack.indices))),
    )
    return _cases_step(
        board, reason, lines + _misclassified(board, slack, boundary), [first], slack
    )


def _misclassified(board: Board, slack: Slack, boundary: Boundary) -> list[Formula]:
    is_usual = slack.can_vanish and len(slack.rooms) == 1 and is_positive(boundary.slope)
    if boundary.name != MARGIN or not is_usual:
        return []
    sides = (ref(slack.unknown, slack.indices), boundary.slope * boundary.level, boundary.value)
    entry, limit, value = (board.write(side, slack.indices) for side in sides)
    node = relate(relate(entry, ">", limit), "=>", relate(value, "<", ZERO))
    return [case_line(node, slack.constraints[0], MISCLASSIFIED)]
