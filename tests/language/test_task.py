"""Which givens a problem takes for its features and its label."""

import pytest

import svmsym
from svmsym.language.library import built_in_problems
from svmsym.language.task import task_of

F = "(dot(w, x[i]) + b)"
HINGE, SQUARE = f"sum[i](max(0, 1 - y[i]*{F}))", f"sum[i]((y[i] - {F})^2)"
FAIR = f"abs(sum[i](s[i]*{F}))"


def task(givens, loss, settled=()):
    text = f"index i in N\ngiven x[i]: vector, {givens}\nfind w: vector, b\n"
    return task_of(
        svmsym.load_problem(f"{text}minimize dot(w, w) + {loss}\npredict dot(w, x) + b"), settled
    )


@pytest.mark.parametrize(
    ("givens", "loss", "kind"),
    [
        ("s[i], y[i]", f"sum[i](s[i]^2*(y[i] - {F})^2)", "regression"),
        ("s[i]: sign, y[i]", f"{SQUARE} + {FAIR}", "regression"),
        ("s[i]: sign, y[i]: sign", f"{HINGE} + {FAIR}", "two classes"),
        ("s[i], y[i]", f"{SQUARE}\nsubject to {FAIR} <= 1", "regression"),
        ("s[i], y[i]: sign", f"sum[i](max(0, s[i] - y[i]*{F}))", "two classes"),
        ("y[i]: nonnegative", f"sum[i](exp({F}) - y[i]*{F})", "regression"),
        ("y[i]: positive", f"sum[i](y[i]*exp(-{F}) + {F})", "regression"),
        ("s[i], y[i]: positive", f"sum[i](s[i]*(y[i]/exp({F}) + {F}))", "regression"),
        ("y[i]: nonnegative", f"sum[i]({F}) - sum[i](y[i]*log({F}))", "regression"),
    ],
)
def test_the_label_is_the_given_that_the_loss_compares_with_the_model(givens, loss, kind):
    found = task(givens, loss)
    assert (found.features.name, found.label.name, found.kind) == ("x", "y", kind)


@pytest.mark.parametrize("loss", [f"max(0, 1 - {F})", f"exp(-{F})", f"(exp(-{F}) + {F})"])
def test_a_weight_is_no_label(loss):
    assert task("s[i]: positive", f"sum[i](s[i]*{loss})").kind == "novelty"


def test_of_two_like_labels_the_one_that_is_not_set_is_learnt():
    givens, loss = "s[i], y[i]", f"sum[i]((y[i] - s[i] - {F})^2)"
    assert task(givens, loss, ["s"]).label.name == "y"
    with pytest.raises(svmsym.InputError, match="could be s or y"):
        task(givens, loss).require_kind()


def test_every_built_in_model_has_one_task():
    tasks = {name: task_of(svmsym.load_problem(name)) for name in built_in_problems()}
    kinds = {name: found.kind for name, found in tasks.items() if found.features}
    assert {name for name, kind in kinds.items() if kind == "novelty"} == {
        "one-class",
        "rank-svm",
        "svdd",
    }
    assert None not in kinds.values()
