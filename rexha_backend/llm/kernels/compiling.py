"""How kernels are compiled, and what they need to generate instructions."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import numba
from llvmlite import ir
from numba import njit
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target

from rexha_backend.digest import digest

log = logging.getLogger(__name__)
Pointer: TypeAlias = ir.Value

# No reference counts: kernels never allocate, and threads would fight over the counts of their views.
OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    """A function that only compiled code calls. It does not check its indices."""
    return njit(no_cpython_wrapper=True, **OPTIONS)(function)


def kernel_sources() -> list[str]:
    return [file.read_text("utf-8") for file in sorted(Path(__file__).parent.glob("*.py"))]


def entry_point(function: Callable[..., Any], sources: list[str]) -> Any:
    """A kernel that Python calls. It compiles on its first call, and is kept on disk until `sources` change.

    Each build has files of its own. Numba would reuse a name, and lists a file in its index before it
    writes it, so an interrupted save would leave another version's or processor's code to be run.
    """
    processor = cpu_target.target_context.codegen().magic_tuple()
    function.__qualname__ = f"{function.__name__}_{digest(sources, processor, numba.__version__)}"
    dispatcher = njit(**OPTIONS)(function)
    with suppress(RuntimeError):  # Numba has nowhere to write
        dispatcher._cache = _OptionalCache(function)
    return dispatcher


class _OptionalCache(FunctionCache):
    """A damaged file or a full disk costs a compilation. In Numba's own cache, it fails every start."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception as error:  # unpickling can raise anything
            log.warning("Compiling again, since the kernels in %s cannot be read: %r", self.cache_path, error)
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        try:
            super().save_overload(signature, result)
        except Exception as error:
            log.warning("The compiled kernels cannot be kept in %s: %r", self.cache_path, error)


def call(builder: ir.IRBuilder, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    """An LLVM intrinsic or a C function."""
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def shuffle(builder: ir.IRBuilder, vector: ir.Value, lanes: list[int], more: ir.Value = None) -> ir.Value:
    """The lanes of `more` are numbered on from those of `vector`."""
    return builder.shuffle_vector(vector, more or vector, ir.VectorType(ir.IntType(32), len(lanes))(lanes))


def repeat(builder: ir.IRBuilder, value: ir.Value, count: int) -> ir.Value:
    single = builder.insert_element(ir.VectorType(value.type, 1)(ir.Undefined), value, ir.IntType(32)(0))
    return shuffle(builder, single, [0] * count)


def read(builder: ir.IRBuilder, pointer: Pointer, kind: ir.Type) -> ir.Value:
    return builder.load(builder.bitcast(pointer, kind.as_pointer()), align=1)


def write(builder: ir.IRBuilder, pointer: Pointer, value: ir.Value) -> None:
    builder.store(value, builder.bitcast(pointer, value.type.as_pointer()), align=1)


def multiply_add(builder: ir.IRBuilder, left: ir.Value, right: ir.Value, addend: ir.Value) -> ir.Value:
    return call(builder, f"llvm.fmuladd.v{left.type.count}f32", left.type, left, right, addend)
