from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from rexha_backend.reading.windows import CONTEXT, LONGEST, LONGEST_SENTENCE, windows

FIRST, SEPARATOR = -1, -2
reviews = st.lists(st.integers(0, 30) | st.integers(0, 2 * LONGEST), max_size=20).map(
    lambda lengths: [list(range(1000 * n, 1000 * n + length)) for n, length in enumerate(lengths)]
)


@given(reviews)
def test_each_sentence_is_read_once_in_order_and_within_the_models_length(sentences):
    packed = list(windows(sentences, FIRST, SEPARATOR))
    read = [(number, window.ids[place]) for window in packed for number, place in window.sentences]
    assert read == [(number, ids[:LONGEST_SENTENCE]) for number, ids in enumerate(sentences) if ids]
    for window in packed:
        assert (window.ids[0], window.ids[-1]) == (FIRST, SEPARATOR)
        assert len(window.ids) <= LONGEST


@given(reviews)
def test_a_window_opens_with_the_end_of_the_sentence_before(sentences):
    for before, after in pairwise(windows(sentences, FIRST, SEPARATOR)):
        last = before.ids[before.sentences[-1][1]]
        assert after.ids[: after.sentences[0][1].start] == [FIRST, *last[-CONTEXT:], SEPARATOR]


def test_a_short_review_is_one_window():
    (window,) = windows([[5, 6], [], [7]], FIRST, SEPARATOR)
    assert window.ids == [FIRST, 5, 6, SEPARATOR, 7, SEPARATOR]
