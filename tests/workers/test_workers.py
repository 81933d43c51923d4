"""Real worker processes: one on the serverless broker, and two on Redis and PostgreSQL."""

import gc
import time
from contextlib import ExitStack

import pytest
from filelock import FileLock
from sqlalchemy import delete

from benchmarks import services
from benchmarks.services import until
from rexha_backend.errors import InvalidInput, NotFound, Unavailable
from rexha_backend.jobs import status
from rexha_backend.jobs.runner import spread_build
from rexha_backend.locks import Postponed
from rexha_backend.operations.backup import backup, restore
from rexha_backend.operations.doctor import examine
from rexha_backend.privacy.erasure import erase, receipt
from rexha_backend.store import queue
from rexha_backend.store.schema import outbox, profiles
from rexha_backend.types import Query
from rexha_backend.versions import activate, active_version, new_version
from rexha_backend.writes import rebuild
from rexha_workers.app import make_app
from rexha_workers.batch import decode, encode, explain_on_workers
from tests.changes import MARKER, files_with, profile, rows, with_settings, write


def wait_for(workspace, job):
    until(lambda: status.job_state(workspace, job).state == "done", 120)


def test_a_worker_needs_no_server_and_resends_a_lost_message(own_workspace):
    job = write(own_workspace).job
    with own_workspace.store.write() as conn:
        queue.mark_sent(conn, queue.next_task(conn))
    with services.worker(own_workspace.settings) as worker:
        wait_for(own_workspace, job)
        assert MARKER in profile(own_workspace)
        issued = erase(own_workspace, "review", "marked")
        until(lambda: receipt(own_workspace, issued.id).complete, 120)
        assert not files_with(own_workspace)
    assert worker.child.process.returncode == 0


def test_two_workers_share_a_catalogue_over_redis(
    quoted_sample, workspace, postgres_url, tiny_llama, tmp_path
):
    backup(quoted_sample, tmp_path / "backup")
    with ExitStack() as stack:
        redis = stack.enter_context(services.redis(workspace.settings))
        urls = {"database_url": postgres_url, "broker_url": f"redis://127.0.0.1:{redis.port}/0"}
        space = with_settings(
            workspace, **urls, llm=str(tiny_llama), verify=False, max_new_tokens=2, threads=1
        )
        restore(space, tmp_path / "backup", no_erasures=True)
        with new_version(space, active_version(space), llm=str(tiny_llama)) as staging:
            pass
        activate(space, staging.name)
        workers = [stack.enter_context(services.worker(space.settings)) for _ in range(2)]

        wait_for(space, write(space).job)
        assert MARKER in profile(space)
        redis.kill_and_restart()
        built = len(rows(space, profiles))
        with space.store.write() as conn:
            conn.execute(delete(profiles))
        spread_build(space)
        assert len(rows(space, profiles)) == built

        queries = [
            Query(user_id=user, item_id=item)
            for user in ("u01", "a@example.com")
            for item in ("steel-press", "?")
        ]
        answers = list(explain_on_workers(space, queries))
        assert [answer.user_id for answer in answers[::2]] == ["u01", "a@example.com"]
        assert all(isinstance(answer, NotFound) for answer in answers[1::2])

        workers[0].child.process.kill()
        issued = erase(space, "user", "ann")
        until(lambda: not rows(space, outbox), 120)
        assert receipt(space, issued.id).complete
        assert MARKER not in profile(space)
        assert not examine(space, repair=False)


def test_a_worker_goes_on_after_redis_was_down_when_its_task_ended(own_workspace):
    with ExitStack() as stack:
        redis = stack.enter_context(services.redis(own_workspace.settings))
        space = with_settings(own_workspace, broker_url=f"redis://127.0.0.1:{redis.port}/0")
        stack.enter_context(services.worker(space.settings))
        # While this test is the index's writer, the item's task cannot end.
        with FileLock(space.path / "milvus" / "writer.lock"):
            write(space)
            until(lambda: MARKER in profile(space), 120)
            redis.kill()
        until(lambda: all(row.kind != "item" for row in rows(space, outbox)), 120)
        time.sleep(0.5)  # for the acknowledgement to fail
        redis.start()
        job = rebuild(space, item_ids=["steel-press"]).job
        until(lambda: status.job_state(space, job).state == "done", 40)


def test_a_workers_error_keeps_its_status():
    """Or an outage would fill a batch's rows, where it should stop the run."""
    received = decode(Query(item_id="mug"), encode(Postponed("Later.")))
    assert (received.status, str(received)) == ("UNAVAILABLE", "Later.")


def test_a_broker_must_be_redis(workspace):
    with pytest.raises(InvalidInput, match="redis://"):
        make_app(with_settings(workspace, broker_url="amqp://127.0.0.1"))
    with pytest.raises(InvalidInput, match="needs Redis"):
        next(explain_on_workers(workspace, []))


def test_a_batch_says_that_no_worker_answers(workspace, monkeypatch, caplog):
    for name, value in (("QUIET_SECONDS", 0.1), ("ANSWER_SECONDS", 0.2), ("ATTEMPTS", 1)):
        monkeypatch.setattr(f"rexha_workers.batch.{name}", value)
    with services.redis(workspace.settings) as redis:
        space = with_settings(workspace, broker_url=f"redis://127.0.0.1:{redis.port}/0")
        with pytest.raises(Unavailable, match="No worker"):
            next(explain_on_workers(space, [Query(item_id="mug")]))
        gc.collect()  # an unanswered result unsubscribes when it is freed, and needs Redis for that
    assert "Is `rexha worker` running" in caplog.text
