"""A convex curve that no cone holds, as generated code for its value and two derivatives."""

import numpy as np

from numeric.arrays import Floats
from numeric.conic import curves
from numeric.conic.curves import ConvexFunction
from svmsym.algebra import rewriting
from svmsym.algebra.rewriting import derivative
from svmsym.algebra.terms import Expr, Factor, ref
from svmsym.compile.codegen import Compiled, Values
from svmsym.compile.forms import conditional
from svmsym.duality.curves import curve_over
from svmsym.duality.program import Program
from svmsym.language.problem import Symbol


def curve_by_formula(
    function: Expr, entry: Factor, where: Expr, program: Program, values: Values
) -> ConvexFunction:
    """A convex function of one entry of an unknown, at the indices that meet the guard `where`."""
    curve, indices = curve_over(function, entry.expr()), sorted(function.free)
    curve = curve.from_zero() if entry.symbol in program.floored else curve
    u = Symbol("·u", "unknown")
    spread = ref(u._replace(sets=tuple(index.set for index in indices)), indices)
    formulas = [rewriting.replace(function, lambda f: ref(u) if f == entry else None)]
    for _ in range(2):
        formulas.append(derivative(formulas[-1], u, ()))
    axes = {index: int(values[index.set]) for index in indices}
    shape = list(axes.values())
    kept = conditional.existing(where, axes, values)

    def compiled(formula: Expr) -> curves.Function:
        code = Compiled(rewriting.substitute(formula, u, (), spread), indices)

        def at_entries(at: Floats) -> Floats:
            whole = np.zeros(len(kept))
            whole[kept] = at
            return code({**values, u.name: whole.reshape(shape)}).ravel()[kept]

        return at_entries

    low, high = (
        compiled(curve.scalars.take_back(end))(np.zeros(kept.sum()))
        if end.is_finite
        else float(end)
        for end in (curve.low, curve.high)
    )
    value, slope, bend = map(compiled, formulas)
    return ConvexFunction(value, slope, bend, low, high)
