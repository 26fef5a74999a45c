import json
import shlex
import subprocess
import sys

import pytest

from svmsym.cli import main
from svmsym.language.library import built_in_problems

DATA = {"x": [[1, 1], [2, 0], [2, 3]], "y": [-1, -1, 1]}


@pytest.fixture
def data(tmp_path):
    path = tmp_path / "data.json"
    path.write_text(json.dumps(DATA))
    return path


def test_the_front_door_prints_the_dual_as_a_lecturer_would(svmsym_command):
    result = svmsym_command("derive", "--problem", "hard-margin")
    assert result.exit_code == 0
    assert "maximize    Σᵢ αᵢ − ½ Σᵢⱼ αᵢαⱼyᵢyⱼ⟨xᵢ, xⱼ⟩  " in result.stdout


def test_help_gives_each_command_one_whole_line(svmsym_command):
    sections = svmsym_command("--help").stdout.partition("Derive and solve:\n")[2]
    rows = [line for line in sections.splitlines() if line.startswith(" ")]
    assert sorted(row.split()[0] for row in rows) == sorted(main.commands)
    assert all(row.endswith(".") and "..." not in row and len(row) <= 78 for row in rows)


def leaves(command, *words):
    if not hasattr(command, "commands"):
        yield words, command
    for name, below in getattr(command, "commands", {}).items():
        yield from leaves(below, *words, name)


def test_each_commands_help_has_an_example_that_it_accepts(svmsym_command):
    for words, command in leaves(main):
        text = svmsym_command(*words, "--help").stdout
        [example] = [line for line in text.splitlines() if line.startswith("  Example: svmsym ")]
        arguments = shlex.split(example)[2:]
        assert (tuple(arguments[: len(words)]), len(example) <= 80) == (words, True)
        command.make_context(words[-1], arguments[len(words) :])


@pytest.mark.parametrize("name", built_in_problems())
def test_a_console_without_unicode_gets_80_columns_of_ascii(name, svmsym_command):
    output = svmsym_command("derive", "--problem", name, charset="ascii").stdout
    assert output.isascii()
    assert "\\" not in output
    assert max(map(len, output.splitlines())) <= 80


def test_every_step_in_json_has_a_reason_and_a_passed_check(svmsym_command, data):
    result = svmsym_command("derive", "-p", "soft-margin", "-d", data, "--format", "json")
    report = json.loads(result.stdout)
    assert all(step["reason"] and step["check"]["passed"] for step in report["steps"])
    assert report["explicit"]["quadratic"][0] == ["2", "2", "-5"]


