"""How checked sentences, the description and the link share a text's room."""

from rexha_backend.lookup.facts import Fact
from rexha_backend.methods.knowrec.biases import FactBiases
from rexha_backend.methods.knowrec.card import Card
from rexha_backend.methods.knowrec.check import checked
from rexha_backend.methods.knowrec.describe import Extra, described
from rexha_backend.methods.knowrec.lexicon import Lexicon
from rexha_backend.methods.knowrec.link import reworded
from rexha_backend.methods.knowrec.prominence import Prominence
from rexha_backend.planning.plan import FactLink, Plan, PlannedClaim, PlannedFact
from rexha_backend.types import Query
from tests.methods.knowrec.test_check import credulous

CAST = [("starring", name) for name in ("Tom Ito", "Uma Vale", "Bo Kemp", "Cy Dee", "Eve Sato")]
STARS = "It stars Tom Ito, Uma Vale, Bo Kemp, Cy Dee, and Eve Sato."
CLAIM = PlannedClaim(about="user", text="You bought Nook.", evidence=())


def link_of(relation, value):
    text = f"It has the same {relation} as Nook, which you bought: {value}."
    return FactLink(
        relation=relation, value=value, title="Nook", deed="bought", text=text, claims=[CLAIM] * 2
    )


def wording(text, triples, max_length=240, quote="", link=None, lexicon=None):
    facts = [Fact(f"fact-{at}", *triple) for at, triple in enumerate(triples)]
    extra = Extra(model=None, title="Perch", facts=facts, rating=None, rating_scale=(1, 5))
    claim = PlannedClaim(about="item", text=quote, evidence=())
    quotes = [PlannedFact(relation="description", value=quote, quoted=True, claim=claim)] if quote else []
    query = Query(item_id="perch", max_length=max_length)
    plan = Plan(query=query, model_version="v", facts=quotes, fact_link=link)
    lexicon, prominence = lexicon or Lexicon(), Prominence(relations={"starring": 0.3, "editing": 1})
    card = Card(purchases=5, lexicon=lexicon, biases=FactBiases(), prominence=prominence)
    return described(plan, extra, card, checked(text, "Perch", list(extra.entries), lexicon, credulous), "")


def test_a_list_gives_way_to_the_link_and_the_link_to_the_item():
    link = reworded(link_of(*CAST[4]))
    assert link.text == "Like Nook, which you bought, it stars Eve Sato."
    assert wording(STARS, CAST, link=link).text == f"{STARS} {link.text}"
    assert wording(STARS, CAST, 90, link=link).text == f"It stars Tom Ito, Uma Vale, and Bo Kemp. {link.text}"
    assert wording(STARS, CAST, 60, link=link).text == STARS


def test_a_link_through_a_seldom_stated_fact_displaces_nothing():
    link = link_of("editing", "Al")
    assert wording(STARS, CAST, link=link).text == f"{STARS} {link.text}"
    assert wording(STARS, CAST, 100, link=link).text == STARS


def test_a_long_sentence_ends_where_a_shorter_frame_does():
    frames = {
        "it stars <value>": [{"starring"}],
        "it stars <value> under <value>": [{"starring"}, {"director"}],
    }
    text, facts = "It stars Tom Ito and Uma Vale under Ann Reyes.", [*CAST, ("director", "Ann Reyes")]
    assert wording(text, facts, 40, lexicon=Lexicon(frames=frames)).text == "It stars Tom Ito and Uma Vale."


def test_a_relation_without_a_verb_keeps_the_plain_link():
    assert reworded(link_of("maker", "Norda")) == link_of("maker", "Norda")


def test_a_product_gets_its_description_and_a_list_that_says_it_is_cut():
    value = "oats, honey, dried dates, sunflower oil, pumpkin seeds, sea salt, vanilla"
    text, quote = "It contains honey, oats, sea salt, and vanilla.", "We bake it slowly with honey."
    served = wording(text, [("ingredients", value)], quote=quote)
    assert served.text == f"{quote} It contains honey, oats, sea salt, and more."
    assert [evidence.quote for evidence in served.claims[1].evidence] == [f"ingredients: {value}"]
    assert wording(text, [("ingredients", value)], 50, quote).text == quote


def test_what_the_description_has_said_is_not_said_again():
    facts, quote = [("material", "oak"), ("designer", "Ada Lind")], "Each one is carved from solid oak."
    served = wording("It is made of oak. It is designed by Ada Lind.", facts, quote=quote)
    assert served.text == f"{quote} It is designed by Ada Lind."


def test_a_text_with_too_little_left_is_refused():
    assert wording("It stars Tom Ito.", CAST) is None
    assert wording("It is lovely.", CAST, quote="A tale of the sea.") is None
