"""An item's highlights: group its opinions, word the best groups, then count who supports each statement."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rexha_backend.highlights.checker import Checker, Question
from rexha_backend.highlights.choice import choose_groups, without_repeats
from rexha_backend.highlights.commonness import Commonness
from rexha_backend.highlights.gate import Submission, judge, label_of
from rexha_backend.highlights.groups import Group, Vocabulary, group
from rexha_backend.highlights.highlight import WELL_REVIEWED, Highlight, Tally
from rexha_backend.highlights.ids import members_of, name_groups
from rexha_backend.highlights.voices import ReadReview, Voice, one_each, specific_voices, tally
from rexha_backend.highlights.workings import Statement, Workings
from rexha_backend.highlights.writer import Commission, Writer
from rexha_backend.profiles.tree import digest
from rexha_backend.profiles.words import sentence
from rexha_backend.reading.reader import Reader

# Cosines between spans and statements.
MAY_SUPPORT = 0.4  # from here, the checker is asked
ECHOES = 0.75  # from here, an opinion says what a quoted one says
DISPUTES = 0.62  # from here, a complaint is about what a statement praises
NEAREST_STATEMENTS = 2  # that an opinion is checked against
CATALOGUE_LINES = 3  # that a health claim is checked against, besides the title
QUOTE_WORDS = range(4, 25)


class Item(NamedTuple):
    id: str
    title: str
    catalogue: Sequence[str]  # the sentences of its description, and its facts
    reviews: Sequence[ReadReview]  # the oldest first
    workings: Workings
    previous: Sequence[Highlight]


@dataclass
class _Progress:
    item: Item
    voices: list[Voice]
    groups: dict[str, Group] = field(default_factory=dict)  # by the key of their statement
    workings: Workings = field(default_factory=Workings)  # those still in use

    @property
    def unwritten(self) -> list[str]:
        return [key for key in self.groups if key not in self.workings.statements]


class ItemHighlighter:
    """Takes many items at once, which keeps the models busy. Without a writer, highlights are quotes."""

    def __init__(self, reader: Reader, checker: Checker, writer: Writer | None) -> None:
        self._reader, self._checker, self._writer = reader, checker, writer

    def tallies(self, items: Sequence[Item], common: Commonness, write: bool) -> list[tuple[Tally, Workings]]:
        """Without `write`, quotes stand in for statements that are still to be written."""
        batch = self._group(items, common)
        if write and self._writer:
            self._write(batch, self._writer)
        self._drop_unbacked_statements(batch)
        vectors = [self._statement_vectors(each) for each in batch]
        candidates = [self._candidates(each, own) for each, own in zip(batch, vectors, strict=True)]
        questions = [[question for found in own.values() for question, _ in found] for own in candidates]
        results = []
        for each, own, found, answers in zip(
            batch, vectors, candidates, self._ask(batch, questions), strict=True
        ):
            supporters = {key: [voice for q, voice in pairs if answers[q]] for key, pairs in found.items()}
            provisional = bool(self._writer and each.unwritten)
            highlights = self._highlights(each, supporters, own, common)
            results.append((tally(each.item.reviews, highlights, provisional), each.workings))
        return results

    def commissions(self, items: Sequence[Item], common: Commonness) -> list[Commission]:
        """What `tallies` would ask of the writer."""
        return [self._commission(each) for each in self._group(items, common) if each.unwritten]

    def _group(self, items: Sequence[Item], common: Commonness) -> list[_Progress]:
        batch = [_Progress(item, specific_voices(item.reviews)) for item in items]
        claims = [[voice.opinion.quote for voice in each.voices if _claims_health(voice)] for each in batch]
        for each, backed in zip(batch, self._backed(batch, claims), strict=True):
            each.voices = [v for v in each.voices if not _claims_health(v) or v.opinion.quote in backed]
            well_reviewed = len(each.item.reviews) >= WELL_REVIEWED
            groups = group(each.voices, Vocabulary(each.voices if well_reviewed else ()))
            for chosen in choose_groups(groups, common, well_reviewed):
                shown = [voice.opinion[:4] for voice in self._shown(chosen)]
                each.groups[digest(self._writer and self._writer.recipe, self._gate_recipe, shown)] = chosen
            known = each.item.workings.within({review.key for review in each.item.reviews}).statements
            each.workings.statements = {key: known[key] for key in each.groups if key in known}
        return batch

    @property
    def _gate_recipe(self) -> str:
        # A strong writer's work is paid for, and outlives a release that brings a new gate.
        return "" if self._writer and self._writer.is_strong else self._checker.recipe

    def _shown(self, chosen: Group) -> list[Voice]:
        return chosen.authors[: self._writer.num_quotes if self._writer else 1]

    def _commission(self, each: _Progress) -> Commission:
        groups = [[voice.opinion for voice in self._shown(each.groups[key])] for key in each.unwritten]
        return Commission(each.item.title, groups)

    def _write(self, batch: Sequence[_Progress], writer: Writer) -> None:
        waiting = [each for each in batch if each.unwritten]
        if not waiting:
            return
        submissions, places = [], []
        for each, replies in zip(
            waiting, writer.write([self._commission(each) for each in waiting]), strict=True
        ):
            shown = {key: self._shown(each.groups[key]) for key in each.unwritten}
            for (key, voices), worded in zip(shown.items(), replies, strict=True):
                prompt = [voice for own in shown.values() for voice in own] if writer.is_strong else voices
                sources = tuple(sorted({voice.review.key for voice in prompt}))
                submissions.append(
                    Submission(
                        worded, each.groups[key].polarity, [voice.opinion.quote for voice in voices], sources
                    )
                )
                places.append((each, key))
        for (each, key), statement in zip(
            places, judge(submissions, self._reader, self._checker), strict=True
        ):
            each.workings.statements[key] = statement
            writer.usage.fallbacks += not statement.passed

    def _ask(
        self, batch: Sequence[_Progress], asked: Sequence[Sequence[Question]]
    ) -> list[dict[Question, bool]]:
        keys = [{question: digest(self._checker.recipe, question) for question in own} for own in asked]
        fresh = self._checker.answers(
            question
            for each, own in zip(batch, keys, strict=True)
            for question, key in own.items()
            if key not in each.item.workings.answers
        )
        for each, own in zip(batch, keys, strict=True):
            known = each.item.workings.answers
            each.workings.answers |= {key: known[key] if key in known else fresh[q] for q, key in own.items()}
        return [
            {q: each.workings.answers[key] for q, key in own.items()}
            for each, own in zip(batch, keys, strict=True)
        ]

    def _backed(self, batch: Sequence[_Progress], claims: Sequence[Sequence[str]]) -> list[set[str]]:
        """Those of each item's health claims that its catalogue makes too."""
        asked = [
            list(self._backing_questions(each.item, own)) for each, own in zip(batch, claims, strict=True)
        ]
        return [{question.claim for question, yes in own.items() if yes} for own in self._ask(batch, asked)]

    def _backing_questions(self, item: Item, claims: Sequence[str]) -> Iterable[Question]:
        if claims and item.title:
            yield from (Question.backs(item.title, claim) for claim in claims)
        if claims and item.catalogue:
            likeness = self._reader.encoder.encode(claims) @ self._reader.encoder.encode(item.catalogue).T
            for claim, row in zip(claims, likeness, strict=True):
                nearest = np.argsort(-row, kind="stable")[:CATALOGUE_LINES]
                yield from (Question.backs(item.catalogue[line], claim) for line in nearest)

    def _drop_unbacked_statements(self, batch: Sequence[_Progress]) -> None:
        def claims(each: _Progress) -> dict[str, str]:
            written = each.workings.statements.items()
            return {key: sentence(s.text) for key, s in written if s.health and each.groups[key].polarity > 0}

        backing = self._backed(batch, [list(claims(each).values()) for each in batch])
        for each, backed in zip(batch, backing, strict=True):
            for key in [key for key, claim in claims(each).items() if claim not in backed]:
                del each.groups[key]

    def _statement_vectors(self, each: _Progress) -> dict[str, np.ndarray]:
        written = each.workings.statements
        texts = {key: written[key].text for key in each.groups if key in written and _is_usable(written[key])}
        return (
            dict(zip(texts, self._reader.encoder.encode(list(texts.values())), strict=True)) if texts else {}
        )

    def _candidates(
        self, each: _Progress, vectors: dict[str, np.ndarray]
    ) -> dict[str, list[tuple[Question, Voice]]]:
        """For each statement, the opinions that may support it, from whichever group."""
        found: dict[str, list[tuple[Question, Voice]]] = {key: [] for key in vectors}
        for polarity in (1, -1):
            keys = [key for key in vectors if each.groups[key].polarity == polarity]
            if not keys:
                continue
            statements = np.stack([vectors[key] for key in keys])
            centres = np.stack([each.groups[key].centre for key in keys])
            for voice in (voice for voice in each.voices if voice.opinion.polarity == polarity):
                likeness = np.maximum(statements @ voice.vector, centres @ voice.vector)
                for at in np.argsort(-likeness, kind="stable")[:NEAREST_STATEMENTS]:
                    if likeness[at] >= MAY_SUPPORT:
                        text = each.workings.statements[keys[at]].text
                        found[keys[at]].append((Question.supports(voice.opinion.quote, text), voice))
        return found

    def _highlights(
        self,
        each: _Progress,
        supporters: dict[str, list[Voice]],
        vectors: dict[str, np.ndarray],
        common: Commonness,
    ) -> list[Highlight]:
        highlights, meanings = [], []
        previous = each.item.workings.members or members_of(each.item.previous)
        each.workings.members = ids = name_groups(each.item.id, list(each.groups.values()), previous)
        complaints = [voice for voice in each.voices if voice.opinion.polarity < 0]
        for (key, chosen), id_ in zip(each.groups.items(), ids, strict=True):
            statement = each.workings.statements.get(key)
            if statement and statement.passed and not statement.text and not chosen.safety:
                continue  # the writer found nothing in it
            for voices, written in ((supporters.get(key, []), statement), (_echoed_quote(chosen), None)):
                if not voices:
                    continue
                meaning = vectors[key] if written else voices[0].vector
                highlight = _highlight(id_, chosen, voices, written, meaning, complaints, common)
                if highlight.may_be_shown(len(each.item.reviews)):
                    if highlight.disputed_by <= highlight.reviewers:
                        highlights.append(highlight)
                        meanings.append(meaning)
                    break
        return without_repeats(highlights, np.array(meanings))