def test_solve_reports_the_fields_of_the_interface(svmsym_command, data):
    result = svmsym_command("solve", "-p", "hard-margin", "-d", data, "--format", "json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["status"]) == (0, "optimal")
    assert report["primal"] == {"w": [0.4, 0.8], "b": -2.2}
    assert report["decision"] == [-1, -1.4, 1]
    assert (report["exact"]["objective"], report["exact"]["alpha"]) == ("2/5", ["2/5", "0", "2/5"])
    assert report["roles"] == ["on the margin", "outside the margin", "on the margin"]
    assert report["margin_width"] == pytest.approx(5**0.5)
    ran = {check["name"] for check in report["checks"] if check["passed"]}
    assert {"duality gap", "SMO against Polyak", "outside solver on the primal"} <= ran


def test_a_vector_is_left_out_under_a_kernel(svmsym_command, data):
    result = svmsym_command(
        "solve", "-p", "hard-margin", "-d", data, "--kernel", "rbf", "-f", "json"
    )
    assert list(json.loads(result.stdout)["primal"]) == ["b"]


def test_a_refused_problem_exits_1_with_a_status(svmsym_command, tmp_path):
    (tmp_path / "p.svm").write_text("index i in N\nfind u[i]\nmaximize sum[i](exp(u[i]))")
    result = svmsym_command("solve", "-p", tmp_path / "p.svm", "--set", "N=2", "-f", "json")
    assert (result.exit_code, json.loads(result.stdout)["status"]) == (1, "unsupported")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("-p nothing", "neither a file nor a built-in"),
        ("-p hard-margin -d absent.csv", "absent.csv"),
        ("-p hard-margin --set C=1", "no given C"),
        ("-p soft-margin --set C=ten", "must be a finite number"),
        ("-p soft-margin --set C", "NAME=VALUE"),
        ("-p soft-margin --kernel rbg", "Did you mean rbf"),
        ("-p soft-margin --kernel rbf --gamma -1", "nonnegative"),
        ("-p soft-margin --solver smol", "Did you mean smo"),
        ("-p soft-margin --tol 0", "tolerance"),
        ("-p soft-margin -o /no/such/folder/out.txt", "cannot write"),
    ],
)
def test_bad_usage_exits_2_with_the_cause(arguments, words, svmsym_command, data):
    result = svmsym_command("solve", "-d", data, *arguments.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert words in result.stderr


@pytest.mark.parametrize(
    "line",
    ["derive -d {}", "solve -d {}", "path -d {}:x", "compare -d {}", "check --working {}"],
)
def test_a_report_never_replaces_its_own_input(line, svmsym_command, data):
    arguments = (word.format(data) for word in line.split())
    result = svmsym_command(*arguments, "-p", "soft-margin", "-o", data)
    assert (result.exit_code, json.loads(data.read_text())) == (2, DATA)
    assert "would be overwritten" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("derive hard-margin", 2, "Write --problem FILE"),
        ("derive -p hard-margin -o handout.pdf", 2, "run pdflatex"),
        ("derive -p soft-margin --set C=10", 0, "this dual is symbolic"),
        ("solve -p ls-svm -d data.json --gamma 2", 0, "--gamma has no effect on the kernel linear"),
        ("solve -p ls-svm -d data.json --kernel rbf --gamma 2 --degree 2", 0, "--degree has no"),
        ("compare -p ls-svm -d data.json --solver general --gamma 2", 0, "--gamma has no effect"),
        ("kernel rbf --gamma 1 --coef0 2", 0, "--coef0 has no effect on the kernel rbf"),
        ("neuron perceptron -d data.json --degree 2", 0, "--degree has no effect"),
        ("tune -d absent.csv --degree 2,3", 2, "no effect on the kernel linear or rbf"),
        ("check -p ls-svm --dual absent.svm --set C=1", 2, "--set has no effect on --dual"),
    ],
)
@pytest.mark.usefixtures("data")
def test_a_newcomers_slip_is_pointed_out(
    arguments, status, words, svmsym_command, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    result = svmsym_command(*arguments.split())
    assert result.exit_code == status
    assert words in result.stderr


def test_a_file_takes_every_term_that_the_terminal_abridges(svmsym_command, tmp_path):
    rows = "".join(f"{n},{n % 7},{n % 2}\n" for n in range(1, 31))
    (tmp_path / "d.csv").write_text(rows)
    arguments = ("derive", "-p", "hard-margin", "-d", tmp_path / "d.csv")
    assert "α₃₀α₃₀" not in svmsym_command(*arguments).stdout
    svmsym_command(*arguments, "--output", tmp_path / "dual.txt")
    assert "904α₃₀α₃₀" in (tmp_path / "dual.txt").read_text(encoding="utf-8")


def test_problems_lists_each_built_in_and_prints_one(svmsym_command):
    lines = svmsym_command("problems").stdout.splitlines()
    assert [line.split()[0] for line in lines] == list(built_in_problems())
    assert all(line.endswith(".") and len(line) <= 80 for line in lines)
    assert "subject to" in svmsym_command("problems", "svdd").stdout


@pytest.mark.parametrize(
    ("arguments", "unused"),
    [
        (["--help"], {"sympy", "numpy"}),
        (["derive", "-p", "logistic"], {"scipy", "numba", "sklearn"}),
        (["solve", "-p", "soft-margin", "-d", "DATA"], {"numba", "sklearn", "pandas"}),
    ],
)
def test_a_small_job_loads_no_heavy_library(arguments, unused, data):
    arguments = [str(data) if argument == "DATA" else argument for argument in arguments]
    command = [sys.executable, "-X", "importtime", "-m", "svmsym", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & unused
