"""The vectors of reviews and profiles, as each encoder made them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, Row, and_, delete, func, select

from rexha_backend.store.database import batched, upsert
from rexha_backend.store.schema import profiles, vectors
from rexha_backend.types import Subject


def of_kind(encoder_key: str, kind: str) -> ColumnElement[bool]:
    return and_(vectors.c.encoder == encoder_key, vectors.c.kind == kind)


def encoder_keys(conn: Connection) -> Iterator[str]:
    """Of all that have vectors. Each takes one look in the index, where DISTINCT would read it whole."""
    least = select(func.min(vectors.c.encoder))
    key = conn.scalar(least)
    while key is not None:
        yield key
        key = conn.scalar(least.where(vectors.c.encoder > key))


def unpack(blobs: Iterable[bytes], dimensions: int) -> np.ndarray:
    """float32 [rows, dimensions]: the rows of these `data` values, one after another."""
    return np.frombuffer(b"".join(blobs), np.float16).reshape(-1, dimensions).astype(np.float32)


def profile_stamp(revision: int, recipe: str) -> str:
    """The `stamp` of the vectors that belong to this build of a profile."""
    return f"{revision}:{recipe}"


def review_vectors(conn: Connection, encoder_key: str, keys: Collection[int]) -> Sequence[Row[Any]]:
    """The rows of those reviews that have one, by rising key."""
    query = select(vectors).where(of_kind(encoder_key, "review"), vectors.c.subject_key.in_(keys))
    return conn.execute(query.order_by(vectors.c.subject_key)).all()


def count_review_vectors(conn: Connection, encoder_key: str) -> int:
    return conn.scalar(select(func.count()).where(of_kind(encoder_key, "review"))) or 0


def embedded_tallies(
    conn: Connection, encoder_key: str, kind: Subject, keys: Collection[int]
) -> list[tuple[str, bytes]]:
    """The tally as JSON, and the data, of each profile whose vectors belong to it."""
    query = select(*profiles.c["tally", "revision", "recipe"], vectors.c.stamp, vectors.c.data).where(
        profiles.c.kind == kind,
        profiles.c.subject_key.in_(keys),
        of_kind(encoder_key, kind),
        vectors.c.subject_key == profiles.c.subject_key,
    )
    rows = conn.execute(query)
    return [(row.tally, row.data) for row in rows if row.stamp == profile_stamp(row.revision, row.recipe)]


def count_vectors_of(
    conn: Connection, encoder_key: str, kind: str, keys: Iterable[int], dimensions: int
) -> dict[int, int]:
    """How many vectors each of these has, if any."""
    query = select(vectors.c.subject_key, func.length(vectors.c.data)).where(of_kind(encoder_key, kind))
    return {
        key: size // (2 * dimensions)  # float16
        for batch in batched(keys)
        for key, size in conn.execute(query.where(vectors.c.subject_key.in_(batch)))
    }


def put_vectors(
    conn: Connection, encoder_key: str, kind: str, stamped: Mapping[int, tuple[str, bytes]]
) -> None:
    """`stamped` gives each subject key its stamp and its data."""
    rows = (
        {"encoder": encoder_key, "kind": kind, "subject_key": key, "stamp": stamp, "data": data}
        for key, (stamp, data) in stamped.items()
    )
    upsert(conn, vectors, rows)


def delete_review_vectors(conn: Connection, encoder_key: str, keys: Collection[int]) -> None:
    conn.execute(delete(vectors).where(of_kind(encoder_key, "review"), vectors.c.subject_key.in_(keys)))


def delete_encoder(conn: Connection, encoder_key: str) -> None:
    conn.execute(delete(vectors).where(vectors.c.encoder == encoder_key))
