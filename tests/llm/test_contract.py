"""What every engine must do, judged against plain transformers in float32."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM

from rexha_backend.errors import InvalidInput
from rexha_backend.llm import open_generator
from rexha_backend.llm.contract import Generator, Ids, Request
from rexha_backend.llm.reference import shortfalls
from rexha_backend.settings import load_settings
from tests.llm.tiny import write_llama

VOCAB, HIDDEN = 49152, 64
# How far below the best float32 logit a chosen token may lie. The logits spread over about 7.
TOLERANCE = {"numba": 0.1, "transformers": 0.1 if torch.cuda.is_available() else 1e-4}


@pytest.fixture(scope="module", params=TOLERANCE)
def engine(request: pytest.FixtureRequest) -> str:
    return request.param


def opened(folder: Path, engine: str, threads: int = 1) -> Generator:
    return open_generator(
        folder, load_settings(engine=engine, threads=threads, cache=folder.parent / "exports")
    )


@pytest.fixture(scope="module")
def generator(tiny_llama: Path, engine: str) -> Iterator[Generator]:
    with opened(tiny_llama, engine) as generator:
        yield generator


@pytest.fixture(scope="module")
def reference(tiny_llama: Path) -> Any:
    return AutoModelForCausalLM.from_pretrained(tiny_llama)


def words(seed: int, count: int) -> Ids:
    """Starts as a chat prompt does."""
    return np.append(1, np.random.default_rng(seed).integers(20, VOCAB, count - 1)).astype(np.int32)


def soft(seed: int, ids: Ids, new_tokens: int = 6) -> Request:
    ids = ids.copy()
    ids[-5:-3] = VOCAB, VOCAB + 1
    table = np.random.default_rng(seed).normal(0, 0.3, (2, HIDDEN)).astype(np.float32)
    return Request(ids, new_tokens, prompt_table=table)


def assert_follows(reference: Any, generator: Generator, requests: list[Request], engine: str) -> list[Ids]:
    outputs = generator.generate(requests)
    for request, output in zip(requests, outputs, strict=True):
        assert output.dtype == np.int32 and len(output) == request.max_new_tokens
        assert shortfalls(reference, request, output).max() <= TOLERANCE[engine]
    return outputs


def test_follows_the_reference(generator: Generator, reference: Any, engine: str) -> None:
    lengths = (
        1,
        2,
        3,
        17,
        129,
        130,
        513,
        514,
        1100,
    )  # around a prompt chunk, and past the cache
    assert_follows(reference, generator, [Request(words(n, n), 5) for n in lengths], engine)


def test_a_favoured_token_is_favoured_until_it_is_used(
    generator: Generator, reference: Any, engine: str
) -> None:
    looping = np.array([1, *[50, 60, 70, 80] * 4], np.int32)  # so that the next tokens are drafted
    request = Request(looping, 8, favoured_ids=(50, 60, 70, 80), favour=50)
    (output,) = assert_follows(reference, generator, [request], engine)
    assert sorted(output[:4]) == [50, 60, 70, 80]


def test_a_used_token_is_penalised(generator: Generator, reference: Any, engine: str) -> None:
    looping = np.array([1, *[50, 60, 70, 80] * 4], np.int32)
    requests = [Request(looping, 12, repeat_penalty=penalty) for penalty in (50, -50)]
    varied, stuck = assert_follows(reference, generator, requests, engine)
    assert (len(set(varied)), len(set(stuck))) == (12, 1)


def test_soft_tokens_take_effect(generator: Generator, reference: Any, engine: str) -> None:
    requests = [soft(seed, words(0, 9)) for seed in range(6)]
    outputs = assert_follows(reference, generator, requests, engine)
    # The ids are all equal, so reusing a neighbour's cache would give a neighbour's text.
    for request, neighbours in zip(requests[1:], outputs, strict=False):
        assert shortfalls(reference, request, neighbours).max() > 3 * TOLERANCE["numba"]


@pytest.mark.skipif(torch.cuda.is_available(), reason="a GPU's rounding depends on the batch's shape")
def test_text_does_not_depend_on_batch_mates(generator: Generator, tiny_llama: Path, engine: str) -> None:
    shared = words(7, 40)
    requests = [
        soft(seed, np.concatenate([shared[: 2 * seed + 1], words(seed, 6), shared[3:9]]), 4 + seed % 7)
        for seed in range(20)
    ]
    with opened(tiny_llama, engine, threads=2 if engine == "numba" else 1) as other:  # in two lanes
        together = other.generate(requests)
    alone = [generator.submit(request).result() for request in reversed(requests)]
    assert [ids.tolist() for ids in together] == [ids.tolist() for ids in reversed(alone)]


def test_stops_at_the_end_token_and_omits_it(generator: Generator) -> None:
    request = Request(words(1, 12), 8)
    text = generator.submit(request).result().tolist()
    for end_id in text[0], text[4]:
        assert (
            generator.submit(replace(request, end_id=end_id)).result().tolist() == text[: text.index(end_id)]
        )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"input_ids": np.array([], np.int32)}, "non-empty"),
        ({"input_ids": np.array([0.5])}, "integers"),
        ({"input_ids": np.array([-1])}, "between"),
        ({"input_ids": np.array([VOCAB + 2])}, "between"),
        ({"prompt_table": None}, "between"),
        ({"prompt_table": np.zeros((2, HIDDEN + 1), np.float32)}, "rows of 64"),
        ({"prompt_table": np.full((2, HIDDEN), np.nan, np.float32)}, "rows of 64"),
        ({"max_new_tokens": 0}, "at least 1"),
        ({"max_new_tokens": 9000}, "context"),
    ],
)
def test_refuses_a_bad_request(generator: Generator, changes: dict[str, Any], message: str) -> None:
    with pytest.raises(InvalidInput, match=message):
        generator.submit(replace(soft(0, words(0, 9)), **changes))


def test_carries_on_after_a_cancellation(generator: Generator) -> None:
    request = Request(words(2, 10), 3)
    before = generator.submit(request).result()
    assert generator.submit(replace(request, max_new_tokens=400)).cancel()
    assert generator.submit(request).result().tolist() == before.tolist()


SHORT = {"original_max_position_embeddings": 32, "factor": 8.0}


@pytest.mark.parametrize(
    "changes",
    [
        {"tie_word_embeddings": False, "num_key_value_heads": 4, "attention_bias": True, "mlp_bias": True}
        | {"rope_scaling": {"rope_type": "llama3", "low_freq_factor": 1.0, "high_freq_factor": 4.0, **SHORT}},
        {"model_type": "mistral", "head_dim": 32, "num_key_value_heads": 1, "intermediate_size": 88}
        | {"rope_scaling": {"type": "linear", "factor": 4.0}, "sliding_window": 512},
        {
            "model_type": "qwen2",
            "max_position_embeddings": 256,
            "rope_scaling": {"rope_type": "yarn", **SHORT},
        },
    ],
    ids=["llama3-untied-biases", "mistral-linear", "qwen2-yarn"],
)
def test_runs_the_family_from_bfloat16_shards(tmp_path: Path, changes: dict[str, Any]) -> None:
    folder = write_llama(tmp_path / "model", **changes)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.bfloat16)
    (folder / "model.safetensors").rename(tmp_path / "whole")
    model.save_pretrained(folder, max_shard_size="1MB")
    assert len(list(folder.glob("*.safetensors"))) > 1
    reference = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    for engine in TOLERANCE:
        with opened(folder, engine) as generator:
            assert_follows(reference, generator, [Request(words(n, n), 6) for n in (9, 60)], engine)


def test_refuses_another_architecture(tmp_path: Path, engine: str) -> None:
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "gpt2"}))
    (tmp_path / "model.safetensors").touch()
    with pytest.raises(InvalidInput, match="not gpt2"):
        opened(tmp_path, engine)
