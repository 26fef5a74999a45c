"""`train`, and the report that it returns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from svmsym.api.inputs import Parameter, chosen_kernel
from svmsym.api.report import Report
from svmsym.compile.binding import instantiate
from svmsym.data import Table
from svmsym.data.spelling import counted, listed
from svmsym.errors import UnsupportedError
from svmsym.kernels.kernel import Kernel
from svmsym.language.library import ProblemLike, load_problem
from svmsym.language.writer import write_problem
from svmsym.render.document import Block, Document, Heading, Paragraph
from svmsym.solving.options import require_tolerance
from svmsym.solving.progress import Monitor
from svmsym.training.examples import Examples, read_examples
from svmsym.training.learner import (
    Learner,
    Setting,
    choice_of,
    learner_of,
    solver_for,
)
from svmsym.training.model import KernelChoice, TrainedModel
from svmsym.training.pool import Pool
from svmsym.training.prediction import Predictions, novelty_note, predict

DEFAULT_PROBLEM, DEFAULT_TOLERANCE = "soft-margin", 1e-3


@dataclass(frozen=True, eq=False, repr=False)
class Training(Report):
    """`givens` are those that are one number. `fitted` is the model on its own training data.

    `status` is "optimal", or "stationary" if the kernel is not known to be semidefinite.
    """

    model: TrainedModel
    title: str
    givens: Mapping[str, float]
    status: str
    solves: int
    steps: int
    fitted: Predictions
    notes: tuple[str, ...]

    def document(self) -> Document:
        return [
            Heading(self.title, 1),
            Heading("Data"),
            Paragraph((" ".join(self.notes),)),
            *self.model_blocks(),
        ]

    def model_blocks(self) -> Iterator[Block]:
        model = self.model
        parameters, givens = assignments(model.kernel.parameters), assignments(self.givens)
        size = f"It has {counted(model.support, 'support vector')}."
        if model.terms[0].sums.weights is not None:
            size = f"It keeps {counted(model.encoding.dimension, 'weight')} for each machine."
        sentences = [
            self._task(),
            size,
            f"The kernel is {model.kernel.name}" + (f", with {parameters}." if parameters else "."),
            *([f"The problem has {givens}."] if givens else []),
            f"{counted(self.solves, 'dual')} took {counted(self.steps, 'step')}.",
        ]
        if self.status == "stationary":
            sentences.append(
                "The kernel is not known to be positive semidefinite, so the solution meets the "
                "KKT conditions but a better one may exist."
            )
        yield from (Heading("Model"), Paragraph((" ".join(sentences),)))
        yield Heading("On the training data")
        if model.rule == "novelty":
            yield Paragraph((novelty_note(self.fitted.labels),))
        if self.fitted.score:
            yield from self.fitted.score.blocks()

    def _task(self) -> str:
        rule, classes = self.model.rule, self.model.classes
        if rule in ("estimate", "novelty"):
            return f"The model {'estimates a number' if rule == 'estimate' else 'detects novelty'}."
        if rule == "votes" and len(classes) == 2:
            return (
                f"The model is positive for {listed(classes[:1])}, against {listed(classes[1:])}."
            )
        way = "all at once" if self.solves == 1 else "each against the rest"
        way = "one against one" if rule == "votes" else way
        return f"The model tells {len(classes)} classes apart, {way}."

    def to_json(self) -> dict[str, Any]:
        model = self.model
        return {
            "status": self.status,
            "rule": model.rule,
            "classes": list(model.classes),
            "kernel": {"name": model.kernel.name, **model.kernel.parameters},
            "givens": dict(self.givens),
            "support_vectors": model.support,
            "steps": self.steps,
            "training_score": self.fitted.score and self.fitted.score.to_json(),
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return f"<Training: {self.title}, {self.status}>"


def assignments(values: Mapping[str, float]) -> str:
    return ", ".join(f"{name}={value:.6g}" for name, value in values.items())


def train(
    data: Any,
    problem: ProblemLike = DEFAULT_PROBLEM,
    *,
    given: Setting | None = None,
    kernel: str | None = None,
    gamma: Parameter = None,
    degree: Parameter = None,
    coef0: Parameter = None,
    multi_class: str = "ovo",
    tol: float = DEFAULT_TOLERANCE,
    **reading: Any,
) -> Training:
    """Train any problem that has a `predict` line. The result's `model` predicts, and is saved.

    Args:
        data: A data file, a `Table`, or givens by name.
        given: Values of givens, which win over the data's.
        kernel: A name or a formula; by default "rbf", or "linear" if the dual has no kernel form.
        multi_class: How a two-class problem serves more: "ovo" trains one class against one, and
            "ovr" each against the rest.
        tol: The largest violation of the KKT conditions, as in LIBSVM.
        reading: The options of `read_data`.

    Raises:
        InputError: The data or an option cannot be read, or do not suit the problem.
        UnsupportedError: The problem has no optimum on these data, or none was reached.
    """
    require_tolerance(tol)
    checked = load_problem(problem)
    examples, table = read_examples(checked, data, given or {}, multi_class, **reading)
    learner = learner_of(write_problem(checked))
    name = kernel or ("rbf" if learner.takes_kernels else "linear")
    return fit(learner, examples, table, chosen_kernel(name, gamma, degree, coef0), {}, tol)


def fit(
    learner: Learner, examples: Examples, table: Table, kernel: Kernel, setting: Setting, tol: float
) -> Training:
    """Train on all of the table, under its own scaling."""
    if table.encoding.scaling is not None:
        examples = examples.scaled(table.encoding.scaling)
    kernel = learner.settled(kernel, examples, setting)
    choice, pool, contests = choice_of(kernel), Pool(examples), list(examples.contests())
    outcomes = []
    with Monitor(tol, verbose=False) as monitor:
        for contest in contests:
            solver = solver_for(len(examples), 1, tol, monitor)
            (found,) = learner.fits(examples.data(contest), kernel, [setting], solver, tol)
            if isinstance(found, UnsupportedError):
                raise found
            pool.add(contest, found)
            outcomes.append((found.status, found.steps))
    problem, instance = learner.problem, instantiate(learner.problem, examples.whole(), setting)
    givens = {name: float(value) for name, value in instance.written.items() if not value.ndim}
    origin = {
        "program": f"svmsym {version('svmsym')}",
        "problem": write_problem(problem),
        "givens": assignments(givens),
    }
    terms, formula = pool.terms(choice), learner.expansion.formula
    choice = choice if terms[0].sums.weights is None else KernelChoice("linear")
    model = TrainedModel(
        examples.rule,
        examples.classes,
        choice,
        terms,
        table.encoding,
        formula,
        examples.names,
        origin,
    )
    statuses, steps = zip(*outcomes, strict=True)
    status = "stationary" if "stationary" in statuses else statuses[0]
    title, fitted = problem.title or "A trained model", predict(model, table)
    return Training(model, title, givens, status, len(contests), sum(steps), fitted, table.notes)
