from pathlib import Path

import pytest

from rexha_backend import writes
from rexha_backend.building import BuildReport, build
from rexha_backend.workspace import Workspace
from tests.conftest import workspace_at
from tests.copies import copy_workspace
from tests.highlights.conftest import endpoint  # noqa: F401
from tests.languages.shop import ITEMS, REVIEWS

QUICK = {"summariser": "extractive", "retrieved_opinions": 0}


@pytest.fixture(scope="session")
def spanish_build(tmp_path_factory: pytest.TempPathFactory) -> tuple[Workspace, BuildReport]:
    workspace = workspace_at(tmp_path_factory.mktemp("spanish") / "workspace", **QUICK)
    writes.put(workspace, REVIEWS, ITEMS)
    return workspace, build(workspace)


@pytest.fixture
def spanish(spanish_build: tuple[Workspace, BuildReport], tmp_path: Path) -> Workspace:
    """A private copy."""
    return workspace_at(copy_workspace(spanish_build[0], tmp_path / "spanish"), **QUICK)
