"""The KKT cases of a plain problem whose givens are symbols, and where each case is the optimum.

With one symbol, a case can only start or cease to hold where a slack, a multiplier, a radicand or a
denominator is 0, and can only overtake another where their objectives meet. Between two such
values, one trial settles which case is best.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

import sympy
from sympy.solvers.solvers import unrad

from svmsym.algebra.scalars import Sympy
from svmsym.kkt_cases.algebraic import ROOT_OF, Real
from svmsym.kkt_cases.branches import Branch, branches, special_values
from svmsym.kkt_cases.cases import Candidate, active_sets, tight
from svmsym.kkt_cases.polynomials import BeyondLimitsError, PlainProblem, Setting
from svmsym.solving.regions import Answer, Piece, as_formulas, between, value_at
from svmsym.solving.solution import Named

Point = Mapping[Sympy, Sympy]


@dataclass(frozen=True)
class ParametricCase:
    """A branch is a KKT point where it is real, its `zeros` are 0 and no `room` is negative.

    `cost` is the objective, as one to minimise.
    """

    branch: Branch
    cost: Sympy
    rooms: list[Sympy]
    zeros: list[Sympy]

    @property
    def formulas(self) -> list[Sympy]:
        return [self.cost, *self.branch.values.values(), *self.rooms]

    def holds_at(self, point: Point) -> bool:
        rooms = (value_at(room, point) for room in self.rooms)
        return (
            all(room is not None and room >= 0 for room in rooms)
            and all(value_at(formula, point) is not None for formula in self.formulas)
            and all(value_at(zero, point) == 0 for zero in self.zeros)
        )

    def edges(self) -> Iterator[Sympy]:
        """What is 0 wherever the case starts or ceases to hold."""
        yield from self.rooms
        for formula in self.formulas:
            yield from (
                p.base
                for p in formula.atoms(sympy.Pow)
                if not p.exp.is_nonnegative or not p.exp.is_Integer
            )
            yield from (log.args[0] for log in formula.atoms(sympy.log))


def _cases(setting: Setting) -> Iterator[ParametricCase]:
    statement = setting.statement
    for active in active_sets(statement):
        places = tight(statement, active)
        zeros = [*statement.slopes, *(statement.residuals[k] for k in places)]
        rooms = [
            statement.multipliers[k] if k in active else -statement.residuals[k]
            for k in statement.inequalities
        ]
        for branch in branches(setting, active):
            at = {**setting.givens, **branch.values}
            own = [[formula.xreplace(at) for formula in group] for group in (rooms, zeros)]
            yield ParametricCase(branch, statement.objective.xreplace(at), own[0], own[1])


def pieces_by_cases(
    setting: Setting, symbol: Sympy, domain: Sympy, is_convex: bool, may_be_unbounded: bool
) -> list[Piece]:
    """If it `may_be_unbounded`, the pieces are also cut where it turns infeasible."""
    statement, cases = setting.statement, list(_cases(setting))
    edges = [edge for case in cases for edge in case.edges()]
    solved = {case.branch.active for case in cases}
    for active in set(active_sets(statement)) - solved:
        edges += [symbol - value for value in special_values(setting, active, symbol)]
    edges += [edge for w in _coefficients(setting) for edge in sympy.fraction(sympy.together(w))]
    if may_be_unbounded:
        nearest = replace(statement, objective=sum(u**2 for u in statement.unknowns))
        edges += [e for case in _cases(replace(setting, statement=nearest)) for e in case.edges()]
    pieces = []
    for start, end in _cells(edges, symbol, domain.start, domain.end):
        held = [case for case in cases if case.holds_at({symbol: between(start, end)})]
        meetings = [] if is_convex else [a.cost - b.cost for a, b in combinations(held, 2)]
        for low, high in _cells(meetings, symbol, start, end):
            point = {symbol: between(low, high)}
            best = min(held, key=lambda c: round(value_at(c.cost, point), 40), default=None)  # type: ignore[arg-type]
            pieces.append(Piece(low, high, _answer(setting, best, point) if best else Answer()))
    return pieces


def _coefficients(setting: Setting) -> Iterator[Sympy]:
    """Where one changes its sign, the problem may change its nature far from the origin."""
    statement = setting.statement
    for formula in (statement.objective, *statement.residuals):
        terms = sympy.Add.make_args(sympy.expand(formula.xreplace(setting.givens)))
        shares: dict[Sympy, Sympy] = {}
        for weight, rest in (t.as_independent(*statement.unknowns, as_Add=False) for t in terms):
            shares[rest] = shares.get(rest, 0) + weight
        yield from (weight for weight in shares.values() if weight.free_symbols)


def _cells(
    edges: Sequence[Sympy], symbol: Sympy, start: Sympy, end: Sympy
) -> Iterator[tuple[Sympy, Sympy]]:
    roots = (root for edge in dict.fromkeys(edges) for root in _zeros(edge, symbol))
    low, high = start.evalf(30), end.evalf(30)
    cuts: dict[Sympy, Sympy] = {}
    for root in roots:
        if (value := value_at(root, {})) is not None and low < value.evalf(30) < high:
            cuts.setdefault(value.evalf(30), root)
    return pairwise([start, *(cuts[value] for value in sorted(cuts)), end])


def _zeros(formula: Sympy, symbol: Sympy) -> list[Sympy]:
    """Numbers among which are all its real zeros."""
    found = []
    above = sympy.fraction(sympy.together(formula))[0]
    for factor in sympy.Mul.make_args(sympy.factor(above)):
        base = factor.base if factor.is_Pow and factor.exp.is_number else factor
        with suppress(NotImplementedError):
            base = (unrad(base, symbol) or [base])[0] if base.has(symbol) else base
        if not base.has(symbol):
            continue
        polynomial = base.as_poly(symbol) if base.free_symbols == {symbol} else None
        if polynomial is not None and (polynomial.domain.is_ZZ or polynomial.domain.is_QQ):
            found += polynomial.real_roots()
            continue
        try:
            found += sympy.solve(factor, symbol, check=False)
        except NotImplementedError:
            raise BeyondLimitsError(f"the zeros of {factor} have no formula") from None
    return found


def _answer(setting: Setting, case: ParametricCase, point: Point) -> Answer:
    statement = setting.statement

    def named(symbols: Sequence[Sympy]) -> Named:
        return {s.name: as_formulas(_tidied(case.branch.values[s], point)) for s in symbols}

    objective = _tidied(case.cost * statement.problem.sign, point)
    return Answer(objective, named(statement.unknowns), named(statement.multipliers))


def answer_of(statement: PlainProblem, candidate: Candidate) -> Answer:
    def formula(number: Real) -> Sympy:
        return sympy.Rational(number.value).evalf() if number.exact.has(ROOT_OF) else number.exact

    def named(symbols: Sequence[Sympy], numbers: Sequence[Real]) -> Named:
        return {s.name: as_formulas(formula(n)) for s, n in zip(symbols, numbers, strict=True)}

    dual = named(statement.multipliers, candidate.multipliers) if candidate.regular else {}
    return Answer(formula(candidate.value), named(statement.unknowns, candidate.unknowns), dual)


def _tidied(formula: Sympy, point: Point) -> Sympy:
    """The shortest of a few forms. The symbols' signs at the point take out i and |·|."""
    sizes = {s: sympy.Dummy(positive=True) * (-1 if v < 0 else 1) for s, v in point.items()}
    signed = formula.xreplace(sizes) if len(point) == 1 else formula
    if any(part.is_number and not part.is_real for part in sympy.preorder_traversal(signed)):
        signed = sympy.factor(sympy.re(sympy.expand(signed)))
    back = {abs(size): s * sympy.sign(size) for s, size in sizes.items()}
    forms = (sympy.expand(signed), sympy.factor(signed), sympy.simplify(signed))
    return min((form.xreplace(back) for form in forms), key=sympy.count_ops)


