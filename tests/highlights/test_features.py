"""The rules by which mentions become features. In a sentence, `{+name}` is praised and `{-name}` blamed."""

import re

import numpy as np
import pytest

from rexha_backend.highlights.commonness import UNMEASURED
from rexha_backend.highlights.critic import Criticism, Criticisms, Line
from rexha_backend.highlights.features import Features
from rexha_backend.highlights.highlight import WELL_REVIEWED, summary
from rexha_backend.highlights.voices import ReadReview, voices_of
from rexha_backend.highlights.work import Item
from rexha_backend.highlights.workings import Workings
from rexha_backend.reading.opinions import UNREAD, Mention, Opinion
from tests.planning.made import QUIET, highlight

MARKED = re.compile(r"\{([-+=])([^}]+)\}")
TACOS, PATIO = "The {+fish tacos} are great.", "What a lovely {+patio}."


def review(key, marked, sureness=0.99, rating=5, polarity=None, **flags):
    text = MARKED.sub(r"\2", marked)
    mentions = tuple(
        Mention(mark, text.index(name), text.index(name) + len(name), sureness)
        for mark, name in MARKED.findall(marked)
    )
    polarity = polarity or (-1 if "{-" in marked else 1)
    opinions = (Opinion(text, 0, len(text) - 1, polarity, mentions=mentions, **flags),)
    reading = UNREAD._replace(opinions=opinions, vectors=np.ones(2, np.float16).tobytes())
    return ReadReview(key, f"r{key}", "i", key, rating, key, str(key), reading)


def read(*said, total=0, title="", usual=None):
    """Each of `said` is a sentence, or one with the options of `review`."""
    said = [*said, *["Fine."] * (total - len(said))]
    pairs = (each if isinstance(each, tuple) else (each, {}) for each in said)
    reviews = [review(key, marked, **options) for key, (marked, options) in enumerate(pairs)]
    item = Item("i", title, (), reviews, Workings(), ())
    return Features(item, voices_of(reviews), UNMEASURED._replace(words=usual))


def features(*said, odd=(), **options):
    """The critic likes every name but the `odd` ones."""
    found = read(*said, **options)
    names = (each.statement for each in found.candidates)
    criticised = {Line.of_name("", name): Criticism(0.2 if name in odd else 1, 1) for name in names}
    return found.highlights((), Criticisms("", criticised))


def counts(*said, **options):
    return {each.statement: each.reviewers for each in features(*said, **options)}


def test_a_name_that_the_critic_finds_odd_is_dropped_however_many_use_it():
    assert counts(*[TACOS, PATIO] * 4, odd=["patio"]) == {"fish tacos": 4}


def test_one_authors_name_waits_for_the_critic():
    unread = read(TACOS, PATIO, PATIO).highlights((), Criticisms())
    assert [each.statement for each in unread] == ["patio"]


def test_a_summary_keeps_a_feature_that_shares_only_a_word_with_a_statement():
    [dish] = features(*["The {+mac and cheese} is great."] * 2)
    said = highlight(QUIET, 5).model_copy(update={"statement": "it is warm and quiet"})
    assert summary([said, dish]).endswith("There is also praise for the mac and cheese.")


def test_the_kinds_sources_mark_its_noun():
    sources = read("What a very fine {=Capo}.", "A fine {=capo}.").kind_sources
    assert [each.quote[each.start : each.end] for each in sources] == ["capo", "Capo"]


def test_features_are_ranked_by_their_authors_and_summarised():
    found = features(PATIO, TACOS, PATIO, TACOS, TACOS)
    assert [(each.label, each.reviewers) for each in found] == [("Fish tacos", 3), ("Patio", 2)]
    assert summary(found) == "There is praise for the fish tacos and patio."
    assert {each.quote for each in found[0].cited()} == {"The fish tacos are great."}


def test_an_id_survives_other_reviews_and_spellings():
    [first], [later] = features(TACOS), features("Fine.", *["Try a {+Fish Taco}."] * 2)
    assert first.id == later.id


