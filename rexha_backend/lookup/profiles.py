"""Users' and items' profiles, with editors' edits, and without what their reviews no longer say."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rexha_backend.edits.overlay import NO_EDITS, Overlay
from rexha_backend.highlights.highlight import Highlight, SafetyReport, Source, Tally, summary
from rexha_backend.lookup.counts import recounted
from rexha_backend.reading.multilingual import split_as_written
from rexha_backend.reading.sentences import split
from rexha_backend.store import Connection
from rexha_backend.store.edits import edits_of
from rexha_backend.store.languages import load_languages
from rexha_backend.store.lookups import (
    BuiltProfile,
    ItemRow,
    UserRow,
    built_profiles,
    own_reviews,
    supplied_texts,
    with_blocked_reviews,
)
from rexha_backend.store.vectors import profile_stamp
from rexha_backend.types import Subject

if TYPE_CHECKING:
    from rexha_backend.retrieval.encoder import Encoder


@dataclass(frozen=True, eq=False)
class Profile:
    key: int
    family: int  # the key that its reviews are counted under
    id: str
    title: str
    description: str
    text: str  # the supplied profile, else the built one
    tally: Tally
    mean: np.ndarray | None  # [dimensions], of its reviews' summaries (equation 7)
    vectors: np.ndarray  # [len(tally.statements()), dimensions]
    is_built: bool = True
    is_supplied: bool = False  # `text` is the shop's own
    revision: object = None  # changes with all else here, and with the item's facts
    overlay: Overlay = NO_EDITS

    @cached_property
    def direction(self) -> np.ndarray | None:
        """`mean`, with a length of 1."""
        return None if self.mean is None else self.mean / max(float(np.linalg.norm(self.mean)), 1e-9)

    def may_show(self, highlight: Highlight) -> bool:
        """Of an item. Its parent's catalogue backed any health claim, which need not hold for a variant."""
        inherited_claim = self.key != self.family and highlight.health and highlight.polarity > 0
        return highlight.may_be_shown(self.tally.reviews) and not inherited_claim

    def edited(self) -> "Profile":
        """As shoppers get it. A rewording keeps its highlight's vector, since its subject is the same."""
        if self.overlay is NO_EDITS:
            return self
        shown = self.overlay.shown(self.tally.highlights)
        highlights = tuple(shown.values())
        keeps_text = self.is_supplied or (
            highlights == self.tally.highlights and not self.overlay.approved_only
        )
        return replace(
            self,
            text=self.text if keeps_text else summary(list(filter(self.may_show, highlights))),
            tally=self.tally.model_copy(update={"highlights": highlights}),
            vectors=self.vectors[list(shown)] if len(self.vectors) else self.vectors,
        )


class _Content(NamedTuple):
    text: str
    tally: Tally
    mean: np.ndarray | None
    vectors: np.ndarray


def load_profiles(
    conn: Connection,
    kind: Subject,
    subjects: Iterable[UserRow | ItemRow],
    encoder_key: str,
    encoder: "Encoder | None",
    approved_only: bool = False,
) -> dict[int, Profile]:
    """By key. A subject that is not built yet has an empty profile. A variant inherits what it lacks.

    Every reader of a profile comes through here. So none sees a review that was deleted or edited, and none
    misses an editor's edit.
    """
    unedited = load_unedited(conn, kind, subjects, encoder_key, encoder, approved_only)
    return {key: profile.edited() for key, profile in unedited.items()}


def load_unedited(
    conn: Connection,
    kind: Subject,
    subjects: Iterable[UserRow | ItemRow],
    encoder_key: str,
    encoder: "Encoder | None",
    approved_only: bool = False,
) -> dict[int, Profile]:
    """For the desk: each profile has its `overlay` beside it, not yet applied."""
    rows = {row.key: row for row in subjects}
    items = [row for row in rows.values() if isinstance(row, ItemRow) and (row.edited or approved_only)]
    edits = edits_of(conn, (row.owner_id for row in items if row.edited))
    overlays = {row.key: Overlay(edits.get(row.owner_id, ()), approved_only) for row in items}
    saved = built_profiles(conn, kind, {row.owner for row in rows.values()}, encoder_key)
    built, blocked = {}, with_blocked_reviews(conn, kind, (each.owner for each in saved if each.is_behind))
    for stored in saved:
        content = _unpack(stored, encoder)
        if stored.has_lost_review or stored.owner in blocked:
            # Too few may now call the item by its kind, so that waits for the next build.
            content = content._replace(
                tally=recounted(conn, kind, stored.owner, content.tally.of_kind("", ()))
            )
        if stored.has_lost_review:
            content = _still_standing(conn, kind, stored.owner, content)
        built[stored.owner] = content
    no_vectors = np.empty((0, encoder.dimensions if encoder else 0), np.float32)
    unbuilt = _Content("", Tally(provisional=True), None, no_vectors)
    supplied = supplied_texts(conn, kind, rows)
    found = {}
    for key, row in rows.items():
        content, texts = built.get(row.owner, unbuilt), supplied[key]
        found[key] = Profile(
            key=key,
            family=row.owner,
            id=row.id,
            title=texts.title,
            description=texts.description,
            text=texts.profile or content.text,
            tally=content.tally,
            mean=content.mean,
            vectors=content.vectors,
            is_built=row.owner in built,
            is_supplied=bool(texts.profile),
            revision=row,
            overlay=overlays.get(key, NO_EDITS),
        )
    return found


def _unpack(row: BuiltProfile, encoder: "Encoder | None") -> _Content:
    tally = Tally.model_validate_json(row.tally)
    count = len(tally.highlights)
    if row.stamp != profile_stamp(row.revision, row.recipe):  # built under another version's encoder
        # With no encoder to ask, each highlight counts as being on a subject of its own.
        matrix = encoder.encode(tally.statements()) if encoder else np.eye(count, dtype=np.float32)
        return _Content(row.text, tally, None, matrix)
    matrix = np.frombuffer(row.data, np.float16).reshape(1 + count, -1).astype(np.float32)
    return _Content(row.text, tally, matrix[0] if matrix[0].any() else None, matrix[1:])


def _still_standing(conn: Connection, kind: Subject, owner: int, content: _Content) -> _Content:
    """Without the quotes that the subject's reviews no longer hold, and whatever rested on those alone."""
    tally = content.tally
    cited = {source.review_id for each in tally.highlights for source in each.sources}
    cited |= {report.review_id for report in tally.safety_reports}
    # Whole sentences, since an edit may only have put a "never" before one. A report may have no quote.
    texts = own_reviews(conn, kind, owner, cited)
    quotable = {id_: {"", *split(title), *split(text)} for id_, (title, text) in texts.items()}
    if load_languages(conn).multilingual:
        quotable = {id_: own.union(split_as_written(*texts[id_])) for id_, own in quotable.items()}

    def stands(source: Source | SafetyReport) -> bool:
        return source.quote in quotable.get(source.review_id, ())

    def remains(highlight: Highlight) -> Highlight | None:
        if highlight.borrows:  # perhaps from the review that is lost
            return None
        standing = {source.review_id for source in highlight.sources if stands(source)}
        return highlight.admitted(lambda evidence: evidence.id in standing, "review")

    kept = {at: each for at, each in enumerate(map(remains, tally.highlights)) if each}
    update = {
        "highlights": tuple(kept.values()),
        "safety_reports": tuple(filter(stands, tally.safety_reports)),
        "provisional": True,
    }
    text = summary([each for each in kept.values() if kind == "user" or each.may_be_shown(tally.reviews)])
    return _Content(text, tally.model_copy(update=update), content.mean, content.vectors[list(kept)])
