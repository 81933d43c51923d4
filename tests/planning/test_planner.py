"""Which highlights a shopper is told, and how fairly."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rexha_backend.edits.overlay import Overlay
from rexha_backend.planning.planner import MAX_CAVEATS, MAX_HIGHLIGHTS
from rexha_backend.plugins import load_policy
from rexha_backend.plugins.blocklist import update_blocks
from rexha_backend.store.edits import StoredEdit
from rexha_backend.wording.explanation import composed_explanation
from tests.planning.made import (
    GRIP,
    HEAVY,
    LEAKS,
    QUICK,
    QUIET,
    RATTLES,
    RUSTS,
    SHOPPER,
    SUBJECTS,
    agrees,
    bought,
    fan,
    highlight,
    kettle,
    pair,
    plan_of,
    shopper,
)

PRAISE = highlight(GRIP, 40), highlight(QUIET, 20), highlight(QUICK, 2)


def told(plan):
    return [planned.statement for planned in (*plan.highlights, plan.drawback) if planned]


def explained(asked):
    return composed_explanation(plan_of(asked))


def test_a_stranger_is_told_what_most_agree_on():
    assert told(plan_of(pair(kettle(*PRAISE)))) == [GRIP, QUIET]
    assert told(plan_of(pair(kettle(*PRAISE[:2], highlight(QUICK, 3))))) == [
        GRIP,
        QUICK,
        QUIET,
    ]  # "it" goes first


def test_a_pinned_complaint_is_told_however_rare():
    rare = highlight(LEAKS, 3)
    item = kettle(*PRAISE, rare, reviews=1000)
    pinned = replace(item, overlay=Overlay([StoredEdit("pin", "kettle", rare.id)])).edited()
    assert [LEAKS in told(plan_of(pair(each))) for each in (item, pinned)] == [False, True]


def test_they_is_not_left_to_mean_another_subject():
    vague = highlight(QUIET, 30).model_copy(update={"statement": "they run quietly"})
    item = replace(
        kettle(*PRAISE),
        tally=kettle(*PRAISE).tally.model_copy(update={"highlights": (PRAISE[0], vague, PRAISE[2])}),
    )
    assert told(plan_of(pair(item))) == [QUICK, GRIP]


def test_a_stated_interest_comes_before_agreement_and_links():
    history = shopper(QUIET), [bought(fan(), 5)]
    assert told(plan_of(pair(kettle(*PRAISE), *history)))[0] == QUIET
    assert told(plan_of(pair(kettle(*PRAISE), *history, interests=[QUICK])))[0] == QUICK


def test_each_highlight_says_why_it_was_chosen():
    def whys(*history, complaint=None, holds=agrees, **options):
        plan = plan_of(pair(kettle(*PRAISE, *filter(None, [complaint])), *history, **options), holds=holds)
        return [each.why for each in (plan.highlights[0], plan.drawback) if each]

    assert whys(complaint=highlight(LEAKS, 15)) == ["agreement", "widespread"]
    assert whys(complaint=highlight(LEAKS, 2, safety=True), interests=[QUICK]) == ["interest", "safety"]
    assert whys(shopper(QUIET, LEAKS), [bought(fan(), 5)], complaint=highlight(LEAKS, 3)) == ["own_words"] * 2
    assert whys(shopper(), [bought(fan(), 5)]) == ["past_item"]
    assert whys(shopper(), [bought(fan(), 5)], holds=lambda _: False) == ["past_item"]


def test_an_interest_that_no_highlight_meets_changes_nothing():
    usual = plan_of(pair(kettle(*PRAISE)))
    unmet = plan_of(pair(kettle(*PRAISE), interests=[HEAVY]))
    refused = plan_of(pair(kettle(*PRAISE), interests=[QUICK]), holds=lambda _: False)
    for plan in (unmet, refused):
        assert plan.model_copy(update={"query": usual.query}) == usual


@pytest.mark.parametrize("authors", [[1], [None, None]])
@pytest.mark.parametrize("reviews", [3, 100])
@pytest.mark.parametrize("stars", [1, 3, 5])
@pytest.mark.parametrize("safety", [False, True])
def test_one_strangers_complaint_appears_nowhere(authors, reviews, stars, safety):
    item = kettle(highlight(GRIP, 2), highlight(LEAKS, authors, safety=safety), reviews=reviews, stars=stars)
    for asked in (pair(item), pair(item, shopper(LEAKS), interests=[LEAKS])):
        assert "seal" not in explained(asked).model_dump_json()


def test_one_author_speaks_only_for_an_item_with_few_reviews():
    assert told(plan_of(pair(kettle(highlight(GRIP, 1), reviews=19)))) == [GRIP]
    assert told(plan_of(pair(kettle(highlight(GRIP, 1), reviews=20)))) == []


@pytest.mark.parametrize(
    ("authors", "safety", "is_caveat", "is_told"),
    [(2, False, False, False), (20, False, True, False), (150, False, True, True), (2, True, True, True)],
)
def test_a_complaints_place_follows_its_weight(authors, safety, is_caveat, is_told):
    plan = plan_of(pair(kettle(*PRAISE, highlight(LEAKS, authors, safety=safety), reviews=1000)))
    assert (bool(plan.caveats), LEAKS in told(plan)) == (is_caveat, is_told)
    assert plan.highlights[0].polarity > 0


@pytest.mark.parametrize(
    "concern", [{"user": shopper(LEAKS), "past": [bought(fan(), 2)]}, {"interests": [LEAKS]}]
)
def test_a_rare_complaint_is_told_to_those_it_matters_to(concern):
    item = kettle(*PRAISE, highlight(LEAKS, 3))
    assert plan_of(pair(item)).drawback is None
    assert plan_of(pair(item, **concern)).drawback.statement == LEAKS


def test_the_drawback_is_always_among_the_caveats():
    item = kettle(*PRAISE, highlight(RUSTS, 110), highlight(HEAVY, 110), highlight(LEAKS, 15), reviews=1000)
    earlier = fan(highlight(RUSTS, 8, "sku-77"), highlight(HEAVY, 8, "sku-77"))
    plan = plan_of(pair(item, shopper(LEAKS), [bought(earlier, 5)]))
    assert plan.drawback.statement == LEAKS and plan.drawback in plan.caveats


def test_a_text_never_contradicts_itself():
    assert told(plan_of(pair(kettle(*PRAISE, highlight(RATTLES, 15))))) == [QUICK, GRIP, RATTLES]


def test_fit_answers_to_a_widespread_fault_that_the_shopper_minds():
    item = kettle(*PRAISE, highlight(LEAKS, 15))
    assert plan_of(pair(item)).fit == "good"
    assert plan_of(pair(item, shopper(LEAKS), [bought(fan(), 2)])).fit == "mixed"


def test_a_harsh_shopper_cannot_make_a_well_loved_item_poor():
    plan = plan_of(pair(kettle(*PRAISE, stars=4), shopper(ratings={1: 50})))
    assert plan.predicted_rating < 3
    assert (plan.fit, told(plan)) == ("mixed", [GRIP, QUIET])


def test_a_badly_rated_item_is_not_praised():
    plan = plan_of(pair(kettle(*PRAISE, highlight(LEAKS, 30), stars=1), shopper(QUIET, ratings={5: 50})))
    assert (plan.fit, told(plan)) == ("poor", [LEAKS])


def test_the_shopper_is_not_their_own_reviewer():
    own, quoted = highlight(GRIP, [SHOPPER]), highlight(QUICK, [SHOPPER, 1], quoted=True)
    (planned,) = plan_of(
        pair(kettle(own, quoted, highlight(QUIET, [SHOPPER, 1]), reviews=5), shopper())
    ).highlights
    assert (planned.statement, [each.id for each in planned.claim.evidence]) == (QUIET, ["kettle-0-1"])


@pytest.mark.parametrize(
    ("first", "second", "speaker"), [(1, 1, "The same reviewer"), (1, 2, "Another"), (None, None, "Another")]
)
def test_one_person_is_never_two_reviewers(first, second, speaker):
    item = kettle(highlight(GRIP, [first]), highlight(QUIET, [second]), reviews=2)
    assert f". {speaker} " in explained(pair(item)).text


def test_a_block_lowers_a_count_and_drops_what_it_leaves_to_one_author(workspace):
    update_blocks(workspace.store, {"review": ["kettle-1-0", "kettle-0-0"]}, {})
    plan = plan_of(pair(kettle(highlight(GRIP, 5), highlight(QUIET, 2))), load_policy(workspace))
    assert [(planned.statement, planned.reviewers) for planned in plan.highlights] == [(GRIP, 4)]
    assert "kettle-1-0" not in plan.model_dump_json()


STATEMENTS = st.sampled_from(list(SUBJECTS))


@given(
    st.dictionaries(STATEMENTS, st.integers(1, 19)),
    st.sampled_from([19, 100]),
    st.integers(1, 5),
    st.lists(STATEMENTS, unique=True, max_size=3),
    st.lists(STATEMENTS, max_size=2),
)
def test_any_plan_is_short_counted_and_consistent(counts, reviews, stars, tastes, interests):
    item = kettle(*(highlight(*each) for each in counts.items()), reviews=reviews, stars=stars)
    plan = plan_of(pair(item, shopper(*tastes), interests=interests))
    assert len(plan.highlights) <= MAX_HIGHLIGHTS and len(plan.caveats) <= MAX_CAVEATS
    assert len({SUBJECTS[statement] for statement in told(plan)}) == len(told(plan))
    assert plan.fit != "poor" or all(planned.polarity < 0 for planned in plan.highlights)
    for planned in filter(None, [*plan.highlights, plan.drawback, *plan.caveats]):
        assert planned.reviewers == counts[planned.statement] and planned.claim.evidence
        assert planned.reviewers > 1 or (planned.polarity > 0 and reviews < 20)
