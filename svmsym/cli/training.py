"""The commands that train on data files, and those that use the model."""

import re
import sys
from fractions import Fraction
from typing import Any, cast

import click

import svmsym
from svmsym.cli.options import (
    given_option,
    header_option,
    kernel_options,
    noting_idle_parameters,
    output_options,
    reading_options,
    together,
    training_options,
)
from svmsym.cli.output import Output, emit, require_place, shows_unicode, warnings_as_complaints
from svmsym.plots.formats import picture_format


def _class_weight(
    context: click.Context, option: click.Parameter, items: tuple[str, ...]
) -> str | dict[str, float] | None:
    if items in ((), ("balanced",)):
        return items[0] if items else None
    weights = {}
    for item in items:
        for pair in re.split(r"(?<=\d),(?=.*=)", item):
            label, _, weight = pair.rpartition("=")
            try:
                weights[label.strip()] = float(Fraction(weight if label else ""))
            except (ValueError, ArithmeticError):
                raise click.BadParameter("write balanced, or LABEL=WEIGHT as in yes=5") from None
    return weights


learning_options = together(
    click.option(
        "--keep", multiple=True, metavar="COLUMN",
        help="A column to keep, though it looks like identifiers, text or dates.",
    ),
    click.option(
        "--missing", type=click.Choice(["fill", "drop", "refuse"]),
        help="Fill a missing value with its column's mean, drop its row, or refuse it [fill].",
    ),
    click.option("--weight", metavar="COLUMN", help="The column of the rows' weights."),
    click.option(
        "--class-weight", multiple=True, metavar="balanced|LABEL=W,...", callback=_class_weight,
        help="How much each class counts [all alike].",
    ),
    click.option("--probability", is_flag=True, help="Let the model give probabilities."),
)  # fmt: skip


@click.command()
@training_options
@click.option("--model", "-m", required=True, metavar="FILE", help="The model file to write.")
@given_option
@kernel_options("rbf")
@click.option(
    "--folds", type=int,
    help="The folds of the cross-validated score; 0 for none [5, if that is quick].",
)  # fmt: skip
@reading_options
@learning_options
@output_options()
def train(data: str, model: str, output: Output, **options: Any) -> None:
    """Train a problem on a data file, and save the model.

    A table's numeric columns are standardised, its gaps are filled, and identifiers, free text and
    dates are left out. The report says what was done. With --kernel precomputed, the table is a
    kernel matrix. A problem that cannot take a kernel gets the linear one.

    \b
    Example: svmsym train --data points.csv --model my.model --set C=10
    """
    from svmsym.models.fitting import FitOptions
    from svmsym.training.training import TrainOptions, trained

    require_place(model, data, options["problem"])
    problem, kernel, tol = map(options.pop, ("problem", "kernel", "tol"))
    around = TrainOptions(
        *map(options.pop, ("multi_class", "class_weight", "probability", "folds"))
    )
    with warnings_as_complaints():
        training = trained(
            data, problem, kernel, around, FitOptions(tol, compiled=False), cast(Any, options)
        )
        svmsym.save_model(training.model, model)
        output.show(training)


model_option = click.option(
    "--model", "-m", required=True, metavar="FILE", help="A model file of svmsym's or LIBSVM's."
)


