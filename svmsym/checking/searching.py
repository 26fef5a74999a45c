"""A dual as written, at one small data set: its values, points of its domain, and its optimum."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from numeric.arrays import Floats
from svmsym.algebra.concrete import Point
from svmsym.compile.instance import Instance
from svmsym.compile.layout import Layout
from svmsym.language import syntax
from svmsym.language.problem import Problem, WrittenConstraint
from svmsym.language.syntax import Apply, Name, Node
from svmsym.verify.outside import SmoothPrimal, slsqp, tabulator

INSIDE = 1e-10
"""A point that breaks no constraint by more than this, relative to its size, is in the domain."""
SMALLEST = 1e-14
CLEAR = 1e-6
TARGET = "·target"


class Landscape:
    """A point is one flat array of the problem's unknowns."""

    def __init__(self, problem: Problem, instance: Instance) -> None:
        self.problem, self.instance = problem, instance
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

    def height(self, x: Floats) -> float:
        """The objective, with the sign that makes it one to maximise."""
        return -self.problem.sign * float(self.values([self.problem.objective], x)[0])

    def breach(self, link: WrittenConstraint, x: Floats) -> float:
        worst = link.cone.violation(self.values([link.room], x)).max()
        return float(np.nan_to_num(worst, nan=np.inf) / max(1, np.abs(x).max(initial=0)))

    def holds(self, x: Floats) -> bool:
        return all(self.breach(link, x) <= INSIDE for link in self.problem.constraints)

    def is_regular(self, tree: Node, x: Floats) -> bool:
        """Whether x keeps clear of 0 in each of the tree's divisors, logarithms and roots."""
        parts = (part for part in syntax.walk(tree) if isinstance(part, Apply))
        edges = [p.args[-(p.head == "/")] for p in parts if p.head in ("/", "log", "sqrt")]
        unknowns = self.layout.places.keys()
        moving = [edge for edge in edges if not unknowns.isdisjoint(syntax.names_in(edge))]
        return bool(np.all(np.abs(self.values(moving, x)) > CLEAR))

    def nearest(self, target: Floats) -> Floats | None:
        """A point of the domain that is close to the target."""
        squares = []
        for declaration in self.problem.unknowns:
            name, indices = declaration.symbol.name, declaration.indices
            self._point.values[TARGET + name] = self.layout.split(target)[name]
            step = syntax.subtract(Name(name, indices), Name(TARGET + name, indices))
            square = Apply("dot" if declaration.symbol.is_vector else "*", (step, step))
            squares.append(syntax.summed(indices, square))
        distance = replace(self.problem, sense="minimize", objective=syntax.add(squares))
        return self._search(distance, 0.5, target)

    def summit(self, start: Floats, size: float) -> Floats | None:
        """Where a local search ends, if that is in the domain. `size` is that of the optimum."""
        return self._search(self.problem, self.problem.sign / size, start)

    def _search(self, problem: Problem, scale: float, start: Floats) -> Floats | None:
        x = start
        if start.size:
            smooth = SmoothPrimal(problem)
            layout = Layout(tuple(smooth.unknowns), self._point.sizes)
            symbols = {**self._point.symbols, **{s.name: s for s in smooth.unknowns}}
            table = tabulator(replace(self._point, symbols=symbols), layout)
            padded = np.append(start, np.ones(layout.size - start.size))
            x = slsqp(table, smooth, scale, padded)[: start.size]
        return x if np.isfinite(x).all() and self.holds(x) else None
