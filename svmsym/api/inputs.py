"""Data and their options, bound to a derived dual."""

from dataclasses import replace

from svmsym.api.options import DataOptions
from svmsym.compile.compiled_dual import CompiledDual
from svmsym.compile.instance import Instance
from svmsym.data.givens import load_instance
from svmsym.data.options import ReadOptions
from svmsym.data.reading import DataLike
from svmsym.data.several_kernels import with_several_kernels
from svmsym.data.strings import spectrum_data
from svmsym.kernels.kernel import SEPARATOR, SPECTRUM, Kernel
from svmsym.solving.pipeline import usable_kernel


def prepared(
    functions: CompiledDual, data: DataLike, options: DataOptions
) -> tuple[Instance, Kernel]:
    problem, reading = functions.duality.primal, options.reading
    kernel, given = options.split(problem)
    if kernel.name == SPECTRUM:
        (data, kernel), reading = spectrum_data(problem, data, kernel, reading), ReadOptions()
    instance = load_instance(problem, data, given, reading)
    return instance, usable_kernel(functions, instance, kernel)


def prepared_to_solve(
    functions: CompiledDual, data: DataLike, options: DataOptions
) -> tuple[Instance, Kernel]:
    """The same, where there may also be several kernels."""
    problem = functions.duality.primal
    if not isinstance(asked := options.kernel_for(problem), str) or SEPARATOR not in asked:
        return prepared(functions, data, options)
    names = asked.split(SEPARATOR)
    each = [replace(options, kernel=name.strip()).split(problem) for name in names]
    given = {n: value for n, value in options.given.items() if all(n in own for _, own in each)}
    kernels = [kernel for kernel, _ in each]
    return with_several_kernels(problem, data, kernels, given, options.reading)
