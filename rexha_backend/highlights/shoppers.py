"""A shopper's tastes: their own opinions, grouped and quoted. No writer is needed to match them to items."""

from collections.abc import Sequence

from rexha_backend.highlights.groups import group
from rexha_backend.highlights.highlight import Highlight, Source, Tally, label_of
from rexha_backend.highlights.ids import members_of, name_groups
from rexha_backend.highlights.vocabulary import Vocabulary
from rexha_backend.highlights.voices import ReadReview, tally, voices_of

MOST_TASTES = 40
MOST_SOURCES = 5


def shopper_tally(user_key: int, reviews: Sequence[ReadReview], previous: Sequence[Highlight]) -> Tally:
    """A taste's sources are different reviews. What touches on the shopper's health is no taste."""
    voices = [
        each
        for each in voices_of(reviews)
        if each.opinion.is_specific and not (each.opinion.health or each.opinion.safety)
    ]
    groups = sorted(
        group(voices, Vocabulary()),
        key=lambda each: len({voice.review.key for voice in each.voices}) + each.authors[0].opinion.strength,
        reverse=True,
    )[:MOST_TASTES]
    highlights = []
    for each, id_ in zip(groups, name_groups(str(user_key), groups, members_of(previous)), strict=True):
        by_review: dict[int, Source] = {}
        for voice in sorted(each.voices, key=each.typicality, reverse=True):
            by_review.setdefault(voice.review.key, voice.source())
        span, sources = each.authors[0].opinion.span, tuple(by_review.values())[:MOST_SOURCES]
        highlights.append(
            Highlight(
                id=id_,
                label=label_of(span),
                statement=span,
                polarity=each.polarity,
                quoted=True,
                language=sources[0].language,
                sources=sources,
            )
        )
    return tally(reviews, highlights).model_copy(update={"safety_reports": ()})
