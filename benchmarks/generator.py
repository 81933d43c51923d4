"""The CPU generator against transformers, OpenVINO GenAI and llama.cpp, in explanations per second.

A round is 32 prompts of 300 tokens (a shared 40-token prefix, two soft tokens, distinct English text),
each continued greedily by exactly 40 tokens. The engines take turns, and every round has new text.
"""

import argparse
import json
import os
import re
import statistics
import sys
import tempfile
import time
import timeit
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper, parser
from transformers import AutoModelForCausalLM

from benchmarks.peers import SLOTS, Peers, Runner
from rexha_backend.hub import model_folder, onnx_session
from rexha_backend.llm import open_generator
from rexha_backend.llm.contract import Generator, Request
from rexha_backend.llm.reference import shortfalls
from rexha_backend.llm.tokens import Tokens
from rexha_backend.settings import Settings, load_settings
from rexha_backend.weights import Weights

PROMPTS, PROMPT_TOKENS, PREFIX_TOKENS, NEW_TOKENS = 32, 300, 40, 40
SHARES = {"transformers": 4, "llamacpp": SLOTS}
"""Whole batches of these slower engines stand for the round: more of them would not change the rate."""
INSTRUCTION = (
    "You help a reader decide whether a passage is worth their time. Read the passage that follows, and "
    "then explain its main subject in one or two plain sentences."
)


def workload(tokens: Tokens) -> Iterator[list[int]]:
    """Prompts cut from the prose of Python's reference manual, which every Python has.

    The two ids after the prefix are random words. Our engine gets their embeddings as soft tokens.
    """
    paragraphs = dict.fromkeys(part for name in sorted(topics) for part in topics[name].split("\n\n"))
    prose = [" ".join(part.split()) for part in paragraphs if re.match("[A-Z].{60}", part)]
    text = tokens.encode(" ".join(prose))
    frame = tokens.chat([("system", [INSTRUCTION]), ("user", [0])]).tolist()
    at = frame.index(tokens.vocab_size)
    head, tail = frame[:at], frame[at + 1 :]
    head = head[-PREFIX_TOKENS:]  # all of it, under SmolLM2's chat template
    length = PROMPT_TOKENS - len(head) - 2 - len(tail)
    random = np.random.default_rng(0)
    for start in range(0, len(text) - length, length):
        words = random.integers(1000, tokens.vocab_size, 2).tolist()
        yield head + words + text[start : start + length] + tail


def rexha_runner(generator: Generator, embeddings: np.ndarray) -> Runner:
    def request(prompt: list[int]) -> Request:
        ids, soft = np.array(prompt, np.int32), slice(PREFIX_TOKENS, PREFIX_TOKENS + 2)
        table = embeddings[ids[soft]]
        ids[soft] = generator.vocab_size + np.arange(2)
        return Request(ids, NEW_TOKENS, prompt_table=table)

    return lambda prompts: [output.tolist() for output in generator.generate(map(request, prompts))]


class Reference:
    """Plain transformers in float32, one request at a time, as research code runs it."""

    def __init__(self, model: str, threads: int) -> None:
        torch.set_num_threads(threads)
        self.model = AutoModelForCausalLM.from_pretrained(model_folder(model), dtype=torch.float32)

    def __call__(self, prompts: list[list[int]]) -> list[list[int]]:
        options = {"min_new_tokens": NEW_TOKENS, "max_new_tokens": NEW_TOKENS, "do_sample": False}
        return [
            self.model.generate(torch.tensor([ids]), **options)[0, len(ids) :].tolist() for ids in prompts
        ]

    def operations(self) -> int:
        """What the matrix products of one request need, without the shared prefix."""
        layers = sum(weight.numel() for weight in self.model.model.layers.parameters())
        positions = PROMPT_TOKENS - PREFIX_TOKENS + NEW_TOKENS - 1
        return 2 * (layers * positions + self.model.lm_head.weight.numel() * NEW_TOKENS)

    def top1(self, prompts: list[list[int]], outputs: list[list[int]]) -> float:
        """The share of output tokens that this model picks too, given the output so far."""
        pairs = zip(prompts, outputs, strict=True)
        gaps = [shortfalls(self.model, Request(np.array(ids), len(new)), np.array(new)) for ids, new in pairs]
        return float(np.mean(np.equal(gaps, 0)))


