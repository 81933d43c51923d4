"""Adding, editing and deleting while serving. Each call is one transaction, with its outbox entries."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel, Field

from rexha_backend.errors import InvalidInput, NotFound
from rexha_backend.ingest import ingest
from rexha_backend.ingest.attributes import relation_name
from rexha_backend.ingest.pipeline import UNRATED_ZERO
from rexha_backend.store.derived import forget_written
from rexha_backend.store.families import family_key
from rexha_backend.store.removal import Removal
from rexha_backend.store.withdrawals import note_withdrawal
from rexha_backend.store.writer import Writer
from rexha_backend.types import MAX_ID_LENGTH
from rexha_backend.workspace import Workspace

MOST_ROWS = 1000

# For each kind of row: the column role of each field. Naming them all leaves ingest nothing to guess.
FIELDS = {
    "reviews": {"id": "id", "user_id": "user", "item_id": "item"}
    | {f: f for f in ("title", "text", "rating", "time")},
    "items": {"item_id": "item", "title": "title", "description": "description", "parent_id": "parent"},
    "facts": {"item_id": "item", "relation": "relation", "value": "value"},
}

Rows = Sequence[Mapping[str, Any]]


class Written(BaseModel):
    job: int = Field(description="Follows the work that this write left. 0 if it changed nothing.")
    review_ids: list[str] = Field([], description="Of the reviews that were stored or deleted, in order.")
    skipped: int = 0
    problems: list[str] = []


def _has_controls(text: str) -> bool:
    """Looser than `str.isprintable`, because ingest keeps format characters, such as an emoji's joiner."""
    return any(unicodedata.category(character) in ("Cc", "Cs") for character in text)


def check_ids(*ids: str) -> None:
    for id_ in ids:
        if not 0 < len(id_) <= MAX_ID_LENGTH or _has_controls(id_):
            raise InvalidInput(f"An id must have 1 to {MAX_ID_LENGTH} printable characters.")


def _check_size(*parts: Sequence[object]) -> None:
    if not 0 < sum(map(len, parts)) <= MOST_ROWS:
        raise InvalidInput(f"One call takes 1 to {MOST_ROWS:,} rows. For more, use `rexha ingest`.")


def put(workspace: Workspace, reviews: Rows = (), items: Rows = (), facts: Rows = ()) -> Written:
    """Add or replace rows, cleaned exactly as `rexha ingest` would. A review is edited by its `id`."""
    _check_size(reviews, items, facts)
    tables: dict[str, Any] = {}
    columns: dict[str, str] = {}
    for kind, rows in (("reviews", reviews), ("items", items), ("facts", facts)):
        fields = FIELDS[kind]
        if unknown := {name for row in rows for name in row} - fields.keys():
            raise InvalidInput(f"{min(unknown)[:40]!r} is no field of {kind}. They are: {', '.join(fields)}.")
        if rows:
            tables[kind] = [{name: row.get(name) for name in fields} for row in rows]
            columns |= {f"{kind}.{role}": name for name, role in fields.items()}
    report = ingest(workspace, **tables, columns=columns, totals=False)
    problems = [f"{file.kind}, row {p.line}: {p.reason}" for file in report.files for p in file.problems]
    problems += [
        f"{file.kind}: {file.erased} refused, having been erased" for file in report.files if file.erased
    ]
    problems += [note for note in report.notes if note.startswith(UNRATED_ZERO)]
    ids = [id_ for file in report.files for id_ in file.ids]
    return Written(job=report.job, review_ids=ids, skipped=report.skipped, problems=problems)


def delete(
    workspace: Workspace,
    review_ids: Sequence[str] = (),
    item_ids: Sequence[str] = (),
    facts: Sequence[tuple[str, str, str]] = (),
) -> Written:
    """Take rows out of the catalogue. Unlike erased ones, they can be written again.

    A fact is (item id, relation, value), where an empty value means all of the relation's values.
    What does not exist is skipped, so a call is safe to repeat.
    """
    _check_size(review_ids, item_ids, facts)
    check_ids(*review_ids, *item_ids, *(item_id for item_id, _, _ in facts))
    if any(_has_controls(relation + value) for _, relation, value in facts):
        raise InvalidInput("A fact's relation and value must be printable text.")
    with workspace.store.write() as conn:
        removal = Removal(conn)
        found = removal.reviews_by_id(review_ids)
        problems = [f"There is no review {id_!r}." for id_ in review_ids if id_ not in found]
        problems += [
            f"{id_!r} has no such {name[:MAX_ID_LENGTH]!r}."
            for id_, name, value in facts
            if not removal.writer.delete_fact(id_, relation_name(name), value)
        ]
        problems += [f"There is no item {id_!r}." for id_ in item_ids if not removal.item(id_)]
        if removal.writer.outbox.job:
            note_withdrawal(conn)
    ids = [id_ for id_ in review_ids if id_ in found]
    return Written(job=removal.writer.outbox.job, review_ids=ids, skipped=len(problems), problems=problems)


def rebuild(workspace: Workspace, user_ids: Sequence[str] = (), item_ids: Sequence[str] = ()) -> Written:
    """Have these profiles written afresh. The old profiles are served meanwhile."""
    _check_size(user_ids, item_ids)
    check_ids(*user_ids, *item_ids)
    with workspace.store.write() as conn:
        writer = Writer(conn)
        wanted = [(writer.users, id_, workspace.store.user_key(conn, id_)) for id_ in user_ids]
        wanted += [(writer.items, id_, family_key(conn, id_)) for id_ in item_ids]
        for subjects, id_, key in wanted:
            if key is None:
                raise NotFound(f"There is no {subjects.kind} {id_!r}.")
            subjects.touch([key])
            writer.outbox.fence(subjects.kind, [key])
            forget_written(conn, subjects.kind, [key])
    return Written(job=writer.outbox.job)
