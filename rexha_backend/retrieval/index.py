"""The corpus-wide index: one vector for each review, kept equal to the `vectors` table."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from filelock import FileLock
from pymilvus import DataType, MilvusClient

from rexha_backend.errors import Unavailable
from rexha_backend.progress import progress
from rexha_backend.retrieval import cells
from rexha_backend.retrieval.milvus import Milvus
from rexha_backend.store import indexed
from rexha_backend.store.database import batched
from rexha_backend.store.vectors import count_review_vectors, review_vectors, unpack
from rexha_backend.workspace import Workspace

SEARCH_SECONDS = 10
SEARCH_BATCH = 256
WRITE_BATCH = 2000


class Index:
    """One collection. Every method raises Unavailable when Milvus is down.

    Pass `milvus` to share a connection, which the caller then closes.
    """

    def __init__(
        self, workspace: Workspace, collection: str, dimensions: int, milvus: Milvus | None = None
    ) -> None:
        self.workspace, self.collection, self.dimensions = workspace, collection, dimensions
        self._milvus = milvus or Milvus(workspace)
        self._centres_file = self._milvus.folder / f"{collection}.npy"
        self._filling_file = self._milvus.folder / f"{collection}.filling"

    def search(self, queries: np.ndarray, limit: int) -> list[list[int]]:
        """For each row of `queries`, the keys of the reviews with the largest inner product, best first."""
        self._require_whole()
        centres = self._centres()
        groups = defaultdict(list)
        for row, query in enumerate(queries):
            groups[cells.nearest_partitions(centres, query) if len(centres) else ()].append(row)
        found: list[list[int]] = [[] for _ in queries]
        for partitions, group in groups.items():
            for rows in batched(group, SEARCH_BATCH):
                results = self._call(
                    "search",
                    list(queries[rows].astype(np.float32)),
                    limit=limit,
                    partition_names=list(partitions),
                    output_fields=["key"],
                    timeout=SEARCH_SECONDS,
                )
                for row, hits in zip(rows, results, strict=True):
                    found[row] = list(hits.ids)
        self._require_whole()
        return found

    def sync(self, encoder_key: str, review_keys: Iterable[int] | None = None) -> int:
        """Send what has changed, and return how many rows that was. It can be interrupted at any point.

        With `review_keys`, only those are looked at. Without, a collection that has lost rows or
        outgrown its cells is rebuilt.
        """
        with self._writer():
            with self.workspace.store.read() as conn:
                has_sent = indexed.has_sent(conn, self.collection)
            if not self._call("has_collection") or not has_sent:
                return self._refill(encoder_key)
            if review_keys is not None and not self._filling_file.exists():
                return sum(self._update(encoder_key, keys) for keys in batched(review_keys))
            if self._cells_wanted(encoder_key) > 2 * len(self._centres()):
                return self._refill(encoder_key)
            changed = self._update(encoder_key)
            if self._count_held() != self._count_sent():
                return self._refill(encoder_key)
            self._filling_file.unlink(missing_ok=True)
            return changed

    def rebuild(self, encoder_key: str) -> int:
        """Start afresh. Unlike `sync`, this leaves no deleted vector in Milvus Lite's files."""
        with self._writer():
            return self._refill(encoder_key)

    def count(self) -> int:
        """The vectors that Milvus holds."""
        return self._count_held() if self._call("has_collection") else 0

    def drop(self) -> None:
        with self._writer():
            self._drop()
            self._filling_file.unlink(missing_ok=True)

    def close(self) -> None:
        self._milvus.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, method: str, *args: Any, **options: Any) -> Any:
        return self._milvus.call(method, self.collection, *args, **options)

    def _require_whole(self) -> None:
        """A text that was steered by part of the corpus would be cached as final."""
        if self._filling_file.exists():
            raise Unavailable("The index is being filled.")

    def _writer(self) -> FileLock:
        # Milvus Lite can lose acknowledged rows in a crash when two clients write at once.
        return FileLock(self._milvus.folder / "writer.lock")

    def _count_held(self) -> int:
        return self._call("query", "", output_fields=["count(*)"], consistency_level="Strong")[0]["count(*)"]

    def _count_sent(self) -> int:
        with self.workspace.store.read() as conn:
            return indexed.count_sent(conn, self.collection)

    def _centres(self) -> np.ndarray:
        try:
            return np.load(self._centres_file) if self._milvus.is_lite else np.empty(0)
        except FileNotFoundError:
            return np.empty(0)

    def _cells_wanted(self, encoder_key: str) -> int:
        with self.workspace.store.read() as conn:
            rows = count_review_vectors(conn, encoder_key)
        return cells.count_cells(rows) if self._milvus.is_lite else 0

    def _read(self, encoder_key: str, keys: Sequence[int]) -> tuple[Sequence[Any], np.ndarray]:
        with self.workspace.store.read() as conn:
            rows = review_vectors(conn, encoder_key, keys)
        return rows, unpack((row.data for row in rows), self.dimensions)

    def _drop(self) -> None:
        with self.workspace.store.write() as conn:
            indexed.note_deleted(conn, self.collection)
        self._call("drop_collection")
        self._centres_file.unlink(missing_ok=True)

    def _refill(self, encoder_key: str) -> int:
        self._filling_file.touch()
        self._drop()
        schema = MilvusClient.create_schema()
        schema.add_field("key", DataType.INT64, is_primary=True)
        schema.add_field("vector", DataType.FLOAT_VECTOR, dim=self.dimensions)
        kind = "FLAT" if self._milvus.is_lite else "AUTOINDEX"
        index = MilvusClient.prepare_index_params("vector", index_type=kind, metric_type="IP")
        # By default a server's searches may lag a write by seconds, and a text made then would be cached.
        self._call("create_collection", schema=schema, consistency_level="Strong")
        self._call("create_index", index, sync=False)
        self._call("load_collection")  # for readers who had loaded the one that was dropped
        keys, _ = self._differences(encoder_key)
        if count := self._cells_wanted(encoder_key):
            sample = keys[:: max(1, len(keys) // (count * cells.SAMPLES_PER_CELL))]
            points = np.concatenate([self._read(encoder_key, part)[1] for part in batched(sample)])
            for cell in range(count):
                self._call("create_partition", cells.partition(cell))
            staged = self._centres_file.with_suffix(".new.npy")
            np.save(staged, cells.fit_centres(points, count, self.workspace.settings.seed))
            staged.replace(self._centres_file)
        self._insert(encoder_key, keys)
        self._filling_file.unlink()
        return len(keys)

    def _differences(
        self, encoder_key: str, keys: Sequence[int] | None = None
    ) -> tuple[list[int], list[int]]:
        with self.workspace.store.read() as conn:
            return indexed.differences(conn, self.collection, encoder_key, keys)

    def _update(self, encoder_key: str, keys: Sequence[int] | None = None) -> int:
        unsent, stale = self._differences(encoder_key, keys)
        changed = sorted({*unsent, *stale})
        # Unsent keys too: an interrupted run may have sent them without recording it.
        for part in batched(changed):
            self._call("delete", ids=part)
            with self.workspace.store.write() as conn:
                indexed.note_deleted(conn, self.collection, part)
        self._insert(encoder_key, unsent)
        return len(changed)

    def _insert(self, encoder_key: str, keys: Sequence[int]) -> None:
        # A cell at a time, so that Lite writes each to one file rather than to one for every flush.
        centres = self._centres()
        partitions: dict[str, list[int]] = defaultdict(list)
        for part in batched(keys):
            if not len(centres):
                partitions[""] += part
                continue
            rows, points = self._read(encoder_key, part)
            for row, cell in zip(rows, cells.assign(centres, points), strict=True):
                partitions[cells.partition(cell)].append(row.subject_key)
        with progress("Indexing", len(keys), "review") as bar:
            for name, members in partitions.items():
                for part in batched(members, WRITE_BATCH):
                    self._write(name, *self._read(encoder_key, part))
                    bar.update(len(part))
        if self._milvus.is_lite and len(keys) >= cells.CELL_ROWS:
            self._call("flush")  # rows still in Lite's log are slower to search, and to open after a crash

    def _write(self, partition: str, rows: Sequence[Any], points: np.ndarray) -> None:
        data = [{"key": row.subject_key, "vector": point} for row, point in zip(rows, points, strict=True)]
        self._call("insert", data, partition_name=partition)
        with self.workspace.store.write() as conn:
            indexed.note_sent(conn, self.collection, rows)
