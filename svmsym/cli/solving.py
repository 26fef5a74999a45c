"""The commands that derive, solve and check."""

from __future__ import annotations

from typing import Any, cast

import click

import svmsym
from svmsym.cli.completion import TRACED_ONLY
from svmsym.cli.options import (
    data_options,
    find_option,
    kernel_options,
    kernel_parameters,
    notation_option,
    noting_idle_parameters,
    output_options,
    problem_option,
    problem_or,
    typed_flags,
    with_unknowns,
)
from svmsym.cli.output import Output, complain, emit, fail

STEPPING = ("max_steps", "start", "working_set")


@click.command()
@click.argument("name", required=False, callback=with_unknowns)
@find_option
def problems(name: Any) -> None:
    """List the built-in problems, or print one to start from.

    NAME may also be a problem pasted from a paper, as a file or as text. It is then printed as a
    problem file, to show how it was read.

    \b
    Example: svmsym problems soft-margin
    """
    from svmsym.language.library import built_in_problems, load_problem, text_and_name
    from svmsym.language.writer import write_problem

    if name is not None:
        problem = load_problem(name)
        if problem.assumptions is None and isinstance(name, str):
            emit(text_and_name(name)[0])
        else:
            emit("".join(f"# {line}\n" for line in problem.assumptions or ()))
            emit(write_problem(problem))
        return
    names = list(built_in_problems())
    width = max(map(len, names))
    summaries = (load_problem(name).description.partition("\n")[0] for name in names)
    emit("".join(f"{n:{width}}  {text}\n" for n, text in zip(names, summaries, strict=True)))


@click.command()
@problem_option
@data_options
@kernel_options("linear")
@output_options("problem", "python")
@notation_option
def derive(problem: str, data: str | None, output: Output, **options: Any) -> None:
    """Derive the dual step by step; with --data, write it out too.

    The format `problem` prints the dual alone, as a problem file. The format `python` prints a
    module that solves it with NumPy and SciPy alone.

    \b
    Example: svmsym derive --problem soft-margin
    """
    from svmsym.api.options import DataOptions, Keywords

    derivation = svmsym.derive(problem)
    needs_data = any(g.symbol.axes and g.default is None for g in derivation.problem.givens)
    is_dual_alone = output.format in ("problem", "python")
    if is_dual_alone or not (data or (options["given"] and not needs_data)):
        if idle := typed_flags(options):
            complain(f"this dual is symbolic, so {idle[0]} has no effect on it")
        output.show(derivation)
        return
    abridge = output.format != "json" and not output.goes_to_file
    chosen = DataOptions.of(cast(Keywords, options))
    output.show(derivation.with_data(data, chosen, abridge))


@click.command()
@problem_option
@data_options
@kernel_options("linear")
@click.option(
    "--solver", default="auto", metavar="NAME",
    help="auto, exact, separable, smo, polyak, mprgp or general [auto]. "
    f"With --trace: smo, polyak, {', '.join(TRACED_ONLY)}.",
)  # fmt: skip
@click.option(
    "--tol", type=float,
    help="The relative duality gap to reach [1e-8]. With --trace, the slope that counts as 0.",
)  # fmt: skip
@click.option("--trace", is_flag=True, help="Show the solver's steps.")
@click.option("--max-steps", type=int, metavar="N", help="The most steps of a trace [1000].")
@click.option("--start", metavar="A,B,...", help="The point from which a trace starts.")
@click.option(
    "--working-set", type=int, metavar="N", help="Its size, in a trace of chunking or osuna [4]."
)
@output_options()
@notation_option
def solve(output: Output, **options: Any) -> None:
    """Solve the derived dual, recover the primal, and cross-check.

    --set C=C leaves C a symbol, and the answer is then a formula in it. Repeat --kernel for a
    problem that takes several kernels. Exits 1 if there is no optimum to rely on.

    \b
    Example: svmsym solve --problem soft-margin --data points.csv --set C=10
    """
    stepping = {name: value for name in STEPPING if (value := options.pop(name)) is not None}
    if options.pop("trace"):
        solution: svmsym.Trace | svmsym.Solution = _traced(**stepping, **options)
    elif stepping:
        raise click.UsageError(f"--{next(iter(stepping)).replace('_', '-')} needs --trace")
    elif options["solver"] in TRACED_ONLY:
        raise click.UsageError(f"--solver {options['solver']} needs --trace")
    else:
        solution = _solved(**options)
    output.show(solution)
    if not solution.succeeded:
        fail(f"no optimum to rely on: the status is {solution.status}")


def _solved(tol: float | None, **options: Any) -> svmsym.Solution:
    from svmsym.models.progress import Monitor
    from svmsym.solving.options import DEFAULT_TOLERANCE

    tol = DEFAULT_TOLERANCE if tol is None else tol
    with Monitor(tol, verbose=False) as monitor:
        return svmsym.solve(tol=tol, progress=monitor, **options)


