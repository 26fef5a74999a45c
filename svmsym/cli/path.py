"""svmsym path."""

from typing import Any

import click

from svmsym.cli.options import data_options, kernel_options, output_options, problem_option
from svmsym.cli.output import Output


@click.command()
@problem_option
@data_options
@kernel_options("linear")
@click.option("--over", metavar="NAME", help="The given that varies [the first positive one].")
@output_options()
def path(problem: str, data: str | None, output: Output, **options: Any) -> None:
    """Give the exact solution as a function of C or another given."""
    from svmsym.api.path import path

    found = path(problem, data, **options)
    output.show(found)
    if not found.succeeded:
        click.get_current_context().exit(1)
