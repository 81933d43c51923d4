"""What is learnt from descriptions, and what survives of a text. The films and people are invented."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rexha_backend.methods.knowrec.check import checked
from rexha_backend.methods.knowrec.entries import entries
from rexha_backend.methods.knowrec.lexicon import Lexicon, learn_lexicon
from rexha_backend.methods.knowrec.targets import target_of
from rexha_backend.retrieval.entailment import Entailment
from rexha_backend.settings import load_settings
from tests.methods.knowrec.tiny import chairs

DIRECTED = "<title> is a <value> <value> film directed by <value>"
LEXICON = Lexicon(
    frames={
        DIRECTED: [{"year"}, {"genre"}, {"director"}],
        DIRECTED.replace("<value> film", "<value> cult film"): [{"year"}, {"genre"}, {"director"}],
        "it was written and directed by <value>": [{"director", "writer"}],
        "it was directed by <value> and written by <value>": [{"director"}, {"writer"}],
        "it stars <value>": [{"starring"}],
        "it was released by <value>": [{"distributor"}],
    },
    kinds={"film"},
    aliases={"romantic": "Romance"},
)
FACTS = [
    ("year", "1994"),
    ("genre", "Romance"),
    ("genre", "Adventure"),
    ("director", "Ann Reyes"),
    ("starring", "Tom Ito"),
    ("starring", "Uma Vale"),
    ("writer", "Ann Reyes"),
    ("writer", "J. K. Moss"),
    ("distributor", "Harbor Bros."),
]
OPENING = "Salt Road is a 1994 romantic adventure film directed by Ann Reyes."


def credulous(pairs):
    return [True] * len(pairs)


@pytest.fixture(scope="module")
def entails():
    settings = load_settings(threads=1)
    return Entailment(settings.verifier, settings).entails


def kept(text, entails=credulous, lexicon=LEXICON):
    return " ".join(each.worded("Salt Road") for each in checked(text, "Salt Road", FACTS, lexicon, entails))


@pytest.mark.parametrize(
    "text",
    [
        OPENING,
        "It was written and directed by Ann Reyes.",
        "It was written by J. K. Moss and Ann Reyes. It was released by Harbor Bros. It stars Tom Ito.",
    ],
)
def test_a_true_text_is_kept_whole(text, entails):
    assert kept(text, entails) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (OPENING.replace("1994", "1994 American"), OPENING),
        (OPENING.replace("1994", "1995"), ""),
        (OPENING.replace("Salt", "Sand"), ""),
        (OPENING.replace("Ann Reyes", "Tom Ito"), OPENING),
        ("It stars Tom Ito, Max Dunn, and Uma Vale.", "It stars Tom Ito and Uma Vale."),
        ("It stars Ann Reyes and Tom Ito.", "It stars Tom Ito."),
        ("It stars Tom Ito, Uma Va", "It stars Tom Ito."),
        ("It stars Tom Ito and Tom Ito. It stars Tom Ito.", "It stars Tom Ito."),
        ("It stars Tom Ito and won 3 awards. It stars Uma Vale.", "It stars Uma Vale."),
        (
            "It was written and directed by J. K. Moss.",
            "It was directed by Ann Reyes and written by J. K. Moss and Ann Reyes.",
        ),
        ("It was released by Tom Ito.", "It stars Tom Ito."),
        (
            "It was released by Tom Ito. It stars Uma Vale.",
            "It was released by Harbor Bros. It stars Uma Vale.",
        ),
        (
            "It was directed by Ann Reyes and written by Ann Reyes.",
            "It was written and directed by Ann Reyes.",
        ),
        ("It was not directed by Ann Reyes.", ""),
        ("It is a film. , and . by", ""),
    ],
)
def test_names_numbers_and_roles_are_tested_without_a_model(text, expected):
    assert kept(text) == expected


def test_a_common_frame_must_still_follow_from_the_facts(entails):
    text = OPENING.replace("film", "cult film")
    assert (kept(text), kept(text, entails)) == (text, "")


def test_a_lexicon_of_release_0_2_0_still_passes_true_sentences(entails):
    stored = """{"kinds": ["film"], "modifiers": ["genre", "year"], "aliases": {"romantic": "Romance"},
        "cues": {"directed by": "director", "written by": "writer", "stars": "starring"}}"""
    text = f"{OPENING.replace('1994', '1994 American')} The film stars J. K. Moss and Tom Ito as Max. "
    text += "It follows Uma Vale. It was written and directed by J. K. Moss."
    assert kept(text, entails, Lexicon.model_validate_json(stored)) == f"{OPENING} The film stars Tom Ito."


PIECES = [*(value for _, value in FACTS), "It", "a", "and", ",", ".", "not", "7", "Max", "<value>", "\ua6680"]


@given(st.lists(st.sampled_from([*PIECES, "It stars", ". It was written by", "Salt Road is a"]), max_size=25))
def test_any_jumble_gives_only_cited_facts(pieces):
    for sentence in checked(" ".join(pieces), "Salt Road", FACTS, LEXICON, credulous):
        text = sentence.worded("Salt Road")
        assert sentence.facts and set(sentence.facts) <= set(FACTS)
        assert not {"not", "7", "Max"} & set(text.rstrip(".").replace(",", "").split())
        assert {value for _, value in FACTS if value in text} == {value for _, value in sentence.facts}


def test_the_lexicon_is_learnt_from_any_catalogue():
    relations = ("maker", "designer", "material")
    catalogue = [(c["description"], c["title"], [(r, c[r]) for r in relations]) for c in chairs()]
    lone = ("It was dreamt up by Bo Marsh.", "Perch", [("designer", "Bo Marsh")])
    frame = "<title> is a <value> chair designed by <value> and made by <value>"
    assert learn_lexicon([*catalogue, lone]) == Lexicon(
        frames={frame: [{"material"}, {"designer"}, {"maker"}]}, kinds={"chair"}
    )


def test_clauses_that_follow_one_frame_are_combined():
    facts = [("designer", "Ada Lind"), ("maker", "Norda"), ("seller", "Velka"), ("weight", "Light")]
    stem = "Perch is a chair designed by Ada Lind"
    texts = [f"{stem}.", f"{stem} and made by Norda.", f"{stem} and sold by Velka.", "It feels Light."]
    lexicon = learn_lexicon([(text, "Perch", facts) for text in texts * 3])
    target = target_of(("", "Perch", facts), lexicon, {"designer", "maker", "seller"}, credulous)
    assert target == f"{stem}, made by Norda, and sold by Velka."
    assert len(lexicon.frames) == len(texts) + 1


def test_a_target_takes_the_frame_most_like_all_descriptions():
    facts = [("material", "oak")]
    texts = ["It uses oak."] * 4 + ["The chair uses oak."] * 3 + ["The chair is new."] * 3
    lexicon = learn_lexicon([(text, "Perch", facts) for text in texts])
    assert target_of((texts[0], "Perch", facts), lexicon, {"material"}, credulous) == "The chair uses oak."


def test_a_target_has_no_sentence_without_a_new_name():
    facts = [("year", "1994"), ("genre", "War"), ("director", "Ann Reyes"), ("producer", "Ann Reyes")]
    target = target_of(("", "Salt Road", facts), LEXICON, {"director", "producer"}, credulous)
    assert target.count("Ann Reyes") == 1


def test_a_noun_that_fits_only_most_items_needs_the_title(entails):
    facts = [("material", "nylon"), ("maker", "Acme")]
    texts = [f"Ridge is a nylon {noun} made by Acme." for noun in ["backpack"] * 8 + ["tent"] * 4]
    lexicon = learn_lexicon([(text, "Ridge", facts) for text in texts])
    assert not checked(texts[0], "Ridge", facts, lexicon, entails)
    assert checked(texts[0].replace("Ridge", "Ridge Backpack"), "Ridge Backpack", facts, lexicon, entails)


def test_a_target_holds_only_facts_and_every_expected_relation(entails):
    text = "Salt Road is a 1994 American romantic cult film directed by Ann Reyes. A sailor drowns. "
    text += "It stars Tom Ito, Max Dunn, and Uma Vale as a thief."
    assert target_of((text, "Salt Road", FACTS), LEXICON, {"starring", "writer"}, entails) == (
        "Salt Road is a 1994 romantic film directed by Ann Reyes. It stars Tom Ito and Uma Vale. "
        "It was written by Ann Reyes and J. K. Moss."
    )


def test_facts_that_no_description_states_get_the_generators_frames(entails):
    facts = [("material", "oak"), ("blurb", "Sit well"), ("brand", "Norda")]
    target = target_of(("Take a seat!", "Perch", facts), Lexicon(), (), entails)
    assert target == "It is made of oak. It is from Norda."


def test_a_list_gives_its_entries_and_not_what_it_may_contain():
    value = "BASE: OATS, HONEY, DATES (DATES, RICE FLOUR), SEA SALT, OIL. MAY CONTAIN PEANUTS, SOY"
    prose = "A bar for long days out on the hill"
    found = entries([("ingredients", value), ("vegan", "yes"), ("blurb", prose), ("weight", "40 g")])
    assert [entry for _, entry in found] == ["honey", "dates", "sea salt", "40 g"]
    assert found["ingredients", "honey"] == ("ingredients", value)


def test_an_entry_that_repeats_an_earlier_one_is_left_out():
    value = "cherries, dark chocolate, black cherry, chocolate, rice flour, oat flour, sea salt"
    found = [entry for _, entry in entries([("ingredients", value)])]
    assert found == ["cherries", "dark chocolate", "rice flour", "oat flour", "sea salt"]
