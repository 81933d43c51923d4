"""The adapters that ship in the package, each over a model from the hub. `recipes/` trains them.

An adapter is a safetensors file. `NAME.lora_b @ NAME.lora_a` is added to the base model's `NAME.weight`,
and any other tensor is added to the model whole. Its metadata has `base`, and `config` to override.
"""

import hashlib
import json
import shutil
from functools import cache
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from rexha_backend.hub import cached_export, model_folder
from rexha_backend.settings import RuntimeSettings

FOLDER = Path(__file__).parent
TOKENIZER_FILES = ["tokenizer*", "special_tokens_map.json", "chat_template.jinja"]


class Adapter:
    def __init__(self, file: Path) -> None:
        self.file = file
        with safe_open(file, "np") as opened:
            self.metadata: dict[str, str] = opened.metadata()
        self.base = self.metadata["base"]
        self._config = json.loads(self.metadata["config"])
        with file.open("rb") as content:
            self.digest = hashlib.file_digest(content, "sha256").hexdigest()[:16]

    def merged(self, settings: RuntimeSettings) -> Path:
        """The folder of an ordinary model, which any engine can load."""
        return cached_export(settings, self.base, f"adapter-1 {self.digest}", self._merge)

    def _merge(self, folder: Path) -> None:
        import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)

        source, changes = model_folder(self.base), load_file(self.file)
        tensors = load_file(source / "model.safetensors")
        for name, change in changes.items():
            if name.endswith(".lora_a"):
                layer = name.removesuffix(".lora_a")
                update = changes[f"{layer}.lora_b"].astype(np.float32) @ change.astype(np.float32)
                tensors[f"{layer}.weight"] = (tensors[f"{layer}.weight"] + update).astype(np.float16)
            elif not name.endswith(".lora_b"):
                tensors[name] = change
        halved = {name: tensor.astype(np.float16) for name, tensor in tensors.items()}
        save_file(halved, folder / "model.safetensors", {"format": "pt"})
        config = json.loads((source / "config.json").read_bytes()) | self._config
        (folder / "config.json").write_text(json.dumps(config))
        for pattern in TOKENIZER_FILES:
            for file in source.glob(pattern):
                shutil.copyfile(file, folder / file.name)


@cache
def shipped(name: str) -> Adapter:
    return Adapter(FOLDER / f"{name}.safetensors")
