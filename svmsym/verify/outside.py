"""An outside witness: SciPy's SLSQP on the primal as it was parsed.

It sees neither the normal form nor the dual. Derivatives come from complex steps, and a kernel
is replaced by explicit features that have the same inner products.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from numeric.arrays import Floats, Numbers
from svmsym.algebra.concrete import Point
from svmsym.compile.codegen import SPACE, Values
from svmsym.compile.instance import Instance, dense
from svmsym.compile.layout import Layout
from svmsym.compile.spaces import Points
from svmsym.explain.steps import Check
from svmsym.language import syntax
from svmsym.language.conditions import all_of, apart, only_where
from svmsym.language.functions import has_corners, is_extreme, pieces_of
from svmsym.language.problem import Problem, Symbol, dimension_of
from svmsym.language.syntax import Apply, Array, Name, Node, Sum, Where

NAME = "outside solver on the primal"
MAX_UNKNOWNS = 120
MAX_CELLS = 20_000
AGREEMENT = 1e-5
STEP = 1e-30

FEASIBLE, STRICTLY_FEASIBLE = 1e-6, 1e-9
"""How far SLSQP's point may break a constraint: to confirm an optimum, and to refute one."""
ZERO = 1e-9
"""Two optima this small agree, whatever their ratio."""
ROUND_OFF = 1e-15
"""Of a constraint's value, and of the inner products of the features."""
TAME, UNDEFINED = 1e12, 1e30
"""The largest value or slope at a usable start, and what SLSQP is told of a point with no value."""
OPTIONS = {"maxiter": 200, "ftol": 1e-12}
"""SLSQP is asked for far more digits than `AGREEMENT` needs."""


class SmoothPrimal:
    """The primal with a new unknown for each max, min and abs. That keeps a convex optimum."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.unknowns = [declaration.symbol for declaration in problem.unknowns]
        self.inequalities: list[Node] = []
        self.equalities = [c.residual for c in problem.constraints if c.is_equality]
        self.objective = self._smoothed(problem.objective)
        for link in problem.constraints:
            if not link.is_equality:
                self.inequalities.append(self._smoothed(link.by_entries.residual))

    def _smoothed(self, node: Node, where: Node | None = None) -> Node:
        if isinstance(node, Apply) and node.head == "^" and node.args[1] == syntax.number(2):
            base = node.args[0]
            if isinstance(base, Apply) and base.head == "abs":
                node = syntax.apply("^", base.args[0], node.args[1])
        match node:
            case Apply("norm1" | "norm_inf" as head, (Array(indices, body),)):
                sizes = (Sum if head == "norm1" else Array)(indices, syntax.apply("abs", body))
                node = sizes if head == "norm1" else syntax.apply("largest", sizes)
        inside = all_of([where, node.condition]) if isinstance(node, Where) else where
        node = syntax.map_children(node, lambda child: self._smoothed(child, inside))
        is_over_index = isinstance(node, Apply) and is_extreme(node.head)
        is_kinked = is_over_index or (isinstance(node, Apply) and has_corners(node.head))
        if not is_kinked or syntax.names_in(node).isdisjoint(u.name for u in self.unknowns):
            return node
        indices = syntax.free_indices(node)
        sets = tuple(self._problem.indices[index] for index in indices)
        self.unknowns.append(Symbol(f"·{len(self.unknowns)}", "unknown", sets))
        new = Name(self.unknowns[-1].name, indices)
        side, pieces = pieces_of(node)
        for among, piece in map(apart, pieces) if is_over_index else ((None, p) for p in pieces):
            excess = syntax.subtract(piece, new) if side > 0 else syntax.subtract(new, piece)
            self.inequalities.append(only_where(all_of([where, among]), excess))
        return new


def against_outside_solver(
    instance: Instance, values: Values, optimum: float, tolerance: float, multiplier: float
) -> Check:
    """`values` are floats. A violation of ε may lower the objective by ε·`multiplier`.

    The check only fails if SLSQP finds a better point. If it stops short, that proves nothing.
    """
    problem = instance.problem
    primal = SmoothPrimal(problem)
    gram = values[SPACE].gram
    sizes = {**instance.sizes, **({} if gram is None else {dimension_of(""): len(gram)})}
    layout = Layout(tuple(primal.unknowns), sizes)
    if layout.size > MAX_UNKNOWNS or instance.cells > MAX_CELLS:
        return Check(
            NAME, None, f"not run past {MAX_UNKNOWNS} unknowns or {MAX_CELLS:,} data values"
        )
    symbols = {**problem.symbols, **{unknown.name: unknown for unknown in primal.unknowns}}
    point = Point(problem.indices, symbols, sizes, _with_features(instance, values))
    table = tabulator(point, layout)
    scale = problem.sign / (abs(optimum) or 1.0)
    ones = {s.name: np.ones(layout.shapes[s.name]) for s in primal.unknowns}
    ones |= {
        s.name: ones[s.name] * np.eye(sizes[s.sets[-1]]) for s in primal.unknowns if s.structure
    }
    starts = [value * layout.join(ones) for value in (0.0, 0.1, 1.0)]
    trees = [primal.objective, *primal.inequalities]
    with np.errstate(all="ignore"):
        sizes_at = (np.append(table(trees, x[None]), _slopes(table, trees, x)) for x in starts)
        usable = (x for x, at in zip(starts, sizes_at, strict=True) if np.abs(at).max() < TAME)
        start = next(usable, None)
        if start is None:
            return Check(NAME, None, "it has no point to start from")
        x = slsqp(table, primal, scale, start)[None]
        found = float(table([primal.objective], x).item())
        excess = np.append(table(primal.inequalities, x), np.abs(table(primal.equalities, x)))
        steepness = float(np.abs(_slopes(table, [primal.objective], x[0])).sum())
    violation = float(excess.max(initial=0))
    # Beside a pole, a tiny violation changes the objective by more than the multipliers say.
    multiplier = max(multiplier, 10 * steepness)
    gain = (optimum - found) * scale
    allowed = max(AGREEMENT, 10 * tolerance)
    if violation <= FEASIBLE and (abs(gain) <= allowed or abs(found) + abs(optimum) <= ZERO):
        return Check(NAME, True, f"SLSQP finds {found:.8g}")
    # An error ε in the features' inner products moves the optimum by up to ε·multiplier².
    blur = 0.0 if gram is None else ROUND_OFF * np.abs(gram.diagonal()).sum() * multiplier
    explained = (violation + ROUND_OFF + blur) * multiplier * abs(scale)
    if violation <= STRICTLY_FEASIBLE and gain > allowed + explained:
        return Check(NAME, False, f"SLSQP finds the better value {found:.10g}")
    return Check(NAME, None, "SLSQP stopped short of an optimum, which proves nothing")


Table = Callable[[list[Node], Numbers], Numbers]


def tabulator(point: Point, layout: Layout) -> Table:
    def table(trees: list[Node], x: Numbers) -> Numbers:
        """A row of the trees' values for each row of x."""
        for name, place in layout.places.items():
            value = x[:, place].reshape(len(x), *layout.shapes[name])
            is_symmetric = point.symbols[name].structure
            point.values[name] = (value + value.swapaxes(-1, -2)) / 2 if is_symmetric else value
        blocks = [point.evaluate(tree, syntax.free_indices(tree), len(x)) for tree in trees]
        return np.hstack([np.empty((len(x), 0)), *(block.reshape(len(x), -1) for block in blocks)])

    return table


