"""A folder that build/build_engine.sh turns into a TensorRT-LLM deployment."""

import json
import shutil
import tempfile
from pathlib import Path

from google.protobuf import text_format
from pydantic import BaseModel
from tritonclient.grpc.model_config_pb2 import ModelConfig

from rexha_backend.errors import InvalidInput
from rexha_backend.export.projector import write_projector
from rexha_backend.hub import model_folder
from rexha_backend.llm.checkpoint import Architecture
from rexha_backend.llm.projector import Projector
from rexha_backend.triton.process import built_in_repository
from rexha_backend.versions import active_version
from rexha_backend.workspace import Workspace

BACKEND_PARAMETERS = {
    "gpt_model_type": "inflight_fused_batching",
    "exclude_input_in_output": "true",
    "enable_kv_cache_reuse": "true",
    "enable_chunked_context": "true",
    "kv_cache_free_gpu_mem_fraction": "0.75",  # the encoder, the verifier and CuPy share the GPU
    "batch_scheduler_policy": "guaranteed_no_evict",
    "max_beam_width": "1",
    # The backend fails to load without these three, even unused.
    "tokenizer_dir": "",
    "xgrammar_tokenizer_info_path": "",
    "guided_decoding_backend": "",
}
NOT_FOR_TENSORRT = ("model_version", "favoured_ids", "favour", "repeat_penalty", "candidates")
CONTEXT_MODEL = """from rexha_backend.triton.models.pinned import PinnedContextModel


class TritonPythonModel(PinnedContextModel):
    pass
"""


class Export(BaseModel):
    folder: Path
    model_version: str
    soft_tokens: bool


def export(workspace: Workspace, folder: Path) -> Export:
    """The folder appears whole or not at all. Its absolute path is written into the configs."""
    version, folder = active_version(workspace), folder.expanduser().absolute()
    if folder.exists():
        raise InvalidInput(f"{folder} already exists. Export to a new folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".export-", dir=folder.parent) as scratch:
        staging = Path(scratch, "export")
        write_checkpoint(model_folder(version.served_llm(workspace.settings)), staging / "checkpoint")
        if version.projector_file:
            write_projector(Projector.load(version.projector_file), staging / "projector.onnx")
        write_repository(staging / "model_repository", folder / "engine", version.llm_key)
        staging.rename(folder)
    return Export(folder=folder, model_version=version.id, soft_tokens=version.projector_file is not None)


def write_checkpoint(source: Path, target: Path) -> None:
    """Any LoRA is already merged. This rewrites what transformers 4.57 would misread."""
    Architecture.read(source)
    target.mkdir(parents=True)
    for pattern in ("model*.safetensors*", "tokenizer.json", "tokenizer.model", "chat_template.jinja"):
        for file in source.glob(pattern):
            shutil.copyfile(file, target / file.name)

    config = json.loads((source / "config.json").read_bytes())
    # 4.57 ignores `rope_parameters` without a warning, and falls back to a base of 10,000.
    if rope := config.pop("rope_parameters", None):
        config["rope_theta"] = rope.pop("rope_theta")
        config["rope_scaling"] = None if rope["rope_type"] == "default" else rope
    config["torch_dtype"] = config.pop("dtype", config.get("torch_dtype"))
    (target / "config.json").write_text(json.dumps(config, indent=2))

    options = json.loads((source / "tokenizer_config.json").read_bytes())
    kept = {name: options.get(name) for name in ("bos_token", "eos_token", "pad_token", "chat_template")}
    kept["tokenizer_class"] = "PreTrainedTokenizerFast"
    (target / "tokenizer_config.json").write_text(json.dumps(kept, indent=2))


def write_repository(target: Path, engine: Path, llm: str) -> None:
    """The built-in repository, with the `tensorrtllm` backend as its generator."""
    shutil.copytree(built_in_repository(), target, ignore=shutil.ignore_patterns("__pycache__"))
    files = {name: target / name / "config.pbtxt" for name in ("context", "generator", "rexha")}
    configs = {name: text_format.Parse(file.read_text(), ModelConfig()) for name, file in files.items()}

    generator = configs["generator"]
    generator.backend = "tensorrtllm"
    generator.model_transaction_policy.SetInParent()  # required; not decoupled, so unary calls work
    for name, value in (BACKEND_PARAMETERS | {"gpt_model_path": str(engine)}).items():
        generator.parameters[name].string_value = value
    (target / "generator/1/model.py").unlink()

    # An engine holds one model. So the generator is not told the version, and the context stage checks it.
    steps = {step.model_name: step for step in configs["rexha"].ensemble_scheduling.step}
    for tensor in [tensor for tensor in generator.input if tensor.name in NOT_FOR_TENSORRT]:
        del steps["generator"].input_map[tensor.name]
        if tensor.name not in steps["knowrec"].input_map:
            del steps["context"].output_map[tensor.name]
        generator.input.remove(tensor)
    configs["context"].parameters["llm"].string_value = llm
    (target / "context/1/model.py").write_text(CONTEXT_MODEL)

    for name, config in configs.items():
        files[name].write_text(text_format.MessageToString(config))
