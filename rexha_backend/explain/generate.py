"""The second stage: runs each request on the model version that prepared it."""

import threading
from collections import defaultdict
from concurrent.futures import Future
from functools import cache, partial
from pathlib import Path

from rexha_backend.errors import NotReady
from rexha_backend.llm import open_generator
from rexha_backend.llm.contract import Generator, Ids, Request
from rexha_backend.types import Method
from rexha_backend.versions import find_version
from rexha_backend.workspace import Workspace

Open = dict[str, tuple[Generator, list[Future[Ids]]]]  # by model, the least recently used first


class GenerateStage:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._lock = threading.Lock()
        self._version = cache(partial(find_version, workspace))
        self._open: dict[Method, Open] = defaultdict(dict)  # versions often share a model

    def submit(self, model_version: str, request: Request, method: Method = "rexha") -> Future[Ids]:
        with self._lock:
            generator, futures = self._opened(model_version, method)
            futures[:] = [future for future in futures if not future.done()]
            futures.append(generator.submit(request))
            _retire(self._open[method])
            return futures[-1]

    def load(self, model_version: str) -> None:
        with self._lock:
            self._opened(model_version, "rexha")

    def knowrec_of(self, model_version: str) -> Path:
        if folder := self._version(model_version).knowrec:
            return folder
        raise NotReady(f"Model version {model_version} has no KnowRec. Run `rexha train knowrec`.")

    def close(self) -> None:
        with self._lock:
            for opened in self._open.values():
                while opened:
                    _, (generator, _) = opened.popitem()
                    generator.close()

    def _opened(self, version: str, method: Method) -> tuple[Generator, list[Future[Ids]]]:
        model = str(self.knowrec_of(version) if method == "knowrec" else self._version(version).llm)
        opened = self._open[method]
        opened[model] = opened.pop(model) if model in opened else (self._load(model, method), [])
        return opened[model]

    def _load(self, model: str, method: Method) -> Generator:
        if method == "rexha":
            return open_generator(model, self._workspace.settings)
        from rexha_backend.knowrec.engine import open_knowrec

        return open_knowrec(Path(model), self._workspace.settings)


def _retire(opened: Open) -> None:
    # The model before this one stays: during a switch, requests for both arrive interleaved.
    for model, (generator, futures) in list(opened.items())[:-2]:
        if all(future.done() for future in futures):
            generator.close()
            del opened[model]
