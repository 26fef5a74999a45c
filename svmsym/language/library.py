"""Finding a problem, whether it is given as text, as a path or by a built-in name."""

import os
from functools import lru_cache
from pathlib import Path

from svmsym.arguments import checked
from svmsym.errors import InputError
from svmsym.files import read_text
from svmsym.language.problem import Problem
from svmsym.language.source import suggestion

BUILT_IN_FOLDER = Path(__file__).parent.parent / "problems"

ProblemLike = Problem | str | os.PathLike[str]


def built_in_problems() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUILT_IN_FOLDER.glob("*.svm"))}


def problem_path(name: str | os.PathLike[str]) -> Path:
    """A built-in name wins over a file of the same name; write ./name for the file."""
    built_in = built_in_problems()
    if isinstance(name, str) and name in built_in:
        return built_in[name]
    if not os.path.exists(name):
        hint = suggestion(str(name), built_in) or "`svmsym problems` lists the built-in ones."
        raise InputError(f"{name} is neither a file nor a built-in problem. {hint}")
    return Path(name)


@checked
def load_problem(problem: ProblemLike) -> Problem:
    """Read and check a problem. A string of several lines is the problem's own text."""
    if isinstance(problem, Problem):
        return problem
    if isinstance(problem, str) and "\n" in problem:
        return _parsed(problem)
    return _parsed(read_text(problem_path(problem)), str(problem))


@lru_cache(maxsize=32)
def _parsed(*text_and_name: str) -> Problem:
    from svmsym.language.checker import parse_problem  # Listing the problems needs no grammar.

    return parse_problem(*text_and_name)
