from sqlalchemy import select

from rexha_backend.store.audit_log import purge_audit_log
from rexha_backend.store.schema import audit_log


def test_the_purge_keeps_rows_that_cite_only_facts_and_views(workspace):
    cited = {"a fact": ["fact-1"], "a view": [""], "a deleted review": ["", "r1"]}
    shown = {
        "time": 0,
        "caller": "",
        "user_id": "u",
        "item_id": "i",
        "explanation_id": "e",
        "model_version": "v",
    }
    with workspace.store.write() as conn:
        conn.execute(
            audit_log.insert(), [shown | {"text": text, "evidence": ids} for text, ids in cited.items()]
        )
    purge_audit_log(workspace.store)
    with workspace.store.read() as conn:
        assert set(conn.scalars(select(audit_log.c.text))) == {"a fact", "a view"}
