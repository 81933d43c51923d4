"""Zeroes what finished requests have left in the stages' shared memory.

Triton's Python backend frees a request's tensors without clearing them, and has no call that would. A
restart would, but not without an outage. So this walks each pool's heap, which is Boost's
`rbtree_best_fit`, under the backend's own lock. A pool that is laid out otherwise is left untouched.
"""

import ctypes
import errno
import logging
import mmap
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from rexha_backend.triton import SCRATCH_PREFIX

CLEAR_SECONDS = 1

FIRST_BLOCK = 128
BLOCK = struct.Struct("8xQ")  # the last block's size, then this one's, in units of this header, and two flags
ALLOCATED, SIZE = 1 << 63, (1 << 62) - 1
TREE_NODE = 24  # follows a free block's header
# The first two blocks each hold a value and then its name.
MUTEX, MUTEX_NAME = 184, slice(224, 234)
TOTAL, TOTAL_NAME = 296, slice(304, 315)

log = logging.getLogger(__name__)
# These calls keep the GIL, so that a stage never waits for this process's other threads.
_libc = ctypes.PyDLL(None)


class UnknownLayout(Exception):
    pass


def clear_pools(stub_pids: Iterable[int]) -> None:
    for pid in stub_pids:
        with suppress(OSError):  # the stub has died
            for file in _pools_of(pid):
                with file.open("r+b") as opened, mmap.mmap(opened.fileno(), 0) as pool:
                    try:
                        clear(pool)
                    except UnknownLayout:
                        _warn_once()


def clear(pool: mmap.mmap) -> None:
    """A pool that is busy or growing at this moment waits for the next time."""
    if (pool[MUTEX_NAME], pool[TOTAL_NAME]) != (b"shm_mutex\0", b"total size\0"):
        raise UnknownLayout
    with _try_lock(pool) as locked:
        if locked and struct.unpack_from("Q", pool, TOTAL)[0] == len(pool):
            for start, end in _free_ranges(pool):
                pool[start:end] = bytes(end - start)


def _pools_of(pid: int) -> Iterator[Path]:
    """They have been unlinked, so only a descriptor leads to one."""
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            if str(descriptor.readlink()).startswith(f"/dev/shm/{SCRATCH_PREFIX}"):
                yield descriptor


@contextmanager
def _try_lock(pool: mmap.mmap) -> Iterator[bool]:
    mutex = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(pool, MUTEX)))
    outcome = _libc.pthread_mutex_trylock(mutex)
    try:
        yield outcome == 0
    finally:
        if outcome in (0, errno.EOWNERDEAD):
            _libc.pthread_mutex_unlock(mutex)


def _free_ranges(pool: mmap.mmap) -> list[tuple[int, int]]:
    """Only if the blocks fill the pool exactly, up to the header that ends it."""
    ranges, at, last = [], FIRST_BLOCK, len(pool) - BLOCK.size
    while at < last:
        [word] = BLOCK.unpack_from(pool, at)
        start, end = at + BLOCK.size + TREE_NODE, at + (word & SIZE) * BLOCK.size
        if not start <= end <= last:
            raise UnknownLayout
        if not word & ALLOCATED:
            ranges.append((start, end))
        at = end
    return ranges


@cache
def _warn_once() -> None:
    log.warning("This Triton's shared memory has an unknown layout, so only a restart clears it.")
