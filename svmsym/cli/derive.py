"""svmsym derive."""

from typing import Any, cast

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
@data_options
@kernel_options("linear")
@output_options("problem")
def derive(problem: str, data: str | None, output: Output, **options: Any) -> None:
    """Derive the dual step by step; with --data, write it out too.

    The format `problem` prints the dual alone, as a problem file.
    """
    from svmsym.api.deriving import derive
    from svmsym.api.options import DataOptions, Keywords

    derivation = derive(problem)
    needs_data = any(g.symbol.axes and g.default is None for g in derivation.problem.givens)
    if output.format == "problem" or not (data or (options["given"] and not needs_data)):
        if idle := typed_flags(options):
            complain(f"this dual is symbolic; {idle[0]} acts on one written out for data")
        output.show(derivation)
        return
    abridge = output.format != "json" and not output.goes_to_file
    chosen = DataOptions.of(cast(Keywords, options))
    output.show(derivation.with_data(data, chosen, abridge))
