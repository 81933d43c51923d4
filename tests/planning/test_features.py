"""Which features a text names, and what it calls the item."""

from dataclasses import replace

import numpy as np
import pytest

from rexha_backend.edits.overlay import Overlay
from rexha_backend.methods.rexha.check import completed
from rexha_backend.methods.rexha.notes import plan_to_word
from rexha_backend.planning.feature_lists import two_lists
from rexha_backend.planning.kind import usable_kind, with_kind
from rexha_backend.plugins import Policy
from rexha_backend.wording.compose import compose, feature_words, style_of, word_plan
from rexha_backend.words import words
from tests.planning.made import (
    FILTER,
    GRIP,
    LEAKS,
    QUICK,
    QUIET,
    RUSTS,
    SPOUT,
    bought,
    fan,
    feature,
    highlight,
    kettle,
    pair,
    plan_of,
    planned,
    shopper,
)

FEATURES = feature(SPOUT, 6), feature(FILTER, 3)


def text(item, style=0, **options):
    return word_plan(plan_of(pair(item, **options)), style).text


def test_features_follow_the_statements_and_precede_the_drawback():
    plan = plan_of(pair(kettle(highlight(QUIET, 20), highlight(LEAKS, 15), *FEATURES)))
    named = "There is also praise for the gooseneck spout, as well as the limescale filter."
    wording = word_plan(plan, 0)
    assert wording.text == f"20 reviewers say {QUIET}. {named} However, 15 of 100 reviewers say {LEAKS}."
    assert [len(each.evidence) for each in wording.claims] == [3] * 4
    named = feature_words(plan, style_of("kettle"))[0]
    assert completed("A is good. B is bad.", plan) == f"A is good. {named} B is bad."
    titled = plan.model_copy(update={"drawback": planned("the Dr. Ko lid leaks", 15)})
    assert (
        completed("A is good. The Dr. Ko lid leaks.", titled) == f"A is good. {named} The Dr. Ko lid leaks."
    )


@pytest.mark.parametrize("said", [QUIET, "the motor rattles"])
def test_a_feature_repeats_no_statement_and_contradicts_no_complaint(said):
    item = kettle(highlight(GRIP, 30), highlight(said, 20), feature("motor", 9))
    assert not plan_of(pair(item)).features


def test_a_feature_leads_if_the_statement_is_risky_or_the_shopper_asks_for_it():
    risky = plan_of(pair(kettle(highlight(QUIET, 20, risk=0.3), *FEATURES)))
    assert word_plan(risky, 0).text.startswith("Six reviewers praise the gooseneck spout.")
    assert not plan_to_word(risky)
    asked = plan_of(pair(kettle(highlight(QUIET, 20), *FEATURES), interests=(FILTER,)))
    assert (asked.highlights[0].statement, asked.highlights[0].why) == (FILTER, "interest")


def test_one_authors_feature_only_fills_a_short_text():
    lone = feature(FILTER, 1)
    assert FILTER in text(kettle(highlight(QUIET, 5), lone, reviews=12))
    assert FILTER not in text(kettle(highlight(QUIET, 5), highlight(GRIP, 4), FEATURES[0], lone, reviews=12))


def test_a_poor_fit_names_none():
    assert "spout" not in text(kettle(highlight(LEAKS, 30), *FEATURES, stars=1))


def test_a_shared_feature_makes_a_link_and_is_told_once():
    earlier = bought(fan(feature(FILTER, 4, "sku-77")), 5)
    told = text(kettle(highlight(QUIET, 20), *FEATURES), user=shopper(), past=[earlier])
    assert told.startswith(f"Like Desk Fan, which you rated highly, this one is praised for its {FILTER}.")
    assert told.count(FILTER) == told.count(SPOUT) == 1


@pytest.mark.parametrize("length", range(40, 200, 7))
def test_a_short_text_claims_only_the_features_that_it_names(length):
    wording = compose(plan_of(pair(kettle(highlight(QUIET, 20), highlight(GRIP, 9), *FEATURES))), 0, length)
    claimed = " ".join(each.text for each in wording.claims)
    assert len(wording.text) <= length
    assert all((name in claimed) == (name in wording.text) for name in (SPOUT, FILTER))


@pytest.mark.parametrize(
    ("kind", "lead", "wanted"),
    [
        ("this jug", QUICK, "say this jug boils a litre in 3 minutes. There is also praise"),
        ("this jug", QUIET, "This jug is also praised for its gooseneck"),
        ("these jugs", QUIET, "These jugs are also praised for their gooseneck"),
        ("these jugs", QUICK, "say these jugs boil a litre in 3 minutes. There is also praise"),
    ],
)
def test_the_kind_is_used_once_and_in_agreement(kind, lead, wanted):
    assert wanted in text(kettle(highlight(lead, 20), *FEATURES, kind=kind))


