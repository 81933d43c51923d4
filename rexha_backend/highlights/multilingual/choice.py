"""Which of one language's points an item keeps, and their ids."""

from collections.abc import Sequence

import numpy as np

from rexha_backend.highlights.groups import Group, Vocabulary
from rexha_backend.highlights.highlight import Highlight
from rexha_backend.highlights.ids import Members, name_groups
from rexha_backend.highlights.multilingual.points import Point, stands
from rexha_backend.languages import ENGLISH

MOST = {1: 7, -1: 3}  # by polarity, besides those on safety
MOST_BROAD = 3
WEAK = 1.0  # a merit; praise with less is only better than silence
PLAIN = -1.5  # the same outside English, where praise that fits most items is kept to meet an interest
RISK = 6.0  # what a sure fault costs, as in the planner, so that a faulty quote takes no sound one's place
SAME_POINT = 0.62  # a cosine


def chosen(points: Sequence[Point], reviews: int, taken: Sequence[tuple[int, np.ndarray]]) -> list[Point]:
    """The most important first. `taken` has the polarity and meaning of what the language already says."""
    shown = [each for each in points if stands(each.highlight) and each.highlight.may_be_shown(reviews)]
    kept: list[Point] = []
    for point in sorted(shown, key=lambda each: (each.highlight.broad, -_worth(each.highlight))):
        new = point.highlight
        alike = [each for each in kept if (each.highlight.polarity, each.highlight.safety) == _kind(new)]
        said = [each.meaning for each in alike] + [meaning for side, meaning in taken if side == new.polarity]
        repeats = any(meaning @ point.meaning >= SAME_POINT for meaning in said) or any(
            _overlaps(new, each.highlight) for each in alike
        )
        has_room = len(alike) < MOST[new.polarity] and (
            not new.broad or sum(each.highlight.broad for each in alike) < MOST_BROAD
        )
        least = PLAIN if new.polarity > 0 and new.language != ENGLISH else WEAK
        is_wanted = new.merit >= least or new.safety or (new.polarity > 0 and not alike)
        if has_room and is_wanted and not repeats:
            kept.append(point)
    return kept


def _worth(highlight: Highlight) -> float:
    return highlight.importance - RISK * highlight.risk


def _overlaps(one: Highlight, other: Highlight) -> bool:
    """The same sentence, or the same group's reports of a danger."""
    same_reports = one.safety and one.sources[0].review_id in {each.review_id for each in other.sources}
    return _sentence(one) == _sentence(other) or same_reports


def _sentence(highlight: Highlight) -> str:
    return highlight.sources[0].quote if highlight.quoted else highlight.text


def _kind(highlight: Highlight) -> tuple[int, bool]:
    return highlight.polarity, highlight.safety


def named(
    item_id: str, language: str, points: Sequence[Point], previous: Members
) -> tuple[list[Highlight], dict[str, list[str]]]:
    """With the members of each id. An id ends in its language, so that an editor approves each wording."""
    suffix = f"-{language}"
    earlier = {id_.removesuffix(suffix): marks for id_, marks in previous.items() if id_.endswith(suffix)}
    groups = [Group(sorted(each.supporters, key=lambda v: v.review.key), Vocabulary()) for each in points]
    members = {id_ + suffix: marks for id_, marks in name_groups(item_id, groups, earlier).items()}
    renamed = [
        each.highlight.model_copy(update={"id": id_}) for each, id_ in zip(points, members, strict=True)
    ]
    return renamed, members


def is_ours(id_: str) -> bool:
    """Whether `named` gave this id, and not the English highlighter."""
    return "-" in id_
