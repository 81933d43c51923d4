"""Which groups are worth wording, and which of the results an item keeps."""

from collections.abc import Sequence

import numpy as np

from rexha_backend.highlights.commonness import Commonness
from rexha_backend.highlights.detail import detail
from rexha_backend.highlights.groups import Group
from rexha_backend.highlights.highlight import WELL_REVIEWED, Highlight, importance

# By polarity: the most groups that are worded, and how many of those may have one author.
MOST_GROUPS = {1: 10, -1: 4}
MOST_WITH_LONE = {1: 5, -1: 1}
BROAD = 1.1  # a level of detail
ENOUGH_TO_AGREE = 10  # reviews
FEWEST = 2
REPEAT_SHARE = 0.5  # of a highlight's sentences, if a better one has them too


def merit(level: float, confidence: float) -> float:
    """A concrete point is worth three times the authors of a broad one. Further detail earns less."""
    return round(1.1 * min(level, 2) + 0.3 * max(level - 2, 0) + 2 * confidence, 2)


def choose_groups(groups: Sequence[Group], commonness: Commonness, reviews: int) -> list[Group]:
    def promise(group: Group) -> float:
        lead = group.authors[0]
        worth = merit(detail(lead.vector), lead.opinion.strength / 2)
        return importance(len(group.authors), commonness.of(group.centre)) + worth

    chosen: list[Group] = []
    counts = {1: 0, -1: 0}
    praised = sum(group.polarity > 0 for group in groups) >= sum(group.polarity < 0 for group in groups)
    shared = [group for group in groups if group.is_shared]
    needs_lone = reviews < ENOUGH_TO_AGREE or (reviews < WELL_REVIEWED and len(shared) < 2 * FEWEST)
    for group in sorted(groups if needs_lone else shared, key=promise, reverse=True):
        # An item that is mostly criticised gets the larger allowance for its complaints.
        side = group.polarity if praised else -group.polarity
        most = MOST_GROUPS if group.is_shared else MOST_WITH_LONE
        has_room = group.is_shared if group.safety else counts[side] < most[side]
        if has_room:
            chosen.append(group)
            counts[side] += 1
    return chosen


def worth_showing(highlights: Sequence[Highlight], vectors: np.ndarray, reviews: int) -> list[Highlight]:
    """The most important first. `vectors` are of the statements.

    Broad points are mostly useless, and one author's are often faulty.
    So these only fill in for an item that has little else.
    """
    ranked = _without_repeats(highlights, vectors)

    def is_weak(at: int) -> bool:
        each = highlights[at]
        broad = not each.safety and detail(vectors[at]) < BROAD
        return broad or (each.reviewers == 1 and reviews >= ENOUGH_TO_AGREE)

    strong = [at for at in ranked if not is_weak(at)]
    fillers = [at for at in ranked if is_weak(at)][: max(0, FEWEST - len(strong))]
    return [highlights[at] for at in (*strong, *fillers)]


def _without_repeats(highlights: Sequence[Highlight], vectors: np.ndarray) -> list[int]:
    def rank(at: int) -> float:
        # The order so far, by promise, parts those that are otherwise equal.
        return highlights[at].importance - 0.02 * at

    kept: list[int] = []
    for at in sorted(range(len(highlights)), key=rank, reverse=True):
        if not any(_repeats(highlights[at], highlights[k], float(vectors[at] @ vectors[k])) for k in kept):
            kept.append(at)
    return kept


def _repeats(highlight: Highlight, better: Highlight, cosine: float) -> bool:
    if (highlight.polarity, highlight.safety) != (better.polarity, better.safety):
        return False
    spans = {(source.review_id, source.quote, source.start) for source in better.sources}
    shared = sum((source.review_id, source.quote, source.start) in spans for source in highlight.sources)
    return cosine > 0.72 or shared >= REPEAT_SHARE * highlight.reviewers