def answers_by_cases(
    setting: Setting, trials: Sequence[Point], is_convex: bool
) -> Iterator[tuple[Answer, tuple[Sympy, ...], Point]]:
    """For several symbols: each case that holds at some trial, its conditions, and that trial."""
    cases = [case for case in _cases(setting) if any(map(case.holds_at, trials))]
    left, weights = list(trials), [] if is_convex else list(_coefficients(setting))
    for case in cases:
        rooms, divisors = list(case.rooms), []
        rooms += [] if is_convex else [other.cost - case.cost for other in cases]
        for power in (p for formula in case.formulas for p in formula.atoms(sympy.Pow)):
            rooms += [power.base] * (not power.exp.is_Integer)
            divisors += [power.base] * bool(power.exp.is_negative)
        inside = list(filter(replace(case, rooms=rooms).holds_at, left))
        left = [trial for trial in left if trial not in inside]
        by_signs = {tuple(sympy.sign(w.xreplace(t)) for w in weights): t for t in reversed(inside)}
        for signs in sorted((own for own in by_signs if all(own)), reverse=True):
            signed = [sign * weight for sign, weight in zip(signs, weights, strict=True)]
            conditions = [sympy.Gt(*_sides(weight)).canonical for weight in signed]
            conditions += [sympy.Ge(*_sides(room, signed)).canonical for room in rooms]
            conditions += [sympy.Ne(*_sides(divisor, signed)) for divisor in divisors]
            open_ones = tuple(dict.fromkeys(c for c in conditions if c is not sympy.true))
            yield _answer(setting, case, by_signs[signs]), open_ones, by_signs[signs]


def _sides(formula: Sympy, positive: Sequence[Sympy] = ()) -> tuple[Sympy, Sympy]:
    """Its terms with a plus and those with a minus, without the factors whose sign is known."""

    def sign(factor: Sympy) -> Sympy:
        base, power = factor.as_base_exp()
        if base.is_positive or base in positive:
            return sympy.S.One
        is_negative = base.is_negative or -base in positive
        return (-1) ** power if is_negative and power.is_Integer else factor

    rest = sympy.Mul(*map(sign, sympy.Mul.make_args(sympy.factor(sympy.simplify(formula)))))
    minus = -sympy.Add(*(t for t in sympy.Add.make_args(rest) if t.could_extract_minus_sign()))
    return rest + minus, minus
