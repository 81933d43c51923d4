"""What the Python models share. Only Triton's stub processes can import this."""

import gc
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import psutil
import triton_python_backend_utils as pb_utils

from rexha_backend.answering.batches import isolated
from rexha_backend.errors import InvalidInput, RexhaError, public, to_message
from rexha_backend.processes.logs import log_as_json
from rexha_backend.triton import SCRATCH_PREFIX
from rexha_backend.workspace import Workspace

In = TypeVar("In")
Out = TypeVar("Out")
Tensors = Mapping[str, np.ndarray]  # of one request, without the batch axis


def open_workspace(background: bool = False) -> Workspace:
    if background:
        os.nice(10)  # these stages fill every core, and deadlines wait for the context stage
    _unlink_pool()
    workspace = Workspace()
    log_as_json(workspace.settings.log_level)
    return workspace


def _unlink_pool() -> None:
    """Triton and this stub both have their shared memory open by now, so it need no longer be a file."""
    for file in psutil.Process().open_files():
        if file.path.startswith(f"/dev/shm/{SCRATCH_PREFIX}"):
            Path(file.path).unlink(missing_ok=True)


def input_rows(request: Any) -> list[Tensors]:
    arrays = {tensor.name(): tensor.as_numpy() for tensor in request.inputs()}
    return [dict(zip(arrays, row, strict=True)) for row in zip(*arrays.values(), strict=True)]


def inputs(request: Any) -> Tensors:
    if len(rows := input_rows(request)) != 1:
        raise InvalidInput("Send one row in a request. Concurrent requests are batched.")
    return rows[0]


def text(tensor: np.ndarray) -> str:
    try:
        return tensor[0].decode()
    except UnicodeDecodeError:
        raise InvalidInput("Strings must be UTF-8.") from None


def string(value: str) -> np.ndarray:
    return np.array([value.encode()], dtype=object)


def response(*rows: Tensors) -> Any:
    tensors = [pb_utils.Tensor(name, np.array([row[name] for row in rows])) for name in rows[0]]
    return pb_utils.InferenceResponse(tensors)


def reported(cause: BaseException) -> RexhaError:
    """The error to send.

    A traceback leads to the frames that hold both the error and the batch's requests. That cycle would
    keep the requests in shared memory, where they are cleared only once they are free.
    """
    error = public(cause)
    cause.__traceback__ = cause.__context__ = cause.__cause__ = None
    return error


def release_requests() -> None:
    """Call last in `finalize`. The stub then unmaps its pool, and dies if a request is freed after that."""
    gc.collect()


def failure(cause: BaseException) -> Any:
    error = reported(cause)
    code = getattr(pb_utils.TritonError, error.codes.triton)
    # Triton has fewer codes than gRPC, so the message starts with the exact status.
    return pb_utils.InferenceResponse(error=pb_utils.TritonError(to_message(error), code))


def cancellation() -> Any:
    return pb_utils.InferenceResponse(
        error=pb_utils.TritonError("Cancelled.", pb_utils.TritonError.CANCELLED)
    )


def answer_batch(
    requests: Sequence[Any],
    read: Callable[[Tensors], In],
    stage: Callable[[list[In]], Sequence[Out | Exception]],
    write: Callable[[Out], Tensors],
) -> list[Any]:
    """Run a stage once on all the requests that are well formed. Each request fails alone."""
    responses: list[Any] = [None] * len(requests)
    accepted: dict[int, In] = {}
    for position, request in enumerate(requests):
        try:
            accepted[position] = read(inputs(request))
        except Exception as error:
            responses[position] = failure(error)
    for position, outcome in zip(accepted, isolated(stage, list(accepted.values())), strict=True):
        try:
            if isinstance(outcome, Exception):
                raise outcome
            responses[position] = response(write(outcome))
        except Exception as error:
            responses[position] = failure(error)
    return responses
