from pathlib import Path

import pytest

from svmsym import InputError, load_problem
from svmsym.language.library import built_in_problems
from svmsym.language.writer import write_problem

HEAD = "index i, j in N\nindex k in D\ngiven x[i]: vector, y[i]: sign, C\nfind w: vector, b\n"
CLEAN = HEAD + "minimize dot(w, w)/2 + C*b^2\nsubject to\n  a[i]: y[i]*(dot(w, x[i]) - b) >= 1\n"


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.replace("^", "**"),
        CLEAN.replace("^2", "²"),
        CLEAN.replace(">=", "≥").replace("-", "−").replace("*", "·"),
        CLEAN.replace("minimize", "minimise"),
        CLEAN.replace("minimize", "min"),
        CLEAN.replace("minimize", "Minimize:").replace("subject to", "Subject To:"),
        CLEAN.replace("subject to\n", "s.t."),
        CLEAN.replace("\nsubject to\n", " s.t "),
        CLEAN.replace(">=", "≧\u200b").replace("-", "‐").replace("*", "∗").replace(":", "："),
        CLEAN.replace("+ ", "+  # goes on\n\n").replace("(dot", "(\ndot").replace(">= ", ">=\n"),
        CLEAN.replace(", C\n", "\ngiven C\n").rstrip(),
    ],
)
def test_a_file_as_people_type_it_is_the_clean_problem(typed):
    assert write_problem(load_problem(typed)) == write_problem(load_problem(CLEAN))


@pytest.mark.parametrize(
    ("line", "under_caret", "words"),
    [
        ("minimize dot(w, w) + c", "c", "Did you mean C?"),
        ("minimize dot(w, w) + q", "q", "Add it to a `given` or `find` line"),
        ("minimize sum[k](y[k])", "y[k]", "Write y[i]"),
        ("minimize sum[i](y)", "y)", "takes an index over N"),
        ("minimize sum[i](b[i])", "b[i]", "takes no index"),
        ("minimize sum[m](b)", "m](b)", "the index m is not declared"),
        ("minimize sum[i](y[i]) + y[i]*b", "y[i]*b", "Sum over it"),
        ("minimize dot(w, b)", "b)", "needs a vector"),
        ("minimize w", "w", "must be a number"),
        ("minimize w^2", "w^2", "norm(v)"),
        ("minimize dot(w*w, w)", "w, w)", "dot(u, v)"),
        ("minimize dot(w + b, w)", "b, w)", "do not add up"),
        ("minimize nrom(w)", "nrom", "Did you mean norm?"),
        ("minimize max(b)", "max", "two or more"),
        ("minimize (b + 1", "(b", "never closed"),
        ("minimize b + 1)", ")", "closes no bracket"),
        ("minimize b/(1 - 1)", "1 - 1", "division by zero"),
        ("minimize 9^9^9", "9^9", "exponents are limited"),
        ("minimize b*1e999", "1e999", "limited"),
        ("minimze b", "minimze", "Did you mean minimize?"),
        ("find t: positive\nminimize t", "positive", "t >= 0"),
        ("given z: vectr\nminimize b", "vectr", "Did you mean vector?"),
        ("find C\nminimize b", "C", "declared twice"),
        ("minimize b\nb >= 0", "b >=", "subject to"),
        ("minimize b\nsubject to\nb > 0", "> 0", "<= or >="),
        ("minimize b\nsubject to\nw >= 0", "w >=", "no order"),
        ("minimize b\nsubject to\na: y[i] <= b", "a:", "Write a[i]"),
        ("minimize b\nsubject to\na: 0 <= b <= 1", "a:", "2 multipliers"),
        ("minimize b\nsubject to\n0 <= b >= 1", "0 <=", "cannot mix"),
        ("minimize mean[i](y[i]*b)", "mean", "sum[i](...)/N"),
        ("minimize prod[i](y[i]*b)", "prod", "sum[i](log(...))"),
        ("minimize summ[i](y[i]*b)", "summ", "Only sum, max and min run over an index"),
        ("minimize max(y[i]*b)", "max", "max[i](...)"),
        ("minimize square(b)", "square", "t^2"),
        ("minimize |w|", "|w|", "norm(v)"),
        ("minimize b\npredict sign(dot(w, x))", "sign", "leave it out"),
        ("minimize b\n+ C", "+ C", "end it with the operator"),
        ("given z[i] vector\nminimize b", "vector", "a colon before a type"),
        ("given z[i] in {-1, 1}\nminimize b", "{", "y[i]: sign"),
        ("find v in R^n\nminimize b", "R^n", "v: R^n"),
        ("index m in 1..M\nminimize b", ".M", "index i, j in N"),
    ],
)
def test_an_error_gives_the_line_a_caret_and_a_fix(line, under_caret, words):
    with pytest.raises(InputError) as caught:
        load_problem(HEAD + line)
    place, shown, caret, *_ = str(caught.value).splitlines()
    assert shown[caret.index("^") :].startswith(under_caret)
    assert f"line {(HEAD + line).splitlines().index(shown.strip()) + 1}:" in place
    assert words in str(caught.value)


@pytest.mark.parametrize(
    "expression",
    [
        "(" * 10_000 + "b",
        "-" * 10_000 + "b",
        "b^" * 10_000 + "1",
        "b/" * 10_000 + "2",
        "b+" * 30_000 + "b",
    ],
    ids=["brackets", "signs", "powers", "quotients", "length"],
)
def test_input_past_a_limit_is_refused(expression):
    with pytest.raises(InputError, match=r"deep|limit"):
        load_problem(f"{HEAD}minimize {expression}")


def test_only_statement_words_are_reserved():
    problem = load_problem("given lambda, E, I, delta, sum, in, δ_2\nfind max\nmin max^2 + sum*in")
    assert [given.symbol.name for given in problem.givens][-3:] == ["sum", "in", "δ_2"]


@pytest.mark.parametrize("name", built_in_problems())
def test_a_problem_is_the_same_by_name_path_or_text_and_after_writing(name):
    path = built_in_problems()[name]
    text = write_problem(load_problem(name))
    for form in (path, str(path), Path(path).read_text(encoding="utf-8"), text):
        assert write_problem(load_problem(form)) == text


def test_an_unknown_name_suggests_a_built_in_one():
    with pytest.raises(InputError, match="Did you mean soft-margin"):
        load_problem("soft_margin")
