"""The weights of a BERT-like model, under one set of names for every family."""

import json
import re
from pathlib import Path

import numpy as np

from rexha_backend.errors import InvalidInput
from rexha_backend.weights import Weights

ROBERTAS = ("roberta", "xlm-roberta", "camembert")
FAMILIES = ("bert", *ROBERTAS, "distilbert", "mpnet", "deberta-v2")
DEBERTA_V3 = {
    "relative_attention": True,
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
}

# Applied in order to the name of each tensor.
RENAMES = {
    r"^(bert|roberta|distilbert|mpnet|deberta)\.": "",
    r"^(encoder|transformer)\.(layer\.)?": "",
    r"^(pooler\.dense|pre_classifier|classifier\.dense)\.": "head.",
    r"^classifier\.(out_proj\.)?": "labels.",
    r"attention\.(self\.query(_proj)?|attn\.q|q_lin)\.": "query.",
    r"attention\.(self\.key(_proj)?|attn\.k|k_lin)\.": "key.",
    r"attention\.(self\.value(_proj)?|attn\.v|v_lin)\.": "value.",
    r"attention\.(output\.dense|attn\.o|out_lin)\.": "mix.",
    r"(attention\.(output\.)?LayerNorm|sa_layer_norm)\.": "mix_norm.",
    r"(intermediate\.dense|ffn\.lin1)\.": "up.",
    r"(output\.dense|ffn\.lin2)\.": "down.",
    r"(output\.LayerNorm|output_layer_norm)\.": "down_norm.",
    r"\.gamma$": ".weight",
    r"\.beta$": ".bias",
}


def read_json(path: Path) -> dict:
    """A model's settings file, or nothing when it has none."""
    try:
        return json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError as error:
        raise InvalidInput(f"Cannot read {path}: {error}") from None


def _rename(name: str) -> str:
    for pattern, replacement in RENAMES.items():
        name = re.sub(pattern, replacement, name)
    return name


class Checkpoint(Weights):
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.config = config = read_json(folder / "config.json")
        self.family: str = config.get("model_type", "")
        self._check()
        super().__init__(folder, "*.safetensors", _rename)
        self.layers: int = config.get("num_hidden_layers") or config["n_layers"]
        self.heads: int = config.get("num_attention_heads") or config["n_heads"]
        self.epsilon: float = config.get("layer_norm_eps", 1e-12)
        self.width = len(self["embeddings.LayerNorm.weight"])

    def _check(self) -> None:
        config = self.config
        if self.family not in FAMILIES:
            raise InvalidInput(
                f"{self.folder} is a {self.family!r} model. Use one of: {', '.join(FAMILIES)}."
            )
        usual: dict[str, object] = {
            "hidden_act": "gelu",
            "activation": "gelu",
            "position_embedding_type": "absolute",
            "conv_kernel_size": 0,
        }
        unusual = [name for name, value in usual.items() if config.get(name, value) != value]
        if self.family == "deberta-v2":
            unusual += [name for name, value in DEBERTA_V3.items() if config.get(name) != value]
        if unusual:
            raise InvalidInput(f"{self.folder} has an unsupported value of {', '.join(unusual)}.")

    def linear(self, *names: str) -> tuple[np.ndarray, np.ndarray]:
        """Weight [in, out] and bias [out] of the named layers, side by side."""
        matrix, bias = self.stack(*names)
        return matrix.T, bias

    def positions(self) -> np.ndarray:
        """[longest input, width]: what is added to the token at each position."""
        if self.family == "deberta-v2":
            # Distances beyond half the buckets share buckets. Inputs stop short of that.
            return np.zeros((self.config["position_buckets"] // 2, self.width), np.float32)
        first = self.config.get("pad_token_id", 1) + 1 if self.family in (*ROBERTAS, "mpnet") else 0
        return self["embeddings.position_embeddings.weight"][first:]

    def segments(self) -> np.ndarray:
        """[2, width]: what is added to the tokens of the first text and of the second."""
        name = "embeddings.token_type_embeddings.weight"
        return self[name][[0, -1]] if name in self else np.zeros((2, self.width), np.float32)

    def distance_biases(self, longest: int) -> np.ndarray:
        """MPNet's [heads, 2 * longest]: column `longest + i - j` is added when token i attends to j."""
        distance = np.arange(-longest, longest)
        size = np.abs(distance)
        far = 8 + (np.log(np.maximum(size, 8) / 8) / np.log(16) * 8 + 1e-9).astype(int)
        buckets = 16 * (distance < 0) + np.where(size < 8, size, np.minimum(far, 15))
        return self["relative_attention_bias.weight"][buckets].T

    def distance_vectors(self, name: str, longest: int) -> np.ndarray:
        """DeBERTa's [heads, 2 * longest, head size]: each distance's embedding, through the layer `name`."""
        middle = self.config["position_buckets"]
        rows = self["rel_embeddings.weight"][middle - longest : middle + longest]
        rows = (rows - rows.mean(1, keepdims=True)) / np.sqrt(rows.var(1, keepdims=True) + self.epsilon)
        weight, bias = self.linear(name)
        projected = (rows * self["LayerNorm.weight"] + self["LayerNorm.bias"]) @ weight + bias
        return projected.reshape(2 * longest, self.heads, -1).transpose(1, 0, 2)
