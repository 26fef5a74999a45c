import csv
import json
import re
from base64 import b64decode
from fractions import Fraction
from xml.etree import ElementTree

import pytest

import svmsym
from svmsym.exercises.derivations import SlipExercise
from tests.exercises.seeded import SLIPS, hand_in, worked

WORKING = """L = 1/2 ||w||^2 - sum_i a_i (y_i (w'x_i + b) - 1)
dL/dw = w - sum_i a_i y_i x_i = 0
so w = sum_i a_i y_i x_i
dL/db = -sum_i a_i y_i = 0
L = sum_i a_i - 1/2 sum_i sum_j a_i a_j y_i y_j x_i'x_j
maximize sum_i a_i - 1/2 sum_i sum_j a_i a_j y_i y_j x_i'x_j
subject to sum_i a_i y_i = 0, a_i >= 0
"""
LAGRANGIAN, *_, SUBSTITUTED = WORKING.splitlines(keepends=True)[:5]
STEPS = WORKING.removeprefix(LAGRANGIAN)


@pytest.fixture(scope="module")
def sheets():
    return svmsym.exercise_set("hard-margin", len(SLIPS), seed=11)


@pytest.fixture
def week(sheets, tmp_path):
    """The folder of the first two sheets, and an empty one for submissions."""
    svmsym.save_exercises(sheets[:2], tmp_path / "week", "json")
    (tmp_path / "in").mkdir()
    return tmp_path / "week", tmp_path / "in"


