"""The desk's queries and erasure's reach into edits, on both databases."""

from sqlalchemy import select

from rexha_backend import writes
from rexha_backend.desk.messages import Selection
from rexha_backend.desk.sheet import whole_sheet
from rexha_backend.highlights.highlight import Highlight, Source, Tally
from rexha_backend.plugins.blocklist import update_blocks
from rexha_backend.privacy.erasure import erase
from rexha_backend.store.audit_log import record_shown
from rexha_backend.store.derived import put_profiles
from rexha_backend.store.overviews import count_by_filter
from rexha_backend.store.schema import audit_log, blocks, edit_grounds, edits
from rexha_backend.types import Explanation
from tests.changes import MARKER
from tests.desk.at_desk import edit, logged
from tests.highlights.shop import HANDLE, review, reviews
from tests.store.contents import query


def test_erasure_takes_only_the_edits_that_hold_what_was_erased(workspace):
    ann = review("ann", "kettle", f"Mine is {MARKER}.")
    writes.put(workspace, [*reviews("handle", "kettle", HANDLE, 3), ann])
    sources = tuple(Source(f"handle{n}", "kettle", n, 4, None, HANDLE, 0, 9) for n in range(3))
    tally = Tally(
        reviews=4, highlights=[Highlight(id="h1", label="Cool", statement="x", polarity=1, sources=sources)]
    )
    shown = Explanation(
        explanation_id="",
        user_id="",
        item_id="kettle",
        text=f"It is {MARKER}.",
        source="none",
        model_version="",
    )
    with workspace.store.write() as conn:
        stored = {"revision": 1, "recipe": "", "text": "", "tally": tally.model_dump_json()}
        put_profiles(conn, "item", [{"kind": "item", "subject_key": 1} | stored])
    update_blocks(workspace.store, {"word": ["cheap"]}, {})
    plain = edit(workspace, "reword", "handle", text="the handle stays cool")
    edit(workspace, "reword", "handle", text=f"it is {MARKER}")
    with workspace.store.write() as conn:
        record_shown(conn, "shop", [shown])
    edit(workspace, "block_quote", review_id="ann", quote=f"Mine is {MARKER}.")
    word = edit(workspace, "block_word", "nasty", item_id="kettle")
    assert MARKER in "".join(whole_sheet(workspace.store, Selection(sort="title", filter="approved")))
    with workspace.store.read() as conn:
        assert count_by_filter(conn)["approved"] == 1

    assert erase(workspace, "review", "ann").removed["edits"] == 2
    erase(workspace, "review", "handle0")
    assert logged(workspace) == [word, plain] and not query(workspace, select(audit_log))
    assert set(query(workspace, select(edit_grounds.c.review_id))) == {("handle1",), ("handle2",)}
    erase(workspace, "item", "kettle")
    assert query(workspace, select(edits.c["item_id", "target"])) == [("", "nasty")]
    assert sorted(query(workspace, select(blocks.c.value))) == [("cheap",), ("nasty",)]
