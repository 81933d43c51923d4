"""`rexha worker`"""

import argparse

from rexha_backend.processes.logs import log_as_json
from rexha_backend.workspace import Workspace
from rexha_workers.worker import Worker


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "A worker runs one task at a time. Start several to use more cores or machines."


def run(args: argparse.Namespace) -> None:
    log_as_json("info")
    Worker(Workspace()).run()