def _traced(solver: str, start: str = "", **options: Any) -> svmsym.Trace:
    options |= {"solver": solver} if solver != "auto" else {}
    return svmsym.trace(start=start.split(",") if start else None, **options)


@click.command()
@problem_option
@click.option("--dual", metavar="FILE", help="A dual, as a file or as text, in any notation.")
@click.option("--working", metavar="FILE", help="A derivation, to be marked line by line.")
@click.option(
    "--answer", metavar="FILE", help="A solution for --data, as JSON or as lines such as b = -3/2."
)
@data_options
@kernel_options("linear")
@output_options()
def check(
    problem: str,
    dual: str | None,
    working: str | None,
    answer: str | None,
    data: str | None,
    output: Output,
    **options: Any,
) -> None:
    """Check a dual, a working or a solution found by hand.

    Give one of --dual, --working and --answer. Exits 0 if it is right, and 1 if not.

    \b
    Example: svmsym check --problem soft-margin --dual my-dual.txt
    """
    given = [text for text in (dual, working, answer) if text is not None]
    if len(given) != 1:
        raise click.UsageError("give exactly one of --dual, --working and --answer")
    if answer is None and data is not None:
        raise click.UsageError("a dual or a working is checked symbolically, so leave out --data")
    if answer is None and (idle := typed_flags(options)):
        flag = "--dual" if working is None else "--working"
        complain(f"{idle[0]} has no effect on {flag}, which is checked symbolically")
    if dual is not None:
        verdict: Any = svmsym.check_dual(problem, dual)
    elif working is not None:
        verdict = svmsym.check_working(problem, working)
    else:
        verdict = svmsym.check_answer(problem, data, given[0], **options)
    output.show(verdict)
    if not verdict.passed:
        fail()


@click.command()
@problem_option
@data_options
@kernel_options("linear")
@click.option("--over", metavar="NAME", help="The given that varies [the first positive one].")
@output_options()
def path(output: Output, **options: Any) -> None:
    """Give the exact solution as a function of C or another given.

    \b
    Example: svmsym path --problem soft-margin --data points.csv
    """
    found = svmsym.path(**options)
    output.show(found)
    if not found.succeeded:
        fail()


@click.command()
@problem_option
@data_options
@click.option("--test", metavar="FILE", help="Labelled data on which each model is scored.")
@click.option(
    "--kernel", "kernels", multiple=True, metavar="KERNEL",
    callback=lambda context, option, names: names or None,
    help="As for solve. May be repeated [the problem's kernel line, or linear].",
)  # fmt: skip
@kernel_parameters
@noting_idle_parameters("kernels", "linear")
@click.option(
    "--solver", "solvers", multiple=True, metavar="NAME",
    help="Any that solve takes, with or without --trace, or clarabel. May be repeated [polyak, "
    "smo and general; more on a small problem].",
)  # fmt: skip
@click.option("--tol", type=float, default=1e-6, help="The relative duality gap to reach [1e-6].")
@output_options()
def compare(output: Output, **options: Any) -> None:
    """Compare solvers by steps, time, gap and test score.

    \b
    Example: svmsym compare --problem soft-margin --data points.csv
    """
    comparison = svmsym.compare(**options)
    output.show(comparison)
    if not comparison.succeeded:
        fail("no solver reached an optimum")


# A formula may start with a minus.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("expression")
@kernel_parameters
@noting_idle_parameters("expression")
@click.option("--dimension", type=int, metavar="N", help="The number of coordinates of x and z.")
@click.option(
    "--feature", "features", multiple=True, metavar="FORMULA",
    help="One feature of a map to check, in x1, x2 and so on. Repeat it for each.",
)  # fmt: skip
@click.option("--at", nargs=2, metavar="X Z", help="Evaluate at two points, as in 2,3 4,-5.")
@data_options
@problem_or("hard-margin")
@output_options()
def kernel(at: tuple[str, str] | None, output: Output, **options: Any) -> None:
    """Give a kernel's Mercer verdict and feature map.

    EXPRESSION is linear, poly, rbf, sigmoid, mercer-sigmoid, spectrum, or a formula in x and z
    such as "(dot(x, z) + 1)^2". With --data, its matrix follows, and the decision function of
    --problem. Exits 1 if a map proposed by --feature is not shown to give the kernel, or the
    problem has no solution on the data.

    \b
    Example: svmsym kernel "(dot(x, z) + 1)^2" --dimension 2
    """
    study = svmsym.kernel(at=[point.split(",") for point in at or ()], **options)
    output.show(study)
    if not study.passed:
        fail()
