"""How much of a catalogue's text can be told: a list's first entries, or one whole sentence."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile
from statistics import median

from rexha_backend.languages import ENGLISH
from rexha_backend.languages.terms import spaced
from rexha_backend.lookup.facts import MAX_VALUE, Fact
from rexha_backend.planning.fact_clauses import MORE, shipped_clauses
from rexha_backend.reading.sentences import has_address_or_code, split
from rexha_backend.words import stems, words

SHORTEST_SENTENCE, LONG_SENTENCE = 3, 160  # words, and characters
FEWEST_ENTRIES, USUAL_ENTRY = 4, 3  # a long value with this many parts, of this many words, is a list
SHORTEST_SHOUT = 5  # letters. "S, M, XXL" keeps its capitals.
_SEPARATOR = re.compile(r"\s*[;|]\s*|,\s+")
_NO_PLAIN_LIST = re.compile(r"[(\[]|\b(?:or|but|not?)\b", re.IGNORECASE)
_ASIDE = re.compile(r"\s*[(\[][^()\[\]]*[)\]]")


def entries_of(value: str) -> list[str]:
    """A short value is one entry. A long one has none, unless it is a list."""
    value = " ".join(value.split())
    if len(value) <= MAX_VALUE:
        return [value]
    found = 1
    while found:  # brackets hold lists of their own
        value, found = _ASIDE.subn("", value)
    entries = _SEPARATOR.split((value.lower() if value.isupper() else value).rstrip("."))
    is_list = len(entries) >= FEWEST_ENTRIES and median(len(each.split()) for each in entries) <= USUAL_ENTRY
    if not is_list or len(entries[0]) > MAX_VALUE:
        return []
    return [each.removeprefix("and ") for each in entries if each]


def listed_in(fact: Fact) -> list[str]:
    """As `entries_of`, but a short value is parted too, if it cannot be a name such as "Austin, Texas"."""
    entries = entries_of(fact.value)
    if len(entries) != 1 or not is_plain(entries[0]):
        return entries
    (value,) = entries
    is_shouted = value.isupper() and bool(stems(value, SHORTEST_SHOUT))
    parts = _SEPARATOR.split((value.lower() if is_shouted else value).rstrip("."))
    clauses = shipped_clauses()
    is_common = value.islower() or clauses.common.issuperset(words(value))
    is_no_name = is_common and fact.relation_words not in clauses.proper
    if len(parts) < (2 if is_no_name else FEWEST_ENTRIES) or _NO_PLAIN_LIST.search(value):
        return entries
    return [each.removeprefix("and ") for each in parts if each] or entries


def is_plain(entry: str) -> bool:
    """Not a heading or a second sentence, such as "May contain nuts", which governs the entries after it."""
    return not re.search(r":|[^\W\d]{3}\. ", entry)


def first_entries(entries: Sequence[str]) -> Sequence[str]:
    """As many as a value has room for, and at least one. In order, since "free from" governs what follows."""
    if len(", ".join(entries)) > MAX_VALUE:
        entries = list(takewhile(is_plain, entries)) or entries
    count = 1
    while count < len(entries) and len(", ".join(entries[: count + 1])) <= MAX_VALUE:
        count += 1
    return entries[:count]


def joined(entries: Sequence[str], is_cut: bool, language: str) -> str:
    """A list that was cut must not pass for the whole, least of all a list of ingredients."""
    *first, last = entries
    if is_cut or not first or language != ENGLISH or " and " in last:
        return ", ".join(entries) + MORE * is_cut
    return f"{', '.join(first)} and {last}"


def answers_in(text: str, language: str) -> set[str]:
    """The sentences that follow a question, and so cannot stand alone."""
    return {each for before, each in pairwise(split(text, language)) if before.endswith(("?", "\uff1f"))}


def sentences_of(text: str, language: str, room: int) -> list[str]:
    """Those that can be quoted whole. A long one must fit in `room`."""
    return [
        each
        for each in split(text, language)
        if len(spaced(each).split()) >= SHORTEST_SENTENCE
        and len(each) <= max(LONG_SENTENCE, room)
        and not each.endswith(("?", ":", "\uff1f", "\uff1a"))
        and not has_address_or_code(spaced(each))
    ]
