"""A problem as it stands on paper means what its author meant, or is refused."""

import random
import re
import tomllib
from pathlib import Path

import pytest

import svmsym
from svmsym.errors import InputError
from svmsym.language.checker import parse_problem
from svmsym.language.front_ends import read_problem
from svmsym.language.paper.draft import Known
from svmsym.language.paper.reading import read_formula
from svmsym.language.source import Source
from svmsym.language.writer import write, write_problem

PASTED = tomllib.loads(Path(__file__).with_name("pasted.toml").read_text("utf-8"))
MARGIN = "min_{w,b} ||w||^2/2 s.t. y_i (w'x_i + b) >= 1"
SOFT = "min_{w,b,ξ} w·w + C Σ_i ξ_i s.t. y_i(w·x_i+b) ≥ 1−ξ_i"
LP = "min 2x + 3y s.t. x + y >= 4"
POINTS = [[1, 1], [2, 0], [2, 3]]


@pytest.mark.parametrize("name", PASTED)
def test_a_pasted_text_stands_for_its_problem_file(name):
    case = PASTED[name]
    read = svmsym.load_problem(case["text"], find=case.get("find"))
    assert write_problem(read) == write_problem(parse_problem(case["means"]))


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("min_w 1/2n ||y - Xw||^2", "1/2n", "1/(2*n) or as 1/2*n"),
        ("min_w ‖w‖2 + c'w", "2 +", "square, or as its subscript"),
        ("min_x x^1/2 - x", "x^1", "x^(1/2) or as x^1/2"),
        (r"\min_{x,y} -\log x y", "x y", "log(x*y) or as log(x)*y"),
        ("min_x x2 + x", "x2", "x^2 or as x2"),
        ("min_x sum(x_i - a_i)^2", "sum", "sum[i]((x[i] - a[i])^2) or as"),
        ("min_x 2½ + x", "½", "2 + 1/2 or as"),
        ("min_u sum_i u_i^+ + u_i^2", "u_i^+", "max(0, u[i]) or as u_plus[i]"),
        ("min x + y s.t. 0 <= x, y <= 5", "0 <=", "both x and y between 0 and 5"),
        (r"\min_{x,y} x \text{ s.t. } a \le x \; y \le b", r"y \le", "one chain"),
        ("min_w w'w + sum_i e_i^2 s.t. w'x_i >= 1 - e_i", "e_i^2", "not listed, or as data"),
        ("min ||w||^2 s.t. y_i w'x_i >= 1", "||w", "which of w, y, x are the unknowns"),
        ("min_{w,v} w'w", "v}", "occurs nowhere"),
        (f"{MARGIN}, y_i in {{0, 1}}", "y_i (", "used as a sign"),
        (r"\min_w \sum_i C_{y_i} \max(0, 1 - y_i w^T x_i)", "y_i w", "sign and as a class"),
        ("min_{w,t} sum_i t_i s.t. w'x_i >= 1 - t", "t\n", "t takes an index"),
        ("min_x a + b s.t. x >= a", "a + b", "no unknown"),
        ("min_x f(x) + x^2", "f(x)", "not defined as a function"),
        ("min_x x^2 s.t. x >= 1 or x <= -1", "or", "the word or"),
        ("min_x x s.t. x >= a_i for some i", "some", "the word some"),
        ("Let x lie between 0 and 1. min_x x", "between", "the word between"),
        ("Let x be an integer. min_x x^2", "integer", "the word integer"),
        ("min_x sum_i c_i x_i s.t. x_i in {0, 1}", "x_i s", "only single values"),
        ("min_x x s.t. x >= d for all d in [0, 1]", "d in", "range or condition"),
        ("min_x sum_{i=1}^n x_i s.t. x_i >= a_i, i = 1..m", "x_i >=", "end at n and at m"),
        (r"\min_x \max_y xy", r"\max", "second objective"),
        (r"\min_x \nrom{x}", r"\nrom", r"Did you mean \norm"),
        (r"\def\n#1{\|#1\|} \min_x \n{x + y 2}", "2}", "y^2 or as"),
        ("min_x x^T x + x^T", "x^T\n", "shapes"),
        ("min_x x^2 s.t.\n- x <= 1", "- x", "a minus, or as the mark of a list"),
        (r"\min_W \|W\|_* + \sum_k w_k^T a_k", "W\\|", "the rows of W"),
        ("min_x x_2^2 + ... + x_n^2", "...", "sum sign"),
        ("min_x x^2 s.t. x >= 1   (integer)", "integer", "the word integer"),
        ("min_w 12wTw s.t. wTxi ≥ 1", "12", "as 12, or as 1/2"),
        ("min_x e^2x - x", "e^2", "exp(2*x) or as exp(2)*x"),
        ("min_{x,y} 3x2 + 2y s.t. y >= 1", "x2", "x^2 or as x2"),
        ("min_x x^2 s.t. z >= 1", "z >=", "no name in this constraint"),
        ("min_{w,b} w'w s.t. y_i (w'x_i + c) >= 1", "b}", "occurs nowhere"),
        ("min_u ||y - Xu||^2 + sum_g ||u_g||", "||u_g", "a block of entries"),
        ("min x^2 + c s.t. x >= c", "x^2", "which of x, c are the unknowns"),
        ("min_t log(1 + e−t) + t", "e−t", "a power of e"),
        ("min_w 1/2 m sum_i (y_i - w'x_i)^2", "1/2", "1/(2*m) or as 1/2*m"),
        ("min_x sum_{i=0}^{n-1} x_i^2 s.t. x_1 = 1", "0}", "cannot start at 0"),
        ("min_x (x + 1", "(x", "never closed"),
        ("min_w sum_i wt_i (y_i - w'x_i)^2", "wt_i", "one name wt, or as the product w*t_i"),
        ("min_x x^2 s.t. x ≥ 5 × 10−3", "10", "10^(-3) or as 10 - 3"),
        ("min_x x² + 10−3x", "10", "10^(-3) or as 10 - 3"),
        ("min_x xTP−1x s.t. Ax ≥ b", "P−1", "P^(-1) or as P - 1"),
        ("min_w mean((y - Xw)^2)", "mean", "sum[i](...)/N"),
        ("min_x x'x s.t. mean (x) >= 1", "mean", "sum[i](...)/N"),
        ("min_x loss(x) + x^2", "loss", "not defined as a function"),
        ("min_w E[(y - w x)^2]", "E", "not defined as a function"),
        ("min_w Var[w x] - w", "Var", "not defined as a function"),
        (r"\min_x \prod_i x_i", r"\prod", "no product over an index"),
        ("min_x 0,5 x^2", "5 x", "decimal with a point"),
        ("min_x x^2 s.t. x >= 1/2 (discrete)", "discrete", "the word discrete"),
        ("min_x x^2 s.t. x >= 4 (thousand)", "thousand", "the word thousand"),
        ("min_x price x + x^2", "price", "as a word, or as a factor"),
        ("min_x x^2 - x cost", "cost", "as a word, or as a factor"),
        ("min_x x^2 s.t. weight x >= 1", "weight", "as a word, or as a factor"),
        ("min_x x^2 s.t. x >= 2 budget", "budget", "as a word, or as a factor"),
        ("min_x x^2 s.t. margin x - 1 >= 0", "margin", "as a word, or as a factor"),
        (f"{LP}, where both are positive", "positive", "which names are positive"),
        (f"{LP}, x >= 0, where both are positive", "positive", "which names are positive"),
        (f"Both are positive. {LP}", "positive", "which names are positive"),
        (f"Some of the variables are positive. {LP}", "positive", "which names are positive"),
        (f"{LP}, x <= 3 all nonnegative", "nonnegative", "which names"),
        (f"{LP}, all variables nonnegative, y free", "free", "leaves none free"),
        (f"{SOFT}, where the slack variables are nonnegative", "nonnegative", "which names"),
        (f"{SOFT}, where the slacks are nonnegative and C > 0", "nonnegative", "which names"),
        (f"{SOFT}, ξ_i >= 0, where the weights are nonnegative", "nonnegative", "which names"),
        ("min_w ||Xw - y||^2 where the weights are nonnegative", "nonnegative", "which names"),
        ("min_w ||Xw - y||^2 where weights >= 0", "weights", "no name in this constraint"),
        ("min_x x'Qx where the matrix is positive definite", "definite", "which names"),
        ("min_x x'Qx for a positive definite Q", "Q\n", "neither the objective"),
        ("max 3x + 2y s.t. x + y <= 4 x - y <= 2 x, y >= 0", "x - y", "two that part here"),
        ("max 3x + 2y s.t. x + y <= 4; x - y <= 2 x, y >= 0", "x, y", "two that part here"),
        ("max 3x + 2y s.t. x + y <= 4 -x + y <= 2", "-x", "two that part here"),
        ("max 3x + 2y s.t. x + y = 4 x - y = 2", "x - y", "two that part here"),
        ("min_x c'x s.t. Ax >= b x >= 0", "x >= 0", "two that part here"),
        (f"{SOFT} ξ_i ≥ 0", "ξ_i ≥ 0", "two that part here"),
        ("Find the maximum and minimum values of xy s.t. x^2 + y^2 = 1", "minimum", "second obj"),
        ("Maximize or minimize xy s.t. x^2 + y^2 = 1", "minimize", "second objective"),
        ("max 2e1 + 3e2 s.t. e1 + e2 <= 4", "2e1", "an exponent, or as 2*e1"),
        ("max d + 2e+1 s.t. d + e <= 4", "2e+1", "an exponent, or as 2*e+1"),
        ("min x1 + x2 s.t. x1 + x2 >= 1, x in {0, 1}", "x1 + x2 s", "only single values"),
        ("Minimize f(x,y) = x2 + y2 subject to x + y = 1", "x2", "write x^2"),
        ("max x + y s.t. x + y <= 1,000", "000", "thousands with no comma"),
        ("min x + y s.t. 1,000 <= x + y", "1,000", "thousands with no comma"),
        (f"{SOFT}, where C is a constant and the slacks are nonnegative", "nonneg", "which names"),
        (f"{SOFT}, where C is the cost of slacks, which are nonnegative", "nonneg", "which names"),
        (f"{SOFT}, ξ_i = 0 for the positive class", "positive", "for which points"),
        (f"{SOFT}, where ξ_i = 0 for some points", "points", "for which points"),
        (f"{SOFT}, ξ_i ≥ 1 (negative examples)", "negative", "for which points"),
        (f"{SOFT}, ξ_i = 0 if y_i = 1", "y_i = 1", "the last constraint, or for all"),
        (f"{MARGIN}. The hyperplane is w'x + b = 0.", "w'x +", "a constraint, or as a remark"),
        (f"Points with ξ_i > 1 are wrong. {SOFT}", "ξ_i > 1", "before the objective"),
        (f"If ξ_i = 0, all is well. {SOFT}", "ξ_i = 0", "before the objective"),
        (f"Show that x = 4 solves {LP}", "x = 4", "before the objective"),
        (f"{LP}. Solve with nonnegative weights.", "nonnegative", "which names"),
        (f"{LP}. Derive the dual, assuming that x is small.", "Derive", "the word Derive"),
        (f"{LP} (whole units)", "whole", "the word whole"),
        (f"{SOFT}, where w is normalized", "normalized", "the word normalized"),
        (f"{SOFT}, where C caps w", "caps", "the word caps"),
        (f"{SOFT}, where C forces ξ_i = 0", "forces", "the word forces"),
        (f"{SOFT}, where t is a cap on the weights", "cap", "the word cap"),
        (f"{SOFT}, where C is also optimized", "optimized", "the word optimized"),
        (f"{SOFT}, where C is a large constant ensuring ξ_i = 0", "large", "the word large"),
        (f"{SOFT}, where C is a constant and the weights add to one", "add", "the word add"),
        (f"{SOFT}, where C is a constant\nShorting forbidden", "Shorting", "the word Shorting"),
        ("min_x x'x s.t. e'x = 1, where e is a basis vector", "basis", "the word basis"),
        ("min_x x^2 + ρ(x - 1), where ρ is the Huber function", "Huber", "the word Huber"),
        ("min_x c'x s.t. b >= Ax price", "price", "the word price"),
    ],
)
def test_what_is_unclear_is_refused_at_its_place_in_the_text(text, place, words):
    with pytest.raises(InputError) as caught:
        svmsym.load_problem(f"{text}\n")
    _, shown, caret, *_ = str(caught.value).splitlines()
    assert words in str(caught.value)
    assert f"{shown}\n"[caret.index("^") :].startswith(place)


