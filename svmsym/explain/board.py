"""What all parts of an explanation share: ways to write things down, and the checker."""

from collections.abc import Iterable
from functools import cached_property

from svmsym.algebra.collecting import tidy
from svmsym.algebra.rewriting import derivative, expand
from svmsym.algebra.terms import Expr, Index
from svmsym.duality.constraint import Constraint
from svmsym.duality.dual import written_condition
from svmsym.duality.elimination import Elimination
from svmsym.duality.norms import NormTerm, norm_terms
from svmsym.duality.pipeline import Duality
from svmsym.duality.program import Definition
from svmsym.explain.checks.constraints import is_printed_truly
from svmsym.explain.checks.points import Setting
from svmsym.explain.checks.sampling import Sampler
from svmsym.explain.steps import Formula, Reference, chain_formula
from svmsym.language import syntax
from svmsym.language.conditions import apart
from svmsym.language.problem import Symbol, WrittenConstraint
from svmsym.language.syntax import Name, Node


class Board:
    def __init__(self, duality: Duality) -> None:
        self.duality = duality
        self.program = duality.program
        self.notation = duality.notation
        self.write, self.entry = self.notation.write, self.notation.name_of
        self.sampler = Sampler(self.notation, duality.under_logdet)
        self.lagrangian = Name(self.notation.unused("L", "Lambda"))
        self.dual_function = Name(self.notation.unused("g", "W", "Psi"))
        is_stated = duality.squaring is None and not is_reformulated(duality)
        self.primal = Reference("stated" if is_stated else "reformulated")
        """The problem whose Lagrangian is taken."""
        self.multipliers = [constraint.multiplier for constraint in self.program.constraints]
        self._links: dict[Constraint, tuple[WrittenConstraint, Node]] = {}
        self._true: set[Constraint] = set()

    @cached_property
    def gradients(self) -> dict[Symbol, Node]:
        """By each unknown that stands under no norm."""
        kinked = {entry.symbol for term in self.norms for entry in term.entries}
        return {u: self._gradient(u) for u in self.program.unknowns if u not in kinked}

    @cached_property
    def norms(self) -> list[NormTerm]:
        return list(norm_terms(self.program.lagrangian, self.notation))

    @cached_property
    def confirmed(self) -> dict[Symbol, bool]:
        """Whether difference quotients give each gradient too."""
        return {
            unknown: self.sampler.differentiates(self.program.written_lagrangian, unknown, gradient)
            for unknown, gradient in self.gradients.items()
        }

    def _gradient(self, unknown: Symbol) -> Node:
        indices = self.notation.indices_of(unknown)
        gradient = expand(derivative(self.program.lagrangian, unknown, indices))
        return self.tidy(gradient * self.program.sign, indices)

    def tidy(self, expr: Expr, indices: Iterable[Index] = ()) -> Node:
        return self.write(tidy(expr), indices)

    def partial(self, unknown: Symbol) -> Node:
        return syntax.apply("partial", self.lagrangian, self.entry(unknown))

    def _written(self, condition: Constraint) -> tuple[WrittenConstraint, Node]:
        if condition not in self._links:
            self._links[condition] = written_condition(condition, self.notation)
        return self._links[condition]

    def link(self, condition: Constraint) -> WrittenConstraint:
        return self._written(condition)[0]

    def condition(self, condition: Constraint) -> Formula:
        return chain_formula([self.link(condition)])

    def prints_truly(self, conditions: Iterable[Constraint]) -> bool:
        """Whether each of the conditions means what is shown for it."""
        for condition in conditions:
            if condition not in self._true:
                if not is_printed_truly(self.sampler, condition, *self._written(condition)):
                    return False
                self._true.add(condition)
        return True

    def setting(self, definition: Definition) -> Setting:
        value = self.tidy(definition.value, definition.indices)
        return Setting(definition.symbol, self.notation.names(definition.indices), value)

    def minimiser(self, elimination: Elimination) -> Setting:
        return self.setting(Definition(elimination.unknown, elimination.indices, elimination.value))

    def domain(self, *eliminations: Elimination) -> list[Node]:
        """What must be positive for the formulas of these eliminations to hold."""
        conditions = (
            c
            for elimination in eliminations
            if elimination.rule == "conjugate"
            for c in elimination.constraints
        )
        scales = (self.entry(scale) for own in eliminations for scale in self.scales(own))
        return [*(self.write(condition.expr) for condition in conditions), *scales]

    def scales(self, elimination: Elimination) -> list[Symbol]:
        """Those of a perspective that the elimination holds fixed."""
        symbols = elimination.terms.symbols - {elimination.unknown}
        return [scale for scale in self.program.scales if scale in symbols]


def is_reformulated(duality: Duality) -> bool:
    before, after = duality.squared.constraints, duality.program.constraints
    return bool(duality.changes) or len(after) > len(before)


def stationarity_of(unknown: Symbol) -> Reference:
    """The line at which the unknown is minimised out."""
    return Reference(f"stationarity {unknown.name}")


def complementarity_of(multiplier: Symbol) -> Reference:
    return Reference(f"complementarity {multiplier.name}")


def equation(setting: Setting) -> Formula:
    symbol, indices, value = setting
    where, inside = apart(value)
    if where is None or not syntax.free_indices(where):
        where, inside = None, value
    return Formula(
        syntax.relate(Name(symbol.name, indices), "==", inside), indices=indices, where=where
    )
