"""Who agrees with a quote or a statement, in whatever language. The checker cannot say, so vectors do."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rexha_backend.highlights.commonness import Commonness
from rexha_backend.highlights.detail import detail
from rexha_backend.highlights.groups import Group, group
from rexha_backend.highlights.highlight import WELL_REVIEWED, Highlight, Source, label_of
from rexha_backend.highlights.lexicon import everyday, section
from rexha_backend.highlights.vocabulary import Vocabulary
from rexha_backend.highlights.voices import Voice, one_each
from rexha_backend.languages.terms import terms
from rexha_backend.reading.opinions import Opinion

# Cosines from which an opinion says the same, surely does, and with the other polarity disputes it.
AGREES, SURELY, DISPUTES = 0.62, 0.73, 0.6
CROSSING = 0.06  # added to a cosine between two languages, which is lower for the same point
MOST_GROUPS = 40
# A highlight is broad below this level of detail, or from this share of the catalogue's opinions.
CONCRETE, COMMON = 0.9, 0.1
# A level's worth, on the scale of the authors' logarithm. Beyond the last, detail is mostly anecdote.
DETAIL, MOST_DETAIL = 1.0, 2.3


class Point(NamedTuple):
    """A highlight that still lacks its id."""

    highlight: Highlight
    meaning: np.ndarray
    supporters: list[Voice]


class Opinions:
    """An item's. Health claims are left out, since only the English checker can find one in the catalogue."""

    def __init__(self, voices: Sequence[Voice], common: Commonness, reviews: int) -> None:
        self.voices = [
            v for v in voices if not v.opinion.faint and (v.opinion.safety or not v.opinion.health)
        ]
        self._common, self._well_reviewed = common, reviews >= WELL_REVIEWED
        self._vectors = np.array([voice.vector for voice in self.voices])
        self._languages = np.array([voice.opinion.language for voice in self.voices])
        self._polarities = np.array([voice.opinion.polarity for voice in self.voices])

    def groups(self) -> list[Group]:
        """Those on safety, and the others that have the most authors."""
        found = group(self.voices, Vocabulary())
        ranked = sorted(found, key=lambda each: (each.safety, len(each.authors), detail(each.centre)))
        return ranked[::-1][:MOST_GROUPS]

    @cached_property
    def _authors_by_term(self) -> Counter[str]:
        used = {(v.author, term) for v in self.voices for term in terms(v.opinion.quote, v.opinion.language)}
        return Counter(term for _, term in used)

    def strays(self, groups: Sequence[Group]) -> list[Group]:
        """The praise that no group took, as one. The matcher can see no detail in a dish's name."""
        taken = {id(voice) for each in groups for voice in each.voices}
        left = [voice for voice in self.voices if voice.opinion.polarity > 0 and id(voice) not in taken]
        return [Group(left, Vocabulary())] if left else []

    def strange_terms(self, text: str, opinion: Opinion) -> int:
        """How many of the opinion's terms in `text` are neither another author's nor in the lexicon."""
        known = (self._common.lexicon or {}).get(section(opinion), ())
        return sum(self._authors_by_term[t] < 2 and t not in known for t in terms(text, opinion.language))

    def speciality(self, opinion: Opinion) -> int:
        """The most authors who share a term of its span that few items' reviews have, such as a dish."""
        usual = (self._common.lexicon or {}).get(everyday(opinion.language))
        if not usual:
            return 0
        own = (term for term in terms(opinion.span, opinion.language) if term not in usual)
        return max((self._authors_by_term[term] for term in own), default=0)

    def may_repeat(self, text: str, opinion: Opinion) -> bool:
        """One author cannot put words of their own on a well-reviewed item's page."""
        return not (self._well_reviewed and self.strange_terms(text, opinion))

    def near(self, meaning: np.ndarray, language: str, polarity: int, least: float) -> list[Voice]:
        """Each author's nearest opinion of this polarity, the nearest of all first."""
        if not self.voices:
            return []
        cosines = self._vectors @ meaning + CROSSING * (self._languages != language)
        cosines[self._polarities != polarity] = -1
        rows = np.flatnonzero(cosines >= least)
        return one_each(self.voices[row] for row in rows[np.argsort(-cosines[rows], kind="stable")])

    def _source(self, voice: Voice, meaning: np.ndarray, language: str) -> Source:
        opinion, sure = voice.opinion, bool(voice.vector @ meaning >= SURELY)
        citable = sure and opinion.language == language and self.may_repeat(opinion.span, opinion)
        return voice.source(typical=citable, sure=sure)

    def point(
        self, among: Group, meaning: np.ndarray, language: str, lead: Voice | None = None, **wording: object
    ) -> Point | None:
        """`lead` is the quoted opinion, if the point is not written. None if nobody makes the point."""
        agreeing = among.authors if among.safety else self.near(meaning, language, among.polarity, AGREES)
        # The first few are cited, and a shopper can read only their own language.
        supporters = sorted(agreeing, key=lambda voice: voice.opinion.language != language)
        supporters = one_each([lead, *supporters] if lead else supporters)
        if not supporters:
            return None
        disputers = {voice.author for voice in self.near(meaning, language, -among.polarity, DISPUTES)}
        level, commonness = detail(meaning), self._common.of(meaning)
        fields = {
            "id": "",
            "polarity": among.polarity,
            "language": language,
            "safety": among.safety,
            "commonness": commonness,
            "merit": round(DETAIL * min(level, MOST_DETAIL), 2),
            "broad": (level < CONCRETE or commonness >= COMMON) and not among.safety,
            "disputed_by": len(disputers - {voice.author for voice in supporters}),
            "sources": tuple(self._source(voice, meaning, language) for voice in supporters),
        }
        if lead:
            fields |= {"quoted": True, "statement": lead.opinion.span, "label": label_of(lead.opinion.span)}
        return Point(Highlight.model_validate(fields | wording), meaning, supporters)


def stands(highlight: Highlight) -> bool:
    """Praise must clearly outnumber those who dispute it. A complaint must at least match them."""
    if highlight.polarity < 0 and highlight.sure_reviewers < 2 and highlight.quoted and not highlight.safety:
        return False  # by itself, a sentence of one guest's story tells a shopper nothing
    most = (0.4 if highlight.polarity > 0 else 1) * highlight.reviewers
    return highlight.safety or highlight.disputed_by <= (most if highlight.reviewers > 1 else 0)