@pytest.mark.parametrize(
    ("text", "objective"),
    [
        ("min_x 10 − 3x", "10 - 3*x"),
        ("min_x cost*x + x^2", "cost*x + x^2"),
        ("min_x cost 2x + x^2", "2*x + x^2"),
        ("min_x x^2 s.t. slack x >= 0, x <= 4 budget constraint", "x^2"),
        ("min_x x²+10−3x", "x^2 + 10 - 3*x"),
        ("min_x C[x - 1]^2 + E*[x - 2]^2", "C*(x - 1)^2 + E*(x - 2)^2"),
        ("min_x loss[x - 1] where loss(t) = t^2", "(x - 1)^2"),
        ("min_w sum_i (t_i - wt_i)^2", "sum[i]((t[i] - w*t[i])^2)"),
        ("min_w sum_i weight_i (w - a_i)^2", "sum[i](weight[i]*(w - a[i])^2)"),
        ("min_w sum_i cost[i] (w - a[i])^2", "sum[i](cost[i]*(w - a[i])^2)"),
        (r"\text{minimize the function}(x - 1)^2", "(x - 1)^2"),
        ("We separate the positive examples from the origin: min_w (w - y)^2", "(w - y)^2"),
        ("min_{x,y} x + y^2 s.t. x >= 0 (nonnegative)", "x + y^2"),
        ("To maximize the margin, minimize x^2", "x^2"),
        ("max_{x,y} (3) x + 2 (3) y s.t. x + y <= 4", "3*x + 2*3*y"),
        ("min e1 + 1e3*e2 s.t. e1 >= 1e-3", "e1 + 1000*e2"),
        ("Nonnegative least squares: min_w (w - y)^2 s.t. w >= 0", "(w - y)^2"),
        (f"{LP}, x, y >= 0, where both are nonnegative", "2*x + 3*y"),
    ],
)
def test_a_text_that_only_resembles_an_unclear_one_is_read(text, objective):
    assert write(svmsym.load_problem(f"{text}\n").objective) == objective


