"""`kernel`, and the study of a kernel that it returns."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Unpack

from numeric.arrays import Numbers
from svmsym.algebra.budget import time_limit
from svmsym.algebra.scalars import Sympy
from svmsym.api.derivation import Derivation
from svmsym.api.deriving import Derivable, derive
from svmsym.api.inputs import prepared
from svmsym.api.options import (
    DataOptions,
    Parameter,
    ParameterKeywords,
    with_settings,
)
from svmsym.api.report import Report
from svmsym.arguments import checked
from svmsym.compile.instance import as_fractions
from svmsym.data.givens import table_givens
from svmsym.data.reading import DataLike
from svmsym.errors import InputError, UnsupportedError
from svmsym.kernels.features import (
    FeatureMap,
    checked_map,
    features_of,
    gaussian_series,
)
from svmsym.kernels.formula import (
    is_scalar,
    least_dimension,
    parameters_in,
    read_formula,
    require_dimension,
    require_tame,
)
from svmsym.kernels.kernel import SPECTRUM, Kernel
from svmsym.kernels.matrices import is_rational, rational_matrix
from svmsym.kernels.mercer import mercer
from svmsym.kernels.profile import at_points, in_coordinates, is_real, profile_of, side
from svmsym.language.numbers import parse_number
from svmsym.language.syntax import Node
from svmsym.models.solved import predictor_of
from svmsym.render.kernel_study import study_blocks, study_json
from svmsym.solving.discriminant import MAX_POINTS, discriminant
from svmsym.solving.pipeline import solve_instance
from svmsym.solving.solvers.exact import EXACT_CELLS
from svmsym.solving.study import Study, Trial
from svmsym.wording import option

USUAL_PROBLEM = "hard-margin"
MAX_DIMENSION = 50
MAX_FEATURES = 200


@checked
@time_limit("studying the kernel")
def kernel(
    expression: str,
    data: DataLike = None,
    *,
    dimension: int | None = None,
    features: Sequence[str] = (),
    at: Sequence[Sequence[Parameter]] = (),
    problem: Derivable = USUAL_PROBLEM,
    **options: Unpack[ParameterKeywords],
) -> KernelStudy:
    """A kernel's Mercer verdict and feature map; with data, its matrix and discriminant.

    Args:
        expression: A name, or a formula in x and z.
        dimension: The number of coordinates. Without it, or data or points to give it, the
            verdict is for all dimensions and the map for two.
        features: A proposed map, as formulas in x1, x2, …, to be checked against the kernel.
        at: Two points x and z at which to evaluate the kernel and the maps.
        problem: What is solved on the data.
        options: `gamma`, `degree` and `coef0`; `given`, for the formula's other names and the
            givens of `problem`; and the options of `read_data`. A name of the formula that gets
            no value stands for any positive number.
    """
    asked = DataOptions.of(options, expression)
    chosen = asked.chosen_kernel()
    if chosen.name == SPECTRUM and (features or at or dimension):
        raise InputError("the spectrum kernel takes strings, which have no coordinates. Give data.")
    proposed = [read_formula(text, f"feature {k}") for k, text in enumerate(features, start=1)]
    names = {*chosen.open_parameters, *(name for f in proposed for name in parameters_in(f))}
    chosen, others = with_settings(chosen, asked.given, names)
    if others and data is None:
        raise InputError(f"the kernel has no open parameter {min(others)}")
    points, trial = _two_points(at), None
    if data is not None:
        settled = DataOptions(others, chosen, reading=asked.reading)
        chosen, trial = _tried(derive(problem), data, settled)
    elif problem != USUAL_PROBLEM:
        raise InputError(f"{option('problem')} would have no effect: there are no data to solve on")
    else:
        asked.reading.refuse("there are no data to read")
    rows = None if trial is None else trial.points
    known = _known_dimension(dimension, points, rows)
    usual = 1 if is_scalar(chosen.formula) or proposed else 2
    size = known or max(usual, *map(least_dimension, [chosen.formula, *proposed]))
    require_dimension(chosen.formula, size)
    if size > MAX_DIMENSION and (dimension or proposed or points):
        raise InputError(f"maps and points are limited to {MAX_DIMENSION} coordinates")
    is_written = size <= MAX_DIMENSION and chosen.name != SPECTRUM
    written = in_coordinates(chosen.profile, size) if is_written else None
    return KernelStudy(
        kernel=chosen,
        dimension=size,
        mercer=mercer(chosen, known if is_written else None, rows),
        feature_map=_feature_map(written) if is_written else None,
        series=gaussian_series(chosen.profile),
        proposed=checked_map(written, _features(proposed, chosen, size)) if proposed else None,
        at=points,
        value=at_points(written, x=points[0], z=points[1]) if points else None,
        trial=trial,
    )


def _feature_map(written: Sympy) -> FeatureMap | None:
    features = features_of(written)
    with suppress(InputError):  # too long to check, so it is not shown
        return (
            checked_map(written, features) if features and len(features) <= MAX_FEATURES else None
        )
    return None


def _two_points(at: Sequence[Sequence[Parameter]]) -> tuple[tuple[Fraction, ...], ...]:
    if len(at) not in (0, 2) or not all(map(len, at)):
        raise InputError("a kernel is evaluated at two points, x and z")
    return tuple(tuple(parse_number(v, "a coordinate") for v in point) for point in at)


def _known_dimension(
    dimension: int | None, points: Sequence[Sequence[Fraction]], rows: Numbers | None
) -> int | None:
    sizes = {dimension, *map(len, points), None if rows is None else rows.shape[1]}
    first, *rest = sorted(size for size in sizes if size is not None) or [None]
    if first is not None and first < 1:
        raise InputError(f"the dimension must be positive, not {first}")
    if rest:
        raise InputError(f"the dimension is given as both {first} and {rest[0]}")
    return first


def _features(formulas: Sequence[Node], chosen: Kernel, dimension: int) -> list[Sympy]:
    if len(formulas) > MAX_FEATURES:
        raise InputError(f"a feature map is limited to {MAX_FEATURES} features")
    features = []
    for number, formula in enumerate(formulas, start=1):
        require_dimension(formula, dimension)
        require_tame(written := replace(chosen, formula=formula).written())
        features.append(in_coordinates(profile_of(written), dimension))
        if "z" in side(features[-1]) or not is_real(features[-1]):
            raise InputError(f"feature {number} must be a real function of x alone")
    return features


def _tried(derivation: Derivation, data: DataLike, options: DataOptions) -> tuple[Kernel, Trial]:
    """The kernel as fitted to the data, and what it makes of them."""
    instance, chosen = prepared(derivation.functions, data, options)
    name = table_givens(derivation.problem)[0].name
    if (count := instance.written[name].shape[0]) > MAX_POINTS or instance.cells > EXACT_CELLS:
        raise InputError(
            f"a kernel matrix is written out for up to {MAX_POINTS} points and {EXACT_CELLS:,} "
            f"values, not {count:,} and {instance.cells:,}. `svmsym solve` takes more."
        )
    rows = instance.rationals[name]
    matrix = rational_matrix(chosen, rows)
    trial = Trial(
        as_fractions(rows), as_fractions(matrix) if is_rational(chosen) else matrix.astype(float)
    )
    try:
        solution = solve_instance(derivation.functions, instance, chosen)
    except UnsupportedError as refusal:
        return chosen, replace(trial, refusal=str(refusal))
    explicit = None
    if solution.succeeded and instance.task.features:
        predict = predictor_of(derivation.functions, solution)
        explicit = discriminant(derivation.functions, solution, predict, any_kernel=True)
    return chosen, replace(trial, solution=solution, discriminant=explicit)


@dataclass(frozen=True, eq=False, repr=False)
class KernelStudy(Study, Report):
    blocks = study_blocks
    to_json = study_json
