"""svmsym compare."""

from typing import Any

import click

from svmsym.cli.options import (
    data_options,
    kernel_parameters,
    noting_idle_parameters,
    output_options,
    problem_option,
)
from svmsym.cli.output import Output, complain


@click.command()
@problem_option
@data_options
@click.option("--test", metavar="FILE", help="Labelled data on which each model is scored.")
@click.option(
    "--kernel", "kernels", multiple=True, default=["linear"], metavar="KERNEL",
    help="As for solve. May be repeated [linear].",
)  # fmt: skip
@kernel_parameters
@noting_idle_parameters("kernels")
@click.option(
    "--solver", "solvers", multiple=True, metavar="NAME",
    help="One of solve's, traced or not. May be repeated [polyak, smo, general].",
)  # fmt: skip
@click.option("--tol", type=float, default=1e-6, help="The relative duality gap to reach [1e-6].")
@output_options()
def compare(problem: str, data: str | None, output: Output, **options: Any) -> None:
    """Compare solvers by steps, time, gap and test score."""
    from svmsym.lessons.comparison import compare

    comparison = compare(problem, data, **options)
    output.show(comparison)
    if not comparison.succeeded:
        complain("no solver reached an optimum")
        click.get_current_context().exit(1)
