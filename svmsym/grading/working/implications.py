"""What a Lagrangian implies: its stationary points, the optima among them, and its dual."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice

from svmsym.algebra.building import divide
from svmsym.algebra.notation import Notation
from svmsym.algebra.rewriting import derivative, expand, factors_in, substitute
from svmsym.algebra.terms import Expr, ref
from svmsym.compile.instance import Instance
from svmsym.duality.constraint import Constraint
from svmsym.duality.pipeline import Duality, dualise
from svmsym.duality.substituting import solved_for
from svmsym.errors import UnsupportedError
from svmsym.grading.proofs import follows
from svmsym.grading.reading import constraint_on
from svmsym.grading.working.functions import OPTIMUM, SLOPE, VALUE
from svmsym.grading.working.lagrangian import Lagrangian
from svmsym.grading.working.regions import Claim, Finding, Region, Sample, Values, data_sets
from svmsym.language import cones
from svmsym.language.functions import FUNCTIONS
from svmsym.language.library import REMEMBERED
from svmsym.language.problem import Problem, Symbol
from svmsym.language.syntax import ZERO, Node, free_indices

OPTIMA, DATA_SETS_FOR_OPTIMA = 10, 60
"""So many optima decide what is claimed of the optimum. Some data sets have none."""
AT_OPTIMUM = 1e-5
"""Two values agree at an optimum within this share of their size, which a solver can deliver."""


@dataclass(frozen=True, eq=False)
class Implications:
    """`function` is what L stands for. `zeros` has the stationarity of each unknown, by its name.

    Those of a student who slipped are the equations that they went on with.
    """

    problem: Problem
    notation: Notation
    function: Expr
    zeros: Mapping[str, Expr]
    signs: Mapping[str, Expr]
    least: Expr | None = None
    """L at a stationary point, if it leaves out a bound within which it is minimised."""

    @classmethod
    def of(cls, problem: Problem, lagrangian: Lagrangian, function: Expr) -> Implications:
        notation = lagrangian.notation
        pairings = (*lagrangian.pairings, *lagrangian.missing)
        signs = {
            p.multiplier.name: p.entry * lagrangian.sign_of(p)
            for p in pairings
            if lagrangian.sign_of(p) and p.multiplier in function.symbols
        }
        return cls(problem, notation, function, slopes_of(function, notation, "unknown"), signs)

    @cached_property
    def slopes(self) -> dict[str, Expr]:
        return slopes_of(self.function, self.notation, "unknown")

    @cached_property
    def by_multipliers(self) -> dict[str, Expr]:
        return slopes_of(self.function, self.notation, "multiplier")

    @cached_property
    def anywhere(self) -> Region:
        notation = self.notation
        varying = [s for role in ("unknown", "multiplier") for s in of_role(notation, role)]
        slopes = self.slopes | self.by_multipliers
        meanings = {
            SLOPE + name: (notation.write(slope), notation.name_of(notation.symbols[name]).indices)
            for name, slope in slopes.items()
        }
        meanings[VALUE] = notation.write(self.function), ()
        meanings[OPTIMUM] = self.problem.objective, ()
        return Region(self.problem, notation, tuple(varying), meanings)

    def where_stationary(self, names: Collection[str]) -> Region:
        zeros = (self.notation.written(self.zeros[name]) for name in names if name in self.zeros)
        rooms = map(self.notation.written, self.signs.values())
        least = {VALUE: (self.notation.write(self.least), ())} if self.least else {}
        meanings = {**self.anywhere.meanings, **least}
        return replace(self.anywhere, meanings=meanings, zeros=tuple(zeros), rooms=tuple(rooms))

    @cached_property
    def stationary(self) -> Region:
        return self.where_stationary(self.zeros)

    @cached_property
    def facts(self) -> list[Constraint]:
        zeros = (constraint_on(zero, cones.ZERO) for zero in self.zeros.values() if zero)
        return [*zeros, *(constraint_on(sign, cones.NONNEGATIVE) for sign in self.signs.values())]

    def where_linear(self, equalities: Iterable[Expr]) -> Region:
        """Where those of its equations and of these hold that are linear.

        They have one piece of solutions, so random points miss no KKT point.
        """
        every = (constraint_on(zero, cones.ZERO) for zero in (*self.zeros.values(), *equalities))
        zeros = (self.notation.written(c.expr) for c in every if c.expr and c.is_linear)
        return replace(self.anywhere, zeros=tuple(zeros))

    def test(self, claim: Claim) -> Finding:
        """At every stationary point."""
        if claim.names & self.anywhere.meanings.keys() and claim.relation != "==":
            return self.stationary.test(claim, is_searched=False)
        if claim.relation != "==" and follows(as_constraint(claim, self.notation), self.facts):
            return True
        return self.stationary.test(claim)

    def without(self, multipliers: Collection[Symbol]) -> Implications:
        """With these multipliers at 0."""
        zeros = {symbol.name: self.notation.entry(symbol) for symbol in multipliers}
        signs = {name: sign for name, sign in self.signs.items() if name not in zeros}
        return replace(self, zeros={**zeros, **self.zeros}, signs=signs)

    def domain(self, kept: Collection[str]) -> list[Constraint] | None:
        """The dual's constraints in these multipliers alone, if equations give all the others."""
        left = [c for c in self.facts if not c.expr.has("unknown")]
        for gone in (s for s in of_role(self.notation, "multiplier") if s.name not in kept):
            equalities = (c for c in left if c.is_equality)
            for equality in equalities:
                if own := solved_for(equality.expr, gone, equality.indices):
                    exprs = (expand(substitute(c.expr, gone, own.indices, own.value)) for c in left)
                    left = [constraint_on(e, c.cone) for e, c in zip(exprs, left, strict=True) if e]
                    break
            else:
                mentions = [c for c in left if gone in c.expr.symbols]
                if any(c.expr != self.signs.get(gone.name) for c in mentions):
                    return None
                left = [c for c in left if c not in mentions]
        return left


