"""Vector registers as a Numba type, so that hot loops do not depend on an auto-vectoriser.

A `Lanes` value is an LLVM vector of floats. It supports + − * /, with a scalar standing for
itself in every lane, and a product followed by a sum is fused. Arrays are addressed by flat
position, without bounds checks. LLVM splits a vector that is wider than the machine's registers,
so one source serves AVX-512, AVX2 and NEON.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from numeric.arrays import Numbers
from numeric.smo.compiling import compiled

_AVX512 = "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2]

REGISTER = 64 if _AVX512 else 32
"""Bytes in the vector that `load` returns."""

STRIP = 256 if _AVX512 else 64
"""Bytes in the vector that `strip` returns. Seven of them fit in the register file."""

_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic
_INT32 = ir.IntType(32)


def padded(size: int) -> int:
    """Rounded up to whole strips, of either precision."""
    return -(-size // (STRIP // 4)) * (STRIP // 4)


def aligned(size: int, dtype: type[np.floating[Any]]) -> Numbers:
    """An uninitialised array that starts on a cache line."""
    return from_line_start(np.empty(size + 16, dtype))[:size]


def square(size: int, dtype: type[np.floating[Any]]) -> Numbers:
    """Room for a square matrix, each row on a cache line and padded to whole strips."""
    stride = padded(size)
    stride += 16 * (stride % 256 == 0)  # A power of two would put a column in one set of the cache.
    return aligned(size * stride, dtype).reshape(size, stride)


@compiled
def from_line_start(space: Numbers) -> Numbers:
    return space[(-np.int64(space.ctypes.data) % 64) // space.itemsize :]


class Lanes(types.Type):
    def __init__(self, dtype: Any, size: int) -> None:
        self.dtype = dtype
        self.count = 8 * size // dtype.bitwidth
        super().__init__(f"Lanes({dtype} x {self.count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))  # type: ignore[no-untyped-call]


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    if isinstance(kind, Lanes):
        return value
    blank = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    first = builder.insert_element(
        blank, context.cast(builder, value, kind, lanes.dtype), _INT32(0)
    )
    return builder.shuffle_vector(first, blank, ir.VectorType(_INT32, lanes.count)(None))


def _lanes_among(*kinds: Any) -> Lanes | None:
    return next((kind for kind in kinds if isinstance(kind, Lanes)), None)


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Code that calls `emit(builder, *vectors)` once every scalar argument has been spread."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = _lanes_among(*signature.args)
        assert lanes is not None
        pairs = zip(arguments, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *pair, lanes) for pair in pairs))

    return generate


def _lanewise(emit: Callable[..., Any], *kinds: Any) -> Any:
    lanes = _lanes_among(*kinds)
    return lanes and (lanes(*kinds), _lowering(emit))


def _define_operator(symbol: Any, instruction: str) -> None:
    cast(Any, type_callable)(symbol)(lambda _: lambda x, y: _lanes_among(x, y))
    generate = _lowering(lambda b, x, y: getattr(b, instruction)(x, y, flags=["contract"]))
    for kinds in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes):
        cast(Any, lower_builtin)(symbol, *kinds)(generate)


_define_operator(operator.add, "fadd")
_define_operator(operator.iadd, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any, lanes: Lanes) -> Any:
    element = builder.gep(context.make_array(kind)(context, builder, array).data, [at])
    return builder.bitcast(element, context.get_value_type(lanes).as_pointer())


def _loading(array: Any, size: int) -> Any:
    lanes = Lanes(array.dtype, size)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(
            _address(context, builder, array, arguments[0], arguments[1], lanes), align=4
        )

    return lanes(array, types.intp), generate


def _constant(array: Any, size: int) -> Any:
    count = Lanes(array.dtype, size).count
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, count)


@_intrinsic
def load_length(_: Any, array: Any) -> Any:
    return _constant(array, REGISTER)


@_intrinsic
def strip_length(_: Any, array: Any) -> Any:
    return _constant(array, STRIP)


@_intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """One register of `array`, from position `at` on."""
    return _loading(array, REGISTER)


@_intrinsic
def strip(_: Any, array: Any, at: Any) -> Any:
    """Several registers of `array`, from position `at` on."""
    return _loading(array, STRIP)


@_intrinsic
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, array, arguments[0], arguments[1], lanes)
        builder.store(arguments[2], address, align=4)

    return types.void(array, types.intp, lanes), generate


@_intrinsic
def transpose(_: Any, source: Any, at: Any, stride: Any, out: Any, to: Any, out_stride: Any) -> Any:
    """Copy a square whose side is one register, turned over. Its lines are a stride apart.

    Interleaving line k with line k + n/2, for all k and log₂ n times, transposes n lines.
    """
    lanes = Lanes(source.dtype, REGISTER)
    n, half = lanes.count, lanes.count // 2
    woven = [k // 2 + k % 2 * n for k in range(n)]
    masks = [ir.VectorType(_INT32, n)([k + shift for k in woven]) for shift in (0, half)]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def line(kind: Any, given: Any, k: int) -> Any:
            array, start, step = given
            place = builder.add(start, builder.mul(step, step.type(k)))
            return _address(context, builder, kind, array, place, lanes)

        lines = [builder.load(line(source, arguments[:3], k), align=4) for k in range(n)]
        for _ in range(n.bit_length() - 1):
            pairs = zip(lines[:half], lines[half:], strict=True)
            lines = [builder.shuffle_vector(*pair, mask) for pair in pairs for mask in masks]
        for k, values in enumerate(lines):
            builder.store(values, line(out, arguments[3:], k), align=4)

    return types.void(source, types.intp, types.intp, out, types.intp, types.intp), generate


@_intrinsic
def full_like(_: Any, lanes: Any, value: Any) -> Any:
    return _lanewise(lambda builder, shape, filled: filled, lanes, value)


def _where_greater(builder: Any, x: Any, y: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", x, y), then, otherwise)


@_intrinsic
def where_greater(_: Any, x: Any, y: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where x > y, and `otherwise` in the rest."""
    return _lanewise(_where_greater, x, y, then, otherwise)


