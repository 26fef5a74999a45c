"""The exercise on a classifier: a hard margin, a soft one, or a polynomial kernel."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from numeric.arrays import Numbers
from svmsym.algebra.concrete import SYMBOLS
from svmsym.compile.instance import as_fractions
from svmsym.exercises.request import DEGREE
from svmsym.exercises.sheet import Exercise, Question, json_lines
from svmsym.explain.steps import Formula, Prose, listed, problem_formulas, prose
from svmsym.language import syntax
from svmsym.language.syntax import Name, Node, Relation, relate
from svmsym.language.writer import write
from svmsym.lessons.examples.case import points_table
from svmsym.render.arrays import combination, entry_node, equals, number_json, times
from svmsym.render.document import Block, Formulas, Paragraph, Table, display, paragraph
from svmsym.render.kernels import dual_display, kernel_equation, shown, with_decimal
from svmsym.render.numbers import number_node, number_text

KERNEL = {"degree": DEGREE, "gamma": 1, "coef0": 1}
TOPICS = {
    "hard-margin": "the widest margin",
    "soft-margin": "a soft margin",
    "polynomial": "a polynomial kernel",
}
COORDINATES = {1: "x", 2: "st", 3: "rst"}
"""By dimension. On a sheet, x₁ is the first point, so it cannot be a coordinate too."""
X, Z, B, C, W = map(Name, "xzbCw")
ALPHA, Y, POINT = (Name(name, ("i",)) for name in ("alpha", "y", "x"))
F = syntax.apply("f", X)
MARGIN = syntax.multiply([Y, syntax.apply("f", POINT)])


def _is(name: Node, value: Any) -> Node:
    return equals(name, as_fractions(np.asarray(value, dtype=object)), is_exact=True)


def _points(places: Numbers) -> Prose:
    return listed(entry_node("x", [place]) for place in places)


@dataclass(frozen=True, eq=False, repr=False)
class MarginExercise(Exercise):
    """`probe` is a new point, which the student classifies."""

    probe: tuple[int, ...]

    @property
    def topic(self) -> str:
        return TOPICS[self.request.kind]

    @cached_property
    def data(self) -> dict[str, Numbers]:
        return {name: as_fractions(v) for name, v in self.optimum.instance.rationals.items()}

    @cached_property
    def Q(self) -> Numbers:
        return self.optimum.derivation.explicit(self.data, kernel=self.optimum.kernel).matrix

    @cached_property
    def support(self) -> Numbers:
        return np.flatnonzero(self.exact["alpha"])

    @cached_property
    def bounded(self) -> Numbers:
        return np.flatnonzero(self.exact["alpha"] == self.data.get("C", np.inf))

    def inputs(self, stem: str) -> tuple[dict[str, str], dict[str, object]]:
        whole = np.frompyfunc(lambda q: int(q) if q == int(q) else number_json(q), 1, 1)
        data = {name: np.asarray(whole(value)).tolist() for name, value in self.data.items()}
        name = f"{stem}-data.json"
        options: dict[str, object] = {"problem": problem_name(self.request.kind), "data": name}
        if not self.optimum.kernel.is_linear:
            options |= {"kernel": "poly", **KERNEL}
        return {name: json_lines(data)}, options

    def statement(self) -> Iterator[Block]:
        kernel = self.optimum.kernel
        yield paragraph("Here are {} points with their labels.", str(self.request.points))
        yield from points_table(self.optimum.instance)
        setting: Prose = ()
        if "C" in self.data:
            setting = prose(", with {}", _is(C, self.data["C"]))
        if not kernel.is_linear:
            images = syntax.apply("dot", syntax.apply("phi", X), syntax.apply("phi", Z))
            same = relate(images, "==", syntax.apply("K", X, Z))
            text = ", where {} is a feature map of the kernel {}, so that {}"
            setting = prose(text, Name("phi"), kernel_equation(kernel), same)
        yield paragraph("A classifier is trained on them by this problem{}:", setting)
        primal = problem_formulas(self.optimum.instance.problem)
        yield display(*(replace(f, node=self._in_feature_space(f.node)) for f in primal))
        decision = self._in_feature_space(syntax.add([syntax.apply("dot", W, X), B]))
        constraints = self.optimum.derivation.derived.duality.stated.constraints
        multipliers = [Name(c.multiplier.name, ("i",)) for c in constraints]
        yield paragraph(
            "Its decision function is {}. Call the multipliers {}{}.",
            relate(F, "==", decision),
            listed(multipliers),
            ", in the order of the constraints" * (len(multipliers) > 1),
        )

    def _in_feature_space(self, node: Node) -> Node:
        """Under a kernel, w meets the image φ(x) of each point, and not the point itself."""
        if isinstance(node, Name) and node.name == X.name and not self.optimum.kernel.is_linear:
            return syntax.apply("phi", node)
        return syntax.map_children(node, self._in_feature_space)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"kernel": write(self.optimum.kernel.written())}

    @cached_property
    def tasks(self) -> tuple[Question, ...]:
        steps = (self._dual, self._choice, self._multipliers, self._model, self._proof, self._probe)
        return tuple(step() for step in steps)

    def _dual(self) -> Question:
        head = "dot" if self.optimum.kernel.is_linear else "K"
        factors = [Y, Name("y", ("j",)), syntax.apply(head, POINT, Name("x", ("j",)))]
        entry = relate(Name("Q", ("i", "j")), "==", syntax.multiply(factors))
        numbers = [str(place + 1) for place in range(len(self.Q))]
        rows = tuple((i, *map(number_text, row)) for i, row in zip(numbers, self.Q, strict=True))
        working = (
            dual_display(self.optimum.derivation.derived.duality, self.optimum.kernel),
            paragraph("For these points, {} is", entry),
            Table(("i \\ j", *numbers), rows),
        )
        question = prose("Write down the dual problem, and compute the matrix {}.", entry)
        return Question("The dual", question, working)

    def _choice(self) -> Question:
        """The student is told whatever a sketch cannot show."""
        free, bounded = np.setdiff1d(self.support, self.bounded), self.bounded
        slack: Prose = ()
        if len(bounded):
            verb = "has" if len(bounded) == 1 else "have"
            slack = prose(" Only {} {} slack.", _points(bounded), verb)
        if self.request.most_free <= 3:
            text = f"Sketch the points. Exactly {len(self.support)} are support vectors.{{}} Which "
            question = prose(text + "points lie on the margin?", slack)
        else:
            text = "Suppose that the support vectors are {}.{} What does complementarity imply?"
            question = prose(text, _points(self.support), slack)
        idle = np.setdiff1d(range(self.request.points), self.support)
        facts = [
            *(_is(entry_node("alpha", [i]), 0) for i in idle),
            *(relate(entry_node("alpha", [i]), "==", C) for i in bounded),
        ]
        others = prose("For the others, complementarity gives {}. ", listed(facts)) if facts else ()
        text = "The points {} lie on the margin. {}So far this is a guess, which (5) proves."
        working = paragraph(text, _points(free), others)
        return Question("The support vectors", question, (working,))

    def _multipliers(self) -> Question:
        alpha, y, bounded = self.exact["alpha"], self.data["y"], self.bounded
        free = np.setdiff1d(self.support, bounded)
        unknowns = [*(entry_node("alpha", [place]) for place in free), B]

        def equation(row: Numbers, bias: Any, aim: int, label: str) -> Formula:
            terms = map(times, [*row[free], bias], unknowns)
            left = syntax.add([*terms, number_node(row[bounded] @ alpha[bounded])])
            return Formula(relate(left, "==", syntax.number(aim)), label)

        equations = [equation(self.Q[i], y[i], 1, f"point {i + 1}") for i in free]
        terms = syntax.multiply([Name("Q", ("i", "j")), Name("alpha", ("j",))])
        rule = syntax.add([syntax.summed(("j",), terms), syntax.multiply([Y, B])])
        text = prose(
            "Each point on the margin has {}. With the dual's equality{}, that is a linear "
            "system:",
            Relation((MARGIN, rule, syntax.ONE), ("==", "==")),
            " and the multipliers that are at C" * bool(len(bounded)),
        )  # fmt: skip
        working = (
            Paragraph(text),
            display(*equations, equation(y, 0, 0, "equality")),
            paragraph("Its one solution gives"),
            display(_is(Name("alpha"), alpha), _is(B, self.exact["b"])),
        )
        question = prose("Find the multipliers {} and the bias {}, as fractions.", ALPHA, B)
        return Question("The multipliers", question, working)

    def _model(self) -> Question:
        alpha, y, b = self.exact["alpha"], self.data["y"], self.exact["b"].item()
        weights, points = (alpha * y)[self.support], [entry_node("x", [i]) for i in self.support]
        axes = COORDINATES[self.request.dimension]
        f = syntax.apply("f", *map(Name, axes))
        if self.optimum.kernel.is_linear:
            w = self.exact["w"]
            first = relate(W, "==", combination(0, list(weights), points))
            terms = map(times, w, map(Name, axes))
            lines = [_is(W, w), relate(f, "==", syntax.add([*terms, number_node(b)]))]
            wanted = prose("{}, the decision function {}", W, f)
        else:
            found = self.optimum.discriminant
            assert found is not None
            terms = map(times, weights, (syntax.apply("K", point, X) for point in points))
            first = relate(F, "==", syntax.add([*terms, number_node(b)]))
            renaming = dict(zip(found.variables, map(sympy.Symbol, axes), strict=True))
            lines = [shown(f, found.function.xreplace(renaming))]
            wanted = prose("the decision function {} as a polynomial", f)
        norm = syntax.apply("norm", W)
        squared = sympy.Rational(alpha @ self.Q @ alpha)
        width = with_decimal(syntax.apply("/", syntax.number(2), norm), 2 / sympy.sqrt(squared))
        figures = (
            Formula(shown(syntax.apply("^", norm, syntax.number(2)), squared), "weights"),
            Formula(width, "margin width"),
        )
        return Question(
            "The classifier",
            prose("Find {} and the width of the margin.", wanted),
            (display(first, *lines), Formulas(figures)),
        )

    def _proof(self) -> Question:
        found = self.optimum
        assert found.exact_decision is not None
        assert found.geometry is not None
        columns = {ALPHA: self.exact["alpha"], MARGIN: self.data["y"] * found.exact_decision}
        if "xi" in self.exact:
            columns[Name("xi", ("i",))] = self.exact["xi"]
        cells = zip(*columns.values(), found.geometry.roles, strict=True)
        rows = tuple(
            (str(i), *map(number_text, row), role) for i, (*row, role) in enumerate(cells, start=1)
        )
        text = (
            "Every constraint holds, and each inactive one has the multiplier 0. So the KKT "
            "conditions hold, and the primal and the dual objective are both {}."
        )
        working: tuple[Block, ...] = (
            Table((Name("i"), *columns, "role"), rows),
            paragraph(text, number_node(self.exact["objective"].item())),
            *found.checks,
        )
        question = "Prove your solution optimal by the KKT conditions, and give the optimal value."
        if "xi" in self.exact:
            question = f"Find the slacks. {question}"
        return Question("The proof", prose(question), working)

    def _probe(self) -> Question:
        point = np.array(list(map(Fraction, self.probe)))
        lift = np.frompyfunc(sympy.Rational, 1, 1)
        values = self.optimum.kernel.evaluate(lift(self.data["x"]), lift(point), SYMBOLS)
        value = lift(self.exact["alpha"] * self.data["y"]) @ values + lift(self.exact["b"])
        place = _is(X, point if len(point) > 1 else point[0])
        text = prose("At {}, {}, so the class is {}.", place, shown(F, value), _class(value))
        return Question("A new point", prose("Classify the point {}.", place), (Paragraph(text),))


def _class(value: Any) -> str:
    return "+1" if value > 0 else "−1"


def problem_name(kind: str) -> str:
    return "hard-margin" if kind == "polynomial" else kind
