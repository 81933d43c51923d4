"""From a built workspace to a served version, with a tiny language model."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock
from sqlalchemy import select
from torch.distributed import TCPStore

from rexha_backend.building import build
from rexha_backend.cli import main
from rexha_backend.errors import InvalidInput, NotReady
from rexha_backend.explain.explainer import Explainer
from rexha_backend.graph import Embeddings, load_interactions, train_graph
from rexha_backend.ingest import ingest
from rexha_backend.llm.checkpoint import Weights
from rexha_backend.llm.tokens import Tokens
from rexha_backend.settings import load_settings
from rexha_backend.store.schema import items, reviews, users
from rexha_backend.training import explainer
from rexha_backend.training.example import load_examples
from rexha_backend.training.explainer import train_explainer
from rexha_backend.types import Query
from rexha_backend.versions import activate, active_version
from rexha_backend.workspace import Workspace

QUERY = Query(user_id="u01", item_id="hush-grinder")


def configured(workspace: Workspace, llm: Path, **changes: object) -> Workspace:
    quick = {"epochs": 1, "max_new_tokens": 24, "profile_tokens": 32, "opinion_tokens": 16}
    return Workspace(load_settings(workspace=workspace.path, llm=str(llm), **quick | changes))


def interrupt(*_: object) -> None:
    raise KeyboardInterrupt


def test_lora_is_merged_activated_and_can_be_rolled_back(own_workspace: Workspace, tiny_llama: Path) -> None:
    workspace = configured(own_workspace, tiny_llama, lora_layers=1)
    report = train_explainer(workspace, max_pairs=20)
    version = active_version(workspace)
    assert (version.id, version.trained, report.targets) == (report.model_version, True, "reviews")
    assert version.reserved
    assert not (workspace.path / "training" / "explainer").exists()

    base, merged = Weights(tiny_llama), Weights(Path(version.llm))
    names = [f"model.layers.{layer}.mlp.up_proj.weight" for layer in (0, 1)]
    assert [np.allclose(base[name], merged[name], rtol=2**-8, atol=1e-6) for name in names] == [True, False]
    with Explainer(workspace) as served:
        request = served.context.prepare([QUERY])[0].request
        assert (request.input_ids >= Tokens(tiny_llama).vocab_size).sum() == len(request.prompt_table) == 2
        assert served.explain(QUERY.user_id, QUERY.item_id).model_version == version.id
        activate(workspace, report.previous_version)
        assert served.context.prepare([QUERY])[0].request.prompt_table is None


@pytest.fixture
def marked(workspace: Workspace) -> list[dict[str, str]]:
    """Every review and reference holds a word of its own, and a prompt has room for all the reviews."""
    rows = [
        {"user_id": f"u{user}", "item_id": f"i{item}", "mark": f"zq{'abcdefgh'[user]}{'abcdefgh'[item]}x"}
        for user in range(8)
        for item in range(8)
        if user != item
    ]
    texts = [
        {"user_id": row["user_id"], "item_id": row["item_id"], "text": f"The {row['mark']} handle is sturdy."}
        for row in rows
    ]
    ingest(workspace, reviews=texts)
    build(workspace)
    return rows


@pytest.mark.parametrize("source", ["reviews", "references"])
def test_a_pairs_own_text_and_edge_never_reach_its_example(
    workspace: Workspace, marked: list[dict[str, str]], tiny_llama: Path, monkeypatch, source: str
) -> None:
    if source == "references":
        references = [
            {
                "user_id": row["user_id"],
                "item_id": row["item_id"],
                "reference": f"For its {row['mark']} grip.",
            }
            for row in marked
        ]
        ingest(workspace, references=references)
    workspace = configured(workspace, tiny_llama, prompt="paper", retrieved_opinions=64, profile_tokens=512)
    monkeypatch.setattr(explainer, "fit", interrupt)
    with pytest.raises(KeyboardInterrupt):
        train_explainer(workspace, max_pairs=11, reserve=False)

    folder, tokens = workspace.path / "training" / "explainer", Tokens(tiny_llama)
    examples = load_examples(folder / explainer.EXAMPLES_FILE)
    prompts = " ".join(tokens.decode(e.input_ids[e.input_ids < tokens.vocab_size]) for e in examples)
    targets = " ".join(tokens.decode(e.target_ids) for e in examples)
    held_out = [row for row in marked if row["mark"] in targets]
    assert len(held_out) == 11
    assert ("grip" in targets) == (source == "references")
    assert [row for row in marked if row["mark"] not in prompts] == held_out
    assert {e.embeddings is None for e in examples} == {True, False}

    # The graph is exactly the one that the remaining edges give.
    with workspace.store.engine.connect() as conn:
        user_keys, item_keys = (dict(conn.execute(select(t.c.id, t.c.key)).all()) for t in (users, items))
        for row in held_out:
            user, item = user_keys[row["user_id"]], item_keys[row["item_id"]]
            conn.execute(reviews.delete().where(reviews.c.user_key == user, reviews.c.item_key == item))
        expected = train_graph(load_interactions(conn), workspace.settings.seed)
        conn.rollback()
    graph, full = (
        Embeddings.load(path / "graph.safetensors") for path in (folder, active_version(workspace).path)
    )
    np.testing.assert_allclose(graph.user(user), expected.user(user), atol=1e-5)
    assert not np.allclose(graph.user(user), full.user(user), atol=1e-5)


def test_the_paper_preset_resumes_and_serves_with_another_model(
    own_workspace: Workspace, tiny_llama: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    swapped = {"encoder": own_workspace.settings.encoder, "summariser": "extractive"}
    workspace = configured(own_workspace, tiny_llama, preset="paper", **swapped)
    before = active_version(workspace)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(explainer, "_publish", interrupt)
        train_explainer(workspace, max_pairs=16)
    assert active_version(workspace) == before

    report = train_explainer(workspace, max_pairs=16)
    version = active_version(workspace)
    assert report.resumed
    assert (version.llm, version.prompt) == (str(tiny_llama), "paper")
    with Explainer(workspace) as served:
        request = served.context.prepare([QUERY])[0].request
        assert served.explain(QUERY.user_id, QUERY.item_id).source == "generated"
    tokens = Tokens(tiny_llama)
    soft = request.input_ids >= tokens.vocab_size
    assert soft.sum() == 2
    assert tokens.decode(request.input_ids[~soft]).count("\n- ") == 8


def test_two_processes_publish_one_version(own_workspace: Workspace, tiny_llama: Path) -> None:
    # The test stands in for the launcher, whose own store would listen on every interface.
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    store = TCPStore("127.0.0.1", port, is_master=True, master_listen_fd=listener.detach())
    environment = os.environ | {
        **{"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(store.port), "GLOO_SOCKET_IFNAME": "lo"},
        **{"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "ACCELERATE_USE_CPU": "1", "OMP_NUM_THREADS": "1"},
        **{"REXHA_WORKSPACE": str(own_workspace.path), "REXHA_LLM": str(tiny_llama)},
        **{"REXHA_EPOCHS": "1", "REXHA_BATCH_SIZE": "1", "TORCHELASTIC_USE_AGENT_STORE": "True"},
    }
    command = [sys.executable, "-m", "rexha_backend.cli", "train", "--pairs", "16", "--json"]
    processes = [
        subprocess.Popen(command, env=environment | {"RANK": n, "LOCAL_RANK": n}, stdout=subprocess.PIPE)
        for n in "01"
    ]
    try:
        outputs = [process.communicate(timeout=900)[0] for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [0, 0]
    report = json.loads(outputs[0])
    assert outputs[1] == b""
    assert report["run"]["steps"] == (report["training_examples"] + 1) // 2
    assert active_version(own_workspace).id == report["model_version"]


def test_refusals_change_nothing(own_workspace: Workspace, tiny_llama: Path) -> None:
    workspace, before = configured(own_workspace, tiny_llama), active_version(own_workspace)
    for minutes in (0, -1, float("nan"), float("inf")):
        with pytest.raises(InvalidInput, match="minutes"):
            train_explainer(workspace, minutes)
    with pytest.raises(NotReady, match="at least 8"):
        train_explainer(workspace, max_pairs=3)
    with FileLock(workspace.path / "training.lock"), pytest.raises(NotReady, match="already"):
        train_explainer(workspace)
    assert active_version(workspace) == before


def test_the_command_asks_for_a_build(workspace: Workspace, monkeypatch, capsys) -> None:
    monkeypatch.setenv("REXHA_WORKSPACE", str(workspace.path))
    assert main(["train"]) == 2
    assert "rexha build" in capsys.readouterr().err
