"""Whether a solution that was worked out by hand is optimal, to the digits that it gives."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from numeric.arithmetic import rationals
from numeric.arrays import Numbers
from svmsym.algebra.surds import DIGITS, in_sympy
from svmsym.compile.compiled_dual import CompiledDual
from svmsym.compile.instance import Instance
from svmsym.errors import InputError, UnsupportedError
from svmsym.grading.optimal_face import ROUNDED, confirmed
from svmsym.grading.violations import Violation, violations
from svmsym.kernels.kernel import Kernel
from svmsym.language.problem import Symbol
from svmsym.language.source import suggestion
from svmsym.solving.diagnosis.no_optimum import visible_unknowns
from svmsym.solving.options import SolverOptions
from svmsym.solving.pipeline import require_coordinates, solve_instance
from svmsym.solving.solution import Result

OBJECTIVE = "objective"
MOST_MULTIPLIERS = 600
TOLERANCE = 1e-10
"""The gap to which a problem is solved, where it cannot be solved exactly."""
VALUE_ERROR, ZERO_VALUE = 100 * TOLERANCE, 1e-12
"""The relative error of an optimal value that was found so, and its round-off where it is 0."""
ANY_VALUE = 10**6
"""An entry that is left out may be so many times the size of its list away from the solver's."""


@dataclass(frozen=True, eq=False)
class StatedValue:
    """That each entry lies within its radius of its value. Both are arrays of fractions.

    One number with a name such as w1 has the `radius_as_entry` if it is an entry of a list.
    """

    values: Numbers
    radii: Numbers
    radius_as_entry: Fraction = Fraction(0)


@dataclass(frozen=True, eq=False)
class Grade:
    """`names` are those that the answer gave, and `result` is the problem's own solution.

    `violations` says which conditions the `wrong` ones break, if they were `examined` and doubles
    can see any.
    """

    names: tuple[str, ...]
    wrong: tuple[str, ...]
    is_rounded: bool
    result: Result
    violations: tuple[Violation, ...] = ()
    examined: bool = True
    unjudged: tuple[str, ...] = ()
    """What the answer leaves blank, or gives for a sheet's other tasks."""
    entries: Mapping[str, str] = field(default_factory=dict)
    """For each of the `names` that is an entry, as w1 is, the name of its list."""

    @property
    def passed(self) -> bool:
        return not self.wrong


def answerable(functions: CompiledDual, kernel: Kernel) -> dict[str, Symbol]:
    """What an answer can give, by name."""
    duality = functions.duality
    multipliers = (r.multiplier for r in duality.stated.constraints)
    shorthands = (d.symbol for step in duality.formula_steps for d in step.new)
    duals = (*multipliers, *duality.dual.unknowns, *shorthands)
    symbols = (*visible_unknowns(duality.primal, kernel), *duals)
    return {OBJECTIVE: Symbol(OBJECTIVE, "given")} | {symbol.name: symbol for symbol in symbols}


def grade_answer(
    functions: CompiledDual, instance: Instance, kernel: Kernel, claims: Mapping[str, StatedValue]
) -> Grade:
    require_coordinates(functions, kernel)
    if (size := functions.layout(instance.sizes).size) > MOST_MULTIPLIERS:
        raise UnsupportedError(
            f"this dual has {size:,} multipliers, and answers are checked up to {MOST_MULTIPLIERS}"
        )
    known = answerable(functions, kernel)
    entries = dict(_entries(claims, known, instance))
    shaped = {
        n: _shaped(n, claim, known, instance) for n, claim in claims.items() if n not in entries
    }
    is_rounded = any(claim.radii.any() for claim in claims.values())
    result = solve_instance(
        functions, instance, kernel, SolverOptions(tol=TOLERANCE, witnesses=False)
    )
    if result.status in ("infeasible", "unbounded"):
        return Grade(tuple(claims), tuple(claims), is_rounded, result)
    if result.status != "optimal":
        raise UnsupportedError(
            f"there is no proved optimum to compare with: the solver's status is {result.status}"
        )
    value = shaped.pop(OBJECTIVE, None) if known[OBJECTIVE].role == "given" else None
    is_off = value is not None and not _is_optimal_value(result, value)
    centres = {name: claim.values for name, claim in shaped.items()}
    radii = {name: claim.radii for name, claim in shaped.items()}
    for name, (whole, place) in entries.items():
        if whole not in centres:
            centres[whole] = np.array(rationals(result.values[whole]), dtype=object)
            size = 1 + np.abs(centres[whole]).max()
            radii[whole] = np.full(centres[whole].shape, ANY_VALUE * size, dtype=object)
        centres[whole][place] = claims[name].values.item()
        radii[whole][place] = claims[name].radius_as_entry
    right = confirmed(functions, result, centres, radii)
    doubted = {name: radius for name, radius in radii.items() if name not in right}
    # Coarse rounding may excuse each condition alone, though no one optimum meets them all.
    attempts = (violations(functions, result, {**centres, **right}, each) for each in (doubted, {}))
    found = next(filter(None, attempts), ()) if doubted else ()
    wrong = (*doubted, *[OBJECTIVE] * is_off)
    lists = {name: whole for name, (whole, _) in entries.items()}
    return Grade(tuple(claims), wrong, is_rounded, result, found, entries=lists)


