"""The study of a kernel as a document, and as JSON."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import sympy
from flint import arb

from numeric.arrays import Numbers
from svmsym.algebra.scalars import Sympy
from svmsym.explain.steps import Check, Formula, Prose, listed, prose
from svmsym.kernels.closure import Fact
from svmsym.kernels.features import FeatureMap, GaussianSeries
from svmsym.kernels.kernel import SPECTRUM
from svmsym.kernels.mercer import Counterexample
from svmsym.kernels.profile import in_coordinates, tree_of
from svmsym.language import syntax
from svmsym.language.syntax import Name, Node, relate
from svmsym.render.arrays import equals, equations, named_json, number_json
from svmsym.render.derivation import check_json, prose_text
from svmsym.render.document import Block, Heading, Hint, Paragraph, Table, display, paragraph
from svmsym.render.kernels import (
    X,
    Z,
    discriminant_blocks,
    discriminant_json,
    kernel_equation,
    shown,
    with_decimal,
)
from svmsym.render.numbers import number_node, number_text
from svmsym.render.solution import solution_json
from svmsym.solving.study import Study, Trial
from svmsym.wording import option

LISTED_TERMS = 4
PARTIAL_SUMS = (1, 2, 3, 4, 8, 16)
LISTED_SUBSTRINGS = 16
K_XZ = syntax.apply("K", X, Z)
PHI_K = Name("phi", ("k",))
PRODUCT = syntax.apply("dot", syntax.apply("φ", X), syntax.apply("φ", Z))


def study_blocks(study: Study) -> Iterator[Block]:
    yield Heading("Kernel", level=1)
    yield display(kernel_equation(study.kernel))
    if study.kernel.name == SPECTRUM:
        length = str(study.kernel.parameters["degree"])
        yield paragraph("It counts how often each string of length {} occurs.", length)
    if names := study.kernel.open_parameters:
        verb = "stand for any positive numbers" if names[1:] else "stands for any positive number"
        yield paragraph("Here {} {}.", listed(map(Name, names)), verb)
    if study.value is not None:
        x, z = equations(dict(zip("xz", study.at, strict=True)), True)
        yield paragraph("At {} and {}, {}.", x, z, with_decimal(K_XZ, study.value))
    yield from _verdict(study)
    if study.feature_map is not None:
        count = len(study.feature_map.features)
        yield Heading("Feature map")
        yield paragraph(
            f"In dimension {study.dimension}, with {count} feature{'s' * (count != 1)}:"
        )
        yield from _map(study, study.feature_map)
    elif study.series is not None:
        yield from _series(study, study.series)
    elif study.verdict == "kernel" and study.kernel.name != SPECTRUM:
        yield paragraph("No finite feature map was found within the limits.")
    if study.proposed is not None:
        yield Heading("The proposed map")
        yield from _map(study, study.proposed)
    if study.trial is not None:
        yield from _trial(study.trial, study.kernel.substrings)


def _verdict(study: Study) -> Iterator[Block]:
    mercer = study.mercer
    if mercer.counterexample is not None:
        yield Heading("Not a Mercer kernel")
        yield from _counterexample(mercer.counterexample)
    elif mercer.proof:
        where = f"in dimension {mercer.dimension}" if mercer.dimension else "at which it is defined"
        yield Heading("A Mercer kernel")
        yield paragraph(f"Its matrix is positive semidefinite on all points {where}:")
        yield from map(Paragraph, _steps(mercer.proof))
        if not all(fact.claim.is_kernel for fact in mercer.proof):
            yield paragraph(
                "A symmetric function is of negative type if its quadratic form is at most 0 "
                "whenever the coefficients sum to 0."
            )
    else:
        yield Heading("Mercer's condition: unknown")
        yield paragraph("The closure rules give no proof, and no counterexample was found.")


def _steps(proof: Sequence[Fact]) -> Iterator[Prose]:
    numbers = {fact.claim: f"({number})" for number, fact in enumerate(proof, start=1)}
    for fact in proof:
        what = "a kernel" if fact.claim.is_kernel else "of negative type"
        premises = listed(numbers[premise] for premise in fact.premises)
        reason = prose("{}; see {}", fact.rule, premises) if premises else fact.rule
        yield prose(
            "{} {} is {}: {}.", numbers[fact.claim], tree_of(fact.claim.formula), what, reason
        )


def _counterexample(found: Counterexample) -> Iterator[Block]:
    values = [relate(Name(name), "==", number_node(v)) for name, v in found.parameters.items()]
    opening = prose("With {}, the", listed(values)) if values else "The"
    fault = "has a negative quadratic form" if found.coefficients else "is not symmetric"
    yield paragraph("{} kernel matrix of these points {}.", opening, fault)
    columns: dict[str | Node, Iterable[str]] = {
        Name("x", ("i",)): (f"({', '.join(map(number_text, point))})" for point in found.points)
    }
    if found.coefficients:
        columns[Name("c", ("i",))] = (str(c).replace("-", "−") for c in found.coefficients)
    yield _matrix(_plain(found.matrix), columns)
    if found.coefficients:
        points = (Name("x", (i,)) for i in "ij")
        body = syntax.multiply([*(Name("c", (i,)) for i in "ij"), syntax.apply("K", *points)])
        form = equals(syntax.Sum(("i", "j"), body), _plain(found.form), True)
        yield display(form)
    road = "interval" if isinstance(found.form or found.matrix[0, 1], arb) else "rational"
    yield paragraph(f"No rounding error is to blame: this holds in {road} arithmetic.")


def _plain(values: Any) -> Numbers:
    """Fractions for flint's rationals, and floats for its balls."""
    convert = np.frompyfunc(lambda v: float(v) if isinstance(v, arb) else Fraction(str(v)), 1, 1)
    return np.asarray(convert(values))


