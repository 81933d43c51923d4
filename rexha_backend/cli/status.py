"""`rexha status`: what the workspace holds, and what is waiting to be done."""

import argparse
from pathlib import Path

from pydantic import BaseModel, Field
from sqlalchemy import Connection, Table, exists, func, select

from rexha_backend.cli.explain import printable
from rexha_backend.highlights.highlight import Tally
from rexha_backend.live.jobs import Backlog, backlog
from rexha_backend.store.database import count_totals, rating_scale
from rexha_backend.store.identity import identity_of
from rexha_backend.store.schema import facts, items, profiles, users
from rexha_backend.versions import current_version
from rexha_backend.workspace import Workspace

MOST_REPORTS = 20


class SafetyReport(BaseModel):
    item_id: str
    review_id: str
    quote: str = Field(description="Empty if the sentence also holds something private or abusive.")


class Status(BaseModel):
    workspace: Path
    identity: str | None = None
    reviews: int = 0
    users: int = 0
    items: int = 0
    facts: int = 0
    rating_scale: tuple[float, float] | None = None
    model_version: str | None = None
    trained: bool = False
    outdated: bool = Field(False, description="It was trained on a prompt that is no longer used.")
    safety_reports: list[SafetyReport] = []
    stale_profiles: int = Field(0, description="Users and items changed since their profile was built.")
    queue: Backlog | None = None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has only the flags that every command has."""


def run(args: argparse.Namespace) -> Status:
    workspace = Workspace()
    if not workspace.exists:
        return Status(workspace=workspace.path)
    version, queue = current_version(workspace), backlog(workspace)
    with workspace.store.read() as conn:
        return Status(
            workspace=workspace.path,
            identity=identity_of(conn),
            **count_totals(conn),
            facts=conn.execute(select(func.count()).select_from(facts)).scalar_one(),
            rating_scale=rating_scale(conn, workspace.settings),
            model_version=version.id if version else None,
            trained=bool(version and version.trained),
            outdated=bool(version and version.outdated),
            safety_reports=_safety_reports(conn),
            stale_profiles=_count_stale(conn, "user", users) + _count_stale(conn, "item", items),
            queue=queue,
        )


def _safety_reports(conn: Connection) -> list[SafetyReport]:
    query = select(items.c.id, profiles.c.tally).join_from(
        profiles, items, profiles.c.subject_key == items.c.key
    )
    reported = profiles.c.tally.contains('"safety_reports":[[', autoescape=True)
    return [
        SafetyReport(item_id=item_id, **report._asdict())
        for item_id, tally in conn.execute(
            query.where(profiles.c.kind == "item", reported).order_by(items.c.id)
        )
        for report in Tally.model_validate_json(tally).safety_reports
    ]


def _count_stale(conn: Connection, kind: str, table: Table) -> int:
    built = exists().where(
        profiles.c.kind == kind,
        profiles.c.subject_key == table.c.key,
        profiles.c.revision == table.c.revision,
        profiles.c.recipe != "provisional",
    )
    query = select(func.count()).select_from(table).where(~built)
    return conn.scalar(query.where(items.c.parent_key.is_(None)) if table is items else query) or 0


def render(status: Status) -> str:
    lines = [f"Workspace: {status.workspace}"]
    if not status.items and not status.model_version:
        return f"{lines[0]}\nIt is empty. Next: rexha ingest REVIEWS"
    lines.append(f"Identity: {status.identity}")
    lines.append(
        f"Store: {status.reviews:,} reviews, {status.users:,} users, {status.items:,} items, "
        f"{status.facts:,} facts"
    )
    if not status.model_version:
        return "\n".join([*lines, "Nothing is built. Next: rexha build"])
    lines.append(f"Model version: {status.model_version} ({'trained' if status.trained else 'not trained'})")
    if status.outdated:
        lines.append("  Its training is for an older prompt, and is not in use. Run `rexha train` again.")
    stale = f"{status.stale_profiles:,} out of date. `rexha build` or a running server updates them."
    lines.append(f"Profiles: {stale if status.stale_profiles else 'up to date'}")
    if queue := status.queue:
        lines.append(f"Queue: {queue.waiting:,} waiting, {queue.running:,} running, {queue.parked:,} parked")
        lines += [f"  {f.kind} {f.id!r} failed {f.attempts} times: {f.error}" for f in queue.failures]
        if queue.parked:
            lines.append("  Try the parked tasks again with: rexha jobs --retry")
        if queue.purges:
            lines.append(f"Erasures still being purged: {queue.purges:,}")
    if reports := status.safety_reports:
        lines.append(
            f"Safety complaints: {len(reports):,}" + (" (--json lists all)" if reports[MOST_REPORTS:] else "")
        )
        lines += [
            f"  {each.item_id}, review {each.review_id}: {each.quote}" for each in reports[:MOST_REPORTS]
        ]
    return printable(lines)
