"""What all parts of an explanation share: ways to write things down, and the checker."""

from collections.abc import Iterable
from functools import cached_property

from svmsym.algebra.collecting import tidy
from svmsym.algebra.rewriting import derivative, expand
from svmsym.algebra.terms import Expr, Index
from svmsym.duality.elimination import Move
from svmsym.duality.pipeline import Duality
from svmsym.duality.program import Definition
from svmsym.duality.sampling import Sampler, Setting
from svmsym.duality.steps import Formula
from svmsym.language import syntax
from svmsym.language.problem import Symbol
from svmsym.language.syntax import Name, Node


class Board:
    def __init__(self, duality: Duality) -> None:
        self.duality = duality
        self.program = program = duality.program
        self.notation = duality.notation
        self.sampler = Sampler(self.notation)
        self.lagrangian = Name(self.notation.unused("L", "Lambda"))
        self.gradients = {u: self._gradient(u) for u in program.unknowns}

    @cached_property
    def confirmed(self) -> dict[Symbol, bool]:
        """Whether sympy finds each gradient too."""
        return {
            unknown: self.sampler.differentiates(self.program.written_lagrangian, unknown, gradient)
            for unknown, gradient in self.gradients.items()
        }

    def _gradient(self, unknown: Symbol) -> Node:
        indices = self.notation.indices_of(unknown)
        gradient = expand(derivative(self.program.lagrangian, unknown, indices))
        return self.tidy(gradient * self.program.sign, indices)

    def write(self, expr: Expr, indices: Iterable[Index] = ()) -> Node:
        return self.notation.write(expr, indices)

    def tidy(self, expr: Expr, indices: Iterable[Index] = ()) -> Node:
        return self.write(tidy(expr), indices)

    def entry(self, symbol: Symbol) -> Name:
        return Name(symbol.name, self.notation.names(self.notation.indices_of(symbol)))

    def partial(self, unknown: Symbol) -> Node:
        return syntax.apply("partial", self.lagrangian, self.entry(unknown))

    def setting(self, definition: Definition) -> Setting:
        value = self.tidy(definition.value, definition.indices)
        return Setting(definition.symbol, self.notation.names(definition.indices), value)

    def minimiser(self, move: Move) -> Setting:
        return self.setting(Definition(move.unknown, move.indices, move.value))

    def domain(self, *moves: Move) -> list[Node]:
        """What must be positive for the formulas of these moves to hold."""
        conditions = (c for move in moves if move.rule == "conjugate" for c in move.constraints)
        return [self.write(condition.expr) for condition in conditions]


def equation(setting: Setting) -> Formula:
    symbol, indices, value = setting
    return Formula(syntax.relate(Name(symbol.name, indices), "==", value), indices=indices)
