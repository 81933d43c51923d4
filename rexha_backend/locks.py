"""Keeping out of the way of a build, a training run or an evaluation."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import Timeout

from rexha_backend.errors import Unavailable
from rexha_backend.workspace import Activity, Workspace


class Postponed(Unavailable):
    """The task cannot start yet, which does not count as a failure."""

    def __init__(self, reason: str, seconds: float = 1.0) -> None:
        super().__init__(reason)
        self.seconds = seconds


@contextmanager
def instead_of(workspace: Workspace, activity: Activity) -> Iterator[None]:
    """Hold its lock, without waiting for it."""
    try:
        held = workspace.lock(activity).acquire(timeout=0)
    except Timeout:
        raise Postponed(f"Waiting for a running {activity} to finish.") from None
    with held:
        yield
