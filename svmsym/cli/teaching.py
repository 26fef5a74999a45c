"""The commands for a course: worked examples, exercises and the playground."""

from pathlib import Path
from typing import Any

import click

import svmsym
from svmsym.cli.options import FORMATS, given_option, output_options
from svmsym.cli.output import Output, emit, fail
from svmsym.files import read_text


@click.command()
@click.argument("name", required=False, metavar="[NAME|FILE]")
@click.option("--all", "everything", is_flag=True, help="Replay every example, and summarise.")
@click.option("--source", is_flag=True, help="Print the example's file, to start your own from.")
@output_options()
def examples(name: str | None, everything: bool, source: bool, output: Output) -> None:
    """List the textbook examples, or replay one step by step.

    \b
    Example: svmsym examples leon-4.2
    """
    from svmsym.lessons.examples.reading import built_in_examples, example_path

    if name is not None and everything:
        raise click.UsageError("give either --all or the name of one example")
    if name is None and source:
        raise click.UsageError(
            "--source needs the name of an example; `svmsym examples` lists them"
        )
    if name is not None and source:
        emit(read_text(example_path(name)), output.path)
        return
    from svmsym.examples import Catalogue, Summary, example

    if name is None and not everything:
        output.show(Catalogue())
        return
    report = Summary(map(example, built_in_examples())) if name is None else example(name)
    output.show(report)
    if not report.succeeded:
        fail("a printed figure differs from the computed one, with no cause that explains it")


@click.command()
@click.argument("kind", default="hard-margin", metavar="[KIND|NAME|FILE]")
@click.option(
    "--task", type=click.Choice(["solve", "derive", "slip"]), default="solve",
    help="Solve it on small data, derive its dual, or find the slip in a derivation [solve].",
)  # fmt: skip
@click.option(
    "--seed", type=int, help="The same seed gives the same sheets [1; with --output, a secret one]."
)
@click.option("--count", "-n", type=int, default=1, help="How many different sheets [1].")
@click.option(
    "--dimension", type=int, metavar="D",
    help="How many coordinates a point has, from 1 to 3 [2; for polynomial, 1].",
)  # fmt: skip
@click.option(
    "--points", "--constraints", type=int, metavar="N",
    help="How many points, or for kkt how many constraints.",
)  # fmt: skip
@click.option(
    "--support", "--active", type=int, metavar="S",
    help="How many support vectors, or for kkt how many active constraints.",
)  # fmt: skip
@click.option("--data", "-d", metavar="FILE", help="Your own small data, in place of random ones.")
@given_option
@click.option("--output", "-o", metavar="FOLDER", help="Write sheets, data and solutions here.")
@click.option("--overwrite", is_flag=True, help="Replace files of the same names in that folder.")
@click.option("--solution", is_flag=True, help="Print the worked solution instead of the sheet.")
@click.option(
    "--format", "-f", type=click.Choice([*FORMATS, "moodle"]),
    help="The format of the sheets [text; with --output, html].",
)  # fmt: skip
@click.option("--ascii", is_flag=True, help="Write text without Unicode.")
def exercise(
    output: str | None,
    overwrite: bool,
    solution: bool,
    format: Any,
    ascii: bool,
    seed: int | None,
    **request: Any,
) -> None:
    """Make problems to solve on paper, with worked solutions.

    KIND is hard-margin (the default), soft-margin, polynomial or kkt. Any other problem, built in
    or from a file, may stand in its place.

    \b
    Example: svmsym exercise soft-margin --count 3 --output week3
    """
    if output is None:
        if request["count"] > 1 or format == "moodle":
            raise click.UsageError("these sheets need a folder: add --output FOLDER")
        [made] = svmsym.exercise_set(**request, seed=1 if seed is None else seed)
        Output(format or "text", ascii=ascii).show(made.solution if solution else made)
        return
    from svmsym.exercises.records import PRIVATE, read_records

    if seed is None:  # More sheets, or another format, must agree with those in the folder.
        seed = next((record.seed for record in read_records(output).values()), None)
    sheets = svmsym.exercise_set(**request, seed=seed)
    format = "ascii" if ascii and format in (None, "text") else format or "html"
    first, *_ = svmsym.save_exercises(sheets, output, format, overwrite=overwrite)
    wrote = f"Wrote {len(sheets)} sheet{'s' * (len(sheets) > 1)} to"
    places = f"{first.parent}, and the solutions to {Path(output, 'solutions')}"
    keep = f"Keep {Path(output, PRIVATE)} to yourself: it has the seed, and what grade needs."
    emit(f"{wrote} {first if format == 'moodle' else places}.\n{keep}\n")


@click.command()
@click.argument("exercises", metavar="FOLDER")
@click.argument("submissions", metavar="SUBMISSIONS-FOLDER")
@click.option("--output", "-o", metavar="FOLDER", help="Write the gradebook and the feedback here.")
@click.option("--overwrite", is_flag=True, help="Replace files of the same names in that folder.")
@click.option(
    "--format", "-f", type=click.Choice(FORMATS),
    help="The format of the marks and the feedback [text; with --output, html].",
)  # fmt: skip
def grade(
    exercises: str, submissions: str, output: str | None, overwrite: bool, format: Any
) -> None:
    """Mark a class's answers, with a gradebook and feedback.

    FOLDER is the one that `svmsym exercise` wrote, and SUBMISSIONS-FOLDER has the answer files
    that the students handed in. Without --output, the marks are only printed.

    \b
    Example: svmsym grade week3 handed-in --output marks
    """
    book = svmsym.grade(exercises, submissions)
    if output is None:
        Output(format or "text").show(book)
        return
    first, *_ = book.save(output, format or "html", overwrite=overwrite)
    emit(f"{book.summary}\nWrote {first}, and the feedback to {Path(output, 'feedback')}.\n")


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8737, metavar="N",
    help="The port to serve on; 0 takes any free one [8737].",
)  # fmt: skip
@click.option("--browser/--no-browser", default=True, help="Whether to open the page [browser].")
@click.option(
    "--time-limit", type=click.FloatRange(1, 600), default=20.0, metavar="SECONDS",
    help="After this long, work on a request is ended [20].",
)  # fmt: skip
def playground(port: int, browser: bool, time_limit: float) -> None:
    """Place points and edit the primal in a browser.

    Only this computer can reach the page. It is served until you press Ctrl+C.

    \b
    Example: svmsym playground
    """
    import threading
    import webbrowser

    from svmsym.playground.server import serve

    def announce(address: str) -> None:
        emit(f"The playground is at {address} until you press Ctrl+C.\n")
        if browser:
            # A browser in the terminal would not return, and the page would never be served.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    serve(port, time_limit, announce)
