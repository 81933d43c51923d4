"""The second stage: runs each request on the model version that prepared it."""

import gc
import threading
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from rexha_backend.llm.contract import Generator, Ids, Request
from rexha_backend.methods import DEFAULT, open_method
from rexha_backend.methods.base import Method
from rexha_backend.types import MethodName
from rexha_backend.versions import active_version, find_version
from rexha_backend.workspace import Workspace


@dataclass
class _Loaded:
    model: str  # versions often share one
    generator: Generator
    futures: list[Future[Ids]] = field(default_factory=list)


class GenerateStage:
    """Holds one model of each kind at a time, because two may not fit in memory."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._lock = threading.Lock()
        self._version = cache(partial(find_version, workspace))
        self._model = cache(self.model)  # finding a merged adapter reads the disk
        self._loaded: dict[str, _Loaded] = {}  # by `Method.generator`
        self._replaced: set[str] = set()

    def submit(self, model_version: str, request: Request, method: MethodName = DEFAULT) -> Future[Ids]:
        with self._lock:
            if self._is_straggler(model_version, method):
                nothing: Future[Ids] = Future()
                nothing.set_result(np.empty(0, np.int32))  # so the composed text is served
                return nothing
            loaded = self._load(model_version, method)
            future = loaded.generator.submit(request)
            loaded.futures = [*(other for other in loaded.futures if not other.done()), future]
            return future

    def load(self, model_version: str) -> None:
        with self._lock:
            self._load(model_version, DEFAULT)

    def model(self, model_version: str, method: MethodName) -> str:
        """The hub id or folder that the method's requests run on."""
        return self._method(model_version, method).model(
            self._version(model_version), self._workspace.settings
        )

    def close(self) -> None:
        with self._lock:
            while self._loaded:
                self._loaded.popitem()[1].generator.close()

    def _method(self, model_version: str, name: MethodName) -> Method:
        return open_method(name, self._version(model_version).prompt, self._workspace.settings)

    def _is_straggler(self, model_version: str, name: MethodName) -> bool:
        """During a switch, requests for both models arrive interleaved, and must not load them in turns."""
        replaced = self._model(model_version, name) in self._replaced
        return replaced and model_version != active_version(self._workspace).id

    def _load(self, model_version: str, name: MethodName) -> _Loaded:
        method, model = self._method(model_version, name), self._model(model_version, name)
        kind = method.generator
        if kind in self._loaded and self._loaded[kind].model != model:
            self._free(self._loaded.pop(kind))
        if kind not in self._loaded:
            self._loaded[kind] = _Loaded(model, method.open_generator(model, self._workspace.settings))
            self._replaced.discard(model)
        return self._loaded[kind]

    def _free(self, loaded: _Loaded) -> None:
        wait(loaded.futures)
        loaded.generator.close()
        self._replaced.add(loaded.model)
        gc.collect()  # a torch model has cycles
