"""Each edit, its undo, and what shoppers are then told."""

import asyncio
from contextlib import closing
from dataclasses import replace

import pytest

from rexha_backend import writes
from rexha_backend.answering.cache import Cache
from rexha_backend.answering.late import ItemTexts
from rexha_backend.api.profiles import GetProfileRequest, read_profile
from rexha_backend.building import build
from rexha_backend.edits.overlay import Overlay, wording_of
from rexha_backend.errors import InvalidInput, NotFound, NotReady
from rexha_backend.explain.context import UNAPPROVED, ContextStage
from rexha_backend.explain.freshness import StoreFreshness
from rexha_backend.explain.screening import screened
from rexha_backend.highlights.highlight import Highlight, Source
from rexha_backend.lookup.retrieve import Retrieved
from rexha_backend.plugins.blocklist import update_blocks
from rexha_backend.privacy.erasure import erase
from rexha_backend.store.audit_log import record_shown
from rexha_backend.store.edits import StoredEdit
from rexha_backend.store.schema import audit_log
from rexha_backend.types import Query
from tests.changes import MARKER, rows, with_settings
from tests.desk.at_desk import change, edit, logged, undo
from tests.highlights.shop import BOILS, FIRE, HANDLE, LID, about, profile, review, reviews

KETTLE = Query(item_id="kettle", generate=False, max_length=1000)


def test_each_edit_and_its_undo_reach_the_plan_the_late_answer_the_profile_and_the_cache(shop):
    shop = with_settings(shop, retrieved_opinions=0)
    with closing(ContextStage(shop)) as context, closing(ItemTexts(context)) as late:
        cache = Cache(shop.store, StoreFreshness(shop, context.catalogue, context.policy), 10)

        def served():
            [key], [prepared] = cache.keys([KETTLE]), context.prepare([KETTLE])
            answer = prepared.draft.fallback
            assert asyncio.run(late.answer(key)).text == answer.text
            assert cache.get([key]).get(key, answer) == answer
            cache.put({key: answer})
            return answer, profile(shop)

        def cites(review_id):
            return lambda answer, shown: review_id not in answer.model_dump_json() + shown.model_dump_json()

        before = served()
        first, second = before[0].reasons[:2]
        cited = before[0].evidence[0]
        assert {first.kind, second.kind} == {"agreement"} and "AI" in before[0].disclosure
        cases = [
            (
                {
                    "action": "reword",
                    "word": "handle",
                    "text": "The grip never gets hot.",
                    "label": "cool grip",
                },
                lambda answer, shown: (
                    "the grip never gets hot" in answer.text.lower()
                    and "The grip never gets hot." in shown.text
                    and "Cool grip" in [reason.label for reason in answer.reasons]
                ),
            ),
            (
                {"action": "pin", "highlight_id": second.highlight_id},
                lambda answer, shown: (
                    (answer.label, answer.reasons[0].kind, shown.highlights[0].id)
                    == (second.label, "pinned", second.highlight_id)
                ),
            ),
            ({"action": "pin", "word": "lid"}, lambda answer, _: answer.reasons[-1].kind == "pinned"),
            ({"action": "hide", "word": "handle"}, cites("handle")),
            ({"action": "block_word", "word": "Handle"}, cites("handle")),
            ({"action": "block_review", "review_id": cited.id}, cites(cited.id)),
            ({"action": "block_quote", "review_id": cited.id, "quote": cited.quote}, cites(cited.id)),
        ]
        for fields, holds in cases:
            assert not holds(*before)
            made = edit(shop, **fields)
            assert holds(*served()), fields
            assert edit(shop, **fields) == made
            [undone] = undo(shop, made)
            assert served() == before
            assert (made.state, made.caller, undone.state, undone.undone_by) == (
                "active",
                "eve",
                "undone",
                "una",
            )
    assert [each.action for each in logged(shop)] == [fields["action"] for fields, _ in reversed(cases)]


