"""Other engines, each as a function from requests to outputs.

They get continuous batching and prefix caching, as ours does. Drafting from the prompt is off, because
it slowed both. Neither takes soft tokens, so they get an ordinary token for each. Neither bars any tokens.
"""

import json
import math
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import httpx
import numpy as np

from rexha_backend.hub import cached_export, model_folder
from rexha_backend.llm.contract import Request
from rexha_backend.settings import Settings

Runner = Callable[[Sequence[Request]], list[list[int]]]
SLOTS = 16
PLAIN_ID = 1000
MAX_GROUP = 192
"""OpenVINO is fastest when about this many activations share a scale, if that divides every width."""
HERE = Path(__file__).parent
NO_TELEMETRY = os.environ | {"CI": "true"}  # OpenVINO's own switch


class Peers:
    def __init__(self, settings: Settings, threads: int) -> None:
        self.settings, self.threads = settings, threads
        folder = settings.cache.expanduser() / "peers"
        if not (folder / "installed").exists():
            _run(HERE / "install.sh", folder)
        self.bin = folder / "venv/bin"
        self.llama_server = shutil.which("llama-server", path=f"{folder}/llamacpp/bin:{os.environ['PATH']}")
        self.model = model_folder(settings.llm)
        self.config = json.loads((self.model / "config.json").read_bytes())

    @contextmanager
    def openvino(self, num_pipelines: int, changes: dict[str, str]) -> Iterator[Runner]:
        """The pipelines split the threads and the requests. `changes` override their properties."""
        options = ["--task", "text-generation-with-past", "--weight-format", "int8", "--sym"]
        export = [self.bin / "optimum-cli", "export", "openvino", "--model", self.model, *options]
        folder = cached_export(self.settings, self.model, "openvino-int8-sym", lambda out: _run(*export, out))
        common = math.gcd(self.config["hidden_size"], self.config["intermediate_size"])
        group = max((size for size in range(32, MAX_GROUP + 1, 32) if common % size == 0), default=32)
        properties = {
            "INFERENCE_NUM_THREADS": self.threads // num_pipelines,
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": str(group),
            "ENABLE_CPU_PINNING": num_pipelines == 1,  # several would all take the first core
        }
        command = self.bin / "python", HERE / "openvino_worker.py", folder, json.dumps(properties | changes)
        with ExitStack() as stack:
            workers = [stack.enter_context(_started(*command)) for _ in range(num_pipelines)]

            def run(requests: Sequence[Request]) -> list[list[int]]:
                shares = np.array_split(np.array(list(map(self._plain, requests))), num_pipelines)
                busy = [(worker, share) for worker, share in zip(workers, shares, strict=True) if len(share)]
                for worker, share in busy:
                    print(json.dumps(share.tolist()), file=worker.stdin, flush=True)
                return [ids for worker, _ in busy for ids in json.loads(worker.stdout.readline())]

            yield run

    @contextmanager
    def llamacpp(self) -> Iterator[Runner]:
        convert = [self.bin / "python", HERE / "to_gguf.py", self.model]
        folder = cached_export(
            self.settings, self.model, "gguf-q8", lambda out: _run(*convert, out / "q8.gguf")
        )
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        server = ["--model", folder / "q8.gguf", "--host", "127.0.0.1", "--port", port, "--log-disable"]
        tuning = ["--threads", self.threads, "--parallel", SLOTS, "--ctx-size", 512 * SLOTS, "--cache-ram", 0]
        greedy = {"temperature": 0, "top_k": 1, "samplers": ["top_k"], "return_tokens": True}
        transport = httpx.HTTPTransport(retries=8)
        with (
            _started(self.llama_server, *server, *tuning),
            httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, transport=transport) as client,
            ThreadPoolExecutor(2 * SLOTS) as pool,
        ):
            while client.get("/health").is_server_error:
                time.sleep(0.2)

            def complete(request: Request) -> list[int]:
                ending = {"n_predict": request.max_new_tokens, "ignore_eos": request.end_id is None}
                body = greedy | ending | {"prompt": self._plain(request)["ids"]}
                return client.post("/completion", json=body).json()["tokens"]

            yield lambda requests: list(pool.map(complete, requests))

    def _plain(self, request: Request) -> dict[str, Any]:
        ids = np.where(request.input_ids < self.config["vocab_size"], request.input_ids, PLAIN_ID)
        return {"ids": ids.tolist(), "max_new_tokens": request.max_new_tokens, "end_id": request.end_id}


def _run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True, stdout=sys.stderr, env=NO_TELEMETRY)


@contextmanager
def _started(*command: object) -> Iterator[subprocess.Popen[str]]:
    pipe = subprocess.PIPE
    with subprocess.Popen(
        list(map(str, command)), stdin=pipe, stdout=pipe, text=True, env=NO_TELEMETRY
    ) as process:
        try:
            yield process
        finally:
            process.terminate()
