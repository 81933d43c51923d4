"""Facts as code words them. The facts are model-written."""

import pytest

from recipes.clauses import learn
from rexha_backend.planning.fact_clauses import Clauses, shipped_clauses


@pytest.mark.parametrize(
    ("relation", "value", "clause"),
    [
        ("material", "Oak", "it is made of oak"),
        ("materials", "oak and brass", "it is made of oak and brass"),
        ("ingredients", "tea with mint", "it is made with tea with mint"),
        ("brand", "Green Oak", "it is from Green Oak"),
        ("genre", "Poetry", "it is in the poetry genre"),
        ("genre", "Poetry and Travel", "it is in the poetry and travel genres"),
        ("finish", "oiled", "it has an oiled finish"),
        ("weight", "2 kg", "it weighs 2 kg"),
        ("tine spacing", "4 cm", "its tine spacing is 4 cm"),
        ("not suitable for", "children", "it is not suitable for children"),
        ("tested by", "Ada Lind", "it is tested by Ada Lind"),
        ("waterproof", "yes", "it is waterproof"),
    ],
)
def test_a_fact_is_worded_as_the_training_texts_word_such_a_value(relation, value, clause):
    assert shipped_clauses().of(relation, value) == clause


@pytest.mark.parametrize(
    ("relation", "value"),
    [
        ("weight", "featherlight"),
        ("care", "wipe clean"),
        ("allergens", "may contain nuts"),
        ("allergens", "no nuts"),
        ("genre", "Poetry, Travel and more"),
        ("gilding", "Ada Lind"),
        ("ships flat", "yes"),
    ],
)
def test_a_fact_without_a_sure_frame_has_no_clause(relation, value):
    assert shipped_clauses().of(relation, value) == ""


def test_the_shipped_clauses_are_those_of_the_recipe():
    assert Clauses.model_validate(learn()) == shipped_clauses()
