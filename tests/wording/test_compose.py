"""The composed text, and the explanation that is made from it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rexha_backend.types import Query
from rexha_backend.wording.compose import NUM_STYLES, compose, style_of, word_plan
from rexha_backend.wording.explanation import composed_explanation
from tests.planning.made import GRIP, LEAKS, QUICK, QUIET, link, made_plan, planned, planned_fact, plans

FULL = made_plan(
    reviews=1200,
    highlights=(planned(QUIET, 31, link("rated")), planned(GRIP, 12), planned(QUICK, 3)),
    drawback=planned(LEAKS, 140),
    caveats=(planned(LEAKS, 140),),
)
LENGTHS = st.integers(40, 130) | st.integers(40, 1000)


def composed(plan, max_length=1000, item_id="kettle"):
    query = Query(item_id=item_id, max_length=max_length)
    return composed_explanation(plan.model_copy(update={"query": query}))


def test_a_whole_plan_reads_as_english():
    assert word_plan(FULL, 0).text == (
        "Like Desk Fan, which you rated highly, this one is praised for its motor. "
        "31 reviewers say the motor is quiet. "
        "Some add that the handle is easy to hold and that it boils a litre in 3 minutes. "
        "However, 140 of 1,200 reviewers say the lid does not seal."
    )


def test_a_vague_count_is_not_said_twice():
    doubted = [planned(each, 3).model_copy(update={"doubtful": 1}) for each in (QUIET, GRIP, LEAKS)]
    plan = made_plan(reviews=15, highlights=tuple(doubted[:2]), drawback=doubted[2])
    assert word_plan(plan, 0).text == (
        f"Reviewers say {QUIET}. Some add that {GRIP}. However, a few of the 15 reviewers say {LEAKS}."
    )
    assert word_plan(made_plan(highlights=(doubted[0],)), 0).text == f"Some reviewers say {QUIET}."


def test_the_title_gives_it_something_to_refer_to_where_there_is_room():
    plan = made_plan(title="Swift Kettle", highlights=(planned(QUICK, 3),))
    assert composed(plan).text == f"Three reviewers of Swift Kettle say {QUICK}."
    assert "Swift" not in composed(plan, 60).text and QUICK in composed(plan, 60).text.lower()


@given(plans(), LENGTHS, st.text("abc", min_size=1))
def test_any_length_gives_a_text_within_it_whose_claims_are_cited(plan, max_length, item_id):
    explanation = composed(plan, max_length, item_id)
    assert 0 < len(explanation.text) <= max_length and 0 < len(explanation.label) <= 40
    assert (explanation.source, explanation.notice) == ("extractive", "")
    assert explanation.claims and all(claim.evidence for claim in explanation.claims)
    cited = {index for each in (*explanation.claims, *explanation.caveats) for index in each.evidence}
    assert cited == set(range(len(set(explanation.evidence))))


@given(plans(), LENGTHS, st.integers(0, NUM_STYLES - 1))
def test_the_claims_are_what_the_text_says(plan, max_length, style):
    text, _, claims = compose(plan, style, max_length)
    lead, *others = plan.highlights
    assert lead.claim in claims and lead.label.rstrip("\u2026").lower() in text.lower()
    for each in filter(None, [*others, plan.drawback]):
        assert (each.claim in claims) == (each.statement in text.lower())
    assert any(claim.about == "user" for claim in claims) == ("you " in text.lower())
    assert ("steel" in text) == any(claim.evidence[0].kind == "fact" for claim in claims)


@given(plans(), LENGTHS, st.integers(0, NUM_STYLES - 1))
def test_the_drawback_outlasts_every_reason_but_the_first(plan, max_length, style):
    claims = compose(plan, style, max_length).claims
    if plan.drawback and plan.drawback.claim not in claims:
        assert list(claims) == [plan.highlights[0].claim]
    assert compose(plan, style, 1000) == word_plan(plan, style)


def test_a_drawback_without_room_is_still_a_caveat():
    explanation = composed(FULL, 40)
    (caveat,) = explanation.caveats
    assert "lid" not in explanation.text
    assert (caveat.reviews, caveat.of_reviews) == (140, 1200)
    assert caveat.text == "140 of 1,200 reviewers say the lid does not seal."
    assert [explanation.evidence[index].quote for index in caveat.evidence] == ["The lid does not seal."]


@pytest.mark.parametrize(
    ("first", "second", "review_id", "expected"),
    [
        (31, 10, "b", "Many add"),
        (31, 9, "b", "Several add"),
        (31, 3, "b", "Some add"),
        (31, 1, "b", "One adds"),
        (1, 1, "b", "Another adds"),
        (1, 1, "a", "The same reviewer adds"),
    ],
)
def test_a_second_reason_names_who_gives_it(first, second, review_id, expected):
    plan = made_plan(
        highlights=(planned(QUIET, first, review_id="a"), planned(GRIP, second, review_id=review_id))
    )
    assert word_plan(plan, 0).text.endswith(f". {expected} that {GRIP}.")


def test_a_quote_is_marked_as_one_and_carries_no_count():
    plan = made_plan(
        reviews=50, highlights=(planned(QUIET, 31, quoted=True),), drawback=planned(LEAKS, 7, quoted=True)
    )
    assert composed(plan).text == (
        "A typical review says: \u201cThe motor is quiet.\u201d "
        "However, one of several such complaints reads: \u201cThe lid does not seal.\u201d"
    )


def test_a_slate_is_not_worded_all_alike():
    assert {style_of(f"item-{number}") for number in range(60)} == set(range(NUM_STYLES))
    plan = made_plan(highlights=(planned(QUIET, 31), planned(GRIP, 12)))
    assert len({word_plan(plan, style).text for style in range(NUM_STYLES)}) == NUM_STYLES


@given(LENGTHS)
def test_facts_alone_give_a_text_at_any_length(max_length):
    plan = made_plan(
        facts=(planned_fact("average rating", "1.4 out of 5"), planned_fact("material", "brushed steel"))
    )
    explanation = composed(plan, max_length)
    assert 0 < len(explanation.text) <= max_length and 0 < len(explanation.label) <= 40
    quotes = [explanation.evidence[claim.evidence[0]].quote for claim in explanation.claims]
    assert quotes and all(part in explanation.text.lower() for quote in quotes for part in quote.split(": "))


def test_an_empty_plan_gives_its_notice():
    explanation = composed(made_plan(notice="Nothing is known."))
    assert (explanation.source, explanation.text, explanation.label) == ("none", "", "")
    assert explanation.notice == "Nothing is known." and not explanation.personalised


@pytest.mark.parametrize(
    ("reviewers", "doubtful", "who", "share"),
    [
        (3, 0, "Three", "three of 40"),
        (3, 1, "Some", "a few of the 40"),
        (6, 4, "Some", "some of the 40"),
        (6, 3, "Several", "several of the 40"),
        (12, 6, "Many", "many of the 40"),
        (30, 10, "At least 14", "at least 14 of 40"),
        (30, 22, "Many", "many of the 40"),
        (14, 12, "Several", "several of the 40"),
        (14, 13, "Some", "some of the 40"),
    ],
)
def test_a_text_counts_only_on_sure_supporters(reviewers, doubtful, who, share):
    lead, drawback = (
        planned(each, reviewers).model_copy(update={"doubtful": doubtful}) for each in (QUIET, LEAKS)
    )
    text = word_plan(made_plan(reviews=40, highlights=(lead,), drawback=drawback), 0).text
    assert text == f"{who} reviewers say {QUIET}. However, {share} reviewers say {LEAKS}."
