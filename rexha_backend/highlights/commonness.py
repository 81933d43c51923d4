"""What the whole catalogue's reviewers say, against which an item's own points stand out."""

import base64
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rexha_backend.digest import digest
from rexha_backend.highlights.groups import merge
from rexha_backend.highlights.lexicon import Lexicon, measure_lexicon
from rexha_backend.highlights.vocabulary import usual_words
from rexha_backend.reading.opinions import Reading
from rexha_backend.retrieval.encoder import unit
from rexha_backend.store import Connection
from rexha_backend.store.database import Store, get_meta, set_meta
from rexha_backend.store.readings import count_readings, sample_readings
from rexha_backend.store.tombstones import last_erasure

META, STAMP, LEXICON, WORDS = "commonness", "commonness_stamp", "commonness_lexicon", "commonness_words"
SAMPLE = 3000  # reviews
FEWEST_ITEMS = 5  # behind a topic, so that it describes the catalogue and holds no one review's words
SAME_TOPIC = 0.72


class Commonness(NamedTuple):
    topics: np.ndarray  # [topics, dimensions], of unit length
    shares: np.ndarray  # [topics], of all opinions
    lexicon: Lexicon | None = None
    words: Mapping[str, float] | None = None  # see `vocabulary.usual_words`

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
        topics, lexicon, words = get_meta(conn, META, []), get_meta(conn, LEXICON, {}), get_meta(conn, WORDS)
    vectors = [np.frombuffer(base64.b64decode(vector), np.float16) for vector, _ in topics]
    known = {section: frozenset(terms) for section, terms in lexicon.items()}
    return Commonness(np.array(vectors, np.float32), np.array([share for _, share in topics]), known, words)


def forget_commonness(conn: Connection) -> None:
    """Has the next build measure it afresh."""
    set_meta(conn, STAMP, {})


def update_commonness(store: Store) -> bool:
    """Whether the topics changed, which ranks every item anew. Call it under the build's lock.

    They are measured again only when the reviews have doubled, or after an erasure. An erasure draws on the
    same reviews as last time, so it changes the topics only if the sample has lost or changed one.
    """
    with store.read() as conn:
        last, erasure = get_meta(conn, STAMP, {}), last_erasure(conn)
        count, newest = count_readings(conn)
        if count <= 2 * last.get("reviews", 0):
            if not last or erasure <= last.get("erasure", 0):
                return False
            count, newest = last["reviews"], last.get("newest", newest)
        rows = {
            row.digest: row for row in sample_readings(conn, SAMPLE, newest)
        }.values()  # a copy counts once
    sample = [
        (row.family, vector)
        for row in rows
        for reading in [Reading.of_row(row)]
        for opinion, vector in zip(reading.opinions, reading.matrix(), strict=True)
        if opinion.is_specific
    ]
    topics = _topics(sample) if sample else []
    readings = [(row.family, row.user_key, Reading.of_row(row)) for row in rows]
    lexicon, words = measure_lexicon(readings), usual_words(readings, FEWEST_ITEMS)
    mark = "".join(digest(each) for each in (topics, lexicon, words) if each)
    with store.write() as conn:
        set_meta(conn, META, topics)
        set_meta(conn, LEXICON, lexicon)
        set_meta(conn, WORDS, words)
        set_meta(conn, STAMP, {"reviews": count, "newest": newest, "erasure": erasure, "digest": mark})
    return mark != last.get("digest", "")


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
