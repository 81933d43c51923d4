"""`rexha backup`"""

import argparse
from pathlib import Path

from rexha_backend.operations.backup import Backup, backup
from rexha_backend.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="a new folder, outside the workspace")


def run(args: argparse.Namespace) -> Backup:
    return backup(Workspace(), args.folder)
