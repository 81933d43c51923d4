"""How many of an item's authors use each word."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from rexha_backend.highlights.highlight import WELL_REVIEWED
from rexha_backend.highlights.voices import Voice
from rexha_backend.languages import ENGLISH
from rexha_backend.languages.spelling import SHORTEST_MISTYPED, is_english, one_letter_off
from rexha_backend.reading.opinions import Reading
from rexha_backend.words import stems, words

SHORTEST = 3  # letters, so that "pho" and "amp" count
UBIQUITOUS, EVERYDAY, RARE = 0.15, 0.06, 0.004  # shares of a catalogue's reviews that have a word
BRAND = 0.01  # the same, from which a word that is not English is likely a brand
MANY = 4  # authors


class Vocabulary:
    """`usual` gives the share of the catalogue's reviews that have each of its common stems."""

    def __init__(
        self, voices: Iterable[Voice] = (), reviews: int = 0, usual: Mapping[str, float] | None = None
    ) -> None:
        used = {(voice.author, stem) for voice in voices for stem in stems(voice.opinion.quote, SHORTEST)}
        self._authors, self._reviews, self._usual = Counter(stem for _, stem in used), reviews, usual

    def has_slip(self, text: str) -> bool:
        """Whether a word looks mistyped, or like a brand."""
        return any(
            self._is_slip(word) for word in words(text) if word.isalpha() and len(word) >= SHORTEST_MISTYPED
        )

    def _is_slip(self, word: str) -> bool:
        [own] = stems(word, 1)
        if not is_english(word):  # it may be a dish, if several spell it so and the catalogue seldom has it
            is_outvoted = any(self._authors[each] > self._authors[own] for each in one_letter_off(own))
            return is_outvoted or self._authors[own] < 2 or (self._usual or {}).get(own, 0) >= BRAND
        # "Chucks" is a word too, but others write "chunks". "Creamy" beside "cream" is no slip.
        near = (each for each in one_letter_off(own) if not (own.startswith(each) or each.startswith(own)))
        return (
            len(word) > SHORTEST_MISTYPED
            and self._authors[own] == 1
            and any(self._authors[each] > 2 for each in near)
        )

    def lone_words(self, text: str) -> int:
        """That only one author uses. On an item with few reviews, that means nothing."""
        return sum(self._authors[stem] == 1 for stem in stems(text)) if self._reviews >= WELL_REVIEWED else 0

    def is_everyday(self, topic: str) -> bool:
        """As "chocolate" is among ice creams."""
        return all((self._usual or {}).get(stem, 0) >= UBIQUITOUS for stem in stems(topic, SHORTEST))

    def distinction(self, text: str, title: str) -> float:
        """From 0 to 1: how far two of its words are common in the item's reviews, and rare in the others'."""
        own = (
            min(1, math.log1p(self._authors[stem]) / math.log1p(MANY)) * rarity(self._usual.get(stem, 0))
            for stem in stems(text, SHORTEST) - stems(title, SHORTEST)
            if self._usual
        )
        return sum(sorted(own)[-2:]) / 2


def rarity(share: float) -> float:
    """From 0 for an everyday word to 1."""
    return max(0, math.log(EVERYDAY / max(share, RARE)) / math.log(EVERYDAY / RARE))


def usual_words(readings: Sequence[tuple[int, int | None, Reading]], fewest_items: int) -> dict[str, float]:
    """The share of reviews that have each stem. A reading comes after its item's key and its author's."""
    uses: dict[str, list[tuple[int, int | None]]] = defaultdict(list)
    for item, author, reading in readings:
        quotes = (opinion.quote for opinion in reading.opinions if opinion.language == ENGLISH)
        for stem in frozenset().union(*(stems(quote, SHORTEST) for quote in quotes)):
            uses[stem].append((item, author))
    return {
        stem: round(len(own) / len(readings), 3)
        for stem, own in sorted(uses.items())
        # So that no word is one person's.
        if len({item for item, _ in own}) >= fewest_items and len({author for _, author in own} - {None}) != 1
    }
