"""The check of a generated text. Unless a test says otherwise, the entailment model agrees to anything."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rexha_backend.methods.rexha.check import checked
from rexha_backend.methods.rexha.prompt import EXAMPLES, SLOT, can_generate, slots, with_slots, written_plan
from rexha_backend.wording.compose import NUM_STYLES, word_plan
from tests.planning.made import GRIP, LEAKS, QUICK, QUIET, link, made_plan, planned, planned_fact, plans

PLAN = made_plan(
    reviews=120,
    highlights=(planned(QUIET, 31, link("bought")), planned(GRIP, 12), planned(QUICK, 1)),
    drawback=planned(LEAKS, 14),
)
LEAD = "As with [item], which you bought, the motor is quiet, say [n] reviewers."
SECOND, THIRD = "Many add that the handle is easy to hold.", "One adds that it boils a litre in 3 minutes."
DRAWBACK = "However, [m] of [all] reviewers say the lid does not seal."
TEXT = f"{LEAD} {SECOND} {THIRD} {DRAWBACK}"
STYLES = st.integers(0, NUM_STYLES - 1)


def check(text, plan=PLAN):
    return checked(text, plan, lambda pairs: [True] * len(pairs))


@given(plans(written=True), STYLES)
def test_accepts_every_composed_text_with_its_slots(plan, style):
    wording = word_plan(plan, style)
    text = with_slots(wording.text, plan)
    assert can_generate(plan) and SLOT.findall(text) == list(slots(plan))
    assert check(text, plan) == wording


def test_code_fills_in_the_counts_and_the_title():
    assert check(TEXT).text == (
        "As with Desk Fan, which you bought, the motor is quiet, say 31 reviewers. "
        f"{SECOND} {THIRD} However, 14 of 120 reviewers say the lid does not seal."
    )
    assert not any(secret in written_plan(PLAN) for secret in ("Desk Fan", "31", "14", "120"))


def test_later_reasons_may_be_left_out_and_are_then_not_claimed():
    claims = check(f"{LEAD} {THIRD} {DRAWBACK}").claims
    assert [claim.text.lower().rstrip(".") for claim in claims if claim.about == "item"] == [
        QUIET,
        QUICK,
        LEAKS,
    ]


FAULTS = {
    "a count of its own": ("[n]", "310"),
    "the right count, but not as a slot": ("[n]", "31"),
    "a second count": ("Many add", "40 add"),
    "counts in each other's places": ("[m] of [all]", "[all] of [m]"),
    "a changed number": ("3 minutes", "2 minutes"),
    "a title of its own": ("[item]", "Tower Fan"),
    "an unknown slot": ("the motor", "the [brand] motor"),
    "another deed": ("bought", "rated highly"),
    "an added word": ("is quiet", "is very quiet"),
    "an added denial": ("is easy", "is not easy"),
    "an added sentence": (SECOND, f"{SECOND} It is waterproof."),
    "a repeated sentence": (SECOND, f"{SECOND} {SECOND}"),
    "a stutter": ("is quiet", "is quiet quiet quiet"),
    "a dropped word": (" to hold", ""),
    "a dropped denial": ("does not seal", "does seal"),
    "no speaker": (", say [n] reviewers", ""),
    "one as many": ("One adds", "Many add"),
    "many as one": ("Many add", "One adds"),
    "swapped speakers": (f"{SECOND} {THIRD}", f"One adds that {GRIP}. Many add that {QUICK}."),
    "swapped statements": (f"{QUIET}, say [n] reviewers. {SECOND}", f"{GRIP}, say [n] reviewers."),
    "no lead": (f"{LEAD} ", ""),
    "no drawback": (f" {DRAWBACK}", ""),
    "praise for the drawback": (LEAKS, GRIP),
    "a drawback that the shopper never minded": ("However,", "Since you have minded this before:"),
    "markup": ("quiet", "<b>quiet</b>"),
    "a line break": (f" {SECOND}", f"\n{SECOND}"),
    "cut short": ("seal.", "seal"),
    "nothing": (TEXT, ""),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_refuses_a_text_that_departs_from_the_plan(fault):
    assert check(TEXT.replace(*FAULTS[fault])) is None


@given(plans(written=True), STYLES, st.data())
def test_no_word_can_be_added(plan, style, data):
    words = with_slots(word_plan(plan, style).text, plan).split()
    added = data.draw(st.sampled_from(["never", "cheap", "77", "Acme"]))
    words.insert(data.draw(st.integers(0, len(words))), added)
    assert check(" ".join(words), plan) is None


def test_the_right_words_in_the_wrong_order_are_left_to_the_entailment_model():
    asked = []

    def entails(pairs):
        asked.extend(pairs)
        return [claim.lower().rstrip(".") in premise.lower() for premise, claim in pairs]

    assert checked(TEXT, PLAN, entails)
    assert " ".join(premise for premise, _ in asked) == check(TEXT).text
    assert checked(TEXT.replace(GRIP, "the hold is easy to handle"), PLAN, entails) is None


def test_the_prompts_examples_pass_the_check():
    examples = [
        made_plan(
            highlights=(
                planned("the light is bright enough to read by", 9),
                planned("the switch feels solid", 5),
            )
        ),
        made_plan(
            reviews=40,
            highlights=(planned("it stays warm in snow", 9, link("rated")),),
            drawback=planned("the laces fray", 6),
        ),
        made_plan(highlights=(planned("the mat is thick", 1), planned("it rolls up small", 1))),
        made_plan(
            highlights=(
                planned("the tea is smooth", 2, link("praised")),
                planned("it smells of fresh mint", 10),
            )
        ),
    ]
    for plan, (request, reply) in zip(examples, EXAMPLES, strict=True):
        assert written_plan(plan) == request and check(reply, plan)


@pytest.mark.parametrize(
    "changes",
    [
        {"highlights": ()},
        {"highlights": (planned(QUIET, 31, quoted=True),)},
        {"drawback": planned(LEAKS, 14, quoted=True)},
        {"facts": (planned_fact("material", "steel"),)},
        {"highlights": (planned("it suits [all] tastes", 31),)},
    ],
)
def test_quotes_facts_and_false_slots_never_reach_the_generator(changes):
    assert can_generate(PLAN) and not can_generate(PLAN.model_copy(update=changes))
