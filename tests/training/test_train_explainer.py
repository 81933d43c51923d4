"""From a built workspace to a served version, with a tiny language model."""

import json
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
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
from rexha_backend.llm.example import load_examples
from rexha_backend.llm.tokens import Tokens
from rexha_backend.settings import load_settings
from rexha_backend.store.schema import items, reviews, users
from rexha_backend.training import explainer
from rexha_backend.training.explainer import train_explainer
from rexha_backend.types import Query
from rexha_backend.versions import activate, active_version, list_versions, new_version
from rexha_backend.weights import Weights
from rexha_backend.wording.slots import SLOT
from rexha_backend.words import stems
from rexha_backend.workspace import Workspace
from tests.conftest import workspace_at
from tests.copies import copy_workspace
from tests.explain.writer import plain_writer
from tests.training.shop import PRAISE, build_shop

QUERY = Query(user_id="u0", item_id="i0")


@pytest.fixture(scope="module")
def built(tmp_path_factory: pytest.TempPathFactory) -> Workspace:
    return build_shop(tmp_path_factory.mktemp("shop") / "workspace")


@pytest.fixture
def shop(built: Workspace, tmp_path: Path) -> Iterator[Workspace]:
    with plain_writer():
        yield workspace_at(copy_workspace(built, tmp_path / "shop"))


def configured(workspace: Workspace, llm: Path, **changes: object) -> Workspace:
    quick = {"epochs": 1, "max_new_tokens": 24, "profile_tokens": 32, "opinion_tokens": 16}
    return Workspace(load_settings(workspace=workspace.path, llm=str(llm), **quick | changes))


def interrupt(*_: object) -> None:
    raise KeyboardInterrupt


def test_lora_is_merged_activated_and_can_be_rolled_back(shop: Workspace, tiny_llama: Path) -> None:
    workspace = configured(shop, tiny_llama, lora_layers=1)
    report = train_explainer(workspace, max_pairs=20)
    version = active_version(workspace)
    assert (version.id, version.trained, report.targets) == (report.model_version, True, "reviews")
    assert version.reserved and (version.prompt, version.outdated) == ("grounded", False)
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


def test_a_grounded_target_says_its_prompts_highlights_and_slots(
    shop: Workspace, tiny_llama: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(explainer, "fit", interrupt)
    with pytest.raises(KeyboardInterrupt):
        train_explainer(configured(shop, tiny_llama))
    tokens = Tokens(tiny_llama)
    examples = load_examples(shop.path / "training" / "explainer" / explainer.EXAMPLES_FILE)
    assert {example.embeddings is None for example in examples} == {True, False}
    for example in examples:
        prompt = tokens.decode(example.input_ids[example.input_ids < tokens.vocab_size])
        target = tokens.decode(example.target_ids)
        said = [
            each for each in (text.lower().rstrip(".") for text in PRAISE) if stems(each) <= stems(target)
        ]
        assert said and all(each in prompt for each in said)
        assert SLOT.findall(target) == ["[n]"]
        assert "Gadget" not in prompt + target
        assert example.target_ids[-1] == tokens.end_id


def test_an_outdated_version_is_kept_and_served_until_it_is_trained_again(
    shop: Workspace, tiny_llama: Path, monkeypatch: pytest.MonkeyPatch, capsys
) -> None:
    workspace = configured(shop, tiny_llama, lora_layers=1)
    with new_version(workspace, active_version(shop), llm=str(tiny_llama), trained=True) as staging:
        (staging / "llm").mkdir()
    manifest = shop.path / "versions" / staging.name / "version.json"
    fields = json.loads(manifest.read_text())
    del fields["prompt_recipe"]  # which 0.2.0 did not record
    manifest.write_text(json.dumps(fields))
    old = activate(workspace, staging.name)
    monkeypatch.setenv("REXHA_WORKSPACE", str(shop.path))
    assert main(["status"]) == 0 and "Run `rexha train` again" in capsys.readouterr().out
    with Explainer(workspace) as served:
        explanation = served.explain(QUERY.user_id, QUERY.item_id)
    assert explanation.text and explanation.model_version == old.id

    train_explainer(workspace)
    assert old in list_versions(workspace) and not active_version(workspace).outdated
    assert main(["status"]) == 0 and "`rexha train` again" not in capsys.readouterr().out


@pytest.fixture
def marked(workspace: Workspace) -> list[dict[str, str]]:
    """Every review and reference holds a phrase of its own, and a prompt has room for all the reviews."""
    # Plain words, because the reader takes an invented one for a shop's name or a code word.
    shapes = ["long", "short", "wide", "thin", "round", "flat", "curved", "square"]
    materials = ["steel", "oak", "rubber", "brass", "cork", "leather", "bamboo", "copper"]
    rows = [
        {"user_id": f"u{user}", "item_id": f"i{item}", "mark": f"{shapes[user]} {materials[item]}"}
        for user in range(8)
        for item in range(8)
        if user != item
    ]
    texts = [
        {"user_id": row["user_id"], "item_id": row["item_id"], "text": f"The {row['mark']} handle is sturdy."}
        for row in rows
    ]
    ingest(workspace, reviews=texts)
    build(workspace_at(workspace.path, summariser="extractive"))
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
    room = {"retrieved_opinions": 64, "profile_tokens": 512}
    workspace = configured(workspace, tiny_llama, prompt="paper", summariser="extractive", **room)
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
    shop: Workspace, tiny_llama: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    swapped = {"encoder": shop.settings.encoder, "summariser": "extractive"}
    workspace = configured(shop, tiny_llama, preset="paper", **swapped)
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


def test_a_version_opens_texts_as_its_references_did(shop: Workspace, tiny_llama: Path) -> None:
    pairs = [(user, item) for user in range(1, 5) for item in range(6)]
    references = [{"user_id": f"u{u}", "item_id": f"i{i}", "reference": f"Try Gadget {i}."} for u, i in pairs]
    ingest(shop, references=references)
    options = {"prompt": "paper", "summariser": "extractive", "verify": False, "name_item": True}
    workspace = configured(shop, tiny_llama, **options, lora_rank=0)
    train_explainer(workspace, max_pairs=12, reserve=False)
    with Explainer(workspace) as served:
        assert served.explain("u0", "i0", max_length=1000).text.startswith("Try Gadget 0")


def test_two_processes_publish_one_version(shop: Workspace, tiny_llama: Path) -> None:
    # The test stands in for the launcher, whose own store would listen on every interface.
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    store = TCPStore("127.0.0.1", port, is_master=True, master_listen_fd=listener.detach())
    environment = os.environ | {
        **{"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(store.port), "GLOO_SOCKET_IFNAME": "lo"},
        **{"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "ACCELERATE_USE_CPU": "1", "OMP_NUM_THREADS": "1"},
        **{"REXHA_WORKSPACE": str(shop.path), "REXHA_LLM": str(tiny_llama)},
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
    assert active_version(shop).id == report["model_version"]


def test_refusals_change_nothing(shop: Workspace, tiny_llama: Path) -> None:
    workspace, before = configured(shop, tiny_llama), active_version(shop)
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
