"""svmsym solve."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from svmsym.cli.completion import TRACED_ONLY
from svmsym.cli.options import data_options, kernel_options, output_options, problem_option
from svmsym.cli.output import Output, complain

if TYPE_CHECKING:
    from svmsym.api.solution import Solution
    from svmsym.lessons.traces.trace import Trace

STEPPING = ("max_steps", "start", "working_set")


@click.command()
@problem_option
@data_options
@kernel_options("linear")
@click.option(
    "--solver", default="auto", metavar="NAME",
    help="auto, exact, smo, polyak, mprgp or general [auto]. "
    f"With --trace: smo, polyak, {', '.join(TRACED_ONLY)}.",
)  # fmt: skip
@click.option(
    "--tol", type=float,
    help="The relative duality gap to reach [1e-8]. With --trace, the slope that counts as 0.",
)  # fmt: skip
@click.option("--trace", is_flag=True, help="Show the solver's steps.")
@click.option("--max-steps", type=int, metavar="N", help="Where a trace stops [1000].")
@click.option("--start", metavar="A,B,...", help="The point from which a trace starts.")
@click.option("--working-set", type=int, metavar="N", help="For chunking and osuna [4].")
@output_options()
def solve(problem: str, data: str | None, output: Output, **options: Any) -> None:
    """Solve the derived dual, recover the primal, and cross-check."""
    stepping = {name: value for name in STEPPING if (value := options.pop(name)) is not None}
    if options.pop("trace"):
        solution: Trace | Solution = _traced(problem, data, **stepping, **options)
    elif stepping:
        raise click.UsageError(f"--{next(iter(stepping)).replace('_', '-')} needs --trace")
    elif options["solver"] in TRACED_ONLY:
        raise click.UsageError(f"--solver {options['solver']} needs --trace")
    else:
        solution = _solved(problem, data, **options)
    output.show(solution)
    if not solution.succeeded:
        complain(f"no optimum to rely on: the status is {solution.status}")
        click.get_current_context().exit(1)


def _solved(problem: str, data: str | None, tol: float | None, **options: Any) -> Solution:
    from svmsym.api.solving import solve
    from svmsym.models.progress import Monitor
    from svmsym.solving.options import DEFAULT_TOLERANCE

    tol = DEFAULT_TOLERANCE if tol is None else tol
    with Monitor(tol, verbose=False) as monitor:
        return solve(problem, data, tol=tol, progress=monitor, **options)


def _traced(problem: str, data: str | None, solver: str, start: str = "", **options: Any) -> Trace:
    from svmsym.lessons.traces.trace import trace

    options |= {"solver": solver} if solver != "auto" else {}
    return trace(problem, data, start=start.split(",") if start else None, **options)
