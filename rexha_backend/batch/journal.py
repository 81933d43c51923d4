"""A run's finished rows, one JSON line each in the order of the work, beside the output until it is whole."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout
from pydantic_core import from_json, to_json

from rexha_backend.errors import InvalidInput
from rexha_backend.workspace import private_file


class Journal:
    def __init__(self, file: BinaryIO, output: Path, header: bytes) -> None:
        self._file = file
        self._output = output
        self._header = header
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
        self._file.write(_line(record))
        self._file.flush()

    def records(self) -> Iterator[dict[str, Any]]:
        self._file.seek(0)
        return map(from_json, islice(self._file, 1, None))

    def revise(self, records: Iterable[dict[str, Any]]) -> None:
        """Replace the rows at once. `records` may be made from the present ones."""
        path, staging = Path(self._file.name), _beside(self._output, "revising")
        try:
            with private_file(staging).open("wb") as file:
                file.write(self._header)
                file.writelines(map(_line, records))
            staging.replace(path)
        finally:
            staging.unlink(missing_ok=True)
        self._file.close()
        self._file = path.open("a+b")

    @contextmanager
    def publishing(self) -> Iterator[Path]:
        """A file to write. It takes the output's place at once, and only then is the journal dropped."""
        staging = _beside(self._output, "writing")
        try:
            yield private_file(staging)
            if self._output.exists():  # whoever was allowed to read the last output may read this one
                shutil.copymode(self._output, staging)
            staging.replace(self._output)
        finally:
            staging.unlink(missing_ok=True)
        Path(self._file.name).unlink()

    def close(self) -> None:
        self._file.close()


@contextmanager
def open_journal(output: Path, pairs: Path, sheet: str, options: str) -> Iterator[Journal]:
    with pairs.open("rb") as source:
        digest = hashlib.file_digest(source, "sha256").hexdigest()
    header = json.dumps({"pairs": digest, "sheet": sheet, "options": options})
    lock = FileLock(_beside(output, "lock"), blocking=False)
    try:
        with (
            lock,
            private_file(_beside(output, "partial")).open("a+b") as file,
            closing(Journal(file, output, header.encode() + b"\n")) as journal,
        ):
            yield journal
    except Timeout:
        raise InvalidInput(f"Another run is writing {output}.") from None
    Path(lock.lock_file).unlink(missing_ok=True)


def _line(record: dict[str, Any]) -> bytes:
    return to_json(record) + b"\n"


def _beside(output: Path, suffix: str) -> Path:
    return output.with_name(f"{output.name}.{suffix}")
