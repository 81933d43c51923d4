"""The sentences that can stand for a group, in each language that its authors wrote."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

from rexha_backend.highlights.detail import detail
from rexha_backend.highlights.groups import Group
from rexha_backend.highlights.multilingual.points import Opinions, Point
from rexha_backend.highlights.voices import ReadReview, Voice
from rexha_backend.languages.spelling import Spelling
from rexha_backend.languages.terms import width

MOST_TRIED = 12  # of a group's sentences in one language
SHORTEST, USUAL, LONGEST = 18, 65, 150  # by `width`
STRENGTH = {1: 0.7, -1: 0.9}  # by polarity; a complaint more often leans on the story around it
JUDGING = 0.45  # the share of a sentence that its spans must cover; the rest may be a story or a condition
AT_ODDS = 0.2  # the share of the scale by which the rating behind quoted praise may be below the mean
# Of the reader's score `quotable`: its merit, the least that a complaint needs, and where it earns none.
QUOTABLE, CLEAR_COMPLAINT, PLAIN = 6.0, 0.5, 0.4
SOUND = 2.0  # a merit, below which a quote is broad
# A question, an ellipsis, a doubled mark, a mark without its space or with one before it, or an open end.
_UNTIDY = re.compile(r"[?\uff1f\u2026]|[.,!]{2}|[.,;][^\W\d]| [.,]|[,:;]$")
# A sign for a word, a smiley, a space inside a bracket, or a shouted word.
_SCRIBBLED = re.compile(r"[+*=]|[:;]-?[()]|\( | \)|\b[A-Z]{6,}\b")
_LONG_WORD = re.compile(r"\b[a-z\u00df-\u00ff]{6,}\b")
# What a quote's merit loses by each fault. A flaw is one that any reader sees, and makes the quote broad.
FLAW, UNKNOWN_WORD, STRANGE_TERM, EXCESS = 2.5, 0.7, 0.35, 0.025
# Whoever slips in the rest of a review is likelier to have slipped in grammar, which nothing here checks.
CARELESS, MOST_CARELESS = 0.3, 4
# The merit of praise that names the item's speciality, by the logarithm of its authors, up to this many.
SPECIALITY, MOST_AUTHORS = 1.5, 5


class Quotes:
    """An item's, in one language."""

    def __init__(self, opinions: Opinions, reviews: Sequence[ReadReview], language: str) -> None:
        self._opinions, self._language = opinions, language
        own = [(v.author, v.opinion.quote) for v in opinions.voices if v.opinion.language == language]
        self._spelling = Spelling(own, language)
        self._ratings = [review.rating for review in reviews if review.rating is not None]

    def of(self, group: Group) -> Iterator[Point]:
        language = self._language
        fit = [
            v for v in group.voices if v.opinion.language == language and (group.safety or self._can_stand(v))
        ]
        for lead in sorted(fit, key=lambda voice: -self._worth(voice) - detail(voice.vector))[:MOST_TRIED]:
            if point := self._opinions.point(group, lead.vector, language, lead):
                found = point.highlight
                merit = found.merit + self._worth(lead)
                is_poor = merit < SOUND or self._flaws(lead.opinion.quote) > 0
                update = {"merit": round(merit, 2), "broad": found.broad or (is_poor and not group.safety)}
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

    def _flaws(self, quote: str) -> int:
        repeats = any(count > 1 for count in Counter(_LONG_WORD.findall(quote.lower())).values())
        marks = _UNTIDY.search(quote), _SCRIBBLED.search(quote), quote[0].islower(), repeats
        return sum(map(bool, marks)) + len(self._spelling.slips(quote))

    def _slips_elsewhere(self, voice: Voice) -> int:
        others = {each.quote for each in voice.review.reading.opinions if each.language == self._language}
        return sum(len(self._spelling.slips(each)) for each in others - {voice.opinion.quote})

    def _worth(self, voice: Voice) -> float:
        opinion, quote = voice.opinion, voice.opinion.quote
        faults = (
            FLAW * self._flaws(quote)
            + UNKNOWN_WORD * len(self._spelling.unknown(quote))
            + CARELESS * min(self._slips_elsewhere(voice), MOST_CARELESS)
            + STRANGE_TERM * self._opinions.strange_terms(quote, opinion)
            + EXCESS * max(0, width(quote) - USUAL)
        )
        authors = min(self._opinions.speciality(opinion), MOST_AUTHORS) if opinion.polarity > 0 else 0
        special = SPECIALITY * math.log(max(authors, 1))
        return QUOTABLE * (opinion.quotable - PLAIN) + 2 * (opinion.strength - 1) + special - faults
