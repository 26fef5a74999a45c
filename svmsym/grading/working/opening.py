"""Finding the Lagrangian of a working, which fixes the names that the other lines may use."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from svmsym.duality.program import Program, standard_form
from svmsym.errors import InputError, UnsupportedError
from svmsym.explain.steps import Prose, listed, prose
from svmsym.grading.working.chains import ChainReader
from svmsym.grading.working.functions import SLOPE, VALUE
from svmsym.grading.working.implications import duality_of, idle_names
from svmsym.grading.working.lagrangian import Lagrangian, Pairing, declared, matched, renamings
from svmsym.grading.working.lines import WorkingText
from svmsym.grading.working.statements import Statement
from svmsym.language import syntax
from svmsym.language.paper.calls import NO_FUNCTION
from svmsym.language.paper.tokens import Tokens
from svmsym.language.paper.trees import arity
from svmsym.language.problem import Problem
from svmsym.language.syntax import ZERO, Name

MAX_RENAMINGS = 24
"""So many ways are tried to read new names as the problem's own, as t for y."""


@dataclass(frozen=True)
class Opening:
    """`statement` holds the Lagrangian. If there is none, the problem's own stands in.

    It is the side at this `place`, and leaves the `free` indices without a sum. The `bounds` have
    no multiplier there, since the student minimises within them. `failure` has a Lagrangian that
    could not be read, and why.
    """

    reader: ChainReader
    lagrangian: Lagrangian
    statement: Statement | None = None
    bounds: tuple[Pairing, ...] = ()
    free: tuple[str, ...] = ()
    place: int = 1
    failure: tuple[Statement, Exception] | None = None

    @property
    def is_right(self) -> bool:
        missing = tuple(p for p in self.lagrangian.missing if p not in self.bounds)
        return not replace(self.lagrangian, missing=missing).distance

    @property
    def faults(self) -> Prose:
        own, write = self.lagrangian, self.lagrangian.notation.name_of
        wrong = [write(p.multiplier) for p in own.pairings if p.distance]
        lacking = [p.constraint.written.node for p in own.missing if p not in self.bounds]
        surplus = list(map(write, own.surplus))
        no_role = "The problem has no given, unknown or constraint for {}. "
        found = [
            *[prose("The term of {} does not match its constraint. ", listed(wrong))] * bool(wrong),
            *[prose("There is no multiplier for {}. ", listed(lacking))] * bool(lacking),
            *[prose(no_role, listed(surplus))] * bool(surplus),
        ]
        return sum(found, ()) or prose("Its part without multipliers is not the objective.")


def opening_of(problem: Problem, working: WorkingText, statements: list[Statement]) -> Opening:
    program, failure = standard_form(problem), None
    for number, statement in enumerate(statements):
        if _has_slope(statement) and statement.sides[2:]:
            break  # What follows the derivatives is no longer the Lagrangian as it was set up.
        is_value = [t.text for t in statement.sides[0]] == [VALUE] and not statement.sense
        if not is_value or set(statement.relations) != {"=="}:
            continue
        for place in range(max(1, statement.inherited), len(statement.sides)):
            try:
                search = _LagrangianSearch(
                    problem, working, statements, number, statement.sides[place]
                )
                if (found := search.best(program)) is not None:
                    return replace(found, statement=statement, place=place)
            except (InputError, UnsupportedError) as error:
                failure = failure or (statement, error)
        if failure and NO_FUNCTION not in str(failure[1]):
            break
    reader = _reader(working, program)
    for constraint in program.constraints:
        own = constraint.multiplier
        declared(reader.notation, own if own.is_vector else own._replace(kind="real"))
    tree = program.written_lagrangian
    return Opening(reader, matched(program, reader.notation, tree, {}), failure=failure)


def _reader(working: WorkingText, program: Program) -> ChainReader:
    notation = program.notation.copy()
    kept = (s for s in notation.symbols.values() if s.role in ("given", "size"))
    notation.symbols = {s.name: s for s in (*kept, *program.unknowns) if s.name.isidentifier()}
    return ChainReader(working, notation)