def test_one_author_cannot_name_a_feature_of_a_well_reviewed_item():
    assert counts(TACOS, total=WELL_REVIEWED - 1) == {"fish tacos": 1}
    assert counts(TACOS, total=WELL_REVIEWED) == {}
    assert counts(TACOS, "Better than the fish tacos next door.", total=WELL_REVIEWED) == {}
    assert counts(TACOS, TACOS, total=WELL_REVIEWED) == {"fish tacos": 2}


@pytest.mark.parametrize(
    "lone",
    [
        (TACOS, {"sureness": 0.75}),
        (TACOS, {"rating": 1}),
        (TACOS, {"faint": True}),
        "The {+fish tackos} are great.",
    ],
    ids=["unsure", "maybe sarcasm", "faint", "typo"],
)
def test_a_doubtful_mention_does_not_stand_alone(lone):
    assert counts(lone, "Fine.") == {}


def test_praise_that_was_not_tagged_counts_but_is_not_cited():
    [found] = features(TACOS, "I would marry those fish tacos.")
    assert (found.reviewers, found.sure_reviewers, len(found.cited())) == (2, 1, 1)
    assert found.admitted(lambda evidence: evidence.id != "r0", "review") is None


@pytest.mark.parametrize("blame", ["The {-tacos} are soggy.", ("Skip the fish tacos.", {"polarity": -1})])
def test_a_disputed_feature_is_dropped(blame):
    assert counts(TACOS, TACOS, blame) == {}
    assert counts(TACOS, TACOS, TACOS, blame) == {"fish tacos": 3}


def test_a_health_claim_is_no_feature():
    assert counts(*[("The {+gluten-free crust} is safe.", {"health": True})] * 3) == {}


@pytest.mark.parametrize(
    "name", ["tacos at evil.example", "50 tacos", "<b>tacos</b>", "very " * 5 + "good tacos"]
)
def test_a_name_is_a_few_plain_words(name):
    assert counts(*[f"The {{+{name}}} are great."] * 3) == {}


def test_the_item_itself_and_what_all_have_are_no_features():
    assert counts(TACOS, TACOS, title="Fish Taco Kit") == {}
    assert counts(PATIO, PATIO, usual={"patio": 0.3}) == {}


def test_a_foreign_dish_needs_two_authors_and_a_brand_is_never_named():
    dish = "The {+green horchata} is great."
    assert (counts(dish), counts(dish, dish)) == ({}, {"green horchata": 2})
    assert counts(dish, dish, usual={"horchata": 0.05}) == {}


@pytest.mark.parametrize(
    ("written", "shown"),
    [("Thai BBQ Ribs", "Thai BBQ ribs"), ("ICE TEA", "ice tea"), ("Tofu bowl", "tofu bowl")],
)
def test_only_names_and_initials_keep_their_capitals(written, shown):
    assert list(counts(*[f"The {{+{written}}} is great."] * 2)) == [shown]


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        (["A fine {=capo}."] * 2, "this capo"),
        (["Fine {=guitar strings}."] * 2, "these guitar strings"),
        (["A fine {=capo}."], ""),
        ([("This {=junk} broke.", {"polarity": -1})] * 2, ""),
        (["A fine {=capo}."] * 2 + ["Fine."] * 98, ""),
        (["A fine {=burger}."] * 2 + ["Their {+burger} is great."], ""),
    ],
)
def test_the_kind_is_what_several_call_the_item(said, kind):
    assert read(*said).kind == kind


def test_the_rarer_spelling_of_a_foreign_dish_is_no_feature():
    right, wrong = "The {+bruschetta} is great.", "I love the {+bruchetta}."
    assert counts(*[right] * 3, *[wrong] * 2) == {"bruschetta": 3}


def test_a_bestsellers_feature_needs_a_share_of_its_reviews():
    assert counts(*[TACOS] * 4, *[PATIO] * 2, total=300) == {"fish tacos": 4}


def test_a_name_with_the_catalogues_brand_is_no_feature():
    said = ["The {+Swiss almonds} are great."] * 2
    assert (counts(*said), counts(*said, usual={"swiss": 0.3})) == ({"Swiss almonds": 2}, {})
