from collections.abc import Iterator
from pathlib import Path

import pytest

from rexha_backend.building import build
from rexha_backend.live.runner import Runner
from rexha_backend.workspace import Workspace
from tests.building.shop import fill, short_review
from tests.conftest import workspace_at
from tests.copies import copy_workspace


@pytest.fixture(autouse=True)
def without_a_writer(monkeypatch: pytest.MonkeyPatch) -> None:
    """For commands too. tests/highlights has the live rules that concern the writer."""
    monkeypatch.setenv("REXHA_SUMMARISER", "extractive")


@pytest.fixture
def own_workspace(quoted_sample: Workspace, tmp_path: Path) -> Workspace:
    return workspace_at(copy_workspace(quoted_sample, tmp_path / "own-workspace"))


@pytest.fixture(scope="session")
def built_trees(tmp_path_factory: pytest.TempPathFactory) -> Workspace:
    workspace = workspace_at(
        tmp_path_factory.mktemp("trees") / "workspace", summariser="extractive", prompt="paper"
    )
    fill(workspace, shoppers=4, review=short_review)
    build(workspace)
    return workspace


@pytest.fixture
def paper_workspace(built_trees: Workspace, tmp_path: Path) -> Workspace:
    """A private copy of a small shop that was built with the paper's trees."""
    return workspace_at(copy_workspace(built_trees, tmp_path / "paper-workspace"), prompt="paper")


@pytest.fixture
def runner(own_workspace: Workspace) -> Iterator[Runner]:
    with Runner(own_workspace) as running:
        yield running
