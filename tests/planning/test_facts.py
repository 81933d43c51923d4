"""What is told of an item that has no reviews. The texts are model-written."""

from dataclasses import replace

import pytest

from rexha_backend.lookup.facts import Fact
from rexha_backend.planning.facts import NO_REVIEWS, FactPlanner
from rexha_backend.planning.plan import Plan
from rexha_backend.plugins import load_policy
from rexha_backend.plugins.blocklist import update_blocks
from rexha_backend.wording.explanation import composed_explanation
from tests.planning.made import pair, profile

DESCRIPTION = "See example.com/jug for more. A jug for cold brew. It fits in a fridge door."
INGREDIENTS = "CREAM, SKIM MILK, LIQUID SUGAR (SUGAR, WATER), EGG YOLKS, COCOA, GUAR GUM, PEANUTS, SALT."


@pytest.fixture
def explain(workspace):
    def explain(*facts, description="", **options):
        item = replace(profile(1, "jug", "Jug", []), description=description)
        known = [Fact(f"fact-{number}", *fact) for number, fact in enumerate(facts)]
        asked = replace(pair(item, **options), facts=known)
        return composed_explanation(
            FactPlanner(asked, load_policy(workspace), workspace.store).complete(Plan.of(asked))
        )

    return explain


@pytest.mark.parametrize(
    ("facts", "text"),
    [
        ([("care", "dishwasher safe"), ("foldable", "yes")], "Care: dishwasher safe. Foldable."),
        ([("origin", "Sumatra"), ("origin", "Brazil"), ("decaf", "no")], "Origin: Sumatra, Brazil."),
        (
            [("ingredients", INGREDIENTS)],
            "Ingredients: cream, skim milk, liquid sugar, egg yolks, cocoa, guar gum and more.",
        ),
    ],
)
def test_facts_read_plainly_and_each_is_cited(explain, facts, text):
    explanation = explain(*facts)
    assert explanation.text == text
    assert [each.quote for each in explanation.evidence] == [f"{a}: {b}" for a, b in facts if b != "no"]


def test_a_sentence_of_the_description_is_evidence(explain, workspace):
    explanation = explain(("material", "glass"), description=DESCRIPTION)
    assert explanation.text == "A jug for cold brew. Material: glass."
    assert explanation.evidence[0].quote == "description: A jug for cold brew."
    assert explain(description=DESCRIPTION, interests=["fridge"]).text == "It fits in a fridge door."
    update_blocks(workspace.store, {"word": ["brew"]}, {})
    assert explain(description=DESCRIPTION).text == "It fits in a fridge door."


def test_the_sentence_that_tells_most_facts_is_chosen_even_if_long(explain):
    telling = f"It is blown from {'very, ' * 25}very clear glass."
    description, facts = f"Meet your new favourite. {telling}", ("material", "glass")
    assert explain(facts, description=description).text.startswith(telling)
    assert explain(facts, description=description, max_length=100).text.startswith("Meet")


@pytest.mark.parametrize("fact", [("ingredients", INGREDIENTS), ("use", f"{DESCRIPTION} Rinse it often.")])
def test_a_long_fact_gives_a_text_at_the_shortest_length(explain, fact):
    assert 0 < len(explain(fact, max_length=40).text) <= 40


def test_an_empty_value_is_no_reason(explain):
    assert explain(("material", "unknown")).notice == NO_REVIEWS
