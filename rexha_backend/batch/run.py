"""Explains a file of pairs in constant memory, and resumes where a killed run stopped."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, compress, islice
from pathlib import Path
from typing import Any

from rexha_backend.answering.options import query_for
from rexha_backend.answering.stages import Outcome
from rexha_backend.batch.journal import open_journal
from rexha_backend.batch.outputs import writer_for
from rexha_backend.errors import InvalidInput, RexhaError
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
# These stop the run instead of filling the file: the same rows will succeed once it is resumed.
PASSING = ("UNAVAILABLE", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION")

Explain = Callable[[Iterable[Query]], Iterator[Outcome]]
"""Answers queries in order."""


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
        sources: Counter[str] = Counter()

        def in_file_order() -> Iterator[list[dict[str, Any]]]:
            sources.clear()
            for finished in batched(journal.records(), WINDOW):
                window = _redo_overtaken(finished, options, explain, freshness)
                sources.update(record.get("source", "") for record in window)
                yield sorted(window, key=lambda record: record["row"])

        journal.publish(lambda path: write(path, in_file_order()), freshness.withdrawals)
    errors = sources.pop("", 0)  # a failed row has no source
    rate = round((total - resumed) / seconds, 2)
    return Report(output=output, rows=total, resumed=resumed, errors=errors, sources=sources, per_second=rate)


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


def _redo_overtaken(
    records: list[dict[str, Any]], options: Record, explain: Explain, freshness: Freshness
) -> list[dict[str, Any]]:
    """The records without their stamps. One that predates a withdrawal is redone if its pair changed."""
    explained = [one for one in records if not one["error"]]
    rows = [Row(row=one["row"], user_id=one["user_id"], item_id=one["item_id"]) for one in explained]
    queries = [Query.of(user_id=row.user_id, item_id=row.item_id, **dict(options)) for row in rows]
    stamps = [Stamp(*one["stamp"]) for one in explained]
    overtaken = list(compress(rows, freshness.overtaken(queries, stamps)))
    fresh = _explain(overtaken, options, explain, freshness) if overtaken else ()
    by_row = {record["row"]: record for record in chain(records, fresh)}
    for record in by_row.values():
        record.pop("stamp", None)
    return list(by_row.values())


def _record(row: Row, outcome: Outcome) -> dict[str, Any]:
    if isinstance(outcome, RexhaError):
        return row.model_dump(exclude={"fault"}) | {"error": f"{outcome.status}: {outcome}"}
    return {"row": row.row, **outcome.model_dump(mode="json"), "error": None}
