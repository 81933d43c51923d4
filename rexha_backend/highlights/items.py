"""An item's highlights: group its opinions, word the best groups, then count who supports each statement."""

from collections.abc import Sequence
from itertools import chain

from rexha_backend.digest import digest
from rexha_backend.highlights.checker import Checker
from rexha_backend.highlights.choice import choose_groups
from rexha_backend.highlights.commonness import Commonness
from rexha_backend.highlights.critic import Criticisms, Line
from rexha_backend.highlights.features import Features
from rexha_backend.highlights.gate import Submission, judge
from rexha_backend.highlights.groups import Group, group
from rexha_backend.highlights.highlight import Tally
from rexha_backend.highlights.matching import Claim, candidates
from rexha_backend.highlights.questions import Questions
from rexha_backend.highlights.support import Matched, highlights_of
from rexha_backend.highlights.threads import choose_threads
from rexha_backend.highlights.vocabulary import Vocabulary
from rexha_backend.highlights.voices import Voice, tally, voices_of
from rexha_backend.highlights.work import Item, Work
from rexha_backend.highlights.workings import Statement, Workings
from rexha_backend.highlights.writer import Commission, Writer
from rexha_backend.reading.reader import Reader
from rexha_backend.words import sentence

__all__ = ["Item", "ItemHighlighter"]

Shown = dict[str, list[Voice]]  # the quotes that a writer is shown of each group, by its key


