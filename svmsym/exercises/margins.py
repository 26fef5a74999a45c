"""The exercise on a classifier: a hard margin, a soft one, or a polynomial kernel."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import sympy

from numeric.arrays import Floats, Numbers
from svmsym.algebra.concrete import SYMBOLS
from svmsym.api.options import chosen_kernel
from svmsym.compile.instance import as_fractions
from svmsym.data.spelling import exact
from svmsym.exercises.blanks import ChoiceBlank, Consequence, NumberBlank, Question, Values
from svmsym.exercises.formulas import DualBlank
from svmsym.exercises.grid import grid
from svmsym.exercises.optimum import NumberExercise, objective_blank
from svmsym.exercises.request import DEGREE, Specification
from svmsym.explain.steps import Formula, Prose, listed, problem_formulas, prose
from svmsym.kernels.kernel import Kernel
from svmsym.language import syntax
from svmsym.language.syntax import Name, Node, Relation, relate
from svmsym.language.writer import write
from svmsym.render.arrays import combination, entry_node, equals, times
from svmsym.render.document import Block, Formulas, Paragraph, Table, display, paragraph
from svmsym.render.kernels import dual_display, kernel_equation, shown, with_decimal
from svmsym.render.numbers import number_node, number_text
from svmsym.render.points import point_text

ON_MARGIN = "on_margin"
_IN_SYMPY = np.frompyfunc(sympy.Rational, 1, 1)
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
class MarginExercise(NumberExercise):
    """`probe` is a new point, which the student classifies."""

    probe: tuple[int, ...]

    @property
    def topic(self) -> str:
        return TOPICS[self.kind]

    @cached_property
    def request(self) -> Specification:
        points, dimension = self.data["x"].shape
        return Specification(self.kind, dimension, points, len(self.support))

    @cached_property
    def Q(self) -> Numbers:
        return self.optimum.derivation.explicit(self.data, kernel=self.optimum.kernel).matrix

    @cached_property
    def support(self) -> Numbers:
        return np.flatnonzero(self.exact["alpha"])

    @cached_property
    def bounded(self) -> Numbers:
        return np.flatnonzero(self.exact["alpha"] == self.data.get("C", np.inf))

    @property
    def free(self) -> Numbers:
        return np.setdiff1d(self.support, self.bounded)

    def particulars(self) -> dict[str, Any]:
        return super().particulars() | {"probe": list(self.probe)}

    def inputs(self) -> dict[str, str]:
        return {end: text for end, text in super().inputs().items() if end != ".svm"}

    def statement(self) -> Iterator[Block]:
        kernel = self.optimum.kernel
        yield paragraph("Here are {} points with their labels.", str(self.request.points))
        numbers = map(str, range(1, self.request.points + 1))
        rows: list[Prose] = [(n, *map(point_text, self.data[n.name])) for n in (POINT, Y)]
        yield Table((Name("i"), *numbers), tuple(rows))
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
        return Question(
            "The dual",
            prose("Write down the dual problem, and compute the matrix {}.", entry),
            (DualBlank.of(self.derivation, 2, entry), NumberBlank("Q", 2, self.Q)),
            lambda: (
                dual_display(self.derivation.derived.duality, self.optimum.kernel),
                paragraph("For these points, {} is", entry),
                Table(("i \\ j", *numbers), rows),
            ),
        )

    def _choice(self) -> Question:
        """The student is told whatever a sketch cannot show."""
        request, bounded = self.request, self.bounded
        slack: Prose = ()
        if len(bounded):
            verb = "has" if len(bounded) == 1 else "have"
            slack = prose(" Only {} {} slack.", _points(bounded), verb)
        aids: tuple[Block, ...] = ()
        if request.most_free <= 3:
            told = prose(f"Sketch the points. Exactly {request.support} are support vectors.")
            aids = (grid(COORDINATES[request.dimension], request.reach + 1),)
        else:
            told = prose("Suppose that the support vectors are {}.", _points(self.support))
        idle = np.setdiff1d(range(request.points), self.support)
        facts = [
            *(_is(entry_node("alpha", [i]), 0) for i in idle),
            *(relate(entry_node("alpha", [i]), "==", C) for i in bounded),
        ]
        others = prose("For the others, complementarity gives {}. ", listed(facts)) if facts else ()
        text = "The points {} lie on the margin. {}So far this is a guess, which (5) proves."
        is_free = np.isin(range(request.points), self.free)
        return Question(
            "The support vectors",
            prose("{}{} Which points lie on the margin?", told, slack),
            (ChoiceBlank(ON_MARGIN, 2, is_free, "point", hint="the numbers of the points"),),
            lambda: (paragraph(text, _points(self.free), others), *self.picture()),
            aids,
        )

    def _solved(self, values: Values) -> Floats:
        """α and then b, from the student's own Q and points on the margin."""
        y, size = self.data["y"].astype(float), self.request.points
        free = [*np.flatnonzero(values[ON_MARGIN]), size]
        system = np.block([[values["Q"], y[:, None]], [y, 0]])
        found = np.zeros(size + 1)
        found[np.setdiff1d(self.bounded, free)] = self.data.get("C", 0)
        aims = np.append(np.ones(size), 0) - system @ found
        found[free] = np.linalg.solve(system[np.ix_(free, free)], aims[free])
        return found

    def _multipliers(self) -> Question:
        needs = ("Q", ON_MARGIN)
        alpha = self.optimal("alpha", 3, Consequence(needs, lambda v: self._solved(v)[:-1]))
        solved = Consequence(needs, lambda values: self._solved(values)[-1])
        return Question(
            "The multipliers",
            prose("Find the multipliers {} and the bias {}, as fractions.", ALPHA, B),
            (alpha, self.optimal("b", 1, solved, *map(self._bias_at, self.free))),
            self._linear_system,
        )

    def _bias_at(self, point: int) -> Consequence:
        y = float(self.data["y"][point])
        return Consequence(("Q", "alpha"), lambda v: y * (1 - v["Q"][point] @ v["alpha"]))

    def _linear_system(self) -> Iterator[Block]:
        alpha, y, free, bounded = self.exact["alpha"], self.data["y"], self.free, self.bounded
        unknowns = [*(entry_node("alpha", [place]) for place in free), B]

        def equation(row: Numbers, bias: Any, aim: int, label: str) -> Formula:
            terms = map(times, [*row[free], bias], unknowns)
            left = syntax.add([*terms, number_node(row[bounded] @ alpha[bounded])])
            return Formula(relate(left, "==", syntax.number(aim)), label)

        equations = [equation(self.Q[i], y[i], 1, f"point {i + 1}") for i in free]
        terms = syntax.multiply([Name("Q", ("i", "j")), Name("alpha", ("j",))])
        rule = syntax.add([syntax.summed(("j",), terms), syntax.multiply([Y, B])])
        yield paragraph(
            "Each point on the margin has {}. With the dual's equality{}, that is a linear "
            "system:",
            Relation((MARGIN, rule, syntax.ONE), ("==", "==")),
            " and the multipliers that are at C" * bool(len(bounded)),
        )  # fmt: skip
        yield display(*equations, equation(y, 0, 0, "equality"))
        yield paragraph("Its one solution gives")
        yield display(_is(Name("alpha"), alpha), _is(B, self.exact["b"]))

    def _decision(self, points: Numbers, sign: Any = 1) -> tuple[Consequence, ...]:
        """The ways to f at these points, times the sign: by the multipliers, and by the weights."""
        x, y = (self.data[name].astype(float) for name in "xy")
        points, kernel = points.astype(float), self.optimum.kernel
        gram = kernel.evaluate(points[:, None], x[None])
        by_dual = Consequence(("alpha", "b"), lambda v: sign * (gram @ (v["alpha"] * y) + v["b"]))
        if kernel.is_linear:
            return by_dual, Consequence(("w", "b"), lambda v: sign * (points @ v["w"] + v["b"]))
        monomials = np.prod(points[:, None] ** self._powers, axis=2)
        return by_dual, Consequence(("f",), lambda v: sign * (monomials @ v["f"]))

    @cached_property
    def _powers(self) -> Numbers:
        """Of the coordinates in each monomial of the decision function, the highest first."""
        every = product(range(DEGREE, -1, -1), repeat=self.request.dimension)
        return np.array(sorted((own for own in every if sum(own) <= DEGREE), key=lambda p: -sum(p)))

    def _polynomial(self) -> tuple[Any, NumberBlank]:
        """The decision function under the kernel, and the blank for its coefficients."""
        axes, y = sympy.symbols([*COORDINATES[self.request.dimension]]), self.data["y"]
        images = self.optimum.kernel.evaluate(_IN_SYMPY(self.data["x"]), np.array(axes), SYMBOLS)
        monomials = [sympy.prod(map(pow, axes, own.tolist())) for own in self._powers]
        polynomials = (sympy.Poly(image, *axes) for image in images)
        table = as_fractions(np.array([[*map(p.coeff_monomial, monomials)] for p in polynomials]))

        def coefficients(values: Mapping[str, Numbers]) -> Numbers:
            return np.asarray(
                (values["alpha"] * y) @ table + values["b"] * ~self._powers.any(axis=1)
            )

        hint = f"the coefficients of {', '.join(map(str, monomials))}".replace("**", "^")
        follows = (Consequence(("alpha", "b"), coefficients),)
        blank = NumberBlank("f", 2, coefficients(self.exact), follows, hint=hint)
        return _IN_SYMPY(blank.exact) @ monomials, blank

    def _model(self) -> Question:
        alpha, y, b = self.exact["alpha"], self.data["y"], self.exact["b"].item()
        weights, points = (alpha * y)[self.support], [entry_node("x", [i]) for i in self.support]
        axes = COORDINATES[self.request.dimension]
        f = syntax.apply("f", *map(Name, axes))
        widths = [Consequence(("Q", "alpha"), lambda v: 2 / np.sqrt(_squared_norm(v)))]
        if self.optimum.kernel.is_linear:
            w = self.exact["w"]
            first = relate(W, "==", combination(0, list(weights), points))
            terms = map(times, w, map(Name, axes))
            lines = [_is(W, w), relate(f, "==", syntax.add([*terms, number_node(b)]))]
            wanted = prose("the weights {}", W)
            blank = self.optimal("w", 2, self.recovered("w", "alpha"))
            widths.append(Consequence(("w",), lambda values: 2 / np.linalg.norm(values["w"])))
        else:
            terms = map(times, weights, (syntax.apply("K", point, X) for point in points))
            first = relate(F, "==", syntax.add([*terms, number_node(b)]))
            function, blank = self._polynomial()
            lines = [shown(f, function)]
            wanted = prose("the decision function {} as a polynomial,", f)
        norm, squared = syntax.apply("norm", W), sympy.Rational(alpha @ self.Q @ alpha)
        ratio, width = syntax.apply("/", syntax.number(2), norm), 2 / sympy.sqrt(squared)
        figures = (
            Formula(shown(syntax.apply("^", norm, syntax.number(2)), squared), "weights"),
            Formula(with_decimal(ratio, width), "margin width"),
        )
        key = np.array(exact(str(width)))
        return Question(
            "The classifier",
            prose("Find {} and the width {} of the margin.", wanted, ratio),
            (blank, NumberBlank("width", 1, key, tuple(widths), hint="of the margin")),
            lambda: (display(first, *lines), Formulas(figures)),
        )

    def _proof(self) -> Question:
        found, y = self.optimum, self.data["y"]
        assert found.exact_decision is not None
        assert found.geometry is not None
        margins, ways = y * found.exact_decision, self._decision(self.data["x"], y.astype(float))
        blanks = [NumberBlank("yf", 2, margins, ways, hint="y_i f(x_i) for each point")]
        columns = {ALPHA: self.exact["alpha"], MARGIN: margins}
        wanted = [MARGIN]
        if "xi" in self.exact:
            short = Consequence(("yf",), lambda values: np.maximum(0, 1 - values["yf"]))
            blanks.append(self.optimal("xi", 1, short, self.recovered("xi", "w", "b")))
            mu = self.data["C"] - self.exact["alpha"]
            blanks.append(NumberBlank("mu", 1, mu, (self.recovered("mu", "alpha"),)))
            wanted += (Name(name, ("i",)) for name in ("xi", "mu"))
            columns |= {wanted[1]: self.exact["xi"], wanted[2]: mu}
        values = [Consequence(("Q", "alpha"), lambda v: v["alpha"].sum() - _squared_norm(v) / 2)]
        values += [self.objective_at(self.derivation.problem)] * found.kernel.is_linear
        cells = zip(*columns.values(), found.geometry.roles, strict=True)
        rows = tuple(
            (str(i), *map(number_text, row), role) for i, (*row, role) in enumerate(cells, start=1)
        )
        text = (
            "Every constraint holds, and each inactive one has the multiplier 0. So the KKT "
            "conditions hold, and the primal and the dual objective are both {}."
        )
        question = "Verify the KKT conditions by finding {} for each point. Give the optimal value."
        return Question(
            "The proof",
            prose(question, listed(wanted)),
            (*blanks, objective_blank(self.exact["objective"], *values)),
            lambda: (
                Table((Name("i"), *columns, "role"), rows),
                paragraph(text, number_node(self.exact["objective"].item())),
            ),
        )

    def _probe(self) -> Question:
        point = np.array(list(map(Fraction, self.probe)))
        row = self.optimum.kernel.evaluate(_IN_SYMPY(self.data["x"]), _IN_SYMPY(point), SYMBOLS)
        value = self.exact["alpha"] * self.data["y"] @ as_fractions(row) + self.exact["b"].item()
        place, label = _is(X, point if len(point) > 1 else point[0]), Fraction(np.sign(value))
        text = prose(
            "At {}, {}, so the class is {}.", place, _is(F, value), "+1" if value > 0 else "−1"
        )
        by_sign = Consequence(("f_new",), lambda values: np.sign(values["f_new"]))
        return Question(
            "A new point",
            prose("Find {} at the point {}, and classify it.", F, place),
            (
                NumberBlank(
                    "f_new", 1, np.array(value), self._decision(point[None]), hint="f there"
                ),
                NumberBlank("class", 1, np.array(label), (by_sign,), hint="+1 or -1"),
            ),
            lambda: (Paragraph(text),),
        )


def _squared_norm(values: Values) -> Any:
    return values["alpha"] @ values["Q"] @ values["alpha"]


def problem_name(kind: str) -> str:
    return "hard-margin" if kind == "polynomial" else kind


def kernel_of(kind: str) -> Kernel:
    return chosen_kernel(
        "poly" if kind == "polynomial" else "linear", gamma=1, degree=DEGREE, coef0=1
    )
