"""A dual as written, at one small data set: its values, points of its domain, and its optimum."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from numeric.arrays import Floats
from svmsym.algebra.concrete import Point
from svmsym.compile.instance import Instance
from svmsym.compile.layout import Layout
from svmsym.grading.by_cones import best_point, has_cones
from svmsym.language import syntax
from svmsym.language.functions import is_root
from svmsym.language.problem import Problem, WrittenConstraint
from svmsym.language.syntax import Apply, Name, Node
from svmsym.verify.outside import SmoothPrimal, slsqp, tabulator

MAX_UNKNOWNS = 150
"""A local search takes time that grows with the cube of this."""
INSIDE = 1e-10
"""A point that violates no constraint by more than this share of its size is in the domain."""
STEP = 1e-6
"""The step of a difference quotient, as a share of the point's size."""
SMALLEST = 1e-14
"""An entry, a residual or a logarithm's argument below this share of its scale is round-off."""
CLEAR = 1e-6
"""Nearer to 0 than this, a divisor, logarithm or root magnifies round-off too much."""
PROJECTIONS = 3
"""How often a point is projected before it is given up."""
TARGET = "·target"
"""Put before an unknown's name, it names that part of the point that is projected."""


class ConcreteProblem:
    """A point is one flat array of the problem's unknowns.

    Its size, against which violations are measured, is its largest entry or else `least_size`.
    """

    def __init__(self, problem: Problem, instance: Instance, least_size: float = 1) -> None:
        self.problem, self.instance, self._least_size = problem, instance, least_size
        self.layout = Layout(tuple(d.symbol for d in problem.unknowns), instance.sizes)
        symbols = problem.symbols | {TARGET + name: s for name, s in problem.symbols.items()}
        self._point = Point(problem.indices, symbols, instance.sizes, dict(instance.floats))
        # A solver may end a rounding error outside the domain of a logarithm or a root.
        self._point.arithmetic = {
            **self._point.arithmetic,
            "log": lambda t: np.log(np.where(t.real < SMALLEST, t - t.real + SMALLEST, t)),
            "sqrt": lambda t: np.sqrt(np.where(t.real < SMALLEST**2, t - t.real + SMALLEST**2, t)),
        }
        self._table = tabulator(self._point, self.layout)

    def values(self, trees: list[Node], x: Floats) -> Floats:
        return np.asarray(self._table(trees, x[None])[0], dtype=np.float64)

    def value(self, x: Floats) -> float:
        """The objective, with the sign that makes it one to maximise."""
        return -self.problem.sign * float(self.values([self.problem.objective], x)[0])

    def changes(self, tree: Node, x: Floats) -> Floats:
        """The tree's Jacobian times the size of x, with a row for each unknown entry."""
        steps = STEP * np.abs(x).max(initial=self._least_size) * np.eye(len(x) + 1, len(x), -1)
        table = np.asarray(self._table([tree], x + steps), dtype=np.float64)
        return np.asarray(np.nan_to_num(table[1:] - table[0], nan=0) / STEP)

    def _violations(self, link: WrittenConstraint, x: Floats) -> Floats:
        residuals = self.values([link.residual], x)
        shares = residuals / np.abs(self.changes(link.residual, x)).sum(axis=0)
        terms = syntax.add(syntax.apply("abs", term) for term in syntax.addends(link.residual))
        is_zero = np.abs(residuals) <= SMALLEST * self.values([terms], x)
        shares = np.where(np.isfinite(residuals), np.where(is_zero, 0, shares), np.nan)
        return np.asarray(link.cone.violation(-shares))

    def violation(self, link: WrittenConstraint, x: Floats) -> float:
        """How far x lies outside the constraint, as a share of its size; negative inside.

        It is NaN where floats overflow, and so counts neither as inside nor as outside.
        """
        return float(self._violations(link, x).max())

    def ascent(self, link: WrittenConstraint, x: Floats) -> Floats:
        """A step of ±1 or 0 in each entry that raises the constraint's worst residual."""
        x = x if x.any() else x + STEP
        return np.sign(self.changes(link.residual, x)[:, self._violations(link, x).argmax()])

    def holds(self, x: Floats) -> bool:
        links = self.problem.constraints
        return bool(np.isfinite(x).all()) and all(self.violation(c, x) <= INSIDE for c in links)

    def is_regular(self, tree: Node, x: Floats) -> bool:
        """Whether x keeps clear of 0 in each of the tree's divisors, logarithms and roots."""
        parts = (part for part in syntax.walk(tree) if isinstance(part, Apply))
        edges = [
            p.args[-(p.head == "/")] for p in parts if p.head in ("/", "log", "sqrt") or is_root(p)
        ]
        unknowns = self.layout.places.keys()
        moving = [edge for edge in edges if not unknowns.isdisjoint(syntax.names_in(edge))]
        return bool(np.all(np.abs(self.values(moving, x)) > CLEAR))

    def projection(self, target: Floats) -> Floats | None:
        """A point of the domain that is close to the target.

        A far target leaves an error of its own scale, which projecting again takes away.
        """
        distance = _nearest_to_target(self.problem)
        for _ in range(PROJECTIONS):
            self._point.values |= {TARGET + n: v for n, v in self.layout.split(target).items()}
            unit = np.abs(target).max(initial=self._least_size) or 1.0
            target = self._search(distance, 0.5 / unit, target, unit)
            target = np.where(np.abs(target) < SMALLEST * unit, 0, target)
            if self.holds(target):
                return target
        return None

    def maximiser(self, start: Floats, size: float) -> Floats | None:
        """Where a local search ends, if that is in the domain. `size` is that of the optimum."""
        x = self._search(self.problem, self.problem.sign / size, start, 1.0)
        return x if self.holds(x) else None

    def _search(self, problem: Problem, scale: float, start: Floats, unit: float) -> Floats:
        """SLSQP's tolerances are absolute, so it sees the point and the values in this unit."""
        if not start.size or not np.isfinite(start).all():
            return start
        if has_cones(problem) and not any(d.symbol.is_vector for d in problem.unknowns):
            targets = {n: v for n, v in self._point.values.items() if n.startswith(TARGET)}
            if (point := best_point(problem, self.instance, targets)) is not None:
                return self.layout.join(point)
        smooth = SmoothPrimal(problem)
        layout = Layout(tuple(smooth.unknowns), self._point.sizes)
        symbols = {**self._point.symbols, **{s.name: s for s in smooth.unknowns}}
        table = tabulator(replace(self._point, symbols=symbols), layout)
        padded = np.append(start / unit, np.ones(layout.size - start.size))
        found = slsqp(lambda trees, x: table(trees, x * unit) / unit, smooth, scale, padded)
        return found[: start.size] * unit


@lru_cache(maxsize=8)
def _nearest_to_target(problem: Problem) -> Problem:
    """The same constraints, with the squared distance from a given point as the objective."""
    squares, targets = [], []
    for declaration in problem.unknowns:
        symbol, indices = declaration.symbol, declaration.indices
        target = symbol._replace(name=TARGET + symbol.name, role="given", structure="")
        step = syntax.subtract(Name(symbol.name, indices), Name(target.name, indices))
        square = Apply("dot" if symbol.is_vector else "*", (step, step))
        squares.append(syntax.summed(indices, square))
        targets.append(replace(declaration, symbol=target))
    givens = (*problem.givens, *targets)
    return replace(problem, givens=givens, sense="minimize", objective=syntax.add(squares))
