from pathlib import Path

import numpy as np
import pytest

from rexha_backend.llm.contract import Request
from rexha_backend.llm.onnx_engine import OnnxEngine
from rexha_backend.llm.scheduler import Scheduler
from rexha_backend.settings import load_settings


def test_hidden_states_are_equal_to_the_bit_alone_and_in_a_batch(
    tiny_llama: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    """Equal texts prove too little: a last-bit difference changes one only now and then."""
    seen: set[bytes] = set()

    def record(logits, hidden, _head, biases):
        seen.update(row.tobytes() for row in hidden[: len(biases)])
        # Texts of few words repeat themselves, so some steps carry drafts and others do not.
        return logits[: len(biases), :3].argmax(axis=1).astype(np.int32)

    monkeypatch.setattr("rexha_backend.llm.onnx_engine.best_tokens", record)
    random = np.random.default_rng(0)
    prefix = np.append(1, random.integers(3, 99, 600))
    prompts = [np.append(prefix[:n], random.integers(0, 3, n % 9)) for n in (1, 2, 40, 300, 305, 513, 601)]
    prompts.append(prefix[:1])
    requests = [Request(ids.astype(np.int32), 12) for ids in prompts]

    for request in requests:
        with Scheduler(OnnxEngine(tiny_llama, load_settings(threads=1))) as scheduler:
            scheduler.submit(request).result()
    alone = seen.copy()
    seen.clear()
    with Scheduler(*OnnxEngine(tiny_llama, load_settings(threads=2)).lanes()) as scheduler:
        scheduler.generate(requests * 2)
    assert len(alone) > 70 and seen == alone