def _slopes(table: Table, trees: list[Node], x: Floats) -> Floats:
    return np.asarray(table(trees, x + 1j * STEP * np.eye(len(x))).imag.T / STEP)


def slsqp(table: Table, primal: SmoothPrimal, scale: float, start: Floats) -> Floats:
    from scipy.optimize import minimize

    def function(trees: list[Node], factor: float) -> dict[str, Any]:
        # SLSQP cannot take the rows 0 = 0 that a condition leaves of an equality.
        rows = _slopes(table, trees, start).any(axis=1) if trees is primal.equalities else ...
        return {
            "fun": lambda x: np.nan_to_num(factor * table(trees, x[None])[0][rows], nan=UNDEFINED),
            "jac": lambda x: np.ascontiguousarray(
                np.nan_to_num(factor * _slopes(table, trees, x)[rows])
            ),
        }

    if primal.equalities and len(function(primal.equalities, 1)["fun"](start)) > len(start):
        return start  # SLSQP cannot take so many, and overruns its workspace before it says so.
    kinds = {"ineq": primal.inequalities, "eq": primal.equalities}
    constraints: Any = [{"type": k, **function(trees, -1)} for k, trees in kinds.items() if trees]
    objective = function([primal.objective], scale)
    solve: Any = minimize
    result = solve(
        lambda x: float(objective["fun"](x)[0]),
        start,
        jac=lambda x: objective["jac"](x)[0],
        method="SLSQP",
        constraints=constraints,
        options=dict(OPTIONS),
    )
    return np.asarray(result.x)


def _with_features(instance: Instance, values: Values) -> dict[str, Numbers]:
    givens = {name: dense(value) for name, value in instance.floats.items()}
    space = values[SPACE]
    if space.gram is not None:
        eigenvalues, eigenvectors = np.linalg.eigh(space.gram.whole())
        features = eigenvectors * np.sqrt(np.maximum(eigenvalues, 0))
        for name, value in values.items():
            if isinstance(value, Points) and value.space is space:
                givens[name] = value.vectors() @ features
    return givens
