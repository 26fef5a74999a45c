"""What the passes did, told as the steps of a lecture, each with its reason and its check."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from svmsym.algebra.budget import time_limit
from svmsym.duality.pipeline import Duality, dualise
from svmsym.duality.refusals import EmptyDualError, empty_dual
from svmsym.errors import UnsupportedError
from svmsym.explain import conclusions, minimising, recovering, setting_up
from svmsym.explain.board import Board
from svmsym.explain.checks.sampling import Sampler
from svmsym.explain.closed_form import closed_form
from svmsym.explain.kernel_form import kernel_form
from svmsym.explain.matrix_form import matrix_form
from svmsym.explain.matrix_notation import MatrixNotation
from svmsym.explain.meaning import meaning
from svmsym.explain.steps import Section, Step, numbered
from svmsym.language.functions import must_be_positive
from svmsym.language.library import REMEMBERED
from svmsym.language.problem import Problem
from svmsym.language.syntax import ZERO, Node, Relation, apply
from svmsym.language.writer import write

STRONG_DUALITY, RECOVERY = "Strong duality", "Recovering the primal"


class CheckFailedError(UnsupportedError):
    """A step did not pass its check, so its result is withheld."""


@dataclass(frozen=True, eq=False)
class Derived:
    duality: Duality
    checked: tuple[Section, ...]

    @cached_property
    def sections(self) -> tuple[Section, ...]:
        """With what the conditions mean, which is only worked out for a reader."""
        sections = list(self.checked)
        steps: tuple[Step, ...] = ()
        with suppress(UnsupportedError), time_limit("saying what the conditions mean"):
            steps = tuple(meaning(Board(self.duality)))
        if steps:
            notation = MatrixNotation(self.duality.notation, by_entries=True)
            after = max(n for n, s in enumerate(sections) if s.title in (STRONG_DUALITY, RECOVERY))
            sections.insert(after + 1, notation.section(Section("What the conditions mean", steps)))
        return numbered(sections)


def explain(duality: Duality) -> tuple[Section, ...]:
    board = Board(duality)
    sections = (
        Section("Primal problem", tuple(setting_up.primal(board))),
        Section("Reformulation", tuple(setting_up.reformulation(board))),
        Section("Standard form", tuple(setting_up.standard_form(board))),
        Section("Lagrangian", tuple(setting_up.lagrangian(board))),
        Section("Stationarity", tuple(minimising.stationarity(board))),
        Section("Substitution", tuple(minimising.substitution(board))),
        Section("Dual problem", tuple(minimising.dual(board))),
        Section("KKT conditions", tuple(conclusions.kkt(board))),
        Section(STRONG_DUALITY, tuple(conclusions.strong_duality(board))),
        Section(RECOVERY, tuple(recovering.recovery(board))),
        Section("Closed form", tuple(closed_form(board))),
        Section("Kernel form", tuple(kernel_form(board))),
        Section("Matrix form", tuple(matrix_form(board))),
    )
    shown = (section for section in sections if section.steps)
    return tuple(map(MatrixNotation(duality.notation).section, shown))


@lru_cache(maxsize=REMEMBERED)
def derive_checked(primal: Problem) -> Derived:
    """The result is cached and shared. That is safe, as using it only names more bound indices."""
    duality = dualise(primal)
    if duality.shortenings:
        # The smooth dual is a dual too, so a shorter form that cannot be confirmed is left out.
        with suppress(UnsupportedError):
            return _checked(duality)
    return _checked(replace(duality, shortenings=()))


def _checked(duality: Duality) -> Derived:
    sections = explain(duality)
    try:
        require_confirmed(sections)
    except CheckFailedError as failure:
        raise _cause(duality) or failure from None
    # Where no multipliers meet the constraints, a logarithm or a root of them is no formula.
    has_domain = any(must_be_positive(duality.notation.write(duality.dual.objective)))
    if has_domain and (refusal := empty_dual(duality.dual, duality.notation)):
        raise refusal
    return Derived(duality, sections)


def _cause(duality: Duality) -> UnsupportedError | None:
    """A check needs a point at which the formulas have a value, and a problem may leave none."""
    sampler, primal, notation = Board(duality).sampler, duality.primal, duality.notation
    if needed := _unmet(sampler, [primal.objective, *(link.room for link in primal.constraints)]):
        return UnsupportedError(
            "no values were found at which the problem is defined. Its logarithms and roots need "
            f"{needed} to be positive, for all indices at once."
        )
    if refusal := empty_dual(duality.dual, notation):
        return refusal
    domains = [
        c.expr
        for elimination in duality.eliminated_by("conjugate")
        for c in elimination.constraints
    ]
    for dual in (duality.untidy, *(rewrite.after for rewrite in duality.rewrites)):
        roots = [apply("sqrt", notation.write(e)) for e in domains if dual is duality.untidy]
        if needed := _unmet(sampler, [notation.write(dual.objective), *roots]):
            return EmptyDualError(
                f"no multipliers were found at which the dual function is finite: it needs "
                f"{needed} to be positive, for all indices at once. Without them the problem has "
                "no optimum. Is a constraint missing, or the wrong way round?"
            )
    return None


def _unmet(sampler: Sampler, trees: list[Node]) -> str:
    """What must be positive for the trees to have a value, if no point makes it so."""
    bases = dict.fromkeys(f"`{write(base)}`" for tree in trees for base in must_be_positive(tree))
    return " and ".join(bases) if sampler.point(trees) is None else ""


def require_confirmed(sections: tuple[Section, ...]) -> None:
    for section in sections:
        for step in section.steps:
            if not step.check.passed:
                sides = (part for line in step.formulas for part in _sides(line.node))
                where = next((f" at `{write(side)}`" for side in sides if side != ZERO), "")
                raise CheckFailedError(
                    f'a step under "{section.title}" could not be confirmed{where} '
                    f"({step.check.name}), so no dual is given. This is a limit of svmsym, not a "
                    "fault in the problem."
                )


def _sides(node: Node) -> list[Node]:
    if not isinstance(node, Relation):
        return [node]
    return [side for part in reversed(node.sides) for side in _sides(part)]
