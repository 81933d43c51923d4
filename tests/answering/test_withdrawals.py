"""What is deleted, edited, blocked or erased is not served once the call returns. No worker runs here."""

import asyncio
import gc
import random
from contextlib import closing

import pytest

from rexha_backend import writes
from rexha_backend.answering.metrics import Metrics
from rexha_backend.answering.options import Options
from rexha_backend.answering.stages import LocalStages
from rexha_backend.api.explanations import ExplainRequest, explain
from rexha_backend.api.profiles import GetProfileRequest, get_profile, read_profile
from rexha_backend.api.service import Service
from rexha_backend.building import build
from rexha_backend.explain.explainer import CHUNK, Explainer
from rexha_backend.highlights.highlight import Tally
from rexha_backend.lookup.catalogue import Catalogue
from rexha_backend.plugins import Call, load_policy
from rexha_backend.plugins.blocklist import update_blocks
from rexha_backend.privacy.erasure import erase
from rexha_backend.store.withdrawals import withdrawals
from rexha_backend.types import Query
from tests.changes import with_settings

ITEM = "swift-kettle"
WAYS = {
    "delete": lambda workspace, cited: writes.delete(workspace, [cited.id]),
    "edit": lambda workspace, cited: writes.put(
        workspace, [{"id": cited.id, "item_id": cited.item_id, "rating": cited.rating, "text": "Zzz."}]
    ),
    "block": lambda workspace, cited: update_blocks(workspace.store, {"review": [cited.id]}, {}),
    "erase": lambda workspace, cited: erase(workspace, "review", cited.id),
}


def profile_of(workspace, **subject):
    with closing(load_policy(workspace)) as policy:
        return read_profile(workspace.store, policy, GetProfileRequest(**subject))


def cited_in(*holders):
    return {evidence.id for holder in holders for evidence in holder.evidence}


def count(workspace):
    with workspace.store.read() as conn:
        return withdrawals(conn)


@pytest.mark.parametrize("way", WAYS)
def test_the_server_drops_the_review_from_cached_texts_and_from_the_profile(new_shop, way):
    workspace, call = new_shop().workspace, Call("Test")
    slate = ExplainRequest(item_ids=[ITEM], options=Options(generate=False))

    async def play(service):
        [before] = (await explain(service, call, slate)).explanations
        gone = before.evidence[0]
        WAYS[way](workspace, gone)
        [after] = (await explain(service, call, slate)).explanations
        profile = await get_profile(service, call, GetProfileRequest(item_id=ITEM))
        await service.close()
        assert "review" in {evidence.kind for evidence in after.evidence} and profile.highlights
        assert gone.id not in cited_in(after, *profile.highlights)
        assert gone.quote not in after.text + profile.text
        assert after.provisional == profile.provisional == (way != "block")

    with closing(LocalStages(workspace)) as stages:
        asyncio.run(play(Service(workspace, stages, Metrics())))


@pytest.mark.parametrize("way", WAYS)
def test_a_stream_in_process_makes_its_waiting_answers_again(new_shop, way):
    workspace = new_shop().workspace
    with Explainer(workspace) as explainer:
        answers = explainer.explain_many([Query(item_id=ITEM, generate=False)] * (CHUNK + 2))
        gone = next(answers).evidence[0]
        WAYS[way](workspace, gone)
        rest = list(answers)
    assert len(rest) == CHUNK + 1 and gone.id not in cited_in(*rest)


@pytest.mark.parametrize("way", ["delete", "edit", "erase"])
def test_a_link_can_quote_neither_the_earlier_item_nor_the_shopper_from_a_lost_review(new_shop, way):
    workspace = new_shop().workspace

    def quotable(catalogue):
        [pair] = catalogue.lookup([Query(user_id="u05", item_id=ITEM, recent_item_ids=("thump-headphones",))])
        profiles = [pair.user, *(past.profile for past in pair.past)]
        assert all(len(each.vectors) == len(each.tally.highlights) for each in profiles)
        return [[s.evidence() for h in each.tally.highlights for s in h.sources] for each in profiles]

    with closing(Catalogue(workspace)) as catalogue:
        own, viewed, *_, rated = quotable(catalogue)
        gone = {each.id: each for each in (own[0], viewed[0], rated[0])}
        revisions = catalogue.revisions([Query(user_id="u05", item_id=ITEM)])
        WAYS[way](workspace, gone.pop(rated[0].id))
        assert catalogue.revisions([Query(user_id="u05", item_id=ITEM)]) != revisions
        for evidence in gone.values():
            WAYS[way](workspace, evidence)
        left = {evidence.id for each in quotable(catalogue) for evidence in each}
    assert left and not left & {*gone, rated[0].id}


def test_no_tally_keeps_an_erased_quote_once_the_next_pair_is_looked_up(new_shop):
    workspace, quote = new_shop().workspace, "The cerulean handle is very comfortable."
    writes.put(workspace, [{"id": "marked", "user_id": "ann", "item_id": "cold-brew-jug", "text": quote}])
    build(with_settings(workspace, summariser="extractive"))

    def is_held():
        gc.collect()
        return any(quote in each.model_dump_json() for each in gc.get_objects() if type(each) is Tally)

    with closing(Catalogue(workspace)) as catalogue:
        catalogue.lookup([Query(item_id="cold-brew-jug")])
        assert is_held()
        erase(workspace, "review", "marked")
        catalogue.lookup([Query(item_id=ITEM)])
        assert not is_held()


def test_any_run_of_withdrawals_only_lowers_counts_and_never_cites_the_lost(new_shop):
    workspace, rng, lost = new_shop().workspace, random.Random(0), set()
    profile = profile_of(workspace, item_id=ITEM)
    assert profile.highlights and profile.features
    while shown := [*profile.highlights, *profile.features]:
        highlight, number = rng.choice(shown), count(workspace)
        evidence, counts = rng.choice(highlight.evidence), {h.id: h.reviewers for h in shown}
        WAYS[rng.choice(["delete", "edit", "block"])](workspace, evidence)
        lost.add(evidence.id)
        profile = profile_of(workspace, item_id=ITEM)
        left = [*profile.highlights, *profile.features]
        assert count(workspace) != number and not lost & cited_in(*left)
        assert all(h.reviewers <= counts[h.id] - (h.id == highlight.id) for h in left)
    assert profile.text == ""


def test_other_writes_withdraw_nothing(new_shop):
    workspace = new_shop().workspace
    before, number = profile_of(workspace, item_id=ITEM), count(workspace)
    writes.put(workspace, [{"item_id": ITEM, "user_id": "newcomer", "text": "It pours neatly."}])
    update_blocks(workspace.store, {"word": []}, {})
    assert (profile_of(workspace, item_id=ITEM), count(workspace)) == (before, number)
    writes.rebuild(workspace, item_ids=[ITEM])
    assert profile_of(workspace, item_id=ITEM).highlights == before.highlights
