import json

import numpy as np
import pytest

import svmsym

SEVEN = {"x": [[1, 1], [1, 3], [2, 2], [3, 1], [4, 4], [4, 5], [5, 5]], "y": [-1] * 4 + [1] * 3}
OUTLIER = {"x": [1, 2, 3, 4, 10, 12, 13, 14, 15], "y": [-1] * 5 + [1] * 4}
HARD = ("hard-margin", SEVEN)
LOOSE, FIRM = (("soft-margin", {**OUTLIER, "C": C}) for C in ("0.001", "0.01"))
DISC = ("find x, y\nminimize (x - 3)^2 + (y - 4)^2\nsubject to\n m: x^2 + y^2 <= 4\n", None)
EDGE = ("find x, y\nmaximize x + y\nsubject to\n a: x + y <= 1\n x >= 0\n y >= 0\n", None)
TABLE = [0, 0, 0.0065, 0.01, 0.01, 0.01, 0.01, 0.0065, 0]


def marked(posed, answer, **options):
    return svmsym.check_answer(svmsym.derive(posed[0]), posed[1], answer, **options)


@pytest.mark.parametrize(
    ("posed", "answer"),
    [
        (HARD, {"alpha": [0, 0.0584, 0.1332, 0.0584, 0.25, 0, 0]}),
        (HARD, {"alpha": [0, "1/12", "1/12", "1/12", "1/4", 0, 0], "w": ["1/2", "1/2"], "b": -3}),
        (HARD, {"alpha": [0, 0, "1/4", 0, "1/4", 0, 0], "objective": "1/4"}),
        (FIRM, {"alpha": TABLE, "w": 0.18, "b": "−1.5"}),
        (LOOSE, {"w": ["7/200"], "b": "-107/100"}),
        (LOOSE, {"b": "-1.04"}),
        (DISC, {"x": "6/5", "y": 1.6, "m": "3/2"}),
        (EDGE, {"x": "1/3", "y": "2/3", "a": 1}),
        (EDGE, {"x": 0.33, "y": 0.67}),
    ],
)
def test_any_point_of_the_optimal_set_is_right(posed, answer):
    assert marked(posed, answer).passed


@pytest.mark.parametrize(
    ("posed", "answer", "condition", "point"),
    [
        (HARD, {"alpha": [0, "1/4", "-1/4", "1/4", "1/4", 0, 0]}, "dual feasibility", 3),
        (HARD, {"alpha": [0, 0, 0.25, 0, 0.35, 0, 0]}, "dual feasibility", None),
        (HARD, {"alpha": [0, 0, 0.5, 0, 0.5, 0, 0]}, "complementarity", 3),
        (HARD, {"alpha": [0, "1/4", 0, 0, "1/4", 0, 0]}, "primal feasibility", 4),
        (HARD, {"w": ["1/2", "1/2"], "b": -3.1}, "primal feasibility", 5),
        (HARD, {"w": [1, 1], "b": -6}, "stationarity", None),
        (FIRM, {"alpha": TABLE, "b": -1.697}, "complementarity", 3),
        (FIRM, {"alpha": [0, 0, 0, 0, "1/2", "1/2", 0, 0, 0]}, "dual feasibility", 5),
        (LOOSE, {"w": 0.035, "b": -0.319}, "complementarity", 1),
        (DISC, {"m": 1}, "primal feasibility", None),
        (EDGE, {"x": "1/3", "y": "1/3"}, "complementarity", None),
        (EDGE, {"x": 2, "y": -1}, "primal feasibility", None),
    ],
)
def test_a_wrong_answer_is_told_the_condition_and_the_point(posed, answer, condition, point):
    verdict = marked(posed, answer)
    first = verdict.to_json()["failures"][0]
    assert (verdict.passed, first["condition"], first["point"]) == (False, condition, point)
    assert f"{condition.capitalize()} fails{f' at point {point}' * bool(point)}" in verdict.render()