class ItemHighlighter:
    """Takes many items at once, which keeps the models busy. Without a writer, highlights are quotes."""

    def __init__(self, reader: Reader, checker: Checker, writer: Writer | None) -> None:
        self._reader, self._checker, self._writer = reader, checker, writer
        self._questions = Questions(reader.matcher, checker)

    def tallies(self, items: Sequence[Item], common: Commonness, write: bool) -> list[tuple[Tally, Workings]]:
        """Without `write`, quotes stand in for statements that are still to be written."""
        batch = self._group(items, common)
        if write and self._writer:
            self._write(self._writer, batch)
        self._drop_unbacked_statements(batch)
        matched = [self._match(each) for each in batch]
        questions = [
            [question for _, found in own.values() for each in found for question in each.questions]
            for own in matched
        ]
        answered = self._questions.ask(batch, questions)
        named = [Features(each.item, each.voices, common) for each in batch]
        if self._writer:  # an item that is still to be written must not wait for the critic either
            self._criticise([pair for pair in zip(batch, named, strict=True) if not pair[0].is_untouched])
        results = []
        for each, own, answers, features in zip(batch, matched, answered, named, strict=True):
            highlights = highlights_of(each, own, answers, common)
            highlights += features.highlights(highlights, each.criticisms)
            counted = tally(each.item.reviews, highlights, provisional=bool(self._writer and each.unwritten))
            results.append((counted.of_kind(features.kind, features.kind_sources), each.workings))
        return results

    def commissions(self, items: Sequence[Item], common: Commonness) -> list[Commission]:
        """What `tallies` would ask of the writer."""
        batch = self._group(items, common)
        return [_commission(each, self._unwritten(each)) for each in batch if each.unwritten]

    def _group(self, items: Sequence[Item], common: Commonness) -> list[Work]:
        batch = [Work(item, voices_of(item.reviews)) for item in items]
        claims = [
            [
                voice.opinion.quote
                for voice in each.voices
                if _claims_health(voice) and not voice.opinion.faint
            ]
            for each in batch
        ]
        for each, backed in zip(batch, self._questions.backed(batch, claims), strict=True):
            each.voices = [v for v in each.voices if not _claims_health(v) or v.opinion.quote in backed]
            reviews = len(each.item.reviews)
            groups = group(each.voices, Vocabulary(each.voices, reviews, common.words))
            worded = choose_groups(groups, common, reviews)
            # Threads are for the writer. Their quotes would only repeat the groups'.
            threads = choose_threads(groups, worded, each.item.title, reviews) if self._writer else []
            for chosen in (*worded, *threads):
                shown = [voice.opinion[:4] for voice in self._shown(chosen)]
                key = digest(self._writer and self._writer.recipe, self._gate_recipe, shown)
                each.groups.setdefault(key, chosen)
            known = each.item.workings.within({review.key for review in each.item.reviews}).statements
            each.workings.statements = {key: known[key] for key in each.groups if key in known}
        return batch

    @property
    def _gate_recipe(self) -> str:
        # A strong writer's work is paid for, and outlives a release that brings a new gate.
        return "" if self._writer and self._writer.is_strong else self._checker.recipe

    def _shown(self, chosen: Group) -> list[Voice]:
        return chosen.best_quotes(self._writer.num_quotes if self._writer else 1)

    def _unwritten(self, each: Work) -> Shown:
        return {key: self._shown(each.groups[key]) for key in each.unwritten}

    def _write(self, writer: Writer, batch: Sequence[Work]) -> None:
        if not (orders := [(each, self._unwritten(each)) for each in batch if each.unwritten]):
            return
        answers = writer.write([_commission(each, shown) for each, shown in orders])
        submissions, places = [], []
        for (each, shown), replies in zip(orders, answers, strict=True):
            for (key, voices), worded in zip(shown.items(), replies, strict=True):
                prompt = chain(*shown.values()) if writer.is_strong else voices
                sources = tuple(sorted({voice.review.key for voice in prompt}))
                quotes = [voice.opinion.quote for voice in voices]
                submissions.append(
                    Submission(worded, each.groups[key].polarity, quotes, sources, each.item.title)
                )
                places.append((each, key))
        statements = judge(submissions, self._reader, self._checker, writer.is_strong)
        for (each, key), statement in zip(places, statements, strict=True):
            each.workings.statements[key] = statement
            writer.usage.fallbacks += not (statement.passed or each.groups[key].seed)

    def _drop_unbacked_statements(self, batch: Sequence[Work]) -> None:
        def claims(each: Work) -> dict[str, str]:
            written = each.workings.statements.items()
            return {key: sentence(s.text) for key, s in written if s.health and each.groups[key].polarity > 0}

        backing = self._questions.backed(batch, [list(claims(each).values()) for each in batch])
        for each, backed in zip(batch, backing, strict=True):
            for key in [key for key, claim in claims(each).items() if claim not in backed]:
                del each.groups[key]

    def _criticise(self, named: Sequence[tuple[Work, Features]]) -> None:
        batch, subjects, lines = [each for each, _ in named], [], []
        for each, features in named:
            subjects.append(subject := each.item.title or features.kind.partition(" ")[2])
            written = {key: s for key, s in each.workings.statements.items() if key in each.groups}
            usable = {key: s for key, s in written.items() if _is_usable(s)}
            topics = [s.topic for key, s in usable.items() if s.topic and each.groups[key].polarity > 0]
            names = [*topics, *(feature.statement for feature in features.candidates)]
            lines.append([Line.of_statement(subject, s.text) for s in usable.values()])
            lines[-1] += [Line.of_name(subject, name) for name in names]
        for each, subject, said in zip(batch, subjects, self._questions.criticise(batch, lines), strict=True):
            each.criticisms = Criticisms(subject, said)

    def _match(self, each: Work) -> Matched:
        written = each.workings.statements
        texts = {key: written[key].text for key in each.groups if key in written and _is_usable(written[key])}
        vectors = self._reader.matcher.of_texts(list(texts.values())) if texts else ()
        claims = {
            key: Claim(text, chosen.polarity, vector, [voice.opinion.quote for voice in self._shown(chosen)])
            for (key, text), vector in zip(texts.items(), vectors, strict=True)
            for chosen in [each.groups[key]]
        }
        found = candidates(each.voices, list(claims.values()))
        return {key: (claim, own) for (key, claim), own in zip(claims.items(), found, strict=True)}


def _commission(each: Work, shown: Shown) -> Commission:
    groups = [tuple(voice.opinion for voice in own) for own in shown.values()]
    return Commission(each.item.title, groups, needs_several=each.item.is_well_reviewed)


def _claims_health(voice: Voice) -> bool:
    return voice.opinion.health and not voice.opinion.safety


def _is_usable(statement: Statement) -> bool:
    return statement.passed and bool(statement.text)
