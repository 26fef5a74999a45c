"""`exercise` and `exercise_set`: drafts that the exact solver confirms."""

from collections.abc import Iterator
from itertools import islice
from typing import TypedDict, Unpack

import numpy as np
from numpy.random import RandomState

from svmsym.api.deriving import derive
from svmsym.api.options import chosen_kernel
from svmsym.api.solution import Solution
from svmsym.api.solving import solve
from svmsym.arguments import checked
from svmsym.errors import UnsupportedError
from svmsym.exercises.drafting import classifiers, plain_problems
from svmsym.exercises.kkt import KKTExercise
from svmsym.exercises.margins import KERNEL, MarginExercise, problem_name
from svmsym.exercises.request import Specification, requested, require_within
from svmsym.exercises.sheet import Exercise

MOST_SHEETS = 200


class Shape(TypedDict, total=False):
    dimension: int | None
    points: int | None
    support: int | None


@checked
def exercise(kind: str = "hard-margin", *, seed: int = 1, **shape: Unpack[Shape]) -> Exercise:
    """The first of `exercise_set` with these arguments."""
    return exercise_set(kind, count=1, seed=seed, **shape)[0]


@checked
def exercise_set(
    kind: str = "hard-margin",
    count: int = 30,
    *,
    seed: int = 1,
    dimension: int | None = None,
    points: int | None = None,
    support: int | None = None,
) -> list[Exercise]:
    """Different problems that can be solved on paper. A larger count only adds to the list.

    Args:
        kind: "hard-margin", "soft-margin", "polynomial" or "kkt".
        points: How many there are; for "kkt", how many constraints.
        support: How many of them have a positive multiplier.

    Raises:
        InputError: No problem can meet the request.
        UnsupportedError: Too few with a simple optimum were found.
    """
    request = requested(kind, dimension, points, support)
    require_within("the count", count, 1, MOST_SHEETS)
    require_within("the seed", seed, 0, 2**32 - 1)
    # Unlike a Generator's, this stream is promised to stay the same in every version of NumPy.
    stream = (_plain if kind == "kkt" else _margins)(request, seed, RandomState(seed))
    found = list(islice(stream, count))
    if len(found) < count:
        raise UnsupportedError(
            f"the search found {len(found)} different problems of this shape with a simple "
            f"optimum, not {count}. Ask for fewer sheets or points, or for another dimension."
        )
    return found


def _is_as_asked(optimum: Solution, request: Specification) -> bool:
    """Whether the optimum is proved, is the only one, and has so many positive multipliers."""
    others = optimum.multiplier_set
    if optimum.status != "optimal" or optimum.exact is None or optimum.intervals or others is None:
        return False
    support = sum(np.count_nonzero(optimum.exact[name]) for name in optimum.dual)
    return others.dimension == 0 and support == request.support


def _margins(request: Specification, seed: int, random: RandomState) -> Iterator[Exercise]:
    derivation = derive(problem_name(request.kind))
    kernel = chosen_kernel("poly" if request.kind == "polynomial" else "linear", **KERNEL)
    seen: set[object] = set()
    for draft in classifiers(request, kernel, random):
        if draft.core in seen:
            continue
        if request.needs_kernel and solve(derivation, draft.data, witnesses=False).succeeded:
            continue
        optimum = solve(derivation, draft.data, kernel=kernel, witnesses=False)
        if _is_as_asked(optimum, request):
            seen.add(draft.core)
            yield MarginExercise(request, seed, len(seen), optimum, draft.probe)


def _plain(request: Specification, seed: int, random: RandomState) -> Iterator[Exercise]:
    seen: set[str] = set()
    for text in plain_problems(request, random):
        if text not in seen and _is_as_asked(optimum := solve(text, witnesses=False), request):
            seen.add(text)
            yield KKTExercise(request, seed, len(seen), optimum)