@_intrinsic
def maximum(_: Any, x: Any, y: Any) -> Any:
    """The greater in each lane, or y where x is NaN."""
    return _lanewise(lambda builder, x, y: _where_greater(builder, x, y, x, y), x, y)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(builder.module.declare_intrinsic(name, fnty=kind), arguments)


@_intrinsic
def greatest(_: Any, lanes: Any, labels: Any) -> Any:
    """The greatest of `lanes`, none of them NaN, and its lane's number plus that lane's label."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, labels = arguments
        top, distance = values, lanes.count // 2
        while distance:
            partners = ir.VectorType(_INT32, lanes.count)(
                [k ^ distance for k in range(lanes.count)]
            )
            swapped = builder.shuffle_vector(top, top, partners)
            top, distance = _where_greater(builder, swapped, top, swapped, top), distance // 2
        bits = ir.IntType(lanes.count)
        hits = builder.bitcast(builder.fcmp_ordered("==", values, top), bits)
        lane = _call(builder, f"llvm.cttz.i{lanes.count}", bits, hits, ir.IntType(1)(1))
        index = context.get_value_type(types.intp)
        lane = builder.zext(lane, index)
        place = builder.add(lane, builder.fptosi(builder.extract_element(labels, lane), index))
        value = context.cast(
            builder, builder.extract_element(top, _INT32(0)), lanes.dtype, types.f8
        )
        return context.make_tuple(builder, signature.return_type, [value, place])

    return cast(Any, types.Tuple)((types.f8, types.intp))(lanes, labels), generate


@_intrinsic
def exp2(_: Any, lanes: Any) -> Any:
    """2ᵗ to within a few units in the last place, with t clamped well inside the normal range.

    Write t = n + r with n whole and |r| ≤ ½. Adding 1.5·2^fraction leaves n in the low bits,
    Taylor's series gives 2ʳ, and n is added to its exponent.
    """
    width = lanes.dtype.bitwidth
    fraction, degree, reach = (23, 6, 60.0) if width == 32 else (52, 12, 500.0)

    def emit(builder: Any, t: Any) -> Any:
        def constant(value: float, kind: Any = t.type) -> Any:
            return kind([kind.element(value)] * lanes.count)

        t = _where_greater(builder, t, constant(-reach), t, constant(-reach))
        t = _where_greater(builder, constant(reach), t, t, constant(reach))
        rounder = constant(1.5 * 2.0**fraction)
        rounded = builder.fadd(t, rounder)
        r = builder.fsub(t, builder.fsub(rounded, rounder))
        terms = [constant(math.log(2) ** k / math.factorial(k)) for k in range(degree + 1)]
        power = terms.pop()
        for term in reversed(terms):
            product = builder.fmul(power, r, flags=["contract"])
            power = builder.fadd(product, term, flags=["contract"])
        whole = ir.VectorType(ir.IntType(width), lanes.count)
        n = builder.shl(builder.bitcast(rounded, whole), constant(fraction, whole))
        return builder.bitcast(builder.add(builder.bitcast(power, whole), n), t.type)

    return _lanewise(emit, lanes)
