"""What the whole catalogue's reviewers say, against which an item's own points stand out."""

import base64
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, func, select

from rexha_backend.digest import digest
from rexha_backend.highlights.groups import merge
from rexha_backend.reading.opinions import Reading
from rexha_backend.retrieval.encoder import unit
from rexha_backend.store.database import Store, get_meta, set_meta
from rexha_backend.store.families import FAMILY
from rexha_backend.store.schema import items, readings, reviews

META, STAMP = "commonness", "commonness_stamp"
SAMPLE = 3000  # reviews
FEWEST_ITEMS = 5  # behind a topic, so that it describes the catalogue and holds no one review's words
SAME_TOPIC = 0.62


class Commonness(NamedTuple):
    topics: np.ndarray  # [topics, dimensions], of unit length
    shares: np.ndarray  # [topics], of all opinions

    def of(self, vector: np.ndarray) -> float:
        return (
            round(float(self.shares[self.topics @ vector > SAME_TOPIC].sum()), 4) if len(self.shares) else 0.0
        )


UNMEASURED = Commonness(np.empty((0, 0)), np.empty(0))


def stamp(conn: Connection) -> str:
    return str(get_meta(conn, STAMP, {}).get("digest", ""))


@lru_cache(maxsize=2)
def load_commonness(store: Store, _stamp: str) -> Commonness:
    with store.read() as conn:
        topics = get_meta(conn, META, [])
    vectors = [np.frombuffer(base64.b64decode(vector), np.float16) for vector, _ in topics]
    return Commonness(np.array(vectors, np.float32), np.array([share for _, share in topics]))


def update_commonness(store: Store) -> None:
    """Measured again only when the reviews have doubled, because a change ranks every item anew."""
    with store.read() as conn:
        count = conn.scalar(select(func.count()).select_from(readings).where(readings.c.summary != "")) or 0
        if count <= 2 * get_meta(conn, STAMP, {}).get("reviews", 0):
            return
        query = select(readings, FAMILY.label("family")).select_from(readings.join(reviews).join(items))
        query = query.where(readings.c.summary != "").order_by(readings.c.digest, readings.c.review_key)
        rows = {row.digest: row for row in conn.execute(query.limit(SAMPLE))}.values()  # a copy counts once
    sample = [
        (row.family, vector)
        for row in rows
        for reading in [Reading.of_row(row)]
        for opinion, vector in zip(reading.opinions, reading.matrix(), strict=True)
        if opinion.span and not opinion.generic
    ]
    topics = _topics(sample)
    with store.write() as conn:
        set_meta(conn, META, topics)
        set_meta(conn, STAMP, {"reviews": count, "digest": digest(topics) if topics else ""})


def _topics(sample: Sequence[tuple[int, np.ndarray]]) -> list[tuple[str, float]]:
    families, vectors = np.array([key for key, _ in sample]), np.array([vector for _, vector in sample])
    return [
        (
            base64.b64encode(unit(vectors[rows].mean(0)).astype(np.float16).tobytes()).decode(),
            len(rows) / len(sample),
        )
        for rows in merge(vectors)
        if len(set(families[rows])) >= FEWEST_ITEMS
    ]
