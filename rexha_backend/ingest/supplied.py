"""Profiles and reference explanations that users wrote or generated themselves."""

from rexha_backend.ingest.addresses import masked
from rexha_backend.ingest.columns import Columns
from rexha_backend.ingest.ids import require_item, to_id
from rexha_backend.ingest.job import Job, parse_in_batches, without_erased
from rexha_backend.ingest.report import FileReport
from rexha_backend.ingest.rows import BadRow, Row
from rexha_backend.ingest.text import to_text


def read_profiles(job: Job, columns: Columns, report: FileReport) -> None:
    """A row holds a user's profile, an item's, or both under `user_profile` and `item_profile`."""
    user, item = columns.get("user"), columns.get("item")
    if not item:
        columns.require("user", f", or {columns.flag('item', 'NAME')} for profiles of items")
    texts = {"user": columns.get("user_profile"), "item": columns.get("item_profile")}
    shared = "" if any(texts.values()) else columns.require("profile")

    def parse(row: Row) -> dict[str, tuple[str, str]]:
        ids = {"user": job.people.stored_id(row.get(user)), "item": to_id(row.get(item))}
        if shared and all(ids.values()):
            raise BadRow("both a user and an item, so call the column user_profile or item_profile")
        found = {kind: (id_, to_text(row.get(shared or texts[kind]))) for kind, id_ in ids.items() if id_}
        if profiles := {kind: profile for kind, profile in found.items() if profile[1]}:
            return profiles
        raise BadRow("no profile" if found else "no user or item id")

    for batch in parse_in_batches(columns, report, lambda: parse):
        rows = [row for _, row in batch]
        said = _erased(job, [row["user"] for row in rows if "user" in row])
        gone = job.tombstones.items(row["item"][0] for row in rows if "item" in row)
        for row in rows:
            if row.get("user") in said:
                del row["user"]
            if "item" in row and row["item"][0] in gone:
                del row["item"]
        rows = without_erased(report, rows, (not row for row in rows))
        rows = [{kind: (id_, masked(text)) for kind, (id_, text) in row.items()} for row in rows]
        job.show(report, ({f"{kind} {id_}": text for kind, (id_, text) in row.items()} for row in rows))
        for kind, subjects in (("user", job.writer.users), ("item", job.writer.items)):
            subjects.set("supplied_profile", dict(row[kind] for row in rows if kind in row))


def read_references(job: Job, columns: Columns, report: FileReport) -> None:
    user, item, reference = map(columns.require, ("user", "item", "reference"))

    def parse(row: Row) -> tuple[tuple[str, str], str]:
        if not (text := to_text(row.get(reference))):
            raise BadRow("no reference explanation")
        return (job.people.require(row.get(user)), require_item(row.get(item))), text

    for batch in parse_in_batches(columns, report, lambda: parse):
        rows = [row for _, row in batch]
        said = _erased(job, [(user_id, text) for (user_id, _), text in rows])
        gone = job.tombstones.items(item_id for (_, item_id), _ in rows)
        rows = without_erased(report, rows, ((u, text) in said or i in gone for (u, i), text in rows))
        texts = {pair: masked(text) for pair, text in rows}
        job.show(report, ({"user_id": u, "item_id": i, "reference": text} for (u, i), text in texts.items()))
        job.writer.put_references(texts)


def _erased(job: Job, said: list[tuple[str, str]]) -> set[tuple[str, str]]:
    """Those of these users' texts that were erased, whether they had been stored masked or not."""
    forms = {(user_id, text): {(user_id, text), (user_id, masked(text))} for user_id, text in said}
    erased = job.tombstones.texts(set().union(*forms.values()))
    return {pair for pair, own in forms.items() if own & erased}
