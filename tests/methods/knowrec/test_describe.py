"""How checked sentences, the description and the link share a text's room."""

import pytest

from rexha_backend.lookup.facts import Fact
from rexha_backend.methods.knowrec.biases import FactBiases
from rexha_backend.methods.knowrec.card import Card
from rexha_backend.methods.knowrec.check import checked
from rexha_backend.methods.knowrec.describe import Extra, described
from rexha_backend.methods.knowrec.lexicon import Lexicon
from rexha_backend.methods.knowrec.link import linked
from rexha_backend.methods.knowrec.prominence import Prominence
from rexha_backend.methods.knowrec.sentences import Mention, Sentence
from rexha_backend.methods.rexha.fact_frames import reworded
from rexha_backend.planning.plan import FactLink, Plan, PlannedClaim, PlannedFact
from rexha_backend.types import Query
from tests.methods.knowrec.test_check import credulous

CAST = [("starring", name) for name in ("Tom Ito", "Uma Vale", "Bo Kemp", "Cy Dee", "Eve Sato")]
STARS = "It stars Tom Ito, Uma Vale, Bo Kemp, Cy Dee, and Eve Sato."
PLACES = {"genre": 0.1, "starring": 0.3, "director": 0.4, "writer": 0.5, "producer": 0.6, "editing": 1}
DIRECTED = "<title> is a <value> film directed by <value>"
ROLES = [{"genre"}, {"director"}]
FILMS = Lexicon(
    frames={
        DIRECTED: ROLES,
        f"{DIRECTED} and written by <value>": [*ROLES, {"writer"}],
        f"{DIRECTED} , written by <value> , and produced by <value>": [*ROLES, {"writer"}, {"producer"}],
        "it was written and directed by <value>": [{"director", "writer"}],
    },
    kinds={"film"},
    aliases={"romantic": "Romance"},
)
CREDITS = [
    *(("genre", name) for name in ("Comedy", "Adventure", "Romance")),
    ("director", "Ann Reyes"),
    *(("writer", name) for name in ("Jo Moss", "Li Park")),
    ("producer", "Max Dunn"),
    *CAST,
]
OPENING = "Perch is a comedy film directed by Ann Reyes and written by Jo Moss and Li Park."
CLAIM = PlannedClaim(about="user", text="You bought Nook.", evidence=())


def link_of(relation, value):
    text = f"It has the same {relation} as Nook, which you bought: {value}."
    return FactLink(
        relation=relation, value=value, title="Nook", deed="bought", text=text, claims=[CLAIM] * 2
    )


def wording(text, triples, max_length=240, quote="", link=None, lexicon=None, common=()):
    facts = [Fact(f"fact-{at}", *triple) for at, triple in enumerate(triples)]
    extra = Extra(model=None, title="Perch", facts=facts, rating=None, rating_scale=(1, 5))
    claim = PlannedClaim(about="item", text=quote, evidence=())
    quotes = [PlannedFact(relation="description", value=quote, quoted=True, claim=claim)] if quote else []
    query = Query(item_id="perch", max_length=max_length)
    plan = Plan(query=query, model_version="v", facts=quotes, fact_link=link)
    lexicon, prominence = lexicon or Lexicon(), Prominence(relations=PLACES, common=common)
    card = Card(purchases=5, lexicon=lexicon, biases=FactBiases(), prominence=prominence)
    return described(plan, extra, card, checked(text, "Perch", list(extra.entries), lexicon, credulous), "")


def test_a_list_gives_way_to_the_link_and_the_link_to_the_item():
    link = reworded(link_of(*CAST[4]))
    assert link.text == "Like Nook, which you bought, it stars Eve Sato."
    aside = "It stars Eve Sato (as does Nook, which you bought), Tom Ito, "
    assert wording(STARS, CAST, link=link).text == f"{aside}Uma Vale, Bo Kemp, and Cy Dee."
    short = wording(STARS, CAST, 80, link=link)
    assert short.text == f"{aside}and Uma Vale."
    assert [claim.text for claim in short.claims[:2]] == [
        "It stars Tom Ito, Uma Vale, and Eve Sato.",
        CLAIM.text,
    ]
    assert wording(STARS, CAST, 60, link=link).text == STARS


@pytest.mark.parametrize(
    ("fact", "expected"),
    [
        (("genre", "Comedy"), f"{OPENING} Nook, which you liked, is also a comedy film."),
        (("genre", "Romance"), f"{OPENING} It has the same genre as Nook, which you bought: Romance."),
        (("director", "Ann Reyes"), f"{OPENING} It has the same director as Nook, which you liked."),
        (
            ("writer", "Li Park"),
            OPENING.replace("Jo Moss and Li Park", "Li Park (as was Nook, which you liked) and Jo Moss"),
        ),
        (("starring", "Cy Dee"), f"{OPENING} Like Nook, which you rated highly, it stars Cy Dee."),
    ],
)
def test_a_link_names_nothing_twice(fact, expected):
    link = reworded(link_of(*fact).model_copy(update={"deed": "rated highly"}))
    assert wording(OPENING, CREDITS, link=link, lexicon=FILMS).text == expected


