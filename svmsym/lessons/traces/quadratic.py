"""The quadratic program that a trace steps through, with names for its variables."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from numeric.arithmetic import echelon, rationals
from numeric.arrays import Numbers
from numeric.forms import DenseQP, Polyhedron
from numeric.standard import Box
from numeric.textbook.steps import box_of, origin
from svmsym.algebra.scalars import to_rational
from svmsym.api.derivation import Derivation
from svmsym.compile.instance import Instance, written_rational
from svmsym.compile.layout import Layout
from svmsym.compile.values import bind_values
from svmsym.errors import InputError, UnsupportedError
from svmsym.kernels.kernel import Kernel
from svmsym.language.numbers import parse_number

MOST_UNKNOWNS = 500
START_ERROR = 1e-12
"""A start in floats may miss an equality by the round-off of its sum."""


@dataclass(frozen=True, eq=False)
class TracedProblem:
    """`qp` is minimised, and the objective that the user sees is sign·(its value + constant).

    Its rows are all equalities. `labels` has the points' signs, if the problem has such a label.
    """

    qp: DenseQP
    constant: Any
    sign: int
    layout: Layout
    labels: Numbers | None = None
    is_dual: bool = True
    note: str = ""

    @cached_property
    def box(self) -> Box:
        return box_of(self.qp)

    @property
    def is_exact(self) -> bool:
        return bool(self.qp.c.dtype == object)

    def number(self, value: Any) -> Any:
        """In the program's own arithmetic."""
        return written_rational(value) if self.is_exact else float(value)

    def objective(self, x: Numbers) -> Any:
        used = np.flatnonzero(x)
        slopes = self.qp.Q[np.ix_(used, used)] @ x[used] / 2 + self.qp.c[used]
        return self.sign * (x[used] @ slopes + self.constant)

    def entries(self) -> Iterator[tuple[str, tuple[int, ...]]]:
        """The unknown and the index of each variable."""
        return self.layout.entries()

    def start(self, given: list[Any] | None) -> Numbers:
        """The user's start, or else a point near 0 that meets equalities with their own members."""
        region = self.qp.region
        if given is not None:
            x = np.array([self.number(parse_number(v, "the start")) for v in given])
            if len(x) != self.layout.size:
                raise InputError(f"the start needs {self.layout.size} numbers, not {len(x)}")
            missed = np.abs(np.asarray(region.rows @ x - region.limits, dtype=np.float64))
            if (self.box.clip(x) != x).any() or (missed > START_ERROR).any():
                raise InputError("the start does not meet the constraints")
            return x
        x = np.asarray(origin(self.qp, None) + 0 * self.qp.c)
        for row, limit in zip(region.rows, region.limits, strict=True):
            for v in np.flatnonzero(row):
                x[v] += (limit - row @ x) / row[v]
                x[v : v + 1] = self.box[v : v + 1].clip(x[v : v + 1]) + 0 * row[v]
        return x


def quadratic_of(
    derivation: Derivation, instance: Instance, kernel: Kernel, exact: bool
) -> TracedProblem:
    """The dual. A plain problem without constraints has no multipliers, and is taken itself."""
    if not derivation.problem.indices and not derivation.problem.constraints:
        return _unconstrained(derivation, instance, exact)
    functions = derivation.functions
    if not functions.dense.is_quadratic:
        raise UnsupportedError("only a linear or quadratic dual can be traced")
    size = functions.layout(instance.sizes).size
    if not size:
        raise UnsupportedError("this dual has no unknowns, so there are no steps to take")
    if size > MOST_UNKNOWNS:
        raise UnsupportedError(
            f"this dual has {size:,} unknowns, and a trace takes up to {MOST_UNKNOWNS}. "
            "Try a part of the data."
        )
    values = bind_values(instance, kernel, exact)
    problem = functions.dense.bind(values)
    region, note = _as_equalities(problem.region)
    label = instance.task.label
    return TracedProblem(
        replace(problem.quadratic(), region=region),
        problem.constant(),
        -functions.duality.program.sign,
        problem.layout,
        values[label.name] if label and label.kind == "sign" else None,
        note=note,
    )


def _as_equalities(region: Polyhedron) -> tuple[Polyhedron, str]:
    """Rows that overlap are recombined, which separates them in the ν-variants."""
    inequalities = np.count_nonzero(~region.equal)
    if inequalities > 1:
        raise UnsupportedError(
            "a trace keeps bounds and equalities, and this dual has several other inequalities"
        )
    table = np.column_stack([region.rows, region.limits])
    if ((region.rows != 0).sum(axis=0) > 1).any():
        table = echelon(rationals(table)).astype(table.dtype)
    table = table[(table[:, :-1] != 0).any(axis=1)]
    equal = np.ones(len(table), dtype=bool)
    note = "Its one summed inequality is tried as an equality." if inequalities else ""
    return replace(region, rows=table[:, :-1], limits=table[:, -1], equal=equal), note


def _unconstrained(derivation: Derivation, instance: Instance, exact: bool) -> TracedProblem:
    unknowns = tuple(declaration.symbol for declaration in derivation.problem.unknowns)
    symbols = [sympy.Symbol(symbol.name) for symbol in unknowns]
    givens = {sympy.Symbol(n): to_rational(v.item()) for n, v in instance.rationals.items()}
    sign = 1 if derivation.problem.sense == "minimize" else -1
    f = (sign * derivation.primal.objective.xreplace(givens)).as_poly(*symbols)
    if f is None or f.total_degree() > 2 or not all(c.is_Rational for c in f.coeffs()):
        raise UnsupportedError("only a quadratic with rational coefficients can be traced")

    def at_origin(*polynomials: Any) -> Numbers:
        return rationals([p.coeff_monomial(1) for p in polynomials]).astype(kind)

    kind, size = object if exact else np.float64, len(symbols)
    Q = at_origin(*(f.diff(u, v) for u in symbols for v in symbols)).reshape(size, size)
    endless = np.full(size, np.inf, dtype=kind)
    region = Polyhedron(-endless, endless, Q[:0], Q[0, :0], np.ones(0, dtype=bool))
    qp = DenseQP(Q, at_origin(*map(f.diff, symbols)), region)
    return TracedProblem(qp, at_origin(f)[0], sign, Layout(unknowns, {}), is_dual=False)