def _claims_health(voice: Voice) -> bool:
    return voice.opinion.health and not voice.opinion.safety


def _is_usable(statement: Statement) -> bool:
    return statement.passed and bool(statement.text)


def _echoed_quote(chosen: Group) -> list[Voice]:
    """A quote that can stand alone, then the opinions that echo it."""
    for lead in chosen.authors[:5]:
        opinion = lead.opinion
        plain = len(opinion.quote.split()) in QUOTE_WORDS and 2 * len(opinion.span) >= len(opinion.quote)
        if chosen.safety:
            return chosen.authors
        if plain and opinion.strength >= 0.7 and not chosen.vocabulary.lone_words(opinion.quote):
            return [lead, *(voice for voice in chosen.authors if voice.vector @ lead.vector >= ECHOES)]
    return []


def _highlight(
    id_: str,
    chosen: Group,
    voices: list[Voice],
    written: Statement | None,
    meaning: np.ndarray,
    complaints: Sequence[Voice],
    common: Commonness,
) -> Highlight:
    if written:
        voices = sorted(voices, key=lambda voice: -chosen.typicality(voice) - float(voice.vector @ meaning))
    authors, span = one_each(voices), voices[0].opinion.span
    disputing = {
        voice.author for voice in complaints if chosen.polarity > 0 and voice.vector @ meaning >= DISPUTES
    }
    return Highlight(
        id=id_,
        label=written.label if written else label_of(span),
        statement=written.text if written else span,
        polarity=chosen.polarity,
        quoted=not written,
        safety=chosen.safety,
        health=voices[0].opinion.health or bool(written and written.health),
        commonness=common.of(chosen.centre),
        disputed_by=len(disputing),
        sources=tuple(
            voice.source(not chosen.vocabulary.lone_words(voice.opinion.span)) for voice in authors
        ),
    )
