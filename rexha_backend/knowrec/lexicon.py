"""The words in which a catalogue's descriptions state its facts, learnt by counting.

Nothing here knows any domain. In films, "directed" turns out to introduce a director, because the name
that follows it nearly always is one.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from pydantic import Field

from rexha_backend.knowrec.inputs import Triple
from rexha_backend.knowrec.reading import Kind, Unit, sentences
from rexha_backend.profiles.words import vocabulary
from rexha_backend.types import Record

MIN_COUNT = 3
RELIABLE = 0.8  # the share of a word's uses that must agree with the facts
COMMON = 0.5  # the share of descriptions from which a noun names the whole catalogue's kind of item
SHARED_LETTERS = 5
MAX_TEXT = 2000  # characters of a description that are read
ARTICLES = ("a", "an")
# These start a statement of their own, whatever follows them.
NEVER_CUES = vocabulary("at after before but if not no since when where which while who whose without")

Described = tuple[str, str, Sequence[Triple]]  # the description, the title and the facts


class Lexicon(Record):
    kinds: frozenset[str] = frozenset()
    """'film': what any item may be called."""
    cues: dict[str, str] = Field(default_factory=dict)
    """'directed' to 'director': the relation that the values after a word must have."""
    modifiers: frozenset[str] = frozenset()
    """'year': relations whose values stand before the noun, with no cue."""
    aliases: dict[str, str] = Field(default_factory=dict)
    """'romantic' to 'Romance'."""

    def wordings(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for cue, relation in sorted(self.cues.items()):
            found[relation].append(cue)
        return dict(found)


def learn_lexicon(catalogue: Sequence[Described]) -> Lexicon:
    read = [(sentences(text[:MAX_TEXT], title, facts), facts) for text, title, facts in catalogue]
    everything = [sentence for text, _ in read for sentence in text]
    # In a very small catalogue, a third of the items are evidence enough.
    least = min(MIN_COUNT, max(1, len(catalogue) // 3))

    uses: Counter[str] = Counter()
    agreements: dict[str, Counter[str]] = defaultdict(Counter)
    for cue, value in (pair for sentence in everything for pair in _cued(sentence)):
        uses[cue] += 1
        agreements[cue].update({relation for relation, _ in value.facts})
    cues = {}
    for cue, counts in agreements.items():
        relation = max(counts, key=lambda name: (counts[name] * (1 + _is_akin(cue, name, 4)), name))
        if counts[relation] >= max(least, RELIABLE * uses[cue]):
            cues[cue] = relation

    phrases = [phrase for text, _ in read if (phrase := next(_opening_phrases(text, cues), None))]
    nouns = Counter(word for phrase in phrases for word in {u.word for u in phrase if u.kind == Kind.WORD})
    kinds = {word for word, count in nouns.items() if count >= max(least, COMMON * len(catalogue))}
    before_noun = _count_relations(phrases)
    anywhere = _count_relations(everything)
    modifiers = {name for name, count in before_noun.items() if count >= max(least, COMMON * anywhere[name])}
    return Lexicon(
        kinds=frozenset(kinds),
        cues={cue: relation for cue, relation in cues.items() if cue not in kinds | NEVER_CUES},
        modifiers=frozenset(modifiers),
        aliases=_aliases(read, least),
    )


def _cued(sentence: Sequence[Unit]) -> Iterator[tuple[str, Unit]]:
    """Each value with the last word before it that is not glue. A modifier has an article, and no cue."""
    cue, after_article = None, False
    for unit in sentence:
        if unit.kind == Kind.VALUE and cue and not after_article:
            yield cue, unit
        if unit.kind == Kind.GLUE:
            after_article = unit.word in ARTICLES
        else:
            cue = unit.word if unit.kind == Kind.WORD else None


def _opening_phrases(text: Sequence[Sequence[Unit]], cues: dict[str, str]) -> Iterator[list[Unit]]:
    """The noun phrases that follow an indefinite article."""
    for sentence in text:
        for at, unit in enumerate(sentence):
            if unit.word in ARTICLES and (phrase := noun_phrase(sentence[at + 1 :], cues)):
                yield phrase


def noun_phrase(units: Sequence[Unit], cues: dict[str, str]) -> list[Unit]:
    """The leading units, up to glue, a cue or punctuation."""
    ends = (
        at
        for at, unit in enumerate(units)
        if unit.kind in (Kind.GLUE, Kind.COMMA, Kind.OTHER) or (unit.kind == Kind.WORD and unit.word in cues)
    )
    return list(units[: next(ends, len(units))])


def _count_relations(texts: Sequence[Sequence[Unit]]) -> Counter[str]:
    return Counter(relation for text in texts for unit in text for relation, _ in unit.facts)


def _aliases(read: Sequence[tuple[list[list[Unit]], Sequence[Triple]]], least: int) -> dict[str, str]:
    uses: Counter[str] = Counter()
    together: Counter[tuple[str, str]] = Counter()
    for text, facts in read:
        words = (
            {unit.word for unit in text[0] if unit.kind == Kind.WORD and unit.text.isalpha()}
            if text
            else set()
        )
        uses.update(words)
        values = {value for _, value in facts if value.isalpha()}
        together.update((w, value) for w in words for value in values if _is_akin(w, value, SHARED_LETTERS))
    return {
        word: value for (word, value), n in sorted(together.items()) if n >= max(least, RELIABLE * uses[word])
    }


def _is_akin(word: str, other: str, letters: int) -> bool:
    return len(other) >= letters and word.removeprefix("co-").startswith(other.casefold()[:letters])
