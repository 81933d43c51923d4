import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc
import httpx
import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families
from tritonclient.grpc import InferInput

from rexha.v1 import explainer_pb2 as pb
from rexha_client import Client


def eventually(condition: Callable[[], Any], seconds: float = 180) -> Any:
    """The first true value of `condition`. The limit only keeps a failure from hanging."""
    limit = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < limit, "the condition never held"
        time.sleep(0.1)
    return value


def wait_for_job(client: Client, job: int) -> None:
    eventually(lambda: client.stub.GetJob(pb.GetJobRequest(job=job)).state == "done")


@contextmanager
def fails_with(status: str, words: str = "") -> Iterator[None]:
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert caught.value.code().name == status, caught.value.details()
    assert words in caught.value.details()


def metric(server: Any, name: str, **labels: str) -> float:
    families = text_string_to_metric_families(httpx.get(f"{server.http_address}/metrics", timeout=60).text)
    samples = (sample for family in families for sample in family.samples)
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


def strings(**values: str) -> list[InferInput]:
    return [
        InferInput(name, [1, 1], "BYTES").set_data_from_numpy(np.array([[value.encode()]], dtype=object))
        for name, value in values.items()
    ]
