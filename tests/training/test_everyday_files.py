"""Tables as courses hand them out: identifiers, gaps, and columns of unlike size."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat
from sklearn.impute import SimpleImputer
from sklearn.metrics import get_scorer
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

import svmsym

RANDOM = np.random.default_rng(0)
AGE, PAY = RANDOM.integers(18, 60, 40), RANDOM.integers(15, 150, 40) * 1000
BUYS = np.where(AGE + RANDOM.normal(0, 6, 40) > 45, "yes", "no")
GAPPED = np.where(np.arange(40) % 7 == 0, np.nan, PAY)
X, SERIALS = np.c_[AGE, GAPPED], RANDOM.permutation(40) * 977 + 15_000_001
FAST = {"tol": 1e-7, "folds": 0}

pytestmark = pytest.mark.usefixtures("here")


def table(name="d.csv", header=True, **columns):
    rows = [",".join(map(str, row)) for row in zip(*columns.values(), strict=True)]
    Path(name).write_text("\n".join([",".join(columns)] * header + rows) + "\n")
    return name


def peer(**options):
    return make_pipeline(SimpleImputer(), StandardScaler(), SVC(tol=1e-7, **options))


def test_a_table_is_sifted_filled_and_standardised_and_the_saved_model_remembers():
    path = table(UserID=[*SERIALS, 7], age=[*AGE, 30], pay=[*GAPPED, 1e9], buys=[*BUYS, "?"])
    svmsym.save_model(svmsym.train(path, **FAST), "m")
    found = svmsym.predict("m", path)
    assert found.values[:40, 0] == pytest.approx(peer().fit(X, BUYS).decision_function(X), abs=1e-4)
    assert (len(found.labels), found.score.counts.sum()) == (41, 40)


@pytest.mark.parametrize(
    ("name", "cells", "is_kept"),
    [
        ("PassengerId", range(1, 41), False),
        ("Sample code number", SERIALS, False),
        ("who", [f"person {k}" for k in range(40)], False),
        ("ticket", [f"PC {k}" if k % 4 == 0 else k for k in SERIALS], False),
        ("when", [f"{k % 3 + 1:02}.11.2020" for k in range(40)], False),
        ("nothing", ["NA"] * 40, False),
        ("year", range(1980, 2020), True),
        ("day", range(1, 41), True),
        ("lipid", SERIALS, True),
        ("number of visits", SERIALS, True),
        ("children", ["0", "1", "2", "3+"] * 10, True),
    ],
)
def test_only_what_cannot_be_a_feature_is_left_out_and_it_is_named(name, cells, is_kept):
    path = table(**{name: cells}, age=AGE, buys=BUYS)
    training = svmsym.train(path, folds=0)
    assert (name in training.model.encoding.names) == is_kept
    assert (f"Left out column 1 ({name!r})" in " ".join(training.notes)) != is_kept
    if name in ("PassengerId", "who"):
        assert name in svmsym.train(path, keep=[name], folds=0).model.encoding.names


def test_without_a_header_a_file_to_predict_may_have_the_identifiers_or_the_label():
    features = {f"x{k}": AGE % (50 - k) for k in range(5)}
    model = svmsym.train(table(header=False, id=SERIALS, **features, c=BUYS == "no"), folds=0).model
    whole = svmsym.predict(model, "d.csv").values
    for columns in ({"id": SERIALS} | features, features | {"c": BUYS}, features):
        assert (svmsym.predict(model, table("t", False, **columns)).values == whole).all()


def test_every_row_gets_a_prediction_and_a_new_category_counts_as_a_gap():
    model = svmsym.train(table(age=AGE, town=["a", "b", "north", "a"] * 10, buys=BUYS), folds=0)
    Path("t").write_text("age,town\n30,west\n30,\n,\n30,North\n30,north\n")
    values = svmsym.predict(model, "t").values[:, 0]
    assert len(values) == 5
    assert values[0] == values[1] != values[3] == values[4]
    Path("t").write_text("id,age,town\n1,30,a\n,,\n3,30,b\n,,\n,,\n")
    assert len(svmsym.predict(model, "t").labels) == 3


@pytest.mark.parametrize("score", ["balanced-accuracy", "f1", "auc"])
def test_folds_are_filled_scaled_and_balanced_by_their_own_rows(score):
    y = (BUYS == "yes").astype(int)
    options = {"kernel": "rbf", "gamma": 1, "tol": 1e-7, "class_weight": "balanced"}
    path = table(age=AGE, pay=GAPPED, buys=y)
    tuning = svmsym.tune(path, grid={"C": [1]}, folds=3, score=score, jobs=1, **options)
    scorer = get_scorer({"auc": "roc_auc"}.get(score, score.replace("-", "_")))
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    expected = cross_val_score(
        peer(gamma=1, class_weight="balanced"), X, y, cv=folds, scoring=scorer
    )
    assert tuning.scores.ravel() == pytest.approx(expected)


def test_a_regression_answers_in_the_units_of_its_file_and_so_does_its_export():
    price, rows = 5000.0 * AGE + PAY / 2, np.c_[AGE, PAY]
    path = table(age=AGE, pay=PAY, price=price)
    training = svmsym.train(path, "epsilon-svr", kernel="linear", **FAST)
    svr = make_pipeline(StandardScaler(), SVR(kernel="linear", tol=1e-7))
    standard = svr.fit(rows, (price - price.mean()) / price.std()).predict(rows)
    expected = pytest.approx(price.mean() + price.std() * standard, rel=1e-4)
    report = training.to_json()
    svmsym.save_model(training, "m", "libsvm")
    assert training.fitted.labels == expected
    assert rows @ report["w"][0] + report["b"] == expected
    assert svmsym.predict("m", rows).labels == expected
    with pytest.raises(svmsym.UnsupportedError, match='scale="none"'):
        svmsym.save_model(svmsym.train(path, "epsilon-svr"), "m", "libsvm")


def test_weights_of_rows_and_of_classes_multiply(command):
    weights = np.arange(40) % 3
    table(age=AGE, pay=PAY, w=weights, buys=BUYS)
    line = "train -d d.csv -m m --weight w --class-weight yes=3,no=1/2 --scale none --gamma 1e-9"
    command(f"{line} --tol 1e-7 --folds 0 --probability")
    rows, used = np.c_[AGE, PAY], weights > 0
    svc = SVC(gamma=1e-9, class_weight={"yes": 3, "no": 0.5}, tol=1e-7)
    expected = svc.fit(rows[used], BUYS[used], weights[used]).decision_function(rows)
    found = json.loads(command("predict -m m -d d.csv --probability -f json").stdout)
    assert np.ravel(found["values"]) == pytest.approx(expected, abs=1e-3)
    assert found["classes"] == ["no", "yes"]
    assert (np.diff(np.array(found["probabilities"])[np.argsort(expected), 1]) > -1e-3).all()


def test_a_precomputed_kernel_gives_the_model_and_the_folds_of_its_features():
    z, y = (AGE - 40) / 10, np.where(BUYS == "yes", 1, -1)
    kernel = np.exp(-(np.subtract.outer(z, z) ** 2))
    pairs = (" ".join(f"{j}:{v}" for j, v in enumerate([i, *k])) for i, k in enumerate(kernel, 1))
    Path("k").write_text("".join(f"{c} {row}\n" for c, row in zip(y, pairs, strict=True)))
    training = svmsym.train("k", kernel="precomputed", tol=1e-7)
    plain = svmsym.train({"x": z, "y": y}, gamma=1, tol=1e-7)
    assert svmsym.predict(training, "k").values == pytest.approx(plain.fitted.values, abs=1e-4)
    assert (training.cross_validated.counts == plain.cross_validated.counts).all()


def test_a_model_that_only_remembers_its_rows_is_said_to_have_learnt_nothing():
    training = svmsym.train(table(pay=SERIALS, buys=BUYS), scale="none", gamma=1, given={"C": 10})
    assert training.fitted.score.accuracy == 1
    assert training.cross_validated.accuracy == training.cross_validated.baseline
    assert "has learnt nothing" in training.render("text")


def test_labels_are_scored_in_another_case_but_not_if_none_is_a_class():
    training = svmsym.train(table(age=AGE, buys=BUYS), folds=0)
    dotted = svmsym.predict(training, table(age=AGE, buys=[f"{c.title()}." for c in BUYS]))
    assert dotted.score.accuracy == training.fitted.score.accuracy
    assert svmsym.predict(training, table(age=AGE, buys=AGE % 2)).score is None


def test_solve_names_every_column_that_it_cannot_take():
    path = table(who=[f"person {k}" for k in range(40)], pay=GAPPED, buys=BUYS)
    with pytest.raises(svmsym.InputError, match=r"(?s)2 columns.*'who'.*'pay'"):
        svmsym.solve("soft-margin", path)


@pytest.mark.parametrize("name", ["d.mat", "d.npz"])
def test_arrays_are_paired_by_name_and_not_scaled(name):
    rows, y = np.c_[AGE, PAY], (AGE[:, None] > 40).astype(np.uint8)
    arrays = {"X": rows[:30], "y": y[:30], "Xval": rows[30:], "yval": y[30:]}
    if name == "d.mat":
        savemat(name, arrays)
    else:
        np.savez(name, **{key: array.squeeze() for key, array in arrays.items()})
    assert (svmsym.train(name, folds=0).table.features == rows[:30]).all()
    assert svmsym.read_data(f"{name}:Xval").labels.tolist() == y[30:, 0].tolist()


def test_arff_has_dates_weights_and_any_white_space():
    Path("d").write_text(
        '@relation r\n@attribute t date "yyyy-MM-dd HH:mm"\n@attribute a real\n@attribute c {x,y}\n'
        "@data\n'1970-01-01 00:01'\t2 x {5}\n'1970-01-02 00:00', 4\ty\n"
    )
    read = svmsym.read_data("d")
    assert (read.features.tolist(), read.weights.tolist()) == ([[6e4, 2], [864e5, 4]], [5, 1])
    assert svmsym.train("d").model.encoding.names == ("a",)
    with pytest.raises(svmsym.InputError, match="have weights"):
        svmsym.solve("soft-margin", "d")


@pytest.mark.parametrize(
    "text",
    [
        '"u" "v" "c"\n"1" 1.5 2 a\n"2" 3.5 4 b\n"3" 5.5 6 a\n',
        '1.5   2\t"a"\n3.5   4\t"b"\n5.5   6\t"a"\n',
    ],
)
def test_tables_between_spaces_may_have_row_names_or_a_tab(text):
    Path("d").write_text(text)
    assert svmsym.read_data("d").features.tolist() == [[1.5, 2], [3.5, 4], [5.5, 6]]


LEAST_SQUARES = "sum[i]((y[i] - {f})^2)"


def regression(loss=LEAST_SQUARES, constraints="", predict="dot(w, x) + b"):
    return f"""
        index i in N
        given x[i]: R^d, y[i]
        find w: R^d, b
        minimize dot(w, w)/10^9 + {loss}
        {"subject to" * bool(constraints)} {constraints}
        predict {predict}
    """.format(f="(dot(w, x[i]) + b)")


@pytest.mark.parametrize(
    "problem",
    [
        regression(constraints="{f} >= 0"),
        regression(predict="max(0, dot(w, x) + b)"),
        regression("sum[i](exp({f}) - y[i]*{f})", predict="exp(dot(w, x) + b)"),
        regression("sum[i: y[i] > 0]((y[i] - {f})^2)"),
        regression("sum[i]((log(y[i] + 1) - {f})^2)", predict="exp(dot(w, x) + b) - 1"),
        regression(constraints="sum(w) == 1"),
        regression(constraints="b == 1"),
        regression(constraints="b >= 0"),
        regression(constraints="y[i] - {f} <= 1/2"),
        regression(predict="dot(w, x) + b + 1"),
        regression(LEAST_SQUARES + " + 100*norm(w - 1)^2"),
        regression(constraints="-1/50 <= w <= 1/50"),
        regression("sum[i]((y[i] - dot(w, log(x[i])) - b)^2)", predict="dot(w, log(x)) + b"),
    ],
)
def test_standardising_does_not_change_what_a_problem_says(problem):
    path = table(age=AGE, pay=PAY / 10**4, visits=np.maximum(AGE // 5 - 5, 0))
    usual, plain = (
        svmsym.train(path, problem, kernel="linear", **FAST, **scale).fitted.labels
        for scale in ({}, {"scale": "none"})
    )
    assert usual == pytest.approx(plain, abs=1e-3)


@pytest.mark.parametrize(
    "problem",
    ["lasso", "ridge", "nu-svr", *(regression(constraints=c) for c in ("w >= 0", "norm(w) <= 1"))],
)
def test_a_regression_on_differences_is_standardised(problem):
    training = svmsym.train(table(age=AGE, pay=PAY, price=AGE + PAY), problem, folds=0)
    assert "Standardised the numeric columns and the label" in " ".join(str(training).split())


@pytest.mark.parametrize(("problem", "is_said"), [("ridge", True), ("epsilon-svr", False)])
def test_an_intercept_that_comes_of_centring_is_reported(problem, is_said):
    training = svmsym.train(table(age=AGE, pay=PAY, price=AGE + PAY), problem, folds=0)
    assert any("intercept" in note for note in training.table.notes) == is_said


@pytest.mark.parametrize("problem", ["ordinal", "one-class", "svdd", "nu-svc", "penalised-bias"])
def test_the_columns_of_a_built_in_problem_are_standardised(problem):
    training = svmsym.train(table(age=AGE, pay=PAY, old=1 + (AGE > 40)), problem, folds=0)
    assert any("Standardised" in note for note in training.table.notes)
