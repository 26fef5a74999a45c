"""svmsym check."""

from typing import Any

import click

from svmsym.cli.options import (
    data_options,
    kernel_options,
    output_options,
    problem_option,
    typed_flags,
)
from svmsym.cli.output import Output, complain


@click.command()
@problem_option
@click.option("--dual", metavar="FILE", help="A dual, as a problem file.")
@click.option("--answer", metavar="FILE", help="A solution, as JSON that gives unknowns by name.")
@data_options
@kernel_options("linear")
@output_options()
def check(
    problem: str,
    dual: str | None,
    answer: str | None,
    data: str | None,
    output: Output,
    **options: Any,
) -> None:
    """Check a dual, or a solution, that was found by hand. Exits 0 if it is right, and 1 if not."""
    from svmsym import check_answer, check_dual

    if dual is not None and answer is None and data is None:
        if idle := typed_flags(options):
            complain(f"{idle[0]} has no effect on --dual, which is checked symbolically")
        verdict: Any = check_dual(problem, dual)
    elif answer is not None and dual is None:
        verdict = check_answer(problem, data, answer, **options)
    else:
        raise click.UsageError("give either --dual, or --answer with the --data that it is for")
    output.show(verdict)
    if not verdict.passed:
        click.get_current_context().exit(1)
