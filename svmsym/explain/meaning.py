"""What the KKT conditions say of an optimum, as far as a rule fits the problem.

None of this is needed for the dual, so a statement that its check does not confirm is left out.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import combinations, islice

from svmsym.algebra import guards
from svmsym.algebra.building import ONE, content, divide, inner
from svmsym.algebra.concrete import Point
from svmsym.algebra.rewriting import degree, derivative, expand, without
from svmsym.algebra.scalars import in_lowest_terms
from svmsym.algebra.signs import is_positive
from svmsym.algebra.terms import Expr, ref, total
from svmsym.duality.constraint import Constraint
from svmsym.duality.elimination import Elimination
from svmsym.duality.program import is_unknown
from svmsym.duality.slacks import uses
from svmsym.errors import InputError, UnsupportedError
from svmsym.explain import cases
from svmsym.explain.board import Board, stationarity_of
from svmsym.explain.boundaries import Boundary, boundaries, is_one_number, is_size, margin_width
from svmsym.explain.cases import Slack, are_implied
from svmsym.explain.checks.implications import BY_REFUTING
from svmsym.explain.checks.points import Setting, entries, negligible
from svmsym.explain.norms import sparsity
from svmsym.explain.steps import Check, Formula, Prose, Reference, Step, listed, prose
from svmsym.language import syntax
from svmsym.language.problem import Symbol
from svmsym.language.syntax import ZERO, Name, Node, apply, relate
from svmsym.language.task import task_of

MOST_INEQUALITIES = 12
"""With more than this, their cases would be longer than the derivation."""
MOST_TERMS = 6
"""An identity with more than this teaches nothing."""


def meaning(board: Board) -> Iterator[Step]:
    """A problem without indices has its exact cases instead."""
    program = board.program
    if not board.duality.primal.indices or len(program.inequalities) > MOST_INEQUALITIES:
        return
    rules = _Rules(board)
    for steps in (
        rules.cases(),
        *(sparsity(board, term) for term in board.norms),
        rules.exclusions(),
        rules.support(),
        rules.width(),
        rules.shares(),
        _balance(board),
    ):
        with suppress(UnsupportedError, InputError):
            yield from _confirmed(steps)


def _confirmed(steps: Iterable[Step]) -> Iterator[Step]:
    return (step for step in steps if step.check.passed)


def _either(nodes: Iterable[Node]) -> Prose:
    first, *others = nodes
    return prose("{}" + " or {}" * len(others), first, *others)


class _Rules:
    def __init__(self, board: Board) -> None:
        self.board = board
        self._places: dict[Symbol, str] = {}
        """Where a point lies if this multiplier is positive, by the cases that were confirmed."""
        self._exclusive: dict[frozenset[Constraint], Expr] = {}
        """Pairs that are never both active, if this is positive."""

    @cached_property
    def slacks(self) -> list[Slack]:
        found = (cases.slack_of(self.board, unknown) for unknown in self.board.program.unknowns)
        return [slack for slack in found if slack]

    @cached_property
    def hard(self) -> list[Constraint]:
        """The user's families of inequalities that have no slack."""
        soft = {constraint for slack in self.slacks for constraint in slack.constraints}
        stated = {constraint.multiplier for constraint in self.board.duality.stated.constraints}
        own = (c for c in self.board.program.inequalities if c.multiplier in stated)
        return [constraint for constraint in own if constraint.indices and constraint not in soft]

    @cached_property
    def found(self) -> list[Boundary]:
        """For the rooms of the slacks, and then for the constraints without one."""
        rooms = [(room, slack.indices) for slack in self.slacks for room in slack.rooms]
        return boundaries(self.board, rooms + [(self._room(c), c.indices) for c in self.hard])

    def _room(self, constraint: Constraint) -> Expr:
        where = self.board.notation.guard_of(constraint.written.where)
        return guards.within(constraint.expr, where)

    def cases(self) -> Iterator[Step]:
        found = iter(self.found)
        for slack in self.slacks:
            own = list(islice(found, len(slack.rooms)))
            for step in islice(_confirmed(cases.with_slack(self.board, slack, own)), 1):
                for constraint, boundary in zip(slack.constraints, own, strict=False):
                    relation = "<" if slack.is_squared else "<="
                    self._places[constraint.multiplier] = boundary.words(relation)
                yield step
        for constraint, boundary in zip(self.hard, found, strict=True):
            for step in _confirmed([cases.without_slack(self.board, constraint, boundary)]):
                self._places[constraint.multiplier] = boundary.words("==")
                yield step

    def width(self) -> Iterator[Step]:
        yield from margin_width(self.board, self.found)

    def exclusions(self) -> Iterator[Step]:
        """Two constraints whose rooms add up to something positive are never both tight."""
        board = self.board
        for pair in combinations((c for c in board.program.inequalities if c.indices), 2):
            first, second = pair
            if (first.indices, first.written.where) != (second.indices, second.written.where):
                continue
            both = expand(self._room(first) + self._room(second))
            slacks = [s for s in self.slacks if s.can_vanish and s.unknown in both.symbols]
            gap = without(both, *(slack.unknown for slack in slacks))
            if not gap or not (is_size(board, gap) or is_one_number(gap)):
                continue
            names = [Name(c.multiplier.name, c.written.indices) for c in pair]
            claim: Node = relate(apply("*", *names), "==", ZERO)
            proviso: Prose = ()
            if not is_positive(gap):
                premise = relate(board.write(gap * (1 / content(gap)), first.indices), ">", ZERO)
                claim, proviso = relate(premise, "=>", claim), prose(" if {}", premise)
            reason = prose(
                "If {} and {} were both positive, both constraints would be tight, and adding them "
                "would give {}. That cannot be{}.",
                *names,
                relate(board.write(both, first.indices), "==", ZERO),
                proviso,
            )
            holds = are_implied(board, [claim], pair, slacks) and self._add_up(pair, both)
            if holds:
                self._exclusive[frozenset(pair)] = gap
            line = replace(cases.case_line(claim, first), indices=first.written.indices)
            yield Step("exclusion", reason, (line,), Check(BY_REFUTING, holds))

    def _add_up(self, pair: tuple[Constraint, Constraint], both: Expr) -> bool:
        shown = pair[0].written.confined(self.board.write(both, pair[0].indices))
        return self.board.sampler.agree([(syntax.add(c.written.room for c in pair), shown)])

    def support(self) -> Iterator[Step]:
        """Each term with data in the formula for the model has a multiplier that may be 0."""
        board, primal = self.board, self.board.duality.primal
        task = task_of(primal)
        stuck = {c for slack in self.slacks if not slack.can_vanish for c in slack.constraints}
        free = {c.multiplier for c in board.program.inequalities if c not in stuck}
        for elimination in board.duality.eliminated_by("quadratic"):
            unknown, value = elimination.unknown, expand(elimination.value)
            is_model = unknown.name in syntax.names_in(primal.predict or ZERO)
            if value.has("unknown") or not (is_model if primal.predict else unknown.is_vector):
                continue
            givens = (s for s in sorted(value.symbols) if s.role == "given")
            data = [s for s in givens if s.is_vector or s == task.features]
            data = [symbol for symbol in data if symbol.sets[:1] == (task.points,)]
            weights = [
                {f.symbol for f in term.factors if f.indices == point.indices[:1]} & free
                for term in value.opened()
                for point in term.factors
                if not point.symbols.isdisjoint(data)
            ]
            if weights and all(weights):
                own = set[Symbol]().union(*weights)
                yield self._support(elimination, data, [m for m in board.multipliers if m in own])
                return

    def _support(self, elimination: Elimination, data: list[Symbol], own: list[Symbol]) -> Step:
        board = self.board
        formula = board.minimiser(elimination).value
        names = [board.entry(multiplier) for multiplier in own]
        points = [Name(s.name, names[0].indices + board.entry(s).indices[1:]) for s in data]

        def drops_out(point: Point) -> bool:
            """With the multipliers of one point at 0, that point can move."""
            for place in range(len(point.values[own[0].name])):
                before = {name: value.copy() for name, value in point.values.items()}
                for multiplier in own:
                    before[multiplier.name][place] *= 0
                after = {name: value.copy() for name, value in before.items()}
                for symbol in data:
                    after[symbol.name][place] *= 3
                old, new = (entries(replace(point, values=v), formula) for v in (before, after))
                if not all(map(negligible, old - new)):
                    return False
            return True

        reason = prose(
            "Wherever {}, the sum in {} leaves out {}. The points that remain, with {}, are {}"
            "support vectors.",
            syntax.Relation((*names, ZERO), ("==",) * len(names)),
            stationarity_of(elimination.unknown),
            listed(points),
            _either(relate(name, ">", ZERO) for name in names),
            "the " * all(s in data for s in elimination.value.symbols if s.is_vector and s.sets),
        )
        if all(places := [self._places.get(multiplier, "") for multiplier in own]):
            reason = prose("{} They lie {}.", reason, ", or ".join(dict.fromkeys(places)))
        holds = board.sampler.always(drops_out, [formula])
        check = Check("moving a point whose multipliers are 0 leaves the sum as it is", holds)
        return Step("support vectors", reason, (), check)

    def shares(self) -> Iterator[Step]:
        """The ν-property: stationarity fixes the sum of multipliers that have one upper bound."""
        for elimination in self.board.duality.eliminated_by("linear"):
            unknown = elimination.unknown
            own = [slack for slack in self.slacks if unknown in slack.floors[0].symbols]
            is_counted = all(
                len(slack.floors) == 2
                and not (slack.floors[1] or slack.is_squared or slack.cost.free)
                and (slack.cost, slack.indices) == (own[0].cost, own[0].indices[:1])
                and slack.constraints[0].written.where is None
                for slack in own
            )
            is_number = not (unknown.axes or unknown in self.board.program.scales)
            if own and is_counted and is_number:
                yield from self._share(unknown, own)

    def _share(self, unknown: Symbol, own: list[Slack]) -> Iterator[Step]:
        board, indices, cap = self.board, own[0].indices, own[0].cost
        firsts = [slack.constraints[0] for slack in own]
        gap = self._exclusive.get(frozenset(firsts), Expr()) if own[1:] else ONE
        bounds = [c for c in uses(board.program, unknown) if c.expr == ref(unknown)]
        bounds = [bound for bound in bounds if bound.is_inequality]
        slope = expand(derivative(board.program.lagrangian, unknown, ()))
        slope = without(slope, *(bound.multiplier for bound in bounds))
        each = total(slack.shares[0] for slack in own)
        sides = ((side, expand(each.summed(indices) - slope * side)) for side in (1, -1))
        side, whole = next(((s, e) for s, e in sides if not e.has("multiplier")), (0, Expr()))
        if not (gap and is_positive(whole)) or whole.has("unknown"):
            return
        count = ONE.summed(indices)
        share = board.tidy(in_lowest_terms(divide(whole, count * cap)))
        term, most, fixed = (board.tidy(e, indices) for e in (each, cap, whole))
        names = board.notation.names(indices)
        summed = syntax.summed(names, term)
        premises = [relate(Name(unknown.name), ">", ZERO)] * bool(bounds)
        slacks = [relate(Name(slack.unknown.name, names), ">", ZERO) for slack in own]
        reason = prose(
            "{} fixes the sum in {}. No term of it exceeds {}, and one with {} equals that. So at "
            "most the share {} of the points have {}, and at least that share have {}. This is "
            "known as the ν-property.",
            prose(
                "If {}, its bound has the multiplier 0, and {}", *premises, stationarity_of(unknown)
            )
            if premises
            else prose("Condition {}", stationarity_of(unknown)),
            Reference("share"),
            most,
            _either(slacks),
            share,
            _either(slacks),
            _either(relate(Name(c.multiplier.name, names), ">", ZERO) for c in firsts),
        )
        steps = [([], relate(term, "<=", most)), *(([s], relate(term, "==", most)) for s in slacks)]
        claims = [
            relate(apply("and", *premises, *known), "=>", claim) if premises or known else claim
            for known, claim in steps
        ]
        gradient = apply("*", syntax.number(side * board.program.sign), board.gradients[unknown])
        holds = are_implied(board, claims, firsts, own) and board.sampler.agree(
            [
                (syntax.subtract(summed, fixed), gradient),
                (syntax.summed(names, apply("*", share, most)), fixed),
            ],
            [Setting(bound.multiplier, (), ZERO) for bound in bounds],
        )
        line = Formula(relate(summed, "==", fixed), tag="share")
        check = Check("the sum is the derivative's, and that share of its bounds makes it", holds)
        yield Step("nu property", reason, (line,), check)


