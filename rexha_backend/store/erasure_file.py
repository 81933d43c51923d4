"""Erasures as JSON lines, apart from the store, so that a restore can honour them once the store is lost.

A line holds a receipt and keyed hashes. The key is not in the file, so the file alone names nobody.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection, insert, select

from rexha_backend.errors import InvalidInput, Unavailable
from rexha_backend.store.database import get_meta, set_meta, upsert
from rexha_backend.store.schema import erasures, tombstones
from rexha_backend.store.tombstones import Tombstones, last_erasure

KEPT = "erasures_kept"  # in `meta`: the file, its size, and the last erasure that it has


class Entry(BaseModel):
    catalogue: str
    subject: str
    receipt: dict[str, Any]
    marks: dict[str, float | None]


def keep_erasures(conn: Connection, path: Path) -> None:
    """Append those that the file lacks. The caller's write transaction keeps other writers out."""
    if not last_erasure(conn):
        return
    name, size, kept = get_meta(conn, KEPT, ("", 0, 0))
    try:
        with open(path, "a+b", opener=lambda file, flags: os.open(file, flags, 0o600)) as file:
            complete = _drop_torn_line(file) >= size and name == str(path)
            file.writelines(lines(conn, after=kept if complete else 0))
            file.flush()
            os.fsync(file.fileno())
            set_meta(conn, KEPT, [str(path), file.tell(), last_erasure(conn)])
    except OSError as error:
        raise Unavailable(
            f"Nothing was changed, because `erasures_file` cannot be written: {error}"
        ) from None


def _drop_torn_line(file: BinaryIO) -> int:
    """Returns the size that is left."""
    size = file.seek(0, os.SEEK_END)
    file.seek(max(0, size - 1))
    if file.read() in (b"", b"\n"):
        return size
    file.seek(0)
    return file.seek(file.truncate(file.read().rfind(b"\n") + 1))


def lines(conn: Connection, after: int = 0) -> Iterator[bytes]:
    marks: dict[int, dict[str, float | None]] = defaultdict(dict)
    for row in conn.execute(select(tombstones).where(tombstones.c.erasure_key > after)):
        marks[row.erasure_key][row.mark] = row.time
    catalogue = _catalogue(conn)
    for row in conn.execute(select(erasures).where(erasures.c.key > after).order_by(erasures.c.key)):
        entry = Entry(catalogue=catalogue, subject=row.subject, receipt=row.receipt, marks=marks[row.key])
        yield entry.model_dump_json().encode() + b"\n"


def read_erasures(path: Path, conn: Connection) -> list[Entry]:
    """The file's erasures of the catalogue that `conn` holds."""
    try:
        with path.expanduser().open("rb") as file:
            whole = list(file)
        # A torn line was never acknowledged. It would start as every line does.
        if whole and whole[-1].startswith(b'{"catalogue"') and not whole[-1].rstrip().endswith(b"}}"):
            whole.pop()
        entries = [Entry.model_validate_json(line) for line in whole if line.strip()]
    except OSError as error:
        raise InvalidInput(f"Cannot read the erasures: {error}") from None
    except ValidationError:
        raise InvalidInput(f"{path} is damaged, or is not a file of erasures.") from None
    catalogue = _catalogue(conn)
    own = [entry for entry in entries if entry.catalogue == catalogue]
    if entries and not own:
        raise InvalidInput(f"{path} holds the erasures of another catalogue.")
    return own


def adopt_erasures(conn: Connection, entries: list[Entry]) -> None:
    """Store the receipts and tombstones that are new. The caller removes what they cover."""
    known = {(row.subject, row.receipt["erased_at"]) for row in conn.execute(select(erasures))}
    for entry in entries:
        if (event := (entry.subject, entry.receipt["erased_at"])) in known:
            continue
        known.add(event)
        # A receipt keeps its number, unless a copy of the workspace has given that to another erasure.
        number = last_erasure(conn) + 1
        receipt = entry.receipt | {"id": number}
        conn.execute(insert(erasures).values(key=number, subject=entry.subject, receipt=receipt))
        before = {mark: row.time for mark, row in Tombstones(conn).find(entry.marks).items()}
        for mark, time in entry.marks.items():
            newest = max(filter(None, (time, before.get(mark))), default=None)
            upsert(conn, tombstones, [{"mark": mark, "erasure_key": number, "time": newest}])


def _catalogue(conn: Connection) -> str:
    """The same in a store, its backups and its copies, which share the key of the hashes."""
    return Tombstones(conn).mark("catalogue")[:12]
