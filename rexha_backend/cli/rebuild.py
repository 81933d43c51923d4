"""`rexha rebuild`"""

import argparse

from rexha_backend import writes
from rexha_backend.cli.put import add_no_wait, follow, render
from rexha_backend.errors import InvalidInput
from rexha_backend.workspace import Workspace

__all__ = ["add_arguments", "render", "run"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for kind in ("user", "item"):
        parser.add_argument(f"--{kind}", metavar="ID", action="append", default=[])
    add_no_wait(parser)


def run(args: argparse.Namespace) -> writes.Written:
    if not (args.user or args.item):
        raise InvalidInput("Give --user ID or --item ID. `rexha build` updates all that is stale.")
    workspace = Workspace()
    return follow(workspace, args, writes.rebuild(workspace, args.user, args.item))
