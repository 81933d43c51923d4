"""`rexha status`: what the workspace holds, and what is waiting to be done."""

import argparse
from pathlib import Path

from pydantic import BaseModel, Field

from rexha_backend.cli.explain import printable
from rexha_backend.highlights.highlight import Tally
from rexha_backend.jobs.status import Backlog, backlog
from rexha_backend.store import Connection
from rexha_backend.store.database import count_totals, rating_scale
from rexha_backend.store.identity import identity_of
from rexha_backend.store.status import count_facts, count_stale_profiles, tallies_with_safety_reports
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
            facts=count_facts(conn),
            rating_scale=rating_scale(conn, workspace.settings),
            model_version=version.id if version else None,
            trained=bool(version and version.trained),
            outdated=bool(version and version.outdated),
            safety_reports=_safety_reports(conn),
            stale_profiles=count_stale_profiles(conn, "user") + count_stale_profiles(conn, "item"),
            queue=queue,
        )


def _safety_reports(conn: Connection) -> list[SafetyReport]:
    return [
        SafetyReport(item_id=item_id, **report._asdict())
        for item_id, tally in tallies_with_safety_reports(conn)
        for report in Tally.model_validate_json(tally).safety_reports
    ]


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
        more = " (--json lists all)" if len(reports) > MOST_REPORTS else ""
        lines.append(f"Safety complaints: {len(reports):,}{more}")
        lines += [
            f"  {each.item_id}, review {each.review_id}: {each.quote}" for each in reports[:MOST_REPORTS]
        ]
    return printable(lines)
