"""Reads a catalogue in several languages. Every opinion's vector is in the English matcher's space."""

import re
import unicodedata
from collections.abc import Sequence

from rexha_backend.languages import ENGLISH, LANGUAGES
from rexha_backend.languages.detection import language_of, languages_of
from rexha_backend.languages.terms import spaced
from rexha_backend.reading.matcher import Matcher
from rexha_backend.reading.opinions import Reading
from rexha_backend.reading.reader import Reader, Sentence
from rexha_backend.reading.sentences import has_address_or_code, split_review
from rexha_backend.settings import Settings

_OWN_RULES = set(LANGUAGES) - {"fr"}  # the French ones part "M." from its name
# These endings are English words too, so `has_address_or_code` leaves them out.
_COUNTRY_LINK = re.compile(r"\w\.(?:es|fr|it|nl|pt|br|jp|cn|be|ch|at|mx|eu|cat|tw)\b")


class MultilingualReader(Reader):
    """A review that is wholly in English still goes to the English models, which read it better."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.others = Reader(settings, "multilingual_reader", Matcher(settings, "multilingual_matcher"))
        self.recipe += f" languages-1 {self.others.recipe}"

    def read(self, reviews: Sequence[tuple[str, str]]) -> list[Reading]:
        sentences = [split_as_written(title, text) for title, text in reviews]
        languages = [languages_of(own, " ".join(own)) for own in sentences]
        foreign = [at for at, own in enumerate(languages) if set(own) - {ENGLISH}]
        judged = self.judge_in([sentences[at] for at in foreign], [languages[at] for at in foreign])
        found = dict(zip(foreign, self.others.readings(judged), strict=True))
        english = iter(super().read([review for at, review in enumerate(reviews) if at not in found]))
        return [found[at] if at in found else next(english) for at in range(len(reviews))]

    def judge_in(
        self, reviews: Sequence[Sequence[str]], languages: Sequence[Sequence[str]]
    ) -> list[list[Sentence]]:
        """By the multilingual model. `languages` has one for each sentence."""
        judged = self.others.judge(reviews)
        # A sentence without tokens gets no judgement.
        known = (dict(zip(*pair, strict=True)) for pair in zip(reviews, languages, strict=True))
        return [
            [_screened(s, own[s.text]) for s in review] for review, own in zip(judged, known, strict=True)
        ]


def split_as_written(title: str, text: str) -> list[str]:
    """By the rules of the review's own language, which know its abbreviations."""
    language = language_of(f"{title} {text}")
    return split_review(title, text, language if language in _OWN_RULES else ENGLISH)


def _screened(sentence: Sentence, language: str) -> Sentence:
    """The model reads some fifty languages, but learnt what to screen in only ours."""
    plain = spaced(unicodedata.normalize("NFKC", sentence.text))
    has_address = has_address_or_code(plain) or _COUNTRY_LINK.search(plain)
    flags = {"foreign": float(language not in LANGUAGES)} | ({"promo": 1.0} if has_address else {})
    return sentence._replace(scores=sentence.scores | flags, language=language)