@pytest.mark.parametrize(
    ("constraints", "first"),
    [
        ("1 <= 2 x + y <= 4", "2*x + y"),
        ("0 <= x <= C y", "x"),
        ("-y <= 2 x - 1 <= y", "2*x - 1"),
        ("x <= 2y <= 4", "2*y"),
        ("y <= 2 x, y >= 0", "2*x"),
        ("1 <= sum_i (2) a_i x", "sum[i](2*a[i]*x)"),
    ],
)
def test_a_product_with_a_space_in_it_may_stand_in_a_constraint(constraints, first):
    problem = svmsym.load_problem(f"min_{{x,y}} x + y s.t. {constraints}")
    assert write(problem.constraints[0].right) == first


def test_labels_of_0_and_1_give_the_same_margin_as_signs():
    signs, bits = (svmsym.solve(MARGIN, {"x": POINTS, "y": [low, low, 1]}) for low in (-1, 0))
    assert list(bits.exact["w"]) == list(signs.exact["w"])
    assert [str(value) for value in bits.exact["w"]] == ["2/5", "4/5"]


def test_an_assumption_is_printed_and_the_data_are_held_to_it():
    text = "min w'w + C sum_i max(0, 1 - y_i w'x_i)"
    opening = " ".join(str(svmsym.derive(text, find="w")).split())
    assert re.search("The text is read as follows.* C is taken to be positive", opening)
    with pytest.raises(InputError, match="C must be positive"):
        svmsym.solve(text, {"x": POINTS, "y": [-1, -1, 1], "C": -1}, find=["w"])


