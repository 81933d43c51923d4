"""API keys, of which only a digest is kept. A revoked key keeps its row."""

import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, bindparam, insert, select, update

from rexha_backend.store.schema import api_keys

# Built once: these run for every call.
_ANY = select(api_keys.c.name).limit(1)
_HOLDER = select(api_keys.c.name, api_keys.c.scope).where(
    api_keys.c.digest == bindparam("digest"), api_keys.c.revoked.is_(None)
)


def any_key(conn: Connection) -> bool:
    return conn.execute(_ANY).first() is not None


def holder(conn: Connection, digest: str) -> Row[Any, Any] | None:
    """The `name` and `scope` of this key, unless it is unknown or revoked."""
    return conn.execute(_HOLDER, {"digest": digest}).first()


def all_keys(conn: Connection) -> Sequence[Row[Any]]:
    return conn.execute(select(api_keys).order_by(api_keys.c.created)).all()


def add(conn: Connection, name: str, scope: str, digest: str) -> bool:
    """False if the name is taken."""
    if conn.scalar(select(api_keys.c.name).where(api_keys.c.name == name)):
        return False
    conn.execute(insert(api_keys).values(name=name, scope=scope, digest=digest, created=time.time()))
    return True


def revoke(conn: Connection, name: str) -> bool:
    """False if no key has the name."""
    return bool(conn.execute(update(api_keys).filter_by(name=name).values(revoked=time.time())).rowcount)
