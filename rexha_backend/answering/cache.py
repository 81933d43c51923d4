"""Finished explanations, kept in the store, so that every server and batch run shares them."""

import hashlib
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import NamedTuple

from sqlalchemy import bindparam, func, select

from rexha_backend.errors import RexhaError
from rexha_backend.explain.lookup import Catalogue
from rexha_backend.plugins import Policy
from rexha_backend.store.database import stored_user_id
from rexha_backend.store.schema import cached_explanations as table
from rexha_backend.store.tombstones import last_erasure
from rexha_backend.types import Explanation, Query
from rexha_backend.versions import PROMPT_RECIPE, active_version
from rexha_backend.workspace import Workspace

# The settings that shape a text, beyond those that the model version pins.
SHAPING = {
    "copy_bias",
    "engine",
    "max_new_tokens",
    "opinion_tokens",
    "profile_tokens",
    "query",
    "rerank",
    "diversity",
    "rating_scale",
    "retrieved_opinions",
    "verifier",
    "verify",
}

_READ = select(table.c.query, table.c.revision, table.c.explanation).where(
    table.c.query.in_(bindparam("digests", expanding=True))
)


class Key(NamedTuple):
    query: Query
    digest: str  # of the query; a newer text for the same query replaces the older one
    state: str  # a digest of the user's, the item's and the policy's revisions, and of the settings
    model_version: str

    @property
    def revision(self) -> str:
        return f"{self.model_version}:{self.state}"


class Cache:
    def __init__(self, workspace: Workspace, catalogue: Catalogue, policy: Policy) -> None:
        self._workspace = workspace
        self._store = workspace.store
        self._capacity = workspace.settings.max_cached
        self._catalogue = catalogue
        self._policy = policy
        self._recipe = (
            f"{version('rexha')} {PROMPT_RECIPE} {workspace.settings.model_dump_json(include=SHAPING)}"
        )

    def keys(self, queries: Sequence[Query]) -> list[Key | RexhaError]:
        shared = self._recipe + self._policy.revision()
        with self._store.read() as conn:
            # Only the paper's prompt holds other pairs' reviews, whose erasure changes no revision here.
            if active_version(self._workspace).prompt == "paper":
                shared += str(last_erasure(conn))
            users = {user: stored_user_id(conn, user) for user in {query.user_id for query in queries}}
        keys: list[Key | RexhaError] = []
        for query, revision in zip(queries, self._catalogue.revisions(queries), strict=True):
            if isinstance(revision, RexhaError):
                keys.append(revision)
            else:
                model_version, _, subjects = revision.rpartition(":")
                digest = _digest(users[query.user_id], query.model_dump_json(exclude={"user_id"}))
                keys.append(Key(query, digest, _digest(shared, subjects), model_version))
        return keys

    def get(self, keys: Sequence[Key]) -> dict[Key, Explanation]:
        with self._store.read() as conn:
            rows = conn.execute(_READ, {"digests": [key.digest for key in keys]})
            texts = {(digest, revision): text for digest, revision, text in rows}
        return {
            key: Explanation.model_validate_json(text).model_copy(update={"user_id": key.query.user_id})
            for key in keys
            if (text := texts.get((key.digest, key.revision)))
        }

    def put(self, entries: Mapping[Key, Explanation]) -> None:
        final = {key: explanation for key, explanation in entries.items() if not explanation.provisional}
        if not final or not self._capacity:
            return
        with self._store.write() as conn:
            # Checked under the writers' lock, so that work in flight cannot bring an erased review back.
            current = set(self.keys([key.query for key in final]))
            rows = {
                key.digest: {
                    "query": key.digest,
                    "revision": key.revision,
                    "user_id": stored_user_id(conn, key.query.user_id),
                    "item_id": key.query.item_id,
                    "linked_item_id": _linked_item(explanation),
                    # The caller's spelling of the id may be an e-mail address.
                    "explanation": explanation.model_copy(update={"user_id": ""}).model_dump_json(),
                }
                for key, explanation in final.items()
                if key in current and explanation.model_version == key.model_version
            }
            if rows:
                conn.execute(table.delete().where(table.c.query.in_(rows)))
                conn.execute(table.insert(), list(rows.values()))
                newest = conn.execute(select(func.max(table.c.key))).scalar_one()
                conn.execute(table.delete().where(table.c.key <= newest - self._capacity))


def _linked_item(explanation: Explanation) -> str | None:
    """The shopper's earlier item, if someone's review of it is quoted."""
    claims = (claim for claim in explanation.claims if claim.about == "user")
    cited = (explanation.evidence[at] for claim in claims for at in claim.evidence)
    return next((evidence.item_id for evidence in cited if evidence.kind == "review"), None)


def _digest(*parts: str) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=16).hexdigest()
