"""What survives of a generated description. The films and people are invented."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rexha_backend.methods.knowrec.grounding import ground
from rexha_backend.methods.knowrec.lexicon import Lexicon, learn_lexicon
from rexha_backend.methods.knowrec.targets import focus
from tests.methods.knowrec.tiny import chairs

LEXICON = Lexicon(
    kinds=frozenset({"film"}),
    cues={
        "directed by": "director",
        "written by": "writer",
        "starring": "cast",
        "stars": "cast",
        "released by": "studio",
    },
    modifiers=frozenset({"year", "genre"}),
    aliases={"romantic": "Romance"},
)
FACTS = [
    ("director", "Ann Reyes"),
    ("writer", "Ann Reyes"),
    ("writer", "J. K. Moss"),
    ("cast", "Tom Ito"),
    ("cast", "Uma Vale"),
    ("studio", "Harbor Bros."),
    ("year", "1994"),
    ("genre", "Romance"),
    ("genre", "Adventure"),
]


def kept(text, room=500):
    return " ".join(sentence.text for sentence in ground(text, "Salt Road", FACTS, LEXICON, room))


@pytest.mark.parametrize(
    "text",
    [
        "Salt Road is a 1994 romantic adventure film written and directed by Ann Reyes.",
        "It was written by J. K. Moss and Ann Reyes. It was released by Harbor Bros. It stars Tom Ito.",
        "Directed by Ann Reyes, the film stars Tom Ito and Uma Vale.",
    ],
)
def test_a_true_text_is_kept_whole(text):
    assert kept(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Salt Road is a 1995 American adventure film.", "Salt Road is an adventure film."),
        ("Salt Road is a 1994 romantic-horror film.", "Salt Road is a 1994 film."),
        ("It stars Tom Ito, Max Dunn, and Uma Vale.", "It stars Tom Ito and Uma Vale."),
        ("It stars Ann Reyes and Tom Ito.", "It stars Tom Ito."),
        ("It stars Tom Ito Jr and Uma Vale as a thief.", "It stars Uma Vale."),
        ("It was written and directed by J. K. Moss.", "It was written by J. K. Moss."),
        (
            "It is a 1994 film directed by Tom Ito and starring Uma Vale.",
            "It is a 1994 film starring Uma Vale.",
        ),
        ("It stars Tom Ito and won 3 awards. It stars Tom Ito.", "It stars Tom Ito."),
        ("It stars Tom Ito, Uma Va", "It stars Tom Ito."),
        ("It is a 1994 film directed by Max Dunn and stars Tom Ito.", "It is a 1994 film and stars Tom Ito."),
        ("It is a 1994 film loosely based on a book.", "It is a 1994 film."),
        ("It stars Tom Ito, along with Uma Vale.", "It stars Tom Ito."),
        ("It stars Tom Ito and Uma Vale impersonators.", "It stars Tom Ito."),
        ("It is a 1994 film festival directed by Ann Reyes.", ""),
        ("It was directed for Ann Reyes.", ""),
        ("It was directed by Tom Ito.", ""),
        ("It was not directed by Ann Reyes.", ""),
        ("Tom Ito directed it.", ""),
        ("Sand Road is a 1994 film directed by Ann Reyes.", ""),
        ("Directed by Ann Reyes, it follows a sailor.", ""),
        ("It is a sequel directed by Ann Reyes.", ""),
        ("It is a film. , and . by", ""),
    ],
)
def test_what_the_facts_do_not_say_is_cut(text, expected):
    assert kept(text) == expected


def test_a_sentence_ends_at_the_last_clause_that_fits():
    text = "Salt Road is a 1994 film directed by Ann Reyes and starring Tom Ito."
    assert kept(text, 60) == "Salt Road is a 1994 film directed by Ann Reyes."


PIECES = [
    *LEXICON.cues,
    *(value for _, value in FACTS),
    *["It", "is", "was", "a", "and", ",", ".", "by", "film", "not", "7", "Max"],
    "Salt Road",
]


@given(
    st.lists(st.sampled_from([*PIECES, "It stars", "It was directed by", "It is a"]), max_size=25),
    st.integers(0, 99),
)
def test_any_jumble_gives_only_cited_facts(pieces, room):
    sentences = ground(" ".join(pieces), "Salt Road", FACTS, LEXICON, room)
    assert len(" ".join(sentence.text for sentence in sentences)) <= room
    for text, facts, _ in sentences:
        assert facts and set(facts) <= set(FACTS)
        assert not {"not", "7", "Max"} & set(text.rstrip(".").replace(",", "").split())
        assert {value for _, value in FACTS if value in text} == {value for _, value in facts}


def test_the_lexicon_is_learnt_from_any_catalogue():
    relations = ("maker", "designer", "material")
    lexicon = learn_lexicon(
        [(c["description"], c["title"], [(r, c[r]) for r in relations]) for c in chairs()]
    )
    assert lexicon == Lexicon(
        kinds=frozenset({"chair"}),
        cues={"designed by": "designer", "made by": "maker"},
        modifiers=frozenset({"material"}),
    )


def test_a_target_loses_plots_and_strangers():
    text = "Salt Road is a film of May 3, 1994. A sailor drowns.\n"
    text += "It stars Tom Ito, Max Dunn, and Uma Vale as a thief."
    expected = "Salt Road is a film of May 3, 1994. It stars Tom Ito and Uma Vale as a thief."
    assert focus(text, "Salt Road", FACTS) == expected


def test_a_number_never_loses_its_unit():
    lexicon = Lexicon(
        kinds=frozenset({"laptop"}), cues={"weighs": "weight"}, modifiers=frozenset({"screen", "ram"})
    )
    facts = [("weight", "1"), ("screen", "13"), ("ram", "43")]
    for text in ("It weighs 1 kg.", "It weighs 1,200 g.", "It is a 43 inch 13 gigabyte laptop."):
        assert ground(text, "Slate", facts, lexicon, 99) == []


def test_a_word_that_fits_only_most_items_is_not_trusted():
    nouns = ["waterproof backpack"] * 8 + ["plain tent"] * 4
    texts = [f"Bag is a {noun} made by Acme. It is made of nylon." for noun in nouns]
    lexicon = learn_lexicon([(text, "Bag", [("brand", "Acme"), ("fabric", "nylon")]) for text in texts])
    assert lexicon == Lexicon(cues={"made by": "brand", "made of": "fabric"})