def _balance(board: Board) -> Iterator[Step]:
    """⟨u, ∇f⟩ = Σ multiplier·constant, if the constraints are affine; as in ‖w‖² = Σα."""
    program = board.program
    objective = expand(program.objective)
    is_affine = all(degree(c.expr, is_unknown) <= 1 for c in program.constraints)
    if not (program.constraints and is_affine and degree(objective, is_unknown) == 2):
        return
    if board.duality.changes:
        return  # It would be about unknowns that are not the user's.
    left = total(part * int(degree(part, is_unknown)) for part in objective.summands())
    right = total(
        inner(ref(c.multiplier, c.indices), -without(c.expr, *program.unknowns)).summed(c.indices)
        for c in program.constraints
    )
    sides = [board.tidy(expand(side * program.sign)) for side in (left, right)]
    if sum(len(syntax.addends(side)) for side in sides) > MOST_TERMS:
        return
    reason = prose(
        "Multiply each line of stationarity by its unknown, add them up, and use {}. That "
        "shows that {} holds at an optimum.{}",
        listed(
            ["complementarity"] * bool(program.signed)
            + ["the equalities"] * (len(program.signed) < len(program.constraints))
        ),
        Reference("balance"),
        prose(" Half of either side is the optimum of {}.", board.primal) * (left == objective * 2),
    )
    products = [
        syntax.summed(entry.indices, apply("dot" if unknown.is_vector else "*", entry, gradient))
        for unknown, gradient in board.gradients.items()
        for entry in [board.entry(unknown)]
        if gradient != ZERO
    ]
    zero = syntax.add([*products, program.written, syntax.negate(program.written_lagrangian)])
    pairs = [(syntax.subtract(*sides), zero)]
    pairs += [(sides[0], syntax.add([program.written] * 2))] * (left == objective * 2)
    check = Check(
        "its sides differ by terms that the KKT conditions make 0", board.sampler.agree(pairs)
    )
    yield Step(
        "balance", reason, (Formula(relate(sides[0], "==", sides[1]), tag="balance"),), check
    )
