"""The sentences that can stand for a group, in each language that its authors wrote."""

import re
from collections.abc import Iterator, Sequence
from statistics import fmean

from rexha_backend.highlights.detail import detail
from rexha_backend.highlights.groups import Group
from rexha_backend.highlights.multilingual.points import Opinions, Point
from rexha_backend.highlights.voices import ReadReview, Voice
from rexha_backend.languages.terms import width

MOST_TRIED = 12  # of a group's sentences in one language
SHORTEST, USUAL, LONGEST = 18, 85, 150  # by `width`
STRENGTH = {1: 0.7, -1: 0.9}  # by polarity; a complaint more often leans on the story around it
JUDGING = 0.45  # the share of a sentence that its spans must cover; the rest may be a story or a condition
AT_ODDS = 0.2  # the share of the scale by which the rating behind quoted praise may be below the mean
# Of the reader's score `quotable`: its merit, the least that a complaint needs, and where a quote is broad.
QUOTABLE, CLEAR_COMPLAINT, BROAD = 8.0, 0.5, 0.4
# A question, an ellipsis, a doubled mark, a mark without its space or with one before it, or an open end.
_UNTIDY = re.compile(r"[?\uff1f\u2026]|[.,!]{2}|[.,;][^\W\d]| [.,]|[,:;]$")
# What a quote's merit loses by each fault.
UNTIDY, LOWER_CASE, STRANGE_TERM, EXCESS = 1.5, 1.0, 0.35, 0.025


class Quotes:
    def __init__(self, opinions: Opinions, reviews: Sequence[ReadReview]) -> None:
        self._opinions = opinions
        self._ratings = [review.rating for review in reviews if review.rating is not None]

    def of(self, group: Group, language: str) -> Iterator[Point]:
        fit = [
            v for v in group.voices if v.opinion.language == language and (group.safety or self._can_stand(v))
        ]
        for lead in sorted(fit, key=lambda voice: -self._worth(voice) - detail(voice.vector))[:MOST_TRIED]:
            if point := self._opinions.point(group, lead.vector, language, lead):
                found = point.highlight
                broad = found.broad or (lead.opinion.quotable < BROAD and not group.safety)
                update = {"merit": round(found.merit + self._worth(lead), 2), "broad": broad}
                yield point._replace(highlight=found.model_copy(update=update))

    def _can_stand(self, voice: Voice) -> bool:
        opinion = voice.opinion
        beside = [each for each in voice.review.reading.opinions if each.quote == opinion.quote]
        if any(each.polarity != opinion.polarity and not each.faint for each in beside):
            return False
        judging = sum(len(each.span) for each in beside if each.polarity == opinion.polarity)
        return (
            SHORTEST <= width(opinion.quote) <= LONGEST
            and not opinion.quote.isupper()
            and opinion.strength >= STRENGTH[opinion.polarity]
            and (opinion.polarity > 0 or opinion.quotable >= CLEAR_COMPLAINT)
            and judging >= JUDGING * len(opinion.quote)
            and not self._is_at_odds(voice)
            and self._opinions.may_repeat(opinion.quote, opinion)
        )

    def _is_at_odds(self, voice: Voice) -> bool:
        """Praise in a damning review may be sarcasm or a concession, and a fault in a glowing one misread."""
        if voice.review.rating is None:
            return False
        below_mean = fmean(self._ratings) - voice.review.rating
        return below_mean > AT_ODDS * max(self._ratings) if voice.opinion.polarity > 0 else below_mean < 0

    def _worth(self, voice: Voice) -> float:
        opinion, quote = voice.opinion, voice.opinion.quote
        faults = (
            UNTIDY * bool(_UNTIDY.search(quote))
            + LOWER_CASE * quote[0].islower()
            + STRANGE_TERM * self._opinions.strange_terms(quote, opinion)
            + EXCESS * max(0, width(quote) - USUAL)
        )
        return QUOTABLE * (opinion.quotable - BROAD) + 2 * (opinion.strength - 1) - faults
