"""API keys. Until the first is created, only the server's own user may call. Then every call needs one."""

import hashlib
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import get_args

from rexha_backend.errors import Forbidden, InvalidInput, NotFound, Unauthenticated
from rexha_backend.plugins.base import Call, Plugin, Scope
from rexha_backend.processes.peers import is_stranger
from rexha_backend.store import api_keys
from rexha_backend.store.database import Store

SCOPES: tuple[Scope, ...] = get_args(Scope)  # each includes those before it


class Keys(Plugin):
    @contextmanager
    def around(self, call: Call) -> Iterator[None]:
        if keys_required(self.workspace.store):
            scheme, _, key = call.headers.get("authorization", "").partition(" ")
            with self.workspace.store.read() as conn:
                holder = api_keys.holder(conn, _digest(key.strip()))
            if holder is None or scheme.lower() != "bearer":
                raise Unauthenticated("Send a valid API key in the header `authorization: Bearer KEY`.")
            call.caller = holder.name
            if SCOPES.index(holder.scope) < SCOPES.index(call.scope):
                raise Forbidden(f"{call.method} needs a key with the {call.scope} scope.")
        elif call.ends and is_stranger(call.ends):
            raise Forbidden("A server without API keys answers only the user who runs it. See `rexha keys`.")
        yield


def keys_required(store: Store) -> bool:
    """Revoked keys count, so that revoking the last one does not open the server to everybody."""
    return store.latest(api_keys.any_key)


def create_key(store: Store, name: str, scope: Scope) -> str:
    """Return the new key. Only its hash is kept."""
    if not re.fullmatch(r"[\w.-]{1,64}", name, re.ASCII):
        raise InvalidInput("A key's name has 1 to 64 letters, digits, dots, dashes or underscores.")
    key = f"rexha_{secrets.token_urlsafe(32)}"
    with store.write() as conn:
        if not api_keys.add(conn, name, scope, _digest(key)):
            raise InvalidInput(f"The name {name!r} is taken. Names are not reused, to keep logs unambiguous.")
    return key


def revoke_key(store: Store, name: str) -> None:
    with store.write() as conn:
        if not api_keys.revoke(conn, name):
            raise NotFound(f"No key is named {name!r}.")


def list_keys(store: Store) -> list[dict[str, object]]:
    with store.read() as conn:
        rows = api_keys.all_keys(conn)
        return [{"name": row.name, "scope": row.scope, "revoked": row.revoked is not None} for row in rows]


def _digest(key: str) -> str:
    # A key holds 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()
