from collections.abc import Iterator
from pathlib import Path

import pytest

from rexha_backend.jobs.runner import Runner
from rexha_backend.workspace import Workspace
from tests.conftest import workspace_at
from tests.copies import copy_workspace


@pytest.fixture(autouse=True)
def without_a_writer(monkeypatch: pytest.MonkeyPatch) -> None:
    """For commands too. tests/highlights has the live rules that concern the writer."""
    monkeypatch.setenv("REXHA_SUMMARISER", "extractive")


@pytest.fixture
def own_workspace(quoted_sample: Workspace, tmp_path: Path) -> Workspace:
    return workspace_at(copy_workspace(quoted_sample, tmp_path / "own-workspace"))


@pytest.fixture
def runner(own_workspace: Workspace) -> Iterator[Runner]:
    with Runner(own_workspace) as running:
        yield running
