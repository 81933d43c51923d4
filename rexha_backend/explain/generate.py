"""The second stage: runs each request on the model version that prepared it."""

import threading
from collections import defaultdict
from concurrent.futures import Future
from functools import cache, partial

from rexha_backend.llm.contract import Generator, Ids, Request
from rexha_backend.methods import DEFAULT, open_method
from rexha_backend.methods.base import Method
from rexha_backend.types import MethodName
from rexha_backend.versions import find_version
from rexha_backend.workspace import Workspace

Open = dict[str, tuple[Generator, list[Future[Ids]]]]  # by model, the least recently used first


class GenerateStage:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._lock = threading.Lock()
        self._version = cache(partial(find_version, workspace))
        self._open: dict[str, Open] = defaultdict(
            dict
        )  # by `Method.generator`. Versions often share a model.

    def submit(self, model_version: str, request: Request, method: MethodName = DEFAULT) -> Future[Ids]:
        with self._lock:
            generator, futures = self._opened(model_version, method)
            futures[:] = [future for future in futures if not future.done()]
            futures.append(generator.submit(request))
            for opened in self._open.values():
                _retire(opened)
            return futures[-1]

    def load(self, model_version: str) -> None:
        with self._lock:
            self._opened(model_version, DEFAULT)

    def model(self, model_version: str, method: MethodName) -> str:
        """The hub id or folder that the method's requests run on."""
        return self._method(model_version, method).model(self._version(model_version))

    def close(self) -> None:
        with self._lock:
            for opened in self._open.values():
                while opened:
                    _, (generator, _) = opened.popitem()
                    generator.close()

    def _method(self, model_version: str, name: MethodName) -> Method:
        return open_method(name, self._version(model_version).prompt, self._workspace.settings)

    def _opened(self, model_version: str, name: MethodName) -> tuple[Generator, list[Future[Ids]]]:
        method, model = self._method(model_version, name), self.model(model_version, name)
        opened = self._open[method.generator]
        if model in opened:
            opened[model] = opened.pop(model)
        else:
            opened[model] = method.open_generator(model, self._workspace.settings), []
        return opened[model]


def _retire(opened: Open) -> None:
    # The model before this one stays: during a switch, requests for both arrive interleaved.
    for model, (generator, futures) in list(opened.items())[:-2]:
        if all(future.done() for future in futures):
            generator.close()
            del opened[model]
