"""The record of what each shopper was shown."""

import time
from collections.abc import Sequence

from sqlalchemy import Connection, delete, select

from rexha_backend.store.database import Store, stored_user_id
from rexha_backend.store.schema import audit_log, reviews
from rexha_backend.types import Explanation

AUDIT_PAGE = 1000


def record_shown(conn: Connection, caller: str, explanations: Sequence[Explanation]) -> None:
    rows = [
        {
            "time": time.time(),
            "caller": caller,
            "user_id": stored_user_id(conn, explanation.user_id),
            "item_id": explanation.item_id,
            "explanation_id": explanation.explanation_id,
            "model_version": explanation.model_version,
            "text": explanation.text,
            "evidence": [evidence.id for evidence in explanation.evidence],
        }
        for explanation in explanations
    ]
    conn.execute(audit_log.insert(), rows)


def purge_audit_log(store: Store) -> None:
    """Delete the rows that cite a review which no longer exists."""
    after = 0
    while True:
        with store.read() as conn:
            page = select(audit_log.c.key, audit_log.c.evidence).where(audit_log.c.key > after)
            rows = conn.execute(page.order_by(audit_log.c.key).limit(AUDIT_PAGE)).all()
            cited = {id_ for row in rows for id_ in row.evidence if id_ and not id_.startswith("fact-")}
            gone = cited - set(conn.scalars(select(reviews.c.id).where(reviews.c.id.in_(cited))))
        if not rows:
            return
        if keys := [row.key for row in rows if not gone.isdisjoint(row.evidence)]:
            with store.write() as conn:
                conn.execute(delete(audit_log).where(audit_log.c.key.in_(keys)))
        after = rows[-1].key