def _matrix(matrix: Numbers, columns: dict[str | Node, Iterable[str]]) -> Table:
    numbers = [str(k + 1) for k in range(len(matrix))]
    header = (Name("i"), *columns, *(Name("K", ("i", j)) for j in numbers))
    entries = ([number_text(value, 5) for value in column] for column in matrix.T)
    return Table(header, tuple(zip(numbers, *columns.values(), *entries, strict=True)))


def _features(columns: dict[str | Node, Iterable[Sympy]], first: int = 1) -> Table:
    rows = enumerate(zip(*columns.values(), strict=True), start=first)
    return Table((Name("k"), *columns), tuple((str(k), *map(tree_of, row)) for k, row in rows))


def _map(study: Study, found: FeatureMap) -> Iterator[Block]:
    columns: dict[str | Node, Iterable[Sympy]] = {PHI_K: found.features}
    lines = []
    if study.at:
        columns |= {"at x": found.at(study.at[0]), "at z": found.at(study.at[1])}
        lines.append(Formula(with_decimal(PRODUCT, found.inner_product(*study.at)), "at x and z"))
    if not found.holds:
        lines.append(Formula(shown(syntax.subtract(K_XZ, PRODUCT), found.difference), "in general"))
    yield _features(columns)
    if lines:
        yield display(*lines)
    yield _map_check(found)


def _map_check(found: FeatureMap) -> Check:
    detail = {True: "by expansion", False: "they differ", None: "expansion cannot tell"}
    return Check("the features' inner product is the kernel", found.holds, detail[found.holds])


def _series(study: Study, series: GaussianSeries) -> Iterator[Block]:
    yield Heading("Feature map")
    yield paragraph(
        "The series of the exponential gives infinitely many features. On a line they are "
        "those below; in more dimensions, all products of one for each coordinate."
    )
    x, k = sympy.symbols("x k")
    general = series.feature(k, x).xreplace({sympy.factorial(k): sympy.Symbol("k!", positive=True)})
    yield display(Formula(shown(PHI_K, general), note=prose("k = 0, 1, 2, …")))
    yield _features({PHI_K: (series.feature(n, x) for n in range(LISTED_TERMS))}, first=0)
    if study.at and study.dimension == 1 and not study.kernel.open_parameters:
        sums = (series.partial_sum(n, *(point[0] for point in study.at)) for n in PARTIAL_SUMS)
        rows = zip(map(str, PARTIAL_SUMS), (number_text(float(s)) for s in sums), strict=True)
        yield Table(("features", "inner product"), tuple(rows))
    holds = series.sums_to(in_coordinates(study.kernel.profile, 1))
    yield Check("the series sums to the kernel", holds, "in closed form")


def _trial(trial: Trial, substrings: Sequence[str]) -> Iterator[Block]:
    if some := substrings[:LISTED_SUBSTRINGS]:
        yield Heading(
            "Counts" if some == substrings else f"Counts of the first {len(some)} substrings"
        )
        rows = enumerate(trial.points[:, : len(some)], start=1)
        yield Table(("i", *some), tuple(tuple(map(str, (i, *row))) for i, row in rows))
    yield Heading("Kernel matrix")
    yield _matrix(trial.gram, {})
    yield paragraph("It has {} negative eigenvalue.", "a" if trial.is_indefinite else "no")
    if (solution := trial.solution) is None:
        yield paragraph("The problem was not solved: {}", trial.refusal)
        return
    yield Heading(f"{solution.instance.problem.title or 'The problem'}: {solution.status}")
    if solution.message:
        yield Paragraph(solution.message)
    if solution.status == "infeasible":
        yield Hint(prose("Try {}.", option("problem", "soft-margin")))
    if solution.succeeded:
        values = {**solution.dual, **{n: v for n, v in solution.primal.items() if not v.ndim}}
        best = solution.exact or values
        yield display(*equations({name: best[name] for name in values}, bool(solution.exact)))
    if trial.discriminant is not None:
        yield from discriminant_blocks(trial.discriminant)


def study_json(study: Study) -> dict[str, Any]:
    report: dict[str, Any] = {
        "kernel": prose_text((kernel_equation(study.kernel),)),
        "verdict": study.verdict,
        "dimension": study.dimension,
    }
    if study.mercer.proof:
        report["proof"] = list(map(prose_text, _steps(study.mercer.proof)))
        report["proved_in_dimension"] = study.mercer.dimension
    if found := study.mercer.counterexample:
        report["counterexample"] = {
            "points": number_json(np.array(found.points)),
            "matrix": number_json(_plain(found.matrix)),
            "coefficients": list(found.coefficients),
            "form": number_json(_plain(found.form)) if found.coefficients else None,
            "parameters": named_json(found.parameters),
        }
    for name, features in (("feature_map", study.feature_map), ("proposed", study.proposed)):
        if features is not None:
            report[name] = {
                "features": list(map(str, features.features)),
                "difference": str(features.difference),
                "check": check_json(_map_check(features)),
            }
    if study.series is not None:
        report["series"] = str(study.series.feature(*sympy.symbols("k x")))
    if study.value is not None:
        report["value"] = str(study.value)
    if study.kernel.substrings:
        report["substrings"] = list(study.kernel.substrings)
    if study.trial is not None:
        refused = {"status": "unsupported", "message": study.trial.refusal}
        report["gram"] = number_json(study.trial.gram)
        report["solution"] = solution_json(study.solution) if study.solution else refused
    if study.discriminant is not None:
        report["discriminant"] = discriminant_json(study.discriminant)
    return report
