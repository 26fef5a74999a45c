"""svmsym examples."""

import click

from svmsym.cli.options import output_options
from svmsym.cli.output import Output, complain, emit
from svmsym.files import read_text


@click.command()
@click.argument("name", required=False, metavar="[NAME|FILE]")
@click.option("--all", "everything", is_flag=True, help="Replay every example, and summarise.")
@click.option("--source", is_flag=True, help="Print the example's file, to start your own from.")
@output_options()
def examples(name: str | None, everything: bool, source: bool, output: Output) -> None:
    """List the textbook examples, or replay one step by step."""
    from svmsym.lessons.examples.reading import built_in_examples, example_path

    if (name is not None and everything) or (name is None and source):
        raise click.UsageError("--all takes no name, and --source needs one")
    if name is not None and source:
        emit(read_text(example_path(name)), output.path)
        return
    from svmsym.lessons.examples.lesson import Catalogue, Summary, example

    if name is None and not everything:
        output.show(Catalogue())
        return
    report = Summary(map(example, built_in_examples())) if name is None else example(name)
    output.show(report)
    if not report.succeeded:
        complain("a printed figure differs from the computed one, with no cause that explains it")
        click.get_current_context().exit(1)
