"""`rexha restore`"""

import argparse
from pathlib import Path

from rexha_backend.operations.backup import Restored, restore
from rexha_backend.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="what `rexha backup` wrote")
    parser.add_argument("--replace", action="store_true", help="discard the writes made since the backup")
    later = parser.add_mutually_exclusive_group()
    later.add_argument("--erasures", type=Path, metavar="FILE", help="the original workspace's erasures")
    later.add_argument("--no-erasures", action="store_true", help="nothing was erased after the backup")


def run(args: argparse.Namespace) -> Restored:
    return restore(Workspace(), args.folder, args.replace, args.erasures, args.no_erasures)
