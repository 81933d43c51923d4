"""Users and items as the store has them now: who they are, their profiles and their facts."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from cachetools.func import ttl_cache
from sqlalchemy import Connection, Row, bindparam, func, select

from rexha_backend.digest import digest
from rexha_backend.errors import NotFound
from rexha_backend.explain.plan import Fact
from rexha_backend.highlights.highlight import Highlight, SafetyReport, Source, Tally, summary
from rexha_backend.reading.sentences import split
from rexha_backend.store.database import Store, batched
from rexha_backend.store.families import FAMILY, in_families
from rexha_backend.store.schema import facts, items, profiles, reviews, users, vectors
from rexha_backend.store.vectors import of_kind, profile_stamp
from rexha_backend.types import Query, Subject

if TYPE_CHECKING:
    from rexha_backend.retrieval.encoder import Encoder


_VALUES: Any = bindparam("values", expanding=True)  # filled in by `_fetch`
_parent = items.alias("parent")
_BUILT = profiles.c.revision.label("built"), profiles.c.recipe
_ITEMS = (
    select(
        *items.c["id", "key", "revision", "floor"],
        FAMILY.label("owner"),
        _parent.c.revision.label("parent_revision"),
        *_BUILT,
    )
    .outerjoin_from(items, _parent, items.c.parent_key == _parent.c.key)
    .outerjoin(profiles, (profiles.c.kind == "item") & (profiles.c.subject_key == FAMILY))
    .where(items.c.id.in_(_VALUES))
)
_USERS = (
    select(*users.c["id", "key", "revision"], users.c.key.label("owner"), *_BUILT)
    .outerjoin_from(users, profiles, (profiles.c.kind == "user") & (profiles.c.subject_key == users.c.key))
    .where(users.c.key.in_(_VALUES))
)
_HISTORIES = (
    select(reviews.c.user_key, func.sum(items.c.floor + func.coalesce(_parent.c.floor, 0)))
    .join_from(reviews, items)
    .outerjoin(_parent, items.c.parent_key == _parent.c.key)
    .where(reviews.c.user_key.in_(_VALUES))
    .group_by(reviews.c.user_key)
)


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

    def may_show(self, highlight: Highlight) -> bool:
        """Of an item. Its parent's catalogue backed any health claim, which need not hold for a variant."""
        inherited_claim = self.key != self.family and highlight.health and highlight.polarity > 0
        return highlight.may_be_shown(self.tally.reviews) and not inherited_claim


class _Content(NamedTuple):
    text: str
    tally: Tally
    mean: np.ndarray | None
    vectors: np.ndarray


class Subjects(NamedTuple):
    """The rows that a query names. Each has `id`, `key` and `owner`: the key that its profile is under."""

    user: Row[Any] | None
    item: Row[Any]
    recent: tuple[Row[Any], ...]
    history: int  # rises whenever an item that the user has reviewed is rebuilt or loses a review

    def revision(self, version_id: str) -> str:
        return f"{version_id}:{digest(repr(self))}"


def _fetch(conn: Connection, statement: Any, values: Iterable[Any]) -> list[Row[Any]]:
    return [row for part in batched(values) for row in conn.execute(statement, {"values": part})]


def find_items(conn: Connection, item_ids: Iterable[str]) -> dict[str, Row[Any]]:
    return {row.id: row for row in _fetch(conn, _ITEMS, {name for name in item_ids if "\0" not in name})}


def find_user(store: Store, conn: Connection, user_id: str) -> Row[Any] | None:
    return next(iter(_fetch(conn, _USERS, {store.user_key(conn, user_id)} - {None})), None)


def resolve(store: Store, conn: Connection, queries: Sequence[Query]) -> list[Subjects | NotFound]:
    item_rows = find_items(conn, (name for q in queries for name in (q.item_id, *q.recent_item_ids)))
    keys = {name: store.user_key(conn, name) for name in {query.user_id for query in queries} if name}
    user_rows = {row.key: row for row in _fetch(conn, _USERS, set(keys.values()) - {None})}
    histories = dict(map(tuple, _fetch(conn, _HISTORIES, user_rows)))
    return [
        Subjects(
            user_rows.get(keys.get(query.user_id)),
            item_rows[query.item_id],
            tuple(
                item_rows[name] for name in query.recent_item_ids if name in item_rows and query.personalise
            ),
            histories.get(keys.get(query.user_id), 0),
        )
        if query.item_id in item_rows
        else NotFound(f"There is no item {query.item_id!r}. Ingest it first.")
        for query in queries
    ]


