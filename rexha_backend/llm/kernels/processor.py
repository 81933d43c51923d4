"""What the processor offers. Numba's NUMBA_CPU_NAME and NUMBA_CPU_FEATURES make it pose as a lesser one."""

import platform
import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from llvmlite import ir
from numba.core.registry import cpu_target

from rexha_backend.llm.kernels.compiling import call

FEATURES = frozenset(
    name[1:] for name in cpu_target.target_context.codegen().magic_tuple()[2].split(",") if name[:1] == "+"
)
IS_ARM = platform.machine() in ("aarch64", "arm64")
REGISTER_LANES = 16 if "avx512bw" in FEATURES else 8 if "avx2" in FEATURES else 4
"""Numbers of 32 bits in a vector register."""
NUM_REGISTERS = 32 if IS_ARM or REGISTER_LANES == 16 else 16
HALF = np.uint16 if IS_ARM or "f16c" in FEATURES else np.float32
"""Float16, as its bits, since Numba has no such arrays. Float32 where no instruction converts it."""
HALF_VIEW = np.float16 if np.uint16 == HALF else np.float32
"""The same, as numpy can compute with it."""

SUMS = ir.VectorType(ir.IntType(32), REGISTER_LANES)
SHORTS = ir.VectorType(ir.IntType(16), 2 * REGISTER_LANES)
BYTES = ir.VectorType(ir.IntType(8), 4 * REGISTER_LANES)


class ByteProduct(NamedTuple):
    add: Callable[[ir.IRBuilder, ir.Value, ir.Value, ir.Value], ir.Value]
    """To each lane of the sums, the four products of that lane's activations and weights."""
    zero: int
    """The level of an activation of 0. x86 takes activations unsigned."""
    saturates: bool = False
    """Whether adjacent products are first added in 16 bits."""
    group: int = 4
    """With 8, `add` instead takes two rows and two columns of 8 bytes each, and its sums are 2 by 2."""


def _vnni(builder: ir.IRBuilder, sums: ir.Value, levels: ir.Value, weights: ir.Value) -> ir.Value:
    # LLVM 22 takes bytes here, and upgrades this older form.
    operands = (builder.bitcast(value, SUMS) for value in (levels, weights))
    return call(builder, f"llvm.x86.avx512.vpdpbusd.{32 * REGISTER_LANES}", SUMS, sums, *operands)


def _pairwise(builder: ir.IRBuilder, sums: ir.Value, levels: ir.Value, weights: ir.Value) -> ir.Value:
    to_shorts, to_sums = {
        16: ("avx512.pmaddubs.w.512", "avx512.pmaddw.d.512"),
        8: ("avx2.pmadd.ub.sw", "avx2.pmadd.wd"),
        4: ("ssse3.pmadd.ub.sw.128", "sse2.pmadd.wd"),
    }[REGISTER_LANES]
    pairs = call(builder, f"llvm.x86.{to_shorts}", SHORTS, levels, weights)
    return builder.add(sums, call(builder, f"llvm.x86.{to_sums}", SUMS, pairs, SHORTS(1)))


def _sdot(builder: ir.IRBuilder, sums: ir.Value, levels: ir.Value, weights: ir.Value) -> ir.Value:
    return call(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", SUMS, sums, weights, levels)


def _smmla(builder: ir.IRBuilder, sums: ir.Value, levels: ir.Value, weights: ir.Value) -> ir.Value:
    return call(builder, "llvm.aarch64.neon.smmla.v4i32.v16i8", SUMS, sums, levels, weights)


def _portable(builder: ir.IRBuilder, sums: ir.Value, levels: ir.Value, weights: ir.Value) -> ir.Value:
    for shift in (0, 8, 16, 24):
        left, right = (
            builder.ashr(builder.shl(builder.bitcast(value, SUMS), SUMS(shift)), SUMS(24))
            for value in (levels, weights)
        )
        sums = builder.add(sums, builder.mul(left, right))
    return sums


def _best_product() -> ByteProduct:
    if FEATURES & {"avx512vnni", "avxvnni"}:
        return ByteProduct(_vnni, 128)
    if "ssse3" in FEATURES:
        return ByteProduct(_pairwise, 128, saturates=True)
    if "i8mm" in FEATURES:
        return ByteProduct(_smmla, 0, group=8)
    if IS_ARM and ("dotprod" in FEATURES or sys.platform == "darwin"):  # LLVM lists no features on a Mac
        return ByteProduct(_sdot, 0)
    return ByteProduct(_portable, 0)


BYTE_PRODUCT = _best_product()
