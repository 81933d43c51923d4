"""What ties a highlight to the shopper, and what must not."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from rexha_backend.edits.overlay import Overlay, wording_of
from rexha_backend.lookup.past import PastItem
from rexha_backend.planning.links import MAX_TITLE
from rexha_backend.plugins import load_policy
from rexha_backend.plugins.blocklist import update_blocks
from rexha_backend.wording.compose import word_plan
from tests.planning.made import (
    APPLIANCE,
    GRIP,
    LEAKS,
    QUIET,
    bought,
    fan,
    highlight,
    kettle,
    pair,
    plan_of,
    shopper,
)

KETTLE = kettle(highlight(GRIP, 30), highlight(QUIET, 20))
LIKE = "Like Desk Fan, which you {}, this one is praised for its motor."
PRAISED = "You praised the motor of {}, and that is a strength of this one too."


def links(plan):
    return [planned.link for planned in (*plan.highlights, *plan.caveats) if planned.link]


def liked(earlier, item=KETTLE):
    return pair(item, shopper(), [bought(earlier, 5)])


def praised(earlier, item=KETTLE):
    return pair(item, shopper(QUIET), [bought(earlier, wordless=False)])


@pytest.mark.parametrize(
    ("asked", "opening", "deed"),
    [
        (liked(fan()), LIKE.format("rated highly"), "rated 5 out of 5"),
        (pair(KETTLE, shopper(), [bought(fan())]), LIKE.format("bought"), "purchased"),
        (pair(KETTLE, None, [PastItem.viewed(fan())]), LIKE.format("looked at"), "viewed"),
        (praised(fan()), PRAISED.format("Desk Fan"), "The motor is quiet."),
    ],
    ids=["rating", "purchase", "view", "own words"],
)
def test_a_link_leads_and_names_the_earlier_item_by_its_title(asked, opening, deed):
    plan = plan_of(asked)
    text, _, claims = word_plan(plan, 0)
    assert text.startswith(f"{opening} 20 reviewers say {QUIET}.")
    assert "sku-77" not in " ".join([text, *(claim.text for claim in claims)])
    cited = {
        (evidence.kind, evidence.item_id, evidence.quote)
        for claim in claims
        if claim.about == "user"
        for evidence in claim.evidence
    }
    assert {("history", "sku-77", deed), ("fact", "sku-77", "title: Desk Fan")} <= cited
    assert {each.item_id for each in plan.highlights[0].claim.evidence} == {"kettle"}


def test_a_shared_quality_is_cited_from_the_earlier_items_reviews():
    (link,) = links(plan_of(liked(fan())))
    cited = [each for claim in link.claims for each in claim.evidence if each.kind == "review"]
    assert {(each.item_id, each.quote) for each in cited} == {("sku-77", "The motor is quiet.")}


@pytest.mark.parametrize("title", ["", "x" * (MAX_TITLE + 1), KETTLE.title])
def test_an_id_never_stands_in_for_a_title(title):
    assert not links(plan_of(liked(fan(title=title))))
    assert not links(plan_of(praised(fan(title=title))))


@pytest.mark.parametrize(
    "asked",
    [
        pytest.param(pair(KETTLE, shopper(), [bought(fan(), 3)]), id="rated low"),
        pytest.param(pair(KETTLE, shopper(), [bought(fan(), wordless=False)]), id="reviewed, unrated"),
        pytest.param(liked(fan(highlight(LEAKS, 8, "sku-77"))), id="nothing shared"),
        pytest.param(liked(fan(highlight(QUIET, 1, "sku-77"))), id="one author"),
        pytest.param(liked(replace(fan(), family=KETTLE.family)), id="a variant"),
        pytest.param(pair(KETTLE, shopper(QUIET, item_id="kettle")), id="words on this item"),
        pytest.param(liked(fan(mean=np.eye(len(APPLIANCE))[0])), id="unlike items"),
        pytest.param(praised(fan(mean=np.eye(len(APPLIANCE))[0])), id="words on an unlike item"),
        pytest.param(liked(fan(), kettle(highlight(QUIET, 20, broad=True))), id="trivial"),
        pytest.param(
            liked(
                fan(highlight(QUIET, 8, "sku-77", topic="noise")),
                kettle(highlight(QUIET, 20, topic="noise", odd_topic=True)),
            ),
            id="a topic that the critic refused",
        ),
        pytest.param(liked(fan(title="Spare Motor")), id="the earlier item itself"),
        pytest.param(liked(fan(), kettle(highlight(QUIET, 20), kind="this motor")), id="this item itself"),
        pytest.param(liked(fan(), kettle(highlight(QUIET, 20, risk=0.3))), id="a risky point"),
    ],
)
def test_no_link_is_strained_or_trivial(asked):
    plan = plan_of(asked)
    assert plan.highlights and not links(plan)


@pytest.mark.parametrize("history", [liked, praised])
@pytest.mark.parametrize(("fields", "is_linked"), [({}, True), ({"everyday": True}, False)])
def test_only_a_particular_quality_links_items_that_are_merely_related(history, fields, is_linked):
    related = fan(mean=np.clip(4.4 - np.arange(len(APPLIANCE)), 0, 1))  # a cosine of 0.68
    assert bool(links(plan_of(history(related, kettle(highlight(QUIET, 20, **fields)))))) == is_linked


def test_a_particular_topic_is_not_linked_to_an_everyday_one():
    assert not links(plan_of(liked(fan(highlight(QUIET, 8, "sku-77", everyday=True)))))


@pytest.mark.parametrize("history", [liked, praised])
def test_no_link_is_sensitive(history):
    for asked in (history(fan(delicate=True)), history(fan(), kettle(highlight(QUIET, 20, health=True)))):
        plan = plan_of(asked)
        assert plan.highlights and not links(plan)


@pytest.mark.parametrize("history", [liked, praised])
@pytest.mark.parametrize("topic", ["", "silence"])
def test_like_vectors_are_not_enough_without_the_same_topic(history, topic):
    assert not links(plan_of(history(fan(), kettle(highlight(QUIET, 20, topic=topic)))))


def test_a_topic_in_the_earlier_title_makes_a_link_that_claims_only_the_deed():
    plan = plan_of(liked(fan(highlight(LEAKS, 8, "sku-77"), title="Silent Motor Fan")))
    text, _, claims = word_plan(plan, 0)
    assert text.startswith("You rated Silent Motor Fan highly, and this one is praised for its motor.")
    assert [each.text for each in claims if each.about == "user"] == ["You rated Silent Motor Fan highly."]


def test_a_point_that_is_not_told_can_still_be_linked_by_its_topic():
    plan = plan_of(liked(fan(), kettle(highlight(GRIP, 30, merit=5), highlight(QUIET, 20, risk=0.12))))
    text, _, claims = word_plan(plan, 0)
    assert text == f"{LIKE.format('rated highly')} 30 reviewers say {GRIP}."
    assert "quiet" not in " ".join(each.text for each in claims)


def test_a_link_names_the_wider_of_two_topics():
    (link,) = links(plan_of(liked(fan(), kettle(highlight(QUIET, 20, topic="copper motor")))))
    assert link.topic == "motor"


def test_a_blocked_word_is_no_topic(workspace):
    asked = liked(
        fan(highlight(QUIET, 8, "sku-77", topic="hush")), kettle(highlight(QUIET, 20, topic="hush"))
    )
    assert links(plan_of(asked, load_policy(workspace)))
    update_blocks(workspace.store, {"word": ["hush"]}, {})
    plan = plan_of(asked, load_policy(workspace))
    assert plan.highlights and not links(plan)


def test_a_topic_that_no_editor_has_seen_is_withheld():
    seen, unseen = highlight(QUIET, 20), highlight(GRIP, 20, topic="comfort")
    approves = {each.id: wording_of(each) for each in (seen, unseen)}
    approval = SimpleNamespace(action="approve_item", target="", approves=approves, has_lost_ground=False)
    shown = Overlay([approval], approved_only=True).shown([seen, unseen])
    assert [each.topic for each in shown.values()] == ["motor", ""]


@pytest.mark.parametrize(
    ("history", "blocked"),
    [
        (liked, {"item": ["sku-77"]}),
        (liked, {"word": ["desk"]}),
        (liked, {"review": ["mine"]}),
        (liked, {"review": [f"sku-77-0-{at}" for at in range(7)]}),
        (praised, {"item": ["sku-77"]}),
        (praised, {"review": ["sku-77-0-0"]}),
    ],
)
def test_nothing_blocked_makes_a_link(workspace, history, blocked):
    assert links(plan_of(history(fan()), load_policy(workspace)))
    update_blocks(workspace.store, blocked, {})
    plan = plan_of(history(fan()), load_policy(workspace))
    assert plan.highlights and not links(plan)


def test_a_complaint_links_only_to_the_shoppers_own_and_names_no_item():
    item, earlier = kettle(highlight(GRIP, 30), highlight(LEAKS, 4)), fan(highlight(LEAKS, 8, "sku-77"))
    assert not links(plan_of(liked(earlier, item)))
    text = word_plan(plan_of(pair(item, shopper(LEAKS), [bought(earlier, 2)])), 0).text
    assert text.endswith(f"Since you have minded this before, note that four of 100 reviewers say {LEAKS}.")


def test_a_complaint_on_the_same_topic_must_be_the_same_complaint():
    asked = pair(kettle(highlight(GRIP, 30), highlight(LEAKS, 4)), shopper(LEAKS), [bought(fan(), 2)])
    assert links(plan_of(asked)) and not links(plan_of(asked, holds=lambda _: False))
