"""A copy of the sample with a tiny model, and a real server on Triton that a file's tests share."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from sqlalchemy import select

from rexha_backend.server.launcher import Launched, launch
from rexha_backend.settings import load_settings
from rexha_backend.store.schema import items, reviews, users
from rexha_backend.types import Query
from rexha_backend.versions import activate, active_version, new_version
from rexha_backend.workspace import Workspace
from rexha_client import Client
from tests.copies import copy_workspace

# The random model's noise fails the check, so a final text is the composed one.
QUICK = {"max_new_tokens": 8, "threads": 1}


@dataclass
class Shop:
    workspace: Workspace
    users: list[str]
    items: list[str]
    """Reviewed ones. Those whose plan goes to the generator come first."""

    def launch(self, **settings: Any) -> Any:
        return launch(**{"workspace": self.workspace.path, "worker": False} | QUICK | settings)


@pytest.fixture(scope="session")
def new_shop(
    sample_workspace: Workspace, tiny_llama: Path, tmp_path_factory: pytest.TempPathFactory
) -> Callable[[], Shop]:
    from rexha_backend.explain.context import ContextStage

    with sample_workspace.store.read() as conn:
        user_ids = list(conn.scalars(select(users.c.id).order_by(users.c.key)))
        reviewed = select(items.c.id).where(items.c.key.in_(select(reviews.c.item_key)))
        item_ids = list(conn.scalars(reviewed.order_by(items.c.key)))
    settings = sample_workspace.settings.model_copy(update={"retrieved_opinions": 0})
    with closing(ContextStage(Workspace(settings))) as context:
        prepared = context.prepare([Query(item_id=item_id) for item_id in item_ids])
    item_ids = [each.draft.fallback.item_id for each in sorted(prepared, key=lambda p: p.request is None)]

    def copy() -> Shop:
        folder = tmp_path_factory.mktemp("shop") / "workspace"
        copy_workspace(sample_workspace, folder)
        workspace = Workspace(load_settings(workspace=folder, llm=str(tiny_llama), **QUICK))
        with new_version(workspace, active_version(workspace), llm=str(tiny_llama)) as staging:
            pass
        activate(workspace, staging.name)
        return Shop(workspace, user_ids, item_ids)

    return copy


@pytest.fixture(scope="session")
def shop(new_shop: Callable[[], Shop]) -> Shop:
    return new_shop()


@pytest.fixture(scope="module")
def server(shop: Shop) -> Iterator[Launched]:
    with shop.launch(worker=True) as launched:
        yield launched


@pytest.fixture
def client(server: Launched) -> Iterator[Client]:
    with Client(server.address, timeout=120) as opened:
        yield opened
