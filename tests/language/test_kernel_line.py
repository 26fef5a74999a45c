"""A problem file's `kernel` line holds wherever no option chooses another kernel."""

import json
from pathlib import Path

import pytest

import svmsym
from svmsym.language.library import problem_path
from svmsym.language.writer import write_problem

SOFT = problem_path("soft-margin").read_text()
QUADRATIC = f"{SOFT}Kernel (1 + x.z)^2  # for exclusive or\n"
XOR = {"x": [[1, 1], [-1, -1], [1, -1], [-1, 1]], "y": [1, 1, -1, -1]}


@pytest.mark.parametrize("text", [QUADRATIC, QUADRATIC.replace("dot(w, w)/2", "½‖w‖²")])
def test_it_is_read_and_written(text):
    problem = svmsym.load_problem(text)
    assert problem.kernel == svmsym.load_problem(write_problem(problem)).kernel == "(1 + x.z)^2"


def test_an_unknown_may_still_be_called_kernel():
    problem = svmsym.load_problem("find kernel\nminimize kernel^2\nsubject to\nkernel <= -1\n")
    assert (problem.kernel, len(problem.constraints)) == (None, 1)


def test_every_function_takes_it_and_an_option_wins():
    assert svmsym.solve(QUADRATIC, XOR).primal_objective == 0.25
    assert svmsym.solve(QUADRATIC, XOR, kernel="linear").primal_objective == 4
    assert svmsym.trace(QUADRATIC, XOR).solution.primal_objective == 0.25
    assert svmsym.compare(QUADRATIC, XOR, solvers=["smo"]).by_kernel[0].kernel.name == "(1 + x.z)^2"
    assert svmsym.check_answer(QUADRATIC, XOR, {"alpha": ["1/8"] * 4}).passed
    fitted = svmsym.estimator(QUADRATIC).fit(XOR["x"], XOR["y"])
    assert fitted.decision_function([[2, 3]]) == pytest.approx(6, rel=1e-2)


def test_the_commands_take_it_with_its_parameters(command):
    Path("mine.svm").write_text(f"{SOFT}kernel poly\n")
    Path("xor.json").write_text(json.dumps(XOR))
    result = command("solve -p mine.svm -d xor.json --degree 2 --gamma 1 --coef0 1 -f json")
    assert (json.loads(result.stdout)["primal_objective"], result.stderr) == (0.25, "")
    command("train -p mine.svm -d weather.csv -m plan.model")
    assert svmsym.load_model("plan.model").kernel.name == "poly"


def test_what_cannot_honour_it_refuses():
    with pytest.raises(svmsym.UnsupportedError, match="`kernel` line"):
        svmsym.derive(QUADRATIC).render("python")
    with pytest.raises(svmsym.UnsupportedError, match="`kernel` line"):
        svmsym.exercise(QUADRATIC)