@pytest.mark.parametrize(("lead", "past"), [(QUICK, []), (QUIET, []), (QUIET, [bought(fan(), 5)])])
def test_the_kind_is_cited_by_the_claim_that_uses_it(lead, past):
    item = kettle(highlight(lead, 20), *FEATURES, kind="this jug")
    wording = word_plan(plan_of(pair(item, user=shopper(), past=past)), 0)
    [citing] = [claim for claim in wording.claims if "kind" in {each.id for each in claim.evidence}]
    [using] = [each for each in wording.text.split(". ") if "this jug" in each.lower()]
    assert words(citing.text)[-1] in using


def test_a_title_is_cited_where_it_is_told():
    wording = word_plan(plan_of(pair(kettle(highlight(QUICK, 20)))), 0)
    assert "of Swift Kettle" in wording.text and wording.claims[0].evidence[-1].quote == "title: Swift Kettle"


def test_unlike_features_are_not_paired():
    vectors = np.array([[1, 0, 0], [0, 1, 0], [0.8, 0, 0.6], [0, 0, -1], [0, 1, 0]])
    assert two_lists(range(5), vectors) == ([0, 2], [1, 4])


def saying(statement, kind):
    item = kettle(highlight(QUICK, 20), kind=kind)
    said = highlight(QUICK, 20).model_copy(update={"statement": statement})
    return replace(item, tally=item.tally.model_copy(update={"highlights": (said,)}))


def test_the_kind_does_not_stand_for_an_empty_it():
    assert "it is easy to get a table" in text(saying("it is easy to get a table", "this cafe"))


@pytest.mark.parametrize(
    ("statement", "wanted"),
    [
        ("it is easy to hold and light", "these picks are easy to hold and light"),
        ("it has a firm grip", "these picks have a firm grip"),
        ("it does not slip", "these picks do not slip"),
        ("it stretches", "these picks stretch"),
        ("it is thin and grips well", "it is thin and grips well"),
        ("it keeps its shape", "it keeps its shape"),
        ("it is thin and never slips", "it is thin and never slips"),
        ("it is thin and doesn't slip", "it is thin and doesn't slip"),
        ("it is thin; does not slip", "it is thin; does not slip"),
        ("it is easy to get a warm tone", "it is easy to get a warm tone"),
        ("it never slips", "it never slips"),
    ],
)
def test_a_plural_item_gets_a_plural_verb_only_if_the_whole_statement_then_agrees(statement, wanted):
    assert f" say {wanted}." in text(saying(statement, "these picks"))


def test_a_text_never_has_both_it_and_they():
    plan = plan_of(pair(kettle(highlight(QUICK, 20))))
    plan = plan.model_copy(update={"drawback": planned("it rusts and breaks", 15)})
    assert with_kind(plan, usable_kind(pair(kettle(kind="these jugs")), Policy({}))) == plan


def test_a_later_reason_names_the_kind_if_its_pronoun_has_nothing_to_refer_to():
    plan = plan_of(pair(kettle(highlight(QUIET, 30, merit=3), highlight(QUICK, 20), kind="these jugs")))
    assert "these jugs boil a litre" in word_plan(plan, 0).text


def test_no_editor_has_seen_the_kind():
    item = replace(kettle(highlight(QUICK, 20), kind="this jug"), overlay=Overlay(approved_only=True))
    assert "jug" not in text(item)


def test_a_wider_name_is_another_feature():
    assert feature(SPOUT, 3).shared_topic(feature(SPOUT, 3).model_copy(update={"topic": "spout"})) == ""


def test_a_linked_feature_that_leads_is_named_once():
    told = text(kettle(feature(FILTER, 6)), user=shopper(), past=[bought(fan(feature(FILTER, 4, "sku-77")))])
    assert told.endswith(f"this one is praised for its {FILTER}. Six reviewers say so.")


def test_the_best_reason_stays_first_if_the_kind_can_stand_for_the_seconds_it():
    reasons = highlight(QUIET, 30, merit=3), highlight(QUICK, 20)
    assert text(kettle(*reasons)).index(QUICK[3:]) < text(kettle(*reasons)).index(QUIET)
    assert f"{QUIET}. Many add that this jug boils" in text(kettle(*reasons, kind="this jug"))


def test_a_text_of_complaints_says_what_it_is_for_and_adds_no_quote_to_a_statement():
    told = text(kettle(highlight(LEAKS, 30), highlight(RUSTS, 20, quoted=True), stars=1))
    assert told == f"Before you choose this one: 30 reviewers say {LEAKS}."
