"""Estimators made from problem files."""

import pickle

import numpy as np
import pytest
from sklearn import datasets
from sklearn.model_selection import GridSearchCV

import svmsym

X, Y = datasets.make_blobs(45, 2, centers=3, cluster_std=1.5, random_state=1)
NEW = X[:10] + 0.3


@pytest.mark.parametrize(
    ("problem", "twin", "y"),
    [
        ("soft-margin", svmsym.SVC(), Y == 1),
        ("soft-margin", svmsym.SVC(), Y),
        ("soft-margin", svmsym.SVC(multi_class="ovr"), Y),
        ("epsilon-svr", svmsym.SVR(), Y * 1.0),
    ],
)
def test_a_built_in_problem_gives_the_model_of_its_own_estimator(problem, twin, y):
    model = svmsym.estimator(problem)
    model.set_params(**{"multi_class": twin.multi_class} if hasattr(twin, "multi_class") else {})
    found, wanted = (
        getattr(m, "decision_function", m.predict)(NEW) for m in (model.fit(X, y), twin.fit(X, y))
    )
    assert found == pytest.approx(wanted, abs=1e-4)


def test_the_one_class_estimator_is_the_paper_times_nu_n():
    paper, libsvm = svmsym.estimator("one-class").fit(X), svmsym.OneClassSVM().fit(X)
    assert paper.decision_function(NEW) * 0.5 * len(X) == pytest.approx(
        libsvm.decision_function(NEW), abs=1e-4
    )


@pytest.mark.parametrize("problem", ["crammer-singer", "l1-svm", "logistic"])
def test_a_classifier_learns_named_classes_and_pickles(problem):
    names = np.array(["a", "b", "c"])[Y]
    model = pickle.loads(pickle.dumps(svmsym.estimator(problem).fit(X, names)))
    assert model.score(X, names) > 0.85


def test_fit_takes_a_given_with_a_value_a_row():
    costs = np.linspace(0.1, 2, len(Y))
    found = svmsym.estimator("weighted").fit(X, Y, C=costs).decision_function(NEW)
    assert found == pytest.approx(svmsym.SVC().fit(X, Y, costs).decision_function(NEW), abs=1e-4)


def test_a_search_reaches_a_given():
    search = GridSearchCV(svmsym.estimator("ridge"), {"given__lambda": [1e3, 1e-2]}, cv=2)
    assert search.fit(X, X[:, 0]).best_estimator_.given == {"lambda": 1e-2}


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (svmsym.ProblemClassifier("ridge"), "calls for ProblemRegressor"),
        (svmsym.ProblemClassifier("linear-program"), "`predict` line"),
        (svmsym.ProblemClassifier("hard-margin", kernel="linear"), "infeasible"),
        (svmsym.ProblemClassifier("soft-margin", {"c": 1}), "no given c"),
    ],
)
def test_a_refusal_names_its_cause(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, np.arange(len(X)) % 2)


@pytest.mark.parametrize("problem", ["lasso", "epsilon-svr", "l1-svm", "logistic"])
def test_a_linear_model_has_its_weights(problem):
    model = svmsym.estimator(problem, kernel="linear").fit(X, 1.0 * (Y == 1))
    values = getattr(model, "decision_function", model.predict)(NEW)
    assert NEW @ model.coef_[0] + model.intercept_ == pytest.approx(values)
    assert not hasattr(svmsym.estimator("svdd", kernel="linear").fit(X), "coef_")


def test_a_precomputed_kernel_gives_the_model_of_its_features():
    matrix, rows = (
        svmsym.estimator("crammer-singer", kernel=kernel, tol=1e-7)
        for kernel in ("precomputed", "linear")
    )
    expected = rows.fit(X, Y).decision_function(NEW)
    assert matrix.fit(X @ X.T, Y).decision_function(NEW @ X.T) == pytest.approx(expected, abs=1e-3)


def test_a_two_class_line_that_cannot_change_its_sign_is_refused():
    problem = """
        index i in N
        given x[i]: vector, y[i]: sign
        find w: vector, b
        minimize dot(w, w)/2 + sum[i](log(1 + exp(-y[i]*(dot(w, x[i]) + b))))
        predict 1/(1 + exp(-dot(w, x) - b))"""
    with pytest.raises(svmsym.InputError, match="subtract 1/2"):
        svmsym.estimator(problem).fit(X, Y == 1)
    assert svmsym.estimator(f"{problem} - 1/2").fit(X, Y == 1).score(X, Y == 1) > 0.9
