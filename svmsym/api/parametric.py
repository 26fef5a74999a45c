"""`solve` for a problem with a given that is left as a symbol."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NoReturn

import numpy as np
import sympy

from numeric.arrays import Numbers
from svmsym.algebra.budget import time_limit
from svmsym.algebra.scalars import Sympy
from svmsym.algebra.surds import in_sympy, parse_real, real_number
from svmsym.algebra.sympy_objects import SympyObjects
from svmsym.algebra.sympy_trees import RELATIONS
from svmsym.api.derivation import Derivation
from svmsym.api.options import DataOptions
from svmsym.api.plain import NonconvexDerivation, PlainDerivation
from svmsym.api.plain_solving import PlainSolution, solve_plain
from svmsym.api.solution import Solution
from svmsym.compile.binding import OpenGivensError
from svmsym.compile.instance import Instance
from svmsym.data.spelling import counted
from svmsym.errors import InputError, UnsupportedError
from svmsym.explain.steps import Check, prose
from svmsym.kernels.kernel import Kernel
from svmsym.kkt_cases.parametric import answer_of, answers_by_cases, pieces_by_cases
from svmsym.kkt_cases.polynomials import BeyondLimitsError, Setting, setting_of, statement_of
from svmsym.language.syntax import names_in
from svmsym.render.document import Block
from svmsym.render.regions import region_blocks, regions_json
from svmsym.solving.options import SolverOptions
from svmsym.solving.pipeline import solve_instance, usable_kernel
from svmsym.solving.regions import Answer, NoFormulaError, Region, as_formulas, joined, tried
from svmsym.solving.solution import Result, Status
from svmsym.solving.sweep import sweep

Point = Mapping[Sympy, Sympy]
FIRST_VALUES = ("1", "1/2", "2", "-1", "-1/2", "1/100", "100", "-100", "3/2", "5", "1/5")
"""Tried in turn, for one that the given's range allows."""
AT_TRIALS_ONLY = (
    "The problem is not provably convex. The formulas meet the KKT conditions throughout a region, "
    "but that they are the optimum is proved only for the values at which it was solved."
)
NEEDS_SIGN = "Outside these regions the answer needs {} ≥ 0, and is worked out only for numbers."
TRIALS = 120
"""With several symbols, a region is shown if one of so many seeded draws lies in it."""


def solve_in_symbols(
    derivation: Derivation, givens: OpenGivensError, options: DataOptions
) -> ParametricSolution:
    """If that cannot be done, a given that merely lacks a value is reported as such."""
    try:
        return _Family(derivation, givens, options).solution()
    except UnsupportedError as reason:
        text = f"the answer cannot be given in terms of {' and '.join(givens.names)}, as {reason}"
        if givens.were_asked_for:
            raise UnsupportedError(text) from None
        raise InputError(f"{givens}. {text[0].upper()}{text[1:]}") from None


