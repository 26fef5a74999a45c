"""svmsym train."""

from typing import Any

import click

from svmsym.cli.options import (
    given_option,
    kernel_options,
    output_options,
    reading_options,
    training_options,
)
from svmsym.cli.output import Output, require_place, warnings_as_complaints


@click.command()
@training_options
@click.option("--model", "-m", required=True, metavar="FILE", help="The model file to write.")
@given_option
@kernel_options("rbf")
@reading_options
@output_options()
def train(data: str, model: str, output: Output, **options: Any) -> None:
    """Train a problem on a data file, and save the model."""
    from svmsym.models.model_file import save_model
    from svmsym.training.training import train

    require_place(model, data, options["problem"])
    if click.get_current_context().get_parameter_source("kernel") is click.ParameterSource.DEFAULT:
        options["kernel"] = None  # A problem that has no kernel form is trained without one.
    with warnings_as_complaints():
        training = train(data, compiled=False, **options)
    save_model(training.model, model)
    output.show(training)