def test_an_edit_of_an_earlier_item_overtakes_its_reviewers_texts_and_no_others(desk):
    queries = [Query(user_id=user, item_id="mug") for user in ("by-handle0", "by-glaze0")]
    before = desk.context.catalogue.revisions(queries)
    edit(desk.workspace, "hide", "handle")
    after = desk.context.catalogue.revisions(queries)
    assert [then == now for then, now in zip(before, after, strict=True)] == [False, True]


def test_an_approval_is_of_the_wording(desk, endpoint):
    shop, seen = desk.workspace, desk.item().seen
    edit(shop, "approve_item", seen=seen)
    edit(shop, "reword", "boils", text="it boils fast")
    assert desk.ids(filter="approved") == ["kettle"]

    endpoint.line = lambda quote: f"{quote[0].lower()}{quote[1:-1]} too | {quote.split()[1]}"
    build(with_settings(shop, endpoint_model="another"))
    assert (desk.ids(filter="changed"), desk.item().status) == (["kettle"], "changed")
    assert (desk.highlight("handle").status, desk.highlight("boils").status) == ("changed", "approved")
    assert about(shop, "boils").text == "It boils fast."
    with pytest.raises(NotReady, match="changed since"):
        edit(shop, "approve_item", seen=seen)
    again = edit(shop, "approve_item", seen=desk.item().seen)
    assert desk.page().coverage.approved == 1
    undo(shop, again)
    assert desk.page().coverage.changed == 1


def test_with_approved_only_shoppers_get_nothing_else(shop):
    shop = with_settings(shop, approved_only=True, retrieved_opinions=0)
    with closing(ContextStage(shop)) as context:

        def told(item_id):
            [prepared] = context.prepare([Query(item_id=item_id)])
            assert prepared.request is None
            return prepared.draft.fallback

        assert [(told(each).text, told(each).notice) for each in ("kettle", "tray")] == [("", UNAPPROVED)] * 2
        assert (profile(shop).text, profile(shop).highlights, profile(shop).disclosure) == ("", [], "")
        edit(shop, "approve", "boils")
        edit(shop, "approve_item", item_id="tray")
        assert "boils" in told("kettle").text and "handle" not in told("kettle").model_dump_json()
        assert [each.text for each in profile(shop).highlights] == [about(shop, "boils").text]
        assert "bamboo" in told("tray").text and "catalogue" in told("tray").disclosure


def test_no_other_quote_takes_the_place_of_an_approved_one():
    sources = tuple(Source(f"r{n}", "kettle", n, 1, None, f"{FIRE} {n}", 4, 20) for n in range(3))
    danger = Highlight(
        id="h", label="Fire", statement="fire", polarity=-1, quoted=True, safety=True, sources=sources
    )
    approval = StoredEdit("approve", "kettle", "h", approves={"h": wording_of(danger)})
    for approved_only in (False, True):
        [shown] = Overlay([approval], approved_only).shown([danger]).values()
        assert bool(shown.admitted(lambda evidence: evidence.id != "r0", "review")) != approved_only


def test_what_was_hidden_stays_so_while_quotes_stand_in(desk):
    shop, stand_ins = desk.workspace, desk.context.catalogue.stand_ins
    hidden = edit(shop, "hide", "handle")
    erase(shop, "review", "handle0")  # the oldest, after which its id was made

    def texts():
        request = GetProfileRequest(item_id="kettle")
        return read_profile(shop.store, desk.context.policy, request, stand_ins).text

    assert "boils" in texts() and "handle" not in texts()
    undo(shop, hidden)
    assert "handle" in texts()


def test_a_rewording_that_the_quotes_do_not_support_gets_a_warning(desk):
    shop = desk.workspace
    fair = change(shop, "reword", "handle", text="the handle stays cool")
    false = change(shop, "reword", "boils", text="it is made of 24 carat gold", label="Luxury")
    answer = desk.apply(fair, false, dry_run=True)
    assert [(each.index, each.message.split()[:2]) for each in answer.warnings] == [
        (1, ["None", "of"]),
        (1, ["No", "quote"]),
        (1, ["The", "label"]),
    ]
    assert [each.id for each in answer.edits] == [0, 0] and not logged(shop)


