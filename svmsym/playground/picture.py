"""What must keep up with the hand: the optimum on the board, the sliders and the dual."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import nnls

from svmsym.api.solution import Solution
from svmsym.api.solving import solve
from svmsym.errors import SvmsymError, UnsupportedError
from svmsym.language.source import ProblemError
from svmsym.playground.drawing import drawing
from svmsym.playground.panels import dual
from svmsym.playground.reading import KernelControls, Setup, why_not_drawn
from svmsym.playground.state import State
from svmsym.plots.scene import NEGLIGIBLE
from svmsym.render.derivation import prose_text
from svmsym.render.numbers import number_text
from svmsym.render.solution import idle_model
from svmsym.solving.solution import Contradiction, Descent, Hulls

FEW_POINTS = 20
"""Up to here the exact solver is as quick, and the board agrees with it where α is not unique."""
SETTLED = ("given", "kernel", "formula", "kernel_line")
"""The parts of the state that the primal may overrule."""
UNTIL_CORRECTED = "Nothing is drawn until the marked setting is corrected."
NO_KERNEL = "This problem works on the points' coordinates, so choose the linear kernel."


def picture(state: State) -> dict[str, Any]:
    """Each fault comes with the control that can cure it: the primal, the kernel or a slider."""
    try:
        setup = Setup(state)
    except SvmsymError as error:
        return {
            **_kernel_controls(KernelControls(state)),
            "primal_fault": _fault(error),
            "message": "Nothing is drawn until the primal is corrected.",
        }
    reply = {
        **_kernel_controls(setup.kernel),
        "settled": {name: getattr(setup.state, name) for name in SETTLED},
        "givens": setup.givens,
        "task": None if why_not_drawn(setup.problem) else setup.task.kind,
        "title": setup.problem.title,
        "dual": dual(setup),
    }
    if setup.faults:
        return reply | {"message": UNTIL_CORRECTED}
    try:
        return reply | _optimum(setup)
    except SvmsymError as error:
        is_plain = setup.lack or setup.kernel.chosen.is_linear
        if is_plain or setup.derivation.functions.duality.has_vectors:
            return reply | {"message": str(error)}
        return reply | {"message": UNTIL_CORRECTED, "kernel_fault": NO_KERNEL}


def _kernel_controls(kernel: KernelControls) -> dict[str, Any]:
    return {"parameters": kernel.sliders, "kernel_fault": kernel.fault}


def _fault(error: SvmsymError) -> dict[str, Any]:
    """The editor marks the place itself, so the text has no excerpt."""
    if not isinstance(error, ProblemError):
        return {"text": str(error)}
    heading = str(error).partition("\n")[0].removeprefix("the primal, ")
    return {"text": f"{heading}\n{error.fix}".strip(), "at": error.at}


def _optimum(setup: Setup) -> dict[str, Any]:
    solution = quickly_solved(setup)
    reply = {
        "status": solution.status,
        "message": prose_text(solution.message) or idle_model(solution),
    }
    match solution.witness:
        case Contradiction(hulls=Hulls() as hulls):
            return reply | _witness(setup, solution, hulls)
        case Descent(limits=limits) if limits:
            faults = {
                own.name: f"for these points it must be at {'most' if own.is_upper else 'least'} "
                + number_text(own.value, 4)
                for own in limits
            }
            return reply | {
                "givens": [replace(s, fault=faults.get(s.name, "")) for s in setup.givens]
            }
    return reply | (drawing(solution, setup.state.window) if solution.succeeded else {})


def quickly_solved(setup: Setup) -> Solution:
    """Interior-point steps cost the same for any C, where SMO's may number tens of thousands."""
    attempt = partial(solve, setup.derivation, setup.data, witnesses=False, **setup.options)
    if len(setup.table) > FEW_POINTS:
        with suppress(UnsupportedError):
            solution = attempt(solver="general")
            if solution.succeeded or solution.witness is not None:
                return solution
    return attempt()


def _witness(setup: Setup, solution: Solution, hulls: Hulls) -> dict[str, Any]:
    """The fewest points whose hulls meet: by Carathéodory, two more than the space's dimension.

    An interior-point method spreads its weights over all the points. Lawson and Hanson's method
    finds weights with the same sums whose columns are independent.
    """
    weights = hulls.weights.astype(np.float64)
    used = np.flatnonzero(weights > NEGLIGIBLE * weights.max())
    points, signs = setup.table[used, :2], setup.table[used, 2]
    gram = solution.kernel.evaluate(points[:, None], points[None]).astype(np.float64)
    rows = np.vstack([gram * signs / (np.abs(gram).max() or 1), signs > 0, signs < 0])
    weights = nnls(rows, np.append(np.zeros(len(used)), [1, 1]))[0]
    is_plain = solution.kernel.is_linear
    place = "at the cross" if is_plain else "in the kernel's feature space"
    return {
        "message": "No boundary separates these classes: the convex hulls of the marked points "
        f"meet {place}. A soft margin lets points break the margin at a cost.",
        "witness": used[weights > NEGLIGIBLE * weights.max()].tolist(),
        "overlap": (weights @ points / 2).tolist() if is_plain else None,
    }
