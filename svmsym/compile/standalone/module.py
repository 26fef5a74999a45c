"""The printed module: the dual, the way back to the primal, and `solve`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from textwrap import indent

from svmsym.algebra import guards
from svmsym.algebra.building import ONE
from svmsym.algebra.rewriting import degree, derivative
from svmsym.algebra.terms import Expr, fresh, total
from svmsym.compile.compiled_dual import NEW_POINTS, CompiledDual
from svmsym.compile.standalone import source
from svmsym.compile.standalone.formulas import Formulas, sides
from svmsym.compile.standalone.givens import Givens
from svmsym.compile.standalone.lowering import Lowered, Row
from svmsym.compile.standalone.recovery import recovery_formulas
from svmsym.duality.program import Program, is_multiplier
from svmsym.errors import UnsupportedError
from svmsym.language.problem import NEW_POINT, Symbol
from svmsym.language.writer import write_problem

OWN_NAMES = (
    "np objective gradient constraints normals recover primal givens solve predict data found "
    "solver solution value sizes others kernel dict map float int divisor quotient indexing "
    "spectra symmetric"
)
"""Those of the printed functions and of their variables, which no symbol may take."""

Statement = tuple[str, str]
"""The start of a line, such as `w = `, and the formula that follows."""


def python_module(functions: CompiledDual) -> str:
    """The source of a module that solves the dual with NumPy and SciPy alone."""
    try:
        return _Module(functions).text()
    except UnsupportedError as reason:
        raise UnsupportedError(f"this dual cannot be printed as Python: {reason}") from None


class _Module:
    def __init__(self, functions: CompiledDual) -> None:
        self.functions, self.duality = functions, functions.duality
        self.problem, self.lowered = self.duality.primal, Lowered(self.duality)
        self.formulas = Formulas({*OWN_NAMES.split(), *source.definitions(), *source.IMPORTS})
        self.name, self.code = self.formulas.name, self.formulas.code
        self.formulas.name_first(self.duality.notation.symbols)
        self.givens = Givens(self.duality, self.lowered, self.formulas)
        self.curved = [row for row in self.lowered.rows if row.is_curved]
        recovery = map(self.lowered.of, recovery_formulas(functions))
        self.definitions = [*self.lowered.definitions, *recovery]
        known = {s.name for s in (*self.lowered.unknowns, *(d.symbol for d in self.definitions))}
        wanted = (
            *(declaration.symbol for declaration in self.problem.unknowns),
            *(constraint.multiplier for constraint in self.duality.stated.constraints),
            *self.duality.dual.unknowns,
            *self.duality.shown_unknowns,
        )
        self.results = list(dict.fromkeys(s.name for s in wanted if s.name in known))
        if self.problem.kernel:
            raise UnsupportedError(
                "the module takes its kernel as a Python function, so remove the `kernel` line"
            )
        if "objective" in self.results:
            raise UnsupportedError(
                "`solve` keeps the name objective for the optimal value, so rename that symbol"
            )

    def text(self) -> str:
        about = "The givens as checked arrays, and their sizes. The formulas above take these."
        parameters = [*self.givens.parameters, "**others"]
        givens = source.function("givens", parameters, about, self.givens.lines())
        parts = [*self._dual(), self._recover(), self._primal(), givens, self._solve()]
        return source.with_helpers(self._about(), parts + self._predict())

    def _about(self) -> str:
        primal, dual = (
            indent(write_problem(replace(problem, title="")), "    ")
            for problem in (self.problem, self.duality.smooth_problem)
        )
        dual = dual[dual.find("    find ") :] if self.duality.dual.unknowns else dual
        which = "Its dual, as svmsym derived it, is"
        if self.duality.squaring:
            which = "Minimising half the squared norm gives the same solution. That has the dual"
        return (
            f"{self.problem.title or 'An optimisation problem'}, solved through its dual.\n\n"
            f"The primal is\n\n{primal}\n{which}\n\n{dual}\n"
            "Call `solve` with the givens by name. The last axis of a vector has its coordinates.\n"
        )

    def _dual(self) -> Iterable[str]:
        sign, unknowns = self.duality.program.sign, self.duality.dual.unknowns
        objective = self.lowered.objective * sign
        about = f"The dual function, to be {'maximised' if sign > 0 else 'minimised'}."
        yield self._formula("objective", about, [("return ", self.code(objective))], unknowns)
        slopes = self._slopes(objective, self.lowered.unknowns[: len(unknowns)])
        yield self._formula("gradient", "Its derivative by each unknown.", [slopes], unknowns)
        about = "The dual's constraints, each under the name of its own multiplier."
        rows = _table((self._key(row), self._row(row)) for row in self.lowered.rows)
        yield self._formula("constraints", about, [("return ", rows)])
        if self.curved:
            about = "The gradient of the sum of the nonlinear constraints times their multipliers."
            terms = total(row.product for row in self.curved)
            slopes = self._slopes(terms, (u for u in self.lowered.unknowns if u in terms.symbols))
            yield self._formula("normals", about, [slopes])

    def _slopes(self, expr: Expr, unknowns: Iterable[Symbol]) -> Statement:
        entries = ((unknown, tuple(map(fresh, unknown.sets))) for unknown in unknowns)
        slopes = ((self.name(u.name), self.code(derivative(expr, u, at), at)) for u, at in entries)
        return "return ", _table(slopes)

    def _key(self, row: Row) -> str:
        return " ".join(self.name(piece.multiplier.name) for piece in row.pieces)

    def _row(self, row: Row) -> str:
        if row.pieces[1:]:
            return f"{row.kind}({', '.join(self.code(p.expr, p.indices) for p in row.pieces)})"
        ((expr, indices, _),) = row.pieces
        left, right = sides(expr := guards.within(expr, row.where))
        arguments = [
            self.code(left, indices, whole=not expr.free >= set(indices)),
            self.code(right, indices, whole=False),
        ]
        if row.where != ONE:
            arguments.append(f"where={self.code(row.where, indices, whole=False)}")
        return f"{row.kind}({', '.join(arguments)})"

    def _recover(self) -> str:
        defined = {d.symbol.name for d in self.definitions}
        names = [self.name(key) for key in self.results if key in defined]
        statements = [("return ", f"dict({', '.join(f'{name}={name}' for name in names)})")]
        needed = set(self.results)
        for d in reversed(self.definitions):
            if d.symbol.name in needed:
                needed = (needed - {d.symbol.name}) | {symbol.name for symbol in d.value.symbols}
                code = self.code(d.value, d.indices)
                statements.insert(0, (f"{self.name(d.symbol.name)} = ", code))
        about = "The primal's unknowns and multipliers, from the dual's unknowns and multipliers."
        return self._formula("recover", about, statements)

    def _value(self, program: Program) -> str:
        return self.code(self.lowered.number(program.objective * program.sign))

    def _primal(self) -> str:
        rows = ", ".join(self._row(self.lowered.row(c)) for c in self.duality.stated.constraints)
        value = self._value(self.duality.squared)
        about = "The primal's objective and constraints, against which a solution is checked."
        statements = [("value = ", value), ("return value, ", f"[{rows}]")]
        return self._formula("primal", about, statements)

    def _solver(self, shapes: str) -> str:
        lowered = self.lowered
        arguments = ["gradient", "constraints", shapes, "data"]
        arguments += ["sign=-1"] * (self.duality.program.sign < 0)
        symbols = [*lowered.unknowns, *(p.multiplier for row in lowered.rows for p in row.pieces)]
        if symmetric := [self.name(symbol.name) for symbol in symbols if symbol.structure]:
            arguments.append(f"symmetric={symmetric!r}")
        if self.curved:
            arguments += [f"curved={list(map(self._key, self.curved))!r}", "normals=normals"]
        is_quadratic = not self.curved and degree(lowered.objective, is_multiplier) <= 2
        return f"{'' if is_quadratic else 'Curved'}InteriorPoint({', '.join(arguments)})"

    def _solve(self) -> str:
        parameters, unknowns = self.givens.parameters, self.lowered.unknowns
        shapes = _table((self.name(u.name), self.formulas.shape(u.sets)) for u in unknowns)
        passed = [parameter.partition("=")[0] for parameter in parameters]
        steps = source.statement("solver = ", self._solver(shapes))
        tol = self.formulas.unused("tol")  # A given of that name must not be taken for it.
        steps.append(f"found = certified(solver, objective, recover, primal, {tol})")
        lines = [
            f"data = givens({', '.join([*passed, '**others'])})",
            *self._taken(shapes, "data"),
            "with np.errstate(all='ignore'):",
            *(f"    {line}" for line in steps),
        ]
        if self.duality.squaring:
            value = source.plain(self._value(self.duality.stated))
            lines += [*self._taken(value, "found"), f"found['objective'] = float({value})"]
        names = {key: self.name(key) for key in self.results} | {"objective": "objective"}
        entries = ((key, f"found[{name!r}]") for key, name in names.items())
        lines += source.statement("return ", _table(entries))
        about = (
            "The unknowns, the multipliers and the objective at the optimum, by name.\n\n"
            f"It raises RuntimeError unless the constraints and the duality gap hold to `{tol}`.\n"
        )
        if self.givens.kernel:
            about += (
                "`kernel(a, b)` gives a kernel's values for all rows of a and b. With one,\n"
                "vectors are in the coordinates of `features`.\n"
            )
        return source.function("solve", [*parameters, f"{tol}=1e-6", "**others"], about, lines)

    def _predict(self) -> list[str]:
        if self.functions.model is None:
            return []
        self.formulas.identifiers[NEW_POINTS] = self.formulas.unused("points")
        new = [s._replace(sets=(NEW_POINTS, *s.sets)) for s in self.problem.new_points]
        points = [self.name(symbol.name) for symbol in new]
        code = self.code(*self.lowered.entry(*self.functions.model))
        lines = ["found = givens(**data)"]
        if (kernel := self.givens.kernel) and kernel.name + NEW_POINT in {s.name for s in new}:
            keys = dict.fromkeys((kernel.name, self.name(kernel.name)))
            old = f"data[{kernel.name!r}]"
            old = "data.get({!r}, data.get({!r}))".format(*keys) if len(keys) > 1 else old
            name = self.name(kernel.name + NEW_POINT)
            lines += [
                "if data.get('kernel') is not None:",
                f"    {name} = features(data['kernel'], {old}, {name})",
            ]
        lines += [f"{self.name(s.name)} = {self.givens.converted(s, 'found')}" for s in new]
        solved = {self.name(key): f"solution[{key!r}]" for key in self.results}
        names = [name for name in self._inputs([("", code)]) if name not in points]
        lines += [f"{name} = {solved.get(name, f'found[{name!r}]')}" for name in names]
        lines += self._lines([("return ", code)])
        about = "The model at new points, from what `solve` returned and the givens that it had."
        return [source.function("predict", ["solution", *points, "**data"], about, lines)]

    def _formula(
        self, name: str, about: str, statements: list[Statement], unknowns: Sequence[Symbol] = ()
    ) -> str:
        """One that a user may call has all the `unknowns` first, and takes lists for arrays."""
        first = [self.name(unknown.name) for unknown in unknowns]
        parameters, lines = list(dict.fromkeys([*first, *self._inputs(statements)])), []
        symbols = self.duality.notation.symbols.values()
        with_axes = {self.name(symbol.name) for symbol in symbols if symbol.axes}
        if first and (arrays := ", ".join(p for p in parameters if p in with_axes)):
            many = f"map(np.asarray, ({arrays}))" if "," in arrays else f"np.asarray({arrays})"
            lines.append(f"{arrays} = {many}")
        return source.function(name, [*parameters, "**_"], about, lines + self._lines(statements))

    def _lines(self, statements: Iterable[Statement]) -> list[str]:
        names = (self.formulas.unused(f"part{n}") for n in count(1))
        return [line for own in statements for line in source.statement(*own, names.__next__)]

    def _inputs(self, statements: Iterable[Statement]) -> list[str]:
        """The symbols that the statements use before they set them."""
        used, bound = set[str](), set[str]()
        for start, code in statements:
            used |= source.names_in(code) - bound
            bound.add(start.removesuffix(" = "))
        return [name for name in self.formulas.identifiers.values() if name in used]

    def _taken(self, code: str, table: str) -> list[str]:
        """The line that takes from a dict the symbols in the code."""
        names = self._inputs([("", code)])
        values = ", ".join(f"{table}[{name!r}]" for name in names)
        return [f"{', '.join(names)} = {values}"] if names else []


def _table(entries: Iterable[tuple[str, str]]) -> str:
    return f"{{{', '.join(f'{key!r}: {code}' for key, code in entries)}}}"
