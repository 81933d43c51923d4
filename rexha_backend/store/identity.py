"""What tells a workspace from its copies, on a Milvus or a Redis that they share."""

import secrets
from pathlib import Path

from sqlalchemy import Connection

from rexha_backend.store.database import Store, get_meta, set_meta
from rexha_backend.store.tombstones import Tombstones

SALT = "identity_salt"
_DATABASE = (
    "SELECT system_identifier, oid, 'meta'::regclass::oid FROM pg_control_system(), pg_database "
    "WHERE datname = current_database()"
)


def identity(store: Store) -> str:
    with store.read() as conn:
        return identity_of(conn)


def identity_of(conn: Connection) -> str:
    """A copy has all the same rows, so this also rests on which file or database holds them.

    It does not rest on a path or a URL, which can differ between the machines that share one store.
    """
    if conn.dialect.name == "sqlite":
        place = [Path(conn.exec_driver_sql("PRAGMA database_list").all()[0].file).stat().st_ino]
    else:
        place = list(conn.exec_driver_sql(_DATABASE).one())
    return Tombstones(conn).mark("identity", get_meta(conn, SALT), *place)[:12]


def renew_identity(conn: Connection) -> None:
    """For a restored store, whose file may have the original's inode number on another disk."""
    set_meta(conn, SALT, secrets.token_hex(8))
