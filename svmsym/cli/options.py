"""The options that several commands share."""

import json
from collections.abc import Callable, Container, Mapping
from functools import wraps
from pathlib import PurePath
from typing import Any, TypeVar

import click

import svmsym
from svmsym.cli.output import Output, complain, emit, require_place
from svmsym.errors import UnsupportedError
from svmsym.language.habits import NOTATIONS, NotationName

Command = TypeVar("Command", bound=Callable[..., Any])
FORMATS = ("text", "latex", "markdown", "html", "json")
SUFFIXES = {
    ".tex": "latex",
    ".md": "markdown",
    ".html": "html",
    ".htm": "html",
    ".json": "json",
    ".svm": "problem",
    ".py": "python",
}
INPUTS = ("problem", "data", "test", "dual", "working", "answer", "model", "name")
"""The parameters that may name a file which --output must not replace."""


def as_flag(name: str, value: object) -> str:
    """How a message from the library names one of its options on the command line."""
    if name == "abridge":
        return "--output FILE"
    flag = {"given": "--set", "features": "--feature"}.get(name, f"--{name.replace('_', '-')}")
    if isinstance(value, Mapping):
        return " ".join(f"{flag} {n}={'…' if own is ... else own}" for n, own in value.items())
    if value is False:
        return f"--no-{flag[2:]}"
    return flag if value is None or value is True else f"{flag} {value}"


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def settings(
    context: click.Context, option: click.Parameter, items: tuple[str, ...]
) -> dict[str, str]:
    parts = [item.partition("=") for item in items]
    if not all(name.strip() and value for name, _, value in parts):
        raise click.BadParameter("write NAME=VALUE, as in --set C=10")
    return {name.strip(): value for name, _, value in parts}


def _categories(
    context: click.Context, option: click.Parameter, items: tuple[str, ...]
) -> dict[str, list[str]]:
    parts = (item.partition("=") for item in items)
    return {column: [c.strip() for c in order.split(",") if c] for column, _, order in parts}


class _ProblemOption(click.Option):
    def process_value(self, ctx: click.Context, value: Any) -> Any:
        try:
            return super().process_value(ctx, value)
        except click.MissingParameter:
            fix = "Write --problem FILE, or a name that `svmsym problems` lists."
            raise click.MissingParameter(fix, ctx, self) from None


def with_unknowns(context: click.Context, _: click.Parameter, problem: str | None) -> Any:
    """A problem that comes from standard input, or with --find, is read at once."""
    if problem is None or not (problem == "-" or context.meta["find"]):
        return problem
    from svmsym.cli.pasting import Pasted

    return Pasted(problem, context.meta["find"])


find_option = click.option(
    "--find", metavar="NAMES", is_eager=True, expose_value=False,
    callback=lambda context, _, names: context.meta.update(find=names),
    help="The unknowns of a pasted problem, as in w,b [read from its text].",
)  # fmt: skip


def problem_or(default: str | None) -> Callable[[Command], Command]:
    """The options that name a problem, which is required if it has no default."""
    stated: dict[str, Any] = {"default": default} if default else {"required": True}
    return together(
        click.option(
            "--problem", "-p", cls=_ProblemOption, metavar="NAME|FILE", callback=with_unknowns,
            help="A built-in problem (see svmsym problems), a file, or pasted text; - is stdin"
            + (f" [{default}]." if default else "."),
            **stated,
        ),
        find_option,
    )  # fmt: skip


problem_option = problem_or(None)


