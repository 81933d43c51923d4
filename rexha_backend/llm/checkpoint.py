"""The architecture of a LLaMA-family checkpoint in the Hugging Face format."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rexha_backend.errors import InvalidInput

FAMILY = ("llama", "mistral", "qwen2")
MAX_CONTEXT = 8192


class Architecture:
    """The contents of config.json, as transformers 4 or 5 writes it."""

    def __init__(self, config: dict[str, Any]) -> None:
        if config.get("model_type") not in FAMILY or config.get("hidden_act", "silu") != "silu":
            raise InvalidInput(f"The language model must be one of {FAMILY}, not {config.get('model_type')}.")
        if config.get("quantization_config"):
            raise InvalidInput("The language model must have unquantised weights.")
        self.vocab_size: int = config["vocab_size"]
        self.hidden_size: int = config["hidden_size"]
        self.layers: int = config["num_hidden_layers"]
        self.heads: int = config["num_attention_heads"]
        self.kv_heads: int = config.get("num_key_value_heads") or self.heads
        self.head_size: int = config.get("head_dim") or self.hidden_size // self.heads
        self.epsilon: float = config.get("rms_norm_eps", 1e-6)
        self.tied: bool = config.get("tie_word_embeddings", False)
        self.rope: dict[str, Any] = {
            "rope_theta": config.get("rope_theta", 10000.0),
            "original_max_position_embeddings": config["max_position_embeddings"],
            **(config.get("rope_scaling") or config.get("rope_parameters") or {}),
        }
        # Within its first window, sliding attention is ordinary attention.
        window = config.get("use_sliding_window", True) and config.get("sliding_window")
        self.context_length: int = min(config["max_position_embeddings"], window or MAX_CONTEXT, MAX_CONTEXT)

    @classmethod
    def read(cls, folder: Path) -> "Architecture":
        try:
            return cls(json.loads((folder / "config.json").read_bytes()))
        except (KeyError, ValueError) as error:
            raise InvalidInput(f"Cannot read the language model's config.json: {error!r}") from None

    @property
    def cache_values(self) -> int:
        """Numbers that the key/value cache holds for one position."""
        return 2 * self.layers * self.kv_heads * self.head_size

    def rotary_tables(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Cosines and sines, each [context_length, head_size / 2]."""
        rope, pairs = self.rope, np.arange(self.head_size // 2)
        kind, factor = rope.get("rope_type", rope.get("type", "default")), rope.get("factor", 1.0)
        frequencies = rope["rope_theta"] ** (-pairs / len(pairs))
        turns = rope["original_max_position_embeddings"] * frequencies / (2 * np.pi)
        gain = 1.0
        if kind in ("default", "dynamic"):  # dynamic scaling starts only past the model's own context
            slowed = np.zeros(len(pairs))
        elif kind == "linear":
            slowed = np.ones(len(pairs))
        elif kind == "llama3":
            slowed = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [1, 0])
        elif kind == "yarn" and not rope.keys() & {"mscale", "truncate"}:
            bounds = np.array([rope.get("beta_fast") or 32, rope.get("beta_slow") or 1])
            first, last = len(pairs) * np.log(turns[0] / bounds) / np.log(rope["rope_theta"])
            slowed = np.interp(
                pairs, [max(np.floor(first), 0), min(np.ceil(last), self.head_size - 1)], [0, 1]
            )
            gain = rope.get("attention_factor") or 1 + 0.1 * np.log(max(factor, 1))
        else:
            raise InvalidInput(f"The numba engine lacks {kind} rope scaling. Set engine to transformers.")
        angles = np.outer(np.arange(self.context_length), frequencies * (1 - slowed + slowed / factor))
        return (gain * np.cos(angles)).astype(np.float32), (gain * np.sin(angles)).astype(np.float32)
