"""`compare`: several solvers on one problem, under one kernel or several."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from time import perf_counter
from typing import Any, Unpack

import numpy as np

from numeric import readiness
from numeric.arrays import Floats
from svmsym.api.derivation import Derivation
from svmsym.api.deriving import Derivable, derive
from svmsym.api.inputs import prepared
from svmsym.api.options import DataOptions, ParameterKeywords
from svmsym.api.report import Report
from svmsym.arguments import checked
from svmsym.compile.compiled_dual import CompiledDual
from svmsym.compile.instance import Instance
from svmsym.compile.values import bind_values
from svmsym.data import DataTable, Encoding
from svmsym.data.givens import load_instance
from svmsym.data.options import ReadOptions
from svmsym.data.reading import Data, DataLike
from svmsym.data.spelling import listed
from svmsym.errors import InputError, UnsupportedError
from svmsym.kernels.kernel import Kernel, make_kernel
from svmsym.language.source import suggestion
from svmsym.language.writer import write
from svmsym.lessons.traces.methods import METHODS
from svmsym.lessons.traces.running import EXACT_UNKNOWNS, MOST_STEPS, STEPS, run_method
from svmsym.lessons.traces.trace import is_close, shortfall
from svmsym.models.solved import model_of
from svmsym.render.document import Block, Heading, Table, paragraph
from svmsym.render.kernels import kernel_equation
from svmsym.render.solution import setting_blocks
from svmsym.solving.attempt import SPECTRUM_POINTS, is_indefinite
from svmsym.solving.options import SolverOptions, require_tolerance
from svmsym.solving.pipeline import solve_instance
from svmsym.solving.routes import SOLVERS
from svmsym.solving.shown import smooth_point
from svmsym.solving.solution import Result
from svmsym.solving.solvers.kernel import READABLE_UNKNOWNS
from svmsym.training.prediction import labelled_table, predictions
from svmsym.training.scores import Errors

USUAL = ("polyak", "smo", "general")
SMALL = ("mprgp", "exact", "platt", "chunking", "osuna")
"""These join the usual ones on a problem of textbook size."""
OUTSIDE = "clarabel"
"""Its point is taken as it comes, with no polish and no certificate."""
OUTSIDE_MARGIN = 100
"""Since nothing polishes its point, it is asked for a tolerance this many times finer."""
WARM_UP_POINTS = 8
LEGEND = (
    "The gap is the duality gap relative to the objective; for a method that has no primal "
    "point, it is the distance from the best objective. The difference is that of the multipliers "
    "from those with the least gap, relative to their norm: under a singular matrix two optima "
    "can differ. Each time is of one run, with its certificate."
)


@dataclass(frozen=True)
class SolverRun:
    """One solver's result. `score` is on the test data; `reason` says why it did not run."""

    solver: str
    status: str
    steps: int | None = None
    seconds: float | None = None
    objective: float | None = None
    gap: float | None = None
    difference: float | None = None
    score: float | None = None
    reason: str = ""


@dataclass(frozen=True)
class Spectrum:
    """Of the dual's matrix. `condition` is over the eigenvalues that are not 0 in doubles."""

    order: int
    rank: int
    condition: float

    def __str__(self) -> str:
        if self.rank == self.order:
            return f"The dual's matrix has the condition number {self.condition:.3g}."
        return (
            f"The dual's matrix is singular, with rank {self.rank:,} of {self.order:,}, so its "
            f"condition number is infinite; on its range it is {self.condition:.3g}."
        )


@dataclass(frozen=True)
class KernelComparison:
    kernel: Kernel
    spectrum: Spectrum | None
    runs: tuple[SolverRun, ...]


@checked
def compare(
    problem: Derivable,
    data: DataLike = None,
    *,
    solvers: Sequence[str] = (),
    kernels: Sequence[str | Kernel] | None = None,
    test: DataLike = None,
    tol: float = 1e-6,
    **options: Unpack[ParameterKeywords],
) -> Comparison:
    """Run each solver under each kernel, and tabulate steps, time, gap and difference.

    Args:
        solvers: Any of those of `solve` and of `trace`, or "clarabel"; by default Polyak, SMO and
            the general one, and on a small problem some more.
        kernels: By default that of the problem's `kernel` line, or else the linear one.
        test: Labelled data on which each model is scored.
        options: `given`, the kernels' parameters, and the options of `read_data`.
    """
    known = list(dict.fromkeys([*SOLVERS, *METHODS, OUTSIDE]))
    for solver in (solver for solver in solvers if solver not in known):
        hint = suggestion(solver, known) or f"The solvers are {', '.join(known)}."
        raise InputError(f"{solver} is not a solver. {hint}")
    if kernels is not None and not kernels:
        raise InputError("a comparison needs at least one kernel")
    require_tolerance(tol)
    derivation, asked = derive(problem), DataOptions.of(options)
    instance = load_instance(derivation.problem, data, asked.given, asked.reading)
    table = None if test is None else _test_table(instance, test, asked.reading.header)
    kernels = kernels or [asked.kernel_for(derivation.problem)]
    each = (replace(asked, kernel=kernel, reading=ReadOptions()) for kernel in kernels)
    fitted = [prepared(derivation.functions, instance.written, own)[1] for own in each]
    size = derivation.functions.layout(instance.sizes).size
    chosen = dict.fromkeys(solvers or USUAL + SMALL * (size <= EXACT_UNKNOWNS))
    by_kernel = (_Runner(derivation, instance, kernel, tol, table).run(chosen) for kernel in fitted)
    return Comparison(instance, tuple(by_kernel), table is not None)