def test_a_square_that_is_no_ball_keeps_its_sign():
    problem = svmsym.load_problem("min_{r,y} r^2 + y^2 s.t. r^2 + y >= -1")
    assert write(problem.constraints[-1].node) == "r2 >= 0"


def test_the_habits_of_the_text_are_noted():
    habits = svmsym.load_problem(r"\min_{\mathbf w} \sum_{i=1}^m [\mathbf w^T x^{(i)}]_+").habits
    assert (habits.inner, habits.transpose, habits.font) == ("transpose", "T", "bold")
    assert (habits.limits, habits.hinge) == (True, "[]")
    assert [spelling.name for spelling in habits.spellings if spelling.raised] == ["x"]


DECLARED = (
    "index i in N\ngiven x[i]: vector, y[i]: sign, C: positive = 1\nfind w: vector, b,\n t[i]\n"
)


@pytest.mark.parametrize(
    ("loose", "strict"),
    [
        ("minimize 2b + C(b + 1) + |b|", "minimize 2*b + C*(b + 1) + abs(b)"),
        ("minimize ½‖w‖² + Σᵢ ln(tᵢ)", "minimize 1/2*norm(w)^2 + sum[i](log(t[i]))"),
        (
            "minimize w'w\nsubject to\n a[i]: y[i](w·x[i] + b) >= 1 for all i\n b, t_i >= 0",
            "minimize dot(w, w)\nsubject to\n a[i]: y[i]*(dot(w, x[i]) + b) >= 1\n"
            " b >= 0\n t[i] >= 0",
        ),
        ("minimize b\npredict <w, x> + b", "minimize b\npredict dot(w, x) + b"),
    ],
)
def test_a_problem_file_takes_the_spellings_of_paper(loose, strict):
    read, meant = (svmsym.load_problem(DECLARED + text) for text in (loose, strict))
    assert write_problem(read) == write_problem(meant)


