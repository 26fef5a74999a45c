"""The five estimators give what scikit-learn's LIBSVM gives, attribute for attribute."""

import numpy as np
import pytest
from scipy import sparse
from sklearn import datasets, svm
from sklearn.multiclass import OneVsRestClassifier

import svmsym
from numeric.kernel import dense
from svmsym.models import stacks

TOL = 1e-7
WEIGHTS = np.random.default_rng(0).uniform(0.5, 2, 240)


def blobs(classes, count=240):
    return datasets.make_blobs(count, 5, centers=classes, center_box=(-1, 1), random_state=1)


def both(name, **parameters):
    return (getattr(package, name)(tol=TOL, **parameters) for package in (svmsym, svm))


def outputs(model, x):
    return getattr(model, "decision_function", model.predict)(x)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["unweighted", "weighted"])
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize(
    ("name", "classes"),
    [
        ("SVC", 2),
        ("SVC", 4),
        ("NuSVC", 2),
        ("NuSVC", 4),
        ("SVR", 3),
        ("NuSVR", 3),
        ("OneClassSVM", 1),
    ],
)
def test_fitted_attributes_match(name, classes, kernel, weights, form):
    x, y = blobs(classes)
    y = y + np.sin(x[:, 0]) if "SVR" in name else y
    x = form(x + (name == "OneClassSVM"))
    more = {"nu": 0.83} if name == "NuSVC" else {}
    ours, theirs = (m.fit(x, y, weights) for m in both(name, kernel=kernel, coef0=1, **more))
    close = {"abs": 1e-3 * max(1, abs(theirs.intercept_).max())}
    assert outputs(ours, x) == pytest.approx(outputs(theirs, x), **close)
    assert ours.intercept_ == pytest.approx(theirs.intercept_, **close)
    assert list(ours.support_) == list(theirs.support_)
    assert list(ours.n_support_) == list(theirs.n_support_)
    assert dense(ours.support_vectors_) == pytest.approx(dense(theirs.support_vectors_))
    assert dense(ours.dual_coef_) == pytest.approx(dense(theirs.dual_coef_), abs=5e-3)
    assert sparse.issparse(ours.dual_coef_) == sparse.issparse(theirs.dual_coef_)
    assert np.shape(ours.n_iter_) == np.shape(theirs.n_iter_)
    if kernel == "linear":
        assert dense(ours.coef_) == pytest.approx(dense(theirs.coef_), **close)


@pytest.mark.parametrize(
    "parameters",
    [
        {"decision_function_shape": "ovo"},
        {"break_ties": True},
        {"class_weight": "balanced"},
        {"class_weight": {0: 3.0, 2: 0.5}},
        {"gamma": "auto"},
        {"gamma": 0.01, "kernel": "sigmoid"},
        {"kernel": lambda x, z: (x @ z.T + 1) ** 2 / 10},
    ],
    ids=lambda parameters: next(iter(parameters)),
)
def test_options_mean_the_same(parameters):
    x, y = blobs(4, 230)
    ours, theirs = (model.fit(x, y) for model in both("SVC", **parameters))
    assert ours.decision_function(x) == pytest.approx(theirs.decision_function(x), abs=1e-3)
    assert list(ours.predict(x)) == list(theirs.predict(x))


@pytest.mark.parametrize("name", ["SVC", "NuSVR"])
def test_a_precomputed_kernel_means_the_same(name):
    x, y = blobs(3)
    matrix = (x @ x[:200].T + 1) ** 2 / 10
    ours, theirs = (m.fit(matrix[:200], y[:200]) for m in both(name, kernel="precomputed"))
    assert outputs(ours, matrix[200:]) == pytest.approx(outputs(theirs, matrix[200:]), abs=1e-3)


@pytest.mark.parametrize("name", ["SVC", "NuSVC", "SVR"])
def test_machines_too_large_for_one_block_match_too(name, monkeypatch):
    monkeypatch.setattr(stacks, "STACKED_ROWS", 3000)
    x, y = blobs(3, 3300 if "SVC" in name else 1200)
    more = {"nu": 0.8} if name == "NuSVC" else {}
    ours, theirs = (model.fit(x, y) for model in both(name, **more))
    assert outputs(ours, x[:200]) == pytest.approx(outputs(theirs, x[:200]), abs=1e-3)


@pytest.mark.parametrize("multilabel", [False, True])
def test_one_against_the_rest_matches_the_wrapper(multilabel):
    x, y = blobs(4)
    y = np.column_stack([y % 2, y > 1, y == 0]) if multilabel else y
    ours = svmsym.SVC(tol=TOL, multi_class="ovr").fit(x, y)
    theirs = OneVsRestClassifier(svm.SVC(tol=TOL)).fit(x, y)
    assert ours.decision_function(x) == pytest.approx(theirs.decision_function(x), abs=1e-3)
    assert (ours.predict(x + 0.1) == theirs.predict(x + 0.1)).all()


@pytest.mark.parametrize("name", ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"])
def test_every_parameter_of_scikit_learn_is_taken(name):
    theirs = getattr(svm, name)().get_params()
    assert getattr(svmsym, name)(**theirs).get_params().items() >= theirs.items()