def test_edits_lapse_with_their_evidence(desk):
    shop = desk.workspace
    made = [edit(shop, "reword", "lid", text="the lid is loose"), edit(shop, "pin", "lid")]
    made.append(edit(shop, "block_quote", review_id="handle0", quote=HANDLE))
    writes.delete(shop, ["lid0", "lid1", "handle0"])
    assert [(each.id, each.state, each.quote) for each in logged(shop)] == [
        (each.id, "lapsed", "") for each in reversed(made)
    ]
    assert "loose" not in profile(shop).model_dump_json()
    writes.put(shop, reviews("lid", "kettle", "The lid rattles and leaks badly.", 2))
    assert about(shop, "loose")


def test_a_bad_change_refuses_the_whole_call(desk):
    shop, good = desk.workspace, change(desk.workspace, "hide", "lid")
    for error, bad in [
        (NotFound, change(shop, "pin", highlight_id="h0")),
        (NotFound, change(shop, "approve_item", item_id="nothing")),
        (NotFound, change(shop, "block_quote", review_id="handle0", quote="The handle")),
        (InvalidInput, change(shop, "reword", "lid", text="see <b>www.example.com</b>")),
        (InvalidInput, change(shop, "reword", "lid", label="long " * 9)),
        (InvalidInput, change(shop, "block_word", "!!")),
    ]:
        with pytest.raises(error):
            desk.apply(good, bad)
    assert not logged(shop) and about(shop, "lid")


def test_the_desk_and_the_block_list_agree(desk):
    shop = desk.workspace
    update_blocks(shop.store, {"word": ["lid"]}, {})
    answer = desk.apply(change(shop, "block_word", "lid"))
    undo(shop, *answer.edits)
    assert "already" in answer.warnings[0].message and not about(shop, "lid")
    edit(shop, "block_review", review_id="boils0")
    update_blocks(shop.store, {}, {"review": ["boils0"]}, "bob")
    assert [(each.state, each.undone_by) for each in logged(shop)] == [("undone", "bob")]


def test_a_model_that_goes_unchecked_reads_nothing_blocked(desk):
    opinions = {"lid0": LID, "handle0": f"{BOILS} {HANDLE}", "boils0": BOILS}
    retrieved = [Retrieved(id_, text, 1.0, None) for id_, text in opinions.items()]
    pair = replace(desk.context.catalogue.item_alone(KETTLE), retrieved=retrieved)
    assert screened(pair, desk.context.policy) is pair and "lid" in pair.item.text
    edit(desk.workspace, "block_review", review_id="lid0")
    edit(desk.workspace, "block_quote", review_id="handle0", quote=HANDLE)
    read = screened(pair, desk.context.policy)
    assert [each.review_id for each in read.retrieved] == ["boils0"]
    assert "lid" not in read.item.text and "boils" in read.item.text


def test_an_erased_label_leaves_the_audit_log(desk):
    shop, context = desk.workspace, desk.context

    def show():
        pair = context.catalogue.item_alone(KETTLE.model_copy(update={"max_length": 30}))
        with shop.store.write() as conn:
            record_shown(conn, "storefront", [context.compose(context.plan(pair), pair.version)])

    show()
    writes.put(shop, [review("ann", "kettle", f"Mine is {MARKER}.")])
    edit(shop, "reword", "boils", label=f"{MARKER} boiling")
    show()
    assert [MARKER in row.text.lower() for row in rows(shop, audit_log)] == [False, True]
    erase(shop, "review", "ann")
    assert [MARKER in row.text.lower() for row in rows(shop, audit_log)] == [False]


def test_an_items_own_edits_lapse_when_it_becomes_a_variant(desk):
    shop = desk.workspace
    edit(shop, "approve_item", item_id="mug")
    writes.put(shop, items=[{"item_id": "mug", "parent_id": "kettle"}])
    assert [each.state for each in logged(shop)] == ["lapsed"]
