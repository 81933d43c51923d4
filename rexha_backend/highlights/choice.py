"""Which groups are worth wording, and which of the results an item keeps."""

import math
from collections.abc import Sequence

import numpy as np

from rexha_backend.highlights.commonness import Commonness
from rexha_backend.highlights.groups import Group
from rexha_backend.highlights.highlight import Highlight

# By polarity: the most groups that are worded, and how many of those may have one author.
MOST_GROUPS = {1: 10, -1: 4}
MOST_WITH_LONE = {1: 5, -1: 1}
COMMON = 0.02  # the share of the catalogue's opinions at which a point starts to lose rank
REPEAT_SHARE = 0.5  # of a highlight's sentences, if a better one has them too


def importance(authors: int, commonness: float) -> float:
    """Agreement, less something for what is said of every item. Rarity earns no more than that."""
    return math.log(authors) - 0.5 * math.log1p(commonness / COMMON)


def choose_groups(groups: Sequence[Group], commonness: Commonness, well_reviewed: bool) -> list[Group]:
    def promise(group: Group) -> float:
        lead = group.authors[0].opinion
        detail = 0.6 * lead.strength + 0.04 * min(lead.span.count(" "), 5)
        return importance(len(group.authors), commonness.of(group.centre)) + detail

    chosen: list[Group] = []
    counts = {1: 0, -1: 0}
    praised = sum(group.polarity > 0 for group in groups) >= sum(group.polarity < 0 for group in groups)
    for group in sorted(
        (each for each in groups if each.is_shared or not well_reviewed), key=promise, reverse=True
    ):
        # An item that is mostly criticised gets the larger allowance for its complaints.
        side = group.polarity if praised else -group.polarity
        most = MOST_GROUPS if group.is_shared else MOST_WITH_LONE
        if group.is_shared if group.safety else counts[side] < most[side]:
            chosen.append(group)
            counts[side] += 1
    return chosen


def without_repeats(highlights: Sequence[Highlight], vectors: np.ndarray) -> list[Highlight]:
    """The most important first, less those that a better one covers. `vectors` are of the statements."""

    def rank(at: int) -> float:
        each = highlights[at]
        # The order so far, by promise, parts those that are otherwise equal.
        return importance(each.reviewers, each.commonness) - 0.7 * each.quoted - 0.02 * at

    kept: list[int] = []
    for at in sorted(range(len(highlights)), key=rank, reverse=True):
        if not any(_repeats(highlights[at], highlights[k], float(vectors[at] @ vectors[k])) for k in kept):
            kept.append(at)
    return [highlights[at] for at in kept]


def _repeats(highlight: Highlight, better: Highlight, cosine: float) -> bool:
    if (highlight.polarity, highlight.safety) != (better.polarity, better.safety):
        return False
    spans = {(source.review_id, source.quote, source.start) for source in better.sources}
    shared = sum((source.review_id, source.quote, source.start) in spans for source in highlight.sources)
    return cosine > 0.8 or shared >= REPEAT_SHARE * highlight.reviewers
