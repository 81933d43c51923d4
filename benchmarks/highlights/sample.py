"""Chooses a round's items, builds them, and writes the sheets and the key."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.catalogues import Row, Shop, read_shop, served_profiles, stored_tally
from benchmarks.highlights.key import KEY_FILE, SHEETS, SHOWN, Entry, Key, Shown
from benchmarks.highlights.sheet import write_sheets
from rexha_backend import Explainer
from rexha_backend.settings import load_settings
from rexha_backend.workspace import Workspace

FEWEST_REVIEWS, MOST_REVIEWS = 10, 60


def sample(data_dirs: Sequence[Path], size: int, round_: int, out: Path) -> dict[str, Any]:
    if out.exists() and any(out.iterdir()):
        raise SystemExit(f"{out} is not empty.")
    shops = {folder.resolve().name: read_shop(folder) for folder in data_dirs}
    if len(shops) < len(data_dirs):
        raise SystemExit("The data folders need different names.")
    chosen = {name: choose(name, shop, size, round_) for name, shop in shops.items()}
    _refuse_repeats({(name, item_id) for name, own in chosen.items() for item_id in own}, round_, out)
    (out / SHEETS).mkdir(parents=True)
    entries, result = [], {}
    for name, shop in shops.items():
        workspace, report = shop.build(chosen[name], out / "workspaces" / name)
        own = _entries(name, workspace, list(chosen[name]))
        workspace.store.close()
        entries += own
        result[name] = {
            "items": len(own),
            "items_cut": sum(len(shop.reviews[item_id]) > MOST_REVIEWS for item_id in chosen[name]),
            "reviews": sum(map(len, chosen[name].values())),
            "highlights": report.highlights,
            "build_seconds": report.seconds,
            "writer": report.summariser.model_dump(),
            "sheets": [str(file) for file in write_sheets(out / SHEETS, own, shop, chosen[name])],
        }
    key = Key(round=round_, summariser=load_settings().summariser, entries=entries)
    (out / KEY_FILE).write_text(key.model_dump_json(indent=1), encoding="utf-8")
    return result


def choose(name: str, shop: Shop, size: int, round_: int) -> dict[str, list[Row]]:
    """The round's slice of one seeded order, in which the items that must be cut come last."""
    order = sorted(item_id for item_id, own in shop.reviews.items() if len(own) >= FEWEST_REVIEWS)
    random.Random(0).shuffle(order)
    order.sort(key=lambda item_id: len(shop.reviews[item_id]) > MOST_REVIEWS)
    if len(order) < round_ * size:
        raise SystemExit(
            f"{name} has {len(order)} items with {FEWEST_REVIEWS} reviews or more, "
            f"and round {round_} needs {round_ * size}."
        )
    return {item_id: _cut(shop.reviews[item_id]) for item_id in order[(round_ - 1) * size : round_ * size]}


def _cut(reviews: Sequence[Row]) -> list[Row]:
    kept = random.Random(0).sample(range(len(reviews)), min(len(reviews), MOST_REVIEWS))
    return [reviews[at] for at in sorted(kept)]


def _refuse_repeats(chosen: set[tuple[str, str]], round_: int, out: Path) -> None:
    """Rounds of one size never overlap, but a change of size can make them."""
    for file in out.resolve().parent.glob(f"*/{KEY_FILE}"):
        other = Key.read(file)
        if other.round != round_ and chosen & {(each.catalogue, each.item_id) for each in other.entries}:
            raise SystemExit(f"{file.parent} has some of these items. Keep its --items, or raise --round.")


def _entries(name: str, workspace: Workspace, item_ids: Sequence[str]) -> list[Entry]:
    with Explainer(workspace) as explainer:
        texts = [explainer.explain("", item_id, generate=False).text for item_id in item_ids]
    entries = []
    for number, (profile, text) in enumerate(zip(served_profiles(workspace, item_ids), texts, strict=True)):
        quoted = {each.id for each in stored_tally(workspace, profile.id).highlights if each.quoted}
        shown = [
            Shown(**each.model_dump(exclude={"id", "evidence"}), quoted=each.id in quoted)
            for each in profile.highlights[:SHOWN]
        ]
        entries.append(
            Entry(
                name=f"{name}-{number + 1}",
                catalogue=name,
                item_id=profile.id,
                title=profile.title,
                reviews=profile.reviews,
                highlights=shown,
                explanation=text,
            )
        )
    return entries
