"""What is told of an item that has no reviews. The texts are model-written."""

from dataclasses import replace

import pytest

from rexha_backend.lookup.facts import Fact
from rexha_backend.planning.facts import NO_REVIEWS, FactPlanner
from rexha_backend.planning.plan import Plan
from rexha_backend.plugins import load_policy
from rexha_backend.plugins.blocklist import update_blocks
from rexha_backend.store.database import set_meta
from rexha_backend.store.relations import META, Relation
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
        ([("care", "dishwasher safe"), ("foldable", "yes")], "It is dishwasher safe and is foldable."),
        ([("material", "Oak, Brass")], "It is made of oak and brass."),
        ([("sizes", "S, M, L, XL")], "It comes in sizes S, M, L and XL."),
        ([("city", "Austin, Texas")], "It is in Austin, Texas."),
        ([("city", "portland, oregon")], "It is in portland, oregon."),
        ([("ingredients", "oats. May contain nuts, soy")], "Ingredients: oats. May contain nuts, soy."),
        ([("gilding", "Ada Lind")], "Gilding: Ada Lind."),
        ([("origin", "Sumatra"), ("origin", "Brazil"), ("decaf", "no")], "It is from Sumatra and Brazil."),
        (
            [("ingredients", INGREDIENTS)],
            "It is made with cream, skim milk, liquid sugar, egg yolks, cocoa, guar gum and more.",
        ),
    ],
)
def test_facts_read_plainly_and_each_is_cited(explain, facts, text):
    explanation = explain(*facts)
    assert explanation.text == text
    assert [each.quote for each in explanation.evidence] == [f"{a}: {b}" for a, b in facts if b != "no"]


def test_a_sentence_of_the_description_is_evidence(explain, workspace):
    explanation = explain(("material", "glass"), description=DESCRIPTION)
    assert explanation.text == "A jug for cold brew. It is made of glass."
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


def measured(workspace, **relations):
    with workspace.store.write() as conn:
        set_meta(conn, META, {name: list(figures) for name, figures in relations.items()})


def test_three_facts_are_told_by_how_much_descriptions_say_of_them(explain, workspace):
    measured(workspace, brand=Relation(prominence=0.1), colour=Relation(prominence=0.4, per_item=2))
    facts = [
        ("brand", "Acme"),
        ("material", "Glass"),
        ("origin", "Peru"),
        ("colour", "Red"),
        ("colour", "Blue"),
    ]
    explanation = explain(*facts)
    assert explanation.text == "It comes in red and blue. It is made of glass and is from Peru."
    assert explanation.label == "Colour: Red and Blue"


def test_a_value_is_told_once(explain):
    assert explain(("author", "Ada Lind"), ("illustrator", "Ada Lind")).text.count("Ada Lind") == 1
    assert explain(("material", "glass"), description="A jug of glass.").text == "A jug of glass."
    assert explain(("bedrooms", "2"), ("bathrooms", "2")).text.count("2") == 2


def test_an_allergen_that_the_item_lacks_is_never_told_as_an_ingredient(explain):
    listed = "Oats, sugar, sunflower oil, golden syrup, salt, free from gluten, dairy, eggs"
    told = explain(("ingredients", listed), description="Made without any dairy.").text
    assert told.endswith("It is made with oats, sugar, sunflower oil, golden syrup, salt and more.")
    warned = f"{INGREDIENTS} MAY CONTAIN WHEAT, PECANS, SOY"
    assert "pecans" not in explain(("ingredients", warned), description="Pecans go well.").text


def test_only_a_summary_loses_its_heading(explain, workspace):
    line = "A tall jug of blown glass with a cork stopper and a steel filter"
    measured(workspace, strapline=Relation(is_summary=True))
    assert explain(("strapline", line), description="Meet your new favourite.").text == f"{line}."
    assert explain(("strapline", "A tall jug"), description="It pours well.").text == "It pours well."
    assert explain(("not suitable for", line)).text == f"Not suitable for: {line}."


def test_the_answer_to_a_question_is_not_quoted_without_it(explain):
    description = "When is a jug of use? Whenever a jug is near. It holds a litre."
    assert explain(description=description).text == "It holds a litre."
