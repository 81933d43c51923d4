"""Which groups are worth wording, and which of the results an item keeps."""

from collections.abc import Collection, Sequence

import numpy as np

from rexha_backend.highlights.commonness import Commonness
from rexha_backend.highlights.detail import detail
from rexha_backend.highlights.groups import Group
from rexha_backend.highlights.highlight import WELL_REVIEWED, Highlight, importance

# By polarity: the most groups that are worded, and how many of those may have one author.
MOST_GROUPS = {1: 10, -1: 4}
MOST_WITH_LONE = {1: 5, -1: 1}
ENOUGH_TO_AGREE = 10  # reviews
FEWEST, LEADING = 2, 3
MOST_BROAD, BROAD_AUTHORS, LATER_BROAD = 2, 3, 0.8
MAIN_REASON = 0.35  # the share of reviews from which even a broad point may be among the first three
CONFIDENT = 0.75  # the gate is surer than this mostly of the blandest statements
SAME_POINT, SAME_POINT_OF_TOPIC = 0.65, 0.5  # cosines between statements
REPEAT_SHARE = 0.5  # of a highlight's sentences, if a better one has them too


def merit(telling: float, confidence: float) -> float:
    """On the scale of the authors' logarithm: a concrete point is worth four times those of a broad one."""
    return round(2 * telling + 4 * min(confidence, CONFIDENT), 2)


def telling_of(level: float) -> float:
    """The gate's likely answer, for what has only a level of detail."""
    return float(np.interp(level, (1.0, 2.2), (0, 1)))


def choose_groups(groups: Sequence[Group], commonness: Commonness, reviews: int) -> list[Group]:
    def promise(group: Group) -> float:
        lead = group.authors[0]
        worth = merit(telling_of(detail(group.centre)), lead.opinion.strength / 4)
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


def worth_showing(
    highlights: Sequence[Highlight], vectors: np.ndarray, reviews: int, doubtful: Collection[str]
) -> list[Highlight]:
    """The most important first. `vectors` are of the statements.

    Broad points tell little, so they follow the three best others, and only if many make them.
    One author's, and those whose ids are `doubtful`, are often faulty, and only fill in for an item that has
    little else.
    """
    distinct = _without_repeats(highlights, vectors)
    ranked = [highlights[at] for at in distinct if not _is_contradicted(at, highlights, vectors)]
    lone = [each for each in ranked if each.reviewers == 1 and (each.broad or reviews >= ENOUGH_TO_AGREE)]
    trusted = [each for each in ranked if each not in lone and each.id not in doubtful]
    concrete = [each for each in trusted if not each.broad]
    broad = [each for each in trusted if each.broad and each.reviewers >= BROAD_AUTHORS][:MOST_BROAD]
    if len(concrete) < LEADING:
        main = (each for each in broad if each.reviewers >= MAIN_REASON * reviews)
        broad = [each for each in main if telling_of(detail(vectors[highlights.index(each)])) > 0]
    later = sorted(
        [*concrete[LEADING:], *broad], key=lambda each: -each.importance - LATER_BROAD * each.broad
    )
    kept = [*concrete[:LEADING], *later]
    rest = sorted((each for each in ranked if each not in kept), key=lambda each: each.broad)
    praise = [each for each in rest if each.polarity > 0 and not (each.broad or each.quoted)]
    kept[len(concrete) : len(concrete)] = praise[: max(0, FEWEST - len(concrete))]
    fillers = [each for each in rest if each not in kept and not (kept and each.quoted and each in lone)]
    return kept + fillers[: max(0, FEWEST - len(kept))]


def _is_contradicted(at: int, highlights: Sequence[Highlight], vectors: np.ndarray) -> bool:
    """Praise of what about as many complain of, or a complaint about what far more praise."""
    each = highlights[at]
    enough = (0.7 if each.polarity > 0 else 2.5) * each.reviewers
    return not each.safety and any(
        other.polarity != each.polarity and other.reviewers >= enough and _is_same_point(each, other, cosine)
        for other, cosine in zip(highlights, vectors @ vectors[at], strict=True)
    )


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
    return _is_same_point(highlight, better, cosine) or shared >= REPEAT_SHARE * highlight.reviewers


def _is_same_point(one: Highlight, other: Highlight, cosine: float) -> bool:
    return cosine > (SAME_POINT_OF_TOPIC if one.shared_topic(other) else SAME_POINT)