def of_role(notation: Notation, role: str) -> list[Symbol]:
    return [symbol for symbol in notation.symbols.values() if symbol.role == role]


def slopes_of(function: Expr, notation: Notation, role: str) -> dict[str, Expr]:
    slopes = {}
    for symbol in of_role(notation, role):
        with suppress(UnsupportedError):
            slopes[symbol.name] = expand(derivative(function, symbol, notation.indices_of(symbol)))
    return slopes


def as_constraint(claim: Claim, notation: Notation) -> Constraint:
    cone = cones.ZERO if claim.relation == "==" else cones.NONNEGATIVE
    return constraint_on(expand(notation.read(claim.room)), cone)


def as_claim(constraint: Constraint, notation: Notation) -> Claim:
    tree: Node = notation.written(constraint.expr)
    return Claim(tree, "==" if constraint.is_equality else ">=", ZERO, free_indices(tree))


@lru_cache(maxsize=REMEMBERED)
def duality_of(problem: Problem) -> Duality | None:
    """None for a problem that is beyond the rules, as one that is not convex is."""
    try:
        return dualise(problem)
    except UnsupportedError:
        return None


def is_smooth(lagrangian: Lagrangian) -> bool:
    """Whether the derivatives say all: there is no corner, cone, or entry that is left out."""
    function = lagrangian.right
    if function.has_conditions:
        return False
    arguments = (arg for factor in factors_in(function) for arg in factor.args)
    for expr in (function, *arguments):
        for factor, power in (pair for pair in expr.powers() if pair[0].has("unknown")):
            record = FUNCTIONS.get(factor.head)
            if power.denominator > 1 or (
                record and not (record.derivative or factor.head == "dot")
            ):
                return False
    return all(c.cone in (cones.ZERO, cones.NONNEGATIVE) for c in lagrangian.program.constraints)


def idle_names(problem: Problem) -> set[str]:
    """The problem's multipliers that the dual does as well without, as they are 0."""
    duality = duality_of(problem)
    rewrites = duality.rewrites if duality else []
    return {r.shown.symbol.name for r in rewrites if r.rule == "zero" and r.shown}


def dual_function(problem: Problem, lagrangian: Lagrangian) -> Expr | None:
    """The one that the rules derive, in the student's multipliers if they have all that it has."""
    if (duality := duality_of(problem)) is None:
        return None
    pairings = {p.constraint.multiplier: p for p in (*lagrangian.pairings, *lagrangian.missing)}
    function = duality.untidy.objective
    for own in (symbol for symbol in function.symbols if symbol.role == "multiplier"):
        if own in pairings:
            weight = pairings[own].entry * pairings[own].scale * -lagrangian.side
            function = substitute(function, own, pairings[own].constraint.indices, weight)
        elif own.name in idle_names(problem):
            function = substitute(function, own, duality.notation.indices_of(own), Expr())
        else:
            return None
    return function * lagrangian.side


def optima(problem: Problem, lagrangian: Lagrangian, implied: Implications) -> Iterator[Sample]:
    """The solver's optima, with the multipliers that the student's Lagrangian has there."""
    notation = lagrangian.notation
    solved = (_solved(problem, own) for own in islice(data_sets(problem), DATA_SETS_FOR_OPTIMA))
    namings = (notation.write(ref(d.symbol, d.indices) - d.value) for d in lagrangian.named)
    loose = replace(implied.stationary, zeros=(*implied.stationary.zeros, *namings), rooms=())
    for instance, found in islice(filter(None, solved), OPTIMA):
        names = [s.name for s in lagrangian.program.unknowns]
        values = {name: found[name] for name in names if name in found}
        data = Sample(notation, instance, {})
        for pairing in (*lagrangian.pairings, *lagrangian.missing):
            if (own := pairing.constraint.multiplier).name in found and (
                pairing.indices == pairing.constraint.indices
            ):
                share = notation.write(divide(Expr() - lagrangian.side, pairing.scale))
                weights = data.value(share, notation.names(pairing.indices))
                values[pairing.multiplier.name] = found[own.name] * (
                    weights if own.is_vector else weights[..., 0]
                )
        if (sample := loose.point(instance, values, tolerance=AT_OPTIMUM / 100)) is not None:
            yield replace(sample, tolerance=AT_OPTIMUM)


@lru_cache(maxsize=REMEMBERED * OPTIMA)
def _solved(problem: Problem, instance: Instance) -> tuple[Instance, Values] | None:
    from svmsym.compile.compiled_dual import compiled_dual
    from svmsym.grading.optimal_values import solved  # Most workings need no solver.

    duality = duality_of(problem)
    result = duality and solved(compiled_dual(duality), instance)
    return (instance, {**result.primal, **result.multipliers}) if result else None
