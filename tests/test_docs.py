"""Every example in the README and under docs/ runs, and prints what the page shows.

A fence marked `file=NAME` is written to that file. In a `console` fence each `$ svmsym` line is
run, and a `…` stands for output that is left out. A `pycon` fence is a doctest.
"""

import doctest
import re
import runpy
import shlex
from pathlib import Path

import pytest

import svmsym
from svmsym.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"(?<!\\)\]\(([^)]*)\)")


def prose_of(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", LINK.sub("]", prose_of(page)), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def run_console(text, svmsym_command):
    for session in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        line, _, shown = session.partition("\n")
        line, _, status = line.partition("# exit ")
        line, _, target = line.partition(" > ")
        program, *arguments = shlex.split(line, comments=True)
        assert program == "svmsym"
        result = svmsym_command(*arguments)
        assert result.exit_code == int(status or 0), f"{line}\n{result.output}"
        if target:
            Path(target.strip()).write_text(result.stdout, encoding="utf-8")
        rest = " ".join(result.output.split())
        parts = (part for each in shown.splitlines() for part in each.split("…"))
        for piece in (" ".join(part.split()) for part in parts):
            assert piece in rest, f"{line}\ndoes not print: {piece}\n{result.output}"
            rest = rest[rest.index(piece) + len(piece) :]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_on_a_page_run(page, tmp_path, monkeypatch, svmsym_command):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, file, text in FENCE.findall(page.read_text(encoding="utf-8")):
        if file:
            Path(file).parent.mkdir(exist_ok=True)
            Path(file).write_text(text, encoding="utf-8")
        elif language == "console":
            run_console(text, svmsym_command)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(text, names, page.name, str(page), 0)
            runner = doctest.DocTestRunner(
                optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            )
            assert not runner.run(test, clear_globs=False).failed
            names = test.globs


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_the_links_on_a_page_lead_somewhere(page):
    for link in LINK.findall(re.sub(r"`[^`]*`", "", prose_of(page))):
        if not link.startswith("https://"):
            file, _, anchor = link.partition("#")
            target = page.parent / (file or page.name)
            assert target.is_file(), link
            assert not anchor or anchor in anchors(target), link


def test_the_page_of_built_in_problems_is_what_its_script_writes():
    script = runpy.run_path(str(ROOT / "docs" / "built_in_problems.py"))
    written = script["PAGE"].read_text(encoding="utf-8")
    assert written == script["page"](), "run python docs/built_in_problems.py"


def test_the_readme_has_the_test_command_that_ci_runs():
    [command] = re.findall(r"^python3 .*pytest$", PAGES[0].read_text("utf-8"), re.MULTILINE)
    assert f"\n{command} || exit\n" in (ROOT / ".ci" / "run").read_text("utf-8")


def test_the_manual_lists_every_page_command_and_public_name():
    for page, pattern, names in (
        ("README.md", r"\(docs/{}\)", [page.name for page in PAGES[1:]]),
        ("docs/reference.md", r"`{}\b", [*main.commands, *svmsym.__all__]),
    ):
        text = (ROOT / page).read_text(encoding="utf-8")
        assert [name for name in names if not re.search(pattern.format(name), text)] == []
