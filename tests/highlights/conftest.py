import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from rexha_backend import writes
from rexha_backend.building import build
from rexha_backend.workspace import Workspace
from tests.conftest import workspace_at
from tests.copies import copy_workspace
from tests.highlights.scripted import ScriptedEndpoint
from tests.highlights.shop import FACTS, ITEMS, REVIEWS


@contextmanager
def _serving() -> Iterator[ScriptedEndpoint]:
    with ScriptedEndpoint() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def endpoint() -> Iterator[ScriptedEndpoint]:
    with _serving() as server:
        yield server


@pytest.fixture
def unbuilt(endpoint: ScriptedEndpoint, tmp_path: Path) -> Workspace:
    workspace = workspace_at(tmp_path / "unbuilt", **endpoint.settings)
    writes.put(workspace, REVIEWS, ITEMS, FACTS)
    return workspace


@pytest.fixture(scope="session")
def written_shop(tmp_path_factory: pytest.TempPathFactory) -> Workspace:
    """Built through an endpoint that has since gone. Shared, so tests must not write to it."""
    with _serving() as server:
        workspace = workspace_at(tmp_path_factory.mktemp("written") / "workspace", **server.settings)
        writes.put(workspace, REVIEWS, ITEMS, FACTS)
        build(workspace)
    workspace.store.close()
    return workspace


@pytest.fixture
def shop(written_shop: Workspace, endpoint: ScriptedEndpoint, tmp_path: Path) -> Workspace:
    """A private copy, whose writer is `endpoint`."""
    return workspace_at(copy_workspace(written_shop, tmp_path / "shop"), **endpoint.settings)