def entry_names(name: str, shape: tuple[int, ...]) -> dict[str, tuple[int, ...]]:
    """w1 and w2 for a list w, each with its place. A name that fits two places is left out."""
    places: dict[str, list[tuple[int, ...]]] = {}
    for place in filter(None, np.ndindex(shape)):
        places.setdefault(name + "".join(str(k + 1) for k in place), []).append(place)
    return {entry: own[0] for entry, own in places.items() if not own[1:]}


def _entries(
    claims: Mapping[str, StatedValue], known: Mapping[str, Symbol], instance: Instance
) -> Iterator[tuple[str, tuple[str, tuple[int, ...]]]]:
    """Each name that is one entry of a list, with that list and the place in it."""
    others = [n for n in claims if n not in {*known, *instance.problem.symbols}]
    for whole, symbol in known.items() if others else ():
        shape = tuple(instance.sizes[axis] for axis in symbol.axes)
        places = entry_names(whole.replace("_", ""), shape)
        for name in (name for name in others if not claims[name].values.ndim):
            if place := places.pop(str(name).replace("_", ""), None):
                if whole in claims:
                    raise InputError(f"{name} is given twice: on its own, and as part of {whole}")
                yield name, (whole, place)


def grade_by_optima(
    result: Result, optima: Sequence[Mapping[str, Fraction]], claims: Mapping[str, StatedValue]
) -> Grade:
    """For a plain problem whose `optima` are all known, each with its objective and multipliers."""
    known = {name: Symbol(name, "unknown") for optimum in optima for name in optimum}
    is_rounded = any(claim.radii.any() for claim in claims.values())
    if not optima:
        return Grade(tuple(claims), tuple(claims), is_rounded, result)
    shaped = {name: _shaped(name, claim, known, result.instance) for name, claim in claims.items()}

    def wrong(optimum: Mapping[str, Fraction]) -> tuple[str, ...]:
        return tuple(
            name
            for name, claim in shaped.items()
            if name not in optimum
            or abs(Fraction(claim.values.item()) - optimum[name])
            > claim.radii.item() + ROUNDED * abs(optimum[name])
        )

    return Grade(
        tuple(claims), min(map(wrong, optima), key=len), is_rounded, result, examined=False
    )


def _shaped(
    name: str, claim: StatedValue, known: Mapping[str, Symbol], instance: Instance
) -> StatedValue:
    """An axis of length 1 needs no brackets."""
    if name in instance.problem.symbols and name not in known:
        is_given = instance.problem.symbols[name].role != "unknown"
        what = "is part of the data" if is_given else "has no coordinates under this kernel"
        raise InputError(f"{name} {what}, so an answer cannot give it")
    if name not in known:
        hint = suggestion(str(name), known) or f"It can give {', '.join(known)}."
        raise InputError(f"the answer has {name}, which the problem does not. {hint}")
    shape = tuple(instance.sizes[axis] for axis in known[name].axes)
    if [n for n in shape if n != 1] != [n for n in claim.values.shape if n != 1]:
        raise InputError(
            f"{name} must be {_numbers(shape)}, but the answer gives {_numbers(claim.values.shape)}"
        )
    return StatedValue(claim.values.reshape(shape), claim.radii.reshape(shape))


def _numbers(shape: tuple[int, ...]) -> str:
    return "one number" if set(shape) <= {1} else f"{' × '.join(map(str, shape))} numbers"


def _is_optimal_value(result: Result, claim: StatedValue) -> bool:
    if result.exact is not None:
        optimum, stated = result.exact[OBJECTIVE].item(), in_sympy(claim.values.item())
        difference = (stated - optimum).evalf(DIGITS, chop=True)
        return bool(abs(difference) <= claim.radii.item())
    error = abs(np.float64(result.primal_objective) - float(claim.values))
    return bool(
        error <= float(claim.radii) + max(VALUE_ERROR * abs(float(claim.values)), ZERO_VALUE)
    )
