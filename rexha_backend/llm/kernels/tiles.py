"""The innermost loop of every product: a few rows times a strip of columns, summed in registers.

It is written as LLVM instructions, because its shape follows the processor's registers.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from rexha_backend.llm.kernels.compiling import Pointer, call, multiply_add, read, repeat, shuffle, write
from rexha_backend.llm.kernels.processor import BYTE_PRODUCT, BYTES, NUM_REGISTERS, REGISTER_LANES, SUMS
from rexha_backend.llm.kernels.vectors import read_floats

ROWS, COLUMNS = 6, 64
BYTE_ROWS = 4 if BYTE_PRODUCT.saturates and NUM_REGISTERS == 16 else ROWS
"""The best height for bytes. The three instructions of AVX2 need more registers to work in."""
GROUP = BYTE_PRODUCT.group
"""Bytes of a row that one instruction multiplies by as many of a column, and sums."""
FLOATS = ir.VectorType(ir.FloatType(), REGISTER_LANES)
INDEX, WORD = ir.IntType(64), ir.IntType(32)


@intrinsic(prefer_literal=True)
def multiply(_typing: Any, left: Any, right: Any, out: Any, width: Any, ahead: Any, pace: Any) -> Any:
    """`out[:rows, :width] = left @ right` in float32, for 1 to 6 rows and a constant `width`.

    Either `left` is float32 [rows, depth] and `right` is [depth, width], as `vectors.load` reads it; or
    `left` is bytes [rows, depth] and `right` is int8 [depth / GROUP, width * GROUP]. `right` sets the depth.
    Meanwhile, memory is prefetched from the address `ahead` on, `pace` bytes for each row of `right`.
    """

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        arrays = [
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[:3], values, strict=False)
        ]
        starts = [builder.bitcast(array.data, cgutils.voidptr_t) for array in arrays]
        strides = [builder.extract_value(array.strides, 0) for array in arrays]
        sizes = [builder.extract_value(array.shape, 0) for array in arrays[:2]]
        builder.call(
            _function(builder.module, right.dtype, width.literal_value),
            [*starts, *strides, *sizes, *values[4:]],
        )

    return types.void(left, right, out, width, types.intp, types.intp), generate


def _function(module: ir.Module, dtype: Any, width: int) -> ir.Function:
    signature = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * 3 + [INDEX] * 7)
    function = ir.Function(module, signature, module.get_unique_name("multiply"))
    function.linkage = "internal"
    # Inlined, the loop would lose registers to its caller's constants, and keep some sums in memory.
    function.attributes.add("noinline" if dtype == types.int8 else "alwaysinline")
    builder, done = ir.IRBuilder(function.append_basic_block()), function.append_basic_block("done")
    operands = map(_Operand, function.args[:3], function.args[3:6])
    height, *rest = function.args[6:]
    kind = _PairedTile if dtype == types.int8 and GROUP == 8 else _Tile
    tile = kind(builder, dtype, width, *operands, *rest)
    cases = builder.switch(height, done)
    for rows in range(1, ROWS + 1):
        cases.add_case(INDEX(rows), block := builder.append_basic_block(f"rows{rows}"))
        builder.position_at_end(block)
        tile.generate(rows)
        builder.branch(done)
    builder.position_at_end(done)
    builder.ret_void()
    return function


class _Operand(NamedTuple):
    start: Pointer
    stride: ir.Value
    """Bytes from row to row."""


@dataclass
class _Tile:
    """Each register of sums belongs to one row."""

    row_multiple: ClassVar[int] = 1
    builder: ir.IRBuilder
    dtype: Any
    width: int
    left: _Operand
    right: _Operand
    out: _Operand
    depth: ir.Value
    ahead: ir.Value
    pace: ir.Value

    def __post_init__(self) -> None:
        self.is_bytes = self.dtype == types.int8

    def generate(self, rows: int) -> None:
        """As many columns at a time as there are registers for."""
        builder, registers = self.builder, self.width // REGISTER_LANES
        height = rows + -rows % self.row_multiple
        while (height + 1) * registers + 2 > NUM_REGISTERS:  # the sums, a row of `right`, and two to work in
            registers //= 2
        passes = self.width // (registers * REGISTER_LANES)
        with cgutils.for_range(builder, INDEX(passes)) as loop:
            first = builder.mul(loop.index, INDEX(self.width // passes))
            columns = [builder.add(first, INDEX(n * REGISTER_LANES)) for n in range(registers)]
            zero = (SUMS if self.is_bytes else FLOATS)(None)
            sums = [[cgutils.alloca_once_value(builder, zero) for _ in columns] for _ in range(height)]
            with cgutils.for_range(builder, self.depth) as step:
                self._prefetch(builder.add(builder.mul(loop.index, self.depth), step.index), passes)
                self._accumulate(sums, rows, columns, step.index)
            for row in range(rows):
                for column, value in zip(columns, self._results(sums, row), strict=True):
                    floats = builder.sitofp(value, FLOATS) if self.is_bytes else value
                    write(builder, self._at(self.out, INDEX(row), column, 4), floats)

    def _results(self, sums: list[list[Pointer]], row: int) -> list[ir.Value]:
        return [self.builder.load(cell) for cell in sums[row]]

    def _accumulate(
        self, sums: list[list[Pointer]], rows: int, columns: list[ir.Value], step: ir.Value
    ) -> None:
        builder = self.builder
        if self.is_bytes:
            rights = [read(builder, self._at(self.right, step, column, GROUP), BYTES) for column in columns]
        else:
            places = (self._at(self.right, step, column, self.dtype.bitwidth // 8) for column in columns)
            rights = [read_floats(builder, place, self.dtype, REGISTER_LANES) for place in places]
        for row, own in enumerate(sums):
            word = repeat(builder, read(builder, self._at(self.left, INDEX(row), step, 4), WORD), SUMS.count)
            for right, cell in zip(rights, own, strict=True):
                if self.is_bytes:
                    value = BYTE_PRODUCT.add(builder, builder.load(cell), builder.bitcast(word, BYTES), right)
                else:
                    value = multiply_add(builder, builder.bitcast(word, FLOATS), right, builder.load(cell))
                builder.store(value, cell)

    def _prefetch(self, step: ir.Value, passes: int) -> None:
        builder = self.builder
        stride = builder.udiv(self.pace, INDEX(passes))
        first = builder.add(self.ahead, builder.mul(step, stride))
        # A step may have to cover more than one cache line.
        for offset in (INDEX(0), builder.lshr(stride, INDEX(1)))[: 2 if passes <= 2 else 1]:
            place = builder.inttoptr(builder.add(first, offset), cgutils.voidptr_t)
            call(builder, "llvm.prefetch.p0", ir.VoidType(), place, WORD(0), WORD(2), WORD(1))  # to level 2

    def _at(self, array: _Operand, row: ir.Value, column: ir.Value, column_bytes: int) -> Pointer:
        builder = self.builder
        offset = builder.add(builder.mul(row, array.stride), builder.mul(column, INDEX(column_bytes)))
        return builder.gep(array.start, [offset])


class _PairedTile(_Tile):
    """For Arm's matrix instruction. Of two rows' two registers, each holds half the columns of both rows."""

    row_multiple = 2

    def _accumulate(
        self, sums: list[list[Pointer]], rows: int, columns: list[ir.Value], step: ir.Value
    ) -> None:
        builder, half = self.builder, ir.VectorType(BYTES.element, GROUP)
        places = (self._at(self.left, INDEX(min(row, rows - 1)), step, GROUP) for row in range(len(sums)))
        lefts, both = [read(builder, place, half) for place in places], list(range(2 * GROUP))
        pairs = [shuffle(builder, lefts[row], both, lefts[row + 1]) for row in range(0, len(sums), 2)]
        for n, column in enumerate(columns):
            for side in (0, 1):
                right = read(
                    builder, self._at(self.right, step, builder.add(column, INDEX(2 * side)), GROUP), BYTES
                )
                for pair, own in zip(pairs, sums[side::2], strict=True):
                    builder.store(BYTE_PRODUCT.add(builder, builder.load(own[n]), pair, right), own[n])

    def _results(self, sums: list[list[Pointer]], row: int) -> list[ir.Value]:
        builder, lanes = self.builder, [lane + row % 2 * 2 for lane in (0, 1, 4, 5)]
        halves = zip(sums[row - row % 2], sums[row - row % 2 + 1], strict=True)
        return [shuffle(builder, builder.load(low), lanes, builder.load(high)) for low, high in halves]
