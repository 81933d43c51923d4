"""A run's finished rows, one JSON line each in the order of the work, beside the output until it is whole."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from rexha_backend.errors import InvalidInput, Unavailable
from rexha_backend.workspace import private_file

MOST_PASSES = 3


class Journal:
    def __init__(self, file: BinaryIO, output: Path, header: bytes) -> None:
        self._file = file
        self._output = output
        self.count = 0
        file.seek(0)
        first = file.readline()
        if first != header and file.peek(1):  # type: ignore[attr-defined]
            raise InvalidInput(
                f"{file.name} belongs to a run with other pairs or options. Delete it to start afresh."
            )
        # A kill, or a power cut, leaves a torn tail. Those rows are done again.
        whole = len(first) if first == header else 0
        for line in file:
            if not line.endswith(b"}\n") or b"\0" in line:
                break
            whole += len(line)
            self.count += 1
        file.truncate(whole)
        if not whole:
            file.write(header)

    def append(self, record: dict[str, Any]) -> None:
        self._file.write(json.dumps(record, ensure_ascii=False).encode() + b"\n")
        self._file.flush()

    def records(self) -> Iterator[dict[str, Any]]:
        self._file.seek(0)
        return map(json.loads, islice(self._file, 1, None))

    def publish(self, write: Callable[[Path], None], withdrawals: Callable[[], int]) -> None:
        """Put the whole output in place at once, and only then drop the journal."""
        staging = _beside(self._output, "writing")
        try:
            for _ in range(MOST_PASSES):
                checked = withdrawals()
                write(private_file(staging))
                with staging.open("rb") as written:
                    os.fsync(written.fileno())
                if withdrawals() == checked:  # one may overtake the rows already written
                    break
            else:
                raise Unavailable(
                    f"Deletions, edits, blocks or erasures overtook the output {MOST_PASSES} times "
                    "while it was written. Pause them, and run the same command again to resume."
                )
            if self._output.exists():  # whoever was allowed to read the last output may read this one
                shutil.copymode(self._output, staging)
            staging.replace(self._output)
        finally:
            staging.unlink(missing_ok=True)
        Path(self._file.name).unlink()


@contextmanager
def open_journal(output: Path, pairs: Path, sheet: str, options: str) -> Iterator[Journal]:
    with pairs.open("rb") as source:
        digest = hashlib.file_digest(source, "sha256").hexdigest()
    header = json.dumps({"pairs": digest, "sheet": sheet, "options": options})
    lock = FileLock(_beside(output, "lock"), blocking=False)
    try:
        with lock, private_file(_beside(output, "partial")).open("a+b") as file:
            yield Journal(file, output, header.encode() + b"\n")
    except Timeout:
        raise InvalidInput(f"Another run is writing {output}.") from None
    Path(lock.lock_file).unlink(missing_ok=True)


def _beside(output: Path, suffix: str) -> Path:
    return output.with_name(f"{output.name}.{suffix}")