def int8_peak(settings: Settings) -> float:
    """Operations per second in a large 8-bit product on all threads, at its best of 40 runs."""
    rows, size = 2048, 1024
    graph = parser.parse_model(
        f'<ir_version: 8, opset_import: ["": 17]> peak (uint8[{rows}, {size}] x) => (int32[{rows}, {size}] y)'
        "{ y = MatMulInteger(x, w) }"
    )
    graph.graph.initializer.append(numpy_helper.from_array(np.ones((size, size), np.int8), "w"))
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(graph, Path(folder, "peak.onnx"))
        session = onnx_session(Path(folder, "peak.onnx"), settings)
    feed = {"x": np.ones((rows, size), np.uint8)}
    return 2 * rows * size * size / min(timeit.repeat(lambda: session.run(None, feed), number=1, repeat=40))


def measure(model: str | None, rounds: int, with_peers: bool) -> dict[str, Any]:
    settings = load_settings(engine="numba", **({"llm": model} if model else {}))
    threads = settings.threads or os.cpu_count() or 1
    stream = workload(Tokens(settings.llm))
    embeddings = Weights(model_folder(settings.llm))["model.embed_tokens.weight"]
    reference = Reference(settings.llm, threads)
    with ExitStack() as stack:
        generator = stack.enter_context(open_generator(settings.llm, settings))
        runners = {"rexha": rexha_runner(generator, embeddings), "transformers": reference}
        if with_peers:
            peers = Peers(settings, threads, NEW_TOKENS)
            runners["openvino"] = stack.enter_context(peers.openvino())
            if peers.llama_server:
                runners["llamacpp"] = stack.enter_context(peers.llamacpp())
        warm_up = [next(stream), next(stream)]
        for run in runners.values():
            run(warm_up[:1] if run is reference else warm_up)

        rates: dict[str, list[float]] = {name: [] for name in runners}
        asked, answered, alone = [], [], []
        for _ in range(rounds):
            prompts = [next(stream) for _ in range(PROMPTS)]
            for name, run in runners.items():
                share = prompts[: SHARES.get(name)]
                seconds, outputs = _timed(run, share)
                assert all(len(output) == NEW_TOKENS for output in outputs), name
                rates[name].append(len(share) / seconds)
                print(f"{name}: {rates[name][-1]:.2f} per second", file=sys.stderr)
                if name == "rexha":
                    asked += prompts
                    answered += outputs
            alone.append(_timed(runners["rexha"], [next(stream)])[0])

    report: dict[str, Any] = {name: statistics.median(values) for name, values in rates.items()}
    best_peer = max((report[name] for name in ("openvino", "llamacpp") if name in report), default=None)
    peak = int8_peak(settings)
    return report | {
        "best_peer": best_peer,
        "times_transformers": report["rexha"] / report["transformers"],
        "times_best_peer": best_peer and report["rexha"] / best_peer,
        "top1": reference.top1(asked, answered),
        "alone_seconds": statistics.median(alone),
        "int8_peak_gops": peak / 1e9,
        "share_of_peak": report["rexha"] * reference.operations() / peak,
        "model": settings.llm,
        "threads": threads,
        "rounds": rates,
    }


def _timed(run: Runner, prompts: list[list[int]]) -> tuple[float, list[list[int]]]:
    start = time.perf_counter()
    outputs = run(prompts)
    return time.perf_counter() - start, outputs


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--model", help="a hub id or folder (default: the llm setting)")
    options.add_argument("--rounds", type=int, default=3, choices=range(1, 4))
    options.add_argument("--no-peers", action="store_true", help="do not install or run the other engines")
    options.add_argument("--json", action="store_true")
    args = options.parse_args()
    report = measure(args.model, args.rounds, not args.no_peers)
    print(
        json.dumps(report) if args.json else "\n".join(f"{name}: {value}" for name, value in report.items())
    )


if __name__ == "__main__":
    main()
