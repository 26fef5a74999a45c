import re
import shlex
from pathlib import Path

import pytest
from matplotlib import rc_context

FILES = {
    "line.csv": "x,y\n1,-1\n2,-1\n3,1\n4,-1\n6,1\n7,1\n8,1\n",
    "ring.csv": "a,b,y\n0,0.5,in\n0.5,0,in\n0,0,in\n2,0,out\n0,-2,out\n-2,1,out\n1,2,out\n",
    "three.csv": "a,b,y\n0,3,p\n1,4,p\n3,0,q\n4,1,q\n-3,-2,r\n-2,-3,r\n",
    "wide.csv": "1,2,3,1\n2,1,0,-1\n",
    "odd.csv": "$\\frac{$,b_%,y\n0,0,_no $x^$\n1,1,<b>\n",
    "gap.svm": "find x\nminimize x^4 - 2*x^2\nsubject to\n x == 0\n",
    "area.svm": "find x, y\nmaximize x*y\nsubject to\n x + 2*y <= 4\n x >= 0\n y >= 0\n",
}


@pytest.fixture
def command(svmsym_command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text, encoding="utf-8")
    # The words of an SVG then stay text, and can be read back.
    with rc_context({"svg.fonttype": "none"}):
        yield lambda line: svmsym_command(*shlex.split(line))


def words():
    return "\n".join(re.findall(r">([^<]+)</text>", Path("out.svg").read_text(encoding="utf-8")))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ("-p soft-margin -d line.csv", ["4 support vectors", "margins, f = ±1", "slack"]),
        ("-p hard-margin -d ring.csv --kernel rbf", ["100.0% right", "boundary, f = 0", "out"]),
        ("-p epsilon-svr -d line.csv --set epsilon=0.5", ["tube, ±0.5", "RMSE"]),
        ("-p svdd -d ring.csv --ignore y", ["100.0% inside"]),
        ("-p soft-margin -d three.csv", ["one against one", "100.0% right"]),
        ("-p crammer-singer -d three.csv", ["boundary", "100.0% right"]),
        ("lift -p hard-margin -d ring.csv --kernel poly --degree 2 --gamma 1", ["√2 x₁x₂"]),
        ("-p gap.svm", ["a duality gap of 1", "dual optimum, −1"]),
        ("step -p soft-margin -d line.csv --solver platt --set C=0.3", ["H = 0.3", "clipped"]),
        ("convergence -p soft-margin -d line.csv --solver smo --solver polyak", ["2.625"]),
        ("path -p soft-margin -d line.csv", ["as C varies", "α₃, α₄"]),
        ("grid -p soft-margin -d ring.csv --kernel rbf --vary gamma=2^-1,2", ["γ = 2⁻¹"]),
        (
            "-p hard-margin -d odd.csv --title '$a^$ \\input'",
            ["$a^$ \\input", "_no $x^$", "$\\frac{$"],
        ),
    ],
)
def test_a_picture_says_what_it_shows(arguments, shown, command):
    assert command(f"plot {arguments} -o out.svg").exit_code == 0
    assert [text for text in shown if text not in words()] == []


def test_inseparable_data_are_drawn_with_their_witness_and_exit_1(command):
    assert command("plot -p hard-margin -d ring.csv -o out.svg").exit_code == 1
    assert "in both classes' hulls" in words()


def test_where_duality_cannot_be_drawn_the_refusal_names_a_picture_that_can(command):
    assert "`svmsym plot contours`" in command("plot -p area.svm -o out.svg").stderr
    assert command("plot contours -p area.svm -o out.svg").exit_code == 0


def test_a_search_draws_its_heat_map(command):
    line = "tune -d line.csv --folds 2 --set C=1,16 --gamma 1,2^-5 --jobs 1 --plot out.svg"
    assert command(line).exit_code == 0
    assert {"C = 2⁴", "2⁻⁵", "linear", "rbf", "best"} <= set(words().split("\n"))


@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.PDF", b"%PDF")])
def test_the_suffix_picks_the_kind_of_file(name, start, command):
    command(f"plot -p soft-margin -d line.csv -o {name}")
    assert Path(name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-p soft-margin -d line.csv -o out.gif", "ends in .png, .svg or .pdf"),
        ("-p soft-margin -d wide.csv -o out.svg", "these data have 3"),
        ("-p soft-margin -d line.csv --step 2 -o out.svg", "--step is for step, not model"),
        ("step -p soft-margin -d line.csv --step 99 -o out.svg", "there is no step 99"),
        ("lift -p soft-margin -d line.csv -o out.svg", "needs two classes and a kernel"),
        ("duality -p soft-margin -d line.csv -o out.svg", "up to three single numbers"),
        ("-p gap.svm --constraint 2 -o out.svg", "there is no constraint 2"),
        (f"grid -p soft-margin -d line.csv --vary C={'1,' * 40}1 -o out.svg", "1 to 36 settings"),
    ],
)
def test_what_cannot_be_drawn_is_refused_and_leaves_no_file(arguments, message, command):
    result = command(f"plot {arguments}")
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert sorted(path.name for path in Path().iterdir()) == sorted(FILES)