@pytest.mark.parametrize("formula", ["||w||^2 + z", "b^2 + Cc", "sum_{i=1}^m t_i"])
def test_a_problem_file_gains_no_name_by_those_spellings(formula):
    with pytest.raises(InputError, match="line 5"):
        svmsym.load_problem(f"{DECLARED}minimize {formula}")


@pytest.mark.parametrize(
    "slip", ["y*(dot(w, x[i]) + b) >= 1", "y(w'x_i + b) >= 1", "y*b >= 1", "2b y >= 1"]
)
def test_a_declared_name_that_lacks_its_index_gets_none(slip):
    with pytest.raises(InputError, match="line 7"):
        svmsym.load_problem(f"{DECLARED}minimize b\nsubject to\n {slip}")


@pytest.mark.parametrize("slip", ["b^2 C*b", "C*(dot(w, w)b)", "C*b + 1 b", "C*b^2 (b + 1)"])
def test_among_written_products_a_missing_operator_is_no_product(slip):
    with pytest.raises(InputError, match="line 5"):
        svmsym.load_problem(f"{DECLARED}minimize {slip}")


def test_those_spellings_keep_the_long_names_of_multipliers():
    text = DECLARED + "minimize {}\nsubject to\n lo[i], hi_star[i]: 0 <= t[i] <= C"
    loose, strict = (svmsym.load_problem(text.format(cost)) for cost in ("2b", "2*b"))
    assert write_problem(loose) == write_problem(strict)


@pytest.mark.parametrize("text", ["min_x r*x^2 + lr*x", "min_x x^2 + sum_i lr_i*x"])
def test_two_givens_side_by_side_are_said_to_be_a_product(text):
    problem = svmsym.load_problem(text)
    assert "lr is the product of l and r." in problem.assumptions


