import json
from pathlib import Path

import pytest

TRAIN = "train --data weather.csv --model m --scale minmax --set C=100"


def test_predict_reads_a_file_as_training_did_and_answers_in_its_labels(command):
    assert "Encoded column 1 ('outlook') one-hot" in " ".join(command(TRAIN).stdout.split())
    rows = "windy;temperature;outlook\nno;30,5;sunny\nyes;9;rain\n"
    result = command("predict --model m --data -", input=rows)
    assert result.stdout == "swim\nstay in\n"
    assert "Accuracy" not in result.stderr


def test_the_score_goes_to_standard_error_and_an_unseen_label_is_wrong(command):
    command(TRAIN)
    Path("new.csv").write_text("outlook,temperature,windy,plan\nsunny,30,no,swim\nrain,9,no,ski\n")
    result = command("predict --model m --data new.csv --values")
    assert [len(line.split("\t")) for line in result.stdout.splitlines()] == [4, 4]
    assert "Accuracy: 50.00% (1 of 2)." in result.stderr
    assert "count as wrong: 'ski'" in result.stderr


def test_labels_keep_their_spelling_and_match_by_value(command):
    Path("a").write_text("+1 1:1\n-1.0 1:-1\n")
    Path("b").write_text("1 1:2\n-1 1:-2\n")
    command("train --data a --model m")
    found = json.loads(command("predict --model m --data b --format json").stdout)
    assert found["predictions"] == ["+1", "-1.0"]
    assert found["score"]["confusion"] == [[1, 0], [0, 1]]


def test_a_label_with_a_line_break_stays_on_one_line(command):
    Path("a.json").write_text(json.dumps({"x": [0, 1], "y": ["a\nb", "c"]}))
    command("train --data a.json --model m")
    assert command("predict --model m --data a.json").stdout == "a\\nb\nc\n"


def test_a_problem_without_a_kernel_form_needs_no_kernel_option(command):
    found = json.loads(command(f"{TRAIN} --problem l1-svm --format json").stdout)
    assert found["kernel"] == {"name": "linear"}
    assert found["training_score"]["accuracy"] == 1


def test_novelty_is_minus_one(command):
    Path("a.csv").write_text("u,v\n0,0\n0,1\n1,0\n1,1\n")
    assert "novel" in command("train --data a.csv --model m --problem one-class").stdout
    assert command("predict --model m --data -", input="u,v\n.5,.5\n9,9\n").stdout == "1\n-1\n"


def test_tune_takes_lists_and_saves_the_best(command):
    line = "tune -d weather.csv -m m --folds 3 --scale minmax --set C=1/100,100 --gamma 2^-3,1"
    result = command(f"{line} --test weather.csv --ascii")
    assert result.stdout.isascii()
    assert "Tried 6 settings on 3 stratified folds" in result.stdout
    assert result.stdout.endswith(command("predict -m m -d weather.csv --ascii").stderr)


@pytest.mark.parametrize(
    ("labels", "line", "hint"),
    [
        ("aaabb", "train -m m", "--folds 3"),
        ("aaaaaabb", "tune --kernel linear --set C=1 --score f1", "--folds 2"),
        ("aaaaabbbbbc", "tune --kernel linear --set C=1 --score f1", "--score accuracy"),
    ],
)
def test_a_hint_about_folds_works_when_it_is_followed(labels, line, hint, command):
    Path("a.csv").write_text("".join(f"{x},{label}\n" for x, label in enumerate(labels)))
    assert hint in command(f"{line} -d a.csv").output
    assert command(f"{line} -d a.csv {hint}").exit_code == 0


def test_no_option_is_suggested_that_would_be_refused(command):
    Path("a.csv").write_text("0,1\n1,1\n2,-1\n")
    assert "--folds" not in command("train -d a.csv -m m").stdout
    command("train -d a.csv -m m --problem epsilon-svr")
    assert "only for a classifier" in command("predict -d a.csv -m m --probability").stderr


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("train -d weather.csv -m weather.csv", 2, "would be overwritten"),
        ("train -d weather.csv -m nowhere/m", 2, "no such folder"),
        ("train -d weather.csv -m m --kernel gauss", 2, "not a kernel"),
        ("predict -m m -d weather.csv -o m", 2, "would be overwritten"),
        ("predict -m weather.csv -d weather.csv", 2, "not a model file"),
        ("predict -m absent -d weather.csv", 2, "cannot read absent"),
        ("export -m m -o out", 1, "cannot express"),
        ("tune -d weather.csv -m m --test absent", 2, "absent"),
    ],
)
def test_a_refusal_leaves_every_file_as_it_was(line, status, message, command, here):
    command(TRAIN)
    before = {path: path.read_bytes() for path in here.iterdir()}
    result = command(line)
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr
    assert {path: path.read_bytes() for path in here.iterdir()} == before
