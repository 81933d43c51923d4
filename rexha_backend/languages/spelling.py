"""Which of a sentence's words look misspelt, by `simplemma`'s dictionaries and by how others write."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache
from string import ascii_lowercase

CHECKED = ("es", "fr", "de", "pt", "it", "nl")
VOUCHING = 2  # authors, who make a word right that the dictionary lacks
SHORTEST_MISTYPED = 5  # letters; most shorter strings are one letter from some word
LONE_LETTER, FEWEST_AUTHORS = 0.2, 5  # the share who must use a word of one letter, and from how many
# Letters after a digit are a unit, and those before an apostrophe are an elision.
_WORD = re.compile(r"\b[^\W\d_]+\b(?!['\u2019]\w)")
_MARKS = "\u0300\u0301\u0302\u0303\u0308\u0327"  # grave, acute, circumflex, tilde, diaeresis, cedilla
_TO_BE = {"is": "are", "was": "were"}


class Spelling:
    """Of one item's sentences in one language, each with its author."""

    def __init__(self, sentences: Iterable[tuple[Hashable, str]], language: str) -> None:
        self._language = language
        used = {(author, word) for author, text in sentences for word in self._words(text)}
        self._authors = len({author for author, _ in used})
        self._users = Counter(word for _, word in used)

    def slips(self, text: str) -> list[str]:
        """Words with a missing or a wrong accent or a mistyped letter, and stray letters."""
        return [word for word in self._words(text) if self._is_slip(word)]

    def unknown(self, text: str) -> list[str]:
        """Other words that the dictionary lacks. Each may be a typo, or a foreign dish."""
        return [
            word
            for word in self._words(text)
            if self._users[word] < VOUCHING and not (_is_known(word, self._language) or self._is_slip(word))
        ]

    def _words(self, text: str) -> list[str]:
        return _WORD.findall(unicodedata.normalize("NFC", text.lower())) if self._language in CHECKED else []

    def _is_slip(self, word: str) -> bool:
        if len(word) == 1:  # a dictionary has every letter
            return self._authors >= FEWEST_AUTHORS and self._users[word] < LONE_LETTER * self._authors
        if word.isascii() and any(self._users[each] > self._users[word] for each in _accented(word)):
            return True  # "mas" is a word too, but most authors write "más"
        if _is_known(word, self._language):
            return False
        if self._users[word] >= VOUCHING:  # many leave the same accent out, but few add the same wrong one
            return word.isascii() and _is_an_accent_off(word, self._language)
        return _is_an_accent_off(word, self._language) or _is_one_letter_off(word, self._language)


def one_letter_off(word: str) -> Iterator[str]:
    """By a letter that is wrong, missing or extra."""
    parts = [(word[:at], word[at + skipped :]) for at in range(len(word)) for skipped in (0, 1)]
    return (head + letter + tail for head, tail in parts for letter in ("", *ascii_lowercase))


def is_english(word: str) -> bool:
    return _is_known(word.lower(), "en")


def is_english_plural(noun: str) -> bool:
    return noun.endswith("s") and _english_lemma(noun.lower()).lower() != noun.lower()


def plural_verb(verb: str) -> str:
    """An English verb as it follows "they". Empty if it does not look like one that follows "it"."""
    if verb in _TO_BE:
        return _TO_BE[verb]
    return _english_lemma(verb) if is_english_plural(verb) else ""  # both add an "s"


def needs_its_capitals(word: str) -> bool:
    """As "Thai" and "USB" do, but not "Tofu" or "GREAT"."""
    return word.isalpha() and not (word.islower() or _english_lemma(word).islower())


@lru_cache(maxsize=1 << 14)
def _english_lemma(word: str) -> str:
    from simplemma import lemmatize

    return lemmatize(word, "en", low_memory=True)


@lru_cache(maxsize=1 << 16)
def _is_known(word: str, language: str) -> bool:
    from simplemma import is_known

    return is_known(word, language, low_memory=True)


@lru_cache(maxsize=1 << 14)
def _is_one_letter_off(word: str, language: str) -> bool:
    return len(word) >= SHORTEST_MISTYPED and any(_is_known(each, language) for each in one_letter_off(word))


@lru_cache(maxsize=1 << 14)
def _is_an_accent_off(word: str, language: str) -> bool:
    """The dictionary has the same letters, with one accent or none."""
    bare = "".join(each for each in unicodedata.normalize("NFD", word) if each not in _MARKS)
    return any(_is_known(each, language) for each in (bare, *_accented(bare)))


@lru_cache(maxsize=1 << 14)
def _accented(word: str) -> tuple[str, ...]:
    return tuple(
        word[:at] + marked + word[at + 1 :] for at, letter in enumerate(word) for marked in _marked(letter)
    )


def _marked(letter: str) -> Iterator[str]:
    composed = (unicodedata.normalize("NFC", letter + mark) for mark in _MARKS)
    return (each for each in composed if len(each) == 1 and each <= "\u00ff")