@click.command()
@model_option
@click.option("--data", "-d", required=True, metavar="FILE", help="New rows; - is stdin.")
@click.option("--label", metavar="COLUMN", help="The label column [as in training].")
@header_option
@click.option("--probability", is_flag=True, help="Add each class's probability to each line.")
@click.option("--values", is_flag=True, help="Add the decision values to each line.")
@click.option(
    "--format", "-f", type=click.Choice(["text", "json"]), default="text",
    help="json has the decision values and the score too [text].",
)  # fmt: skip
@click.option("--output", "-o", metavar="FILE", help="Write the predictions to a file.")
@click.option("--ascii", is_flag=True, help="Write the score without Unicode.")
def predict(
    model: str,
    data: str,
    probability: bool,
    values: bool,
    format: str,
    output: str | None,
    ascii: bool,
    label: str | None,
    header: bool | None,
) -> None:
    """Apply a saved model, and print one prediction a line.

    The rows are read and scaled as the training file was. If they have labels, the score goes to
    standard error.

    \b
    Example: svmsym predict --model my.model --data points.csv
    """
    require_place(output, model, data)
    found = svmsym.predict(model, data, label=label, header=header, probability=probability)
    if format == "json":
        Output(format, output).show(found)
        return
    emit(found.lines(values), output)
    report = found.render("ascii" if ascii or not shows_unicode(sys.stderr) else "text")
    print(report, end="", file=sys.stderr)


@click.command()
@model_option
@click.option("--output", "-o", required=True, metavar="FILE", help="The model file to write.")
@click.option(
    "--format", "-f", type=click.Choice(["libsvm", "svmsym"]), default="libsvm",
    help="The format to write [libsvm].",
)  # fmt: skip
def export(model: str, output: str, format: str) -> None:
    """Write a model in LIBSVM's format, for svm-predict.

    That format cannot hold a scaling, so train with --scale none unless the kernel is linear.

    \b
    Example: svmsym export --model linear.model --output libsvm.model
    """
    require_place(output, model)
    svmsym.save_model(svmsym.load_model(model), output, format)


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
    "--kernel", multiple=True, metavar="K,...", callback=_names,
    help="The kernels to try [the problem's kernel line, or linear,rbf].",
)  # fmt: skip
@click.option(
    "--gamma", metavar="G,...", callback=_values, help="The gammas to try [2^-15,2^-13,...,2^3]."
)
@click.option("--degree", metavar="D,...", callback=_values, help="The degrees of poly to try [3].")
@click.option(
    "--coef0", metavar="R,...", callback=_values,
    help="The constant terms of poly and sigmoid to try [0].",
)  # fmt: skip
@noting_idle_parameters("kernel", "linear", "rbf")
@click.option(
    "--score", type=click.Choice(["accuracy", "balanced-accuracy", "f1", "auc", "mse", "mae"]),
    help="What the settings are compared by [accuracy; for a regression, mse].",
)  # fmt: skip
@click.option("--folds", type=int, default=5, help="The number of folds [5].")
@click.option("--seed", type=int, default=0, help="The seed that shuffles the rows into folds [0].")
@click.option("--jobs", type=int, default=-1, help="How many fits run at once [one for each core].")
@click.option("--cluster", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
@reading_options
@learning_options
@output_options()
def tune(data: str, model: str | None, plot: str | None, output: Output, **options: Any) -> None:
    """Choose a kernel and parameters by cross-validation.

    The problem's first positive given, such as C, runs over 2^-5, 2^-3, ..., 2^15. --set lists the
    values to try for it, or for any other given. The best setting is then trained on all rows.

    \b
    Example: svmsym tune --data points.csv --set C=1,10,100 --model my.model
    """
    inputs = data, options["test"], options["problem"]
    require_place(model, *inputs)
    if plot is not None:
        picture_format(plot)
        require_place(plot, output.path, model, *inputs)
    grid = {name: values.split(",") for name, values in options.pop("given").items()}
    bar = click.progressbar(
        length=1, label="tuning", file=sys.stderr, hidden=not sys.stderr.isatty()
    )

    def advance(done: int, total: int) -> None:
        bar.length = total
        bar.update(done - bar.pos)

    with warnings_as_complaints(), bar:
        tuning = svmsym.tune(data, grid=grid, progress=advance, **options)
    if model is not None:
        svmsym.save_model(tuning.model, model)
    output.show(tuning)
    if plot is not None:
        from svmsym.plots.tuning import heat_picture

        heat_picture(tuning).save(plot)
