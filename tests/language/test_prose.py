"""Words around a pasted problem change only what they speak of."""

import re

import pytest

import svmsym
from svmsym.errors import InputError
from svmsym.language.writer import write_problem

MARGIN = "min_{w,b} ||w||^2/2 s.t. y_i (w'x_i + b) >= 1"
SOFT = "min_{w,b,ξ} w·w + C Σ_i ξ_i s.t. y_i(w·x_i+b) ≥ 1−ξ_i"
LP = "min 2x + 3y s.t. x + y >= 4"


@pytest.mark.parametrize(
    "text",
    [
        f"{LP}, where all variables are nonnegative.",
        f"{LP} all variables nonnegative",
        f"{LP} (all variables nonnegative)",
        f"{LP}, where all variables >= 0",
        f"{LP}, and each variable is non-negative",
        f"All the decision variables are nonnegative. {LP}",
        rf"{LP}, \text{{all variables}} \ge 0",
    ],
)
def test_a_bound_on_all_variables_holds_for_each_unknown(text):
    read, meant = map(svmsym.load_problem, (text, f"{LP}, x, y >= 0"))
    assert write_problem(read) == write_problem(meant)
    assert "The bound on all variables is put on x, y." in read.assumptions


@pytest.mark.parametrize(
    "remark",
    [
        ", where b is the bias and the constant C is positive",
        ", where w is the weight vector, b the bias and C a positive constant",
        ", where b is the bias, and a positive constant C controls the trade-off",
        ", where w is the normal of the hyperplane separating the positive points",
        ", where C is the weight of the slack variables",
        ", where C is the penalty on the errors, a positive constant",
        ", where C > 0 trades off margin size against training errors",
        ", where N is the total size and φ is a nonlinear feature map",
        ", where φ(x_i) maps x_i into a higher-dimensional space",
        ", where ξ_i are positive slack variables",
        ", where the regularization parameter is positive",
        "\nwhere:\n- b is the bias\n- C is a user-specified constant",
        " (non-negativity)",
        ". The margin is γ = 1/||w||.",
        "\n(a) Give the dual.\n(b) Show that the duality gap is zero.",
    ],
)
def test_a_remark_that_only_explains_changes_nothing(remark):
    plain = f"{SOFT}, ξ_i ≥ 0"
    read, meant = (write_problem(svmsym.load_problem(text)) for text in (plain + remark, plain))
    assert re.sub("#.*\n", "", read) == re.sub("#.*\n", "", meant)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        (f"{LP}, x nonnegative and y free", f"{LP}, x >= 0"),
        (f"{LP}, x free, y nonnegative", f"{LP}, y >= 0"),
        (f"{LP} (labour), x <= 3 (demand)", f"{LP}, x <= 3"),
        (f"{LP}, where x - y = 1 is the budget constraint", f"{LP}, x - y = 1"),
        ("min_{x,r} r^2 where r = x - 1 is the residual", "min_{x,r} r^2 s.t. r = x - 1"),
        ("Minimize cost = 2x + 3y s.t. x + y >= 4", LP),
        ("For simplicity let y = 0. min x^2 + y", "min x^2 + y s.t. y = 0"),
        ("A farmer plants x >= 2 acres. Minimize x^2", "min x^2 s.t. x >= 2"),
        (f"{SOFT}, where b is the bias and the slacks ξ_i are nonnegative", f"{SOFT}, ξ_i ≥ 0"),
        (f"{MARGIN}, where w is a vector with nonnegative entries", f"{MARGIN}, w >= 0"),
        (f"{MARGIN}, where w is the vector of nonnegative weights", f"{MARGIN}, w >= 0"),
    ],
)
def test_words_constrain_only_the_names_that_they_describe(text, meant):
    read, plain = map(svmsym.load_problem, (text, meant))
    assert (read.objective, read.constraints) == (plain.objective, plain.constraints)


def test_words_that_are_passed_over_are_reported():
    problem = svmsym.load_problem("min_x x^2 + γ|x|, where γ is the risk aversion")
    assert "The words that explain gamma are passed over." in problem.assumptions


def test_a_dual_does_not_lose_a_sign_that_is_stated_in_words():
    dual = "max 1'a - ½ (a∘y)' K (a∘y) s.t. y'a = 0 where all {} are nonnegative"
    assert svmsym.check_dual(MARGIN, dual.format("variables")).status == "right"
    with pytest.raises(InputError, match="which names are nonnegative"):
        svmsym.check_dual(MARGIN, dual.format("multipliers"))


def test_a_label_in_words_is_passed_over_with_a_note():
    problem = svmsym.load_problem("max 3x + 2y s.t. x + y <= 4 (labour), x, y >= 0")
    assert "Words in brackets" in " ".join(problem.assumptions)
