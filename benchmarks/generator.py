"""The CPU generator against transformers, OpenVINO GenAI and llama.cpp, in requests per second.

A round of the reference workload is 32 prompts of 300 tokens (a shared 40-token prefix, two soft tokens,
distinct English text), each continued greedily by exactly 40 tokens. With --prompts, the rounds are cut
from a file that `benchmarks.prompts` recorded. The engines take turns, and no request is ever repeated.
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
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import numpy as np
import onnx
import psutil
import torch
from onnx import numpy_helper, parser
from transformers import AutoModelForCausalLM

from benchmarks.peers import SLOTS, Peers, Runner
from benchmarks.prompts import read_recording
from rexha_backend.hub import model_folder, onnx_session
from rexha_backend.llm import open_generator
from rexha_backend.llm.contract import Request
from rexha_backend.llm.reference import shortfalls
from rexha_backend.llm.slots import common_length
from rexha_backend.llm.tokens import Tokens
from rexha_backend.settings import Settings, load_settings
from rexha_backend.weights import Weights

PROMPTS, PROMPT_TOKENS, PREFIX_TOKENS, NEW_TOKENS = 32, 300, 40, 40
MAX_ROUND, NUM_JUDGED = 128, 96
PEERS = ("transformers", "openvino", "llamacpp")
SHARES = {"transformers": 2, "llamacpp": SLOTS}
"""Whole batches of these slower engines stand for the round: more of them would not change the rate."""
INSTRUCTION = (
    "You help a reader decide whether a passage is worth their time. Read the passage that follows, and "
    "then explain its main subject in one or two plain sentences."
)


def workload(model: str) -> Iterator[Request]:
    """Prompts cut from the prose of Python's reference manual, which every Python has.

    The two soft tokens after the prefix are the embeddings of random words.
    """
    tokens, embeddings = Tokens(model), Weights(model_folder(model))["model.embed_tokens.weight"]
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
        ids = [*head, tokens.vocab_size, tokens.vocab_size + 1, *text[start : start + length], *tail]
        table = embeddings[random.integers(1000, tokens.vocab_size, 2)]
        yield Request(np.array(ids, np.int32), NEW_TOKENS, prompt_table=table)


class Reference:
    """Plain transformers in float32, one request at a time, as research code runs it."""

    def __init__(self, model: str, threads: int) -> None:
        torch.set_num_threads(threads)
        self.model = AutoModelForCausalLM.from_pretrained(model_folder(model), dtype=torch.float32)

    def __call__(self, requests: Sequence[Request]) -> list[list[int]]:
        return list(map(self._generate, requests))

    def _generate(self, request: Request) -> list[int]:
        ids = torch.tensor(request.input_ids[None]).long().clamp(max=self.model.config.vocab_size - 1)
        length = request.max_new_tokens
        ending = {"min_new_tokens": length} if request.end_id is None else {"eos_token_id": request.end_id}
        output = self.model.generate(ids, max_new_tokens=length, do_sample=False, **ending)
        return output[0, ids.shape[1] :].tolist()

    def operations(self, requests: Sequence[Request], outputs: list[list[int]]) -> float:
        """What the matrix products of the mean request need, without the prefix that all share."""
        layers = sum(weight.numel() for weight in self.model.model.layers.parameters())
        first, vocab_size = requests[0].input_ids, self.model.config.vocab_size
        words = np.where(first < vocab_size, first, -1)  # soft tokens differ, though their ids are equal
        shared = min(common_length(words, request.input_ids) for request in requests)
        new = np.mean([len(ids) for ids in outputs])
        positions = np.mean([len(request.input_ids) for request in requests]) - shared + new - 1
        return 2 * (layers * positions + self.model.lm_head.weight.numel() * new)

    def top1(self, requests: Sequence[Request], outputs: list[list[int]]) -> float:
        """The share of output tokens that this model picks too, given the output so far."""
        pairs = list(zip(requests, outputs, strict=True))[:NUM_JUDGED]
        gaps = [shortfalls(self.model, request, np.array(ids)) for request, ids in pairs]
        return float(np.mean(np.concatenate(gaps) == 0))


def int8_peak(settings: Settings, clock: Callable[[], float]) -> float:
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
    seconds = timeit.repeat(lambda: session.run(None, feed), timer=clock, number=1, repeat=40)
    return 2 * rows * size * size / min(seconds)


def open_runners(
    settings: Settings, peers: list[str], openvino: dict[str, str], stack: ExitStack
) -> dict[str, Runner]:
    generator = stack.enter_context(open_generator(settings.llm, settings))

    def rexha(requests: Sequence[Request]) -> list[list[int]]:
        """With the end token, as the others answer."""
        return [
            ids.tolist() + [request.end_id] * (len(ids) < request.max_new_tokens)
            for request, ids in zip(requests, generator.generate(requests), strict=True)
        ]

    runners: dict[str, Runner] = {"rexha": rexha}
    if "openvino" in peers or "llamacpp" in peers:
        others = Peers(settings, settings.threads)
        if "openvino" in peers:
            runners["openvino"] = stack.enter_context(others.openvino(1, openvino))
            if settings.threads > 1:
                runners["openvino_split"] = stack.enter_context(others.openvino(2, openvino))
        if "llamacpp" in peers and others.llama_server:
            runners["llamacpp"] = stack.enter_context(others.llamacpp())
    return runners


def measure(args: argparse.Namespace) -> dict[str, Any]:
    settings = load_settings(engine="numba")
    if args.prompts:
        model, requests = read_recording(args.prompts)
        model, size = args.model or model, min(len(requests) // args.rounds - 1, MAX_ROUND)
    else:
        model, size = args.model or settings.llm, PROMPTS
        requests = list(workload(model))
    if size < 1 or args.rounds * (size + 1) > len(requests):
        raise SystemExit(f"{len(requests)} requests are too few for {args.rounds} rounds.")
    settings = settings.model_copy(update={"llm": model, "threads": settings.threads or os.cpu_count() or 1})
    reference, stream = Reference(model, settings.threads), iter(requests)
    with ExitStack() as stack:
        runners = open_runners(settings, args.peers, args.openvino, stack)
        if "transformers" in args.peers:
            runners["transformers"] = reference
        # A whole round, so that every engine has touched its memory. Backwards, it shares no prefix.
        warm_up = [replace(request, input_ids=request.input_ids[::-1].copy()) for request in requests[:size]]
        for name, run in runners.items():
            run(warm_up[: 1 if name in SHARES else PROMPTS])

        rates: dict[str, list[float]] = {name: [] for name in runners}
        answers: dict[str, list[list[int]]] = {name: [] for name in runners}
        asked, alone = [], []
        for _ in range(args.rounds):
            asked += islice(stream, size)
            for name, run in runners.items():
                share = asked[-size:][: SHARES.get(name)]
                seconds, outputs = _timed(run, share, args.clock)
                assert args.prompts or all(len(output) == NEW_TOKENS for output in outputs), name
                rates[name].append(len(share) / seconds)
                answers[name] += outputs
                print(f"{name}: {rates[name][-1]:.2f} per second", file=sys.stderr)
            alone.append(_timed(runners["rexha"], [next(stream)], args.clock)[0])

    report: dict[str, Any] = {name: statistics.median(values) for name, values in rates.items()}
    best_peer = max(
        (rate for name, rate in report.items() if name not in ("rexha", "transformers")), default=None
    )
    peak = int8_peak(settings, args.clock)
    return report | {
        "best_peer": best_peer,
        "times_transformers": report["rexha"] / report["transformers"] if "transformers" in report else None,
        "times_best_peer": best_peer and report["rexha"] / best_peer,
        "top1": reference.top1(asked, answers["rexha"]),
        "alone_seconds": statistics.median(alone),
        "int8_peak_gops": peak / 1e9,
        "share_of_peak": report["rexha"] * reference.operations(asked, answers["rexha"]) / peak,
        "model": model,
        "threads": settings.threads,
        "requests_a_round": size,
        "prompt_tokens": statistics.mean(len(request.input_ids) for request in asked),
        "new_tokens": {name: statistics.mean(map(len, outputs)) for name, outputs in answers.items()},
        "rounds": rates,
    }


def _timed(
    run: Runner, requests: Sequence[Request], clock: Callable[[], float]
) -> tuple[float, list[list[int]]]:
    start = clock()
    outputs = run(requests)
    return clock() - start, outputs


def _processor_seconds() -> float:
    """Of this process and of the peers, which are its children."""
    peers = (child.cpu_times() for child in psutil.Process().children(recursive=True))
    return time.process_time() + sum(times.user + times.system for times in peers)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--prompts", type=Path, help="a recording (default: the reference workload)")
    options.add_argument("--model", help="a hub id or folder (default: the recording's, or the llm setting)")
    options.add_argument("--rounds", type=int, default=3, choices=range(1, 10))
    options.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS, help="default: all")
    options.add_argument("--openvino", type=json.loads, default={}, help="its properties to change, as JSON")
    options.add_argument(
        "--processor-time",
        dest="clock",
        action="store_const",
        const=_processor_seconds,
        default=time.perf_counter,
        help="for one thread, on a core that other work shares",
    )
    options.add_argument("--json", action="store_true")
    args = options.parse_args()
    report = measure(args)
    print(
        json.dumps(report) if args.json else "\n".join(f"{name}: {value}" for name, value in report.items())
    )


if __name__ == "__main__":
    main()
