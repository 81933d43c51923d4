import errno
from pathlib import Path
from typing import Any

import numba
import pytest
from numba.core.caching import IndexDataCacheFile

from rexha_backend.llm.kernels.compiling import entry_point

AMOUNT = 0
"""Stands for another file's code, which is compiled in without Numba's cache seeing it."""


@pytest.fixture(autouse=True)
def own_cache(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


def start(amount: int) -> Any:
    """What a new process would have, for a version of the sources that adds `amount`."""

    def add(number: int) -> int:
        return number + AMOUNT

    globals()["AMOUNT"] = amount
    dispatcher = entry_point(add, [str(amount)])
    assert dispatcher(10) == 10 + amount
    return dispatcher


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_file_is_replaced(tmp_path: Path, pattern: str) -> None:
    start(1)
    (file,) = tmp_path.rglob(pattern)
    file.write_bytes(b"")
    assert not start(1).stats.cache_hits
    assert start(1).stats.cache_hits


def test_a_full_disk_neither_fails_a_start_nor_leaves_an_older_version_to_run(tmp_path: Path) -> None:
    def full(*_: object) -> None:
        raise OSError(errno.ENOSPC, "No space left on device")

    start(1)
    next(tmp_path.rglob("*.nbi")).unlink()  # Numba drops its index when the function's own file changes
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(IndexDataCacheFile, "_save_data", full)
        start(2)
    start(2)
