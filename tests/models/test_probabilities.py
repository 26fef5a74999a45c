"""Probabilities from decision values."""

import subprocess

import numpy as np
import pytest
import sklearn
from sklearn import datasets, metrics
from sklearn.exceptions import NotFittedError

import svmsym
from svmsym.models.classes import pair_members
from svmsym.models.probabilities import probabilities

X, Y = datasets.make_blobs(900, 3, centers=3, center_box=(-2, 2), random_state=0)
CLASSIFIERS = {
    "SVC": svmsym.SVC,
    "NuSVC": svmsym.NuSVC,
    "against the rest": lambda **more: svmsym.SVC(multi_class="ovr", **more),
    "estimator": lambda **more: svmsym.estimator("squared-hinge", **more),
    "all at once": lambda **more: svmsym.estimator("crammer-singer", **more),
    "a free shift": lambda **more: svmsym.estimator("weston-watkins", kernel="linear", **more),
}


def test_coupling_recovers_the_probabilities_behind_consistent_pairs():
    p, (first, second) = np.array([0.1, 0.2, 0.3, 0.4]), pair_members(4)
    log_odds, identity = np.log(p[first] / p[second])[None], np.tile([1.0, 0.0], (6, 1))
    assert probabilities("votes", log_odds, identity, 4)[0] == pytest.approx(p)


@pytest.mark.parametrize("kind", CLASSIFIERS.values(), ids=CLASSIFIERS)
@pytest.mark.parametrize("y", [Y, Y == 1], ids=["three", "two"])
def test_probabilities_beat_the_classes_shares_on_new_rows(kind, y):
    chances = kind(probability=True, random_state=0).fit(X[:150], y[:150]).predict_proba(X[150:])
    shares = np.tile(np.bincount(y) / len(y), (750, 1))
    assert chances.sum(axis=1) == pytest.approx(1)
    assert metrics.log_loss(y[150:], chances) < 0.85 * metrics.log_loss(y[150:], shares)


@pytest.mark.parametrize("labels", [("a", "b"), (1, 0), (5, 1)])
def test_a_class_weight_moves_the_boundary_and_not_the_probabilities(labels):
    y = np.where(Y == 0, *labels)
    model = svmsym.SVC(probability=True, class_weight={labels[0]: 8}, random_state=0)
    model.fit(X[:300], y[:300])
    own = model.predict_proba(X[300:])[:, list(model.classes_).index(labels[0])]
    assert np.mean(model.predict(X[300:]) == labels[0]) > 0.45
    assert own.mean() == pytest.approx(1 / 3, abs=0.05)


@pytest.mark.parametrize("kernel", ["rbf", "precomputed"])
def test_a_class_of_one_row_and_rows_of_no_weight_under_metadata_routing(kernel):
    x, y = X[:60] @ X[:60].T if kernel == "precomputed" else X[:60], np.r_[7, Y[1:60]]
    with sklearn.config_context(enable_metadata_routing=True):
        model = svmsym.SVC(kernel=kernel, probability=True).fit(x, y, np.arange(1, 61) % 3)
    assert np.isfinite(model.predict_log_proba(x)).all()
    assert model.predict_proba(x).shape == (60, 4)


def test_the_unit_of_the_weights_does_not_matter():
    usual, tiny = (
        svmsym.SVC(C=1 / unit, probability=True, random_state=0).fit(X[:90], Y[:90], unit)
        for unit in (1.0, 1e-3)
    )
    assert tiny.predict_proba(X) == pytest.approx(usual.predict_proba(X), abs=1e-3)


def test_a_refit_keeps_no_earlier_calibration():
    model = svmsym.SVC(probability=True).fit(X[:60], Y[:60])
    model.set_params(probability=False).fit(X[:60], 2 - Y[:60]).set_params(probability=True)
    with pytest.raises(NotFittedError, match="probability=False"):
        model.predict_proba(X)


def test_libsvm_gives_the_same_probabilities_from_an_exported_model(needs_program, here):
    model = svmsym.SVC(probability=True, random_state=0).fit(X[:90], Y[:90])
    svmsym.save_model(model, "own")
    svmsym.save_model(svmsym.load_model("own"), "model", "libsvm")
    datasets.dump_svmlight_file(X[:30], Y[:30], "rows", zero_based=False)
    subprocess.run([needs_program("svm-predict"), "-b", "1", "rows", "model", "out"], check=True)
    found = np.loadtxt("out", skiprows=1)[:, 1:]
    assert found == pytest.approx(model.predict_proba(X[:30]), abs=3e-3)
