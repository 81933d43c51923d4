"""The sentences that can stand for a group, in each language that its authors wrote."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from statistics import fmean

from rexha_backend.highlights.detail import detail
from rexha_backend.highlights.groups import Group
from rexha_backend.highlights.multilingual.appeal import appeal
from rexha_backend.highlights.multilingual.points import AGREES, Opinions, Point
from rexha_backend.highlights.voices import ReadReview, Voice, voices_of
from rexha_backend.languages import ENGLISH
from rexha_backend.languages.spelling import Spelling
from rexha_backend.languages.terms import width
from rexha_backend.reading.reader import Reader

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
_WORD = re.compile(r"\b[a-z\u00df-\u00ff]{4,}\b")
LONG_WORD = 6  # letters; such a word jars on its second use, and a shorter one on its third
# What a quote's merit loses by each fault. A flaw is one that any reader sees, and makes the quote broad.
FLAW, UNKNOWN_WORD, STRANGE_TERM, EXCESS = 2.5, 0.7, 0.35, 0.025
# Whoever slips in the rest of a review is likelier to have slipped in grammar, which nothing here checks.
CARELESS, MOST_CARELESS = 0.3, 4
# The merit of praise that names the item's speciality, by the logarithm of its authors, up to this many.
SPECIALITY, MOST_AUTHORS = 1.0, 5
# Of praise outside English: the merit of its `appeal`, where that earns none, and the merit of `quotable`.
APPEAL, MIDDLING, QUOTABLE_PRAISE = 7.0, 0.25, 1.5
MOST_WEIGHED = 60  # of an item's sentences in one language, which bounds the models' work
DISPUTED, SAME_SUBJECT = 8.0, 0.55  # what praise loses if all dispute it, and the cosine from which one does


class Quotes:
    """An item's, in one language."""

    def __init__(
        self,
        opinions: Opinions,
        groups: Sequence[Group],
        reviews: Sequence[ReadReview],
        language: str,
        reader: Reader,
    ) -> None:
        self._opinions, self._language = opinions, language
        own = [(v.author, v.opinion.quote) for v in opinions.voices if v.opinion.language == language]
        self._spelling = Spelling(own, language)
        self._ratings = [review.rating for review in reviews if review.rating is not None]
        self._leads = {group: self._best(group) for group in groups}
        # English quotes compete with checked statements, so they keep to those statements' scale.
        weighed = [group for group in groups if group.polarity > 0 and language != ENGLISH]
        praise = sorted((v for group in weighed for v in self._leads[group]), key=self._promise, reverse=True)
        sentences = list(dict.fromkeys(voice.opinion.quote for voice in praise))
        self._appeal = dict(zip_longest(sentences, appeal(reader, sentences[:MOST_WEIGHED]), fillvalue=0.0))

    def of(self, group: Group) -> Iterator[Point]:
        for lead in self._leads[group]:
            if point := self._opinions.point(group, lead.vector, self._language, lead):
                found, opinion = point.highlight, lead.opinion
                if group.polarity > 0 and opinion.quote in self._appeal:
                    merit, is_broad = self._merit_of_praise(lead), False
                else:
                    merit, is_broad = found.merit + QUOTABLE * (opinion.quotable - PLAIN), found.broad
                merit += self._worth(lead)
                is_poor = merit < SOUND or self._flaws(opinion.quote) > 0
                update = {"merit": round(merit, 2), "broad": is_broad or (is_poor and not group.safety)}
                yield point._replace(highlight=found.model_copy(update=update))

    def _best(self, group: Group) -> list[Voice]:
        own = (voice for voice in group.voices if voice.opinion.language == self._language)
        fit = [voice for voice in own if group.safety or self._can_stand(voice)]
        return sorted(fit, key=self._promise, reverse=True)[:MOST_TRIED]

    def _promise(self, voice: Voice) -> float:
        """What is known of its merit without running a model."""
        return self._worth(voice) + QUOTABLE * voice.opinion.quotable + detail(voice.vector)

    def _merit_of_praise(self, voice: Voice) -> float:
        """By its whole sentence, which is what a shopper reads, and not by the span that found it."""
        opinion = voice.opinion
        points = [v for v in voices_of([voice.review]) if v.opinion.quote == opinion.quote]
        disputed = max(self._disputed(v) for v in points if v.opinion.polarity > 0 and not v.opinion.faint)
        return (
            APPEAL * (self._appeal[opinion.quote] - MIDDLING)
            + QUOTABLE_PRAISE * opinion.quotable
            - DISPUTED * disputed
        )

    def _disputed(self, praise: Voice) -> float:
        """The share of the authors on its subject who complain. One more backer allows for a misreading."""
        against = self._opinions.near(praise.vector, self._language, -1, SAME_SUBJECT)
        critics = sum(not self._is_at_odds(each) for each in against)
        return critics / (critics + len(self._opinions.near(praise.vector, self._language, 1, AGREES)) + 1)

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
        uses = Counter(_WORD.findall(quote.lower()))
        repeats = any(count > (1 if len(word) >= LONG_WORD else 2) for word, count in uses.items())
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
        return 2 * (opinion.strength - 1) + special - faults
