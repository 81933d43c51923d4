"""What a run has lost or brought back."""

import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.catalogues import scratch_workspace
from benchmarks.faults.calls import HUNG_SECONDS
from benchmarks.faults.shop import open_shop
from benchmarks.faults.shoppers import Shoppers
from benchmarks.faults.witness import Witness
from benchmarks.services import until
from rexha_backend.building import build
from rexha_backend.ingest import ingest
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
    return Remains(texts, _rows(workspace), findings)


def _rows(workspace: Workspace) -> str:
    with workspace.store.read() as conn:
        return "".join(str(tuple(row)) for table in table_names() for row in all_rows(conn, table))


def invented(words: set[str], shoppers: Shoppers) -> set[str]:
    """Those that a fresh workspace has too, though it never saw a withdrawn review.

    From "tomato jam" and "plum sauce", the writer can make up an erased review's "tomato sauce".
    """
    if not words:
        return set()
    fields = "id", "user_id", "item_id", "text", "rating"
    kept = [{name: getattr(review, name) for name in fields} for review in shoppers.stored.values()]
    with tempfile.TemporaryDirectory() as folder:
        control = scratch_workspace(Path(folder))
        open_shop(control)
        ingest(control, kept)
        build(control)
        with closing(control.store):
            rows = _rows(control)
    return {each for each in words if each in rows}


def count(workspace: Workspace, remains: Remains, shoppers: Shoppers, witness: Witness) -> dict[str, Any]:
    """Only once everybody else has stopped: reading SQLite's file drops this process's locks on it."""
    files = (file.read_bytes() for file in workspace.path.rglob("*") if file.is_file())
    everything, held = remains.rows.encode() + b"".join(files), remains.texts
    found = {w: id_ for id_ in shoppers.erased for w in shoppers.words[id_] if w.encode() in everything}
    by_chance = invented(set(found), shoppers)
    traces = {id_ for words, id_ in found.items() if words not in by_chance}
    stored_again = held.keys() & (shoppers.deleted | shoppers.erased.keys())
    return {
        "lost": sum(held.get(id_) != review.text for id_, review in shoppers.stored.items()),
        "resurrected": len(traces | stored_again | witness.shown_after_withdrawal),
        "traces": sorted(found.keys() - by_chance),
        "invented": sorted(by_chance),
        "findings": remains.findings,
        "writes": shoppers.acknowledged,
        "answers_checked": witness.answers,
        "erased_reviews": len(shoppers.erased),
        "erased_after_being_served": len(shoppers.erased.keys() & witness.shown),
    }
