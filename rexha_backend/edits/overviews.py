"""Keeps each item's overview in step. Whoever saves a profile or an edit calls `update_overviews`."""

from collections.abc import Iterable

from rexha_backend.edits.overlay import Overlay
from rexha_backend.highlights.highlight import Tally
from rexha_backend.highlights.workings import Workings
from rexha_backend.store import Connection
from rexha_backend.store.database import Store, batched
from rexha_backend.store.derived import stored_profiles, stored_workings
from rexha_backend.store.edits import edits_of
from rexha_backend.store.overviews import Overview, item_ids, keys_without_overview, put_overviews

AT_ONCE = 500  # items


def update_overviews(conn: Connection, item_keys: Iterable[int]) -> None:
    for keys in batched(item_keys, AT_ONCE):
        ids, profiles = item_ids(conn, keys), stored_profiles(conn, "item", keys)
        edits, workings = edits_of(conn, ids.values()), stored_workings(conn, keys)
        overviews = {
            key: _overview(
                Tally.model_validate_json(row.tally),
                Workings.model_validate_json(workings.get(key, "{}")),
                Overlay(edits.get(ids.get(key, ""), ())),
            )
            for key, row in profiles.items()
        }
        put_overviews(conn, overviews)


def fill_overviews(store: Store) -> None:
    """For the profiles that have none, as after a restore or an upgrade. Otherwise it only reads."""
    with store.read() as conn:
        missing = keys_without_overview(conn)
    for keys in batched(missing, AT_ONCE):
        with store.write() as conn:
            update_overviews(conn, keys)


def _overview(tally: Tally, workings: Workings, overlay: Overlay) -> Overview:
    return Overview(
        status=overlay.status(overlay.over(tally.highlights)),
        reviews=tally.reviews,
        complaints=max((each.reviewers for each in tally.highlights if each.polarity < 0), default=0),
        rejected=sum(not statement.passed for statement in workings.statements.values()),
        safety_reports=len({report.review_id for report in tally.safety_reports}),
    )
