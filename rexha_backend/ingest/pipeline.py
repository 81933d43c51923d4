"""Reads any number of files into the store in one transaction."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import chain
from math import inf

from rexha_backend.errors import InvalidInput
from rexha_backend.ingest.catalogue import read_facts, read_items
from rexha_backend.ingest.columns import Choices, Columns, choices_by_kind
from rexha_backend.ingest.ids import People, require_item
from rexha_backend.ingest.job import Job
from rexha_backend.ingest.ratings import Ratings, Scale
from rexha_backend.ingest.report import FileReport, Report
from rexha_backend.ingest.reviews import read_reviews
from rexha_backend.ingest.rows import BadRow
from rexha_backend.ingest.statuses import Statuses
from rexha_backend.ingest.supplied import read_profiles, read_references
from rexha_backend.ingest.tables import Source, Table, open_table
from rexha_backend.ingest.times import DateOrder
from rexha_backend.store.database import NAMELESS, Store, count_totals, get_meta, set_meta
from rexha_backend.store.facts import FactWriter
from rexha_backend.store.interactions import any_described_is_reviewed, any_is_reviewed
from rexha_backend.store.tombstones import Tombstones
from rexha_backend.store.writer import Writer
from rexha_backend.workspace import Workspace

UNRATED_ZERO = "0 was read as no rating."
READERS = {
    "reviews": read_reviews,
    "items": read_items,
    "facts": read_facts,
    "profiles": read_profiles,
    "references": read_references,
}


def ingest(
    workspace: Workspace,
    reviews: Source = None,
    items: Source = None,
    facts: Source = None,
    columns: Choices | None = None,
    profiles: Source = None,
    references: Source = None,
    dry_run: bool = False,
    *,
    encoding: str | None = None,
    dates: DateOrder | None = None,
    guests: Sequence[str] = (),
    about: str | None = None,
    scale: Scale | None = None,
    published: Sequence[str] = (),
    unpublished: Sequence[str] = (),
    totals: bool = True,
) -> Report:
    """Store files or tables. Each argument takes a path, a table or a list of them.

    A bad row is skipped and reported. A bad file raises InvalidInput, and then nothing is stored from
    any of the files. The keywords are the flags of `rexha ingest`, except `totals`: a small live
    write turns it off, to skip the steps that scan the whole store and get its reviews' ids instead.
    """
    given = dict(zip(READERS, map(_as_list, (reviews, items, facts, profiles, references)), strict=True))
    kinds = [kind for kind, sources in given.items() if sources]
    if not kinds:
        raise InvalidInput("Name a file of reviews, or one for --items, --facts, --profiles or --references.")
    if dates not in (None, "day-first", "month-first"):
        raise InvalidInput("dates must be day-first or month-first.")
    if scale is not None and not (len(scale) == 2 and -inf < scale[0] < scale[1] < inf and scale[1] > 0):
        raise InvalidInput("--scale takes the worst rating and then the best, as in --scale 1:10.")
    try:
        about = "" if about is None else require_item(about)
    except BadRow as fault:
        raise InvalidInput(f"--about has {fault}.") from None
    chosen = choices_by_kind(columns or {}, kinds)
    files = [
        Columns(_with_rows(open_table(source, encoding, chain(*chosen[kind].values()))), kind, chosen[kind])
        for kind in kinds
        for source in given[kind]
    ]
    with ExitStack() as stack:
        if dry_run and not workspace.exists:
            store = stack.enter_context(closing(Store(NAMELESS)))
        else:
            store = workspace.store
        conn = stack.enter_context(store.write_in_bulk() if totals else store.write())
        writer, people = Writer(conn), People(get_meta(conn, "secret"), guests)
        # A live write has no flags, so it cannot be asked about its scale.
        ratings = Ratings(workspace.settings.rating_scale, get_meta(conn, "rating_scale"), scale, asks=totals)
        readers = people, ratings, Statuses(published, unpublished)
        job = Job(writer, FactWriter(writer), Tombstones(conn), *readers, dates, about, dry_run, totals)
        report = _run(job, files)
        if dry_run:
            conn.rollback()
    return report


def _as_list(sources: Source) -> list[Source]:
    if not isinstance(sources, list | tuple):
        return [] if sources is None else [sources]
    return [sources] if sources and isinstance(sources[0], Mapping) else list(sources)


def _with_rows(table: Table) -> Table:
    if table.columns:
        return table
    first = next(table.rows(), None)
    cause = f"cannot be read. Line {first[0]}: {first[1]}" if first else "has no rows"
    raise InvalidInput(f"{table.name} {cause}.")


def _run(job: Job, files: list[Columns]) -> Report:
    conn, reports = job.writer.conn, []
    for columns in files:
        # A name that is not valid text could be opened, but not printed.
        name = os.fsencode(columns.table.name).decode(errors="replace")
        reports.append(FileReport(file=name, kind=columns.kind))
        READERS[columns.kind](job, columns, reports[-1])
    job.facts.finish()
    if job.ratings.scale:
        set_meta(conn, "rating_scale", list(job.ratings.scale))
        if job.ratings.has_zeros and not job.ratings.is_set and (best := job.ratings.scale[1]) > 1:
            job.note(
                f"0 was read as the worst rating. If it means unrated, set rating_scale to [1, {best:g}]."
            )
        if job.ratings.dropped_zeros:
            best = job.ratings.scale[1]
            job.note(f"{UNRATED_ZERO} If it is the worst rating, set rating_scale to [0, {best:g}].")
    totals = count_totals(conn) if job.totals else {"reviews": 0, "users": 0, "items": 0}
    if totals["reviews"] and (catalogues := [columns for columns in files if columns.kind == "items"]):
        _check_join(job, catalogues)
    skipped = sum(report.bad + report.left_out for report in reports)
    return Report(
        **totals,
        skipped=skipped,
        written=job.writer.num_reviews_written,
        removed=job.removed,
        job=job.writer.outbox.job,
        dry_run=job.dry_run,
        files=reports,
        notes=job.notes,
    )


def _check_join(job: Job, catalogues: list[Columns]) -> None:
    """Warn when the catalogue and the reviews name items differently, such as by handle and by number."""
    conn, listed = job.writer.conn, chain.from_iterable(map(_item_ids, catalogues))
    # An earlier catalogue counts too, but not by a title or a parent, which a review can bring.
    if not (any_is_reviewed(conn, listed) or any_described_is_reviewed(conn)):
        job.note(
            "No reviewed item is in the catalogue. If the two use different ids, choose matching columns "
            "with --column item=NAME and --column items.item=NAME."
        )


def _item_ids(columns: Columns) -> Iterator[str]:
    name = columns.get("item")
    for _, row in columns.table.rows():
        with suppress(BadRow, UnicodeDecodeError):
            if not isinstance(row, BadRow):
                yield require_item(row.get(name))
