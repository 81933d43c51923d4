"""A data folder's catalogue as plain rows, and scratch workspaces built from some of it."""

import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from rexha_backend.api.profiles import GetProfileRequest, GetProfileResponse, read_profile
from rexha_backend.building import BuildReport, build
from rexha_backend.highlights.highlight import Tally
from rexha_backend.ingest import ingest
from rexha_backend.plugins import load_policy
from rexha_backend.settings import load_settings
from rexha_backend.store.contents import all_reviews, all_rows
from rexha_backend.store.database import get_meta
from rexha_backend.store.derived import stored_profiles
from rexha_backend.store.families import family_key
from rexha_backend.workspace import Workspace

Row = dict[str, Any]


class Shop(NamedTuple):
    """Rows as `ingest` takes them, by item id."""

    items: dict[str, Row]
    reviews: dict[str, list[Row]]  # those with words, in the file's order
    rating_scale: tuple[float, float] | None

    def build(self, chosen: Mapping[str, Sequence[Row]], folder: Path) -> tuple[Workspace, BuildReport]:
        """A workspace of only these items and reviews."""
        workspace = scratch_workspace(folder, rating_scale=self.rating_scale)
        rows = [review for own in chosen.values() for review in own]
        ingest(workspace, rows, items=[self.items[item_id] for item_id in chosen])
        return workspace, build(workspace)


def scratch_workspace(folder: Path, **settings: Any) -> Workspace:
    return Workspace(load_settings(workspace=folder, database_url=None, milvus_uri=None, **settings))


def ingest_folder(data_dir: Path, folder: Path) -> Workspace:
    """From `reviews.*`, and any `products.*` or `items.*`."""
    if not (files := sorted(data_dir.glob("reviews.*"))):
        raise SystemExit(f"{data_dir} holds no file named reviews.*.")
    workspace = scratch_workspace(folder)
    ingest(workspace, files, items=sorted([*data_dir.glob("products.*"), *data_dir.glob("items.*")]))
    return workspace


def add_titles(workspace: Workspace, file: Path) -> None:
    """From a table with `item_id` and `title`, for the workspace's items that have none."""
    with workspace.store.read() as conn:
        untitled = {row.id: row.description for row in all_rows(conn, "items") if not row.title}
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing((listed := scratch_workspace(Path(scratch))).store),
    ):
        ingest(listed, items=[file])
        with listed.store.read() as conn:
            titled = [row for row in all_rows(conn, "items") if row.id in untitled]
    if titled:
        rows = [{"item_id": row.id, "title": row.title, "description": untitled[row.id]} for row in titled]
        ingest(workspace, items=rows)


def read_shop(data_dir: Path) -> Shop:
    fields = "user_id", "item_id", "title", "text", "rating", "time"
    by_item = defaultdict(list)
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(ingest_folder(data_dir, Path(scratch)).store) as store,
        store.read() as conn,
    ):
        for row in all_reviews(conn):
            if row.text:
                by_item[row.item_id].append(
                    {"review_id": row.id} | {name: getattr(row, name) for name in fields}
                )
        described = {
            row.id: {"item_id": row.id, "title": row.title, "description": row.description}
            for row in all_rows(conn, "items")
        }
        scale = get_meta(conn, "rating_scale")
        return Shop(described, dict(by_item), scale and tuple(scale))


def served_profiles(workspace: Workspace, item_ids: Sequence[str]) -> list[GetProfileResponse]:
    with closing(load_policy(workspace)) as policy:
        return [read_profile(workspace.store, policy, GetProfileRequest(item_id=id_)) for id_ in item_ids]


def stored_tally(workspace: Workspace, item_id: str) -> Tally:
    with workspace.store.read() as conn:
        (stored,) = stored_profiles(conn, "item", [family_key(conn, item_id)]).values()
    return Tally.model_validate_json(stored.tally)
