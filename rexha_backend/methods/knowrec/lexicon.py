"""The words in which a catalogue's descriptions state its facts, learnt by counting.

Nothing here knows any domain. In films, "directed by" turns out to introduce a director, because the name
that follows it nearly always is one.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from pydantic import Field

from rexha_backend.lookup.facts import Triple
from rexha_backend.methods.knowrec.reading import PREPOSITIONS, Kind, Unit, sentences, vocabulary
from rexha_backend.types import Record

MIN_COUNT = 3
RELIABLE = 0.8  # the share of a word's uses that must agree with the facts
UNIVERSAL = 0.95  # the share of descriptions from which a noun is taken to fit every item
COMMON = 0.5
PECULIAR = 4  # a cue this many times as common with one modifier, like "voices" in cartoons, implies it
SHARED_LETTERS = 5
MAX_TEXT = 2000  # characters of a description that are read
ARTICLES = ("a", "an")
# These start a statement of their own, or go on with the one before.
CONNECTIVES = vocabulary(
    """about after along alongside at before but if including no not set since that together when where which
    while who whose without"""
)

Described = tuple[str, str, Sequence[Triple]]  # the description, the title and the facts


class Lexicon(Record):
    kinds: frozenset[str] = frozenset()
    """'film': what any item may be called."""
    cues: dict[str, str] = Field(default_factory=dict)
    """'directed by' to 'director': the relation that the values after these words must have."""
    modifiers: frozenset[str] = frozenset()
    """'year': relations whose values stand before the noun, with no cue."""
    aliases: dict[str, str] = Field(default_factory=dict)
    """'romantic' to 'Romance'."""

    @cached_property
    def cue_words(self) -> frozenset[str]:
        return frozenset(cue.partition(" ")[0] for cue in self.cues)

    def wordings(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for cue, relation in sorted(self.cues.items()):
            found[relation].append(cue)
        return dict(found)


Read = Sequence[tuple[list[list[Unit]], Sequence[Triple]]]  # each description's sentences, and its facts


def learn_lexicon(catalogue: Sequence[Described]) -> Lexicon:
    read = [(sentences(text[:MAX_TEXT], title, facts), facts) for text, title, facts in catalogue]
    # In a very small catalogue, a third of the items are evidence enough.
    least = min(MIN_COUNT, max(1, len(catalogue) // 3))
    cues = _cues(read, least)
    cue_words = Lexicon(cues=cues).cue_words
    phrases = [phrase for text, _ in read if (phrase := next(_opening_phrases(text, cue_words), None))]
    heads = Counter(phrase[-1].word for phrase in phrases if phrase[-1].kind == Kind.WORD)
    holders = Counter(word for text, _ in read for word in {unit.word for units in text for unit in units})
    kinds = {w for w, n in heads.items() if n >= COMMON * len(read) and holders[w] >= UNIVERSAL * len(read)}
    before_noun = _count_relations(phrases)
    anywhere = _count_relations([sentence for text, _ in read for sentence in text])
    modifiers = {name for name, count in before_noun.items() if count >= max(least, COMMON * anywhere[name])}
    peculiar = _peculiar(read, modifiers, least)
    return Lexicon(
        kinds=frozenset(kinds),
        cues={cue: relation for cue, relation in cues.items() if cue not in peculiar},
        modifiers=frozenset(modifiers),
        aliases=_aliases(read, least),
    )


def cue_at(frame: Sequence[Unit], at: int) -> str:
    """A word of the frame, with the next preposition: 'made by' is not 'made of'."""
    following = [unit.word for unit in frame[at + 1 :] if unit.word in PREPOSITIONS]
    return " ".join([frame[at].word, *following[:1]])


def noun_phrase(units: Sequence[Unit], cue_words: Collection[str]) -> list[Unit]:
    """The leading units, up to glue, punctuation, a cue or the start of another statement."""
    for at, unit in enumerate(units):
        is_word = unit.kind == Kind.WORD
        if unit.kind in (Kind.GLUE, Kind.COMMA, Kind.OTHER) or (is_word and unit.word in cue_words):
            return list(units[:at])
        # "animated" before a noun is part of the phrase, and "based" before "on" is not.
        last = at + 1 == len(units) or units[at + 1].kind == Kind.GLUE or starts_statement(units[at + 1])
        if at and starts_statement(unit) and (last or unit.word in CONNECTIVES):
            return list(units[:at])
    return list(units)


def starts_statement(unit: Unit) -> bool:
    """Whether the word leaves the noun before it alone, as 'cushion' after 'chair' does not."""
    inflected = len(unit.word) > 4 and unit.word.endswith(("ed", "ly"))
    return unit.kind == Kind.WORD and (inflected or unit.word in CONNECTIVES)


def _cues(read: Read, least: int) -> dict[str, str]:
    uses: Counter[str] = Counter()
    agreements: dict[str, Counter[str]] = defaultdict(Counter)
    for cue, value in (pair for text, _ in read for sentence in text for pair in _cued(sentence)):
        uses[cue] += 1
        agreements[cue].update({relation for relation, _ in value.facts})
    cues = {}
    for cue, counts in agreements.items():
        relation = max(counts, key=lambda name: (counts[name] * (1 + _is_akin(cue, name, 4)), name))
        if counts[relation] >= max(least, RELIABLE * uses[cue]):
            cues[cue] = relation
    return cues


def _cued(sentence: Sequence[Unit]) -> Iterator[tuple[str, Unit]]:
    """Each value with the last word before it that is not glue. A modifier has an article, and no cue."""
    frame: list[Unit] = []
    after_article = False
    for unit in sentence:
        if unit.kind == Kind.VALUE and frame and not after_article:
            yield cue_at(frame, 0), unit
        if unit.kind == Kind.GLUE:
            frame, after_article = frame and [*frame, unit], unit.word in ARTICLES
        else:
            frame = [unit] if unit.kind == Kind.WORD and unit.word not in CONNECTIVES else []


def _peculiar(read: Read, modifiers: Collection[str], least: int) -> set[str]:
    uses: Counter[str] = Counter()
    holders: Counter[Triple] = Counter()
    together: Counter[tuple[str, Triple]] = Counter()
    for text, facts in read:
        cues = {cue for sentence in text for cue, _ in _cued(sentence)}
        traits = {fact for fact in facts if fact[0] in modifiers}
        uses.update(cues)
        holders.update(traits)
        together.update((cue, fact) for cue in cues for fact in traits)
    return {
        cue
        for (cue, fact), count in together.items()
        if count >= least and count / uses[cue] >= max(COMMON, PECULIAR * holders[fact] / len(read))
    }


def _opening_phrases(text: Sequence[Sequence[Unit]], cue_words: Collection[str]) -> Iterator[list[Unit]]:
    """The noun phrases that follow an indefinite article."""
    for sentence in text:
        for at, unit in enumerate(sentence):
            if unit.word in ARTICLES and (phrase := noun_phrase(sentence[at + 1 :], cue_words)):
                yield phrase


def _count_relations(texts: Sequence[Sequence[Unit]]) -> Counter[str]:
    return Counter(relation for text in texts for unit in text for relation, _ in unit.facts)


def _aliases(read: Read, least: int) -> dict[str, str]:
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
