"""svmsym kernel."""

from typing import Any

import click

from svmsym.cli.options import (
    data_options,
    kernel_parameters,
    noting_idle_parameters,
    output_options,
)
from svmsym.cli.output import Output


@click.command(
    context_settings={"ignore_unknown_options": True}
)  # a formula may start with a minus
@click.argument("expression")
@kernel_parameters
@noting_idle_parameters("expression")
@click.option("--dimension", type=int, metavar="N", help="The number of coordinates.")
@click.option(
    "--feature", "features", multiple=True, metavar="FORMULA",
    help="One feature of a map to check, in x1, x2 and so on. Repeat it for each.",
)  # fmt: skip
@click.option("--at", nargs=2, metavar="X Z", help="Evaluate at two points, as in 2,3 4,-5.")
@data_options
@click.option(
    "--problem", "-p", default="hard-margin", metavar="NAME|FILE",
    help="What is solved on the data [hard-margin].",
)  # fmt: skip
@output_options()
def kernel(at: tuple[str, str] | None, output: Output, **options: Any) -> None:
    """Give a kernel's Mercer verdict and feature map.

    EXPRESSION is linear, poly, rbf, sigmoid, mercer-sigmoid, spectrum, or a formula in x and z
    such as "(dot(x, z) + 1)^2". With --data, its matrix and the decision function follow. Exits 1
    if a proposed map is not shown to give the kernel, or the problem has no solution on the data.
    """
    from svmsym.api.kernels import kernel

    study = kernel(at=[point.split(",") for point in at or ()], **options)
    output.show(study)
    if not study.passed:
        click.get_current_context().exit(1)