@pytest.mark.parametrize(
    ("b", "passed"),
    [("-1.5", True), ("-1.50", False), ("-1.55", True), ("-1.5454", False), ("-155e-2", True),
     ("-2", False), ("-17/11", True), ("-1700000000001/1100000000000", False), (-17 / 11, True)],
)  # fmt: skip
def test_the_digits_written_set_the_tolerance(b, passed):
    assert marked(FIRM, {"b": b}).passed == passed


@pytest.mark.parametrize(
    ("true", "written", "passed"),
    [("3/5", "0e3", False), ("3/5", "0", False), ("3/5", "1", False), ("3/5", "1e0", False),
     ("1/3", "0.3", False), ("1/3", "0.33", True), ("3/5", "0.6", True), ("1/300", "0.00", False),
     ("1/300", "0.0033", True), ("1234", "1e3", False), ("1234", "1.2e3", True),
     ("0.996", "1.0", True), ("0", "0", True), ("0", "0.0", True)],
)  # fmt: skip
def test_an_answer_needs_two_significant_digits(true, written, passed):
    assert marked((f"find x\nminimize (x - {true})^2", None), {"x": written}).passed == passed


@pytest.mark.parametrize("zero", ["0", "0.00"])
def test_a_bias_that_is_0_but_for_round_off_may_be_written_as_0(zero):
    posed = ("hard-margin", {"x": [-3, -1, 1, 3], "y": [-1, -1, 1, 1]})
    assert marked(posed, {"b": zero}, kernel="rbf", gamma=0.3).passed


@pytest.mark.parametrize(
    ("posed", "answer", "wrong"),
    [
        (HARD, {"w": ["1/2", "1/2"], "b": -4}, ("b",)),
        (HARD, {"w": ["1/2", 1], "b": -3}, ("w",)),
        (FIRM, {"w": "2/11", "b": "-17/11", "xi": [0] * 9}, ("xi",)),
        (FIRM, {"alpha": TABLE, "mu": [0] * 9}, ("mu",)),
        (LOOSE, {"w": 1, "b": "-1.04"}, ("w",)),
        (EDGE, {"x": "1/3", "y": "1/3", "a": 1}, ("x", "y")),
        (("logistic", {"x": [[-1], [1]], "y": [-1, 1]}), {"w": [5]}, ("w",)),
    ],
)
def test_only_the_wrong_values_are_blamed(posed, answer, wrong):
    assert marked(posed, answer).wrong == wrong


def test_the_right_part_of_a_wrong_answer_gets_its_credit():
    assert marked(FIRM, {"alpha": TABLE, "b": -1.697}).wrong == ("b",)
    assert marked(FIRM, {"alpha": TABLE, "objective": 0.037, "w": 0.18}).passed
    assert marked(FIRM, {"alpha": TABLE, "objective": 0.05}).wrong == ("objective",)


def test_another_solvers_rounded_optimum_is_right_and_a_shifted_one_is_not(formulation):
    posed = (formulation.problem, formulation.data)
    found = svmsym.solve(svmsym.derive(posed[0]), posed[1], solver="general", witnesses=False)
    for shift in (0, 0.01):
        parts = {**found.primal, **found.dual}.items()
        answer = {name: np.char.mod("%.4f", value + shift).tolist() for name, value in parts}
        assert marked(posed, answer).passed == (not shift)


def test_a_gaussian_kernels_multipliers_may_be_shared_between_copies():
    posed, alpha = ("hard-margin", {"x": [0, 1, 1], "y": [-1, 1, 1]}), 1 / (1 - np.exp(-1))
    for share, passed in ((0.3, True), (1.3, False)):
        answer = {"alpha": [f"{alpha * part:.4f}" for part in (1, share, 1 - share)]}
        assert marked(posed, answer, kernel="rbf", gamma=1).passed == passed


