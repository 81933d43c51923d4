"""Readings, highlights and texts for a group of users or items."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from rexha_backend.building.blocked import unblocked, with_blocked_reports
from rexha_backend.building.languages import open_models
from rexha_backend.building.readings import Readings
from rexha_backend.building.trees import Trees
from rexha_backend.digest import digest
from rexha_backend.highlights import commonness
from rexha_backend.highlights.checker import Checker
from rexha_backend.highlights.highlight import Highlight, Tally, summary
from rexha_backend.highlights.items import Item
from rexha_backend.highlights.multilingual.highlighter import MultilingualHighlighter
from rexha_backend.highlights.shoppers import shopper_tally
from rexha_backend.highlights.strong_writer import open_writer
from rexha_backend.highlights.voices import ReadReview
from rexha_backend.highlights.workings import Workings
from rexha_backend.highlights.writer import Commission
from rexha_backend.llm.chat import ChatModel, Usage
from rexha_backend.reading.sentences import split
from rexha_backend.store import Connection
from rexha_backend.store.derived import put_workings, stored_profiles, stored_workings
from rexha_backend.store.languages import Languages, load_languages
from rexha_backend.store.owners import Owner, catalogue_texts, still_current
from rexha_backend.summaries.abstractive import open_summariser
from rexha_backend.types import Subject
from rexha_backend.workspace import Workspace

RECIPE, ITEM_RECIPE = "highlights-6", "items-6"  # the second leaves shoppers' profiles as they are
MOST_CATALOGUE_LINES = 100


@dataclass(frozen=True)
class Built:
    """A profile that is ready to embed and save."""

    owner: Owner
    recipe: str
    text: str
    tally: Tally
    summaries: dict[int, str]  # by review key, without the empty ones


class Profiler:
    """Saves readings and workings as it goes. Profiles are saved with their vectors.

    Given a `stand_in` for any LLM, it is a dry run, and saves nothing.
    """

    def __init__(
        self,
        workspace: Workspace,
        prompt: Literal["grounded", "paper"],
        stand_in: ChatModel | None = None,
        languages: Languages | None = None,
    ) -> None:
        """Without `languages`, it takes those that the workspace has chosen."""
        settings = workspace.settings
        with workspace.store.read() as conn:
            languages = languages or load_languages(conn)
        self._store, self._dry_run = workspace.store, stand_in is not None
        # The paper's prompt reads the trees' roots, so there the LLM writes those, and highlights are quotes.
        self._trees = (
            Trees(workspace, open_summariser(settings, stand_in), self._dry_run)
            if prompt == "paper"
            else None
        )
        self.writer = None if self._trees else open_writer(settings, stand_in)
        checker = Checker(settings)
        reader, self._highlighter = open_models(settings, languages, checker, self.writer)
        self.readings = Readings(workspace.store, reader, save=not self._dry_run)
        if self._trees and settings.summarise_reviews and settings.has_strong_writer:
            self.readings.rewrite_summaries(self._trees.rewrite, self._trees.summariser.recipe)
        self._user_recipe = digest(RECIPE, self.readings.recipe, self._trees and self._trees.recipe)
        writing = self.writer and (self.writer.recipe, checker.critic.recipe)
        self._item_recipe = digest(self._user_recipe, checker.recipe, writing, ITEM_RECIPE)
        self._written = ""  # a further language is paid for, as a new writer is
        if isinstance(self._highlighter, MultilingualHighlighter):
            self._item_recipe = digest(self._item_recipe, self._highlighter.recipe)
            self._written = "".join(f" {language}" for language in self._highlighter.written)
        self._author = self._trees.summariser if self._trees else self.writer

    @property
    def author_recipe(self) -> str:
        """That of whatever writes: the writer, or the trees' summariser."""
        return self._author.recipe + self._written if self._author else ""

    @property
    def has_trees(self) -> bool:
        return self._trees is not None

    @property
    def usage(self) -> Usage:
        return self._author.usage if self._author else Usage()

    def recipe(self, conn: Connection, kind: Subject) -> str:
        return digest(self._item_recipe, commonness.stamp(conn)) if kind == "item" else self._user_recipe

    def profile(self, kind: Subject, owners: Sequence[Owner], write: bool = True) -> list[Built]:
        """Without `write`, an item that needs the writer gets a provisional profile, and stays stale."""
        read = self.readings.of_owners(owners)
        reviews = {owner.key: unblocked(owner, read[owner.key]) for owner in owners}
        with self._store.read() as conn:
            recipe, stamp = self.recipe(conn, kind), commonness.stamp(conn)
        if kind == "item":
            common = commonness.load_commonness(self._store, stamp)
            results = self._highlighter.tallies(self._items(owners, reviews), common, write)
            self._save_workings(owners, [own for _, own in results])
            tallies = [
                with_blocked_reports(tally, owner, read[owner.key])
                for owner, (tally, _) in zip(owners, results, strict=True)
            ]
        else:
            previous = self._previous("user", owners)
            tallies = [
                shopper_tally(each.key, reviews[each.key], previous.get(each.key, ())) for each in owners
            ]
        summaries = {
            key: {review.key: review.reading.summary for review in own if review.reading.summary}
            for key, own in reviews.items()
        }
        texts = {owner.key: summary(tally.highlights) for owner, tally in zip(owners, tallies, strict=True)}
        if self._trees:
            by_review = {key: text for own in summaries.values() for key, text in own.items()}
            texts = self._trees.texts(kind, owners, by_review)
        return [
            Built(
                owner,
                "provisional" if tally.provisional else recipe,
                texts[owner.key],
                tally,
                summaries[owner.key],
            )
            for owner, tally in zip(owners, tallies, strict=True)
        ]

    def commissions(self, owners: Sequence[Owner]) -> list[Commission]:
        """What these items' profiles would ask of the writer."""
        read = self.readings.of_owners(owners)
        items = self._items(owners, {owner.key: unblocked(owner, read[owner.key]) for owner in owners})
        with self._store.read() as conn:
            stamp = commonness.stamp(conn)
        return self._highlighter.commissions(items, commonness.load_commonness(self._store, stamp))

    def close(self) -> None:
        if self._author:
            self._author.close()

    def _items(self, owners: Sequence[Owner], reviews: dict[int, list[ReadReview]]) -> list[Item]:
        keys, previous = [owner.key for owner in owners], self._previous("item", owners)
        with self._store.read() as conn:
            texts, stored = catalogue_texts(conn, keys), stored_workings(conn, keys)
        catalogue = {
            key: (split(description) + facts)[:MOST_CATALOGUE_LINES]
            for key, (description, facts) in texts.items()
        }
        known = {key: Workings.model_validate_json(content) for key, content in stored.items()}
        return [
            Item(
                each.id,
                each.title,
                catalogue[key],
                reviews[key],
                known.get(key, Workings()),
                previous.get(key, ()),
            )
            for key, each in zip(keys, owners, strict=True)
        ]

    def _previous(self, kind: Subject, owners: Sequence[Owner]) -> dict[int, tuple[Highlight, ...]]:
        with self._store.read() as conn:
            rows = stored_profiles(conn, kind, [owner.key for owner in owners])
        return {key: Tally.model_validate_json(row.tally).highlights for key, row in rows.items()}

    def _save_workings(self, owners: Sequence[Owner], results: Sequence[Workings]) -> None:
        if self._dry_run:
            return
        with self._store.write() as conn:
            current = still_current(conn, "item", owners)
            contents = {
                owner.key: own.model_dump_json()
                for owner, own in zip(owners, results, strict=True)
                if owner.key in current
            }
            put_workings(conn, contents)
