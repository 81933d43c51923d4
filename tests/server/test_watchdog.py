"""What follows a trial inference that took too long."""

import asyncio
import os
from itertools import count
from pathlib import Path
from unittest.mock import Mock

import pytest

from rexha_backend.processes import starvation
from rexha_backend.server.run import Server


@pytest.mark.parametrize("starved", [True, False])
def test_triton_is_restarted_unless_it_only_lacks_a_cpu(workspace, monkeypatch, starved):
    server, triton, queued = Server(workspace), Mock(), count(step=int(starved))
    server._triton, server._metrics.last_generated = triton, float("-inf")
    monkeypatch.setattr(starvation, "SAMPLE_SECONDS", 0)
    monkeypatch.setattr(starvation, "seconds_queued", lambda _: next(queued))
    asyncio.run(server._hung())
    assert triton.child.process.kill.called != starved


def test_the_kernel_tells_the_wait_for_a_cpu():
    assert (starvation.seconds_queued([os.getpid(), 0]) > 0) == Path("/proc/self/schedstat").exists()