def test_no_answer_is_right_for_an_infeasible_problem():
    verdict = marked(("hard-margin", {"x": [1, 2, 3], "y": [1, -1, 1]}), {"alpha": [1, 2, 1]})
    assert not verdict
    assert "convex hulls" in verdict.render()


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [
        ('{"w": ["1/2", 0.5], "b": -3}', 0, "is right"),
        ('{"w": [0.5, 0.5], "b": -3.10}', 1, "Primal feasibility fails at point 5"),
        ('{"alfa": [0]}', 2, "alpha"),
        ('{"alpha": [0, 1]}', 2, "must be 7 numbers, but the answer gives 2 numbers"),
        ('{"w": [[1], 2]}', 2, "rows of one length"),
        ('{"b": "about 3"}', 2, "about"),
        ('{"b": 1e999999999}', 2, "1e999999999"),
        ('{"y": 1}', 2, "part of the data"),
        ("{}", 2, "by name"),
        ('{"b": ', 2, "by name"),
        ('{"w": [1/2, 1/2], "b": -6/2,}', 0, "is right"),
        ("b = -3\nb = 4", 2, "b is given twice, with different values"),
        ("w = (1/2, 1/2)^T", 0, "is right"),
        ("w1 = 0.5", 0, "optimum with your w₁"),
        ("w1 = 0.5, w_2 = 0.6, b = -3", 1, "with your b, to the digits that you wrote. No"),
        ("α₁ = 0, α₂ = 0.06, α₃ = 0.13, α₄ = 0.06, α₅ = 0.25", 0, "is right"),
        ("α₂ = 1/8", 0, "is right"),
        ("α₂ = 1/4", 1, "No optimum has your α"),
        ("w = (1/2, 1/2)\nw1 = 3", 2, "w1 is given twice"),
        ("w3 = 1", 2, "w3, which the problem does not"),
        ("name: Ann\nsheet: 2\nb = -3\nw = [?, ?]\nwidth = 9", 0, "judged here: w and width"),
        ("b = -3\nwidth = 9", 2, "width"),
        ("b = " + "[" * 5000 + "1", 2, "nested deeper"),
    ],
)
def test_the_command_exits_0_1_or_2(svmsym_command, tmp_path, text, status, message):
    data, answer = tmp_path / "data.json", tmp_path / "answer.json"
    data.write_text(json.dumps(SEVEN))
    answer.write_text(text)
    done = svmsym_command("check", "-p", "hard-margin", "-d", data, "--answer", answer)
    assert (done.exit_code, message in done.output) == (status, True)


@pytest.mark.parametrize(
    "text",
    [
        "w = 1/2, 1/2\nb = -3\nalpha = 0 1/8 0 1/8 1/4 0 0",
        "W_ = ?\nsheet: 1\r\nw: (½, ½)  # even\r\nb = − 3.\r\nα = {0; 1/8; 0; 1/8; 1/4; 0; 0}",
        "{“w”: [“1/2”, 0.5], 'b': -3, alpha: [0, 1/8, 0,\n 1/8, 1/4, 0, 0,]}",
        "Hi\n(1) w = [\\frac{1}{2}, 1 / 2\nb = 1 - 4 = -3\n\\alpha = 0,.125,0,.125,.25,0,0\nBye",
    ],
)
def test_an_answer_is_read_as_students_type_it(text, tmp_path):
    (tmp_path / "mine.txt").write_bytes(text.encode("utf-16"))
    verdict = marked(HARD, tmp_path / "mine.txt")
    assert (verdict.passed, verdict.names) == (True, ("w", "b", "alpha"))


def test_an_answer_file_that_is_not_plain_text_is_named(tmp_path):
    (tmp_path / "mine.txt").write_text(r"{\rtf1 x = 1}")
    with pytest.raises(svmsym.InputError, match=r"mine\.txt: this is rich text"):
        svmsym.check_answer("find x\nminimize x^2", None, tmp_path / "mine.txt")
