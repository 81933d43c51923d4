import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rexha_backend.cli import CALLER
from rexha_backend.cli.put import add_no_wait, follow
from rexha_backend.plugins.blocklist import update_blocks
from rexha_backend.store.blocks import Kind, blocks_job
from rexha_backend.workspace import Workspace
from rexha_backend.writes import Written


@contextmanager
def following_blocks(workspace: Workspace, args: argparse.Namespace) -> Iterator[None]:
    """Afterwards, brings up to date the profiles of any review that has come on or off the list."""
    before = workspace.store.latest(blocks_job)
    yield
    if (job := workspace.store.latest(blocks_job)) != before:
        for problem in follow(workspace, args, Written(job=job)).problems:
            print(problem, file=sys.stderr)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Prints the list. A running server obeys a change from its next call."
    parser.add_argument("--word", nargs="+", action="extend", default=[], help="a word, or a quoted phrase")
    parser.add_argument("--item", nargs="+", action="extend", default=[], metavar="ID", help="an item")
    parser.add_argument("--review", nargs="+", action="extend", default=[], metavar="ID", help="one review")
    parser.add_argument("--remove", action="store_true", help="take these off the list")
    add_no_wait(parser)


def run(args: argparse.Namespace) -> object:
    entries: dict[Kind, list[str]] = {"word": args.word, "item": args.item, "review": args.review}
    add, remove = ({}, entries) if args.remove else (entries, {})
    workspace = Workspace()
    with following_blocks(workspace, args):
        listed = update_blocks(workspace.store, add, remove, CALLER)
    return {f"{kind}s": values for kind, values in listed.items()}
