"""Running `rexha` as a user does, with its time and peak memory."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from rexha_backend.processes.children import REXHA


def resident_mb(process: psutil.Process) -> int:
    """Of the process and its children. Pages that they share count for each."""
    total = 0
    for member in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += member.memory_info().rss
    return total // 10**6


def _children_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def rexha(
    workspace: Path,
    *arguments: object,
    kill_after: float = float("inf"),
    watch: Callable[[float], None] | None = None,
    checkout: Path | None = None,
) -> dict[str, Any]:
    """The time includes starting Python and loading everything. `watch` is told it while the command runs.

    `checkout` is another release's source, to run in place of this one.
    """
    environment = dict(os.environ)
    if checkout:
        environment["PYTHONPATH"] = os.pathsep.join(str(checkout / part) for part in ("", "proto", "workers"))
    command = [*REXHA, *map(str, arguments), "--json", "--workspace", str(workspace)]
    started, peak, spent = time.monotonic(), 0, _children_seconds()
    with (
        tempfile.TemporaryFile() as output,
        psutil.Popen(
            command, stdout=output, stdin=subprocess.DEVNULL, cwd=checkout, env=environment
        ) as process,
    ):
        while process.poll() is None:
            if watch:
                watch(time.monotonic() - started)
            with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
                peak = max(peak, resident_mb(process))
                if time.monotonic() - started > kill_after:
                    process.kill()
                process.wait(0.2)
        seconds = time.monotonic() - started
        if process.returncode > 0:
            raise SystemExit(f"`rexha {arguments[0]}` failed.")
        output.seek(0)
        return {
            "seconds": round(seconds, 2),
            "processor_seconds": round(_children_seconds() - spent, 2),
            "peak_mb": peak,
            "report": json.loads(output.read() or "null"),
        }
