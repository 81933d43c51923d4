"""What the recipes share: their arguments, the training run, and the adapter's file."""

import argparse
import json
from pathlib import Path

import torch
from accelerate import Accelerator
from safetensors.torch import save

from rexha_backend.adapters import FOLDER
from rexha_backend.settings import Settings
from rexha_backend.training.loop import fit
from rexha_backend.training.start import prepare_torch

DATA = Path(__file__).parent / "data"


def arguments(name, description, **defaults):
    parser = argparse.ArgumentParser(prog=f"python -m recipes.{name}", description=description)
    parser.add_argument("public", type=Path, help="the folder with opinions/dmaste and seats")
    parser.add_argument("--out", type=Path, default=FOLDER / f"{name}.safetensors")
    parser.add_argument("--state", type=Path, default=Path(f"{name}.state"), help="a run resumes from this")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    for option, default in defaults.items():
        parser.add_argument(f"--{option.replace('_', '-')}", type=type(default), default=default)
    options = parser.parse_args()
    prepare_torch(Settings(threads=options.threads))
    return options


def stage(options, name, **changes):
    """The options of a later stage, which has a state file of its own."""
    state = options.state.with_suffix(f".{name}.state")
    return argparse.Namespace(**vars(options) | changes | {"state": state})


def train(model, loss, training, validation, options, pooled_batches=32):
    settings = Settings(
        learning_rate=options.learning_rate, batch_size=options.batch_size, epochs=options.epochs
    )
    accelerator = Accelerator(mixed_precision="no")
    run = fit(
        model, loss, training, validation, settings, float("inf"), accelerator, options.state, pooled_batches
    )
    print(f"{len(training):,} examples. {run.model_dump_json()}")


def save_adapter(path, base, adapted, prefix="", tensors=None, config=None, **metadata):
    """`adapted` has peft's layers, and `prefix` turns their names into those of the base model's file."""
    tensors = dict(tensors or {})
    for name, layer in adapted.named_modules():
        if hasattr(layer, "lora_A"):
            tensors[f"{prefix}{name}.lora_a"] = layer.lora_A["default"].weight
            tensors[f"{prefix}{name}.lora_b"] = layer.lora_B["default"].weight * layer.scaling["default"]
    halved = {name: tensor.detach().cpu().half().contiguous() for name, tensor in tensors.items()}
    path.write_bytes(save(halved, {"base": base, "config": json.dumps(config or {}), **metadata}))
