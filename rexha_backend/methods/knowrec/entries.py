"""An item's facts as values that a sentence can hold."""

import re
from collections.abc import Iterable
from itertools import islice, takewhile

from rexha_backend.lookup.facts import EMPTY_VALUES, Triple
from rexha_backend.planning.fact_values import FEWEST_ENTRIES, entries_of, is_plain
from rexha_backend.words import NEGATION, stems

MOST_ENTRIES = 128  # of one value
MAX_WORDS = 6  # a longer value is no name
PLAIN_WORDS = 2
_LACKING = re.compile(rf"{NEGATION.pattern}|\bwithout\b", re.IGNORECASE)


def entries(facts: Iterable[Triple]) -> dict[Triple, Triple]:
    """Each with the fact that it comes from. A long list gives its entries, and prose or a yes gives none."""
    return {
        (relation, entry): (relation, value)
        for relation, value in facts
        for entry in _entries(value)
        if 0 < len(entry.split()) <= MAX_WORDS and entry.casefold() not in EMPTY_VALUES
    }


def unqualified(value: str) -> set[str]:
    """A list's entries up to one that may govern the rest, as "free from gluten" and "no nuts" do."""

    def is_a_plain_name(entry: str) -> bool:
        return is_plain(entry) and len(entry.split()) <= PLAIN_WORDS and not _LACKING.search(entry)

    found = entries_of(value)
    return set(takewhile(is_a_plain_name, found if len(found) > 1 else _entries(value)))


def _entries(value: str) -> list[str]:
    found = entries_of(value)
    if found == [value] and len(value.split()) > MAX_WORDS and value.count(", ") >= FEWEST_ENTRIES - 1:
        # Short enough to be shown whole, but not as a name.
        parts = (value.lower() if value.isupper() else value).rstrip(".").split(", ")
        found = [each.removeprefix("and ") for each in parts]
    if len(found) < 2:
        return found
    # A list's second sentence, such as "May contain nuts, soy", is not more of the list. Nor is a heading.
    return _distinct(entry for entry in takewhile(lambda entry: ". " not in entry, found) if ":" not in entry)


def _distinct(listed: Iterable[str]) -> list[str]:
    """After "dark chocolate", "chocolate" adds nothing."""
    kept: dict[frozenset[str], str] = {}
    for entry in islice(listed, MOST_ENTRIES):
        own = stems(entry, 1)
        if own and not any(own <= other or other <= own for other in kept):
            kept[own] = entry
    return list(kept.values())
