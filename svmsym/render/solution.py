"""A solve's result as a document, and as JSON."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from numeric.arrays import Numbers
from svmsym.compile.instance import Instance
from svmsym.explain.steps import Formula, Prose, listed, prose
from svmsym.kernels.kernel import Kernel
from svmsym.language import syntax
from svmsym.language.problem import NEW_POINT, Problem
from svmsym.language.syntax import Apply, Name, Node, relate
from svmsym.render.arrays import LISTED_ENTRIES, equations, float_json, named_json, times
from svmsym.render.by_hand.steps import BY_HAND
from svmsym.render.derivation import check_json, prose_text
from svmsym.render.derivatives import DERIVATIVES
from svmsym.render.document import (
    Block,
    Heading,
    Hint,
    Paragraph,
    Table,
    display,
    labelled,
    paragraph,
)
from svmsym.render.kernels import discriminant_blocks, kernel_equation
from svmsym.render.no_optimum import witness_blocks, witness_json
from svmsym.render.numbers import number_node, number_text, surd_node
from svmsym.render.uniqueness import uniqueness_blocks, uniqueness_json
from svmsym.solving.discriminant import Discriminant
from svmsym.solving.solution import Result
from svmsym.wording import option

LISTED_POINTS = 40
"""Past this many points, the text gives counts where it would give a table."""
NOISE = 1e-9
"""In a table of decimals, an entry below this share of its kind's largest is a solver's 0."""
VERDICTS = {
    "stationary": "A stationary point",
    "check-failed": "A check failed",
    "gap": "A duality gap",
    "unproved": "No optimum is proved",
}


def solution_blocks(
    result: Result,
    explicit: Discriminant | None = None,
    derivatives: Sequence[Block] = (),
    working: Sequence[Block] = (),
) -> Iterator[Block]:
    yield Heading(result.instance.problem.title or "Solution", level=1)
    yield from setting_blocks(result.instance, result.kernel)
    yield Heading(VERDICTS.get(result.status, result.status.capitalize()))
    if result.message:
        yield Paragraph(result.message)
    if warning := idle_model(result):
        yield paragraph("{}", warning)
    yield from witness_blocks(result)
    if result.primal_objective is not None:
        yield from _answer(result, bool(working))
        yield from uniqueness_blocks(result)
        yield from _points(result)
    if working:
        yield from (Heading(BY_HAND), *working)
    if explicit is not None:
        yield from discriminant_blocks(explicit)
    if derivatives:
        yield Heading(DERIVATIVES)
        yield from derivatives
    if result.checks:
        yield Heading("Checks")
        yield from result.checks


def idle_model(result: Result) -> str:
    """Why the model tells no points apart, or nothing if it does."""
    task = result.instance.task
    is_signed = task.label is not None and task.label.kind == "sign"
    if task.label and is_signed and not np.ptp(signs := result.instance.floats[task.label.name]):
        return (
            f"The data hold one class only: every label is {number_text(signs[0])}. There is "
            "nothing to separate, so no classifier can be learnt. Check the label column, or use "
            "a problem for one class, such as one-class or svdd."
        )
    if result.constant is None:
        return ""
    text = f"The best f is constant: it is {number_text(result.constant, 4)} everywhere."
    if task.kind == "regression":
        return text
    return f"{text} So there is no boundary{' and no margin' * is_signed}."


def setting_blocks(
    instance: Instance, kernel: Kernel, varying: Collection[str] = ()
) -> Iterator[Block]:
    """The sizes, the single numbers other than those that are `varying`, and the kernel."""
    scalars = {size: instance.sizes[size] for size in instance.problem.sets}
    scalars |= {n: v.item() for n, v in instance.written.items() if not v.ndim and n not in varying}
    facts = [relate(Name(name), "==", number_node(value)) for name, value in scalars.items()]
    if not kernel.is_linear:
        facts.append(kernel_equation(kernel))
    parts = enumerate(kernel.parts, start=1)
    facts += [relate(Name(f"K_{n}"), "==", part.written(number_node)) for n, part in parts]
    text = prose("With {}. ", listed(facts)) if facts else ()
    if text := (*text, *(f"{note} " for note in instance.notes)):
        yield Paragraph(text)
    yield from map(Paragraph, assumed(instance.problem))


def setting_notes(instance: Instance) -> list[str]:
    """What `setting_blocks` says of how the data and the text were taken."""
    return [*instance.notes, *map(prose_text, assumed(instance.problem))]


def assumed(problem: Problem, text: str = "the text") -> list[Prose]:
    """One paragraph with what the reading of a pasted text took for granted, or none."""
    sentences = " ".join(problem.assumptions or ())
    return [prose("Assumed in reading {}: {}", text, sentences)] * bool(sentences)


def _best(result: Result, name: str, floats: Mapping[str, Numbers]) -> Numbers:
    return (result.exact or floats)[name]


def _objectives(result: Result) -> Iterator[Formula]:
    if result.exact is None:
        dual = "dual objective" if result.has_multipliers else "dual supremum"
        yield Formula(number_node(result.primal_objective, 10), "primal objective")
        if not np.isnan(result.dual_objective or 0):
            yield Formula(number_node(result.dual_objective, 10), dual)
        return
    optimum = result.exact["objective"].item()
    shown = number_node(optimum, 10)
    if surd_node(optimum) is not None:
        shown = relate(shown, "~", number_node(float(optimum), 10))
    yield Formula(shown, "both objectives")


def _answer(result: Result, has_working: bool) -> Iterator[Block]:
    is_exact = result.exact is not None
    steps = f"{result.steps:,} step{'s' * (result.steps != 1)}"
    proof = f"proved in {'exact' if result.instance.surds else 'rational'} arithmetic" * is_exact
    found = f"Found by {result.method} in {steps}" * (not has_working)
    how = ", and ".join(filter(None, [found, proof]))
    why = f"The figures are decimals, as {result.why_inexact}." * bool(result.why_inexact)
    if text := " ".join(filter(None, [how and f"{how[0].upper()}{how[1:]}.", why])):
        yield paragraph("{}", text)
    lines = list(_objectives(result))
    tabulated = set(per_point_columns(result))
    for label, group in (("primal", result.primal), ("dual", result.dual)):
        values = {name: _best(result, name, group) for name in group if name not in tabulated}
        lines += labelled(label, equations(values, is_exact, result.instance.problem.has_matrices))
    if result.geometry is not None and result.geometry.width is not None:
        lines.append(Formula(number_node(result.geometry.width), "margin width"))
    if result.decision_formula is not None:
        lines.append(Formula(relate(_function_name(result), "==", _function(result)), "decision"))
    yield display(*lines)
    if result.dual:
        yield from map(Paragraph, result.origins.values())


def _function_name(result: Result) -> Node:
    points = result.instance.problem.new_points
    return syntax.apply("f", *(Name(point.name) for point in points)) if points else Name("f")


def _function(result: Result) -> Node:
    """The model with numbers for scalars, and by coordinates where those are few."""
    if result.constant is not None and result.exact is None:
        return number_node(result.constant)
    values = {name: _best(result, name, result.primal) for name in result.primal}

    def filled(node: Node) -> Node:
        match node:
            case Name(name, ()) if name in values and not values[name].ndim:
                return number_node(values[name].item())
            case Apply("dot", (Name(name, ()), Name(point, ()))) if name in values:
                if point.endswith(NEW_POINT) and len(values[name]) <= LISTED_ENTRIES:
                    weights = enumerate(values[name], start=1)
                    terms = ((weight, Name(point, (str(k),))) for k, weight in weights if weight)
                    return syntax.add(times(weight, x) for weight, x in terms)
        node = syntax.map_children(node, filled)
        return syntax.add(node.args) if isinstance(node, Apply) and node.head == "+" else node

    shown = result.instance.problem.predict if result.kernel.is_linear else result.decision_formula
    assert shown is not None
    return filled(shown)


def per_point_columns(result: Result) -> dict[str, Numbers]:
    """The unknowns that have one number for each point."""
    problem = result.instance.problem
    if result.decision is None or result.decision.ndim != 1 or problem.data_set is None:
        return {}
    per_point = (problem.data_set,)
    primal = [name for name in result.primal if problem.symbols[name].axes == per_point]
    dual = [name for name, value in result.dual.items() if value.shape == result.decision.shape]
    return {name: _best(result, name, {**result.dual, **result.primal}) for name in dual + primal}


def _points(result: Result) -> Iterator[Block]:
    columns = per_point_columns(result)
    if result.decision is None or not columns:
        return
    yield Heading("Points")
    instance, count = result.instance, len(result.decision)
    roles = result.geometry.roles if result.geometry else ()
    if count > LISTED_POINTS:
        multipliers = np.abs([result.dual[name] for name in columns if name in result.dual])
        support = int(np.count_nonzero(is_nonzero(result, multipliers.max(axis=0, initial=0))))
        supports = [("support vectors", support)] * result.has_multipliers
        counts = [("points", count), *supports, *Counter(roles).most_common()]
        yield Table(("", ""), tuple((name, f"{number:,}") for name, number in counts))
        text = "With {}, every multiplier and decision value is listed."
        yield Hint(prose(text, option("format", "json")))
        return
    problem = instance.problem
    index = next(i for i, size in problem.indices.items() if size == problem.data_set)
    labels = filter(None, [instance.task.label])
    label = {symbol.name: instance.written[symbol.name] for symbol in labels}
    is_exact = result.exact is not None and result.exact_decision is not None
    decision = np.asarray(result.exact_decision if is_exact else result.decision)
    if not is_exact:
        columns, decision = _without_noise(result, columns, decision)
    cells = {**label, **columns}
    header: list[str | Node] = [Name(index), *(Name(name, (index,)) for name in cells)]
    points = [Name(p.name, (index,)) for p in instance.problem.new_points]
    header += [syntax.apply("f", *points), *["role"] * bool(roles)]
    texts = [
        [surd_node(value) or number_text(value, 5) for value in column]
        for column in (*cells.values(), decision)
    ]
    numbers = map(str, range(1, count + 1))
    yield Table(tuple(header), tuple(zip(numbers, *texts, *[roles] * bool(roles), strict=True)))


def is_nonzero(result: Result, multipliers: Numbers, noise: float = NOISE) -> Numbers:
    """Which of these multipliers, one for each point, are more than the solver's error.

    That of an active constraint counts however small it is: under a polynomial kernel, a far
    support vector's can be a billionth of a near one's.
    """
    sizes = np.abs(multipliers)
    is_active = result.geometry is not None and result.geometry.room <= 0
    return np.asarray(sizes > np.where(is_active, np.finfo(float).eps, noise) * sizes.max())


def _without_noise(
    result: Result, columns: Mapping[str, Numbers], decision: Numbers
) -> tuple[dict[str, Numbers], Numbers]:
    """With 0 for the solver's error. A slack is in the units of the decision."""
    size, cleaned = np.abs(decision).max(), {}
    for name, column in columns.items():
        if name in result.dual:
            is_noise = ~is_nonzero(result, column)
        else:
            is_noise = np.abs(column) <= NOISE * max(np.abs(column).max(), size)
        cleaned[name] = np.where(is_noise, 0.0, column)
    return cleaned, np.where(np.abs(decision) <= NOISE * size, 0.0, decision)


