"""Which shared facts make a link, in a model-written catalogue."""

import pytest

from rexha_backend.building import build
from rexha_backend.explain.explainer import Explainer
from rexha_backend.ingest import ingest


def book(number, **facts):
    own = {"genre": "Mystery", "author": f"Ada Lind{number}", "printer": f"Press {number}"} | facts
    described = " ".join(value for name, value in own.items() if name != "printer")
    return {"item_id": f"b{number}", "title": f"Book {number}", "description": f"{described}.", "specs": own}


@pytest.fixture
def texts(workspace):
    shared = {"printer": "Dunn", "author": "Bo Ray", "narrated by": "Al Poe", "gilding": "Jo Fox"}
    new = [book(20), *(book(21 + at, **{name: shared[name]}) for at, name in enumerate(shared))]
    ratings = [{"user_id": "fan", "item_id": "b0", "rating": 5, "text": ""}]
    ingest(workspace, ratings, items=[book(0, **shared), *map(book, range(1, 12)), *new])
    build(workspace)
    with Explainer(workspace) as explainer:
        return [explainer.explain("fan", row["item_id"], generate=False).text for row in new]


def test_a_link_needs_a_value_that_is_unusual_and_worth_mentioning_and_words_for_it(texts):
    usual, unmentioned, noun, verb, unknown = texts
    assert not any("Book 0" in text for text in (usual, unmentioned, unknown))
    assert noun.endswith("It has the same author as Book 0, which you rated highly: Bo Ray.")
    assert verb.endswith("Like Book 0, which you rated highly, it is narrated by Al Poe.")
