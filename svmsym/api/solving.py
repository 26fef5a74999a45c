"""`solve`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from svmsym.api.derivation import Derivation
from svmsym.api.deriving import Derivable, derive
from svmsym.api.inputs import prepared_to_solve
from svmsym.api.options import DataOptions, Keywords
from svmsym.api.solution import Solution
from svmsym.arguments import checked
from svmsym.compile.binding import OpenGivensError
from svmsym.compile.instance import Instance
from svmsym.data.reading import DataLike
from svmsym.duality.pipeline import with_empty_dual
from svmsym.duality.refusals import EmptyDualError
from svmsym.errors import within_memory
from svmsym.explain.lecture import Derived
from svmsym.kernels.kernel import Kernel
from svmsym.language.habits import NotationName
from svmsym.language.library import load_problem
from svmsym.language.paper.unsigned import with_signed_squares
from svmsym.solving.options import DEFAULT_TOLERANCE, Progress, SolverOptions
from svmsym.solving.pairs import with_pairs_listed
from svmsym.solving.pipeline import diagnose_instance, solve_instance


@checked
@within_memory()
def solve(
    problem: Derivable,
    data: DataLike = None,
    *,
    solver: str = "auto",
    tol: float = DEFAULT_TOLERANCE,
    witnesses: bool = True,
    progress: Progress | None = None,
    find: str | Sequence[str] | None = None,
    notation: NotationName | None = None,
    **options: Unpack[Keywords],
) -> Solution:
    """Solve the derived dual, recover the primal, and cross-check both.

    Look at `status`: a problem without an optimum, or a failed check, raises nothing. A single
    number that has no value, or has its own name as in given={"C": "C"}, stays a symbol, and the
    answer is then in `regions`.

    Args:
        data: Givens by name, or the path of a data file.
        solver: "auto", "exact", "separable", "smo", "polyak", "mprgp" or "general".
        tol: The duality gap to reach, relative to the objective.
        witnesses: Whether other solvers are run too, where that is cheap. The KKT conditions and
            the gap are always checked.
        find: The unknowns of a pasted problem, as for `derive`.
        notation: How the solution is printed, as for `derive`.
        options: `given`, values that win over the data; `kernel`, `gamma`, `degree` and `coef0`,
            as in scikit-learn; and the options of `read_data`.
    """
    how = SolverOptions(solver, tol, witnesses, progress)
    problem = load_problem(problem, find=find, notation=notation) if find or notation else problem
    try:
        derivation = derive(problem)
    except EmptyDualError as refusal:
        assert not isinstance(problem, Derivation)
        derivation = Derivation(Derived(with_empty_dual(load_problem(problem)), ()))
        instance, kernel = prepared_to_solve(derivation.functions, data, DataOptions.of(options))
        if (result := diagnose_instance(derivation.functions, instance, kernel)) is None:
            raise refusal from None
        return Solution(**vars(result), derivation=derivation)
    try:
        solution = solution_of(derivation, data, DataOptions.of(options), how)
    except OpenGivensError as givens:
        from svmsym.api.parametric import solve_in_symbols

        return solve_in_symbols(derivation, givens, DataOptions.of(options))
    # Without a sign, a pasted R² gives the textbook's dual. Where that lets it fall below 0, the
    # answer is not that of the text.
    posed = solution.instance.problem
    if any(_may_be_negative(solution, name) for name in posed.unsigned_squares):
        signed = derive(with_signed_squares(posed))
        instance = replace(solution.instance, problem=signed.problem)
        return _solved(signed, instance, solution.kernel, how)
    return solution


def _may_be_negative(solution: Solution, name: str) -> bool:
    lows = [interval.low for interval in solution.intervals if interval.name == name]
    return solution.status == "unbounded" or bool(min([solution.primal.get(name, 0), *lows]) < 0)


def solution_of(
    derivation: Derivation, data: DataLike, options: DataOptions, how: SolverOptions
) -> Solution:
    if derivation.problem.indices:
        instance, kernel = prepared_to_solve(derivation.functions, data, options)
        if (listed := with_pairs_listed(derivation.functions, instance)[1]) is not instance:
            derivation, instance = derive(listed.problem), listed
        return _solved(derivation, instance, kernel, how)
    from svmsym.api.plain import PlainDerivation
    from svmsym.api.plain_solving import solve_plain

    assert isinstance(derivation, PlainDerivation)
    return solve_plain(derivation, derivation.instance(data, options), how)


def _solved(
    derivation: Derivation, instance: Instance, kernel: Kernel, how: SolverOptions
) -> Solution:
    result = solve_instance(derivation.functions, instance, kernel, how)
    return Solution(**vars(result), derivation=derivation)
