"""Words and their stems, for the exact comparisons that go beside the models' judgements."""

import re
import unicodedata
from functools import lru_cache
from textwrap import shorten

from snowballstemmer.english_stemmer import EnglishStemmer

WORD = re.compile(r"\w+(?:'\w+)*")
NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
NOUN_PHRASE = re.compile(r"[^\W\d_]{2,}(?:[ -][^\W\d_]+){0,4}")  # only letters, in five words at most
NO_NOUN = re.compile(r"^(?:is|has|can|\w+ed|\w+ing$)\b|\b(?:by|in|of|for|from|with|to|on|at|as)\b")
NEGATION = re.compile(r"\b(?:not?|never)\b|n['\u2019]t\b", re.IGNORECASE)
SHORTEST_STEMMED = 4  # letters; most shorter words only join the others
_SMALL_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def words(text: str) -> list[str]:
    return WORD.findall(text.lower().replace("\u2019", "'"))


def folded(text: str) -> str:
    """Only the letters and digits, without case or accents, for a search that forgives."""
    # Signs go first, since a trade mark decomposes into letters.
    decomposed = unicodedata.normalize("NFKD", NOT_ALPHANUMERIC.sub("", text))
    return NOT_ALPHANUMERIC.sub("", decomposed).casefold()


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    # A stemmer keeps state, so threads cannot share one.
    return str(EnglishStemmer().stemWord(word))


@lru_cache(maxsize=1 << 14)  # each of an item's shoppers has its statements compared
def stems(text: str, shortest: int = SHORTEST_STEMMED) -> frozenset[str]:
    return frozenset(stem(word) for word in words(text) if len(word) >= shortest)


def numbers(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\d+", text))


@lru_cache(maxsize=1 << 14)
def opening_pronoun(statement: str) -> str:
    """Its "it" or "they", if a statement starts with one."""
    first = "".join(words(statement)[:1]).partition("'")[0]
    return first if first in ("it", "they") else ""


def count_words(count: int) -> str:
    return _SMALL_NUMBERS[count] if count < len(_SMALL_NUMBERS) else f"{count:,}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentence(clause: str) -> str:
    return f"{capitalised(clause).rstrip('.')}."


def clip(text: str, most: int) -> str:
    """One line of at most `most` characters, cut between words where it has any."""
    line = " ".join(text[: 4 * most].split())
    return line if len(line) <= most else shorten(line, most, placeholder="") or line[:most]
