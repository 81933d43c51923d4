"""Items and their facts."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from rexha_backend.ingest.attributes import (
    MAX_FACT,
    facts_in,
    holds_flags,
    is_fact,
    is_idle,
    relation_name,
    spell_flag,
)
from rexha_backend.ingest.columns import Columns
from rexha_backend.ingest.ids import require_item, to_id
from rexha_backend.ingest.job import Job, parse_in_batches, without_erased
from rexha_backend.ingest.report import FileReport
from rexha_backend.ingest.rows import BadRow, Row
from rexha_backend.ingest.text import to_text, to_title

NAMING_RELATIONS = frozenset({"label", "name", "title"})
MOST_NAMED = 40


class Item(NamedTuple):
    id: str
    title: str
    description: str
    parent_id: str
    facts: list[tuple[str, str]]


def read_items(job: Job, columns: Columns, report: FileReport) -> None:
    for batch in parse_in_batches(columns, report, lambda: _make_item_parser(columns)):
        items = [item for _, item in batch]
        erased = job.tombstones.items(item.id for item in items)
        items = without_erased(report, items, (item.id in erased for item in items))
        job.show(report, (i._asdict() | {"facts": [f"{r}: {v}" for r, v in i.facts if v]} for i in items))
        job.writer.items.keys(item.id for item in items)
        # Shops' exports repeat an item for each of its variants or pictures, with these cells blank.
        job.writer.describe_items("title", {i.id: i.title for i in items if i.title})
        job.writer.describe_items("description", {i.id: i.description for i in items if i.description})
        job.set_parents({item.id: item.parent_id for item in items if item.parent_id})
        job.facts.add([(item.id, relation, value) for item in items for relation, value in item.facts])
    held = [name for name in columns.unused() if not is_idle(name) and name in columns.table.examples]
    if held and "fact" not in columns.chosen:
        flag = columns.flag("fact", ",".join([*columns.all("fact"), "NAME"]))
        job.note(
            f"{report.file} has columns that may not be meant for shoppers, and so are never quoted: "
            f"{', '.join(held[:MOST_NAMED])}. To admit any of them, add {flag}."
        )


def _make_item_parser(columns: Columns) -> Callable[[Row], Item]:
    item = columns.require("item")
    title, description, parent = map(columns.get, ("title", "description", "parent"))
    if "fact" not in columns.chosen:
        columns.roles["fact"] = []
        columns.roles["fact"] = list(filter(is_fact, columns.unused()))
    relations = {name: relation_name(name) for name in columns.all("fact")}
    flags = _flag_relations(columns, relations)

    def parse(row: Row) -> Item:
        item_id, parent_id = require_item(row.get(item)), to_id(row.get(parent))
        facts = [fact for name in relations if name in row for fact in facts_in(relations[name], row[name])]
        facts = [(name, spell_flag(name, value, name in flags)) for name, value in facts]
        parent_id = "" if parent == item or parent_id == "0" else parent_id
        return Item(item_id, to_title(row.get(title)), to_text(row.get(description)), parent_id, facts)

    return parse


def _flag_relations(columns: Columns, relations: dict[str, str]) -> set[str]:
    flags = set()
    for name, relation in relations.items():
        with suppress(BadRow, UnicodeDecodeError):
            rest = (row.get(name) for row in columns.table.preview())
            if holds_flags(relation, columns.table.examples.get(name, ())) and holds_flags(relation, rest):
                flags.add(relation)
    return flags


def read_facts(job: Job, columns: Columns, report: FileReport) -> None:
    item, relation, value = map(columns.require, ("item", "relation", "value"))

    def parse(row: Row) -> tuple[str, str, str]:
        name, text = relation_name(to_title(row.get(relation))), to_title(row.get(value))
        if not name or not text:
            raise BadRow("no value" if name else "no relation")
        if len(text) > MAX_FACT:
            raise BadRow(f"a value longer than the limit of {MAX_FACT:,} characters")
        return require_item(row.get(item)), name, spell_flag(name, text)

    for batch in parse_in_batches(columns, report, lambda: parse):
        triples = [triple for _, triple in batch]
        erased = job.tombstones.items(id_ for id_, _, _ in triples)
        triples = without_erased(report, triples, (id_ in erased for id_, _, _ in triples))
        job.show(report, (dict(zip(("item_id", "relation", "value"), t, strict=True)) for t in triples))
        job.facts.add(triples)
        job.writer.name_untitled_items({id_: text for id_, name, text in triples if name in NAMING_RELATIONS})
