"""`train`: one fit on all the rows of a data file."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from typing import Any, Unpack

import numpy as np

from svmsym.api.options import DataOptions, ParameterKeywords
from svmsym.arguments import checked
from svmsym.data.options import TableKeywords
from svmsym.data.reading import Data
from svmsym.errors import InputError, UnsupportedError, within_memory
from svmsym.language.library import ProblemLike, load_problem
from svmsym.language.problem import Problem
from svmsym.models.calibration import cross_validated_sigmoids
from svmsym.models.examples import Examples
from svmsym.models.fitting import (
    DEFAULT_TOLERANCE,
    FitOptions,
    Fitter,
    numbers_of,
    require_convergence,
)
from svmsym.models.kernel import PRECOMPUTED, KernelChoice
from svmsym.models.learner import learner_of
from svmsym.models.model import TrainedModel
from svmsym.models.progress import Monitor
from svmsym.solving.options import require_tolerance
from svmsym.training.folds import FOLDS, cross_validated, require_folds
from svmsym.training.prediction import require_probabilities
from svmsym.training.reading import ClassWeight, TrainingSet, read_training_set
from svmsym.training.scores import Score
from svmsym.training.training_report import Training
from svmsym.wording import option

DEFAULT_PROBLEM = "soft-margin"

FEWEST_ROWS = 20
"""With fewer, a cross-validated score would mean too little to be reported unasked."""
CHEAP_ROWS, CHEAP_GENERAL_ROWS, CHEAP_VALUES, CHEAP_STEPS = 2000, 200, 10**6, 20_000
"""Past these the folds would keep the user waiting. The second is for the general solver."""

Setting = Mapping[str, Any]
"""Values of some givens."""


class TrainKeywords(ParameterKeywords, TableKeywords, total=False):
    pass


@dataclass(frozen=True)
class TrainOptions:
    """The options of `train` that concern neither the reading of the data nor the solver."""

    multi_class: str = "ovo"
    class_weight: ClassWeight = None
    probability: bool = False
    folds: int | None = None


@checked
@within_memory()
def train(
    data: Data,
    problem: ProblemLike = DEFAULT_PROBLEM,
    *,
    kernel: str | None = None,
    multi_class: str = "ovo",
    tol: float = DEFAULT_TOLERANCE,
    class_weight: ClassWeight = None,
    probability: bool = False,
    folds: int | None = None,
    **options: Unpack[TrainKeywords],
) -> Training:
    """Train any problem that has a `predict` line. The result's `model` predicts, and is saved.

    Args:
        data: A data file, a data frame, a `DataTable`, or givens by name.
        kernel: A name, a formula or "precomputed"; by default that of the problem's `kernel`
            line, or else "rbf", or "linear" if the dual has no kernel form.
        multi_class: How a two-class problem serves more: "ovo" trains one class against one, and
            "ovr" each against the rest.
        tol: The largest violation of the KKT conditions, as in LIBSVM.
        class_weight: "balanced", or a weight by label.
        probability: Whether the model is to give probabilities.
        folds: Of the cross-validated score; 0 for none. By default 5, where that is cheap.
        options: `given`, values that win over the data; the kernel's `gamma`, `degree` and `coef0`;
            the options of `read_data`; `keep`, columns that would be left out; `missing`, which is
            "fill", "drop" or "refuse"; and `weight`, the column of the rows' weights. A table's
            numeric columns are standardised unless `scale` is given.

    Raises:
        InputError: The data or an option cannot be read, or do not suit the problem.
        UnsupportedError: The problem has no optimum on these data, or none was reached.
    """
    around = TrainOptions(multi_class, class_weight, probability, folds)
    return trained(data, problem, kernel, around, FitOptions(tol), options)


def trained(
    data: Data,
    problem: ProblemLike,
    kernel: str | None,
    around: TrainOptions,
    how: FitOptions,
    options: TrainKeywords,
) -> Training:
    """`train`, with all the options of the fit."""
    require_tolerance(how.tol)
    primal = load_problem(problem)
    chosen = DataOptions.of(options, kernel or learner_of(primal).usual_kernel)
    return training_of(primal, data, chosen, how, around)


def training_of(
    problem: Problem,
    data: Data,
    options: DataOptions,
    how: FitOptions,
    around: TrainOptions | None = None,
) -> Training:
    around, kernel, given = around or TrainOptions(), KernelChoice(PRECOMPUTED), options.given
    if options.kernel != PRECOMPUTED:
        formula, given = options.split(problem)
        kernel = KernelChoice.of(formula)
    rows = read_training_set(
        problem, data, given, [kernel], options.reading, around.multi_class, around.class_weight
    )
    if around.probability:
        require_probabilities(rows.unscaled.rule)
    if around.folds:
        if rows.unscaled.targets is None:
            raise InputError(f"{option('folds')} would have no effect: the problem has no label")
        require_folds(rows.unscaled, around.folds)
    training = fit(rows, kernel, how, around.probability)
    if around.folds:
        validate = partial(cross_validated, rows, kernel, how, around.folds)
        return replace(training, folds=around.folds, validate=validate)
    if around.folds is None and _is_cheap_to_validate(rows.unscaled, training):
        return replace(training, folds=FOLDS, validate=partial(_if_possible, rows, kernel, how))
    return training


def _is_cheap_to_validate(examples: Examples, training: Training) -> bool:
    learner = learner_of(examples.problem)
    most = CHEAP_ROWS if learner.plan or learner.separable else CHEAP_GENERAL_ROWS
    values = getattr(examples.rows, "nnz", prod(examples.rows.shape))
    is_small = FEWEST_ROWS <= len(examples) <= most and values <= CHEAP_VALUES
    return examples.targets is not None and is_small and training.steps <= CHEAP_STEPS


def _if_possible(rows: TrainingSet, kernel: KernelChoice, how: FitOptions) -> Score | None:
    """A fold that has no model must not cost the user the one that was asked for."""
    with suppress(InputError, UnsupportedError):
        require_folds(rows.unscaled, FOLDS)
        return cross_validated(rows, kernel, how, FOLDS)
    return None


def fit(
    rows: TrainingSet, kernel: KernelChoice, options: FitOptions, probability: bool = False
) -> Training:
    """Train on all of the table, under its own scaling."""
    examples, table = rows.examples()
    with Monitor(options.tol, verbose=False) as monitor:
        fitter = Fitter(examples, kernel, replace(options, progress=monitor))

        def model_of(part: Examples) -> TrainedModel:
            solved = require_convergence(fitter.solve(part), options.tol)
            return fitter.model(part, solved, table.encoding)

        model = model_of(examples)
        if probability:
            counts = np.ones(len(examples)) if table.weights is None else table.weights
            sigmoids = cross_validated_sigmoids(
                examples, model_of, counts, np.random.RandomState(0)
            )
            model = replace(model, sigmoids=sigmoids)
    title = examples.problem.title or "A trained model"
    return Training(model, title, numbers_of(examples), table)
