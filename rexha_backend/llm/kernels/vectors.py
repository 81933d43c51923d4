"""A Numba type for 16 floats, which LLVM keeps in as many registers as the processor needs.

Vectors have `+`, `-`, `*`, `/` and `abs`.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from rexha_backend.llm.kernels.compiling import Pointer, call, multiply_add, read, repeat, shuffle, write

LANES = 16
FLOATS, INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
ROUNDER = 1.5 * 2**23
"""Adding this rounds a float to an integer, and leaves that in its low bits."""
MAX_HALF = 65504.0
EXP2_TERMS = (1.3276472e-3, 9.6755413e-3, 5.5507133e-2, 0.24022120, 0.69314697, 1.0)
"""A polynomial for 2**x within ±0.5, highest power first, good to 2e-7."""


class VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__("Vector")


@register_model(VectorType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: VectorType) -> None:
        super().__init__(manager, numba_type, FLOATS)


VECTOR = VectorType()
Vector: TypeAlias = Any
"""For annotations: only compiled code ever holds one."""


def _operator(function: Callable[..., Any], arity: int, generate: Callable[..., ir.Value]) -> None:
    def typer(left: Any, right: Any = None) -> Any:
        return VECTOR if left == VECTOR else None

    type_callable(function)(lambda _context: typer)
    lower_builtin(function, *[VECTOR] * arity)(
        lambda _context, builder, _, values: generate(builder, *values)
    )


def _larger(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _clip(builder: ir.IRBuilder, values: ir.Value, limit: float) -> ir.Value:
    """NaN becomes `-limit`."""
    values = _larger(builder, values, FLOATS(-limit))
    return builder.select(builder.fcmp_ordered("<", values, FLOATS(limit)), values, FLOATS(limit))


_operator(operator.add, 2, ir.IRBuilder.fadd)
_operator(operator.sub, 2, ir.IRBuilder.fsub)
_operator(operator.mul, 2, ir.IRBuilder.fmul)
_operator(operator.truediv, 2, ir.IRBuilder.fdiv)
_operator(abs, 1, lambda builder, values: call(builder, f"llvm.fabs.v{LANES}f32", FLOATS, values))


def read_floats(builder: ir.IRBuilder, pointer: Pointer, dtype: Any, count: int) -> ir.Value:
    """From float32, or from float16 that poses as uint16."""
    floats = ir.VectorType(ir.FloatType(), count)
    if dtype == types.uint16:
        return builder.fpext(read(builder, pointer, ir.VectorType(ir.HalfType(), count)), floats)
    return read(builder, pointer, floats)


def _address(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Pointer:
    """Of the element that the first two arguments name: an array, and an index or a tuple of them."""
    array_type, index_type = signature.args[:2]
    if isinstance(index_type, types.BaseTuple):
        pairs = list(zip(cgutils.unpack_tuple(builder, values[1]), index_type, strict=True))
    else:
        pairs = [(values[1], index_type)]
    indices = [context.cast(builder, value, kind, types.intp) for value, kind in pairs]
    array = context.make_array(array_type)(context, builder, values[0])
    return cgutils.get_item_pointer(context, builder, array_type, array, indices)


@intrinsic
def load(_typing: Any, array: Any, index: Any) -> Any:
    """The 16 numbers from `array[index]` on."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        return read_floats(builder, _address(context, builder, signature, values), array.dtype, LANES)

    return VECTOR(array, index), generate


