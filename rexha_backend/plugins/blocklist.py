"""Words, items and single reviews that must not be shown. A change acts on the next request."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from sqlalchemy import Connection, select

from rexha_backend.errors import Forbidden, InvalidInput, NotFound
from rexha_backend.plugins.base import Plugin, withheld
from rexha_backend.store.database import Store, batched, set_meta, upsert
from rexha_backend.store.schema import blocks, items, meta
from rexha_backend.store.withdrawals import note_withdrawal
from rexha_backend.types import MAX_ID_LENGTH, Evidence, Explanation, Query
from rexha_backend.workspace import Workspace

Kind = Literal["word", "item", "review"]
Entries = Mapping[Kind, Iterable[str]]
KINDS: tuple[Kind, ...] = get_args(Kind)
_REVISION = "blocks_revision"
_READ_REVISION = select(meta.c.value).filter_by(name=_REVISION)  # built once: it runs for every pair


@dataclass(frozen=True)
class _Blocked:
    revision: str = ""
    phrases: frozenset[tuple[str, ...]] = frozenset()
    lengths: frozenset[int] = frozenset()
    items: frozenset[str] = frozenset()
    reviews: frozenset[str] = frozenset()

    def occurs_in(self, text: str) -> bool:
        words = _words(text) if self.phrases else ()
        return any(words[at : at + n] in self.phrases for n in self.lengths for at in range(len(words)))


class BlockList(Plugin):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._blocked = _Blocked()
        self.revision()

    def revision(self) -> str:
        """Also brings this process's copy of the list up to date."""
        with self.workspace.store.read() as conn:
            revision = conn.scalar(_READ_REVISION) or ""
            if revision != self._blocked.revision:
                self._blocked = _load(conn, revision)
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
            or blocked.occurs_in(evidence.quote)
        )

    def review(self, explanation: Explanation) -> Explanation:
        # The list may have changed since the evidence was chosen, and the model has words of its own.
        self.check(Query(item_id=explanation.item_id))
        texts = [explanation.text, explanation.label, *(claim.text for claim in explanation.claims)]
        texts += [caveat.text for caveat in explanation.caveats]
        if any(map(self._blocked.occurs_in, texts)) or not all(map(self.admits, explanation.evidence)):
            return withheld(explanation)
        return explanation

    def _parent(self, item_id: str) -> str | None:
        parent_key = select(items.c.parent_key).filter_by(id=item_id).correlate(None).scalar_subquery()
        with self.workspace.store.read() as conn:
            return conn.scalar(select(items.c.id).filter_by(key=parent_key))


def update_blocks(store: Store, add: Entries, remove: Entries) -> dict[Kind, list[str]]:
    """Make all the changes or none, and return the list."""
    with store.write() as conn:
        for kind, values in add.items():
            if entries := [_entry(kind, value) for value in values]:
                upsert(conn, blocks, entries)
                note_withdrawal(conn)
        for kind, values in remove.items():
            for value in values:
                if not conn.execute(blocks.delete().filter_by(**_entry(kind, value))).rowcount:
                    raise NotFound(f"The {kind} {value!r} is not on the block list.")
        return _revise(conn)


def forget_blocks(conn: Connection, kind: Kind, ids: Iterable[str]) -> None:
    """Take erased ids off the list. Their tombstones keep them out from now on."""
    of_kind = blocks.delete().filter_by(kind=kind)
    if sum(conn.execute(of_kind.where(blocks.c.value.in_(part))).rowcount for part in batched(ids)):
        _revise(conn)


def _revise(conn: Connection) -> dict[Kind, list[str]]:
    listed = _list(conn)
    # A digest, so that undoing a change makes the texts cached before it valid again.
    digest = hashlib.sha256(repr(listed).encode()).hexdigest()[:16]
    set_meta(conn, _REVISION, digest if any(listed.values()) else "")
    return listed


def _list(conn: Connection) -> dict[Kind, list[str]]:
    rows = conn.execute(select(blocks).order_by(blocks.c.value)).all()
    return {kind: [row.value for row in rows if row.kind == kind] for kind in KINDS}


def _load(conn: Connection, revision: str) -> _Blocked:
    listed = _list(conn)
    phrases = frozenset(map(_words, listed["word"]))
    lengths = frozenset(map(len, phrases))
    return _Blocked(revision, phrases, lengths, frozenset(listed["item"]), frozenset(listed["review"]))


def _entry(kind: Kind, value: str) -> dict[str, str]:
    stored = " ".join(_words(value)) if kind == "word" else value
    if not 0 < len(stored) <= MAX_ID_LENGTH or "\0" in stored:
        raise InvalidInput(f"A blocked {kind} has 1 to {MAX_ID_LENGTH} characters, not all punctuation.")
    return {"kind": kind, "value": stored}


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", unicodedata.normalize("NFKC", text).casefold()))
