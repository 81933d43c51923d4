"""The response senders of the requests that a model has yet to answer."""

import threading
from concurrent.futures import Future
from typing import Any


class Senders:
    """Triton frees a request with its final response, and dies if it is then asked about that request.

    So a sender is never being polled once `take` has returned it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open: dict[Future[Any], Any] = {}

    def add(self, future: Future[Any], sender: Any) -> None:
        self._open[future] = sender

    def take(self, future: Future[Any]) -> Any:
        with self._lock:
            return self._open.pop(future)

    def cancel_abandoned(self) -> None:
        for future in list(self._open):
            with self._lock:
                abandoned = future in self._open and self._open[future].is_cancelled()
            if abandoned:
                future.cancel()  # outside the lock, because its callback takes the sender
