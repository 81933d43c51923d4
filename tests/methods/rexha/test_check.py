"""The check of a generated text. Unless a test says otherwise, the entailment model agrees to anything."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rexha_backend.methods.rexha.check import checked, notes_told
from rexha_backend.methods.rexha.notes import Note, notes_of, plan_to_word
from rexha_backend.methods.rexha.phrasebook import shipped_phrasebook
from rexha_backend.methods.rexha.prompt import EXAMPLES
from rexha_backend.types import Query
from rexha_backend.wording.compose import NUM_STYLES, text_of, word_plan
from rexha_backend.wording.slots import UNFILLED
from tests.planning.made import GRIP, LEAKS, QUICK, QUIET, link, made_plan, planned, planned_fact, plans

PLAN = made_plan(
    reviews=120,
    highlights=(planned(QUIET, 31, link("bought")), planned(QUICK, 12), planned(GRIP, 5)),
    drawback=planned(LEAKS, 7),
)
LEAD = "The motor is quiet, say [n] reviewers."
FURTHER = f"Several add that {QUICK} and that {GRIP}."
DRAWBACK = "[m] of [all] reviewers report that the lid does not seal, though."
TEXT = f"{LEAD} {FURTHER} {DRAWBACK}"
STYLES = st.integers(0, NUM_STYLES - 1)


def agrees(pairs):
    return [True] * len(pairs)


def check(text, plan=PLAN):
    return checked(text, plan, agrees)


def passes(notes, text, entails=agrees):
    return bool(
        notes_told([Note.parse(each) for each in notes.split("\n")], text, shipped_phrasebook(), entails)
    )


@given(plans(written=True), STYLES)
def test_accepts_every_composed_text_with_its_slots(plan, style):
    assert check(text_of(plan, style, UNFILLED), plan) == word_plan(plan, style)


def test_code_fills_in_the_counts_and_the_title():
    assert check(TEXT).text == (
        "Like Desk Fan, which you bought, this one is praised for its motor. "
        "The motor is quiet, say 31 reviewers. "
        f"{FURTHER} Seven of 120 reviewers report that the lid does not seal, though."
    )
    assert not any(secret in str(notes_of(PLAN)) for secret in ("Desk Fan", "31", "7", "120"))


def test_further_points_have_the_weakest_of_their_speakers():
    assert [note.head for note in notes_of(PLAN)] == ["Praise, [n]", "Several", "Several", "Against"]
    assert check(TEXT.replace("Several", "Some")) and not check(TEXT.replace("Several", "Many"))


def test_further_points_may_be_left_out_and_are_then_not_claimed():
    claims = check(f"{LEAD} Several add that {GRIP}. {DRAWBACK}").claims
    said = [claim.text.lower().rstrip(".") for claim in claims if claim.about == "item"]
    assert said == [QUIET, GRIP, LEAKS]


FAULTS = {
    "a count of its own": ("[n]", "310"),
    "the right count, but not as a slot": ("[n]", "31"),
    "a second count": ("Several add", "40 add"),
    "counts in each other's places": ("[m] of [all]", "[all] of [m]"),
    "a count lent to another point": ("quiet,", f"quiet and {QUICK},"),
    "a changed number": ("3 minutes", "2 minutes"),
    "a title of its own": ("The motor", "Like Tower Fan, the motor"),
    "an unknown slot": ("The motor", "The [brand] motor"),
    "an added word": ("is quiet", "is very quiet"),
    "an added denial": ("is easy", "is not easy"),
    "an added sentence": (FURTHER, f"{FURTHER} It is waterproof."),
    "a repeated sentence": (FURTHER, f"{FURTHER} {FURTHER}"),
    "a stutter": ("is quiet", "is quiet quiet quiet"),
    "a dropped word": (" to hold", ""),
    "a dropped denial": ("does not seal", "does seal"),
    "words in another order": (GRIP, "the hold is easy to handle"),
    "swapped subjects": (TEXT, TEXT.replace("motor", "?").replace("lid", "motor").replace("?", "lid")),
    "no speaker": (", say [n] reviewers", ""),
    "several as one": ("Several add", "One adds"),
    "a verb that does not agree": ("Several add", "Several adds"),
    "a clause for a noun": ("add that", "praise"),
    "praise as a warning": ("add that", "warn that"),
    "a complaint as praise": ("report that", "like that"),
    "no lead": (f"{LEAD} ", ""),
    "no drawback": (f" {DRAWBACK}", ""),
    "a drawback that the shopper never minded": ("though", "which you have minded before"),
    "markup": ("quiet", "<b>quiet</b>"),
    "a line break": (f" {FURTHER}", f"\n{FURTHER}"),
    "cut short": ("though.", "though"),
    "nothing": (TEXT, ""),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_refuses_a_text_that_departs_from_the_plan(fault):
    assert check(TEXT.replace(*FAULTS[fault])) is None


MEAL = "Praise, [n]: the crust is thin and crisp\nSome: the dal is rich\nSome: the waiters are friendly"
PAN = "Praise, one: it is light\nAnother: the lid is tight"
WOK = "Praise, [n]: it is light\nSome: the lid is tight\nSome: it is easy to clean"
STAFF = "Praise, [n]: the staff are friendly and always look after you"
JUG = "Fact: care: dishwasher safe\nFact: material: stainless steel"
PRAISED = "[n] reviewers single out the thin, crisp crust."


@pytest.mark.parametrize(
    ("notes", "text", "is_served"),
    [
        (MEAL, f"{PRAISED} Others like the rich dal and the friendly waiters.", True),
        (MEAL, f"{PRAISED} Others like the friendly dal and the rich waiters.", False),
        (MEAL, "[n] reviewers find the crust thin and crisp.", True),
        (MEAL, "[n] reviewers praise the thin, crisp crust and the rich dal.", False),
        (MEAL, "Like the thin, crisp crust, say [n] reviewers.", False),
        (STAFF, "[n] reviewers find the staff friendly and always look after you.", False),
        (PAN, "One reviewer finds it light. Another likes the tight lid.", True),
        (PAN, "It is light. Another likes the tight lid.", False),
        (PAN, "One reviewer finds it light. The same reviewer likes the tight lid.", False),
        (WOK, "[n] reviewers find it light. Some add that the lid is tight and is easy to clean.", False),
        (JUG, "It is dishwasher safe and is made of stainless steel.", True),
        (JUG, "Its care is dishwasher safe. It is made of stainless steel.", False),
        (JUG, "It is made of dishwasher safe and is stainless steel.", False),
        (JUG, "It is dishwasher safe.", False),
        ("Fact: ingredients: milk, cocoa and more", "It is made with milk, cocoa and more.", True),
        ("Fact: ingredients: milk, cocoa and more", "It is made with milk and cocoa and more.", False),
        ("Fact: director: Ada Lind", "It is directed by Ada Lind.", True),
        ("Fact: director: Al Lind Jr.", "It is directed by Al Lind Jr.", True),
        ("Fact: colour: red and blue", "It comes in red and blue.", True),
        ("Fact: colour: red and blue", "It comes in red, blue.", False),
        ("Fact: director: Ada Lind", "It stars Ada Lind.", False),
        ("Fact: grind settings: 40", "It has 40 grind settings.", True),
        ("Fact: grind settings: 40", "It has 400 grind settings.", False),
        ("Fact: foldable: yes", "It is foldable.", True),
        ("Fact: foldable: yes", "It is not foldable.", False),
    ],
)
def test_natural_rewordings_pass_and_false_ones_do_not(notes, text, is_served):
    assert passes(notes, text) == is_served


@given(plans(written=True), STYLES, st.data())
def test_no_word_can_be_added(plan, style, data):
    words = text_of(plan, style, UNFILLED).split()
    added = data.draw(st.sampled_from(["never", "cheap", "77", "Acme"]))
    words.insert(data.draw(st.integers(0, len(words))), added)
    assert check(" ".join(words), plan) is None


@pytest.mark.parametrize("doubted", ["The thin, crisp crust.", "The crust is thin and crisp."])
def test_a_rewording_and_its_note_must_entail_each_other(doubted):
    def entails(pairs):
        return [claim != doubted for _, claim in pairs]

    assert passes(MEAL, PRAISED) and not passes(MEAL, PRAISED, entails)


@pytest.mark.parametrize(("notes", "text"), EXAMPLES)
def test_the_prompts_examples_pass_the_check(notes, text):
    assert passes(notes, text)


def test_a_description_is_copied_and_never_reaches_the_generator():
    described = planned_fact("description", "A kettle for two.").model_copy(update={"quoted": True})
    plan = made_plan(facts=(described, planned_fact("material", "steel")))
    assert notes_of(plan) == [Note("Fact", "material: steel")]
    assert check("It is made of steel.", plan).text == f"{described.claim.text} It is made of steel."
    assert plan_to_word(made_plan(facts=(described,))) is None


def test_the_generator_is_given_only_what_there_is_room_for():
    short = plan_to_word(PLAN.model_copy(update={"query": Query(item_id="kettle", max_length=170)}))
    assert [note.text for note in notes_of(short)] == [QUIET, LEAKS]


def test_words_are_barred_only_where_a_note_cannot_follow_them():
    barred = shipped_phrasebook().dead_ends
    assert barred([Note("Praise, [n]", QUIET)]) == [] and "praise" in barred([Note("Praise, [n]", QUICK)])


@pytest.mark.parametrize(
    "changes",
    [
        {"highlights": ()},
        {"highlights": (planned(QUIET, 31, quoted=True),)},
        {"drawback": planned(LEAKS, 14, quoted=True)},
        {"highlights": (planned("it suits [all] tastes", 31),)},
    ],
)
def test_quotes_and_false_slots_never_reach_the_generator(changes):
    assert plan_to_word(PLAN) and not plan_to_word(PLAN.model_copy(update=changes))
