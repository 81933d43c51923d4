import pytest

from rexha_backend.building import build
from rexha_backend.ingest import ingest
from rexha_backend.settings import load_settings
from rexha_backend.workspace import Workspace
from tests.copies import copy_workspace
from tests.methods.knowrec.tiny import chairs, write_bart

DESCRIBED = 50


@pytest.fixture(scope="session")
def tiny_bart(tmp_path_factory):
    return write_bart(tmp_path_factory.mktemp("tiny-bart"))


@pytest.fixture(scope="session")
def untrained(tmp_path_factory, tiny_bart, tiny_llama):
    """Everybody likes oak, and `strict` gives a star less. The last ten chairs are new."""
    options = {"knowrec_epochs": 30, "knowrec_learning_rate": 3e-3, "threads": 1, "summariser": "extractive"}
    folder = tmp_path_factory.mktemp("chairs") / "workspace"
    workspace = Workspace(
        load_settings(workspace=folder, knowrec_model=str(tiny_bart), llm=str(tiny_llama), **options)
    )
    rows = chairs()
    ratings = [
        {
            "user_id": user,
            "item_id": row["item_id"],
            "rating": (5 if row["material"] == "oak" else 3) - (user == "strict"),
        }
        for row in rows[:DESCRIBED]
        for user in ("kind", "strict", "other")
    ]
    ratings.append({"id": "loved", "user_id": "fan", "item_id": "chair-1", "rating": 5})
    reviewed = {
        "user_id": "other",
        "item_id": "chair-2",
        "rating": 5,
        "text": "The seat is very comfortable.",
    }
    items = [*rows[:DESCRIBED], *(row | {"description": ""} for row in rows[DESCRIBED:])]
    ingest(workspace, reviews=[*({"id": "", "text": ""} | row for row in ratings), reviewed], items=items)
    build(workspace)
    return workspace


def copy_of(workspace, folder):
    copy_workspace(workspace, folder)
    return Workspace(workspace.settings.model_copy(update={"workspace": folder}))


@pytest.fixture(scope="session")
def trained(untrained, tmp_path_factory):
    from rexha_backend.training.knowrec import train_knowrec

    workspace = copy_of(untrained, tmp_path_factory.mktemp("trained") / "workspace")
    train_knowrec(workspace)
    return workspace


@pytest.fixture
def own(trained, tmp_path):
    return copy_of(trained, tmp_path / "own")