@intrinsic
def store(_typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """As float32; as float16, clipped, in an array of uint16; or rounded, in an array of bytes."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        stored = values[2]
        if array.dtype == types.uint16:
            stored = builder.fptrunc(_clip(builder, stored, MAX_HALF), ir.VectorType(ir.HalfType(), LANES))
        elif array.dtype.bitwidth == 8:
            rounded = builder.bitcast(builder.fadd(stored, FLOATS(ROUNDER)), INTEGERS)
            stored = builder.trunc(rounded, ir.VectorType(ir.IntType(8), LANES))
        write(builder, _address(context, builder, signature, values), stored)

    return types.void(array, index, vector), generate


@intrinsic
def splat(_typing: Any, number: Any) -> Any:
    return VECTOR(types.float32), lambda _context, builder, _, values: repeat(builder, values[0], LANES)


@intrinsic
def fma(_typing: Any, left: Any, right: Any, addend: Any) -> Any:
    return VECTOR(left, right, addend), lambda _context, builder, _, values: multiply_add(builder, *values)


@intrinsic
def larger(_typing: Any, left: Any, right: Any) -> Any:
    return VECTOR(left, right), lambda _context, builder, _, values: _larger(builder, *values)


def _swap(builder: ir.IRBuilder, values: ir.Value, distance: int) -> ir.Value:
    return shuffle(builder, values, [lane ^ distance for lane in range(LANES)])


@intrinsic
def swap_pairs(_typing: Any, vector: Any) -> Any:
    return VECTOR(vector), lambda _context, builder, _, values: _swap(builder, values[0], 1)


def _reduce(builder: ir.IRBuilder, values: ir.Value, combine: Callable[..., ir.Value]) -> ir.Value:
    for distance in (8, 4, 2, 1):
        values = combine(builder, values, _swap(builder, values, distance))
    return builder.extract_element(values, ir.IntType(32)(0))


@intrinsic
def total(_typing: Any, vector: Any) -> Any:
    return types.float32(vector), lambda _context, builder, _, values: _reduce(
        builder, values[0], ir.IRBuilder.fadd
    )


@intrinsic
def largest(_typing: Any, vector: Any) -> Any:
    return types.float32(vector), lambda _context, builder, _, values: _reduce(builder, values[0], _larger)


@intrinsic
def hadamard(_typing: Any, vector: Any) -> Any:
    """The product with Sylvester's Hadamard matrix, whose entries are ±1."""

    def generate(_context: Any, builder: ir.IRBuilder, _signature: Any, values: Any) -> ir.Value:
        (mixed,) = values
        for distance in (1, 2, 4, 8):
            signs = FLOATS([-1.0 if lane & distance else 1.0 for lane in range(LANES)])
            mixed = multiply_add(builder, mixed, signs, _swap(builder, mixed, distance))
        return mixed

    return VECTOR(vector), generate


@intrinsic
def transpose(_typing: Any, source: Any, row: Any, column: Any, target: Any) -> Any:
    """The 16 by 16 floats from `source[row, column]` on, to `target[column, row]`."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        def line(argument: int, first: ir.Value, number: int, at: ir.Value) -> Pointer:
            kind, index = signature.args[argument], builder.add(first, first.type(number))
            array = context.make_array(kind)(context, builder, values[argument])
            return cgutils.get_item_pointer(context, builder, kind, array, [index, at])

        lines = [read(builder, line(0, values[1], n, values[2]), FLOATS) for n in range(LANES)]
        zipped = [lane // 2 + lane % 2 * LANES for lane in range(LANES)]
        for _ in range(4):  # each round moves one bit of a line's number into the lane's
            lines = [
                shuffle(builder, lines[n], [lane + half for lane in zipped], lines[n + LANES // 2])
                for n in range(LANES // 2)
                for half in (0, LANES // 2)
            ]
        for number, vector in enumerate(lines):
            write(builder, line(3, values[2], number, values[1]), vector)

    return types.void(source, types.intp, types.intp, target), generate


@intrinsic
def exp2(_typing: Any, vector: Any) -> Any:
    """Exactly 0 from -127 down, and never infinite."""

    def generate(_context: Any, builder: ir.IRBuilder, _signature: Any, values: Any) -> ir.Value:
        powers, rounder = _clip(builder, values[0], 127.0), FLOATS(ROUNDER + 127)  # the exponent's bias
        rounded = builder.fadd(powers, rounder)
        rest, result = builder.fsub(powers, builder.fsub(rounded, rounder)), FLOATS(EXP2_TERMS[0])
        for term in EXP2_TERMS[1:]:
            result = multiply_add(builder, result, rest, FLOATS(term))
        whole = builder.bitcast(builder.shl(builder.bitcast(rounded, INTEGERS), INTEGERS(23)), FLOATS)
        return builder.fmul(result, whole)

    return VECTOR(vector), generate
