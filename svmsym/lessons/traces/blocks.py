"""The steps of a run as blocks of a document, and as JSON."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from svmsym.data.spelling import counted
from svmsym.explain.steps import Formula, Prose, listed, prose
from svmsym.language import syntax
from svmsym.language.syntax import Name, Node
from svmsym.lessons.traces.running import Run, TraceStep
from svmsym.render.arrays import LISTED_ENTRIES, bounded, end_node, equals, number_json, tuple_node
from svmsym.render.document import Block, Heading, Hint, Paragraph, Table, display
from svmsym.render.numbers import number_text
from svmsym.wording import option

WORKED_STEPS = 12
"""So many steps are worked in full, and the table after them has at most `TABULATED_STEPS`."""
TABULATED_STEPS = 40
PARTNERS = {
    "forced": "is forced",
    "min error": "has the least error of the non-bound points",
    "max error": "has the greatest error of the non-bound points",
    "scan": "is the first in a scan that allows a step",
}
THRESHOLDS = {
    "b1": "b₁, as the partner is non-bound",
    "b2": "b₂, as only the examined point is non-bound",
    "mean": "their mean, as both are at bounds",
}


class Narrator:
    """Describes a run, numbering the points from `first`."""

    def __init__(self, run: Run, first: int) -> None:
        self.run, self.first = run, first
        self.names = [
            Name(name, tuple(str(k + first) for k in index))
            for name, index in run.problem.entries()
        ]

    def blocks(self) -> Iterator[Block]:
        yield Heading("Steps")
        yield display(*self._state(self.run.start, "start"))
        for number, step in enumerate(self.run.steps[:WORKED_STEPS], start=1):
            yield Heading(f"Step {number}", level=3)
            yield from self.worked(step)
        if len(self.run.steps) > WORKED_STEPS:
            yield from self._table()
        if 0 < len(self.run.passes) <= TABULATED_STEPS:
            yield Heading("Passes", level=3)
            rows = (
                (str(number), str(len(looks)), str(sum(looks.values())))
                for number, looks in self.run.passes.items()
            )
            yield Table(("pass", "examined", "changed"), tuple(rows))

    def worked(self, step: TraceStep) -> list[Block]:
        text, lines = self._told(step)
        return [Paragraph(text), display(*lines, *self._state(step, "now"))]

    def _table(self) -> Iterator[Block]:
        steps = self.run.steps
        numbers = np.unique(np.linspace(WORKED_STEPS + 1, len(steps), TABULATED_STEPS).round())
        is_thinned = len(numbers) < len(steps) - WORKED_STEPS
        yield Heading(f"{'Some of the' if is_thinned else 'The'} later steps", level=3)
        rows = []
        for number in map(int, numbers):
            step = steps[number - 1]
            moving = [self.names[place] for place in step.details.get("moving", ())]
            moved = syntax.apply(",", *moving) if moving else ""
            kind = "multiplier" if step.kind == "price" else step.kind
            rows.append((str(number), kind, moved, f"{float(step.objective):.10g}"))
        has_moved = any(row[2] for row in rows)
        yield Table(("step", "kind", "moved" * has_moved, "objective"), tuple(rows))
        yield Hint(prose(f"With {option('format', 'json')}, every step is given in full."))

    def _is(self, name: str | Node, value: Any) -> Node:
        left = Name(name) if isinstance(name, str) else name
        return equals(left, np.asarray(value), self.run.problem.is_exact)

    def _named(self, details: Mapping[str, Any], **letters: str) -> list[Formula]:
        return [Formula(self._is(letter, details[key]), key) for key, letter in letters.items()]

    def _line(self, label: str, *facts: Node, note: str = "") -> Formula:
        return Formula(syntax.apply(",", *facts), label, note=prose(note))

    def _set(self, places: Sequence[int]) -> Node:
        return tuple_node(np.array([self.names[place] for place in places]))

    def _state(self, step: TraceStep, label: str) -> Iterator[Formula]:
        parts = self.run.problem.layout.split(step.point)
        if len(step.point) <= LISTED_ENTRIES:
            yield self._line(label, *(self._is(name, part) for name, part in parts.items()))
        yield Formula(self._is("W" if self.run.problem.is_dual else "f", step.objective), "value")

    def _told(self, step: TraceStep) -> tuple[Prose, list[Formula]]:
        d = step.details
        if step.kind == "price":
            text = "The bounded problem is solved, but misses the equality. Its multiplier moves."
            multiplier = Formula(self._is("lambda", d["price"]), "multiplier")
            return prose(text), [*self._named(d, excess="r", penalty="rho"), multiplier]
        if "direction" in d:
            return self._gradient_step(step)
        if "sweep" in d:
            return self._platt_step(step)
        moving = [self.names[place] for place in d["moving"]]
        text_ = prose("{} move{}.", listed(moving), "s" * (len(moving) == 1))
        if "round" in d:
            working = self._set(d["working"])
            text_ = prose("Round {} works on {}. {}", str(d["round"]), working, text_)
        return text_, list(self._line_search(step))

    def _gradient_step(self, step: TraceStep) -> tuple[Prose, list[Formula]]:
        d = step.details
        flat = ", along which the objective has no curvature" * (not d["curvature"])
        text = prose("A {} step{}.", step.kind, flat)
        lines = self._named(d, direction="p", length="t", gradient="g")
        lines += [Formula(self._set(d["active"]), "active")] if d["active"] else []
        return text, lines

    def _line_search(self, step: TraceStep) -> Iterator[Formula]:
        d = step.details
        name = self.names[d["moving"][-1]]
        ends = [self._is(end, d[end]) for end in "LH" if end_node(d[end]) is not None]
        if ends:
            limits = (None if end_node(d[end]) is None else Name(end) for end in "LH")
            yield self._line("range", bounded(next(limits), name, next(limits)), *ends)
        flat = "not positive, so the better end is taken" if d["unclipped"] is None else ""
        yield self._line("curvature", self._is("eta", d["eta"]), note=flat)
        if d["unclipped"] is not None:
            note = "outside the range, so it is clipped" if d["clipped"] else ""
            yield self._line("best", self._is(name, d["unclipped"]), note=note)
        if len(step.point) > len(d["moving"]) + 1:
            yield self._line("new", *(self._is(self.names[v], step.point[v]) for v in d["moving"]))

    def _platt_step(self, step: TraceStep) -> tuple[Prose, list[Formula]]:
        d = step.details
        partner, examined = (str(place + self.first) for place in d["moving"])
        text = prose(
            "In pass {}, over {} points, point {} breaks the KKT conditions. Its partner, point "
            "{}, {}.",
            str(d["sweep"]), d["among"], examined, partner, PARTNERS[d["chosen_by"]],
        )  # fmt: skip
        errors = self._is(Name("E", (partner,)), d["E1"]), self._is(Name("E", (examined,)), d["E2"])
        lines = [
            self._line("errors", *errors),
            *self._line_search(step),
            self._line("thresholds", self._is("b1", d["b1"]), self._is("b2", d["b2"])),
            self._line(
                "bias", self._is("b", d["b"]), note=f"minus {THRESHOLDS[d['threshold_from']]}"
            ),
            self._line("cache", self._is("E", d["errors"])),
        ]
        return text, lines


def step_json(step: TraceStep) -> dict[str, Any]:
    def spelled(value: Any) -> Any:
        return value if value is None or isinstance(value, str | int | list) else number_json(value)

    fields = {"kind": step.kind, "point": step.point, "objective": step.objective, **step.details}
    return {name: spelled(value) for name, value in fields.items()}


def ending_text(run: Run) -> str:
    count = counted(len(run.steps), "step")
    return {
        "finished": f"After {count} the method finds no further step to take.",
        "limit": f"The method stopped at the limit of {count}; {option('max_steps')} raises it.",
        "ray": f"After {count} the method meets a line along which it could improve for ever.",
    }[run.ending] + f" The objective is {number_text(run.last.objective)}."
