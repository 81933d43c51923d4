"""One number that tells a holder of finished texts that some of them may no longer be shown."""

from sqlalchemy import Connection

from rexha_backend.store.database import get_meta, set_meta
from rexha_backend.store.tombstones import last_erasure


def withdrawals(conn: Connection) -> int:
    """Changes with every deletion, edit of a review, editor's edit, block and erasure, and nothing else."""
    return get_meta(conn, "withdrawals", 0) + last_erasure(conn)


def note_withdrawal(conn: Connection) -> None:
    set_meta(conn, "withdrawals", get_meta(conn, "withdrawals", 0) + 1)
