"""What the writer is shown, and who disputes a highlight, while reviews are blocked."""

from rexha_backend import writes
from rexha_backend.jobs.runner import Runner
from rexha_backend.plugins.blocklist import update_blocks
from tests.highlights.shop import FIRE, about, profile, review, reviews


def test_blocked_reviews_dispute_nothing_and_reach_no_writer_until_the_block_is_lifted(shop, endpoint):
    fakes = reviews("fake", "kettle", "It boils water very slowly.", 8)
    blocked = {"review": [each["id"] for each in fakes]}
    with Runner(shop) as runner:
        runner.finish(writes.put(shop, fakes).job)
        assert about(shop, "slowly") and not about(shop, "quickly")

        endpoint.items.clear()
        update_blocks(shop.store, blocked, {})
        runner.finish()
        assert about(shop, "quickly").reviewers == 3 and not profile(shop).provisional
        assert len(endpoint.items) <= 1 and "slowly" not in str(endpoint.items)

        update_blocks(shop.store, {}, blocked)
        runner.finish()
        assert about(shop, "slowly").reviewers == 8 and not about(shop, "quickly")


def test_a_blocked_review_still_reports_a_danger(shop, endpoint):
    update_blocks(shop.store, {"review": ["fire"]}, {})
    with Runner(shop) as runner:
        runner.finish(writes.put(shop, [review("fire", "mug", FIRE)]).job)
    mug = profile(shop, "mug")
    assert (mug.safety_review_ids, mug.reviews) == (["fire"], 2) and "fire" not in str(endpoint.items)
