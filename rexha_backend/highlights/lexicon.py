"""The words that a catalogue's reviewers use to praise and to complain, in languages other than English.

A quote's word that is neither among them nor another of its item's authors' may be planted or misspelt.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from rexha_backend.languages import ENGLISH
from rexha_backend.languages.terms import terms
from rexha_backend.reading.opinions import Opinion, Reading

FEWEST_ITEMS = 3  # behind a term, so that it is no one review's or item's

Lexicon = Mapping[str, Collection[str]]  # the terms of each `section`


def section(opinion: Opinion) -> str:
    return f"{opinion.language}{opinion.polarity:+d}"


def measure_lexicon(readings: Iterable[tuple[int, Reading]]) -> dict[str, list[str]]:
    """Each reading comes with its item's key."""
    uses = {
        (section(opinion), term, item)
        for item, reading in readings
        for opinion in reading.opinions
        if opinion.language != ENGLISH and not opinion.faint
        for term in terms(opinion.quote, opinion.language)
    }
    lexicon = defaultdict(list)
    for (name, term), items in sorted(Counter(use[:2] for use in uses).items()):
        if items >= FEWEST_ITEMS:
            lexicon[name].append(term)
    return dict(lexicon)
