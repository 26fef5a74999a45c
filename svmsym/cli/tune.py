"""svmsym tune."""

import sys
from typing import Any

import click

from svmsym.cli.options import (
    given_option,
    noting_idle_parameters,
    output_options,
    reading_options,
    training_options,
)
from svmsym.cli.output import Output, require_place, warnings_as_complaints
from svmsym.plots.formats import picture_format


def _values(context: click.Context, option: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else [value.strip() for value in text.split(",")]


def _names(context: click.Context, option: click.Parameter, items: tuple[str, ...]) -> list[str]:
    """Commas part names, but a formula keeps its own."""
    parted = ([item] if set(item) & set("(<") else item.split(",") for item in items)
    return [name.strip() for names in parted for name in names]


@click.command()
@training_options
@click.option("--test", metavar="FILE", help="Data on which only the final model is scored.")
@click.option("--model", "-m", metavar="FILE", help="Save the refitted best model.")
@click.option("--plot", metavar="FILE", help="Draw the scores as a heat map: PNG, SVG or PDF.")
@given_option
@click.option(
    "--kernel", multiple=True, metavar="K,...", callback=_names, help="Kernels to try [linear,rbf]."
)
@click.option(
    "--gamma", metavar="G,...", callback=_values, help="Values to try [2^-15,2^-13,...,2^3]."
)
@click.option("--degree", metavar="D,...", callback=_values, help="Of the poly kernel [3].")
@click.option("--coef0", metavar="R,...", callback=_values, help="Of poly and sigmoid [0].")
@noting_idle_parameters("kernel", "linear", "rbf")
@click.option("--folds", type=int, default=5, help="The number of folds [5].")
@click.option("--seed", type=int, default=0, help="Of the shuffle before the folds are cut [0].")
@click.option("--jobs", type=int, default=-1, help="Jobs that run at once [one a core].")
@click.option("--cluster", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
@reading_options
@output_options()
def tune(
    data: str,
    model: str | None,
    plot: str | None,
    given: dict[str, str],
    output: Output,
    **options: Any,
) -> None:
    """Choose a kernel and parameters by cross-validation. The best is refitted on all rows.

    C, or a problem's first positive number, runs over 2^-5, 2^-3, ..., 2^15. --set C=1,10,100
    gives any given a list of its own.
    """
    from svmsym.models.model_file import save_model
    from svmsym.training.tuning import tune

    inputs = data, options["test"], options["problem"]
    require_place(model, *inputs)
    if plot is not None:
        picture_format(plot)
        require_place(plot, output.path, model, *inputs)
    grid = {name: values.split(",") for name, values in given.items()}
    bar = click.progressbar(
        length=1, label="tuning", file=sys.stderr, hidden=not sys.stderr.isatty()
    )

    def advance(done: int, total: int) -> None:
        bar.length = total
        bar.update(done - bar.pos)

    with warnings_as_complaints(), bar:
        tuning = tune(data, grid=grid, progress=advance, **options)
    if model is not None:
        save_model(tuning.model, model)
    output.show(tuning)
    if plot is not None:
        from svmsym.plots.tuning import heat_picture

        heat_picture(tuning).save(plot)
