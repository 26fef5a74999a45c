"""One student's marks by task, and the page that explains them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from svmsym.api.report import Report
from svmsym.data.answer_files import NAME, is_blank
from svmsym.exercises.blanks import Blank, Mark, Question, Script
from svmsym.render.derivation import prose_text
from svmsym.render.document import Block, Heading, Paragraph, Table, lowered, paragraph, printable
from svmsym.render.style import Style

LONGEST_NAME = 100


@dataclass(frozen=True)
class TaskMark:
    title: str
    out_of: int
    mark: Mark


def figure(marks: Fraction | float) -> str:
    return f"{round(float(marks), 2):g}"


@dataclass(frozen=True, eq=False, repr=False)
class Feedback(Report):
    """`sheet` is None if no sheet is known for the submission. `trouble` says why it has no marks.

    `file` is its path within the folder of submissions. `notes` are for the teacher alone.
    """

    student: str
    sheet: int | None
    tasks: tuple[TaskMark, ...]
    topic: str = ""
    file: str = ""
    trouble: str = ""
    notes: tuple[str, ...] = ()
    habits: Style | None = None

    @property
    def marks(self) -> list[float]:
        """By task, to two decimals."""
        return [round(float(task.mark.earned), 2) for task in self.tasks]

    @property
    def total(self) -> float:
        return round(sum(self.marks), 2)

    @property
    def out_of(self) -> int:
        return sum(task.out_of for task in self.tasks)

    @property
    def follow_through(self) -> float:
        """The part of the total that was earned by following a slip through."""
        return round(float(sum(task.mark.carried for task in self.tasks)), 2)

    @property
    def to_review(self) -> list[int]:
        """The numbers of the tasks in which something could not be read or decided."""
        return [n for n, task in enumerate(self.tasks, start=1) if task.mark.needs_review]

    @property
    def style(self) -> Style | None:
        return self.habits

    def blocks(self) -> Iterator[Block]:
        yield Heading(f"Feedback for {self.student}" if self.student else "Feedback", level=1)
        if self.sheet is not None:
            score = f"You have {figure(self.total)} of {self.out_of} marks"
            carried = f", {figure(self.follow_through)} of them for following a slip through"
            exercise = f"Exercise {self.sheet}: {self.topic}."
            yield paragraph(f"{exercise} {score}{carried * bool(self.follow_through)}.")
        if self.trouble:
            yield paragraph(f"Nothing was marked: {self.trouble}.")
            return
        titles = [f"({number}) {task.title}" for number, task in enumerate(self.tasks, start=1)]
        rows = zip(
            titles, map(figure, self.marks), (str(t.out_of) for t in self.tasks), strict=True
        )
        yield Table(("task", "marks", "out of"), tuple(rows))
        for title, task in zip(titles, self.tasks, strict=True):
            yield Heading(title)
            yield from lowered(task.mark.remarks)

    def to_json(self) -> dict[str, Any]:
        tasks = [
            {
                "title": task.title,
                "marks": marks,
                "out_of": task.out_of,
                "remarks": [
                    prose_text(b.text) for b in task.mark.remarks if isinstance(b, Paragraph)
                ],
            }
            for task, marks in zip(self.tasks, self.marks, strict=True)
        ]
        names = ("student", "sheet", "total", "out_of", "follow_through", "to_review", "trouble")
        return {name: getattr(self, name) for name in names} | {"tasks": tasks}

    def __repr__(self) -> str:
        return f"<Feedback: {figure(self.total)} of {self.out_of}>"


def student_of(entries: Mapping[str, Any]) -> str:
    name = entries.get(NAME)
    return "" if is_blank(name) else printable(str(name)[:LONGEST_NAME]).strip()


def task_marks(tasks: Sequence[Question], entries: Mapping[str, Any]) -> tuple[TaskMark, ...]:
    script = Script.of(entries, [blank for task in tasks for blank in task.blanks])
    return tuple(
        TaskMark(task.title, task.marks, sum((_mark(b, script) for b in task.blanks), Mark()))
        for task in tasks
    )


def _mark(blank: Blank, script: Script) -> Mark:
    try:
        return blank.mark(script)
    except Exception as error:  # Whatever one student wrote, the rest of the class is marked.
        cause = str(error).strip().split("\n")[0].rstrip(".") or type(error).__name__
        remark = paragraph(f"Your {blank.name} could not be marked: {cause}.")
        return Mark(remarks=(remark,), needs_review=True)