def _test_table(instance: Instance, test: Data, header: bool | None) -> DataTable:
    task = instance.task
    if task.label is None or task.features is None:
        raise InputError("test data need a problem with a label and a `predict` line")
    encoding = instance.encoding
    if encoding is None:
        width = task.by_point(instance.written[task.features.name]).shape[1]
        encoding = test.encoding if isinstance(test, DataTable) else Encoding(width)
    return labelled_table(
        encoding, (task.features.name, task.label.name), test, header, task.kind == "regression"
    )


class _Runner:
    def __init__(
        self,
        derivation: Derivation,
        instance: Instance,
        kernel: Kernel,
        tol: float,
        test: DataTable | None,
    ) -> None:
        self.derivation, self.functions = derivation, derivation.functions
        self.instance, self.kernel, self.tol, self.test = instance, kernel, tol, test
        self.layout = self.functions.variables(instance)
        self.results: list[Result] = []
        self.points: dict[str, Floats] = {}

    def run(self, solvers: Iterable[str]) -> KernelComparison:
        """Solvers with a certificate go first, since the others are measured against them."""
        runs = [self._run_of(s) for s in sorted(solvers, key=lambda s: s not in SOLVERS)]
        if self.points:
            best = self.layout.join(smooth_point(self.functions, self._best()))
            size = np.linalg.norm(best) or 1.0
            distances = {s: float(np.linalg.norm(x - best) / size) for s, x in self.points.items()}
            runs = [replace(e, difference=distances.get(e.solver)) for e in runs]
        spectrum = spectrum_of(self.functions, self.instance, self.kernel)
        return KernelComparison(self.kernel, spectrum, tuple(runs))

    def _run_of(self, solver: str) -> SolverRun:
        try:
            if solver == OUTSIDE:
                return self._by_clarabel()
            return self._certified(solver) if solver in SOLVERS else self._stepped(solver)
        except UnsupportedError as refusal:
            return SolverRun(solver, "unsupported", reason=str(refusal))

    def _solved(self, instance: Instance, solver: str) -> Result:
        return solve_instance(
            self.functions, instance, self.kernel, SolverOptions(solver, self.tol, witnesses=False)
        )

    def _best(self) -> Result:
        if not self.results:
            self.results.append(self._solved(self.instance, "auto"))
        return min(self.results, key=_gap)

    def _certified(self, solver: str) -> SolverRun:
        # A first solve on a few points keeps imports and compilation out of the time.
        with suppress(UnsupportedError):
            self._solved(self.instance.first(WARM_UP_POINTS), solver)
        size = self.layout.size
        is_smo = solver in ("auto", "smo") and size > READABLE_UNKNOWNS
        if is_smo and readiness.compiles_fit(size, 0, counts=False):
            from numeric.smo.warming import warm_up

            warm_up()
        began = perf_counter()
        result = self._solved(self.instance, solver)
        row = SolverRun(solver, result.status, int(result.steps), perf_counter() - began)
        self.results.append(result)
        if result.dual_objective is None:
            return row
        self.points[solver] = self.layout.join(smooth_point(self.functions, result))
        score = None if self.test is None else self._score(result, self.test)
        return replace(row, objective=result.dual_objective, gap=_gap(result), score=score)

    def _score(self, result: Result, test: DataTable) -> float:
        score = predictions(model_of(self.functions, result), test).score
        if isinstance(score, Errors):
            return float(np.sqrt(score.mean_squared_error))
        if score is None or score.unseen:
            which = f": {listed(score.unseen)}" if score else ""
            raise InputError(f"the test data have labels that the training data do not{which}")
        return score.accuracy

    def _stepped(self, solver: str) -> SolverRun:
        best = self._best()
        limit = MOST_STEPS if best.succeeded else STEPS
        began = perf_counter()
        run = run_method(
            self.derivation, self.instance, self.kernel, solver, max_steps=limit, exact=False
        )
        row = SolverRun(solver, "unconverged", len(run.steps), perf_counter() - began)
        if not best.succeeded:
            return row
        if run.problem.is_dual:
            self.points[solver] = run.last.point
        status = best.status if is_close(run, best) else "unconverged"
        return replace(row, status=status, objective=run.last.objective, gap=shortfall(run, best))

    def _by_clarabel(self) -> SolverRun:
        from numeric.conic.quadratic import solve_sparse

        if not self.functions.dense.is_quadratic or is_indefinite(self.instance, self.kernel):
            raise UnsupportedError("it is compared only on a convex quadratic dual")
        if self.layout.size > SPECTRUM_POINTS:
            raise UnsupportedError(f"it is compared only on up to {SPECTRUM_POINTS:,} unknowns")
        best = self._best()
        qp = self.functions.dense.bind(bind_values(self.instance, self.kernel)).quadratic()
        began = perf_counter()
        found = solve_sparse(qp.Q, qp.c, qp.region, self.tol / OUTSIDE_MARGIN)
        # Clarabel's status is the dual's. The table has the primal's, which is the opposite one.
        status = {"unbounded": "infeasible", "infeasible": "unbounded"}.get(found.status)
        if found.status == "optimal" and best.succeeded:
            self.points[OUTSIDE] = found.x
        return SolverRun(OUTSIDE, status or found.status, found.steps, perf_counter() - began)


