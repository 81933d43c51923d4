"""`rexha delete`"""

import argparse
from typing import Any

from rexha_backend import writes
from rexha_backend.cli.put import add_no_wait, follow, render
from rexha_backend.errors import InvalidInput, NotFound
from rexha_backend.workspace import Workspace

__all__ = ["add_arguments", "render", "run"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    many: dict[str, Any] = {"action": "append", "default": []}
    parser.add_argument("--review", metavar="ID", **many)
    parser.add_argument("--item", metavar="ID", help="with its reviews, facts and variants", **many)
    parser.add_argument("--fact", nargs="+", metavar="WORD", help="ITEM RELATION [VALUE]", **many)
    add_no_wait(parser)


def run(args: argparse.Namespace) -> writes.Written:
    if not (args.review or args.item or args.fact) or any(len(fact) not in (2, 3) for fact in args.fact):
        raise InvalidInput("Give --review ID, --item ID or --fact ITEM RELATION [VALUE].")
    workspace = Workspace()
    facts = [(item, relation, "".join(value)) for item, relation, *value in args.fact]
    written = writes.delete(workspace, args.review, args.item, facts)
    if not written.job:
        raise NotFound(" ".join(written.problems))
    return follow(workspace, args, written)
