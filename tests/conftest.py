"""Fixtures shared by every package's tests."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest
from hypothesis import settings as hypothesis_settings

from rexha_backend.settings import load_settings
from rexha_backend.workspace import Workspace
from tests.copies import copy_workspace

if TYPE_CHECKING:
    from rexha_backend.reading.reader import Reader

pytest_plugins = ["tests.served"]

hypothesis_settings.register_profile("rexha", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("rexha")

# A developer's own settings must never point a test at real data.
for name in os.environ.keys() - {"REXHA_CACHE", "REXHA_THREADS"}:
    if name.startswith("REXHA_"):
        del os.environ[name]


def workspace_at(folder: Path, **settings: Any) -> Workspace:
    return Workspace(load_settings(workspace=folder, database_url=None, milvus_uri=None, **settings))


def _built_sample(folder: Path, **settings: Any) -> Workspace:
    from rexha_backend.building import build
    from rexha_backend.sample import ingest_sample

    workspace = workspace_at(folder / "workspace", **settings)
    ingest_sample(workspace)
    build(workspace)
    return workspace


@pytest.fixture
def workspace(tmp_path: Path) -> Workspace:
    """An empty workspace."""
    return workspace_at(tmp_path / "workspace")


@pytest.fixture(scope="session")
def sample_workspace(tmp_path_factory: pytest.TempPathFactory) -> Workspace:
    """The sample catalogue, ingested and built. Shared, so tests must not write to it."""
    return _built_sample(tmp_path_factory.mktemp("sample"))


@pytest.fixture(scope="session")
def quoted_sample(tmp_path_factory: pytest.TempPathFactory) -> Workspace:
    """The same with `summariser="extractive"`, for tests that do not concern the writer."""
    return _built_sample(tmp_path_factory.mktemp("quoted-sample"), summariser="extractive")


@pytest.fixture
def own_workspace(sample_workspace: Workspace, tmp_path: Path) -> Workspace:
    """A private copy of `sample_workspace`."""
    folder = tmp_path / "own-workspace"
    copy_workspace(sample_workspace, folder)
    return workspace_at(folder)


@pytest.fixture(scope="session")
def built_trees(tmp_path_factory: pytest.TempPathFactory) -> Workspace:
    from rexha_backend.building import build
    from tests.building.shop import fill, short_review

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


@pytest.fixture(scope="session")
def reader() -> "Reader":
    from rexha_backend.reading.reader import Reader

    return Reader(load_settings())


@pytest.fixture(scope="session")
def tiny_llama(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder with a two-layer LLaMA of random weights and SmolLM2's tokenizer."""
    from tests.llm.tiny import write_llama

    return write_llama(tmp_path_factory.mktemp("tiny-llama"))


@pytest.fixture(scope="session")
def new_postgres_database() -> Iterator[Callable[[], str]]:
    from benchmarks.postgres import find_initdb, run_postgres

    if not find_initdb() and not os.environ.get("CI"):
        pytest.skip("PostgreSQL is not installed.")
    with run_postgres() as create_database:
        yield create_database


@pytest.fixture
def postgres_url(new_postgres_database: Callable[[], str]) -> str:
    """An empty database on a real PostgreSQL server."""
    return new_postgres_database()
