"""The threads that an engine's lanes share."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from joblib import cpu_count

from rexha_backend.llm.kernels.team import team

MAX_TEAM = 8
"""A small model's narrowest product has about this many strips to share out."""
PAUSE = 0.02
"""Seconds after a step for which a lane keeps its threads, since its next step is probably coming."""


class Crew:
    """A lane that runs alone gets all the threads, and lanes that run together split them.

    Threads that share a step meet 300 times in it, and all wait if one is preempted in mid-task.
    Lanes never wait for each other.
    """

    def __init__(self, threads: int | None) -> None:
        self._threads: int = threads or cpu_count()
        self.team_size = min(self._threads, MAX_TEAM)
        self.num_lanes = max(min(self._threads, 2), self._threads // MAX_TEAM)
        self._helpers = ThreadPoolExecutor(self._threads, "generator-helper")
        self._busy_until: dict[int, float] = {}  # by a lane's thread

    def run(self, kernel: Callable[..., None], scratches: Sequence[object], *shared: object) -> None:
        """Call `kernel(member, scratch, *shared)` on each thread of a team."""
        lane, now = threading.get_ident(), time.monotonic()
        self._busy_until[lane] = math.inf
        busy = sum(until > now for until in self._busy_until.copy().values())
        leader, *helpers = team(min(max(self._threads // busy, 1), self.team_size))
        try:
            with suppress(RuntimeError):  # Python is exiting, and the leader can do without help
                for helper, scratch in zip(helpers, scratches[1:], strict=False):
                    self._helpers.submit(kernel, helper, scratch, *shared)
            kernel(leader, scratches[0], *shared)
        finally:
            self._busy_until[lane] = time.monotonic() + PAUSE
