import io
import json
import re
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import svmsym

KEPT = Path(__file__).with_name("version-1")
"""Files of the first release, with what they predicted then. They must never be written again."""


def rewritten(path, member, change):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile("changed", "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return "changed"


def with_header(**changes):
    return "model.json", lambda text: json.dumps(json.loads(text) | changes)


def with_array(name, array):
    np.save(stream := io.BytesIO(), array)
    return f"t1/{name}.npy", lambda _: stream.getvalue()


@pytest.mark.parametrize("name", ["votes", "largest", "novelty", "estimate"])
def test_a_file_of_version_1_predicts_as_it_did(name):
    expected = json.loads((KEPT / "predictions.json").read_text())[name]
    found = svmsym.predict(KEPT / f"{name}.model", KEPT / expected["data"])
    assert found.values == pytest.approx(np.array(expected["values"]), abs=1e-12)
    assert found.labels.tolist() == pytest.approx(expected["predictions"], abs=1e-12)


@pytest.mark.parametrize("name", ["probabilities", "polynomial", "line", "multi-label"])
def test_a_file_of_version_2_predicts_as_it_did(name):
    folder = KEPT.with_name("version-2")
    expected = json.loads((folder / "predictions.json").read_text())[name]
    model = svmsym.load_model(folder / f"{name}.model")
    found = svmsym.predict(model, expected["rows"])
    assert found.values == pytest.approx(np.array(expected["values"]), abs=1e-12)
    assert found.labels.tolist() == pytest.approx(expected["predictions"], abs=1e-12)
    assert model.certificate.status == "optimal"
    if "probabilities" in expected:
        chances = np.array(expected["probabilities"])
        assert model.probabilities(found.values) == pytest.approx(chances)


def test_a_file_of_version_1_loses_nothing_when_it_is_saved_again(here):
    svmsym.save_model(svmsym.load_model(KEPT / "votes.model"), "again")
    with zipfile.ZipFile(KEPT / "votes.model") as old, zipfile.ZipFile("again") as new:
        before, after = (json.loads(archive.read("model.json")) for archive in (old, new))
        assert after == before | {"version": 2, "certificates": [], "breaks_ties": False}
        assert all(new.read(name) == old.read(name) for name in old.namelist()[1:])


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly", "1/(1 + gamma*norm(x - z)^2)"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_saved_model_gives_the_same_values_and_the_same_file(kernel, form, blobs, here):
    points, labels = blobs(24, 3)
    model = svmsym.train({"x": form(points), "y": labels}, kernel=kernel).model
    svmsym.save_model(model, "first")
    svmsym.save_model(svmsym.load_model("first"), "second")
    assert Path("first").read_bytes() == Path("second").read_bytes()
    before, after = (svmsym.predict(m, points).values for m in (model, "second"))
    assert after == pytest.approx(before, abs=1e-13)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (with_header(version=3), "version 3, and this release reads up to version 2"),
        (with_header(format="other"), "damaged, in its format"),
        (with_header(rule="guess"), "damaged, in its rule"),
        (with_header(classes=["a", "b"]), "damaged, in its t1/intercepts"),
        (with_header(kernel={"name": "rbf", "parameters": {}}), "damaged, in its kernel"),
        (with_header(terms=2), "damaged"),
        (with_header(encoding={}), "damaged"),
        (with_header(formula="t1 + t2"), "t2"),
        (with_array("intercepts", np.array([0, np.nan, 0])), "damaged, in its t1/intercepts"),
        (with_array("intercepts", np.array([None] * 3)), "damaged"),
        (("t1/intercepts.npy", lambda content: content.replace(b"}", b"(", 1)), "damaged"),
        (("model.json", lambda text: re.sub(rb'(?<="label_name": )"\w+"', b"0", text)), "damaged"),
        (with_array("class_sizes", np.array([1, 1, 100])), "damaged, in its class sizes"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(change, message, here):
    with pytest.raises(svmsym.InputError, match=message):
        svmsym.load_model(rewritten(KEPT / "votes.model", *change))


def test_no_cut_and_no_flipped_byte_changes_a_prediction_in_silence(here):
    content, rows = (KEPT / "votes.model").read_bytes(), np.eye(5)
    expected = svmsym.predict(KEPT / "votes.model", rows).values
    for place in range(0, len(content), 17):
        Path("cut").write_bytes(content[:place])
        with pytest.raises(svmsym.InputError):
            svmsym.load_model("cut")
        Path("hit").write_bytes(
            content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :]
        )
        with suppress(svmsym.InputError):
            assert (svmsym.predict("hit", rows).values == expected).all()


def test_predict_loads_no_heavy_library():
    script = (
        "import sys; from svmsym.cli import main; main(sys.argv[1:], standalone_mode=False);"
        "sys.exit(' '.join({'sympy', 'sklearn', 'numba', 'scipy'} & set(sys.modules)) or 0)"
    )
    options = ["predict", "--model", KEPT / "votes.model", "--data", KEPT / "weather.csv"]
    run = subprocess.run([sys.executable, "-c", script, *options], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
