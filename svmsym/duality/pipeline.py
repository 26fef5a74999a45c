"""The passes from a primal problem to its dual, in order, and all that they leave behind."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from svmsym.algebra.collecting import tidy
from svmsym.algebra.notation import Notation
from svmsym.algebra.rewriting import expand, substitute
from svmsym.algebra.signs import is_nonnegative
from svmsym.algebra.terms import Expr, ref
from svmsym.duality.additions import Change
from svmsym.duality.determinants import matrices_under
from svmsym.duality.dual import Dual, written_dual, written_objective
from svmsym.duality.elimination import Elimination, eliminate
from svmsym.duality.kernel_form import kernelised
from svmsym.duality.logarithms import Split, split_logarithms
from svmsym.duality.program import Definition, Program, is_multiplier, is_unknown, standard_form
from svmsym.duality.quadratics import require_defined
from svmsym.duality.reformulation import Splitting, reformulate
from svmsym.duality.refusals import StuckError
from svmsym.duality.shortening import shorten
from svmsym.duality.shortening.scaling import rescale
from svmsym.duality.shortening.shortening import Context, Shortening
from svmsym.duality.shortening.spanning import hidden_vectors, spanned
from svmsym.duality.squaring import Squaring, square_objective
from svmsym.duality.substituting import solved_for
from svmsym.duality.tidying import Rewrite, tidy_dual
from svmsym.errors import UnsupportedError
from svmsym.kernels.kernel import Kernel
from svmsym.language import syntax
from svmsym.language.problem import Problem, Symbol, WrittenConstraint
from svmsym.language.syntax import Node

MAX_UNKNOWNS = 100
MAX_CONSTRAINTS = 200
"""As they are written: a name or a line with indices counts once."""
LONG_DUAL = 60
"""Past this many mentions of multipliers, a dual function with more of them may well be shorter."""


def dualise(primal: Problem) -> Duality:
    """The dual, unchecked. `explain.lecture.derive_checked` is the way in for everything else."""
    if not primal.unknowns:
        raise UnsupportedError("the problem has nothing to find; add a `find` line")
    for count, limit, what in (
        (len(primal.unknowns), MAX_UNKNOWNS, "unknowns"),
        (len(primal.constraints), MAX_CONSTRAINTS, "constraints"),
    ):
        if count > limit:
            raise UnsupportedError(
                f"the problem writes out {count} {what}, and the limit is {limit}. "
                "Give like ones an index, as in x[i], and put their numbers in the data."
            )
    *cautious, thorough = Splitting
    for splitting in cautious:
        try:
            duality = _dualise(primal, splitting)
        except StuckError:
            continue
        if duality.eliminated_by("matrix") and not duality.dual.unknowns:
            # The optimum itself is a closed form, and the dual that says more names the argument.
            other = _dualise(primal, thorough)
            return other if other.dual.unknowns else duality
        # Coupled unknowns that leave one by one can nest their formulas, where new ones would not.
        if _length(duality) > LONG_DUAL:
            with suppress(UnsupportedError):
                return min(duality, _dualise(primal, thorough), key=_length)
        return duality
    return _dualise(primal, thorough)


def _length(duality: Duality) -> int:
    return duality.dual.objective.mentions(is_multiplier)


def with_empty_dual(primal: Problem) -> Duality:
    """For a problem whose dual function is −∞ everywhere: the primal's side alone."""
    stated = standard_form(primal)
    split, logarithms = split_logarithms(stated)
    program, changes = reformulate(split, Splitting.WHERE_PLAINLY_NEEDED)
    empty = Dual(Expr(), (), ())
    return Duality(primal, stated, None, stated, logarithms, changes, program, [], empty, [])


