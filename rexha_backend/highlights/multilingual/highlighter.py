"""An item's highlights in each language: English as ever, and the others as quotes or by a strong writer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from rexha_backend.digest import digest
from rexha_backend.highlights.checker import Checker
from rexha_backend.highlights.commonness import Commonness
from rexha_backend.highlights.groups import Group
from rexha_backend.highlights.highlight import Highlight, Tally
from rexha_backend.highlights.ids import members_of
from rexha_backend.highlights.items import ItemHighlighter
from rexha_backend.highlights.multilingual.appeal import Appraiser
from rexha_backend.highlights.multilingual.choice import chosen, named
from rexha_backend.highlights.multilingual.english import english_part, joined
from rexha_backend.highlights.multilingual.points import Opinions, Point
from rexha_backend.highlights.multilingual.quotes import Quotes
from rexha_backend.highlights.multilingual.statements import Order, judge, shown
from rexha_backend.highlights.voices import Voice, tally, voices_of
from rexha_backend.highlights.work import Item
from rexha_backend.highlights.workings import Statement, Workings
from rexha_backend.highlights.writer import Commission, Writer
from rexha_backend.languages import ENGLISH, LANGUAGES
from rexha_backend.reading.multilingual import MultilingualReader

RECIPE = "multilingual-5"
MOST_WORDED = 14  # groups
ENOUGH_ENGLISH = 3  # highlights; an item with fewer also gets quotes that other languages' authors back
WRITTEN = 1.0  # a statement's merit, beyond that of a faultless quote


@dataclass
class _Work:
    item: Item
    voices: list[Voice]
    opinions: Opinions
    groups: list[Group]
    worded: dict[str, dict[str, Group]] = field(default_factory=dict)  # by language, then by statement's key
    statements: dict[str, Statement] = field(default_factory=dict)


class MultilingualHighlighter:
    """Used as `ItemHighlighter` is. A strong writer writes in `written`. `main`'s highlights come first."""

    def __init__(
        self,
        reader: MultilingualReader,
        appraiser: Appraiser,
        checker: Checker,
        writer: Writer | None,
        main: str,
        written: Sequence[str] = (),
    ) -> None:
        self._reader, self._appraiser, self._main = reader, appraiser, main
        self._writer = writer if writer and writer.is_strong else None
        self.written = written if self._writer else ()
        # A strong writer is not paid for English that the shop has not asked for.
        english_writer = None if self._writer and ENGLISH not in written else writer
        self._english = ItemHighlighter(reader, checker, english_writer)
        self.recipe = digest(RECIPE, appraiser.adapter.digest, main, self.written)

    def tallies(self, items: Sequence[Item], common: Commonness, write: bool) -> list[tuple[Tally, Workings]]:
        english = self._english.tallies([english_part(item) for item in items], common, write)
        batch = [self._group(item, common) for item in items]
        if write and self._writer and (orders := list(self._orders(batch))):
            replies = self._writer.write([order.commission() for _, order in orders])
            for (work, order), own in zip(orders, replies, strict=True):
                judged = judge(order, own, self._reader)
                work.statements |= judged
                self._writer.usage.fallbacks += sum(not each.passed for each in judged.values())
        return [self._tally(work, *own, common) for work, own in zip(batch, english, strict=True)]

    def commissions(self, items: Sequence[Item], common: Commonness) -> list[Commission]:
        """What `tallies` would ask of the writer."""
        orders = self._orders([self._group(item, common) for item in items])
        english = self._english.commissions([english_part(item) for item in items], common)
        return [*english, *(order.commission() for _, order in orders)]

    def _group(self, item: Item, common: Commonness) -> _Work:
        voices = voices_of(item.reviews)
        opinions = Opinions(voices, common, len(item.reviews))
        is_needed = any(each != ENGLISH for each in (*self.written, *_languages(voices)))
        work = _Work(item, voices, opinions, opinions.groups() if is_needed else [])
        if not self._writer:
            return work
        shareable = [each for each in work.groups if each.is_shared or not item.is_well_reviewed]
        known = item.workings.within({review.key for review in item.reviews}).statements
        for language in self.written:
            work.worded[language] = {
                digest(self._writer.recipe, language, [voice.opinion[:4] for voice in quotes]): group
                for group in shareable[:MOST_WORDED]
                for quotes in [shown(group, language, self._writer.num_quotes)]
                # The checker is the better judge, wherever it can read the quotes.
                if language != ENGLISH or any(voice.opinion.language != ENGLISH for voice in quotes[:2])
            }
            work.statements |= {key: known[key] for key in work.worded[language] if key in known}
        return work

    def _orders(self, batch: Sequence[_Work]) -> Iterator[tuple[_Work, Order]]:
        for work in batch:
            for language, groups in work.worded.items():
                unwritten = {key: group for key, group in groups.items() if key not in work.statements}
                if unwritten and self._writer:
                    item, num_quotes = work.item, self._writer.num_quotes
                    yield work, Order(item.title, language, unwritten, num_quotes, item.is_well_reviewed)

    def _tally(
        self, work: _Work, english: Tally, workings: Workings, common: Commonness
    ) -> tuple[Tally, Workings]:
        item, highlights = work.item, list(english.highlights)
        taken: list[tuple[int, np.ndarray]] = []
        if foreign := [voice for voice in work.voices if voice.opinion.language != ENGLISH]:
            highlights, taken = self._joined(english.highlights, Opinions(foreign, common, len(item.reviews)))
        languages = _languages(work.voices) | set(self.written)
        if not foreign:
            languages.discard(ENGLISH)
        for language in filter(languages.__contains__, LANGUAGES):
            points = list(self._points(work, language))
            if language == ENGLISH and sum(not each.named for each in highlights) >= ENOUGH_ENGLISH:
                points = [each for each in points if each.highlight.safety or not each.highlight.quoted]
            kept = chosen(points, len(item.reviews), taken if language == ENGLISH else ())
            own, members = named(item.id, language, kept, item.workings.members or members_of(item.previous))
            highlights += own
            workings.members |= members
        workings.statements |= work.statements
        highlights.sort(key=lambda each: each.language != self._main)
        counted = tally(item.reviews, highlights, english.provisional or any(self._orders([work])))
        return counted.of_kind(english.kind, english.kind_sources), workings

    def _joined(
        self, english: Sequence[Highlight], others: Opinions
    ) -> tuple[list[Highlight], list[tuple[int, np.ndarray]]]:
        """Those that stand, and the polarity and meaning of all."""
        meanings = self._reader.matcher.of_texts([each.statement for each in english]) if english else ()
        pairs = list(zip(english, meanings, strict=True))
        standing = filter(None, (joined(each, meaning, others) for each, meaning in pairs))
        return list(standing), [(each.polarity, meaning) for each, meaning in pairs]

    def _points(self, work: _Work, language: str) -> Iterator[Point]:
        groups = work.groups
        if language != ENGLISH and language not in work.worded:
            groups = [*groups, *work.opinions.strays(groups)]
        quotes = Quotes(work.opinions, groups, work.item.reviews, language, self._appraiser)
        statements = {group: work.statements.get(key) for key, group in work.worded.get(language, {}).items()}
        for group in groups:
            statement = statements.get(group)
            if statement and statement.text and (point := self._stated(work, group, language, statement)):
                yield point
            elif group.safety or not (statement and statement.is_declined):
                yield from quotes.of(group)

    def _stated(self, work: _Work, group: Group, language: str, statement: Statement) -> Point | None:
        (meaning,) = self._reader.others.matcher.of_texts([statement.text])
        point = work.opinions.point(group, meaning, language, statement=statement.text, label=statement.label)
        if not (point and point.highlight.may_be_shown(len(work.item.reviews))):
            return None
        merit = point.highlight.merit + WRITTEN
        return point._replace(highlight=point.highlight.model_copy(update={"merit": merit}))


def _languages(voices: Sequence[Voice]) -> set[str]:
    return {voice.opinion.language for voice in voices}
