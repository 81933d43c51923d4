"""Reviews with their readings: the stored ones, and new ones for the rest."""

from collections.abc import Callable, Sequence
from itertools import chain

from rexha_backend.digest import digest
from rexha_backend.highlights.voices import ReadReview
from rexha_backend.reading.opinions import UNREAD, Reading
from rexha_backend.reading.reader import Reader
from rexha_backend.store.database import Store, batched
from rexha_backend.store.owners import Owner
from rexha_backend.store.readings import put_readings, reviews_to_read

BATCH = 500


class Readings:
    def __init__(self, store: Store, reader: Reader, save: bool) -> None:
        self._store, self._reader, self._save = store, reader, save
        self.recipe = digest(reader.recipe)
        self.reviews_read = 0
        self._rewrite: Callable[[list[str]], list[str]] | None = None

    def rewrite_summaries(self, rewrite: Callable[[list[str]], list[str]], recipe: str) -> None:
        self._rewrite, self.recipe = rewrite, digest(self._reader.recipe, recipe)

    def of_owners(self, owners: Sequence[Owner], most_read: int | None = None) -> dict[int, list[ReadReview]]:
        """By owner's key. With `most_read`, only that many of the latest unread reviews are read.

        A review deleted meanwhile is missing, and has made its owners stale again.
        """
        found, unread = {}, []
        for row in chain.from_iterable(owner.reviews for owner in owners):
            if (row.read_digest, row.recipe) == (row.digest, self.recipe):
                found[row.key] = Reading.of_row(row)
            else:
                unread.append(row.key)
        if most_read is not None:
            found |= dict.fromkeys(unread[:-most_read], UNREAD)
            unread = unread[-most_read:]
        for keys in batched(unread, BATCH):
            found |= self._read(keys)
        return {
            owner.key: [
                ReadReview(r.key, r.id, r.item_id, r.user_key, r.rating, r.time, r.digest, found[r.key])
                for r in owner.reviews
                if r.key in found
            ]
            for owner in owners
        }

    def _read(self, keys: list[int]) -> dict[int, Reading]:
        with self._store.read() as conn:
            rows = reviews_to_read(conn, keys)
        texts = {row.digest: (row.title, row.text) for row in rows}
        read = dict(zip(texts, self._reader.read(list(texts.values())), strict=True))
        self.reviews_read += len(rows)
        if self._rewrite:
            long = list(dict.fromkeys(reading.summary for reading in read.values() if reading.summary))
            short = dict(zip(long, self._rewrite(long), strict=True))
            read = {key: each._replace(summary=short.get(each.summary, "")) for key, each in read.items()}
        if self._save:
            made = [
                {"review_key": row.key, "digest": row.digest, "recipe": self.recipe}
                | read[row.digest]._asdict()
                for row in rows
            ]
            with self._store.write() as conn:
                put_readings(conn, made)
        return {row.key: read[row.digest] for row in rows}
