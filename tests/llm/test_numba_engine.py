import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from rexha_backend.llm.calibration import rms_norm, trace
from rexha_backend.llm.checkpoint import Architecture
from rexha_backend.llm.contract import Request
from rexha_backend.llm.engine import Chunk
from rexha_backend.llm.kernels.processor import FEATURES
from rexha_backend.llm.numba_engine import NumbaEngine
from rexha_backend.llm.scheduler import Scheduler
from rexha_backend.settings import load_settings
from rexha_backend.weights import Weights
from tests.llm.tiny import write_llama

LESSER_PROCESSORS = {
    "skylake-avx512": "avx512bw avx512f avx2 fma f16c ssse3",
    "alderlake": "avxvnni avx2 fma f16c ssse3",
    "haswell": "avx2 fma f16c ssse3",
    "nehalem": "ssse3",
    "x86-64": "sse2",
}


@pytest.mark.parametrize(
    "changes",
    [
        {"hidden_size": 80, "intermediate_size": 88, "head_dim": 80, "num_key_value_heads": 1},
        {"num_attention_heads": 7, "head_dim": 16, "num_key_value_heads": 1, "vocab_size": 49160},
    ],
    ids=["widths-to-pad", "group-wider-than-a-tile"],
)
def test_logits_are_near_those_of_float32(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, changes: dict[str, int]
) -> None:
    folder = write_llama(tmp_path / "model", **changes)
    shape, weights = Architecture.read(folder), Weights(folder)
    ids, embeddings = np.random.default_rng(0).integers(3, 9999, 90), weights["model.embed_tokens.weight"]
    *_, last = trace(shape, weights, embeddings[ids])
    exact = rms_norm(last.stream, shape) * weights["model.norm.weight"] @ (embeddings - embeddings.mean(0)).T

    engine = NumbaEngine(folder, load_settings(threads=1, cache=tmp_path / "exports"))
    monkeypatch.setattr("rexha_backend.llm.numba_engine.best_tokens", lambda logits, *_: logits.copy())
    engine.allocate(2, 128)
    cuts = np.cumsum([0, *range(1, 8), 62])  # every height of a tile
    chunks = [Chunk(1, a, ids[a:b], b - a, biases=[{}] * (b - a)) for a, b in pairwise(cuts)]
    logits = np.concatenate([engine.step(chunk, []) for chunk in chunks])
    errors = np.linalg.norm(logits - exact, axis=1) / np.linalg.norm(exact, axis=1)
    assert errors.mean() < 0.06 and errors.max() < 0.15  # each of nine products adds about 0.01


@pytest.mark.parametrize("name", LESSER_PROCESSORS)
def test_the_kernels_are_right_for_a_lesser_processor(name: str) -> None:
    features = LESSER_PROCESSORS[name].split()
    if not FEATURES.issuperset(features):
        pytest.skip(f"this processor cannot run code for {name}")
    posing = {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": ",".join(f"+{each}" for each in features)}
    test = f"{__file__}::{test_logits_are_near_those_of_float32.__name__}"
    command = [sys.executable, "-m", "pytest", "--noconftest", test]
    result = subprocess.run(command, env=os.environ | posing, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_hidden_states_are_equal_to_the_bit_alone_and_in_a_batch(
    tiny_llama: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    """Equal texts prove too little: a last-bit difference changes one only now and then."""
    seen: set[bytes] = set()

    def record(logits, hidden, _head, biases):
        seen.update(row.tobytes() for row in hidden[: len(biases)])
        # Texts of few words repeat themselves, so some steps carry drafts and others do not.
        return logits[: len(biases), :3].argmax(axis=1).astype(np.int32)

    monkeypatch.setattr("rexha_backend.llm.numba_engine.best_tokens", record)
    random = np.random.default_rng(0)
    prefix = np.append(1, random.integers(3, 99, 600))
    prompts = [np.append(prefix[:n], random.integers(0, 3, n % 9)) for n in (1, 2, 40, 300, 305, 513, 601)]
    prompts.append(prefix[:1])
    requests = [Request(ids.astype(np.int32), 12) for ids in prompts]

    for request in requests:
        with Scheduler(NumbaEngine(tiny_llama, load_settings(threads=1))) as scheduler:
            scheduler.submit(request).result()
    alone = seen.copy()
    seen.clear()
    with Scheduler(*NumbaEngine(tiny_llama, load_settings(threads=2)).lanes()) as scheduler:
        scheduler.generate(requests * 2)
    assert len(alone) > 70 and seen == alone