def _dualise(primal: Problem, splitting: Splitting, may_square: bool = True) -> Duality:
    stated = standard_form(primal)
    require_defined(stated, primal.predict)
    squared, squaring = square_objective(stated) if may_square else (stated, None)
    split, logarithms = split_logarithms(squared)
    if any(logarithm.shares_an_unknown for logarithm in logarithms):
        # The conjugate of a sum of logarithms is a nest of roots, and each one's is a logarithm.
        splitting = max(splitting, Splitting.ALL_NORMS_AND_CURVES)
    program, changes = reformulate(split, splitting)
    # Indices get their names as they are needed, so all that is shown must draw on one stock.
    stated, squared = (replace(p, notation=program.notation) for p in (stated, squared))
    eliminations, untidy = eliminate(program)
    named = frozenset(link.multiplier for link in primal.constraints if link.multiplier)
    rewrites = tidy_dual(untidy, program.notation, named, keeps_idle=not program.scales)
    duality = Duality(
        primal,
        stated,
        squaring,
        squared,
        logarithms,
        changes,
        program,
        eliminations,
        untidy,
        rewrites,
    )
    if squaring and not squaring.inverted and is_nonnegative(-duality.dual.objective):
        # The optimum is 0, and the root of this dual function would have a value nowhere else.
        return _dualise(primal, splitting, may_square=False)
    scaled = rescale(duality.dual, squaring, program.notation) if squaring else None
    if squaring and not scaled:
        return duality if squaring.inverted else _dualise(primal, splitting, may_square=False)
    steps = [scaled] if scaled else []
    unscaled = {
        new.symbol: old.symbol for s in steps for new, old in zip(s.new, s.gone, strict=True)
    }
    context = Context(stated, program, named, unscaled)
    steps += shorten(scaled.after if scaled else duality.dual, context)
    return replace(duality, shortenings=tuple(steps))


