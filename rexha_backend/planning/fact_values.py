"""How much of a catalogue's text can be told: a list's first entries, or one whole sentence."""

import re
from collections.abc import Sequence
from statistics import median

from rexha_backend.languages.terms import spaced
from rexha_backend.lookup.facts import MAX_VALUE
from rexha_backend.reading.sentences import has_address_or_code, split

SHORTEST_SENTENCE, LONG_SENTENCE = 3, 160  # words, and characters
FEWEST_ENTRIES, USUAL_ENTRY = 4, 3  # a long value with this many parts, of this many words, is a list
_SEPARATOR = re.compile(r"\s*[;|]\s*|,\s+")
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


def first_entries(entries: Sequence[str]) -> Sequence[str]:
    """As many as a value has room for, and at least one."""
    count = 1
    while count < len(entries) and len(", ".join(entries[: count + 1])) <= MAX_VALUE:
        count += 1
    return entries[:count]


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
