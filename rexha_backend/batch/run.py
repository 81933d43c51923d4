"""Explains a file of pairs in constant memory, and resumes where a killed run stopped."""

import logging
import os
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, compress, count, islice
from pathlib import Path
from typing import Any

from rexha_backend.answering.options import query_for
from rexha_backend.answering.stages import Outcome
from rexha_backend.batch.journal import Journal, open_journal
from rexha_backend.batch.outputs import Windows, writer_for
from rexha_backend.errors import InvalidInput, RexhaError, to_message
from rexha_backend.explain.freshness import Freshness, Stamp
from rexha_backend.ingest.columns import Columns
from rexha_backend.ingest.ids import require_item, to_id
from rexha_backend.ingest.rows import BadRow
from rexha_backend.ingest.tables import Table, file_and_sheet, open_table
from rexha_backend.progress import progress
from rexha_backend.store.database import batched
from rexha_backend.types import Query, Record

WINDOW = 2048
"""Rows that are reordered together."""
STAMPED_AT_ONCE = 64
QUIET_PASSES = 3
# These stop the run instead of filling the file: the same rows will succeed once it is resumed.
PASSING = ("UNAVAILABLE", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION")

Explain = Callable[[Iterable[Query]], Iterator[Outcome]]
"""Answers queries in order."""

log = logging.getLogger(__name__)


class Row(Record):
    row: int  # counted from 1
    user_id: str = ""
    item_id: str = ""
    fault: str = ""


class Report(Record):
    output: Path
    rows: int
    resumed: int
    errors: int
    sources: dict[str, int]
    per_second: float


def run_batch(
    pairs: Path,
    output: Path,
    options: Record,
    explain: Explain,
    freshness: Freshness | None = None,
    encoding: str | None = None,
) -> Report:
    freshness = freshness or Freshness()
    write = writer_for(output)
    table = open_table(pairs, encoding)
    file, sheet = file_and_sheet(pairs)
    if output.exists() and output.samefile(file):
        raise InvalidInput("The output would overwrite the pairs.")
    total = sum(1 for _ in _rows(table))  # an unreadable file fails here, before any work
    with open_journal(output, file, sheet, options.model_dump_json()) as journal:
        started, resumed = time.monotonic(), journal.count
        with progress("Explaining", total - resumed, "pair") as bar:
            remaining = islice(_in_work_order(_rows(table)), resumed, None)
            for record in _explain(remaining, options, explain, freshness):
                journal.append(record)
                bar.update()
        seconds = time.monotonic() - started
        with journal.publishing() as staging:

            def save(windows: Windows) -> None:
                write(staging, windows)
                with staging.open("rb") as written:
                    os.fsync(written.fileno())

            sources = _write_fresh(journal, save, options, explain, freshness)
    errors = sources.pop("", 0)  # a failed row has no source
    rate = round((total - resumed) / seconds, 2)
    return Report(output=output, rows=total, resumed=resumed, errors=errors, sources=sources, per_second=rate)


def _write_fresh(
    journal: Journal,
    write: Callable[[Windows], None],
    options: Record,
    explain: Explain,
    freshness: Freshness,
) -> Counter[str]:
    """Until a pass sees no withdrawal. Rows made again are kept, so a pass has only the last one's to do."""
    sources: Counter[str] | None = None
    for passes in count(1):
        checked = freshness.withdrawals()
        if any(_overtaken(window, options, freshness) for window in batched(journal.records(), WINDOW)):
            windows = batched(journal.records(), WINDOW)
            journal.revise(chain.from_iterable(_redo(one, options, explain, freshness) for one in windows))
            sources = None
        if sources is None:
            sources = Counter()
            write(_in_file_order(journal, sources))
        if freshness.withdrawals() == checked:
            break
        if passes == QUIET_PASSES:
            log.warning("Deletions, edits, blocks or erasures keep overtaking the output. Still trying.")
    return sources or Counter()


def _in_file_order(journal: Journal, sources: Counter[str]) -> Windows:
    for window in batched(journal.records(), WINDOW):
        for record in window:
            record.pop("stamp", None)
            sources[record.get("source", "")] += 1
        yield sorted(window, key=lambda record: record["row"])


def _rows(table: Table) -> Iterator[Row]:
    columns = Columns(table, "pairs")
    try:
        user, item = columns.get("user"), columns.get("item")
    except InvalidInput:  # whose advice is a flag of `rexha ingest`
        raise columns.fault("has several columns for the user or the item. Keep one of each.") from None
    if table.columns and not (user and item):  # a file without rows shows no columns
        raise InvalidInput(f"{table.name} needs the columns user_id and item_id.")
    for number, (_, cells) in enumerate(table.rows(), 1):
        user_id = ""
        try:
            if isinstance(cells, BadRow):
                raise cells
            user_id = to_id(cells.get(user))
            yield Row(row=number, user_id=user_id, item_id=require_item(cells.get(item)))
        except BadRow as fault:
            yield Row(row=number, user_id=user_id, fault=f"The row cannot be used: {fault}.")


def _in_work_order(rows: Iterable[Row]) -> Iterator[Row]:
    """Neighbours share a profile and the start of their prompts. Every run gives the same order."""
    for window in batched(rows, WINDOW):
        yield from sorted(window, key=lambda row: (row.item_id, row.user_id))


def _explain(
    rows: Iterable[Row], options: Record, explain: Explain, freshness: Freshness
) -> Iterator[dict[str, Any]]:
    # `explain` reads ahead, perhaps on another thread, and bad rows wait here for their turn.
    pending: deque[tuple[Row, Query | RexhaError]] = deque()
    stamps: deque[Stamp] = deque()

    def queries() -> Iterator[Query]:
        for part in batched(rows, STAMPED_AT_ONCE):
            asked = [
                InvalidInput(row.fault) if row.fault else query_for(row.user_id, row.item_id, options)
                for row in part
            ]
            valid = [query for query in asked if isinstance(query, Query)]
            pending.extend(zip(part, asked, strict=True))
            stamps.extend(freshness.stamps(valid))
            yield from valid

    for outcome in explain(queries()):
        if isinstance(outcome, RexhaError) and outcome.status in PASSING:
            raise type(outcome)(f"{outcome} Run the same command again to resume.")
        row, asked = pending.popleft()
        while isinstance(asked, RexhaError):
            yield _record(row, asked)
            row, asked = pending.popleft()
        yield _record(row, outcome) | {"stamp": stamps.popleft()}
    yield from (_record(row, asked) for row, asked in pending if isinstance(asked, RexhaError))


def _overtaken(records: list[dict[str, Any]], options: Record, freshness: Freshness) -> list[Row]:
    """The rows that predate a withdrawal, and whose pair has changed."""
    last = freshness.withdrawals()
    explained = [one for one in records if not one["error"] and Stamp(*one["stamp"]).withdrawals != last]
    rows = [Row(row=one["row"], user_id=one["user_id"], item_id=one["item_id"]) for one in explained]
    queries = [Query.of(user_id=row.user_id, item_id=row.item_id, **dict(options)) for row in rows]
    stamps = [Stamp(*one["stamp"]) for one in explained]
    return list(compress(rows, freshness.overtaken(queries, stamps)))


def _redo(
    records: list[dict[str, Any]], options: Record, explain: Explain, freshness: Freshness
) -> list[dict[str, Any]]:
    overtaken = _overtaken(records, options, freshness)
    fresh = _explain(overtaken, options, explain, freshness) if overtaken else ()
    return list({record["row"]: record for record in chain(records, fresh)}.values())


def _record(row: Row, outcome: Outcome) -> dict[str, Any]:
    if isinstance(outcome, RexhaError):
        return row.model_dump(exclude={"fault"}) | {"error": to_message(outcome)}
    return {"row": row.row, **outcome.model_dump(mode="json"), "error": None}
