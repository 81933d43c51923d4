"""What a text leaves out, or says more softly, because it may be wrong or would read badly."""

from dataclasses import replace

import pytest

from rexha_backend.planning.planner import SAFE
from rexha_backend.wording.compose import word_plan
from tests.planning.made import GRIP, LEAKS, QUICK, QUIET, RUSTS, highlight, kettle, pair, plan_of


def doubted(statement, authors):
    """Only its first author plainly makes it."""
    made = highlight(statement, authors)
    first, *others = made.sources
    return made.model_copy(update={"sources": (first, *(each._replace(sure=False) for each in others))})


def told(*highlights, reviews=12):
    return [each.statement for each in plan_of(pair(kettle(*highlights, reviews=reviews))).highlights]


def test_praise_that_only_one_may_give_is_credited_to_one_and_comes_last():
    plan = plan_of(pair(kettle(doubted(QUIET, 3), reviews=12)))
    assert word_plan(plan, 0).text == f"One reviewer says {QUIET}."
    assert told(doubted(QUIET, 4), highlight(GRIP, 2)) == [GRIP, QUIET]


def test_a_risky_point_follows_no_other_and_leads_only_for_want_of_one():
    risky = highlight(QUIET, 4, risk=2 * SAFE)
    assert (told(risky, highlight(GRIP, 3)), told(risky)) == ([GRIP], [QUIET])
    assert told(highlight(QUIET, 1, risk=SAFE), highlight(GRIP, 3)) == [GRIP, QUIET]


def test_one_authors_praise_does_not_open_the_text_of_an_item_that_divides_people():
    item = kettle(highlight(QUIET, 1), highlight(LEAKS, 5), reviews=12)
    divided = replace(item, tally=item.tally.model_copy(update={"ratings": {2.0: 6, 5.0: 6}}))
    plan = plan_of(pair(divided))
    assert (plan.fit, [each.statement for each in plan.highlights]) == ("mixed", [LEAKS])


def test_two_complaints_are_a_caveat_and_not_yet_widespread():
    for complaint, is_told in (
        (highlight(LEAKS, 2), False),
        (doubted(LEAKS, 4), False),
        (highlight(LEAKS, 3), True),
    ):
        plan = plan_of(pair(kettle(highlight(GRIP, 5), complaint, reviews=12)))
        assert plan.caveats and bool(plan.drawback) == is_told


def test_it_comes_before_another_subject():
    assert told(highlight(GRIP, 6), highlight(QUICK, 4)) == [QUICK, GRIP]


@pytest.mark.parametrize(
    ("first", "second", "both"),
    [
        (QUIET, "the handle is quiet", False),
        ("the motor runs very quietly", "the handle is very cool", True),
        ("they are quiet", "they feel solid", True),
    ],
)
def test_two_reasons_may_share_a_word_but_do_not_end_alike(first, second, both):
    item = kettle(highlight(QUIET, 6), highlight(GRIP, 4))
    said = zip(item.tally.highlights, (first, second), strict=True)
    reworded = tuple(each.model_copy(update={"statement": statement}) for each, statement in said)
    plan = plan_of(pair(replace(item, tally=item.tally.model_copy(update={"highlights": reworded}))))
    assert [each.statement for each in plan.highlights] == [first, second][: 1 + both]


def test_one_authors_praise_stays_if_the_text_has_no_drawback():
    item = kettle(highlight(QUIET, 1), doubted(LEAKS, 2), reviews=12)
    divided = replace(item, tally=item.tally.model_copy(update={"ratings": {2.0: 6, 5.0: 6}}))
    plan = plan_of(pair(divided))
    assert (plan.fit, [each.statement for each in plan.highlights], plan.drawback) == ("mixed", [QUIET], None)


@pytest.mark.parametrize(("risk", "wanted"), [(0.1, [LEAKS, RUSTS]), (0.3, [LEAKS])])
def test_a_warning_has_a_second_complaint_only_if_that_is_likely_sound(risk, wanted):
    item = kettle(highlight(LEAKS, 30), highlight(RUSTS, 9, risk=risk), stars=1)
    assert [each.statement for each in plan_of(pair(item)).highlights] == wanted
