"""Which groups are worth wording, and which of the results an item keeps."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rexha_backend.highlights.commonness import Commonness
from rexha_backend.highlights.detail import detail
from rexha_backend.highlights.groups import Group
from rexha_backend.highlights.highlight import WELL_REVIEWED, Highlight, importance
from rexha_backend.highlights.matching import Sides
from rexha_backend.highlights.prospects import Prospects

# By polarity: the most groups that are worded, and how many of those may have one author.
MOST_GROUPS = {1: 10, -1: 4}
MOST_WITH_LONE = {1: 5, -1: 1}
ENOUGH_TO_AGREE = 10  # reviews
ENOUGH_AUTHORS = 20  # in a group. Only gush has many more.
FEWEST, LEADING, MAIN, MOST = 2, 3, 5, 12  # highlights
WORTH_KEEPING = 0.5
MAIN_RISK, MAIN_AUTHORS, MAIN_SHARE = 0.35, 3, 0.4
SAYS_SOMETHING = 1.0  # a level of detail
# Cosines between statements that make one point: alone, with one topic, and with the same supporters.
SAME_POINT, SAME_POINT_OF_TOPIC, SAME_POINT_OF_SENTENCES = 0.68, 0.55, 0.4
REPEAT_SHARE = 0.6


class Point(NamedTuple):
    """A highlight, with what it is chosen by."""

    highlight: Highlight
    meaning: np.ndarray
    sides: Sides
    prospects: Prospects


def choose_groups(groups: Sequence[Group], commonness: Commonness, reviews: int) -> list[Group]:
    def promise(group: Group) -> float:
        telling = float(np.interp(detail(group.centre), (1.0, 2.2), (0, 2)))
        agreement = importance(min(len(group.authors), ENOUGH_AUTHORS), commonness.of(group.centre))
        return agreement + telling + group.authors[0].opinion.strength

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


def worth_showing(points: Sequence[Point], reviews: int) -> list[Highlight]:
    """The three best lead. Then come the two others that most authors make, however broad, and the rest."""
    # The sort is stable, so the order so far, by promise, parts those that are otherwise equal.
    ranked = sorted(points, key=lambda each: -each.highlight.importance)
    ranked = [each for each in ranked if not any(_outweighs(other, each) for other in ranked)]
    kept: list[Point] = []

    def fill(most: int, among: Iterable[Point]) -> None:
        for each in among:
            if len(kept) < most and not any(_repeats(each, other) for other in kept):
                kept.append(each)

    concrete = [each for each in ranked if not (each.highlight.broad or _is_lone_quote(each, reviews))]
    good = [each for each in concrete if each.highlight.quoted or each.prospects.worth >= WORTH_KEEPING]
    fill(LEADING, good)
    main = [each for each in ranked if _may_be_a_main_reason(each)]
    if len(kept) < LEADING:
        main = [each for each in main if not each.highlight.broad or _may_lead_though_broad(each, reviews)]
    fill(MAIN, sorted(main, key=lambda each: -each.sides.supporting - each.sides.touching))
    fill(MOST, good)
    fill(FEWEST, (each for each in ranked if not _is_lone_quote(each, reviews)))
    fill(1, ranked)
    fill(len(ranked), (each for each in ranked if each.highlight.safety))
    return [each.highlight for each in kept]


def _is_lone_quote(point: Point, reviews: int) -> bool:
    """Nothing has checked that it makes sense alone."""
    return point.highlight.quoted and point.highlight.reviewers == 1 and reviews >= ENOUGH_TO_AGREE


def _may_be_a_main_reason(point: Point) -> bool:
    enough = MAIN_AUTHORS if point.highlight.broad else 2
    return point.prospects.risk <= MAIN_RISK and point.highlight.reviewers >= enough


def _may_lead_though_broad(point: Point, reviews: int) -> bool:
    """It is much of what reviewers say, and more than an empty adjective."""
    return point.highlight.reviewers >= MAIN_SHARE * reviews and detail(point.meaning) > SAYS_SOMETHING


def _outweighs(other: Point, point: Point) -> bool:
    """Praise falls to a complaint that about as many make, and a complaint to praise by far more."""
    ours, theirs = point.highlight, other.highlight
    enough = (0.7 if ours.polarity > 0 else 2.5) * ours.reviewers
    is_opposed = ours.polarity != theirs.polarity and theirs.reviewers >= enough and not ours.safety
    return is_opposed and other.prospects.misleading <= MAIN_RISK and _is_same_point(point, other)


def _repeats(point: Point, other: Point) -> bool:
    ours, theirs = point.highlight, other.highlight
    if (ours.polarity, ours.safety) != (theirs.polarity, theirs.safety):
        return False
    if ours.id == theirs.id or _is_same_point(point, other):
        return True
    shared = max(point.sides.share_within(other.sides), other.sides.share_within(point.sides))
    return shared > REPEAT_SHARE and point.meaning @ other.meaning > SAME_POINT_OF_SENTENCES


def _is_same_point(one: Point, other: Point) -> bool:
    same_topic = one.highlight.shared_topic(other.highlight)
    return bool(one.meaning @ other.meaning > (SAME_POINT_OF_TOPIC if same_topic else SAME_POINT))
