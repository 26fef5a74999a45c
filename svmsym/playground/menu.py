"""The built-in problems and the worked examples that fit on the board."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from svmsym.files import read_text
from svmsym.language.library import built_in_problems
from svmsym.language.task import task_of
from svmsym.lessons.examples.reading import built_in_examples, read_example
from svmsym.playground.reading import primal_of, why_not_drawn
from svmsym.playground.state import FORMULA, MOST_POINTS, defaults_of


def menu() -> dict[str, Any]:
    problems = {}
    for name, path in built_in_problems().items():
        if not why_not_drawn(problem := primal_of(text := read_text(path))):
            problems[name] = {
                "title": problem.title,
                "text": text,
                "task": task_of(problem).kind,
                "defaults": defaults_of(problem),
            }
    examples = [
        {"title": example.title, "source": example.source, "cases": cases}
        for example in map(read_example, built_in_examples().values())
        if (cases := list(_cases(example.case, example.shared, problems)))
    ]
    return {"problems": problems, "examples": examples, "mostPoints": MOST_POINTS}


def _cases(
    cases: list[dict[str, Any]], shared: dict[str, Any], problems: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """Points on a line are put on the first axis, which changes none of their inner products."""
    for case in (shared | own for own in cases):
        data, given = case.get("data", {}), case.get("given", {})
        if case.get("kind", "solution") not in ("solution", "trace"):
            continue
        problem = problems.get(case.get("problem", ""), {})
        if problem.get("task") != "two classes" or data.keys() != {"x", "y"}:
            continue
        rows = np.frompyfunc(Fraction, 1, 1)(np.array(data["x"], dtype=object))
        rows = rows.astype(np.float64).reshape(len(data["y"]), -1)
        if rows.shape[1] <= 2:
            rows = np.pad(rows, [(0, 0), (0, 2 - rows.shape[1])]).tolist()
            yield {
                "name": case["name"],
                "problem": case["problem"],
                "points": [[*row, int(y)] for row, y in zip(rows, data["y"], strict=True)],
                "given": {n: (str(value), problem["defaults"][n]) for n, value in given.items()},
                **({"kernel": FORMULA, "formula": case["kernel"]} if "kernel" in case else {}),
            }
