"""What is on the screen. Each request carries all of it, so the server keeps nothing."""

from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from svmsym.language.problem import Problem
from svmsym.language.writer import write

MOST_POINTS = 300
MOST_CHARACTERS = 10_000
FARTHEST = 1e6
Coordinate = Annotated[float, Meta(ge=-FARTHEST, le=FARTHEST)]
Axis = tuple[float, float]
FORMULA = "formula"
"""The entry of the kernel's menu under which the kernel is what its field holds."""


class State(Struct, forbid_unknown_fields=True):
    """`primal` is a problem's text, and `window` has the ends of the two axes.

    `given` has for each name the value that was set, and the default that the primal had then. In
    the same way, `kernel_line` is what the primal's `kernel` line said when the kernel was chosen.
    `parameters` are the kernel's. Both may hold values that this primal has no use for.

    The last four are for one job each: SMO's `step`, the `working` to mark, the handout's
    `format`, and the name and content of a `file` of points.
    """

    primal: str
    points: Annotated[
        list[tuple[Coordinate, Coordinate, Literal[-1, 1]]], Meta(max_length=MOST_POINTS)
    ]
    given: dict[str, tuple[str, str]] = {}
    kernel: str = "linear"
    formula: str = ""
    kernel_line: str = ""
    parameters: dict[str, str] = {}
    window: tuple[Axis, Axis] = ((-8, 8), (-6, 6))
    step: Annotated[int, Meta(ge=0)] = 0
    working: str = ""
    format: Literal["html", "latex", "markdown"] = "html"
    file: tuple[str, bytes] = ("", b"")

    def __post_init__(self) -> None:
        if max(len(self.primal), len(self.working)) > MOST_CHARACTERS:
            raise ValueError(f"a text in the playground has at most {MOST_CHARACTERS:,} characters")
        if not all(1 / FARTHEST <= high - low <= 100 * FARTHEST for low, high in self.window):
            raise ValueError("each axis of the window must run from low to high")

    def under(self, problem: Problem) -> "State":
        """A default or a `kernel` line that has changed in the primal wins over its control."""
        defaults = defaults_of(problem)
        given = {n: own for n, own in self.given.items() if defaults.get(n, own[1]) == own[1]}
        state = replace(self, given=given, kernel_line=problem.kernel or "")
        if problem.kernel in (None, self.kernel_line):
            return state
        return replace(state, kernel=FORMULA, formula=state.kernel_line)


def defaults_of(problem: Problem) -> dict[str, str]:
    """For each given, its default as it is written, or nothing."""
    return {d.symbol.name: "" if d.default is None else write(d.default) for d in problem.givens}
