"""The Celery app. Messages are JSON and hold ids, never a review."""

from celery import Celery

from rexha_backend.errors import InvalidInput
from rexha_backend.store.identity import identity
from rexha_backend.workspace import Workspace

REFRESH, EXPLAIN = "rexha.refresh", "rexha.explain"
RESULT_SECONDS = 600
POLL_SECONDS = 0.05


def make_app(workspace: Workspace) -> Celery:
    """On Redis if `broker_url` is set. Otherwise on a broker in this process's memory."""
    app = Celery("rexha", set_as_current=False, fixups=[])
    app.conf.update(
        accept_content=["json"],
        task_ignore_result=True,
        task_routes={REFRESH: {"queue": "refresh"}, EXPLAIN: {"queue": "explain"}},
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=True,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
    )
    if workspace.settings.broker_url is None:
        options: dict[str, float | str] = {"polling_interval": POLL_SECONDS}
        app.conf.update(
            broker_url="memory://localhost/", broker_transport_options=options, worker_prefetch_multiplier=0
        )
        return app
    url = workspace.settings.broker_url.get_secret_value()
    if not url.startswith(("redis://", "rediss://")):
        raise InvalidInput("broker_url should look like redis://:PASSWORD@HOST:6379/0.")
    # Keys mean something only in their own store, so workspaces that share a Redis must not mix.
    options = {"global_keyprefix": f"rexha:{identity(workspace.store)}:"}
    app.conf.update(
        broker_url=url,
        # kombu never frees a prefetch slot whose acknowledgement failed to reach Redis, so an outage
        # would stop the worker for good. Senders repeat lost messages, so Redis need not track them.
        broker_transport_options=options | {"ack_emulation": False},
        result_backend=url,
        result_backend_transport_options=options,
        result_expires=RESULT_SECONDS,
        worker_prefetch_multiplier=1,
    )
    return app
