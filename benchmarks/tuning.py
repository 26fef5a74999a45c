"""Time `svmsym.tune` against GridSearchCV over scikit-learn's SVC, and print a Markdown table.

Both search the same 11 × 10 grid of C and γ on the same 5 folds with 2 jobs, and refit the best.
Imports, compilation and the start of the peer's processes come before the clock.

    python benchmarks/tuning.py                  # generated data
    python benchmarks/tuning.py splice a5a       # LIBSVM files, compressed or not
    python benchmarks/tuning.py a5a --sample 11  # estimate the peer from 11 of its 110 cells

With --sample the peer runs that many cells, spread evenly over C and γ, on the first fold alone.
Its time is scaled up to the grid and marked ≈. A few cells take most of the time, so the estimate
is rough. In place of its best score, the peer then cross-validates the setting that svmsym chose.
"""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
import numpy as np
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.svm import SVC

import svmsym
from svmsym.data import DataTable
from svmsym.training.tuning import COSTS, GAMMAS

FOLDS, JOBS, SEED = 5, 2, 0
CELLS = len(COSTS) * len(GAMMAS)

Result = TypeVar("Result")


def timed(run: Callable[[], Result]) -> tuple[Result, float]:
    start = time.perf_counter()
    return run(), time.perf_counter() - start


def peer(X: Any, y: Any, grid: Any, splits: Any, refit: bool = True) -> Any:
    return GridSearchCV(SVC(), grid, cv=splits, n_jobs=JOBS, refit=refit).fit(X, y)


def sampled_cells(count: int) -> list[dict[str, list[float]]]:
    """A walk with steps prime to both sides, which visits every cell once in 110 steps."""
    return [
        {"C": [COSTS[4 * n % len(COSTS)]], "gamma": [GAMMAS[3 * n % len(GAMMAS)]]}
        for n in range(count)
    ]


def race(name: str, X: Any, y: Any, sample: int | None) -> str:
    data = {"x": X, "y": y}
    splits = list(StratifiedKFold(FOLDS, shuffle=True, random_state=SEED).split(X, y))
    svmsym.tune(data, kernel="rbf", gamma=GAMMAS[4], grid={"C": [1, 2]}, folds=2, jobs=JOBS)
    ours, seconds = timed(lambda: svmsym.tune(data, kernel="rbf", seed=SEED, jobs=JOBS))
    peer(np.eye(4), [0, 1, 0, 1], {"C": COSTS}, 2)
    if sample is None:
        theirs, peer_seconds = timed(lambda: peer(X, y, {"C": COSTS, "gamma": GAMMAS}, splits))
        mark, score = "", f"{theirs.best_score_:.4f}"
    else:
        cells = peer(X, y, sampled_cells(sample), splits[:1], refit=False).cv_results_
        each = np.mean(cells["mean_fit_time"] + cells["mean_score_time"])
        chosen = {key: [ours.best_parameters[key]] for key in ("C", "gamma")}
        theirs = peer(X, y, chosen, splits, refit=False)
        peer_seconds = each * CELLS * FOLDS / JOBS
        mark, score = "≈ ", f"{theirs.best_score_:.4f} at svmsym's setting"
    times = f"{seconds:.2f} | {mark}{peer_seconds:.1f} | {mark}{peer_seconds / seconds:.1f}"
    return (
        f"| {name} | {X.shape[0]:,} × {X.shape[1]:,} | {times} | {ours.best_score:.4f} | {score} |"
    )


@click.command(help=__doc__)
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--sample", type=click.IntRange(1, CELLS), help="Estimate the peer from N cells.")
@click.option("--rows", type=click.IntRange(50), default=1000, help="Of generated data [1000].")
def main(files: tuple[Path, ...], sample: int | None, rows: int) -> None:
    print("| data | size | svmsym, s | GridSearchCV, s | ratio | best score | the peer's |")
    print("|---|---|---:|---:|---:|---:|---:|")
    if not files:
        X, y = make_classification(rows, 40, n_informative=10, random_state=SEED)
        print(race("generated", X, y, sample))
    for path in files:
        table = svmsym.read_data(path)
        assert isinstance(table, DataTable)
        print(race(path.name.removesuffix(".xz"), table.features, table.labels, sample), flush=True)


if __name__ == "__main__":
    main()
