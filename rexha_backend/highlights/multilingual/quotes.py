"""The sentences and excerpts that can stand for a group, in each language that its authors wrote."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from rexha_backend.highlights.detail import detail
from rexha_backend.highlights.groups import Group
from rexha_backend.highlights.multilingual.appeal import Appeal, Appraiser
from rexha_backend.highlights.multilingual.excerpts import Excerpt, cuts, verbatim, whole
from rexha_backend.highlights.multilingual.points import AGREES, Opinions, Point
from rexha_backend.highlights.voices import ReadReview, Voice, voices_of
from rexha_backend.languages import ENGLISH
from rexha_backend.languages.spelling import Spelling
from rexha_backend.languages.terms import width

MOST_TRIED = 30  # of a group's excerpts in one language
SHORTEST, USUAL, LONGEST_CUT, LONGEST = 18, 65, 100, 150  # by `width`
STRENGTH = {1: 0.7, -1: 0.9}  # by polarity; a complaint more often leans on the story around it
JUDGING = 0.45  # the share of a sentence that its spans must cover; the rest may be a story or a condition
AT_ODDS = 0.2  # the share of the scale by which the rating behind quoted praise may be below the mean
# Of the reader's score `quotable`: its merit, the least that a complaint needs, and where it earns none.
QUOTABLE, CLEAR_COMPLAINT, PLAIN = 6.0, 0.5, 0.4
SOUND = 2.0  # a merit, below which a quote is broad
# A question, an ellipsis, a doubled mark, a mark without its space or with one before it, or a ragged end.
_UNTIDY = re.compile(r"[?\uff1f\u2026]|[.,!]{2}|[.,;][^\W\d]| [.,]|[,:;]$|^[),;:.]")
# A sign for a word, a smiley, a space inside a bracket, or a shouted word.
_SCRIBBLED = re.compile(r"[+*=]|\b\w\w/\w\w\b|[:;]-?[()]|\( | \)|\b[A-Z]{6,}\b")
_WORD = re.compile(r"\b[a-z\u00df-\u00ff]{4,}\b")
LONG_WORD = 6  # letters; such a word jars on its second use, and a shorter one on its third
# What a quote's merit loses by each fault. A flaw is one that any reader sees, and makes the quote broad.
FLAW, UNKNOWN_WORD, STRANGE_TERM, EXCESS = 2.5, 1.0, 0.35, 0.025
# Whoever slips in the rest of a review is likelier to have slipped in grammar, which is hard to check.
CARELESS, MOST_CARELESS = 0.3, 4
# The merit of praise that names the item's speciality, by the logarithm of its authors, up to this many.
SPECIALITY, MOST_AUTHORS = 1.0, 5
# Of praise outside English: the merit of its appeal, where that earns none, and the merit of `quotable`.
APPEAL, MIDDLING, QUOTABLE_PRAISE = 6.0, 0.3, 1.5
SURELY_ALONE = 0.8  # a higher score is no safer, only shorter
# The risk from which praise is broad, and from which it may not lose its sentence's opening.
LEANING, LEANING_CUT = 0.5, 0.1
HARMLESS = 0.9  # the score that each clause needs to be left out
CUT_OPENING, CUT_END, COMMA = 2.0, 0.3, 0.9  # the cost in merit of a cut, and of each comma after the first
UNWEIGHED = Appeal(0, 0, 0)
MOST_WEIGHED = 120  # of an item's excerpts in one language, which bounds the models' work
DISPUTED, SAME_SUBJECT = 8.0, 0.55  # what praise loses if all dispute it, and the cosine from which one does


class Lead(NamedTuple):
    voice: Voice
    excerpt: Excerpt

    @property
    def quotable(self) -> float:
        """The reader scored the whole sentence, whose faults a cut may have lost."""
        return max(self.voice.opinion.quotable, PLAIN if self.excerpt.dropped else 0)


class Quotes:
    """An item's, in one language."""

    def __init__(
        self,
        opinions: Opinions,
        groups: Sequence[Group],
        reviews: Sequence[ReadReview],
        language: str,
        appraiser: Appraiser,
    ) -> None:
        self._opinions, self._language = opinions, language
        own = [(v.author, v.opinion.quote) for v in opinions.voices if v.opinion.language == language]
        self._spelling = Spelling(own, language)
        self._ratings = [review.rating for review in reviews if review.rating is not None]
        self._leads = {group: self._best(group) for group in groups}
        praise = (lead for leads in self._leads.values() for lead in leads if self._is_weighed(lead.voice))
        excerpts = dict.fromkeys(lead.excerpt for lead in sorted(praise, key=self._promise, reverse=True))
        texts = (text for each in list(excerpts)[:MOST_WEIGHED] for text in (each.text, *each.dropped))
        self._appeal = appraiser.of(list(dict.fromkeys(texts)))

    def of(self, group: Group) -> Iterator[Point]:
        for lead in filter(self._is_faithful, self._leads[group]):
            voice, text = lead.voice, lead.excerpt.text
            excerpt = "" if text == voice.opinion.quote else text
            if point := self._opinions.point(group, voice.vector, self._language, voice, excerpt=excerpt):
                found, is_flawed = point.highlight, self._flaws(text) > 0
                if self._is_weighed(voice):
                    merit, risk = self._merit_of_praise(lead), 1.0 if is_flawed else self._risk(text)
                    is_broad = risk > LEANING
                else:
                    merit, risk = found.merit + QUOTABLE * (voice.opinion.quotable - PLAIN), 0.0
                    is_broad = found.broad
                merit += self._worth(lead)
                is_broad |= (merit < SOUND or is_flawed) and not group.safety
                update = {"merit": round(merit, 2), "risk": round(risk, 2), "broad": is_broad}
                yield point._replace(highlight=found.model_copy(update=update))

    def _is_weighed(self, voice: Voice) -> bool:
        """English quotes compete with checked statements, so they keep to those statements' scale."""
        return voice.opinion.polarity > 0 and self._language != ENGLISH

    def _best(self, group: Group) -> list[Lead]:
        own = [voice for voice in group.voices if voice.opinion.language == self._language]
        if group.safety:  # another report may have to take its place, after a block
            fit = [Lead(voice, verbatim(voice.opinion)) for voice in own]
        else:
            fit = [lead for voice in own for lead in self._leads_of(voice) if self._can_stand(lead)]
        return sorted(fit, key=self._promise, reverse=True)[:MOST_TRIED]

    def _leads_of(self, voice: Voice) -> list[Lead]:
        opinion = voice.opinion
        if self._language == ENGLISH:
            return [Lead(voice, verbatim(opinion))]
        excerpts = [whole(opinion), *cuts(opinion, [each.opinion for each in _beside(voice)])]
        return [Lead(voice, each) for each in excerpts]

    def _is_faithful(self, lead: Lead) -> bool:
        """It leaves out nothing that takes the praise back or limits it, and nothing that it leans on."""
        text, start, _, dropped = lead.excerpt
        if dropped and (width(text) > LONGEST_CUT or self._risk(text) > (LEANING_CUT if start else LEANING)):
            return False
        return all(self._appeal.get(each, UNWEIGHED).harmless >= HARMLESS for each in dropped)

    def _risk(self, text: str) -> float:
        return max(0, 1 - self._appeal.get(text, UNWEIGHED).alone / SURELY_ALONE)

    def _promise(self, lead: Lead) -> float:
        """What is known of its merit without running a model."""
        return self._worth(lead) + QUOTABLE * lead.quotable + detail(lead.voice.vector)

    def _merit_of_praise(self, lead: Lead) -> float:
        """By all that a shopper reads, and not by the span that found it."""
        text, start, _, dropped = lead.excerpt
        # Words that are half particular fit most items. The planner weighs the risk again.
        appeal = self._appeal.get(text, UNWEIGHED).particular ** 1.5 * (1 - self._risk(text) / 2)
        shown = (each for each in _shown(lead) if not each.opinion.faint)
        return (
            APPEAL * (appeal - MIDDLING)
            + QUOTABLE_PRAISE * lead.quotable
            - DISPUTED * max(map(self._disputed, shown))
            - (CUT_OPENING if start else CUT_END if dropped else 0)
            - COMMA * max(0, text.count(", ") - 1)
        )

    def _disputed(self, praise: Voice) -> float:
        """The share of the authors on its subject who complain. One more backer allows for a misreading."""
        against = self._opinions.near(praise.vector, self._language, -1, SAME_SUBJECT)
        critics = sum(not self._is_at_odds(each) for each in against)
        return critics / (critics + len(self._opinions.near(praise.vector, self._language, 1, AGREES)) + 1)

    def _can_stand(self, lead: Lead) -> bool:
        opinion, text = lead.voice.opinion, lead.excerpt.text
        if any(v.opinion.polarity != opinion.polarity and not v.opinion.faint for v in _beside(lead.voice)):
            return False
        return (
            SHORTEST <= width(text) <= LONGEST
            and not text.isupper()
            and opinion.strength >= STRENGTH[opinion.polarity]
            and (opinion.polarity > 0 or opinion.quotable >= CLEAR_COMPLAINT)
            and sum(len(each.opinion.span) for each in _shown(lead)) >= JUDGING * len(text)
            and not self._is_at_odds(lead.voice)
            and self._opinions.may_repeat(text, opinion)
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

    def _worth(self, lead: Lead) -> float:
        voice, opinion, quote = lead.voice, lead.voice.opinion, lead.excerpt.text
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


def _beside(voice: Voice) -> list[Voice]:
    """The opinions of its sentence, with itself."""
    return [each for each in voices_of([voice.review]) if each.opinion.quote == voice.opinion.quote]


def _shown(lead: Lead) -> list[Voice]:
    """Those of its polarity that the excerpt holds."""
    alike = (each for each in _beside(lead.voice) if each.opinion.polarity == lead.voice.opinion.polarity)
    return [each for each in alike if lead.excerpt.holds(each.opinion)]
