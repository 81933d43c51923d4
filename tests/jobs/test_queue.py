"""The outbox, on both databases, under a clock that the tests move."""

from types import SimpleNamespace

import pytest

from rexha_backend.errors import NotFound
from rexha_backend.jobs import status
from rexha_backend.store import queue
from rexha_backend.store.outbox import BACKFILL, MOST_FRESH, Outbox
from rexha_backend.store.schema import outbox
from tests.changes import rows, with_settings


@pytest.fixture(params=["sqlite", "postgresql"])
def space(request, workspace):
    if request.param == "sqlite":
        return workspace
    return with_settings(workspace, database_url=request.getfixturevalue("postgres_url"))


@pytest.fixture
def clock(monkeypatch):
    now = SimpleNamespace(seconds=1e9)
    monkeypatch.setattr(queue, "time", SimpleNamespace(time=lambda: now.seconds))
    return now


def add(space, *keys, kind="review"):
    with space.store.write() as conn:
        (entries := Outbox(conn)).add(kind, keys)
    return entries.job


def take(space):
    with space.store.write() as conn:
        task = queue.next_task(conn)
        return task and queue.Lease.take(conn, task.kind, task.keys)


def test_a_burst_merges_and_overtakes_a_backfill(space):
    add(space, *range(100, 101 + MOST_FRESH))
    for _ in range(20):
        add(space, 7)
    add(space, 150)
    assert len(rows(space, outbox, outbox.c.subject_key == 7)) == 1
    assert take(space).keys == [7, 150]
    with space.store.read() as conn:
        assert queue.next_task(conn).priority == BACKFILL


def test_a_write_during_a_task_is_not_swallowed_by_it(space):
    first = add(space, 1)
    lease = take(space)
    second = add(space, 1)
    assert take(space) is None
    assert status.job_state(space, first).state == "running"
    with space.store.write() as conn:
        lease.finish(conn)
    assert [status.job_state(space, job).state for job in (first, second)] == ["done", "queued"]
    with pytest.raises(NotFound):
        status.job_state(space, 2**70)


def test_lost_messages_and_dead_workers_are_made_good(space, clock):
    job = add(space, 1)
    with space.store.write() as conn:
        queue.mark_sent(conn, queue.next_task(conn))
    assert take(space) is None
    clock.seconds += queue.RESEND_SECONDS
    abandoned = take(space)
    clock.seconds += queue.LEASE_SECONDS
    assert take(space).keys == [1]
    with space.store.write() as conn:
        abandoned.finish(conn)
    assert status.job_state(space, job).state == "running"


def test_a_failing_task_backs_off_goes_alone_is_parked_and_can_be_retried(space, clock):
    job = add(space, 1, 2)
    for attempt in range(queue.MOST_ATTEMPTS):
        lease = take(space)
        assert len(lease.keys) == (2 if attempt < 2 else 1)
        with space.store.write() as conn:
            lease.fail(conn, "No luck.")
        if attempt == 2:
            innocent = take(space)
            with space.store.write() as conn:
                innocent.finish(conn)
        clock.seconds += 2**attempt - 0.5
        assert take(space) is None
        clock.seconds += 0.5
    assert take(space) is None
    assert status.job_state(space, job) == status.JobState(
        job=job, state="parked", remaining=1, error="No luck."
    )
    backlog = status.backlog(space)
    assert (backlog.parked, backlog.waiting, backlog.failures[0].error) == (1, 0, "No luck.")
    assert status.retry(space) == 1
    assert take(space)
