"""svmsym plot."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import svmsym
from svmsym.cli.options import data_options, kernel_options, problem_option, settings
from svmsym.cli.output import fail, require_place
from svmsym.plots.formats import picture_format

if TYPE_CHECKING:
    from svmsym.api.derivation import Derivation
    from svmsym.plots.canvas import Picture

KINDS = (
    "model",
    "lift",
    "duality",
    "contours",
    "dual",
    "losses",
    "step",
    "convergence",
    "path",
    "grid",
)
SERVES = {
    "solver": ("step", "convergence"),
    "step": ("step",),
    "constraint": ("duality", "dual"),
    "bare": ("model",),
    "beside": ("losses",),
    "over": ("path",),
    "vary": ("grid",),
}
"""The options that only some kinds take."""


@click.command()
@click.argument("kind", type=click.Choice(KINDS), required=False, metavar="[KIND]")
@problem_option
@data_options
@kernel_options("linear")
@click.option("--output", "-o", required=True, metavar="FILE", help="A .png, .svg or .pdf file.")
@click.option("--title", metavar="TEXT", help="The picture's title [the problem's].")
@click.option(
    "--solver", multiple=True, metavar="NAME",
    help="For step and convergence: the solver to trace [smo]. The latter takes several.",
)  # fmt: skip
@click.option("--step", type=int, metavar="N", help="For step: the one to draw [1].")
@click.option(
    "--constraint", type=int, metavar="N", help="For duality and dual: the constraint to draw [1]."
)
@click.option(
    "--bare", is_flag=True, default=None,
    help="For model: leave out w, the margin's width, and the points' numbers and values.",
)  # fmt: skip
@click.option(
    "--beside", multiple=True, metavar="PROBLEM",
    help="For losses: another problem whose loss is drawn. May be repeated.",
)  # fmt: skip
@click.option(
    "--over", metavar="NAME", help="For path: the given that varies [the first positive one]."
)
@click.option(
    "--vary", multiple=True, metavar="NAME=A,B,...", callback=settings,
    help="For grid: a given or a parameter of the kernel, and its values. Once or twice.",
)  # fmt: skip
def plot(
    kind: str | None, problem: str, data: str | None, output: str, title: str | None, **options: Any
) -> None:
    """Draw a boundary, a lift, a duality gap or a solver's steps.

    KIND is one of:

    \b
    model        boundary, margins and slacks; a tube; or regions [the default]
    lift         the data beside their images in feature space
    duality      constraint against objective [the default for a plain problem]
    contours     a plain problem's objective, feasible set and gradients
    dual         a plain problem's dual function
    losses       what one point adds to the objective
    step         one SMO step in its box
    convergence  the objective, step by step
    path         the solution as C varies
    grid         the model for several C and gamma

    A plain problem is one without indices.

    \b
    Example: svmsym plot --problem soft-margin --data points.csv -o margin.png
    """
    picture_format(output)
    require_place(output, data, problem)

    kind = kind or ("model" if svmsym.load_problem(problem).indices else "duality")
    own = {name: value for name in SERVES if (value := options.pop(name)) not in (None, (), {})}
    if unused := [name for name in own if kind not in SERVES[name]]:
        raise click.UsageError(
            f"--{unused[0]} is for {' and '.join(SERVES[unused[0]])}, not {kind}"
        )
    if kind == "losses":
        figure, status = _losses([problem, *own.get("beside", ())], data, options), None
    else:
        figure, status = _drawn(kind, svmsym.derive(problem), data, own, options)
    if title is not None:
        figure.headed(title)
    figure.save(output)
    if status:
        fail(f"the picture shows no optimum: the status is {status}")


def _losses(problems: list[str], data: str | None, options: Any) -> Picture:
    from svmsym.api.options import DataOptions

    chosen = DataOptions.of(options)
    if data is not None or chosen != DataOptions(chosen.given):
        raise click.UsageError("a loss is read off the problem, and takes no data and no kernel")
    return svmsym.plot_losses(problems, given=chosen.given)


def _drawn(
    kind: str, derivation: Derivation, data: Any, own: dict[str, Any], options: Any
) -> tuple[Picture, str | None]:
    """The picture, and the status of a result that cannot be relied on."""
    from svmsym.api.options import DataOptions
    from svmsym.plots import fitting, lift, models
    from svmsym.plots.grids import OF_KERNEL

    if kind == "grid":
        vary = {name: values.split(",") for name, values in own.get("vary", {}).items()}
        return svmsym.plot_grid(derivation, data, vary, **options), None
    if kind == "path":
        path = svmsym.path(derivation, data, **own, **options)
        return svmsym.plot(path), None if path.succeeded else "check-failed"
    if kind in ("duality", "contours", "dual"):
        solution = svmsym.solve(derivation, data, **options)
        return svmsym.plot(solution, kind, **own), None if solution.succeeded else solution.status
    data, chosen = fitting.read_once(derivation, data, DataOptions.of(options))
    options = {name: getattr(chosen, name) for name in ("given", *OF_KERNEL)}
    if kind == "model":
        scene = fitting.fitted_scene(derivation, data, chosen)
        return models.model_picture(scene, **own), None if scene.decide else scene.status
    if kind == "lift":
        solution = svmsym.solve(derivation, data, witnesses=False, **options)
        return lift.lift_picture(solution, fitting.named(fitting.scene_of(solution), data)), None
    traces = [
        svmsym.trace(derivation, data, solver=s, **options) for s in own.pop("solver", ["smo"])
    ]
    if kind == "step" and traces[1:]:
        raise click.UsageError("a step is drawn for one solver")
    return svmsym.plot(traces[0] if kind == "step" else traces, kind, **own), None