class _Family:
    """The problem for each value of its symbols."""

    def __init__(
        self, derivation: Derivation, givens: OpenGivensError, options: DataOptions
    ) -> None:
        self.derivation, self.givens = derivation, givens
        self.symbols = tuple(map(sympy.Symbol, givens.names))
        self.is_convex = not isinstance(derivation, NonconvexDerivation)
        for declaration in derivation.problem.givens:
            name, default = declaration.symbol.name, declaration.default
            if name not in givens.supplied and default and names_in(default) & {*givens.names}:
                raise NoFormulaError(f"the default of {name} depends on it; set {name} too")
        self.instance = self._some_instance()
        kernel = options.split(derivation.problem)[0]
        is_idle = kernel.is_linear or not self.is_convex
        self.kernel: Kernel = (
            kernel if is_idle else usable_kernel(derivation.functions, self.instance, kernel)
        )

    def _some_instance(self) -> Instance:
        errors = []
        same = (dict.fromkeys(self.symbols, sympy.Rational(value)) for value in FIRST_VALUES)
        for point in (*same, *self._draws()):
            try:
                return self.instance_at(point)
            except InputError as error:
                errors.append(error)
        raise errors[0]

    def _draws(self) -> Iterator[Point]:
        random, kinds = np.random.default_rng(0), self.derivation.problem.symbols
        for _ in range(TRIALS):
            signs = (
                random.choice((1, 1, -1)) if kinds[s.name].kind == "real" else 1
                for s in self.symbols
            )
            sizes = random.integers(1, 14, (len(self.symbols), 2)).tolist()
            values = (sympy.Rational(*size) * int(s) for size, s in zip(sizes, signs, strict=True))
            yield dict(zip(self.symbols, values, strict=True))

    def instance_at(self, point: Point) -> Instance:
        near = {
            s: sympy.Rational(v.evalf(30))
            for s, v in point.items()
            if v.has(sympy.CRootOf, sympy.Float)
        }
        return self.givens.bind({s.name: real_number(v) for s, v in {**point, **near}.items()})

    def solve_at(self, point: Point) -> tuple[Status, Answer]:
        instance, how = self.instance_at(point), SolverOptions(witnesses=False)
        result: Result
        if isinstance(self.derivation, PlainDerivation):
            result = solve_plain(self.derivation, instance, how)
        else:
            result = solve_instance(self.derivation.functions, instance, self.kernel, how)
        status: Status = "optimal" if result.status == "gap" else result.status
        analysis = result.analysis if isinstance(result, PlainSolution) else ""
        if status in ("optimal", "unproved") and not isinstance(analysis, str) and analysis.leader:
            return status, answer_of(analysis.system.statement, analysis.leader)
        if status != "optimal":
            return status, Answer()
        known = {"objective": result.primal_objective, **result.primal, **result.dual}
        formulas = {n: as_formulas(v) for n, v in {**known, **(result.exact or {})}.items()}
        primal, dual = ({n: formulas[n] for n in own} for own in (result.primal, result.dual))
        return status, Answer(formulas["objective"].item(), primal, dual)

    def _ranges(self) -> list[Sympy]:
        """What the types and the bounds of the givens ask of the symbols."""
        problem, signs = self.derivation.problem, {"positive": sympy.Gt, "nonnegative": sympy.Ge}
        known = {sympy.Symbol(n): v.item() for n, v in self.instance.exact.items() if not v.ndim}
        known |= {sympy.Symbol(name): size for name, size in self.instance.sizes.items()}
        known = {symbol: value for symbol, value in known.items() if symbol not in self.symbols}
        kinds = ((s, problem.symbols[s.name].kind) for s in self.symbols)
        ranges = [signs[kind](symbol, 0) for symbol, kind in kinds if kind in signs]
        for bound in (b for declaration in problem.givens for b in declaration.bounds):
            sides = pairwise(
                SympyObjects(problem.symbols, problem.indices).formula(side).xreplace(known)
                for side in bound.sides
            )
            links = (RELATIONS[r](*pair) for r, pair in zip(bound.relations, sides, strict=True))
            ranges += [link for link in links if link.has(*self.symbols)]
        if any(not link.free_symbols <= {*self.symbols} for link in ranges):
            raise NoFormulaError("its range depends on a given with indices")
        return ranges

    def _setting(self, stand_ins: Point) -> Setting:
        setting = setting_of(statement_of(self.derivation.problem), self.instance.exact)
        return replace(setting, givens={**setting.givens, **stand_ins})

    def _over_one(self) -> tuple[Region, ...]:
        (symbol,) = self.symbols
        domain = sympy.Intersection(
            sympy.Interval(-sympy.oo, sympy.oo), *(r.as_set() for r in self._ranges())
        )
        if not domain.is_Interval:
            raise NoFormulaError("its range is not an interval")
        if isinstance(self.derivation, PlainDerivation):
            try:
                return self._by_cases(symbol, domain)
            except BeyondLimitsError:
                if not (self.is_convex and self.derivation.functions.is_rational):
                    raise
        functions = self.derivation.functions
        pieces = sweep(
            functions, lambda v: self.instance_at({symbol: v}), self.kernel, symbol, domain
        )
        return joined(pieces, symbol, domain, self.solve_at, is_convex=True)

    def _by_cases(self, symbol: Sympy, domain: Sympy) -> tuple[Region, ...]:
        setting = self._setting({symbol: symbol})
        for may_be_unbounded in (False, True):
            with time_limit("finding the formulas"):
                pieces = pieces_by_cases(setting, symbol, domain, self.is_convex, may_be_unbounded)
            regions = joined(pieces, symbol, domain, self.solve_at, self.is_convex)
            if not any(region.status == "unbounded" for region in regions):
                break
        return regions

    def _over_several(self) -> tuple[Region, ...]:
        if not isinstance(self.derivation, PlainDerivation):
            raise NoFormulaError("a problem with indices takes one symbol at a time")
        kinds, ranges = self.derivation.problem.symbols, self._ranges()
        typed = {s: sympy.Dummy(s.name, **{kinds[s.name].kind: True}) for s in self.symbols}
        back = {dummy: symbol for symbol, dummy in typed.items()}
        draws = (draw for draw in self._draws() if all(link.xreplace(draw) for link in ranges))
        trials = [{typed[symbol]: value for symbol, value in draw.items()} for draw in draws]
        with time_limit("finding the formulas"):
            found = list(answers_by_cases(self._setting(typed), trials, self.is_convex))
        if not found:
            raise NoFormulaError("no case was found to be the best for some of their values")
        regions = []
        for answer, conditions, trial in found:
            point = {back[dummy]: value for dummy, value in trial.items()}
            region = tried(answer.put(back), point, self.solve_at)
            regions.append(replace(region, conditions=tuple(c.xreplace(back) for c in conditions)))
        return tuple(regions)

    def solution(self) -> ParametricSolution:
        regions = self._over_several() if self.symbols[1:] else self._over_one()
        message = AT_TRIALS_ONLY * (len(self.symbols) > 1 and not self.is_convex)
        squares = self.derivation.problem.unsigned_squares
        if squares and any(region.status == "unbounded" for region in regions):
            # There it is only the textbook's form that is unbounded, and not the pasted problem.
            if not (regions := tuple(r for r in regions if r.status != "unbounded")):
                raise NoFormulaError(f"it needs {squares[0]} ≥ 0")
            message = NEEDS_SIGN.format(squares[0])
        statuses = {region.status for region in regions}
        status: Status = "parametric"
        if "optimal" not in statuses and ("unproved" in statuses or len(statuses) == 1):
            status = "unproved" if "unproved" in statuses else regions[0].status
        agrees, count = all(r.agrees for r in regions), sum(len(r.trials) for r in regions)
        check = Check(
            "each region agrees with a solve for numbers in it", agrees, counted(count, "solve")
        )
        return ParametricSolution(
            status if agrees else "check-failed", self.instance, self.kernel, "regions", count,
            prose(message),
            checks=(check,), derivation=self.derivation, symbols=self.symbols, regions=regions,
            ranges=tuple(self._ranges()),
        )  # fmt: skip


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ParametricSolution(Solution):
    """The `regions` have the formulas in the `symbols`, which take the values that `ranges` allow.

    With one symbol they are in rising order, and cover all those values.
    """

    symbols: tuple[Sympy, ...]
    ranges: tuple[Sympy, ...]
    regions: tuple[Region, ...]

    @cached_property
    def optimum(self) -> Sympy:
        """As one `Piecewise`, infinite where the problem is infeasible or unbounded."""
        far = sympy.oo * self.instance.problem.sign
        values = {"infeasible": far, "unbounded": -far, "unproved": sympy.nan}
        parts = (
            (values.get(r.status, r.objective), sympy.And(*r.conditions)) for r in self.regions
        )
        return sympy.Piecewise(*parts)

    def at(self, *values: Any) -> dict[str, Numbers]:
        """The `objective`, the unknowns and the multipliers, at one value for each symbol."""
        if len(values) != len(self.symbols):
            raise InputError(f"give one value for each of: {', '.join(map(str, self.symbols))}")
        point = {
            s: in_sympy(parse_real(v, s.name)) for s, v in zip(self.symbols, values, strict=True)
        }
        for region in self.regions:
            with suppress(TypeError):  # A condition may have no real value outside its region.
                if region.status == "optimal" and all(
                    condition.xreplace(point) for condition in (*self.ranges, *region.conditions)
                ):
                    found = region.put(point)
                    return {"objective": as_formulas(found.objective), **found.primal, **found.dual}
        raise InputError("no region has an optimum for these values")

    def in_numbers(self) -> NoReturn:
        raise InputError(f"this needs a value for {self.symbols[0]}, which was left as a symbol")

    def predict(self, points: object) -> NoReturn:
        self.in_numbers()

    model = derivatives = property(in_numbers)

    def blocks(self) -> Iterable[Block]:
        return region_blocks(self, self.symbols, self.regions)

    def to_json(self) -> dict[str, Any]:
        return regions_json(self, self.symbols, self.regions)

    def __repr__(self) -> str:
        return f"<Solution in {', '.join(map(str, self.symbols))}: {len(self.regions)} regions>"
