"""The words that a catalogue's reviewers use to praise and to complain, in languages other than English.

A quote's word that is neither among them nor another of its item's authors' may be planted or misspelt.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from rexha_backend.languages import ENGLISH
from rexha_backend.languages.terms import terms
from rexha_backend.reading.opinions import Opinion, Reading

FEWEST_ITEMS = 3  # behind a term, so that it is no one review's or item's

Lexicon = Mapping[str, Collection[str]]  # the terms of each `section`


def section(opinion: Opinion) -> str:
    return f"{opinion.language}{opinion.polarity:+d}"


def measure_lexicon(readings: Iterable[tuple[int, int | None, Reading]]) -> dict[str, list[str]]:
    """Each reading comes after its item's key and its author's."""
    uses: dict[tuple[str, str], set[tuple[int, int | None]]] = defaultdict(set)
    for item, author, reading in readings:
        for opinion in reading.opinions:
            if opinion.language != ENGLISH and not opinion.faint:
                for term in terms(opinion.quote, opinion.language):
                    uses[section(opinion), term].add((item, author))
    lexicon = defaultdict(list)
    for name, term in sorted(uses):
        items, authors = map(set, zip(*uses[name, term], strict=True))
        # Or one author could plant a word by reviewing a few items.
        if len(items) >= FEWEST_ITEMS and (len(authors) > 1 or None in authors):
            lexicon[name].append(term)
    return dict(lexicon)
