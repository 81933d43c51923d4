"""The words that a catalogue's reviewers use to praise and to complain, in languages other than English.

A quote's word that is neither among them nor another of its item's authors' may be planted or misspelt.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from rexha_backend.languages import ENGLISH
from rexha_backend.languages.terms import terms
from rexha_backend.reading.opinions import Opinion, Reading

FEWEST_ITEMS = 3  # behind a term, so that it is no one review's or item's
EVERYDAY = 0.25  # the share of a language's items from which a term tells nothing of any one

Lexicon = Mapping[str, Collection[str]]  # the terms of each `section`, and of each language's `everyday`


def section(opinion: Opinion) -> str:
    return f"{opinion.language}{opinion.polarity:+d}"


def everyday(language: str) -> str:
    return f"{language} everyday"


def measure_lexicon(readings: Iterable[tuple[int, int | None, Reading]]) -> dict[str, list[str]]:
    """Each reading comes after its item's key and its author's."""
    uses: dict[tuple[str, str], set[tuple[int, int | None]]] = defaultdict(set)
    reviewed: dict[str, set[int]] = defaultdict(set)  # the items behind each `everyday` section
    for item, author, reading in readings:
        for opinion in reading.opinions:
            if opinion.language != ENGLISH and not opinion.faint:
                usual = everyday(opinion.language)
                reviewed[usual].add(item)
                for term in terms(opinion.quote, opinion.language):
                    uses[section(opinion), term].add((item, author))
                    uses[usual, term].add((item, author))
    lexicon = defaultdict(list)
    for name, term in sorted(uses):
        items, authors = map(set, zip(*uses[name, term], strict=True))
        fewest = max(FEWEST_ITEMS, EVERYDAY * len(reviewed.get(name, ())))
        # Or one author could plant a word by reviewing a few items.
        if len(items) >= fewest and (len(authors) > 1 or None in authors):
            lexicon[name].append(term)
    return dict(lexicon)
