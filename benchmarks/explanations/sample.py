"""Explains a round's items to a stranger and to a shopper, and writes the sheets and the key."""

import random
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmarks.catalogues import add_titles, scratch_workspace
from benchmarks.explanations.key import KEY_FILE, SHEETS, Key, Text
from benchmarks.explanations.sheet import write_sheets
from benchmarks.highlights import key as highlights
from rexha_backend import Explainer
from rexha_backend.building import build
from rexha_backend.ingest import ingest
from rexha_backend.operations.backup import backup, restore
from rexha_backend.store import Row
from rexha_backend.store.contents import all_reviews, all_rows
from rexha_backend.workspace import Workspace

FEWEST_PAST, INVENTED_PAST = 3, 4


def sample(folder: Path, titles_file: Path | None) -> dict[str, Any]:
    """The round's own workspaces are left as they are."""
    if not (folder / highlights.KEY_FILE).exists():
        raise SystemExit(f"{folder} has no {highlights.KEY_FILE}. `benchmarks.highlights sample` writes it.")
    if any((folder / SHEETS).glob("*.jsonl")):
        raise SystemExit(f"{folder / SHEETS} already has answers.")
    round_ = highlights.Key.read(folder / highlights.KEY_FILE)
    shutil.rmtree(folder / SHEETS, ignore_errors=True)
    (folder / SHEETS).mkdir()
    texts, result = [], {}
    for name in dict.fromkeys(entry.catalogue for entry in round_.entries):
        entries = [entry for entry in round_.entries if entry.catalogue == name]
        with tempfile.TemporaryDirectory() as scratch:
            workspace = _copy(folder / "workspaces" / name, Path(scratch))
            if titles_file:
                add_titles(workspace, titles_file)
            with workspace.store.read() as conn:
                reviews = list(all_reviews(conn))
                titles = {row.id: row.title or row.id for row in all_rows(conn, "items")}
            own = list(_texts(workspace, entries, reviews, titles))
            workspace.store.close()
        texts += own
        result[name] = {
            "texts": len(own),
            "invented_shoppers": sum(text.invented for text in own),
            "linked": sum(text.is_linked for text in own),
            "generated": sum(text.served.source == "generated" for text in own),
            "sheets": [str(file) for file in write_sheets(folder / SHEETS, own, reviews, titles)],
        }
    (folder / KEY_FILE).write_text(Key(round=round_.round, texts=texts).model_dump_json(indent=1), "utf-8")
    return result


def _copy(source: Path, scratch: Path) -> Workspace:
    original, copy = scratch_workspace(source), scratch_workspace(scratch / "workspace")
    backup(original, scratch / "backup")
    original.store.close()
    restore(copy, scratch / "backup", no_erasures=True)
    return copy


def _texts(
    workspace: Workspace,
    entries: Sequence[highlights.Entry],
    reviews: Sequence[Row[Any]],
    titles: Mapping[str, str],
) -> Iterator[Text]:
    rng, item_ids = random.Random(0), [entry.item_id for entry in entries]
    histories: dict[str, dict[str, str]] = defaultdict(dict)  # by shopper, what they did with each item
    for row in reviews:
        if row.user_id:
            histories[row.user_id][row.item_id] = (
                "reviewed" if row.rating is None else f"rated {row.rating:g}"
            )
    returning = sorted(user for user, past in histories.items() if len(past) >= FEWEST_PAST)
    shoppers, purchases = {}, []
    for item_id in item_ids:
        if real := [user for user in returning if item_id not in histories[user]]:
            shoppers[item_id] = rng.choice(real)
            continue
        others = [other for other in item_ids if other != item_id]
        shoppers[item_id] = user = f"invented-shopper-{len(shoppers)}"
        histories[user] = dict.fromkeys(rng.sample(others, min(INVENTED_PAST, len(others))), "bought")
        purchases += [{"user_id": user, "item_id": bought} for bought in histories[user]]
    if purchases:
        ingest(workspace, purchases)
    build(workspace)
    with Explainer(workspace) as explainer:
        for entry in entries:
            for letter, user in (("S", ""), ("P", shoppers[entry.item_id])):
                served = explainer.explain(user, entry.item_id)
                composed = explainer.explain(user, entry.item_id, generate=False).text
                yield Text(
                    name=f"{entry.name}{letter}",
                    catalogue=entry.catalogue,
                    reader="shopper" if user else "stranger",
                    past=[f"{titles[id_]} ({deed})" for id_, deed in histories.get(user, {}).items()],
                    invented=bool(user) and user not in returning,
                    served=served,
                    composed=composed,
                    served_side=None if served.text == composed else rng.choice("ab"),
                )
