"""`exercise` and `exercise_set`: drafts that the solver or the check of a working confirms."""

import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, repeat
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
from numpy.random import RandomState

from svmsym.api.derivation import Derivation
from svmsym.api.deriving import derive
from svmsym.api.plain import NonconvexDerivation
from svmsym.api.solution import Solution
from svmsym.api.solving import solve
from svmsym.arguments import checked
from svmsym.data.answer_files import NAME, SHEET, WORKING
from svmsym.data.reading import DataLike
from svmsym.errors import InputError, UnsupportedError
from svmsym.exercises.derivations import DeriveExercise, SlipExercise, checked_lines, right_working
from svmsym.exercises.drafting import classifiers, plain_problems
from svmsym.exercises.formulas import text_of
from svmsym.exercises.kkt import KKTExercise
from svmsym.exercises.margins import MarginExercise, kernel_of, problem_name
from svmsym.exercises.optimum import NumberExercise, is_only_optimum
from svmsym.exercises.request import (
    KINDS,
    MOST_DIMENSIONS,
    MOST_POINTS,
    Specification,
    requested,
    require_within,
)
from svmsym.exercises.sheet import Exercise
from svmsym.exercises.varying import difficulty, is_good_enough, slips, small_data, weighted
from svmsym.language.library import ProblemLike, built_in_problems, load_problem
from svmsym.language.source import suggestion
from svmsym.wording import option

MOST_SHEETS = 200
SEED_BITS = 64
"""Too many for a student to find the seed by trying each against their own sheet."""
COMPARED, MOST_DRAWS = 24, 150
"""A sheet takes the simplest optimum of so many, and gives up after so many draws without one."""
Task = Literal["solve", "derive", "slip"]


class Shape(TypedDict, total=False):
    task: Task
    dimension: int | None
    points: int | None
    support: int | None
    data: DataLike
    given: Mapping[str, Any] | None


@checked
def exercise(
    kind: ProblemLike = "hard-margin", *, seed: int = 1, **shape: Unpack[Shape]
) -> Exercise:
    """The first of `exercise_set` with these arguments."""
    return exercise_set(kind, count=1, seed=seed, **shape)[0]


@checked
def exercise_set(
    kind: ProblemLike = "hard-margin",
    count: int = 30,
    *,
    seed: int | None = None,
    task: Task = "solve",
    dimension: int | None = None,
    points: int | None = None,
    support: int | None = None,
    data: DataLike = None,
    given: Mapping[str, Any] | None = None,
) -> list[Exercise]:
    """Different exercises that can be done on paper. A larger count only adds to the list.

    Args:
        kind: "hard-margin", "soft-margin", "polynomial", "kkt", or any problem, as for `derive`.
        seed: Without one, a secret one is drawn, and is kept as each exercise's `seed`.
        task: "solve" it on small data, "derive" its dual, or find the "slip" in a derivation.
        points: How many there are; for "kkt", how many constraints.
        support: How many of them have a positive multiplier, for the four kinds above.
        data: Your own small data to solve it on, as for `solve`, in place of drawn ones.
        given: Values for some givens, such as {"C": 1}. The others are drawn.

    Raises:
        InputError: No problem can meet the request.
        UnsupportedError: Too few were found, or the problem is beyond the rules.
    """
    require_within("the count", count, 1, MOST_SHEETS)
    seed = secrets.randbits(SEED_BITS) if seed is None else seed
    require_within("the seed", seed, 0, 2**SEED_BITS - 1)
    # Unlike a Generator's, this stream is promised to stay the same in every version of NumPy.
    maker = _Maker(seed, RandomState(divmod(seed, 2**32) if seed >> 32 else seed))
    own = {"data": data, "given": given or None}
    shape = {"dimension": dimension, "points": points, "support": support}
    is_special = isinstance(kind, str) and kind in KINDS
    if task != "solve":
        _refuse(own | (shape if kind != "kkt" else {}), f"the task {task}")
        problems = (
            map(derive, plain_problems(requested("kkt", **shape), maker.random))
            if kind == "kkt"
            else weighted(_derived(kind), maker.random)
        )
        stream = maker.derivations(problems, task)
    elif is_special and (kind not in built_in_problems() or (data is None and not given)):
        _refuse(own, f"the kind {kind}")
        request = requested(str(kind), **shape)
        stream = maker.plain(request) if kind == "kkt" else maker.margins(request)
    else:
        _refuse(shape if data is not None else {"support": support}, "this problem and its data")
        stream = maker.general(_derived(kind), data, given or {}, points, dimension)
    found = list(islice(stream, count))
    if len(found) < count:
        has_shape = data is None and (task == "solve" or kind == "kkt")
        remedies = ["fewer sheets"] * bool(found) + [
            "fewer points or another dimension"
        ] * has_shape
        raise UnsupportedError(
            f"the search found {len(found)} different problems that suit a sheet, not {count}. "
            f"Ask for {', or for '.join(remedies or ['another problem'])}."
        )
    return found


def _refuse(options: Mapping[str, object], subject: str) -> None:
    if idle := [name for name, value in options.items() if value is not None]:
        raise InputError(f"{option(idle[0])} has no effect on {subject}")


