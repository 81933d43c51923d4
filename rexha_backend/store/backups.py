"""Copying a store's rows into a backup and back, so that what was erased since stays erased."""

from collections.abc import Iterable
from itertools import compress

from sqlalchemy import Connection, Table, delete, func, select

from rexha_backend.store import blocks, edits, schema
from rexha_backend.store.database import batched, get_meta, set_meta, stream_rows, upsert
from rexha_backend.store.erasure_file import KEPT
from rexha_backend.store.identity import SALT, renew_identity
from rexha_backend.store.outbox import last_job
from rexha_backend.store.removal import Removal, stored_reviews
from rexha_backend.store.schema import (
    items,
    outbox,
    removed_items,
    removed_reviews,
    reviews,
    tombstones,
    users,
)

LEFT_OUT = {schema.cached_explanations, schema.indexed, schema.overviews}
# Going back must not revive a revoked key, lift a block, undo an edit, or rewrite what was shown.
NEVER_ROLLED_BACK = {schema.api_keys, schema.blocks, schema.edits, schema.edit_grounds, schema.audit_log}
META_NEVER_ROLLED_BACK = (blocks.REVISION, edits.REVISION, "triton_secret", SALT)
TABLES = schema.metadata.sorted_tables


def _copy(source: Connection, target: Connection, table: Table, skip: Iterable[object] = ()) -> None:
    skipped, first = set(skip), table.columns[0].name
    upsert(target, table, (row for row in stream_rows(source, table) if row[first] not in skipped))


def copy_rows(source: Connection, target: Connection) -> None:
    for table in TABLES:
        if table not in LEFT_OUT:
            _copy(source, target, table)


def replace_rows(source: Connection, conn: Connection, same: bool) -> None:
    """Make the store hold what the backup does. `same` says that the two share their origin."""
    kept = {name: get_meta(conn, name) for name in META_NEVER_ROLLED_BACK if same}
    job, merged = max(last_job(source), last_job(conn)), (schema.erasures, tombstones)
    replaced = [
        table for table in TABLES if table not in merged and not (same and table in NEVER_ROLLED_BACK)
    ]
    for table in reversed(replaced):
        conn.execute(delete(table))
    for table in replaced:
        _copy(source, conn, table)
        if conn.dialect.name == "postgresql" and "key" in table.c:  # SQLite advances its own
            sequence = func.pg_get_serial_sequence(table.name, "key")
            highest = func.greatest(func.max(table.c.key), func.nextval(sequence))
            conn.execute(select(func.setval(sequence, highest)))
    for table in merged:
        _copy(source, conn, table, skip=conn.scalars(select(table.c[0])))
    edits.erase_unknown_grounds(conn)
    conn.execute(outbox.update().values(lease=None, leased_until=0.0))
    # Erasures are about to be numbered afresh, so the file of them is brought up to date from the first.
    conn.execute(delete(schema.meta).where(schema.meta.c.name.in_([SALT, KEPT])))
    for name, value in (kept | {"last_job": job}).items():
        if value is not None:
            set_meta(conn, name, value)
    # The backup's profiles were built under the backup's block list.
    blocks.outdate_profiles(conn, blocks.blocked_reviews(source) ^ blocks.blocked_reviews(conn))
    if not same:
        renew_identity(conn)


def erase_again(source: Connection, conn: Connection) -> Removal:
    """Apply the tombstones that the backup does not have."""
    removal = Removal(conn)
    erased = select(tombstones.c.mark, tombstones.c.erasure_key).where(tombstones.c.erasure_key.is_not(None))
    newer = dict(set(conn.execute(erased)) - set(source.execute(erased)))
    if not newer:
        return removal
    for kind, table, erase in (
        ("user", users, removal.erase_user),
        ("item", items, removal.erase_item),
        ("item", removed_items, removal.erase_item),
    ):
        for id_ in source.scalars(select(table.c.id)):
            if removal.tombstones.mark(kind, id_) in newer:
                erase(id_)
    _erase_audit_rows(removal, newer)
    for keys in batched(source.scalars(select(reviews.c.key))):
        batch = stored_reviews(conn, reviews.c.key.in_(keys))
        removal.reviews(list(compress(batch, removal.tombstones.reviews(batch))))
    for rows in batched(conn.execute(select(removed_reviews)).all()):
        keys = [row.key for row in compress(rows, removal.tombstones.reviews(rows))]
        removal.references_from(removal.forget(removed_reviews.c.key.in_(keys)))
    return removal


def _erase_audit_rows(removal: Removal, erasure_keys: dict[str, int]) -> None:
    """Those from before each erasure. An erased user may have come back since."""
    conn, log = removal.conn, schema.audit_log
    times = {row.key: row.receipt["erased_at"] for row in conn.execute(select(schema.erasures))}
    for kind, column in (("user", log.c.user_id), ("item", log.c.item_id)):
        for id_ in conn.scalars(select(column).distinct()).all():
            if key := erasure_keys.get(removal.tombstones.mark(kind, id_)):
                removal.rows(log, column == id_, log.c.time <= times[key])
