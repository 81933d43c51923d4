"""Embeddings from the user's own recommender, in place of LightGCN's."""

import re
from typing import Any

import numpy as np

from rexha_backend.errors import InvalidInput
from rexha_backend.graph.embeddings import Embeddings, Nodes
from rexha_backend.graph.interactions import Keys, find_rows, load_interactions
from rexha_backend.graph.ranking import Vectors
from rexha_backend.ingest.ids import to_id
from rexha_backend.ingest.rows import BadRow, Row
from rexha_backend.ingest.tables import Source, open_table
from rexha_backend.store import Connection
from rexha_backend.store.database import Store
from rexha_backend.store.families import family_keys
from rexha_backend.store.owners import KINDS, keys_by_id

COLUMNS = ("kind", "id", "embedding")
MAX_DIMENSIONS = 8192
MAX_VALUE = 1e6
# What NumPy and torch print around their numbers: array([...], dtype=float32), or np.float32(0.1).
PRINTED = re.compile(
    r"\b(?:array|tensor|np\.float\d+)\(|,\s*(?:dtype|device|grad_fn|requires_grad)=[^,)]*|\)"
)


def read_embeddings(store: Store, source: Source) -> tuple[Embeddings, int]:
    """The table's vectors with everyone else folded in, and the number of its ids that the store lacks."""
    table = open_table(source, names=COLUMNS)
    if missing := [name for name in COLUMNS if name not in table.columns]:
        raise InvalidInput(f"{table.name} needs the columns kind, id and embedding, and lacks {missing[0]}.")
    found: dict[str, dict[int, Vectors]] = {"user": {}, "item": {}}
    size, skipped = 0, 0
    with store.read() as conn:
        keys: dict[str, dict[str, int]] = {kind: keys_by_id(conn, kind) for kind in KINDS}
        for line, row in table.rows():
            try:
                kind, name, vector = _parse(row, size)
                size, key = len(vector), keys[kind].get(name)
                if key is None and kind == "user" and "@" in name:
                    key = store.user_key(conn, name)
                if key in found[kind]:
                    raise BadRow(f"a second embedding of the same {kind}")
            except BadRow as error:
                raise InvalidInput(f"{table.name}, line {line}: {error}.") from None
            if key is None:
                skipped += 1
            else:
                found[kind][key] = vector
        if not any(found.values()):
            raise InvalidInput(f"None of the ids in {table.name} is a user or item in the store.")
        interactions = load_interactions(conn)
        user_nodes = _nodes(found["user"], interactions.user_keys, size)
        item_nodes = _nodes(_merge_variants(conn, found["item"]), interactions.item_keys, size)
    return Embeddings(user_nodes, item_nodes).fold_in(interactions), skipped


def _parse(row: Row | BadRow, size: int) -> tuple[str, str, Vectors]:
    if isinstance(row, BadRow):
        raise row
    kind = str(row.get("kind")).strip().lower()
    if kind not in ("user", "item"):
        raise BadRow("the kind must be user or item")
    vector = _vector(row.get("embedding"))
    if size and len(vector) != size:
        raise BadRow(f"an embedding of {len(vector)} numbers, where earlier ones have {size}")
    return kind, to_id(row.get("id")), vector


def _vector(value: Any) -> Vectors:
    if isinstance(value, str) and "..." in value:
        raise BadRow('the embedding was cut short with "..." when it was printed; write `vector.tolist()`')
    try:
        vector = np.asarray(_numbers(value) if isinstance(value, str) else value, np.float64)
    except (ValueError, TypeError, OverflowError, RecursionError):
        vector = np.empty(0)
    if vector.ndim != 1 or not 0 < len(vector) <= MAX_DIMENSIONS:
        raise BadRow(f"the embedding must be a list of 1 to {MAX_DIMENSIONS} numbers, such as [0.1, -0.2]")
    if not (np.abs(vector) <= MAX_VALUE).all():
        raise BadRow(f"an embedding's numbers must be finite, and within {MAX_VALUE:,.0f} of zero")
    return vector.astype(np.float32)


def _numbers(text: str) -> list[float]:
    """Parted by commas throughout or by spaces throughout, so that a decimal comma is never taken for one."""
    text = PRINTED.sub("", text).strip()
    if text[:1] + text[-1:] != "[]":
        raise ValueError("not a list")
    return [float(part) for part in text[1:-1].split("," if "," in text else None)]


def _merge_variants(conn: Connection, vectors: dict[int, Vectors]) -> dict[int, Vectors]:
    """Variants share their parent's node. A parent with no vector of its own takes their mean."""
    families: dict[int, list[Vectors]] = {}
    for key, parent in family_keys(conn).items():
        if key in vectors and (key == parent or parent not in vectors):
            families.setdefault(parent, []).append(vectors[key])
    return {parent: np.mean(family, axis=0) for parent, family in families.items()}


def _nodes(vectors: dict[int, Vectors], edge_ends: Keys, size: int) -> Nodes:
    keys = np.array(sorted(vectors), np.int64)
    rows = find_rows(keys, edge_ends)
    degrees = np.bincount(rows[rows >= 0], minlength=len(keys)).clip(min=1)
    return Nodes(keys, np.array([vectors[key] for key in keys], np.float32).reshape(-1, size), degrees)