def _derived(kind: ProblemLike) -> Derivation:
    try:
        problem = load_problem(problem_name(kind) if isinstance(kind, str) else kind)
    except InputError as error:
        if hint := suggestion(str(kind), set(KINDS) - set(built_in_problems())):
            raise InputError(
                f"{kind} is neither a kind of exercise nor a problem. {hint}"
            ) from error
        raise
    if taken := sorted({NAME, SHEET, WORKING} & set(problem.symbols)):
        raise InputError(f"an answer file has its own use for the name {taken[0]}; choose another")
    if problem.kernel:
        raise UnsupportedError(
            "a sheet on a problem of your own is set without a kernel. Remove its `kernel` line."
        )
    return derive(problem)


def _is_as_asked(optimum: Solution, request: Specification) -> bool:
    """Whether the optimum is proved, is the only one, and has so many positive multipliers."""
    if optimum.status != "optimal" or optimum.exact is None or not is_only_optimum(optimum):
        return False
    return sum(np.count_nonzero(optimum.exact[name]) for name in optimum.dual) == request.support


@dataclass(frozen=True)
class _Maker:
    seed: int
    random: RandomState

    def margins(self, request: Specification) -> Iterator[Exercise]:
        derivation, kernel = derive(problem_name(request.kind)), kernel_of(request.kind)
        seen: set[object] = set()
        for draft in classifiers(request, kernel, self.random):
            if draft.core in seen:
                continue
            if request.needs_kernel and solve(derivation, draft.data, witnesses=False).succeeded:
                continue
            optimum = solve(derivation, draft.data, kernel=kernel, witnesses=False)
            if _is_as_asked(optimum, request):
                seen.add(draft.core)
                yield MarginExercise(
                    request.kind, self.seed, len(seen), derivation, optimum, draft.probe
                )

    def plain(self, request: Specification) -> Iterator[Exercise]:
        seen: set[str] = set()
        for text in plain_problems(request, self.random):
            if text not in seen and _is_as_asked(optimum := solve(text, witnesses=False), request):
                seen.add(text)
                yield KKTExercise("kkt", self.seed, len(seen), optimum.derivation, optimum)

    def general(
        self,
        derivation: Derivation,
        data: DataLike,
        given: Mapping[str, Any],
        points: int | None,
        dimension: int | None,
    ) -> Iterator[Exercise]:
        """Sheets differ in their data, or if none are left to draw, in the objective's weights."""
        problem = derivation.problem
        require_within("the number of points", 2 if points is None else points, 2, MOST_POINTS)
        require_within("the dimension", 1 if dimension is None else dimension, 1, MOST_DIMENSIONS)
        is_drawn = data is None and any(
            d.default is None and d.symbol.name not in given for d in problem.givens
        )
        drafts = zip(
            repeat(derivation) if is_drawn else weighted(derivation, self.random),
            small_data(problem, points, dimension, self.random) if data is None else repeat(data),
            strict=False,
        )
        seen: set[str] = set()
        while True:
            optima: list[Solution] = []
            for own, values in islice(drafts, MOST_DRAWS):
                optimum = solve(own, values, given=given, witnesses=False).in_numbers()
                if max(optimum.instance.sizes.values(), default=0) > MOST_POINTS:
                    raise InputError(
                        f"a sheet takes at most {MOST_POINTS} rows and columns of data"
                    )
                if optimum.status == "optimal" and _signature(optimum) not in seen:
                    optima.append(optimum)
                    if is_good_enough(optimum) or not is_drawn or len(optima) == COMPARED:
                        break
                elif not (is_drawn or seen):
                    raise UnsupportedError(
                        f"there is no optimum to ask for: the status is {optimum.status}"
                    )
            if not optima:
                return
            best = min(optima, key=difficulty)
            seen.add(_signature(best))
            yield NumberExercise("solve", self.seed, len(seen), best.derivation, best)

    def derivations(self, problems: Iterator[Derivation], task: Task) -> Iterator[Exercise]:
        made: dict[str, Exercise] = {}
        for derivation in problems:
            if isinstance(derivation, NonconvexDerivation):
                raise UnsupportedError(
                    "the problem is not provably convex, so it has no such sheet"
                )
            if (text := derivation.primal.text) not in made:
                try:
                    made[text] = self._on_derivation(derivation, task, len(made) + 1)
                except UnsupportedError:
                    if not made:  # Other weights may do, but the problem as written must.
                        raise
                    continue
                yield made[text]

    def _on_derivation(self, derivation: Derivation, task: Task, number: int) -> Exercise:
        formulas, right = right_working(derivation)
        common = task, self.seed, number, derivation, right
        if task == "derive":
            return DeriveExercise(*common)
        for place, shown in slips(formulas, self.random):
            lines = checked_lines(derivation, list(map(text_of, shown)))
            faults = [(x.line, x.verdict) for x in lines if x.verdict not in ("right", "follows")]
            if faults == [(place + 1, "wrong")]:
                return SlipExercise(*common, place, tuple(shown), formulas[place])
        raise UnsupportedError("no slip was found that makes just one line of this working wrong")


def _signature(optimum: Solution) -> str:
    """Sheets with one optimum would give each other away."""
    values = (*optimum.primal.values(), *optimum.dual.values())
    return str([np.round(value, 6).tolist() for value in values])
