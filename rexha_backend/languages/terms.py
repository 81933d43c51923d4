"""A text's terms and length in any of the languages, where `words.py` knows only English."""

import re
from functools import lru_cache

from snowballstemmer import stemmer

from rexha_backend.languages import NAMES, UNSPACED, UNSPACED_LETTER
from rexha_backend.words import SHORTEST_STEMMED, folded

# Without spaces, the units of meaning are Han characters, and runs of katakana or of Latin letters.
_UNSPACED_TERM = re.compile("[\u3400-\u9fff]|[\u30a1-\u30ff]{2,}|[a-z]{2,}")
_UNSPACED_LETTER = re.compile(UNSPACED_LETTER)
LETTER_WIDTH = 2.5  # Latin letters that say as much as one of those


def terms(text: str, language: str) -> frozenset[str]:
    if language in UNSPACED:
        return frozenset(_UNSPACED_TERM.findall(text.lower()))
    found = re.findall(r"\w+", text.lower())
    return frozenset(_stem(word, language) for word in found if len(word) >= SHORTEST_STEMMED)


@lru_cache(maxsize=1 << 16)
def _stem(word: str, language: str) -> str:
    # A stemmer keeps state, so threads cannot share one. Reviewers often leave accents out.
    return folded(stemmer(NAMES[language].lower()).stemWord(word))


def width(text: str) -> float:
    """Its length, on a scale that suits every script."""
    return len(text) + (LETTER_WIDTH - 1) * len(_UNSPACED_LETTER.findall(text))


def spaced(text: str) -> str:
    """With each kana and Han character as a word, so that patterns find the Latin words among them."""
    return _UNSPACED_LETTER.sub(r" \g<0> ", text)
