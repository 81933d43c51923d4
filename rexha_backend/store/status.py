"""What `rexha status` and the server's trial inference ask of the store."""

from sqlalchemy import Connection, exists, func, select

from rexha_backend.store.families import HEADS_FAMILY
from rexha_backend.store.schema import facts, items, profiles, users
from rexha_backend.types import Subject


def count_facts(conn: Connection) -> int:
    return conn.execute(select(func.count()).select_from(facts)).scalar_one()


def count_stale_profiles(conn: Connection, kind: Subject) -> int:
    """Of the subjects that have changed since they were built. A variant has no profile of its own."""
    table = users if kind == "user" else items
    built = exists().where(
        profiles.c.kind == kind,
        profiles.c.subject_key == table.c.key,
        profiles.c.revision == table.c.revision,
        profiles.c.recipe != "provisional",
    )
    query = select(func.count()).select_from(table).where(~built)
    if kind == "item":
        query = query.where(HEADS_FAMILY)
    return conn.execute(query).scalar_one()


def tallies_with_safety_reports(conn: Connection) -> list[tuple[str, str]]:
    """Each such item's id, and its tally as JSON."""
    reported = profiles.c.tally.contains('"safety_reports":[[', autoescape=True)
    query = (
        select(items.c.id, profiles.c.tally)
        .join_from(profiles, items, profiles.c.subject_key == items.c.key)
        .where(profiles.c.kind == "item", reported)
        .order_by(items.c.id)
    )
    return [(item_id, tally) for item_id, tally in conn.execute(query)]


def any_item_id(conn: Connection, with_facts: bool) -> str | None:
    query = select(items.c.id).join(facts) if with_facts else select(items.c.id)
    return conn.scalar(query.limit(1))