def solution_json(result: Result) -> dict[str, Any]:
    def lists(values: Mapping[str, Numbers]) -> dict[str, Any]:
        return {name: float_json(value) for name, value in values.items()}

    report: dict[str, Any] = {"status": result.status}
    if result.message:
        report["message"] = prose_text(result.message)
    if result.primal_objective is not None:
        origins = (name for name in result.origins if name in result.dual)
        report |= {
            "primal_objective": float_json(result.primal_objective),
            "dual_objective": float_json(result.dual_objective),
            "primal": lists(result.primal),
            "dual": lists(result.dual),
            "multipliers": lists(result.multipliers),
            "origins": {name: prose_text(result.origins[name]) for name in origins},
            **({} if result.has_multipliers else {"dual_optimum_attained": False}),
        }
    if result.decision is not None:
        report["decision"] = float_json(result.decision)
    if result.geometry is not None:
        report |= {"margin_width": result.geometry.width, "roles": list(result.geometry.roles)}
    if result.exact is not None:
        report["exact"] = named_json(result.exact)
    if result.why_inexact:
        report["not_exact_because"] = result.why_inexact
    if result.status == "optimal":
        report |= uniqueness_json(result)
    report |= witness_json(result)
    parameters = {name: float(value) for name, value in result.kernel.parameters.items()}
    return report | {
        "kernel": {"name": result.kernel.name, **parameters},
        "solver": {"method": result.method, "steps": int(result.steps)},
        "notes": [*setting_notes(result.instance), *filter(None, [idle_model(result)])],
        "checks": [check_json(check) for check in result.checks if check.passed is not None],
        "checks_not_run": [check_json(check) for check in result.checks if check.passed is None],
    }
