"""svmsym exercise."""

from typing import Any

import click

from svmsym.cli.options import FORMATS
from svmsym.cli.output import Output, emit


@click.command()
@click.argument("kind", default="hard-margin")
@click.option("--seed", type=int, default=1, help="The same seed gives the same sheets [1].")
@click.option("--count", "-n", type=int, default=1, help="How many different sheets [1].")
@click.option("--dimension", type=int, metavar="D", help="From 1 to 3 [2; polynomial: 1].")
@click.option(
    "--points", "--constraints", type=int, metavar="N",
    help="How many points, or for kkt how many constraints.",
)  # fmt: skip
@click.option(
    "--support", "--active", type=int, metavar="S",
    help="How many support vectors, or for kkt how many active constraints.",
)  # fmt: skip
@click.option("--output", "-o", metavar="FOLDER", help="Write sheets, data and solutions here.")
@click.option("--overwrite", is_flag=True, help="Replace files of the same names in that folder.")
@click.option("--solution", is_flag=True, help="Print the worked solution instead of the sheet.")
@click.option("--format", "-f", type=click.Choice(FORMATS), help="[text; in a folder, html]")
@click.option("--ascii", is_flag=True, help="Write text without Unicode.")
def exercise(
    output: str | None,
    overwrite: bool,
    solution: bool,
    format: Any,
    ascii: bool,
    **request: Any,
) -> None:
    """Make problems to solve on paper, with worked solutions.

    KIND is hard-margin (the default), soft-margin, polynomial or kkt.
    """
    from svmsym import exercise_set, save_exercises

    if output is None and request["count"] > 1:
        raise click.UsageError("several sheets need a folder: add --output FOLDER")
    made = exercise_set(**request)
    if output is None:
        Output(format or "text", ascii=ascii).show(made[0].solution if solution else made[0])
        return
    format = "ascii" if ascii and format in (None, "text") else format or "html"
    paths = save_exercises(made, output, format, overwrite=overwrite)
    sheets = f"{len(made)} sheet{'s' * (len(made) > 1)}"
    emit(f"Wrote {sheets} to {paths[0].parent}, and the solutions to {paths[-1].parent}.\n")