def test_an_intercept_that_is_said_to_be_given_stays_so():
    problem = svmsym.load_problem("Given w_0, min_w sum_i (y_i - w_0 - w'x_i)^2")
    assert problem.symbols["w0"].role == "given"


def test_a_dual_may_number_its_multipliers_and_leave_out_a_given():
    primal = svmsym.load_problem("min_{u,v} sum_i (u_i - a_i)^2 + v^2")
    text = "max -Σᵢ τᵢ² - (α + α₃)² - (α*/2)² s.t. α* >= 0"
    symbols = read_problem(text, primal=primal).symbols.values()
    assert {s.name for s in symbols if s.role == "unknown"} == {
        "tau",
        "alpha",
        "alpha3",
        "alpha_star",
    }


def test_a_factor_after_the_min_is_no_unknown():
    problem = svmsym.load_problem("min λ ‖w‖² + λ Σᵢ |w·xᵢ − yᵢ|", find="w")
    assert write(problem.objective).startswith("lambda*norm(w)^2")


@pytest.mark.parametrize(
    ("dual", "status"),
    [
        (r"\max_a \sum_i a_i - \frac12 \sum_{i,j} a_i a_j y_i y_j K(x_i, x_j)", "right"),
        ("min a'Qa/2 - e'a where Q_ij = y_i y_j <x_i, x_j>", "right"),
        ("max 1'a - ½ (a∘y)' K (a∘y)", "right"),
        ("min a'Qa/2 - e'a where Q_ij = K(x_i, x_j)", "wrong"),
    ],
)
def test_a_dual_may_be_pasted_with_a_kernel_or_a_matrix(dual, status):
    assert svmsym.check_dual(MARGIN, f"{dual} s.t. y'a = 0, a >= 0").status == status


def test_a_formula_is_read_alone_with_known_names():
    problem = svmsym.load_problem("soft-margin")
    tree, indices = read_formula(Source("w = Σ_k ξ_k y_k x_k", "line"), Known(problem.symbols))
    assert (write(tree), indices) == ("w == sum[k](xi[k]*y[k]*x[k])", {"k": "N"})


HUGE = {
    "a macro that calls itself": r"\def\a{\a\a} \a",
    "a macro that doubles": r"\def\a#1{#1#1}" + r"\a{" * 30 + "x" + "}" * 30,
    "a name that is defined by itself": "a where a = x + a",
    "functions that double": "f_9(x) where "
    + ", ".join(f"f_{n + 1}(t) = f_{n}(f_{n}(t))" for n in range(8, 0, -1))
    + ", f_1(t) = t + t",
    "brackets": "(" * 50 + "x" + ")" * 50,
    "fonts": r"\mathbf{" * 50 + "x" + "}" * 50,
    "functions": ("log " * 30 + "(") * 30 + "x" + ")" * 30,
    "factors": "x " * 70,
    "tokens": "x+" * 3000 + "x",
    "characters": " " * 60_000 + "x",
    "digits": "x_" + "9" * 5000,
    "names": "x" + "".join(f" + a_{n}" for n in range(250)),
}


@pytest.mark.parametrize("name", HUGE)
def test_a_text_past_a_limit_is_refused(name):
    with pytest.raises(InputError, match=r"limit|deep|by itself"):
        svmsym.load_problem(f"min_x {HUGE[name]}\n")


def test_a_damaged_text_is_refused_or_gives_a_problem_file():
    generator = random.Random(0)
    texts = [re.findall(r"(?s)\\[A-Za-z]+|[A-Za-z]+|.", case["text"]) for case in PASTED.values()]
    read = 0
    for _ in range(200):
        pieces, other = list(generator.choice(texts)), generator.choice(texts)
        start, place = generator.randrange(len(other)), generator.randrange(len(pieces) - 1)
        inserted = other[start : start + generator.choice([0, 1, 1, 5])]
        pieces[place : place + generator.choice([0, 1, 3])] = inserted
        try:
            problem = svmsym.load_problem("".join(pieces) + "\n")
        except InputError:
            continue
        read += parse_problem(write_problem(problem)).sense == problem.sense
    assert 25 < read < 150
