import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import svmsym

FILES = Path(__file__).with_name("libsvm")
WRITTEN_BY_LIBSVM = {
    "c-svc": "two",
    "multi-class": "three",
    "linear": "three",
    "poly": "two",
    "sigmoid": "two",
    "nu-svc": "three",
    "one-class": "two",
    "epsilon-svr": "real",
    "nu-svr": "real",
}
EXPORTED = [
    ("soft-margin", "two", {}),
    ("soft-margin", "three", {}),
    ("soft-margin", "three", {"kernel": "linear"}),
    ("soft-margin", "two", {"kernel": "poly", "degree": 2, "coef0": 1}),
    ("soft-margin", "two", {"kernel": "sigmoid", "gamma": 0.2, "coef0": -0.5}),
    ("nu-svc", "three", {}),
    ("epsilon-svr", "real", {}),
    ("lasso", "real", {}),
    ("one-class", "two", {}),
    ("svdd", "two", {}),
]


def predicted(model, data):
    return svmsym.predict(model, FILES / f"{data}.test").labels.astype(float)


@pytest.mark.parametrize(("name", "data"), WRITTEN_BY_LIBSVM.items())
@pytest.mark.parametrize("format", [None, "svmsym", "libsvm"])
def test_a_model_of_libsvm_predicts_as_svm_predict_did(name, data, format, tmp_path):
    model = FILES / f"{name}.model"
    if format:
        svmsym.save_model(svmsym.load_model(model), model := tmp_path / "copy", format)
    assert predicted(model, data) == pytest.approx(np.loadtxt(FILES / f"{name}.out"), abs=1e-12)


@pytest.mark.skipif(not shutil.which("svm-predict"), reason="needs svm-predict, of libsvm-tools")
@pytest.mark.parametrize(("problem", "data", "options"), EXPORTED)
def test_svm_predict_agrees_with_an_exported_model(problem, data, options, here):
    model = svmsym.train(FILES / f"{data}.train", problem, **options).model
    svmsym.save_model(model, "model", "libsvm")
    subprocess.run(["svm-predict", "-q", FILES / f"{data}.test", "model", "out"], check=True)
    assert np.ptp(np.loadtxt("out")) > 0
    assert predicted(model, data) == pytest.approx(np.loadtxt("out"), abs=1e-10)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_an_exported_model_keeps_end_features_that_no_vector_uses(kernel, here):
    Path("train").write_text("1 0:0 1:1 2:0\n-1 1:-1\n1 1:3\n")
    Path("test").write_text("1 0:2 1:1\n-1 1:-2 2:1\n")
    model = svmsym.train("train", kernel=kernel).model
    svmsym.save_model(model, "model", "libsvm")
    for data in ("test", [[2, 1, 0], [0, -2, 1]]):
        exported, own = (svmsym.predict(m, data).values for m in ("model", model))
        assert exported == pytest.approx(own)


def test_index_zero_is_a_feature_that_the_vectors_of_libsvm_may_lack(here):
    header = "svm_type epsilon_svr\nkernel_type rbf\ngamma 1\nnr_class 2\ntotal_sv 1\nrho 0\n"
    Path("model").write_text(f"{header}SV\n1 1:1\n")
    Path("test").write_text("0 0:2 1:1\n0 1:1\n")
    assert svmsym.predict("model", "test").labels == pytest.approx([np.exp(-4), 1])


@pytest.mark.skipif(not shutil.which("svm-train"), reason="needs svm-train, of libsvm-tools")
@pytest.mark.parametrize(("options", "data"), [("-t0", "three"), ("-s1", "two"), ("-s3", "real")])
def test_tables_for_probabilities_survive_both_formats(options, data, here):
    train = ["svm-train", "-q", "-b", "1", options[:2], options[2:]]
    subprocess.run([*train, FILES / f"{data}.train", "first"], check=True)
    svmsym.save_model(svmsym.load_model("first"), "own")
    svmsym.save_model(svmsym.load_model("own"), "last", "libsvm")
    for model in ("first", "last"):
        predict = ["svm-predict", "-q", "-b", "1", FILES / f"{data}.test"]
        subprocess.run([*predict, model, f"{model}.out"], check=True)
    first, last = (np.loadtxt(f"{model}.out", skiprows=1) for model in ("first", "last"))
    assert last == pytest.approx(first, abs=1e-5)


def test_the_user_is_told_whether_values_past_the_training_width_count():
    for scale, counts in ((None, True), ("minmax", False)):
        model = svmsym.train(FILES / "two.train", scale=scale).model
        notes = " ".join(svmsym.predict(model, FILES / "two.test").notes)
        assert "Left out 8 values past index 3" in notes
        assert ("still count" in notes) == counts


@pytest.mark.parametrize(
    ("data", "options", "reason"),
    [
        (FILES / "two.train", {"scale": "minmax"}, "the scaling"),
        ("weather.csv", {}, "nominal columns"),
        ("weather.csv", {"ignore": ["outlook", "windy"]}, "'stay in' is not"),
        (FILES / "three.train", {"multi_class": "ovr"}, "the largest value wins"),
        (FILES / "two.train", {"problem": "svdd", "kernel": "linear"}, "more than a sum"),
        (FILES / "two.train", {"kernel": "1/(1 + norm(x - z)^2)"}, "its kernels are"),
    ],
)
def test_what_the_format_cannot_express_is_not_exported(data, options, reason, here):
    with pytest.raises(svmsym.UnsupportedError, match=reason):
        svmsym.save_model(svmsym.train(data, **options).model, "model", "libsvm")
    assert not Path("model").exists()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-4], "cut short"),
        (lambda text: text[: text.rindex("\n", 0, -1) + 1], "total_sv is"),
        (lambda text: text.replace("rbf", "precomputed"), "line 2: kernel_type is 'precomputed'"),
        (lambda text: text.replace("gamma 0.5", "gamma nan"), "line 3: expected 1 finite number"),
        (lambda text: text.replace("nr_class 3", "nr_class 4"), "line 6: expected 6"),
        (lambda text: text.replace("nr_sv ", "nr_sv 1"), "nr_sv adds up to"),
        (lambda text: text.replace("rho", "rh"), "has no rho"),
        (lambda text: text.replace("label 7 -2", "label 7 7"), "labels .* differ"),
        (lambda text: text.replace(" 2:", " 2:x", 1), "line 10: feature 2"),
    ],
)
def test_a_damaged_model_of_libsvm_is_refused(damage, message, tmp_path):
    (tmp_path / "model").write_text(damage((FILES / "multi-class.model").read_text()))
    with pytest.raises(svmsym.InputError, match=message):
        svmsym.load_model(tmp_path / "model")
