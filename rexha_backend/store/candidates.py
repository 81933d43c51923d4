"""The reviews that Milvus proposed for a pair, as the store has them now."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from rexha_backend.store.database import batched
from rexha_backend.store.families import FAMILY
from rexha_backend.store.schema import items, readings, reference_explanations, reviews, vectors
from rexha_backend.store.vectors import of_kind


class Candidate(NamedTuple):
    key: int
    review_id: str
    digest: str
    text: str
    data: bytes  # its packed vector


def load_candidates(
    conn: Connection, keys: Collection[int], encoder_key: str, prefer_references: bool
) -> dict[int, Candidate]:
    """By key, those that have a current reading. The text is its summary, or else the pair's reference."""
    embedded = of_kind(encoder_key, "review") & (vectors.c.subject_key == reviews.c.key)
    current = (readings.c.review_key == reviews.c.key) & (readings.c.digest == reviews.c.digest)
    source = reviews.join(readings, current).join(vectors, embedded)
    text: ColumnElement[str] = readings.c.summary
    if prefer_references:
        reference = reference_explanations.c
        same_pair = (reference.user_key == reviews.c.user_key) & (reference.item_key == reviews.c.item_key)
        source = source.outerjoin(reference_explanations, same_pair)
        text = func.coalesce(reference.text, text)
    query = select(*reviews.c["key", "id", "digest"], text, vectors.c.data).select_from(source)
    rows = (row for part in batched(keys) for row in conn.execute(query.where(reviews.c.key.in_(part))))
    return {row.key: row for row in map(Candidate._make, rows)}


def own_digests(conn: Connection, pairs: Collection[tuple[int, int]]) -> dict[tuple[int, int], set[str]]:
    """By user and family: what they wrote about it. A digest also catches copies of that."""
    own = defaultdict(set)
    query = select(reviews.c.user_key, FAMILY, reviews.c.digest).join_from(reviews, items)
    for part in batched(pairs):
        user_keys, families = map(set, zip(*part, strict=True))
        for user, family, digest in conn.execute(
            query.where(reviews.c.user_key.in_(user_keys), FAMILY.in_(families))
        ):
            own[user, family].add(digest)
    return own