def notation_option(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets its problem in the notation that was asked for."""

    @click.option(
        "--notation", type=click.Choice(list(NOTATIONS)),
        help="How inner products, vectors and sums are printed [as the problem has them].",
    )  # fmt: skip
    @wraps(command)
    def run(problem: Any, notation: NotationName | None, **options: Any) -> None:
        if notation:
            problem = svmsym.load_problem(problem, notation=notation)
        command(problem=problem, **options)

    return run


given_option = click.option(
    "--set", "given", multiple=True, metavar="NAME=VALUE", callback=settings,
    help="Set a given of the problem, as in C=10. May be repeated.",
)  # fmt: skip
header_option = click.option(
    "--header/--no-header", default=None,
    help="Whether the first row names the columns [told from its cells].",
)  # fmt: skip
reading_options = together(
    click.option(
        "--label", metavar="COLUMN", help="The label column, by name or number from 1 [the last]."
    ),
    header_option,
    click.option(
        "--ignore", multiple=True, metavar="COLUMN", help="A column to leave out. May be repeated."
    ),
    click.option(
        "--nominal", type=click.Choice(["one-hot", "ordinal"]),
        help="How columns of categories become numbers [one-hot].",
    ),
    click.option(
        "--categories", multiple=True, metavar="COLUMN[=A,B,...]", callback=_categories,
        help="Read a column as categories, in this order if one is given. May be repeated.",
    ),
    click.option(
        "--scale", type=click.Choice(["minmax", "standard", "none"]),
        help="How the features are scaled [none, but train and tune standardise a table].",
    ),
)  # fmt: skip


def data_option(required: bool) -> Callable[[Command], Command]:
    return click.option(
        "--data", "-d", required=required, metavar="FILE",
        help="A table (CSV, xlsx, ARFF, LIBSVM, .mat or .npz), or JSON with the givens by name; "
        "- is stdin.",
    )  # fmt: skip


data_options = together(data_option(required=False), given_option, reading_options)
kernel_parameters = together(
    click.option(
        "--gamma", metavar="G",
        help="The kernel's gamma: a number, auto for 1/features, or scale for "
        "1/(features * variance) [scale].",
    ),
    click.option(
        "--degree", metavar="D", help="The degree of poly, or the substring length of spectrum [3]."
    ),
    click.option("--coef0", metavar="R", help="The constant term of poly and sigmoid [0]."),
)  # fmt: skip
training_options = together(
    data_option(required=True),
    problem_or("soft-margin"),
    click.option(
        "--multi-class", type=click.Choice(["ovo", "ovr"]), default="ovo",
        help="With more than two classes, train one against one, or one against the rest [ovo].",
    ),
    click.option(
        "--tol", type=float, default=1e-3,
        help="The largest violation of the KKT conditions that may be left [1e-3].",
    ),
)  # fmt: skip


def typed_flags(names: Container[str]) -> list[str]:
    """The flags of those of these parameters that the command line has."""
    context = click.get_current_context()
    return [
        parameter.opts[0]
        for parameter in context.command.params
        if parameter.name in names
        and context.get_parameter_source(parameter.name) is click.ParameterSource.COMMANDLINE
    ]


def _kernel_line(problem: Any) -> str | None:
    return None if problem is None else svmsym.load_problem(problem).kernel


def noting_idle_parameters(chooser: str, *usual: str) -> Callable[[Any], Any]:
    """`--gamma 2` without `--kernel rbf` would otherwise seem to have had an effect.

    The command's parameter `chooser` names one kernel or several. If it names none, the
    problem's `kernel` line does, or else `usual`.
    """

    def note(options: Mapping[str, Any]) -> None:
        given = [name for name in ("gamma", "degree", "coef0") if options[name] is not None]
        if not given or "kernel" in options.get("vary", ()):
            return
        from svmsym.kernels.kernel import make_kernel

        chosen = options[chooser] or _kernel_line(options.get("problem")) or usual
        names = [name.strip() for name in chosen.split(";")] if isinstance(chosen, str) else chosen
        kernels = (make_kernel(name) for name in names if name != "precomputed")
        used = {parameter for kernel in kernels for parameter in kernel.parameters}
        if idle := [name for name in given if name not in used]:
            complain(
                f"--{idle[0]} has no effect on the kernel {' or '.join(names)}."
                + " --kernel chooses another." * (chooser != "expression")
                + " --set sets a given of the problem." * ("given" in options)
            )

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**options: Any) -> None:
            note(options)
            command(**options)

        return run

    return decorate


def kernel_options(usual: str, has_problem: bool = True) -> Callable[[Command], Command]:
    default = f"the problem's kernel line, or {usual}" if has_problem else usual
    return together(
        click.option(
            "--kernel", metavar="KERNEL", multiple=True,
            callback=lambda context, option, names: "; ".join(names) if names else None,
            help=f"linear, poly, rbf, sigmoid, or a formula (see svmsym kernel -h) [{default}].",
        ),
        kernel_parameters,
        noting_idle_parameters("kernel", usual),
    )  # fmt: skip


def output_options(*more_formats: str) -> Callable[[Command], Command]:
    """A command gets these options as one `Output`."""
    formats = dict.fromkeys((*FORMATS, *more_formats))

    def with_output(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(output: str | None, format: str | None, **options: Any) -> None:
            suffix = PurePath(output or "").suffix.lower()
            if suffix == ".pdf":
                raise click.UsageError(
                    "a report is not written as PDF. Write a .tex file with --standalone, and run "
                    "pdflatex."
                )
            require_place(output, *map(options.get, INPUTS))
            format = format or (SUFFIXES[suffix] if SUFFIXES.get(suffix) in formats else "text")
            how = Output(format, output, *map(options.pop, ("ascii", "detail", "standalone")))
            try:
                command(output=how, **options)
            except UnsupportedError as error:
                # A program that asked for JSON gets a status even when the problem is refused.
                if format == "json" and output is None:
                    emit(json.dumps({"status": "unsupported", "message": str(error)}) + "\n")
                raise

        return run

    return together(
        click.option(
            "--format", "-f", type=click.Choice(list(formats)),
            help="The kind of report [by the suffix of --output, or text].",
        ),
        click.option("--output", "-o", metavar="FILE", help="Write the report to a file."),
        click.option(
            "--detail", type=click.Choice(["brief", "normal", "full"]), default="normal",
            help="brief has few words, normal gives the reasons, and full the checks too [normal].",
        ),
        click.option(
            "--standalone/--fragment", default=None,
            help="A whole document or a part of one [LaTeX: a part; HTML: whole].",
        ),
        click.option("--ascii", is_flag=True, help="Write text without Unicode."),
        with_output,
    )  # fmt: skip
