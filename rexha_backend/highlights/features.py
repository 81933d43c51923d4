"""Features: the dishes, parts and particular qualities that an item's reviewers praise by name.

No writer words one, so it cannot be garbled. It is a highlight whose statement is only a noun.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from rexha_backend.digest import digest
from rexha_backend.highlights.commonness import Commonness
from rexha_backend.highlights.critic import Criticism, Criticisms
from rexha_backend.highlights.highlight import (
    MAX_CITED,
    MAX_LABEL,
    Highlight,
    Source,
    are_several,
    is_panned,
    label_of,
    names,
)
from rexha_backend.highlights.vocabulary import SHORTEST, Vocabulary
from rexha_backend.highlights.voices import Voice, one_each
from rexha_backend.highlights.work import Item
from rexha_backend.languages.spelling import is_english_plural, needs_its_capitals
from rexha_backend.reading.tagger import BLAMED, KIND, PRAISED
from rexha_backend.words import NOUN_PHRASE, stem, stems, words

MOST_FEATURES = 8
LEADING, LEADS = 2, 0.15  # statements, and the risk up to which one is likely to be told
MOST_TRIED = 64  # names, which keeps the time linear in the opinions
MOST_CRITICISED = 14
SHIPS, SHIPS_ALONE = 0.55, 0.88  # the critic's chance that a name is natural and telling
SURE, SURE_ALONE = 0.7, 0.8  # the tagger's sureness from which a mention is cited, and may stand alone
PRAISERS_TO_A_CRITIC = 3
LEAST_SHARE = 0.01  # of the reviews
KIND_SHARE = 0.05  # of the reviews, which must use a noun for it to be the kind
# On the scale of the authors' logarithm.
DISTINCTION, SEVERAL_WORDS, DISPUTED, WORTH = 2.0, 0.5, 0.5, 3.0

Stems = tuple[str, ...]


class _Said(NamedTuple):
    voice: Voice
    words: str
    start: int  # in its sentence
    sureness: float


class Features:
    """Of one item."""

    def __init__(self, item: Item, voices: Sequence[Voice], common: Commonness) -> None:
        self._item = item
        self._vocabulary = Vocabulary(voices, len(item.reviews), common.words)
        self._sure: dict[str, dict[Stems, list[_Said]]] = defaultdict(lambda: defaultdict(list))  # by mark
        self._judging: dict[str, list[tuple[Stems, Voice]]] = defaultdict(list)  # by each stem that is judged
        # A noun by itself could pass for a health claim that only its whole sentence backs.
        for voice in (each for each in voices if not (each.opinion.health and each.opinion.polarity > 0)):
            opinion = voice.opinion
            judged = [] if opinion.faint else [opinion.span]
            for mark, start, end, sureness in opinion.mentions:
                text = opinion.quote[start:end]
                judged += [text] * (mark != KIND)
                if sureness >= SURE and not opinion.faint and (mark != KIND or opinion.polarity > 0):
                    self._sure[mark][_stems(text)].append(_Said(voice, text, start, sureness))
            for phrase in map(_stems, judged):
                for each in set(phrase):
                    self._judging[each].append((phrase, voice))

    @cached_property
    def kind(self) -> str:
        """Like "this capo", by the noun that most authors use. A dish is no kind, though some call it so."""
        kinds = self._sure[KIND]
        authors = {key: one_each(each.voice for each in own) for key, own in kinds.items()}
        for key in sorted(kinds, key=lambda key: -len(authors[key]) * len(key))[:1]:
            as_feature = sum(len(own) for other, own in self._sure[PRAISED].items() if other[-1:] == key[-1:])
            name = _spelt(kinds[key])
            if (
                _are_several(authors[key])
                and len(authors[key]) > max(2 * as_feature, KIND_SHARE * len(self._item.reviews))
                and self._is_well_formed(name)
            ):
                return f"{'these' if is_english_plural(name.split()[-1]) else 'this'} {name}"
        return ""

    @property
    def kind_sources(self) -> list[Source]:
        """The shortest sentences that call the item by its kind, each with that noun as its span."""
        own = sorted(self._sure[KIND][_stems(self.kind)[1:]], key=lambda each: len(each.voice.opinion.quote))
        return [
            each.voice.source()._replace(start=each.start, end=each.start + len(each.words))
            for each in own[:MAX_CITED]
        ]

    @cached_property
    def candidates(self) -> list[Highlight]:
        """Before the critic has read their names."""
        praised = self._sure[PRAISED]
        tried = sorted(praised, key=lambda key: -sum(each.sureness for each in praised[key]))[:MOST_TRIED]
        return sorted(filter(None, map(self._feature, tried)), key=lambda each: -each.importance)[
            :MOST_CRITICISED
        ]

    def highlights(self, statements: Sequence[Highlight], criticisms: Criticisms) -> list[Highlight]:
        """The best first. No two have a word in common, and none is in the `statements` that lead a text."""
        leading = " ".join(
            each.statement for each in statements[:LEADING] if each.quoted or each.risk <= LEADS
        )
        judged = (_judged(each, criticisms.of_name(each.statement)) for each in self.candidates)
        kept: list[Highlight] = []
        for each in sorted(filter(None, judged), key=lambda each: -each.importance):
            taken = stems(" ".join(other.topic for other in kept), SHORTEST)
            if taken.isdisjoint(stems(each.topic, SHORTEST)) and not names(leading, each.topic):
                kept.append(each)
        return kept[:MOST_FEATURES]

    def _feature(self, key: Stems) -> Highlight | None:
        said = sorted(self._sure[PRAISED][key], key=lambda each: -each.sureness * each.voice.opinion.strength)
        if not self._is_particular(name := _spelt(said), key):
            return None
        # Those who praise the sweet potato fries praise the fries too.
        narrower = (own for other, own in self._sure[PRAISED].items() if other[-len(key) :] == key)
        sure = one_each(each.voice for own in (said, *narrower) for each in own)
        naming = [voice for phrase, voice in self._judging[key[-1]] if _holds(phrase, key)]
        authors = one_each([*sure, *(voice for voice in naming if voice.opinion.polarity > 0)])
        # Those who blame the shortbread blame the shortbread pieces too.
        wider = (own for other, own in self._sure[BLAMED].items() if _holds(key, other))
        blaming = [
            *(voice for voice in naming if voice.opinion.polarity < 0),
            *(s.voice for own in wider for s in own),
        ]
        critics = len(one_each(blaming))
        if len(authors) < max(PRAISERS_TO_A_CRITIC * critics, LEAST_SHARE * len(self._item.reviews)):
            return None
        if not (_are_several(sure) or self._stands_alone(said[0])):
            return None
        merit = DISTINCTION * self._vocabulary.distinction(name, self._item.title) - DISPUTED * critics
        feature = Highlight(
            id=f"f{digest(self._item.id, key)[:12]}",
            label=label_of(name),
            statement=name,
            polarity=1,
            topic=name,
            named=True,
            merit=round(merit + SEVERAL_WORDS * (len(key) > 1) + math.log(said[0].sureness), 2),
            disputed_by=critics,
            sources=tuple(
                each.source(is_sure and not self._vocabulary.lone_words(each.opinion.span), is_sure)
                for at, each in enumerate(authors)
                for is_sure in [at < len(sure)]
            ),
        )
        return feature if feature.may_be_shown(len(self._item.reviews)) else None

    def _is_particular(self, name: str, key: Stems) -> bool:
        """It is not the item itself, nor what much of the catalogue has, nor the brand that it shares."""
        is_the_item = stems(self._item.title, 1).issuperset(key) or key[-1:] == _stems(self.kind)[-1:]
        is_everyday = any(map(self._vocabulary.is_everyday, [name, *filter(str.istitle, name.split())]))
        return self._is_well_formed(name) and not (is_the_item or is_everyday)

    def _is_well_formed(self, name: str) -> bool:
        is_a_name = len(name) <= MAX_LABEL and NOUN_PHRASE.fullmatch(name)
        return bool(is_a_name) and not self._vocabulary.has_slip(name)

    def _stands_alone(self, said: _Said) -> bool:
        ratings = [review.rating for review in self._item.reviews]
        return said.sureness >= SURE_ALONE and not is_panned(said.voice.review.rating, ratings)


def _judged(feature: Highlight, said: Criticism) -> Highlight | None:
    """One author's name for something is more often odd, so it must read better."""
    if said.ships < (SHIPS if feature.sure_reviewers > 1 else SHIPS_ALONE):
        return None
    update = {"merit": round(feature.merit + WORTH * (said.ships - 1), 2), "risk": round(1 - said.natural, 2)}
    return feature.model_copy(update=update)


def _spelt(said: Sequence[_Said]) -> str:
    """As most write it, with capitals only where a word needs them, as in "Thai BBQ ribs"."""
    [(usual, _)] = Counter(each.words.lower() for each in said).most_common(1)
    [(form, _)] = Counter(each.words for each in said if each.words.lower() == usual).most_common(1)
    if form.isupper() and " " in form:  # shouted
        return usual
    return " ".join(word if needs_its_capitals(word) else word.lower() for word in form.split())


def _stems(text: str) -> Stems:
    return tuple(map(stem, words(text)))


def _holds(phrase: Stems, key: Stems) -> bool:
    return any(phrase[at : at + len(key)] == key for at in range(len(phrase)))


def _are_several(voices: Iterable[Voice]) -> bool:
    return are_several([each.review.user_key for each in voices])