def test_an_aside_claims_no_second_role_of_the_earlier_item():
    facts = [(relation, name) for relation in ("director", "writer") for name in ("Ann Reyes", "Jo Moss")]
    text, link = "It was written and directed by Ann Reyes and Jo Moss.", reworded(link_of(*facts[0]))
    assert wording(text, facts, link=link, lexicon=FILMS).text == f"{text} {link.text}"


def test_a_link_through_a_seldom_stated_fact_displaces_nothing():
    link = link_of("editing", "Al")
    assert wording(STARS, CAST, link=link).text == f"{STARS} {link.text}"
    assert wording(STARS, CAST, 100, link=link).text == STARS


def test_a_link_through_a_common_value_displaces_nothing():
    link, common = reworded(link_of(*CAST[0])), {"starring: Tom Ito"}
    assert "Nook" in wording(STARS, CAST, link=link, common=common).text
    assert "Nook" in wording(STARS, CAST, 80, link=link).text
    assert wording(STARS, CAST, 80, link=link, common=common).text == STARS


def test_a_link_spells_a_value_as_the_text_does():
    text, link = OPENING.replace("comedy", "romantic comedy"), link_of("genre", "Romance")
    served = wording(text, CREDITS, link=link, lexicon=FILMS)
    assert served.text == f"{text} Nook, which you bought, is also a romantic film."


def test_an_opening_that_runs_on_ends_with_its_last_known_frame():
    text = OPENING.replace(".", ", and sung by Max Dunn.")
    assert wording(text, CREDITS, lexicon=FILMS).text == OPENING


def test_what_descriptions_state_least_is_shed_first():
    whole = OPENING.replace(" and written", ", written").replace(".", ", and produced by Max Dunn.")
    texts = [f"{whole} {STARS}"]
    while served := wording(texts[0], CREDITS, len(texts[-1]) - 1, lexicon=FILMS):
        texts.append(served.text)
    four, three = (
        "It stars Tom Ito, Uma Vale, Bo Kemp, and Cy Dee.",
        "It stars Tom Ito, Uma Vale, and Bo Kemp.",
    )
    directed = "Perch is a comedy film directed by Ann Reyes."
    assert texts[1:] == [
        f"{OPENING} {STARS}",
        f"{OPENING} {four}",
        f"{directed} {STARS}",
        f"{directed} {four}",
        f"{directed} {three}",
        directed,
    ]


def test_a_long_sentence_ends_where_a_shorter_frame_does():
    frames = {
        "it stars <value>": [{"starring"}],
        "it stars <value> under <value>": [{"starring"}, {"director"}],
    }
    text, facts = "It stars Tom Ito and Uma Vale under Ann Reyes.", [*CAST, ("director", "Ann Reyes")]
    assert wording(text, facts, 40, lexicon=Lexicon(frames=frames)).text == "It stars Tom Ito and Uma Vale."


def test_a_relation_without_a_verb_keeps_the_plain_link():
    assert reworded(link_of("vendor", "Norda")) == link_of("vendor", "Norda")


def test_a_product_gets_its_description_and_a_list_that_says_it_is_cut():
    value = "oats, honey, dried dates, sunflower oil, pumpkin seeds, sea salt, vanilla"
    text, quote = "It contains honey, oats, sea salt, and vanilla.", "We bake it slowly with vanilla."
    served = wording(text, [("ingredients", value)], quote=quote)
    assert served.text == f"{quote} It contains oats, honey, vanilla, and more."
    assert [evidence.quote for evidence in served.claims[1].evidence] == [f"ingredients: {value}"]
    assert wording(text, [("ingredients", value)], 50, quote).text == quote


def test_entries_that_many_items_have_are_told_only_for_want_of_a_quote():
    facts = [("ingredients", "WATER, CANE SUGAR, SEA SALT, LIME JUICE, MINT.")]
    common = {f"ingredients: {name}" for name in ("water", "cane sugar", "sea salt")}

    def served(quote):
        return wording("It contains mint and water.", facts, quote=quote, common=common).text

    assert served("") == "It contains water, cane sugar, sea salt, and more."
    assert served("A cool drink.") == "A cool drink."
    assert served("Fresh with mint.") == "Fresh with mint. It contains water, cane sugar, mint, and more."


def test_what_the_description_has_said_is_not_said_again():
    facts, quote = [("material", "oak"), ("designer", "Ada Lind")], "Each one is carved from solid oak."
    served = wording("It is made of oak. It is designed by Ada Lind.", facts, quote=quote)
    assert served.text == f"{quote} It is designed by Ada Lind."


def test_a_text_with_too_little_left_is_refused():
    assert wording("It stars Tom Ito.", CAST) is None
    assert wording("It is lovely.", CAST, quote="A tale of the sea.") is None


@pytest.mark.parametrize(
    ("frame", "kind"),
    [("<title> is a chair with a <value> seat", "chair"), ("<title> is a <value> ice cream", "ice")],
)
def test_a_link_lends_a_value_to_no_noun_but_the_items_own(frame, kind):
    link, sentence = link_of("style", "Plain"), Sentence(frame, [[Mention("plain", (("style", "Plain"),))]])
    facts = [("style", "Plain"), ("style", "Tall")]
    assert linked(link, [sentence], facts, Lexicon(kinds={kind})) == ([sentence], link.text)
