"""`tune`: a grid of kernels and givens is cross-validated, and its best is trained on all rows."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any, Unpack

import numpy as np

from svmsym.api.options import Parameter, chosen_kernel
from svmsym.arguments import checked
from svmsym.data import DataTable
from svmsym.data.options import ReadOptions, TableKeywords
from svmsym.data.reading import Data
from svmsym.data.spelling import counted, listed
from svmsym.errors import InputError, UnsupportedError, within_memory
from svmsym.language.library import ProblemLike, load_problem
from svmsym.language.numbers import parse_number
from svmsym.language.problem import Problem
from svmsym.models.examples import Examples
from svmsym.models.fitting import DEFAULT_TOLERANCE, FitOptions
from svmsym.models.kernel import PRECOMPUTED, KernelChoice
from svmsym.models.learner import learner_of
from svmsym.solving.options import require_tolerance
from svmsym.training.folds import FOLDS
from svmsym.training.measures import ScoreName, baseline, measure_for
from svmsym.training.prediction import labelled_table, predictions, require_probabilities
from svmsym.training.reading import ClassWeight, read_training_set
from svmsym.training.search import FoldScores, Progress, make_folds, search
from svmsym.training.training import DEFAULT_PROBLEM, Setting, fit
from svmsym.training.tuning_report import Tuning, ranked_cells
from svmsym.wording import option

COSTS = tuple(2.0**power for power in range(-5, 16, 2))
GAMMAS = tuple(2.0**power for power in range(-15, 4, 2))
"""The grids of Hsu, Chang and Lin's guide, which Leon (2014) cites. Zjevík (2011) too steps γ in
powers of 2 from 2⁻¹⁵."""

MOST_CELLS = 100_000

Grid = Mapping[str, Parameter | Sequence[Parameter]]


@checked
@within_memory()
def tune(
    data: Data,
    problem: ProblemLike = DEFAULT_PROBLEM,
    *,
    test: Data | None = None,
    given: Setting | None = None,
    grid: Grid | None = None,
    kernel: str | Sequence[str] | None = None,
    gamma: Parameter | Sequence[Parameter] = None,
    degree: Parameter | Sequence[Parameter] = None,
    coef0: Parameter | Sequence[Parameter] = None,
    folds: int = FOLDS,
    seed: int = 0,
    score: ScoreName | None = None,
    class_weight: ClassWeight = None,
    probability: bool = False,
    multi_class: str = "ovo",
    tol: float = DEFAULT_TOLERANCE,
    jobs: int = -1,
    cluster: str | None = None,
    progress: Progress | None = None,
    **reading: Unpack[TableKeywords],
) -> Tuning:
    """Score each kernel with each setting by k-fold cross-validation, and refit the best.

    Other arguments are those of `train`. The kernel and its parameters take lists too.

    Args:
        test: Data on which only the refitted model is scored.
        grid: The values to try, by given. The problem's first positive number, such as C, runs
            over 2⁻⁵, 2⁻³, …, 2¹⁵ unless it is here or in `given`.
        kernel: By default that of the problem's `kernel` line, or else "linear" and "rbf".
        gamma: By default 2⁻¹⁵, 2⁻¹³, …, 2³.
        score: What is compared; by default "accuracy", or for a regression "mse".
        jobs: The number of jobs that run at once, or −1 for one a core.
        cluster: The address of a Dask scheduler, whose workers then run the jobs.
    """
    require_tolerance(tol)
    if not jobs:
        raise InputError(f"{option('jobs')} cannot be 0; -1 runs one job on each core")
    if not 0 <= seed < 2**32:
        raise InputError(f"{option('seed')} is from 0 to 2^32 − 1, not {seed}")
    primal, given = load_problem(problem), given or {}
    settings = _settings(primal, given, grid or {})
    how = ReadOptions.of(reading)
    usual = dict.fromkeys(["linear", learner_of(primal).usual_kernel])
    names = _listed(kernel or primal.kernel or list(usual))
    kernels = _kernels(names, GAMMAS if gamma is None else gamma, degree, coef0)
    _require_cells(len(kernels) * len(settings))
    first = {**given, **settings[0]}
    rows = read_training_set(primal, data, first, kernels, how, multi_class, class_weight)
    examples, table = rows.unscaled, rows.table
    if examples.rule == "novelty":
        raise UnsupportedError("this problem has no label, so there is no score to search by")
    if probability:
        require_probabilities(examples.rule)
    options, measure = FitOptions(tol, compiled=False), measure_for(examples, score, folds)
    test_table = None
    if test is not None:
        # Read now, so that a faulty file is refused before the search and not after it.
        test_table = labelled_table(
            table.encoding,
            examples.names,
            test,
            how.header,
            not examples.classes,
            rows.is_precomputed,
            examples.classes,
        )

    parts = make_folds(rows, folds, seed)
    found = search(
        parts,
        kernels,
        settings,
        options,
        measure=measure,
        jobs=jobs,
        cluster=cluster,
        progress=progress,
    )
    scores = np.array([[fold.scores for fold in own] for own in found]).transpose(2, 0, 1)
    failures = _failures(found)
    if not (ranked := ranked_cells(scores.mean(axis=2), measure)):
        raise UnsupportedError(f"no setting gave a model on every fold: {min(failures.items())[1]}")
    best = ranked[0]
    refit = fit(rows.with_givens(settings[best[0]]), kernels[best[1]], options, probability)
    return Tuning(
        tuple({name: float(value) for name, value in setting.items()} for setting in settings),
        tuple({"kernel": own.name, **own.parameters} for own in kernels),
        scores,
        measure,
        failures,
        best,
        refit,
        None if test_table is None else predictions(refit.model, test_table),
        tuple(_notes(examples, table, scores.shape, measure, seed)),
        baseline(measure, parts),
    )


def _listed(value: Any) -> list[Any]:
    return list(value) if np.ndim(value) else [value]


def _require_cells(count: int) -> None:
    if not 0 < count <= MOST_CELLS:
        raise InputError(f"a grid has from 1 to {MOST_CELLS:,} settings, not {count:,}")


def _settings(problem: Problem, given: Setting, grid: Grid) -> list[Setting]:
    """The first given rises in the innermost loop, where each solve starts from the last."""
    axes: dict[str, Any] = dict(grid)
    if both := set(grid) & set(given):
        raise InputError(f"{both.pop()} is both set and searched")
    symbols = (declaration.symbol for declaration in problem.givens)
    costs = [s.name for s in symbols if s.kind == "positive" and not s.sets and not s.ends]
    if costs and costs[0] not in given:
        axes = {costs[0]: COSTS, **axes}
    names = list(axes)[::-1]
    _require_cells(prod(map(np.size, axes.values())))
    values = [sorted({parse_number(v, name) for v in _listed(axes[name])}) for name in names]
    return [dict(zip(names, cell, strict=True)) for cell in product(*values)]


def _kernels(names: list[str], *parameters: Any) -> list[KernelChoice]:
    """Each kernel with each choice of the parameters that it has."""
    lists, kernels = [*map(_listed, parameters)], {}
    _require_cells(len(names) * prod(map(len, lists)))
    for name, gamma, degree, coef0 in product(names, *lists):
        kernel = (
            KernelChoice(name)
            if name == PRECOMPUTED
            else KernelChoice.of(chosen_kernel(name, gamma, degree, coef0))
        )
        kernels[name, *kernel.parameters.items()] = kernel
    return list(kernels.values())


def _failures(found: list[list[FoldScores]]) -> dict[tuple[int, int], str]:
    return {
        (setting, kernel): reason
        for kernel, outcomes in enumerate(found)
        for outcome in outcomes
        for setting, reason in outcome.failures.items()
    }


def _notes(
    examples: Examples, table: DataTable, shape: tuple[int, ...], measure: str, seed: int
) -> Iterator[str]:
    settings, folds = counted(shape[0] * shape[1], "setting"), shape[2]
    kind = "stratified folds" if examples.classes else "folds"
    yield f"Tried {settings} on {folds} {kind}, shuffled with the seed {seed}."
    if table.encoding.scaling or table.encoding.target:
        yield "Each fold has a scaling fitted on its own training rows."
    if table.filled is not table.unscaled:
        yield "A fold's gaps are filled from its training rows alone."
    sizes = np.bincount(examples.targets).tolist() if examples.classes else []
    if rare := [name for name, size in zip(examples.classes, sizes, strict=True) if size < folds]:
        yield f"Classes of fewer rows than folds are missing from some: {listed(rare)}."
    if measure == "F1" and len(examples.classes) == 2:
        yield f"F1 is that of the class {listed(examples.classes[1:])}."
    unit = ", in percent" if examples.classes else ""
    yield f"A cell is the {measure} on the held-out rows{unit}. Denser is better, and * is best."
