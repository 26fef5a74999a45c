"""Every public function uses an argument or refuses it, with an `InputError` that names it."""

import inspect
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePath
from typing import get_args, get_type_hints

import numpy as np
import pytest
import sympy

import svmsym
from svmsym import InputError

POINTS = {"x": [[0, 0], [1, 0], [4, 4], [5, 5]], "y": [-1, -1, 1, 1]}
TABLE = "u,v,class\n0,0,a\n1,0,a\n4,4,b\n5,5,b\n"
POSED = {"problem": "soft-margin", "data": POINTS}

CALLS = {
    **dict.fromkeys(("solve", "path", "trace", "compare", "plot_grid"), POSED),
    **{name: {"problem": "soft-margin"} for name in ("derive", "load_problem", "estimator")},
    **{
        name: {"data": POINTS}
        for name in ("perceptron", "adaline", "sgd", "radius_margin", "train")
    },
    **{name: {} for name in ("exercise", "exercise_set")},
    "tune": {"data": POINTS, "folds": 2, "kernel": "linear", "grid": {"C": [1]}},
    "shatter": {"data": {"x": [[0], [1]]}},
    "check_answer": {**POSED, "answer": {"b": 0}},
    "check_working": {"problem": "soft-margin", "working": "w = w\n"},
    "check_dual": {"problem": "soft-margin", "dual": "soft-margin"},
    "problem": {"minimize": sympy.Symbol("t"), "find": ["t"]},
    "kernel": {"expression": "rbf"},
    "example": {"name": "leon-4.2"},
    "gate": {"function": "and"},
    "threshold_unit": {"weights": [1, 1]},
    "pac_bound": {"epsilon": 0.1, "hypotheses": 10},
    "risk_bound": {"samples": 100, "vc_dimension": 3},
    "read_data": {"source": "d.csv"},
    "load_model": {"path": "d.model"},
    "save_model": {"model": None, "path": "other.model"},
    "predict": {"model": "d.model", "data": POINTS},
    "save_exercises": {"exercises": [], "folder": "sheets"},
    "grade": {"exercises": "week", "submissions": "in"},
    "plot": {"result": None},
    "plot_losses": {"problems": ["soft-margin"]},
    "plot_estimator": {"estimator": None, "X": POINTS["x"]},
}
"""The arguments that each function needs."""

OPEN = {
    "problem": {"minimize", "maximize", "predict"},
    "save_model": {"model"},
    "predict": {"model", "data"},
    "plot": {"result"},
    "plot_estimator": {"X", "y"},
}
"""These take too many types to list, and are judged by what they hold."""


@pytest.fixture(scope="module", autouse=True)
def files(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("arguments"))
        Path("d.csv").write_text(TABLE)
        Path("d.json").write_text('{"x": [[0, 0], [4, 4]], "y": [-1, 1]}')
        Path("d.libsvm").write_text("-1 1:0.5\n1 1:4\n")
        Path("s.csv").write_text("text,class\nAAC,a\nGGT,b\n")
        svmsym.save_model(svmsym.train("d.csv", kernel="linear"), "d.model")
        yield


def parameters_of(function):
    names = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is not parameter.VAR_KEYWORD:
            names.append(name)
        elif keywords := get_args(get_type_hints(function)[name]):
            names += get_type_hints(*keywords)
    return names


def test_the_table_has_every_public_function():
    assert set(CALLS) == {n for n in svmsym.__all__ if inspect.isfunction(getattr(svmsym, n))}


@pytest.mark.parametrize("name", CALLS)
def test_an_argument_of_a_wrong_type_is_named(name):
    function = getattr(svmsym, name)
    for parameter in set(parameters_of(function)) - OPEN.get(name, set()):
        arguments = {parameter: object()} | CALLS[name] | {parameter: object()}
        with pytest.raises(InputError, match=f"`{parameter}` must be"):
            function(**arguments)


@pytest.mark.parametrize("name", CALLS)
def test_an_unknown_keyword_is_refused(name):
    with pytest.raises(InputError, match="colour is not"):
        getattr(svmsym, name)(**CALLS[name], colour="red")


@pytest.mark.parametrize(
    "name", [n for n in CALLS if "header" in parameters_of(getattr(svmsym, n)) and n != "read_data"]
)
@pytest.mark.parametrize("keyword", [{"header": False}, {"label": 1}])
def test_a_reading_option_needs_a_file(name, keyword):
    with pytest.raises(InputError, match=f"`{min(keyword)}` would have no effect"):
        getattr(svmsym, name)(**CALLS[name], **keyword)


def solve(data=POINTS, **options):
    return svmsym.solve("soft-margin", data, **options)


def table():
    return svmsym.read_data("d.csv")


