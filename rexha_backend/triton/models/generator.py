"""Triton's `generator` model. It replies as each text ends, so that requests join a running batch."""

import json
import threading
from concurrent.futures import Future
from typing import Any

import numpy as np
import triton_python_backend_utils as pb_utils

from rexha_backend.explain.generate import GenerateStage
from rexha_backend.llm.contract import Ids, Request
from rexha_backend.triton.models.common import (
    Tensors,
    cancellation,
    failure,
    inputs,
    open_workspace,
    release_requests,
    response,
    text,
)
from rexha_backend.triton.models.senders import Senders
from rexha_backend.versions import active_version

CANCELLATION_CHECK_SECONDS = 0.2


class GeneratorModel:
    def initialize(self, _arguments: dict[str, str]) -> None:
        self._workspace = open_workspace(background=True)
        self.stage = GenerateStage(self._workspace)
        self._senders = Senders()
        self._closed = threading.Event()
        self._watcher = threading.Thread(target=self._drop_cancelled, daemon=True)
        self._watcher.start()

    def execute(self, requests: list[Any]) -> None:
        for request in requests:
            sender = request.get_response_sender()
            try:
                future = self.submit(
                    inputs(request), int(json.loads(request.parameters()).get("rexha_priority", 0))
                )
            except Exception as error:
                _send(sender, failure(error))
            else:
                self._senders.add(future, sender)
                future.add_done_callback(self._reply)

    def finalize(self) -> None:
        self._closed.set()
        self._watcher.join()
        self.stage.close()
        release_requests()

    def submit(self, tensors: Tensors, priority: int) -> Future[Ids]:
        end_id, table = tensors.get("end_id", -1), tensors.get("prompt_embedding_table")
        named = tensors.get("model_version")
        return self.stage.submit(
            active_version(self._workspace).id if named is None else text(named),
            Request(
                input_ids=tensors["input_ids"].copy(),  # Triton reuses its buffers once `execute` returns
                max_new_tokens=int(tensors["request_output_len"]),
                end_id=int(end_id) if end_id >= 0 else None,
                prompt_table=None if table is None else table.astype(np.float32),
                priority=priority,
                favoured_ids=tuple(map(int, tensors.get("favoured_ids", ()))),
                favour=float(tensors.get("favour", 0)),
                repeat_penalty=float(tensors.get("repeat_penalty", 0)),
                candidates=int(tensors.get("candidates", 1)),
            ),
        )

    def _reply(self, future: Future[Ids]) -> None:
        sender = self._senders.take(future)
        if future.cancelled():
            _send(sender, cancellation())
        elif error := future.exception():
            _send(sender, failure(error))
        else:
            ids = future.result()
            # [beams, n] and [beams]. An ensemble loses an empty tensor, so an empty text is padded.
            padded = ids if len(ids) else np.zeros(1, np.int32)
            _send(
                sender,
                response({"output_ids": padded[None], "sequence_length": np.array([len(ids)], np.int32)}),
            )

    def _drop_cancelled(self) -> None:
        # Triton has no callback for this.
        while not self._closed.wait(CANCELLATION_CHECK_SECONDS):
            self._senders.cancel_abandoned()


def _send(sender: Any, reply: Any) -> None:
    sender.send(reply, flags=pb_utils.TRITONSERVER_RESPONSE_COMPLETE_FINAL)
