"""The catalogue's common topics follow erasures and growth without a build."""

import pytest

from rexha_backend import writes
from rexha_backend.building import build
from rexha_backend.highlights import commonness
from rexha_backend.jobs.runner import finish
from rexha_backend.operations.doctor import examine
from rexha_backend.privacy.erasure import erase
from rexha_backend.store.database import get_meta
from rexha_backend.store.schema import outbox
from tests.changes import files_with, rows
from tests.highlights.shop import BOILS, HANDLE, review


def on_five_items(prefix, sentence):
    return [review(f"{prefix}{n}", f"kettle{n}", sentence) for n in range(commonness.FEWEST_ITEMS)]


def topics(workspace):
    with workspace.store.read() as conn:
        return [vector for vector, _ in get_meta(conn, commonness.META)]


@pytest.fixture
def shop(workspace):
    writes.put(workspace, [*on_five_items("handle", HANDLE), review("bare", "kettle0", "", text="")])
    build(workspace)
    assert len(topics(workspace)) == 1
    return workspace


def test_an_erasure_leaves_no_topic_that_its_opinion_was_in(shop):
    (topic,) = topics(shop)
    finish(shop, erase(shop, "review", "handle0").job)
    assert not topics(shop)
    assert not files_with(shop, topic)
    finish(shop)
    assert not examine(shop, repair=False)


def test_an_erasure_outside_the_sample_ranks_nothing_anew(shop):
    before = topics(shop)
    finish(shop, writes.put(shop, [review("later", "kettle1", BOILS)]).job)
    finish(shop, erase(shop, "review", "bare").job)
    assert topics(shop) == before
    assert not rows(shop, outbox, outbox.c.kind == "item")


def test_a_worker_measures_them_once_the_reviews_have_more_than_doubled(shop):
    finish(shop, writes.put(shop, on_five_items("boils", BOILS)).job)
    assert len(topics(shop)) == 1
    finish(shop, writes.put(shop, [review("later", "kettle1", BOILS)]).job)
    assert len(topics(shop)) == 2
    finish(shop)
    assert not examine(shop, repair=False)