@dataclass(frozen=True, eq=False)
class Duality:
    """`stated` is the user's problem in standard form, and `program` the one that was dualised.

    `dual` is the smooth dual of that, which the solvers take, and `shortest` is the one printed.
    """

    primal: Problem
    stated: Program
    squaring: Squaring | None
    squared: Program
    logarithms: list[Split]
    changes: list[Change]
    program: Program
    eliminations: list[Elimination]
    untidy: Dual
    rewrites: list[Rewrite]
    shortenings: tuple[Shortening, ...] = ()

    @property
    def notation(self) -> Notation:
        return self.program.notation

    @property
    def dual(self) -> Dual:
        return self.rewrites[-1].after if self.rewrites else self.untidy

    @property
    def shortest(self) -> Dual:
        return self.shortenings[-1].after if self.shortenings else self.dual

    @property
    def shown_unknowns(self) -> tuple[Symbol, ...]:
        """Those of the shortest dual, after those of the squared problem's if there is one."""
        usual = self.dual.unknowns if self.squaring else ()
        return tuple(dict.fromkeys((*usual, *self.shortest.unknowns)))

    @property
    def formula_steps(self) -> tuple[Shortening, ...]:
        """Those that formulas for the primal follow. They keep a squared problem's multipliers."""
        return () if self.squaring else self.shortenings

    @cached_property
    def dual_function(self) -> Node:
        """The objective of the dual of `program`, as it is shown."""
        return written_objective(self.dual.objective, self.program.sign, self.notation)

    @cached_property
    def dual_problem(self) -> Problem:
        """The shortest dual as a problem of its own, whose optimum is that of the user's."""
        if self.shortenings:
            objective = written_objective(self.shortest.objective, self.stated.sign, self.notation)
            return written_dual(self.shortest, objective, self.primal, self.notation)
        if self.squaring is None:
            return self.smooth_problem
        domain = WrittenConstraint(self.dual_function, ">=", syntax.ZERO)
        return replace(
            written_dual(self.dual, self.dual_function, self.primal, self.notation),
            objective=self.squaring.undone(self.dual_function),
            constraints=(*self.smooth_problem.constraints, domain),
        )

    @cached_property
    def smooth_problem(self) -> Problem:
        """The smooth dual as a problem of its own, whose optimum is that of `program`."""
        problem = written_dual(self.dual, self.dual_function, self.primal, self.notation)
        return replace(problem, sense="maximize" if self.program.sign > 0 else "minimize")

    @cached_property
    def recovery(self) -> tuple[Definition, ...]:
        """In order, these give every symbol from the dual's unknowns and its own multipliers."""
        undone = [d for r in reversed(self.rewrites) for d in (*r.recovery, *r.repairs)]
        return (*undone, *(elimination.definition for elimination in reversed(self.eliminations)))

    @cached_property
    def formulas(self) -> list[Definition]:
        """The unknowns that a formula gives. Each may hold those that come after it.

        If the argument of a norm or a quadratic form, r = a·u + d, got a name, and u enters
        linearly, u is (r − d)/a. A norm whose coefficient turns out to be 0 says nothing of its
        argument.
        """
        solved = {
            elimination.unknown: Definition(
                elimination.unknown, elimination.indices, elimination.value
            )
            for elimination in self.eliminations
            if elimination.rule not in ("linear", "range")
            and (elimination.rule not in ("norm", "matrix") or self.tidied(elimination.divisor))
            and not (elimination.norm and elimination.norm.norm.head)
        }
        linear = {elimination.unknown for elimination in self.eliminated_by("linear")}
        for named in (
            change.definition for change in self.changes if change.rule in ("norm", "form")
        ):
            equation = expand(named.value - ref(named.symbol, named.indices))
            match [*filter(is_unknown, named.value.symbols)]:
                case [unknown] if unknown in linear - solved.keys() and named.symbol in solved:
                    if formula := solved_for(equation, unknown, named.indices):
                        solved = {unknown: formula, **solved}
        return list(solved.values())

    @cached_property
    def under_logdet(self) -> frozenset[Symbol]:
        """The symbols in the matrices that must be definite, in the primal or in the dual."""
        rooms = (constraint.expr for constraint in self.stated.constraints)
        functions = (self.stated.objective, *rooms, self.untidy.objective)
        matrices = (matrix for f in functions for matrix, _ in matrices_under("logdet", f))
        return frozenset(symbol for matrix in matrices for symbol in matrix.symbols)

    def eliminated_by(self, rule: str) -> list[Elimination]:
        return [elimination for elimination in self.eliminations if elimination.rule == rule]

    def in_dual_terms(self, expr: Expr) -> Expr:
        """With each unknown that has a formula, and each multiplier that is gone, replaced."""
        for d in self.formulas:
            expr = substitute(expr, d.symbol, d.indices, d.value)
        expr = self.tidied(expr)
        for step in self.formula_steps:
            expr = step.applied(expr)
        return expr

    def tidied(self, expr: Expr) -> Expr:
        """With each multiplier that the tidying removed replaced."""
        for d in (d for rewrite in self.rewrites for d in rewrite.substitutions):
            expr = substitute(expr, d.symbol, d.indices, d.value)
        return expr

    @cached_property
    def model(self) -> Node | None:
        """The `predict` line in terms of the dual's multipliers, as far as formulas reach."""
        if self.primal.predict is None:
            return None
        return self.notation.write(
            tidy(self.in_dual_terms(self.notation.read(self.primal.predict)))
        )

    def under(self, kernel: Kernel, node: Node) -> Node:
        """A formula of the dual, with K(x, z) for its inner products if there is a kernel."""
        return node if kernel.is_linear else kernelised(node, self.notation)

    @property
    def has_vectors(self) -> bool:
        """Whether some given lies in the default vector space, to which a kernel applies."""
        return any(d.symbol.is_vector and not d.symbol.space for d in self.primal.givens)

    @cached_property
    def span(self) -> Shortening | None:
        """The step that puts numbers in place of vector multipliers, for the kernel form."""
        dual = self.dual if self.squaring else self.shortest
        return spanned(dual, self.changes, self.eliminations, self.notation)

    @cached_property
    def kernel_problem(self) -> Problem | None:
        """The dual with data vectors only inside inner products, if it has such a form."""
        if self.span is None:
            dual = self.dual if self.squaring else self.shortest
            problem = self.smooth_problem if self.squaring else self.dual_problem
            return problem if self.has_vectors and not hidden_vectors(dual) else None
        objective = written_objective(self.span.after.objective, self.program.sign, self.notation)
        problem = written_dual(self.span.after, objective, self.primal, self.notation)
        return replace(problem, sense=self.smooth_problem.sense)
