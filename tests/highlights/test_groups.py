import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from rexha_backend.highlights.groups import CHILDREN, NODE_GROUPS, merge
from rexha_backend.retrieval.encoder import unit


@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(0, 30) | st.just(2 * CHILDREN * NODE_GROUPS + 1))
def test_the_tree_finds_distinct_topics_whole_however_deep_it_is(seed, count):
    rng = np.random.default_rng(seed)
    topics = rng.integers(0, 6, count)
    groups = merge(unit(np.eye(32)[topics] + rng.normal(0, 0.04, (count, 32))))
    expected = [np.flatnonzero(topics == topic).tolist() for topic in set(topics)]
    assert sorted(rows.tolist() for rows in groups) == sorted(expected)
    assert list(map(len, groups)) == sorted(map(len, groups), reverse=True)
