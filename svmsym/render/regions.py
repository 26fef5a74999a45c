"""A solution in symbols as a document, and as JSON."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np
import sympy

from numeric.arrays import Numbers
from svmsym.algebra.scalars import Sympy
from svmsym.algebra.sympy_trees import from_sympy
from svmsym.explain.steps import Formula, listed
from svmsym.language import syntax
from svmsym.language.syntax import Name, Node, Relation, relate
from svmsym.render.arrays import bounded, entry_node, float_json, tuple_node
from svmsym.render.derivation import check_json, prose_text
from svmsym.render.derivatives import optimum_name
from svmsym.render.document import Block, Heading, Paragraph, display, labelled, paragraph
from svmsym.render.solution import setting_blocks, setting_notes
from svmsym.solving.regions import Region
from svmsym.solving.solution import Result

LONGEST_TUPLE = 100
"""In characters as typed. A longer array gets a line for each entry."""
REMARKS = {
    "infeasible": "No point meets the constraints.",
    "unbounded": "The objective improves without limit.",
    "unproved": "No optimum is proved.",
}


@lru_cache(maxsize=256)
def _node(formula: Sympy) -> Node:
    """A root that has no radicals is shown as a decimal."""
    return from_sympy(formula.xreplace({r: r.evalf() for r in formula.atoms(sympy.CRootOf)}))


def _where(region: Region, symbols: Sequence[Sympy]) -> list[Node]:
    links = [relate(_node(c.lhs), c.rel_op, _node(c.rhs)) for c in region.conditions]
    if region.span is not None and links[1:]:
        (symbol, low), (_, high) = (link.sides for link in links)
        relations = links[0].relations[0].replace(">", "<"), links[1].relations[0]
        return [Relation((low, symbol, high), relations)]
    return [*links]


def region_blocks(
    result: Result, symbols: Sequence[Sympy], regions: Sequence[Region]
) -> Iterator[Block]:
    names, problem = [symbol.name for symbol in symbols], result.instance.problem
    yield Heading(
        f"{problem.title or 'Solution'}, in terms of {prose_text(listed(names))}", level=1
    )
    yield from setting_blocks(result.instance, result.kernel, names)
    if result.status == "check-failed":
        yield paragraph("Do not rely on these formulas: a solve for numbers disagrees with them.")
    if result.message:
        yield Paragraph(result.message)
    if any(formula.has(sympy.Float) for region in regions for formula in region.formulas):
        yield paragraph("The data or the kernel's values are not rational, so these are decimals.")
    if symbols[1:]:
        yield paragraph("Values that lie in none of these regions are not worked out.")
    if any(r.status == "unproved" for r in regions) and any(r.formulas for r in regions):
        yield paragraph("The problem is not provably convex, so a KKT point is only a candidate.")
    f = optimum_name(problem)
    for number, region in enumerate(regions, start=1):
        yield Heading(f"Region {number}")
        where = _where(region, symbols)
        if not where:
            yield paragraph("For all {} that the types allow.", listed(map(Name, names)))
        if lines := [*labelled("for", where), *_formulas(result, region, f, symbols)]:
            yield display(*lines)
        if remark := REMARKS.get(region.status):
            yield paragraph(
                remark + " The formulas are the best candidate's." * bool(region.formulas)
            )
        elif not region.dual and problem.constraints:
            yield paragraph("No multipliers exist here.")
    yield Heading("Checks")
    yield from result.checks


def _formulas(
    result: Result, region: Region, f: Name, symbols: Sequence[Sympy]
) -> Iterator[Formula]:
    if region.objective is None:
        return
    label = "optimum" if region.status == "optimal" else "objective"
    yield Formula(relate(f, "==", _node(region.objective)), label)
    yield from labelled("primal", _equations(region.primal))
    for interval in region.intervals:
        low, high = (None if end is None else _node(end) for end in (interval.low, interval.high))
        yield Formula(bounded(low, entry_node(interval.name, interval.index), high), "or any")
    yield from labelled("dual", _equations(region.dual))
    slopes = (
        relate(syntax.apply("partial", f, Name(name)), "==", _node(slope))
        for name, slope in _slopes(region, symbols).items()
    )
    yield from labelled("inside it", slopes)


def _slopes(region: Region, symbols: Sequence[Sympy]) -> dict[str, Sympy]:
    if region.objective is None or (region.span is not None and not region.span.is_Interval):
        return {}
    slopes = {symbol.name: region.objective.diff(symbol) for symbol in symbols}
    return {n: min(s, sympy.factor(s), key=sympy.count_ops) for n, s in slopes.items()}


def _equations(named: Mapping[str, Numbers]) -> Iterator[Node]:
    for name, formulas in named.items():
        lengths = accumulate(len(f"{formula}, ") for formula in formulas.flat)
        if not formulas.ndim or all(length <= LONGEST_TUPLE for length in lengths):
            yield relate(Name(name), "==", tuple_node(np.frompyfunc(_node, 1, 1)(formulas)))
            continue
        alike: dict[Sympy, list[Node]] = {}
        for place, formula in np.ndenumerate(formulas):
            alike.setdefault(formula, []).append(entry_node(name, place))
        for formula, entries in alike.items():
            yield Relation((*entries, _node(formula)), ("==",) * len(entries))


def regions_json(
    result: Result, symbols: Sequence[Sympy], regions: Sequence[Region]
) -> dict[str, Any]:
    def text(formula: Sympy) -> str | None:
        return None if formula is None else str(formula)

    def spelled(named: Mapping[str, Any]) -> dict[str, Any]:
        convert = np.frompyfunc(text, 1, 1)
        return {name: np.asarray(convert(own), object).tolist() for name, own in named.items()}

    def ends(span: Sympy) -> dict[str, Any]:
        if span is None:
            return {}
        return {"from": float_json(float(span.inf)), "to": float_json(float(span.sup))}

    return {
        "status": result.status,
        **({"message": prose_text(result.message)} if result.message else {}),
        "symbols": [symbol.name for symbol in symbols],
        "regions": [
            {
                "conditions": [f"{c.lhs} {c.rel_op} {c.rhs}" for c in region.conditions],
                **ends(region.span),
                "status": region.status,
                "objective": text(region.objective),
                "primal": spelled(region.primal),
                "dual": spelled(region.dual),
                "intervals": [
                    {"name": i.name, "index": [k + 1 for k in i.index]}
                    | spelled({"low": i.low, "high": i.high})
                    for i in region.intervals
                ],
                "derivatives": spelled(_slopes(region, symbols)),
                "solved_at": [{str(s): str(v) for s, v in at.items()} for at in region.trials],
            }
            for region in regions
        ],
        "notes": setting_notes(result.instance),
        "checks": list(map(check_json, result.checks)),
    }
