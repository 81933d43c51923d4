import json
import os
import subprocess
import sys
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from rexha_backend.errors import InvalidInput
from rexha_backend.llm.calibration import rms_norm, trace
from rexha_backend.llm.checkpoint import Architecture
from rexha_backend.llm.engine import Chunk
from rexha_backend.llm.kernels.decoder import Step
from rexha_backend.llm.kernels.processor import FEATURES, HALF, HALF_VIEW
from rexha_backend.llm.numba_engine import NumbaEngine
from rexha_backend.settings import load_settings
from rexha_backend.weights import Weights
from tests.llm.tiny import write_llama
from tests.retrieval import test_models

LESSER_PROCESSORS = {
    "skylake-avx512": "avx512bw avx512f avx2 fma f16c ssse3",
    "alderlake": "avxvnni avx2 fma f16c ssse3",
    "haswell": "avx2 fma f16c ssse3",
    "nehalem": "ssse3",
    "x86-64": "sse2",
}


class Observed(NumbaEngine):
    def _lay_out(self, chunks: Sequence[Chunk]) -> Step:
        self.last_step = super()._lay_out(chunks)
        return self.last_step

    def read(self, parts: list[tuple[int, int, np.ndarray]]) -> np.ndarray:
        """The logits of every token, in one step. Each part is a slot, a start and ids."""
        self.step([Chunk(*part, len(part[2]), biases=[{}] * len(part[2])) for part in parts], [])
        return self.last_step.logits[:, : self.vocab_size].copy()


@pytest.mark.parametrize(
    "changes",
    [
        {"hidden_size": 80, "intermediate_size": 88, "head_dim": 80, "num_key_value_heads": 1},
        {"num_attention_heads": 7, "head_dim": 16, "num_key_value_heads": 1, "vocab_size": 49160},
    ],
    ids=["widths-to-pad", "group-wider-than-a-tile"],
)
def test_logits_are_near_those_of_float32(tmp_path: Path, changes: dict[str, int]) -> None:
    folder = write_llama(tmp_path / "model", **changes)
    shape, weights = Architecture.read(folder), Weights(folder)
    ids, embeddings = np.random.default_rng(0).integers(3, 9999, 90), weights["model.embed_tokens.weight"]
    *_, last = trace(shape, weights, embeddings[ids])
    exact = rms_norm(last.stream, shape) * weights["model.norm.weight"] @ (embeddings - embeddings.mean(0)).T

    engine = Observed(folder, load_settings(threads=1, cache=tmp_path / "exports"))
    engine.allocate(2, 128)
    cuts = np.cumsum([0, *range(1, 8), 62])  # every height of a tile
    logits = np.concatenate([engine.read([(1, a, ids[a:b])]) for a, b in pairwise(cuts)])
    errors = np.linalg.norm(logits - exact, axis=1) / np.linalg.norm(exact, axis=1)
    assert errors.mean() < 0.06 and errors.max() < 0.15  # each of nine products adds about 0.01


@pytest.mark.parametrize("lie", [{"vocab_size": 60_000}, {"vocab_size": 100}, {"num_attention_heads": 8}])
def test_sizes_that_the_weights_contradict_are_refused(tmp_path: Path, lie: dict[str, int]) -> None:
    config = write_llama(tmp_path / "model", head_dim=16) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | lie))
    with pytest.raises(InvalidInput, match="implies"):
        NumbaEngine(config.parent, load_settings(threads=1, cache=tmp_path / "exports"))


def test_logits_that_are_not_numbers_never_choose_padding(tmp_path: Path) -> None:
    folder = write_llama(tmp_path / "model", vocab_size=49160)
    engine = NumbaEngine(folder, load_settings(threads=1, cache=tmp_path / "exports"))
    model = engine._model
    columns = np.full_like(model.head.columns, np.nan)
    beyond = np.pad(model.words.head, [(0, 64), (0, 0)])  # a row past the end would win, if it were read
    beyond[49160::2], beyond[49161::2] = (np.array(n, HALF_VIEW).view(HALF) for n in (1000, -1000))
    columns.flags.writeable = beyond.flags.writeable = False
    words = model.words._replace(head=beyond[:49160])
    engine._model = model._replace(head=model.head._replace(columns=columns), words=words)
    assert engine.step([Chunk(0, 0, np.array([5], np.int32), 1, biases=[{}])], [])[0] < 49160


@pytest.mark.parametrize("name", LESSER_PROCESSORS)
def test_the_kernels_are_right_for_a_lesser_processor(name: str) -> None:
    features = LESSER_PROCESSORS[name].split()
    if not FEATURES.issuperset(features):
        pytest.skip(f"this processor cannot run code for {name}")
    posing = {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": ",".join(f"+{each}" for each in features)}
    decoder = f"{__file__}::{test_logits_are_near_those_of_float32.__name__}"
    encoder = f"{test_models.__file__}::test_entailment_matches_transformers[deberta-v2-True]"
    command = [sys.executable, "-m", "pytest", "--noconftest", decoder, encoder]
    result = subprocess.run(command, env=os.environ | posing, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_logits_are_equal_to_the_bit_however_a_prompt_is_cut_batched_and_shared_out(tiny_llama: Path) -> None:
    """Equal texts prove too little: a last-bit difference changes one only now and then."""
    random = np.random.default_rng(0)
    texts = random.integers(3, 9999, (3, 200))

    def logits(threads: int, cuts: list[int], slots: list[int]) -> bytes:
        """Of the first text, which is in the first of `slots`."""
        engine = Observed(tiny_llama, load_settings(threads=threads))
        engine.allocate(3, 256)
        engine.read([(slots[0], 0, random.integers(3, 9999, 256))])  # a slot's earlier use leaves no trace
        steps = [
            [(slot, a, text[a:b]) for slot, text in zip(slots, texts, strict=False)]
            for a, b in pairwise(cuts)
        ]
        return np.concatenate([engine.read(parts)[: len(parts[0][2])] for parts in steps]).tobytes()

    whole = logits(1, [0, 200], [0])
    assert logits(1, list(range(201)), [1]) == whole
    assert logits(3, [0, *sorted(random.choice(range(1, 200), 20, replace=False)), 200], [2, 0, 1]) == whole
