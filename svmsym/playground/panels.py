"""What may follow the picture: formulas, exact values, a marked working and the solvers' race."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from svmsym.api.checking import check_working
from svmsym.api.derivation import Derivation
from svmsym.api.solution import Solution
from svmsym.api.solving import solve
from svmsym.errors import UnsupportedError
from svmsym.explain.steps import Prose, problem_formulas
from svmsym.kernels.kernel import Kernel, make_kernel
from svmsym.language.syntax import Name, Node
from svmsym.lessons.comparison import OUTSIDE, compare
from svmsym.lessons.examples.case import body
from svmsym.playground.reading import Setup, derivation_of, primal_of
from svmsym.playground.state import State
from svmsym.render.arrays import entry_node
from svmsym.render.document import (
    Block,
    Formulas,
    Heading,
    Table,
    lowered,
    paragraph,
    without_hints,
)
from svmsym.render.html import html_body
from svmsym.render.kernels import dual_display, kernel_equation
from svmsym.render.numbers import fraction_text, is_short, number_text
from svmsym.render.points import point_text
from svmsym.render.solution import LISTED_POINTS, is_nonzero

RIVALS = {"smo": "SMO", "polyak": "Polyak", OUTSIDE: "Clarabel (outside)"}


def dual(setup: Setup) -> str:
    """In HTML, with whatever was assumed in reading a pasted primal."""
    has_kernel = setup.problem.indices and not setup.faults
    kernel = setup.kernel.chosen if has_kernel else make_kernel()
    return _dual(setup.derivation, kernel.name, kernel.formula, tuple(kernel.parameters.items()))


@lru_cache(maxsize=4)
def _dual(derivation: Derivation, name: str, formula: Node, values: tuple[Any, ...]) -> str:
    kernel = Kernel(name, formula, dict(values))
    try:
        blocks: list[Block] = [Formulas(problem_formulas(derivation.dual_problem))]
    except UnsupportedError as error:
        blocks = [paragraph("{}", str(error))]
    if not kernel.is_linear and (duality := derivation.derived.duality).kernel_problem is not None:
        blocks = [dual_display(duality, kernel), paragraph("where {}", kernel_equation(kernel))]
    blocks += (paragraph("{}", text) for text in derivation.problem.assumptions or ())
    return html_body(derivation.style.blocks(blocks))


def derivation(state: State) -> dict[str, Any]:
    return {"html": html_body(without_hints(body(derivation_of(state.primal))))}


def working(state: State) -> dict[str, Any]:
    """The editor shows each line's verdict beside it, so the report's table is left out."""
    if not state.working.strip():
        return {"html": "", "verdicts": []}
    marked = check_working(primal_of(state.primal), f"{state.working}\n")
    blocks = lowered(block for block in marked.document() if not isinstance(block, Table))
    return {
        "html": html_body(blocks),
        "verdicts": [(own.line, own.verdict) for own in marked.lines],
    }


def solvers(state: State) -> dict[str, Any]:
    setup = Setup(state)
    given, kernels = setup.options["given"], [setup.kernel.chosen]
    found = compare(
        setup.derivation, setup.data, solvers=list(RIVALS), kernels=kernels, given=given
    )
    (compared,) = found.by_kernel
    runs = [replace(run, solver=RIVALS[run.solver]) for run in compared.runs]
    return {"solvers": runs, "spectrum": compared.spectrum}


def exact(state: State) -> dict[str, Any]:
    worked = WorkedOut(Setup(state))
    explicit = [Heading("The explicit dual", 3), *worked.explicit_dual] * bool(worked.explicit_dual)
    return {"html": html_body([*worked.answer, *explicit])}


class WorkedOut:
    """The solution for the points on the board, and the dual that is written out for them."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.solution = solve(setup.derivation, setup.data, **setup.options).in_numbers()

    @property
    def answer(self) -> list[Block]:
        blocks = without_hints(body(self.solution))
        checks = next((k for k, own in enumerate(blocks) if own == Heading("Checks", 3)), None)
        own = self.solution.style.blocks(_multipliers(self.setup, self.solution))
        return [*blocks, *own] if checks is None else [*blocks[:checks], *own, *blocks[checks:]]

    @cached_property
    def explicit_dual(self) -> list[Block]:
        """Nothing, if its unknowns have no coordinates behind the kernel."""
        setup = self.setup
        with suppress(UnsupportedError):
            explicit = setup.derivation.explicit(setup.data, abridge=True, **setup.options)
            blocks = explicit.document()
            last_heading = max(k for k, block in enumerate(blocks) if isinstance(block, Heading))
            return without_hints(blocks[last_heading + 1 :])
        return []


def _multipliers(setup: Setup, solution: Solution) -> Iterator[Block]:
    """Those that the solution's own table leaves out or rounds, each with its point."""
    values = {name: (solution.exact or solution.dual)[name] for name in solution.dual}
    entries = [
        (name, place, value[place])
        for name, value in values.items()
        if value.shape == (len(setup.table),)
        for place in np.flatnonzero(
            value if solution.exact else is_nonzero(solution, value)
        ).tolist()
    ]
    are_short = solution.exact is None or all(is_short(value) for *_, value in entries)
    if not entries or (len(setup.table) <= LISTED_POINTS and are_short):
        return
    header: Prose = (Name("i"), "point", "multiplier", "decimal", *["exact"] * bool(solution.exact))
    rows: Iterator[Prose] = (
        (
            str(place + 1),
            point_text(setup.table[place, :2]),
            entry_node(name, [place]),
            number_text(float(value)),
            # The spaces let a long fraction wrap at its stroke.
            *([fraction_text(value).replace("/", " / ")] if solution.exact else []),
        )
        for name, place, value in entries
    )
    yield Heading("The multipliers that are not 0", level=3)
    yield Table(header, tuple(rows))
