"""Data and their options, bound to a derived dual."""

from svmsym.api.options import DataOptions
from svmsym.compile.compiled_dual import CompiledDual
from svmsym.compile.instance import Instance
from svmsym.data.givens import load_instance
from svmsym.data.options import ReadOptions
from svmsym.data.reading import DataLike
from svmsym.data.strings import spectrum_data
from svmsym.kernels.kernel import SPECTRUM, Kernel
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
