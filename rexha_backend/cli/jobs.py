"""`rexha jobs`"""

import argparse

from rexha_backend.jobs import status
from rexha_backend.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", nargs="?", type=int, help="one job; default: the whole queue")
    parser.add_argument("--retry", action="store_true", help="hand parked tasks back to the workers")
    parser.add_argument("--run", action="store_true", help="do the tasks here, parked ones included")


def run(args: argparse.Namespace) -> status.JobState | status.Backlog:
    workspace = Workspace()

    def state() -> status.JobState | status.Backlog:
        return status.backlog(workspace) if args.job is None else status.job_state(workspace, args.job)

    state()  # refuses an unknown job
    if args.retry:
        status.retry(workspace, args.job)
    if args.run:
        from rexha_backend.jobs.runner import finish

        finish(workspace, args.job)
    return state()
