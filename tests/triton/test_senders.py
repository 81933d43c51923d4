import threading
from concurrent.futures import Future, ThreadPoolExecutor

from rexha_backend.triton.models.senders import Senders


class Sender:
    def __init__(self, cancelled=False):
        self.polled, self.may_answer, self._cancelled = threading.Event(), threading.Event(), cancelled

    def is_cancelled(self):
        self.polled.set()
        assert self.may_answer.wait(60)
        return self._cancelled


def test_a_sender_is_neither_taken_while_it_is_polled_nor_polled_once_taken():
    senders, futures, first, second = Senders(), (Future(), Future()), Sender(cancelled=True), Sender()
    senders.add(futures[0], first)
    senders.add(futures[1], second)
    futures[0].add_done_callback(lambda _: senders.take(futures[1]))  # between the two polls
    with ThreadPoolExecutor(2) as pool:
        polling = pool.submit(senders.cancel_abandoned)
        assert first.polled.wait(60)
        taken = threading.Event()
        pool.submit(senders.take, futures[0]).add_done_callback(lambda _: taken.set())
        overlapped = taken.wait(0.2)
        first.may_answer.set()
        polling.result()
    assert not overlapped and taken.is_set()
    assert futures[0].cancelled() and not second.polled.is_set()