def load_profiles(
    conn: Connection, kind: Subject, subjects: Iterable[Row[Any]], encoder_key: str, encoder: "Encoder | None"
) -> dict[int, Profile]:
    """By key. A subject that is not built yet has an empty profile. A variant inherits what it lacks.

    Every reader of a profile comes through here, and so none sees a review that was deleted or edited.
    """
    table = users if kind == "user" else items
    owners = {row.key: row.owner for row in subjects}
    query = select(table).where(table.c.key.in_(_VALUES))
    rows = {row.key: row._mapping for row in _fetch(conn, query, {*owners, *owners.values()})}
    embedded = of_kind(encoder_key, kind) & (vectors.c.subject_key == profiles.c.subject_key)
    query = (
        select(profiles, vectors.c.stamp, vectors.c.data)
        .outerjoin_from(profiles, vectors, embedded)
        .where(profiles.c.kind == kind, profiles.c.subject_key.in_(_VALUES))
    )
    built = {}
    for row in _fetch(conn, query, set(owners.values())):
        built[row.subject_key] = content = _unpack(row, encoder)
        if rows[row.subject_key]["floor"] > row.revision:  # it has lost a review since it was built
            built[row.subject_key] = _still_standing(conn, kind, row.subject_key, content)
    no_vectors = np.empty((0, encoder.dimensions if encoder else 0), np.float32)
    unbuilt = _Content("", Tally(provisional=True), None, no_vectors)
    found = {}
    for key, owner in owners.items():
        title, description, supplied = (
            rows[key].get(name) or rows[owner].get(name) or ""
            for name in ("title", "description", "supplied_profile")
        )
        root, tally, mean, matrix = built.get(owner, unbuilt)
        found[key] = Profile(
            key,
            owner,
            rows[key]["id"],
            title,
            description,
            supplied or root,
            tally,
            mean,
            matrix,
            owner in built,
            bool(supplied),
        )
    return found


@ttl_cache(maxsize=2000, ttl=60)  # a shopper's past items recur in each of their slates
def _parse_tally(content: str) -> Tally:
    return Tally.model_validate_json(content)


def _unpack(row: Row[Any], encoder: "Encoder | None") -> _Content:
    tally = _parse_tally(row.tally)
    count = len(tally.highlights)
    if row.stamp != profile_stamp(row.revision, row.recipe):  # built under another version's encoder
        # With no encoder to ask, each highlight counts as being on a subject of its own.
        matrix = encoder.encode(tally.statements()) if encoder else np.eye(count, dtype=np.float32)
        return _Content(row.text, tally, None, matrix)
    matrix = np.frombuffer(row.data, np.float16).reshape(1 + count, -1).astype(np.float32)
    return _Content(row.text, tally, matrix[0] if matrix[0].any() else None, matrix[1:])


def _still_standing(conn: Connection, kind: Subject, key: int, content: _Content) -> _Content:
    """Without the quotes that the subject's reviews no longer hold, and whatever rested on those alone."""
    tally = content.tally
    owned = reviews.c.user_key == key if kind == "user" else in_families([key])
    own = select(*reviews.c["id", "title", "text"]).join_from(reviews, items).where(owned)
    cited = {source.review_id for each in tally.highlights for source in each.sources}
    cited |= {report.review_id for report in tally.safety_reports}
    rows = _fetch(conn, own.where(reviews.c.id.in_(_VALUES)), cited)
    # Whole sentences, since an edit may only have put a "never" before one. A report may have no quote.
    quotable = {row.id: {"", *split(row.title), *split(row.text)} for row in rows}

    def stands(source: Source | SafetyReport) -> bool:
        return source.quote in quotable.get(source.review_id, ())

    kept = {}
    for at, each in enumerate(tally.highlights):
        sources = tuple(filter(stands, each.sources))
        if sources and not (each.quoted and sources[0] != each.sources[0]):
            kept[at] = each.model_copy(update={"sources": sources})
    left = min(tally.reviews, conn.scalar(own.with_only_columns(func.count())) or 0)
    update = {
        "reviews": left,
        "highlights": tuple(kept.values()),
        "safety_reports": tuple(filter(stands, tally.safety_reports)),
        "provisional": True,
    }
    text = summary([each for each in kept.values() if kind == "user" or each.may_be_shown(left)])
    return _Content(text, tally.model_copy(update=update), content.mean, content.vectors[list(kept)])


def load_facts(conn: Connection, subjects: Collection[Row[Any]]) -> dict[int, list[Fact]]:
    """By item key: its own facts, then its parent's on the relations that it is silent about."""
    query = select(facts).where(facts.c.item_key.in_(_VALUES)).order_by(facts.c.key)
    own = defaultdict(list)
    for row in _fetch(conn, query, {key for item in subjects for key in (item.key, item.owner)}):
        own[row.item_key].append(Fact.of_row(row))
    found = {}
    for item in subjects:
        stated = {fact.relation for fact in own[item.key]}
        found[item.key] = own[item.key] + [fact for fact in own[item.owner] if fact.relation not in stated]
    return found
