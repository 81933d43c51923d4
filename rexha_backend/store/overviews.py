"""A few figures for each item, by which the desk sorts and filters a catalogue without reading a profile."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, exists, func, select, true

from rexha_backend.store.database import upsert
from rexha_backend.store.families import HEADS_FAMILY
from rexha_backend.store.schema import items, overviews, profiles

Status = Literal["unreviewed", "approved", "changed", "empty"]
Filter = Literal["all", "unreviewed", "approved", "changed", "empty", "rejected", "safety"]
Sort = Literal["reviews", "complaints", "title"]


class Overview(NamedTuple):
    status: Status = "empty"
    reviews: int = 0
    complaints: int = 0
    rejected: int = 0
    safety_reports: int = 0


_LISTED = items.outerjoin(overviews, (overviews.c.kind == "item") & (overviews.c.subject_key == items.c.key))
# An item that is not built yet has no row.
_FIGURES = {name: func.coalesce(overviews.c[name], none) for name, none in Overview()._asdict().items()}
_FILTERS: dict[Filter, ColumnElement[bool]] = {
    "all": true(),
    "unreviewed": overviews.c.status == "unreviewed",
    "approved": overviews.c.status == "approved",
    "changed": overviews.c.status == "changed",
    "empty": _FIGURES["status"] == "empty",
    "rejected": overviews.c.rejected > 0,
    "safety": overviews.c.safety_reports > 0,
}
_ORDERS: dict[Sort, tuple[Any, ...]] = {
    "reviews": (_FIGURES["reviews"].desc(),),
    "complaints": (_FIGURES["complaints"].desc(), _FIGURES["reviews"].desc()),
    "title": (func.lower(func.coalesce(func.nullif(items.c.title, ""), items.c.id)),),
}


def put_overviews(conn: Connection, by_key: Mapping[int, Overview]) -> None:
    upsert(conn, overviews, ({"kind": "item", "subject_key": k} | o._asdict() for k, o in by_key.items()))


def keys_without_overview(conn: Connection) -> Sequence[int]:
    """Of the items that have a profile."""
    has_one = exists().where(overviews.c.kind == "item", overviews.c.subject_key == profiles.c.subject_key)
    return conn.scalars(select(profiles.c.subject_key).where(profiles.c.kind == "item", ~has_one)).all()


def item_ids(conn: Connection, keys: Collection[int]) -> dict[int, str]:
    return dict(conn.execute(select(items.c.key, items.c.id).where(items.c.key.in_(keys))).all())


def count_by_filter(conn: Connection) -> dict[Filter, int]:
    counts = select(*(func.count().filter(chosen) for chosen in _FILTERS.values())).select_from(_LISTED)
    return dict(zip(_FILTERS, conn.execute(counts.where(HEADS_FAMILY)).one(), strict=True))


def ordered_ids(
    conn: Connection, filter_: Filter, sort: Sort, offset: int = 0, count: int | None = None
) -> list[str]:
    """Without variants."""
    query = select(items.c.id).select_from(_LISTED).where(HEADS_FAMILY, _FILTERS[filter_])
    return list(conn.scalars(query.order_by(*_ORDERS[sort], items.c.key).offset(offset).limit(count)))


def overviews_of(conn: Connection, ids: Collection[str]) -> dict[str, Overview]:
    query = select(items.c.id, *_FIGURES.values()).select_from(_LISTED).where(items.c.id.in_(ids))
    return {row.id: Overview(*row[1:]) for row in conn.execute(query)}
