import gzip

import numpy as np
import pytest

import svmsym
from svmsym.data.givens import load_instance

X = [[0, 0], [1, 0], [3, 3]]


def bound(name, data, **settings):
    return load_instance(svmsym.load_problem(name), data, settings)


def test_a_setting_wins_over_the_data_and_the_data_over_a_default():
    data = {"x": X, "y": [-1, -1, 1]}
    assert bound("soft-margin", data).floats["C"] == 1
    assert bound("soft-margin", data | {"C": 2}).floats["C"] == 2
    assert bound("soft-margin", data | {"C": 2}, C="1/4").floats["C"] == 0.25
    assert bound("weighted", data, C="3").floats["C"].tolist() == [3, 3, 3]


@pytest.mark.parametrize("labels", [[0, 0, 1], [9, 9, 10], ["no", "no", "yes"], [-1, -1, 1]])
def test_the_greater_of_two_labels_is_plus_one(labels):
    assert bound("hard-margin", {"x": X, "y": labels}).floats["y"].tolist() == [-1, -1, 1]


@pytest.mark.parametrize(
    ("name", "text", "wanted"),
    [
        ("soft-margin", "a,b,class\n0,0,no\n1,0,no\n3,3,yes\n", {"x": X, "y": [-1, -1, 1]}),
        ("epsilon-svr", "0.5 1:0\n1 1:1\n2 1:3 2:3\n", {"x": X, "y": [0.5, 1, 2]}),
        ("lasso", "0,0,1\n1,0,2\n3,3,3\n", {"x": X, "y": [1, 2, 3]}),
        ("one-class", "0,0\n1,0\n3,3\n", {"x": X}),
        ("crammer-singer", "0,0,b\n1,0,c\n3,3,a\n", {"x": X, "Y": np.eye(3)[[1, 2, 0]].tolist()}),
    ],
)
def test_a_table_binds_by_type_and_shape(name, text, wanted, tmp_path):
    path = tmp_path / "table.gz"
    path.write_bytes(gzip.compress(text.encode()))
    floats = bound(name, path).floats
    assert {key: floats[key].tolist() for key in wanted} == wanted


@pytest.mark.parametrize(
    ("name", "words"), [("rank-svm", "v has no value"), ("weighted", "C has no value")]
)
def test_a_table_does_not_stand_for_a_second_given(name, words, tmp_path):
    (tmp_path / "t.csv").write_text("0,0,1\n1,1,-1\n")
    with pytest.raises(svmsym.InputError, match=words):
        bound(name, tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"y": [1, -1]}, "y has 2 entries over N, but x gives 3"),
        ({"y": [1, 2, 3]}, "exactly two classes.*`svmsym train` takes any number"),
        ({"y": ["a", None, "b"]}, r"the label y\[2\] is missing"),
        ({"y": ["a", "b", np.nan]}, r"the label y\[3\] is missing"),
        ({"y": [1, "a", 2]}, r"mix words and numbers: y\[2\] is 'a', but y\[1\] is 1"),
        ({"x": 3}, "nothing fixes the dimension of the vector x"),
        ({"x": [[0, 0], [1], [3, 3]]}, "differ in length"),
        ({"x": [[0, 0], [1, None], [3, 3]]}, r"x\[2, 2\] must be a number"),
        ({"x": [[0, 0], [1, np.nan], [3, 3]]}, r"x\[2, 2\] must be a finite number"),
        ({"x": [[0, 0], [1, "a"], [3, 3]]}, r"x\[2, 2\]"),
        ({"x": [], "y": []}, "has no entries"),
        ({"C": 0}, "C must be positive"),
        ({"C": [1, 2]}, "C must be one number"),
        ({"c": 10}, "Did you mean C"),
    ],
)
def test_bad_data_name_the_given_and_the_place(change, words):
    with pytest.raises(svmsym.InputError, match=words):
        bound("soft-margin", {"x": X, "y": [-1, -1, 1]} | change)


def test_training_is_not_suggested_for_a_sign_that_is_no_label():
    problem = "index i in N\ngiven s[i]: sign\nfind u[i]\nminimize sum[i]((u[i] - s[i])^2)"
    with pytest.raises(svmsym.InputError, match=r"its labels are: 1, 2, 3$"):
        bound(problem, {"s": [1, 2, 3]})


def test_the_hints_for_an_open_size_work():
    problem = "find w: vector\nminimize dot(w, w)"
    with pytest.raises(svmsym.InputError, match=r'dimension of w.*`R\^n`.*"n": 3'):
        bound(problem, {})
    assert bound(problem.replace("vector", "R^n"), {}, n=3).sizes["n"] == 3
    problem = "index i in K - 4\nfind u[i]\nminimize sum[i](u[i]^2)"
    with pytest.raises(svmsym.InputError, match='"K": 5'):
        bound(problem, {})
    assert bound(problem, {}, K=5).sizes["K - 4"] == 1


def with_loss(loss):
    return f"""
        index i in N
        given x[i]: vector, y[i], c = 1
        find w: vector
        minimize dot(w, w) + {loss}
        predict dot(w, x)
    """


@pytest.mark.parametrize(
    ("loss", "words"),
    [
        ("sum[i](((y[i] - dot(w, x[i]))/y[i])^2)", r"1/y\[i\] has no value at i = 2$"),
        ("sum[i]((log(y[i]) - dot(w, x[i]))^2)", r"log\(y\[i\]\) has no value at i = 2, nor at 1 "),
        ("sum[i]((sqrt(y[i]) - dot(w, x[i]))^2)", "has no value at i = 3$"),
        ("sum[i]((y[i]^(3/2) - dot(w, x[i]))^2)", "has no value at i = 3$"),
        ("sum[i]((y[i]/(c - 1) - dot(w, x[i]))^2)", r"1/\(c - 1\) has no value$"),
    ],
)
def test_data_outside_the_domain_of_a_formula_are_refused(loss, words):
    with pytest.raises(svmsym.InputError, match=words):
        svmsym.solve(with_loss(loss), {"x": X, "y": [2, 0, -1]})
    with pytest.raises(svmsym.InputError, match=words):
        svmsym.estimator(with_loss(loss)).fit(X, [2, 0, -1])


@pytest.mark.parametrize(
    "loss",
    [
        "sum[i: y[i] > 0]((log(y[i]) - dot(w, x[i]))^2)",
        "sum[i]((y[i] - dot(w, x[i]))^2 + y[i]*log(y[i]))",
    ],
)
def test_a_formula_needs_no_value_where_it_does_not_count(loss):
    assert svmsym.solve(with_loss(loss), {"x": X, "y": [2, 0, 1]}).status == "optimal"