@dataclass(frozen=True)
class _LagrangianSearch:
    """The readings of one side of the statement at this place as a Lagrangian."""

    problem: Problem
    working: WorkingText
    statements: list[Statement]
    place: int
    side: Tokens
    defines: bool = True
    """Whether an earlier zᵢ = … is a definition, and not a constraint with a new unknown."""

    def best(self, program: Program) -> Opening | None:
        best = self._read(program, {})
        if best is None or best.is_right or not (best.lagrangian.surplus or best.lagrangian.named):
            return best
        # New names may be the problem's under other letters, or the slacks of a rewritten one.
        duality = duality_of(self.problem)
        rewritten = [duality.program] if duality and duality.changes else []
        searches = [(self, program), (replace(self, defines=False), program)]
        searches += [(self, own) for own in rewritten]
        for other in (o for search, own in searches for o in search._renamed(own)):
            best = min(best, other, key=lambda opening: opening.lagrangian.distance)
            if best.is_right:
                break
        return best

    def _renamed(self, program: Program) -> Iterator[Opening]:
        reader = self._prepared(program, {})
        tree = reader.written(self.side)
        used = program.lagrangian.symbols
        absent = sorted(s for s in used if s.role in ("given", "unknown"))
        absent = [s for s in absent if s.name not in syntax.names_in(tree)]
        new = {name: arity(use) for name, use in reader.new_names(tree).items()}
        for aliases in (*islice(renamings(absent, new), MAX_RENAMINGS), {}):
            with suppress(InputError, UnsupportedError):
                yield from filter(None, [self._read(program, aliases)])

    def _prepared(self, program: Program, aliases: Mapping[str, str]) -> ChainReader:
        """With the definitions that stand before the Lagrangian, and functions from anywhere."""
        reader = _reader(self.working, program)
        reader.aliases |= aliases
        for place, statement in enumerate(self.statements):
            is_early = (place < self.place and self.defines) or (
                statement.sides[0].kinds(len(statement.sides[0]) - 1, ")") and place != self.place
            )
            if is_early:
                with suppress(InputError):
                    reader.define(statement)
        return reader

    def _read(self, program: Program, aliases: Mapping[str, str]) -> Opening | None:
        reader = self._prepared(program, aliases)
        for symbol in reader.shapes_of(self.side):
            declared(reader.notation, symbol)
        chain = reader.chain([self.side, self.side], ["=="])
        if VALUE in chain.names:
            return None
        terms = (syntax.summed(syntax.free_indices(t), t) for t in syntax.addends(chain.sides[0]))
        found = matched(program, reader.notation, syntax.add(terms), dict(self._signs(reader)))
        if found.missing:
            idle = idle_names(self.problem)
            needed = (p for p in found.missing if p.constraint.multiplier.name not in idle)
            found = replace(found, missing=tuple(needed))
        bounds = tuple(p for p in found.missing if self._is_kept(p, reader))
        free = chain.indices
        if reader.has_reaching_sum:  # The weight before that sum must not have come along.
            weighted = (p for p in found.pairings if p.scale.value is None)
            free += tuple(i for p in weighted for i in reader.notation.names(p.indices))
        has_unknown = found.written.has("unknown") or (found.surplus and aliases)
        return Opening(reader, found, None, bounds, free) if has_unknown else None

    def _bounds(self, reader: ChainReader, end: int) -> Iterator[tuple[str, int]]:
        """Each name that is compared with 0 before this place, and the sign that it is given."""
        for statement in self.statements[:end]:
            if statement.relations in ([">="], ["<="]):
                with suppress(InputError):
                    low, high = map(reader.written, statement.sides)
                    sign = 1 if statement.relations == ["<="] else -1
                    if ZERO in (low, high) and isinstance(
                        name := high if low == ZERO else low, Name
                    ):
                        yield name.name, sign if low == ZERO else -sign

    def _signs(self, reader: ChainReader) -> Iterator[tuple[str, int]]:
        later = enumerate(self.statements[self.place + 1 :], start=self.place + 1)
        ends = (place for place, s in later if s.sense or "==" in s.relations)
        return self._bounds(reader, next(ends, len(self.statements)))

    def _is_kept(self, missing: Pairing, reader: ChainReader) -> bool:
        """A bound needs no multiplier if it is stated, and the derivative is not set to 0."""
        symbols = [*missing.constraint.expr.symbols]
        if len(symbols) != 1 or len(missing.constraint.expr) != 1:
            return False
        slope = SLOPE + symbols[0].name.partition("_")[0]
        return symbols[0].name in dict(self._bounds(reader, len(self.statements))) and not any(
            set(statement.relations) == {"=="}
            and any(t.text.startswith(slope) for t in statement.sides[0])
            and [t.text for t in statement.sides[-1]] == ["0"]
            for statement in self.statements
        )


def _has_slope(statement: Statement) -> bool:
    return any(token.text.startswith(SLOPE) for side in statement.sides for token in side)
