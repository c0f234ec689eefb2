"""Sixty-four float32 values that kernels treat as one number.

Arithmetic on `Lanes` becomes LLVM's generic vector instructions, which it maps to whatever the
machine has: four AVX-512 registers, eight AVX2 or sixteen Arm. A comparison gives an int64 with
one bit a lane. numba's own vectorizer can do neither that nor keep a sum in registers from one
column to the next.

Kernels may use `+ - * /`, `<`, `abs`, `min`, `max` and `math.sqrt`, with a scalar on either side,
and the functions below. `max(x, y)` and `min(x, y)` give y where x is NaN.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from nearkin.neighbors.compiler import helper

WIDTH = 64
type Lanes = Any

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_WHOLE = ir.VectorType(ir.IntType(32), WIDTH)
_FUSE = ("contract",)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def aligned(*shapes: tuple[int, int]) -> list[np.ndarray]:
    """Return float32 zeros of each shape, on cache lines so that no load straddles two.

    Each shape's rows must be whole runs of 64.
    """
    spare = np.zeros(sum(rows * columns for rows, columns in shapes) + 16, np.float32)
    start, arrays = -spare.__array_interface__["data"][0] % 64 // 4, []
    for rows, columns in shapes:
        arrays.append(spare[start : start + rows * columns].reshape(rows, columns))
        start += rows * columns
    return arrays


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    return builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [args[1]])


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Return the index-th run of 64 values in a C-contiguous float32 array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _LANES(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, index: Any, values: Any) -> Any:
    """Overwrite the index-th run of 64 values in a C-contiguous float32 array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return types.none(array, types.intp, _LANES), emit


@intrinsic
def prefetch(_: Any, array: Any, line: Any) -> Any:
    """Start to load an array's line-th 64 bytes into the cache. One past its end does no harm."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        lines = builder.bitcast(data, ir.ArrayType(ir.IntType(8), 64).as_pointer())
        address = builder.bitcast(builder.gep(lines, [args[1]]), cgutils.voidptr_t)
        hints = [cgutils.int32_t(hint) for hint in (0, 3, 1)]  # to read, and soon, as data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(hint.type for hint in hints)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *hints])

    return types.none(array, types.intp), emit


@intrinsic
def filled(_: Any, value: Any) -> Any:
    """Return `value` in every lane."""
    return _LANES(value), lambda context, builder, _, args: _widen(context, builder, value, *args)


@intrinsic
def is_positive(_: Any, values: Any) -> Any:
    """Return 1 in the lanes above zero, and 0 in the others and in those that are NaN."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zero, one = _VECTOR([0.0] * WIDTH), _VECTOR([1.0] * WIDTH)
        return builder.select(builder.fcmp_ordered(">", args[0], zero), one, zero)

    return _LANES(_LANES), emit


@intrinsic
def signed_as(_: Any, values: Any, signs: Any) -> Any:
    """Return `values`, negated in the lanes where `signs` is negative."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values, signs = (builder.bitcast(arg, _WHOLE) for arg in args)
        flips = builder.and_(signs, _WHOLE([-(2**31)] * WIDTH))
        return builder.bitcast(builder.xor(values, flips), _VECTOR)

    return _LANES(_LANES, _LANES), emit


@intrinsic
def add_products(_: Any, totals: Any, pairs: Any, pair: Any) -> Any:
    """Add to each lane of `totals` the dot product of that lane of `pairs` with `pair`.

    Here a lane's bits are not a float: they are an int32 in `totals`, and two int16 in `pairs`.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        halves, wide = (ir.VectorType(ir.IntType(bits), 2 * WIDTH) for bits in (16, 32))
        everywhere = _widen(
            context, builder, types.float32, builder.bitcast(args[2], ir.FloatType())
        )
        factors = (builder.sext(builder.bitcast(v, halves), wide) for v in (args[1], everywhere))
        products = builder.mul(*factors)
        picks = (_WHOLE(list(range(start, 2 * WIDTH, 2))) for start in (0, 1))
        sums = builder.add(*(builder.shuffle_vector(products, products, pick) for pick in picks))
        return builder.bitcast(builder.add(builder.bitcast(args[0], _WHOLE), sums), _VECTOR)

    return _LANES(_LANES, _LANES, types.int32), emit


@intrinsic
def from_whole(_: Any, totals: Any) -> Any:
    """Return the totals of `add_products` as floats."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sitofp(builder.bitcast(args[0], _WHOLE), _VECTOR)

    return _LANES(_LANES), emit


@intrinsic
def lane_sum(_: Any, values: Any) -> Any:
    """Return the sum of the lanes, added in the same order on every machine."""
    return types.float32(_LANES), lambda _, builder, __, args: _fold(builder, args[0], builder.fadd)


@intrinsic
def lane_min(_: Any, values: Any) -> Any:
    """Return the least of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _fold(builder, args[0], partial(_lesser, builder))

    return types.float32(_LANES), emit


@intrinsic
def count_bits(_: Any, mask: Any) -> Any:
    """Return how many lanes a comparison held in."""
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    """Return the first lane that a comparison held in. There must be one."""
    return types.int64(mask), lambda _, builder, __, args: builder.cttz(*args, cgutils.true_bit)


@helper
def first_bits(n: int) -> int:
    """Return the mask of the first `n` lanes."""
    return -1 if n >= WIDTH else (1 << n) - 1


def _fold(builder: Any, values: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """Combine the two halves of a vector until one lane is left."""
    while (half := values.type.count // 2) > 0:
        kind = ir.VectorType(ir.IntType(32), half)
        picks = [kind(list(range(start, start + half))) for start in (0, half)]
        values = combine(*(builder.shuffle_vector(values, values, pick) for pick in picks))
    return builder.extract_element(values, ir.IntType(32)(0))


def _lesser(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", x, y), x, y)


def _widen(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if kind == _LANES:
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_VECTOR(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _WHOLE(None))


def _define(function: Any, emit: Callable[..., Any], result: Any = _LANES) -> None:
    """Teach numba a built-in function of lanes, or of lanes and a scalar."""

    def typer(first: Any, second: Any = None) -> Any:
        return result if _LANES in (first, second) else None

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(signature.args, args, strict=True)
        return emit(builder, *(_widen(context, builder, kind, value) for kind, value in pairs))

    type_callable(function)(lambda _: typer)
    for kinds in ([_LANES], [_LANES, _LANES], [_LANES, types.Number], [types.Number, _LANES]):
        lower_builtin(function, *kinds)(lower)


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, values: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
        return builder.call(function, [values])

    return emit


_define(operator.add, lambda builder, x, y: builder.fadd(x, y, flags=_FUSE))
_define(operator.sub, lambda builder, x, y: builder.fsub(x, y, flags=_FUSE))
_define(operator.mul, lambda builder, x, y: builder.fmul(x, y, flags=_FUSE))
_define(operator.truediv, lambda builder, x, y: builder.fdiv(x, y))
_define(max, lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y))
_define(min, _lesser)
_define(abs, _llvm("fabs"))
_define(math.sqrt, _llvm("sqrt"))
_define(
    operator.lt,
    lambda builder, x, y: builder.bitcast(builder.fcmp_ordered("<", x, y), ir.IntType(WIDTH)),
    types.int64,
)
