"""Asks for explanations without a break in the run, through the API and through Triton's own protocol."""

import json
import random
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import numpy as np
from tritonclient.grpc import InferenceServerClient, InferInput
from tritonclient.utils import InferenceServerException

from benchmarks.faults.calls import HUNG_SECONDS, attempt
from benchmarks.faults.shop import ITEMS
from benchmarks.faults.shoppers import SHOPPERS
from benchmarks.faults.witness import Witness
from rexha.v1 import explainer_pb2 as pb
from rexha_client import Client

PAUSE_SECONDS = 1.5  # on average, between one visitor's calls
GENERATING = 0.2  # the share of calls that want the model's text

Ask = Callable[[str, str, bool], object | None]
"""From a user, an item and `generate` to an answer, or to None during an outage."""


def ask_api(client: Client, user_id: str, item_id: str, generate: bool) -> object | None:
    request = pb.ExplainRequest(user_id=user_id, item_ids=[item_id], options=pb.Options(generate=generate))
    return attempt(client, "Explain", request)


def ask_triton(address: str, user_id: str, item_id: str, generate: bool) -> object | None:
    values = {"user_id": user_id, "item_id": item_id, "options": json.dumps({"generate": generate})}
    inputs = [
        InferInput(name, [1, 1], "BYTES").set_data_from_numpy(np.array([[value.encode()]], object))
        for name, value in values.items()
    ]
    with InferenceServerClient(address) as triton:
        try:
            return triton.infer("rexha", inputs, client_timeout=HUNG_SECONDS).as_numpy("explanation").item()
        except InferenceServerException as error:
            if error.status() == "StatusCode.DEADLINE_EXCEEDED":
                raise TimeoutError("Triton did not answer.") from None
            return None  # a dying Triton fails with several statuses


@contextmanager
def visiting(witness: Witness, interfaces: Mapping[str, Ask], seed: int) -> Iterator[None]:
    """A thread for each interface. A hang or an unexpected error is raised at the end."""
    done = threading.Event()

    def visit(name: str) -> None:
        rng = random.Random(f"{seed} {name}")
        while not done.wait(rng.expovariate(1 / PAUSE_SECONDS)):
            pair = rng.choice(SHOPPERS), rng.choice(ITEMS)
            witness.check(name, partial(interfaces[name], *pair, rng.random() < GENERATING))

    with ThreadPoolExecutor(len(interfaces)) as threads:
        visits = [threads.submit(visit, name) for name in interfaces]
        try:
            yield
        finally:
            done.set()
    for one in visits:
        one.result()
