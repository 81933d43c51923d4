"""Finished explanations, kept in the store, so that every server and batch run shares them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rexha_backend.digest import digest
from rexha_backend.errors import RexhaError
from rexha_backend.explain.freshness import StoreFreshness
from rexha_backend.store.cached_explanations import CachedExplanation, read_cached, write_cached
from rexha_backend.store.database import Store, stored_user_id
from rexha_backend.types import Explanation, Query


class Key(NamedTuple):
    query: Query
    digest: str  # of the query; a newer text for the same query replaces the older one
    state: str  # this and the model version are the pair's `Revision`
    model_version: str

    @property
    def revision(self) -> str:
        return f"{self.model_version}:{self.state}"


class Cache:
    def __init__(self, store: Store, freshness: StoreFreshness, capacity: int) -> None:
        self.capacity = capacity
        self._store = store
        self._freshness = freshness

    def keys(self, queries: Sequence[Query]) -> list[Key | RexhaError]:
        with self._store.read() as conn:
            users = {user: stored_user_id(conn, user) for user in {query.user_id for query in queries}}
        keys: list[Key | RexhaError] = []
        for query, revision in zip(queries, self._freshness.revisions(queries), strict=True):
            if isinstance(revision, RexhaError):
                keys.append(revision)
            else:
                asked = digest(users[query.user_id], query.model_dump_json(exclude={"user_id"}))
                keys.append(Key(query, asked, revision.state, revision.model_version))
        return keys

    def get(self, keys: Sequence[Key]) -> dict[Key, Explanation]:
        with self._store.read() as conn:
            texts = read_cached(conn, [key.digest for key in keys])
        return {
            key: Explanation.model_validate_json(text).model_copy(update={"user_id": key.query.user_id})
            for key in keys
            if (text := texts.get((key.digest, key.revision)))
        }

    def accepts(self, key: Key, explanation: Explanation) -> bool:
        """Whether the text is final, and from the model version that its key names."""
        is_final = not explanation.provisional and explanation.model_version == key.model_version
        return is_final and self.capacity > 0

    def put(self, entries: Mapping[Key, Explanation]) -> None:
        final = {key: explanation for key, explanation in entries.items() if self.accepts(key, explanation)}
        if not final:
            return
        with self._store.write() as conn:
            # Checked under the writers' lock, so that work in flight cannot bring an erased review back.
            current = set(self.keys([key.query for key in final]))
            rows = [
                CachedExplanation(
                    query=key.digest,
                    revision=key.revision,
                    user_id=stored_user_id(conn, key.query.user_id),
                    item_id=key.query.item_id,
                    linked_item_id=_linked_item(explanation),
                    # The caller's spelling of the id may be an e-mail address.
                    explanation=explanation.model_copy(update={"user_id": ""}).model_dump_json(),
                )
                for key, explanation in final.items()
                if key in current
            ]
            write_cached(conn, rows, self.capacity)


def _linked_item(explanation: Explanation) -> str | None:
    """The shopper's earlier item, if someone's review of it is quoted."""
    claims = (claim for claim in explanation.claims if claim.about == "user")
    cited = (explanation.evidence[at] for claim in claims for at in claim.evidence)
    return next((evidence.item_id for evidence in cited if evidence.kind == "review"), None)
