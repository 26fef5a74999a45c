"""`plot`, which draws any result, and its companions."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, Unpack, runtime_checkable

from svmsym.api.derivation import Derivation
from svmsym.api.deriving import Derivable, derive
from svmsym.api.options import DataOptions, Keywords, Parameter
from svmsym.api.solution import Solution
from svmsym.arguments import checked
from svmsym.data.reading import DataLike
from svmsym.errors import InputError
from svmsym.language.library import load_problem
from svmsym.lessons.traces.trace import Trace
from svmsym.plots.canvas import Picture
from svmsym.plots.contours import contour_picture
from svmsym.plots.dual_function import dual_function_picture
from svmsym.plots.duality import duality_picture
from svmsym.plots.fitting import estimator_scene, scene_of
from svmsym.plots.grids import grid_picture
from svmsym.plots.lift import lift_picture
from svmsym.plots.losses import loss_picture
from svmsym.plots.models import model_picture
from svmsym.plots.paths import path_picture
from svmsym.plots.traces import convergence_picture, step_picture
from svmsym.plots.tuning import heat_picture
from svmsym.solving.path import Path
from svmsym.training.tuning_report import Tuning
from svmsym.wording import option


@checked
def plot(
    result: object,
    kind: str | None = None,
    *,
    step: int | None = None,
    constraint: int | None = None,
    bare: bool = False,
) -> Picture:
    """A matplotlib figure of a result; its `save` writes PNG, SVG or PDF.

    Args:
        result: What `solve`, `trace`, `path` or `tune` returned, or a list of traces to compare.
        kind: For a solution "model" or "lift", and for a plain problem's "duality", "contours" or
            "dual"; for a trace "convergence" or "step". By default the first that suits.
        step: Which step "step" shows; by default 1, the first.
        constraint: Which constraint "duality" shows, by default the first; or whose multiplier
            alone "dual" varies.
        bare: Whether "model" leaves out w, the width, and the points' numbers and values.
    """
    result = result.in_numbers() if isinstance(result, Solution) else result
    if isinstance(result, Solution) and kind is None:
        kind = "model" if result.instance.problem.indices else "duality"
    for name, is_given, users in (
        ("step", step is not None, ["step"]),
        ("constraint", constraint is not None, ["duality", "dual"]),
        ("bare", bare, ["model"]),
    ):
        if is_given and kind not in users:
            pictures = " or ".join(map(repr, users))
            raise InputError(
                f"{option(name)} would have no effect: it is for the picture {pictures}"
            )
    match result, kind:
        case Solution() as solution, "model":
            return model_picture(scene_of(solution), bare)
        case Solution() as solution, "contours":
            return contour_picture(solution)
        case Solution() as solution, "dual":
            return dual_function_picture(solution, constraint)
        case Solution() as solution, "lift":
            return lift_picture(solution, scene_of(solution))
        case Solution() as solution, "duality":
            return duality_picture(solution, 1 if constraint is None else constraint)
        case Trace() as trace, "step":
            return step_picture(trace, 1 if step is None else step)
        case Trace() as trace, None | "convergence":
            return convergence_picture([trace])
        case list() as traces, None | "convergence" if set(map(type, traces)) == {Trace}:
            return convergence_picture(traces)
        case Tuning() as tuning, None:
            return heat_picture(tuning)
        case Path() as path, None | "path":
            return path_picture(path)
    raise InputError(
        f"there is no picture{f' {kind!r}' * bool(kind)} of a {type(result).__name__}. A solution "
        "has model, lift, duality, contours and dual; a trace has convergence and step; and what "
        "`path` or `tune` returns has one picture, which needs no name."
    )


@runtime_checkable
class FittedEstimator(Protocol):
    def __sklearn_tags__(self) -> Any: ...


@checked
def plot_estimator(estimator: FittedEstimator, X: Any, y: Any = None) -> Picture:
    """A fitted estimator over the one or two features that it was fitted to."""
    return model_picture(estimator_scene(estimator, X, y))


@checked
def plot_grid(
    problem: Derivable,
    data: DataLike,
    vary: Mapping[str, Sequence[Parameter]] | None = None,
    **options: Unpack[Keywords],
) -> Picture:
    """A small picture of the model for each setting.

    Args:
        vary: One or two names with their values: givens, or `kernel`, `gamma`, `degree` and
            `coef0`. By default C, and γ too under the RBF kernel.
        options: As for `solve`: `given`, the kernel's, and those of `read_data`.
    """
    return grid_picture(derive(problem), data, vary or {}, DataOptions.of(options))


@checked
def plot_losses(
    problems: Sequence[Derivable], *, given: Mapping[str, Any] | None = None
) -> Picture:
    """The loss of each problem: what one point adds to its objective.

    Args:
        given: Values for the problems that have these names, in place of their defaults.
    """
    loaded = [p.problem if isinstance(p, Derivation) else load_problem(p) for p in problems]
    return loss_picture(loaded, given or {})
