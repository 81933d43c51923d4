"""Features through a real build: they are served and cited, and withdrawn as any highlight is."""

import pytest

from rexha_backend import writes
from rexha_backend.building import build
from tests.highlights.shop import BOILS, HANDLE, explain, profile, review, reviews

STRAINER = ["The mesh strainer is superb in this teapot.", "The mesh strainer is excellent in this teapot."]


@pytest.fixture
def teapot(shop):
    said = [review(f"strainer{at}", "teapot", text) for at, text in enumerate(STRAINER)]
    writes.put(
        shop,
        [*said, *reviews("grip", "teapot", HANDLE, 9), *reviews("quick", "teapot", BOILS, 8)],
        [{"item_id": "teapot", "title": "Ming"}],
    )
    build(shop)
    return shop


def test_a_feature_is_listed_apart_and_told_with_its_evidence(teapot):
    shown = profile(teapot, "teapot")
    feature = next(each for each in shown.features if each.label == "Mesh strainer")
    assert feature.reviewers == 2 and feature.evidence[0].quote in STRAINER
    assert [each.label for each in shown.features] == ["Mesh strainer"]  # the handle has a statement
    [told] = explain(teapot, "teapot")
    assert told.text.count("mesh strainer") == 1 and {each.quote for each in told.evidence} & set(STRAINER)


def test_deleting_its_reviews_withdraws_it_and_the_kind_at_once(teapot):
    writes.delete(teapot, ["strainer0", "strainer1"])
    served = f"{profile(teapot, 'teapot').model_dump_json()} {explain(teapot, 'teapot')[0].text}"
    assert "handle" in served and "strainer" not in served and "this teapot" not in served.lower()
