from collections.abc import Sequence
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from rexha_backend.summaries.extractive import SUMMARY_CHARS, ExtractiveSummariser, select
from rexha_backend.summaries.summariser import Job
from rexha_backend.summaries.tree import Node, Place, Tree, grow


class Brackets(ExtractiveSummariser):
    """Loses nothing, so that a stale node anywhere shows in the root."""

    def summarise(self, jobs: Sequence[Job]) -> list[str]:
        self.usage.nodes += len(jobs)
        return ["(" + " ".join(f"{text}*{leaves}" for text, leaves in job.parts) + ")" for job in jobs]


def grown(reviews: dict[int, str], nodes: dict[Place, Node], size: int = 4) -> tuple[Tree, int]:
    leaves: dict[str, list[int]] = {}
    for key, text in reviews.items():
        leaves.setdefault(text, []).append(key)
    tree, summariser = Tree("item", "", leaves, nodes), Brackets()
    list(grow([tree], summariser, size))
    return tree, summariser.usage.nodes


change = st.dictionaries(st.integers(0, 40), st.none() | st.integers(0, 60).map(str), max_size=25)


@given(st.lists(change, max_size=10), st.integers(2, 5))
def test_any_changes_give_the_tree_of_recomputing_every_node(changes, size):
    reviews: dict[int, str] = {}
    stored: dict[Place, Node] = {}
    for batch in changes:
        reviews = {key: text for key, text in (reviews | batch).items() if text is not None}
        tree, _ = grown(reviews, stored, size)
        for place in tree.changed:  # as the store does
            stored.pop(place, None)
        stored |= {place: tree.nodes[place] for place in tree.changed & tree.nodes.keys()}

        afresh, _ = grown(reviews, {place: node for place, node in stored.items() if place[0] == 0}, size)
        assert stored == afresh.nodes
        assert (tree.root.sources if tree.root else []) == sorted(reviews)


def test_one_change_among_ten_thousand_reviews_recomputes_one_path():
    reviews = {key: f"r{key}" for key in range(10_000)}
    tree, calls = grown(reviews, {})
    assert 3300 < calls < 3340
    del reviews[5]  # leaves a hole, which an edit elsewhere must not move into
    for edit in ({}, {9000: "edited"}, {10_000: "new"}, {10_001: "newer"}):
        reviews |= edit
        tree, calls = grown(reviews, tree.nodes)
        assert 1 <= calls <= 7
        assert all(text in tree.root.text for text in edit.values())
    assert "r5*" not in tree.root.text


def test_a_duplicate_shares_a_leaf_and_costs_nothing():
    reviews = {key: f"r{key}" for key in range(20)}
    tree, _ = grown(reviews, {})
    again, calls = grown(reviews | {99: "r3"}, tree.nodes)
    assert (calls, again.root.text) == (0, tree.root.text)
    assert 99 in again.root.sources


def test_the_order_of_ingestion_does_not_matter():
    texts = [f"r{number}" for number in range(30)]
    assert (
        grown(dict(enumerate(texts)), {})[0].root.text == grown(dict(enumerate(texts[::-1])), {})[0].root.text
    )


def test_a_node_with_another_recipe_is_rewritten():
    reviews = {key: f"r{key}" for key in range(16)}
    tree, calls = grown(reviews, {})
    old = {place: replace(node, digest="old") for place, node in tree.nodes.items()}
    assert grown(reviews, old)[1] == calls == 5


def test_selection_prefers_what_the_children_agree_on():
    parts = [("The box was blue.\nThe clip is strong.", 1), ("A strong clip.", 1), ("Its clip is strong!", 1)]
    chosen = select(parts, 25)
    assert len(chosen) == 1
    assert "strong" in chosen[0]
    assert select([("Blue case.", 1), ("Pink cord.", 16)], 10) == ["Pink cord."]


@given(st.lists(st.text(min_size=1).filter(str.strip), min_size=1, max_size=6), st.text())
def test_an_extractive_summary_is_short_and_made_of_its_children(summaries, title):
    summariser = ExtractiveSummariser()
    leaves = [summariser.leaf(summary, title) for summary in summaries]
    (text,) = summariser.summarise([Job("user", "", tuple((leaf, 1) for leaf in leaves))])
    assert 0 < len(text) <= SUMMARY_CHARS
    assert set(text.splitlines()) <= {line for leaf in leaves for line in leaf.splitlines()}
