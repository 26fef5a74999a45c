"""The command line. Each command imports the library only when it runs, so that --help is quick."""

import atexit
import gc
from itertools import chain

import click

from svmsym.cli.completion import complete_values
from svmsym.cli.lead_up import bounds, neuron
from svmsym.cli.options import as_flag
from svmsym.cli.output import failures_as_statuses
from svmsym.cli.plot import plot
from svmsym.cli.solving import check, compare, derive, kernel, path, problems, solve
from svmsym.cli.teaching import examples, exercise, grade, playground
from svmsym.cli.training import export, predict, train, tune
from svmsym.wording import options_worded

SECTIONS = {
    "Derive and solve": (problems, derive, solve, check, path, compare, kernel),
    "Learn and teach": (examples, exercise, grade, playground, plot, neuron, bounds),
    "Train on data files": (train, predict, tune, export),
}


class _Commands(click.Group):
    """Both halves of a run can fail: --help and --version write while the options are read."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with failures_as_statuses():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        with failures_as_statuses(), options_worded(as_flag):
            return super().invoke(ctx)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{c.name:{width}}", c.get_short_help_str(limit=200)) for c in commands]
                )


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="svmsym")
def main() -> None:
    """From a primal problem to a derived, checked and solved dual.

    \b
    See a derivation:     svmsym derive --problem hard-margin
    Follow a textbook:    svmsym examples leon-4.2
    Solve your own data:  svmsym solve --problem soft-margin --data FILE
    List the options:     svmsym COMMAND --help

    A command's help has its defaults in brackets. In its example, points.csv stands for a table
    with a row for each point, and the point's label in the last column.
    """
    # sympy's import makes very many objects and no garbage, and nothing needs collecting at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


for command in chain(*SECTIONS.values()):
    main.add_command(command)
complete_values(main)
