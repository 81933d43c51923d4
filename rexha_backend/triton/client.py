"""The stages inside Triton.

The server calls the ensemble's models one by one. Inside an ensemble, the fallback would be out
of reach until the generator had finished, and a cancellation would not reach the generator.
A slate's pairs go to the context model in one request, since a request costs more than a plan.
"""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
from tritonclient.grpc import InferInput, InferRequestedOutput, InferResult
from tritonclient.grpc.aio import InferenceServerClient
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from rexha_backend.answering.batches import Batches
from rexha_backend.answering.stages import PROBE_PRIORITY, Planned, Priority
from rexha_backend.errors import RexhaError, Unavailable, from_message
from rexha_backend.triton.tensors import PACKED, query_strings, unpack
from rexha_backend.types import Explanation, Query
from rexha_client import TritonKey

ATTEMPTS = 3
RESTART_SECONDS = 90
REMIND_SECONDS = 30
_GENERATED = ("output_ids", "sequence_length")
_KNOWREC_INPUTS = {"knowrec_ids", "knowrec_output_len", "model_version"}
_CHANNEL = [
    ("grpc.enable_http_proxy", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    ("grpc.max_receive_message_length", 16 << 20),
]

Arrays = Mapping[str, np.ndarray]  # with the batch axis

log = logging.getLogger(__name__)


class TritonStages:
    def __init__(self, address: str, secret: str) -> None:
        self.address = address
        self._client = InferenceServerClient(address, channel_args=_CHANNEL)
        self._client.register_plugin(TritonKey(secret))
        self._generator_inputs: set[str] = set()
        self._contexts = Batches[Query, Priority, Planned](self._prepare_batch)
        self.up = asyncio.Event()
        """Calls wait while this is clear, so a restart delays them without failing them."""

    async def connect(self) -> bool:
        """Whether Triton has loaded the ensemble."""
        try:
            if not await self._client.is_model_ready("rexha", client_timeout=5):
                return False
            metadata = await self._client.get_model_metadata("generator", client_timeout=5)
        except InferenceServerException:
            return False
        self._generator_inputs = {tensor.name for tensor in metadata.inputs}
        self.up.set()
        return True

    async def connect_when_ready(self) -> None:
        for second in count():
            if await self.connect():
                return
            if second % REMIND_SECONDS == 0:
                log.warning("Waiting for Triton at %s to serve the `rexha` ensemble.", self.address)
            await asyncio.sleep(1)

    async def prepare(self, query: Query, priority: Priority) -> Planned:
        return await self._contexts.ask(query, priority)

    async def generate(self, planned: Planned, priority: Priority) -> Any:
        if planned.fallback.method == "knowrec":
            return await self._generate("knowrec", _KNOWREC_INPUTS, unpack(planned.state), priority)
        return await self.run_generator(unpack(planned.state), priority)

    async def verify(self, planned: Planned, output: Any | None) -> Explanation:
        nothing = {"output_ids": np.zeros((1, 1, 1), np.int32), "sequence_length": np.zeros((1, 1), np.int32)}
        arrays = {"draft": unpack(planned.state)["draft"], "generates": np.array([[output is not None]])}
        outputs = await self._infer("verify", arrays | (output or nothing))
        return Explanation.model_validate_json(outputs["explanation"].item())

    async def generate_one_token(self, model_version: str) -> None:
        await self._wait_until_up()
        numbers = {"input_ids": 0, "input_lengths": 1, "request_output_len": 1}
        arrays = {name: np.array([[value]], np.int32) for name, value in numbers.items()}
        await self.run_generator(arrays | {"model_version": _strings([model_version])}, PROBE_PRIORITY)

    async def close(self) -> None:
        await self._client.close()

    async def run_generator(self, arrays: Arrays, priority: int) -> Arrays:
        return await self._generate("generator", self._generator_inputs, arrays, priority)

    async def _prepare_batch(self, queries: list[Query], priority: Priority) -> list[Planned | RexhaError]:
        rows = [query_strings(query) for query in queries]
        outputs = await self._infer(
            "context",
            {name: _strings([row[name] for row in rows]) for name in rows[0]},
            priority=1 if priority == Priority.INTERACTIVE else 2,
            parameters={PACKED: True},
        )
        return list(map(_planned, *(outputs[name][:, 0] for name in ("fallback", "generates", "packed"))))

    async def _generate(self, model: str, inputs: set[str], arrays: Arrays, priority: int) -> Arrays:
        return await self._infer(
            model,
            {name: array for name, array in arrays.items() if name in inputs},
            outputs=[InferRequestedOutput(name) for name in _GENERATED],
            parameters={"rexha_priority": int(priority)},
        )

    async def _infer(self, model: str, arrays: Arrays, **options: Any) -> Arrays:
        inputs = [
            InferInput(name, array.shape, np_to_triton_dtype(array.dtype)).set_data_from_numpy(array)
            for name, array in arrays.items()
        ]
        for _ in range(ATTEMPTS):
            await self._wait_until_up()
            try:
                return _arrays(await self._client.infer(model, inputs, **options))
            except InferenceServerException as error:
                if ours := from_message(error.message()):
                    raise ours from None
                reason = error.message()
            await asyncio.sleep(1)  # long enough for the supervisor to notice a crash
        raise Unavailable(f"Triton's {model} model failed: {reason}")

    async def _wait_until_up(self) -> None:
        try:
            async with asyncio.timeout(RESTART_SECONDS):
                await self.up.wait()
        except TimeoutError:
            raise Unavailable("Triton is not running.") from None


def _planned(fallback: bytes, generates: np.bool_, packed: bytes) -> Planned | RexhaError:
    text = fallback.decode()
    return from_message(text) or Planned(Explanation.model_validate_json(text), bool(generates), packed)


def _strings(rows: Sequence[str]) -> np.ndarray:
    return np.array([[row.encode()] for row in rows], dtype=object)


def _arrays(result: InferResult) -> Arrays:
    return {tensor.name: result.as_numpy(tensor.name) for tensor in result.get_response().outputs}
