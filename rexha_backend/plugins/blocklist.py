"""Words, items, reviews and quotes that must not be shown. A change acts on the next request."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from rexha_backend.errors import Forbidden, InvalidInput, NotFound
from rexha_backend.languages.terms import spaced
from rexha_backend.plugins.base import Plugin, withheld
from rexha_backend.rating_norms import recount_ratings
from rexha_backend.store import Connection
from rexha_backend.store.blocks import (
    Kind,
    add_blocks,
    block_list,
    blocked_reviews,
    blocks_revision,
    outdate_profiles,
    quote_entry,
    remove_block,
    revise,
)
from rexha_backend.store.database import Store
from rexha_backend.store.edits import edits_on, mark_undone
from rexha_backend.store.families import parent_id
from rexha_backend.types import MAX_ID_LENGTH, Evidence, Explanation, Query
from rexha_backend.workspace import Workspace

Entries = Mapping[Kind, Iterable[str]]


@dataclass(frozen=True)
class _Blocked:
    revision: str = ""
    phrases: frozenset[tuple[str, ...]] = frozenset()
    lengths: frozenset[int] = frozenset()
    items: frozenset[str] = frozenset()
    reviews: frozenset[str] = frozenset()
    quotes: frozenset[str] = frozenset()

    def occurs_in(self, text: str) -> bool:
        words = _units(text) if self.phrases else ()
        return any(words[at : at + n] in self.phrases for n in self.lengths for at in range(len(words)))


class BlockList(Plugin):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._blocked = _Blocked()
        self.revision()

    def revision(self) -> str:
        """Also brings this process's copy of the list up to date."""
        store = self.workspace.store
        if (revision := store.latest(blocks_revision)) != self._blocked.revision:
            with store.read() as conn:
                self._blocked = _load(conn, revision := blocks_revision(conn))
        return revision

    def check(self, query: Query) -> None:
        self.revision()
        blocked = self._blocked.items
        if blocked and (query.item_id in blocked or self._parent(query.item_id) in blocked):
            raise Forbidden(f"Item {query.item_id!r} is on the block list.")

    @property
    def screens_evidence(self) -> bool:
        return bool(self._blocked.revision)

    def admits(self, evidence: Evidence) -> bool:
        blocked = self._blocked
        return not (
            evidence.item_id in blocked.items
            or (evidence.kind != "fact" and evidence.id in blocked.reviews)
            or (blocked.quotes and quote_entry(evidence.id, evidence.quote) in blocked.quotes)
            or blocked.occurs_in(evidence.quote)
        )

    def review(self, explanation: Explanation) -> Explanation:
        # The list may have changed since the evidence was chosen, and the model has words of its own.
        if not self.revision():
            return explanation
        self.check(Query(item_id=explanation.item_id))
        texts = [explanation.text, explanation.label, *(claim.text for claim in explanation.claims)]
        texts += [caveat.text for caveat in explanation.caveats]
        texts += [reason.label for reason in explanation.reasons]
        if any(map(self._blocked.occurs_in, texts)) or not all(map(self.admits, explanation.evidence)):
            return withheld(explanation)
        return explanation

    def _parent(self, item_id: str) -> str | None:
        with self.workspace.store.read() as conn:
            return parent_id(conn, item_id)


def update_blocks(store: Store, add: Entries, remove: Entries, caller: str = "") -> dict[Kind, list[str]]:
    """Make all the changes or none, and return the list but for quotes, which only the desk blocks."""
    with store.write() as conn:
        before = blocked_reviews(conn)
        for kind, values in add.items():
            add_blocks(conn, kind, [as_listed(kind, value) for value in values])
        for kind, values in remove.items():
            for value in values:
                if not remove_block(conn, kind, entry := as_listed(kind, value)):
                    raise NotFound(f"The {kind} {value!r} is not on the block list.")
                for edit in edits_on(conn, f"block_{kind}", [entry]).values():
                    mark_undone(conn, edit.key, caller)
        listed = settle_blocks(conn, before ^ blocked_reviews(conn))
        return {kind: values for kind, values in listed.items() if kind != "quote"}


def settle_blocks(conn: Connection, review_ids: Collection[str]) -> dict[Kind, list[str]]:
    """Ends a transaction that has changed the list, and returns it. These reviews came on or off it."""
    if review_ids:
        outdate_profiles(conn, review_ids)
        recount_ratings(conn)
    return revise(conn)


def _load(conn: Connection, revision: str) -> _Blocked:
    listed = block_list(conn)
    phrases = frozenset(map(_units, listed["word"]))
    lengths = frozenset(map(len, phrases))
    ids = frozenset(listed["item"]), frozenset(listed["review"]), frozenset(listed["quote"])
    return _Blocked(revision, phrases, lengths, *ids)


def as_listed(kind: Kind, value: str) -> str:
    stored = " ".join(_words(value)) if kind == "word" else value
    if not 0 < len(stored) <= MAX_ID_LENGTH or "\0" in stored:
        raise InvalidInput(f"A blocked {kind} has 1 to {MAX_ID_LENGTH} characters, not all punctuation.")
    return stored


def _units(text: str) -> tuple[str, ...]:
    """Its words, and each kana and Han character, in whichever width it was typed."""
    return _words(spaced(unicodedata.normalize("NFKC", text)))


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", unicodedata.normalize("NFKC", text).casefold()))
