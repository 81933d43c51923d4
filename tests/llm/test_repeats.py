from concurrent.futures import Future, wait
from dataclasses import replace

import numpy as np
import pytest

from rexha_backend.errors import Unavailable
from rexha_backend.llm.contract import Generator, Ids, Request
from rexha_backend.llm.repeats import OncePerRequest

REQUEST = Request(np.array([1, 2, 3], np.int32), 4, prompt_table=np.zeros((1, 1), np.float32))


class Manual(Generator):
    vocab_size, hidden_size = 3, 1

    def __init__(self) -> None:
        self.futures: list[Future[Ids]] = []

    def submit(self, request: Request) -> Future[Ids]:
        self.futures.append(Future())
        return self.futures[-1]

    def close(self) -> None:
        pass


def test_equal_requests_share_a_generation_during_it_and_after_it() -> None:
    generator = OncePerRequest(inner := Manual())
    first, second = generator.submit(REQUEST), generator.submit(replace(REQUEST))
    inner.futures[0].set_result(np.array([7], np.int32))
    first.result()[0] = 8
    assert second.result().tolist() == generator.submit(REQUEST).result().tolist() == [7]
    assert len(inner.futures) == 1


@pytest.mark.parametrize(
    "change",
    [
        {"input_ids": np.array([1, 2, 2], np.int32)},
        {"input_ids": REQUEST.input_ids.view(np.float32)},
        {"prompt_table": np.ones((1, 1), np.float32)},
        {"max_new_tokens": 5},
        {"end_id": 2},
        {"priority": 1},
        {"favoured_ids": (1,)},
        {"favour": 1.0},
    ],
)
def test_any_difference_is_generated_apart(change: dict) -> None:
    generator = OncePerRequest(inner := Manual())
    generator.submit(REQUEST)
    generator.submit(replace(REQUEST, **change))
    assert len(inner.futures) == 2


def test_a_generation_stops_when_its_last_caller_cancels() -> None:
    generator = OncePerRequest(inner := Manual())
    first, second = generator.submit(REQUEST), generator.submit(REQUEST)
    assert first.cancel() and not inner.futures[0].cancelled() and not second.done()
    assert second.cancel() and inner.futures[0].cancelled()
    assert not wait([first, second], timeout=0).not_done
    assert not generator.submit(REQUEST).done() and len(inner.futures) == 2


def test_a_failure_reaches_every_caller_and_is_not_remembered() -> None:
    generator = OncePerRequest(inner := Manual())
    futures = [generator.submit(REQUEST) for _ in range(2)]
    inner.futures[0].set_exception(Unavailable("Closed."))
    assert all(isinstance(future.exception(), Unavailable) for future in futures)
    assert not generator.submit(REQUEST).done()


def test_a_probe_always_reaches_the_engine() -> None:
    generator = OncePerRequest(inner := Manual())
    for _ in range(2):
        generator.submit(replace(REQUEST, max_new_tokens=1))
    assert len(inner.futures) == 2
