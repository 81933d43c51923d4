"""What the readers of one ingest share, and the loop that feeds them rows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from rexha_backend.errors import InvalidInput
from rexha_backend.ingest.columns import Columns
from rexha_backend.ingest.ids import People
from rexha_backend.ingest.ratings import Ratings
from rexha_backend.ingest.report import FIRST_ROWS, FileReport
from rexha_backend.ingest.rows import BadRow, Row
from rexha_backend.ingest.statuses import Statuses
from rexha_backend.ingest.times import DateOrder
from rexha_backend.progress import progress
from rexha_backend.store.facts import FactWriter
from rexha_backend.store.tombstones import Tombstones
from rexha_backend.store.writer import Writer

T = TypeVar("T")

BATCH_ROWS = 2000
FEW_BAD_ROWS = 20


@dataclass
class Job:
    writer: Writer
    facts: FactWriter
    tombstones: Tombstones
    people: People
    ratings: Ratings
    statuses: Statuses
    dates: DateOrder | None
    about: str
    dry_run: bool
    totals: bool
    removed: int = 0
    notes: list[str] = field(default_factory=list)

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)

    def set_parents(self, parents: dict[str, str]) -> None:
        erased = self.tombstones.items(parents.values())
        if links := {child: parent for child, parent in parents.items() if parent not in erased}:
            self.writer.set_parents(links)

    def show(self, report: FileReport, rows: Iterator[dict[str, Any]]) -> None:
        while self.dry_run and len(report.first_rows) < FIRST_ROWS and (row := next(rows, None)):
            report.first_rows.append(row)


def without_erased(report: FileReport, rows: list[T], erased: Iterable[bool]) -> list[T]:
    kept = [row for row, is_erased in zip(rows, erased, strict=True) if not is_erased]
    report.erased += len(rows) - len(kept)
    report.left_out += len(rows) - len(kept)
    return kept


def parse_in_batches(
    columns: Columns, report: FileReport, make_parser: Callable[[], Callable[[Row], T]]
) -> Iterator[list[tuple[int, T]]]:
    """Parsed rows with their lines. Bad rows go to the report, and a file made mostly of them is refused."""
    table = columns.table
    parse, num_columns = make_parser(), len(table.columns)
    batch: list[tuple[int, T]] = []
    seen = 0
    with progress(f"Reading {table.name}", unit=" rows") as bar:
        for seen, (line, row) in enumerate(table.rows(), 1):
            try:
                if isinstance(row, BadRow):
                    raise row
                if len(table.columns) != num_columns:  # a record brought a key that none before it had
                    parse, num_columns = make_parser(), len(table.columns)
                batch.append((line, parse(row)))
            except BadRow as fault:
                report.reject(line, str(fault))
            except UnicodeDecodeError:
                report.reject(line, "bytes that are not UTF-8 text")
            if seen % BATCH_ROWS == 0:
                yield batch
                batch = []
                bar.update(BATCH_ROWS)
        yield batch
    report.read = seen - report.bad - report.left_out
    report.problems.sort(key=lambda problem: problem.line)
    report.columns = {role: ", ".join(names) for role, names in columns.roles.items() if names}
    report.unused_columns = columns.unused()
    if report.bad and (report.bad == seen or report.bad > max(FEW_BAD_ROWS, seen / 2)):
        first = report.problems[0]
        refusal = (
            f"{report.bad:,} of {seen:,} rows cannot be read, so nothing was stored. "
            f"Line {first.line}: {first.reason}."
        )
        if not any(columns.roles.values()):
            raise columns.fault(f"has no known columns. {refusal}")
        raise InvalidInput(f"{table.name}: {refusal}")
