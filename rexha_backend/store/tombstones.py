"""Keyed hashes of what was erased, by which a write recognises it without the store keeping it."""

import hmac
import json
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from sqlalchemy import Connection, func, select

from rexha_backend.store.database import batched, get_meta
from rexha_backend.store.schema import erasures, tombstones

T = TypeVar("T")

DISTINCTIVE_CHARS = 40  # a shopper may well write a shorter text again, in good faith
_LAST_ERASURE = select(func.max(erasures.c.key))  # built once: every request runs it


def last_erasure(conn: Connection) -> int:
    """Rises with each erasure. What was read under a lower number must not be stored or shown."""
    return conn.scalar(_LAST_ERASURE) or 0


class Tombstones:
    """Each question takes a batch, and costs nothing in a store that has erased nothing."""

    def __init__(self, conn: Connection) -> None:
        self._conn, self._secret = conn, get_meta(conn, "secret").encode()
        self._any = bool(last_erasure(conn))

    def mark(self, *parts: object) -> str:
        return hmac.digest(self._secret, json.dumps(parts).encode(), "sha256").hex()[:32]

    def id_mark(self, review: Any) -> str:
        return self.mark("review", review.id, review.item_id)

    def review_marks(self, review: Any) -> list[str]:
        """Its id, which earlier edits share, and its words, which may come back under another id."""
        marks = [self.id_mark(review)]
        if review.length >= DISTINCTIVE_CHARS:
            marks.append(self.mark("words", review.user_id, review.item_id, review.digest))
        elif review.user_id:
            time = review.time and float(review.time)
            marks.append(self.mark("words", review.user_id, review.item_id, review.digest, time))
        return marks

    def find(self, marks: Iterable[str]) -> dict[str, Any]:
        """The rows of those marks that are tombstones."""
        queries = (select(tombstones).where(tombstones.c.mark.in_(part)) for part in batched(set(marks)))
        return {row.mark: row for query in queries for row in self._conn.execute(query)}

    def reviews(self, batch: Sequence[Any]) -> list[bool]:
        """Whether each `writer.Review` was erased, is of an erased item, or predates its author's erasure."""
        if not self._any:
            return [False] * len(batch)
        marks = [
            [*self.review_marks(r), self.mark("review", r.id), self.mark("item", r.item_id)] for r in batch
        ]
        authors = [self.mark("user", review.user_id) for review in batch]
        found = self.find([*authors, *(mark for own in marks for mark in own)])

        def is_old(time: float | None, author: str) -> bool:
            newest = found[author].time if author in found else None
            return time is not None and newest is not None and time < newest

        return [
            any(mark in found for mark in own) or is_old(review.time, author)
            for review, own, author in zip(batch, marks, authors, strict=True)
        ]

    def items(self, ids: Iterable[str]) -> set[str]:
        """Those of these items that were erased."""
        return self._among({self.mark("item", id_): id_ for id_ in ids if self._any})

    def texts(self, pairs: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
        """Those of these (user id, supplied profile or reference explanation) that were erased."""
        return self._among({self.mark("text", *pair): pair for pair in pairs if self._any})

    def _among(self, by_mark: dict[str, T]) -> set[T]:
        return {by_mark[mark] for mark in self.find(by_mark)}
