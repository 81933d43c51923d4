"""Everything about the TensorRT-LLM export that can be checked without a GPU."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from google.protobuf import text_format
from transformers import AutoModelForCausalLM
from tritonclient.grpc import InferenceServerClient, InferInput
from tritonclient.grpc.model_config_pb2 import TYPE_FP16, TYPE_UINT64, ModelConfig
from tritonclient.utils import InferenceServerException

from rexha_backend.cli import main
from rexha_backend.explain.explainer import Explainer
from rexha_backend.export.tensorrt_llm import export, write_checkpoint
from rexha_backend.hub import onnx_session
from rexha_backend.llm import open_generator
from rexha_backend.llm.projector import Projector
from rexha_backend.llm.tokens import Tokens
from rexha_backend.server.launcher import launch
from rexha_backend.settings import load_settings
from rexha_backend.training.explainer import train_explainer
from rexha_backend.triton.probe import check_generator, judge, probes
from rexha_backend.triton.process import built_in_repository
from rexha_backend.versions import activate, active_version, list_versions
from rexha_backend.workspace import Workspace
from tests.explain.writer import plain_writer
from tests.training.shop import build_shop

# Unverified, the random model's own text is served, so any change to its input shows.
SETTINGS = {"verify": False, "max_new_tokens": 24, "threads": 1, "worker": False}
BUILD_ENGINE = Path(__file__).parents[2] / "build/build_engine.sh"


@pytest.fixture(scope="module")
def trained(tiny_llama: Path, tmp_path_factory: pytest.TempPathFactory) -> Workspace:
    folder = build_shop(tmp_path_factory.mktemp("trained") / "w").path
    workspace = Workspace(load_settings(workspace=folder, llm=str(tiny_llama), epochs=1, **SETTINGS))
    with plain_writer():
        train_explainer(workspace, max_pairs=20)
    return workspace


@pytest.fixture(scope="module")
def exported(trained: Workspace) -> Path:
    return export(trained, trained.path.parent / "an export").folder


def read_config(export: Path, model: str) -> ModelConfig:
    return text_format.Parse(
        (export / "model_repository" / model / "config.pbtxt").read_text(), ModelConfig()
    )


def test_configs_parse_and_give_the_backend_what_it_needs(exported: Path) -> None:
    configs = {name: read_config(exported, name) for name in ("context", "generator", "verify", "rexha")}
    generator = configs["generator"]
    parameters = {name: entry.string_value for name, entry in generator.parameters.items()}
    assert generator.backend == "tensorrtllm" and generator.HasField("model_transaction_policy")
    assert parameters["gpt_model_path"] == str(exported / "engine")
    assert parameters["exclude_input_in_output"] == "true" and parameters["tokenizer_dir"] == ""
    types = {tensor.name: tensor.data_type for tensor in generator.input}
    assert (types["prompt_embedding_table"], types["prompt_table_extra_ids"]) == (TYPE_FP16, TYPE_UINT64)
    assert "model_version" not in types
    assert set(configs["rexha"].ensemble_scheduling.step[1].input_map) == set(types)


def test_the_projector_is_the_trained_one(exported: Path, trained: Workspace) -> None:
    projector = Projector.load(active_version(trained).projector_file)
    rows = np.random.default_rng(0).normal(size=(2, projector.weights["first.weight"].shape[1])).astype("f")
    (table,) = onnx_session(exported / "projector.onnx", trained.settings).run(None, {"embeddings": rows})
    np.testing.assert_allclose(table, projector(rows), atol=1e-3)


def test_the_command_never_overwrites(
    trained: Workspace, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("REXHA_WORKSPACE", str(trained.path))
    command = ["export", "--target", "tensorrt-llm", "--output", str(tmp_path / "out")]
    assert (main(command), main(command)) == (0, 2)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


OLD_READER = """
import sys, numpy, torch, transformers
assert transformers.__version__.startswith("4.57")
for folder in sys.argv[2:]:
    ids = transformers.AutoTokenizer.from_pretrained(folder)(sys.argv[1], return_tensors="pt").input_ids
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    numpy.save(folder + ".npy", model(ids).logits.detach().numpy())
"""


@pytest.mark.skipif("TRANSFORMERS_4" not in os.environ, reason="needs transformers 4.57: see .ci/run")
def test_transformers_4_57_gives_the_trained_logits(
    exported: Path, trained: Workspace, tmp_path: Path
) -> None:
    source, text = Path(active_version(trained).llm), "The grinder is quiet, and the lid is stiff. " * 4
    scaled = shutil.copytree(source, tmp_path / "scaled")
    config = json.loads((source / "config.json").read_text())
    config["rope_parameters"] |= {"rope_type": "linear", "factor": 4.0}
    (scaled / "config.json").write_text(json.dumps(config))
    write_checkpoint(scaled, tmp_path / "scaled-export")
    pairs = {
        source: shutil.copytree(exported / "checkpoint", tmp_path / "export"),
        scaled: tmp_path / "scaled-export",
    }

    environment = os.environ | {"PYTHONPATH": os.environ["TRANSFORMERS_4"]}
    subprocess.run([sys.executable, "-c", OLD_READER, text, *pairs.values()], env=environment, check=True)
    ids = torch.tensor([Tokens(source).encode(text)])
    for original, checkpoint in pairs.items():
        logits = AutoModelForCausalLM.from_pretrained(original, dtype=torch.float32)(ids).logits
        np.testing.assert_allclose(np.load(f"{checkpoint}.npy"), logits.detach(), atol=1e-4)


def test_the_ensemble_runs_in_triton_with_the_backend_swapped(
    exported: Path, trained: Workspace, tmp_path: Path
) -> None:
    repository = shutil.copytree(exported / "model_repository", tmp_path / "repository")
    config = repository / "generator/config.pbtxt"
    config.write_text(config.read_text().replace('backend: "tensorrtllm"', 'backend: "python"'))
    shutil.copy(built_in_repository() / "generator/1/model.py", repository / "generator/1")
    pair = {"user_id": "u0", "item_id": "i0"}
    inputs = [
        InferInput(name, [1, 1], "BYTES").set_data_from_numpy(np.array([[value]], object))
        for name, value in pair.items()
    ]
    with Explainer(trained) as explainer:
        expected = explainer.explain(**pair)

    with (
        launch(workspace=trained.path, model_repository=repository, **SETTINGS) as server,
        InferenceServerClient(server.triton_address) as client,
    ):
        served = json.loads(client.infer("rexha", inputs).as_numpy("explanation").item())
        assert (served["source"], served["text"]) == ("generated", expected.text)
        assert check_generator(trained, server.triton_address) is None

        activate(trained, list_versions(trained)[0].id)
        try:
            with pytest.raises(InferenceServerException, match="another language model"):
                client.infer("rexha", inputs)
        finally:
            activate(trained, expected.model_version)


def test_the_probe_notices_stale_soft_tokens_and_another_model(tiny_llama: Path) -> None:
    reference = AutoModelForCausalLM.from_pretrained(tiny_llama)
    requests = list(probes(Tokens(tiny_llama), reference.get_input_embeddings().weight.detach().numpy()))
    stale = [requests[0], *(replace(r, prompt_table=requests[1].prompt_table) for r in requests[1:])]
    with open_generator(tiny_llama, load_settings(threads=1)) as generator:
        right, wrong = generator.generate(requests), generator.generate(stale)
    assert judge(reference, requests, right) is None
    assert "soft tokens" in judge(reference, requests, wrong)
    assert "active version's model" in judge(reference, requests, right[::-1])


@pytest.mark.parametrize(
    ("precision", "converter"), [("fp16", "convert_checkpoint.py"), ("fp8", "quantize.py")]
)
def test_the_build_script_agrees_with_the_configs(
    exported: Path, tmp_path: Path, precision: str, converter: str
) -> None:
    """NVIDIA's two programs are replaced by one that records its arguments."""
    recorder = tmp_path / "trtllm-build"
    recorder.write_text(
        f'#!/bin/sh\nprintf "%s\\n" "$@" >> {tmp_path}/arguments\n'
        'while [ "$1" != --output_dir ]; do shift; done\nmkdir "$2"\n'
    )
    recorder.chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "TRTLLM_PYTHON": str(recorder)}
    subprocess.run([BUILD_ENGINE, exported, precision], env=environment, check=True)

    arguments = (tmp_path / "arguments").read_text().splitlines()
    given, generator = (
        dict(zip(arguments[1::2], arguments[2::2], strict=True)),
        read_config(exported, "generator"),
    )
    assert arguments[0].endswith(converter) and given["--model_dir"] == str(exported / "checkpoint")
    assert given["--dtype"] == "float16" and given["--use_paged_context_fmha"] == "enable"
    assert int(given["--max_batch_size"]) == generator.max_batch_size
    assert int(given["--max_prompt_embedding_table_size"]) == 2 * generator.max_batch_size
    assert Path(generator.parameters["gpt_model_path"].string_value).is_dir()
