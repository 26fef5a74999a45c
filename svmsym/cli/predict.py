"""svmsym predict, and svmsym export."""

import sys

import click

from svmsym.cli.output import Output, emit, require_place, shows_unicode

model_option = click.option(
    "--model", "-m", required=True, metavar="FILE", help="A model file of svmsym's or LIBSVM's."
)


@click.command()
@model_option
@click.option("--data", "-d", required=True, metavar="FILE", help="The rows; - is stdin.")
@click.option("--label", metavar="COLUMN", help="The label column [as in training].")
@click.option("--header/--no-header", default=None, help="Whether the first row has names.")
@click.option("--values", is_flag=True, help="Follow each prediction with the machines' values.")
@click.option(
    "--format", "-f", type=click.Choice(["text", "json"]), default="text",
    help="JSON has the values and the score too [text].",
)  # fmt: skip
@click.option("--output", "-o", metavar="FILE", help="Write the predictions to a file.")
@click.option("--ascii", is_flag=True, help="Write the score without Unicode.")
def predict(
    model: str,
    data: str,
    values: bool,
    format: str,
    output: str | None,
    ascii: bool,
    label: str | None,
    header: bool | None,
) -> None:
    """Apply a saved model, and print one prediction a line.

    The score, if there are labels, goes to standard error.
    """
    from svmsym.training.prediction import predict

    require_place(output, model, data)
    found = predict(model, data, label=label, header=header)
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
    """Write a model in LIBSVM's format, for svm-predict."""
    from svmsym.models.model_file import load_model, save_model

    require_place(output, model)
    save_model(load_model(model), output, format)
