import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest

from rexha_backend.building import build
from rexha_backend.retrieval.index import Index
from rexha_backend.versions import active_version
from rexha_backend.workspace import Workspace
from tests.building.shop import fill, short_review
from tests.conftest import workspace_at


@pytest.fixture
def workspace(tmp_path: Path) -> Workspace:
    """Empty, and without a writer."""
    return workspace_at(tmp_path / "workspace", summariser="extractive")


@pytest.fixture(scope="session")
def built_shop(tmp_path_factory: pytest.TempPathFactory) -> Workspace:
    workspace = workspace_at(tmp_path_factory.mktemp("shop") / "workspace", summariser="extractive")
    fill(workspace, review=short_review)
    build(workspace)
    workspace.store.close()
    return workspace


@pytest.fixture
def shop(built_shop: Workspace, tmp_path: Path) -> Iterator[Workspace]:
    """A private copy, with Milvus kept running as a server would keep it."""
    shutil.copytree(built_shop.path, tmp_path / "shop")
    workspace = workspace_at(tmp_path / "shop", summariser="extractive")
    version = active_version(workspace)
    with Index(workspace, version.collection, 384) as index:
        index.sync(version.encoder_key)
        yield workspace
