from pathlib import Path

import numpy as np
import pytest
from sklearn import svm
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import svmsym

SMALL = {"kernel": "rbf", "gamma": [0.1, 2], "grid": {"C": [0.1, 1, 10, 100]}, "folds": 3}


def written(path, points, labels):
    np.savetxt(path, np.column_stack([points, labels]), "%.6f", ",")
    return path


def scores_of(make, points, labels, splitter, scoring=None):
    folds = splitter(3, shuffle=True, random_state=0)
    return np.array(
        [
            [
                cross_val_score(
                    make(C=C, gamma=g, tol=1e-6), points, labels, cv=folds, scoring=scoring
                )
                for g in SMALL["gamma"]
            ]
            for C in SMALL["grid"]["C"]
        ]
    )


@pytest.mark.parametrize("classes", [2, 3])
def test_every_fold_of_every_cell_scores_as_in_scikit_learn(classes, blobs):
    points, labels = blobs(120, classes)
    tuning = svmsym.tune({"x": points, "y": labels}, tol=1e-6, **SMALL)
    expected = scores_of(svm.SVC, points, labels, StratifiedKFold)
    assert tuning.scores == pytest.approx(expected)
    assert tuning.best_score == pytest.approx(expected.mean(axis=2).max())
    assert tuning.refit.givens["C"] == tuning.best_parameters["C"]
    assert tuning.model.kernel.parameters["gamma"] == tuning.best_parameters["gamma"]


def test_scaling_is_fitted_inside_each_fold_and_the_least_error_wins(blobs, here):
    points = blobs(90)[0].round(6)
    points[0], targets = 9, np.sin(points[:, 1]).round(6)
    path = written("data.csv", points, targets)
    tuning = svmsym.tune(path, "epsilon-svr", scale="minmax", tol=1e-6, **SMALL)

    def make(**parameters):
        return make_pipeline(MinMaxScaler(), svm.SVR(**parameters))

    expected = -scores_of(make, points, targets, KFold, "neg_mean_squared_error")
    assert tuning.scores == pytest.approx(expected, rel=5e-3)
    assert tuning.best_score == tuning.means.min()


def test_the_test_data_give_the_final_score_and_nothing_else(blobs):
    (points, labels), (new, truth) = blobs(90), blobs(50, seed=1)
    right, wrong = (
        svmsym.tune({"x": points, "y": labels}, test={"x": new, "y": y}, **SMALL)
        for y in (truth, 1 - truth)
    )
    assert (right.scores == wrong.scores).all()
    assert right.test.score.accuracy == pytest.approx(1 - wrong.test.score.accuracy)
    assert right.test.score.accuracy > 0.7


def test_the_default_grid_is_exponential_and_progress_reaches_its_end(blobs):
    (points, labels), calls = blobs(40), []
    tuning = svmsym.tune({"x": points, "y": labels}, folds=2, progress=lambda *c: calls.append(c))
    assert [np.log2(setting["C"]) for setting in tuning.settings] == [*range(-5, 16, 2)]
    assert tuning.kernels[0] == {"kernel": "linear"}
    assert [np.log2(kernel["gamma"]) for kernel in tuning.kernels[1:]] == [*range(-15, 4, 2)]
    assert calls == [(done, 22) for done in range(1, 23)]


def test_a_setting_without_a_model_is_reported_and_never_chosen(blobs):
    points, labels = blobs(30)
    data, options = {"x": points, "y": labels}, {"kernel": "rbf", "gamma": "scale", "folds": 2}
    tuning = svmsym.tune(data, "nu-svc", grid={"nu": [0.5, 2]}, **options)
    assert tuning.best_parameters["nu"] == 0.5
    assert list(tuning.failures) == [(1, 0)]
    assert "1 setting gave no model" in str(tuning)
    assert tuning.to_json()["scores"][1] == [[None, None]]
    with pytest.raises(svmsym.UnsupportedError, match="no setting gave a model"):
        svmsym.tune(data, "nu-svc", grid={"nu": [2]}, **options)


def test_a_given_called_gamma_is_searched_apart_from_the_kernels_gamma(blobs):
    points, labels = blobs(40)
    options = {"kernel": "rbf", "gamma": [1e-4, 1e-3, 0.1], "grid": {"gamma": [0.5]}, "folds": 2}
    tuning = svmsym.tune({"x": points, "y": labels}, "ls-svm", **options)
    assert tuning.best_parameters["given gamma"] == tuning.refit.givens["gamma"] == 0.5
    assert tuning.best_parameters["gamma"] == tuning.model.kernel.parameters["gamma"] != 0.5


def test_a_class_of_one_row_is_missed_in_its_fold_and_named(blobs):
    points, labels = blobs(60)
    points, labels = (
        np.vstack([[9] * 4, points + 9 * labels[:, None] * [1, -1, 0, 0]]),
        [-1, *labels],
    )
    tuning = svmsym.tune({"x": points, "y": labels}, kernel="linear", grid={"C": [1]}, folds=3)
    assert np.sort(tuning.scores.ravel()) == pytest.approx([20 / 21, 1, 1])
    assert "missing from some: '-1'" in " ".join(tuning.notes)


@pytest.mark.parametrize(("threads", "processes"), [(1, False), (2, True)])
def test_a_dask_cluster_runs_the_jobs_and_gives_the_same_scores(threads, processes, blobs, here):
    distributed = pytest.importorskip("distributed")
    path = written("data.csv", *blobs(90))
    with (
        distributed.LocalCluster(
            n_workers=1,
            threads_per_worker=threads,
            processes=processes,
            protocol="tcp://",
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=Path("dask").resolve(),
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        far = svmsym.tune(path, cluster=cluster.scheduler_address, **SMALL)
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(executed.values()) >= 6
    assert (far.scores == svmsym.tune(path, **SMALL).scores).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "2 folds or more"),
        ({"folds": 4}, "the 3 rows of the largest class"),
        ({"problem": "one-class"}, "no score to search by"),
        ({"grid": {"C": [1, "x"]}}, "C must be a finite number"),
        ({"grid": {"C": range(1, 200_000)}}, "from 1 to 100,000 settings"),
        ({"grid": {"C": [1]}, "given": {"C": 1}}, "both set and searched"),
        ({"test": {"x": np.eye(5)}}, "the test data have no labels"),
    ],
)
def test_a_search_that_cannot_be_made_is_refused(options, message, here):
    with pytest.raises(svmsym.SvmsymError, match=message):
        svmsym.tune("weather.csv", **options)