def rows_of(folder):
    with open(folder / "gradebook.csv", encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_a_class_gets_the_marks_that_its_slips_call_for(sheets, svmsym_command, tmp_path):
    svmsym.save_exercises(sheets, tmp_path / "week", "json")
    expected = hand_in(sheets, tmp_path / "in")
    done = svmsym_command("grade", tmp_path / "week", tmp_path / "in", "-o", tmp_path / "out")
    assert done.exit_code == 0
    rows = rows_of(tmp_path / "out")
    assert [[float(row[f"task {n}"]) for n in range(1, 7)] for row in rows] == expected
    assert [row["notes"][:16] for row in rows[-3:]] == [
        "review task 1, 4",
        "this is not text",
        "no submission",
    ]
    assert float(rows[0]["follow-through"]) == 0 < float(rows[1]["follow-through"])
    page = (tmp_path / "out/feedback/sheet-02-student-2.html").read_text("utf-8")
    assert "follows from your" in page
    assert len(list((tmp_path / "out/feedback").iterdir())) == len(SLIPS) - 1


@pytest.mark.parametrize(
    ("answer", "marks"),
    [
        ({"alpha": "0 1 2 6/5 0 9/5", "B": "-0,8", "w_1": "3/5", "w2": -0.2}, [0, 0, 4, 2, 0, 0]),
        ({"alpha": "[0, 1, 2, ?, ?, oops]", "on_margin": "x2 and x4"}, [0, 1.33, 1.5, 0, 0, 0]),
        ({"on_margin": "1 2 3 4 5 6"}, [0] * 6),
        # Nothing follows from zeros, and zeros alone earn no share.
        ({"alpha": [0] * 6, "w": [0, 0], "xi": [0] * 6, "objective": 0}, [0] * 6),
        # These margins, of which one is right, imply ξ = (0, 0, 2, 0, 0, 0). Zeros are a guess.
        ({"yf": [2, 1, -1, 2, 2, 2], "xi": [0] * 6}, [0, 0, 0, 0, 0.33, 0]),
        # These imply ξ = 0.
        ({"yf": [2, 1, 2, 2, 2, 2], "xi": [0] * 6}, [0, 0, 0, 0, 1.33, 0]),
        # With points 2 and 6 on the margin and α₃ = C, the system gives these by hand.
        ({"on_margin": [2, 6], "alpha": "0 1 2 0 0 3", "b": "-32"}, [0, 1.33, 4, 0, 0, 0]),
        ({"w": "[1e3, 0e1]"}, [0] * 6),
    ],
)
def test_each_entry_earns_its_share(answer, marks):
    page = svmsym.exercise("soft-margin").mark(answer)
    assert page.marks == marks


def test_any_of_several_optima_is_right():
    sheet = svmsym.exercise("soft-margin", data={"x": [[-1], [1]], "y": [-1, 1], "C": "1/4"})
    for b, marks in (("1/2", 6), ("-1/2", 6), ("3/4", 2)):
        xi = [Fraction(1, 2) + Fraction(b), Fraction(1, 2) - Fraction(b)]
        assert sheet.mark({"w": "1/2", "b": b, "xi": xi if marks == 6 else "?"}).marks[1] == marks


@pytest.mark.parametrize(
    ("old", "new", "marks", "carried"),
    [
        ("", "", [2, 3, 2, 3], 0),
        ("a_i - 1/2", "a_i + 1/2", [2, 3, 0, 3], 2),
        ("dL/db = -sum_i a_i y_i = 0\n", "", [2, 1.5, 2, 3], 0),
        (", a_i >= 0", "", [2, 3, 2, 2], 0),
        (WORKING[WORKING.index("L = sum") :], "", [2, 3, 0, 0], 0),
        # A line that is true earns nothing unless it does some of the work.
        (STEPS, "dL/dw = 0\ndL/db = 0\nL = L\nmaximize L\n", [2, 0, 0, 0], 0),
        (STEPS, "dL/dw = ∇_w L\ndL/db = 0 => 0 = 0\n2L = 2L\n", [2, 0, 0, 0], 0),
        (STEPS, "sum_i a_i y_i w'x_i = w'w\n", [2, 0, 0, 0], 0),
        (STEPS, "dL/dw = 0\nw = sum_i a_i y_i x_i\n", [2, 1.5, 0, 0], 0),
        (SUBSTITUTED, LAGRANGIAN, [2, 3, 0, 3], 0),
        (SUBSTITUTED, "L = sum_i a_i - 1/2 w'w\nmargin = 2/||w||\n", [2, 3, 2, 3], 0),
    ],
)
def test_a_derivation_is_marked_by_its_parts(old, new, marks, carried):
    page = svmsym.exercise(task="derive").mark({"working": WORKING.replace(old, new)})
    assert (page.marks, page.follow_through) == (marks, carried)


@pytest.mark.parametrize(
    ("lines", "marks"),
    [
        ("λ1(2x+2y-5) = 0\nλ2(x-2y+6) = 0", 2),
        ("λ1(2x+2y-5) + λ2(x-2y+6) = 0", 2),
        ("λ1 dL/dλ1 = 0\nλ2 > 0 => x - 2y = -6", 2),
        ("λ1(2x+2y-5) = 0", 1.5),
        ("λ1(2x+2y-5) = 0\nλ2*(x+7y+99) = 0", 1.5),
        ("λ1 >= 0, λ2 = 0", 1),
    ],
)
def test_complementary_slackness_has_a_share_for_each_constraint(lines, marks):
    lagrangian = "L = 2x^2+2y^2+2x-4y - λ1(2x+2y-5) - λ2(x-2y+6)"
    page = svmsym.exercise("kkt", seed=1).mark({"working": f"{lagrangian}\n{lines}"})
    assert page.marks[0] == marks


@pytest.mark.parametrize(
    ("start", "correction", "marks"),
    [
        ("∂L/∂ξ", "dL/dxi_i = C - alpha_i - mu_i", 3),
        ("∂L/∂ξ", "2 alpha_i + 2 mu_i = 2C", 3),
        ("∂L/∂ξ", "0 = 0", 0),
        ("∂L/∂ξ", "dL/dxi_i = 0", 0),
        ("∂L/∂ξ", "sum_i y_i alpha_i = 0", 0),
        ("∂L/∂ξ", "sum_i (C - alpha_i - mu_i) = 0", 0),
        ("g(", "g = sum_i alpha_i - 1/2 ||sum_i alpha_i y_i x_i||^2", 3),
        ("g(", "g = sum_i alpha_i - 1/2 w'w", 0),
        ("g(", "L = L", 0),
        ("αᵢ ≤", "C - alpha_i >= 0", 3),
        ("αᵢ ≤", "alpha_i <= 2C", 0),
    ],
)
def test_a_correction_must_say_what_the_right_line_says(start, correction, marks):
    whole = svmsym.exercise("soft-margin", task="derive")
    place = next(k for k, line in enumerate(whole.lines) if line.text.startswith(start))
    sheet = SlipExercise("slip", 1, 1, whole.derivation, whole.lines, place)
    assert sheet.mark({"working": correction}).marks[1] == marks


def test_a_derivation_needs_no_template(tmp_path):
    svmsym.save_exercises([svmsym.exercise(task="derive")], tmp_path / "week", "json")
    (tmp_path / "in").mkdir()
    (tmp_path / "in/ann.txt").write_text(WORKING)
    [page] = svmsym.grade(tmp_path / "week", tmp_path / "in").pages
    assert (page.student, page.total) == ("ann", 10)


def test_a_course_sites_export_and_an_old_answer_file_are_read(sheets, week):
    ann, bob = week[1] / "Ann Lee_31_assignsubmission_file_", week[1] / "bob"
    for folder in (ann, bob, week[1] / "__MACOSX"):
        folder.mkdir()
        (folder / "._junk").write_bytes(b"\0")
    (ann / "mine.txt").write_bytes(worked(sheets[0], "?").decode().encode("utf-16"))
    (ann / "sketch.jpg").write_bytes(b"\xff\xd8\0\0")
    (bob / "sheet-02-answer.json").write_text(
        json.dumps({"b": sheets[1].answer["b"], "w": ["?"] * 2})
    )
    (bob / "sheet-02-data.json").write_bytes((week[0] / "sheets/sheet-02-data.json").read_bytes())
    (week[1] / "cleo.txt").write_text("b = 1")
    pages = svmsym.grade(*week).pages
    assert [(page.sheet, page.total) for page in pages] == [(1, 18), (2, 1), (None, 0)]
    assert (pages[0].student, pages[0].notes) == ("Ann Lee", ("'sketch.jpg' was not read",))
    assert "which sheet" in pages[2].trouble


@pytest.mark.parametrize(
    "name", ["=1+1", "@SUM(A1)", "007", "a;=b", "<script>$x$\\input{/a}", "../up"]
)
def test_a_students_text_stays_text(name, week, tmp_path):
    (week[1] / "=sheet1.txt").write_text(f"name: {name}\nb = <script>\nworking: <script>")
    (week[1] / "+sheet1.txt").write_text(f"name: {name}")
    book = svmsym.grade(*week)
    paths = book.save(tmp_path / "out")
    row = rows_of(tmp_path / "out")[0]
    assert (row["student"].replace("'", ""), row["file"]) == (name, "'+sheet1.txt")
    assert not re.search(r"(^|;)[-=+@0<.]", row["student"])
    assert [path.parent.name for path in set(paths[1:])] == ["feedback"] * 2
    assert not any("<script" in path.read_text("utf-8") for path in paths[1:])
    assert "\\input" not in book.pages[1].render("latex")


def test_nothing_of_the_teachers_is_replaced(week, svmsym_command, tmp_path):
    (week[1] / "sheet-01.txt").write_text("b = 1")
    command = ("grade", *week, "-o", tmp_path / "out")
    assert svmsym_command(*command).exit_code == 0
    (tmp_path / "out/gradebook.csv").write_text("with my changes")
    assert "--overwrite" in svmsym_command(*command).stderr
    assert (tmp_path / "out/gradebook.csv").read_text() == "with my changes"
    assert "among the submissions" in svmsym_command("grade", *week, "-o", week[1]).stderr
    assert "private/sheet-01.json" in svmsym_command("grade", *reversed(week)).stderr


def test_moodle_gets_a_cloze_question_and_an_essay_in_its_documented_format(sheets, tmp_path):
    path, *_ = svmsym.save_exercises(sheets[:1], tmp_path, "moodle")
    assert path.read_text("utf-8").startswith('<?xml version="1.0" encoding="UTF-8"?>\n<quiz>')
    quiz = ElementTree.parse(path).getroot()
    assert [q.get("type") for q in quiz] == ["category", "cloze", "category", "essay"]
    assert quiz[0].findtext("category/text").startswith("$course$/")
    for question in quiz[1::2]:
        assert question.findtext("name/text")
        assert question.find("questiontext").get("format") == "html"
    text = quiz[1].findtext("questiontext/text")
    number = r"-?\d+(?:\.\d+)?"
    gaps = re.findall(rf"\{{(\d+):NUMERICAL:=({number}):({number})\}}", text)
    choices = re.findall(r"\{(\d+):MULTICHOICE:(?:=yes~no|yes~=no)\}", text)
    assert (len(gaps), len(choices), len(re.findall(r"\{\d*:", text))) == (42, 5, 47)
    for (_, value, error), key in zip(gaps[25:], sheets[0].answer["alpha"], strict=False):
        assert abs(float(value) - float(f"{float(Fraction(key)):.3g}")) <= float(error)
    weights = [int(gap[0]) for gap in gaps]
    assert Fraction(sum(weights[25:30]), sum(weights) + sum(map(int, choices))) == Fraction(3, 16)
    assert quiz[3].findtext("defaultgrade") == "2"
    picture = quiz[1].find("generalfeedback/file")
    assert f"@@PLUGINFILE@@/{picture.get('name')}" in quiz[1].findtext("generalfeedback/text")
    assert b64decode(picture.text).startswith(b"\x89PNG")