def spectrum_of(functions: CompiledDual, instance: Instance, kernel: Kernel) -> Spectrum | None:
    size = functions.layout(instance.sizes).size
    plan = functions.dense
    if not plan.is_quadratic or not 0 < size <= SPECTRUM_POINTS:
        return None
    Q = plan.bind(bind_values(instance, kernel)).quadratic().Q
    sizes = np.abs(np.linalg.eigvalsh(Q))
    kept = sizes[sizes > len(Q) * np.finfo(float).eps * sizes.max()]
    return Spectrum(len(Q), len(kept), float(kept.max() / kept.min())) if len(kept) else None


def _gap(result: Result) -> float:
    primal, dual = result.primal_objective, result.dual_objective
    if primal is None or dual is None:
        return np.inf
    return abs(primal - dual) / (max(abs(primal), abs(dual)) or 1)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Report):
    """One `KernelComparison` for each kernel."""

    instance: Instance
    by_kernel: tuple[KernelComparison, ...]
    has_test: bool

    @property
    def measure(self) -> str | None:
        """That of the scores on the test data, if there are any."""
        is_regression = self.instance.task.kind == "regression"
        return ("RMSE" if is_regression else "accuracy") if self.has_test else None

    @property
    def succeeded(self) -> bool:
        """Whether some solver reached an answer under every kernel."""
        reached = ("optimal", "stationary")
        return all(any(e.status in reached for e in compared.runs) for compared in self.by_kernel)

    def blocks(self) -> Iterable[Block]:
        blocks: list[Block] = [Heading("Solvers compared", level=1)]
        blocks += setting_blocks(self.instance, make_kernel("linear"))
        for compared in self.by_kernel:
            blocks += self._kernel_blocks(compared)
        return [*blocks, paragraph(LEGEND)]

    def _kernel_blocks(self, compared: KernelComparison) -> Iterator[Block]:
        yield Heading(f"Kernel: {compared.kernel.name}")
        spectrum = compared.spectrum or (
            f"Only a quadratic dual of up to {SPECTRUM_POINTS:,} unknowns gets a condition number."
        )
        yield paragraph("{}. {}", kernel_equation(compared.kernel), str(spectrum))
        formats = {
            "steps": ",", "seconds": ".3f", "objective": ".7g", "gap": ".0e", "difference": ".0e"
        }  # fmt: skip
        header = ["solver", "status", *formats]
        if self.measure:
            formats["score"] = ".2%" if self.measure == "accuracy" else ".5g"
            header.append(self.measure)
        rows = (
            (e.solver, e.status, *(_cell(getattr(e, name), spec) for name, spec in formats.items()))
            for e in compared.runs
        )
        yield Table(tuple(header), tuple(rows))
        yield from (paragraph("{}: {}", e.solver, e.reason) for e in compared.runs if e.reason)

    def to_json(self) -> dict[str, Any]:
        def kernel_json(compared: KernelComparison) -> dict[str, Any]:
            return {
                "kernel": write(compared.kernel.written()),
                "matrix": compared.spectrum and asdict(compared.spectrum),
                "solvers": list(map(asdict, compared.runs)),
            }

        return {"score": self.measure, "kernels": list(map(kernel_json, self.by_kernel))}


def _cell(value: float | None, spec: str) -> str:
    return "" if value is None else format(value, spec)
