"""The arrays of a model file, one folder for each term. See docs/files.md."""

import io
import math
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from numeric.arrays import Numbers
from numeric.monomials import Polynomial
from svmsym.errors import InputError
from svmsym.models.kernel import KernelChoice
from svmsym.models.model import Term
from svmsym.models.sums import KernelSums, linear_sums


def term_arrays(term: Term) -> Iterator[tuple[str, Numbers]]:
    if not isinstance(term, KernelSums):
        for number, solution in enumerate(term.solutions):
            for name, value in sorted(solution.items()):
                yield from _matrix(f"solutions/{number}/{name}/row", value)
        return
    yield from (("intercepts", term.intercepts), ("squares", term.squares))
    yield "support", term.support
    if term.weights is not None:
        yield from _matrix("weight", term.weights)
        return
    yield "coefficients", term.coefficients
    if term.class_sizes is not None:
        yield "class_sizes", term.class_sizes
    if term.kernel is not None:
        yield from _matrix("vector", term.vectors)
    for machine, polynomial in sorted(term.polynomials.items()):
        yield f"polynomials/{machine}/centre", polynomial.centre
        yield f"polynomials/{machine}/coefficients", polynomial.coefficients


def _matrix(stem: str, matrix: Any) -> Iterator[tuple[str, Numbers]]:
    if isinstance(matrix, np.ndarray):
        yield f"{stem}s", matrix
        return
    yield f"{stem}_values", matrix.data
    yield f"{stem}_columns", matrix.indices.astype(np.int64)
    yield f"{stem}_starts", matrix.indptr.astype(np.int64)


def require(is_sound: Any, part: str) -> None:
    if not is_sound:
        raise InputError(f"the model file is damaged, in its {part}")


@dataclass(frozen=True)
class Folder:
    """Checks each array's type and shape, on which compiled code later relies."""

    archive: zipfile.ZipFile
    path: str

    def has(self, name: str) -> bool:
        return f"{self.path}{name}.npy" in self.archive.NameToInfo

    def folders(self, name: str) -> dict[str, "Folder"]:
        top = f"{self.path}{name}/".replace("//", "/")
        inside = (own.removeprefix(top) for own in self.archive.namelist() if own.startswith(top))
        return {n: Folder(self.archive, f"{top}{n}/") for n in (i.split("/")[0] for i in inside)}

    def array(self, name: str, *shape: int | None, kind: str = "f") -> Numbers:
        """A length of None is free, and with no lengths so is the whole shape."""
        path = f"{self.path}{name}.npy"
        array = np.load(io.BytesIO(self.archive.read(path)), allow_pickle=False)
        fits = array.ndim == len(shape) and all(
            wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
        )
        require((fits or not shape) and array.dtype.kind == kind and np.isfinite(array).all(), path)
        return np.asarray(array, np.float64 if kind == "f" else np.intp, order="C")

    def matrix(self, stem: str, width: int) -> Any:
        """An array, or compressed sparse rows."""
        if self.has(f"{stem}s"):
            return self.array(f"{stem}s", None, width)
        from scipy.sparse import csr_array

        values = self.array(f"{stem}_values", None)
        columns = self.array(f"{stem}_columns", len(values), kind="i")
        starts = self.array(f"{stem}_starts", None, kind="i")
        matrix = csr_array((values, columns, starts), shape=(len(starts) - 1, width))
        matrix.check_format()
        return matrix


def read_term(
    folder: Folder, kernel: KernelChoice, machines: int, width: int, origin: Mapping[str, str]
) -> Term:
    if solutions := folder.folders("solutions"):
        return _read_line(solutions, kernel, machines, width, origin["problem"])
    intercepts, squares = folder.array("intercepts", machines), folder.array("squares", machines)
    support = folder.array("support", None, kind="i") if folder.has("support") else None
    if folder.has("weights") or folder.has("weight_values"):
        weights = folder.matrix("weight", width)
        require(weights.shape[0] == machines, f"{folder.path}weights")
        return linear_sums(
            weights, intercepts, squares, np.arange(0) if support is None else support
        )
    function = kernel.function
    vectors = np.empty((0, 0)) if function is None else folder.matrix("vector", width)
    support = np.arange(vectors.shape[0]) if support is None else support
    count, sizes = len(support), None
    is_within = ((support >= 0) & (support < width)).all()
    require(is_within if function is None else vectors.shape[0] == count, "support vectors")
    if folder.has("class_sizes"):
        sizes = folder.array("class_sizes", None, kind="i")
        is_sound = math.comb(len(sizes), 2) == machines and sum(sizes.tolist()) == count
        require(is_sound and sizes.min() >= 0, "class sizes")
    table = folder.array("coefficients", machines if sizes is None else len(sizes) - 1, count)
    polynomials = {
        range(machines)[int(machine)]: _read_polynomial(own, width)
        for machine, own in folder.folders("polynomials").items()
    }
    return KernelSums(
        function, support, vectors, table, intercepts, squares, sizes, None, polynomials
    )


def _read_polynomial(folder: Folder, width: int) -> Polynomial:
    """Its degree is the one that has so many monomials."""
    coefficients, degree = folder.array("coefficients", None), 0
    while (count := math.comb(width + degree, degree)) < len(coefficients):
        degree += 1
    require(count == len(coefficients), "polynomials")
    return Polynomial(degree, folder.array("centre", width), coefficients)


def _read_line(
    folders: Mapping[str, Folder], kernel: KernelChoice, machines: int, width: int, problem: str
) -> Term:
    from svmsym.models.line import PredictLine

    solutions = []
    for folder in (folders[str(number)] for number in range(len(folders))):
        owns = folder.folders("")
        solutions.append(
            {
                n: own.array("rows") if own.has("rows") else own.matrix("row", width)
                for n, own in owns.items()
            }
        )
    line = PredictLine(problem, kernel, tuple(solutions))
    with np.errstate(all="ignore"):
        require(line.values(np.ones((1, width))).shape == (1, machines), "solutions")
    return line
