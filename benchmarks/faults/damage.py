"""What a run has lost or brought back."""

from typing import Any, NamedTuple

from benchmarks.faults.calls import HUNG_SECONDS
from benchmarks.faults.shoppers import Shoppers
from benchmarks.faults.witness import Witness
from benchmarks.services import until
from rexha_backend.jobs import status
from rexha_backend.operations.doctor import examine
from rexha_backend.store.contents import all_reviews, all_rows, table_names
from rexha_backend.workspace import Workspace


class Remains(NamedTuple):
    texts: dict[str, str]  # by review id
    rows: str  # of every table
    findings: list[str]  # the doctor's


def settle(workspace: Workspace) -> Remains:
    """Wait for the workers, and read the store."""
    until(lambda: not any(dict(status.backlog(workspace)).values()), HUNG_SECONDS, pause=0.5)
    findings = [finding.problem for finding in examine(workspace, repair=False)]
    with workspace.store.read() as conn:
        texts = {row.id: row.text for row in all_reviews(conn)}
        rows = "".join(str(tuple(row)) for table in table_names() for row in all_rows(conn, table))
    return Remains(texts, rows, findings)


def count(workspace: Workspace, remains: Remains, shoppers: Shoppers, witness: Witness) -> dict[str, Any]:
    """Only once everybody else has stopped: reading SQLite's file drops this process's locks on it."""
    files = (file.read_bytes() for file in workspace.path.rglob("*") if file.is_file())
    everything, held = remains.rows.encode() + b"".join(files), remains.texts
    traces = {id_ for id_ in shoppers.erased if any(w.encode() in everything for w in shoppers.words[id_])}
    stored_again = held.keys() & (shoppers.deleted | shoppers.erased.keys())
    return {
        "lost": sum(held.get(id_) != review.text for id_, review in shoppers.stored.items()),
        "resurrected": len(traces | stored_again | witness.shown_after_withdrawal),
        "findings": remains.findings,
        "writes": shoppers.acknowledged,
        "answers_checked": witness.answers,
        "erased_reviews": len(shoppers.erased),
        "erased_after_being_served": len(shoppers.erased.keys() & witness.shown),
    }