REFUSED = {
    "`problem` must be": lambda: svmsym.derive(5),
    "`data` must be": lambda: solve([[0], [1]]),
    "a path, not a Series": lambda: svmsym.train(pytest.importorskip("pandas").Series([1, 2])),
    "`given` must be a mapping": lambda: solve(given="C=1"),
    "`kernel` must be a string": lambda: solve(kernel=3),
    "`tol` must be a number, not 'x'": lambda: solve(tol="x"),
    "`gamma` must be a number": lambda: solve(kernel="rbf", gamma=True),
    "`scale` must be 'minmax', 'standard' or 'none'": lambda: solve("d.csv", scale="nonsense"),
    "`ignore` must be a list": lambda: solve("d.csv", ignore="u"),
    "`folds` must be a whole number, not 2.5": lambda: svmsym.tune("d.csv", folds=2.5),
    "`seed` must be a whole number, not None": lambda: svmsym.exercise(seed=None),
    "`path` must be a string or a path": lambda: svmsym.load_model(None),
    "missing a required argument: 'data'": lambda: svmsym.train(),
    "Did you mean gamma": lambda: solve(gama=1),
    'given={"C"': lambda: solve(C=1),
    "`format` must be": lambda: solve().render("pdf"),
    "`detail` must be": lambda: svmsym.derive("ridge").render("problem", detail=None),
    "`given` must be": lambda: svmsym.derive("ridge").explicit(POINTS, given=3),
    "`kernel` must be": lambda: svmsym.derive("ridge").lambdify(POINTS, kernel=1.5),
    "arrays of numbers": lambda: svmsym.derive("hard-margin").lambdify(POINTS).objective("x"),
    "`answer` must be": lambda: svmsym.exercise().check(3),
    "C must be a finite number": lambda: svmsym.path(**POSED).at(None),
    "`step` must be": lambda: svmsym.trace(**POSED).unknowns(0),
    "`path` must be": lambda: svmsym.plot(solve()).save(None),
    "rows of numbers": lambda: svmsym.predict("d.model", object()),
    "this int holds none": lambda: svmsym.predict(5, POINTS),
    "the points must be rows": lambda: svmsym.load_model("d.model").values("x"),
    "`values` must be": lambda: svmsym.load_model("d.model").winners(None),
    "`terms` must be": lambda: svmsym.kernel("rbf", gamma=1).series.partial_sum(None, 1, 2),
    "the scaling is": lambda: table().scaled("nonsense"),
    "rows must be the places": lambda: table().scaled("minmax", []),
    "a fitted one": lambda: svmsym.plot_estimator(svmsym.SVC(), POINTS["x"], POINTS["y"]),
    "the epochs run from 1": lambda: svmsym.perceptron(POINTS, epochs=0),
    "no picture of a NoneType": lambda: svmsym.plot(None),
    "scale is not an option of predict": lambda: svmsym.predict("d.model", "d.csv", scale="minmax"),
    "`scale` would have no effect: it says": lambda: solve(table(), scale="minmax"),
    "`header` would have no effect: it says": lambda: svmsym.solve(
        "find u\nminimize u^4 - u^2", header=True
    ),
    "`nominal` would have no effect: JSON": lambda: solve("d.json", nominal="ordinal"),
    "`header` would have no effect: a LIBSVM": lambda: solve("d.libsvm", header=True),
    "`scale` would have no effect: the spectrum": lambda: solve(
        "s.csv", kernel="spectrum", scale="minmax"
    ),
    "`ignore` would have no effect: the file": lambda: svmsym.read_data(
        "d.csv", encoding=table().encoding, ignore=["u"]
    ),
    "`problem` would have no effect": lambda: svmsym.kernel("rbf", problem="ridge"),
    "`step` would have no effect": lambda: svmsym.plot(solve(), step=2),
    "`working_set` is for chunking and osuna": lambda: svmsym.trace(**POSED, working_set=3),
    "`forced` is for platt": lambda: svmsym.trace(**POSED, forced={1: 2}),
    "C is set, but the path": lambda: svmsym.path(**POSED, given={"C": 2}),
    "C is both set and varied": lambda: svmsym.plot_grid(**POSED, vary={"C": [1]}, given={"C": 2}),
    "C would have no effect": lambda: svmsym.shatter({"x": [[0]]}, given={"C": 2}),
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_refusal_says_what_is_wrong(words):
    with pytest.raises(InputError) as refusal:
        REFUSED[words]()
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    "rate", [Fraction(1, 4), Decimal("0.25"), np.float32(0.25), np.array(0.25), "1/4"], ids=repr
)
def test_any_kind_of_number_is_taken_at_its_value(rate):
    assert svmsym.perceptron(POINTS, rate=rate, epochs=np.int8(1)).rate == Fraction(1, 4)


def test_a_fraction_is_not_rounded_on_its_way_in():
    assert svmsym.threshold_unit([Fraction(1, 3)]).weights == (Fraction(1, 3),)


def test_any_kind_of_list_path_or_truth_value_is_taken():
    assert svmsym.threshold_unit(np.arange(2), data=POINTS).weights == (0, 1)
    assert svmsym.threshold_unit(k for k in range(2)).weights == (0, 1)
    read = svmsym.read_data(PurePath("d.csv"), label=3, ignore=(np.int64(1),), header=np.True_)
    assert read.names == ("v",)
    assert solve(tol=Fraction(1, 10**6), witnesses=0).succeeded


def test_help_shows_a_function_as_it_is_written():
    assert "witnesses" in inspect.signature(svmsym.solve).parameters
    assert svmsym.solve.__doc__.startswith("Solve the derived dual")
